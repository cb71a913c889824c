import json
import random
import tempfile
import uuid
from datetime import UTC, date, timedelta
from pathlib import Path

import pytest
from downwind.contracts.read import read_contract
from hypothesis import given, settings
from hypothesis import strategies as st

from datasets import NOW, Loader, counts, run_test
from support import downwind


def inferred(folder, *args):
    run = downwind("infer", "orders", "-o", "shop.odcs.yaml", "-C", folder, *args)
    assert run.code == 0, run.err
    return read_contract((folder / "shop.odcs.yaml").read_text()), run.err


def failures(result):
    return {(one["field"], one["check"]) for one in result["runs"][0]["checks"] if one["verdict"] != "passed"}


def orders(count=600):
    dice = random.Random(1)
    times = [NOW - timedelta(minutes=4 * at + 1) for at in range(count)]
    return {
        "id": list(range(count)),
        "ref": [str(uuid.UUID(int=dice.getrandbits(128))) for _ in times],
        "code": [f"ORD-{at % 300:05}" for at in range(count)],
        "status": [dice.choice(["new", "paid", "NO"]) for _ in times],
        "amount": [dice.randint(1, 9999) / 100 for _ in times],
        "coupon": [None if at % 50 == 0 else dice.choice("xyz") * (at % 40 + 1) for at in range(count)],
        "customer_id": [f"c{at % 7}" for at in range(count)],
        "contact": [dice.choice(["ann@x.example", "bo@x.example"]) for _ in times],
        "field7": [dice.choice(["ann@x.example", "none"]) for _ in times],
        "packer": [dice.choice(["Ann Lee", "Bo Berg"]) for _ in times],
        "created_at": times,
        "loaded_at": [one + timedelta(seconds=dice.randint(1, 50)) for one in times],
    }


@pytest.mark.parametrize("engine", ["csv", "jsonl", "parquet", "duckdb", "postgres", "kafka", "spark"], indirect=True)
def test_it_writes_what_it_observes(engine):
    data = engine.load(orders=orders())
    contract, notes = inferred(engine.folder, *data)
    fields = contract.schema[0].fields
    assert (contract.blocking, notes) == (False, "")
    assert [one.logical_type for one in fields.values()] == [
        "integer",
        *["string"] * 3,
        "number",
        *["string"] * 5,
        "timestamp",
        "timestamp",
    ]
    assert [name for name, one in fields.items() if one.nullable] == ["coupon"]
    assert (fields["id"].primary_key, fields["ref"].unique, fields["code"].unique) == (True, True, False)
    assert {name: one.enum for name, one in fields.items() if one.enum} == {"status": ("NO", "new", "paid")}
    assert {name: one.options for name, one in fields.items() if one.options} == {
        "ref": {"format": "uuid"}, "code": {"pattern": "^ORD-[0-9]{5}$"}, "contact": {"format": "email"},
        "created_at": {"timezone": True}, "loaded_at": {"timezone": True},
    }  # fmt: skip
    assert {name: one.classification for name, one in fields.items() if one.classification} == {
        "customer_id": "pseudonymous-id",
        "contact": "pii",
        "field7": "pii",
    }
    assert [(one.property, one.value, one.unit, one.custom.get("arrivedAt")) for one in contract.slas] == [
        ("latency", 2, "h", None), ("throughput", 7, "rows/h", None), ("latency", 2, "min", "loaded_at"), ("completeness", 95, "percent", None),
    ]  # fmt: skip
    assert not any(
        word in (engine.folder / "shop.odcs.yaml").read_text()
        for word in ("ann@", "Ann Lee", "c0", "minimum", "maximum")
    )
    lint = downwind("lint", "shop.odcs.yaml", "-C", engine.folder)
    assert lint.code == 0, lint.out
    if engine.name != "spark":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PGUSER", "postgres")
            result = run_test(engine.folder, *(data if engine.name == "kafka" else ()))
        assert (result["findings"], result["blind_spots"]) == ([], [])


def test_the_window_is_ninety_days(tmp_path):
    days = [NOW.date() - timedelta(days=at) for at in range(200)]
    engine = Loader("csv", None, tmp_path)
    data = engine.load(orders={"day": days, "status": ["new", "paid"] * 50 + ["legacy"] * 100})
    contract, notes = inferred(tmp_path, *data)
    assert (contract.schema[0].fields["status"].enum, "holdsFrom" in notes) == (("new", "paid"), True)
    result = run_test(tmp_path)
    assert (result["findings"], result["runs"][0]["rows"], len(result["notes"])) == ([], 91, 1)
    (tmp_path / "shop.odcs.yaml").unlink()
    assert inferred(tmp_path, *data, "--since", "1y")[0].schema[0].fields["status"].enum == ("legacy", "new", "paid")


