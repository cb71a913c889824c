"""People's scripts depend on each line of surface/*.txt. `--update` adds what is new, and never takes a line away."""

import inspect
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import click
import downwind
import msgspec
import pytest
from downwind.cli.main import cli
from downwind.gate.rules import all_rules
from downwind.repo.config import Config

import support
from hubs import running

HERE = Path(__file__).parent
NOW = "2030-03-01T10:00:00Z"


@pytest.fixture
def pin(request):
    def compare(name, lines, *, is_whole=True):
        path = HERE / "surface" / f"{name}.txt"
        pinned, lines = set(path.read_text().splitlines()), set(lines)
        assert not sorted(pinned - lines), "these were released, and must keep working"
        if request.config.getoption("--update"):
            path.write_text("".join(f"{line}\n" for line in sorted(lines)))
        elif is_whole:
            assert not sorted(lines - pinned), "these are new: run pytest with --update to promise them for ever"

    return compare


def parameters(name, function):
    """Where each may stand and whether it must be given. One that is required is pinned with all that are."""
    found = [one for one in inspect.signature(function).parameters.values() if one.name not in ("self", "cls")]
    required = [
        one.name for one in found if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]
    yield f"{name}({', '.join(required)})"
    for place, one in enumerate(found):
        yield f"{name}: {one.name}" + (f" at {place}" if one.kind <= one.POSITIONAL_OR_KEYWORD else "")


def test_python(pin):
    lines = list(downwind.__all__)
    for name in downwind.__all__:
        value = getattr(downwind, name)
        if inspect.isfunction(value):
            lines += parameters(name, value)
        elif inspect.isclass(value):
            for member in (
                one for one in vars(value) if (name, one) == ("Emitter", "__init__") or not one.startswith("_")
            ):
                inner = getattr(value, member)
                is_function = inspect.isfunction(inner) or inspect.ismethod(inner)
                lines += parameters(f"{name}.{member}", inner) if is_function else [f"{name}.{member}"]
    pin("python", lines)


def commands(name, command):
    yield name
    for place, argument in enumerate(one for one in command.params if isinstance(one, click.Argument)):
        yield f"{name} argument {place}"
        yield from (f"{name} argument {place} {choice}" for choice in getattr(argument.type, "choices", ()))
    for option in (one for one in command.params if isinstance(one, click.Option)):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{name} {flag}" + " VALUE" * (not option.is_flag)
            yield from (f"{name} {flag} {choice}" for choice in getattr(option.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from commands(f"{name} {inner}", command.get_command(context, inner))


def test_commands_and_flags(pin):
    pin("commands", commands("downwind", cli))


def test_rules_and_config_keys(pin):
    parts = msgspec.json.schema(Config)["$defs"]
    keys = [f"{name}.{key}" for name, part in parts.items() for key in part["properties"]]
    pin("config", [*keys, *(f"levels.{rule}" for rule in all_rules())])


def test_routes(pin):
    pytest.importorskip("starlette", reason="the hub extra is not installed")
    from downwind.hub.app import ROUTES

    ends = ((one, end) for one in ROUTES for end in ("", *(f"?{name}" for name in one.query)))
    pin("routes", (f"{one.method} {one.path}{end}" for one, end in ends))


def keys(value, path=""):
    """Each key with the kind of its value. A null says nothing of that."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            if key not in ("contract", "example", "row", "subjects") or isinstance(
                inner, list
            ):  # these hold the user's own keys
                yield from keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        yield from (line for inner in value for line in keys(inner, f"{path}[]"))
    elif value is not None:
        yield f"{path} {'text' if isinstance(value, str) else 'flag' if isinstance(value, bool) else 'number'}"


_SESSION = (
    "ingest logs", "test orders.odcs.yaml", "scan", "impact orders.user_id", "trace q", "rank", "backfill orders.user_id",
    "why orders.user_id q", "impact orders.user_id --values",
    "audit q.user_id", "audit q.user_id -o audit.html", "status", "incident orders --open --decide hold --by ann", "log",
    "lint", "explain", "infer orders", "import db/V1__orders.sql", "export orders.odcs.yaml --to avro",
    "export --to openlineage -o events.jsonl", "publish facts.json", "map -o map.html --base HEAD", "init",
    "deprecate orders.state", "diff old.yaml orders.odcs.yaml", "outbox status --db outbox.sqlite",
    "outbox replay --db outbox.sqlite", "outbox ddl", "relay --db outbox.sqlite --to sent.jsonl --once",
    "token create ci --publish shop --expires 30d", "token list", "token revoke ci", "connect ../lake", "DROP", "check",
    "waive field-removed orders.user_id --reason soon --by ann --expires 2030-03-09",
)  # fmt: skip
_IN_THE_DEMO = ("metrics list", "metrics check", "metrics query revenue --by channel --data data", "demo ../tour")


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", NOW)
    shutil.copytree(HERE / "1/shop", repo.root, dirs_exist_ok=True)
    return repo.commit({"old.yaml": (repo.root / "orders.odcs.yaml").read_text().replace("minimum: 1", "minimum: 0")})


def test_json_of_the_commands(pin, shop, tmp_path):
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
    answers = [said(command, demo) for command in _IN_THE_DEMO]
    for command in _SESSION:
        if command == "DROP":
            shop.write({"db/V2__drop.sql": "alter table orders drop column user_id"})
        else:
            answers.append(said(command, shop.root))
    with running(tmp_path / "hub.sqlite", tmp_path) as hub:
        answers += [("serve", hub.announced), said(f"publish {hub.url}", shop.commit().root)]
        answers.append(said(f"publish {hub.url} --results", shop.root))
    with_json = {line.split(" --")[0] for line in commands("downwind", cli) if line.endswith(" --format json")}
    assert {f"downwind {name}" for name, _ in answers} == with_json
    pin("json", (f"{name} {line}" for name, answer in answers for line in keys(answer)), is_whole=False)


def test_json_of_the_hub(pin, shop, tmp_path):
    store = tmp_path / "store.sqlite"
    assert shop.run("test", "orders.odcs.yaml", "--store", store).code == 1
    (tmp_path / "empty").mkdir()
    with running(store, tmp_path / "empty") as hub:
        assert shop.run("publish", hub.url).code == 0
        asked = (
            "repos",
            "graph",
            "assets",
            "impact?name=orders.user_id",
            "trace?name=q",
            "status",
            "runs",
            "incidents",
            "log",
        )
        answers = {path.partition("?")[0]: hub.ok(f"GET /api/v1/{path}") for path in asked}
        facts, event = hub.ok("GET /api/v1/repos/shop/facts"), (shop.root / "logs/events.jsonl").read_bytes()
        answers["facts"] = hub.ok("PUT /api/v1/repos/shop/facts", facts)
        answers["results"] = hub.ok("POST /api/v1/repos/shop/results", {})
        answers["batch"] = hub.ok("POST /api/v1/lineage/batch", [json.loads(event.splitlines()[0]), {}])
        answers["health"] = hub.ok("GET /health")
        answers["refusal"] = json.loads(hub.ask("GET /api/v1/impact?name=nothing").body)
        answers["token"] = hub.ok("POST /api/v1/tokens", {"name": "a", "scope": "admin"})
        answers["tokens"] = hub.ok("GET /api/v1/tokens", token=answers["token"]["token"])
    pin("hub-json", (f"{name} {line}" for name, answer in answers.items() for line in keys(answer)), is_whole=False)
