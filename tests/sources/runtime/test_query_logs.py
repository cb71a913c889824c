"""Readers that no repository shows, from PostgreSQL's own logs and from warehouses' exports."""

import csv
import gzip
import io
import json
import random
import tracemalloc

import pytest
from downwind.sources.runtime.literals import LONGEST_REMEMBERED, without_literals
from downwind.sources.runtime.query_logs import logged as logged_query

import peers

DDL = "create table orders (id bigint, user_id bigint, email text, total numeric, payload jsonb);"
DROP = {"db/V2__drop.sql": "alter table orders drop column user_id;"}


@pytest.fixture
def shop(repo):
    return repo.commit({"db/V1__orders.sql": DDL, ".gitignore": "logs/\n"})


def table(*rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def csvlog(sql, who="analyst", time="2030-03-01 09:00:00", severity="LOG"):
    start = f'{time}.000 UTC,"{who}","shop",7,"[local]",5f.7,1,"idle",{time} UTC,3/1,0,{severity},00000,'
    return start + '"statement: ' + sql.replace('"', '""') + '",,,,,,,,,"psql","client backend",,0\n'


def ingest(repo, text, name="log.csv", *args):
    run = repo.write({f"logs/{name}": text.encode() if isinstance(text, str) else text}).run(
        "ingest", f"logs/{name}", "--format", "json", *args
    )
    assert run.code == 0, run.err
    return run.json


def readers(repo, *args):
    return [(one["level"], [reader["name"] for reader in one["readers"]]) for one in repo.check(*args)["findings"]]


def stored(repo):
    return b"".join(path.read_bytes() for path in (repo.root / ".downwind").glob("*.sqlite*"))


@pytest.fixture(scope="module")
def logged():
    """What a real server keeps of a role that no file mentions."""
    settings = (
        "logging_collector=on log_destination=csvlog,jsonlog log_statement=all log_filename=pg log_directory=logs"
    )
    with peers.postgres_server(*settings.split()) as server:
        with server.connect() as admin:
            admin.execute(f"{DDL} create extension pg_stat_statements; create role night_owl login password 'hunter2'")
            admin.execute("grant select on orders to night_owl")
        with server.connect(server.url.replace("postgres@", "night_owl@")) as owl:
            owl.execute("select user_id, sum(total) from orders where email = 'ann@example.com'\ngroup by 1 limit 4711")
            owl.execute("select id from orders where total > %s and now() > current_date - interval '3 days'", (10,))
            with pytest.raises(Exception, match="does not exist"):
                owl.execute("select nonsense, payload from orders")
        yield server


@pytest.mark.slow
@pytest.mark.parametrize("source", ["csv", "json", "live", "export"])
def test_a_role_that_no_file_mentions_is_named(shop, logged, source):
    assert shop.write(DROP).verdict() == []
    given = {"live": logged.url}.get(source) or str(logged.folder / "data" / "logs" / f"pg.{source}")
    if source == "export":
        sql = "copy (select rolname, s.* from pg_stat_statements s join pg_roles r on r.oid = userid) to stdout csv header"
        with logged.connect() as admin, admin.cursor().copy(sql) as rows:
            given = "logs/stats.csv"
            shop.write({given: b"".join(map(bytes, rows))})
    run = shop.run("ingest", given, "--strict")
    assert run.code == 0, run.out + run.err
    assert readers(shop) == [("error", ["night_owl"])]
    scan = shop.write({"db/V2__drop.sql": None}).scan()
    assert (scan["blind_spots"], scan["faults"]) == ([], [])
    read = {
        edge["source"]["field"]
        for edge in scan["edges"]
        if edge["origin"] == "runtime" and edge["seen"]["by"] == "night_owl"
    }
    assert read == {"id", "user_id", "total", "email"}
    assert not any(secret in stored(shop) for secret in (b"ann@example", b"hunter2", b"limit 4711"))


@pytest.mark.parametrize(
    ("dialect", "sql", "kept"),
    [
        ("postgres", "select a from t where b = 'x''y' -- ann\n and c in (1, 2.5, 3e4)", "select a from t where b = $0 and c in ($0)"),
        ("postgres", r"select E'it\'s ann', $a$ann$a$, x'ff', /* ann */ t2.c3 from t2", "select $0, $0, $0, t2.c3 from t2"),
        ("postgres", "select p->>'user_id', p#>>'{a,b}', p->'ann@x.org' from t group by 1, 2", "select p->>'user_id', p#>>'{a,b}', p->$0 from t group by 1, 2"),
        ("postgres", "select a::numeric(10, 2), array['ann'], f(a, 'ann', 42) from t", "select a::numeric(10, 2), array[$0], f(a, $0, $0) from t"),
        ("postgres", "select \"it's 1\" from t where a > 'ann' and b = 'cut o", "select \"it's 1\" from t where a > $0 and b = $0"),
        ("postgres", "insert into t values (1, 'a'), (2, 'b'), ($1, $2);", "insert into t values ($0, $0)"),
        ("postgres", "select 1 from t where d > date '2030-01-01' order by a limit 5", "select $0 from t where d > date '' order by a limit $0"),
        ("bigquery", 'select json_value(p, "$.a.b") from my-pro-123.d.t where a = "ann" # ann', 'select json_value(p, "$.a.b") from my-pro-123.d.t where a = $0'),
        ("snowflake", "select p:a, p['b'], $1 from t where a = 'x\\'ann' // ann", "select p:a, p['b'], $1 from t where a = $0"),
    ],
)  # fmt: skip
def test_literals_go_and_names_stay(dialect, sql, kept):
    assert without_literals(sql, dialect) == kept


def test_evidence_reaches_a_warm_check_and_leaves_it_again(shop, store_location):
    store = ("--store", store_location)
    ingest(shop, csvlog("select id from orders"), "a.csv", *store)
    assert readers(shop.write(DROP), *store) == []
    ingest(shop, csvlog("select user_id from orders", time="2020-03-01 09:00:00"), "old.csv", *store)
    ingest(shop, csvlog("select o.user_id from orders o", "bi"), "b.csv", *store)
    assert readers(shop, *store) == [("error", ["bi"])]
    assert readers(shop) == []
    shop.write({"downwind.toml": '[evidence]\nowners = { "b*" = "@shop/bi" }'})
    assert shop.check(*store)["findings"][0]["readers"][0]["owners"] == ["@shop/bi"]
    assert readers(shop.write({"downwind.toml": '[evidence]\nignore = ["bi"]'}), *store) == [("warning", [])]


def test_a_store_that_is_not_there_is_said(shop):
    [spot] = shop.check("--store", "misspelt.sqlite")["blind_spots"]
    assert spot["near_change"]
    assert shop.run("check", "--store", f"postgresql://127.0.0.1:{peers.free_port()}/x").code == 2


@pytest.mark.parametrize(
    ("sql", "change", "found"),
    [
        ("select count(*) from orders", "drop table orders", [("error", ["analyst"])]),
        ("select * from orders", "alter table orders drop column email", [("warning", [])]),
        ("select count(*) from orders", "alter table orders drop column email", []),
        ("select sum(total) from orders", "alter table orders alter column total type text", [("error", ["analyst"])]),
        ("select id from orders where email = '42'", "alter table orders alter column email type varchar", []),
        ("update orders set email = 'x' where id = 1", "alter table orders rename column email to mail", [("error", ["analyst"])]),
        ("insert into orders (id) values (1)", "alter table orders add column c int not null", [("error", ["analyst"])]),
        ("create table mine as select email from orders", "alter table orders drop column email", [("error", ["analyst"])]),
        ("copy (select email from orders) to stdout", "alter table orders drop column email", [("error", ["analyst"])]),
        ("prepare p as select email from orders", "alter table orders drop column email", [("error", ["analyst"])]),
        ("alter table orders drop column email", "alter table orders add column c int", []),
    ],
)  # fmt: skip
def test_what_breaks_a_logged_query(shop, sql, change, found):
    ingest(shop, csvlog(sql))
    assert readers(shop.write({"db/V2__change.sql": change})) == found
    # Once it has merged, the old query is history and no fault.
    assert shop.commit().run("lint").code == 0


def test_a_query_that_the_change_rewrites_is_no_reader(shop):
    shop.commit({"reports/buyers.sql": "select user_id, total\nfrom orders\nwhere id > 5"})
    ingest(shop, csvlog("select user_id, total from orders where id > 5", "cron"))
    shop.write(DROP).edit("reports/buyers.sql", "user_id, ", "")
    report = shop.check()
    assert (report["findings"], ["reports/buyers.sql" in one["reason"] for one in report["blind_spots"]]) == (
        [],
        [True],
    )
    ingest(shop, csvlog("select user_id from orders"), "more.csv")
    assert readers(shop) == [("error", ["analyst"])]


def test_dbts_own_queries_are_no_readers(shop):
    shop.commit({
        "w/dbt_project.yml": "name: w",
        "w/models/s.yml": "sources: [{name: public, tables: [{name: orders}]}]",
        "w/models/buyers.sql": "select user_id, id from {{ source('public', 'orders') }}",
    })  # fmt: skip
    sql = '/* {"app": "dbt", "node_id": "model.w.buyers"} */ create table "shop"."x"."buyers__dbt_tmp" as (select user_id from "shop"."public"."orders")'
    ingest(shop, csvlog(sql, "transformer"))
    assert readers(shop.write(DROP | {"w/models/buyers.sql": None})) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("snowflake.csv", table(
            ("QUERY_ID", "QUERY_TEXT", "DATABASE_NAME", "SCHEMA_NAME", "USER_NAME", "EXECUTION_STATUS", "START_TIME"),
            ("1", 'SELECT "USER_ID"\nFROM ORDERS', "SHOP", "PUBLIC", "KIM", "SUCCESS", "2030-03-01 01:00:00.000 -0800"),
            ("2", "SELECT USER_ID FROM ORDERS", "SHOP", "PUBLIC", "TYPO", "FAIL", "2030-03-01 01:00:00.000 -0800"),
        )),
        ("bigquery.json", json.dumps([
            {"user_email": "KIM", "creation_time": "2030-03-01 09:00:00", "query": "select user_id from `p-1.public.orders`", "error_result": None},
            {"user_email": "TYPO", "creation_time": "1.8985860E9", "query": "select user_id from public.orders", "error_result": {"reason": "x"}},
            {"user_email": "LOADER", "creation_time": "2030-03-01 09:00:00"},
        ], indent=2)),
    ],
)  # fmt: skip
def test_warehouses_exports(shop, name, text):
    for _ in range(2):
        assert ingest(shop, gzip.compress(text.encode("utf-16")), name)["blind_spots"] == []
    [edge] = shop.scan()["edges"]
    assert edge["seen"] | {"source": ""} == {
        "by": "KIM",
        "first": "2030-03-01T09:00:00Z",
        "last": "2030-03-01T09:00:00Z",
        "count": 1,
        "source": "",
    }
    assert readers(shop.write(DROP)) == [("error", ["KIM"])]


