"""Incidents in the demo shop, on a real PostgreSQL, from the fault to the diagnosis and back."""

import json
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from operating import EVENTS, HEAD, commit_at
from support import Repo


@pytest.fixture
def shop(working_shop):
    return working_shop


def advice(found, kind):
    return next(one["code"] for one in found["way_back"] + found["recovery"] if one["kind"] == kind)


def run_advice(shop, found, kind):
    shop.repo.git("config", "user.email", "sam@shop.example")
    run = shop.repo.run(*shlex.split(advice(found, kind))[1:])
    assert run.code == 0, run.err


def ship(shop, old, new, subject):
    """Between two commits that have nothing to do with it."""
    shop.wait(minutes=5)
    shop.repo.edit(EVENTS, "order.channel", "order.channel.lower()")
    shop.commit("Spell channels one way", "other@shop.example")
    shop.repo.edit(EVENTS, old, new)
    sha = shop.commit(subject, "ana@shop.example")
    shop.repo.write({"checkout/README.md": "Checkout.\n"})
    shop.commit("Add a readme", "other@shop.example")
    return sha


def test_a_rename_that_was_shipped(shop):
    sha = ship(shop, '"user_id"', '"account_id"', "Call it an account")
    shop.repo.git("tag", "v2")
    assert shop.hour() == [0, 1]
    found = shop.json("incident", "stg_checkouts")
    assert (found["verdict"], found["clause"], found["culprit"]) == ("change", "schema", sha)
    assert found["root"] == {"asset": "kafka:checkout.completed", "field": "user_id"}
    assert [(one["sha"], one["deploy"]["name"]) for one in found["commits"]] == [(sha, "tag v2")]
    assert found["impact"][0]["kind"] in ("dashboard", "metric")
    assert {"attribution", "nightly_reconciliation"} <= {one["name"] for one in found["impact"]}
    assert {"ana@shop.example", "@shop/checkout"} <= {one["who"] for one in found["call"]}
    assert [one["version"] for one in found["history"]] == ["1.0.0"]
    shop.db.execute(advice(found, "shim"))
    assert shop.db.execute("select distinct payload->>'user_id' from raw.checkouts_compat").fetchall() == [("7",)]
    text = shop.repo.run("incident", "stg_checkouts").out
    assert text.index("1. Impact") < text.rindex("renamed to `account_id`") < text.index("git revert")
    assert "```sql" in shop.repo.run("incident", "stg_checkouts", "--format", "markdown").out
    run_advice(shop, found, "backfill")
    # Whoever looks at a dashboard is led to the same commit.
    assert shop.json("incident", "attribution")["culprit"] == sha


def test_a_break_beside_failures_that_have_nothing_to_do_with_it(shop):
    draft = HEAD.format("draft") + "customProperties: [{property: enforcement, value: shadow}]\n"
    rule = "quality: [{metric: rowCount, mustBeLessThan: 2}]"
    shop.repo.write({"contracts/draft.odcs.yaml": f"{draft}schema: [{{name: raw.checkouts, {rule}}}]"})
    shop.commit("Draft a contract")
    sha = ship(shop, '"user_id"', '"account_id"', "Call it an account")
    shop.repo.edit("loader/load_checkouts.py", "poll(1.0)", "poll(2.0)")
    shop.commit("Poll less often", "other@shop.example")
    shop.wait(hours=1)
    shop.sell()
    shop.build()
    shop.test("draft", "checkouts")
    # The draft is upstream and failed first, in the same minute. It is no cause of a key that is null.
    assert {one["id"] for one in shop.json("status")["causes"]} == {"loader:raw.checkouts", "warehouse:stg_checkouts"}
    found = shop.json("incident", "attribution")
    assert (found["culprit"], found["root"]) == (sha, {"asset": "kafka:checkout.completed", "field": "user_id"})
    assert [(one["contract"], one["field"]) for one in found["upstream"]] == [("checkouts", "user_id")]
    assert [one["contract"] for one in found["also_failing"]] == ["draft"]
    assert {"warehouse:stg_checkouts", "warehouse:revenue_by_channel"} <= set(found["rebuild"])
    assert "detect" not in {one["kind"] for one in found["follow_ups"]}
    opening = shop.repo.run("incident", "attribution").out.partition("1. Impact")[0]
    for word in (sha[:7], "`checkout.completed.user_id`", "of `checkouts`", "downwind backfill"):
        assert word in opening
    run_advice(shop, found, "backfill")
    # With only the draft failing, the break that no test sees is still the cause.
    shop.repo.write({"contracts/checkouts.odcs.yaml": HEAD.format("checkouts") + "schema: [{name: first_touch}]"})
    found = shop.json("incident", "attribution")
    assert (found["verdict"], found["culprit"], found["upstream"]) == ("change", sha, [])


