"""After any series of edits, a cached answer equals a cold one."""

import os
import random
import re
import shutil
import subprocess
import sys
import time

import pytest
from downwind.estate import workspace
from downwind.repo import stamps

import estate
from support import Repo

pytestmark = pytest.mark.slow

# Each file's forms. None is the file's absence.
FORMS = {
    "dbt_project.yml": [
        "name: shop\nvars: {extra: note}",
        "name: shop\nvars: {extra: amount}",
        "name: shop\nvars: {extra: note}\nmodels: {shop: {wide: {+enabled: false}}}",
    ],
    "db/V1__a.sql": ["create table raw.orders (id int, user_id int, amount int, note text)"],
    "db/V2__b.sql": [None, "alter table raw.orders drop note", "alter table raw.orders alter amount type text", "drop table raw.orders"],
    "macros/outer.sql": ["{% macro names() %}id, {{ inner() }}{% endmacro %}", "{% macro names() %}id{% endmacro %}"],
    "macros/inner.sql": [
        "{% macro inner() %}{{ adapter.dispatch('inner')() }}{% endmacro %}{% macro default__inner() %}user_id{% endmacro %}",
        "{% macro inner() %}user_id as account_id{% endmacro %}",
        None,
    ],
    "macros/override.sql": [None, "{% macro postgres__inner() %}note{% endmacro %}", "{% macro generate_alias_name(a, n) %}x_{{ n.name }}{% endmacro %}"],
    "models/s.yml": ["sources: [{name: raw, tables: [{name: orders}]}]", "sources: [{name: raw, schema: other, tables: [{name: orders}]}]"],
    "models/stg.sql": [
        "select {{ names() }}, {{ var('extra') }} from {{ source('raw', 'orders') }}",
        "\n\nselect * from {{ source('raw', 'orders') }}",
        "select id from {{ ref('mart') }}",
    ],
    "models/wide.sql": [
        "select {{ dbt_utils.star(ref('stg'), except=['id']) }} from {{ ref('stg') }}",
        "select 1 as user_id{% for n in graph.nodes.values() %}, 1 as {{ n.name }}{% endfor %}",
        None,
    ],
    "models/mart.sql": ["select user_id from {{ ref('wide') }}", "select amount + 1 as id, user_id from {{ ref('stg') }}", "{% oops"],
    "seeds/codes.csv": [None, "id,user_id\n1,2", "id\nx"],
    "bi/report.sql": ["select user_id from stg", "select `user_id` from codes", None],
    "CODEOWNERS": [None, "* @a", "/models/ @b"],
    "downwind.toml": [None, 'dialect = "snowflake"', 'exclude = ["db/**"]', "[dbt]\nvars = {extra = 'user_id'}"],
}  # fmt: skip


SETTLED = 0.02


@pytest.fixture(autouse=True)
def files_settle_soon(monkeypatch):
    """Otherwise every file here is too young for its stamp to be trusted."""
    monkeypatch.setattr(stamps, "_SETTLED_SECONDS", SETTLED)


def answers(repo):
    time.sleep(2 * SETTLED)
    return repo.scan(), repo.check()


def assert_as_cold(repo, folder):
    shutil.copytree(repo.root, folder / "shop", ignore=shutil.ignore_patterns(".downwind"))
    found = answers(repo)
    assert found == answers(Repo(folder / "shop"))
    return found[1]


def first_forms():
    return {path: forms[0] for path, forms in FORMS.items() if forms[0] is not None}


@pytest.mark.parametrize("seed", range(6))
def test_cached_answers_equal_cold_ones(seed, tmp_path):
    rng = random.Random(seed)
    repo = Repo(tmp_path / "warm" / "shop").commit(first_forms())
    for step in range(12):
        path = rng.choice(list(FORMS))
        form = rng.choice(FORMS[path])
        if form is not None or (repo.root / path).exists():
            repo.write({path: form})
        if rng.random() < 0.2:
            repo.commit()
        assert_as_cold(repo, tmp_path / str(step))


def edited(text, rng):
    """With a name changed in one place or in all, with its lines moved, or gone."""
    name = rng.choice(re.findall(r"\b(?:[a-z]+_[a-z]+|[a-z]+[A-Z][a-z]+|saved)\b", text) or ["none"])
    return rng.choice([text.replace(name, f"{name}2"), text.replace(name, f"{name}2", 1), "\n\n" + text, None])


