"""Dates and times that are not written as ISO 8601: a `format` in the letters of Java's DateTimeFormatter."""

import re
from functools import cache
from typing import NamedTuple

from downwind.contracts.values import OFFSET

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_ONE, _TWO = "[0-9]{1,2}", "[0-9]{2}"
_LETTERS = {
    "yyyy": ("year", "[0-9]{4}"), "uuuu": ("year", "[0-9]{4}"), "YYYY": ("year", "[0-9]{4}"),
    "yy": ("short year", _TWO), "YY": ("short year", _TWO),
    "MMM": ("month name", "[A-Za-z]{3}"), "MMMM": ("month name", "[A-Za-z]{3,9}"),
    "MM": ("month", _TWO), "M": ("month", _ONE), "dd": ("day", _TWO), "d": ("day", _ONE),
    "DD": ("day", _TWO), "D": ("day", _ONE), "HH": ("hour", _TWO), "H": ("hour", _ONE),
    "hh": ("hour", "0[1-9]|1[0-2]"), "h": ("hour", "0?[1-9]|1[0-2]"), "a": ("half", "[AaPp][Mm]"),
    "mm": ("minute", _TWO), "m": ("minute", _ONE), "ss": ("second", _TWO), "s": ("second", _ONE),
}  # fmt: skip
_NEEDED = {"date": ("year", "month", "day"), "time": ("hour",), "timestamp": ("year", "month", "day")}


class Layout(NamedTuple):
    #: Matches the whole text.
    regex: str
    #: The group that holds each of: year, short year, month, month name, day, hour, half, minute, second,
    #: fraction and offset.
    groups: dict[str, int]


@cache
def layout_of(written: str, kind: str) -> Layout | None:
    """None if it has a letter that we do not know, or does not pin down a `kind`."""
    parts: list[str] = []
    groups: dict[str, int] = {}
    for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", written, re.DOTALL):
        token = found[0]
        if not found[1] or token == "T":
            plain = (char if char.isalnum() or char > "~" else "\\" + char for char in token.strip("'"))
            # SQL Server pads a day or an hour of one digit with a space.
            parts += [" {1,2}"] if token == " " else plain
            continue
        known = {"S": ("fraction", f"[0-9]{{{len(token)}}}"), **dict.fromkeys("XxZ", ("offset", OFFSET))}
        name, regex = _LETTERS.get(token) or known.get(token[0]) or ("", "")
        if not name or name in groups:
            return None
        groups[name] = len(groups) + 1
        parts.append(f"({regex})")
    had = {word for name in groups for word in name.split()}
    return Layout("".join(parts), groups) if had.issuperset(_NEEDED[kind]) else None


def to_iso(text: str, layout: Layout, kind: str) -> str | None:
    """None if it is not in the layout. Whether the calendar has it is for MOMENTS to say."""
    found = re.fullmatch(layout.regex, text)
    if not found:
        return None
    part = {name: found[group] for name, group in layout.groups.items()}
    if name := part.get("month name", "")[:3].lower():
        part["month"] = str(MONTHS.index(name) + 1 if name in MONTHS else 0)
    if half := part.get("half"):
        part["hour"] = str(int(part.get("hour", 0)) % 12 + 12 * (half.lower() == "pm"))
    month, day, hour, minute, second = (
        part.get(key, "").zfill(2) for key in ("month", "day", "hour", "minute", "second")
    )
    date = f"{part.get('year') or '20' + part.get('short year', '')}-{month}-{day}"
    time = f"{hour}:{minute}:{second}.{part.get('fraction', '0')}{part.get('offset', '')}"
    return {"date": date, "time": time}.get(kind, f"{date}T{time}")
