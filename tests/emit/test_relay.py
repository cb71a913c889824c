import json
import random
import re
import signal
import socket
import threading
import time
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest
from downwind.emit.relay import loop
from downwind.emit.relay.opening import open_source
from downwind.emit.relay.sinks import open_sink
from downwind.model.errors import DownwindError

import peers
from relays import consumed, endpoint, running_relay, wait_until
from support import downwind


def relay(database, destination, *options):
    return downwind("relay", "--db", database.url, "--to", destination, "--once", *options)


def outbox(database, *args):
    return downwind("outbox", *args, "--db", database.url)


def numbers(server):
    return [event["n"] for _, event in server.taken]


def test_to_a_file(database, ticks, tmp_path):
    ids, path = database.fill(ticks(), ["a", "b", None, "a"]), tmp_path / "events.jsonl"
    database.run("""update outbox set payload = '{\n"n": 3}', headers = '{"a": "b"}' where seq = 4""")
    run = relay(database, path, "--batch", 3)
    assert (run.code, run.out, database.size) == (0, f"Delivered 4 events to {path}.\n", 0)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [line["id"] for line in lines] == ids
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", lines[3].pop("time"))
    assert lines[3] == {
        "format": 1, "id": ids[3], "subject": "ticks", "version": "1.0.0", "key": "a", "headers": {"a": "b"},
        "payload": {"n": 3},
    }  # fmt: skip


@pytest.mark.parametrize(
    ("tail", "kept"), [('{"format":1,"id":"torn', []), ('{"form', []), ('{"mine": 1}', [{"mine": 1}])]
)
def test_a_torn_line_goes_and_a_whole_one_stays(sqlite, ticks, tmp_path, tail, kept):
    sqlite.fill(ticks(), "a")
    (path := tmp_path / "events.jsonl").write_text("{}\n" + tail)
    assert relay(sqlite, path).code == 0
    assert [json.loads(line) for line in path.read_text().splitlines()][:-1] == [{}, *kept]


def test_a_row_that_commits_late_is_not_lost(postgres, ticks):
    with endpoint() as server, running_relay(postgres.url, server.url), closing(postgres.connect()) as slow:
        ticks().emit(slow, {"n": 100}, key="slow")
        postgres.fill(ticks(), "ab")
        wait_until(lambda: postgres.size == 0)
        slow.commit()
        wait_until(lambda: postgres.size == 0)
        assert numbers(server)[2:] == [100]


def test_two_relays_never_hold_one_key(database, ticks):
    database.fill(ticks(), [str(n % 40) for n in range(400)])
    one, other = (open_source(database.url, "outbox", Path()) for _ in range(2))
    with closing(one), closing(other):
        for source in (one, other):
            with source.claim(1):
                pass
        time.sleep(0.6)  # They count one another twice a second.
        with one.claim(10) as first, other.claim(400) as second:
            assert len(first) == 10
            assert bool(second) == database.is_postgres
            assert not {row.key for row in first} & {row.key for row in second}


