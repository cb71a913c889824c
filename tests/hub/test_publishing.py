"""Repositories that meet only in a hub."""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from downwind.repo import http
from downwind.repo.hub_client import is_named

import hubs
from hubs import record
from support import Repo, downwind

TABLE = {"db/V1__orders.sql": "create table orders (id bigint, user_id bigint, total numeric);\n"}
REPORT = {
    "CODEOWNERS": "* @shop/finance\n",
    "revenue.sql": "select sum(total) as revenue,\n  user_id\nfrom orders group by 2\n",
}
RENAME = {"db/V2__rename.sql": "alter table orders rename column user_id to account_id;\n"}
CONTRACT = """
    apiVersion: v3.1.0
    kind: DataContract
    id: orders
    version: 1.0.0
    status: active
    servers: [{server: live, type: kafka, host: broker, format: json}]
    schema:
      - name: orders.placed
        physicalType: topic
        properties:
          - {name: id, logicalType: string, required: true}
"""
PRODUCER = 'from kafka import KafkaProducer\nKafkaProducer().send("orders.placed", {"id": 1})\n'
CONSUMER = """
    import json
    from kafka import KafkaConsumer

    for message in KafkaConsumer("orders.placed"):
        print(json.loads(message.value)["id"])
"""


def listing(url):
    return {"downwind.toml": f'[[repos]]\nname = "hub"\nfacts = "{url}"\n'}


def publish(repo, *args):
    run = repo.run("publish", *args, "--format", "json")
    assert run.code == 0, run.err
    return run.json


def notices(repo):
    return [spot["reason"] for spot in repo.check()["blind_spots"] if spot["near_change"]]


@pytest.fixture
def finance(tmp_path):
    return Repo(tmp_path / "finance").commit(REPORT)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(http, "_WAITS", ())


def test_a_rename_fails_with_the_other_repositorys_line_and_owner(store_location, tmp_path, repo, finance, monkeypatch):
    with hubs.running(store_location, tmp_path) as hub:
        repo.commit(TABLE | listing(hub.url))
        monkeypatch.setenv("DOWNWIND_HUB", hub.url)
        for one in (finance, repo):
            monkeypatch.setenv("DOWNWIND_TOKEN", token := hub.token(one.root.name, "--publish", one.root.name))
            publish(one)
        finance.root.rename(tmp_path / "out of sight")
        assert repo.verdict() == []
        [finding] = repo.write(RENAME).check()["findings"]
        [reader] = finding["readers"]
        assert (finding["rule"], finding["level"], reader["owners"]) == ("field-removed", "error", ["@shop/finance"])
        assert (reader["at"], reader["code"]) == ({"repo": "finance", "path": "revenue.sql", "line": 2}, "user_id")
        assert [one["name"] for one in hub.ok("GET /api/v1/impact?name=orders.user_id", token=token)["assets"]] == [
            "revenue"
        ]
        assert [one["name"] for one in hub.ok("GET /api/v1/trace?name=revenue", token=token)["assets"]] == [
            "public.orders"
        ]


def test_a_new_publication_replaces_the_old_and_a_bad_one_changes_nothing(hub, repo, finance):
    repo.commit(TABLE | listing(hub.url)).write(RENAME)
    assert notices(repo) == ["no other repository has published to `hub`, so no reader is seen there"]
    publish(finance, hub.url)
    good = hub.ok("GET /api/v1/repos/finance/facts")
    for bad, status in (({"edges": [1]}, 422), ({"format": 99}, 422), ({"published_at": "2001-01-01T00:00:00Z"}, 409)):
        assert hub.ask("PUT /api/v1/repos/finance/facts", good | {"edges": []} | bad).status == status
    assert not repo.check()["ok"]
    publish(finance.commit({"revenue.sql": "select total from orders\n"}), hub.url)
    assert repo.check()["ok"]
    hub.ok("DELETE /api/v1/repos/finance/facts")
    assert hub.ok("GET /api/v1/graph")["assets"] == []


