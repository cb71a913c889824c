"""`backfill`, `rank` and `audit`."""

import json
import os
import shlex
import subprocess

import pytest

import operating
import peers
from operating import copy_of_the_shop

PROJECT = {
    "dbt_project.yml": "name: shop\nprofile: shop",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
    ".gitignore": "target/\nlogs/\n*.duckdb\n.user.yml",
    "seeds/payments.csv": "id,amount,method\n1,5,card",
    "models/staged.sql": "select * from {{ ref('payments') }}",
    "models/daily.sql": "{{ config(materialized='incremental') }} select id, amount * 2 as twice from {{ ref('staged') }}",
    "models/large.sql": "select id from {{ ref('staged') }} where amount > 3",
    "models/methods.sql": "select distinct method from {{ ref('staged') }}",
    "models/ids.sql": "select id from {{ ref('daily') }}",
    "models/late.sql": "select amount from {{ ref('staged') }} join {{ ref('ids') }} using (id)",
    "models/schema.yml": "models: [{name: methods, columns: [{name: method, data_tests: [{accepted_values: {values: [cash]}}]}]}]",
}


def ask(repo, *args):
    run = repo.run(*args, "--format", "json")
    assert run.code == 0, run.err
    return run.json


def test_a_backfill_in_waves(repo):
    plan = ask(repo.commit(PROJECT), "backfill", "payments.amount")
    # `late` waits for `daily`, through a model that is not rebuilt.
    assert [(one["wave"], one["name"]) for one in plan["assets"]] == [
        (1, "staged"),
        (2, "daily"),
        (2, "large"),
        (3, "late"),
    ]
    assert [one["name"] for one in plan["assets"] if one["full_refresh"]] == ["daily"]
    assert "dbt run --full-refresh --select staged daily large late" in repo.run("backfill", "payments.amount").out


@pytest.mark.slow
def test_dbt_runs_the_plan_and_its_results_reach_status(repo):
    def dbt(*args):
        quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "PYTHONPATH": ""}
        subprocess.run(
            [peers.needs_dbt(), *args], cwd=repo.root, env=os.environ | quiet, capture_output=True, check=False
        )
        return json.loads((repo.root / "target/run_results.json").read_text())["results"]

    repo.commit(PROJECT)
    dbt("build")
    assert ask(repo, "ingest", "target")["blind_spots"] == []
    assert [(one["name"], one["state"]) for one in ask(repo, "status")["causes"]] == [("methods", "failed")]
    plan = ask(repo, "backfill", "payments.amount")
    results = dbt(*shlex.split(plan["dbt"][0]["command"])[1:])
    waves = {f"model.shop.{one['name']}": one["wave"] for one in plan["assets"]}
    assert {one["unique_id"]: one["status"] for one in results} == dict.fromkeys(waves, "success")
    order = [waves[one["unique_id"]] for one in results]
    assert order == sorted(order)
    # What dbt ran yesterday does not hold a model to its old columns.
    repo.edit("seeds/payments.csv", "method", "kind").edit("models/methods.sql", "method ", "kind as method ")
    assert all(one["level"] != "error" for one in repo.check()["findings"])


def test_cycles_are_named(repo):
    repo.write({
        "a.sql": "create table a (x int); create table b (x int); create table c (x int); create table d (x int);",
        "load.sql": "insert into b select x from a; insert into c select x from b; insert into b select x from c; insert into d select x from c",
    })  # fmt: skip
    plan = ask(repo, "backfill", "a.x")
    assert plan["cycles"] == [["shop:public.b", "shop:public.c"]]
    assert [(one["wave"], one["action"]) for one in plan["assets"]] == [(1, "rerun"), (1, "rerun"), (2, "rerun")]


RANKED = {
    "db/V1__a.sql": "create table a (x int, y int, z int); create table b (x int, unused int);",
    "views.sql": "create view all_of_a as select * from a;\ncreate view xs as select x from all_of_a;",
    "one.sql": "select x from xs",
    "two.sql": "select y from a",
    "three.sql": "select x from b",
}


def test_rank_shows_its_sums(repo):
    ranked = {one["name"]: one for one in ask(repo.write(RANKED), "rank")["assets"]}
    assert [(name, one["score"]) for name, one in ranked.items()] == [
        ("public.a", 6),
        ("public.all_of_a", 3),
        ("public.b", 2),
        ("public.xs", 2),
    ]
    assert [(term["count"], term["kind"], term["weight"]) for term in ranked["public.a"]["terms"]] == [
        (2, "query", 2),
        (2, "view", 1),
    ]
    assert (ranked["public.a"]["unread_fields"], ranked["public.all_of_a"]["unread_fields"]) == (["z"], ["y", "z"])
    assert "2 queries x 2 + 2 views x 1" in repo.run("rank").out


