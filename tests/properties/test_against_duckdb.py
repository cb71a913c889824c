"""On random schemas, view chains and changes, `check` fails exactly when a real DuckDB can no longer run a view."""

import random

import duckdb
import pytest

from support import Repo

NAMES = ["a", "b", "c", "d", "e", "f"]
VALUES = {"int": "1", "bigint": "1", "varchar": "'1'", "date": "date '2020-01-01'"}


def table_sql(name, columns):
    return f"create table {name} ({', '.join(f'{column} {kind}' for column, kind in columns.items())})"


def build(tables, views):
    """Each relation's columns, or None if DuckDB refuses some statement."""
    with duckdb.connect() as db:
        try:
            for name, columns in tables.items():
                db.execute(table_sql(name, columns))
                db.execute(f"insert into {name} values ({', '.join(VALUES[kind] for kind in columns.values())})")
            for name, query in views.items():
                db.execute(f"create view {name} as {query}; select * from {name}").fetchall()
        except duckdb.Error:
            return None
        return {name: [row[0] for row in db.execute(f"describe {name}").fetchall()] for name in (*tables, *views)}


def random_query(rng, relations):
    left, right = rng.choice(list(relations)), rng.choice(list(relations))
    x, y, z = rng.choice(relations[left]), rng.choice(relations[left]), rng.choice(relations[right])
    alias = rng.choice(NAMES) + "2"
    return rng.choice([
        f"select * from {left}",
        f"select {x} from {left}",
        f"select * exclude ({x}) from {left}",
        f"select * replace ({y} as {x}) from {left}",
        f"select *, {x} as {alias} from {left}",
        f"select {x} + 1 as {alias}, {y} from {left}",
        f"select lower({x}) as {alias} from {left}",
        f"select year({x}) as {alias} from {left}",
        f"select {x}, count(*) as {alias} from {left} group by {x}",
        f"select sum({x}) over (partition by {y}) as {alias} from {left}",
        f"select {x} from {left} where {y} is not null",
        f"select {x} from {left} order by {y}",
        f"select l.{x}, r.{z} as {alias} from {left} l join {right} r on l.{y} is not null",
        f"select {x}, {z} as {alias} from {left} l, {right} r",
        f"select l.{x} from {left} l join {right} r using ({z})",
        f"with s as (select * from {left}) select {x} from s",
        f"with s as (select {x}, {y} as {alias} from {left}) select {x} from s",
        f"select {x} from (select * from {left}) s",
        f"select {x} from {left} l where exists (select 1 from {right} r where r.{z} is null)",
        f"select {x} from {left} union all select {z} from {right}",
        f"select * from {left} union all select * from {right}",
    ])  # fmt: skip


def random_estate(rng):
    tables = {
        f"t{n}": {name: rng.choice(["int", "int", "varchar", "date"]) for name in rng.sample(NAMES, rng.randint(2, 3))}
        for n in range(2)
    }
    views, relations = {}, build(tables, {})
    while len(views) < 4:
        more = views | {f"v{len(views)}": random_query(rng, relations)}
        built = build(tables, more)
        # DuckDB numbers columns that share a name, and nobody reads those.
        if built and not any("_" in column or ":" in column for columns in built.values() for column in columns):
            views, relations = more, built
    return tables, views, relations


def random_change(rng, tables, views, relations):
    name = rng.choice(list(tables))
    columns, old = tables[name], rng.choice(list(tables[name]))
    fresh = rng.choice([column for column in NAMES if column not in columns])
    kind = rng.choice(["rename", "drop", "add", "retype", "widen", "view"])
    if kind == "view":
        view = rng.choice(list(views))
        column = rng.choice(relations[view])
        return tables, views | {view: f"select * rename ({column} as renamed) from ({views[view]})"}
    changed = {
        "rename": {"renamed" if column == old else column: kind for column, kind in columns.items()},
        "drop": {column: kind for column, kind in columns.items() if column != old},
        "add": columns | {fresh: "int"},
        "retype": columns | {old: "int" if columns[old] == "varchar" else "varchar"},
        "widen": columns | {old: "bigint" if columns[old] == "int" else columns[old]},
    }[kind]
    return tables | {name: changed}, views


def files(tables, views):
    statements = {name: table_sql(name, columns) for name, columns in tables.items()}
    statements |= {name: f"create view {name} as {query}" for name, query in views.items()}
    return {f"{name}.sql": sql for name, sql in statements.items()} | {"downwind.toml": 'dialect = "duckdb"'}


@pytest.mark.parametrize("seed", range(25))
def test_check_agrees_with_duckdb(seed, tmp_path):
    rng = random.Random(seed)
    tables, views, relations = random_estate(rng)
    repo = Repo(tmp_path / "shop").commit(files(tables, views))
    assert repo.scan()["faults"] == []
    for _ in range(4):
        changed = random_change(rng, tables, views, relations)
        report = repo.write(files(*changed)).check()
        assert report["ok"] == (build(*changed) is not None), (tables, views, changed, report["findings"])
