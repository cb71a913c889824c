"""What two versions of a contract show by themselves. Each weakening has its opposite, which passes."""

from datetime import date

import pytest
from downwind.contracts.evolution.evolve import compare_contracts
from downwind.contracts.read import read_contract

LATENCY = "value: 24\n    unit: h"
RULE = "metric: nullValues\n            mustBeLessThan: 5\n            unit: percent"
COUPON = "name: coupon, logicalType: string,"


def compare(old, new):
    found = compare_contracts(read_contract(old), read_contract(new), today=date(2031, 3, 1))
    return [f"{one.level} {one.rule} {one.field or ''}".strip() for one in found]


def rule(*lines):
    return "\n            ".join(lines)


def sla(name, value, unit=""):
    return f"property: {name}\n    value: {value}\n    unit: '{unit}'"


def either(text, spot, strong, weak):
    assert spot in text
    return text.replace(spot, strong), text.replace(spot, weak)


@pytest.mark.parametrize(
    ("name", "strong", "weak"),
    [
        ("latency", (24, "h"), (2, "d")),
        ("freshness", ("PT30M",), (1, "hour")),
        ("ly", ("500ms",), (1, "s")),
        ("frequency", ("hourly",), ("daily",)),
        ("availability", ("99.9%",), (99.5, "percent")),
        ("retention", ("P1Y",), (90, "days")),
        ("throughput", (500, "rows/h"), (10000, "rows/d")),
        ("endOfLife", ("2040-01-01T00:00:00Z",), ("2035-01-01",)),
        ("timeOfAvailability", ("09:00+01:00",), ("09:00-08:00",)),
    ],
)
def test_service_levels(text, name, strong, weak):
    strong, weak = either(text, f"property: latency\n    {LATENCY}", sla(name, *strong), sla(name, *weak))
    assert compare(strong, weak) == [f"error promise-weakened slaProperties.{name}"]
    assert compare(weak, strong) == []


@pytest.mark.parametrize(
    ("spot", "strong", "weak", "field"),
    [
        (
            "  - property: availability\n    value: 99.9%\n",
            "  - {property: availability, value: 99}\n",
            "",
            "slaProperties.availability",
        ),
        (
            LATENCY,
            LATENCY,
            LATENCY + "\n    customProperties: [{property: percentile, value: 50}]",
            "slaProperties.latency",
        ),
        (RULE, RULE, RULE.replace("5", "10"), "email"),
        (RULE, rule("metric: nullValues", "mustBe: 0"), RULE, "email"),
        (RULE, RULE, rule(RULE, "severity: warning"), "email"),
        (
            RULE,
            rule("metric: rowCount", "mustBeBetween: [10, 20]"),
            rule("metric: rowCount", "mustBeGreaterThan: 9"),
            "email",
        ),
        (
            RULE,
            rule("type: sql", "query: SELECT 1", "mustBe: 0"),
            rule("type: sql", "query: select  1;", "mustBeLessThan: 3"),
            "email",
        ),
        (COUPON, COUPON + " quality: [{metric: nullValues, mustBe: 0}],", COUPON, "coupon"),
        (COUPON, COUPON + " unique: true,", COUPON, "coupon"),
        ("classification: pii", "classification: PII", "classification: pseudonymous-id", "email"),
        ("classification: pii", "classification: restricted", "", "email"),
        ("classification: pii", "classification: amber", "classification: public", "email"),
        ("classification: pii", "tags: [PII]", "tags: [contact]", "email"),
        ("role: business owner", "role: business owner", "role: analyst", "team"),
        ("role: technical owner", "role: technical owner", "role: technical owner, dateOut: 2031-01-01", "team"),
        (
            'channel: checkout-on-call, url: "https://pager.example.com/checkout"',
            "channel: on-call",
            "channel: news, scope: announcements",
            "support",
        ),
    ],
)
def test_weaker(text, spot, strong, weak, field):
    strong, weak = either(text, spot, strong, weak)
    assert compare(strong, weak) == [f"error promise-weakened {field}"]
    assert compare(weak, strong) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LATENCY, "value: 1\n    unit: d"),
        ("property: latency", "property: freshness"),
        ("element: orders.created_at", "element: created_at"),
        ("@shop/commerce", "@shop/growth"),
        ("description: The total, with tax.", "description: >\n          The total,\n          with tax"),
        ("- name: status", "- name: Order status\n        physicalName: status"),
        ("varchar(32)", "varchar(64)"),
        ("numeric(12, 2)", "decimal(14,2)"),
        ("Etc/UTC", "UTC"),
        ("order's", "order\u2019s"),
        ("mustBeLessThan: 5", "mustBeLessThan: '5'"),
    ],
)
def test_no_change(text, old, new):
    assert compare(*either(text, old, old, new)) == []


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("value: EUR", "value: cents", "meaning-changed amount"),
        ("Etc/UTC", "Europe/Paris", "meaning-changed created_at"),
        ("timezone: true", "timezone: false", "meaning-changed created_at"),
        ("for each order", "for each line of an order", "meaning-changed"),
        ("primaryKey: true", "required: true", "meaning-changed"),
        ("element: orders.created_at", "element: orders.id", "promise-weakened slaProperties.latency"),
        ("timezone: true", "timezone: true, minimum: '2020-01-01'", "schema-incompatible created_at"),
        ("varchar(32)", "varchar(16)", "schema-incompatible status"),
        ("numeric(12, 2)", "double", "schema-incompatible amount"),
        (COUPON, "name: coupon, logicalType: integer,", "schema-incompatible coupon"),
        (COUPON, COUPON + " required: true,", "schema-incompatible coupon"),
        (COUPON, COUPON + " enum: [{value: A}],", "schema-incompatible coupon"),
    ],
)
def test_a_patch_bump_does_not_excuse(text, old, new, found):
    old, new = either(text, old, old, new)
    assert compare(old, new.replace("version: 1.0.0", "version: 1.0.1")) == [f"error {found}"]