@pytest.mark.parametrize("seed", range(int(os.environ.get("DOWNWIND_SEEDS", 1))))
@pytest.mark.parametrize("language", estate.LANGUAGES)
def test_cached_answers_equal_cold_ones_in_every_language(language, seed, tmp_path):
    rng = random.Random(f"{language} {seed}")
    files, services = estate.generate(0.025, seed, tables=2)
    files = {path: text.encode() for path, text in files.items() if "rules" not in path.lower()}
    (service,) = (one for one in services if one.language == language)
    own = [path for path in files if path.startswith(service.folder) and files[path]]
    repo = Repo(tmp_path / "warm" / "shop").commit(files)
    assert answers(repo)[0]["blind_spots"] == []
    for step, path in enumerate(rng.sample(own, 4)):
        text = edited(files[path].decode(), rng)
        repo.write({path: text and text.encode()})
        if rng.random() < 0.3:
            repo.commit()
        assert_as_cold(repo, tmp_path / str(step))


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(repo):
    repo.commit({"a.sql": "create table a (id int)", "b.sql": "select id from a"})
    assert answers(repo)[1]["ok"]
    before = (repo.root / "a.sql").stat()
    repo.edit("a.sql", "id", "no")
    os.utime(repo.root / "a.sql", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not answers(repo)[1]["ok"]


def test_a_base_is_linked_once(repo, monkeypatch):
    repo.commit(first_forms())
    answers(repo)
    linked, link = [], workspace.Workspace._link
    monkeypatch.setattr(workspace.Workspace, "_link", lambda self, *args: linked.append(args) or link(self, *args))
    repo.write({"db/V2__b.sql": FORMS["db/V2__b.sql"][1]})
    assert not repo.check()["ok"]
    assert len(linked) == 1


# Each leaves the commit and the change as they are, and alters what the base is.
READS = "select user_id from {{ source('raw', 'orders') }}"
OUTSIDE = {
    "config": {"downwind.toml": "[dbt]\nvars = {extra = 'user_id'}"},
    "package": {"dbt_packages/p/dbt_project.yml": "name: p", "dbt_packages/p/macros/m.sql": "{% macro of() %}user_id{% endmacro %}"},
    "compiled": {"target/compiled/shop/models/odd.sql": "select user_id from raw.orders"},
    "repository": {"../other/report.sql": "select user_id from raw.orders"},
}  # fmt: skip


@pytest.mark.parametrize("what", OUTSIDE)
def test_a_kept_base_notices_what_changes_outside_its_commit(what, tmp_path):
    other = Repo(tmp_path / "other").commit({"report.sql": "select 1 as one"})
    repo = Repo(tmp_path / "shop").commit(
        {
            ".gitignore": "dbt_packages\ntarget",
            "downwind.toml": f"[[repos]]\nname = 'other'\npath = '{other.root}'" * (what == "repository"),
            "dbt_project.yml": "name: shop",
            "db/V1__a.sql": "create table raw.orders (id int, note text)",
            "models/s.yml": FORMS["models/s.yml"][0],
            "models/a.sql": READS.replace("user_id", "{{ var('extra', 'id') }}"),
            "models/odd.sql": READS.replace("user_id", "{{ p.of() }}"),
        }
    )
    # What comes from outside reads a column that was never there. A stale base would blame this change for that.
    repo.write({"db/V2__b.sql": "alter table raw.orders drop note"})
    answers(repo)
    repo.write(OUTSIDE[what])
    time.sleep(2 * SETTLED)
    warm = repo.check(), repo.run("check").out
    shutil.rmtree(repo.root / ".downwind")
    assert warm == (repo.check(), repo.run("check").out)
    assert warm[0]["ok"]
    assert "1 fault" in warm[1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"user_id", b"user_xx"),
        lambda data: data[:8192] + bytes(len(data) - 8192),
    ],
)
def test_a_damaged_cache_is_rebuilt(damage, repo):
    repo.commit(first_forms()).write({"db/V2__b.sql": FORMS["db/V2__b.sql"][1]})
    expected = answers(repo)
    (cache,) = (repo.root / ".downwind").glob("cache-*")
    cache.write_bytes(damage(cache.read_bytes()))
    assert answers(repo) == answers(repo) == expected


def test_runs_at_once_agree(repo):
    repo.commit(first_forms()).write({"db/V2__b.sql": FORMS["db/V2__b.sql"][1]})
    command = [sys.executable, "-m", "downwind", "check", "-C", repo.root]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) for _ in range(4)]
    assert {(run.communicate()[0], run.returncode) for run in runs} == {(repo.run("check").out, 1)}


def test_workers_give_what_one_process_gives(repo, monkeypatch):
    models = {f"models/m{n}.sql": f"select a as c{n}, a from {{{{ ref('m{n + 1}') }}}}" for n in range(60)}
    repo.write(models | {"dbt_project.yml": "name: shop", "models/m60.sql": "select 1 as a"})
    command = [sys.executable, "-m", "downwind", "scan", "--format", "json", "-C", repo.root]
    monkeypatch.setenv("DOWNWIND_JOBS", "2")
    forked = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    shutil.rmtree(repo.root / ".downwind")
    monkeypatch.setenv("DOWNWIND_JOBS", "1")
    assert forked == repo.run("scan", "--format", "json").out
