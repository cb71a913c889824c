"""An Avro schema as a graph of types."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from downwind.schemas.documents import line_of
from downwind.schemas.result import SchemaError, nearest

PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
_NAMED = ("record", "error", "enum", "fixed")
#: The types that each logical type may annotate. On any other it is ignored.
_LOGICAL = {
    "decimal": ("bytes", "fixed"),
    "big-decimal": ("bytes",),
    "uuid": ("string", "fixed"),
    "duration": ("fixed",),
    "date": ("int",),
    "time-millis": ("int",),
    "time-micros": ("long",),
    **{f"{zone}timestamp-{unit}": ("long",) for zone in ("", "local-") for unit in ("millis", "micros", "nanos")},
}


@dataclass(eq=False, slots=True)
class AvroType:
    """`kind` is a primitive, or record, enum, fixed, array, map or union."""

    kind: str
    #: As it is written, for what has no name here: docs, sizes, symbols, defaults.
    stated: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    fields: "list[AvroField]" = field(default_factory=list)
    #: The branches of a union, or the one type of the items of an array or a map.
    parts: "list[AvroType]" = field(default_factory=list)
    file: str = ""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def logical(self) -> str:
        """With its parameters, as in `decimal(9, 2)`. Kafka Connect states one in `connect.name`."""
        name = self.stated.get("logicalType")
        if not isinstance(name, str) or self.kind not in _LOGICAL.get(name, ()):
            connect = str(self.stated.get("connect.name"))
            return connect if connect.startswith("io.debezium.time.") else ""
        return f"decimal({self.stated.get('precision')}, {self.stated.get('scale', 0)})" if name == "decimal" else name

    def __str__(self) -> str:
        if self.kind == "union":
            return " or ".join(map(str, self.parts))
        if self.kind == "fixed":
            return f"fixed {self.short_name}({self.stated['size']})"
        return f"{self.kind} {self.short_name}" if self.name else self.kind


@dataclass(frozen=True, slots=True)
class AvroField:
    name: str
    type: AvroType
    stated: dict[str, Any]


def aliases(stated: dict[str, Any]) -> list[str]:
    listed = stated.get("aliases")
    return [str(alias) for alias in listed] if isinstance(listed, list) else []


class Reader:
    """Names may be used before they are defined, and may be defined in other documents."""

    def __init__(self, documents: Mapping[str, Any]) -> None:
        self._definitions: dict[str, tuple[dict[str, Any], str]] = {}
        self._types: dict[str, AvroType] = {}
        self._used: dict[tuple[str, str], None] = {}
        for file, document in documents.items():
            self._collect(document, "", file)

    @property
    def defined(self) -> tuple[str, ...]:
        return tuple(self._definitions)

    @property
    def undefined(self) -> tuple[str, ...]:
        return tuple(full for full, name in self._used if not self._definitions.keys() & {full, name})

    def _collect(self, node: Any, namespace: str, file: str) -> None:
        if isinstance(node, str) and node not in (*PRIMITIVES, *_NAMED, "array", "map"):
            self._used[full_name({"name": node}, namespace), node] = None
        elif isinstance(node, list):
            for part in node:
                self._collect(part, namespace, file)
        elif isinstance(node, dict):
            if node.get("type") in _NAMED and isinstance(node.get("name"), str):
                name = full_name(node, namespace)
                self._definitions.setdefault(name, (node, file))
                namespace = name.rpartition(".")[0]
            for key in ("type", "items", "values", "fields"):
                self._collect(node.get(key), namespace, file)

    def read(self, node: Any, namespace: str, file: str, line: int = 1) -> AvroType:
        if isinstance(node, list):
            parts = [self.read(part, namespace, file, line) for part in node]
            if any(part.kind == "union" for part in parts):
                raise SchemaError("a union may not hold a union", line)
            return AvroType("union", parts=parts)
        if isinstance(node, str):
            return AvroType(node) if node in PRIMITIVES else self._named(node, namespace, line)
        if not isinstance(node, dict) or "type" not in node:
            raise SchemaError("a type is a name, a list, or an object with `type`", line_of(node, default=line))
        kind, line = node["type"], line_of(node, "type", line)
        if kind in PRIMITIVES:
            return AvroType(kind, node)
        if kind in ("array", "map"):
            inner = _needed(node, "items" if kind == "array" else "values", object)
            return AvroType(kind, node, parts=[self.read(inner, namespace, file, line)])
        if kind in _NAMED:
            _needed(node, "name", str)
            return self._defined(full_name(node, namespace), node, file)
        return self.read(kind, namespace, file, line)

    def _named(self, name: str, namespace: str, line: int) -> AvroType:
        for full in (full_name({"name": name}, namespace), name):
            if full in self._definitions:
                return self._defined(full, *self._definitions[full])
        raise SchemaError(f"the type `{name}` is not defined{nearest(name, [*PRIMITIVES, *self._definitions])}", line)

    def _defined(self, name: str, node: dict[str, Any], file: str) -> AvroType:
        if name in self._types:
            if self._types[name].stated != node:
                raise SchemaError(f"`{name}` is defined twice, in two ways", line_of(node))
            return self._types[name]
        made = self._types[name] = AvroType(
            "record" if node["type"] == "error" else node["type"], node, name, file=file
        )
        if made.kind == "fixed":
            _needed(node, "size", int)
        elif made.kind == "enum":
            _needed(node, "symbols", list)
        for one in _needed(node, "fields", list) if made.kind == "record" else ():
            if not isinstance(one, dict):
                raise SchemaError("a field is an object with `name` and `type`", line_of(node, "fields"))
            if any(other.name == one.get("name") for other in made.fields):
                raise SchemaError(f"the field `{one['name']}` is there twice", line_of(one))
            inner = self.read(_needed(one, "type", object), name.rpartition(".")[0], file, line_of(one, "type"))
            made.fields.append(AvroField(_needed(one, "name", str), inner, one))
        return made


def _needed(node: dict[str, Any], key: str, kind: type) -> Any:
    if key not in node or not isinstance(node[key], kind):
        raise SchemaError(f"`{key}` is {'of the wrong type' if key in node else 'missing'}", line_of(node, key))
    return node[key]


def full_name(node: dict[str, Any], namespace: str) -> str:
    name: str = node["name"]
    namespace = str(node.get("namespace", namespace) or "")
    return name if "." in name or not namespace else f"{namespace}.{name}"
