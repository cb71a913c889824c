"""SQL in strings: EF Core's raw queries, Dapper, and ADO.NET's commands."""

import re

from downwind.sources.code.csharp.hooks import calls, library, methods
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Text, Value, either, options, text
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.strings import filled
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.groups import many
from downwind.sources.code.typed.records import Record

library("dapper", r"Dapper")
_NUMBERED = re.compile(r"\{(\d+)\}")
_RAW = "FromSql FromSqlRaw FromSqlInterpolated SqlQuery SqlQueryRaw ExecuteSql ExecuteSqlRaw ExecuteSqlInterpolated"
_DAPPER = "Query QueryFirst QuerySingle QueryFirstOrDefault QuerySingleOrDefault QueryMultiple"
_DAPPER += " Execute ExecuteScalar ExecuteReader"


def _with_async(names: str) -> str:
    return f"{names} {names.replace(' ', 'Async ')}Async"


def _rows(ev: Evaluator, row: Value, name: str, args: Args) -> Value:
    kinds = type_arguments(ev, args)
    if kinds and kinds[0].cls:
        row = codecs.decode(ev, kinds[0], row, args.at, "db")
    return row if re.search("First|Single|Scalar", name) else many(row)


@methods(_with_async(_RAW))
def _raw(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
    ev.deepen()
    texts = [
        filled(one, _NUMBERED, lambda match, at: text(f"${int(match[1]) + 1}", at), args.at)
        if isinstance(one, Text)
        else one
        for one in options(args.first)
    ]
    row = sql_strings.run(ev, either(texts), Items(args.plain[1:]), args.at)
    return receiver if name.startswith("From") else _rows(ev, row, name, args)


@methods(_with_async(_DAPPER))
def _dapper(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    sql, params = args.get(0, "sql"), args.get(1, "param")
    if isinstance(sql, Outside) and sql.label == "CommandDefinition" and (made := sql.args):
        sql, params = made.get(0, "commandText"), made.get(1, "parameters")
    is_connection = re.search("connection", receiver.label, re.IGNORECASE) and not isinstance(receiver, Record)
    if sql is None or not (is_connection or sql_strings.looks_like_sql(sql)):
        return None
    ev.deepen()
    if args.named.get("commandType", NOTHING).label == "StoredProcedure":
        ev.blind(args.at, "the columns that this takes from a stored procedure are not known")
    params = params.each(ev, args.at) if isinstance(params, Items) else params
    return _rows(ev, sql_strings.run(ev, sql, params or Shape(ev, args.at), args.at), name, args)


@calls("cs", "SqlCommand NpgsqlCommand SqliteCommand SQLiteCommand MySqlCommand")
def _command(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _text(ev, callee, "", args) if args.plain else None


@methods("CommandText CreateCommand")
def _text(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if args.plain:
        ev.deepen()
        sql_strings.run(ev, args.first, Shape(ev, args.at), args.at)
    return None
