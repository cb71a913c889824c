import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from datasets import counts, field, places, produce, refusal, run_test, write_contract

SCHEMA = {"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}, {"name": "n", "type": "int"}]}


def framed(number, body):
    return b"\0" + number.to_bytes(4) + body


def avro(**record):
    fastavro = pytest.importorskip("fastavro", reason="fastavro is not installed")
    fastavro.schemaless_writer(body := io.BytesIO(), SCHEMA, record)
    return body.getvalue()


@pytest.fixture
def folder(tmp_path):
    write_contract(tmp_path, field("id", "integer", required=True), field("n", "integer", {"minimum": 0}))
    return tmp_path


@pytest.fixture
def registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            known = {
                "/schemas/ids/1": {"schema": json.dumps(SCHEMA)},
                "/schemas/ids/2": {"schema": "{}", "schemaType": "JSON"},
            }
            allowed = self.headers["Authorization"] == "Basic YW5uOmh1bnRlcjI="
            self.send_response(401 if not allowed else 200 if self.path in known else 404)
            self.end_headers()
            self.wfile.write(json.dumps(known.get(self.path, {"error_code": 40403})).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_json_with_and_without_framing(folder, kafka_servers):
    values = [b'{\n "id": 1\n}', framed(2, b'{"id": 2, "n": -1}'), None, b"", b'{"id": 5, "x": "a\nb"}', b"\xff"]
    result = run_test(folder, "--data", produce(kafka_servers, values))
    assert (counts(result), places(result, 1)) == ({"malformed": 3, "n minimum": 1}, ["partition 1 offset 0"])
    assert (result["runs"][0]["rows"], "1 message with no value" in result["notes"][0]) == (5, True)


def test_avro_by_a_registry(folder, kafka_servers, registry, monkeypatch):
    url = produce(
        kafka_servers,
        [framed(1, avro(id=1, n=-1)), framed(2, b'{"id": 2}'), framed(9, avro(id=3, n=1)), framed(1, b"\x80")],
    )
    assert "DOWNWIND_REGISTRY" in refusal(folder, "--data", url)
    monkeypatch.setenv("DOWNWIND_REGISTRY", f"http://ann:hunter2@{registry}")
    assert counts(run_test(folder, "--data", url)) == {"malformed": 2, "n minimum": 1}
    monkeypatch.setenv("DOWNWIND_REGISTRY", f"http://ann:hunter3@{registry}")
    said = refusal(folder, "--data", url)
    assert ("401" in said, "hunter3" in said) == (True, False)


def test_avro_by_a_file(folder, kafka_servers):
    (folder / "order.avsc").write_text(json.dumps(SCHEMA))
    url = produce(kafka_servers, [avro(id=0, n=-(2**30)), framed(1, avro(id=1, n=-1)), avro(id=2, n=1) + b"more"])
    assert counts(run_test(folder, "--data", f"{url}?schema=order.avsc")) == {"malformed": 1, "n minimum": 2}


def test_the_window_is_the_newest_messages_and_no_offset_is_committed(folder, kafka_servers):
    from confluent_kafka import OFFSET_INVALID, Consumer, TopicPartition

    write_contract(folder, field("n", "integer", {"minimum": 0}), quality=[{"metric": "rowCount", "mustBe": 40}])
    url = produce(kafka_servers, [b'{"n": %d}' % number for number in range(-28, 12)])
    result = run_test(folder, "--data", f"{url}?messages=12")
    assert (result["findings"], result["runs"][0]["rows"], len(result["blind_spots"])) == ([], 12, 1)
    assert counts(run_test(folder, "--data", url)) == {"n minimum": 28}
    consumer = Consumer({"bootstrap.servers": kafka_servers, "group.id": "downwind-test", "enable.metrics.push": False})
    committed = consumer.committed([TopicPartition(url.rpartition("/")[2], at) for at in range(4)], timeout=30)
    consumer.close()
    assert {one.offset for one in committed} == {OFFSET_INVALID}


def test_each_type_of_event_is_held_to_its_own_object(tmp_path, kafka_servers):
    topic = produce(
        kafka_servers, [b'{"type": "paid", "amount": 1}', b'{"type": "sent"}', b'{"type": "lost"}']
    ).rpartition("/")[2]
    objects = [
        {
            "name": name,
            "physicalName": topic,
            "properties": [field("type", "string", values=[name]), field(own, "integer", required=True)],
        }
        for name, own in (("paid", "amount"), ("sent", "parcel"))
    ]
    write_contract(tmp_path, schema=objects, servers=[{"server": "bus", "type": "kafka", "host": kafka_servers}])
    result = run_test(tmp_path)
    assert (counts(result), [run["rows"] for run in result["runs"]]) == ({"parcel required": 1}, [1, 1])
    assert "1 of 3" in result["blind_spots"][0]["reason"]


@pytest.mark.parametrize(
    ("ending", "said"),
    [("/none", "no topic"), ("/a?mesages=1", "Did you mean `messages`"), ("/a?messages=x", "not a count")],
)
def test_bad_urls(folder, kafka_servers, ending, said):
    assert said in refusal(folder, "--data", f"kafka://{kafka_servers}{ending}")


def test_the_window_counts_messages_where_offsets_have_gaps(folder, kafka_servers, monkeypatch):
    """The mock neither compacts nor has ACLs, so this client hides offsets and reports a refused group."""
    import confluent_kafka as kafka

    class Compacted(kafka.Consumer):
        def consume(self, *args):
            refused = SimpleNamespace(error=lambda: kafka.KafkaError(30), partition=lambda: None)
            return [refused, *(one for one in super().consume(*args) if one.error() or one.offset() % 10 == 0)]

    url = produce(kafka_servers, [b'{"id": 1}'] * 400)
    monkeypatch.setattr(kafka, "Consumer", Compacted)
    result = run_test(folder, "--data", f"{url}?messages=12")
    assert 12 <= result["runs"][0]["rows"] < 40
    assert f"newest {result['runs'][0]['rows']} messages" in result["notes"][0]
    result = run_test(folder, "--data", f"{url}?messages=41")
    assert (result["runs"][0]["rows"], result["notes"]) == (40, [])
