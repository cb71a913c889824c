"""How `ref`, `source` and `this` are spelt in rendered SQL.

Each renders under a made-up schema that says what it is, so rendering a model needs to know nothing of the others.
"""

import re
from functools import cache

from downwind.model.query import Table
from downwind.model.text import Lines
from downwind.sql.templates.lines import without_comments

REF = "dbt__ref__"
SOURCE = "dbt__source__"
THIS = "dbt__this"
METRIC = "dbt__metric"
FUNCTION = "dbt_function_"

_TEXT = r"""\s*(?:\w+\s*=\s*)?["']([^"'\n]+)["']\s*"""
_CALL = re.compile(
    rf"\b(ref|source)\s*\({_TEXT}(?:,(?!\s*v(?:ersion)?\s*=){_TEXT})?(?:,\s*v(?:ersion)?\s*=\s*[\"']?([\w.]+))?"
)
_METRIC = re.compile(rf"\bmetric\s*\({_TEXT}(?:,{_TEXT})?\)")


@cache
def word(name: str) -> str:
    """A name as an identifier that any dialect takes without quotes."""
    name = re.sub(r"[^a-z0-9_]", lambda odd: f"_x{ord(odd[0]):x}_", name.lower())
    return name if name[:1].isalpha() or name[:1] == "_" else f"_{name}"


def ref_name(name: str, package: str = "", version: str = "") -> tuple[str, str]:
    return REF + (word(package) if package else ""), word(f"{name}_v{version}" if version else name)


def source_name(source: str, table: str) -> tuple[str, str]:
    return SOURCE + word(source), word(table)


def metrics_in(text: str) -> list[Table]:
    """The metrics that an exposure depends on."""
    return [Table((METRIC, (call[2] or call[1]).lower()), 1) for call in _METRIC.finditer(text)]


def mentioned(text: str) -> list[Table]:
    """The refs and sources that a text spells out, for when it cannot be rendered."""
    text = without_comments(text)
    lines = Lines(text)
    found = []
    for call in _CALL.finditer(text):
        kind, first, second, version = call.groups(default="")
        if kind == "ref":
            found.append(Table(ref_name(second or first, first if second else "", version), lines.at(call.start())))
        elif second:
            found.append(Table(source_name(first, second), lines.at(call.start())))
    return found
