"""Routines that read, return rows or hold a migration's DDL, and other SQL that reaches a column by a side door."""

import pytest

ORDERS = "create table orders (id int, user_id int, total int);"
RENAME = "alter table orders rename column user_id to account_id;"


def rules(repo):
    return [f"{one['rule']} {one['field']}" for one in repo.check()["findings"]]


def dialect(name):
    return {"downwind.toml": f'dialect = "{name}"'}


def function(body, header="f()", declare=""):
    return f"create function {header} returns int as $$ declare {declare or 'n int'}; begin {body} end $$ language plpgsql;"


@pytest.mark.parametrize(
    ("engine", "reader"),
    [
        ("postgres", function("for r in select * from orders loop n := r.user_id; end loop;", declare="r record")),
        ("postgres", function("select * into strict r from orders; return r.user_id;", declare="r record")),
        ("postgres", function("return o.user_id;", declare="o public.orders%rowtype")),
        ("postgres", function("return o.user_id;", header="f(o orders)")),
        ("postgres", function("return 1;", declare="u orders.user_id%type")),
        ("postgres", function("perform user_id from orders;", "f(a int)") + function("return 1;", "f(a text)")),
        ("postgres", function("perform user_id from orders;", "a.f()") + function("return 1;", "b.f()")),
        ("postgres", "-- :name one\nselect id from orders\n-- :name two\nselect user_id from orders"),
        ("postgres", "-- name: one^\nselect id from orders\n-- name: two\n-- Why.\nselect user_id from orders"),
        ("postgres", "select user_id from orders where id = :id! [[and total > {{least}}]]"),
        ("databricks", "select id from orders\n-- COMMAND ----------\nselect user_id from orders"),
        ("mysql", "load data local infile 'x' into table orders fields terminated by ',' (id, @skip, user_id);"),
        ("tsql", "create procedure p as begin set nocount on update orders set user_id = 1 end"),
        ("tsql", "set identity_insert orders on\ninsert into orders (user_id) values (1)"),
        ("tsql", "create synonym dbo.o for dbo.orders\nGO\nupdate o set total += 1 where user_id = 1"),
        ("snowflake", "create stream s on table orders; select user_id from s where metadata$action = 'INSERT';"),
        ("snowflake", "create pipe p as copy into orders (user_id) from @stage;"),
        (
            "snowflake",
            "insert all into log (a) values (x) when x > 1 then into orders (user_id) values (x) select 1 as x;",
        ),
    ],
)
def test_a_rename_breaks(repo, engine, reader):
    repo.commit(dialect(engine) | {"m/1_a.sql": ORDERS, "reader.sql": reader})
    report = repo.run("lint", "--format", "json").json
    assert (report["findings"], report["blind_spots"]) == ([], [])
    assert rules(repo.write({"m/2_b.sql": RENAME})) == ["field-removed user_id"]


def test_a_record_has_the_shape_of_what_was_last_put_in_it(repo):
    body = "select * into r from orders; n := r.total; select * into r from users; return r.user_id;"
    repo.commit({"m/1_a.sql": ORDERS + "create table users (user_id int);" + function(body, declare="r record")})
    assert rules(repo.write({"m/2_b.sql": RENAME})) == []


@pytest.mark.parametrize(("drop", "found"), [("f(integer)", []), ("f", []), ("f(text)", ["field-removed user_id"])])
def test_a_drop_takes_only_its_own_overload(repo, drop, found):
    both = function("perform user_id from orders;", "f(a int default 1)") + function("return 1;", "f(a varchar(9))")
    repo.commit({"m/1_a.sql": ORDERS + both})
    assert rules(repo.write({"m/2_b.sql": f"drop function {drop}; {RENAME}"})) == found


@pytest.mark.parametrize(
    ("engine", "migration"),
    [
        ("mysql", "create procedure m() begin if true then DDL; end if; end; call m(); drop procedure m;"),
        ("mysql", "set @s = (select if(@n > 0, 'DDL', 'select 1')); prepare s from @s; execute s;"),
        ("tsql", "create procedure m as DDL\nGO\nexec dbo.m"),
        ("postgres", function("DDL; perform f(); perform f();") + "select f(); drop function f;"),
    ],
)
def test_a_migration_may_run_its_ddl_indirectly(repo, engine, migration):
    repo.commit(dialect(engine) | {"m/1_a.sql": ORDERS, "old.sql": "select user_id from orders"})
    adds = {
        "m/2_b.sql": migration.replace("DDL", "alter table orders add note int"),
        "new.sql": "select note from orders",
    }
    assert rules(repo.write(adds)) == []
    drops = {"m/2_b.sql": migration.replace("DDL", "alter table orders drop column user_id"), "new.sql": None}
    assert rules(repo.write(drops)) == ["field-removed user_id"]


