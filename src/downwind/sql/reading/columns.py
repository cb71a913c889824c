"""Reads column definitions. Only names, types and nullability matter, so no exotic constraint can get in the way."""

from msgspec.structs import replace

from downwind.model.facts import Column, Listed
from downwind.model.query import Table
from downwind.model.types import UNKNOWN, Type, sql_type
from downwind.sql.lexing.cursor import Cursor, Text, Unreadable
from downwind.sql.lexing.tokens import Token, by_commas, find, has_phrase, outermost
from downwind.sql.reading.enums import checked, listed

_AFTER_TYPE = frozenset({
    "not", "null", "default", "primary", "unique", "references", "check", "constraint", "collate", "generated",
    "as", "identity", "auto_increment", "autoincrement", "comment", "options", "encode", "codec", "ttl", "on",
    "materialized", "alias", "ephemeral", "after", "first", "using", "distkey", "sortkey", "charset", "masking",
    "storage", "compression", "sparse", "rowguidcol", "foreign", "invisible", "tag",
})  # fmt: skip
_FILLS_ITSELF = frozenset({
    "default", "generated", "as", "identity", "auto_increment", "autoincrement", "materialized", "alias",
    "serial", "bigserial", "smallserial", "serial2", "serial4", "serial8", "rowversion",
})  # fmt: skip
_CONSTRAINTS = frozenset({"constraint", "unique", "check", "fulltext", "spatial"})
_CONSTRAINT_PHRASES = ("primary key", "foreign key", "period for", "exclude using", "exclude (", "watermark for")


def is_constraint(text: Text, tokens: list[Token]) -> bool:
    """Whether a table element is something other than a column. `key` and `index` may be either."""
    cursor = Cursor(text, tokens)
    if cursor.peek() in _CONSTRAINTS or cursor.take(*_CONSTRAINT_PHRASES):
        return True
    if not cursor.take("key", "index", "projection") or cursor.done:
        return False
    if text.dialect.name in ("postgres", "sqlite") or sql_type(cursor.peek()).known:
        return cursor.peek() == "("
    return find(tokens, "(", "type") is not None


def primary_key(text: Text, tokens: list[Token]) -> list[str]:
    """The columns of a PRIMARY KEY constraint, if `tokens` are one."""
    start = find(tokens, "primary")
    opening = None if start is None else find(tokens, "(", start=start)
    if opening is None:
        return []
    parts = by_commas(Cursor(text, tokens[opening:]).group() or [])
    return [text.name(part[0]) for part in parts if part[0].kind != "mark"]


def read_elements(text: Text, tokens: list[Token]) -> tuple[tuple[Column, ...], tuple[Table, ...]]:
    """The columns in the parentheses of CREATE TABLE, and the tables that it is LIKE."""
    columns, like, keys = [], [], []
    checks: dict[str, Listed] = {}
    for element in by_commas(tokens):
        if element[0].key == "like":
            like.append(Cursor(text, element[1:]).table())
        elif is_constraint(text, element):
            keys += primary_key(text, element)
            checks |= dict(filter(None, [checked(text, element)]))
        else:
            columns.append(read_column(text, element))
    if text.dialect.name == "clickhouse":
        keys = []
    if text.dialect.name == "sqlite" and len(keys) == 1:  # it is the row's id
        columns = [
            replace(one, has_default=True) if [one.name] == keys and one.type.kind == "integer" else one
            for one in columns
        ]
    columns = [replace(one, values=checks[one.name]) if one.name in checks else one for one in columns]
    return tuple(replace(column, nullable=False) if column.name in keys else column for column in columns), tuple(like)


def read_column(text: Text, tokens: list[Token]) -> Column:
    if not tokens:
        raise Unreadable("a column's name is missing")
    cursor = Cursor(text, tokens)
    line = cursor.line
    name = ".".join(cursor.dotted())
    cursor.take(":")
    rest = cursor.rest
    kind, fields = read_type(text, rest)
    spelling, rest = rest[: _type_end(rest)], rest[_type_end(rest) :]
    words = {rest[index].key for index in outermost(rest)} | {token.key for token in spelling[:1]}
    dialect = text.dialect.name
    is_key = has_phrase(rest, "primary key")
    required = is_key or has_phrase(rest, "not null") or "identity" in words or str(kind).endswith("serial")
    has_default = bool(words & _FILLS_ITSELF) or (dialect == "sqlite" and is_key and kind.kind == "integer")
    has_default &= [token.key for token in rest[find(rest, "default") or 0 :] if token.key != "("][:2] != [
        "default",
        "null",
    ]
    if dialect == "clickhouse":
        required, has_default = "null" not in words and all(token.key != "nullable" for token in spelling), True
    is_enum = any(token.key in ("enum", "enum8", "enum16") for token in spelling[:3])
    values = (
        listed(text, spelling) if is_enum else check[1] if "check" in words and (check := checked(text, rest)) else ()
    )
    formula = Cursor(text, rest[at + 1 :]).group() if (at := find(rest, "as")) is not None else None
    made_from = tuple(text.name(token) for token in formula or () if token.kind in ("word", "name"))
    return Column(name, line, kind, not required, has_default, fields, values, made_from)


def _type_end(tokens: list[Token]) -> int:
    angles = 0
    for index in outermost(tokens):
        key = tokens[index].key
        angles += (key == "<") - (key == ">")
        ahead = tokens[index + 1].key if index + 1 < len(tokens) else ""
        if not angles and (key in _AFTER_TYPE or (key, ahead) in (("character", "set"), ("with", "masking"))):
            return index
    return len(tokens)


def read_type(text: Text, tokens: list[Token]) -> tuple[Type, tuple[Column, ...]]:
    """The type at the start of `tokens`, with the fields of a struct or of an array of structs."""
    end = _type_end(tokens)
    if not end:
        return UNKNOWN, ()
    spelling = text.of(tokens[:end])
    if tokens[0].kind == "name":
        spelling = text.name(tokens[0]) + spelling[tokens[0].end - tokens[0].start :]
    return sql_type(spelling, text.dialect.name), _struct_fields(text, tokens[:end])


def _struct_fields(text: Text, tokens: list[Token]) -> tuple[Column, ...]:
    if len(tokens) < 4 or tokens[1].key not in ("<", "("):
        return ()
    last = max((index for index, token in enumerate(tokens) if token.key in (">", ")")), default=0)
    if tokens[0].key == "array":
        return _struct_fields(text, tokens[2:last])
    if tokens[0].key not in ("struct", "row", "tuple", "nested", "object"):
        return ()
    parts = by_commas(tokens[2:last])
    if not all(len(part) > 1 and part[1].key not in ("(", "<") for part in parts):
        return ()
    return tuple(read_column(text, part) for part in parts)
