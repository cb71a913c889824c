"""A .proto file with its imports."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from downwind.model import types
from downwind.model.types import Type
from downwind.schemas.outline import Node
from downwind.schemas.protobuf.compare import Pair, pairs, unreadable
from downwind.schemas.protobuf.known import KNOWN, WRAPPERS
from downwind.schemas.protobuf.meaning import changes
from downwind.schemas.protobuf.model import SCALARS, Enum, Field, Message, Types, short
from downwind.schemas.protobuf.parser import parse
from downwind.schemas.result import Problem, SchemaError
from downwind.schemas.schema import Schema

_BUILT_IN = "<built in>"
_PLAIN: dict[str, types.Kind] = {
    "bool": "boolean", "string": "text", "bytes": "binary", "google.protobuf.Timestamp": "timestamptz",
    "google.protobuf.Duration": "interval", "google.protobuf.Struct": "json", "google.protobuf.Value": "json",
    "google.protobuf.ListValue": "json", "google.protobuf.Any": "json", "google.type.Date": "date",
    "google.type.TimeOfDay": "time", "google.type.Decimal": "decimal",
}  # fmt: skip


def read_protobuf(text: str, references: Mapping[str, str], name: str) -> "ProtoSchema":
    files = [parse(text, name)]
    for other, source in (*references.items(), *((_BUILT_IN, known) for known in KNOWN)):
        with suppress(SchemaError):
            files.append(parse(source, other))
    start = len(files[0].package) + 1 if files[0].package else 0
    own = {key[start:]: one for key, one in files[0].types.items() if isinstance(one, Message) and not one.is_map_entry}
    return ProtoSchema(Types(files), own, name)


@dataclass(frozen=True, slots=True)
class ProtoSchema:
    types: Types
    #: The messages that it is about, by the paths at which their fields begin. A lone one has the empty path.
    messages: dict[str, Message]
    name: str
    format: Literal["protobuf"] = "protobuf"

    @property
    def missing(self) -> list[str]:
        found = (self.types.of(one, field) for one in self.messages.values() for field in one.fields.values())
        return list(dict.fromkeys(of for of in found if isinstance(of, str) and of not in SCALARS))

    def _roots(self, other: "ProtoSchema") -> list[Pair]:
        """Names are not on the wire, so the one outermost message that left became the one that came."""
        roots = [Pair(one, other.messages[path], path) for path, one in self.messages.items() if path in other.messages]
        left, came = self._lone(other), other._lone(self)
        if len(left) == len(came) == 1:
            roots.append(Pair(self.messages[left[0]], other.messages[came[0]], came[0]))
        return roots

    def _lone(self, other: "ProtoSchema") -> list[str]:
        """The outermost messages that no field holds, and that the other lacks."""
        held = [
            self.types.of(one, field)
            for one in self.messages.values()
            for field in one.fields.values()
            if self.types.of(one, field) is not one
        ]
        gone = [path for path, one in self.messages.items() if path not in other.messages and one not in held]
        nested = "" in self.messages
        return [
            path
            for path in gone
            if "." not in path and not nested and self.messages[path].name not in other.types.by_name
        ]

    def reads(self, writer: "ProtoSchema", inclusion: bool) -> list[Problem]:
        met = pairs(writer._roots(self), writer.types, self.types)
        return [problem for pair in met for problem in unreadable(pair, writer.types, self.types)]

    def changes_since(self, old: "ProtoSchema", transitive: bool) -> list[Problem]:
        roots = old._roots(self)
        found = [
            one
            for pair in pairs(roots, old.types, self.types)
            for one in changes(pair, old.types, self.types, transitive)
        ]
        gone = [path for path in old._lone(self) if all(pair.first is not old.messages[path] for pair in roots)]
        reason = "the message is removed, so whatever still sends or reads it is no longer checked"
        way_out = "Make sure that nothing uses it, and that no stored data needs it."
        return found + [Problem("meaning", path, reason, blocks=False, way_out=way_out) for path in gone]

    def subjects(self) -> dict[str, Schema]:
        """Each outermost message, with those declared inside it."""
        return {
            one.name: replace(
                self,
                messages={
                    key[len(path) + 1 :]: m for key, m in self.messages.items() if f"{key}.".startswith(f"{path}.")
                },
            )
            for path, one in self.messages.items()
            if "." not in path
        }

    def outline(self) -> Node:
        nodes = [self._node(path, one, one.file, one.line) for path, one in self.messages.items()]
        return nodes[0] if "" in self.messages else Node("", self.name, 1, children=lambda: nodes)

    def _node(self, name: str, of: Message | Enum | str, file: str, line: int) -> Node:
        node = Node(name, file, line, type_of(of))
        if not isinstance(of, Message) or node.type.kind != "struct" or of.file == _BUILT_IN:
            return node
        return replace(node, children=lambda: [self._field(of, one) for one in of.fields.values()], identity=of)

    def _field(self, message: Message, field: Field) -> Node:
        of = self.types.of(message, field)
        node = self._node(field.name, of, message.file, field.line)
        if field.label == "repeated":
            return replace(
                node, nullable=False, type=node.type if node.type.kind == "map" else types.array_of(node.type)
            )
        return replace(node, nullable=has_presence(field, of) and field.label != "required")


def has_presence(field: Field, of: Message | Enum | str) -> bool:
    return field.label != "implicit" or not (isinstance(of, Enum) or of in SCALARS)


def type_of(of: Message | Enum | str) -> Type:
    name = of if isinstance(of, str) else WRAPPERS.get(of.name, of.name)
    if name in _PLAIN:
        return Type(_PLAIN[name], short(name))
    if name in ("float", "double"):
        return Type("float", name, 32 if name == "float" else 64)
    if name in SCALARS:
        return Type("integer", name, int(name[-2:]))
    if isinstance(of, Message):
        return Type("map", "map") if of.is_map_entry else Type("struct", short(name))
    return Type("text", short(name), labels=tuple(of.values)) if isinstance(of, Enum) else Type("unknown", short(name))