@pytest.mark.parametrize(
    ("version", "level"), [("1.0.0", "error"), ("1.0.1", "note"), ("1.1.0", "error"), ("2.0.0", "error")]
)
def test_the_version_says_what_a_rewording_is(text, version, level):
    new = text.replace("with tax", "without tax").replace("version: 1.0.0", f"version: {version}")
    (finding,) = compare_contracts(read_contract(text), read_contract(new))
    assert (finding.rule, finding.level) == ("meaning-changed", level)
    assert '"The total, with tax." is now "The total, without tax."' in finding.message


def test_a_protobuf_number_is_not_moved_or_used_again(text):
    old = text.replace(COUPON, COUPON + " customProperties: [{property: protobufNumber, value: 4}],")
    assert compare(old, old.replace("value: 4}", "value: 5}")) == ["error meaning-changed coupon"]
    assert compare(old, old.replace("name: coupon", "name: voucher")) == ["error name-reused voucher"]
    assert compare(old, old.replace("name: coupon", "name: voucher").replace("value: 4}", "value: 5}")) == []


def test_moving_from_3_0_to_3_2_changes_nothing():
    head = "kind: DataContract\nid: a\nversion: 1.0.0\nschema:\n- name: t\n  properties:\n"
    old = """
  - {name: a, logicalType: string, quality: [{rule: validValues, validValues: [x, y]}]}
  - {name: b, logicalType: integer, logicalTypeOptions: {maximum: 5, exclusiveMaximum: true}}
  - {name: c, logicalType: date, physicalType: timestamptz}
apiVersion: v3.0.2
team: [{username: ann, role: owner}]"""
    new = """
  - {name: a, logicalType: string, enum: [{value: y}, {value: x}]}
  - {name: b, logicalType: integer, logicalTypeOptions: {exclusiveMaximum: 5}}
  - {name: c, logicalType: timestamp, physicalType: timestamptz}
apiVersion: v3.2.0
team: {members: [{username: ann, role: owner}]}"""
    assert compare(head + old, head + new) == []
