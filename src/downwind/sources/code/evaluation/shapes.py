"""Objects and dictionaries. What they hold lives in the evaluator's heap, so that each branch sees its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Const,
    Unknown,
    Value,
    derived,
    either,
    options,
    texts_of,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator


class Slot(NamedTuple):
    value: Value
    at: Place
    sure: bool = True


class State(NamedTuple):
    """`rest` is where its unseen keys come from, less those that it `lacks`. It is open if there is any."""

    slots: dict[str, Slot]
    rest: tuple[Value, ...] = ()
    lacks: tuple[str, ...] = ()


class Shape(Value):
    def __init__(self, ev: Evaluator, at: Place, state: State | None = None, label: str = "") -> None:
        self.at, self.owner, self.born = at, ev, ev.tick()
        self.first = state or State({})
        self.may_be_null = bool(self.first.rest)
        #: The name of the class that it was made from.
        self.label = label

    def state(self, ev: Evaluator) -> State:
        return ev.heap.get(self, self.first)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        state = self.state(ev)
        names = keys_of(key)
        if not names:
            others = [one.index(ev, key, at, effect) for one in state.rest]
            return either([*(slot.value for slot in state.slots.values()), *others] or [NOTHING])
        found = []
        for name in names:
            slot = state.slots.get(name)
            found += [slot.value] if slot else []
            if not (slot and slot.sure) and name not in state.lacks:
                found += [one.index(ev, key, at, effect) for one in state.rest]
        return either(found) if found else NONE if effect == "null" else NOTHING

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        state = self.state(ev)
        if name in state.slots:
            return state.slots[name].value
        return either([one.attr(ev, name, at) for one in state.rest] or [NOTHING])

    def each(self, ev: Evaluator, at: Place) -> Value:
        # What was parsed from a message may as well be a list, and arrays are transparent.
        state = self.state(ev)
        return self if state.rest and not state.slots else NOTHING

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        names = keys_of(key)
        for name in names:
            self.set(ev, name, Slot(value, at, len(names) == 1))
        if not names:
            self.spill(ev, key.source if isinstance(key, KeyOf) else derived([key, value]))

    def set(self, ev: Evaluator, name: str, slot: Slot) -> None:
        state = self.state(ev)
        if caps.KEYS.allows(len(state.slots) + 1):
            ev.heap[self] = State({**state.slots, name: _over(state.slots.get(name), slot)}, state.rest, state.lacks)
        else:
            self.spill(ev, NOTHING)

    def spill(self, ev: Evaluator, value: Value) -> None:
        """It may now have keys that we do not see."""
        state = self.state(ev)
        if value not in state.rest:
            ev.heap[self] = state._replace(rest=unseen((*state.rest, value)))

    def remove(self, ev: Evaluator, name: str) -> None:
        state = self.state(ev)
        slots = {key: slot for key, slot in state.slots.items() if key != name}
        ev.heap[self] = State(slots, state.rest, (*state.lacks, name) if state.rest else ())

    def pour(self, ev: Evaluator, value: Value, at: Place) -> None:
        """Take in the entries of another object."""
        ev.heap[self] = poured(self.state(ev), state_of(ev, value, at))

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        if op != "|":
            return None
        return Shape(ev, self.at, poured(state_of(ev, args[0], self.at), state_of(ev, args[1], self.at)))


class KeyOf(Value):
    """Any key of an object whose keys we do not see. Putting it in another object copies that one."""

    def __init__(self, source: Value) -> None:
        self.source, self.given = source, source.given


def keys_of(key: Value) -> list[str]:
    return [str(key.value)] if isinstance(key, Const) and type(key.value) is int else texts_of(key)


def _over(old: Slot | None, new: Slot) -> Slot:
    return new if new.sure or old is None else Slot(either([old.value, new.value]), old.at, old.sure)


def unseen(sources: Sequence[Value]) -> tuple[Value, ...]:
    """Where an object's other keys come from. Unknowns of which the same is known are as good as one."""
    kept = {(one.origins, one.given) if type(one) is Unknown else one: one for one in reversed(sources)}
    return tuple(caps.SPREADS.cut([*reversed(kept.values())]))


def poured(under: State, over: State) -> State:
    slots = dict(under.slots)
    for name, slot in over.slots.items():
        slots[name] = _over(slots.get(name), slot)
    return State(slots, unseen((*under.rest, *over.rest)), (*under.lacks, *over.lacks))


def state_of(ev: Evaluator, value: Value, at: Place) -> State:
    """The entries of anything that is used as an object."""
    states = []
    for one in options(value):
        one = one.plain(ev, at)
        states.append(one.state(ev) if isinstance(one, Shape) else State({}, (one,)))
    return merged(states) if states else State({})


def merged(states: Sequence[State]) -> State:
    """An object that is in one of these states."""
    if len(states) == 1:
        return states[0]
    slots = {}
    for name in dict.fromkeys(name for state in states for name in state.slots):
        having = [state.slots[name] for state in states if name in state.slots]
        sure = len(having) == len(states) and all(slot.sure for slot in having)
        same = all(slot.value is having[0].value for slot in having)
        slots[name] = Slot(having[0].value if same else either([slot.value for slot in having]), having[0].at, sure)
    rest = unseen([one for state in states for one in state.rest])
    lacks = [name for state in states for name in state.lacks]
    return State(slots, rest, tuple(n for n in dict.fromkeys(lacks) if all(n in s.lacks for s in states if s.rest)))


def opened(ev: Evaluator, value: Value, at: Place) -> Value:
    """A copy that can be changed, as parsing makes."""
    if isinstance(value, Shape) or (isinstance(value, Unknown) and value.origins):
        return Shape(ev, at, state_of(ev, value, at), value.label if isinstance(value, Shape) else "")
    return value


def contents(ev: Evaluator, value: Value, depth: int = 0) -> list[Value]:
    """The values inside a value, near its surface."""
    inner: Sequence[Value]
    if isinstance(value, Shape):
        state = value.state(ev)
        inner = [*(slot.value for slot in state.slots.values()), *state.rest]
    else:
        inner = getattr(value, "items", None) or getattr(value, "options", None) or ()
    if not inner or depth > 2:
        return [value]
    return [value, *(found for one in dict.fromkeys(inner) for found in contents(ev, one, depth + 1))]


def is_live(ev: Evaluator, values: Sequence[Value]) -> bool:
    return any(one.live for value in values for one in contents(ev, value))
