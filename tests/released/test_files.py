"""Each numbered folder holds a store, a facts file and a waiver file as a release wrote them. Every version opens all.

Never rewrite one. When a format changes, add a folder.
"""

import gzip
import shutil
from pathlib import Path

import pytest

from hubs import running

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
    assert said("ingest", "logs").code == 0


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


def test_a_waiver_file(released, shop):
    shop.commit({"orders.odcs.yaml": None})
    assert not shop.write(DROP).check()["ok"]
    shutil.copy(released / "waivers.yaml", shop.root / "downwind-waivers.yaml")
    report = shop.check()
    assert report["ok"] and "Readers move this week" in str(report["findings"])
