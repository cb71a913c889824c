"""Builds a string, number, boolean or null that passes a set of tests."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import count, islice
from typing import Any

from downwind.schemas.json_schema import regex
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.formats import FORMATS, WIDER
from downwind.schemas.json_schema.patterns import language_of
from downwind.schemas.json_schema.search import Found, Search, Tests, size_range

_LONGEST = 1 << 21
_PRINTABLE = regex.repeated(regex.chars(((32, 126),)), 0, None)
_Bound = tuple[Fraction, bool]


def _passes(tests: Tests, value: Any) -> bool:
    return all(holds(test, value) in (wanted, None) for test, wanted in tests.items())


def null(tests: Tests, search: Search) -> Found:
    return (None,) if _passes(tests, None) else None


def boolean(tests: Tests, search: Search) -> Found:
    return next(((value,) for value in (True, False) if _passes(tests, value)), None)


def string(tests: Tests, search: Search) -> Found:
    least, most = size_range(tests)
    if most is not None and least > most:
        return None
    formats = [test.args[0] for test, wanted in tests.items() if test.op == "format" and wanted]
    refused = {test.args[0] for test, wanted in tests.items() if test.op == "format" and not wanted}
    if any(refused.intersection(WIDER.get(name, ())) for name in formats):
        return None
    samples = [sample for name in formats for sample in FORMATS[name][1]]
    for sample in (*samples, "a"):
        if _passes(tests, sample):
            return (sample,)
    parts = [language_of(FORMATS[name][0]) or regex.ANYTHING for name in formats]
    for test, wanted in tests.items():
        if test.op == "pattern" and (language := language_of(test.args[0])):
            parts.append(language if wanted else regex.complement(language))
        elif test.op == "enum":
            texts = [text for text in test.args[0].by_key if len(text) >= least]
            parts.append(regex.complement(regex.either(map(_literal, texts))))
    text = regex.shortest(regex.both(parts), min(least, _LONGEST), most, search.spend)
    if text is None:
        return None
    if not (text.isascii() and text.isprintable()):
        # Engines differ on other characters, and people cannot see them.
        text = regex.shortest(regex.both([*parts, _PRINTABLE]), min(least, _LONGEST), most, search.spend) or text
    # Formats and patterns that are not regular were only approximated, so try some more.
    padded = [sample[:at] + "a" * (least - len(sample)) + sample[at:] for sample in samples for at in (0, len(sample))]
    guesses = (text, *padded, *(char * max(least, size) for char in "a0A !(" for size in (1, 2, 8)))
    return (next((guess for guess in guesses if _passes(tests, guess)), text),)


def _literal(text: str) -> regex.Language:
    letters = (regex.chars(((ord(char), ord(char)),)) for char in reversed(text))
    return reduce(lambda rest, letter: regex.then(letter, rest), letters, regex.EMPTY)


def number(tests: Tests, search: Search) -> Found:
    lows: list[_Bound] = []
    highs: list[_Bound] = []
    for test, wanted in tests.items():
        if test.op in ("minimum", "maximum"):
            (lows if (test.op == "minimum") == wanted else highs).append((test.args[0], test.args[1] == wanted))
    low, high = max(lows, default=None), min(highs, key=lambda bound: (bound[0], not bound[1]), default=None)
    if low and high and (low[0] > high[0] or (low[0] == high[0] and (low[1] or high[1]))):
        return None
    steps = [test.args[0] for test, wanted in tests.items() if test.op == "multiple" and wanted]
    avoided = [test.args[0] for test, wanted in tests.items() if test.op == "multiple" and not wanted]
    if steps:
        step = Fraction(math.lcm(*(one.numerator for one in steps)), math.gcd(*(one.denominator for one in steps)))
        if any(step % one == 0 for one in avoided):
            return None
        candidates = _multiples(step, low, high)
    elif low and high and low[0] == high[0]:
        candidates = iter([low[0]])
    else:
        grids = (Fraction(1, 10 ** (index // 2) * (1 + index % 2)) for index in count())
        candidates = (value for grid in grids for value in islice(_multiples(grid, low, high), 12))
    for value in candidates:
        if _passes(tests, value if value.denominator > 1 else int(value)) and _passes_listed(tests, value):
            return (int(value) if value.denominator == 1 else float(value),)
        search.spend()
    return None


def _passes_listed(tests: Tests, value: Fraction) -> bool:
    """A listed 0.1 is a float, which no exact tenth equals."""
    return value.denominator == 1 or not any(test.op == "enum" and holds(test, float(value)) for test in tests)


def _multiples(step: Fraction, low: _Bound | None, high: _Bound | None) -> Iterator[Fraction]:
    """Those in the range, from the nearest to zero outwards."""
    first = (math.floor(low[0] / step) + 1 if low[1] else math.ceil(low[0] / step)) if low else -math.inf
    last = (math.ceil(high[0] / step) - 1 if high[1] else math.floor(high[0] / step)) if high else math.inf
    start = int(min(max(0, first), last))
    for distance in count():
        inside = [index for index in dict.fromkeys((start + distance, start - distance)) if first <= index <= last]
        if not inside:
            return
        yield from (index * step for index in inside)
