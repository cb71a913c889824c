"""Dates and times as text: ISO 8601, or a layout in the letters of Java's DateTimeFormatter."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from downwind.contracts.values import MOMENTS, Domain

_ISO = {kind: re.compile(pattern) for kind, pattern in MOMENTS.items()}
_LETTERS = {
    "yyyy": "%Y", "uuuu": "%Y", "YYYY": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "DD": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "a": "%p", "EEE": "%a",
    "EEEE": "%A",
}  # fmt: skip
_TOKEN = re.compile(r"'([^']*)'|([A-Za-z])\2*|.", re.DOTALL)


@cache
def directives(layout: str) -> tuple[tuple[str, str], ...] | None:
    """Each piece of a layout, with what strptime calls it. None if it has letters that we cannot check."""
    pieces = []
    for found in _TOKEN.finditer(layout):
        token, letter = found[0], found[2]
        if not letter or token == "T":
            pieces.append((token, (token if found[1] is None else found[1] or "'").replace("%", "%%")))
        elif spelt := "%f" if letter == "S" else "%z" if letter in "XxZ" else _LETTERS.get(token):
            pieces.append((token, spelt))
        else:
            return None
    return tuple(pieces)


def written(value: date | time, layout: str) -> str:
    if value != value:  # pandas' NaT
        return "NaT"
    pieces = directives(layout) if layout else None
    # A time is not quietly dropped, nor made up.
    used = {spelt for _, spelt in pieces or ()}
    if pieces and isinstance(value, datetime | time) == bool(used & {"%H", "%I"}):
        return "".join(value.strftime(spelt)[: len(token) if spelt == "%f" else None] for token, spelt in pieces)
    text = value.isoformat()
    return text[:-6] + "Z" if text.endswith("+00:00") else text


def parsed(text: str, domain: Domain) -> datetime | None:
    """None if the text is not such a date or time."""
    if not domain.layout:
        return iso(text, domain.kind) if _ISO[domain.kind].fullmatch(text) else None
    try:
        return datetime.strptime(text, "".join(spelt for _, spelt in directives(domain.layout) or ()))
    except (ValueError, re.error):
        return None


def iso(text: str, kind: str) -> datetime | None:
    try:
        return datetime.fromisoformat(("1900-01-01T" if kind == "time" else "") + text.upper())
    except ValueError:
        return None


def instant(moment: datetime, domain: Domain) -> datetime:
    """Comparable with any other of its domain."""
    if domain.kind == "time":
        return moment.replace(tzinfo=UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=_zone(domain.zone))


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        return UTC