def test_a_column_that_is_added_at_run_time_is_not_unknown(repo):
    loop = "do $$ begin execute format('alter table %I add column tenant int', t); end $$;"
    repo.commit({"m/1_a.sql": ORDERS}).write({"m/2_b.sql": loop, "r.sql": "select tenant, user_id from orders"})
    assert (rules(repo), len(repo.check()["blind_spots"])) == ([], 1)
    assert rules(repo.commit().write({"m/3_c.sql": RENAME})) == ["field-removed user_id"]


@pytest.mark.parametrize(
    ("engine", "definition"),
    [
        ("postgres", "create function f() returns table (buyer int) as $$ select 1 $$ language sql;"),
        ("tsql", "create function dbo.f(@i int) returns table as return (select user_id as buyer from orders)"),
        ("tsql", "create function f() returns @t table (buyer int) as begin return end"),
        ("duckdb", "create macro f(i) as table select user_id as buyer from orders where id = i;"),
        ("bigquery", "create table function f(i int64) as (select user_id as buyer from orders where id = i);"),
    ],
)
def test_the_rows_of_a_function_have_readers(repo, engine, definition):
    repo.commit(dialect(engine) | {"t.sql": ORDERS, "f.sql": definition, "r.sql": "select buyer from f(1)"})
    assert repo.run("lint").code == 0
    assert rules(repo.edit("f.sql", "buyer", "account")) == ["field-removed buyer"]


@pytest.mark.parametrize(
    ("child", "source"),
    [
        ("create table recent partition of orders default;", "recent"),
        ("create table recent () inherits (orders);", "recent"),
        ("create function recent() returns setof orders as $$ table orders $$ language sql;", "recent()"),
    ],
)
def test_changes_to_a_table_reach_those_that_inherit_from_it(repo, child, source):
    repo.commit({"m/1_a.sql": ORDERS + child, "r.sql": f"select user_id from {source}"})
    assert (
        rules(repo.write({"m/2_b.sql": "alter table orders add note text", "n.sql": f"select note from {source}"}))
        == []
    )
    assert rules(repo.write({"m/3_c.sql": RENAME})) == ["field-removed user_id"]


@pytest.mark.parametrize(
    ("engine", "filler", "found"),
    [
        ("postgres", function("new.slug := 1;") + "create trigger t before insert on orders execute function f();", []),
        ("mysql", "create trigger t before insert on orders for each row set new.slug = 1;", []),
        ("tsql", "alter table orders add constraint df default ((0)) for [slug]", []),
        (
            "postgres",
            function("if new.slug = 1 then return 1; end if;")
            + "create trigger t before insert on orders execute function f();",
            ["required-omitted slug"],
        ),
    ],
)
def test_a_required_column_may_be_filled_by_the_database(repo, engine, filler, found):
    repo.commit(dialect(engine) | {"m/1_a.sql": ORDERS, "w.sql": "insert into orders (id) values (1)"})
    assert rules(repo.write({"m/2_b.sql": "alter table orders add slug int not null;" + filler})) == found


def test_sqitch_deploys_in_the_order_of_its_plan(repo):
    plan = "%project=shop\norders 2030-01-01 # first\nfill [orders]\n@v1\n"
    files = {"sqitch.plan": plan, "deploy/orders.sql": ORDERS, "deploy/fill.sql": "update orders set user_id = 1"}
    repo.commit(files | {"verify/orders.sql": "select user_id from orders"})
    reworked = {"sqitch.plan": plan + "orders [orders@v1]", "deploy/orders@v1.sql": ORDERS, "deploy/orders.sql": RENAME}
    assert rules(repo.write(reworked)) == []
    assert repo.fields()["public.orders"] == ["id", "account_id", "total"]


def test_a_dump_outside_the_service_is_no_rival(repo):
    files = {"db/package.json": "{}", "db/m/1_a.sql": ORDERS, "data/schema.sql": ORDERS, "api/package.json": "{}"}
    repo.commit(files | {"api/r.sql": "select user_id from orders"})
    assert rules(repo.write({"db/m/2_b.sql": RENAME})) == ["field-removed user_id"]


