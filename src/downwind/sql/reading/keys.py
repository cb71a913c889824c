"""Reads primary keys, and unique constraints and indexes."""

from collections.abc import Iterator

from downwind.model.assets import UniqueKey
from downwind.model.facts import Keyed
from downwind.model.query import Table
from downwind.sql.lexing.cursor import Cursor, Text
from downwind.sql.lexing.tokens import Token, by_commas, find
from downwind.sql.reading.columns import is_constraint

#: Stands for the name of the primary key, where a statement needs none.
PRIMARY = "primary"
_NOT_NAMES = ("primary", "unique", "key", "index", "clustered", "nonclustered", "distinct", "btree", "hash")


def keys_of(text: Text, table: Table, elements: list[list[Token]]) -> tuple[UniqueKey, ...]:
    """Those that the definitions of columns and constraints state."""
    return tuple(key for tokens in elements if (key := _key(text, table, tokens)))


def _key(text: Text, table: Table, tokens: list[Token]) -> UniqueKey | None:
    at = find(tokens, "primary", "unique")
    if at is None:
        return None
    name = text.name(tokens[at - 1]) if at > 1 and tokens[at - 2].key == "constraint" else ""
    if not is_constraint(text, tokens):
        columns: tuple[str, ...] = (text.name(tokens[0]),)
    elif (opening := find(tokens, "(", start=at)) is not None:
        columns = _columns(text, Cursor(text, tokens[opening:]).group() or [])
        name = name or ("" if tokens[opening - 1].key in _NOT_NAMES else text.name(tokens[opening - 1]))
    else:
        return None
    is_primary = tokens[at].key == "primary"
    if text.dialect.name == "mysql":
        return UniqueKey(columns, PRIMARY if is_primary else name or "".join(columns[:1]))
    return UniqueKey(columns, name or "_".join((table.parts[-1], *(["pkey"] if is_primary else [*columns, "key"]))))


def _columns(text: Text, tokens: list[Token]) -> tuple[str, ...]:
    """Of an expression such as `lower(email)`, its first name that is no function."""
    found = []
    for part in by_commas(tokens):
        pairs = zip(part, [*(one.key for one in part[1:]), ""], strict=True)
        names = (one for one, ahead in pairs if one.kind in ("word", "name") and ahead != "(")
        first = next((one for one in names if not one.key.isdigit()), part[0])
        found.append(text.name(first) if first.kind != "mark" else "")
    return tuple(found)


def read_index(text: Text, tokens: list[Token]) -> Iterator[Keyed]:
    """CREATE UNIQUE INDEX, ALTER INDEX or DROP INDEX."""
    cursor = Cursor(text, tokens[(find(tokens, "index") or 0) + 1 :])
    cursor.take("concurrently")
    cursor.take("if not exists", "if exists")
    anywhere = Table(("*",), text.line(tokens[0]))
    if tokens[0].key == "drop":
        for part in by_commas(cursor.rest):
            one = Cursor(text, part)
            name = one.dotted()[-1]
            yield Keyed(one.table() if one.take("on") and not one.take("cluster") else anywhere, drops=name)
        return
    name = "" if cursor.peek() == "on" else cursor.dotted()[-1]
    if cursor.take("rename to"):
        yield Keyed(anywhere, drops=name, to=cursor.name())
    elif tokens[0].key == "create" and (on := find(cursor.rest, "on")) is not None:
        cursor.index += on + 1
        cursor.take("only")
        table = cursor.table()
        if (opening := find(cursor.rest, "(")) is not None:
            columns = _columns(text, Cursor(text, cursor.rest[opening:]).group() or [])
            name = name or "_".join((table.parts[-1], *columns, "idx"))
            yield Keyed(table, UniqueKey(columns, name, find(cursor.rest, "where") is not None))


def is_about_index(tokens: list[Token]) -> bool:
    words = [token.key for token in tokens[:4]]
    return words[:2] in (["drop", "index"], ["alter", "index"]) or (
        words[:2] == ["create", "unique"] and "index" in words
    )
