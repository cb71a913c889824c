"""Avro verdicts, against fastavro writing and reading for real."""

import io
import json
import random
from collections import Counter

import pytest
from downwind.schemas.compat import compare
from downwind.schemas.parse import parse_schema
from downwind.schemas.result import SchemaError

VALUES = {"null": None, "boolean": True, "int": 7, "long": 2**40, "double": 1.5, "string": "é"}


def record(name="R", **fields):
    listed = [
        {"name": key, **(of if isinstance(of, dict) and "default" in of and "symbols" not in of else {"type": of})}
        for key, of in fields.items()
    ]
    return {"type": "record", "name": name, "fields": listed}


def avro(schema, **references):
    return parse_schema(json.dumps(schema), "avro", {name: json.dumps(one) for name, one in references.items()})


def some_type(rng, name, depth, in_union=False):
    kind = rng.choice(
        ["primitive"] * 2 + ["enum"] + ["array", "map", "record"] * (depth > 0) + ["union"] * (not in_union)
    )
    if kind == "primitive":
        return rng.choice(sorted(VALUES.keys() - {"null"}))
    if kind == "enum":
        symbols = ["A", *rng.sample("BCD", rng.randint(0, 2))]
        return {"type": "enum", "name": f"E{name}", "symbols": symbols} | (
            {"default": "A"} if rng.random() < 0.3 else {}
        )
    if kind == "union":
        return ["null", some_type(rng, name, depth, True)]
    if kind == "record":
        return some_record(rng, name, depth - 1)
    return {"type": kind, "items" if kind == "array" else "values": some_type(rng, name, depth - 1)}


def some_record(rng, name, depth):
    fields = [{"name": key, "type": some_type(rng, name + key, depth)} for key in rng.sample("abc", rng.randint(1, 2))]
    for field in fields:
        field |= {"default": None} if isinstance(field["type"], list) and rng.random() < 0.7 else {}
    return {"type": "record", "name": f"R{name}", "fields": fields}


def some_value(rng, of):
    if isinstance(of, list | str):
        return VALUES[of] if isinstance(of, str) else some_value(rng, rng.choice(of))
    if of["type"] == "record":
        return {field["name"]: some_value(rng, field["type"]) for field in of["fields"]}
    if of["type"] == "enum":
        return rng.choice(of["symbols"])
    return [some_value(rng, of["items"])] if of["type"] == "array" else {"k": some_value(rng, of["values"])}


@pytest.mark.slow
def test_no_verdict_is_contradicted():
    fastavro = pytest.importorskip("fastavro", reason="fastavro is not installed")

    def reads(value, writer, reader):
        fastavro.schemaless_writer(data := io.BytesIO(), writer, value, strict=True)
        try:
            fastavro.schemaless_reader(io.BytesIO(data.getvalue()), writer, reader)
        except fastavro.read.SchemaResolutionError:
            return False
        return True

    rng, verdicts = random.Random(1), Counter()
    for _ in range(1500):
        old, new = some_record(rng, "", 1), some_record(rng, "", 1)
        result = compare(avro(old), avro(new), "BACKWARD")
        verdicts[result.verdict] += 1
        assert not any(reads(one.example, old, new) for one in result.problems if one.blocks), (old, new)
        if result.verdict == "compatible":
            assert all(reads(some_value(rng, old), old, new) for _ in range(12)), (old, new)
    assert verdicts["compatible"] > 30 and not verdicts["undecided"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"type": "long", "logicalType": "timestamp-millis"}, {"type": "long", "logicalType": "timestamp-micros"}),
        (
            {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
            {"type": "bytes", "logicalType": "decimal", "precision": 9},
        ),
        ({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, "string"),
        (
            {"type": "long", "connect.name": "io.debezium.time.Timestamp"},
            {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"},
        ),
    ],
)
def test_a_change_of_meaning_is_one_error(old, new, diff):
    findings = diff(record(v=["null", old]), record(v=["null", new]), ending=".avsc")
    assert [(one["rule"], one["level"], one["field"]) for one in findings] == [("meaning-changed", "error", "v")]


def test_a_named_type_from_a_reference():
    order = record(total="shop.Money")
    old, new = (avro(order, money=record("shop.Money", amount=of)) for of in ("long", "int"))
    [problem] = compare(old, new, "FULL").problems
    assert (problem.path, problem.direction, problem.example) == (
        "total.amount",
        "backward",
        {"total": {"amount": 2**40}},
    )


def test_a_misspelt_type_names_its_line_and_the_nearest():
    with pytest.raises(SchemaError, match="the nearest is `string`") as caught:
        parse_schema('{"type": "record", "name": "R",\n "fields": [{"name": "a", "type": "strng"}]}', "avro")
    assert caught.value.line == 2
