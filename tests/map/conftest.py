"""A real Chromium, and the demo shop with a contract, a deprecation, a waiver, test results and an incident."""

import shutil
from datetime import timedelta
from pathlib import Path

import downwind.demo
import pytest
from downwind.repo.storage import open_store
from downwind.store.incidents import Incident, save
from downwind.store.runs import Outcome, Run, record

import peers
from browsing import Map
from operating import EVENTS, START, commit_at, copy_of_the_shop

CONTRACT = "checkout/checkout_completed.odcs.yaml"
WAIVER = """
    format: 1
    waivers:
      - {rule: logic-changed, asset: checkout.completed, reason: Tax moves, by: ann@shop.example, expires: 2030-03-20}
"""


@pytest.fixture(scope="package")
def browser():
    with peers.chromium() as found:
        yield found


@pytest.fixture
def visit(browser):
    """Opens a map. Any request, script error or breach of the page's policy fails the test."""
    opened = []

    def visit(path, fragment="", **options):
        opened.append(Map(browser, path, fragment, **options))
        return opened[-1]

    yield visit
    for one in opened:
        one.page.context.close()
    assert [complaint for one in opened for complaint in one.complaints] == []


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    repo = copy_of_the_shop(tmp_path_factory.mktemp("map") / "shop")
    repo.git("remote", "add", "origin", "https://ci:s3cret@github.com/example/shop.git")
    shutil.copyfile(Path(downwind.demo.__file__).with_name("checkout_completed.yaml"), repo.root / CONTRACT)
    commit_at(repo, START - timedelta(days=30), "Put the event under contract")
    key = '"user_id": order.account_id,'
    repo.edit(EVENTS, key, f'{key}\n        "account_id": order.account_id,')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOWNWIND_NOW", START.isoformat())
        assert repo.run("deprecate", "checkout.completed.user_id", "--replaced-by", "account_id").code == 0
        repo.write({"downwind-waivers.yaml": WAIVER})
        commit_at(repo, START, "Deprecate user_id")
        with open_store(repo.root) as store:
            for days, bad in enumerate([40, 25, 0, 0, 3, 0, 0, 0]):
                failed = Outcome(
                    "required", "schema", "failed", "user_id", bad, bad / 1000, message="`user_id` is null"
                )
                about = {"contract": "checkout-completed", "version": "1.0.0", "object": "checkout.completed"}
                record(store, Run(**about, at=START - timedelta(days=days), rows=1000, outcomes=(failed,) * bool(bad)))
            about = {"owner": "@shop/checkout", "review": START.date(), "summary": "Guests have no id"}
            save(store, Incident(asset="kafka:checkout.completed", opened_at=START, **about))
        assert repo.run("map", "-o", "../shop.html").code == 0
    return repo


@pytest.fixture
def shop_map(shop):
    return shop.root.parent / "shop.html"
