"""Protobuf verdicts, against protoc and the runtime."""

import itertools
from pathlib import Path

import pytest
from downwind.schemas.compat import compare
from downwind.schemas.parse import parse_schema
from downwind.schemas.protobuf.model import SCALARS, Enum, Message
from downwind.schemas.protobuf.parser import parse
from downwind.schemas.result import SchemaError

from peers import compiled_protobuf, needs_protoc

INTEGERS = (0, 1, 2, -1, -2, 127, 128, 2**31 - 1, -(2**31), 2**31, 2**32 - 1, 2**32, 2**63 - 1, -(2**63), 2**64 - 1)
VALUES = {"string": ("a", "é"), "bytes": (b"a", b"\xfe"), "bool": (True,), "float": (0.5, -3.0), "double": (0.1, -3.0)}


def proto(body, syntax="proto3"):
    return f'syntax = "{syntax}";\n{body}\n'


def verdicts(old, new, mode="FULL"):
    found = compare(*(parse_schema(proto(body), "protobuf") for body in (old, new)), mode).problems
    return [f"{one.kind} {one.path}" + ("" if one.blocks else " (warning)") for one in found]


def test_every_pair_of_field_types_agrees_with_the_runtime(tmp_path):
    needs_protoc()
    from google.protobuf import json_format, message

    fields = [f"{label} {of}" for label in ("optional", "repeated") for of in SCALARS]
    classes = compiled_protobuf(
        tmp_path, proto("".join(f"message M{n} {{ {f} v = 1; }}" for n, f in enumerate(fields)))
    )
    schemas = [parse_schema(proto(f"message M {{ {field} v = 1; }}"), "protobuf") for field in fields]

    def values(of):
        found = list(of.v) if hasattr(of.v, "append") else [of.v] if of.HasField("v") else []
        return [one.encode() if isinstance(one, str) else one for one in found]

    def survives(written, reader):
        try:
            return values(reader.FromString(written.SerializeToString())) == values(written)
        except message.DecodeError:
            return False

    for (a, field), b in itertools.product(enumerate(fields), range(len(fields))):
        writer, reader = classes(f"M{a}"), classes(f"M{b}")
        problems = compare(schemas[a], schemas[b], "BACKWARD").problems
        for problem in problems:
            assert not survives(json_format.ParseDict(problem.example, writer()), reader), (field, fields[b])
        label, of = field.split()
        for value in () if problems else VALUES.get(of, INTEGERS):
            try:
                written = writer(v=[value, value] if label == "repeated" else value)
            except ValueError:
                continue  # out of the type's range
            assert survives(written, reader), (field, fields[b], value)


def test_the_parser_agrees_with_protoc_on_the_files_that_come_with_it(tmp_path):
    tools = needs_protoc()
    from google.protobuf import descriptor_pb2

    root = Path(tools.__file__).parent / "_proto"
    names = [str(path.relative_to(root)) for path in root.rglob("*.proto")]
    assert tools.main(["protoc", f"-I{root}", f"--descriptor_set_out={tmp_path / 'all'}", *names]) == 0

    def described(scope, messages, enums):
        yield from ((f"{scope}.{one.name}", {value.name: value.number for value in one.value}) for one in enums)
        for one in messages:
            if not one.options.map_entry:
                yield f"{scope}.{one.name}", {f.name: (f.number, f.label == f.LABEL_REPEATED) for f in one.field}
                yield from described(f"{scope}.{one.name}", one.nested_type, one.enum_type)

    files = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "all").read_bytes()).file
    assert len(files) > 10
    for file in files:
        types = parse((root / file.name).read_text(), file.name).types
        ours = {name: one.values for name, one in types.items() if isinstance(one, Enum)} | {
            name: {field.name: (field.number, field.label == "repeated") for field in one.fields.values()}
            for name, one in types.items()
            if isinstance(one, Message) and not one.is_map_entry
        }
        assert ours == dict(described(file.package, file.message_type, file.enum_type))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "message M { string a = 1; string b = 2; }",
            "message M { string b = 1; string a = 2; }",
            ["meaning M.b", "meaning M.a"],
        ),
        ("message M { int64 a = 1; }", "message M { uint32 a = 1; }", ["incompatible M.a"]),
        ("message M { string a = 1; }", "message M { string b = 1; }", ["meaning M.b (warning)"]),
        ("message M { string a = 1; }", 'message M { string b = 1; reserved "a"; }', ["meaning M.b"]),
        ("message M { string a = 1; }", 'message M { string b = 1 [json_name = "a"]; }', []),
        (
            "message M { int64 a = 1; }",
            "message Renamed { string a = 1; }",
            ["incompatible Renamed.a", "incompatible M.a"],
        ),
        (
            "enum E { U = 0; A = 1; B = 2; } message M { E e = 1; }",
            "enum E { U = 0; B = 1; A = 2; } message M { E e = 1; }",
            ["meaning M.e"],
        ),
        (
            "message M { google.protobuf.Timestamp t = 1; }",
            "message M { google.protobuf.Duration t = 1; }",
            ["meaning M.t"],
        ),
        ("message M { other.A a = 1; }", "message M { other.A a = 1; int32 b = 2; }", []),
        ("message M { other.A a = 1; }", "message M { other.B a = 1; }", ["undecided M.a"] * 2),
    ],
)
def test_verdicts(old, new, expected):
    assert verdicts(old, new) == expected


def test_a_transitive_mode_never_lets_a_number_be_used_again():
    assert verdicts("message M { reserved 2; }", "message M { string a = 2; }", "FULL_TRANSITIVE") == ["meaning M.a"]
    assert verdicts("message M { string a = 2; }", "message M { string b = 2; }", "FULL_TRANSITIVE") == ["meaning M.b"]


def test_options_need_no_imports():
    old = """import "buf/validate/validate.proto"; option (a.b) = { c: "}" d { e: [1, 2] } };
        service S { rpc Get(M) returns (M) { option (google.api.http) = { get: "/v1/{name=*}" }; } }
        message M { string message = 1 [(buf.validate.field).string = {min_len: 1}, deprecated = true]; }"""
    assert verdicts(old, "message M { string message = 1; }") == []


@pytest.mark.parametrize("body", ["message M {\n string a = 1\n}", "message M { string a = 1;\n\n string b = 1; }"])
def test_a_fault_names_its_line(body):
    with pytest.raises(SchemaError) as caught:
        parse_schema(proto(body), "protobuf")
    assert caught.value.line == 4
