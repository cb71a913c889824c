"""Lists each place at which a reader refuses what a writer may send."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.explain import blame
from downwind.schemas.json_schema.formula import Formula
from downwind.schemas.json_schema.search import TooHard
from downwind.schemas.json_schema.solve import Solver
from downwind.schemas.result import Problem

_STEPS = 400_000
_MOST_PROBLEMS = 100
_Wrap = Callable[[Formula], Formula]


def breaks(writer: Formula, reader: Formula, confirmed: Callable[[Any], bool], doubt: str) -> list[Problem]:
    """`confirmed` asks an independent validator about an example, and `doubt` is the reason when it disagrees."""
    solver = Solver(_STEPS)
    found: dict[str, Problem] = {}

    def examples(part: Formula, wrap: _Wrap, keys: tuple[str, ...], above: frozenset[Formula]) -> Iterator[Problem]:
        """The reader is a conjunction, so each of its parts is a break of its own."""
        part = f.forced(part)
        example = solver.find(writer, f.negated(wrap(part)))
        if not example:
            return
        if not (pieces := _pieces(part)) or part in above:
            goal = f.all_of((writer, f.negated(wrap(part))))
            if holds(goal, example[0]) and confirmed(example[0]):
                why = blame(wrap(part), example[0])
                if part not in above or not found:
                    yield Problem("incompatible", ".".join(why.keys), why.reason, example[0], lacking=why.lacking)
            else:
                yield Problem("undecided", ".".join(keys), doubt)
            return
        for inner, more, key in pieces:
            yield from examples(inner, _composed(wrap, more), keys + key, above | {part})

    try:
        for problem in examples(reader, _same, (), frozenset()):
            if problem.path not in found or (found[problem.path].kind, problem.kind) == ("undecided", "incompatible"):
                found[problem.path] = problem
            if len(found) >= _MOST_PROBLEMS:
                break
        # Splitting must never lose a candidate.
        if not found and solver.find(writer, f.negated(reader)):
            return [Problem("undecided", "", doubt)]
    except TooHard:
        if not found:
            return [Problem("undecided", "", "the schemas have more combinations than the search can try")]
    return list(found.values())


def _same(formula: Formula) -> Formula:
    return formula


def _composed(outer: _Wrap, inner: _Wrap) -> _Wrap:
    return lambda formula: outer(inner(formula))


def _pieces(formula: Formula) -> list[tuple[Formula, _Wrap, tuple[str, ...]]]:
    """Smaller formulas, each with what puts it back in its place, that together say the same."""
    op, args = formula.op, formula.args
    if op == "and":
        return [(part, _same, ()) for part in args]
    if op == "property":
        return [(args[1], lambda inner: f.prop(args[0], inner), (args[0],))]
    if op == "each":
        return [(args[1], lambda inner: f.each(args[0], inner), ())]
    if op == "or" and len(args) == 2:
        for simple, other in (args, args[::-1]):
            if other.op == "not" and other.args[0].op == "count" and simple is f.negated(f.kind("array")):
                start, misfit, number = other.args[0].args
                return [(f.negated(misfit), partial(f.items_from, start), ())] if number == 1 else []
            if simple is f.kind("null"):
                return [(other, lambda inner: f.any_of((f.kind("null"), inner)), ())]
    return []
