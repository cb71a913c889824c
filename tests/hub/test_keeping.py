"""What a hub shows of waivers and of repositories that are gone, and what it prunes."""

import gzip
import json
from datetime import UTC, date, datetime, timedelta

import msgspec
from downwind.model.formats.evidence import Logged, Node, Result
from downwind.store import evidence, incidents, runs
from downwind.store import hub as kept
from downwind.store.database import Store

import hubs
from operating import HEAD
from relays import wait_until
from support import Repo

CONTRACT = HEAD.format("{0}") + "schema: [{{name: {0}, properties: [{{name: id, required: true}}]}}]"
NOW = datetime(2030, 3, 1, tzinfo=UTC)


def failing(hub, folder, table, monkeypatch):
    """A repository whose table fails its test and another tool's, has an incident, and is loaded by a failing job."""
    files = {"db.sql": f"create table {table} (id int)", "t.odcs.yaml": CONTRACT.format(table), "t.csv": "id,a\n,1\n"}
    repo, token = Repo(folder).commit(files), hub.token(folder.name, "--publish", folder.name)
    monkeypatch.setenv("DOWNWIND_HUB", hub.url)
    monkeypatch.setenv("DOWNWIND_TOKEN", token)
    commands = "publish", "test t.odcs.yaml --data t.csv", f"incident {table} --unsafe --by ann", "publish --results"
    assert [repo.run(*command.split()).code for command in commands] == [0, 1, 0, 0]
    dataset = {"namespace": "postgres://db", "name": f"shop.public.{table}"}
    tested = dataset | {"facets": {"dataQualityAssertions": {"assertions": [{"assertion": "a", "success": False}]}}}
    event = {"eventTime": "2024-03-01T09:00:00Z", "eventType": "FAIL", "run": {"runId": table}}
    event |= {"job": {"namespace": "airflow", "name": table}, "inputs": [tested], "outputs": [dataset]}
    hub.ok("POST /api/v1/lineage", event, token)
    return repo


def test_a_deleted_repository_takes_its_failures_with_it(store_location, tmp_path, monkeypatch):
    with hubs.running(store_location, tmp_path) as hub:
        admin = hub.token("root", "--admin")

        def first_screen():
            return json.dumps(hub.ok("GET /api/v1/status", token=admin))

        failing(hub, tmp_path / "shop", "orders", monkeypatch)
        gone = failing(hub, tmp_path / "legacy", "carts", monkeypatch)
        before = hub.ok("GET /api/v1/status", token=admin)["causes"]
        hub.ok("DELETE /api/v1/repos/legacy/facts", token=admin)
        assert "carts" not in first_screen() and len(before) == 2
        assert hub.ok("GET /api/v1/status", token=admin)["causes"] == [one for one in before if "orders" in str(one)]
        assert [one["state"] for one in hub.ok("GET /api/v1/incidents", token=admin)["incidents"]] == ["open", "closed"]
        assert len(hub.ok("GET /api/v1/runs", token=admin)["runs"]) == 2
        assert gone.run("publish").code == 0 and "carts" in first_screen()
        assert gone.commit({"t.odcs.yaml": None}).run("publish").code == 0 and "carts" not in first_screen()


def test_the_map_has_each_repositorys_waivers(hub, tmp_path):
    for name in ("shop", "legacy"):
        waiver = f"{{rule: field-removed, asset: orders, reason: {name} moves, by: ann, expires: {date.today()}}}"
        files = {"db.sql": "create table orders (id int)", "downwind-waivers.yaml": f"waivers: [{waiver}] # hunter"}
        assert Repo(tmp_path / name).commit(files).run("publish", hub.url).code == 0
    catalog = json.loads(hubs.packs(hub.ask("GET /map").body.decode())[0])
    assert sorted((one["id"], one["what"], len(one["assets"])) for one in catalog["log"]) == [
        ("legacy:public.orders", "`field-removed` is waived: legacy moves", 1),
        ("shop:public.orders", "`field-removed` is waived: shop moves", 1),
    ]
    assert b"hunter" not in hub.ask("GET /api/v1/facts").body


def test_facts_that_an_earlier_release_stored_are_served_redacted(hub, tmp_path):
    line = 'pd.read_sql("select total from orders", "postgresql://etl:hunter@db/x")'
    assert Repo(tmp_path / "jobs").commit({"a.py": f"import pandas as pd\n{line}"}).run("publish", hub.url).code == 0
    facts = hub.ok("GET /api/v1/repos/jobs/facts") | {"redacted": False, "lines": {"a.py": {"2": line}}}
    with Store(hub.store) as store:
        about = msgspec.structs.replace(kept.publications(store)[0], digest="old")
        kept.keep_facts(store, about, gzip.compress(json.dumps(facts).encode()))
    shown = [hub.ask(f"GET /api/v1/{path}").body.decode() for path in ("facts", "repos/jobs/facts")]
    for text in (*shown, "".join(hubs.packs(hub.ask("GET /map").body.decode()))):
        assert "select total from orders" in text and "hunter" not in text


def test_retention_loses_nothing_that_is_current(store_location, tmp_path):
    def ago(days):
        return NOW - timedelta(days=days)

    failed = (runs.Outcome("required", "schema", "failed"),)
    with hubs.running(store_location, tmp_path, DOWNWIND_NOW=ago(900).isoformat()) as hub:
        hub.ok("PUT /api/v1/repos/shop/facts", {"format": 1, "repo": "shop", "published_at": ago(900).isoformat()})
        for fields in ((), (("a", "int", 0),), (("b", "int", 0),)):
            hub.register("orders", hubs.record(*fields))
        token = hub.token("root", "--admin")
    with Store(store_location) as store:
        for days, outcomes in ((800, ()), (700, ()), (600, failed), (420, failed), (10, failed)):
            runs.record(store, runs.Run(contract="c", version="1", object="o", at=ago(days), rows=1, outcomes=outcomes))
        runs.record(store, runs.Run(contract="idle", version="1", object="o", at=ago(800), rows=1, outcomes=failed))
        incidents.save(store, incidents.Incident(asset="a", opened_at=ago(30), owner="ann", review=NOW.date()))
        evidence.add_results(
            store, [Result(Node("table", "t"), "test", "n", ago(days), False) for days in (800, 700, 600)]
        )
        calls = [
            (sql, evidence.Calls(ago(days), ago(days), 1, "log")) for sql, days in (("a", 800), ("b", 510), ("c", 500))
        ]
        evidence.add_queries(store, [(Logged("ann", f"select {sql}", "postgres"), one) for sql, one in calls])
        counted = evidence.queries(store, NOW, 35)
        with hubs.running(store_location, tmp_path, DOWNWIND_NOW=NOW.isoformat()) as hub:
            wait_until(lambda: kept.last_write(store, "prune"))
            log = hub.ok("GET /api/v1/log", token=token)["writes"]
            assert log[0]["detail"] == "2 writes, 2 runs, 1 results, 1 days of queries"
            assert [one["action"] for one in log[1:]] == ["create-token", "register", "publish"]
            assert hub.ok("GET /subjects/orders/versions", token=token) == [1, 2, 3]
            assert hub.ok("GET /api/v1/repos/shop/facts", token=token)["repo"] == "shop"
        assert sorted((NOW - one.at).days for one in runs.history(store)) == [10, 420, 700, 800]
        assert [(NOW - one.at).days for one in evidence.results(store)[0]] == [800, 600]
        assert len(incidents.incidents(store, only_open=True)) == 1
        assert evidence.queries(store, NOW, 35) == counted and len(counted) == 2
