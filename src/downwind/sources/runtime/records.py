"""Streams the records of CSV and JSON with their line numbers. After a bad one, it finds the next."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from downwind.model.formats.evidence import BadLine

# No query is this long, so a quote has been left open.
_LONGEST_RECORD = 16 << 20
_BETWEEN = re.compile(r"[\s,\[\]\x1a\x1e\ufeff]*")
_BATCH = 1 << 18


def csv_records(
    lines: Iterable[str], delimiter: str, widths: range, start: int = 1
) -> Iterator[tuple[int, list[str]] | BadLine]:
    """Each record that has a number of cells in `widths`. Empty rows are skipped."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_RECORD))
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        """Remembers the lines of the record being read, so that all but the first can be read again."""
        size = 0
        while line := again.popleft() if again else next(source, ""):
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > _LONGEST_RECORD:
                raise csv.Error("too long")
            yield line

    number = start
    while True:
        try:
            for row in csv.reader(feed(), delimiter=delimiter, strict=True):
                if len(row) in widths:
                    if any(row):
                        yield number, row
                elif any(cell.strip("\x1a \t") for cell in row):
                    reason = f"it has {len(row)} columns, where the others have {widths.start}"
                    reason += " or more" * (len(widths) > 1)
                    break
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            reason = "a quote is not closed, or has text after it"
        yield BadLine(number, reason)
        number += 1
        again.extendleft(reversed(taken[1:]))
        taken.clear()


def json_records(lines: Iterable[str]) -> Iterator[tuple[int, Any] | BadLine]:
    """The values of JSON Lines, of an array, or of documents that follow one another."""
    source, decode = iter(lines), json.JSONDecoder().raw_decode
    text, position, number, ended = "", 0, 1, False

    def more(least: int) -> None:
        nonlocal text, position, ended
        keep = text.rfind("\n", 0, position) + 1
        parts, size = [text[keep:]], 0
        for line in source:
            parts.append(line)
            if (size := size + len(line)) >= least:
                break
        else:
            ended = True
        text, position = "".join(parts), position - keep

    def advance(to: int) -> None:
        nonlocal position, number
        number += text.count("\n", position, to)
        position = to

    while True:
        gap = _BETWEEN.match(text, position)
        advance(gap.end() if gap else position)
        if position == len(text):
            if ended:
                return
            more(_BATCH)
            continue
        try:
            value, end = decode(text, position)
        except (ValueError, RecursionError) as error:
            if not ended and getattr(error, "pos", 0) >= len(text.rstrip()):
                more(max(_BATCH, len(text)))
                continue
            why = (
                getattr(error, "msg", "it is too deep or too long")
                .lower()
                .removesuffix(" at")
                .removesuffix(" starting")
            )
            yield BadLine(number, f"it is not valid JSON: {why}")
        else:
            if isinstance(value, dict):
                yield number, value
                advance(end)
                continue
            yield BadLine(number, "it is not a JSON object")
            if text[end : end + 1] in (",", "]"):
                advance(end)
                continue
        # A record on one line ends there. One on many ends where the next begins, as far in as this one.
        begun = text.rfind("\n", 0, position) + 1
        line_end = text.find("\n", position) + 1 or len(text)
        indent = text[begun:position] if not text[begun:position].strip() else "[ \t]*"
        following = re.compile(f"^{indent}[{{]" if text[position:line_end].strip() == "{" else "^", re.MULTILINE)
        advance(line_end)
        while not (found := following.search(text, position)) and not ended:
            advance(len(text))
            more(_BATCH)
        advance(found.start() if found else len(text))


_MOMENT = re.compile(
    r"(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ]\s*+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?"
    r"\s*+([A-Za-z]{1,5})?\s*+(?:([-+])(\d\d?):?(\d\d)?)?"
)
# PostgreSQL logs its zone's abbreviation. Any other is taken for UTC, which is wrong by hours where days matter.
_ZONES = {
    "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "WEST": 1, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


def moment(value: object) -> datetime | None:
    """A time as logs and exports write it, year first, or as a count since 1970. With no zone it is in UTC."""
    text = str(value).strip()
    try:
        if text.endswith(" UTC") and text[10:11] == " ":
            return datetime.fromisoformat(text[:-4] + "Z")
        if found := _MOMENT.fullmatch(text):
            *parts, fraction, zone, sign, hours, minutes = found.groups("")
            offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
            offset += timedelta(hours=_ZONES.get(zone.upper(), 0))
            year, month, day, hour, minute, second = (int(part or 0) for part in parts)
            micro = int(fraction[:6].ljust(6, "0"))
            return datetime(year, month, day, hour, minute, second, micro, timezone(offset)).astimezone(UTC)
        number = float(text)
        while 1e11 < number < 1e20:
            number /= 1000
        return datetime.fromtimestamp(number, UTC) if number > 1e8 else None
    except (ValueError, OverflowError, OSError):
        return None
