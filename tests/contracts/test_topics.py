"""A Python producer of events against its contract."""

import pytest
from downwind.contracts.read import read_contract

from support import downwind

PRODUCER = """
import json
from confluent_kafka import Producer

producer = Producer({})


def placed(order, extra):
    event = {
        "order_id": int(order.id),
        "note": order.note,
        "address": {"city": order.city},
    }
    producer.produce("order.placed", json.dumps(event))
"""
CONTRACT = """
apiVersion: v3.2.0
kind: DataContract
id: placed
version: 1.0.0
schema:
  - name: order.placed
    properties:
      - {name: order_id, logicalType: integer, required: true}
      - {name: note, logicalType: string}
      - name: address
        logicalType: object
        properties: [{name: city, logicalType: string, required: true}]
"""
SEND = '    producer.produce("order.placed"'


@pytest.fixture
def events(tmp_path, shop):
    repo = type(shop)(tmp_path / "events")
    repo.path = "placed.odcs.yaml"
    return repo.commit({"events.py": PRODUCER, repo.path: CONTRACT})


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"order_id"', '"id"', "order_id"),
        ('"note": order.note,', "", "note"),
        ('"city"', '"town"', "address.city"),
        ("int(order.id)", "str(order.id)", "order_id"),
        ("order.note", '{"text": order.note}', "note"),
        (SEND, f'    if extra:\n        del event["order_id"]\n{SEND}', "order_id"),
        (SEND, f'{SEND}, json.dumps({{"note": "again"}}))\n{SEND}', "order_id"),
        ('"order.placed"', '"order.created"', ""),
        ("int(order.id)", "None", "order_id"),
    ],
)
def test_break(events, old, new, field):
    assert events.edit("events.py", old, new).found() == [f"error contract-violated {field}".strip()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("order.note", "order.comment"),
        ("int(order.id)", "order.id"),
        ('"note"', '"channel": "web", "note"'),
        ("def placed", "def order_placed"),
        ("event = {", "event = {**extra,"),
    ],
)
def test_pass(events, old, new):
    assert events.edit("events.py", old, new).found() == []


def test_new_arithmetic_is_new_logic(events):
    events.edit("events.py", "int(order.id)", "order.id").commit()
    assert events.edit("events.py", "order.id", "order.id / 100").found() == ["error logic-changed order_id"]


def test_another_attribute_is_new_logic_and_a_renamed_one_is_not(events):
    events.commit({"models.py": "class Order:\n    note: str\n    comment: str\n"})
    assert events.edit("events.py", "order.note", "order.comment").found() == ["error logic-changed note"]
    assert events.edit("events.py", "order.comment", "order.remark").edit("models.py", "note", "remark").found() == []


def test_a_rename_beside_keys_that_cannot_be_seen(events):
    events.edit("events.py", "event = {", "event = {**extra,").commit()
    assert events.edit("events.py", '"order_id"', '"id"').found() == ["error contract-violated order_id"]


def test_a_payload_that_can_no_longer_be_seen_is_a_blind_spot(events):
    report = events.edit("events.py", "json.dumps(event)", "extra").check()
    assert report["ok"]
    assert any(spot["near_change"] for spot in report["blind_spots"])


def test_a_declared_consumer_of_a_topic(events):
    consumers = "customProperties: [{property: consumers, value: [{name: mailer, fields: [note]}]}]\n"
    events.commit({events.path: CONTRACT + consumers})
    assert "mailer" in events.run("impact", "order.placed.note").out
    assert events.edit("events.py", '"note"', '"remark"').verdict() == [
        "error field-removed order.placed.note at events.py:10 <- mailer placed.odcs.yaml:13"
    ]


def test_each_type_of_event_has_its_own_object(events):
    second = f'{SEND}, json.dumps({{"type": "cancelled", "reason": "late"}}))\n'
    events.edit("events.py", '"note"', '"type": "placed", "note"').edit("events.py", SEND, second + SEND)
    events.change("name: order.placed", "name: placed\n    physicalName: order.placed")
    events.write(
        {
            events.path: events.text
            + "  - {name: cancelled, physicalName: order.placed, properties: [{name: reason, required: true}]}\n"
        }
    )
    assert events.found() == []
    assert events.commit().edit("events.py", '"reason"', '"why"').found() == ["error contract-violated reason"]


def test_what_is_inferred_holds(events):
    text = events.commit({events.path: None}).run("infer", "order.placed").out
    assert list(read_contract(text).schema[0].fields) == ["order_id", "note", "address", "address.city"]
    assert events.write({events.path: text}).found() == []


def test_the_demo_fails_twice_and_passes_twice(tmp_path):
    run = downwind("demo", tmp_path / "demo")
    verdicts = [line.split()[0] for line in run.out.splitlines() if line.startswith(("Passed", "Failed"))]
    assert (run.code, verdicts) == (0, ["Failed", "Passed", "Failed", "Passed"])
    assert "blind spot" not in run.out
    assert "To: @shop/finance, @shop/analytics" in run.out
    assert downwind("check", "-C", tmp_path / "demo").code == 1
    assert not downwind("demo", tmp_path / "json", "--format", "json").json["ok"]


@pytest.mark.parametrize(
    "call",
    ["round(float({}), 2)", "lib.tidy(text={})", "own({})", "max({} for order in extra)"],
)  # fmt: skip
def test_another_attribute_inside_a_call_is_new_logic(events, call):
    events.edit("events.py", "order.note", call.format("order.note")).edit(
        "events.py", "import json", "import json, lib"
    )
    events.edit("events.py", "def placed", "def own(text):\n    return text.title()\n\n\ndef placed")
    events.commit({"models.py": "class Order:\n    note: str\n    comment: str\n"})
    assert "error logic-changed note" in events.edit("events.py", "order.note", "order.comment").found()