def test_stale_facts_are_flagged_and_still_count(hub, repo, finance, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2020-01-01T00:00:00Z")
    publish(finance, hub.url)
    assert notices(repo.commit(TABLE | listing(hub.url))) == []
    monkeypatch.setenv("DOWNWIND_NOW", "2020-01-21T00:00:00Z")
    assert notices(repo) == ["the facts of `finance` are stale: it last published 20 days ago"]
    assert not repo.write(RENAME).check()["ok"]
    assert hub.ok("GET /api/v1/repos")["repos"][0]["stale"]
    assert 'downwind_hub_facts_stale{repo="finance"} 1\n' in hub.ask("GET /metrics").body.decode()


def test_a_hub_that_is_down_or_refuses_is_never_a_silent_pass(hub, repo, finance, tmp_path):
    publish(finance, hub.url)
    assert not repo.commit(TABLE | listing(hub.url)).write(RENAME).check()["ok"]
    hub.token("first", "--admin")
    run = repo.run("check")
    assert run.code == 2 and "Set DOWNWIND_TOKEN" in run.err
    hub.process.kill()
    hub.process.join()
    assert not repo.check()["ok"] and "could not be refreshed" in notices(repo)[0]
    for run in (Repo(tmp_path / "new").commit(listing(hub.url)).run("check"), finance.run("publish", hub.url)):
        assert run.code == 2 and "cannot be reached" in run.err


def test_services_of_one_name_stay_apart(hub, tmp_path):
    for name in ("b", "a"):
        files = {"api/pyproject.toml": "", "api/V1__users.sql": f"create table users ({name} int);"}
        publish(Repo(tmp_path / name).commit(files), hub.url)
    found = {one["id"]: [field["name"] for field in one["fields"]] for one in hub.ok("GET /api/v1/graph")["assets"]}
    assert found == {"api:public.users": ["b"], "a/api:public.users": ["a"]}
    second = Repo(tmp_path / "a")
    second.run("incident", "users", "--unsafe", "--by", "a")
    publish(second, hub.url, "--results")
    assert [one["asset"] for one in hub.ok("GET /api/v1/incidents")["incidents"]] == ["a/api:public.users"]


def test_a_key_is_followed_through_three_repositories(hub, tmp_path):
    assert downwind("demo", tmp_path / "whole").code == 0
    whole, repos = Repo(tmp_path / "whole"), {}
    renamed = (whole.root / "checkout/checkout/events.py").read_bytes()
    whole.git("checkout", ".")
    for name in ("checkout", "loader", "warehouse"):
        shutil.copytree(whole.root / name, tmp_path / name)
        repos[name] = Repo(tmp_path / name).commit({"CODEOWNERS": f"* @shop/{name}"} | listing(hub.url))
        publish(repos[name], hub.url)
    assert repos["checkout"].verdict() == []
    [finding] = repos["checkout"].write({"checkout/events.py": renamed}).check()["findings"]
    assert [(one["name"], one["owners"], one["effect"]) for one in finding["readers"]] == [
        ("stg_checkouts", ["@shop/warehouse"], "null")
    ]
    assert "user_id" in finding["readers"][0]["code"] and "attribution" in [
        one["name"] for one in finding["downstream"]
    ]


@contextmanager
def stand_in(status, body=b"", **headers):
    """A server that gives one answer, and the Authorization of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def test_the_token_goes_only_where_the_environment_says(repo, finance, monkeypatch):
    publish(finance, "facts.json")
    monkeypatch.setenv("DOWNWIND_TOKEN", "secret")
    with (
        stand_in(200, (finance.root / "facts.json").read_bytes()) as (other, seen),
        stand_in(307, Location=f"{other}/facts.json") as (named, given),
    ):
        monkeypatch.setenv("DOWNWIND_HUB", named)
        assert not repo.commit(TABLE | listing(f"{other}/facts.json")).write(RENAME).check()["ok"]
        run = repo.write(listing(named)).run("check")
        assert run.code == 2 and "a redirect is never followed" in run.err
        assert (seen, given) == ([None], ["Bearer secret"])


def test_what_lies_under_the_named_hub(monkeypatch):
    monkeypatch.setenv("DOWNWIND_HUB", "https://hub.test/dw/")
    assert is_named("https://HUB.test:443/dw/api/v1/facts")
    others = "http://hub.test/dw/a https://hub.test:1/dw/a https://hub.test.other.test/dw/a https://hub.test/dwx/a"
    others += " https://hub.test@other.test/dw/a https://hub.test/dw/../a https://hub.test/dw/%2e%2e/a"
    assert not any(map(is_named, others.split()))


def test_a_contract_is_a_subject_and_a_refusal_names_the_readers(hub, repo, finance):
    publish(
        finance.commit({"worker.py": CONSUMER, "needs.odcs.yaml": CONTRACT.replace("id: orders", "id: needs")}), hub.url
    )
    assert hub.ok("GET /subjects") == []
    repo.commit({"orders.odcs.yaml": CONTRACT})
    for _ in range(2):
        assert publish(repo, hub.url)["subjects"] == {"orders.placed": 1, "orders.placed-value": 1}
    assert hub.ok("GET /config/orders.placed")["compatibilityLevel"] == "FULL_TRANSITIVE"
    twin = publish(repo.commit({"twin.odcs.yaml": CONTRACT.replace("id: orders", "id: twin")}), hub.url)
    assert twin["warnings"][0].endswith("That is the subject of orders.odcs.yaml.")
    repo.write({"twin.odcs.yaml": None})
    changed = {"type": "object", "properties": {"id": {"type": "integer"}}}
    for subject in ("orders.placed", "orders.placed-value"):
        message = hub.register(subject, changed, "JSON").json["message"]
        assert "Example record: {" in message and "worker.py (finance/worker.py:5, @shop/finance)" in message
        assert "finance/needs.odcs.yaml" in message and "shop/orders.odcs.yaml" not in message
    broken = publish(repo.edit("orders.odcs.yaml", "string", "integer").commit(), hub.url)
    assert broken["subjects"] == {} and "A new major version" in broken["warnings"][0]
    assert publish(repo.edit("orders.odcs.yaml", "1.0.0", "2.0.0").commit(), hub.url)["subjects"] == {
        "orders.placed": 2
    }
    assert hub.ok("GET /subjects/orders.placed/versions") == [2]


def test_results_and_incidents(hub, repo, finance):
    contract = CONTRACT.replace("orders.placed", "orders").replace("topic", "table").replace("servers", "#")
    repo.commit(TABLE | {"orders.odcs.yaml": contract, "orders.csv": "id,total\n,1\n"})
    assert publish(repo, hub.url)["subjects"] == {"shop.orders": 1}
    publish(finance, hub.url)
    assert repo.run("publish", hub.url, "--results").code == 2
    assert repo.run("test", "orders.odcs.yaml", "--data", "orders.csv").code == 1
    assert repo.run("incident", "orders", "--unsafe", "--by", "shop").code == 0
    for _ in range(2):
        assert publish(repo, hub.url, "--results")["counts"] == {"runs": 1, "incidents": 1}
    [cause] = hub.ok("GET /api/v1/status")["causes"]
    assert cause["state"] == "unsafe" and "revenue" in json.dumps(cause)
    assert 'downwind_contract_ok{contract="orders",object="orders"} 0' in hub.ask("GET /metrics").body.decode()
    assert repo.run("incident", "orders", "--close", "--reason", "reloaded", "--by", "shop").code == 0
    publish(repo, hub.url, "--results")
    assert [one["state"] for one in hub.ok("GET /api/v1/incidents")["incidents"]] == ["closed"]
    [run] = hub.ok("GET /api/v1/runs")["runs"]
    token = hub.token("f", "--publish", "finance")
    opened = {"opened_at": run["at"], "owner": "f", "review": "2030-01-01", "unsafe": True}
    sent = {
        "runs": [run | {"rows": 5}, run | {"contract": "mine"}, run | {"contract": "mine", "asset": "revenue"}],
        "incidents": [opened | {"asset": "shop:public.orders"}, opened | {"asset": "finance:revenue"}],
    }
    kept = hub.ok("POST /api/v1/repos/finance/results", sent, token)
    assert (kept["runs"], kept["incidents"]) == (1, 1)
    assert [warning.count("`shop`") for warning in kept["warnings"]] == [1, 1, 1]


@pytest.fixture
def hub_on_each_store(store_location, tmp_path):
    with hubs.running(store_location, tmp_path) as hub:
        yield hub


def test_a_token_speaks_only_for_its_own_jobs_and_assets(hub_on_each_store, repo):
    hub = hub_on_each_store

    def post(token, job, output, **more):
        event = {"eventTime": "2024-03-01T09:00:00Z", "eventType": "FAIL", "run": {"runId": "1"}}
        event |= {"job": {"namespace": "airflow", "name": job}, "inputs": [orders], "outputs": [output]}
        return hub.ask("POST /api/v1/lineage", event | more, token).status

    orders, lake = {"namespace": "postgres://db", "name": "shop.public.orders"}, {"namespace": "s3://a", "name": "b"}
    publish(repo.commit(TABLE), hub.url)
    own, other = hub.token("s", "--publish", "shop"), hub.token("f", "--publish", "finance")
    scheduler, admin = hub.token("p", "--publish", "platform", "--scheduler"), hub.token("a", "--admin")
    linked = lake | {"facets": {"symlinks": {"identifiers": [orders | {"type": "TABLE"}]}}}
    tested = orders | {"facets": {"dataQualityAssertions": {"assertions": [{"assertion": "a", "success": False}]}}}
    assert [post(other, "load", orders), post(other, "load", linked), post(other, "load", lake, inputs=[tested])] == [
        403
    ] * 3
    assert [post(own, "load", orders), post(scheduler, "dbt", orders), post(other, "export", lake)] == [200] * 3
    assert [post(own, "export", lake), post(scheduler, "export", lake)] == [403] * 2
    assert "file:s3://a/b" in json.dumps(hub.ok("GET /api/v1/status", token=admin))
    assert hub.ok("DELETE /api/v1/lineage?namespace=airflow&name=export", token=admin)["events"] == 1
    assert "file:s3://a/b" not in json.dumps(hub.ok("GET /api/v1/status", token=admin))
    assert post(own, "export", lake) == 200


def test_an_answer_that_is_cut_short_is_not_kept(repo, finance):
    publish(finance, "facts.json")
    whole = (finance.root / "facts.json").read_bytes()
    with stand_in(200, whole[:50], **{"Content-Length": len(whole)}) as (url, _):
        run = repo.commit(listing(f"{url}/facts.json")).run("check")
    assert run.code == 2 and "cannot be reached" in run.err and not list(repo.root.glob(".downwind/repos/*"))


def test_check_asks_a_registry(hub, repo, monkeypatch):
    def files(*fields):
        return {"schemas/orders.avsc": json.dumps(record(*fields), indent=1)}

    # The registry holds a version that git never had.
    hub.register("orders-value", record(("id", "long"), ("note", "int", 0)))
    repo.commit(files(("id", "long")) | {"downwind.toml": f'[registry]\nurl = "{hub.url}"\n'})
    assert repo.write(files(("id", "long"), ("other", "string", ""))).verdict() == []
    [finding] = repo.write(files(("id", "long"), ("note", "string", ""))).check()["findings"]
    assert (
        finding["level"] == "error" and "would refuse this as a version of `orders-value`: `note`" in finding["message"]
    )
    repo.commit().write(files(("id", "long"), ("note", "string", ""), ("other", "string", "")))
    assert [one["level"] for one in repo.check()["findings"]] == ["warning"]
    repo.commit().write({"schemas/new.avsc": json.dumps(record(("id", "string"), name="New"))})
    assert "no subject by this file's name" in notices(repo)[0]
    repo.edit("downwind.toml", "[registry]", '[registry]\nsubjects = { "schemas/new.avsc" = "orders-value" }')
    assert not repo.check()["ok"]
    token = hub.token("ci", "--read")
    assert repo.run("check").code == 2
    monkeypatch.setenv("DOWNWIND_REGISTRY", hub.url.replace("//", f"//ci:{token}@"))
    assert not repo.check()["ok"]
    assert hub.ok("GET /subjects/orders-value/versions", token=token) == [1]


def test_a_job_that_only_the_hub_has_seen_is_a_reader(hub, repo):
    source = {"namespace": "postgres://db:5432", "name": "shop.public.orders"}
    lineage = {"fields": {"buyer": {"inputFields": [source | {"field": "user_id"}]}}}
    event = {
        "eventTime": "2024-03-01T09:00:00Z",
        "eventType": "COMPLETE",
        "run": {"runId": "1"},
        "job": {"namespace": "spark", "name": "buyers"},
        "inputs": [source],
        "outputs": [{"namespace": "s3://lake", "name": "buyers", "facets": {"columnLineage": lineage}}],
    }
    assert repo.commit(TABLE | listing(hub.url)).write(RENAME).verdict() == []
    hub.ok("POST /api/v1/lineage", event)
    [finding] = repo.check()["findings"]
    assert finding["level"] == "error" and finding["readers"][0]["at"]["path"] == "spark/buyers"


def test_a_namesake_does_not_replace_a_repository(hub, finance, tmp_path):
    finance.git("remote", "add", "origin", "https://ci:secret@git.test/shop/finance.git")
    publish(finance, hub.url)
    assert b"secret" not in hub.ask("GET /api/v1/repos/finance/facts").body
    finance.git("remote", "set-url", "origin", "git@git.test:shop/finance.git")
    publish(finance, hub.url)
    finance.git("remote", "set-url", "origin", "git@git.test:someone/finance.git")
    run = finance.run("publish", hub.url)
    assert run.code == 2 and "another origin" in run.err
    assert finance.run("publish", hub.url.removeprefix("http://")).code == 2


def test_the_map_is_live(hub, repo, finance):
    def packs():
        return "".join(hubs.packs(hub.ask("GET /map").body.decode()))

    assert hub.ask("GET /", Accept="text/html").headers["location"] == "map" and hub.ok("GET /") == {}
    assert "revenue" not in packs()
    publish(finance, hub.url)
    repo.commit(TABLE).git("remote", "add", "origin", "git@git.test:shop/shop.git")
    publish(repo, hub.url)
    assert "revenue" in packs() and f"https://git.test/shop/shop/blob/{repo.git('rev-parse', 'HEAD')}/db/" in packs()
    assert "create table" not in packs()
    publish(repo, hub.url, "--code")
    assert "create table orders" in packs()
    repo.commit({"orders.odcs.yaml": CONTRACT}).edit("orders.odcs.yaml", "string", "integer").commit()
    publish(repo, hub.url)
    assert "makes `id` integer" in packs() and f'"commit":"{repo.git("rev-parse", "HEAD")[:7]}"' in packs()


def test_a_consumers_contract_does_not_cover_the_producers_topic(hub, repo, finance):
    publish(finance.commit({"worker.py": CONSUMER, "needs.odcs.yaml": CONTRACT}), hub.url)
    ranked = repo.commit({"send.py": PRODUCER} | listing(hub.url)).run("rank", "--format", "json").json["assets"]
    assert [(one["name"], one["covered"]) for one in ranked if one["kind"] == "topic"] == [("orders.placed", False)]


def test_a_writer_in_another_repository_has_its_owner(hub, finance):
    publish(finance.commit({"add.py": PRODUCER}), hub.url)
    assert hub.ok("GET /api/v1/repos/finance/facts")["owners"]["add.py"] == ["@shop/finance"]
