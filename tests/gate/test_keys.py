"""Keys inside JSON and structs are fields."""

import pytest

EVENTS = "create table events (id int, payload jsonb);"
WRITER = """
    insert into events (id, payload)
    select id, jsonb_build_object(
      'user_id', user_id,
      'total', total) from raw.orders
"""


@pytest.fixture
def events(repo):
    return repo.commit({"schema.sql": EVENTS, "load.sql": WRITER, "r.sql": "select\npayload->>'user_id' from events"})


BROKEN = ["error field-removed public.events.payload.user_id at load.sql:3 <- r r.sql:2 (null)"]


def test_a_key_that_a_writer_stops_sending_breaks_its_readers_in_silence(events):
    assert events.edit("load.sql", "'user_id'", "'account_id'").verdict() == BROKEN


def test_an_unread_key_may_go_and_a_new_one_may_come(events):
    assert events.edit("load.sql", "'total'", "'amount'").verdict() == []


def test_one_of_two_writers_is_enough(events):
    events.commit({"other.sql": WRITER})
    assert events.edit("load.sql", "'user_id'", "'account_id'").verdict() == BROKEN


def test_one_of_two_statements_of_a_script_is_enough(events):
    events.commit({"load.sql": WRITER + ";" + WRITER.replace("'user_id', user_id", "'user_id', buyer")})
    assert events.edit("load.sql", "'user_id', user_id", "'account_id', user_id").verdict() == BROKEN


def test_a_writer_may_move_or_go(events):
    assert events.write({"load.sql": None, "jobs/fill.sql": WRITER}).verdict() == []
    assert events.write({"jobs/fill.sql": None}).verdict() == []


def test_a_read_beside_its_successor_is_a_finished_rename(events):
    events.commit({"r.sql": "select\ncoalesce(payload->>'account_id', payload->>'user_id') from events"})
    assert events.edit("load.sql", "'user_id'", "'account_id'").verdict() == []


def test_a_read_beside_another_key_is_still_broken(events):
    events.commit({"r.sql": "select\ncoalesce(payload->>'user_id', payload->>'total') from events"})
    assert events.edit("load.sql", "'user_id'", "'account_id'").verdict() == BROKEN


def test_keys_travel_through_views_that_copy_the_column(events):
    events.commit(
        {
            "v.sql": "create view v as select payload as body from events; create view w as select * from v",
            "r.sql": "select\nbody->'user_id' from w",
        }
    )
    assert events.edit("load.sql", "'user_id'", "'account_id'").verdict() == BROKEN


def test_a_writer_whose_keys_can_no_longer_be_seen_is_a_blind_spot(events):
    report = events.write({"load.sql": "insert into events (id, payload) select id, make(id) from raw.orders"}).check()
    assert (report["findings"], report["blind_spots"][0]["at"]["path"]) == ([], "load.sql")


@pytest.mark.parametrize(
    ("dialect", "build", "read", "effect"),
    [
        ("postgres", "jsonb_build_object('a', jsonb_build_object('old', x))", "p #>> '{a,old}'", "null"),
        ("postgres", "y || jsonb_build_object('a', json_build_object('old', x))", "p->'a'->>'old'", "null"),
        ("mysql", "json_object('a', json_object('old', x))", "p->>'$.a.old'", "null"),
        ("sqlite", "json_object('a', json_object('old', x))", "json_extract(p, '$.a.old')", "null"),
        ("snowflake", "object_construct('a', object_construct('old', x))", "p:a.old::int", "null"),
        ("bigquery", "struct(struct(x as old) as a)", "p.a.old", "fails"),
        ("bigquery", "to_json_string(struct(struct(x as old) as a))", "json_value(p, '$.a.old')", "null"),
        ("bigquery", "struct(array_agg(struct(x as old)) as a)", "(select max(e.old) from unnest(p.a) e)", "fails"),
        ("duckdb", "{'a': {'old': x}}", "p.a.old", "fails"),
        ("spark", "named_struct('a', named_struct('old', x))", "p.a.old", "fails"),
        ("trino", "cast(row(cast(row(x) as row(old int))) as row(a row(z int)))", "p.a.old", "fails"),
    ],
)
def test_built_keys_in_each_dialect(dialect, build, read, effect, repo):
    view = f"create view v as select {build} as p from t"
    repo.commit({"downwind.toml": f'dialect = "{dialect}"', "v.sql": view, "r.sql": f"select {read} from v"})
    (finding,) = repo.edit("v.sql", "old", "fresh").check()["findings"]
    assert (finding["rule"], finding["field"], finding["readers"][0]["effect"]) == ("field-removed", "p.a.old", effect)


def test_a_declared_struct_loses_a_field(repo):
    repo.commit(
        {
            "t.sql": "create table d.t (id int64, who struct<name string,\n city string>)",
            "r.sql": "select who.city from d.t",
        }
    )
    assert repo.edit("t.sql", "city", "town").verdict() == ["error field-removed d.t.who.city at t.sql:2 <- r r.sql:1"]
