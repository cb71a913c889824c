"""`--base`."""

from downwind.demo.story import rename

from browsing import make_map
from operating import copy_of_the_shop


def test_a_renamed_key_is_followed_to_the_lines_that_it_breaks(visit, tmp_path):
    repo = copy_of_the_shop(tmp_path / "shop").commit()
    repo.git("remote", "add", "origin", "git@gitlab.com:example/shop.git")
    rename(repo.root)
    map = visit(make_map(repo, "--base", "main"))
    assert map.text(".change h2").startswith("Failed against main")
    map.click("link", "Follow")
    assert map.cards(".broken").keys() == {"stg_checkouts", "nightly_reconciliation"}
    assert {"attribution", "first_touch"} <= map.cards(".affected").keys()
    assert map.texts(".field.removed .path") == ["user_id"] and map.texts(".scene .link.broken")
    gone = map.page.locator(".hop:has(.badge.removed)")
    assert gone.locator("code").text_content() == '"user_id": order.account_id,'
    assert f"/-/blob/{repo.git('rev-parse', 'main')}/" in gone.locator("a.place").get_attribute("href")

    # The new line is in no commit, so a link would show the wrong one.
    map.go(asset="kafka:checkout.completed", field="account_id")
    assert map.texts(".field.added .path") == ["account_id"]
    assert map.text(".hop:has(.badge.added) span.place") == "checkout/checkout/events.py:9"


def test_assets_that_come_go_change_and_move(visit, repo):
    views = {name: f"create view {name} as select id, total from orders;" for name in ("old", "edited", "moved")}
    repo.commit({"schema.sql": "create table orders (id int, total int);", **{f"{k}.sql": v for k, v in views.items()}})
    repo.write({"old.sql": None, "moved.sql": None, "elsewhere/moved.sql": f"-- tidy\n\n{views['moved']}"})
    repo.write({"new.sql": "create view new as select id from orders;"}).edit(
        "edited.sql", "total", "total * 2 as total"
    )
    map = visit(make_map(repo, "--base", "HEAD"), "asset=shop:public.orders")
    marked = {mark: list(map.cards(f".{mark}")) for mark in ("added", "removed", "changed", "broken")}
    assert marked == {"added": ["public.new"], "removed": ["public.old"], "changed": ["public.edited"], "broken": []}
    assert map.texts(".field.changed .path") == ["total"] and "public.moved" in map.cards()
    assert map.search("is:removed") == ["public.old"]


def test_a_dropped_column_keeps_its_readers(visit, repo):
    view = "create view report as\nselect total\nfrom orders;"
    repo.commit({"schema.sql": "create table orders (id int, total int);", "report.sql": view})
    repo.edit("schema.sql", ", total int", "")
    map = visit(make_map(repo, "--base", "HEAD")).click("link", "Follow")
    assert map.cards(".broken") == {"public.report": ["total"]}
    assert map.texts(".scene .link.broken")
