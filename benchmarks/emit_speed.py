"""Measures `validate`, `emit` and the relay, each beside its peer or floor in the same run.

Usage: python benchmarks/emit_speed.py [validate] [emit] [relay] [failing]

The last three start PostgreSQL, librdkafka's mock broker and an HTTP endpoint on loopback, as the tests do.
"""

import json
import sqlite3
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

import pydantic
from pydantic import Field

from downwind import Contract, Emitter, Outbox
from downwind.contracts.values import FORMATS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import peers
import relays

CONTRACT = """
apiVersion: v3.2.0
kind: DataContract
id: orders
version: 1.0.0
status: active
schema:
  - name: orders
    properties:
      - {name: order_id, logicalType: string, required: true, logicalTypeOptions: {format: uuid}}
      - {name: placed_at, logicalType: timestamp, required: true}
      - {name: customer_id, logicalType: integer, required: true, logicalTypeOptions: {minimum: 1}}
      - {name: total, logicalType: number, required: true, logicalTypeOptions: {minimum: 0}}
      - {name: currency, logicalType: string, required: true, enum: [{value: EUR}, {value: USD}]}
      - {name: note, logicalType: string, logicalTypeOptions: {maxLength: 200}}
      - {name: gift, logicalType: boolean}
      - name: items
        logicalType: array
        items:
          logicalType: object
          properties:
            - {name: sku, logicalType: string, required: true, logicalTypeOptions: {pattern: '^[A-Z]{2}-[0-9]+$'}}
            - {name: quantity, logicalType: integer, required: true, logicalTypeOptions: {minimum: 1}}
"""
FLAT = {"order_id": str(uuid4()), "placed_at": "2030-01-31T09:00:00Z", "customer_id": 42, "total": 59.97}
FLAT |= {"currency": "EUR", "note": "Leave it at the door", "gift": False}
EVENT = FLAT | {"items": [{"sku": f"AB-{n}", "quantity": n} for n in (1, 2, 3)]}
TYPED = EVENT | {"order_id": uuid4(), "placed_at": datetime(2030, 1, 31, 9, tzinfo=UTC)}
INSERT = "insert into outbox (id, aggregatetype, aggregateid, type, version, payload, headers) values (?,?,?,?,?,?,?)"


class Item(pydantic.BaseModel, strict=True):
    sku: Annotated[str, Field(pattern="^[A-Z]{2}-[0-9]+$")]
    quantity: Annotated[int, Field(ge=1)]


class Typed(pydantic.BaseModel, strict=True):
    order_id: UUID
    placed_at: pydantic.AwareDatetime
    customer_id: Annotated[int, Field(ge=1)]
    total: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    currency: Literal["EUR", "USD"]
    note: Annotated[str, Field(max_length=200)] | None = None
    gift: bool | None = None
    items: list[Item] | None = None


class Textual(Typed, strict=True):
    """Strict pydantic takes no text for a UUID or a datetime, so here they are text with the same patterns."""

    order_id: Annotated[str, Field(pattern=f"^{FORMATS['uuid']}$")]
    placed_at: Annotated[str, Field(pattern=f"^{FORMATS['date-time']}$")]


def race(calls: int, *rivals: Callable[[], object], between: Callable[[], object] = lambda: None) -> list[float]:
    """Each one's best microseconds a call, over rounds that take turns."""
    best = [float("inf")] * len(rivals)
    for _ in range(15):
        for index, rival in enumerate(rivals):
            start = time.perf_counter()
            for _ in range(calls):
                rival()
            best[index] = min(best[index], (time.perf_counter() - start) / calls * 1e6)
            between()
    return best


def validate(contract: Contract) -> None:
    cases = (("text values", EVENT, Textual), ("UUID and datetime", TYPED, Typed), ("no nesting", FLAT, Textual))
    for name, event, model in cases:
        ours, theirs = race(3000, lambda e=event: contract.validate(e), lambda e=event, m=model: m.model_validate(e))
        print(f"validate, {name}: {ours:.2f} us, strict pydantic {theirs:.2f} us, {theirs / ours:.1f} times as fast")


def emit_on(name: str, connection: Any, mark: str, contract: Contract) -> None:
    Outbox.create(connection)
    emitter, sql = Emitter(contract), INSERT.replace("?", mark)

    def row() -> tuple[object, ...]:
        return (str(uuid4()), "orders", "42", "orders", "1.0.0", json.dumps(EVENT, separators=(",", ":")), None)

    ready = row()
    ours, plain, floor = race(
        500,
        lambda: emitter.emit(connection, EVENT, key="42"),
        lambda: connection.execute(sql, row()),
        lambda: connection.execute(sql, ready),
        between=connection.commit,
    )
    print(
        f"emit, {name}: {ours:.1f} us, {ours / plain:.2f} times an INSERT with uuid4 and json.dumps, "
        f"{ours / floor:.2f} times one of a row that is made already"
    )


