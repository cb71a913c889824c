"""Says where and why a value fails a formula."""

import json
from fractions import Fraction
from typing import Any, NamedTuple

from downwind.model.text import plural, shortened
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.formula import FALSE, Formula, forced, kind_of, negated

_UNITS = {"string": ("character", ""), "array": ("item", ""), "object": ("property", "properties")}


class Blame(NamedTuple):
    keys: tuple[str, ...]
    reason: str
    #: How far the value got. Of the branches of a union, the one in which it got furthest was meant.
    depth: float = 1
    lacking: bool = False


def blame(formula: Formula, value: Any) -> Blame:
    formula = forced(formula)
    op, args = formula.op, formula.args
    if op == "not":
        return _refused(forced(args[0]), value)
    if op == "and":
        failures = [blame(part, value) for part in args if holds(part, value) is False]
        return min(failures, key=lambda one: one.depth, default=_other(value))
    if op == "or" and args:
        return max((blame(part, value) for part in args), key=lambda one: one.depth)
    if op == "property":
        return _under(args[0], args[1], value[args[0]])
    if op == "each":
        key = next(key for key in value if holds(args[0], key) and holds(args[1], value[key]) is False)
        return _under(key, args[1], value[key])
    if op == "item":
        return _deeper(blame(args[1], value[args[0]]))
    if op == "kind":
        return Blame((), f"the writer may send {_a(kind_of(value))}, and the reader takes {_kinds(args[0])}", 0)
    if op == "enum":
        # A wrong constant most likely tells the branches of a union apart.
        return Blame(
            (),
            f"the writer may send {shown(value)}, which the reader does not list",
            -0.5 if len(args[0].by_key) == 1 else 1,
        )
    wants = _wants(op, args)
    return Blame((), f"the writer may send {shown(value)}, and the reader wants {wants}") if wants else _other(value)


def _wants(op: str, args: tuple[Any, ...]) -> str:
    match op:
        case "minimum":
            return f"{'more than' if args[1] else 'at least'} {_number(args[0])}"
        case "maximum":
            return f"{'less than' if args[1] else 'at most'} {_number(args[0])}"
        case "multiple":
            return "an integer" if args[0] == 1 else f"a multiple of {_number(args[0])}"
        case "size":
            return f"at least {_size(*args)}"
        case "pattern":
            return f"a match for `{args[0]}`"
        case "format":
            return f"the format `{args[0]}`"
        case "count":
            return f"at least {args[2]} of the items to fit `contains`"
    return "unique items" if op == "unique" else ""


def _refused(formula: Formula, value: Any) -> Blame:
    """The value fits something that it must not."""
    op, args = formula.op, formula.args
    if op == "property" and args[1] is FALSE and isinstance(value, dict):
        return Blame((args[0],), "the reader requires it, and the writer may leave it out", lacking=True)
    if op == "size" and kind_of(value) == args[0]:
        return Blame(
            (), f"the writer may send {_size(args[0], len(value))}, and the reader takes at most {args[1] - 1}"
        )
    if op == "count" and args[2] == 1 and isinstance(value, list):
        item = next(item for item in value[args[0] :] if holds(args[1], item))
        return _deeper(blame(negated(args[1]), item))
    return _other(value)._replace(depth=-1 if op == "kind" else 0.75)


def _under(key: str, formula: Formula, value: Any) -> Blame:
    if formula is FALSE:
        return Blame((key,), "the writer may send it, and the reader allows no such property")
    inner = _deeper(blame(formula, value))
    return inner._replace(keys=(key, *inner.keys))


def _deeper(inner: Blame) -> Blame:
    return inner._replace(depth=inner.depth + 1)


def _other(value: Any) -> Blame:
    return Blame((), f"the writer may send {shown(value)}, which the reader refuses")


def _size(kind: str, size: int) -> str:
    return plural(size, *_UNITS[kind])


def _a(kind: str) -> str:
    return kind if kind == "null" else f"an {kind}" if kind[0] in "ao" else f"a {kind}"


def _kinds(kinds: frozenset[str]) -> str:
    return " or ".join(map(_a, sorted(kinds, key=lambda kind: (kind == "null", kind))))


def _number(number: Fraction) -> str:
    return str(number if number.denominator == 1 else float(number))


def shown(value: Any) -> str:
    return f"`{shortened(json.dumps(value, ensure_ascii=False), 60)}`"
