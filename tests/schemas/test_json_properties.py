"""Random schemas against an independent validator: no verdict is ever contradicted by a generated record."""

import copy
import json
import os
import random
from collections import Counter

import pytest
from downwind.schemas.compat import compare, json_schema
from jsonschema import Draft202012Validator

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("DOWNWIND_ROUNDS", "150"))
NAMES = ("a", "b", "c", "ab")
SCALARS = (None, True, False, 0, 1, 2, 3, -1, 6, 0.5, 2.5, "", "a", "b", "ab", "abc", "1", "a1")
PATTERNS = ("^a", "b$", "^[a-c]+$", r"\d", "^a?b?$", "^(?!ab)", "^.{2}$", "a|^$")
TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")


def record(rng, depth=2):
    kind = rng.random() if depth else 1
    if kind < 0.35:
        return {name: record(rng, depth - 1) for name in rng.sample((*NAMES, "z"), rng.randint(0, 3))}
    if kind < 0.6:
        return [record(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice(SCALARS)


def keyword(rng, depth, family):
    def inner():
        return {"$ref": "#"} if rng.random() < 0.08 else schema(rng, depth - 1)

    def beside():
        return schema(rng, depth - 1, family)

    def some(make, most=3):
        return [make() for _ in range(rng.randint(1, most))]

    def size():
        return rng.randint(0, 3)

    def names():
        return rng.sample(NAMES, rng.randint(1, 2))

    makers = {
        "number": dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), size)
        | {"multipleOf": lambda: rng.choice((0.5, 1, 2, 3))},
        "string": {"minLength": size, "maxLength": size, "pattern": lambda: rng.choice(PATTERNS)},
        "array": dict.fromkeys(("minItems", "maxItems", "minContains", "maxContains"), size)
        | dict.fromkeys(("items", "contains", "unevaluatedItems"), inner)
        | {"uniqueItems": lambda: True, "prefixItems": lambda: some(inner, 2)},
        "object": dict.fromkeys(("additionalProperties", "unevaluatedProperties"), inner)
        | {
            "minProperties": size,
            "maxProperties": size,
            "required": names,
            "properties": lambda: {name: inner() for name in names()},
            "patternProperties": lambda: {rng.choice(PATTERNS): inner()},
            "propertyNames": lambda: schema(rng, 0, "string"),
            "dependentRequired": lambda: {rng.choice(NAMES): names()},
            "dependentSchemas": lambda: {rng.choice(NAMES): beside()},
        },
    }[family]
    if rng.random() < 0.35:
        makers = {
            "type": lambda: sorted({family, rng.choice(TYPES)}),
            "enum": lambda: some(lambda: record(rng, 1), 4),
            **dict.fromkeys(("allOf", "anyOf", "oneOf") if depth > 0 else (), lambda: some(beside)),
            **dict.fromkeys(("not", "if", "then", "else") if depth > 0 else (), beside),
        }
    name = rng.choice(sorted(makers))
    return name, makers[name]()


def schema(rng, depth=2, family=None):
    if depth < 0 or (depth < 2 and rng.random() < 0.12):
        return rng.choice((True, False, {"type": "integer"}, {"type": "string"}))
    family = family or rng.choice(("number", "string", "array", "object", "object"))
    return dict(keyword(rng, depth, family) for _ in range(rng.randint(1, 4)))


def edited(rng, original, family):
    """One keyword added, replaced or removed, at any depth."""
    result = target = copy.deepcopy(original)
    while rng.random() < 0.5:
        inner = [target.get(key) for key in ("items", "not", "if", "then", "contains", "additionalProperties")]
        inner += [
            *target.get("properties", {}).values(),
            *(one for key in ("anyOf", "oneOf", "allOf") for one in target.get(key, ())),
        ]
        target = rng.choice([one for one in inner if isinstance(one, dict)] or [target])
    if target and rng.random() < 0.5:
        del target[rng.choice(sorted(target))]
    else:
        target.update([keyword(rng, 1, family)])
    return result


@pytest.mark.parametrize("family", ["number", "string", "array", "object"])
def test_no_verdict_is_contradicted(family):
    rng, verdicts = random.Random(family), Counter()
    records = [*SCALARS, *(record(rng) for _ in range(160))]
    for _ in range(ROUNDS):
        old = schema(rng, family=family)
        new = edited(rng, old, family)
        writer, reader = Draft202012Validator(old), Draft202012Validator(new)
        result = compare(json_schema(old), json_schema(new), "BACKWARD", inclusion=True)
        verdicts[result.verdict] += 1
        for problem in result.problems:
            # Python's `.`, `$` and `\d` differ from ECMA's on line ends and on other scripts' digits.
            if problem.kind == "incompatible" and "\\" not in json.dumps(problem.example):
                assert writer.is_valid(problem.example) and not reader.is_valid(problem.example), (old, new, problem)
        if result.verdict == "compatible":
            for one in records:
                assert reader.is_valid(one) or not writer.is_valid(one), (old, new, one)
            # The default asks for less than inclusion does.
            assert compare(json_schema(old), json_schema(new), "BACKWARD").verdict != "incompatible", (old, new)
    assert verdicts["undecided"] <= ROUNDS * 0.03
    assert min(verdicts["compatible"], verdicts["incompatible"]) > ROUNDS * 0.05


def event(rng, depth=2):
    """A schema of the kind that people write: objects with declared properties, and unions told apart by type."""
    if not depth or (depth < 2 and rng.random() < 0.5):
        return rng.choice(({"type": "integer"}, {"type": "number"}, {"type": ["string", "null"]}, {"enum": ["a", "b"]}))
    names = rng.sample(NAMES, rng.randint(1, 3))
    body = {"type": "object", "properties": {name: event(rng, depth - 1) for name in names}}
    body |= {"required": names[: rng.randint(0, 1)]} | ({"additionalProperties": False} if rng.random() < 0.3 else {})
    return rng.choice((body, body, {"type": "array", "items": body}, {"anyOf": [{"type": "null"}, body]}))


def written(rng, of):
    if "anyOf" in of:
        return written(rng, rng.choice(of["anyOf"]))
    if "properties" in of:
        sent = [name for name in of["properties"] if name in of["required"] or rng.random() < 0.6]
        return {name: written(rng, of["properties"][name]) for name in sent}
    if "items" in of:
        return [written(rng, of["items"]) for _ in range(rng.randint(0, 2))]
    return rng.choice([value for value in SCALARS if Draft202012Validator(of).is_valid(value)])


def opened(of):
    if isinstance(of, dict):
        return {key: opened(inner) for key, inner in of.items() if key != "additionalProperties"}
    return [opened(inner) for inner in of] if isinstance(of, list) else of


def test_by_default_a_tolerant_reader_takes_every_declared_record():
    rng, verdicts = random.Random(1), Counter()
    for _ in range(ROUNDS * 2):
        old, new = event(rng), event(rng)
        result = compare(json_schema(old), json_schema(new), "BACKWARD")
        verdicts[result.verdict] += 1
        reader = Draft202012Validator(opened(new))
        if result.verdict == "compatible":
            assert all(reader.is_valid(written(rng, old)) for _ in range(25)), (old, new)
        assert not any(reader.is_valid(one.example) for one in result.problems if one.blocks), (old, new)
    assert set(verdicts) == {"compatible", "incompatible"}
