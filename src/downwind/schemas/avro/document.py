"""An Avro schema with the named types that it refers to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from downwind.model import types
from downwind.model.types import Type
from downwind.schemas.avro.compare import Comparison
from downwind.schemas.avro.model import AvroType, Reader
from downwind.schemas.documents import line_of, load, load_each
from downwind.schemas.file_names import stem
from downwind.schemas.outline import Node, likely_renames
from downwind.schemas.result import Problem
from downwind.schemas.schema import Schema

_KINDS: dict[str, tuple[types.Kind, int | None]] = {
    "boolean": ("boolean", None), "int": ("integer", 32), "long": ("integer", 64), "float": ("float", 32),
    "double": ("float", 64), "bytes": ("binary", None), "fixed": ("binary", None), "string": ("text", None),
    "enum": ("text", None), "record": ("struct", None), "array": ("array", None), "map": ("map", None),
}  # fmt: skip
_LOGICAL: dict[str, types.Kind] = {
    "date": "date", "time": "time", "timestamp": "timestamptz", "local": "timestamp", "uuid": "uuid",
    "duration": "interval", "big": "decimal",
}  # fmt: skip


def read_avro(text: str, references: Mapping[str, str], name: str) -> "AvroSchema":
    document = load(text, ".avsc")
    others = {file: one for file, one in load_each(references).items() if file != name}
    return AvroSchema(Reader({name: document, **others}).read(document, "", name), name)


@dataclass(frozen=True, slots=True)
class AvroSchema:
    root: AvroType
    name: str
    format: Literal["avro"] = "avro"

    @property
    def missing(self) -> list[str]:
        return []

    def reads(self, writer: "AvroSchema", inclusion: bool) -> list[Problem]:
        return Comparison(writer.root, self.root).problems()

    def changes_since(self, old: "AvroSchema", transitive: bool) -> list[Problem]:
        """A renamed field with a default decodes, as that default. Other changes show when one side reads."""
        return list(likely_renames(old.outline(), self.outline()))

    def subjects(self) -> dict[str, Schema]:
        """A file that is a list of named types is how several are kept together."""
        listed = self.root.parts if self.root.kind == "union" else [self.root]
        if listed and all(part.name and part.file == self.name for part in listed):
            return {part.name: AvroSchema(part, self.name) for part in listed}
        return {stem(self.name): self}

    def outline(self) -> Node:
        return _node("", self.root, self.name, line_of(self.root.stated, "name"))


def _node(name: str, of: AvroType, file: str, line: int) -> Node:
    records = _records(of)

    def children() -> list[Node]:
        found = {field.name: (field, record) for record in records for field in record.fields}
        return [_node(key, one.type, record.file, line_of(one.stated, "name")) for key, (one, record) in found.items()]

    nullable = any(part.kind == "null" for part in (of.parts if of.kind == "union" else [of]))
    return Node(name, file, line, type_of(of), nullable, children, tuple(records) or None)


def _records(of: AvroType) -> list[AvroType]:
    inner = [] if of.kind == "map" else [record for part in of.parts for record in _records(part)]
    return [of] if of.kind == "record" else inner


def type_of(of: AvroType) -> Type:
    if of.kind == "union":
        parts = [part for part in of.parts if part.kind != "null"]
        return type_of(parts[0]) if len(parts) == 1 else Type("json", str(of))
    if of.logical.startswith("decimal"):
        return types.sql_type(of.logical)
    if logical := _LOGICAL.get(of.logical.partition("-")[0]):
        return Type(logical, of.logical)
    kind, size = _KINDS.get(of.kind, ("unknown", None))
    return Type(
        kind,
        of.kind,
        size,
        element=type_of(of.parts[0]) if of.kind == "array" else None,
        labels=tuple(of.stated.get("symbols", ())) if of.kind == "enum" else (),
    )
