"""Bytes to text, however people saved them."""

import codecs
import json
import re
from bisect import bisect_right
from collections.abc import Iterable


def encoding_of(data: bytes, *, whole: bool = True) -> str:
    """UTF-8, UTF-16, UTF-32, or else Windows-1252. The start of a file may end in the middle of a character."""
    if not (encoding := json.detect_encoding(data)).startswith("utf-8"):
        return encoding
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, whole)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """With every line ending turned into a line feed."""
    text = data.removeprefix(codecs.BOM_UTF8).decode(encoding_of(data), errors="replace")
    if "\r" in text:
        text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    return text.lstrip("\ufeff").removesuffix("\x1a")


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


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
