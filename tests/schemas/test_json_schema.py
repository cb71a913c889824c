import json

import pytest
from downwind.schemas.compat import MODES, compare, compare_history, json_schema
from downwind.schemas.result import SchemaError

from support import downwind

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
DRAFT_4, DRAFT_7 = "http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#"


def record(*required, closed=False, **properties):
    rest = {"additionalProperties": False} if closed else {}
    return {"type": "object", "properties": properties, "required": list(required), **rest}


def problems(old, new, mode="FULL", **options):
    found = compare(json_schema(old), json_schema(new), mode, **options).problems
    return sorted(f"{one.kind} {one.direction} {one.path}".strip() for one in found if one.blocks)


def variant(name, **properties):
    return record("type", type={"const": name}, data=record(**properties))


@pytest.mark.parametrize("closed", [False, True])
def test_an_optional_property_comes_and_goes(closed):
    old, new = record("a", a=TEXT, closed=closed), record("a", a=TEXT, b=INTEGER, closed=closed)
    assert problems(old, new) == problems(new, old) == []
    assert problems(old, new, inclusion=True) == ["incompatible forward b" if closed else "incompatible backward b"]


def test_a_closed_reader_is_a_warning(diff):
    [finding] = diff(record(a=TEXT, closed=True), record(a=TEXT, b=TEXT, closed=True))
    assert (finding["level"], finding["field"], finding["example"]) == ("warning", "b", {"b": "a"})


def test_a_renamed_optional_property_is_a_warning(diff):
    [finding] = diff(record(id=TEXT, coupon=TEXT), record(id=TEXT, promo=TEXT))
    assert (finding["rule"], finding["level"], finding["field"]) == ("meaning-changed", "warning", "promo")


def test_every_break_is_listed_with_its_path():
    old = record("id", id=TEXT, lines={"type": "array", "items": record(sku=TEXT, count=INTEGER)})
    new = record(id=TEXT, lines={"type": "array", "items": record("sku", sku=TEXT, count={"type": "number"})})
    assert problems(old, new) == [
        "incompatible backward lines.sku",
        "incompatible forward id",
        "incompatible forward lines.count",
    ]


@pytest.mark.parametrize("mode", MODES)
def test_modes(mode):
    """Each step is valid by itself, and the whole is not."""
    history = [("1", json_schema(record(note=TEXT))), ("2", json_schema(record()))]
    found = compare_history(history, json_schema(record(note=INTEGER)), mode).problems
    directions = {"BACKWARD": ["backward"], "FORWARD": ["forward"], "FULL": ["backward", "forward"]}
    expected = directions[mode.removesuffix("_TRANSITIVE")] if mode.endswith("_TRANSITIVE") else []
    assert [(one.direction, one.version) for one in found] == [(direction, "1") for direction in expected]


@pytest.mark.parametrize("union", ["oneOf", "anyOf"])
def test_a_branch_may_gain_a_property_that_another_branch_has(union):
    old = {union: [variant("paid", amount=INTEGER), variant("sent", note=TEXT)]}
    assert problems(old, {union: [variant("paid", amount=INTEGER, note=INTEGER), variant("sent", note=TEXT)]}) == []
    assert problems(old, {union: [variant("paid", amount=INTEGER), variant("sent", note=INTEGER)]}, "BACKWARD") == [
        "incompatible backward data.note"
    ]


def test_tolerance_does_not_let_one_closed_branch_stand_in_for_another():
    old, new = ({"anyOf": [record(a=of, closed=True), record(b=TEXT, closed=True)]} for of in (INTEGER, TEXT))
    assert len(problems(old, new)) == 2


def test_declarations_add_up_across_all_of():
    old, new = ({"allOf": [record(a=record(x=TEXT)), record(a=record(y=of))]} for of in (INTEGER, TEXT))
    assert problems(old, new) == ["incompatible backward a.y", "incompatible forward a.y"]


def test_a_free_form_object_may_hold_anything():
    assert problems(record(a={"type": "object"}), record(a=record(x=TEXT))) == ["incompatible backward a.x"]


def test_a_writer_that_must_send_more_than_it_declares_is_not_taken_to_send_nothing():
    assert problems(record(a=TEXT) | {"minProperties": 2}, record(a=INTEGER), "BACKWARD") == ["incompatible backward a"]


