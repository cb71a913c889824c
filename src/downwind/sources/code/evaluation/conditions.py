"""Decides the tests that constants settle, and notes what the others tell about a message."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from downwind.sources.code.effects import Origin
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.shapes import Shape, state_of
from downwind.sources.code.evaluation.values import (
    FALSE,
    NONE,
    TOPIC,
    TRUE,
    Const,
    Items,
    Text,
    Unknown,
    Value,
    derived,
    flat,
    text_of,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

#: The keys that tell one type of event from another, the likeliest first.
TYPE_KEYS = (
    "event_type", "eventType", "event_name", "eventName", "event", "type", "detail-type", "message_type", "kind",
    "action",
)  # fmt: skip


class Test(Value):
    """Where it holds, or where it does not if it is `negated`, the event has one of these types and these fields."""

    def __init__(self, events: tuple[str, ...] = (), present: tuple[Origin, ...] = (), negated: bool = False) -> None:
        self.events, self.present, self.negated = events, present, negated


def truth(value: Value) -> bool | None:
    if isinstance(value, Const):
        return bool(value.value)
    return bool(value.text) if isinstance(value, Text) and value.text and not value.varies else None


def combined(op: str, parts: Sequence[Value]) -> Value:
    tests = [part for part in parts if isinstance(part, Test) and not part.negated]
    if op == "and" and tests:
        events = next((test.events for test in tests if test.events), ())
        return Test(events, tuple(one for test in tests for one in test.present))
    if op == "or" and len(tests) == len(parts) and all(test.events for test in tests):
        return Test(tuple(name for test in tests for name in test.events))
    # `x and x.id` is the last of them or nothing.
    return derived(parts) if truth(parts[-1]) is not None or isinstance(parts[-1], Test) else parts[-1]


def compare(ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
    if op == "not":
        (arg,) = args
        if isinstance(arg, Test):
            return Test(arg.events, arg.present, not arg.negated)
        known = truth(arg)
        return None if known is None else FALSE if known else TRUE
    if op not in ("==", "in"):
        return None
    left, right = args
    if op == "==" or isinstance(right, Items):
        needs.compared(ev, left, right)
        needs.compared(ev, right, left)
    if getattr(left, "varies", False) or (getattr(right, "varies", False) and not left.origins and left.label != TOPIC):
        return None if not (right.origins or right.label == TOPIC) else _equal(left, right)
    if op == "==":
        return _equal(left, right) or _equal(right, left)
    if isinstance(right, Items):
        names = [text_of(one) for one in flat([right])]
        if not right.exact or None in names:
            return None
        if (name := text_of(left)) is not None:
            return TRUE if name in names else FALSE
        return _narrowed(left, [name for name in names if name])
    if text_of(left) is not None and isinstance(right, Shape | Unknown):
        unseen = [one for one in state_of(ev, right, ev.here).rest if one.origins]
        at = left.place(ev.here) if isinstance(left, Text) else ev.here
        found = tuple(origin for one in unseen for origin in one.index(ev, left, at, "null").origins)
        return Test((), found) if found else None
    return None


def _equal(left: Value, right: Value) -> Value | None:
    if isinstance(left, Const) and isinstance(right, Const):
        return TRUE if left.value == right.value else FALSE
    if left is NONE and isinstance(right, Text | Shape | Items) and not (right.given or right.may_be_null):
        return FALSE
    name = text_of(left)
    if name is not None and text_of(right) is not None:
        return TRUE if name == text_of(right) else FALSE
    return None if name is None else _narrowed(right, [name])


def _narrowed(value: Value, names: list[str]) -> Test | None:
    if value.label == TOPIC:
        return Test(tuple(TOPIC + name for name in names))
    keys = (one.path[0] for one in value.origins if one.store.kind == "topic" and len(one.path) == 1)
    return Test(tuple(names)) if any(key in TYPE_KEYS for key in keys) else None
