"""JSON that parsers differ on. `test` and `validate` give one verdict."""

import json

import pytest
from downwind import Contract, ContractViolation

from datasets import counts, field, refusal, run_test, write_contract

PAIRS = {"key": {"logicalType": "string"}, "value": {"logicalType": "integer"}}
PROPERTIES = [
    field("n", "number"),
    field("s", "string"),
    field("rows", "array", items=field("", "object", properties=[field("a", "integer")])),
    field("pairs", "map", map=PAIRS),
    field("any", None),
]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('{"n": 1,}', "malformed"),
        ('{"any": [1, ], "n": 1}', "malformed"),
        ('{"s": "a\\\\", }', "malformed"),
        ('{"s": "a,} \\",]", "any": ",]"}', None),
        ('{"n": 1, "n": 2}', "repeats.type"),
        ('{"n": null, "\\u006e": null, "s": "\\u003a"}', "repeats.type"),
        ('{"z": 1, "z": 1}', "repeats.type"),
        ('{"rows": [{"a": 1}, {"a": 1, "a": 2}]}', "rows items.repeats.type"),
        ('{"pairs": {"a": 1, "a": 2}}', "pairs repeats.type"),
        ('{"n": 1, "N": 1, "s": "a:b", "any": {"a": 1, "a": 2}}', None),
        ('{"n": 1e999}', "n type"),
        ('{"any": [-1.5E+999]}', "any contents.type"),
        ('{"z": 1.8e308}', "z undeclared.type"),
        ('{"any": [1.7e308, 1e-999, 0e999, "1e999"]}', None),
        ('{"z\\u0000": 1}', "undeclared.type"),
    ],
)
def test_one_verdict(tmp_path, line, fault):
    contract = Contract.load(write_contract(tmp_path, *PROPERTIES))
    (tmp_path / "a.jsonl").write_text(f'{{"n": 1}}\n{line}\n')
    result = run_test(tmp_path, "--data", "a.jsonl")
    assert (counts(result), result["blind_spots"]) == ({fault: 1} if fault else {}, [])
    if fault:
        with pytest.raises(ContractViolation):
            contract.validate(line)
    else:
        assert contract.validate(line.encode())


def test_a_last_comma_in_a_document_or_a_cell(tmp_path):
    write_contract(tmp_path, *PROPERTIES)
    (tmp_path / "a.json").write_text('[{"n": 1},\n{"n": 2,\n}]')
    assert counts(run_test(tmp_path, "--data", "a.json")) == {"malformed": 1}
    (tmp_path / "a.json").write_text('[{"n": 1},\n]\n')
    assert "a comma follows" in refusal(tmp_path, "--data", "a.json")
    (tmp_path / "a.csv").write_text('n,rows\n1,"[{},]"\n')
    assert counts(run_test(tmp_path, "--data", "a.csv")) == {"rows type": 1}


def test_keys_inside_a_classified_object_are_masked(tmp_path):
    inner = field("inner", "object", properties=[field("a", "integer")])
    write_contract(tmp_path, field("who", "object", classification="pii", properties=[inner]))
    (tmp_path / "a.jsonl").write_text('{"who": {"secret1": NaN, "inner": {"secret2": 1, "secret3": 1}}}\n')
    result = run_test(tmp_path, "--data", "a.jsonl")
    assert counts(result, "warning") == {"who undeclared": 1, "who.inner undeclared": 1}
    assert (counts(result), "secret" in json.dumps(result)) == ({"who undeclared.type": 1}, False)
    assert b"secret" not in (tmp_path / ".downwind" / "store.sqlite").read_bytes()


def test_records_inside_a_wrapper_are_no_pass(tmp_path):
    write_contract(tmp_path, *PROPERTIES)
    (tmp_path / "a.json").write_text('{"data": [{"n": "x"}]}')
    assert "at the top level" in run_test(tmp_path, "--data", "a.json")["blind_spots"][0]["reason"]
