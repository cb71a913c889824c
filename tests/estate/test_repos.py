"""Readers in other repositories, and hops outside code."""

import json
import shutil

import pytest

from support import Repo

TABLES = "create table orders (\nid int,\nuser_id int,\nnote text);\ncreate table users (id int, email text)"
WAREHOUSE = {
    "CODEOWNERS": "* @shop/analytics",
    "dbt_project.yml": "name: warehouse",
    "models/s.yml": "sources:\n  - name: app\n    schema: public\n    tables: [{name: orders}]\nexposures:\n  - {name: board, type: dashboard, depends_on: [\"ref('mart')\"]}",
    "models/wide.sql": "select * from {{ source('app', 'orders') }}",
    "models/mart.sql": "select id, 'a secret' as s\n, user_id from {{ ref('wide') }}",
    "db.sql": "-- the same path as in the other repository",
}
BROKEN = ["error field-removed public.orders.user_id at db.sql:3 <- mart models/mart.sql:2"]


@pytest.fixture
def warehouse(tmp_path):
    return Repo(tmp_path / "warehouse").commit(WAREHOUSE)


def listing(how, warehouse):
    if how == "facts":
        assert warehouse.run("publish", "../warehouse.json").code == 0
    place = {"path": "../warehouse", "git": warehouse.root.as_uri(), "facts": "../warehouse.json"}[how]
    return f'[[repos]]\nname = "warehouse"\n{how} = "{place}"\n'


@pytest.mark.parametrize("how", ["path", "git", "facts"])
def test_a_reader_in_another_repository(how, repo, warehouse):
    repo.commit({"db.sql": TABLES, "downwind.toml": listing(how, warehouse)})
    assert repo.verdict() == []
    assert repo.edit("db.sql", "user_id", "account_id").verdict() == BROKEN
    (finding,) = repo.check()["findings"]
    (reader,) = finding["readers"]
    assert (reader["at"]["repo"], reader["owners"]) == ("warehouse", ["@shop/analytics"])
    assert reader["code"] == ", user_id from {{ ref('wide') }}"
    assert "board" in [one["name"] for one in finding["downstream"]]
    assert "warehouse/models/mart.sql:2" in repo.run("check").out
    assert repo.write({"db.sql": "create table users (id int)"}).verdict() == [
        "error asset-removed public.orders at db.sql:1 <- wide models/wide.sql:1"
    ]


@pytest.mark.parametrize("how", ["path", "facts"])
def test_a_consumer_is_checked_against_the_producer(how, repo, tmp_path):
    producer = Repo(tmp_path / "warehouse").commit({"db.sql": TABLES})
    repo.commit({"downwind.toml": listing(how, producer)}).write({"q.sql": "select nothing from orders"})
    assert repo.verdict() == ["error field-unknown public.orders.nothing at q.sql:1 <- q q.sql:1"]


def test_published_facts_hold_no_other_source(warehouse):
    warehouse.write({"models/other.sql": "select 'a private literal' as x"}).run("publish", "out/facts.json")
    text = (warehouse.root / "out/facts.json").read_text()
    assert json.loads(text)["format"] == 1
    assert "private literal" not in text


@pytest.mark.parametrize("how", ["path", "git", "facts"])
def test_a_missing_repository_is_never_a_pass(how, repo, warehouse, tmp_path):
    repo.commit({"downwind.toml": listing(how, warehouse)})
    shutil.rmtree(warehouse.root)
    (tmp_path / "warehouse.json").unlink(missing_ok=True)
    run = repo.run("check")
    assert (run.code, "`warehouse`" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "reason"), [('{"format": 99}', "newer"), ("{", "not a file from"), ('{"format": 1}', "repo")]
)
def test_facts_that_cannot_be_used(text, reason, repo):
    run = repo.commit({"downwind.toml": '[[repos]]\nname = "x"\nfacts = "x.json"', "x.json": text}).run("check")
    assert (run.code, reason in run.err) == (2, True)