def test_a_column_that_is_gone_still_leads_to_its_dashboards(shop):
    contract = HEAD.format("subs") + "schema: [{name: raw.subscriptions, properties: [{name: plan, required: true}]}]"
    shop.repo.write({"contracts/subs.odcs.yaml": contract})
    shop.commit("Promise the plan")
    shop.db.execute((shop.repo.root / "loader/migrations/V2__subscriptions.sql").read_text())
    shop.wait(minutes=5)
    statement = "alter table raw.subscriptions rename column plan to tier;"
    shop.repo.write({"loader/migrations/V3__tier.sql": statement})
    sha = shop.commit("Plans are tiers")
    shop.db.execute(statement)
    assert shop.test("subs") == [1]
    states = {one["name"]: one["state"] for one in shop.json("status")["assets"]}
    assert (states["stg_subscriptions"], states["retention"], states["board_deck"]) == ("failed", "failed", "stale")
    found = shop.json("incident", "board_deck")
    assert (found["culprit"], [one["contract"] for one in found["upstream"]]) == (sha, ["subs"])
    assert "board_deck" in {one["name"] for one in shop.json("backfill", "raw.subscriptions.plan")["assets"]}


def test_a_changed_meaning(shop):
    shop.repo.edit("contracts/checkouts.odcs.yaml", "In euro cents.", "In euro cents with tax.")
    shop.repo.edit("contracts/checkouts.odcs.yaml", "1.0.0", "1.0.1")
    shop.commit("Say that tax is included")
    sha = ship(shop, "order.total_cents", "order.total_cents // 100", "Send whole euros")
    assert shop.hour() == [0, 1]
    found = shop.json("incident", "stg_checkouts.amount_cents")
    assert (found["verdict"], found["clause"], [one["sha"] for one in found["commits"]]) == (
        "change",
        "semantics",
        [sha],
    )
    assert [(one["version"], "with tax" in one["says"]) for one in found["history"]] == [
        ("1.0.1", True),
        ("1.0.0", False),
    ]
    assert [one["kind"] for one in found["way_back"]] == ["revert", "new-version"]
    assert "@shop/finance" in {one["who"] for one in found["call"]}
    assert "new_customers" not in {one["name"] for one in found["impact"]}
    assert "version 2.0.0" in shop.repo.run("incident", "stg_checkouts.amount_cents").out
    shop.repo.edit("warehouse/models/staging/stg_checkouts.sql", "select", "select 1 as amount_cents_v2,")
    run_advice(shop, found, "new-version")


def test_a_changed_meaning_that_no_test_sees(shop):
    shop.wait(minutes=5)
    shop.repo.edit("warehouse/models/marts/revenue_by_channel.sql", "/ 100.0", "/ 119.0")
    sha = shop.commit("Take tax out")
    found = shop.json("incident", "revenue_by_channel.revenue")
    assert (found["verdict"], found["clause"], found["culprit"]) == ("change", "semantics", sha)
    assert shop.json("incident", "revenue_by_channel.buyers")["verdict"] == "none"
    shop.repo.edit("warehouse/models/marts/revenue_by_channel.sql", "/ 119.0", "/ 100.0")
    shop.commit("Put tax back")
    assert shop.json("incident", "revenue_by_channel.revenue")["verdict"] == "none"


def test_a_commit_that_was_never_deployed_is_not_blamed(shop):
    live = shop.repo.git("rev-parse", "HEAD")
    ship(shop, '"user_id"', '"account_id"', "Call it an account")
    shop.repo.write({"deploys.json": json.dumps([{"sha": live, "created_at": shop.now.isoformat()}])})
    assert shop.json("ingest", "deploys.json")["counts"]["deploys"] == 1
    shop.db.execute("update analytics.stg_checkouts set user_id = null")
    assert shop.test("checkouts") == [1]
    assert shop.json("incident", "stg_checkouts")["verdict"] == "unknown"


def test_a_producer_that_died_silently(shop):
    shop.wait(hours=5)
    shop.sell()
    assert shop.test() == [0, 1]
    found = shop.json("incident", "stg_checkouts")
    assert (found["verdict"], found["clause"], found["commits"]) == ("outage", "service level", [])
    assert found["root"]["asset"] == "warehouse:stg_checkouts"
    assert {"@shop/analytics", "analytics-on-call"} <= {one["who"] for one in found["call"]}
    assert "@shop/platform" not in {one["who"] for one in found["call"]}
    assert "An outage." in shop.repo.run("incident", "stg_checkouts").out
    run_advice(shop, found, "waiver")
    assert shop.test("checkouts") == [0]
    assert [one["kind"] for one in shop.json("log")["entries"]] == ["waiver"]


