"""Many contracts in one run, contracts on their copies, and a database's catalog."""

import duckdb
import pytest
from downwind.store import runs
from downwind.store.database import Store

from support import downwind


def contract(name, columns="{name: id, logicalType: integer, primaryKey: true}", more=""):
    head = f"apiVersion: v3.2.0\nkind: DataContract\nid: {name}\nversion: 1.0.0\n"
    return f"{head}{more}schema:\n- name: {name}\n  properties: [{columns}]\n"


def database(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


def test_one_bad_contract_stops_no_other(repo):
    in_sql = (
        "{name: id, logicalType: integer, quality: [{type: sql, query: 'select count(*) from {object}', mustBe: 1}]}"
    )
    repo.write(
        {
            "contracts/a.odcs.yaml": contract("a", in_sql),
            "contracts/b.odcs.yaml": "kind: [",
            "contracts/deep/c.yml": contract("c"),
            "contracts/d.odcs.yaml": contract("d"),
            "contracts/e.odcs.yaml": contract("e", more="status: retired\n"),
            "contracts/other.yaml": "a: 1",
            "data/a.csv": "id\n1\n",
            "data/c.csv": "id\n1\n1\n",
            "data/z.csv": "id\n1\n",
        }
    )
    run = repo.run("test", "contracts", "--data", "data", "--format", "json", "--store", "runs.sqlite")
    assert (run.code, run.json["ok"], [one["at"]["path"] for one in run.json["untested"]]) == (
        2,
        False,
        ["contracts/b.odcs.yaml"],
    )
    assert {(one["asset"], one["check"]) for one in run.json["findings"]} == {
        ("contract:c", "primaryKey"),
        ("contract:d", "present"),
    }
    assert run.json["notes"] == [
        "contracts/e.odcs.yaml is retired, and is skipped",
        "no object is named after data/z.csv, so that is skipped",
    ]
    with Store(repo.root / "runs.sqlite") as store:
        assert sorted(one.contract for one in runs.history(store)) == ["a", "c", "d"]
    run = repo.run("test", "contracts/a.odcs.yaml", "contracts/deep", "--data", "data")
    assert (run.code, "3 rows of 2 contracts" in run.out) == (1, True)
    run = repo.run("test", "contracts/a.odcs.yaml", "contracts/deep", "--data", "data/a.csv")
    assert (run.code, "is not named after c" in run.out) == (2, True)
    assert "holds no contract" in repo.run("test", "data").err


@pytest.mark.parametrize("code", [{"db/V1__a.sql": "create table orders (id serial primary key);"}, {}])
def test_a_contract_is_tested_on_its_copy(repo, code):
    config = '[[copies]]\nfrom = "public.*"\nto = "raw.shop_*"\n'
    repo.write(code | {"downwind.toml": config, "orders.odcs.yaml": contract("orders")})
    mart = "create table orders as select 1 as id;"
    database(repo.root / "shop.duckdb", mart)
    database(
        repo.root / "wh.duckdb",
        f"{mart} create schema raw; create table raw.shop_orders as select 1 as id, 1 as _synced from range(2)",
    )
    result = repo.run("test", ".", "--data", "wh.duckdb", "--format", "json").json
    assert ([one["rule"] for one in result["findings"]], "on its copy `shop_orders`" in result["notes"][0]) == (
        ["data-duplicate"],
        True,
    )
    assert repo.run("test", ".", "--data", "shop.duckdb").code == 0


SOURCES = "sources: [{name: vendor, tables: [{name: clicks, columns: [{name: id}, {name: gone}]}]}]"


def test_a_catalog_gives_sources_their_columns(repo):
    repo.write(
        {
            "dbt/dbt_project.yml": "name: shop",
            "dbt/models/sources.yml": SOURCES,
            "dbt/models/stg.sql": "select * from {{ source('vendor', 'clicks') }}",
            "reports/paid.sql": "select amount, missing from vendor.bills",
        }
    )
    repo.commit()
    tables = "create table vendor.clicks (id bigint not null, url text); create table vendor.bills (amount decimal(9, 2), due date)"
    database(repo.root / "wh.duckdb", f"create schema vendor; {tables}")
    assert repo.run("ingest", "wh.duckdb", "--format", "json").json["counts"]["tables"] == 2
    fields = {
        one["name"]: {it["name"]: it["type"] for it in one["fields"]}
        for one in repo.run("scan", "--format", "json").json["assets"]
    }
    assert (fields["vendor.clicks"]["url"], fields["stg"]["url"], fields["vendor.bills"]["due"]) == (
        "varchar",
        "varchar",
        "date",
    )
    drift = repo.run("status", "--format", "json").json["drift"]
    assert sorted((one["field"], one["kind"], one["at"]["path"]) for one in drift) == [
        ("gone", "column-missing", "dbt/models/sources.yml"),
        ("missing", "column-missing", "reports/paid.sql"),
    ]


def test_a_catalog_does_not_hide_that_a_table_was_dropped(repo):
    repo.write({"db/schema.sql": "create table a (id int); create table b (id int);", "q.sql": "select id from b"})
    repo.commit()
    database(repo.root / "db.duckdb", "create table a (id int); create table b (id int);")
    assert repo.run("ingest", "db.duckdb").code == 0
    repo.write({"db/schema.sql": "create table a (id int);"})
    assert repo.run("check", "--base", "HEAD").code == 1


@pytest.mark.parametrize("kind", ["postgres", "mysql"])
def test_status_reports_drift(repo, request, kind):
    same = "create table users (id bigint primary key, paid boolean, name varchar(9), more json, rate decimal(5, 2))"
    ours = "create table orders (id int not null, code varchar(9), note text not null, total int, lost int)"
    theirs = "create table orders (id int not null, code varchar(5), note text, total date, added int)"
    columns = "{name: id, logicalType: string}, {name: total, logicalType: date}, {name: other}"
    repo.write(
        {
            "db/schema.sql": f"{same}; {ours}; create table later (id int);",
            "orders.odcs.yaml": contract("orders", columns),
        }
    )
    if kind == "mysql":
        server = request.getfixturevalue("mysql")
        url = server.url(schema := server.schema())
        for sql in (f"use {schema}", same, theirs):
            server.run(sql)
    else:
        with request.getfixturevalue("postgres_server").connect(url := request.getfixturevalue("postgres_url")) as db:
            db.execute(f"{same}; {theirs}")
    for _ in range(2):
        assert "2 tables" in repo.run("ingest", url).out
    run = repo.run("status", "--strict", "--format", "json")
    assert run.code == 1
    assert {(one["side"], one["field"], one["kind"]) for one in run.json["drift"]} == {
        ("code", None, "table-missing"), ("code", "code", "type"), ("code", "note", "nullable"), ("code", "total", "type"),
        ("code", "lost", "column-missing"), ("code", "added", "column-extra"),
        ("contract", "id", "type"), ("contract", "other", "column-missing"),
    }  # fmt: skip
    assert "code: varchar(9)" in repo.run("status").out


@pytest.mark.parametrize("engine", ["clickhouse", "snowflake", "bigquery", "redshift"], indirect=True)
def test_each_warehouse_has_a_catalog(engine):
    _, url = engine.load(orders={"id": [1], "name": ["a"]}, users={"id": [1]})
    (engine.folder / "orders.odcs.yaml").write_text(
        contract("orders", "{name: id, logicalType: integer}, {name: name, logicalType: date}")
    )
    run = downwind("ingest", url, "-C", engine.folder)
    assert (run.code, "2 tables" in run.out, "hunter2" in run.out) == (0, True, False), run.err
    drift = downwind("status", "--format", "json", "-C", engine.folder).json["drift"]
    assert [(one["field"], one["kind"]) for one in drift] == [("name", "type")]
