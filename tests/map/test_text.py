"""Names and code stay text, in the page and in all that it saves."""

import re
from xml.etree import ElementTree

import pytest

from browsing import make_map

NAMES = ["</script><img src=x onerror=alert(1)>", 'it\'s "quoted", | *twice*', "=cmd()", "__proto__"]
CONTRACT = """
    apiVersion: v3.2.0
    kind: DataContract
    id: <b>orders</b>
    version: 1.0.0
    schema: [{name: orders, properties: [{name: id, description: "<img src=x onerror=alert(1)>"}]}]
    support: [{channel: help, url: "javascript:alert(1)"}]
"""


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture
def odd(repo):
    columns = ", ".join(f"{quoted(name)} int" for name in NAMES)
    views = "".join(f"create view {quoted(one)} as select\n{quoted(one)}\nfrom orders;\n" for one in NAMES)
    files = {"schema.sql": f"create table orders (id int, {columns});", "=cmd() <i>.sql": views}
    return repo.commit({**files, "orders.odcs.yaml": CONTRACT, "CODEOWNERS": "* @shop/sales"})


def test_in_the_page_and_its_exports(visit, odd):
    map = visit(make_map(odd, "--link", "https://git.example/{path}#{line}"), "asset=shop:public.orders")
    assert map.texts(".panel .column .mono") == ["id", *NAMES]
    assert "<img src=x" in map.click("tab", "Contract").text(".panel")
    assert map.page.locator("img, b b, a[href^=javascript]").count() == 0
    for name in NAMES:
        assert f"public.orders.{name}" in map.search(name.split()[0])
        map.go(asset="shop:public.orders", field=name)
        assert map.texts(".hop code") == [quoted(name)] and map.page.title().startswith(f"public.orders.{name}")
        assert map.page.locator(".hop a.place").get_attribute("href").startswith("https://git.example/%3Dcmd%28%29%20")
        picture = ElementTree.fromstring(map.export("SVG"))
        assert {one.tag.partition("}")[2] for one in picture.iter()} == {"svg", "title", "g", "rect", "path", "text"}
        assert any(name in (one.text or "") for one in picture.iter())

        [row] = map.click("tab", "Impact").table()
        assert (row["Asset"], row["Code"]) == (f"public.{name}", quoted(name))
        assert row["Fields"] == ("'=cmd()" if name == "=cmd()" else name)
        assert row["Place"].startswith("'=cmd() <i>.sql") and row["Owners"] == "shop/sales"
        markdown = map.export("Markdown")
        assert "<" not in markdown and not re.search(r"(?<!\\)[*_]", markdown)
        assert {len(re.findall(r"(?<!\\)\|", line)) for line in markdown.splitlines()} == {9}
        assert map.page.locator("img, i").count() == 0


def test_in_a_change(visit, odd):
    odd.write({"schema.sql": "create table orders (id int);"})
    map = visit(make_map(odd, "--base", "HEAD"))
    map.click("button", "Show more")
    assert all(name in map.text(".change") for name in NAMES) and map.page.locator("img").count() == 0
    markdown = odd.run("check", "--base", "HEAD", "--format", "markdown").out
    assert "</script>" in markdown
    assert not re.search(r"<(/?script|img|i|u)\b", re.sub(r"(`+).*?\1", "", markdown, flags=re.DOTALL))
