"""Confluent's deserializers read relayed events, and so does a consumer that only parses JSON."""

import json

import pytest
from downwind import Contract, Emitter

import hubs
from operating import HEAD
from relays import consumed
from support import downwind

registry = pytest.importorskip("confluent_kafka.schema_registry", reason="confluent-kafka is not installed")
from confluent_kafka.schema_registry.json_schema import JSONDeserializer  # noqa: E402
from confluent_kafka.serialization import MessageField, SerializationContext  # noqa: E402


def contract(repo, topic, version, kind):
    text = HEAD.format(topic).replace("1.0.0", version) + "servers: [{server: a, type: kafka, host: b, format: json}]\n"
    text += f"schema: [{{name: {topic}, properties: [{{name: v, logicalType: {kind}, required: true}}]}}]"
    repo.commit({"topic.odcs.yaml": text})
    return Emitter(Contract.load(repo.root / "topic.odcs.yaml"))


def read(hub, message, headers):
    """It validates each event against the schema that the event names."""
    stock = JSONDeserializer(None, schema_registry_client=registry.SchemaRegistryClient({"url": hub.url}))
    return stock(message.value(), SerializationContext(message.topic(), MessageField.VALUE, headers))


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with hubs.on_sqlite(tmp_path_factory.mktemp("hub")) as shared:
        yield shared


def test_each_event_names_the_schema_of_its_contracts_version(hub, repo, sqlite, ticks, kafka_servers, monkeypatch):
    monkeypatch.setenv("DOWNWIND_HUB", hub.url)
    for version, kind, value in (("1.0.0", "integer", 1), ("2.0.0", "string", "a")):
        sqlite.fill(contract(repo, "framed", version, kind), "k", v=value)
        assert repo.run("publish").code == 0
    sqlite.fill(ticks("unregistered"), "k")
    run = downwind("relay", "--db", sqlite.url, "--to", f"kafka://{kafka_servers}", "--once")
    assert run.code == 0 and "of unregistered, so its events name no schema" in run.err
    messages = consumed(kafka_servers, "framed")
    assert [read(hub, one, one.headers())["v"] for one in messages] == [1, "a"]
    assert [json.loads(one.value())["v"] for one in messages] == [1, "a"]
    assert [one.value() for one in consumed(kafka_servers, "unregistered")] == [b'{"n":0}']


def test_a_prefix_for_consumers_that_read_no_header(hub, repo, sqlite, kafka_servers):
    hub.ask("DELETE /api/v1/repos/shop/facts")
    sqlite.fill(contract(repo, "prefixed", "1.0.0", "integer"), "k", v=1)
    assert repo.run("publish", hub.url).code == 0
    relay = "relay", "--db", sqlite.url, "--to", f"kafka://{kafka_servers}", "--once", "--schema-id", "prefix"
    assert downwind(*relay).code == 2 and downwind(*relay, "--registry", hub.url).code == 0
    assert [read(hub, one, None)["v"] for one in consumed(kafka_servers, "prefixed")] == [1]


def test_events_wait_for_a_registry_that_does_not_answer(hub, sqlite, ticks, kafka_servers):
    sqlite.fill(ticks("waiting"), "ab")
    to = "--to", f"kafka://{kafka_servers}", "--registry", f"{hub.url}/nothing"
    run = downwind("relay", "--db", sqlite.url, *to, "--once", "--timeout", 1)
    assert (run.code, sqlite.size) == (2, 2) and "answered 404" in run.err and "parked" not in run.err
