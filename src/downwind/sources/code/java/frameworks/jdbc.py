"""JDBC, and Spring's JdbcTemplate and JdbcClient."""

import re

from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation import outbox, sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Alias,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Value,
    flat,
    options,
)
from downwind.sources.code.java.hooks import library, methods
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import read_hint
from downwind.sources.code.typed.records import Record

library("jdbc", r"java\.sql$|org\.springframework\.jdbc|org\.jdbi|org\.flywaydb\.core\.api\.migration")
_CLIENTS = (
    "JdbcTemplate",
    "JdbcOperations",
    "JdbcClient",
    "Connection",
    "Statement",
    "createStatement",
    "getConnection",
)
# These statements have their SQL already.
_OTHERS = re.compile("Prepared|Batch")
_PREPARES = ("prepareStatement", "prepareCall", "sql", "createNativeQuery", "createQuery", "createUpdate")


class ResultSet(Value):
    def __init__(self, row: Value) -> None:
        self.row, self.live, self.origins = row, row.live, row.origins

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        key = args.first
        if not (name.startswith("get") and args.plain):
            return NOTHING
        return self.row.index(ev, Const(key.value - 1) if isinstance(key, Const) and key.value else key, args.at)


class Statement(Shape):
    """Its slots are the values of its parameters."""

    def __init__(self, ev: Evaluator, args: Args) -> None:
        super().__init__(ev, args.at, label="statement")
        self.sql = args.first

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        slots, at = self.state(ev).slots, args.at
        if (name.startswith("set") or name in ("param", "bind")) and args.plain:
            self.put(
                ev,
                args.first if len(args.plain) > 1 else Const(len(slots) + 1),
                args.plain[min(len(args.plain) - 1, 1)],
                at,
            )
        elif name.startswith(("execute", "query", "getResult", "getSingle")) or name in ("update", "addBatch"):
            by_position = Items([slots[str(n)].value if str(n) in slots else NOTHING for n in range(1, len(slots) + 1)])
            row = sql_strings.run(ev, self.sql, by_position if all(map(str.isdecimal, slots)) else self, at)
            return ResultSet(row) if name == "executeQuery" else mapped(ev, row, args.plain, args, many=True)
        return self


def mapped(ev: Evaluator, row: Value, given: list[Value], args: Args, *, many: bool) -> Value:
    """The rows as a lambda, a RowMapper or a class makes them."""
    at = args.at
    for how in flat(given):
        kind = how.args.first if isinstance(how, Outside) and how.args and "RowMapper" in how.name else how
        if isinstance(kind, Alias):
            hint = read_hint(ev, kind.node, kind.scope)
            row = codecs.decode(ev, hint, row, at, "db") if hint.cls else row.index(ev, Const(0), at)
        elif is_callable(how):
            row = how.call(ev, Args(at, [ResultSet(row), NOTHING]))
        elif isinstance(how, Record) and (
            name := next((n for n in ("mapRow", "extractData", "map") if how.cls.member(ev, n)), "")
        ):
            row = how.method(ev, name, Args(at, [ResultSet(row), NOTHING]))
    return Items([row], False) if many else row


@methods(" ".join(_PREPARES))
@methods("query queryForObject queryForList queryForMap queryForStream queryForRowSet update batchUpdate")
@methods("execute executeQuery executeUpdate addBatch")
def _run(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    sql = args.first
    is_client = (
        isinstance(receiver, Outside) and receiver.label.endswith(_CLIENTS) and not _OTHERS.search(receiver.label)
    )
    is_unseen = (
        (is_client or name == "createNativeQuery")
        and args.plain
        and not is_callable(sql)
        and not isinstance(sql, Shape)
    )
    if not (sql_strings.looks_like_sql(sql) or is_unseen) or (name == "createQuery" and "andle" not in receiver.label):
        return None
    ev.deepen()
    if name in _PREPARES:
        # It may be run out of our sight. An outbox's row means nothing without its values.
        if not any(isinstance(one, Text) and outbox.is_outbox(one.spelt()) for one in options(sql)):
            sql_strings.run(ev, sql, None, args.at)
        return Statement(ev, args)
    rest = args.plain[1:]
    mappers = [
        one for one in rest if isinstance(one, Alias) or is_callable(one) or one.label.endswith(("Mapper", "Extractor"))
    ]
    values = [one for one in rest if one not in mappers]
    params = values[0] if len(values) == 1 and type(values[0]) in (Shape, Items) else Items(values)
    row = sql_strings.run(ev, sql, params, args.at)
    if name in ("executeQuery", "queryForRowSet"):
        return ResultSet(row)
    return mapped(
        ev, row, mappers if name.startswith("query") else [], args, many=name not in ("queryForObject", "queryForMap")
    )


@methods("addValue")
def _parameter(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return receiver.method(ev, "put", Args(args.at, args.plain[:2])) if type(receiver) is Shape else None


@methods("execute executeAndReturnKey")
def _insert(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """SimpleJdbcInsert"""
    made = receiver.made_by("withTableName") if isinstance(receiver, Outside) else None
    if made is None or not (table := made.text(0)) or type(row := args.first) is not Shape:
        return None
    sends.write(ev, Store("table", (table,)), row.state(ev), args.at)
    return NOTHING