def test_reads_and_tiers_raise_a_score(repo):
    repo.write(
        RANKED | {"stats.csv": "rolname,query,calls\nbi,select unused from b,2500\nbi,select x from xs,1\n"}
    ).run("ingest", "stats.csv")
    first = ask(repo, "rank")["assets"][0]
    assert (first["name"], first["score"], first["reads"], first["unread_fields"]) == ("public.b", 2 + 3 * 4, 2500, [])
    contract = (
        operating.HEAD.format("xs")
        + "schema: [{name: xs, properties: [{name: x}]}]\ncustomProperties: [{property: tier, value: 1}]"
    )
    ranked = {one["name"]: one for one in ask(repo.write({"xs.odcs.yaml": contract}), "rank")["assets"]}
    assert (ranked["public.a"]["score"], ranked["public.xs"]["contracts"]) == (4 + 1 + 3 + 3, ["xs"])


def test_drafts_are_in_shadow_mode_and_pass(repo):
    repo.commit(RANKED)
    assert [one["asset"] for one in ask(repo, "rank", "--draft", "2")["drafts"]] == [
        "shop:public.a",
        "shop:public.all_of_a",
    ]
    assert repo.verdict() == []
    assert [one["enforcement"] for one in ask(repo, "status")["contracts"]] == ["shadow", "shadow"]
    assert [one["asset"] for one in ask(repo, "rank", "--draft", "1")["drafts"]] == ["shop:public.b"]


@pytest.fixture
def shop(tmp_path):
    return operating.copy_of_the_shop(tmp_path / "shop").commit({"contracts/checkouts.odcs.yaml": operating.STAGED})


def test_an_audit_at_a_named_commit(shop):
    then = shop.git("rev-parse", "HEAD")
    shop.edit("warehouse/models/marts/revenue_by_channel.sql", "100.0", "119.0").commit(
        {"contracts/checkouts.odcs.yaml": None}
    )
    report = ask(shop, "audit", "revenue_by_channel.revenue", "--at", "HEAD~1")
    assert (report["commit"], report["modified"]) == (then, False)
    assert [(one["asset"], one["field"]) for one in report["origins"] if one["flows"]] == [
        ("kafka:checkout.completed", "amount_cents")
    ]
    hops = [one for one in report["hops"] if one["flows"]]
    assert [one["field"] for one in hops] == ["revenue", "amount_cents", "payload.amount_cents"]
    assert [(one["at"]["line"], one["code"]) for one in hops[0]["lines"]] == [
        (4, "sum(checkouts.amount_cents) / 100.0 as revenue")
    ]
    assert [one["id"] for one in report["contracts"]] == ["checkouts"]
    assert {"attribution", "campaign_return"} <= {one["name"] for one in report["dependents"]}
    now = shop.run("audit", "revenue_by_channel.revenue").out
    assert ("119.0" in now, "checkouts.odcs" in now, "first_touch.channel" in now) == (True, False, True)
    assert shop.run("audit", "revenue_by_channel.revenue", "--at", "nowhere").code == 2


def test_an_audit_says_what_it_could_not_see_and_keeps_text_as_text(repo):
    repo.commit(
        {
            "v.sql": "create view v as\nselect case\n  when kind = '<script>'\n  then amount\n  else 0\nend as paid\nfrom x, y"
        }
    )
    report = ask(repo, "audit", "v.paid")
    assert [one["at"]["line"] for one in report["hops"][0]["lines"]][-4:] == [3, 4, 5, 6]
    reasons = " ".join(one["reason"] for one in report["blind_spots"])
    assert ("may belong to" in reasons, "the trail ends" in reasons) == (True, True)
    assert repo.run("audit", "v.paid", "-o", "audit.html").code == 0
    page = (repo.root / "audit.html").read_text()
    assert ("&lt;script&gt;" in page, "<script" in page, "http" in page.replace("http-equiv", "")) == (
        True,
        False,
        False,
    )


def test_a_measure_is_no_blind_spot_of_an_audit(tmp_path):
    assert ask(copy_of_the_shop(tmp_path / "demo"), "audit", "metric.revenue")["blind_spots"] == []
