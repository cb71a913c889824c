"""`status`, alerts, retention and masking, on files."""

import json

import pytest

import operating

CONTRACT = (
    operating.HEAD.format("orders")
    + """\
schema:
  - name: orders
    properties:
      - {name: id, logicalType: integer, required: true, classification: internal}
      - {name: email, logicalType: string, classification: pii}
      - {name: at, logicalType: timestamp, classification: internal}
team:
  members: [{username: "@shop/orders", role: owner}]
"""
)
SHADOW = CONTRACT + "customProperties: [{property: enforcement, value: shadow}]\n"


@pytest.fixture
def shop(repo, monkeypatch):
    def test(day, *ids, contract="orders.odcs.yaml"):
        monkeypatch.setenv("DOWNWIND_NOW", f"2030-03-{day:02}T09:00:00Z")
        rows = "".join(f"{one},a@example.com,2030-03-01T00:00:00Z\n" for one in ids)
        run = repo.write({"orders.csv": "id,email,at\n" + rows}).run("test", contract, "--data", "orders.csv")
        assert run.code != 2, run.err
        return run

    repo.test, repo.status = test, lambda *args: repo.run("status", "--format", "json", *args).json
    return repo.commit({
        "db/V1__orders.sql": "create table orders (id bigint, email text, at timestamptz);",
        "views.sql": "create view ids as select id from orders; create view mails as select lower(email) as email, at from orders;",
        "orders.odcs.yaml": CONTRACT,
    })  # fmt: skip


def test_rate_trend_and_last_good_run(shop):
    assert shop.status()["contracts"][0]["state"] == "untested"
    for day, ids in ((1, (1, 2)), (2, (1, 2, 3, "")), (3, (1, ""))):
        shop.test(day, *ids)
    status = shop.status()
    [one] = status["contracts"]
    assert (one["violation_rate"], one["trend"], one["last_good_run"]) == (0.5, "worse", "2030-03-01T09:00:00Z")
    assert status["causes"][0]["since"] == "2030-03-02T09:00:00Z"
    # Only what the failing field feeds is spoilt.
    assert [one["name"] for one in status["assets"]] == ["public.orders", "public.ids"]
    assert (shop.run("status").code, shop.run("status", "--strict").code) == (0, 1)
    assert (
        'downwind_contract_violation_ratio{contract="orders",object="orders"} 0.5\n'
        in shop.run("status", "--format", "prometheus").out
    )
    shop.test(4, 1)
    assert (shop.status()["contracts"][0]["trend"], shop.status()["assets"]) == ("better", [])


def test_when_a_shadow_contract_is_ready_to_block(shop, monkeypatch):
    shop.write({"orders.odcs.yaml": SHADOW})
    ready = []
    for day, ids in ((1, (1,)), (2, ("", 1)), (3, (1,)), (16, (1,)), (17, (1,))):
        shop.test(day, *ids)
        ready.append(shop.status()["contracts"][0]["ready_to_block"])
    assert ready == [False, False, False, False, True]
    assert "Ready to block" in shop.run("status").out
    monkeypatch.setenv("DOWNWIND_NOW", "2030-05-01T09:00:00Z")
    assert [(one["state"], one["ready_to_block"]) for one in shop.status()["contracts"]] == [("overdue", False)]
    shop.test(18)
    assert not shop.status()["contracts"][0]["ready_to_block"]


