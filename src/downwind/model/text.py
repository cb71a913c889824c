"""Bytes to text, however people saved them."""

import codecs
import re
from bisect import bisect_right

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, with every line ending turned into a line feed."""
    if encoding := wide_encoding(data):
        text = data.decode(encoding, errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\r" in text:
        text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    return text.lstrip("\ufeff").removesuffix("\x1a")


def wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, if that is what a file with these first bytes is in."""
    return next((name for mark, name in _MARKS if start.startswith(mark)), None) or _unmarked_utf16(start)


def _unmarked_utf16(data: bytes) -> str | None:
    """Mostly-ASCII text in UTF-16 has a zero in every other byte."""
    head = data[:512]
    if head[1::2].count(0) > len(head) // 3:
        return "utf-16-le"
    if head[::2].count(0) > len(head) // 3:
        return "utf-16-be"
    return None


class Lines:
    """Finds the line, counted from 1, of an offset in a text."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def start(self, line: int) -> int:
        return self._starts[line - 1]


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"