def test_http_headers(database, ticks, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    with closing(database.connect()) as connection:
        event_id = ticks().emit(connection, {"n": 1}, key="é\r\nX: y", headers={"trace": "1", "authorization": "no"})
        connection.commit()
    with endpoint() as server:
        run = relay(database, server.url, "--set", "Authorization=Bearer ${TOKEN}")
    [(headers, event)] = server.taken
    assert (run.code, event, headers.get_all("Authorization")) == (0, {"n": 1}, ["Bearer s3cret"])
    names = ("Idempotency-Key", "Downwind-Subject", "Downwind-Key", "Downwind-Version", "Trace")
    assert [headers[name] for name in names] == [event_id, "ticks", "%C3%A9%0D%0AX:%20y", "1.0.0", "1"]


def test_a_parked_row_holds_only_its_key_until_it_is_replayed(database, ticks):
    ids, refused = database.fill(ticks(), ["a", "a", "a", "a", "b", None, None]), {1, 5}
    with endpoint(lambda event: 422 if event["n"] in refused else 200) as server:
        run = relay(database, server.url, "--batch", 2)
        assert (run.code, sorted(numbers(server))) == (1, [0, 4, 6])
        status = outbox(database, "--format", "json").json
        assert [(one["id"], one["parked"]) for one in status["stuck"]] == [(ids[1], True), (ids[5], True)]
        assert [status["subjects"][0][name] for name in ("rows", "parked", "held")] == [4, 2, 2]
        assert "answered 422" in outbox(database).out
        assert "downwind_outbox_parked 2\n" in outbox(database, "--format", "prometheus").out
        assert outbox(database, "discard", ids[5], ids[2]).code == 2
        assert outbox(database, "discard", ids[5]).json["payload"] == {"n": 5}
        refused.clear()
        assert outbox(database, "replay", ids[1]).out == "The relay will send 1 event again.\n"
        assert relay(database, server.url).code == 0
        assert numbers(server)[3:] == [1, 2, 3]
    assert outbox(database).out == "The outbox is empty.\n"


def test_a_long_key_can_be_parked(database, ticks):
    database.fill(ticks(), [random.Random(0).randbytes(5000).hex()])
    with endpoint(lambda _: 431) as server:
        assert relay(database, server.url).code == 1


def test_rows_of_other_writers_that_cannot_be_sent_are_parked(database, ticks, tmp_path):
    database.fill(ticks(), "aabcde")
    database.run("update outbox set format = 2 where seq = 1")
    database.run("""update outbox set headers = '{"a": 1}' where seq = 3""")
    database.run("""update outbox set headers = '[]' where seq = 4""")
    if not database.is_postgres:
        database.run("""update outbox set payload = cast(x'22ff22' as text) where seq = 5""")
    run = relay(database, tmp_path / "events.jsonl", "--format", "json")
    assert run.json == {"format": 1, "delivered": 1 + database.is_postgres, "parked": 4 - database.is_postgres}
    assert "upgrade Downwind" in run.err


@pytest.mark.parametrize("status", [500, 503, 429, 401, 404, 302])
def test_an_outage_parks_nothing(sqlite, ticks, monkeypatch, status):
    monkeypatch.setattr(loop, "backoff", lambda *_: 0.001)
    sqlite.fill(ticks(), "aab")
    answers = iter([status] * 30)
    with endpoint(lambda _: next(answers, 200)) as server:
        assert relay(sqlite, server.url).code == 0
    assert [n for n in numbers(server) if n < 2] == [0, 1]


@pytest.mark.parametrize("status", [500, 404])
def test_a_row_that_always_fails_while_others_pass_is_parked(database, ticks, monkeypatch, status):
    monkeypatch.setattr(loop, "backoff", lambda *_: 0)
    database.fill(ticks(), ["a", "a", *map(str, range(40))])
    with endpoint(lambda event: 200 if event["n"] else status) as server:
        run = relay(database, server.url, "--batch", 3)
    assert (run.code, sorted(numbers(server))) == (1, list(range(2, 42)))
    assert "It failed 8 times while other events got through" in run.err


@pytest.mark.parametrize("scheme", ["http", "kafka"])
def test_it_backs_off_and_keeps_the_rows(sqlite, ticks, scheme):
    pytest.importorskip("confluent_kafka")
    sqlite.fill(ticks(), "ab")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = relay(sqlite, f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}", "--timeout", 1)
    assert (run.code, sqlite.size) == (2, 2)
    assert "Connection refused" in run.err
    assert run.err.count("Trying again") <= 6
    assert outbox(sqlite, "--format", "json").json["stuck"] == []


def test_sigterm_finishes_what_is_under_way(database, ticks):
    database.fill(ticks(), "a" * 200)
    arrived = threading.Event()

    def slowly(_):
        arrived.set()
        time.sleep(0.1)
        return 200

    with endpoint(slowly) as server, running_relay(database.url, server.url) as process:
        assert arrived.wait(60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
        assert 0 < len(server.taken) == 200 - database.size < 200
        assert process.stdout.read().startswith(f"Delivered {len(server.taken)} event")


def test_metrics(database, ticks):
    database.fill(ticks(), "abb")
    with (
        endpoint(lambda event: 400 if event["n"] == 1 else 200) as server,
        running_relay(database.url, server.url, "--metrics", "0") as process,
    ):
        url = process.stderr.readline().split()[-1]
        next(line for line in process.stderr if "is parked" in line)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            found = {
                name: float(value) for name, value in re.findall(r"(?m)^downwind_(\w+) (.+)", response.read().decode())
            }
    assert found.pop("outbox_oldest_seconds") > 0 < found.pop("relay_events_per_second")
    assert found == {
        "relay_delivered_total": 1, "relay_parked_total": 1, "relay_failures_total": 0, "relay_up": 1,
        "outbox_backlog": 2, "outbox_parked": 1, "outbox_held": 1,
    }  # fmt: skip


def test_to_kafka(database, ticks, kafka_servers):
    topic = f"ticks.{database.is_postgres}"
    ids = database.fill(ticks(topic), ["a", "a", None])
    [large] = database.fill(ticks(topic), "b", text="x" * 1_100_000)
    [misnamed] = database.fill(ticks("not a topic"), "c")
    database.fill(ticks(topic), "bc")
    assert relay(database, f"kafka://{kafka_servers}").code == 1
    messages = sorted(consumed(kafka_servers, topic), key=lambda one: one.value())
    assert [(one.key(), one.value(), dict(one.headers())["id"].decode()) for one in messages] == [
        (b"a", b'{"n":0}', ids[0]), (b"a", b'{"n":1}', ids[1]), (None, b'{"n":2}', ids[2]),
    ]  # fmt: skip
    stuck = outbox(database, "--format", "json").json["stuck"]
    assert [one["id"] for one in stuck] == [large, misnamed]
    assert "too large" in stuck[0]["reason"]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--db", "none.db"], "There is no SQLite file"),
        (["--db", "mysql://u:s3cret@127.0.0.1/x"], "`--db` takes"),
        (["--db", "ticks.odcs.yaml"], "not a database"),
        (["--table", "other"], "Make it with `downwind outbox ddl`"),
        (["--to", "localhost:9092"], "`--to` takes"),
        (["--to", "amqp://u:s3cret@127.0.0.1"], "`--to` takes"),
        (["--to", "app.db"], "something other than JSON Lines"),
        (["--to", "no/folder.jsonl"], "cannot be written"),
        (["--to", "http://"], "not a URL"),
        (["--to", "kafka://127.0.0.1:{port}", "--set", "acks=0"], "sets `acks` itself"),
        (["--to", "kafka://127.0.0.1:{port}", "--set", "sasl.pasword=s3cret"], "sasl.pasword"),
        (["--to", "http://127.0.0.1:{port}", "--set", "A=${{DOWNWIND_UNSET}}"], "environment variable DOWNWIND_UNSET"),
        (["--db", "postgresql://u:s3cret@127.0.0.1:{port}/x"], "cannot be reached"),
        (["--metrics", "x"], "Metrics cannot be served"),
    ],
)
def test_bad_input(sqlite, ticks, tmp_path, args, said):
    sqlite.fill(ticks(), "a")
    args = [one.format(port=peers.free_port()) for one in args]
    run = relay(sqlite, "events.jsonl", "-C", tmp_path, *args)
    assert (run.code, sqlite.size) == (2, 1)
    assert said in run.err
    assert "s3cret" not in run.err


def test_a_dash_is_no_file(tmp_path):
    with pytest.raises(DownwindError, match="cannot acknowledge"):
        open_sink("-", (), tmp_path, 1)
