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


def read_seed(text: str, delimiter: str) -> list[tuple[str, Type]]:
    """No columns if it is not CSV."""
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter[:1] or ",")
        header, *rows = itertools.islice((row for row in reader if any(row)), _ROWS)
    except (csv.Error, ValueError):
        return []
    if header[0].startswith("version https://git-lfs"):
        return []
    columns = []
    for index, name in enumerate(header):
        values = [
            row[index].strip() for row in rows if index < len(row) and row[index].strip().lower() not in ("", "null")
        ]
        kind = next((kind for shape, kind in _SHAPES if all(map(shape.fullmatch, values))), types.TEXT)
        columns.append((name.strip(), kind if values else types.UNKNOWN))
    return columns
