"""Input past each limit of docs/reference/security.md is refused with its reason, in 700 MB and 30 seconds of CPU."""

import contextlib
import io
import json
import random
import subprocess
import sys
import zipfile

import pytest
from downwind.link import linker as link
from downwind.model.errors import PastLimit
from downwind.model.limits import time_limit
from downwind.repo.globs import path_pattern
from downwind.sources.copies import plan as copies
from downwind.sql.replay.run import Replay

from fuzz_seeds import CONNECTOR, READER
from processes import from_scratch, limited

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
CAPS = {"memory": 700 << 20, "seconds": 30}
N = 20_000


def model(text):
    return {"dbt_project.yml": "name: a", "models/a.sql": text}


def export(size, method):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        archive.writestr("export/charts/a.yaml", bytes(size))
    return {"dashboard_export.zip": data.getvalue()}


CASES = {
    "file": (lambda: {"a.sql": b" " * (17 << 20)}, "larger than 16 MB"),
    "code file": (lambda: {"a.py": "import psycopg2\n" + "x = 1\n" * 300_000}, "too large"),
    "brackets": (lambda: {"a.sql": "select " + "{'a': (" * N + "1" + ")}" * N}, "150 levels"),
    "prefixes": (lambda: {"a.sql": "select " + "not -" * N + "1"}, "150 levels"),
    "chain": (lambda: {"a.sql": "select a" + "::int" * N}, "5,000 tokens"),
    "stars": (
        lambda: {"a.sql": "with c0 as (select 1 a)" + "".join(f", c{n + 1} as (select * from c{n} a, c{n} b)" for n in range(40)) + " select a from c40"},
        "100,000 columns",
    ),
    "loops": (lambda: model("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"), "1,000,000 steps"),
    "value": (lambda: model("{{ 'x' * 10**10 }}"), "too large"),
    "values": (lambda: model("{% set s = 'x' * 7000000 %}{% set o %}{% for i in range(9999) %}{{ s }}{% endfor %}{% endset %}"), "too large"),
    "aliases": (lambda: {"a.odcs.yaml": "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))}, "aliases expand"),
    "long aliases": (lambda: {"a.odcs.yaml": f"s: &s {'x' * 10**6}\n? [{'*s,' * N}]\n: 1"}, "aliases expand"),
    "yaml depth": (lambda: {"a.odcs.yaml": "[" * N}, "nest"),
    "json depth": (lambda: {"a.avsc": "[" * N}, "nested"),
    "protobuf depth": (lambda: {"a.proto": "message A {" * N + "}" * N}, "nested"),
    "code depth": (lambda: {"a.py": "import psycopg2\nc.execute(" + "[" * N + "]" * N + ")"}, "nesting"),
    "config depth": (lambda: {"downwind.toml": "a = " + "[" * N}, "not valid TOML"),
    "config key": (lambda: {"downwind.toml": "a" + ".a" * N + " = 1"}, "100 parts"),
    "open comments": (lambda: {"a.proto": "/* " * 5 * N}, "not valid Protobuf"),
    "joins": (lambda: {"a.sql": "select 1 from t " + "join u " * 60}, "too many ways"),
    "arrays": (lambda: {"a.sql": "select " + "array[" * 60 + "1" + "]" * 60}, "too many ways"),
    "lookml": (lambda: {"a.view.lkml": "view: a {\ndimension: b { type: string }\n; }"}, "a.view.lkml:3  it is not valid LookML"),
    "entities": (lambda: {"changelog.xml": '<!DOCTYPE a [<!ENTITY b "c">]><databaseChangeLog>&b;</databaseChangeLog>'}, "declares entities"),
    "properties": (lambda: {"changelog.xml": f'<databaseChangeLog><property name="a" value="{"x" * 10**6}"/>{"${a}" * N}</databaseChangeLog>'}, "too much text"),
    "zip": (lambda: export(17 << 20, zipfile.ZIP_DEFLATED), "unpacks to more than"),
    "zip method": (lambda: export(1, zipfile.ZIP_BZIP2), "not packed as"),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit(name, repo):
    files, reason = CASES[name]
    run = limited(repo.write(files()), "check", "--strict", **CAPS)
    assert (run.code != 0, reason in run.out + run.err) == (True, True), run


def test_a_template_is_held_to_its_memory_with_no_cap_from_outside(repo):
    repo.write(
        model("{% set all = [] %}{% for i in range(100) %}{% do all.append('x' * 7000000 ~ i) %}{% endfor %}select 1")
    )
    assert "too large" in limited(repo, "check").out


def test_text_that_doubles_with_each_line(repo):
    doubling = "a = 'xx'\n" + "a = a.replace('x', a)\n" * 60 + "psycopg2.connect().cursor().execute(a)"
    assert "a.py:" in limited(repo.write({"a.py": "import psycopg2\n" + doubling}), "check", **CAPS).out


@pytest.mark.slow
def test_a_huge_file_at_the_base_is_not_held(repo):
    with open(repo.root / "dump.sql", "wb") as file:
        file.truncate(150 << 20)
    repo.git("config", "core.bigFileThreshold", "1m")
    repo.commit(READER).write({"dump.sql": None, "db/V2__drop.sql": "alter table orders drop column user_id"})
    assert from_scratch(repo, "check", memory=140 << 20).code == 1


def test_a_named_file_has_a_limit(repo):
    with open(repo.root / "a.json", "wb") as file:
        file.truncate(1 << 30)
    assert "larger than 256 MB" in limited(repo, "import", "a.json", **CAPS).err


def test_a_pattern_that_would_never_finish(repo, monkeypatch):
    monkeypatch.setattr(copies, "_PATTERN_SECONDS", 0.2)
    connector = {"config": CONNECTOR["config"] | {"table.include.list": "public.(a|a)*b"}}
    repo.write({"db/V1__a.sql": f"create table {'a' * 50} (a int)", "connector.json": json.dumps(connector)})
    assert "its patterns take more than" in repo.scan()["blind_spots"][0]["reason"]


def test_a_unit_that_would_never_be_linked(repo, monkeypatch):
    def spin(*_):
        while True:
            pass

    monkeypatch.setattr(link, "MOST_SECONDS", 0.05)
    monkeypatch.setattr(Replay, "run", spin)
    (spot,) = repo.write({"a.sql": "select 1"}).scan()["blind_spots"]
    assert "it takes more than" in spot["reason"]


def test_the_outer_limit_outlives_an_inner_one():
    with pytest.raises(PastLimit), time_limit(0.2):
        while True:
            with contextlib.suppress(TimeoutError), time_limit(0.05, TimeoutError):
                while True:
                    pass


def test_many_stars_in_a_path_pattern():
    with time_limit(2):
        assert not path_pattern("*a" * 40 + "b").match("a" * 200)
        assert not path_pattern("**/a/" * 40 + "b").match("a/" * 100 + "c")


def test_path_patterns_match_as_gits_do(repo):
    rng = random.Random(1)
    paths = sorted(
        {
            "/".join([*rng.choices(["a", "b", "ab", "aba"], k=rng.randint(0, 3)), rng.choice(["a.x", "bab.x"])])
            for _ in range(80)
        }
    )
    for _ in range(60):
        glob = rng.choice(["", "/"]) + "/".join(
            rng.choices(["a", "**", "*b", "a*a", "*a*b*", "?b", "[!a]", "*.x"], k=rng.randint(1, 4))
        )
        repo.write({".gitignore": glob})
        listed = subprocess.run(
            ["git", "check-ignore", "--no-index", *paths], cwd=repo.root, capture_output=True, text=True
        )
        assert [path for path in paths if path_pattern(glob).match(path)] == listed.stdout.split(), glob
