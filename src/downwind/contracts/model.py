"""A contract as frozen values, the same whichever version of ODCS it was written in.

Each part keeps its `customProperties` in `custom`, and in `extra` the ODCS keys that have no name here.
"""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.findings import Enforcement, Finding, Level
from downwind.model.place import Place
from downwind.model.types import Kind, Type, array_of, sql_type

MODES = ("NONE", "BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FORWARD_TRANSITIVE", "FULL_TRANSITIVE")
OPERATORS = (
    "mustBe", "mustNotBe", "mustBeGreaterThan", "mustBeGreaterOrEqualTo",
    "mustBeLessThan", "mustBeLessOrEqualTo", "mustBeBetween", "mustNotBeBetween",
)  # fmt: skip
METRICS = ("nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount")
_LEVELS: dict[str, Level] = {
    "info": "note", "low": "note", "warn": "warning", "warning": "warning", "medium": "warning",
}  # fmt: skip
#: The logical type that holds each of the type system's kinds.
LOGICAL = {
    "text": "string", "uuid": "string", "binary": "string", "interval": "string", "integer": "integer",
    "decimal": "number", "float": "number", "boolean": "boolean", "date": "date", "time": "time",
    "timestamp": "timestamp", "timestamptz": "timestamp", "array": "array", "struct": "object", "map": "object",
}  # fmt: skip
_HOLDERS = ("topic", "table", "view")
_KINDS: dict[str, Kind] = {
    "string": "text", "integer": "integer", "number": "decimal", "boolean": "boolean", "date": "date", "time": "time",
    "timestamp": "timestamp", "object": "struct", "array": "array", "vector": "array", "map": "map",
}  # fmt: skip


class Part(Struct, frozen=True, kw_only=True):
    custom: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    line: int = 1
    #: The line of each ODCS key and custom property.
    lines: dict[str, int] = {}

    def line_of(self, *keys: str) -> int:
        """The line of the first of these keys that is written, or else the part's own."""
        return next((self.lines[key] for key in keys if key in self.lines), self.line)


class Quality(Part, frozen=True):
    """A rule about the data: a `library` metric, a `sql` query, a `custom` engine's rule, or plain `text`."""

    type: str = "library"
    metric: str = ""
    arguments: dict[str, Any] = {}
    query: str = ""
    #: One of OPERATORS, with the number or the pair of numbers that it takes.
    operator: str = ""
    threshold: Any = None
    unit: str = ""
    severity: str = ""
    id: str = ""
    name: str = ""
    description: str = ""

    @property
    def level(self) -> Level:
        return _LEVELS.get(self.severity.lower(), "error")

    @property
    def in_percent(self) -> bool:
        return self.unit.lower() in ("percent", "%")

    @property
    def ends(self) -> list[Any]:
        return self.threshold if isinstance(self.threshold, list) else [self.threshold]


class Property(Part, frozen=True):
    """A column or key. `required` means present and not null. The `items` of an array have no name."""

    name: str = ""
    logical_type: str = ""
    physical_type: str = ""
    physical_name: str = ""
    description: str = ""
    required: bool = False
    unique: bool = False
    primary_key: bool = False
    classification: str = ""
    #: `logicalTypeOptions`, with exclusive bounds as values.
    options: dict[str, Any] = {}
    #: The values that it may take. Empty for any.
    enum: tuple[Any, ...] = ()
    properties: "tuple[Property, ...]" = ()
    items: "Property | None" = None
    map_key: "Property | None" = None
    map_value: "Property | None" = None
    quality: tuple[Quality, ...] = ()
    deprecated: bool = False
    deprecated_on: date | None = None
    remove_after: date | None = None
    replaced_by: str = ""

    @property
    def column(self) -> str:
        """Its name in the table or on the wire."""
        return self.physical_name or self.name

    @property
    def nullable(self) -> bool:
        return not (self.required or self.primary_key)

    @property
    def values(self) -> tuple[Any, ...]:
        """The values that it may take, by `enum` or by a rule that allows no others. Empty for any."""
        strict = (rule for rule in self.quality if (rule.operator, rule.threshold) == ("mustBe", 0))
        listed = (rule.arguments.get("validValues") for rule in strict if rule.metric == "invalidValues")
        return self.enum or tuple(next((one for one in listed if isinstance(one, list)), ()))

    @property
    def children(self) -> "tuple[Property, ...]":
        """The keys inside it, or inside its elements."""
        return self.properties or (self.items.children if self.items else ())

    @property
    def type(self) -> Type:
        """The physical type if we know it, or else the logical one."""
        physical = sql_type(self.physical_type)
        if physical.known or self.logical_type not in _KINDS:
            return physical
        kind = _KINDS[self.logical_type]
        if kind == "timestamp" and self.options.get("timezone") is True:
            return Type("timestamptz", "timestamp with offset")
        return array_of(self.items.type) if kind == "array" and self.items else Type(kind, self.logical_type)


