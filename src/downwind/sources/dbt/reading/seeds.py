"""Reads a seed's columns from its header, and their types from its first rows."""

import csv
import io
import itertools
import re

from downwind.model import types
from downwind.model.types import Type

_ROWS = 200
_SHAPES = (
    (re.compile(r"-?(0|[1-9]\d{0,17})"), types.BIGINT),
    (re.compile(r"-?(0|[1-9]\d*)?(\.\d+)?([eE][-+]?\d+)?"), types.DOUBLE),
    (re.compile(r"true|false", re.IGNORECASE), types.BOOLEAN),
    (re.compile(r"\d{4}-\d\d-\d\d"), types.DATE),
    (re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*"), types.TIMESTAMP),
)


def read_seed(text: str, delimiter: str) -> tuple[list[tuple[str, Type]], str]:
    """Its columns as dbt takes them, which are none if it is not CSV, and what casts doubt on them."""
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter[:1] or ",")
        header, *rows = itertools.islice((row for row in reader if any(row)), _ROWS)
    except (csv.Error, ValueError):
        return [], "it has no header that can be read as CSV"
    if header[0].startswith("version https://git-lfs"):
        return [], "it is a Git LFS pointer; run `git lfs pull`"
    columns = []
    for index, name in enumerate(header):
        values = [
            row[index].strip() for row in rows if index < len(row) and row[index].strip().lower() not in ("", "null")
        ]
        kind = next((kind for shape, kind in _SHAPES if all(map(shape.fullmatch, values))), types.TEXT)
        columns.append((name.strip(), kind if values else types.UNKNOWN))
    return [column for column in columns if column[0]], _doubt(header, rows)


def _doubt(header: list[str], rows: list[list[str]]) -> str:
    if len(header) == 1 and (other := re.search(r"[;|\t]", header[0])):
        return f"its header is one column; if {other[0]!r} divides them, set the seed's `delimiter`"
    if any(value.strip() for row in rows for value in row[len(header) :]):
        return "its rows have more values than its first line, which dbt takes for the header"
    if any(value.strip() for row in rows for name, value in zip(header, row, strict=False) if not name.strip()):
        return "a column has no name in its first line, which dbt takes for the header"
    return ""
