"""DB-API, psycopg, asyncpg and the other ways to run SQL that is in a string."""

import re

from downwind.model.place import Place
from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Rows, given
from downwind.sources.code.evaluation.shapes import Shape, poured, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    flat,
    is_vague,
    joined,
    text,
    texts_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import ANY, library_of
from downwind.sources.code.libraries.strings import filled
from downwind.sources.code.python.hooks import HOOKS, calls, library, methods

# `execute` is left to its hook, which can tell a string from an ORM's statement.
RUNS = "executemany executescript"
library("psycopg pg8000", RUNS, "postgres")
library("psycopg2", f"{RUNS} execute_values execute_batch", "postgres")
library("asyncpg", f"{RUNS} fetch fetchrow fetchval", "postgres")
library("pymysql MySQLdb mysql aiomysql", RUNS, "mysql")
library("pymssql pyodbc", RUNS, "tsql")
library("snowflake", RUNS, "snowflake")
library("bigquery", "query query_and_wait insert_rows_json", "bigquery")
library("redshift_connector", RUNS, "redshift")
library("clickhouse_driver", RUNS, "clickhouse")
library("trino", RUNS, "trino")
library("duckdb", f"{RUNS} sql query", "duckdb")
library("sqlite3 aiosqlite", RUNS, "sqlite")
library("databricks", RUNS, "spark")
library("cassandra", RUNS)
library("databases", "execute_many fetch_all fetch_one fetch_val")
library("airflow", f"{RUNS} get_records get_first get_pandas_df")
_ONE = frozenset({"fetchone", "fetchrow", "fetch_one", "first", "one", "one_or_none", "get_first"})
_VALUE = frozenset({"fetchval", "fetch_val", "scalar", "scalar_one", "scalar_one_or_none"})
TO_FRAME = frozenset({"df", "fetchdf", "to_dataframe", "fetch_pandas_all", "pl", "get_pandas_df"})
_JINJA = re.compile(r"\{\{[^{}]*\}\}")
_CURSORS = ("cur", "conn", "cxn", "db")
# Stands for a cursor that we cannot tell from others.
_LATEST = Value()


class Result(Rows):
    """The rows of a statement. Each is `row`, whose first column is `value`."""

    def __init__(self, row: Value, value: Value | None = None) -> None:
        self.row, self.value, self.live, self.label = row, value, row.live, row.label

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self.row

    def index(self, ev: Evaluator, key: Value, at: Place, effect: str = "fails") -> Value:
        return self if key.label == ":" else self.row

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in _VALUE or name == "scalars":
            value = self.value or self.row.index(ev, Const(0), args.at)
            return Result(value, value) if name == "scalars" else value
        if name in TO_FRAME:
            return ev.language.method(ev, self, name, args)
        return self.row if name in _ONE else self


class Bound(Text):
    """SQL with values for its parameters."""

    def __init__(self, sql: Text, params: Value) -> None:
        super().__init__(sql.parts)
        self.params = params


def _dialect(name: str) -> str:
    """What a driver speaks. An ORM speaks whatever its service does."""
    return HOOKS.libraries[name].dialect if name in HOOKS.libraries and name not in ("django", "sqlalchemy") else ""


def run(ev: Evaluator, receiver: Value, sql: Value, params: Value | None, at: Place) -> Value:
    is_bigquery = isinstance(receiver, Outside) and "bigquery" in receiver.name
    dialect = _dialect("bigquery" if is_bigquery else library_of(ev, receiver))
    return sql_strings.run(ev, sql, params or (sql.params if isinstance(sql, Bound) else None), at, dialect)