def test_text_that_only_looks_like_a_type(tmp_path):
    rows = [
        f"{at // 2},{at % 2},{at:04},{at}.00,{at % 28 + 1}/1/2020,1/2/2020,{'abc' if at == 30 else at},{'yes' if at % 2 else 'NO'},{10**20 + at}"
        for at in range(40)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["order_id,line,bin,price,seen,unclear,mixed,answer,long", *rows, "1,2"]))
    contract, notes = inferred(tmp_path, "--data", "a.csv")
    fields = contract.schema[0].fields
    assert [one.logical_type for one in fields.values()] == [
        "integer",
        "integer",
        "string",
        "number",
        "date",
        "string",
        "string",
        "string",
        "string",
    ]
    assert (fields["seen"].options, [name for name, one in fields.items() if one.primary_key]) == (
        {"format": "d/M/yyyy"},
        ["order_id", "line"],
    )
    assert "more or fewer cells" in notes


def test_keys_that_are_values_are_not_copied(tmp_path):
    record = {
        "scores": {"ann@x.example": 1},
        "to": {"address": {"city": "Oslo"}},
        "lines": [{"n": 1}, {"n": 2, "note": "a"}],
    }
    (tmp_path / "a.json").write_text(json.dumps([record] * 30))
    fields = inferred(tmp_path, "--data", "a.json")[0].schema[0].fields
    assert (fields["scores"].map_value.logical_type, fields["to.address.city"].classification) == ("integer", "pii")
    assert (fields["lines.n"].required, fields["lines.note"].required) == (True, False)
    assert not any(word in (tmp_path / "shop.odcs.yaml").read_text() for word in ("ann@", "Oslo"))


@pytest.mark.parametrize(
    ("args", "said"),
    [("--data a.csv", "no rows"), ("--since 7d", "Give `--data`"), ("--data a.csv --consumer", "one of them")],
)
def test_bad_input(tmp_path, args, said):
    (tmp_path / "a.csv").write_text("a,b\n")
    run = downwind("infer", "-C", tmp_path, *args.split())
    assert (run.code, said in run.err) == (2, True)


TEXT = st.text("aZ09 ,;\"'\\\n\té-.@", max_size=6)
MOMENT = st.datetimes(NOW.replace(year=2029, tzinfo=None), NOW.replace(tzinfo=None))
COLUMNS = st.sampled_from([
    st.integers(-(2**63), 2**63 - 1), st.integers(0, 3), st.floats(allow_nan=False, allow_infinity=False), st.booleans(), TEXT,
    st.sampled_from(["NO", "null", "007", "1e3", "true"]), st.uuids().map(str), st.from_regex(r"\A[A-Z]{2}-[0-9]{3}\Z"),
    st.dates(date(1900, 1, 1)), MOMENT, MOMENT.map(lambda one: one.replace(tzinfo=UTC)), st.lists(st.integers(0, 9) | st.none(), max_size=2),
    st.fixed_dictionaries({"a": TEXT | st.none(), "b": st.lists(st.fixed_dictionaries({"c": st.booleans()}), max_size=2)}),
])  # fmt: skip


@st.composite
def datasets(draw):
    rows, columns = draw(st.sampled_from([2, 5, 40])), {}
    for name in draw(
        st.lists(
            st.sampled_from(["a", "Created At", "b.c", "sku", "émail", "no", "x'\"y", "status"]),
            min_size=1,
            max_size=5,
            unique=True,
        )
    ):
        some = draw(st.lists(draw(COLUMNS), min_size=1, max_size=8)) + [None] * draw(st.booleans())
        columns[name] = [some[at % len(some)] for at in range(rows)]
    return {"id": list(range(rows))} | columns


@pytest.mark.slow
@settings(max_examples=24)
@given(datasets(), st.sampled_from(["csv", "jsonl", "parquet"]), st.data())
def test_the_inferred_contract_passes_and_catches_a_planted_fault(columns, format, data):
    with tempfile.TemporaryDirectory() as name:
        engine = Loader(format, None, Path(name))
        contract, _ = inferred(engine.folder, *engine.load(orders=columns))
        result = run_test(engine.folder)
        assert result["runs"][0]["ok"] and counts(result, "warning").keys() <= {f"{one} future" for one in columns}
        assert result["blind_spots"] == []
        faults = [("id", "primaryKey", 1)]
        for one in contract.schema[0].properties:
            faults += [(one.name, "required", None)] * one.required + [(one.name, "enum", "other")] * bool(one.enum)
            faults += [(one.name, "type", "abc")] * (format != "parquet" and one.logical_type not in ("string", ""))
        field, check, value = data.draw(st.sampled_from(faults))
        columns[field][0] = value
        engine.load(orders=columns)
        assert (field, check) in failures(run_test(engine.folder))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.csv", "1,2030-01-01\n2,2030-01-02\n", "Add a header"),
        ("a.jsonl", '{\n"a": 1\n}\n', "other than a JSON object"),
    ],
)
def test_a_file_that_shows_no_fields_is_refused_with_the_cause(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    run = downwind("infer", "--data", name, "-C", tmp_path)
    assert (run.code, said in run.err) == (2, True), run.err
