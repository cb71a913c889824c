"""Writes a FileDescriptorProto as .proto text, which protoc compiles to the same descriptor."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import message_factory, text_encoding, text_format
from google.protobuf.descriptor_pool import DescriptorPool

from downwind.schemas.protobuf.model import json_name

_Field = pb.FieldDescriptorProto
_LAST_FIELD, _LAST_VALUE = 2**29 - 1, 2**31 - 1


def as_text(file: pb.FileDescriptorProto, pool: DescriptorPool) -> str:
    """`pool` holds the file and its imports, which define its custom options."""
    return "\n".join(_Printer(file, pool).lines()) + "\n"


def _quoted(text: str) -> str:
    return f'"{text_encoding.CEscape(text.encode(), as_utf8=True)}"'


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def _span(first: int, last: int, most: int) -> str:
    return str(first) if first == last else f"{first} to {'max' if last >= most else last}"


class _Printer:
    def __init__(self, file: pb.FileDescriptorProto, pool: DescriptorPool) -> None:
        self.file, self.pool = file, pool
        self.syntax = file.syntax or "proto2"

    def lines(self) -> Iterator[str]:
        file = self.file
        if self.syntax == "editions":
            yield f'edition = "{pb.Edition.Name(file.edition).removeprefix("EDITION_")}";'
        else:
            yield f"syntax = {_quoted(self.syntax)};"
        yield from [f"package {file.package};"] * bool(file.package)
        for index, name in enumerate(file.dependency):
            how = "public " if index in file.public_dependency else "weak " if index in file.weak_dependency else ""
            yield f"import {how}{_quoted(name)};"
        yield from (f"import option {_quoted(name)};" for name in getattr(file, "option_dependency", ()))
        yield from self.statements(file)
        yield ""
        scope = f".{file.package}" if file.package else ""
        yield from self.members(scope, file.message_type, [], file.extension, [])
        for enum in file.enum_type:
            yield from self.enum(enum)
        for service in file.service:
            methods = (line for one in service.method for line in self.method(one))
            yield from _block(f"service {service.name}", (*self.statements(service), *methods))

    def options(self, holder: Any) -> Iterator[str]:
        options = holder.options
        try:
            known = message_factory.GetMessageClass(self.pool.FindMessageTypeByName(options.DESCRIPTOR.full_name))
            options = known.FromString(options.SerializeToString())
        except KeyError:
            pass  # nothing imports descriptor.proto, so there are no custom options
        return self.settings("", options)

    def settings(self, prefix: str, options: Any) -> Iterator[str]:
        for field, value in options.ListFields():
            name = prefix + (f"({field.full_name})" if field.is_extension else field.name)
            if name == "features":
                yield from self.settings("features.", value)
                continue
            for one in [value] if isinstance(value, str | bytes) or not hasattr(value, "append") else value:
                if field.message_type:
                    yield f"{name} = {{ {text_format.MessageToString(one, as_one_line=True)} }}"
                elif field.enum_type:
                    yield f"{name} = {field.enum_type.values_by_number[one].name}"
                elif isinstance(one, bytes):
                    yield f'{name} = "{text_encoding.CEscape(one, as_utf8=False)}"'
                else:
                    yield f"{name} = {_quoted(one) if isinstance(one, str) else str(one).lower()}"

    def statements(self, holder: Any) -> list[str]:
        return [f"option {one};" for one in self.options(holder)]

    def brackets(self, holder: Any, first: Iterable[str] = ()) -> str:
        options = ", ".join((*first, *self.options(holder)))
        return f" [{options}]" if options else ""

    def reserved(self, holder: Any, beyond: int, most: int) -> Iterator[str]:
        """The end of a message's range is `beyond` its last number by one, and that of an enum's is not."""
        yield from (f"reserved {_span(one.start, one.end - beyond, most)};" for one in holder.reserved_range)
        yield from (f"reserved {one if self.syntax == 'editions' else _quoted(one)};" for one in holder.reserved_name)

    def enum(self, enum: pb.EnumDescriptorProto) -> list[str]:
        values = (f"{one.name} = {one.number}{self.brackets(one)};" for one in enum.value)
        return _block(
            f"{_visibility(enum)}enum {enum.name}",
            (*self.statements(enum), *values, *self.reserved(enum, 0, _LAST_VALUE)),
        )

    def method(self, one: pb.MethodDescriptorProto) -> list[str]:
        takes, gives = "stream " * one.client_streaming, "stream " * one.server_streaming
        head = f"rpc {one.name}({takes}{one.input_type}) returns ({gives}{one.output_type})"
        return _block(head, self.statements(one)) if one.HasField("options") else [f"{head};"]

    def body(self, scope: str, message: pb.DescriptorProto) -> Iterator[str]:
        yield from self.statements(message)
        own = f"{scope}.{message.name}"
        yield from self.members(own, message.nested_type, message.field, message.extension, message.oneof_decl)
        for enum in message.enum_type:
            yield from self.enum(enum)
        for span in message.extension_range:
            yield f"extensions {_span(span.start, span.end - 1, _LAST_FIELD)}{self.brackets(span)};"
        yield from self.reserved(message, 1, _LAST_FIELD)

    def members(self, scope: str, messages: Any, fields: Any, extensions: Any, oneofs: Any) -> Iterator[str]:
        """Messages keep their order, maps and groups among them, because the wire format counts them."""
        nested = {f"{scope}.{one.name}": one for one in messages}
        inline = {
            one.type_name: nested[one.type_name]
            for one in (*fields, *extensions)
            if one.type_name in nested
            if nested[one.type_name].options.map_entry or (one.type == _Field.TYPE_GROUP and self.syntax == "proto2")
        }
        waiting = list(nested)

        def messages_before(names: list[str]) -> Iterator[str]:
            while any(name in waiting for name in names):
                if (name := waiting.pop(0)) not in inline:
                    yield from _block(
                        f"{_visibility(nested[name])}message {nested[name].name}", self.body(scope, nested[name])
                    )

        def holder(one: pb.FieldDescriptorProto) -> str:
            if one.HasField("oneof_index") and not one.proto3_optional:
                return f"oneof {oneofs[one.oneof_index].name}"
            return f"extend {one.extendee}" if one.extendee else ""

        for head, run in groupby((*fields, *extensions), holder):
            own = list(run)
            for part in [own] if head else [[one] for one in own]:
                yield from messages_before([one.type_name for one in part if one.type_name in inline])
                is_oneof = head.startswith("oneof")
                lines = self.statements(oneofs[part[0].oneof_index]) if is_oneof else []
                lines += (line for one in part for line in self.field(scope, one, inline.get(one.type_name), is_oneof))
                yield from _block(head, lines) if head else lines
        yield from messages_before(list(waiting))

    def field(self, scope: str, one: Any, inline: pb.DescriptorProto | None, in_oneof: bool) -> list[str]:
        first = []
        if one.HasField("default_value"):
            spelt = {_Field.TYPE_STRING: _quoted(one.default_value), _Field.TYPE_BYTES: f'"{one.default_value}"'}
            first.append(f"default = {spelt.get(one.type, one.default_value)}")
        if one.json_name not in ("", json_name(one.name)):
            first.append(f"json_name = {_quoted(one.json_name)}")
        end = f"= {one.number}{self.brackets(one, first)}"
        if inline and inline.options.map_entry:
            return [f"map<{', '.join(map(_type, inline.field))}> {one.name} {end};"]
        is_optional = one.proto3_optional or (self.syntax == "proto2" and not in_oneof)
        label = {_Field.LABEL_REPEATED: "repeated ", _Field.LABEL_REQUIRED: "required "}.get(one.label)
        label = label or "optional " * is_optional
        if inline:
            return _block(f"{label}group {inline.name} {end}", self.body(scope, inline))
        return [f"{label}{_type(one)} {one.name} {end};"]


def _visibility(definition: Any) -> str:
    """Since edition 2024."""
    return {1: "local ", 2: "export "}.get(getattr(definition, "visibility", 0), "")


def _type(field: pb.FieldDescriptorProto) -> str:
    return field.type_name or _Field.Type.Name(field.type).removeprefix("TYPE_").lower()
