"""The demo shop's map, used in Chromium."""

from itertools import combinations
from xml.etree import ElementTree

USER_ID = "asset=warehouse:stg_checkouts&field=user_id"


def test_it_opens_on_search_with_what_is_critical_and_failing(visit, shop, shop_map):
    map = visit(shop_map)
    assert map.page.evaluate("document.activeElement.id") == "search"
    assert not map.cards()
    ranked = [one["name"] for one in shop.run("rank", "--format", "json").json["assets"]]
    assert map.texts(".sheet:has-text('Most critical') .name")[:3] == ranked[:3]
    failing = map.text(".sheet:has(h2:text('Failing'))")
    assert "checkout.completed.user_id" in failing and "user_id is null" in failing and "attribution" in failing


def test_search_finds_assets_fields_and_owners(visit, shop_map):
    map = visit(shop_map)
    assert map.search("CHECKOUTS")[0] == "raw.checkouts"
    assert map.search("stg_checkouts.user") == map.search("user stg_check") == ["stg_checkouts.user_id"]
    assert {"revenue_by_channel", "revenue_by_channel.revenue"} <= set(map.search("revenue"))
    assert map.search("payload.user_id") == ["raw.checkouts.payload.user_id"]
    assert sorted(map.search("kind:dashboard owner:@shop/marketing")) == ["attribution", "campaign_return"]
    assert sorted(map.reload().texts("[role=option] .name")) == ["attribution", "campaign_return"]
    assert map.search("zebra") == [] and "Nothing is called" in map.text(".results")


def test_search_follow_a_field_open_its_code_reload_and_export(visit, shop, shop_map):
    map = visit(shop_map)
    map.search("stg_checkouts.user_id")
    path = map.press("Enter").cards()
    assert path == {
        "checkout/checkout/events.py": ["user_id"],
        "checkout.completed": ["user_id"],
        "raw.checkouts": ["payload.user_id"],
        "stg_checkouts": ["user_id"],
        "first_touch": ["user_id"],
        "revenue_by_channel": ["buyers"],
        **{name: [] for name in ("new_customers", "attribution", "campaign_return")},
    }

    map.click("button", "checkout.completed.user_id")
    hop = map.page.locator(".hop[aria-current]")
    assert hop.locator("code").text_content() == '"user_id": order.account_id,'
    assert hop.locator(".owner").text_content() == "@shop/checkout"
    blob = f"https://github.com/example/shop/blob/{shop.git('rev-parse', 'HEAD')}"
    assert hop.locator("a.place").get_attribute("href") == f"{blob}/checkout/checkout/events.py#L9"

    assert map.reload().cards() == path
    assert map.text(".hop[aria-current] .place") == "checkout/checkout/events.py:9"
    assert list(map.cards(".selected")) == ["checkout.completed"]

    picture = ElementTree.fromstring(map.export("SVG"))
    assert {"events.py", "payload.user_id", "attribution"} <= {one.text for one in picture.findall(".//{*}text")}
    assert all(one.get("fill", "").startswith(("rgb", "none")) for one in picture.findall(".//{*}rect"))
    rows = {row["Asset"]: row for row in map.click("tab", "Impact").table()}
    assert rows.keys() == {"first_touch", "revenue_by_channel", "new_customers", "attribution", "campaign_return"}
    assert (rows["revenue_by_channel"]["Fields"], rows["first_touch"]["Depth"]) == ("buyers", "1")
    assert rows["first_touch"]["Link"].startswith(f"{blob}/warehouse/models/marts/first_touch.sql#L")


def test_filters_and_joins_look_different_and_can_be_left_out(visit, shop_map):
    map = visit(shop_map, USER_ID)
    dashes = "(all) => all.map((line) => getComputedStyle(line).strokeDasharray)"
    assert set(map.page.locator(".scene .value .line").evaluate_all(dashes)) == {"none"}
    assert set(map.page.locator(".scene .indirect .line").evaluate_all(dashes)) == {"5px, 5px"}
    assert "join" in map.texts(".scene .use")
    assert map.click("checkbox", "downstream").reload().texts(".scene .indirect") == []


def test_the_neighbourhood_grows_and_shrinks_on_demand(visit, shop_map):
    map = visit(shop_map, "asset=warehouse:stg_checkouts")
    assert "board_deck" not in map.cards() and "stg_subscriptions" not in map.cards()
    assert "board_deck" in map.click("button", "Show 1 more reader of Revenue").reload().cards()
    boxes = [one.bounding_box() for one in map.page.locator(".card .frame").all()]
    for one, other in combinations(boxes, 2):
        assert any(abs(one[at] - other[at]) >= min(one[by], other[by]) for at, by in (("x", "width"), ("y", "height")))
    map.click("button", "Hide the readers of semantic.checkouts")
    assert not {"metric.revenue", "board_deck"} & map.cards().keys()
    assert "board_deck" in map.click("button", "Show 1 more reader of semantic.checkouts").cards()


