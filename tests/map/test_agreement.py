"""The page says what `check`, `impact` and `status` say, and can be read on a small screen."""

from datetime import timedelta
from xml.etree import ElementTree

import pytest
from downwind.demo.story import rename
from downwind.repo.storage import open_store
from downwind.store.incidents import Incident, save
from downwind.store.runs import Outcome, Run, record

from browsing import make_map
from operating import HEAD, START, copy_of_the_shop

STAGED = "warehouse/models/staging/stg_checkouts.sql"
SUBSCRIPTIONS = "warehouse/models/staging/stg_subscriptions.sql"
TERMS = """\
team: {{members: [{{username: "@shop/stewards", role: technical owner}}]}}
customProperties: [{{property: costCentre, value: 4711}}, {{property: apiToken, value: hunter2}}]
schema:
  - name: {0}
    properties: [{{name: {1}, relationships: [{{to: accounts.id}}]}}]
"""


def one_reader_moves(repo):
    rename(repo.root)
    repo.edit("finance/nightly_reconciliation.sql", "'user_id'", "'account_id'")


#: Each change, and the field whose impact is that of its finding.
CHANGES = [
    (one_reader_moves, ("kafka:checkout.completed", "user_id")),
    (lambda repo: repo.edit(SUBSCRIPTIONS, "plan,", "plan as tier,"), ("warehouse:stg_subscriptions", "plan")),
    (lambda repo: repo.edit(STAGED, "as channel", "as source"), ("warehouse:stg_checkouts", "channel")),
    (lambda repo: repo.write({"warehouse/models/marts/first_touch.sql": None}), None),
]


def ask(repo, *args):
    return repo.run(*args, "--format", "json").json


def rows(map, selector):
    """The name and the owners in each of these elements."""
    read = "(all) => all.map((one) => ['.asset', '.owner'].map((s) => [...one.querySelectorAll(s)].map((e) => e.textContent)))"
    for more in map.page.locator(f"{selector} .others").element_handles():
        more.click()
    return [(names[0], owners) for names, owners in map.page.locator(selector).evaluate_all(read)]


@pytest.fixture
def tested(tmp_path, monkeypatch):
    """One contract fails under a waiver and is unsafe, one is overdue, and one is blind."""
    monkeypatch.setenv("DOWNWIND_NOW", START.isoformat())
    columns = {"stg_checkouts": "user_id", "revenue_by_channel": "buyers", "stg_subscriptions": "subscription_id"}
    repo = copy_of_the_shop(tmp_path / "shop")
    repo.commit(
        {f"contracts/{name}.odcs.yaml": HEAD.format(name) + TERMS.format(name, one) for name, one in columns.items()}
    )
    outcomes = {
        "stg_checkouts": (0, Outcome("required", "schema", "failed", "user_id", 1, 0.1, message="null", waived=True)),
        "revenue_by_channel": (9, Outcome("required", "schema", "passed", "buyers")),
        "stg_subscriptions": (0, Outcome("required", "schema", "blind", "subscription_id")),
    }
    with open_store(repo.root) as store:
        for name, (days, one) in outcomes.items():
            at = START - timedelta(days=days)
            record(store, Run(contract=name, version="1.0.0", object=name, at=at, rows=10, outcomes=(one,)))
        about = {"opened_at": START, "owner": "sam", "review": START.date(), "unsafe": True}
        save(store, Incident(asset="warehouse:first_touch", **about))
    return repo


def test_owners_states_and_readers_over_several_changes(visit, tested):
    repo, map = tested, visit(make_map(tested))
    status = ask(repo, "status")
    for state in ("failed", "unsafe"):
        assert sorted(map.search(f"is:{state}")) == sorted(a["name"] for a in status["assets"] if state in a["states"])
    for state in ("overdue", "blind"):
        assert map.search(f"is:{state}") == [one["object"] for one in status["contracts"] if one["state"] == state]
    assert "stg_checkouts" in map.search("is:waived") and map.search("owner:platform")
    map.go().page.locator(".sheet:has(h2:text('Failing')) > .more").click()
    failing = map.text(".sheet:has(h2:text('Failing'))")
    assert all(words in failing for words in ("failed, waived", "tests overdue", "tests blind"))
    terms = map.go(asset="warehouse:stg_checkouts", tab="contract").text(".panel")
    assert "refers to accounts.id" in terms and "costCentre4711" in terms and "hunter2" not in terms
    impact = ask(repo, "impact", "checkout.completed.channel")["assets"]
    map.go(asset="kafka:checkout.completed", field="channel", view="impact")
    assert dict(rows(map, "tbody tr")) == {one["title"]: one["owners"] for one in impact}

    for edit, field in CHANGES:
        edit(repo)
        finding = repo.check("--base", "HEAD")["findings"][0]
        map = visit(make_map(repo, "--base", "HEAD"))
        first = ".finding:first-child"
        assert rows(map, f"{first} .reader") == [(one["name"], one["owners"]) for one in finding["readers"]]
        assert (
            rows(map, f"{first} .beyond .lead") == [(one["title"], one["owners"]) for one in finding["downstream"]][:8]
        )
        assert "broken by this change" in map.text(".sheet:has(h2:text('Failing'))")
        if field:
            assert ".".join(field).partition(":")[2] in map.search("is:removed")
            listed = {row["Asset"] for row in map.go(asset=field[0], field=field[1], view="impact").table()}
            assert listed == {one["name"] for one in (*finding["readers"], *finding["downstream"])}
        repo.git("checkout", "--", ".")


def test_namesakes_formulas_long_lists_and_a_cut_picture(visit, repo):
    formula = "with c as (\n  select gross as g from visits\n)\nselect\n  case when g > 0\n    then g * 2\n  end as net\nfrom c"
    for service in ("a", "b"):
        repo.write({f"{service}/go.mod": "module m", f"{service}/t.sql": "create table visits (gross int);"})
    repo.commit({"a/net.sql": formula, **{f"a/q{n}.sql": "select gross from visits" for n in range(30)}})
    map = visit(make_map(repo))
    assert sorted(map.search("kind:table")) == ["a:public.visits", "b:public.visits"]
    map.go(asset="a:net", field="net")
    assert map.texts(".hop code") == ["select gross as g from visits", "case when g > 0", "  then g * 2", "end as net"]
    assert not map.go(asset="a:public.visits", field="gros").cards() and "gross" in map.text(".start")
    picture = ElementTree.fromstring(map.go(asset="a:public.visits").export("SVG"))
    words = [one.text for one in picture.findall(".//{*}text")]
    assert "filter or join" in words and words[-1].startswith("8 of 32 assets shown")


def test_a_laptop_shows_the_whole_demo_and_a_phone_covers_nothing(visit, shop_map):
    path = "asset=kafka:checkout.completed&field=user_id"
    map = visit(shop_map, path, viewport={"width": 1366, "height": 768})
    frame = map.page.locator(".picture").bounding_box()
    for box in (one.bounding_box() for one in map.page.locator(".card .frame").all()):
        for start, size in (("x", "width"), ("y", "height")):
            assert frame[start] <= box[start] and box[start] + box[size] <= frame[start] + frame[size]
    assert map.page.locator(".scene").evaluate("(scene) => scene.getScreenCTM().a") * 11 >= 10
    phone = visit(shop_map, path, viewport={"width": 390, "height": 844})
    frame = phone.page.locator(".picture").bounding_box()
    for box in (one.bounding_box() for one in phone.page.locator(".canvas button").all()):
        assert box["y"] + box["height"] <= frame["y"] or box["y"] >= frame["y"] + frame["height"]