def as_items(one: Property) -> Property:
    """Items are required unless the contract spells out that they are not."""
    if one.required:
        return replace(one, required=False)
    return replace(one, extra=one.extra | {"required": False}, lines=one.lines | {"required": one.line})


def walk(properties: tuple[Property, ...], prefix: str = "") -> Iterator[tuple[str, Property]]:
    """Every property at any depth, parents first, with the path that the graph knows it by."""
    for one in properties:
        yield prefix + one.column, one
        yield from walk(one.children, f"{prefix}{one.column}.")


class SchemaObject(Part, frozen=True, dict=True):
    """A table, view or topic."""

    name: str
    physical_name: str = ""
    physical_type: str = ""
    description: str = ""
    #: `dataGranularityDescription`: what one row is.
    grain: str = ""
    properties: tuple[Property, ...] = ()
    quality: tuple[Quality, ...] = ()
    deprecated: bool = False
    deprecated_on: date | None = None
    remove_after: date | None = None
    replaced_by: str = ""

    @property
    def asset_name(self) -> str:
        return self.physical_name or self.name

    @cached_property
    def fields(self) -> dict[str, Property]:
        return dict(walk(self.properties))

    @property
    def primary_key(self) -> list[str]:
        keys = [path for path, one in self.fields.items() if one.primary_key]
        return sorted(keys, key=lambda path: str(self.fields[path].extra.get("primaryKeyPosition")).zfill(4))

    @property
    def parts(self) -> "dict[str, Property | SchemaObject]":
        """Itself, under the empty path, and its fields."""
        return {"": self, **self.fields}

    def path_of(self, name: str) -> str | None:
        """The path of the property that a dotted name means, by physical or logical names and in any case."""
        properties, path = self.properties, []
        if name in self.fields:
            return name
        for part in name.lower().split("."):
            found = next((one for one in properties if part in (one.column.lower(), one.name.lower())), None)
            if found is None:
                return None
            properties = found.children
            path.append(found.column)
        return ".".join(path)

    def heir(self, path: str) -> str | None:
        """The path of the property that `replacedBy` names: a sibling, or any by its path."""
        name = self.fields[path].replaced_by if path in self.fields else ""
        names = (f"{path.rpartition('.')[0]}.{name}".lstrip("."), name, name.partition(".")[2]) if name else ()
        return next(filter(None, map(self.path_of, filter(None, names))), None)


class Sla(Part, frozen=True):
    property: str
    value: Any = None
    unit: str = ""
    #: `object.property`, or several with commas between them.
    element: str = ""


class Member(Part, frozen=True):
    username: str
    role: str = ""
    #: `dateOut`: when they leave the team.
    left_on: date | None = None


class Channel(Part, frozen=True):
    channel: str
    url: str = ""
    tool: str = ""
    scope: str = ""


class Consumer(Struct, frozen=True):
    """A reader that no code shows. With no `fields`, it may read any."""

    name: str
    owner: str = ""
    fields: tuple[str, ...] = ()
    line: int = 1
    #: `origin: code`. It is listed for people, and its code says what it reads.
    in_code: bool = False


