import pytest

from support import downwind

CONTRACT = """\
apiVersion: v3.1.0
kind: DataContract
id: orders
version: 1.0.0
status: active
schema:
  - name: orders
    properties:
      - {name: id, logicalType: string, physicalType: varchar(32), required: true}
"""
SCHEMA = "type: object\nproperties:\n  id: {type: string}\nrequired: [id]\n"


def test_two_contracts(diff):
    assert diff(CONTRACT, CONTRACT.replace("(32)", "(64)"), ending=".yaml") == []
    optional = CONTRACT.replace(", required: true", "")
    [finding] = diff(CONTRACT, optional, ending=".yaml")
    assert (finding["rule"], finding["field"], finding["at"]["line"]) == ("schema-incompatible", "id", 9)
    assert diff(CONTRACT, optional, "--mode", "backward", ending=".yaml") == []


def test_the_old_file_states_the_mode(diff):
    optional = SCHEMA.replace("required: [id]\n", "")
    [finding] = diff(SCHEMA, "x-compatibility: NONE\n" + optional, ending=".yaml")
    assert (finding["example"], finding["at"]["path"], finding["at"]["line"]) == ({}, "new.yaml", 4)
    assert diff("x-compatibility: BACKWARD\n" + SCHEMA, optional, ending=".yaml") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('syntax = "proto3"; message M { int64 a = 1; }', 'syntax = "proto3"; message M { int32 a = 1; }'),
        ('{"type": "long"}', '{"type": "string"}'),
        ('{"type": "number"}', '{"type": "integer"} // a comment'),
    ],
)
def test_the_format_is_told_from_the_text(old, new, diff):
    assert [one["rule"] for one in diff(old, new, "--mode", "BACKWARD", ending=".txt")] == ["schema-incompatible"]


@pytest.mark.parametrize(
    ("new", "options", "words"),
    [
        (None, (), "cannot be read"),
        ("", (), "is empty"),
        ('{\n"type": }', (), "new:2: it cannot be read as JSON Schema"),
        ("type: object\nrequired: id\n", (), "new:2:"),
        ("name: a deployment\nreplicas: 3\n", (), "no keyword of JSON Schema"),
        (CONTRACT, (), "Only one of the files is a contract"),
        ('syntax = "proto3";', (), "old is JSON Schema and new is Protobuf"),
        (SCHEMA, ("--mode", "BACKWARDS"), "the nearest is `BACKWARD`"),
    ],
)
def test_what_cannot_be_compared_is_said_in_a_sentence(new, options, words, tmp_path):
    (tmp_path / "old").write_text(SCHEMA)
    if new is not None:
        (tmp_path / "new").write_text(new)
    run = downwind("diff", "old", "new", *options, "-C", tmp_path)
    assert run.code == 2 and words in run.err
