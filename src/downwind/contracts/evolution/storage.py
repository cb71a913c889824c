"""The limits on a property that its JSON Schema leaves out: its physical type, and bounds on dates."""

from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from msgspec.structs import replace

from downwind.contracts.model import Property, SchemaObject
from downwind.model.types import Type, sql_type
from downwind.schemas.result import Problem

Holder = TypeVar("Holder", Property, SchemaObject)
# The elements of a vector. Each holds the values of those with a lower number.
_ELEMENTS = {"binary": 1, "int8": 2, "uint8": 2, "float16": 3, "bfloat16": 3, "float32": 4, "float64": 5}


def differences(old: SchemaObject, new: SchemaObject, directions: Collection[str]) -> Iterator[Problem]:
    """A physical type may widen under any mode, as a column does, and may narrow where old data need not be read."""
    for path, one in old.fields.items():
        if (other := new.fields.get(path)) is None:
            continue
        then, now = _stored(one), _stored(other)
        for key in ("elementType", "dimensions") if one.logical_type == other.logical_type == "vector" else ():
            was, given = one.options.get(key), other.options.get(key)
            if was and given and was != given:
                widens = _ELEMENTS.get(str(was), 9) < _ELEMENTS.get(str(given), 0)
                if not widens or "FORWARD" in directions:
                    reason = f"its `{key}` goes from {was} to {given}"
                    yield Problem("incompatible", path, reason, direction="forward" if widens else "backward")
        if (then.kind, now.kind) == ("decimal", "float"):
            yield Problem("incompatible", path, f"{now} cannot hold every value of {then} exactly")
        elif one.type.family == other.type.family in ("moment", "time"):
            yield from (found for found in _moved_bounds(path, one, other) if found.direction.upper() in directions)
        elif _holds(now, then):
            continue
        elif "BACKWARD" in directions:
            yield Problem("incompatible", path, f"{now} cannot hold every value of {then}")
        elif not _holds(then, now):
            yield Problem("incompatible", path, f"{then} cannot hold every value of {now}", direction="forward")


def _holds(outer: Type, inner: Type) -> bool:
    if (outer.kind, inner.kind) == ("text", "uuid"):
        return outer.size is None or outer.size >= 36
    return outer.holds(inner) or (outer.kind == "json" and inner.kind in ("struct", "map", "array"))


def _stored(one: Property) -> Type:
    width = str(one.options.get("format"))
    if one.physical_type or width[0] not in "iuf" or not width[1:].isdecimal():
        return sql_type(one.physical_type)
    return Type("float" if width[0] == "f" else "integer", width, int(width[1:]))


def _moved_bounds(path: str, old: Property, new: Property) -> Iterator[Problem]:
    """Dates in one format sort as text."""
    for key, unbounded in (("minimum", ""), ("maximum", "~")):
        then, now = (
            str(one.options.get(key) or one.options.get(f"exclusive{key.title()}") or unbounded) for one in (old, new)
        )
        if then != now:
            reason = f"its {key} moves from {then.strip('~') or 'none'} to {now.strip('~') or 'none'}"
            tighter = (now > then) == (key == "minimum")
            yield Problem("incompatible", path, reason, direction="backward" if tighter else "forward")


def limited(holder: Holder) -> Holder:
    """With what each physical type can hold as options, so that a record can be found that shows a narrowing."""
    holder = replace(holder, properties=tuple(map(limited, holder.properties)))
    if isinstance(holder, Property):
        items = holder.items and limited(holder.items)
        return replace(holder, options=_limits(_stored(holder)) | holder.options, items=items)
    return holder


def _limits(kind: Type) -> dict[str, Any]:
    if kind.kind == "uuid":
        return {"format": "uuid"}
    if kind.size is None:
        return {}
    if kind.kind == "integer" and kind.size <= 64:
        return {"minimum": -(2 ** (kind.size - 1)), "maximum": 2 ** (kind.size - 1) - 1}
    if kind.kind == "decimal" and kind.size <= 18:
        end = 10 ** (kind.size - (kind.scale or 0))
        return {"exclusiveMinimum": -end, "exclusiveMaximum": end, "multipleOf": float(f"1e-{kind.scale or 0}")}
    return {"maxLength": kind.size} if kind.kind == "text" and kind.size <= 10_000 else {}
