"""A few ways to say what shape a YAML value must have. Each yields every problem, with its line."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from downwind.contracts.model import is_number as is_number
from downwind.contracts.model import is_whole as is_whole
from downwind.model import yaml
from downwind.model.errors import did_you_mean, near_misses
from downwind.model.findings import Level

Tolerated = Literal["", "misspelt", "unknown"]


@dataclass(frozen=True, slots=True)
class Problem:
    line: int
    #: Where it is, by names and not by positions, so that it holds while a file is edited.
    path: str
    message: str
    advice: str
    #: Set where the standard lets it pass: to `misspelt` for a sure slip, and to `unknown` for what may be meant.
    tolerated: Tolerated = ""
    #: A sentence that suggests the word that was probably meant. It takes the place of the advice.
    suggestion: str = ""
    cause: Literal["", "unknown key", "later version", "custom property", "consumer's field", "successor"] = ""

    @property
    def help(self) -> str:
        return self.suggestion or self.advice

    @property
    def level(self) -> Level:
        return "warning" if self.tolerated == "unknown" else "error"

    @property
    def key(self) -> tuple[str, str]:
        """Tells the same problem in two versions of a file."""
        return self.path, self.message


@dataclass(frozen=True, slots=True)
class Spot:
    """A value, the key that it is under, and where that is."""

    value: Any
    key: str
    line: int
    path: str

    def wrong(self, expected: str, advice: str = "") -> Problem:
        if not advice and expected == "text" and isinstance(self.value, int | float):
            advice = "Put it in quotes."
        message = f"`{self.key}` must be {expected}, and is {shown(self.value)}"
        return Problem(self.line, self.path, message, advice or f"Make it {expected}.")

    def child(self, key: str) -> "Spot":
        return Spot(self.value[key], key, self.value.lines[key], f"{self.path}.{key}" if self.path else key)


Shape = Callable[[Spot], Iterable[Problem]]


def shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list" if value else "an empty list"
    text = str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())
    return "empty" if value is None or not text else f"`{text[:60]}`"


def such(expected: str, holds: Callable[[Any], object]) -> Shape:
    return lambda spot: () if holds(spot.value) else (spot.wrong(expected),)


def matching(expected: str, pattern: str) -> Shape:
    return such(expected, lambda value: isinstance(value, str) and re.fullmatch(pattern, value))


def one_of(choices: Iterable[str]) -> Shape:
    listed = list(choices)

    def check(spot: Spot) -> Iterator[Problem]:
        if spot.value not in listed:
            message, advice = f"`{spot.key}` cannot be {shown(spot.value)}", f"The choices are {', '.join(listed)}."
            yield Problem(spot.line, spot.path, message, advice, suggestion=suggest(str(spot.value), listed))

    return check


def list_of(item: Shape, *, least: int = 0, distinct: bool = False) -> Shape:
    def check(spot: Spot) -> Iterator[Problem]:
        if not isinstance(spot.value, yaml.Sequence) or len(spot.value) < least:
            yield spot.wrong("a list with something in it" if least else "a list")
            return
        seen = set()
        for index, (value, line) in enumerate(zip(spot.value, spot.value.lines, strict=True)):
            name = (value.get("name") or value.get("property")) if isinstance(value, dict) else None
            path = f"{spot.path}.{name if isinstance(name, str) else index}"
            yield from item(Spot(value, f"{spot.key}[{index}]", line, path))
            if distinct and (key := repr(sorted(value.items()) if isinstance(value, dict) else value)) in seen:
                yield Problem(line, path, f"`{spot.key}` has the same entry twice", "Remove one of them.")
            elif distinct:
                seen.add(key)

    return check


def record(keys: Mapping[str, Shape], required: Iterable[str] = (), *, closed: bool = True) -> Shape:
    def check(spot: Spot) -> Iterator[Problem]:
        if not isinstance(spot.value, yaml.Mapping):
            yield spot.wrong("a mapping")
            return
        unused = [key for key in keys if key not in spot.value]
        for key in required:
            if key not in spot.value:
                holder = f"`{spot.key}`" if spot.key else "the file"
                yield Problem(spot.line, f"{spot.path}.{key}".lstrip("."), f"{holder} lacks `{key}`", f"Add `{key}`.")
        for key in spot.value:
            child = spot.child(key)
            if key in keys:
                yield from keys[key](child)
                continue
            words = f"unknown key `{key}`", "Remove it, or move it to `customProperties`."
            tolerated: Tolerated = "" if closed else "misspelt" if misspelling(key, unused) else "unknown"
            yield Problem(child.line, child.path, *words, tolerated, suggest(key, unused), "unknown key")

    return check


def misspelling(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is all but certainly meant to be: another case, or a slip or two of the keys."""
    plain = re.sub(r"[-_ ]", "", word).lower()
    for one in known:
        if plain == one.lower() or (len(one) > 3 and _distance(plain, one.lower()) <= (1 if len(one) < 10 else 2)):
            return one
    return None


def suggest(word: str, known: list[str]) -> str:
    sure = misspelling(word, known)
    return f"Did you mean `{sure}`?" if sure else did_you_mean(word, near_misses(word, known, 2)).strip()


def _distance(one: str, other: str) -> int:
    """Edits between two words, where swapping two neighbours is one."""
    if abs(len(one) - len(other)) > 2:
        return 3
    rows = [list(range(len(other) + 1))]
    for i, a in enumerate(one, 1):
        row = [i]
        for j, b in enumerate(other, 1):
            swapped = rows[-2][j - 2] + 1 if i > 1 and j > 1 and (a, one[i - 2]) == (other[j - 2], b) else i + j
            row.append(min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (a != b), swapped))
        rows.append(row)
    return rows[-1][-1]


TEXT = such("text", lambda value: isinstance(value, str))
FLAG = such("true or false", lambda value: isinstance(value, bool))
NUMBER = such("a number", is_number)
WHOLE = such("a whole number", is_whole)
COUNT = such("a whole number, 0 or more", lambda value: is_whole(value) and value >= 0)
SCALAR = such("a single value", lambda value: not isinstance(value, dict | list))
MAPPING = such("a mapping", lambda value: isinstance(value, dict))
ANYTHING = such("anything", lambda _value: True)
TEXTS = list_of(TEXT)


def texts(keys: str) -> dict[str, Shape]:
    return dict.fromkeys(keys.split(), TEXT)
