"""Migrations are replayed in their tool's order, and only upwards."""

import contextlib
import sqlite3

import pytest

CREATE = "create table orders (id int, user_id int, note text);"
RENAME = "alter table orders rename column user_id to account_id;"
BACK = "alter table orders rename column account_id to user_id;"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"db/V9__a.sql": CREATE}, {"db/V10__b.sql": RENAME, "db/U10__b.sql": BACK}),
        ({"db/2023/V1_2__a.sql": CREATE}, {"db/2024/V1_10__b.sql": RENAME}),
        (
            {"db/9_a.up.sql": CREATE, "db/9_a.down.sql": "drop table orders"},
            {"db/10_b.up.sql": RENAME, "db/10_b.down.sql": BACK},
        ),
        ({"m/20240101_a/migration.sql": CREATE}, {"m/20240202_b/migration.sql": RENAME}),
        ({"m/2024-01-01-1_a/up.sql": CREATE}, {"m/2024-02-02-1_b/up.sql": RENAME, "m/2024-02-02-1_b/down.sql": BACK}),
        (
            {"m/001_a.sql": f"-- +goose Up\n{CREATE}\n-- +goose Down\ndrop table orders;"},
            {"m/002_b.sql": f"-- +goose Up\n{RENAME}\n-- +goose Down\n{BACK}"},
        ),
        (
            {"m/1_a.sql": f"-- migrate:up\n{CREATE}\n-- migrate:down\ndrop table orders;"},
            {"m/2_b.sql": f"-- migrate:down\n{BACK}\n-- migrate:up\n{RENAME}"},
        ),
        (
            {"c/log.sql": f"--liquibase formatted sql\n--changeset a:1\n{CREATE[:-1]}\n--rollback drop table orders"},
            {"c/log2.sql": f"--liquibase formatted sql\n--changeset a:2\n{RENAME}\n--rollback {BACK}"},
        ),
        ({"schema.sql": CREATE}, {"migrations/001_b.sql": RENAME}),
        ({"schema.sql": CREATE}, {"fixes/rename.sql": RENAME}),
        ({"m/1_a.sql": CREATE, "dump.sql": CREATE}, {"m/2_b.sql": RENAME}),
        ({"m/1_baseline.sql": "-- made by hand"}, {"m/2_b.sql": RENAME}),
    ],
)
def test_a_rename_by_each_tool(first, second, repo):
    repo.commit(first | {"r.sql": "select user_id from orders"})
    assert repo.scan()["faults"] == []
    (finding,) = repo.write(second).check()["findings"]
    assert (finding["rule"], finding["field"], finding["at"]["path"]) == (
        "field-removed",
        "user_id",
        next(iter(second)),
    )
    assert repo.edit("r.sql", "user_id", "account_id").verdict() == []


VIEW = "create view v as select user_id from orders;"


@pytest.mark.parametrize(
    ("dialect", "follows"), [("postgres", True), ("sqlite", True), ("mysql", False), ("duckdb", False)]
)
def test_a_view_of_the_same_sequence_follows_a_rename_where_the_engine_tracks_it(dialect, follows, repo):
    repo.commit({"downwind.toml": f'dialect = "{dialect}"', "db/V1__a.sql": CREATE, "db/V2__v.sql": VIEW})
    assert repo.write({"db/V3__b.sql": RENAME}).check()["ok"] == follows


def test_a_view_that_follows_keeps_its_column_names_and_gains_none(repo):
    repo.commit({"db/V1__a.sql": CREATE + "create view v as select * from orders", "r.sql": "select user_id from v"})
    repo.write({"db/V2__b.sql": RENAME + "alter table orders add x int; alter table orders rename to sales"})
    assert repo.verdict() == []
    assert repo.fields()["public.v"] == ["id", "user_id", "note"]
    assert "sales.account_id > v.user_id" in repo.edges()


@pytest.mark.parametrize("path", ["db/R__v.sql", "views/01_v.sql", "views/v.sql"])
def test_a_view_that_is_made_again_breaks(path, repo):
    repo.commit({"db/V1__a.sql": CREATE, path: VIEW}).write({"db/V2__b.sql": RENAME})
    assert repo.verdict() == [f"error field-removed public.orders.user_id at db/V2__b.sql:1 <- public.v {path}:1"]


