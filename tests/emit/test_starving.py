"""Events that fail hold up no others, and a relay that could not delete an event does not send it."""

import json
from contextlib import closing

import pytest
from downwind.emit.relay import loop

from relays import endpoint, running_relay, wait_until
from support import downwind

pytestmark = pytest.mark.slow


def fill(database, *parts):
    """Each part is a subject, the status that its events get, their number, and how many keys they share."""
    rows = [
        (subject, f"{index}-{n % keys}", json.dumps({"status": status, "key": f"{index}-{n % keys}", "n": n}))
        for index, (subject, status, count, keys) in enumerate(parts)
        for n in range(count)
    ]
    sql = "insert into outbox (id, aggregatetype, aggregateid, type, version, payload) values ({}, ?, ?, 't', '1', ?)"
    sql = sql.format("default").replace("?", "%s") if database.is_postgres else sql.format("random()")
    with closing(database.connect()) as connection:
        connection.cursor().executemany(sql, rows)
        connection.commit()


def counting(asked, answer=lambda event: event["status"]):
    return endpoint(lambda event: (asked.append(event), answer(event))[1])


def relay(database, url, *options):
    return downwind("relay", "--db", database.url, "--to", url, "--once", *options)


def in_order(server):
    by_key = {}
    for _, event in server.taken:
        by_key.setdefault(event["key"], []).append(event["n"])
    return all(own == sorted(set(own)) for own in by_key.values())


@pytest.mark.parametrize(("subject", "status"), [("refunds", 404), ("orders", 500)])
def test_healthy_events_pass_thousands_that_fail(database, subject, status):
    fill(database, (subject, status, 3000, 3000), ("orders", 200, 50, 10))
    with counting(asked := []) as server, running_relay(database.url, server.url):
        wait_until(lambda: len(server.taken) == 50, 20)
        before = [event["status"] for event in asked].index(200)
    assert before < 100 and in_order(server)


def test_a_key_waits_behind_its_failing_event_of_another_subject(sqlite):
    fill(sqlite, ("orders", 200, 30, 30), ("refunds", 404, 30, 30), ("orders", 200, 30, 30))
    sqlite.run("update outbox set aggregateid = substr(aggregateid, 3)")
    with counting([]) as server:
        assert relay(sqlite, server.url, "--timeout", 0.5).code == 2
    assert {event["key"][0] for _, event in server.taken} == {"0"} and sqlite.size == 60


def test_a_healthy_event_that_was_put_off_has_its_turn(database):
    fill(database, ("orders", 500, 33, 33), ("orders", 200, 1, 1), ("orders", 500, 66, 66))
    with counting([]) as server, running_relay(database.url, server.url, "--once", "--timeout", "4"):
        wait_until(lambda: server.taken, 20)


def test_an_outage_is_probed_gently_parks_nothing_and_ends(database, monkeypatch):
    fill(database, ("orders", 200, 1200, 600))
    with counting(asked := [], lambda _: 500) as server:
        run = relay(database, server.url, "--timeout", 1.5, "--batch", 200)
    assert (run.code, database.size) == (2, 1200) and len(asked) < 400
    assert "treated as an outage" in run.err and "parked" not in run.err and run.err.count("\n") < 100
    with counting([]) as server:
        assert relay(database, server.url).code == 0
    assert len(server.taken) == 1200 and in_order(server)


def test_a_subject_that_fails_while_others_pass_is_named_and_parked(sqlite, monkeypatch):
    monkeypatch.setattr(loop, "backoff", lambda *_: 0)
    monkeypatch.setattr(loop, "STRIKES", 2)
    # Retries rest for longer the longer they took. After a slow one, no healthy event would be left to prove them wrong.
    note = loop.Turns.note
    monkeypatch.setattr(loop.Turns, "note", lambda *given: note(*given[:-1], seconds=0))
    fill(sqlite, ("refunds", 404, 20, 20), ("orders", 200, 600, 5))
    with counting([]) as server:
        run = relay(sqlite, server.url, "--batch", 20)
    assert (run.code, len(server.taken)) == (1, 600) and "20 are parked" in run.out
    assert "No event of refunds gets through, though other subjects have" in run.err and "outage" not in run.err


@pytest.fixture
def as_role(postgres):
    """The outbox, five events, and the URL of a role that has been granted all that the relay needs."""
    fill(postgres, ("orders", 200, 5, 5))
    role = f"relay_{postgres.run('select current_database()')[0][0]}"
    postgres.run(f"create role {role} login; grant select, update, delete on outbox to {role}")
    return role, f"{postgres.url}{'&' if '?' in postgres.url else '?'}user={role}"


SECURED = "alter table outbox enable row level security; "
KEPT = "create function keep() returns trigger language plpgsql as 'begin return null; end'; "


@pytest.mark.parametrize(
    ("setting", "said", "can_look"),
    [
        (SECURED, "row-level security", False),
        (SECURED + "create policy p on outbox for select using (true)", "in a `update`", True),
        (SECURED + "create policy p on outbox using (aggregatetype = 'other')", "row-level security", False),
        (SECURED + "create policy p on outbox using (current_user = 'someone')", "row-level security", False),
        (SECURED + "create policy p on outbox using (true); create policy q on outbox as restrictive for delete using (seq > 9)", "in a `delete`", True),
        ("alter role {} set default_transaction_read_only = on", "is read-only", True),
        ("revoke delete on outbox from {}", "Grant select, update and delete", True),
        (KEPT + "create trigger t before delete on outbox for each row execute function keep()", "unchanged after a `delete`", True),
    ],
)  # fmt: skip
def test_nothing_is_sent_that_could_not_be_deleted(postgres, as_role, tmp_path, setting, said, can_look):
    role, url = as_role
    postgres.run(setting.format(role))
    with running_relay(url, tmp_path / "events.jsonl") as process:
        assert process.wait(20) == 2 and said in process.stderr.read()
    assert not any(path.read_text() for path in tmp_path.glob("events.jsonl")) and postgres.size == 5
    status = downwind("outbox", "--db", url)
    assert ("holds 5 events" in status.out) if can_look else (status.code == 2 and said in status.err)


@pytest.mark.parametrize("policy", ["to {} using (true)", "using (current_user = '{}')"])
def test_a_policy_that_lets_the_relay_at_every_row(postgres, as_role, tmp_path, policy):
    role, url = as_role
    postgres.run(f"{SECURED}create policy p on outbox {policy.format(role)}")
    assert downwind("relay", "--db", url, "--to", tmp_path / "events.jsonl", "--once").code == 0
    assert postgres.size == 0


def test_a_delete_that_stops_working_stops_the_relay(sqlite):
    fill(sqlite, ("orders", 200, 1, 1))
    with counting([]) as server, running_relay(sqlite.url, server.url) as process:
        wait_until(lambda: sqlite.size == 0)
        sqlite.run("create trigger keep before delete on outbox begin select raise(ignore); end")
        fill(sqlite, ("orders", 200, 1, 1))
        assert process.wait(20) == 2 and len(server.taken) == 2
        assert relay(sqlite, server.url).code == 2 and len(server.taken) == 2


def test_a_relay_whose_database_turns_read_only_waits(postgres, as_role):
    role, url = as_role
    with counting([]) as server, running_relay(url, server.url) as process:
        wait_until(lambda: postgres.size == 0)
        postgres.run(f"alter role {role} set default_transaction_read_only = on")
        postgres.run(f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where usename = '{role}'")
        fill(postgres, ("orders", 200, 1, 1))
        for _ in range(2):
            assert "is read-only" in next(line for line in process.stderr if "read-only" in line)
        assert len(server.taken) == 5
