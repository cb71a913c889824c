"""The hub as Chromium sees it."""

import pytest

import peers
from support import Repo

pytestmark = pytest.mark.slow

WRITE = """async url => {
    const body = JSON.stringify({schema: '"int"'});
    const ways = [{mode: "no-cors", body}, {mode: "no-cors", body: new Blob([body])},
                  {body, headers: {"Content-Type": "application/json"}}];
    for (const way of ways) await fetch(url, {method: "POST", credentials: "include", ...way}).catch(() => {});
}"""


def test_a_token_opens_the_map_and_another_origin_cannot_use_it(hub, registry, tmp_path):
    files = {"V1__a.sql": 'create table "</script>orders" (id int);'}
    with peers.chromium() as browser:
        empty = browser.new_page()
        empty.goto(hub.url)
        empty.get_by_text(f"downwind publish {hub.url}", exact=True).wait_for()
        assert Repo(tmp_path / "shop").commit(files).run("publish", hub.url).code == 0
        login = {"username": "anyone", "password": hub.token("root", "--admin"), "origin": hub.url}
        page = browser.new_context(http_credentials=login).new_page()
        page.goto(hub.url)
        page.keyboard.type("orders")
        page.get_by_text("</script>orders").first.wait_for()
        page.goto(f"{registry.url}/subjects")
        page.evaluate(WRITE, f"{hub.url}/subjects/foreign/versions")
        page.goto(f"{hub.url}/subjects")
        page.evaluate(WRITE, f"{hub.url}/subjects/own/versions")
    assert hub.ok("GET /subjects", token=login["password"]) == ["own"]
