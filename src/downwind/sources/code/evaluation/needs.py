"""What code needs of a field beside its name: a value that it compares with, or a kind of type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.sources.code.effects import Expected, Needed, Origin
from downwind.sources.code.evaluation.values import TOPIC, Const, Items, Text, Value, flat, options

if TYPE_CHECKING:
    from downwind.model.place import Place
    from downwind.sources.code.evaluation.evaluator import Evaluator
    from downwind.sources.code.evaluation.rows import Entity

# Each in words, with the kinds of JSON and the families of column that serve. An array does, as it is transparent.
_NUMBER = "a number", ("integer", "float", "boolean", "array"), ("number", "boolean")
_TEXT = "a string", ("text", "array"), ("text",)
_LIST = "a list", ("array", "text", "json"), ()
_METHODS = {
    **dict.fromkeys("lower upper strip lstrip rstrip startswith endswith split casefold title zfill".split(), _TEXT),
    **dict.fromkeys("toLowerCase toUpperCase trim startsWith endsWith padStart charAt substring".split(), _TEXT),
    **dict.fromkeys(("toFixed", "toPrecision", "is_integer"), _NUMBER),
}
_WITH_A_NUMBER = frozenset("< <= > >= == compare + - times / // **".split())


def _fields(value: Value) -> Iterator[Origin]:
    return (one for one in value.origins if one.copies and one.path and one.store.kind != "file")


def compared(ev: Evaluator, value: Value, other: Value) -> None:
    """A field is tested against a literal, or against each of a list."""
    for origin in _fields(value):
        for one in flat([other]):
            if isinstance(one, Text) and one.text is not None and not one.varies:
                at = one.place(origin.at)
                # A constant is spelt far from where it is used.
                is_near = at.path == origin.at.path and origin.at.line <= at.line <= ev.span[1].line
                ev.effects.needed.append(Needed("value", replace(origin, at=at) if is_near else origin, (one.text,)))
            elif isinstance(one, Const) and type(one.value) is int:
                ev.effects.needed.append(Needed("value", origin, (str(one.value),)))


def operated(ev: Evaluator, op: str, args: Sequence[Value]) -> None:
    """In a language that converts no operand by itself."""
    has_number = any(isinstance(one, Const) and type(one.value) in (int, float) for one in args)
    for arg in args:
        if has_number and op in _WITH_A_NUMBER:
            _needs(ev, arg, _NUMBER)
        elif op == "+" and any(isinstance(one, Text) for one in args):
            _needs(ev, arg, _TEXT)


def called(ev: Evaluator, receiver: Value, method: str, given: Sequence[Value]) -> None:
    if method in _METHODS:
        _needs(ev, receiver, _METHODS[method])
    elif method in ("in_", "not_in", "notin_", "isin"):  # SQLAlchemy's, and a frame's
        compared(ev, receiver, Items(given))


def indexed(ev: Evaluator, holder: Value, key: Value) -> None:
    if isinstance(key, Const) and type(key.value) is int:
        _needs(ev, holder, _LIST)


def upserted(ev: Evaluator, entity: Entity, columns: Value | None, at: Place) -> None:
    """An ORM is told the key by which to find the rows that are there, as attributes or by their names."""
    names = []
    for one in flat([columns]):
        name = one.text if isinstance(one, Text) else next((origin.path[0] for origin in _fields(one)), None)
        names.append(entity.columns[name][1] if name in entity.columns else name or "")
    if names and all(names):
        ev.effects.needed.append(Needed("partial key", Origin(entity.store, (), at), tuple(names)))


def inspected(ev: Evaluator, value: Value) -> None:
    ev.inspected.update((one.store, one.path) for one in value.origins)


def _needs(ev: Evaluator, value: Value, need: tuple[str, tuple[str, ...], tuple[str, ...]]) -> None:
    """A value that has a type was converted or decoded, and is judged there."""
    spelt, kinds, families = need
    untyped = (one for one in options(value) if not one.type.known and not isinstance(one, Text))
    for origin in (origin for one in untyped for origin in _fields(one)):
        if (origin.store, origin.path) in ev.inspected:
            continue
        if origin.store.kind == "topic":
            events = tuple(one for one in ev.events if TOPIC not in one)
            ev.effects.expected.append(Expected(origin, spelt, kinds, (), events))
        elif families:
            ev.effects.needed.append(Needed("kind", origin, families))
