"""A value that only exists at run time."""

from collections.abc import Callable, Iterator
from typing import Any

from downwind.model.query import HOLE, hole


class Unknown(str):
    """Prints as a placeholder, and stays unknown whatever is done with it.

    `decided` is called when a branch or a loop depends on it, and returns the side to take.
    """

    _decided: Callable[[], bool]

    def __new__(cls, label: str, decided: Callable[[], bool]) -> "Unknown":
        value = super().__new__(cls, hole(label))
        value._decided = decided
        return value

    def __getattr__(self, name: str) -> "Unknown":
        if name.startswith(("_", "jinja_")) or name in ("unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self

    def _same(self, *_args: Any, **_kwargs: Any) -> "Unknown":
        return self

    __call__ = __getitem__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __neg__ = _same
    # Jinja's `max`, `min` and `sort` lower text before they compare it.
    format = split = lower = _same  # type: ignore[assignment]

    def __add__(self, other: Any) -> Any:
        return str(self) + other if isinstance(other, str) else self

    def __radd__(self, other: Any) -> Any:
        return other + str(self) if isinstance(other, str) else [*other, self] if isinstance(other, list) else self

    def __bool__(self) -> bool:
        return self._decided()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str) and not isinstance(other, Unknown) and HOLE not in other:
            self._decided()
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def _exceeds(self, other: Any) -> bool:
        """Counts are the usual case, so beside a number it is taken to be 1."""
        side = self._decided()
        return other < 1 if isinstance(other, int | float) else side

    def _is_below(self, other: Any) -> bool:
        return not self._exceeds(other)

    __gt__ = __ge__ = _exceeds
    __lt__ = __le__ = _is_below

    def __iter__(self) -> Iterator["Unknown"]:
        self._decided()
        return iter((self,))

    def __index__(self) -> int:
        self._decided()
        return 1

    __int__ = __index__

    def __contains__(self, other: object) -> bool:
        return super().__contains__(other) if isinstance(other, str) and HOLE in other else self._decided()

    def __len__(self) -> int:
        return 1

    def __deepcopy__(self, _memo: object) -> "Unknown":
        return self
