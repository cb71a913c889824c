"""A repository under check runs no code, writes nothing outside itself, and reads nothing but source in git."""

import contextlib
import json
import re
import shutil
from datetime import UTC, datetime

import pytest
from downwind.operate import channels
from downwind.repo import config
from downwind.repo.http import NotSent

from fuzz_seeds import CONTRACT, READER
from support import Repo, downwind

BROKEN = {"db/V2__drop.sql": "alter table orders drop column user_id"}
SECRET = "s3cret_column"


@pytest.fixture
def outside(tmp_path):
    """A folder that no test may change."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "private.sql").write_text(f"create table private ({SECRET} int)")
    (folder / "empty").touch()
    before = {path: path.read_bytes() for path in folder.rglob("*")}
    yield folder
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def link(repo, name, target):
    (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / name).symlink_to(target)
    repo.git("add", "--force", name)


def listing(how, place):
    return {"downwind.toml": f'[[repos]]\nname = "other"\n{how} = {json.dumps(str(place))}'}


@pytest.mark.parametrize("name", [".downwind", ".downwind/store.sqlite", ".downwind/.gitignore", ".downwind/repos"])
def test_our_folder_is_no_way_out(name, repo, outside, tmp_path):
    other = Repo(tmp_path / "other").commit({"a.sql": "select 1"})
    link(repo, name, outside / "empty" if name.endswith(("sqlite", "ignore")) else outside)
    repo.commit(READER).write(BROKEN)
    assert repo.run("check").code == 1
    assert repo.run("status").code == (2 if name in (".downwind", ".downwind/store.sqlite") else 0)
    fetching = repo.write(listing("git", other.root)).run("check")
    assert fetching.code == (2 if name in (".downwind", ".downwind/repos") else 1)


def test_a_committed_store_is_not_believed(repo):
    repo.commit(READER | {"log.csv": "rolname,query,calls\nplanted,select note from orders,3\n"})
    assert repo.run("ingest", "log.csv").code == 0
    assert "planted" in repo.run("impact", "orders.note").out
    repo.git("add", "--force", ".downwind/store.sqlite")
    assert "planted" not in repo.run("impact", "orders.note").out
    assert [spot["at"]["path"] for spot in repo.check()["blind_spots"]] == [".downwind/store.sqlite"]
    assert "git rm" in repo.run("ingest", "log.csv").err
    assert "planted" in repo.run("impact", "orders.note", "--store", ".downwind/store.sqlite").out


def test_a_committed_cache_is_not_opened(repo):
    repo.commit(READER).check()
    (cache,) = repo.root.glob(".downwind/cache-*")
    repo.git("add", "--force", cache)
    planted = cache.read_bytes()
    assert not repo.write(BROKEN).check()["ok"]
    assert cache.read_bytes() == planted


@pytest.mark.parametrize(
    ("name", "target", "command"),
    [
        ("downwind-waivers.yaml", "empty", "waive field-removed orders.user_id --reason x --by a --expires 2030-03-09"),
        (".github", "", "init"),
        ("out/facts.json", "new.json", "publish out/facts.json"),
        ("orders.odcs.yaml", "new.yaml", "infer orders -o orders.odcs.yaml"),
        ("contracts", "", "rank --draft 1 --into contracts"),
        ("history.sqlite", "empty", "status --store history.sqlite"),
        ("orders.odcs.yaml", "private.sql", "lint orders.odcs.yaml"),
    ],
)
def test_a_committed_link_does_not_lead_out(name, target, command, repo, outside, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-01T00:00:00Z")
    link(repo, name, outside / target)
    run = repo.commit(READER).write(BROKEN if "waive" in command else {}).run(*command.split())
    assert (run.code, "symbolic link" in run.err, SECRET in run.out + run.err) == (2, True, False), run.err


def test_a_link_does_not_lead_into_git(repo):
    link(repo, "facts.json", ".git/config")
    before = (repo.root / ".git/config").read_text()
    assert repo.commit(READER).run("publish", "facts.json").code == 2
    assert (repo.root / ".git/config").read_text() == before


def test_other_links_are_followed(repo, tmp_path):
    link(repo, "inside", "db")
    repo.commit(READER)
    (repo.root / "mine").symlink_to(tmp_path)
    assert [repo.run("publish", f"{folder}/facts.json").code for folder in ("inside", "mine")] == [0, 0]
    assert (repo.root / "db/facts.json").exists() and (tmp_path / "facts.json").exists()


@pytest.mark.parametrize("place", ["../outside", "escape", ".git"])
def test_a_listed_folder_is_a_repository(place, repo, outside):
    link(repo, "escape", outside)
    run = repo.commit(listing("path", place)).run("scan")
    assert (run.code, "not in a git repository" in run.err) == (2, True)


def test_links_and_settings_read_nothing_outside(repo, outside):
    project = f"name: a\nmodel-paths: [models, ../outside]\npackages-install-path: {outside}\ntarget-path: target"
    for name in ("a.sql", "CODEOWNERS", "target/compiled/a/models/m.sql", "target/manifest.json"):
        link(repo, name, outside / "private.sql")
    repo.commit(
        {
            "dbt_project.yml": project,
            "models/m.sql": "{{ unknown_package.macro() }} {% include '../outside/private.sql' %}",
        }
    )
    assert SECRET not in json.dumps([repo.scan(), repo.check()])


def test_a_schema_refers_only_within_its_repository(repo, tmp_path):
    (tmp_path / "private.json").write_text(json.dumps({"type": "object", "properties": {SECRET: {"type": "string"}}}))
    run = repo.commit({"a.json": '{"type": "object", "properties": {"a": {"$ref": "../private.json"}}}'}).run(
        "import", "a.json"
    )
    assert SECRET not in run.out + run.err


def test_a_repository_inside_a_commit_is_only_files(repo, tmp_path):
    """Were git to take it for one, its config would apply, and a config can name programs."""
    inner = Repo(tmp_path / "inner").commit({"a.sql": "select 1"})
    inner.git("config", "core.worktree", str(inner.root))
    shutil.copytree(inner.root / ".git", repo.root / "inner")
    repo.commit(
        READER | {"inner/refs/keep": "", "inner/own.sql": "create table own (a int)"} | listing("path", "inner")
    )
    assert ("other", "a.sql") not in [(one["at"]["repo"], one["at"]["path"]) for one in repo.scan()["assets"]]
    assert ("other", "own.sql") in [(one["at"]["repo"], one["at"]["path"]) for one in repo.scan()["assets"]]


@pytest.mark.parametrize("url", ["--upload-pack=x", "ext::x", "helper://x", "fd::0"])
def test_a_url_names_no_program(url, repo):
    assert "`git` must be a URL" in repo.commit(listing("git", url)).run("check").err


@pytest.mark.parametrize("ref", ["--output=made", "-h", "HEAD:q.sql", "a\nb", "@{", ":/nothing"])
def test_a_ref_is_no_option(ref, repo):
    repo.commit(READER)
    for command in (("check", f"--base={ref}"), ("audit", "orders", f"--at={ref}")):
        assert repo.run(*command).code == 2
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "expression",
    [
        "env_var('DOWNWIND_TEST_SECRET')",
        "''.__class__.__mro__[1].__subclasses__()",
        "ref.__globals__",
        "cycler.__init__.__globals__.os.environ",
        "'{0.__globals__}'.format(ref)",
        "(ref | attr('__self__')).project",
        "modules.os.environ",
    ],
)
def test_a_template_sees_no_environment(expression, repo, monkeypatch):
    monkeypatch.setenv("DOWNWIND_TEST_SECRET", SECRET)
    repo.commit({"dbt_project.yml": "name: a", "models/m.sql": f'select 1 as "{{{{ {expression} }}}}"'})
    seen = json.dumps(repo.scan()).lower()
    assert not re.search(f"{SECRET}|<class|__builtins__|project\\(", seen)


@pytest.mark.parametrize(
    ("url", "key", "is_sent"),
    [
        ("http://127.0.0.1:1/hook", "${TOKEN}", False),
        ("http://127.0.0.1:1/${TOKEN}", "", False),
        ("${HOOK}1/hook", "${TOKEN}", False),
        ("${CI_MERGE_REQUEST_TITLE}", "${TOKEN}", False),
        ("${HOOK}/hook", "${TOKEN}", True),
        ("$HOOK", "$TOKEN", True),
        ("http://127.0.0.1:1/hook", "stated", True),
    ],
)
def test_a_secret_goes_only_where_the_environment_says(url, key, is_sent, monkeypatch):
    sent = []
    for name, value in {
        "TOKEN": SECRET,
        "HOOK": "http://127.0.0.1:2",
        "CI_MERGE_REQUEST_TITLE": "http://127.0.0.1:3",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(channels, "post", lambda *post: sent.append(post))
    monkeypatch.setattr(channels, "_webhook", lambda _alert: {})
    with (
        contextlib.nullcontext() if is_sent else pytest.raises(NotSent, match="only to an address from the environment")
    ):
        channels.send(config.Alert("webhook", url=url, key=key), None, datetime.now(UTC))
    assert len(sent) == is_sent


ODD = "x\x1b]0;t\x07\x9b31m\u202e\r::error::a\n::add-mask::b ##[error]c ##vso[task.complete]d <img src=e>"
_COMMANDS = (
    "scan --all", "impact orders", "trace q", "rank", "backfill orders", "audit orders", "lint", "status", "log",
    "incident orders", "init", "metrics list", "diff old.yaml a.odcs.yaml", "check --all",
)  # fmt: skip


@pytest.mark.parametrize(
    "command", [*_COMMANDS, *(f"check --format {one}" for one in "github markdown sarif gitlab junit".split())]
)
def test_a_repositorys_text_stays_text(command, repo):
    name = ODD.replace("/", "")
    contract = CONTRACT.replace("name: state", f"name: {json.dumps(ODD)}").replace(
        "name: crm", f"name: {json.dumps(ODD)}"
    )
    files = {
        "db/V1__orders.sql": f'create table orders (id int, user_id int,\n"{ODD}" int);'.encode(),
        f"::warning::{name}.sql": f'select user_id as "{ODD}", "{ODD}" from orders'.encode(),
        "q.sql": f'select "{ODD}" from orders; select ( {ODD}'.encode(),
        "a.odcs.yaml": contract,
        "old.yaml": CONTRACT,
        "downwind-waivers.yaml": f"waivers: [{{rule: {json.dumps(ODD)}, asset: orders, reason: {json.dumps(ODD)}}}]",
    }
    repo.commit(files).write(
        {"db/V2__drop.sql": f'alter table orders drop column "{ODD}";'.encode()} if "check" in command else {}
    )
    for options in ([], ["--format", "json"]) if "--format" not in command else ([],):
        run = (
            repo.run(*command.split(), *options)
            if command != "metrics list"
            else downwind("metrics", "list", "-C", repo.root)
        )
        assert run.out or run.err
        text = re.sub(r"(?m)^::(error|warning|notice) file=[^\n]*?,title=downwind [\w-]+::", "at ", run.out + run.err)
        assert not re.findall(r"(?m)[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^\s*::.*|##(?:vso)?\[", text)
