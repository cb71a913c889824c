"""Finds a value that fits a formula, or proves that there is none.

"None" is always a proof. A value is only a candidate: where the search is incomplete it returns its best guess, which
the caller validates.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from downwind.schemas.json_schema import arrays, objects, scalars
from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.formula import ABOUT, FALSE, KINDS, TRUE, Formula, Values
from downwind.schemas.json_schema.search import Found, Tests, TooHard
from downwind.schemas.json_schema.tags import tags

_BUILDERS = {
    "string": scalars.string,
    "number": scalars.number,
    "boolean": scalars.boolean,
    "null": scalars.null,
    "object": objects.build,
    "array": arrays.build,
}
_Clause = tuple[Formula, ...]


class Solver:
    """The budget counts steps and not seconds, so that every machine gives the same answer."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._known: dict[Hashable, Found] = {}
        #: The goals being worked on, and whether each was taken to be empty meanwhile.
        self._open: dict[Hashable, bool] = {}
        self._empty: list[Hashable] = []
        self._narrowed: dict[tuple[Formula, str, bool], Formula] = {}

    def spend(self, steps: int = 1) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise TooHard

    def find(self, *parts: Formula) -> Found:
        goal = f.all_of(parts)
        key = frozenset(goal.args) if goal.op == "and" else goal
        if key in self._known:
            return self._known[key]
        if key in self._open:
            # Values are finite, so a smallest one never needs another of the same goal inside it.
            self._open[key] = True
            return None
        self._open[key], mark = False, len(self._empty)
        found: Found = ("unfinished",)
        try:
            found = next(filter(None, (self._search(kind, {}, [], self._for(goal, kind)) for kind in KINDS)), None)
        finally:
            if self._open.pop(key) and found:
                for stale in self._empty[mark:]:
                    del self._known[stale]
                del self._empty[mark:]
        self._known[key] = found
        if not found:
            self._empty.append(key)
        return found

    def _for(self, formula: Formula, kind: str, wanted: bool = True) -> Formula:
        """What the formula says about values of one kind, with negations only on single tests."""
        key = (formula, kind, wanted)
        if key not in self._narrowed:
            self._narrowed[key] = self._narrow(formula, kind, wanted)
        return self._narrowed[key]

    def _narrow(self, formula: Formula, kind: str, wanted: bool) -> Formula:
        op, args = formula.op, formula.args
        if op in ("and", "or"):
            join = f.all_of if (op == "and") == wanted else f.any_of
            return join([self._for(part, kind, wanted) for part in args])
        if op == "not":
            return self._for(args[0], kind, not wanted)
        if op == "lazy":
            return self._for(f.forced(formula), kind, wanted)
        if op == "kind":
            formula = TRUE if kind in args[0] else FALSE
        elif (args[0] if op == "size" else ABOUT.get(op, kind)) != kind:
            formula = TRUE
        elif op == "enum":
            values = [value for value in args[0].by_key.values() if f.kind_of(value) == kind]
            if not wanted and kind in ("object", "array"):
                return self._for(f.any_of(map(_spelt_out, values)), kind, False)
            formula = f.enum(values)
        return formula if wanted else f.negated(formula)

    def _search(self, kind: str, tests: Tests, clauses: list[_Clause], added: Formula) -> Found:
        """Builds a value from the single tests, and splits only on a choice that this value fails."""
        if added is FALSE:
            return None
        tests, clauses = dict(tests), list(clauses)
        if not _assume(added, tests, clauses):
            return None
        self.spend(1 + (len(tests) + len(clauses)) // 8)
        if listed := next((test for test, wanted in tests.items() if wanted and test.op == "enum"), None):
            rest = [test if wanted else f.negated(test) for test, wanted in tests.items()]
            whole = f.all_of([*rest, *map(f.any_of, clauses)])
            return next(((one,) for one in listed.args[0].by_key.values() if holds(whole, one) is not False), None)
        found = _BUILDERS[kind](tests, self)
        if not found:
            return None
        failed = [clause for clause in clauses if not any(holds(option, found[0]) for option in clause)]
        if not failed:
            return found
        chosen = min(failed, key=len)
        if len(failed) > 1:
            # One choice that is hopeless by itself saves trying it under every combination of the others.
            viable = {}
            for clause in failed:
                viable[clause] = tuple(option for option in clause if self._search(kind, tests, [], option))
                if not viable[clause]:
                    return None
            chosen = min(failed, key=lambda clause: len(viable[clause]))
        clauses.remove(chosen)
        options = viable[chosen] if len(failed) > 1 else chosen
        return next(filter(None, (self._search(kind, tests, clauses, option) for option in options)), None)


def _assume(formula: Formula, tests: Tests, clauses: list[_Clause]) -> bool:
    """Adds the formula, and all that follows at once. False if that is a contradiction."""
    todo = [formula]
    while todo:
        while todo:
            part = todo.pop()
            if part.op == "and":
                todo += reversed(part.args)
            elif part.op == "or":
                clauses.append(part.args)
            else:
                test, wanted = _signed(part)
                if tests.setdefault(test, wanted) != wanted:
                    return False
        waiting = []
        known = tags(test if wanted else f.negated(test) for test, wanted in tests.items()) if clauses else {}
        for clause in clauses:
            answers = [_decided(option, tests, known) for option in clause]
            if True not in answers:
                left = tuple(option for option, answer in zip(clause, answers, strict=True) if answer is None)
                if not left:
                    return False
                if len(left) == 1:
                    todo.append(left[0])
                else:
                    waiting.append(left)
        clauses[:] = dict.fromkeys(waiting)
    return True


def _signed(formula: Formula) -> tuple[Formula, bool]:
    return (formula.args[0], False) if formula.op == "not" else (formula, True)


def _decided(option: Formula, tests: Tests, known: dict[str, Values]) -> bool | None:
    if option.op == "and":
        return False if any(part.op != "or" and _decided(part, tests, known) is False for part in option.args) else None
    test, wanted = _signed(option)
    if test in tests:
        return tests[test] == wanted
    if test.op == "property" and test.args[0] in known:
        answer = _for_all(test.args[1], known[test.args[0]])
        return None if answer is None else answer == wanted
    return None


@lru_cache(maxsize=1 << 14)
def _for_all(formula: Formula, values: Values) -> bool | None:
    answers = {holds(formula, value) for value in values.by_key.values()}
    return answers.pop() if len(answers) == 1 else None


def _spelt_out(value: Any) -> Formula:
    """Equality with an object or an array, as tests on its parts."""
    kind = f.kind_of(value)
    if kind == "array":
        parts = [f.item(index, f.enum([inner])) for index, inner in enumerate(value)]
    else:
        parts = [part for name, inner in value.items() for part in (f.required(name), f.prop(name, f.enum([inner])))]
    return f.all_of([f.at_least(kind, len(value)), f.at_most(kind, len(value)), *parts])
