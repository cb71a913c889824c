"""Reads CREATE TYPE, ALTER TYPE and CREATE DOMAIN: enums, composite types, and domains with a list of values."""

from collections.abc import Iterator

from downwind.model.facts import Column, EnumType
from downwind.sql.lexing.cursor import Cursor, Text
from downwind.sql.lexing.tokens import Token, by_commas
from downwind.sql.reading.columns import read_column, read_elements
from downwind.sql.reading.enums import checked, listed


def read_type_change(text: Text, tokens: list[Token], index: int) -> Iterator[EnumType]:
    """The keyword TYPE or DOMAIN is at `index`."""
    cursor = Cursor(text, tokens[index + 1 :])
    cursor.take("if not exists")
    name = cursor.dotted()[-1].lower()
    how = cursor.take("as enum", "add value", "rename value", "rename to")
    values = listed(text, cursor.rest)
    if how == "rename to":
        yield EnumType(cursor.name().lower(), extends=name)
    elif how == "as enum":
        yield EnumType(name, values)
    elif how == "rename value" and len(values) == 2:
        yield EnumType(name, values[1:], name, values[0][0], renames=True)
    elif how == "add value":
        yield EnumType(name, values[:1], name)
    elif tokens[index].key == "domain":
        yield from [EnumType(name, check[1])] if (check := checked(text, cursor.rest)) else ()
    elif cursor.take("as"):
        yield from [EnumType(name, attributes=read_elements(text, group)[0])] if (group := cursor.group()) else ()
    else:
        for action in by_commas(cursor.rest):
            yield from _attribute(name, Cursor(text, action))


def _attribute(name: str, cursor: Cursor) -> Iterator[EnumType]:
    how = cursor.take("add attribute", "drop attribute", "rename attribute", "alter attribute")
    cursor.take("if exists")
    if how == "add attribute":
        yield EnumType(name, extends=name, attributes=(read_column(cursor.text, cursor.rest),))
    elif how:
        line, old = cursor.line, cursor.tokens[cursor.index]
        cursor.name()
        if cursor.take("to"):
            yield EnumType(name, (), name, cursor.text.name(old), (Column(cursor.name(), line),), renames=True)
        else:
            retyped = [read_column(cursor.text, [old, *cursor.rest])] if cursor.take("set data type", "type") else []
            yield EnumType(name, (), name, cursor.text.name(old), tuple(retyped))