@pytest.mark.parametrize(
    ("engine", "sql"),
    [
        ("postgres", "select date_trunc('day', now()), count(*) from orders group by date_trunc order by count"),
        (
            "postgres",
            "select x.total, x.rank from (select case when true then 0 else total end, rank() over () from orders) x",
        ),
        (
            "postgres",
            "alter default privileges grant select on tables to bi; update orders set id = 1 where current of c",
        ),
        ("clickhouse", "select later + 1 as a, o.id as later, o.id as total, total + 1 from orders o, orders p"),
        ("postgres", "update orders set total = cast(sqlc.narg('total') as int) where %filter% and id > 0"),
        ("snowflake", "select o.id + 1 as next, o.$2 from orders o join orders p on next = p.id"),
        (
            "tsql",
            "bulk insert dbo.orders from 'x' with (firstrow = 2)\nupdate statistics orders\ndisable trigger t on orders",
        ),
    ],
)
def test_working_sql_is_read_in_full(repo, engine, sql):
    report = repo.write(dialect(engine) | {"t.sql": ORDERS, "r.sql": sql}).run("lint", "--format", "json").json
    assert (report["findings"], report["blind_spots"]) == ([], [])


def test_a_refresh_needs_its_view(repo):
    repo.commit(
        {"m/1_a.sql": ORDERS + "create materialized view m as table orders;", "r.sql": "refresh materialized view m"}
    )
    assert rules(repo.write({"m/2_b.sql": "drop materialized view m"})) == ["asset-removed None"]


def test_a_condition_may_be_spelt_the_other_way_round(repo):
    view = "create view v as select id from t where "
    repo.commit({"v.sql": view + "a > 1 and b in (1, 2) and c is not null"})
    assert rules(repo.write({"v.sql": view + "1 < a and b in (2, 1) and not c is null"})) == []
    assert rules(repo.write({"v.sql": view + "a < 1 and b in (2, 1) and not c is null"})) == ["logic-changed None"]


def test_a_changed_dataform_file_is_a_blind_spot(repo):
    report = repo.commit().write({"definitions/a.sqlx": "config {} select 1"}).check()
    assert [spot["at"]["path"] for spot in report["blind_spots"]] == ["definitions/a.sqlx"]


def test_a_row_that_a_trigger_sends_whole_has_its_columns_as_keys(repo):
    sender = function("insert into outbox (payload) values (to_jsonb(new));")
    sender += "create trigger t after insert on orders for each row execute function f();"
    repo.commit({"m/1_a.sql": ORDERS + "create table outbox (payload jsonb);" + sender})
    repo.commit({"r.sql": "select payload->>'user_id' from outbox"})
    assert rules(repo.write({"m/2_b.sql": RENAME})) == ["field-removed user_id"]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("add columns (a.zip string)", []),
        ("rename column a.city to town", ["field-removed a.city"]),
        ("drop column a.city", ["field-removed a.city"]),
    ],
)
def test_a_field_inside_a_struct_can_be_altered(repo, change, found):
    repo.commit(dialect("databricks") | {"m/1_a.sql": "create table t (a struct<city: string, no: int>)"})
    repo.commit({"r.sql": "select a.city from t"}).write({"m/2_b.sql": f"alter table t {change}"})
    assert rules(repo if found else repo.write({"n.sql": "select a.zip from t"})) == found


def test_clickhouse_may_restate_a_view_and_exchange_tables(repo):
    view = "create materialized view v to sink as select id, user_id from orders;"
    repo.commit(dialect("clickhouse") | {"m/1_a.sql": ORDERS + view, "r.sql": "select total from orders"})
    repo.write({"m/2_b.sql": "alter table v modify query select id from orders; alter table orders drop user_id"})
    assert rules(repo) == []
    repo.write({"m/3_c.sql": "create table next (id int); exchange tables orders and next"})
    assert rules(repo) == ["field-removed total"]


def test_a_detached_partition_keeps_its_columns(repo):
    repo.commit(
        {"m/1_a.sql": ORDERS + "create table old partition of orders default", "r.sql": "select user_id from old"}
    )
    assert rules(repo.write({"m/2_b.sql": "alter table orders detach partition old;" + RENAME})) == []


def test_a_routine_is_replaced_however_its_types_are_spelt(repo):
    repo.commit({"m/1_a.sql": ORDERS + function("perform user_id from orders;", "f(a citext, b orders.id%type)")})
    again = function("perform account_id from orders;", '"public"."f"("a" "ext"."citext", "b" integer)')
    assert rules(repo.write({"m/2_b.sql": RENAME + again})) == []


def test_a_dropped_function_breaks_those_who_select_from_it(repo):
    rows = "create function f(i int) returns table (a int) as $$ select 1 $$ language sql"
    repo.commit({"m/1_a.sql": rows + ";" + ORDERS, "r.sql": "select * from f(1)"})
    assert rules(repo.write({"m/2_b.sql": "drop function f(int)"})) == ["asset-removed None"]
