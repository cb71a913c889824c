"""Stock clients, unchanged, against a running hub."""

import json
import subprocess
import sys
import urllib.request
import uuid
from pathlib import Path

import pytest

from hubs import record

client_module = pytest.importorskip("confluent_kafka.schema_registry", reason="confluent-kafka is not installed")
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer  # noqa: E402
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer  # noqa: E402
from confluent_kafka.schema_registry.error import SchemaRegistryError  # noqa: E402
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer  # noqa: E402
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer  # noqa: E402
from confluent_kafka.serialization import MessageField, SerializationContext  # noqa: E402

ORDER = {"type": "object", "title": "Order", "properties": {"id": {"type": "string"}}, "required": ["id"]}
MONEY = 'syntax = "proto3"; package hub.common; message Money { int64 cents = 1; string currency_code = 2; }'
PAYMENT = """syntax = "proto3";
package hub.pay;
import "hub_common/money.proto";
import "google/protobuf/timestamp.proto";
message Other {}
message Payment {
  map<string, int32> tags = 1;
  message Card { hub.common.Money limit = 1; google.protobuf.Timestamp until = 2; optional string holder_name = 3; }
  oneof how { Card card = 2; string iban = 3; }
}
"""


def client(hub, **settings):
    """A new one each time, so that a reader has nothing from the writer's cache."""
    return client_module.SchemaRegistryClient({"url": hub.url, **settings})


def context(topic):
    return SerializationContext(topic, MessageField.VALUE, [])


@pytest.fixture(scope="module")
def payment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "hub_common").mkdir()
    (folder / "hub_common/money.proto").write_text(MONEY)
    (folder / "hub_payment.proto").write_text(PAYMENT)
    files = ("hub_common/money.proto", "hub_payment.proto")
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", *files], cwd=folder, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return __import__("hub_payment_pb2").Payment


@pytest.mark.parametrize("framing", [{}, {"schema.id.serializer": header_schema_id_serializer}], ids=["id", "guid"])
def test_avro_with_a_reference(registry, subject, framing):
    version = client(registry).register_schema_full_response(
        "money", Schema(json.dumps(record(("cents", "long"), name="Money")))
    )
    references = [SchemaReference("shop.Money", "money", version.version)]
    schema = Schema(json.dumps(record(("id", "string"), ("total", "shop.Money"))), "AVRO", references)
    order, where = {"id": "order-1", "total": {"cents": 1250}}, context(subject)
    sent = AvroSerializer(client(registry), schema, conf=framing)(order, where)
    assert AvroDeserializer(client(registry))(sent, where) == order


def test_an_old_avro_record_is_read_with_the_latest_schema(registry, subject):
    old, new = record(("id", "string")), record(("id", "string"), ("note", "string", "none"))
    sent = AvroSerializer(client(registry), json.dumps(old))({"id": "order-1"}, context(subject))
    AvroSerializer(client(registry), json.dumps(new))({"id": "order-2", "note": ""}, context(subject))
    latest = AvroDeserializer(client(registry), conf={"use.latest.version": True})
    assert latest(sent, context(subject)) == {"id": "order-1", "note": "none"}
    looked_up = AvroSerializer(client(registry), json.dumps(old), conf={"auto.register.schemas": False})
    assert looked_up({"id": "order-1"}, context(subject)) == sent
    with pytest.raises(SchemaRegistryError, match="Example record") as refused:
        AvroSerializer(client(registry), json.dumps(record(("id", "long"))))({"id": 1}, context(subject))
    assert refused.value.http_status_code == 409


def test_json_schema_with_a_reference(registry, subject):
    client(registry).register_schema("order.json", Schema(json.dumps(ORDER), "JSON"))
    text = json.dumps({"title": "Refund", "type": "object", "properties": {"order": {"$ref": "order.json"}}})
    schema = Schema(text, "JSON", [SchemaReference("order.json", "order.json", 1)])
    sent = JSONSerializer(schema, client(registry))({"order": {"id": "é"}}, context(subject))
    assert JSONDeserializer(None, schema_registry_client=client(registry))(sent, context(subject)) == {
        "order": {"id": "é"}
    }


def test_protobuf_with_imports_and_a_nested_message(registry, subject, payment):
    card = payment.Card(limit={"cents": 5}, until={"seconds": 9}, holder_name="")
    sent = ProtobufSerializer(payment.Card, client(registry))(card, context(subject))
    assert ProtobufDeserializer(payment.Card, {}, client(registry))(sent, context(subject)) == card
    latest = registry.ok(f"GET /subjects/{subject}-value/versions/latest")
    assert "map<string, int32> tags = 1;" in latest["schema"]
    # Its own source, and the text that the hub writes for it, are the same schema as the descriptor.
    for text in (PAYMENT, latest["schema"]):
        again = registry.register(f"{subject}-value", text, "PROTOBUF", references=latest["references"])
        assert (again.json["id"], again.json["version"]) == (latest["id"], 1)