def test_an_outage_upstream_of_an_innocent_producer(shop):
    shop.wait(minutes=5)
    shop.repo.edit("warehouse/models/staging/stg_checkouts.sql", "payload->>'channel'", "lower(payload->>'channel')")
    shop.commit("Spell channels one way", "innocent@shop.example")
    shop.wait(hours=5)
    shop.build()
    assert shop.test("checkouts", "raw") == [1, 1]
    found = shop.json("incident", "stg_checkouts")
    assert (found["verdict"], found["root"]["asset"], found["commits"]) == ("upstream", "loader:raw.checkouts", [])
    called = {one["who"] for one in found["call"]}
    assert "@shop/platform" in called
    assert called.isdisjoint({"innocent@shop.example", "analytics-on-call"})
    assert shop.json("incident", "raw.checkouts")["verdict"] == "outage"
    status = shop.json("status")
    assert [one["id"] for one in status["causes"]] == ["loader:raw.checkouts"]
    assert {one["name"]: one["state"] for one in status["assets"]}["attribution"] == "stale"
    assert "look there and not at `stg_checkouts`" in shop.repo.run("incident", "stg_checkouts").out


def test_an_incident_from_open_to_closed(shop):
    shop.wait(hours=5)
    shop.test()
    assert shop.repo.run("incident", "raw.checkouts", "--close").code == 2
    assert shop.json("incident", "raw.checkouts", "--unsafe", "--by", "sam")["incident"]["id"] == 1
    assert shop.json("incident", "raw.checkouts", "--open")["incident"]["id"] == 1
    assert {one["name"]: one["state"] for one in shop.json("status")["assets"]}["attribution"] == "unsafe"
    shop.json("incident", "raw.checkouts", "--decide", "Pause the campaign", "--review", "2d", "--by", "kim")
    refused = shop.repo.run("incident", "raw.checkouts", "--close")
    assert (refused.code, "still fails" in refused.err) == (2, True)
    shop.wait(days=4)
    entries = shop.json("log")["entries"]
    assert [(one["kind"], one["owner"], one["overdue"]) for one in entries] == [
        ("decision", "kim", True),
        ("incident", "sam", True),
    ]
    assert shop.repo.run("log", "--overdue").code == 1
    assert "OVERDUE" in shop.repo.run("log").out
    assert shop.hour() == [0, 0]
    assert "passed" in shop.json("incident", "raw.checkouts", "--close")["incident"]["closing"]
    assert shop.json("status")["assets"] == []
    shop.json("incident", "raw.checkouts", "--decide", "The campaign runs again")
    assert shop.repo.run("log", "--overdue").code == 0
    # A test that passed before it was opened shows nothing.
    shop.json("incident", "first_touch.channel", "--open")
    shop.json("incident", "raw.checkouts", "--open")
    assert "not been tested" in shop.repo.run("incident", "raw.checkouts", "--close").err
    assert shop.json("incident", "first_touch", "--close", "--reason", "A false alarm")["incident"]["state"] == "closed"


def test_a_column_renamed_by_a_migration_in_another_repository(shop, tmp_path):
    app = Repo(tmp_path / "app").write({"migrations/V1__users.sql": 'create table raw.users (id int, "group" text);'})
    commit_at(app, shop.now, "Add users")
    contract = HEAD.format("users") + "schema: [{name: raw.users, properties: [{name: group, required: true}]}]"
    shop.repo.write(
        {"downwind.toml": '[[repos]]\nname = "app"\npath = "../app"', "contracts/users.odcs.yaml": contract}
    )
    shop.repo.write({"finance/groups.sql": 'select "group" from raw.users'})
    shop.db.execute("create table raw.users as select 1 as id, 'a' as \"group\"")
    assert shop.test("users") == [0]
    shop.wait(minutes=5)
    rename = 'alter table raw.users rename column "group" to team;'
    sha = commit_at(app.write({"migrations/V2__team.sql": rename}), shop.now, "Groups are teams")
    shop.db.execute(rename)
    assert shop.test("users") == [1]
    found = shop.json("incident", "users.group")
    assert (found["culprit"], found["commits"][0]["repo"], found["clause"]) == (sha, "app", "schema")
    assert [one["name"] for one in found["impact"]] == ["groups"]
    shop.db.execute(advice(found, "shim"))
    assert shop.db.execute('select "group" from raw.users_compat').fetchall() == [("a",)]


def test_a_commit_that_recomputes_only_other_fields_is_not_blamed(repo):
    now = datetime.now(UTC)
    commit_at(repo.write({"v.sql": "create view v as select a, b, c, d, e from t"}), now - timedelta(days=2), "Add")
    edited = "create view v as select a, -b as b, -c as c, -d as d, -e as e from t"
    commit_at(repo.write({"v.sql": edited}), now - timedelta(days=1), "Negate")
    verdicts = [repo.run("incident", name, "--format", "json").json["verdict"] for name in ("v.a", "v.b")]
    assert verdicts == ["none", "change"]