def test_running_totals_count_only_what_is_new(shop, monkeypatch):
    for day, calls in ((1, 10), (2, 10), (3, 15), (4, 15)):
        monkeypatch.setenv("DOWNWIND_NOW", f"2030-03-0{day}T00:00:00Z")
        ingest(shop, table(("usename", "query", "calls"), ("bi", "select id from orders limit $1", calls)))
    [edge] = shop.scan()["edges"]
    assert (edge["seen"]["count"], edge["seen"]["last"]) == (15, "2030-03-03T00:00:00Z")


def test_a_bad_line_is_reported_and_the_rest_is_kept(shop):
    cut = csvlog("select email from orders")[:110] + "\n"
    found = ingest(
        shop, csvlog("select id\nfrom orders") + "garbage\n" + cut + csvlog("select total from orders") + cut
    )
    assert [one["at"]["line"] for one in found["blind_spots"]] == [3, 4, 6]
    assert shop.edges() == {"orders.id > analyst", "orders.total > analyst"}
    assert shop.run("ingest", "logs/log.csv", "--strict").code == 1


def test_a_query_that_cannot_be_read_is_a_blind_spot_where_it_matters(shop):
    ingest(shop, csvlog("select user_id from orders where (((("))
    assert [one["near_change"] for one in shop.write(DROP).check()["blind_spots"]] == [True]


