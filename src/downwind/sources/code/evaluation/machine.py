"""The state of one evaluation: its heap, its budget, and what it has found."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.model.assets import Use
from downwind.model.place import BlindSpot, Cause, Place
from downwind.sources.code.effects import Doubt, Effects, Origin, Read, Store
from downwind.sources.code.evaluation.program import Program, Scope
from downwind.sources.code.evaluation.shapes import Shape, State, merged
from downwind.sources.code.evaluation.values import TOPIC, Value, either

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.watch import Watch

#: Steps for one function with all that it calls.
BUDGET = 150_000


class Exhausted(Exception):
    """The budget is spent."""


class Deepen(Exception):
    """A function that was only skimmed turns out to need following in depth."""


class Machine:
    def __init__(self, program: Program, *, deep: bool = True, wrappers: Mapping[str, Sequence[str]] = {}) -> None:
        self.program, self.language = program, program.language
        #: Whether every call is followed, or only those that are handed data.
        self.deep = deep
        #: The functions whose callers decide what they send or read, by their last names.
        self.wrappers = wrappers
        self.effects = Effects()
        self.heap: dict[Shape, State] = {}
        self.prepared: set[tuple[Shape, str]] = set()
        self.steps, self.limit = 0, BUDGET
        self.in_unknown_loop = False
        #: How many tests constants have settled.
        self.decided = 0
        #: The value in hand is only one of several that it may be.
        self.choosing = False
        #: It is working out the keys of an intersection of types.
        self.intersecting = False
        #: The rows that each cursor holds, and the frames that SQL may name as tables.
        self.results: dict[Value, Value] = {}
        self.statements: dict[object, Value] = {}
        self.views: dict[str, Value] = {}
        #: It is reading a migration, where every call counts and only definitions are kept.
        self.migrating = False
        #: What that migration is handed to change the database with.
        self.handle: Value | None = None
        #: It is working out a model, and must not look into other models, which lead back to this one.
        self.declaring = False
        #: How many evaluations wait on this one to learn which rows a function or a variable holds.
        self.waiting = 0
        #: It may be started again, in depth.
        self.skimming = not deep
        #: No message has turned up so far, so a call whose signature shows that it makes no string is not followed.
        self.narrow = False
        #: The types that the event in hand is known to have.
        self.events: tuple[str, ...] = ()
        #: The fields that a test has shown to be there.
        self.guarded: tuple[Origin, ...] = ()
        #: The fields whose type the code has asked for, and so may be any.
        self.inspected: set[tuple[Store, tuple[str, ...]]] = set()
        self.here = program.settings.root
        #: The lines of the function where evaluation began, the call in it that is being followed, and whether
        #: subclasses may give it another meaning.
        self.span = (self.here, self.here)
        self.outermost: Place | None = None
        self.in_method = False
        #: It is looking for the uses of a few names.
        self.watch: Watch | None = None
        self._clock = 0

    def place(self, path: str, line: int) -> Place:
        return Place(self.here.repo, path, line, self.here.foreign)

    def tick(self) -> int:
        self._clock += 1
        return self._clock

    def settle(self) -> None:
        """Fix the objects that this evaluation made, so that others can share them."""
        for shape, state in self.heap.items():
            if shape.owner is self:
                shape.first = state
                getattr(shape, "instance", shape).first = state

    def read(self, origin: Origin, use: Use = "named", doubt: Doubt = "") -> None:
        if self.guarded and any((one.store, one.path) == (origin.store, origin.path) for one in self.guarded):
            origin = replace(origin, effect="null")
        events = tuple(one for one in self.events if TOPIC not in one) if origin.store.kind == "topic" else ()
        self.effects.reads.append(Read(origin, use, (), events, doubt))

    def rules_out(self, origin: Origin) -> bool:
        """Whether a test has shown that the message in hand is from another topic."""
        topics = [one.removeprefix(TOPIC) for one in self.events if TOPIC in one]
        return bool(topics) and origin.store.kind == "topic" and origin.store.name[0].partition(":")[2] not in topics

    def used_as(self, use: Use, start: int) -> None:
        """The reads from `start` on decide which rows there are."""
        reads = self.effects.reads
        reads[start:] = [replace(one, use=use) if one.use == "named" else one for one in reads[start:]]

    def deepen(self, *, fully: bool = False) -> None:
        """SQL is run here, so calls count that may build it. Where a message is sent or received, all count `fully`."""
        if self.skimming or (fully and self.narrow):
            raise Deepen(fully)

    def blind(self, at: Place, reason: str, cause: Cause = "dynamic", hides: Sequence[str] = ()) -> None:
        self.effects.blind_spots.append(BlindSpot(at, reason, cause, tuple(hides)))

    def unsettled(self, at: Place, reason: str, *unknown: Value) -> None:
        """A blind spot, unless the callers or subclasses of this function turn out to know the answer."""
        if (self.in_method and self.outermost is None) or any(value.given for value in unknown):
            self.effects.wraps = True
            self.effects.open_spots.append(BlindSpot(at, reason, "dynamic"))
        else:
            self.blind(at, reason)

    def stand_in(self, marks: Sequence[int]) -> None:
        """The reads between each mark and the next are alternatives, so that any of them will do."""
        reads = self.effects.reads
        if len(reads) - marks[0] < 2 or len(reads) - marks[0] > 12:
            return
        groups = [range(start, end) for start, end in zip(marks, (*marks[1:], len(reads)), strict=True)]
        for group in groups:
            others = [reads[at].origin for other in groups if other is not group for at in other]
            for at in group:
                read = reads[at]
                own = read.origin
                beside = [one for one in others if one.store == own.store and one.path != own.path]
                if beside and own.store.kind == "topic":
                    # A fallback is only reached when what comes before it is missing.
                    own = own if group is groups[0] else replace(own, effect="null")
                    reads[at] = replace(read, origin=own, beside=(*read.beside, *beside))

    def branches(self, scope: Scope, arms: Sequence[Callable[[], str]]) -> str:
        """Run each arm from the same state, and join those that go on. Each says how it left, or nothing."""
        names, heap, start = scope.names, self.heap, self._clock
        events, guarded = self.events, self.guarded
        ends = []
        try:
            for arm in arms:
                scope.names, self.heap = dict(names), dict(heap)
                ends.append((arm(), scope.names, self.heap, self.events))
                self.events, self.guarded = events, guarded
        finally:
            scope.names, self.heap = names, heap
        going = [end for end in ends if not end[0]]
        looping = [end for end in ends if end[0] == "loop"]
        kept = going or looping or ends
        scope.names = _joined_names([end[1] for end in kept])
        # What an arm did to an object before it returned is seen by the caller.
        lasting = [end for end in ends if end[0] != "raise"] or ends
        self.heap = self._joined_heaps([end[2] for end in lasting], start)
        self.events = going[0][3] if len(going) == 1 else events
        return "" if going else "loop" if looping else lasting[0][0]

    def _joined_heaps(self, heaps: list[dict[Shape, State]], start: int) -> dict[Shape, State]:
        result = heaps[0]
        for other in heaps[1:]:
            self.steps += len(other) // 8
            for shape in (*other, *(one for one in result if one not in other)):
                mine, theirs = result.get(shape), other.get(shape)
                if mine is not theirs:
                    is_new = shape.owner is self and shape.born > start
                    states = [state or shape.first for state in (mine, theirs) if state or not is_new]
                    result[shape] = merged(states)
        return result


def _joined_names(tables: list[dict[str, Value]]) -> dict[str, Value]:
    result = tables[0]
    for other in tables[1:]:
        for name, value in other.items():
            mine = result.get(name)
            if mine is not value:
                result[name] = value if mine is None else either([mine, value])
    return result
