"""Schemas as logic. Equal formulas are one object, so what two versions share cancels out at once."""

from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

from downwind.schemas.documents import plain

KINDS = ("string", "number", "boolean", "object", "array", "null")
#: The kind of value that each test is about. It holds for every other kind.
ABOUT = {
    "minimum": "number",  # bound, exclusive
    "maximum": "number",  # bound, exclusive
    "multiple": "number",  # step
    "pattern": "string",  # source
    "format": "string",  # name
    "property": "object",  # name, formula: if the key is there, its value fits
    "each": "object",  # formula for keys, formula for their values
    "item": "array",  # index, formula: if the array is that long, the item fits
    "count": "array",  # first index, formula, least number of items that fit
    "unique": "array",
}


class Formula:
    """`op` is one of ABOUT, or: and, or, not, lazy, kind, enum, size (a kind and its least size), opaque."""

    __slots__ = ("__weakref__", "args", "op")

    def __init__(self, op: str, args: tuple[Any, ...]) -> None:
        self.op = op
        self.args = args


_made: WeakValueDictionary[Hashable, Formula] = WeakValueDictionary()


def make(op: str, *args: Any) -> Formula:
    found = _made.get((op, args))
    if found is None:
        found = _made[op, args] = Formula(op, args)
    return found


TRUE = make("and")
FALSE = make("or")


def lazy(build: Callable[[], Formula]) -> Formula:
    """A formula that is built on first use, so that it may contain itself."""
    return Formula("lazy", (build,))


def forced(formula: Formula) -> Formula:
    if formula.op != "lazy":
        return formula
    if not isinstance(formula.args[0], Formula):
        formula.args = (formula.args[0](),)
    return forced(formula.args[0])


def negated(formula: Formula) -> Formula:
    if formula.op == "not":
        inner: Formula = formula.args[0]
        return inner
    return FALSE if formula is TRUE else TRUE if formula is FALSE else make("not", formula)


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined("and", parts, FALSE)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined("or", parts, TRUE)


def _joined(op: str, parts: Iterable[Formula], absorbing: Formula) -> Formula:
    flat = dict.fromkeys(one for part in parts for one in (part.args if part.op == op else (part,)))
    if absorbing in flat or any(one.op == "not" and one.args[0] in flat for one in flat):
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else make(op, *flat)


def kind(*kinds: str) -> Formula:
    return make("kind", frozenset(kinds))


def only_for(about: str, formula: Formula) -> Formula:
    return any_of((negated(kind(about)), formula))


def at_least(about: str, size: int) -> Formula:
    return make("size", about, size) if size > 0 else TRUE


def at_most(about: str, size: int) -> Formula:
    return only_for(about, negated(at_least(about, size + 1)))


def prop(name: str, value: Formula) -> Formula:
    return TRUE if value is TRUE else make("property", name, value)


def required(name: str) -> Formula:
    return only_for("object", negated(prop(name, FALSE)))


def each(keys: Formula, value: Formula) -> Formula:
    return TRUE if value is TRUE or keys is FALSE else make("each", keys, value)


def item(index: int, value: Formula) -> Formula:
    return TRUE if value is TRUE else make("item", index, value)


def items_from(index: int, value: Formula) -> Formula:
    return TRUE if value is TRUE else only_for("array", negated(make("count", index, negated(value), 1)))


class Values:
    """A set of JSON values in the order given, in which 1 equals 1.0 and not true."""

    __slots__ = ("_keys", "by_key")

    def __init__(self, values: Iterable[Any]) -> None:
        self.by_key = {key_of(value): value for value in values}
        self._keys = frozenset(self.by_key)

    def __hash__(self) -> int:
        return hash(self._keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Values) and self._keys == other._keys


def enum(values: Iterable[Any]) -> Formula:
    found = Values(map(plain, values))
    return make("enum", found) if found.by_key else FALSE


def exact(number: float) -> Fraction:
    """The number as it was written: 0.1 is a tenth."""
    return Fraction(repr(number)) if isinstance(number, float) else Fraction(number)


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        return "string"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, dict):
        return "object"
    return "null" if value is None else "array" if isinstance(value, list) else "number"


def key_of(value: Any) -> Hashable:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return frozenset((name, key_of(inner)) for name, inner in value.items())
    if isinstance(value, list):
        return ("array", *map(key_of, value))
    return (kind_of(value), value)