@pytest.mark.parametrize(
    "text", ["a,b\n1,2\n", "2030-03-01 09:00:00.000 UTC [7] LOG:  statement: select 1\n", '{"a": 1}\n', "\x00\x01\x02"]
)
def test_what_is_no_evidence_is_refused(shop, text):
    run = shop.write({"x.log": text.encode()}).run("ingest", "x.log")
    assert (run.code, "x.log: " in run.err) == (2, True)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_log(shop):
    def peak(count):
        shop.write({"logs/big.csv": "".join(csvlog(f"select id from orders where id = {n}") for n in range(count))})
        tracemalloc.start()
        assert shop.run("ingest", "logs/big.csv", "--format", "json").json["counts"]["queries"] == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(10_000) < peak(1000) + 200_000


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "bigquery", "mysql"])
def test_the_quick_way_takes_out_the_same_literals(dialect):
    chance = random.Random(1)
    words = [
        "=",
        "= ",
        " ",
        "a",
        "'",
        "'x=1'",
        '"',
        '"q=2"',
        "`",
        "1",
        "2.5",
        "e",
        "E",
        "$",
        "$1",
        "$$",
        "--",
        "/*",
        "*/",
    ]
    words += ["\n", "\\", "->>", ",", "(", ")", ";", "#", "//", " in ", "date ", ".", "-"]
    for _ in range(3000):
        sql = "".join(chance.choices(words, k=chance.randint(0, 9)))
        assert without_literals(sql, dialect) == without_literals(" " * LONGEST_REMEMBERED + sql, dialect), sql


