"""PostgreSQL judges `check`: it must fail exactly when a migration makes a reader fail, or gives it other rows.

DOWNWIND_SEEDS=2000 runs more seeds than CI does.
"""

import os
import random

import pytest

from support import Repo

LABELS = ["new", "paid", "lost", "held"]
TABLES = ["a", "b"]


def listed(values):
    return ", ".join(f"'{value}'" for value in values)


def random_schema(rng):
    """Its DDL, and rows that have every value."""
    ddl = [f"create type stage as enum ({listed(LABELS)})", "create table sink (label text not null, n int default 0)"]
    rows = []
    for table in TABLES:
        unique = rng.choice(
            [
                f"alter table {table} add constraint {table}_code unique (code)",
                f"create unique index {table}_code on {table} (code)",
            ]
        )
        ddl += [
            f"create table {table} (id int primary key, code text, {table}_stage stage, {table}_label text not null default 'x',"
            f" {table}_kind text constraint {table}_kinds check ({table}_kind in ({listed(LABELS)})), {table}_n int)",
            unique,
        ]  # fmt: skip
        rows += [
            f"insert into {table} values ({n}, 'c{n if table == 'a' else n // 2 * 9 + n}', '{value}', 'x', '{value}', {n + 1})"
            for n, value in enumerate(LABELS)
        ]
    ddl.append(
        f"create function f({rng.choice(['x int', 'x int, y int default 1', 'x numeric'])}) returns int return 1"
    )
    ddl.append(
        f"create view v as select id, a_stage as stage, a_kind as kind from a {rng.choice(['', 'where f(a_n) > 0', f'where a_stage <> {listed(LABELS[3:])}'])}"
    )
    return ddl, rows  # fmt: skip


def random_reader(rng):
    table, value, other = rng.choice(TABLES), *rng.sample(LABELS[:3], 2)
    column = f"{table}_{rng.choice(['stage', 'kind'])}"
    target = rng.choice(["(id)", "(code)", "", f"on constraint {table}_pkey"])
    row = "(0, 'fresh')" if target in ("(id)", f"on constraint {table}_pkey") else "(90, 'c0')"
    return rng.choice([
        f"select id from {table} where {column} = '{value}'",
        f"select id from {table} where {column} in ('{value}', '{other}')",
        f"select id from {table} where {column} <> '{value}'",
        f"with s as (select {column} as c from {table}) select 1 from s where case c when '{value}' then true end",
        f"select id from v where {rng.choice(['stage', 'kind'])} = '{value}'",
        f"insert into {table} (id, {column}) values (91, '{value}')",
        f"insert into {table} (id, code) values {row} on conflict {target} do nothing",
        f"insert into sink (label) select {table}_label from {table}",
        f"insert into sink (label) select coalesce({table}_label, '') from {table}",
        f"select {rng.choice(['f', 'public.f'])}({rng.choice([f'{table}_n', '1', 'x => 2'])}) from {table}",
        f"select {table}_n + 1 from {table}",
        "select 1 from a natural join b",
    ])  # fmt: skip


def random_step(rng):
    table, value = rng.choice(TABLES), rng.choice(LABELS[:3])
    kinds = f"alter table {table} drop constraint {table}_kinds; {{}} alter table {table} add constraint {table}_kinds check ({table}_kind in ({{}}))"
    parameters = rng.choice(["x int, y int", "z int", "x text", "x bigint, y int default 2", "x numeric"])
    return rng.choice([
        f"alter type stage rename value '{value}' to 'other'",
        "alter type stage add value 'more'",
        kinds.format(f"update {table} set {table}_kind = 'other' where {table}_kind = '{value}';", listed(sorted({*LABELS, "other"} - {value}))),
        kinds.format("", listed([*LABELS, "more"])),
        rng.choice([f"alter table {table} drop constraint {table}_code", f"drop index {table}_code"]),
        f"alter table {table} rename constraint {table}_pkey to {table}_key",
        f"create unique index on {table} (code, id)",
        f"alter table {table} alter {table}_label drop not null",
        f"alter table {table} alter {table}_label drop default",
        f"alter table sink add extra int not null {rng.choice(['', 'default null', 'default 1'])}",
        "alter function f rename to g",
        f"drop function f; create function f({parameters}) returns int return 1",
        f"alter table {table} rename code to tag",
        "alter table b alter b_n type text",
        "alter table b drop b_n",
    ])  # fmt: skip


def outcome(connection, sql):
    """How many rows a statement finds or writes. None if it fails."""
    import psycopg

    try:
        with connection.transaction(force_rollback=True):
            return connection.execute(sql).rowcount
    except psycopg.Error:
        return None


def judged(connection, rng, readers):
    """A migration that PostgreSQL runs, and whether it breaks a reader."""
    before = [outcome(connection, sql) for sql in readers]
    assert None not in before, readers
    while outcome(connection, migration := "; ".join(random_step(rng) for _ in range(rng.randint(1, 2)))) is None:
        pass
    with connection.transaction(force_rollback=True):
        connection.execute(migration)
        for table in TABLES:  # what may be null now soon will be
            if outcome(connection, blank := f"update {table} set {table}_label = null where id = 1"):
                connection.execute(blank)
        return migration, before != [outcome(connection, sql) for sql in readers]


@pytest.fixture(scope="module")
def connection(postgres_server):
    with postgres_server.connect(postgres_server.database()) as connection:
        yield connection


@pytest.mark.parametrize("seed", range(int(os.environ.get("DOWNWIND_SEEDS") or 12)))
def test_check_agrees_with_postgres(seed, connection, tmp_path):
    rng = random.Random(seed)
    ddl, rows = random_schema(rng)
    readers = [random_reader(rng) for _ in range(4)]
    with connection.transaction(force_rollback=True):
        connection.execute("; ".join(ddl + rows))
        migration, breaks = judged(connection, rng, readers)
    files = {f"jobs/job{n}.sql": sql for n, sql in enumerate(readers)} | {"db/V1__init.sql": ";\n".join(ddl)}
    report = Repo(tmp_path / "shop").commit(files).write({"db/V2__change.sql": migration}).check()
    assert (report["ok"], report["blind_spots"]) == (not breaks, []), (migration, readers, report["findings"])
