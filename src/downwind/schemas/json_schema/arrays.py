"""Builds an array that passes a set of tests."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.formula import Formula
from downwind.schemas.json_schema.search import Found, Search, Tests, size_range

_LONGEST = 200_000
_Counts = tuple[int, ...]


def build(tests: Tests, search: Search) -> Found:
    return _Builder(tests, search).build()


class _Builder:
    def __init__(self, tests: Tests, search: Search) -> None:
        self.search = search
        self.least, self.most = size_range(tests)
        self.unique = tests.get(f.make("unique"))
        self.at: dict[int, list[Formula]] = defaultdict(list)
        self.every: list[tuple[int, Formula]] = []
        #: A first index, a formula, a number, and whether at least or fewer than that many items must fit.
        self.counters: list[tuple[int, Formula, int, bool]] = []
        for test, wanted in tests.items():
            if test.op == "item":
                self.at[test.args[0]].append(test.args[1] if wanted else f.negated(test.args[1]))
                self.least = self.least if wanted else max(self.least, test.args[0] + 1)
            elif test.op == "count" and not wanted and test.args[2] == 1:
                self.every.append((test.args[0], f.negated(test.args[1])))
            elif test.op == "count":
                self.counters.append((test.args[0], test.args[1], test.args[2], wanted))
        if self.unique is False:
            self.least = max(self.least, 2)
        #: From this index on, all places are alike.
        firsts = [rule[0] for rule in self.every] + [counter[0] for counter in self.counters]
        self.tail = max([0, *(index + 1 for index in self.at), *firsts])

    def build(self) -> Found:
        if self.most is not None and self.least > self.most:
            return None
        goals = self.layout() if self.counters else self.plain(min(self.least, _LONGEST))
        if goals is None:
            return None
        if self.unique is None:
            return (self.values(goals),)
        return self.distinct(goals) if self.unique else self.doubled(goals)

    def goal(self, index: int) -> Formula:
        return f.all_of([*self.at.get(index, ()), *(rule for first, rule in self.every if index >= first)])

    def plain(self, length: int) -> list[Formula] | None:
        goals = [self.goal(index) for index in range(min(length, self.tail + 1))]
        return goals + goals[-1:] * (length - len(goals)) if all(map(self.search.find, goals)) else None

    def values(self, goals: list[Formula]) -> list[Any]:
        found = {goal: self.search.find(goal) or (None,) for goal in dict.fromkeys(goals)}
        return [found[goal][0] for goal in goals]

    def layout(self) -> list[Formula] | None:
        """A goal for each place of a shortest array in which the counts come out right."""
        start = (0,) * len(self.counters)
        queue: deque[tuple[list[Formula], _Counts]] = deque([([], start)])
        seen = {(0, start)}
        while queue:
            goals, counts = queue.popleft()
            short = any(wanted and have < n for have, (_, _, n, wanted) in zip(counts, self.counters, strict=True))
            if not short and len(goals) >= self.least:
                return goals
            if self.most is None or len(goals) < self.most:
                for goal, after in self.choices(len(goals), self.goal(len(goals)), counts, 0):
                    state = (min(len(goals) + 1, max(self.least, self.tail)), after)
                    if state not in seen:
                        seen.add(state)
                        queue.append(([*goals, goal], after))
        return None

    def choices(self, index: int, goal: Formula, counts: _Counts, which: int) -> Iterator[tuple[Formula, _Counts]]:
        self.search.spend()
        if not self.search.find(goal):
            return
        if which == len(counts):
            yield goal, counts
            return
        first, fits, number, wanted = self.counters[which]
        more = (*counts[:which], counts[which] + 1, *counts[which + 1 :])
        if index < first or (wanted and counts[which] >= number):
            yield from self.choices(index, goal, counts, which + 1)
        elif wanted:
            yield from self.choices(index, f.all_of((goal, fits)), more, which + 1)
            yield from self.choices(index, goal, counts, which + 1)
        else:
            yield from self.choices(index, f.all_of((goal, f.negated(fits))), counts, which + 1)
            if more[which] < number:
                yield from self.choices(index, goal, more, which + 1)

    def distinct(self, goals: list[Formula]) -> Found:
        """A matching of places to values. A place with as many values as there are places can always be served."""
        options = {goal: self.several(goal, len(goals)) for goal in dict.fromkeys(goals)}
        owner: dict[object, int] = {}
        values = self.values(goals)

        def place(index: int, tried: set[object]) -> bool:
            for key, value in sorted(options[goals[index]].items(), key=lambda option: option[0] in owner):
                if key not in tried:
                    tried.add(key)
                    if key not in owner or place(owner[key], tried):
                        owner[key], values[index] = index, value
                        return True
            return False

        if all(place(index, set()) for index in range(len(goals))):
            return (values,)
        # Another layout of the counted items might do, unless one count alone asks for too many values.
        for first, fits, number, wanted in self.counters:
            anywhere = f.any_of(self.goal(index) for index in range(first, self.tail + 1))
            if wanted and len(self.several(f.all_of((anywhere, fits)), number)) < number:
                return None
        bare = _Builder({}, self.search)
        return (values,) if self.counters and bare.distinct(self.plain(self.least) or []) else None

    def several(self, goal: Formula, most: int) -> dict[object, Any]:
        values: list[Any] = []
        while len(values) < most and (found := self.search.find(goal, f.negated(f.enum(values)))):
            self.search.spend(1 + len(values) // 8)
            values.append(found[0])
        # A guess may repeat itself, and must not count as proof that the values have run out.
        keys = [f.key_of(value) for value in values]
        return dict(zip(keys if len(set(keys)) == len(keys) else [object() for _ in keys], values, strict=True))

    def doubled(self, goals: list[Formula]) -> Found:
        for length in range(len(goals), max(len(goals), self.tail + 2) + 1):
            if self.most is not None and length > self.most:
                break
            longer = [*goals, *map(self.goal, range(len(goals), length))]
            if not all(map(self.search.find, longer[len(goals) :])):
                break
            for one, other in combinations(range(min(length, self.tail + 2 + len(self.counters))), 2):
                if self.search.find(longer[one], longer[other]):
                    longer[one] = longer[other] = f.all_of((longer[one], longer[other]))
                    return (self.values(longer),)
        if self.counters and (self.most is None or len(goals) < self.most) and self.search.find(self.goal(len(goals))):
            return (self.values([*goals, goals[-1]]),)
        return (self.values(goals),) if self.counters else None
