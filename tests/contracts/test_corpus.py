"""The standard's own examples and another tool's fixtures, judged by the official JSON Schemas."""

import copy
import csv
import json
import random
from datetime import date

import jsonschema_rs
import pytest
from downwind.contracts import announce, standard
from downwind.contracts.evolution.evolve import compare_contracts
from downwind.contracts.lint import lint_text
from downwind.contracts.read import parse, read_contract
from downwind.contracts.write import to_yaml, write_contract
from downwind.schemas.documents import plain
from msgspec.structs import replace

pytestmark = pytest.mark.slow

DAY = date(2031, 3, 1)
# Two schemas of 3.0 have a slip that 3.0.2 mends: `staging_dir`, and no `physicalName` on a property.
MENDED = {
    "datacontract-cli/odcs/athena-iceberg/iceberg_example.odcs.yaml",
    "datacontract-cli/odcs/excel/shipments-odcs.yaml",
}


@pytest.fixture(scope="module")
def rows(corpus):
    with open(corpus / "odcs" / "VALIDATION.tsv") as file:
        listed = list(csv.DictReader(file, delimiter="\t"))
    return [row | {"text": (corpus / "odcs" / row["file"]).read_text()} for row in listed]


@pytest.fixture(scope="module")
def valid(rows):
    return [row for row in rows if row["valid_declared"] == "yes" and "/dcs/" not in row["file"]]


@pytest.fixture(scope="module")
def small(valid):
    return [row for row in valid if len(row["text"]) < 4000]


@pytest.fixture(scope="module")
def official(corpus):
    schemas = {version: corpus / "odcs" / "schemas" / f"odcs-{version}.json" for version in standard.VERSIONS[:5]}
    return {
        version: jsonschema_rs.validator_for(json.loads(path.read_text()), validate_formats=False)
        for version, path in schemas.items()
    }


def errors(row):
    return [one for one in lint_text(row["text"], row["file"], "corpus", (), DAY) if one.level == "error"]


def test_every_valid_contract_passes(valid):
    assert len(valid) == 121
    assert [one for row in valid for one in errors(row)] == []


def test_every_other_file_is_refused_with_a_line(rows, valid):
    others = [row for row in rows if row not in valid and row["file"] not in MENDED]
    assert sum(row["file"].startswith("odcs/invalid/") for row in others) == 28
    for row in others:
        lines = [one.at.line for one in errors(row) if one.rule == "contract-invalid"]
        assert lines, row["file"]
        assert 1 <= min(lines) <= max(lines) <= row["text"].count("\n") + 1


def test_what_we_write_is_valid_and_promises_the_same(valid, official):
    for row in valid:
        contract = read_contract(row["text"])
        written = write_contract(contract)
        assert [error.message for error in official["v3.2.0"].iter_errors(plain(parse(written)))] == [], row["file"]
        # A library rule that only 3.0 has a name for can only be written as a custom one.
        assert [
            one for one in compare_contracts(contract, read_contract(written)) if "quality rule" not in one.message
        ] == []


def test_a_deprecation_keeps_each_file_valid_and_otherwise_as_it_was(small, official):
    for row in small:
        contract = read_contract(row["text"])
        for one in contract.schema[-1:]:
            path = next(reversed(one.fields), "")
            edited = announce.deprecate(row["text"], one, path, DAY, date(2031, 3, 15), "next")
            assert official[row["declared"]].is_valid(plain(parse(edited))), row["file"]
            after = read_contract(edited).schema[-1]
            assert (after.fields[path] if path else after).remove_after == date(2031, 3, 15)
            kept = iter(edited.split("\n"))
            assert sum(line not in kept for line in row["text"].split("\n") if "[]" not in line) == 0, row["file"]


def test_removing_a_field_is_decided_by_whether_it_was_required(small):
    for row in small:
        contract = read_contract(row["text"])
        for one in (one for one in contract.schema[:1] if one.properties):
            new = replace(contract, schema=(replace(one, properties=one.properties[1:]), *contract.schema[1:]))
            rules = {found.rule for found in compare_contracts(contract, new)} - {"meaning-changed"}
            assert rules == (set() if one.properties[0].nullable else {"schema-incompatible"}), row["file"]


def spots(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from spots(inner)


def mutated(document, chance):
    document = copy.deepcopy(document)
    holder, key = chance.choice([spot for spot in spots(document) if spot[1] != "apiVersion"])
    how = chance.randrange(4)
    if how == 0:
        del holder[key]
    elif how == 1 and isinstance(holder, dict):
        holder[f"{key}x"] = holder.pop(key)
    else:
        holder[key] = chance.choice([None, True, 7, -1.5, "text", "a b", [], ["a"], {}, {"a": 1}])
    return document


def test_our_rules_agree_with_the_official_schemas_on_damaged_contracts(small, official):
    chance, compared = random.Random(1), 0
    for row in small:
        document = plain(parse(row["text"]))
        for _ in range(3):
            damaged = mutated(document, chance)
            text = to_yaml(damaged)
            found = lint_text(text, "a", "corpus", (), DAY)
            compare_contracts(read_contract(row["text"]), read_contract(text), mode="NONE")
            refused = [one.message for one in found if one.rule == "contract-invalid"]
            assert bool(refused) != official[row["declared"]].is_valid(damaged), (row["file"], refused)
            compared += 1
    assert compared > 250
