"""No publish takes another team's subjects, or blocks its merges for good."""

import pytest

from hubs import record
from operating import HEAD
from support import Repo

TOPIC = HEAD.format("orders") + (
    "servers: [{server: live, type: kafka, host: broker, format: json}]\n"
    "schema: [{name: orders.placed, properties: [{name: id, logicalType: string, required: true}]}]"
)
PRODUCER = {"send.py": 'from kafka import KafkaProducer\nKafkaProducer().send("orders.placed", {"id": "a"})'}
TABLE = {"db.sql": "create table orders (id int, user_id int)"}
SQUATTER = {"mine.odcs.yaml": TOPIC.replace("string", "integer")}


@pytest.fixture
def team(hub, tmp_path, monkeypatch):
    """Publishes files as a repository, with a token of its own."""
    monkeypatch.setenv("DOWNWIND_HUB", hub.url)
    hub.admin, hub.tokens = hub.token("root", "--admin"), {}

    def publish(name, files=None):
        hub.tokens[name] = hub.tokens.get(name) or hub.token(f"{name}-ci", "--publish", name)
        monkeypatch.setenv("DOWNWIND_TOKEN", hub.tokens[name])
        return Repo(tmp_path / name).commit(files).run("publish")

    return publish


def test_a_producer_whose_topic_was_taken_fails_and_is_told_the_way_back(hub, team):
    assert team("other", SQUATTER).code == 0
    run = team("shop", PRODUCER | {"orders.odcs.yaml": TOPIC})
    assert run.code == 1 and "belongs to the repository `other`, which registered first" in run.err
    assert 'PUT {"repo": "shop"} to /api/v1/subjects/orders.placed/owner' in run.err
    assert "shop" in str(hub.ok("GET /api/v1/repos", token=hub.admin))
    hub.ok("PUT /api/v1/subjects/orders.placed/owner", {"repo": "shop"}, hub.admin)
    run = team("shop")
    assert run.code == 1 and "DELETE /subjects/orders.placed-value" in run.err
    for subject in ("orders.placed", "orders.placed-value"):
        hub.ok(f"DELETE /subjects/{subject}", token=hub.admin)
    assert team("other").code == 1
    run = team("shop")
    assert run.code == 0 and "subject orders.placed-value is at version 2" in run.out
    owners = hub.ok("GET /api/v1/owners", token=hub.admin)["owners"]
    assert owners == [{"subject": "orders.placed", "repo": "shop", "how": "granted"}]


def test_nobody_claims_what_another_repository_makes(hub, team):
    assert team("shop", PRODUCER | TABLE).code == 0
    run = team("other", SQUATTER)
    assert run.code == 1 and "is about what the repository `shop` makes" in run.err
    subjects = ("orders.placed-value", "orders.placed-key", "shop.orders", "shop.signups-value")
    assert [hub.register(one, record(), token=hub.tokens["other"]).status for one in subjects] == [403, 403, 403, 200]
    assert team("shop", {"orders.odcs.yaml": TOPIC}).code == 0


def test_a_grant_holds_before_there_is_a_subject_and_against_any_facts(hub, team):
    hub.ok("PUT /api/v1/subjects/orders.*/owner", {"repo": "shop"}, hub.admin)
    hub.ok("PUT /api/v1/subjects/orders.audit*/owner", {"repo": "other"}, hub.admin)
    run = team("other", SQUATTER | PRODUCER)
    assert run.code == 1 and "`shop`, by an admin's grant" in run.err
    assert team("shop", {"orders.odcs.yaml": TOPIC}).code == 0
    assert [hub.register("orders.audited-value", record(), token=hub.tokens[one]).status for one in ("shop", "other")] == [403, 200]  # fmt: skip
    assert hub.ask("PUT /api/v1/subjects/a*b/owner", {"repo": "shop"}, hub.admin).status == 422


@pytest.mark.parametrize("target", ["orders", "finance:public.orders"])
def test_a_third_repositorys_copy_does_not_take_a_reader_away(hub, team, repo, target):
    assert team("finance", {"q.sql": "select user_id from orders"}).code == 0
    copy = f'[[copies]]\nfrom = "mine"\nto = "{target}"'
    assert team("other", {"db.sql": "create table mine (id int, user_id int)", "downwind.toml": copy}).code == 0
    repo.commit(TABLE | {"downwind.toml": f'[[repos]]\nname = "hub"\nfacts = "{hub.url}"'})
    assert not repo.edit("db.sql", ", user_id int", "").check()["ok"]


def test_a_reader_says_who_published_it_and_a_waiver_sets_only_that_repository_aside(hub, team, repo):
    reads = {"q.sql": "select user_id from orders"}
    assert team("other", reads).code == 0
    repo.commit(TABLE | {"downwind.toml": f'[[repos]]\nname = "hub"\nfacts = "{hub.url}"'})
    [finding] = repo.edit("db.sql", ", user_id int", "").check()["findings"]
    assert finding["readers"][0]["published_by"].startswith("the token other-ci from ")
    assert all(
        "published by the token other-ci" in repo.run("check", "--format", form).out for form in ("text", "markdown")
    )
    command = finding["help"].rpartition("`downwind waive ")[2].partition("`")[0].split()
    terms = "--reason", "It reads another orders", "--by", "ann", "--expires", "30d"
    assert repo.run("waive", *command[:-1], "otter", *terms).code == 2
    assert repo.run("waive", *command, *terms).code == 0 and repo.check()["ok"]
    assert team("finance", reads).code == 0
    [finding] = repo.check()["findings"]
    assert (finding["level"], [one["at"]["repo"] for one in finding["readers"]]) == ("error", ["finance"])


def test_a_waiver_for_one_repository_does_not_lift_a_contract(hub, team, repo):
    assert team("other", {"q.sql": "select user_id from orders"}).code == 0
    waiver = "{rule: field-removed, asset: orders, repo: other, reason: wrong, by: ann, expires: 2030-03-09}"
    contract = HEAD.format("orders") + "schema: [{name: orders, properties: [{name: user_id}]}]"
    config = f'[[repos]]\nname = "hub"\nfacts = "{hub.url}"'
    repo.commit(TABLE | {"downwind.toml": config, "orders.odcs.yaml": contract})
    repo.write({"downwind-waivers.yaml": f"format: 1\nwaivers: [{waiver}]"}).edit("db.sql", ", user_id int", "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOWNWIND_NOW", "2030-03-01T00:00:00Z")
        [finding] = repo.check()["findings"]
    assert finding["level"] == "error" and "waived only for `other`" in finding["message"]


def test_an_events_reader_names_its_token(hub, team, repo):
    assert team("platform").code == 0
    source = {"namespace": "postgres://db:5432", "name": "shop.public.orders"}
    lineage = {"columnLineage": {"fields": {"buyer": {"inputFields": [source | {"field": "user_id"}]}}}}
    event = {"eventTime": "2024-03-01T09:00:00Z", "eventType": "COMPLETE", "run": {"runId": "1"}, "inputs": [source]}
    event |= {"job": {"namespace": "spark", "name": "buyers"}}
    event |= {"outputs": [{"namespace": "s3://lake", "name": "buyers", "facets": lineage}]}
    hub.ok("POST /api/v1/lineage", event, hub.tokens["platform"])
    repo.commit(TABLE | {"downwind.toml": f'[[repos]]\nname = "hub"\nfacts = "{hub.url}"'})
    [finding] = repo.edit("db.sql", ", user_id int", "").check()["findings"]
    assert finding["readers"][0]["published_by"] == "platform-ci, in an event"
