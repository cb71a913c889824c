"""Protobuf arrives as text or as a descriptor in base64. Readers ask for either, so both are kept."""

import base64
import binascii
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError

from downwind.hub.registry.proto_text import as_text
from downwind.schemas.protobuf.model import json_name
from downwind.schemas.protobuf.parser import parse
from downwind.schemas.result import SchemaError

_NAME = "default"
_SECONDS = 30
_PROTOC = "import sys; from grpc_tools import protoc; sys.exit(protoc.main(sys.argv))"
_GOOGLE = re.compile(r"google/(protobuf|type)/([a-z_]+)\.proto")
#: Confluent's clients import these without sending them.
CONFLUENT = {
    "confluent/meta.proto": """syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
        message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3;
                       repeated Rule rules = 4; }
        message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }"""
    + "".join(
        f"extend google.protobuf.{part.title().replace('_', '')}Options {{ Meta {part}_meta = 1088; }}"
        for part in ("file", "message", "field", "enum", "enum_value")
    ),
    "confluent/type/decimal.proto": """syntax = "proto3"; package confluent.type;
        message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }""",
    "confluent/type/variant.proto": """syntax = "proto3"; package confluent.type;
        message Variant { bytes metadata = 1; bytes value = 2; }""",
}


def both_forms(given: str, references: Mapping[str, bytes]) -> tuple[str, bytes]:
    """The text and the descriptor. `references` are descriptors, by the names that import them. Raises SchemaError."""
    return _both_forms(given, tuple(references.items()))


@lru_cache(maxsize=128)
def _both_forms(given: str, references: tuple[tuple[str, bytes], ...]) -> tuple[str, bytes]:
    file = _decoded(given)
    if file is None:
        return given, _compiled(given, _imported(parse(given, "").imports, dict(references)))
    imported = _imported(list(file.dependency), dict(references))
    file.ClearField("source_code_info")
    descriptor, pool = file.SerializeToString(), DescriptorPool()
    file.name = _NAME
    try:
        for one in (*imported, file):
            pool.AddSerializedFile(one.SerializeToString())
        return as_text(file, pool), descriptor
    except (TypeError, KeyError, ValueError, IndexError, DecodeError) as error:
        raise SchemaError(f"its descriptor is not valid: {error}") from None


def _decoded(text: str) -> pb.FileDescriptorProto | None:
    try:
        return pb.FileDescriptorProto.FromString(base64.b64decode(text.strip().encode(), validate=True))
    except (binascii.Error, DecodeError):
        return None


def _imported(names: list[str], references: Mapping[str, bytes]) -> list[pb.FileDescriptorProto]:
    """At any remove, each after those that it imports."""
    found: dict[str, pb.FileDescriptorProto] = {}

    def add(name: str, above: tuple[str, ...]) -> None:
        if name in above:
            raise SchemaError(f"`{name}` imports itself")
        if name not in found:
            descriptor = references.get(name) or _built_in(name)
            if descriptor is None:
                raise SchemaError(f"it imports `{name}`, which is not among its references")
            file = pb.FileDescriptorProto.FromString(descriptor)
            file.name = name
            for inner in file.dependency:
                add(inner, (*above, name))
            found[name] = file

    for name in names:
        add(name, ())
    return list(found.values())


def _built_in(name: str) -> bytes | None:
    if name in CONFLUENT:
        return _confluent(name)
    try:
        found = _GOOGLE.fullmatch(name)
        return bytes(import_module(f"google.{found[1]}.{found[2]}_pb2").DESCRIPTOR.serialized_pb) if found else None
    except ImportError:
        return None


@cache
def _confluent(name: str) -> bytes:
    return both_forms(CONFLUENT[name], {})[1]


def _compiled(text: str, imported: list[pb.FileDescriptorProto]) -> bytes:
    """protoc runs apart, in a folder that holds nothing else. No name from the request becomes a path."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, _NAME).write_bytes(text.encode())
        Path(folder, "imports").write_bytes(pb.FileDescriptorSet(file=imported).SerializeToString())
        command = [sys.executable, "-P", "-c", _PROTOC, "-I.", "--descriptor_set_in=imports", "-oout", _NAME]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise SchemaError(f"protoc took more than {_SECONDS} seconds over it") from None
        if done.returncode:
            said = [line for line in done.stderr.decode(errors="replace").splitlines() if "warning:" not in line]
            found = re.match(rf"{_NAME}:(\d+):\d+: (.*)", said[0]) if said else None
            reason = found[2] if found else said[-1] if said else "protoc failed on it"
            raise SchemaError(reason.rstrip("."), int(found[1]) if found else 1)
        return pb.FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file[0].SerializeToString()


def canonical(descriptor: bytes) -> bytes:
    """The same for a text and for the descriptor that any language's generated code holds for it."""
    file = pb.FileDescriptorProto.FromString(descriptor)
    file.ClearField("name")
    file.syntax = file.syntax or "proto2"
    for field in (*file.extension, *_fields(file.message_type)):
        if field.json_name == json_name(field.name):
            field.ClearField("json_name")
    return file.SerializeToString(deterministic=True)


def _fields(messages: Any) -> Iterator[pb.FieldDescriptorProto]:
    for message in messages:
        yield from (*message.field, *message.extension, *_fields(message.nested_type))
