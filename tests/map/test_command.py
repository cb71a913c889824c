"""`downwind map`, and the function that a server calls."""

import base64
import gzip
import re

import pytest
from downwind.estate.links import template_for

from browsing import make_map
from operating import HEAD
from support import downwind

ORDERS = {"schema.sql": "create table orders (id int);", "report.sql": "select id from orders"}


def contents(path):
    packs = re.findall(r'id="pack-\w+" value="([^"]*)', path.read_text())
    return "".join(gzip.decompress(base64.b64decode(pack)).decode() for pack in packs)


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b/blob/{commit}/{path}#L{line}"),
        ("https://me:p@ss@github.com/a/b/", "https://github.com/a/b/blob/{commit}/{path}#L{line}"),
        ("ssh://git@ssh.github.com:443/a/b.git", "https://github.com/a/b/blob/{commit}/{path}#L{line}"),
        ("git@github.com-work:a/b.git", "https://github.com/a/b/blob/{commit}/{path}#L{line}"),
        ("o@vs-ssh.visualstudio.com:v3/o/p/r", "https://dev.azure.com/o/p/_git/r?path=/{path}"),
        (
            "ssh://git@code.corp:7999/pay/b.git",
            "https://code.corp/projects/PAY/repos/b/browse/{path}?at={commit}#{line}",
        ),
        (
            "https://code.corp/x/scm/~ann/b.git",
            "https://code.corp/x/users/ann/repos/b/browse/{path}?at={commit}#{line}",
        ),
        ("ssh://git@gitlab.corp:2222/a/b/c.git", "https://gitlab.corp/a/b/c/-/blob/{commit}/{path}#L{line}"),
        ("http://git.corp:3000/a/b.git", "http://git.corp:3000/a/b/blob/{commit}/{path}#L{line}"),
        ("git@github.com:42/b.git", "https://github.com/42/b/blob/{commit}/{path}#L{line}"),
        ("git@bitbucket.org:a/b.git", "https://bitbucket.org/a/b/src/{commit}/{path}#lines-{line}"),
        ("https://codeberg.org/a/b", "https://codeberg.org/a/b/src/commit/{commit}/{path}#L{line}"),
        ("git@ssh.dev.azure.com:v3/o/p/r", "https://dev.azure.com/o/p/_git/r?path=/{path}"),
        ("https://o@dev.azure.com/o/p/_git/r", "https://dev.azure.com/o/p/_git/r?path=/{path}"),
        ("../warehouse", ""),
        ("file:///srv/git/b", ""),
    ],
)
def test_links_follow_from_the_remote(remote, url):
    assert template_for(remote).partition("&")[0] == url


def test_it_holds_no_token_and_no_line_that_it_does_not_cite(repo):
    repo.commit({**ORDERS, "report.sql": "select id\n-- s3cret\nfrom orders"})
    repo.git("remote", "add", "origin", "https://ci:s3cret@github.com/example/shop.git")
    text = contents(make_map(repo))
    assert "github.com/example/shop" in text and "select id" in text and "s3cret" not in text


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (("-o", "schema.sql"), "is not an HTML file"),
        (("-o", "schema.sql/map.html"), "cannot be written"),
        (("--base", "nowhere"), "is not in this repository"),
        (("--link", "javascript:alert('{path}')"), "must be an http or https URL"),
        (("--link", "https://x.example/{path}/{branch}"), "must be an http or https URL"),
        (("--store", "misspelt.sqlite"), "is not there"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(repo, args, complaint):
    run = repo.commit(ORDERS).run("map", *args)
    assert run.code == 2 and complaint in run.err
    assert repo.git("status", "--porcelain") == ""


def test_a_break_is_drawn_and_does_not_fail_the_command(repo):
    repo.commit(ORDERS).edit("schema.sql", "id", "key")
    run = repo.run("map", "--base", "HEAD", "--format", "json")
    assert (run.code, run.json["ok"], run.json["asset_count"]) == (0, False, 2)
    assert (repo.root / "map.html").is_file()


def test_the_same_input_gives_the_same_file(repo, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-01-01T00:00:00Z")
    assert make_map(repo.commit(ORDERS)).read_bytes() == make_map(repo).read_bytes()


def test_an_empty_folder_outside_git(visit, tmp_path):
    assert downwind("map", "-C", tmp_path).code == 0
    assert "found no SQL" in visit(tmp_path / "map.html").text("main")


def test_blind_spots_and_faults_are_shown(visit, repo):
    repo.commit(
        {**ORDERS, "bad.sql": "create view bad as select (id from orders;", "stale.sql": "select x from orders"}
    )
    map = visit(make_map(repo))
    assert "bad.sql:1" in map.text(".sheet:has(h2:text('Blind spots'))")
    assert "x is not a field of public.orders" in map.text(".sheet:has(h2:text('Failing'))")
    assert "bad.sql:1" in map.go(asset="shop:public.bad", tab="health").text(".block:has(h3:text('Blind spots'))")


def test_a_walk_says_what_could_not_be_read_on_its_way(visit, repo):
    models = {"models/a.sql": "select 1 as id", "models/b.sql": "select {{ nowhere() }} from {{ ref('a') }}"}
    repo.commit({"dbt_project.yml": "name: shop", **models})
    map = visit(make_map(repo), "asset=shop:a&view=impact")
    map.page.get_by_text("1 blind spot").click()
    assert map.page.locator(".popup .place").text_content() == "models/b.sql:1"


def test_a_contract_that_no_code_touches_is_shown(visit, repo):
    schema = "schema: [{name: invoices, properties: [{name: total, logicalType: number, description: With tax.}]}]"
    map = visit(make_map(repo.commit({"invoices.odcs.yaml": HEAD.format("invoices") + schema})))
    assert map.search("total") == ["invoices.total"]
    assert "With tax." in map.press("Enter").click("tab", "Contract").text(".panel")
