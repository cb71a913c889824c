"""Reads a CHECK constraint or a DEFAULT as what a contract can say."""

from collections.abc import Iterator
from typing import Any

import sqlglot
from sqlglot import exp

_BOUNDS: dict[type, tuple[str, str]] = {
    exp.GTE: ("minimum", "maximum"),
    exp.GT: ("exclusiveMinimum", "exclusiveMaximum"),
    exp.LTE: ("maximum", "minimum"),
    exp.LT: ("exclusiveMaximum", "exclusiveMinimum"),
}
_LENGTHS = {
    "minimum": ("minLength", 0),
    "exclusiveMinimum": ("minLength", 1),
    "maximum": ("maxLength", 0),
    "exclusiveMaximum": ("maxLength", -1),
}
#: A column, and an ODCS option, `enum` or `required` with its value.
Limit = tuple[str, str, Any]


def _parsed(sql: str, dialect: str) -> Any:
    try:
        return _bare(sqlglot.parse_one(sql, read=dialect, into=exp.Condition))
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None


def _bare(node: Any) -> Any:
    while isinstance(node, exp.Paren | exp.Cast):
        node = node.this
    return node.expression if isinstance(node, exp.Introducer) else node


def _constant(node: Any) -> Any:
    node = _bare(node)
    if isinstance(node, exp.Neg):
        inner = _constant(node.this)
        return -inner if isinstance(inner, int | float) else None
    if isinstance(node, exp.Boolean | exp.National | exp.ByteString):
        return node.this
    if not isinstance(node, exp.Literal):
        return None
    return node.this if node.is_string else int(node.this) if node.is_int else float(node.this)


def constant(sql: str, dialect: str) -> Any:
    """None for null, and for anything that is computed."""
    return _constant(_parsed(sql, dialect))


def limits(sql: str, dialect: str) -> tuple[list[Limit], bool]:
    """What a condition says of single columns, and whether that is all of it."""
    found = [list(_limits(part)) for part in _conjuncts(_parsed(sql, dialect))]
    return [limit for each in found for limit in each], all(found)


def _conjuncts(node: Any) -> list[Any]:
    node = _bare(node)
    return [*_conjuncts(node.this), *_conjuncts(node.expression)] if isinstance(node, exp.And) else [node]


def _limits(node: Any) -> Iterator[Limit]:
    if not isinstance(node, exp.Predicate | exp.RegexpLike | exp.Not):
        return
    left, right = _bare(node.this), _bare(node.args.get("expression"))
    if isinstance(node, exp.Not | exp.Is):
        test = left if isinstance(node, exp.Not) else node if node.args.get("negate") else None
        if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null) and isinstance(test.this, exp.Column):
            yield test.this.name, "required", True
    elif isinstance(node, exp.Between):
        ends = [list(_bound(left, key, node.args[end])) for key, end in (("minimum", "low"), ("maximum", "high"))]
        yield from [*ends[0], *ends[1]] if all(ends) else ()
    elif type(node) in _BOUNDS:
        yield from _bound(left, _BOUNDS[type(node)][0], right)
        yield from _bound(right, _BOUNDS[type(node)][1], left)
    elif isinstance(node, exp.EQ) and isinstance(left, exp.Length):
        yield from (limit for key in ("minimum", "maximum") for limit in _bound(left, key, right))
    elif isinstance(left, exp.Column):
        yield from _about(left.name, node, right)


def _about(column: str, node: Any, right: Any) -> Iterator[Limit]:
    if isinstance(node, exp.RegexpLike) and isinstance(_constant(right), str):
        yield column, "pattern", _constant(right)
    elif isinstance(node, exp.NEQ) and _constant(right) == "":
        yield column, "minLength", 1
    elif isinstance(node, exp.In | exp.EQ):
        # PostgreSQL prints an IN list as `= ANY (ARRAY[...])`.
        options = _bare(right.this).expressions if isinstance(right, exp.Any) else node.expressions or [right]
        values = [_constant(option) for option in options]
        yield from [(column, "enum", values)] if values and None not in values else ()


def _bound(subject: Any, key: str, limit: Any) -> Iterator[Limit]:
    value = _constant(limit)
    if isinstance(subject, exp.Column) and value is not None:
        yield subject.name, key, value
    elif isinstance(subject, exp.Length) and isinstance(_bare(subject.this), exp.Column) and isinstance(value, int):
        yield _bare(subject.this).name, _LENGTHS[key][0], value + _LENGTHS[key][1]
