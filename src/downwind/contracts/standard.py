"""The rules of ODCS 3.0 to 3.2, for the version that a contract declares."""

from collections.abc import Iterator
from functools import cache

from downwind.contracts.model import METRICS, OPERATORS, is_number, is_whole
from downwind.contracts.servers import server_types
from downwind.contracts.shapes import (
    ANYTHING,
    COUNT,
    FLAG,
    MAPPING,
    NUMBER,
    SCALAR,
    TEXT,
    TEXTS,
    WHOLE,
    Problem,
    Shape,
    Spot,
    list_of,
    matching,
    one_of,
    record,
    such,
    texts,
)
from downwind.model import yaml

VERSIONS = ("v3.2.0", "v3.1.0", "v3.0.2", "v3.0.1", "v3.0.0", "v2.2.2", "v2.2.1", "v2.2.0")
Keys = dict[str, Shape]
_DIMENSIONS = "accuracy completeness conformity consistency coverage timeliness uniqueness"
_RANGE = such(
    "two different numbers",
    lambda value: isinstance(value, list) and len(value) == 2 and all(map(is_number, value)) and value[0] != value[1],
)
_OPERANDS = dict(zip(OPERATORS, (ANYTHING, ANYTHING, NUMBER, NUMBER, NUMBER, NUMBER, _RANGE, _RANGE), strict=True))


def minor_version(api_version: object) -> int:
    """0, 1 or 2. A version that we do not know is held to the newest rules."""
    text = str(api_version).lstrip("v")
    return 0 if text.startswith(("2.", "3.0")) else 1 if text.startswith("3.1") else 2


def problems(document: yaml.Mapping) -> list[Problem]:
    """A problem that is `tolerated` is no break of the standard."""
    minor, top = minor_version(document.get("apiVersion")), Spot(document, "", document.line, "")
    found = list(_standard(minor).contract(top))
    if minor == 2 or not found:
        return found
    newest = {problem.key for problem in _standard(2).contract(top)}
    # What 3.2 takes is not a slip of the keys, unless it lies inside something that 3.2 refuses.
    later = f"ODCS {document.get('apiVersion')} does not allow this, and 3.2 does. Set `apiVersion: v3.2.0`."
    return [
        one if one.key in newest or any(one.path.startswith(path) for path, _ in newest if path)
        else Problem(one.line, one.path, one.message, later, cause="later version")
        for one in found
        if not one.tolerated or one.key in newest
    ]  # fmt: skip