def test_a_format_counts_unless_inclusion_is_asked_for():
    old, new = (record(at={"type": "string", "format": name}) for name in ("date", "date-time"))
    assert problems(old, new) == ["incompatible backward at", "incompatible forward at"]
    assert problems(old, new, inclusion=True) == []
    assert problems({**TEXT, "format": "uuid"}, {**TEXT, "maxLength": 36}, "BACKWARD") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, {"exclusiveMinimum": 1}),
        ({"$schema": DRAFT_7, "items": [TEXT], "additionalItems": False}, {"prefixItems": [TEXT], "maxItems": 1}),
        ({"$schema": DRAFT_7, "minimum": 1, "exclusiveMinimum": True}, {"exclusiveMinimum": 1}),
        ({"$schema": "https://json-schema.org/draft/2020-12/schema", "items": [TEXT]}, {"prefixItems": [TEXT]}),
        ({"$schema": DRAFT_7, "dependencies": {"a": ["b"]}}, {"dependentRequired": {"a": ["b"]}}),
        ({"$schema": DRAFT_7, "$ref": "#/definitions/a", "minLength": 9, "definitions": {"a": TEXT}}, TEXT),
        ({"pattern": r"^\d{2}(-\d)?$"}, {"pattern": "^[0-9][0-9]$|^[0-9]{2}-[0-9]$"}),
        ({**TEXT, "pattern": "^(?!.*x)[a-x]+$"}, {**TEXT, "pattern": "^[a-w]*$", "minLength": 1}),
        ({**INTEGER, "minimum": 0.5, "maximum": 2}, {"enum": [1, 2.0]}),
        (
            {"allOf": [{"properties": {"a": TEXT}}], "unevaluatedProperties": False, "type": "object"},
            record(a=TEXT, closed=True),
        ),
        (
            {"$dynamicAnchor": "n", "items": {"$dynamicRef": "#n"}, "maxItems": 2},
            {"items": {"$ref": "#"}, "maxItems": 2},
        ),
    ],
)
def test_other_spellings_of_one_schema(old, new):
    assert problems(old, new, inclusion=True) == []


def test_a_wide_union_is_decided():
    events = [variant(f"event{n}", **{f"field{k}": TEXT for k in range(8)}) for n in range(60)]
    assert problems({"oneOf": events}, {"oneOf": [*events[:-1], variant("event59", extra=TEXT)]}) == []
    assert problems({"oneOf": events}, {"oneOf": events[1:]}) == ["incompatible backward type"]


def test_a_remote_reference_is_never_followed_and_never_guessed():
    first, second = (record(a={"$ref": f"https://schemas.invalid/elsewhere/{name}.json"}) for name in "ab")
    assert problems(first, record(**first["properties"], b=TEXT)) == []
    assert problems(first, second) == ["undecided backward a", "undecided forward a"]


def test_what_cannot_be_decided_fails(diff):
    findings = diff({"pattern": r"^(a+)\1$"}, {"pattern": r"^(a+)\1\1*$"}, "--mode", "BACKWARD")
    assert [(one["rule"], one["level"]) for one in findings] == [("compatibility-undecided", "error")]
    loop = {"$defs": {"a": {"allOf": [{"$ref": "#/$defs/a"}]}}, "$ref": "#/$defs/a"}
    assert problems(loop, loop | {"title": "a"}, "BACKWARD") == ["undecided backward"]


@pytest.mark.parametrize(
    "reference", ["money.json", "./money.json#", "file://money.json", "classpath:/a/money.json", "urn:shop:money"]
)
def test_references_to_the_files_beside_it(reference, tmp_path):
    for folder, of in (("v1", INTEGER), ("v2", TEXT)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "money.json").write_text(json.dumps({"$id": "urn:shop:money", **record(amount=of)}))
        (tmp_path / folder / "order.json").write_text(json.dumps(record(total={"$ref": reference})))
    run = downwind("diff", "v1/order.json", "v2/order.json", "--mode", "BACKWARD", "--format", "json", "-C", tmp_path)
    assert [(one["rule"], one["field"]) for one in run.json["findings"]] == [("schema-incompatible", "total.amount")]


def test_a_file_of_definitions_is_compared_by_them():
    old, new = ({"$defs": {"Order": record(id=of)}} for of in (INTEGER, TEXT))
    assert problems(old, new, "FORWARD") == ["incompatible forward Order.id"]


def test_an_invalid_schema_is_refused():
    with pytest.raises(SchemaError, match="properties/a/type"):
        json_schema(record(a={"type": "strng"}))


def test_a_chain_of_conditions_on_one_tag_keeps_its_declarations_apart():
    def chain(last):
        cases = [*(record(**{f"field{n}": TEXT}) for n in range(11)), last]
        conditions = [{"if": record(type={"const": n}), "then": record(data=of)} for n, of in enumerate(cases)]
        return record("type", type={"enum": list(range(12))}, data={"type": "object"}) | {"allOf": conditions}

    old = chain(record(note=TEXT))
    assert problems(old, chain(record(note=TEXT, field10=INTEGER))) == []
    assert problems(old, chain(record(note=INTEGER)), "FORWARD") == ["incompatible forward data.note"]