@methods("execute executemany execute_many executescript exec exec_driver_sql query query_and_wait sql scalar scalars")
@methods(
    "fetch fetchrow fetchval fetch_all fetch_one fetch_val get_records get_first get_pandas_df run raw copy copy_expert"
)
def _execute(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    sql = args.get(0, "sql", "query", "statement", "operation")
    library = library_of(ev, receiver)
    if sql is None or isinstance(receiver, Text | Items):
        return None
    is_session = "session" in receiver.label.lower()
    if sql_strings.looks_like_sql(sql) or (name == "execute" and is_vague(sql) and not is_session):
        ev.deepen()
    if not sql_strings.looks_like_sql(sql):
        is_driver = bool(_dialect(library)) and library != "pyspark"
        is_cursor = "cursor" in receiver.label.lower() or receiver.label.lower().strip("_") in _CURSORS[:1]
        runs = name.startswith(("execute", "fetch")) and (isinstance(sql, Text) or is_vague(sql))
        if runs and sql.given and not (is_driver or is_cursor):
            ev.effects.wraps |= (
                library == "sqlalchemy" and sql.type.kind == "text"
            ) or receiver.label.lower().startswith(_CURSORS)
        if not (runs and (is_driver or is_cursor)):
            return None
    elif type(receiver) is Unknown and (found := ev.by_name(receiver, name, args)):
        return found
    params = args.get(1, "params", "parameters", "vars", "args", "values")
    listed = args.plain[1:]
    by_position = library == "asyncpg" or any("$1" in one.spelt() for one in flat([sql]) if isinstance(one, Text))
    if "many" in name and params:
        params = params.each(ev, args.at)
    elif by_position and library != "duckdb" and (len(listed) != 1 or not isinstance(listed[0], Items)):
        params = Items(listed, not args.more)
    elif isinstance(params, Items) and params.items and all(isinstance(one, Shape) for one in params.items):
        is_named = any(":" in one.spelt() for one in flat([sql]) if isinstance(one, Text))
        params = params.each(ev, args.at) if is_named and library == "sqlalchemy" else params
    result = Result(run(ev, receiver, sql, params, args.at))
    ev.results |= dict.fromkeys((_LATEST, *([] if receiver is NOTHING else [receiver])), result)
    return result.method(ev, name, args)


@methods("fetchone fetchall fetchmany fetchdf fetch_pandas_all")
def _fetch(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    result = ev.results.get(receiver) or ev.results.get(_LATEST)
    return result.method(ev, name, args) if result else None


@calls("psycopg2", "execute_values execute_batch")
def _batch(ev: Evaluator, callee: Outside, args: Args) -> Value:
    rows = args.get(2, "argslist") or NOTHING
    return Result(run(ev, callee, args.get(1, "sql") or NOTHING, rows.each(ev, args.at), args.at))


@calls("psycopg psycopg2", "SQL Identifier Json Jsonb")
def _composed(ev: Evaluator, callee: Outside, args: Args) -> Value:
    if callee.label == "Identifier":
        return joined([part for one in args.plain for part in (text(".", args.at), one)][1:], args.at)
    return args.first


@methods("bindparams params")
def _bind(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(receiver, Text):
        return None
    earlier = state_of(ev, receiver.params, args.at) if isinstance(receiver, Bound) else given(args)
    return Bound(receiver, Shape(ev, args.at, poured(earlier, given(args))))


@methods("prepare")
def _prepare(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return args.first if sql_strings.looks_like_sql(args.first) else None


@methods("insert_rows_json")
def _insert_rows(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    table, rows = args.get(0, "table") or NOTHING, args.get(1, "json_rows") or NOTHING
    for one in texts_of(table):
        sends.put(ev, Store("table", tuple(one.split("."))), rows, args.at)
    if not texts_of(table):
        ev.unsettled(args.at, "the table that this writes is only known at run time", table)
    return NOTHING


@methods("copy_from copy_records_to_table copy_to_table")
def _copy(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    table = args.get(int(name == "copy_from"), "table", "table_name") or NOTHING
    schema = tuple(filter(None, [args.text(None, "schema_name")]))
    sql_strings.load(ev, [(*schema, *one.split(".")) for one in texts_of(table)], args.get(None, "columns"), args.at)
    return NOTHING


@calls("airflow", ANY)
def _operator(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """Jinja fills in values, as a rule."""
    for sql in flat([args.named.get("sql")]):
        if isinstance(sql, Text) and sql_strings.looks_like_sql(sql):
            known = filled(sql, _JINJA, lambda _match, _at: Unknown(label="value"), args.at)
            sql_strings.run(ev, known, None, args.at)
    return None