def test_ordinary_text_does_not_make_a_pattern_run_for_ever():
    queries = [
        "select concat(email, '" + "word, " * 25 + "!') from orders",
        "select id from orders order by " + "id, " * 40 + "round(total, 1)",
        "create table a (b int); " * 20_000,
        "select total from orders " + "/* " * 100_000,
    ]
    assert [bool(logged_query("ann", sql, "postgres")) for sql in queries] == [True, True, False, True]


_ALCHEMY = """
    from sqlalchemy import Column, Integer, Text
    from sqlalchemy.orm import declarative_base

    class Order(declarative_base()):
        __tablename__ = "orders"
        id = Column(Integer, primary_key=True)
        user_id = Column(Integer)
        email = Column(Text)
"""
_DJANGO = """
    from django.db import models

    class Order(models.Model):
        user_id = models.IntegerField(null=True)
        email = models.TextField(null=True)

        class Meta:
            db_table = "orders"
"""
_MIGRATION = """
    from django.db import migrations, models

    class Migration(migrations.Migration):
        dependencies = {}
        operations = [migrations.{}]
"""
_FIELDS = '[("id", models.AutoField(primary_key=True)), ("user_id", models.IntegerField(null=True)), ("email", models.TextField(null=True))]'


@pytest.mark.parametrize(
    ("base", "migration"),
    [
        ({"app/models.py": _ALCHEMY, "db/V1__a.sql": "create table orders (id int primary key, user_id int, email text)"}, DROP),
        ({"app/models.py": _ALCHEMY}, {}),
        (
            {"app/models.py": _DJANGO, "app/migrations/0001_a.py": _MIGRATION.format([], f'CreateModel("Order", {_FIELDS}, options={{"db_table": "orders"}})')},
            {"app/migrations/0002_b.py": _MIGRATION.format([("app", "0001_a")], 'RemoveField("order", "user_id")')},
        ),
    ],
    ids=["sql", "none", "django"],
)  # fmt: skip
def test_what_an_applications_own_mapper_ran_is_no_reader(repo, base, migration):
    repo.commit(base | {".gitignore": "logs/\n"})
    log = csvlog("insert into orders (user_id, email) values (1, 'a')", "web") + csvlog(
        "select user_id from orders", "web"
    )
    ingest(repo, log + csvlog("select o.id, o.user_id, o.email from orders o", "replica"))
    model = "".join(line for line in base["app/models.py"].splitlines(keepends=True) if "user_id" not in line)
    report = repo.write({"app/models.py": model} | migration).check()
    assert report["findings"] == []
    assert sorted(spot["reason"].split("`")[1] for spot in report["blind_spots"]) == ["replica", "web"]
    ingest(repo, csvlog("insert into copies (a) select user_id from orders", "etl"), "more.csv")
    assert readers(repo) == [("error", ["etl"])]


def test_only_a_status_that_says_so_is_a_failure(shop):
    rows = [
        ("ann", "FINISHED", "0"),
        ("bo", "succeeded", "\\N"),
        ("cy", "FAILED_WITH_ERROR", ""),
        ("di", "DONE", "904"),
    ]
    rows = [("select user_id from orders", "2030-03-01", *row) for row in rows]
    ingest(shop, table(("query", "start_time", "user", "execution_status", "error_code"), *rows))
    ingest(shop, table(("rolname", "query", "calls"), ("ed", "select user_id from orders", "1.2E+07")), "totals.csv")
    assert readers(shop.write(DROP)) == [("error", ["ann", "bo", "ed"])]
