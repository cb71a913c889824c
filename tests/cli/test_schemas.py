"""The JSON Schemas in docs/schemas/ describe what is really read and printed."""

import json
import re
import tomllib
from pathlib import Path

import jsonschema
import msgspec
import pytest
import yaml
from downwind.model.dialects import DIALECTS
from downwind.repo.config import Config

from fuzz_seeds import CONFIG, CONTRACT, READER

DOCS = Path(__file__).parents[2] / "docs"


def validator(name):
    schema = json.loads((DOCS / "schemas" / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_the_schema_of_the_config_is_made_from_the_code(golden):
    parts = msgspec.json.schema(Config)["$defs"]
    for part in parts.values():
        part["additionalProperties"] = False
        for one in part["properties"].values():
            one.pop("default", None)
            if {"type": "null"} in one.get("anyOf", ()):  # TOML has none
                one |= one.pop("anyOf")[0]
        if "dialect" in part["properties"]:
            part["properties"]["dialect"]["examples"] = list(DIALECTS)
    top = parts.pop("Config") | {"title": "downwind.toml"}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": parts}
    golden(DOCS / "schemas/config.schema.json", json.dumps(schema, indent=2) + "\n")


def test_configs():
    examples = re.findall(
        r"```toml\n(.*?)```",
        (DOCS / "reference/config.md").read_text() + (DOCS / "guides/repositories.md").read_text(),
        re.DOTALL,
    )
    for text in (CONFIG, *examples):
        validator("config").validate(tomllib.loads(text))
    for text in ("exlude = []", "exclude = 'a'", "levels = {a = 'loud'}", "[[repos]]\npath = 'a'"):
        assert not validator("config").is_valid(tomllib.loads(text))


@pytest.fixture
def shop(repo):
    changed = CONTRACT.replace("maxLength: 9", "maxLength: 3")
    repo.commit(
        READER
        | {"orders.odcs.yaml": CONTRACT, "new.yaml": changed, "orders.csv": "id,state\n1,X\n", "bad.sql": "select ("}
    )
    return repo.write({"r.sql": "select nothing from orders", "q.sql": "select id, user_id + 1 as user_id from orders"})


@pytest.mark.parametrize(
    ("name", "commands"),
    [
        ("report", ["check", "lint", "diff orders.odcs.yaml new.yaml", "test orders.odcs.yaml"]),
        ("graph", ["scan"]),
        ("assets", ["impact orders.user_id", "trace q", "rank", "backfill orders"]),
    ],
)
def test_output(name, commands, shop):
    for command in commands:
        printed = shop.run(*command.split(), "--format", "json").json
        assert printed.get("findings") or printed["assets"]
        validator(name).validate(printed)
        assert not validator(name).is_valid(printed | {"blind_spots": [{}]})


def test_waivers(shop, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-01T00:00:00Z")
    assert (
        shop.run(
            "waive", "field-unknown", "orders.nothing", "--reason", "soon", "--by", "ann", "--expires", "2030-03-09"
        ).code
        == 0
    )
    validator("waivers").validate(
        yaml.load((shop.root / "downwind-waivers.yaml").read_text(), yaml.BaseLoader) | {"format": 1}
    )
