"""After any series of edits, a cached answer equals a cold one."""

import random
import shutil
import subprocess
import sys

import pytest

from support import Repo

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


def answers(repo):
    return repo.scan(), repo.check()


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
        cold = tmp_path / str(step) / "shop"
        shutil.copytree(repo.root, cold, ignore=shutil.ignore_patterns(".downwind"))
        assert answers(repo) == answers(Repo(cold))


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
