"""Dates and times as text: ISO 8601, or a layout in the letters of Java's DateTimeFormatter."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from downwind.contracts.layouts import layout_of, to_iso
from downwind.contracts.values import MOMENTS, Domain

_ISO = {kind: re.compile(pattern) for kind, pattern in MOMENTS.items()}
_SPELT = {
    "y": "%Y", "u": "%Y", "Y": "%Y", "M": "%m", "d": "%d", "D": "%d", "H": "%H", "h": "%I", "m": "%M", "s": "%S",
    "a": "%p", "yy": "%y", "YY": "%y", "MMM": "%b", "MMMM": "%B", "Z": "%z", "X": "%z", "x": "%z", "S": "%f",
}  # fmt: skip


def is_known(domain: Domain) -> bool:
    """Whether it is a date or time that can be read. One in a layout that we do not know is only text."""
    return domain.kind in MOMENTS and (not domain.layout or layout_of(domain.layout, domain.kind) is not None)


def written(value: date | time, domain: Domain) -> str:
    if value != value:  # pandas' NaT
        return "NaT"

    def piece(found: re.Match[str]) -> str:
        token, letter = found[0], found[1]
        if letter not in _SPELT:
            return token.strip("'")
        text = value.strftime(_SPELT.get(token) or _SPELT[letter])
        if letter in "XxZ" and text and len(token) == 3 and letter != "Z":
            return f"{text[:3]}:{text[3:]}"
        return text.ljust(len(token), "0")[: len(token)] if letter == "S" else text

    # A time of day is neither dropped nor made up to fit a layout.
    kind = "timestamp" if isinstance(value, datetime) else "date" if isinstance(value, date) else "time"
    if domain.layout and kind == domain.kind and is_known(domain):
        return re.sub(r"'[^']*'|([A-Za-z])\1*", piece, domain.layout)
    text = value.isoformat()
    return text[:-6] + "Z" if text.endswith("+00:00") else text


def parsed(text: str, domain: Domain) -> datetime | None:
    """None if the text is not such a date or time."""
    if domain.layout and (layout := layout_of(domain.layout, domain.kind)):
        text = to_iso(text, layout, domain.kind) or ""
    return iso(text, domain.kind) if _ISO[domain.kind].fullmatch(text) else None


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
