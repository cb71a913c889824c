"""The SQL that the PostgreSQL and dbt exports share."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from downwind.contracts.values import BOUNDS
from downwind.convert.exports.shape import NUMBERS, Shape
from downwind.model.inert import escaped, is_inert

_TYPES = {
    "text": "text", "uuid": "uuid", "binary": "bytea", "interval": "interval", "boolean": "boolean", "date": "date",
    "time": "time", "timestamp": "timestamp", "timestamptz": "timestamptz",
}  # fmt: skip
_OWN_TYPE = re.compile(
    r"(?:var)?char\([1-9]\d{0,5}\)|character(?: varying)?\([1-9]\d{0,5}\)|varchar|jsonb?"
    r"|timetz|time(?:stamp)?(?:tz)?\([0-6]\)|inet|cidr|macaddr|xml"
)


def name(word: str) -> str:
    text = '"' + word.replace("\0", "").replace('"', '""') + '"'
    return text if is_inert(text) else "U&" + escaped(text.replace("\\", "\\\\"), "\\")


def literal(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).upper() if isinstance(value, bool) else repr(value)
    text = "'" + value.replace("\0", "").replace("'", "''") + "'"
    # An escape string reads the same whatever standard_conforming_strings is.
    return "E" + escaped(text.replace("\\", "\\\\")) if "\\" in text or not is_inert(text) else text


def column_type(shape: Shape, json: str = "jsonb") -> str:
    """A PostgreSQL type that holds its values."""
    kind, stated, element = shape.kind, " ".join(shape.physical.lower().split()), shape.element
    if kind == "array" and element and not element.inner() and element.kind != "json":
        return column_type(element, json) + "[]"
    if kind in ("array", "map", "struct", "json"):
        shape.flatten(json)
        return json
    if _OWN_TYPE.fullmatch(stated) and (kind == "text") != stated.startswith("time") and kind not in NUMBERS:
        shape.take("physicalType")
        if stated.endswith(f"({shape.left.get('maxLength')})"):
            shape.take("maxLength")
        return stated
    if kind == "integer":
        bits = (shape.size or 64) + shape.unsigned
        return next(
            (word for most, word in ((16, "smallint"), (32, "integer"), (64, "bigint")) if bits <= most), "numeric(39)"
        )
    if kind == "decimal":
        return f"numeric({shape.size}, {shape.scale})" if shape.size and shape.size <= 1000 else "numeric"
    return ("real" if shape.size == 32 else "double precision") if kind == "float" else _TYPES[kind]


def checks(shape: Shape, column: str) -> Iterator[str]:
    """Its bounds and lengths, in SQL that every engine reads."""
    if shape.unsigned and not shape.left.keys() & {"minimum", "exclusiveMinimum"}:
        yield f"{column} >= 0"
    for key, operator in BOUNDS.items():
        if key in shape.left and (shape.kind in NUMBERS or _is_moment(shape.kind, shape.left[key])):
            yield f"{column} {operator} {literal(shape.take(key))}"
    for key, operator in (("minLength", ">="), ("maxLength", "<=")):
        if key in shape.left and shape.physical.lower() not in ("inet", "cidr", "macaddr", "xml", "json", "jsonb"):
            yield f"length({column}) {operator} {shape.take(key)}"


def _is_moment(kind: str, text: str) -> bool:
    try:
        (date if kind == "date" else time if kind == "time" else datetime).fromisoformat(text)
    except ValueError:
        return False
    return ":" in text or (kind != "time" and text[4:5] == "-")


def foreign_keys(table: Shape, tables: list[Shape]) -> Iterator[tuple[list[str], Shape, list[str]]]:
    """The columns, table and columns of each relationship that stays among `tables`."""
    for holder in (table, *table.fields):
        listed = holder.left.get("relationships")
        found = [_resolved(one, holder, table, tables) for one in listed] if isinstance(listed, list) else []
        yield from filter(None, found)
        if found and all(found):
            holder.take("relationships")


def _resolved(
    stated: Any, holder: Shape, table: Shape, tables: list[Shape]
) -> tuple[list[str], Shape, list[str]] | None:
    if not isinstance(stated, dict):
        return None
    ends = [stated.get("from", f".{holder.name}"), stated.get("to")]
    ours, theirs = ([str(one).rpartition(".") for one in (end if isinstance(end, list) else [end])] for end in ends)
    for target in tables:
        if theirs and theirs[0][0] in (target.name, target.name.rpartition(".")[2]) and len(ours) == len(theirs):
            pairs = [(_kind(table, a[2]), _kind(target, b[2])) for a, b in zip(ours, theirs, strict=True)]
            if all(one and one == other for one, other in pairs):
                return [one[2] for one in ours], target, [one[2] for one in theirs]
    return None


def _kind(table: Shape, column: str) -> str:
    return next((one.kind for one in table.fields if one.name == column), "")