def test_a_copy_that_cannot_be_refreshed_says_how_old_it_is(repo, warehouse):
    repo.commit({"db.sql": TABLES, "downwind.toml": listing("git", warehouse)}).check()
    shutil.rmtree(warehouse.root)
    assert repo.edit("db.sql", "user_id", "account_id").verdict() == BROKEN
    assert "0 minutes old" in repo.run("check").out


def test_services_of_one_name_in_two_repositories_stay_apart(repo, warehouse):
    service = {"api/go.mod": "", "api/s.sql": "create table t (a int)", "api/q.sql": "select a from t"}
    repo.commit(service | {"downwind.toml": listing("path", warehouse.commit(service))})
    assert len(repo.edit("api/s.sql", "a int", "b int").check()["findings"][0]["readers"]) == 1


COPY = '[[copies]]\nfrom = "public.*"\nto = "raw__shop__*"\n'


@pytest.mark.parametrize(
    "reader",
    [
        {"q.sql": "select user_id, _loaded_at from lake.raw__shop__orders"},
        {
            "q.sql": "select user_id from lake.raw__shop__orders",
            "lake.sql": "create table lake.raw__shop__orders (id int, user_id int)",
        },
        {
            "dbt/dbt_project.yml": "name: w",
            "dbt/models/s.yml": "sources:\n  - name: lake\n    tables: [{name: raw__shop__orders, columns: [{name: user_id}]}]",
            "dbt/models/q.sql": "select user_id from {{ source('lake', 'raw__shop__orders') }}",
        },
    ],
)
def test_a_copy_bridges_replication(reader, repo):
    repo.commit({"db.sql": TABLES, "downwind.toml": COPY} | reader)
    assert repo.edit("db.sql", "note", "memo").verdict() == []
    (line,) = repo.edit("db.sql", "user_id", "account_id").verdict()
    assert line.startswith("error field-removed public.orders.user_id at db.sql:3 <- q ")


def test_a_copied_table_that_goes(repo):
    repo.commit({"db.sql": TABLES, "downwind.toml": COPY, "q.sql": "select id from lake.raw__shop__users"})
    (line,) = repo.edit("db.sql", "table users", "table people").verdict()
    assert line == "error asset-removed public.users at db.sql:5 <- q q.sql:1"


def test_a_copy_that_joins_nothing_is_a_blind_spot(repo):
    assert "joins nothing" in repo.write({"downwind.toml": COPY}).scan()["blind_spots"][0]["reason"]


def test_a_debezium_connector_is_a_copy(repo):
    settings = {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "topic.prefix": "shop",
        "table.include.list": "public\\.orders",
        "column.exclude.list": "public.orders.note",
    }
    repo.write({"db.sql": TABLES, "register-postgres.json": json.dumps({"name": "x", "config": settings}, indent=2)})
    topics = {
        asset["id"]: [field["name"] for field in asset["fields"]]
        for asset in repo.scan()["assets"]
        if asset["kind"] == "topic"
    }
    assert list(topics) == ["kafka:shop.public.orders"]
    assert {"after.user_id", "payload.before.id"} <= set(topics["kafka:shop.public.orders"])
    assert "after.note" not in topics["kafka:shop.public.orders"]


def test_init_writes_a_config_that_works_and_proposes_copies(repo):
    readers = "select id, user_id from lake.pg_orders; select email from lake.pg_users; select zzz from other.orders"
    run = repo.commit({"db.sql": TABLES, "q.sql": readers}).run("init", "--format", "json")
    assert run.json["written"] == ["downwind.toml", ".github/workflows/downwind.yml"]
    assert [(one["from"], one["to"]) for one in run.json["copies"]] == [("shop:public.*", "lake.pg_*")]
    for line in ("[[copies]]", "from =", "to ="):
        repo.edit("downwind.toml", f"# {line}", line)
    assert not repo.edit("db.sql", "email", "mail").check()["ok"]
    assert repo.run("init", "--format", "json").json["written"] == []


def test_a_table_is_not_the_original_of_what_it_is_made_from(repo):
    repo.commit({"a.sql": "create table orders as select * from lake.orders;\nselect id, total from orders"})
    assert repo.run("init", "--format", "json").json["copies"] == []
