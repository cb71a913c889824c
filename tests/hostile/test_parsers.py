"""Each parser by itself, which allows far more rounds than a whole command does. DOWNWIND_FUZZ multiplies them."""

import contextlib
import os
import random
import traceback
from datetime import date

import pytest
from downwind.contracts.lint import lint_text
from downwind.contracts.waivers import read_waivers
from downwind.model.dialects import DIALECTS
from downwind.model.errors import DownwindError
from downwind.model.formats.facts_file import read_facts
from downwind.model.limits import time_limit
from downwind.model.memo import encode
from downwind.model.text import decode
from downwind.repo.config import parse_config
from downwind.schemas.parse import format_of, parse_schema
from downwind.schemas.result import SchemaError
from downwind.schemas.summary import summarise
from downwind.sources.code.languages import FRONT_ENDS
from downwind.sources.copies.debezium import read_connectors
from downwind.sources.dashboards import lookml_files, superset
from downwind.sources.dbt.reading import macros, properties, seeds, settings
from downwind.sources.scripts.liquibase import read_changelog
from downwind.sources.semantic.files import read_definitions
from downwind.sql.reading.script import read_script

from fuzz_seeds import SEEDS, seed
from mutations import mutated

ROUNDS = 10 * int(os.environ.get("DOWNWIND_FUZZ", "6"))
YAML = (".yml", ".yaml")


def code(path, text):
    for front in (one for one in FRONT_ENDS if one.reads(path)):
        front.libraries_in(path, text)
        encode(front.read(path, text))


def dbt(_path, text):
    for read in (
        properties.read_properties,
        settings.read_settings,
        settings.read_dependencies,
        settings.read_profiles,
    ):
        encode(read(text))


def schema(path, text):
    encode(summarise(text, path))
    parse_schema(text, format_of(text, path), name=path)


def sql(_path, text):
    encode(read_script(text, sorted(DIALECTS)[len(text) % len(DIALECTS)]))


#: By name: how it is called, the seeds' names, their files' endings, and the errors with which it may refuse.
PARSERS = {
    "sql": (sql, "sql", ".sql"),
    "python": (code, "python", ".py"),
    "typescript": (code, ("typescript", "prisma"), (".ts", ".prisma")),
    "go": (code, ("go", "orms"), ".go"),
    "java": (code, ("java", "orms"), ".java"),
    "liquibase": (lambda path, text: encode(read_changelog(path, text, "postgres")), "liquibase", (".xml", ".yaml")),
    "dbt": (dbt, "dbt", YAML),
    "macros": (lambda _, text: (macros.read_macros(text), macros.read_snapshots(text)), "dbt", ".sql"),
    "seeds": (lambda _, text: seeds.read_seed(text, ","), "logs", ".csv"),
    "semantic": (lambda _, text: encode(read_definitions(text, "duckdb")), ("metricflow", "cube"), YAML),
    "lookml": (lambda *file: encode(lookml_files.read_file(*file)), "lookml", ("lkml", "lookml")),
    "superset": (lambda _, text: encode(superset.read_file(text)), "superset", YAML),
    "debezium": (lambda _, text: encode(read_connectors(text)), "debezium", ".json"),
    "schemas": (schema, ("avro", "json-schema", "protobuf"), "", SchemaError),
    "contract": (lambda path, text: lint_text(text, path, "shop", (), date(2030, 3, 1)), "contract", YAML),
    "config": (lambda _, text: parse_config(text), "config", "", DownwindError),
    "waivers": (lambda _, text: read_waivers(text), "waivers", "", DownwindError),
    "facts": (lambda _, text: read_facts(text.encode()), "facts", "", ValueError),
}  # fmt: skip


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_text(name, tmp_path):
    read, starts, endings, *refusals = PARSERS[name]
    files = [
        file for one in SEEDS if one.startswith(starts) for file in seed(one)[1].items() if file[0].endswith(endings)
    ]
    read(*files[0])
    rng, failures = random.Random(f"{name} {ROUNDS}"), {}
    for number in range(ROUNDS):
        path, text = rng.choice(files)
        damaged = mutated(path, text, rng)
        try:
            with time_limit(10, AssertionError), contextlib.suppress(*refusals):
                read(path, decode(damaged))
        except Exception as error:
            (kept := tmp_path / f"{number}-{path.rpartition('/')[2]}").write_bytes(damaged)
            where = "".join(traceback.format_tb(error.__traceback__)[-2:])
            failures.setdefault(where, f"{kept}: {error!r:.200}\n{where}")
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
