"""Labelled pairs of schemas, through the command. Each example is put to a library that shares no code with us."""

import json
from collections import Counter

import pytest
from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for

pytestmark = pytest.mark.slow

ENDINGS = {"jsonschema": ".json", "avro": ".avsc", "protobuf": ".proto"}
# Its published label was never checked, and is wrong: the writer allows only the key U+0003, which the reader takes.
MISLABELLED = {("jsoncompat/unsupported_subset_pattern_properties_additional_fallback", "forward")}


def pairs(corpus, kind):
    lines = [line for name in (kind, "reports") for line in (corpus / "compat" / f"{name}.jsonl").open()]
    return [pair for pair in map(json.loads, lines) if pair["format"] == kind]


def accepts(text, record):
    schema = json.loads(text)
    return validator_for(schema, Draft202012Validator)(schema).is_valid(record)


@pytest.mark.parametrize("kind", ENDINGS)
def test_labels(kind, corpus, diff):
    outcomes, wrong = Counter(), set()
    for pair in pairs(corpus, kind):
        for direction, writer, reader in (("backward", "old", "new"), ("forward", "new", "old")):
            findings = diff(pair["old"], pair["new"], "--mode", direction, "--inclusion", ending=ENDINGS[kind])
            rules = {one["rule"] for one in findings if one["level"] == "error"}
            outcomes["undecided" if "compatibility-undecided" in rules else "decided"] += 1
            if pair[direction] is not None and pair[direction] == bool(rules):
                wrong.add((pair["id"], direction))
            if pair.get("meaning_changes") and pair[direction] is None:
                assert "meaning-changed" in {one["rule"] for one in findings}, pair["id"]
            # Python's validator knows no `\c` in a pattern, and never returns from a reference loop.
            for one in findings if kind == "jsonschema" and "\\\\c" not in pair["old"] + pair["new"] else ():
                if one["rule"] == "schema-incompatible" and "recursive_allof" not in pair["id"]:
                    assert [accepts(pair[side], one["example"]) for side in (writer, reader)] == [True, False], pair[
                        "id"
                    ]
    assert wrong <= MISLABELLED
    assert outcomes["undecided"] <= 0.03 * outcomes.total()


@pytest.mark.parametrize("kind", ["avro", "protobuf"])
def test_every_change_of_meaning_fails_by_default(kind, corpus, diff):
    changed = [pair for pair in pairs(corpus, kind) if pair.get("meaning_changes")]
    assert changed
    for pair in changed:
        findings = diff(pair["old"], pair["new"], ending=ENDINGS[kind])
        assert ("meaning-changed", "error") in {(one["rule"], one["level"]) for one in findings}, pair["id"]


def test_the_default_passes_an_optional_property(corpus, diff):
    [pair] = [pair for pair in pairs(corpus, "jsonschema") if "declared_only" in pair]
    assert diff(pair["old"], pair["new"]) == []
