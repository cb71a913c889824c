"""Reads CREATE TABLE, CREATE VIEW and COPY."""

from downwind.model.facts import Column, Create, Run
from downwind.model.query import Change, Const, Fill, Item, Name, Query, Select, Source, Star, Table
from downwind.readers.sql.columns import read_elements
from downwind.readers.sql.cursor import Cursor, Text, Unreadable
from downwind.readers.sql.parse import parse_query
from downwind.readers.sql.tokens import Token, by_commas, outermost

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
    if kind == "view" and cursor.take("to"):
        cursor.table()
    columns: tuple[Column, ...] = ()
    like: tuple[Table, ...] = ()
    if cursor.peek(1) not in ("select", "with") and (elements := cursor.group()) is not None:
        columns, like = read_elements(text, elements)
    query = None
    rest = cursor.rest
    for at in outermost(rest):
        after = Cursor(text, rest[at:])
        if after.take("using template"):  # its columns come from files
            break
        if after.peek() == "select" or (after.peek() == "(" and after.peek(1) in ("select", "with")):
            query = _query(text, after.rest)
        elif after.peek() == "as" and after.peek(1) in _QUERY_STARTS:
            query = _query(text, rest[at + 1 :])
        elif after.take("like", "clone", "partition of", "copy" if after.peek(1) != "grants" else "like"):
            like += (after.table(),)
        elif after.take("inherits"):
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
    return Create(table, kind, columns, query, like, is_open, temporary, if_missing)


def _query(text: Text, tokens: list[Token]) -> Query:
    for ending in _VIEW_ENDINGS:
        words = ending.split()
        if [token.key for token in tokens[-len(words) :]] == words:
            tokens = tokens[: -len(words)]
    if tokens[0].key == "table":
        table = Cursor(text, tokens[1:]).table()
        return Select((Item(Star(table.line), "", table.line),), (Source(table),))
    return parse_query(text, tokens[0].start, tokens[-1].end)


def read_copy(text: Text, tokens: list[Token]) -> list[Run]:
    """COPY between a table and a file names the columns that it lists."""
    cursor = Cursor(text, tokens[1:])
    cursor.take("into")
    if cursor.done or cursor.rest[0].kind == "string":
        return []
    table = cursor.table()
    names = tuple(Name((text.name(part[0]),), text.line(part[0])) for part in by_commas(cursor.group() or []))
    if cursor.take("to"):
        items = tuple(Item(name, "", name.line) for name in names) or (Item(Star(table.line), "", table.line),)
        return [Run(Select(items, (Source(table),)), table.line)]
    row = Select(tuple(Item(Const("file"), "", name.line) for name in names))
    return [Run(Change(table, (Fill(names, row),) if names else (), alone=True), table.line)]