def committed(connection: sqlite3.Connection, contract: Contract) -> None:
    """What an application pays for one event in a transaction, with SQLite's quickest safe settings."""
    connection.executescript("pragma journal_mode = wal; pragma synchronous = normal")
    Outbox.create(connection)
    emitter, ready = Emitter(contract), (str(uuid4()), "orders", "42", "orders", "1.0.0", json.dumps(EVENT), None)
    ours, floor = race(
        200,
        lambda: (emitter.emit(connection, EVENT, key="42"), connection.commit()),
        lambda: (connection.execute(INSERT, ready), connection.commit()),
    )
    print(f"emit and commit, SQLite: {ours:.1f} us, {ours / floor:.2f} times that of a row that is made already")


def emit(contract: Contract) -> None:
    import psycopg

    with peers.postgres_server() as server, psycopg.connect(server.url) as connection:
        emit_on("PostgreSQL", connection, "%s", contract)
    with tempfile.TemporaryDirectory() as folder:
        emit_on("SQLite", sqlite3.connect(Path(folder, "app.db")), "?", contract)
        committed(sqlite3.connect(Path(folder, "wal.db")), contract)


def bare_loop(url: str, servers: str) -> None:
    import psycopg
    from confluent_kafka import Producer

    producer = Producer({"bootstrap.servers": servers, "enable.idempotence": True, "enable.metrics.push": False})
    select = "select seq, id::text, aggregatetype, aggregateid, payload::text from outbox order by seq limit 1000"
    with psycopg.connect(url) as connection:
        while rows := connection.execute(select).fetchall():
            for _, event_id, topic, key, payload in rows:
                producer.produce(topic, payload, key, headers=[("id", event_id)])
            producer.flush()
            connection.execute("delete from outbox where seq = any(%s)", [[row[0] for row in rows]])
            connection.commit()


def our_loop(url: str, servers: str) -> None:
    from downwind.cli.main import main

    assert main(["relay", "--db", url, "--to", f"kafka://{servers}", "--once"]) == 0


def relay(_: Contract, rows: int = 100_000) -> None:
    fill = (
        "insert into outbox (aggregatetype, aggregateid, type, version, payload) "
        "select 'orders', mod(n, %s), 'orders', '1.0.0', %s from generate_series(1, %s) as n"
    )
    with peers.postgres_server() as server, server.connect() as connection, peers.kafka() as servers:
        Outbox.create(connection)
        for keys in (10_000, 1):
            best = {our_loop: 0.0, bare_loop: 0.0}
            for loop in [*best] * 3:
                connection.execute("truncate outbox")
                connection.execute(fill, [keys, json.dumps(EVENT), rows])
                connection.execute("analyze outbox")
                start = time.perf_counter()
                loop(server.url, servers)
                best[loop] = max(best[loop], rows / (time.perf_counter() - start))
                assert connection.execute("select count(*) from outbox").fetchone() == (0,)
            ours, bare = best.values()
            print(f"relay, {keys:,} keys: {ours:,.0f} events/s, bare loop {bare:,.0f}, {ours / bare:.2f} of that")


def failing(_: Contract, ahead: int = 10_000, healthy: int = 10_000) -> None:
    """Each failing event has a key of its own, which is the worst case. The clock stops at the last healthy event."""
    fill = (
        "insert into outbox (aggregatetype, aggregateid, type, version, payload) "
        "select %s, %s || mod(n, %s), 'orders', '1.0.0', "
        "json_build_object('status', %s, 'key', mod(n, %s), 'n', n) from generate_series(1, %s) as n"
    )
    with peers.postgres_server() as server, server.connect() as connection:
        Outbox.create(connection)

        def rate(subject: str, status: int, count: int) -> float:
            connection.execute("truncate outbox")
            connection.execute(fill, [subject, "failing", ahead, status, ahead, count])
            connection.execute(fill, ["orders", "healthy", 1000, 200, 1000, healthy])
            with (
                relays.endpoint(lambda event: event["status"]) as endpoint,
                relays.running_relay(server.url, endpoint.url) as process,
            ):
                process.stderr.readline()
                start = time.perf_counter()
                threading.Thread(target=process.stderr.read, daemon=True).start()
                relays.wait_until(lambda: len(endpoint.taken) >= healthy, 600)
                seconds = time.perf_counter() - start
            last: dict[int, int] = {}
            for _, event in endpoint.taken:
                assert event["n"] > last.get(event["key"], 0), "a key is out of order"
                last[event["key"]] = event["n"]
            return healthy / seconds

        cases = {"nothing": ("orders", 500, 0), "404s of another subject": ("refunds", 404, ahead)}
        cases["500s of the same subject"] = "orders", 500, ahead
        best = dict.fromkeys(cases, 0.0)
        for name in [*cases] * 3:
            best[name] = max(best[name], rate(*cases[name]))
        for name, found in best.items():
            print(f"relay over HTTP, behind {name}: {found:,.0f} events/s, {found / best['nothing']:.2f} of the usual")


def main(*names: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "orders.odcs.yaml")).write_text(CONTRACT)
        contract = Contract.load(path)
    for part in (validate, emit, relay, failing):
        if not names or part.__name__ in names:
            part(contract)


if __name__ == "__main__":
    main(*sys.argv[1:])
