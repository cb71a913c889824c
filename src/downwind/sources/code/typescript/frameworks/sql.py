"""SQL in strings: pg, mysql2, SQLite's clients, ClickHouse, and the raw queries of ORMs."""

import re

from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Text,
    Unknown,
    Value,
    is_vague,
    options,
    texts_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typescript import templates
from downwind.sources.code.typescript.hooks import library, methods

library("pg", r"(?:pg|pg-promise|postgres|slonik)$|@(?:vercel/postgres|neondatabase/serverless)", dialect="postgres")
library("mysql", r"mysql2?(?:/|$)|@planetscale/database", dialect="mysql")
library("sqlite", r"(?:better-sqlite3|sqlite3?|(?:node|bun):sqlite)$|@libsql/client", dialect="sqlite")
library("clickhouse", r"@clickhouse/client", dialect="clickhouse")
_DRIVERS = ("pg", "mysql", "sqlite", "clickhouse")
_HANDLE = re.compile(r"pool|client|db|conn|connection|tx|runner|manager|datasource", re.IGNORECASE)
_ONE = ("one", "oneOrNone", "maybeOne", "get")


@methods("query execute $queryRaw $executeRaw $queryRawUnsafe $executeRawUnsafe unsafe raw prepare exec command")
@methods("any many manyOrNone none all run " + " ".join(_ONE))
def _run(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not args.plain or isinstance(receiver, Shape | Items | Text):
        return None
    given, library = keywords(ev, args.first), library_of(ev, receiver)
    sql = given.get("text") or given.get("query") or given.get("sql") or args.first
    if name == "raw" and (receiver.label.lower() in ("sql", "prisma") or library == "drizzle"):
        return templates.Fragment(sql, {}) if isinstance(sql, Text) else sql
    if not sql_strings.looks_like_sql(sql):
        runs = name[0] == "$" or (name in ("query", "execute", "unsafe") and library in (*_DRIVERS, "typeorm"))
        is_unseen = all(is_vague(one) or (isinstance(one, Text) and one.text is None) for one in options(sql))
        if not runs and name == "query" and sql.given and _HANDLE.fullmatch(receiver.label):
            ev.effects.wraps |= imports(ev, " ".join(_DRIVERS))
        if not (runs and is_unseen) or _is_setting(sql):
            return None
    elif type(receiver) is Unknown and (found := ev.by_name(receiver, name, args)):
        return found
    rest = args.plain[1:]
    params = given.get("values") or given.get("query_params") or given.get("args")
    params = params or (rest[0] if len(rest) == 1 and name[0] != "$" else Items(rest, not args.more))
    rows = templates.run(
        ev, sql, params, args.at, "clickhouse" if library == "clickhouse" or "query_params" in given else ""
    )
    if rest and is_callable(rest[-1]):
        rest[-1].call(ev, Args(args.at, [NOTHING, rows.items[0] if name in _ONE else rows]))
    is_pair = library == "mysql" or (not library and imports(ev, "mysql") and not imports(ev, "pg typeorm prisma"))
    return rows.items[0] if name in _ONE else Items([rows, NOTHING]) if is_pair else rows


def _is_setting(sql: Value) -> bool:
    """A statement that begins with a word, and is no query."""
    return all(isinstance(one, Text) and one.spelt("\0").lstrip()[:1].isalpha() for one in options(sql))


@methods("insert")
def _insert(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    given = keywords(ev, args.first)
    if not ({"table", "values"} <= given.keys() and is_vague(receiver) and imports(ev, "clickhouse")):
        return None
    ev.deepen()
    for table in texts_of(given["table"]):
        sends.put(ev, Store("table", tuple(table.split(".")), dialect="clickhouse"), given["values"], args.at)
    if not texts_of(given["table"]):
        ev.unsettled(args.at, "the table that this writes is only known at run time", given["table"])
    return NOTHING
