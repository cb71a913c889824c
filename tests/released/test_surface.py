"""A program that follows the docs of a release keeps working. documented.toml lists the names that they show."""

import inspect
import json
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import click
import downwind
import msgspec
import pytest
from downwind.cli.main import cli
from downwind.gate.rules import all_rules
from downwind.repo.config import Config

import support
from doc_pages import PAGES
from hubs import running

HERE = Path(__file__).parent
NOW = "2030-03-01T10:00:00Z"
DOCUMENTED = tomllib.loads((HERE / "documented.toml").read_text())


def test_the_docs_show_each_name():
    def words(value):
        if isinstance(value, dict | list):
            return [word for one in (value.values() if isinstance(value, dict) else value) for word in words(one)]
        return re.findall(r"[\w-]+", value) if isinstance(value, str) else []

    shown = set(words([page.read_text() for page in PAGES if page.name != "CONTRIBUTING.md"]))
    assert set(words(DOCUMENTED)) - shown == set()


def test_python():
    for name, (count, keywords) in DOCUMENTED["python"]["calls"].items():
        inspect.signature(attrgetter(name)(downwind)).bind(*range(count), **dict.fromkeys(keywords.split()))
    for name, attributes in DOCUMENTED["python"]["attributes"].items():
        owner = getattr(downwind, name) if name else downwind
        assert [one for one in attributes.split() if not hasattr(owner, one)] == [], name


def commands(name="", command=cli):
    """Each command's name, with its flags and the choices of each."""
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from commands(f"{name} {inner}".strip(), command.get_command(context, inner))
    else:
        yield name, {flag: getattr(one.type, "choices", ()) for one in command.params for flag in one.opts}


def test_commands_and_flags():
    found = dict(commands())
    for name, flags in DOCUMENTED["commands"].items():
        for flag, _, choices in (one.partition("=") for one in f"-C --format=json {flags}".split()):
            assert flag in found[name], f"{name} {flag}"
            assert set(choices.split(",")) - {""} <= set(found[name][flag]), f"{name} {flag}"


def test_rules_and_config_keys():
    assert set(DOCUMENTED["rules"].split()) <= set(all_rules())
    parts = msgspec.json.schema(Config)["$defs"]
    top = parts["Config"]["properties"]
    for section, keys in DOCUMENTED["config"].items():
        part = parts[re.search(r"\$defs/(\w+)", str(top[section]))[1]]["properties"] if section else top
        assert set(keys.split()) <= set(part), section


def test_routes():
    pytest.importorskip("starlette", reason="the hub extra is not installed")
    from downwind.hub.app import ROUTES

    found = {(one.method, one.path): one.query for one in ROUTES}
    for method, path, *query in map(str.split, DOCUMENTED["routes"]):
        assert set(query) <= set(found[method, path]), path


def keys(value, path):
    """Each key, after the path to its object."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path} {key}"
            yield from keys(inner, f"{path} {key}")
    elif isinstance(value, list):
        yield from (line for inner in value for line in keys(inner, path))


def missing_keys(answers):
    """The documented keys that none of a command's answers has."""
    found = {line for name, answer in answers for line in keys(answer, name)}
    names = tuple(f"{name} " for name, _ in answers)
    wanted = (f"{path} {key}" for path, listed in DOCUMENTED["json"].items() for key in listed.split())
    return [line for line in wanted if line.startswith(names) and line not in found]


