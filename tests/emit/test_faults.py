"""Everything fails at once, on real PostgreSQL and on Kafka's wire protocol."""

import json
import random
import signal
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from downwind import Outbox

import peers
from relays import consumed, start_relay, wait_until

pytestmark = pytest.mark.slow

psycopg = pytest.importorskip("psycopg")
EVENTS, PRODUCERS, KEYS, AT_ONCE = 20_000, 4, 50, 10


def produce(url, emitter, number, progress, allowed):
    """As an application does: lock a row, change it, and emit. `ledger` shows afterwards what really committed."""
    chance, connection, rolled_back = random.Random(number), None, set()
    while progress[number] < EVENTS // PRODUCERS:
        if sum(progress) >= allowed[0]:
            time.sleep(0.01)
            continue
        try:
            connection = connection or psycopg.connect(url)
            key = chance.randrange(KEYS)
            change = "update accounts set n = n + %s where id = %s returning n"
            [last] = connection.execute(change, [AT_ONCE, key]).fetchone()
            ids = [emitter.emit(connection, {"n": n}, key=key) for n in range(last - AT_ONCE, last)]
            connection.execute("insert into ledger select unnest(%s::text[])", [ids])
            if chance.random() < 0.02:
                time.sleep(0.15)  # It commits after later rows have been relayed.
            if chance.random() < 0.2:
                connection.rollback()
                rolled_back.update(ids)
            else:
                connection.commit()
            progress[number] += AT_ONCE
        except psycopg.OperationalError:
            connection = None
            time.sleep(0.05)
    connection.close()
    return rolled_back


def test_nothing_is_lost_invented_or_reordered(ticks, tmp_path):
    chance, emitter, progress, allowed = random.Random(7), ticks(), [0] * PRODUCERS, [0]
    with (
        peers.postgres_server() as server,
        peers.kafka_broker() as (servers, broker),
        (tmp_path / "relays.log").open("w") as log,
        ThreadPoolExecutor(PRODUCERS) as pool,
    ):

        def ask(sql):
            with server.connect() as connection:
                return connection.execute(sql).fetchall()

        def new_relay():
            return start_relay(server.url, f"kafka://{servers}", "--batch", "50", "--timeout", "1", stderr=log)

        def sending():
            """Whether a relay holds lanes. They are held for an instant at each look, and for long only in a send."""
            held = "application_name = 'downwind' and state = 'idle in transaction'"
            return ask(f"select 1 from pg_stat_activity where {held} and now() - state_change > '20 ms'")

        def kill_a_relay():
            victim = relays.pop(chance.randrange(2))
            victim.kill()
            victim.communicate()
            assert victim.returncode == -signal.SIGKILL, (tmp_path / "relays.log").read_text()
            relays.append(new_relay())

        with server.connect() as connection:
            Outbox.create(connection)
            connection.execute("create table ledger (id text); create table accounts (id int primary key, n int)")
            connection.execute(f"insert into accounts select generate_series(0, {KEYS}), 0")
        relays = [new_relay(), new_relay()]
        producers = [pool.submit(produce, server.url, emitter, n, progress, allowed) for n in range(PRODUCERS)]
        try:
            for step in range(1, 11):
                wait_until(lambda: len(ask("select 1 from pg_locks where locktype = 'advisory' and objid = 64")) == 2)
                allowed[0] = step * EVENTS // 10 + 100
                wait_until(lambda: sum(progress) >= allowed[0] - chance.randint(1000, 1800))
                if step % 2:
                    # Requests lie unread at the broker, which takes them when their sender is dead or has lost its lock.
                    broker.send_signal(signal.SIGSTOP)
                    wait_until(sending)
                if step in (3, 6):
                    server.stop("immediate")
                    server.start()
                kill_a_relay()
                time.sleep(1.5 if step in (1, 7) else chance.random() / 5)
                broker.send_signal(signal.SIGCONT)
            rolled_back = set().union(*(one.result() for one in producers))
            wait_until(lambda: ask("select count(*) from outbox") == [(0,)], 120)
        finally:
            progress[:] = [EVENTS] * PRODUCERS
            for relay in relays:
                relay.kill()
                relay.communicate()
        committed = {one for (one,) in ask("select id from ledger")}
        totals = {str(key).encode(): total for key, total in ask("select id, n from accounts where n > 0")}
        messages = consumed(servers, "ticks")
    seen, first = set(), defaultdict(list)
    for message in messages:
        if (event_id := dict(message.headers())["id"].decode()) not in seen:
            seen.add(event_id)
            first[message.key()].append(json.loads(message.value())["n"])
    print(f"{len(committed)} committed, {len(rolled_back)} rolled back, {len(messages) - len(seen)} repeated")
    assert len(committed) + len(rolled_back) >= EVENTS
    assert len(rolled_back) > EVENTS // 10
    assert seen == committed
    assert first == {key: list(range(total)) for key, total in totals.items()}
    assert "acknowledges nothing" in (tmp_path / "relays.log").read_text()
