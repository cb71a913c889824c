"""Reads CREATE TABLE, CREATE VIEW, and the statements that load a table from a file."""

from downwind.model.assets import UniqueKey
from downwind.model.facts import Column, Create, Run
from downwind.model.query import Change, Const, Fill, Item, Name, Query, Select, Source, Star, Table
from downwind.sql.lexing.cursor import Cursor, Text, Unreadable
from downwind.sql.lexing.tokens import Token, by_commas, find, has_phrase, outermost
from downwind.sql.lowering.parse import parse_query
from downwind.sql.reading.columns import read_elements
from downwind.sql.reading.keys import keys_of

_TEMPORARY = frozenset({"temp", "temporary", "volatile"})
_QUERY_STARTS = frozenset({"select", "with", "(", "values", "from", "table", "pivot", "unpivot"})
_VIEW_ENDINGS = (
    "with no data", "with data", "with check option", "with local check option", "with cascaded check option",
    "with no schema binding", "with read only",
)  # fmt: skip


def created_table(text: Text, tokens: list[Token], index: int) -> tuple[Table, bool, Cursor]:
    """The name after the keyword at `index`, whether it says IF NOT EXISTS, and a cursor after it."""
    cursor = Cursor(text, tokens[index + 1 :])
    if_missing = bool(cursor.take("if not exists"))
    return cursor.table(), if_missing, cursor


def read_create(text: Text, tokens: list[Token], kind: str, index: int) -> Create:
    table, if_missing, cursor = created_table(text, tokens, index)
    modifiers = {token.key for token in tokens[:index]}
    temporary = bool(modifiers & _TEMPORARY) or table.parts[-1].startswith("#")
    if cursor.take("on cluster"):
        cursor.name()
    if cursor.peek() == "refresh" and (to := find(cursor.rest, "to", "as")) is not None:
        cursor.index += to
    into = cursor.table() if kind == "view" and cursor.take("to") else None
    keys: tuple[UniqueKey, ...] = ()
    columns: tuple[Column, ...] = ()
    like: tuple[Table, ...] = ()
    if cursor.peek(1) not in ("select", "with") and (elements := cursor.group()) is not None:
        columns, like = read_elements(text, elements)
        keys = keys_of(text, table, by_commas(elements))
    query, inherits = None, False
    rest = cursor.rest
    for at in outermost(rest):
        after = Cursor(text, rest[at:])
        if after.take("using template"):  # its columns come from files
            break
        if after.peek() == "select" or (after.peek() == "(" and after.peek(1) in ("select", "with")):
            query = _query(text, after.rest)
        elif after.peek() == "as" and after.peek(1) in _QUERY_STARTS:
            query = _query(text, rest[at + 1 :])
        elif how := after.take("like", "clone", "partition of", "copy" if after.peek(1) != "grants" else "like"):
            like, inherits = (*like, after.table()), how == "partition of"
        elif after.take("inherits"):
            inherits = True
            like += tuple(Cursor(text, part).table() for part in by_commas(after.group() or []))
        elif after.take("partitioned by", "with partition columns"):
            known = {column.name for column in columns}
            declared = [part for part in by_commas(after.group() or []) if len(part) > 1 and part[1].key != "("]
            columns += tuple(c for part in declared for c in read_elements(text, part)[0] if c.name not in known)
        elif text.dialect.name == "clickhouse" and not columns and after.take("as"):
            like += (after.table(),)
        if query:
            break
    if kind == "view" and not query:
        raise Unreadable("the view has no query")
    is_open = "virtual" in modifiers or not (columns or like or query)
    return Create(table, kind, columns, query, like, is_open, temporary, if_missing, inherits, (), keys, into)


def _query(text: Text, tokens: list[Token]) -> Query:
    for ending in _VIEW_ENDINGS:
        words = ending.split()
        if [token.key for token in tokens[-len(words) :]] == words:
            tokens = tokens[: -len(words)]
    if tokens[0].key == "table":
        return whole_table(Cursor(text, tokens[1:]).table()).query
    return parse_query(text, tokens[0].start, tokens[-1].end)


def whole_table(table: Table) -> Run:
    return Run(Select((Item(Star(table.line), "", table.line),), (Source(table),)), table.line)


def read_alias(text: Text, tokens: list[Token], index: int) -> list[Create]:
    """A synonym, or a Snowflake stream, has the columns that its table has at the time."""
    name, _, cursor = created_table(text, tokens, index)
    at = find(cursor.rest, "for", "on")
    cursor.index += len(cursor.rest) if at is None else at
    if not cursor.take("for", "on table", "on view", "on dynamic table", "on external table"):
        return []
    return [Create(name, "view", query=whole_table(cursor.table()).query)]


def read_load(cursor: Cursor) -> list[Run]:
    """`cursor` stands after LOAD DATA or BULK INSERT."""
    if (into := find(cursor.tokens, "into", "overwrite")) is not None:
        cursor.index = into + 1
        cursor.take("into")
        cursor.take("table")
    table, rest, text = cursor.table(), cursor.rest, cursor.text
    opening = find(rest, "(") if text.dialect.name == "mysql" and not has_phrase(rest, "partition") else None
    listed = [] if opening is None or has_phrase(rest, "set") else Cursor(text, rest[opening:]).group()
    return [_filled_from_file(table, tuple(name for name in _names(text, listed) if not name.parts[0].startswith("@")))]


def _names(text: Text, tokens: list[Token] | None) -> tuple[Name, ...]:
    return tuple(Name((text.name(part[0]),), text.line(part[0])) for part in by_commas(tokens or []))


def _filled_from_file(table: Table, names: tuple[Name, ...]) -> Run:
    row = Select(tuple(Item(Const("file"), "", name.line) for name in names))
    return Run(Change(table, (Fill(names, row),) if names else (), alone=True), table.line)


def read_copy(text: Text, tokens: list[Token]) -> list[Run]:
    """COPY between a table and a file names the columns that it lists."""
    cursor = Cursor(text, tokens[1:])
    cursor.take("into")
    if cursor.done or cursor.rest[0].kind == "string":
        return []
    table = cursor.table()
    names = _names(text, cursor.group())
    if not cursor.take("to"):
        return [_filled_from_file(table, names)]
    items = tuple(Item(name, "", name.line) for name in names)
    return [Run(Select(items, (Source(table),)), table.line) if items else whole_table(table)]