class Contract(Part, frozen=True):
    """A policy that is written wrongly counts as its default. `lint` and `check` report it."""

    id: str
    version: str = "1.0.0"
    name: str = ""
    status: str = "active"
    api_version: str = "v3.2.0"
    #: `purpose`, `usage` and `limitations`.
    description: dict[str, Any] = {}
    schema: tuple[SchemaObject, ...] = ()
    slas: tuple[Sla, ...] = ()
    team_name: str = ""
    team: tuple[Member, ...] = ()
    support: tuple[Channel, ...] = ()
    #: As they are written.
    servers: tuple[dict[str, Any], ...] = ()
    consumers: tuple[Consumer, ...] = ()
    repo: str = ""
    path: str = ""
    #: It lies in another repository than the one being checked.
    foreign: bool = False

    def at(self, part: Part | None = None, *keys: str) -> Place:
        return Place(self.repo, self.path, (self if part is None else part).line_of(*keys), self.foreign)

    @property
    def mode(self) -> str:
        stated = str(self.custom.get("compatibility") or "").upper()
        return stated if stated in MODES else "FULL_TRANSITIVE"

    @property
    def blocking(self) -> bool:
        return str(self.custom.get("enforcement")).lower() != "shadow"

    @property
    def notice_days(self) -> int:
        return self._count("noticeDays", 14)

    @property
    def tier(self) -> int:
        return self._count("tier", 2)

    @property
    def retired(self) -> bool:
        return self.status.lower() == "retired"

    @property
    def title(self) -> str:
        return self.name or self.id or self.path

    def governing(self, finding: Finding) -> Finding:
        """The finding, which blocks only if this contract does."""
        return replace(finding, contract=Enforcement(self.title, self.blocking))

    @property
    def closed(self) -> bool:
        return str(self.custom.get("closed")).lower() in ("true", "yes")

    @property
    def reserved(self) -> tuple[str, ...]:
        return words(self.custom.get("reserved"))

    @property
    def regions(self) -> tuple[str, ...]:
        return words(self.custom.get("regions"))

    @property
    def consumer(self) -> str:
        """Who keeps it, if it is a consumer's statement of what it needs and not a producer's promise."""
        stated = self.custom.get("consumer")
        return stated if isinstance(stated, str) else (self.name or self.id) if stated else ""

    @property
    def server_types(self) -> tuple[str, ...]:
        """The engines whose words its physical types are in."""
        return tuple(dict.fromkeys(str(server.get("type")).lower() for server in self.servers))

    def is_topic(self, one: SchemaObject) -> bool:
        stated = one.physical_type.lower()
        return one.asset_name.startswith("kafka:") or (
            stated == "topic" if stated in _HOLDERS else self.server_types == ("kafka",)
        )

    def needs(self, consumer: Consumer, one: SchemaObject) -> list[str]:
        """The paths in `one` that a declared consumer reads. An empty path is all of it."""
        if consumer.in_code or not consumer.fields:
            return [] if consumer.in_code else [""]
        found = [path for name in consumer.fields for holder, path in self.locate(name) if holder is one]
        # A field that has left the contract is still one that the consumer reads.
        for name in (name for name in consumer.fields if not self.locate(name)):
            starts = [start for start in (f"{one.name}.", f"{one.asset_name}.") if name.startswith(start)]
            found += [name.removeprefix(starts[0])] if starts else [name] if len(self.schema) == 1 else []
        return found

    def _count(self, key: str, default: int) -> int:
        stated = str(self.custom.get(key))
        return int(stated) if stated.isascii() and stated.isdigit() and len(stated) < 6 else default

    def dotted(self, reference: str) -> str:
        """The name that a reference by ids, `schema/ID/properties/ID`, stands for. Any other is left as it is."""
        holders: tuple[Property | SchemaObject, ...] = self.schema
        names = []
        for step in reference.strip("/").split("/")[1::2]:
            found = next((one for one in holders if step in (one.extra.get("id"), one.name)), None)
            names.append(found.name if found else step)
            holders = found.children if isinstance(found, Property) else found.properties if found else ()
        return reference if "#" in reference else ".".join(names) or reference

    def locate(self, name: str) -> list[tuple[SchemaObject, str]]:
        """What `object`, `object.property` or a bare `property` may mean. An empty path is the whole object."""
        found = []
        for one in self.schema:
            for start in dict.fromkeys(map(str.lower, (one.name, one.asset_name, one.asset_name.rpartition(".")[2]))):
                if name.lower() == start:
                    found.append((one, ""))
                elif name.lower().startswith(start + ".") and (path := one.path_of(name[len(start) + 1 :])):
                    found.append((one, path))
                else:
                    continue
                break
        return found or [(one, path) for one in self.schema if (path := one.path_of(name))]


def words(value: object) -> tuple[str, ...]:
    """A list of names, or one text with commas between them."""
    listed = value if isinstance(value, list) else value.split(",") if isinstance(value, str) else ()
    return tuple(word for one in listed if one is not None and (word := str(one).strip()))


class Cover(Struct, frozen=True):
    """One schema object of a contract, and the id of the asset that it is about."""

    contract: Contract
    object: SchemaObject
    asset: str

    def label(self, path: str = "") -> str:
        return f"`{self.object.asset_name}.{path}`" if path else f"`{self.object.asset_name}`"

    def at(self, path: str = "", *keys: str) -> Place:
        """The line of a property, or of the nearest thing around it that is there."""
        fields = self.object.fields
        while path and path not in fields:
            path, keys = path.rpartition(".")[0], ()
        return self.contract.at(fields[path] if path else self.object, *keys)

    def finding(self, rule: str, level: Level, path: str, message: str, advice: str, *keys: str) -> Finding:
        return Finding(rule, level, message, advice, self.asset, self.at(path, *keys), path or None)


def version_key(version: str) -> tuple[int, ...]:
    """Major, minor and patch."""
    numbers = re.findall(r"[0-9]{1,18}", re.split(r"[+]|-(?![0-9])", version)[0])
    return tuple(int(number) for number in (*numbers, 0, 0, 0)[:3])


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_whole(value: Any) -> bool:
    return is_number(value) and value % 1 == 0