@pytest.mark.parametrize("ending", ["", " cascade"])
def test_dropping_a_column_under_a_view_breaks_it_unless_the_view_is_made_again(ending, repo):
    repo.commit({"db/V1__a.sql": CREATE, "db/V2__v.sql": VIEW})
    drop = f"alter table orders drop column user_id{ending};"
    assert repo.write({"db/V3__b.sql": drop}).verdict() == [
        "error field-removed public.orders.user_id at db/V3__b.sql:1 <- public.v db/V2__v.sql:1"
    ]
    assert repo.write({"db/V3__b.sql": f"drop view v; {drop} create view v as select id from orders"}).verdict() == []


def test_old_data_migrations_are_not_readers_but_a_new_one_is_checked(repo):
    repo.commit({"db/V1__a.sql": CREATE, "db/V2__fill.sql": "update orders set note = 'x' where user_id = 1"})
    assert repo.write({"db/V3__b.sql": RENAME}).verdict() == []
    assert not repo.write({"db/V4__c.sql": "update orders set user_id = 1"}).check()["ok"]


def test_a_table_that_is_rebuilt_under_its_name_is_the_same_table(repo):
    repo.commit(
        {"downwind.toml": 'dialect = "sqlite"', "db/1_a.sql": CREATE + VIEW, "r.sql": "select note from orders"}
    )
    rebuild = """
        create table new_orders (id int, user_id int, note text not null);
        insert into new_orders select * from orders;
        drop table orders;
        alter table new_orders rename to orders;
    """
    assert repo.write({"db/2_b.sql": rebuild}).verdict() == []
    assert (
        repo.edit("db/2_b.sql", "note text", "memo text")
        .verdict()[0]
        .startswith("error field-removed main.orders.note at db/2_b.sql")
    )


@pytest.mark.parametrize(
    "statement", ["drop table orders", "alter table orders rename to sales", "alter table orders set schema old"]
)
def test_a_table_that_is_dropped_renamed_or_moved(statement, repo):
    repo.commit({"db/V1__a.sql": CREATE, "r.sql": "select id from orders"}).write({"db/V2__b.sql": statement})
    assert repo.verdict() == ["error asset-removed public.orders at db/V2__b.sql:1 <- r r.sql:1"]


def test_a_view_under_the_old_name_is_a_shim(repo):
    repo.commit({"db/V1__a.sql": CREATE, "r.sql": "select user_id from orders"})
    shim = (
        RENAME + "alter table orders rename to sales; create view orders as select id, account_id as user_id from sales"
    )
    assert repo.write({"db/V2__b.sql": shim}).verdict() == []


def test_a_new_reader_of_a_table_that_was_dropped_long_ago(repo):
    repo.commit({"db/V1__a.sql": CREATE, "db/V2__b.sql": "drop table orders"}).write({"r.sql": "select id from orders"})
    assert repo.verdict() == ["error asset-unknown public.orders at r.sql:1 <- r r.sql:1"]


def test_functions_and_triggers_stand_until_they_are_replaced(repo):
    function = """
        create or replace function stamp() returns trigger language plpgsql as $$
        declare total int;
        begin
          select count(*) into total from orders where user_id = 1;
          new.note := new.user_id;
          return new;
        end $$;
    """
    trigger = "create trigger t before insert on orders for each row execute function stamp();"
    repo.commit({"db/V1__a.sql": CREATE, "db/V2__f.sql": function + trigger}).write({"db/V3__b.sql": RENAME})
    (finding,) = repo.check()["findings"]
    assert [reader["at"]["line"] for reader in finding["readers"]] == [4, 5]
    assert repo.write({"db/V4__f.sql": function.replace("user_id", "account_id")}).verdict() == []


@pytest.mark.parametrize("select", ["user_id", "*", "user_id as user_id", "id, orders.user_id"])
def test_the_columns_of_a_sqlite_view_follow_a_rename_as_they_do_in_sqlite(select, repo):
    first, reader = f"{CREATE} create view v as select {select} from orders;", "select user_id from v"
    repo.commit({"downwind.toml": 'dialect = "sqlite"', "db/1_a.sql": first, "r.sql": reader})
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.executescript(first + RENAME)
        kept = "user_id" in [row[1] for row in db.execute("pragma table_info(v)")]
    assert repo.write({"db/2_b.sql": RENAME}).check()["ok"] == kept


def test_a_function_that_is_renamed_and_then_dropped_is_gone(repo):
    function = "create function f() returns int language sql as $$ select user_id from orders $$;"
    repo.commit({"db/V1__a.sql": CREATE + function + "alter function f() rename to g;"})
    assert repo.write({"db/V2__b.sql": RENAME}).check()["findings"][0]["readers"][0]["name"] == "public.g()"
    assert repo.write({"db/V2__b.sql": RENAME + "drop function g"}).verdict() == []
