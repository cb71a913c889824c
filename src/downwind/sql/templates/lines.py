"""Maps a place in a template's output back to a line of the template as written."""

import re
from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property

from downwind.model.text import Lines

_MARK = re.compile("\x00(\\d{1,9})([=~])\x00")
# Where a template spells names that come out elsewhere: in tags, and in the blocks that it captures.
_CODE = re.compile(r"\{%[-+]?\s*set\s+\w+\s*[-+]?%\}(?s:.*?)(?:\{%[-+]?\s*endset|\Z)|\{%(?s:.*?)(?:%\}|\Z)")
_COMMENT = re.compile(r"\{#(?s:.*?)(?:#\}|\Z)")


def without_comments(source: str) -> str:
    """Lines keep their place."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source)


def mark(line: int, *, literal: bool) -> str:
    return f"\x00{line}{'=' if literal else '~'}\x00"


class Rendered:
    """`generated` are the names that the template was handed, which it may put out without spelling them."""

    def __init__(self, source: str, marked: str, generated: Collection[str] = ()) -> None:
        self._source = source
        self._generated = generated
        first, *rest = _MARK.split(marked)
        self._starts, self._pieces, offset = [0], [(1, False)], len(first)
        for line, kind, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            self._starts.append(offset)
            self._pieces.append((int(line), kind == "="))
            offset += len(text)
        self.text = first + "".join(rest[2::3])
        self._lines = Lines(self.text)

    def locate(self, offset: int, word: str) -> tuple[int, bool]:
        """The line of the word at `offset`, and whether the template generated it."""
        index = bisect_right(self._starts, offset) - 1
        line, literal = self._pieces[index]
        if literal:
            return line + self._lines.at(offset) - self._lines.at(self._starts[index]), False
        word = word.lower()
        if not word:
            return line, False
        spelt = self._call_words(line).get(word) or self._code_words.get(word)
        return spelt or line, not spelt and word in self._generated

    @cached_property
    def _source_lines(self) -> list[str]:
        return self._source.lower().split("\n")

    @cached_property
    def _calls(self) -> dict[int, dict[str, int]]:
        return {}

    def _call_words(self, start: int) -> dict[str, int]:
        """The words of the expression that begins on a line, which may go on for several."""
        if start not in self._calls:
            words = self._calls[start] = {}
            for number, text in enumerate(self._source_lines[start - 1 :], start):
                for word in re.findall(r"\w+", text):
                    words.setdefault(word, number)
                if text.rfind("}}") > text.rfind("{{"):
                    break
        return self._calls[start]

    @cached_property
    def _code_words(self) -> dict[str, int]:
        source = without_comments(self._source.lower())
        lines = Lines(source)
        words: dict[str, int] = {}
        for code in _CODE.finditer(source):
            for word in re.finditer(r"\w+", code[0]):
                words.setdefault(word[0], lines.at(code.start() + word.start()))
        return words
