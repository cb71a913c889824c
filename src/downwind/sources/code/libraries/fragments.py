"""The words in a piece of SQL, such as a condition, that may be columns."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Piece, Text, Value, text

_NAME = re.compile(r"""'[^']*+'?|(?<![@:\w])(?:["`]?([a-zA-Z_]\w*+)["`]?\.)?["`]?([a-zA-Z_]\w*+)["`]?+(?!\s*\(|\.)""")
_KEYWORDS = frozenset(
    "and or not in is null like ilike between asc desc true false as on join left inner nulls case when then else end "
    "select from where distinct interval".split()
)
#: Stands for a part of a string that is not known.
HOLE = "_"
_TABLE = re.compile(r"""\b(?:from|join)\s+(?:\w+\.)?["`]?(\w+)["`]?(?=\s+(?:as\s+)?(\w+)|)""", re.IGNORECASE)
_MADE = re.compile(r"\b(\w+)\s*(?:\([\w\s,]*\)\s*)?\bas\s*\(", re.IGNORECASE)
_EXTRACT = re.compile(r"\b(?:extract|trim|substring)\s*\([^()]*?\bfrom\b|\bdistinct\s+from\b", re.IGNORECASE)
_BRACKET = re.compile(r"\(\s*(select\b)?|\)", re.IGNORECASE)
_NO_COLUMN = re.compile(r"\b(?:as|join)\s+$|::$", re.IGNORECASE)
_EQUALS = re.compile(r"\s*(?:!?=|<>)\s*(?:'(\w+)'|(\d+)\b)")


class Word(NamedTuple):
    table: str
    name: str
    at: Place
    #: The tables of the subquery that it stands in, if it stands in one.
    inner: tuple[str, ...] | None
    #: The literal that it is compared with.
    equals: Value | None


def columns_in(value: Text) -> tuple[list[Word], dict[str, str]]:
    """The words that may be columns, and the tables that it names, by their names and aliases."""
    whole, starts, pieces = "", [], []
    for part in value.parts:
        if isinstance(part, Piece):
            starts.append(len(whole))
            pieces.append(part)
        whole += part.text if isinstance(part, Piece) else HOLE
    named = _TABLE.findall(_EXTRACT.sub("", whole))
    tables = {name: table for table, alias in named for name in (table, alias or table)}
    made = {HOLE, *_MADE.findall(whole)}
    tables = {name: table for name, table in tables.items() if name.lower() not in _KEYWORDS and table not in made}
    subqueries, words = _subqueries(whole), []
    for match in (one for one in _NAME.finditer(whole) if one[2] and one[2].lower() not in _KEYWORDS):
        start, position = match.start(), bisect_right(starts, match.start(2)) - 1
        if position < 0 or match[2] in (HOLE, *tables) or _NO_COLUMN.search(whole, max(start - 12, 0), start):
            continue
        piece, equals = pieces[position], _EQUALS.match(whole, match.end())
        place = piece.at.on(piece.at.line + (0 if piece.flat else whole.count("\n", starts[position], start)))
        inside = next((whole[first:last] for first, last in subqueries if first < start < last), None)
        inner = None if inside is None else tuple(table for table, _ in _TABLE.findall(inside))
        words.append(Word(match[1] or "", match[2], place, inner, equals and text(equals[1] or equals[2], place)))
    return words, tables


def _subqueries(sql: str) -> list[tuple[int, int]]:
    """Where each begins and ends, the inner ones first."""
    opened, found = [], []
    for match in _BRACKET.finditer(sql):
        if match[0] != ")":
            opened.append(match)
        elif opened and (first := opened.pop())[1]:
            found.append((first.start(), match.end()))
    return [*found, (-1, len(sql))] if sql.lstrip()[:7].lower() == "select " else found


def names_in(value: Value, at: Place) -> Iterator[tuple[str, str, Place]]:
    """Each with the table that qualifies it, if one does, and its place."""
    for piece in value.parts if isinstance(value, Text) else ():
        if isinstance(piece, Piece):
            for table, name in _NAME.findall(piece.text):
                if name and name.lower() not in _KEYWORDS:
                    yield table, name, piece.at if piece.at.path == at.path else at


def read_names(ev: Evaluator, store: Store, value: Value, at: Place, use: Use) -> None:
    """A word may be a column of `store`, or just as well an alias. A short qualifier is an alias too."""
    for table, name, place in names_in(value, at):
        is_own = not table or table == store.name[-1]
        if is_own or len(table) > 3:
            ev.read(Origin(store if is_own else Store("table", (table,)), (name,), place), use, "perhaps")
