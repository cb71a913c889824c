"""Whether a value fits a formula. None means that it rests on something that we cannot read."""

from collections.abc import Iterable
from typing import Any

from downwind.schemas.json_schema import formats, patterns
from downwind.schemas.json_schema.formula import ABOUT, Formula, exact, forced, key_of, kind_of


def holds(formula: Formula, value: Any) -> bool | None:
    op, args = formula.op, formula.args
    if op in ABOUT and ABOUT[op] != kind_of(value):
        return True
    match op:
        case "and":
            return _every(holds(part, value) for part in args)
        case "or":
            return _not(_every(_not(holds(part, value)) for part in args))
        case "not":
            return _not(holds(args[0], value))
        case "property":
            return args[0] not in value or holds(args[1], value[args[0]])
        case "kind":
            return kind_of(value) in args[0]
        case "lazy":
            return holds(forced(formula), value)
        case "enum":
            return key_of(value) in args[0].by_key
        case "size":
            return kind_of(value) != args[0] or bool(len(value) >= args[1])
        case "minimum":
            return bool(exact(value) > args[0] if args[1] else exact(value) >= args[0])
        case "maximum":
            return bool(exact(value) < args[0] if args[1] else exact(value) <= args[0])
        case "multiple":
            return bool(exact(value) % args[0] == 0)
        case "pattern":
            return patterns.matches(args[0], value)
        case "format":
            return formats.fits(args[0], value)
        case "each":
            return _every(_entry(args[0], args[1], key, inner) for key, inner in value.items())
        case "item":
            return len(value) <= args[0] or holds(args[1], value[args[0]])
        case "count":
            fits = [holds(args[1], inner) for inner in value[args[0] :]]
            return True if fits.count(True) >= args[2] else None if len(fits) - fits.count(False) >= args[2] else False
        case "unique":
            return len(set(map(key_of, value))) == len(value)
    return None


def _entry(keys: Formula, values: Formula, key: str, value: Any) -> bool | None:
    applies = holds(keys, key)
    if applies is False:
        return True
    fits = holds(values, value)
    return fits if applies or fits else None


def _not(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _every(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for answer in answers:
        if answer is False:
            return False
        if answer is None:
            result = None
    return result
