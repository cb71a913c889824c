"""Reads an ECMA-262 pattern as a regular language."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from downwind.schemas.json_schema import regex
from downwind.schemas.json_schema.regex import ANYTHING, EMPTY, NOTHING, Language, Ranges, inverted, merged

_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
_CLASSES: dict[str, Ranges] = {
    "d": ((48, 57),),
    "w": ((48, 57), (65, 90), (95, 95), (97, 122)),
    "s": merged([(0x2000, 0x200A), *((ord(char), ord(char)) for char in _SPACES)]),
}
_DOT = inverted(((10, 10), (13, 13), (0x2028, 0x2029)))
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "0": 0, "b": 8}
_COUNT = re.compile(r"(?:[*+?]|\{(\d+)(,(\d*))?\})\??")
_GROUP = re.compile(r"\((\?(?::|=|!|P?<\w+>))?")
_CODE = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]+)\}")
_PROPERTY = re.compile(r"[pP]\{([LMNPSZC][a-z]?)\}")
# A language, or a tuple for a part that holds an anchor or a lookahead.
_Tree = Any


class _NotRegular(Exception):
    pass


@lru_cache(maxsize=2048)
def language_of(pattern: str) -> Language | None:
    """The texts in which the pattern finds a match. None for backreferences, lookbehinds and word boundaries."""
    try:
        parser = _Parser(pattern)
        tree = parser.choice()
        if parser.at < len(pattern):
            return None
        at_start, later = _followed(tree, ANYTHING, ANYTHING)
    except (_NotRegular, IndexError):
        return None
    if at_start is later:
        return regex.then(ANYTHING, later)
    return regex.either((at_start, regex.then(regex.ANY_CHAR, regex.then(ANYTHING, later))))


def matches(pattern: str, text: str) -> bool | None:
    language = language_of(pattern)
    if language is None:
        validator = text_validator("pattern", pattern)
        return None if validator is None else bool(validator.is_valid(text))
    for char in text:
        language = regex.after(language, ord(char))
    return regex.nullable(language)


def is_valid(pattern: str) -> bool:
    return text_validator("pattern", pattern) is not None


@lru_cache(maxsize=256)
def text_validator(keyword: str, value: str) -> Any:
    """None if the value is refused."""
    import jsonschema_rs

    try:
        return jsonschema_rs.Draft202012Validator({keyword: value}, validate_formats=True, offline=True)
    except ValueError:
        return None


def _followed(tree: _Tree, at_start: Language, later: Language) -> tuple[Language, Language]:
    """`tree` and then the rest, once for the start of the text and once for any later place."""
    if not isinstance(tree, tuple):
        moved = regex.then(tree, later)
        if at_start is later or not regex.nullable(tree):
            return moved, moved
        return regex.either((at_start, regex.then(regex.both((tree, regex.complement(EMPTY))), later))), moved
    match tree[0]:
        case "^":
            return at_start, NOTHING
        case "$":
            return (EMPTY if regex.nullable(at_start) else NOTHING), (EMPTY if regex.nullable(later) else NOTHING)
        case "?=" | "?!":
            ahead = _followed(tree[1], ANYTHING, ANYTHING)
            first, second = ahead if tree[0] == "?=" else map(regex.complement, ahead)
            return regex.both((first, at_start)), regex.both((second, later))
        case "|":
            pairs = [_followed(part, at_start, later) for part in tree[1]]
            return regex.either(pair[0] for pair in pairs), regex.either(pair[1] for pair in pairs)
    for part in reversed(tree[1]):
        at_start, later = _followed(part, at_start, later)
    return at_start, later


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def take(self, word: str) -> bool:
        found = self.text.startswith(word, self.at)
        self.at += len(word) * found
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def choice(self) -> _Tree:
        parts = [self.sequence()]
        while self.take("|"):
            parts.append(self.sequence())
        return ("|", parts) if any(isinstance(part, tuple) for part in parts) else regex.either(parts)

    def sequence(self) -> _Tree:
        parts = []
        while self.at < len(self.text) and self.text[self.at] not in "|)":
            parts.append(self.counted(self.atom()))
        if any(isinstance(part, tuple) for part in parts):
            return ("sequence", parts)
        language = EMPTY
        for part in reversed(parts):
            language = regex.then(part, language)
        return language

    def counted(self, atom: _Tree) -> _Tree:
        found = self.match(_COUNT)
        if not found:
            return atom
        least, most = {"*": (0, None), "+": (1, None), "?": (0, 1)}.get(found[0][0]) or (
            int(found[1]),
            int(found[3] or found[1]) if found[3] != "" else None,
        )
        if not isinstance(atom, tuple):
            return regex.repeated(atom, least, most)
        if most is None or most > 8:
            raise _NotRegular
        return ("sequence", [atom] * least + [("|", [atom, EMPTY])] * (most - least))

    def atom(self) -> _Tree:
        if group := self.match(_GROUP):
            inner = self.choice()
            if not self.take(")"):
                raise _NotRegular
            return (group[1], inner) if group[1] in ("?=", "?!") else inner
        char = self.text[self.at]
        if char in "*+?" or self.text.startswith("\\b", self.at):
            raise _NotRegular
        if char in "^$.[":
            self.at += 1
            return (char,) if char in "^$" else regex.chars(_DOT if char == "." else self.bracket())
        return regex.chars(self.single())

    def bracket(self) -> Ranges:
        negative = self.take("^")
        ranges: list[tuple[int, int]] = []
        while not self.take("]"):
            if self.text.startswith("[:", self.at):
                raise _NotRegular
            low = self.single()
            if low[0][0] == low[-1][1] and not self.text.startswith("-]", self.at) and self.take("-"):
                high = self.single()
                low = ((low[0][0], high[0][0]),) if high[0][0] == high[-1][1] else (*low, (45, 45), *high)
            ranges += low
        return inverted(merged(ranges)) if negative else merged(ranges)

    def single(self) -> Ranges:
        escaped = self.take("\\")
        if escaped and (found := self.match(_CODE)):
            code = int(found[1] or found[2] or found[3], 16)
            if 0xD800 <= code < 0xE000:
                raise _NotRegular
            return ((code, code),)
        if escaped and (found := self.match(_PROPERTY)):
            return _category(found[1]) if found[0][0] == "p" else inverted(_category(found[1]))
        char = self.text[self.at]
        self.at += 1
        code = ord(char)
        if escaped and char.lower() in _CLASSES:
            return _CLASSES[char] if char.islower() else inverted(_CLASSES[char.lower()])
        if escaped and char == "c":
            code = ord(self.text[self.at]) % 32
            self.at += 1
        elif escaped and char.isalnum():
            if char not in _CONTROLS:
                raise _NotRegular
            code = _CONTROLS[char]
        return ((code, code),)


@cache
def _category(name: str) -> Ranges:
    return merged((code, code) for code in range(regex.LAST + 1) if unicodedata.category(chr(code)).startswith(name))
