"""Builds an object that passes a set of tests."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.formula import Formula
from downwind.schemas.json_schema.search import Found, Search, Tests, size_range

_STRING = f.kind("string")


class _Slot(NamedTuple):
    """A key: the sets of keys that it is in, or may be in, and what its value must fit."""

    sets: frozenset[Formula]
    value: Formula


def build(tests: Tests, search: Search) -> Found:
    return _Builder(tests, search).build()


class _Builder:
    def __init__(self, tests: Tests, search: Search) -> None:
        self.search = search
        self.least, self.most = size_range(tests)
        self.named: dict[str, list[Formula]] = defaultdict(list)
        self.required: dict[str, None] = {}
        #: Pairs of formulas for keys and values: those that every entry obeys, and those that some entry must meet.
        self.every: list[tuple[Formula, Formula]] = []
        self.some: list[tuple[Formula, Formula]] = []
        for test, wanted in tests.items():
            if test.op == "property":
                self.named[test.args[0]].append(test.args[1] if wanted else f.negated(test.args[1]))
                if not wanted:
                    self.required[test.args[0]] = None
            elif test.op == "each" and wanted:
                self.every.append(test.args)
            elif test.op == "each":
                self.some.append((test.args[0], f.negated(test.args[1])))
        self.sets = list(dict.fromkeys(keys for keys, _ in (*self.every, *self.some)))

    def build(self) -> Found:
        if self.most is not None and max(self.least, len(self.required)) > self.most:
            return None
        slots = {}
        # The test that was added last is the likeliest to fail.
        for name in reversed(self.required):
            slots[name] = self.slot(name)
            if not self.search.find(slots[name].value):
                return None
        if len(self.some) > 1 and not all(any(self.places(slots, *need)) for need in self.some):
            return None
        return self.meet({name: slots[name] for name in self.required}, 0)

    def slot(self, name: str) -> _Slot:
        answers = {keys: holds(keys, name) for keys in self.sets}
        rules = [value for keys, value in self.every if answers[keys]]
        sets = frozenset(keys for keys, answer in answers.items() if answer is not False)
        return _Slot(sets, f.all_of([*self.named.get(name, ()), *rules]))

    def meet(self, slots: dict[str, _Slot], index: int) -> Found:
        if index == len(self.some):
            return self.fill(slots)
        for name, slot in self.places(slots, *self.some[index]):
            if found := self.meet({**slots, name: slot}, index + 1):
                return found
        return None

    def places(self, slots: dict[str, _Slot], keys: Formula, value: Formula) -> Iterator[tuple[str, _Slot]]:
        """Each entry, present or new, that can have such a key and such a value."""
        room = self.most is None or len(slots) < self.most
        for name in dict.fromkeys((*slots, *self.named)) if room else slots:
            if name in slots or holds(keys, name) is not False:
                slot = slots.get(name) or self.slot(name)
                if keys in slot.sets and self.search.find(slot.value, value):
                    yield name, _Slot(slot.sets, f.all_of((slot.value, value)))
        if room:
            yield from self.fresh(slots, keys, value)

    def fresh(self, slots: dict[str, _Slot], keys: Formula, value: Formula) -> Iterator[tuple[str, _Slot]]:
        """One new key for each way of being inside and outside of the sets of keys."""

        def split(key: Formula, slot: _Slot, index: int) -> Iterator[tuple[str, _Slot]]:
            self.search.spend()
            name = self.search.find(slot.value) and self.search.find(key)
            if name and index == len(self.sets):
                yield name[0], slot
            elif name:
                one = self.sets[index]
                rules = [rule for those, rule in self.every if those is one]
                yield from split(f.all_of((key, f.negated(one))), slot, index + 1)
                yield from split(
                    f.all_of((key, one)), _Slot(slot.sets | {one}, f.all_of((slot.value, *rules))), index + 1
                )

        unused = f.negated(f.enum([*self.named, *slots]))
        return split(f.all_of((_STRING, keys, unused)), _Slot(frozenset(), value), 0)

    def fill(self, slots: dict[str, _Slot]) -> Found:
        slots = dict(slots)
        for name in self.named if len(slots) < self.least else ():
            if len(slots) < self.least and name not in slots and self.search.find(self.slot(name).value):
                slots[name] = self.slot(name)
        for _ in range(self.least - len(slots)):
            self.search.spend(len(slots))
            entry = next(self.fresh(slots, f.TRUE, f.TRUE), None)
            if entry is None:
                return None
            slots[entry[0]] = entry[1]
        values = {name: self.search.find(slot.value) for name, slot in slots.items()}
        return ({name: found[0] for name, found in values.items() if found},)