class _Standard:
    def __init__(self, minor: int) -> None:
        self.minor = minor
        self.servers = server_types(minor)
        name = r"[^\s.#/\\@!%&^]+" if minor == 2 else r"[A-Za-z0-9_-]+"
        self.id = self.since(1, id=matching("an id with no spaces, dots or slashes", name))
        word, step = r"[A-Za-z_][A-Za-z0-9_]*", r"[A-Za-z_][A-Za-z0-9_\-]*"
        short = rf"{step}(\.{step})+" if minor == 2 else rf"{word}\.{word}"
        file = rf"(https?://)?[A-Za-z0-9._/-]+\.{'ya?ml' if minor == 2 else 'yaml'}#"
        self.reference = matching(
            "a reference such as `orders.id`", rf"{short}|({file})?/?{word}/{name}(/{word}/{name})*"
        )
        custom = {"property": TEXT, "value": ANYTHING} | self.since(1, description=TEXT) | self.since(2, vendor=TEXT)
        self.custom: Keys = {"customProperties": list_of(self.entry(custom, "property value" if minor else ""))}
        link = self.entry(texts("url type") | self.since(1, description=TEXT), "url type")
        self.links: Keys = {"authoritativeDefinitions": list_of(link)}
        self.notes = self.custom | self.links | {"tags": TEXTS}
        role = texts("role description access firstLevelApprovers secondLevelApprovers") | self.custom
        self.roles = list_of(self.entry(role, "role"))
        synonym = self.entry(texts("synonym description locale source status") | self.custom, "synonym")
        self.element = (
            texts("name physicalName physicalType description businessName")
            | self.id
            | self.notes
            | {"quality": list_of(self.quality)}
            | self.since(2, deprecated=FLAG, synonyms=list_of(synonym))
        )
        self.contract = self._contract()

    def since(self, minor: int, **keys: Shape) -> Keys:
        return keys if self.minor >= minor else {}

    def entry(self, keys: Keys, required: str = "") -> Shape:
        """3.0 lets nearly every mapping have keys of its own."""
        return record(keys | self.id, required.split(), closed=self.minor > 0)

    def _contract(self) -> Shape:
        sla = texts("property unit element driver") | {"value": SCALAR, "valueExt": SCALAR}
        sla |= self.since(1, **texts("description scheduler schedule")) | self.since(2, **self.custom, **self.links)
        channel = texts("channel url description tool scope invitationUrl") | self.since(1, **self.custom)
        table = self.element | {
            "logicalType": one_of(("object", "blob") if self.minor == 2 else ("object",)),
            "dataGranularityDescription": TEXT,
            "properties": list_of(self.property),
            **self.since(1, relationships=list_of(self.relationship)),
            **self.since(2, context=self.context),
        }
        keys = {
            **texts("id name version status tenant domain dataProduct slaDefaultElement contractCreatedTs"),
            **self.notes,
            **self.since(2, context=self.context),
            "apiVersion": one_of(VERSIONS),
            "kind": one_of(("DataContract",)),
            "description": record(texts("purpose usage limitations") | self.custom | self.links, closed=False),
            "servers": list_of(self.server),
            "schema": list_of(record(table, ("name",))),
            "slaProperties": list_of(self.entry(sla, "property value")),
            "support": list_of(self.entry(channel, "channel" if self.minor else "channel url")),
            "price": self.entry(texts("priceCurrency priceUnit") | {"priceAmount": NUMBER}),
            "team": self.team,
            "roles": self.roles,
        }
        return record(keys, ("apiVersion", "kind", "id", "version", *(("status",) if self.minor < 2 else ())))

    def team(self, spot: Spot) -> Iterator[Problem]:
        member = texts("username name description role dateIn dateOut replacedByUsername") | self.since(1, **self.notes)
        members = list_of(self.entry(member, "username" if self.minor else ""))
        whole = self.entry(texts("name description") | self.notes | {"members": members})
        yield from (whole if self.minor and not isinstance(spot.value, list) else members)(spot)

    def context(self, spot: Spot) -> Iterator[Problem]:
        statement = record(texts("id question answer") | self.notes, ("question",))
        constraint = record(texts("id constraint") | self.notes, ("constraint",))
        keys = {"instructions": TEXT, "verifiedStatements": list_of(statement), "constraints": list_of(constraint)}
        yield from () if isinstance(spot.value, str) else record(keys)(spot)

    def server(self, spot: Spot) -> Iterator[Problem]:
        kind = _stated(spot, "type")
        own = self.servers.get(kind, {})
        keys = texts("server description environment") | dict.fromkeys(own, TEXT) | self.custom
        keys |= {"type": one_of(self.servers), "roles": self.roles}
        if "port" in own:
            keys["port"] = such("a whole number", lambda v: is_whole(v) or (self.minor == 2 and isinstance(v, str)))
        if kind == "sftp":
            keys["location"] = matching("a URL that begins with sftp://", r"(?s)sftp://.*")
        if not self.minor and kind in ("azure", "s3", "sftp"):
            keys |= {"format": one_of(("parquet", "delta", "json", "csv")), "delimiter": one_of(("new_line", "array"))}
        if not self.minor and kind == "duckdb":
            keys["schema"] = SCALAR  # 3.0 asks for an integer, by a slip that 3.1 mends
        if not own and isinstance(spot.value, dict):
            keys = dict.fromkeys(spot.value, ANYTHING) | keys
        yield from self.entry(keys, " ".join(("server type", *(key for key in own if own[key]))))(spot)

    def property(self, spot: Spot, *, named: bool = True) -> Iterator[Problem]:
        kinds = ["string", "date", "number", "integer", "object", "array", "boolean"]
        kinds += ["timestamp", "time", "map", "vector"][: 2 * self.minor]
        kind = _stated(spot, "logicalType")
        value = self.entry({"value": SCALAR} | texts("label description") | self.notes, "value")
        keys = {
            **self.element,
            **dict.fromkeys(("primaryKey", "required", "unique", "partitioned", "criticalDataElement"), FLAG),
            **dict.fromkeys(("primaryKeyPosition", "partitionKeyPosition"), WHOLE),
            **texts("classification encryptedName transformLogic transformDescription"),
            "logicalType": one_of(kinds),
            "logicalTypeOptions": self.options(kind if kind in kinds else ""),
            "transformSourceObjects": TEXTS,
            "examples": list_of(ANYTHING),
            **self.since(1, relationships=list_of(lambda one: self.relationship(one, on_property=True))),
            **self.since(2, semanticType=one_of(("column", "measure", "dimension"))),
            **self.since(2, enum=list_of(value, least=1, distinct=True)),
        }
        required = ["name"] if named else []
        if kind == "object" or kind not in kinds or not named:
            keys["properties"] = list_of(self.property)
        if kind == "array" or kind not in kinds:
            keys["items"] = self.item
        if kind == "map" and self.minor == 2:
            keys["map"] = record({"key": self.item, "value": self.item}, ("key", "value"))
            required.append("map")
        if kind == "vector" and self.minor == 2:
            required.append("logicalTypeOptions")
        yield from record(keys, required)(spot)

    def item(self, spot: Spot) -> Iterator[Problem]:
        return self.property(spot, named=False)

    def options(self, kind: str) -> Shape:
        if kind == "string":
            return record(texts("pattern format") | {"minLength": COUNT, "maxLength": COUNT})
        if kind == "object":
            listed = list_of(TEXT, least=1, distinct=True)
            return record({"minProperties": COUNT, "maxProperties": COUNT, "required": listed})
        if kind == "array":
            return record({"minItems": COUNT, "maxItems": COUNT, "uniqueItems": FLAG})
        if kind == "vector":
            keys = texts("embeddingModel embeddingModelVersion") | {
                "dimensions": such("a whole number above 0", lambda value: is_whole(value) and value > 0),
                "elementType": one_of("bfloat16 binary float16 float32 float64 int8 uint8".split()),
                "distanceMetric": one_of("cosine dotProduct euclidean hamming manhattan".split()),
                "normalized": FLAG,
            }
            return record(keys, ("dimensions",))
        if kind not in ("integer", "number", "date", "timestamp", "time"):
            return MAPPING
        bound = NUMBER if kind in ("integer", "number") else TEXT
        exclusive = bound if self.minor else FLAG
        keys = {"minimum": bound, "maximum": bound, "exclusiveMinimum": exclusive, "exclusiveMaximum": exclusive}
        if bound is TEXT:
            zone = {} if kind == "date" else {"timezone": FLAG, "defaultTimezone": TEXT}
            return record(keys | zone | {"format": TEXT})
        formats = "f32 f64" if kind == "number" else "i8 i16 i32 i64 i128 u8 u16 u32 u64 u128"
        step = such("a number above 0", lambda value: is_number(value) and value > 0)
        return record(keys | {"multipleOf": step, "format": one_of(formats.split())})

    def quality(self, spot: Spot) -> Iterator[Problem]:
        kind, stated = _stated(spot, "type"), spot.value if isinstance(spot.value, dict) else {}
        keys = texts("name description businessImpact method schedule scheduler severity unit") | self.notes
        keys |= {"type": one_of(("text", "library", "sql", "custom")), "dimension": one_of(_DIMENSIONS.split())}
        required = []
        library = kind == "library" or (isinstance(stated.get("metric"), str) if self.minor else not kind)
        if library:
            keys |= {"rule": TEXT} | self.since(1, metric=one_of(METRICS), arguments=MAPPING)
            keys |= {} if self.minor else {"validValues": ANYTHING}
            required.append("metric" if self.minor else "rule")
        if kind == "sql":
            keys["query"] = TEXT
            required.append("query")
        if kind == "custom":
            keys |= {"engine": TEXT, "implementation": such("text or a mapping", lambda v: isinstance(v, str | dict))}
            required += ["engine", "implementation"]
        if library or kind == "sql":
            keys |= _OPERANDS if self.minor or library else dict.fromkeys(OPERATORS, ANYTHING)
            if self.minor and (count := len(stated.keys() & _OPERANDS)) != 1:
                message = f"a quality rule needs exactly one comparison, and this has {count or 'none'}"
                yield Problem(spot.line, spot.path, message, f"Give it one of {', '.join(OPERATORS)}.")
        yield from self.entry(keys, " ".join(required))(spot)

    def relationship(self, spot: Spot, *, on_property: bool = False) -> Iterator[Problem]:
        def end(one: Spot) -> Iterator[Problem]:
            yield from (list_of(self.reference, least=1) if isinstance(one.value, list) else self.reference)(one)

        ends = ("to",) if on_property else ("from", "to")
        keys = {"type": one_of(("foreignKey",)), **dict.fromkeys(ends, end)} | self.custom | self.since(2, id=TEXT)
        yield from record(keys, ends)(spot)
        stated = spot.value if isinstance(spot.value, dict) else {}
        if len({isinstance(stated[key], list) for key in ends if key in stated}) > 1:
            message = "one of `from` and `to` is a list, and the other is not"
            yield Problem(spot.line, spot.path, message, "Give both the same number of columns.")


_standard = cache(_Standard)


def _stated(spot: Spot, key: str) -> str:
    value = spot.value.get(key) if isinstance(spot.value, dict) else None
    return value if isinstance(value, str) else ""
