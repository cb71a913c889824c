"""Parses queries with sqlglot, which is imported only when there is one to parse."""

import logging
import re
from typing import TYPE_CHECKING

from downwind.model.errors import PastLimit
from downwind.model.facts import Create, Run, Statement
from downwind.model.query import HOLE, Query
from downwind.sql.lexing.cursor import Text, Unreadable

if TYPE_CHECKING:
    from sqlglot import exp

# The dialect is often a guess, and each of these parses something that the others refuse.
_FALLBACKS = ("duckdb", "snowflake", "bigquery", "postgres", "mysql", "databricks", "trino", "tsql")
# The compiled parser has no recursion check of its own.
_DEEPEST = 150
_TOO_DEEP = f"it is nested more than {_DEEPEST} levels deep"
_NESTING = re.compile(r"'[^'\n]*'|[()\[\]{}]|case\b(?<!\wcase)|end\b(?<!\wend)")
_PREFIXES = re.compile(r"(?:\b(?:not|interval)\s+|-(?!-)\s*|[+~!]\s*){150}")
# Each link of a chain such as `a::int::int` is a level too. These end a chain, or are flattened.
_LONGEST_CHAIN = 5000
_CHAINED = re.compile(r"'[^']*'|--.*|(,|\b(?:and|or|when|select)\b)|\w+|\S")
# It also backtracks, so that some short statements would take years, and it heeds no timer.
_SPARE_NODES, _NODES_A_CHARACTER = 200_000, 4
# sqlglot does not read MySQL's and SQLite's REPLACE, which writes just what an INSERT does.
_REPLACE = re.compile(r"\Areplace(?=\s+into\b)", re.IGNORECASE)

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


class _AtHole(Unreadable):
    """The parser stopped at a part that is only known at run time."""


def parse_query(text: Text, start: int, end: int) -> Query:
    from downwind.sql.lowering.changes import Changes

    return Changes(text, start).query(_tree(text, start, end))


def parse_statement(text: Text, start: int, end: int) -> Statement:
    from downwind.sql.lowering.changes import Changes

    tree, lowering = _tree(text, start, end), Changes(text, start)
    query = lowering.query(tree)
    if into := lowering.into:
        return Create(into[0], query=query, temporary=into[1])
    return Run(query, text.locate(start, "")[0])


def _tree(text: Text, start: int, end: int) -> "exp.Expr":
    sql = _REPLACE.sub("insert ", text.sql[start:end], count=1)
    _refuse_deep_nesting(sql)
    try:
        return _parse(sql, text.dialect.name, start)
    except Unreadable as error:
        # No dialect takes a placeholder where a clause should be, and code that builds SQL has hundreds of those.
        is_hopeless = isinstance(error, _AtHole) and not re.search(r"[`\[]|\btop\b", sql, re.IGNORECASE)
        for other in _FALLBACKS if len(sql) < 200_000 and not is_hopeless else ():
            if other != text.dialect.name:
                try:
                    return _parse(sql, other, start)
                except Unreadable:
                    continue
        raise


def _parse(sql: str, dialect: str, start: int) -> "exp.Expr":
    from sqlglot import Dialect, ParseError, exp

    try:
        parsed = Dialect.get_or_raise(dialect).parse(sql, max_nodes=_SPARE_NODES + _NODES_A_CHARACTER * len(sql))
        trees = [tree for tree in parsed if tree and tree.key != "semicolon"]
    except ParseError as error:
        if str(error).startswith("Maximum number of AST nodes"):
            raise PastLimit("there are too many ways to parse it") from None
        detail = error.errors[0] if error.errors else {}
        offset = sum(len(line) + 1 for line in sql.split("\n")[: (detail.get("line") or 1) - 1])
        near = " ".join(str(detail.get("highlight") or "").split())[:40]
        reason = f"the SQL does not parse as {dialect}"
        if HOLE in near:
            raise _AtHole(f"{reason}, near a placeholder", start + offset) from None
        raise Unreadable(reason + f", near `{near}`" * bool(near), start + offset) from None
    except RecursionError:
        raise
    except Exception as error:  # sqlglot also raises TokenError, and plain errors from inside its builders
        raise Unreadable(f"the SQL does not parse as {dialect}") from error
    if len(trees) != 1 or isinstance(trees[0], exp.Command):
        raise Unreadable(f"the SQL does not parse as one {dialect} statement")
    return trees[0]


def _refuse_deep_nesting(sql: str) -> None:
    lowered = sql.lower()
    if sum(map(lowered.count, ("(", "[", "{", "case"))) > _DEEPEST:
        depth = 0
        for mark in _NESTING.findall(lowered):
            depth = depth if mark[0] == "'" else depth + 1 if mark[0] in "([{c" else max(depth - 1, 0)
            if depth > _DEEPEST:
                raise Unreadable(_TOO_DEEP)
    if sum(map(lowered.count, ("not", "-", "+", "~", "!", "interval"))) >= _DEEPEST and _PREFIXES.search(lowered):
        raise Unreadable(_TOO_DEEP)
    if len(sql) > 4 * _LONGEST_CHAIN:
        chain = 0
        for ending in _CHAINED.findall(lowered):
            if (chain := 0 if ending else chain + 1) > _LONGEST_CHAIN:
                raise Unreadable(f"one expression in it is longer than {_LONGEST_CHAIN:,} tokens")
