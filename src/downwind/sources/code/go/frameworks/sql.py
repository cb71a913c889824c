"""database/sql, pgx, sqlx and scany."""

import re

from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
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
    text,
    text_of,
)
from downwind.sources.code.go.hooks import calls, library, methods
from downwind.sources.code.go.lower import LITERAL
from downwind.sources.code.go.structs import decode_into
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.language import Results
from downwind.sources.code.typed.records import Record, members

_RUNS = "Query QueryRow Exec Queryx QueryRowx MustExec NamedExec NamedQuery Prepare Preparex PrepareNamed Queue"
_ALL = " ".join(f"{name} {name}Context" for name in (*_RUNS.split(), "Get", "Select"))
# `Get` and `Query` are too common to be triggers. Their hook asks for depth when it sees SQL.
library("pgx", r"github\.com/jackc/pgx", dialect="postgres")
library("pq", r"github\.com/lib/pq", dialect="postgres")
library("mysql", r"github\.com/go-sql-driver/mysql|gorm\.io/driver/mysql", dialect="mysql")
library("sqlite", r".*/(?:go-)?sqlite3?$", dialect="sqlite")
library("clickhouse", r"github\.com/ClickHouse/clickhouse-go", dialect="clickhouse")
library("sql", r"database/sql$")
library("sqlx", r"github\.com/jmoiron/sqlx")
_DRIVERS = ("pgx", "sql", "sqlx", "clickhouse")
#: What these give is run with values alone. Its SQL is read where it is prepared.
_PREPARED = "Stmt NamedStmt Stmtx StmtContext Prepare Preparex PrepareNamed PrepareContext".split()
_HANDLE = re.compile(r"(?:db|tx|conn|pool|dbtx)$", re.IGNORECASE)


class Rows(Value):
    """The result of a statement. Each of its rows is `row`."""

    def __init__(self, row: Value) -> None:
        self.row, self.live, self.origins = row, row.live, row.origins

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("StructScan", "MapScan", "ScanStruct"):
            decode_into(ev, args, 0, self.row, "db")
        for position, assign in args.targets.items() if name == "Scan" else ():
            assign(self.row.index(ev, Const(position), args.at))
        return NOTHING

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self


@calls("pgxscan sqlscan sqlx", _ALL)
def _function(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _run(ev, callee, callee.label, args)


@methods(_ALL)
def _run(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    library, verb = library_of(ev, receiver), name.removesuffix("Context")
    if library == "gorm" or receiver.label == "gorm":
        return None
    position = next((at for at, one in enumerate(args.plain) if sql_strings.looks_like_sql(one)), None)
    sql: Value
    if isinstance(receiver, Text):  # a prepared statement
        sql, after = receiver, int(name.endswith("Context")) + (verb in ("Get", "Select"))
        position = after
    elif position is not None:
        sql, after = args.plain[position], position + 1
    elif library in _DRIVERS or (
        type(receiver) is Unknown and _HANDLE.search(receiver.label) and verb in _RUNS.split()
    ):
        has_context = (
            name.endswith("Context")
            or (library in ("pgx", "clickhouse") and verb != "Queue")
            or (args.first is NOTHING)
        )
        position = has_context + (verb in ("Get", "Select"))
        if position >= len(args.plain) or (isinstance(receiver, Outside) and receiver.made_by(*_PREPARED)):
            return None
        sql, after = args.plain[position], position + 1
    else:
        return None
    if isinstance(sql, Text) and not sql_strings.looks_like_sql(sql) and sql.text is not None:
        return None
    ev.deepen()
    if verb.startswith("Prepare"):
        sql_strings.run(ev, sql, None, args.at)
        return sql
    row = sql_strings.run(
        ev, sql, _parameters(ev, verb, args, after), args.at, "clickhouse" if library == "clickhouse" else ""
    )
    if verb in ("Get", "Select") and position:
        decode_into(ev, args, position - 1, row, "db")
    return Rows(row)


def _parameters(ev: Evaluator, verb: str, args: Args, start: int) -> Value:
    listed = args.plain[start:]
    only = next(flat(listed), None) if verb.startswith("Named") or len(listed) == 1 else None
    if isinstance(only, Record) and verb.startswith("Named"):
        return codecs.encode(ev, only, "db")
    is_named = type(only) is Shape and (verb.startswith("Named") or only.label in ("NamedArgs", ""))
    return only if only and is_named else Items(listed, not args.more)


@calls("pgx", "CollectRows CollectOneRow CollectExactlyOneRow")
def _collect(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    rows, how, at = args.first, args.get(1) or NOTHING, args.at
    if not isinstance(rows, Rows):
        return None
    one: Value = rows.row
    if is_callable(how):
        one = how.call(ev, Args(at, [rows]))
    elif isinstance(how, Outside) and how.args:
        one = codecs.decode(ev, Hint(core=how.args.first), rows.row, at, "db")
        for position, name in (
            enumerate(members(ev, one.cls)) if isinstance(one, Record) and "ByPos" in how.name else ()
        ):
            one.put(ev, text(name, at), rows.row.index(ev, Const(position), at), at)
    return Items([one], False) if callee.label == "CollectRows" else one


@methods("Rebind")
def _rebound(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """The same statement, with other placeholders."""
    return args.first


@calls("sqlx", "In Named")
def _expanded(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Results([args.first, NOTHING, NOTHING])


@methods("CopyFrom")
def _copy(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if len(args.plain) != 4 or not imports(ev, "pgx"):
        return None
    parts = tuple(text_of(one) or "" for one in flat([args.plain[1]]))
    sql_strings.load(ev, [parts] if parts and all(parts) else [], args.plain[2], args.at)
    return NOTHING


@calls("pgx", "Identifier" + LITERAL)
def _identifier(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Items(args.plain)
