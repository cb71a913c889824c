"""Regular languages with intersection and complement, searched through their derivatives."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from downwind.schemas.json_schema.formula import Formula, make

# Languages are interned as formulas are, under their own operators.
Language = Formula
Ranges = tuple[tuple[int, int], ...]
LAST = 0x10FFFF
# Examples are made of the first of these that will do.
_PLEASANT = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:/@+ !#$%&*,;=?é"

NOTHING = make("either", frozenset())
EMPTY = make("empty")
ANYTHING = make("both", frozenset())


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if result and low <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(high, result[-1][1]))
        else:
            result.append((low, high))
    return tuple(result)


def inverted(ranges: Ranges) -> Ranges:
    edges = [-1, *(edge for pair in ranges for edge in pair), LAST + 1]
    return tuple((low + 1, high - 1) for low, high in zip(edges[::2], edges[1::2], strict=True) if high - low > 1)


def chars(ranges: Ranges) -> Language:
    return make("chars", ranges) if ranges else NOTHING


ANY_CHAR = chars(((0, LAST),))


def then(first: Language, second: Language) -> Language:
    if first is NOTHING or second is NOTHING:
        return NOTHING
    if first.op == "then":
        return then(first.args[0], then(first.args[1], second))
    if second is ANYTHING and nullable(first):
        return ANYTHING
    return second if first is EMPTY else first if second is EMPTY else make("then", first, second)


def repeated(inner: Language, least: int, most: int | None) -> Language:
    if most == 0 or inner is EMPTY:
        return EMPTY
    least = 0 if nullable(inner) else least
    if (inner, least, most) == (ANY_CHAR, 0, None):
        return ANYTHING
    return inner if least == most == 1 else make("repeat", inner, least, most)


def either(parts: Iterable[Language]) -> Language:
    return _joined("either", parts, ANYTHING)


def both(parts: Iterable[Language]) -> Language:
    return _joined("both", parts, NOTHING)


def _joined(op: str, parts: Iterable[Language], absorbing: Language) -> Language:
    flat = frozenset(one for part in parts for one in (part.args[0] if part.op == op else (part,)))
    if absorbing in flat or any(one.op == "except" and one.args[0] in flat for one in flat):
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else make(op, flat)


def complement(inner: Language) -> Language:
    if inner.op == "except":
        original: Language = inner.args[0]
        return original
    return ANYTHING if inner is NOTHING else NOTHING if inner is ANYTHING else make("except", inner)


@lru_cache(maxsize=1 << 16)
def nullable(language: Language) -> bool:
    args = language.args
    match language.op:
        case "then":
            return nullable(args[0]) and nullable(args[1])
        case "repeat":
            return bool(args[1] == 0)
        case "either":
            return any(map(nullable, args[0]))
        case "both":
            return all(map(nullable, args[0]))
        case "except":
            return not nullable(args[0])
    return language is EMPTY


@lru_cache(maxsize=1 << 17)
def after(language: Language, char: int) -> Language:
    """What may follow `char`."""
    args = language.args
    match language.op:
        case "chars":
            index = bisect_right(args[0], (char, LAST))
            return EMPTY if index and args[0][index - 1][1] >= char else NOTHING
        case "then":
            rest = then(after(args[0], char), args[1])
            return either((rest, after(args[1], char))) if nullable(args[0]) else rest
        case "repeat":
            return then(after(args[0], char), repeated(args[0], max(args[1] - 1, 0), args[2] and args[2] - 1))
        case "either":
            return either(after(part, char) for part in args[0])
        case "both":
            return both(after(part, char) for part in args[0])
        case "except":
            return complement(after(args[0], char))
    return NOTHING


@lru_cache(maxsize=1 << 16)
def _first_sets(language: Language) -> frozenset[Language]:
    """The character sets that the next character is tested against."""
    args = language.args
    parts: Iterable[Any]
    match language.op:
        case "chars":
            return frozenset((language,))
        case "then":
            parts = args if nullable(args[0]) else args[:1]
        case "either" | "both":
            parts = args[0]
        case _:
            parts = args[:1]
    return frozenset().union(*map(_first_sets, parts))


@lru_cache(maxsize=4096)
def _alphabet(sets: frozenset[Language]) -> tuple[int, ...]:
    """One character for each way of being inside and outside of these sets."""
    edges = {edge for one in sets for low, high in one.args[0] for edge in (low, high + 1)} | {0, 0xE000}
    usable = sorted((edge for edge in edges if edge <= LAST and not 0xD800 <= edge < 0xE000), key=lambda c: (c < 32, c))
    found: dict[tuple[Language, ...], int] = {}
    for char in (*map(ord, _PLEASANT), *usable):
        found.setdefault(tuple(after(one, char) for one in sets), char)
    return tuple(found.values())


def shortest(language: Language, least: int, most: int | None, spend: Callable[[], None]) -> str | None:
    """A shortest text of the language with a length in the range, or None when there is none."""
    start = (language, 0)
    came_from: dict[tuple[Language, int], tuple[tuple[Language, int], int] | None] = {start: None}
    queue = deque([(start, 0)])
    while queue:
        state, length = queue.popleft()
        if state[0] is ANYTHING or (length >= least and nullable(state[0])):
            text = []
            while step := came_from[state]:
                state = step[0]
                text.append(chr(step[1]))
            return "".join(reversed(text)).ljust(least, "a")
        if most is not None and length >= most:
            continue
        spend()
        for char in _alphabet(_first_sets(state[0])):
            following = (after(state[0], char), min(length + 1, least))
            if following[0] is not NOTHING and following not in came_from:
                came_from[following] = (state, char)
                queue.append((following, length + 1))
    return None
