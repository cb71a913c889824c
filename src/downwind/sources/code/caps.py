"""The counts that bound the evaluator's work. Passing one loses something, so it is noted, and becomes a blind spot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
#: Those that the work in hand has passed. Values know no evaluator, and a process does one piece of work at a time.
_passed: set[str] = set()


@dataclass(slots=True)
class Cap:
    most: int
    what: str

    @property
    def reason(self) -> str:
        return f"this is not followed in full, because it has more than {self.most:,} {self.what}"

    def allows(self, count: int) -> bool:
        if count > self.most:
            _passed.add(self.reason)
        return count <= self.most

    def cut(self, items: Sequence[T]) -> Sequence[T]:
        return items if self.allows(len(items)) else items[: self.most]


def passed() -> frozenset[str]:
    """The reasons of those passed since this was last asked."""
    found = frozenset(_passed)
    _passed.clear()
    return found


def restore(reasons: frozenset[str]) -> None:
    _passed.update(reasons)


ITEMS = Cap(500, "items in a list")
KEYS = Cap(1000, "keys in an object")
OPTIONS = Cap(40, "values or types that one thing may have")
ORIGINS = Cap(200, "fields behind one value")
SPREADS = Cap(16, "objects with unknown keys merged into one")
PARTS = Cap(3000, "values in one message or row")
PATH = Cap(12, "keys in the path to a value")
NESTING = Cap(6, "levels of objects inside objects")
TYPE_NESTING = Cap(12, "levels of types, expressions or definitions that refer to others")
CANDIDATES = Cap(24, "classes or files that a name may mean")
CALLERS = Cap(6, "functions that set one variable or make one object")
CALL_DEPTH = Cap(14, "calls inside calls")
SHARED_DEPTH = Cap(40, "constants and classes that depend on each other in a chain")
INNER = Cap(2000, "inner functions")
VARIANTS = Cap(16, "alternative texts of one SQL string")
WRAPPERS = Cap(8, "layers of wrappers")
