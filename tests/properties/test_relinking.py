"""Patching an earlier linking gives what linking afresh gives, and looks only at what an edit can reach."""

import os
import random
import shutil

import pytest
from downwind.link import linker, relinking
from downwind.repo import stamps
from downwind.sources.code import rounds
from downwind.sources.dbt import planner

from support import Repo

SERVICES, NAMES = ("a", "b", "c"), ("orders", "users", "sums", "log_1", "log_2")


def statement(rng):
    """Few names, so that there are namesakes, cycles, replicas, shards and tables that nothing defines."""
    own, other = rng.choice(NAMES), rng.choice(("", "", "public.", "a.", "raw.a__")) + rng.choice(NAMES)
    column = rng.choice(("id", "user_id", "user_id, total", "*"))
    return rng.choice([
        f"create table {own} (id int, {rng.choice(('user_id', 'total'))} {rng.choice(('int', 'text'))})",
        f"create view {own} as select {column} from {other}",
        f"insert into {own} select {column} from {other}",
        f"select {column} from {other}",
        f'select {column} from public."log_*"',
        f"alter table {own} rename column user_id to buyer",
    ])  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("DOWNWIND_SEEDS", 4))))
def test_a_patched_linking_equals_a_fresh_one(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    # Odd seeds patch from a linking that is many edits old.
    monkeypatch.setattr(relinking, "_STALE", 2 if seed % 2 else 1000)
    paths = [f"{service}/{file}.sql" for service in SERVICES for file in ("x", "y", "z", "db/V1__a", "db/V2__b")]
    repo = Repo(tmp_path / "shop").write({f"{service}/go.mod": "" for service in SERVICES})
    repo.write({path: statement(rng) for path in paths})
    for step in range(15):
        path = rng.choice(paths)
        repo.write({path: None if (repo.root / path).exists() and rng.random() < 0.2 else statement(rng)})
        fresh = shutil.copytree(repo.root, tmp_path / str(step) / "shop", ignore=shutil.ignore_patterns(".*"))
        assert repo.scan() == Repo(fresh).scan()


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or real(*args))
    return calls


def test_an_edit_replans_only_its_own_kind_and_relinks_only_its_readers(repo, monkeypatch):
    monkeypatch.setattr(stamps, "_SETTLED_SECONDS", -1)
    tables = {f"db/t{n}.sql": f"create table t{n} (id int)" for n in range(30)}
    reports = {f"bi/r{n}.sql": f"select id from t{n}" for n in range(30)}
    others = {
        "dbt/dbt_project.yml": "name: shop",
        "dbt/models/m.sql": "select id from public.t7",
        "app.py": "import psycopg\npsycopg.connect().execute('select id from t8')",
    }
    assert repo.commit(tables | reports | others).check()["ok"]
    linked = counted(monkeypatch, linker.Linker, "_link")
    planned = counted(monkeypatch, planner.Planner, "plan_nodes"), counted(monkeypatch, rounds.Rounds, "_all_rounds")
    repo.write({"db/t7.sql": "create table t7 (no int)"})
    (finding,) = repo.check()["findings"]
    assert sorted(one["at"]["path"] for one in finding["readers"]) == ["bi/r7.sql", "dbt/models/m.sql"]
    assert sorted(own.units[index].asker.path for own, index in linked) == [
        "bi/r7.sql",
        "db/t7.sql",
        "dbt/models/m.sql",
    ]
    assert planned == ([], [])
    assert not repo.write({"db/V1__new.sql": "create table fresh (id int)", "main.go": "package main"}).check()["ok"]
    assert planned == ([], [])
