"""Each numbered folder holds a store, facts, waivers and an outbox as a release wrote them. Every version opens all.

Never rewrite one. When a format changes, add a folder.
"""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hubs import running
from operating import HEAD, receiver
from support import downwind

FOLDERS = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdigit())
DROP = {"db/V2__drop.sql": "alter table orders drop column user_id"}


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def released(request, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-02T00:00:00Z")
    return request.param


@pytest.fixture
def shop(released, repo):
    shutil.copytree(released / "shop", repo.root, dirs_exist_ok=True)
    return repo.commit()


@pytest.fixture
def store(released, tmp_path):
    (tmp_path / "store.sqlite").write_bytes(gzip.decompress((released / "store.sqlite.gz").read_bytes()))
    return tmp_path / "store.sqlite"


def test_a_store_keeps_its_evidence_runs_and_decisions(shop, store):
    def said(*command):
        run = shop.run(*command, "--store", store, "--format", "json")
        assert run.code != 2, run.err
        return run

    readers = {one["name"].lower() for one in said("impact", "orders").json["assets"]}
    assert {"ann", "spend"} <= {name.rpartition("/")[2].rpartition(".")[2] for name in readers}
    assert "2030-03-01T10:00:00" in said("status", "--no-alerts").out
    assert "Hold the report" in said("log").out
    assert said("test", "orders.odcs.yaml").code == 1
    before = said("scan").json["edges"]
    assert said("ingest", "logs").code == 0
    assert said("scan").json["edges"] == before


def test_a_store_keeps_its_alerts(shop, store, monkeypatch):
    shop.write({"downwind.toml": '[[alerts]]\nto = "webhook"\nurl = "${HOOK}"'})
    with receiver() as got:
        monkeypatch.setenv("HOOK", got.url)
        assert shop.run("status", "--store", store).code == 0 and got.posts == []
        shop.write({"orders.odcs.yaml": HEAD.format("orders") + "schema: [{name: orders, properties: [{name: id}]}]"})
        assert shop.run("test", "orders.odcs.yaml", "--data", "orders.csv", "--store", store).code == 0
    assert [(one.body["status"], one.body["asset"]) for one in got.posts] == [("resolved", "shop:public.orders")]


def test_a_store_keeps_the_hubs_facts_tokens_and_schemas(released, store, tmp_path):
    token = (released / "read-token.txt").read_text().strip()
    with running(store, tmp_path) as hub:
        assert hub.ask("GET /api/v1/repos").status == 401
        assert hub.ok("GET /api/v1/repos/shop/facts", token=token)["repo"] == "shop"
        assert hub.ok("GET /subjects/orders-value/versions/1", token=token)["schema"] == '"string"'


def test_a_facts_file(released, repo):
    config = f'[[repos]]\nname = "old"\nfacts = "{released.as_posix()}/readers.facts.json"'
    repo.commit({"db/V1__orders.sql": "create table orders (id int, user_id int)", "downwind.toml": config})
    (finding,) = repo.write(DROP).check()["findings"]
    assert (finding["rule"], [(one["name"], one["owners"]) for one in finding["readers"]]) == (
        "field-removed",
        [("q", ["@shop/orders"])],
    )
    repo.write({"downwind.toml": config.replace("readers.facts", "facts")})
    assert "attribution" in repo.run("impact", "checkout.completed.user_id").out


def test_a_facts_file_with_classes(released, repo):
    config = f'[[repos]]\nname = "old"\nfacts = "{released.as_posix()}/classes.facts.json"\n'
    repo.commit({"downwind.toml": config + '[[systems]]\nname = "open"\npaths = ["*.sql"]\nclassification = "public"'})
    repo.write(
        {"a.sql": "create view a as select user_id from orders", "b.sql": "create view b as select id from masked"}
    )
    assert [one for one in repo.verdict() if "exposed" in one] == ["error data-exposed public.a.user_id at a.sql:1"]


def test_an_outbox(released, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as db:
        db.executescript((released / "outbox.sql").read_text())
    relay = "relay", "--db", "app.db", "--to", "sent.jsonl", "--once", "-C", tmp_path
    assert downwind(*relay).code == 1
    assert downwind("outbox", "replay", "--db", "app.db", "-C", tmp_path).code == downwind(*relay).code == 0
    sent = [json.loads(line)["payload"]["n"] for line in (tmp_path / "sent.jsonl").read_text().splitlines()]
    assert sent == [2, 3, 4, 0, 1]


def test_a_waiver_file(released, shop):
    shop.commit({"orders.odcs.yaml": None})
    assert not shop.write(DROP).check()["ok"]
    shutil.copy(released / "waivers.yaml", shop.root / "downwind-waivers.yaml")
    report = shop.check()
    assert report["ok"] and "Readers move this week" in str(report["findings"])
