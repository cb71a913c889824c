"""What the builders of each kind of value share with the solver."""

from typing import Any, Protocol

from downwind.schemas.json_schema.formula import Formula

#: A value in a tuple, since null is a value too.
Found = tuple[Any] | None
#: Single tests, and whether each must hold or fail.
Tests = dict[Formula, bool]


class TooHard(Exception):
    """The search ran out of steps."""


class Search(Protocol):
    def find(self, *parts: Formula) -> Found: ...

    def spend(self, steps: int = 1) -> None: ...


def size_range(tests: Tests) -> tuple[int, int | None]:
    sizes = [(test.args[1], wanted) for test, wanted in tests.items() if test.op == "size"]
    least = max((size for size, wanted in sizes if wanted), default=0)
    return least, min((size - 1 for size, wanted in sizes if not wanted), default=None)