def test_the_pointer_pans_zooms_and_centres(visit, shop_map):
    map = visit(shop_map, "asset=warehouse:stg_checkouts")
    card, mouse = map.page.get_by_role("button", name="first_touch, view"), map.page.mouse
    before = card.bounding_box()
    card.hover()
    mouse.down()
    mouse.move(before["x"] + before["width"] / 2 - 100, before["y"] + before["height"] / 2, steps=3)
    mouse.up()
    assert round(before["x"] - card.bounding_box()["x"]) == 100 and not map.settle().cards(".selected")
    map.click("button", "Zoom in").click("button", "Zoom in")
    assert card.bounding_box()["width"] > 1.5 * before["width"] and map.page.locator(".minimap").is_visible()
    assert not map.click("button", "Fit to the window").page.locator(".minimap").is_visible()
    card.dblclick()
    assert map.settle().text("h1") == "first_touch"


def test_the_panel_has_the_contract_its_history_and_its_health(visit, shop_map):
    map = visit(shop_map, "asset=kafka:checkout.completed").click("tab", "Contract")
    parts = {
        one.locator("h3").first.text_content(): one.text_content() for one in map.page.locator(".block:has(h3)").all()
    }
    expected = {
        "Structure": "order_idinteger · required",
        "Semantics": "What was paid, with tax, in euro cents.",
        "Service levels": "latency15 min on completed_at",
        "Ownership": "business owner@shop/finance",
        "Classification": "pseudonymous-iduser_id",
        "Evolution": "FULL_TRANSITIVE",
        "Version history": "deprecates user_id, adds account_id",
        "Deprecations": "may go from 2030-03-15",
        "Waivers": "logic-changed is waived: Tax moves",
    }
    assert list(parts) == list(expected) and all(expected[name] in parts[name] for name in parts), parts
    assert map.texts(".versions p:not([class])") == ["Deprecate user_id", "Put the event under contract"]
    assert map.texts(".flag text")[:2] == ["failed", "failed upstream"]
    map.click("tab", "Health")
    assert map.text(".figure") == "4%" and "Guests have no id" in map.text(".panel")
    assert (len(map.texts(".chart circle")), len(map.texts(".chart circle.bad"))) == (8, 3)


def test_the_table_is_filtered_and_sorted_and_saved_as_shown(visit, shop_map):
    map = visit(shop_map, "asset=kafka:checkout.completed&view=impact")
    map.page.get_by_role("searchbox", name="Filter by").fill("marketing")
    map.click("button", "Asset").click("button", "Asset").reload()
    assert map.texts("tbody .asset") == [row["Asset"] for row in map.table()] == ["campaign_return", "attribution"]


def test_it_works_by_keyboard(visit, shop_map):
    map = visit(shop_map)
    assert map.search("stg_")[1] == "stg_subscriptions"
    map.press("ArrowDown", "Enter")
    assert map.text("h1") == "stg_subscriptions"
    for _ in range(8):
        if map.press("Tab").page.evaluate("document.activeElement.matches('.picture')"):
            break
    map.press("ArrowRight", "ArrowLeft", "Enter")
    assert map.text(".panel h2") == "raw.subscriptions"
    assert map.press("Enter").text("h1") == "raw.subscriptions"
    map.page.locator(".picture").focus()
    assert map.press("ArrowRight", "Tab", "Enter").text("span.following .mono") == "id"
    assert map.press("Escape").texts("span.following") == []
    map.page.get_by_role("tab", name="Lineage").focus()
    map.press("ArrowRight", "ArrowRight")
    assert map.page.evaluate("document.activeElement.dataset.tab") == "Sources"
    assert map.press("/").page.evaluate("document.activeElement.id") == "search"
    map.page.go_back()
    assert map.settle().text("span.following .mono") == "id"


def test_it_follows_the_systems_theme_until_one_is_chosen(visit, shop_map):
    def brightness(map):
        return int(map.page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].partition(",")[0])

    dark = visit(shop_map, color_scheme="dark")
    assert brightness(dark) < 40 and brightness(visit(shop_map, color_scheme="light")) > 220
    assert brightness(dark.click("button", "Switch between").reload()) > 220


def test_a_url_that_has_gone_stale_says_so(visit, shop_map):
    map = visit(shop_map, "asset=warehouse:gone")
    assert "no asset called warehouse:gone" in map.text("[role=alert]")
    odd = dict.fromkeys(("field", "view", "tab", "select", "sort", "uses", "more", "less", "hop"), "constructor")
    assert "no such field" in map.go(asset="warehouse:first_touch", **odd).text(".heading")