def test_protobuf_that_was_registered_as_text(hub, payment):
    assert hub.register("hub_common/money.proto", MONEY, "PROTOBUF").status == 200
    references = [{"name": "hub_common/money.proto", "subject": "hub_common/money.proto", "version": -1}]
    assert hub.register("paid-value", PAYMENT, "PROTOBUF", references=references).status == 200
    secured = {"basic.auth.user.info": f"anyone:{hub.token('reader', '--read')}"}
    paid = payment(tags={"a": 1}, iban="DE02")
    for settings in (
        {"auto.register.schemas": False},
        {"auto.register.schemas": False, "use.latest.version": True},
        {},
    ):
        sent = ProtobufSerializer(payment, client(hub, **secured), settings)(paid, context("paid"))
        assert ProtobufDeserializer(payment, {}, client(hub, **secured))(sent, context("paid")) == paid


def test_the_admin_calls(hub):
    own, schema = client(hub), Schema(json.dumps(record(("id", "string"))))
    first = own.register_schema_full_response("a/b", schema)
    assert own.register_schema("c", schema) == first.schema_id
    assert (own.get_subjects(), own.get_versions("a/b"), own.get_contexts()) == (["a/b", "c"], [1], ["."])
    assert own.get_subjects_by_schema_id(first.schema_id) == ["a/b", "c"]
    assert [one.subject for one in own.get_schema_versions(first.schema_id)] == ["a/b", "c"]
    assert own.get_schema_types() == ["AVRO", "JSON", "PROTOBUF"]
    own.set_compatibility("a/b", "FULL")
    assert (own.get_compatibility("a/b"), own.get_compatibility()) == ("FULL", "BACKWARD")
    assert own.test_compatibility("a/b", schema)
    assert not own.test_compatibility_all_versions("a/b", Schema(json.dumps(record())))
    assert own.delete_config("a/b").compatibility_level.value == "FULL"
    assert own.update_mode("c", "READONLY") == own.get_mode("c") == own.delete_mode("c") == "READONLY"
    assert own.get_global_mode() == "READWRITE"
    assert own.delete_version("c", 1) == 1
    assert own.get_subjects(deleted_only=True) == ["c"]
    assert own.delete_subject("c", permanent=True) == [1]


def test_a_plain_script(registry, subject):
    def ask(name, schema):
        body = json.dumps({"schemaType": "JSON", "schema": schema if isinstance(schema, str) else json.dumps(schema)})
        url = f"{registry.url}/compatibility/subjects/{name}/versions?verbose=true"
        request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/vnd.schemaregistry.v1+json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            found = json.load(answer)
        return found["is_compatible"], "; ".join(found["messages"])

    registry.register(subject, ORDER, "JSON")
    assert ask(subject, ORDER | {"properties": ORDER["properties"] | {"note": {"type": "string"}}}) == (True, "")
    ok, why = ask(subject, ORDER | {"properties": {"id": {"type": "integer"}}})
    assert not ok and why.startswith("`id` breaks reading data written with version 1") and 'record: {"id": "' in why
    assert ask("misspelt", ORDER) == (True, "Warning: nothing is registered under `misspelt`, so nothing was compared.")
    ok, why = ask(subject, "{")
    assert not ok and "not valid JSON" in why


@pytest.mark.parametrize("compression", [{}, {"compression": "gzip"}], ids=["plain", "gzip"])
def test_the_openlineage_client(hub, compression):
    pytest.importorskip("openlineage.client", reason="openlineage-python is not installed")
    from openlineage.client import OpenLineageClient
    from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState

    token = hub.token("airflow", "--publish", "etl")
    transport = {"type": "http", "url": hub.url, "auth": {"type": "api_key", "apiKey": token}, **compression}
    OpenLineageClient(config={"transport": transport}).emit(
        RunEvent(
            eventType=RunState.COMPLETE,
            eventTime="2024-03-01T09:00:00Z",
            run=Run(str(uuid.UUID(int=1))),
            job=Job("airflow", Path(__file__).stem),
            inputs=[InputDataset("postgres://db:5432", "shop.public.orders")],
            outputs=[OutputDataset("postgres://db:5432", "shop.public.daily")],
        )
    )
    reached = hub.ok("GET /api/v1/impact?name=orders", token=token)["assets"]
    assert [one["name"].rpartition(".")[2] for one in reached] == ["daily"]