def dbt_file(kind, at, *results):
    metadata = {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/v3.json", "generated_at": at}
    return json.dumps({"metadata": metadata, "results": results})


def test_a_training_set_built_today_from_a_table_that_stopped_on_friday(repo):
    stopped = {"unique_id": "source.w.app.clicks", "status": "error", "max_loaded_at": "2030-03-01T17:00:00+00:00"}
    built = [{"unique_id": f"model.w.{name}", "status": "success"} for name in ("features", "training_set")]
    repo.write({
        "dbt_project.yml": "name: w",
        "models/s.yml": """
            sources: [{name: app, schema: raw, tables: [{name: clicks}]}]
            exposures: [{name: ranker, type: ml, owner: {name: ml}, depends_on: ["ref('training_set')"]}]
        """,
        "models/features.sql": "select user_id from {{ source('app', 'clicks') }}",
        "models/training_set.sql": "select * from {{ ref('features') }}",
        "sources.json": dbt_file("sources", "2030-03-04T06:00:00Z", stopped),
        "run_results.json": dbt_file("run-results", "2030-03-04T07:00:00Z", *built),
    })  # fmt: skip
    assert repo.run("ingest", "sources.json", "run_results.json").code == 0
    status = repo.run("status", "--format", "json").json
    assert {one["name"]: one["state"] for one in status["assets"]} == dict.fromkeys(
        ("raw.clicks", "features", "training_set", "ranker"), "stale"
    )
    assert repo.run("status").out.count("raw.clicks") == 1
    assert repo.run("incident", "ranker", "--format", "json").json["verdict"] == "upstream"


@pytest.fixture
def routed(shop, receiver, monkeypatch):
    monkeypatch.setenv("HOOK", f"{receiver.url}/s3cret")
    routes = [
        ("slack", "${HOOK}", ""),
        ("pagerduty", f"{receiver.url}/pd", "k"),
        ("alertmanager", receiver.url, ""),
        ("webhook", f"{receiver.url}/hook", "t"),
    ]
    text = "".join(
        f'[[alerts]]\nowner = "@shop/orders"\nto = "{to}"\nurl = "{url}"\nkey = "{key}"\n' for to, url, key in routes
    )
    return shop.write({"downwind.toml": text + f'[[alerts]]\nto = "webhook"\nurl = "{receiver.url}/nobody"\n'})


def test_an_alert_is_sent_once_and_resolved(routed, receiver):
    routed.test(1, 1)
    assert receiver.posts == []
    routed.test(2, 1, "")
    routed.test(2, 1, "", "x")
    routed.status()
    fired = {post.path: post.body for post in receiver.posts}
    assert len(receiver.posts) == len(fired) == 4
    assert "public.ids" in fired["/s3cret"]["text"]
    assert (fired["/pd"]["event_action"], fired["/pd"]["routing_key"], fired["/pd"]["payload"]["severity"]) == (
        "trigger",
        "k",
        "error",
    )
    assert (fired["/hook"]["status"], fired["/hook"]["owners"]) == ("firing", ["@shop/orders"])
    routed.test(3, 1)
    routed.test(4, 1)
    ended = {post.path: post.body for post in receiver.posts[4:]}
    assert len(receiver.posts) == 8
    assert ended["/pd"] == {"routing_key": "k", "event_action": "resolve", "dedup_key": fired["/pd"]["dedup_key"]}
    [before], [after] = fired["/api/v2/alerts"], ended["/api/v2/alerts"]
    assert (after["labels"], after["endsAt"], before["endsAt"]) == (
        before["labels"],
        "2030-03-03T09:00:00Z",
        "2030-03-09T09:00:00Z",
    )
    routed.test(5, "", 1)
    assert (
        next(post.body["dedup_key"] for post in receiver.posts[8:] if post.path == "/pd") != fired["/pd"]["dedup_key"]
    )


def test_an_alert_is_retried_now_and_by_the_next_run(routed, receiver):
    routed.write({"downwind.toml": '[[alerts]]\nto = "slack"\nurl = "${HOOK}"'})
    receiver.statuses += [503, 429, 500, 503]
    failed = routed.test(1, "", 1)
    assert (failed.code, receiver.posts, "answered 500" in failed.err, "s3cret" in failed.err) == (1, [], True, False)
    assert routed.status("--no-alerts")["alerts"] == []
    assert [one["problem"] for one in routed.status()["alerts"]] == [None]
    assert len(receiver.posts) == 1


def test_no_alert_in_shadow_mode(routed, receiver):
    routed.write({"orders.odcs.yaml": SHADOW}).test(1, "", 1)
    assert (routed.status()["causes"][0]["troubles"][0]["shadow"], receiver.posts) == (True, [])


def test_one_outage_is_one_alert(working_shop, receiver):
    working_shop.repo.write({"downwind.toml": f'[[alerts]]\nto = "webhook"\nurl = "{receiver.url}"'})
    working_shop.wait(hours=5)
    assert working_shop.test("raw", "checkouts") == [1, 1]
    assert [(post.body["asset"], post.body["owners"]) for post in receiver.posts] == [
        ("loader:raw.checkouts", ["@shop/platform"])
    ]


MAILS = (
    operating.HEAD.format("mails")
    + "schema: [{name: mails, properties: [{name: email, logicalType: string}, {name: at, logicalType: timestamp}]}]"
)


def test_retention_holds_for_an_inherited_class_too(shop):
    shop.write({"downwind.toml": '[classification]\nretention = { pii = "10 d" }', "mails.odcs.yaml": MAILS})
    assert shop.test(10, 1).code == 0
    for contract in ("orders.odcs.yaml", "mails.odcs.yaml"):
        run = shop.test(12, 1, contract=contract)
        assert (run.code, "retention-exceeded" in run.out, "a@example.com" in run.out) == (1, True, False)
    shop.write({"orders.csv": "id,email,at\n1,,2030-03-01T00:00:00Z\n"})
    assert shop.run("test", "orders.odcs.yaml", "--data", "orders.csv").code == 0
    assert "cannot be checked" in shop.run("test", "orders.odcs.yaml", "--data", "orders.csv", "--since", "1d").out
    assert shop.edit("downwind.toml", "10 d", "long").run("test", "orders.odcs.yaml", "--data", "orders.csv").code == 2


def test_a_masking_view_in_postgres(shop, postgres_server, postgres_url):
    nested = (
        "      - {name: extra, physicalType: jsonb, properties: [{name: ip, classification: pii}, {name: os}]}\nteam:"
    )
    shop.write({"mails.odcs.yaml": MAILS}).edit("orders.odcs.yaml", "team:", nested)
    with postgres_server.connect(postgres_url) as db:
        db.execute(
            """create table orders as select 1 as id, 'a@b.c' as email, null::date as at, '{"ip": "1", "os": "x"}'::jsonb as extra"""
        )
        db.execute((shop.root / "views.sql").read_text())
        for name in ("orders", "mails"):
            db.execute(shop.run("export", f"{name}.odcs.yaml", "--to", "masking-view").out)
        assert db.execute("select * from orders_masked").fetchall() == [(1, None, None, {"os": "x"})]
        assert db.execute("select email from mails_masked").fetchall() == [(None,)]
        shop.write({"downwind.toml": '[classification]\nmasks = ["md5"]'})
        db.execute(shop.run("export", "mails.odcs.yaml", "--to", "masking-view").out)
        assert db.execute("select email = md5('a@b.c') from mails_masked").fetchall() == [(True,)]


def test_the_log_of_waivers_and_deprecations(shop, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-01T09:00:00Z")
    assert shop.run("deprecate", "orders.email").code == 0
    assert shop.run("waive", "logic-changed", "ids", "--reason", "Agreed", "--expires", "30d", "--by", "kim").code == 0
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-20T09:00:00Z")
    first, second = shop.commit().run("log", "--format", "json").json["entries"]
    assert (first["kind"], first["owner"], first["review"], first["overdue"]) == (
        "deprecation",
        "@shop/orders",
        "2030-03-15",
        True,
    )
    assert "still read by public.mails" in first["evidence"]
    assert (second["kind"], second["owner"], second["overdue"]) == ("waiver", "kim", False)
    assert shop.git("rev-parse", "--short", "HEAD") in second["evidence"][0]
