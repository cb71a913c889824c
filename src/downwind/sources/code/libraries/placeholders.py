"""Turns a string with holes and each driver's placeholders into SQL that parses, keeping its lines."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from downwind.model.facts import Statement
from downwind.model.place import Place
from downwind.model.query import PARAMETER, hole
from downwind.sources.code.evaluation import outbox
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import Const, Items, Text, Unknown, Value, either, options, text

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

_PLACEHOLDER = re.compile(
    r"'(?!%s')(?:[^']|'')*'|--[^\n]*|\"[^\"\n]*\""
    r"|(?P<next>'?%s'?(?!\w)|(?<=[\s(,=<>])\?(?![|&\d]|\s*'))|%\((?P<a>\w+)\)s|(?<![:\w\]'\")]):(?P<b>[a-zA-Z_]\w*)"
    r"|\{\{\s*(?P<d>\w+)(?:::\w+)?\s*\}\}|\{(?P<e>\w+):[A-Z][\w(), ]*\}|[:?]#\{(?P<f>[^{}]*)\}"
    r"|(?<![\w$])[$?](?P<n>\d+)|(?<![\w@])@(?P<c>[a-zA-Z_]\w*)|(?P<percent>%%)"
)
# psycopg fills these with many rows, or with a list.
_BULK = re.compile(rf"\(([^()]*)\)(\s*values\s*)({PARAMETER}\w+)", re.IGNORECASE)
_LIST = re.compile(rf"(\bin\s+)({PARAMETER}\w+)", re.IGNORECASE)


def read_statements(
    ev: Evaluator, sql: Text, params: Value, home: Place, dialect: str, found: dict[str, Value], *, blank: bool
) -> tuple[Statement, ...]:
    # Each line of the SQL, with the line of the file that it is on. A piece that starts mid-line gets its own.
    whole, starts, lines = "", [0], [home.line]
    for position, part in enumerate(sql.parts):
        if isinstance(part, Value):
            if part.origins and is_value(whole):
                found[f"{PARAMETER}h{position}"] = part
                whole += f"{PARAMETER}h{position}"
            elif not blank or not _is_clause(whole):
                whole += hole(part.label or "value")
            continue
        for offset, line in enumerate(part.text.splitlines(keepends=True)):
            if part.at.path == home.path:
                starts.append(len(whole))
                lines.append(part.at.line + (0 if part.flat else offset))
            whole += line
    count = 0
    takes_at = dialect == "bigquery" or (dialect in ("postgres", "sqlite") and isinstance(params, Shape))

    def parameter(match: re.Match[str]) -> str:
        nonlocal count
        if match.lastgroup is None or (match.lastgroup == "c" and not takes_at):
            return re.sub(rf"^'({PARAMETER}h\d+)'$", r"\1", match[0])
        if match.lastgroup == "percent":
            return "%"
        word = (
            str(count)
            if match.lastgroup == "next"
            else str(int(match["n"]) - 1)
            if match["n"]
            else re.sub(r"\W", "", match[match.lastgroup])
        )
        count += match.lastgroup == "next"
        found[PARAMETER + word.lower()] = _argument(
            ev, params, word, home.on(lines[bisect_right(starts, match.start()) - 1])
        )
        return PARAMETER + word.lower()

    def bulk(match: re.Match[str]) -> str:
        names = [f"{PARAMETER}{position}" for position in range(match[1].count(",") + 1)]
        found.update({name: _argument(ev, params, str(position), home) for position, name in enumerate(names)})
        return f"({match[1]}){match[2]}({', '.join(names)})"

    whole, starts = _rewritten(_PLACEHOLDER, parameter, whole, starts)
    whole, starts = _rewritten(_BULK, bulk, whole, starts)
    whole, starts = _rewritten(_LIST, lambda match: f"{match[1]}({match[2]})", whole, starts)
    outbox.statement(ev, whole, found, home)
    return _parsed(whole, dialect, tuple(starts), tuple(lines))


@lru_cache(maxsize=2048)
def _parsed(sql: str, dialect: str, starts: tuple[int, ...], lines: tuple[int, ...]) -> tuple[Statement, ...]:
    """Every caller of a function leads to its statement again."""
    from downwind.sql.reading.script import read_sql

    return read_sql(sql, dialect, lambda offset, _word: (lines[max(bisect_right(starts, offset) - 1, 0)], False))


def is_value(before: str) -> bool:
    return before.count("'") % 2 == 1 or before.rstrip()[-1:] in "=,(<>"


def _is_clause(before: str) -> bool:
    """Whether what comes before a hole could stand without it."""
    needs_more = (
        r"(?:\b(?:select|from|join|into|update|table|where|and|or|by|set|on|in|limit|offset)|[=,(<>.'])\s*$|\w$"
    )
    return not re.search(needs_more, before[-20:], re.IGNORECASE)


def _argument(ev: Evaluator, params: Value, word: str, at: Place) -> Value:
    found = []
    for one in options(params):
        if not word.isdigit():
            found.append(one.index(ev, text(word, at), at))
        elif isinstance(one, Items) and one.exact:
            found.append(one.index(ev, Const(int(word)), at))
        elif not isinstance(one, Shape):  # which of them goes where is not known
            found.append(Unknown((), one.given) if isinstance(one, Items) else one.index(ev, Const(int(word)), at))
    return either(found)


def _rewritten(
    pattern: re.Pattern[str], change: Callable[[re.Match[str]], str], sql: str, starts: list[int]
) -> tuple[str, list[int]]:
    """The text with each match changed, and the offsets moved along."""
    ends, shifts = [0], [0]

    def noted(match: re.Match[str]) -> str:
        new = change(match)
        ends.append(match.end())
        shifts.append(shifts[-1] + len(new) - len(match[0]))
        return new

    result = pattern.sub(noted, sql)
    return result, [start + shifts[bisect_right(ends, start) - 1] for start in starts]