_SESSION = (
    "ingest logs", "test orders.odcs.yaml", "scan", "impact orders.user_id", "trace q", "rank", "backfill orders.user_id",
    "why orders.user_id q", "impact orders.user_id --values",
    "audit q.user_id", "audit q.user_id -o audit.html", "status", "incident orders --open --decide hold --by ann", "log",
    "lint", "explain", "infer orders", "import db/V1__orders.sql", "export orders.odcs.yaml --to avro",
    "export --to openlineage -o events.jsonl", "publish facts.json", "map -o map.html --base HEAD", "init",
    "deprecate orders.state", "diff old.yaml orders.odcs.yaml", "outbox status --db outbox.sqlite",
    "outbox replay --db outbox.sqlite", "outbox ddl", "relay --db outbox.sqlite --to sent.jsonl --once",
    "token create ci --publish shop --expires 30d", "token list", "token revoke ci", "connect ../lake", "rename orders.user_id buyer_id",
    "rename orders.user_id buyer_id --status", "DROP", "check", "fix",
    "waive field-removed orders.user_id --reason soon --by ann --expires 2030-03-09",
)  # fmt: skip
_IN_THE_DEMO = ("metrics list", "metrics check", "metrics query revenue --by channel --data data", "demo ../tour")


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", NOW)
    shutil.copytree(HERE / "1/shop", repo.root, dirs_exist_ok=True)
    return repo.commit({"old.yaml": (repo.root / "orders.odcs.yaml").read_text().replace("minimum: 1", "minimum: 0")})


@pytest.mark.slow
def test_json_of_the_commands(shop, tmp_path):
    def said(command, folder):
        words = command.split()
        run = support.downwind(*words, "-C", folder, "--format", "json")
        assert run.code != 2 and run.json["format"] == 1, (command, run.err)
        return " ".join(words[: 1 + (words[0] in ("metrics", "token"))]), run.json

    with closing(sqlite3.connect(shop.root / "outbox.sqlite")) as db, db:
        downwind.Outbox.create(db)
        db.execute(
            "insert into outbox (id, aggregatetype, aggregateid, type, version, payload, error)"
            " values ('1', 'orders', '7', 'orders', '1.0.0', '{}', 'refused')"
        )
    support.Repo(tmp_path / "lake").commit({"r.sql": "select user_id from raw.orders; select x from stripe.charges"})
    demo = shutil.copytree(Path(downwind.__file__).parent / "demo/shop", tmp_path / "demo")
    answers = [*(said(command, demo) for command in _IN_THE_DEMO), said("check", tmp_path / "tour")]
    for command in _SESSION:
        if command == "DROP":
            shop.write({"db/V2__drop.sql": "alter table orders drop column user_id"})
        else:
            answers.append(said(command, shop.root))
    with running(tmp_path / "hub.sqlite", tmp_path) as hub:
        answers += [("serve", hub.announced), said(f"publish {hub.url}", shop.commit().root)]
        answers.append(said(f"publish {hub.url} --results", shop.root))
    assert {name for name, _ in answers} == {name for name, flags in commands() if "json" in flags.get("--format", ())}
    assert missing_keys(answers) == []


def test_json_of_the_hub(shop, tmp_path):
    store = tmp_path / "store.sqlite"
    assert shop.run("test", "orders.odcs.yaml", "--store", store).code == 1
    (tmp_path / "empty").mkdir()
    with running(store, tmp_path / "empty") as hub:
        published = shop.run("publish", hub.url)
        assert published.code == 0, published.err
        event = json.loads((shop.root / "logs/events.jsonl").read_text().splitlines()[0])
        assert [one["index"] for one in hub.ok("POST /api/v1/lineage/batch", [event, {}])["failed_events"]] == [1]
        routes = {
            "scan": "graph",
            "impact": "impact?name=orders.user_id&values=true",
            "trace": "trace?name=q",
            "status": "status",
        }
        assert missing_keys([(name, hub.ok(f"GET /api/v1/{route}")) for name, route in routes.items()]) == []
        for listed in ("assets", "repos", "runs"):
            assert hub.ok(f"GET /api/v1/{listed}")[listed]
        assert hub.ok("GET /api/v1/incidents")["incidents"] == []
        assert "publish" in [one["action"] for one in hub.ok("GET /api/v1/log")["writes"]]
        assert hub.ok("PUT /api/v1/repos/shop/facts", hub.ok("GET /api/v1/repos/shop/facts"))["repo"] == "shop"
        assert hub.ask("GET /api/v1/impact?name=nothing").json.keys() == {"error_code", "message"}
