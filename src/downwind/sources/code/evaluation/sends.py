"""Records what is sent and where it goes, and what is received. Framework modules call these."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from downwind.model import types
from downwind.model.place import BlindSpot, Place
from downwind.sources.code import caps
from downwind.sources.code.effects import BEHIND, EMITTED, Datum, Expected, Origin, Put, Store
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.conditions import TYPE_KEYS
from downwind.sources.code.evaluation.program import Emitter
from downwind.sources.code.evaluation.shapes import Shape, State, merged, state_of
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    TOPIC,
    UNSET,
    WHOLE,
    Args,
    Const,
    Either,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    distinct,
    either,
    flat,
    options,
    text_of,
    texts_of,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

_CONSTANTS = {bool: types.BOOLEAN, int: types.BIGINT, float: types.DOUBLE}


class Preset(Unknown):
    """A parameter whose default is a name. It stands if no caller is found."""

    def __init__(self, default: Value) -> None:
        super().__init__((), WHOLE)
        self.default = default


def is_preset(value: Value) -> bool:
    return bool(text_of(value))


class Writing:
    """Turns one value into what is written, noting how far it depends on the callers."""

    def __init__(self, ev: Evaluator) -> None:
        self.ev = ev
        self.wraps = False
        self._parts = 0

    def datum(self, value: Value, at: Place, outer: tuple[object, ...] = (), sure: bool = True) -> Datum:
        ev = self.ev
        self._parts += 1
        # A type that holds itself is spelt out once inside itself, as deeper levels only repeat that.
        kinds = [getattr(one, "cls", None) if getattr(one, "vague", False) else None for one in flat([value])]
        if any(kind and outer.count(kind) > 1 for kind in kinds):
            return Datum(at, sure=sure)
        choices = [one.plain(ev, at) for one in flat([value])]
        choices = list(flat(choices))
        shapes = [one for one in choices if isinstance(one, Shape)]
        others = [one for one in choices if not isinstance(one, Shape)]
        first, last = ev.span
        is_own = at.path == first.path and first.line <= at.line <= last.line
        self.wraps |= any((one.given == WHOLE and not one.type.known) or (one.given and is_own) for one in choices)
        origins = [origin for one in others for origin in one.origins]
        if not shapes or not (caps.NESTING.allows(len(outer) + 1) and caps.PARTS.allows(self._parts)):
            only = choices[0] if len(choices) == 1 else NOTHING
            form = (only.form if origins else only.form or text_of(only) or only.label)[:80]
            if not origins and text_of(only) is None and (names := _names_behind(choices)):
                form += BEHIND + " ".join(names)
            possible = value.options if isinstance(value, Either) else (value,)
            sure &= not any(one is NONE or one.optional for one in possible)
            kind = types.array_of(_type(only)) if isinstance(value, Items) else _type(only)
            return Datum(at, distinct(origins), None, False, sure, kind, form, constants=_constants(choices))
        state = merged([shape.state(ev) for shape in shapes])
        self.wraps |= any(one.given for one in state.rest)
        keys = tuple(
            (name, self.datum(slot.value, slot.at, (*outer, next(iter(kinds), None)), slot.sure))
            for name, slot in state.slots.items()
            if name and name[0] != "<"
        )
        origins += [origin for one in state.rest for origin in one.origins]
        is_open = bool(state.rest or others)
        if is_open and not keys and not state.lacks:
            return Datum(at, distinct(origins), None, False, sure)
        kind = types.array_of(types.JSON) if isinstance(value, Items) else types.JSON
        return Datum(at, distinct(origins), keys, is_open, sure, kind, "", (*state.lacks, *state.slots))


def _names_behind(values: list[Value]) -> list[str]:
    """The attributes, variables and functions that a value is made from."""
    found = list(values)
    for value in islice(found, 30):
        found += [one for one in value.parts if isinstance(one, Value)] if isinstance(value, Text) else value.behind
        found += value.items if isinstance(value, Items) else value.options if isinstance(value, Either) else ()
    return sorted({one.label for one in found[:30] if one.label.isidentifier()})


def _constants(choices: list[Value]) -> tuple[str | int | float, ...]:
    texts = [one.text for one in choices if isinstance(one, Text) and not one.varies]
    numbers = [one.value for one in choices if isinstance(one, Const) and not isinstance(one.value, bool)]
    return (
        *(text for text in texts if text is not None and len(text) < 200 and text.isprintable()),
        *(number for number in numbers if number is not None and abs(number) < 2**63),
    )


def _type(value: Value) -> types.Type:
    if isinstance(value, Const):
        return _CONSTANTS.get(type(value.value), types.UNKNOWN)
    return types.TEXT if isinstance(value, Text) else value.type


def names_of(ev: Evaluator, value: Value | None) -> tuple[list[str], bool]:
    """The names that a topic may have, a hole shown as `{}`, and whether that is all of them."""
    names, whole = [], True
    for one in flat([value]):
        if one.label == UNSET and isinstance(value, Either):
            continue  # a variable that nothing sets, beside its default
        one = one.default if isinstance(one, Preset) else one
        if isinstance(one, Text) and any(character.isalnum() for character in one.spelt("")):
            names.append(one.spelt())
        else:
            whole = False
    return list(dict.fromkeys(names)), whole and bool(names)


def _advice(ev: Evaluator, payload: bool) -> str:
    node = ev.stack[-1] if ev.stack else None
    owner = getattr(ev.scope.find(ev, "<function>"), "owner", None)
    params = [param.name for param in node.params[bool(owner and node.receives) :]] if node else []
    if node is None or not params or not payload:
        return " Name it with a constant, or give its variable a default or a value in `.env.example`."
    module = ev.scope.path.rpartition(".")[0].replace("/", ".")
    call = ".".join(filter(None, (module, owner.label if owner else "", node.name)))
    return f' Settle it in downwind.toml: [[emitters]] call = "{call}", payload = "{params[-1]}", asset = "kafka:NAME"'


def send(
    ev: Evaluator,
    system: str,
    topic: Value | None,
    payload: Value | None,
    at: Place,
    *,
    event: str = "",
    short: Callable[[str], str] = str,
    checked: bool = False,
) -> None:
    """`short` takes a topic's name out of a URL or a path."""
    if payload is NONE or payload is None:
        return  # a tombstone
    ev.deepen(fully=True)
    names, whole = names_of(ev, topic)
    names = [name for name in map(short, names) if name.strip("{}")]
    given = [one for one in flat([topic]) if one.given]
    if not (whole and names):
        reason = "the topic of this send is only known at run time." + _advice(ev, payload=True)
        ev.unsettled(ev.outermost or at, reason, *given)
    stores = [Store("topic", (f"{system}:{name}",)) for name in names]
    for store in stores:
        put(ev, store, payload, at, event=event, settled=not given, checked=checked)


def put(
    ev: Evaluator,
    store: Store,
    payload: Value,
    at: Place,
    *,
    event: str = "",
    settled: bool = True,
    checked: bool = False,
) -> None:
    """Each value that the payload may be is a message of its own."""
    ev.deepen(fully=True)
    for one in flat(choice.plain(ev, at) for choice in flat([payload])):
        writing = Writing(ev)
        state = one.state(ev) if isinstance(one, Shape) else State({}, (one,))
        value = writing.datum(one, one.at if isinstance(one, Shape) else at)
        kinds = (texts_of(state.slots[key].value) for key in TYPE_KEYS if key in state.slots)
        kind = event or next((names[0] for names in kinds if len(names) == 1), "")
        record = Put(store, value, at, kind, one.label if isinstance(one, Shape) else "", checked=checked)
        waits = not settled or one.given or any(part.given for part in state.rest)
        ev.effects.wraps |= writing.wraps or bool(waits)
        (ev.effects.open_puts if waits else ev.effects.puts).append(record)
        unseen = [part for part in state.rest if not any(origin.copies for origin in part.origins)]
        if unseen and text_of(one) is None:
            name = store.name[-1].rpartition(":")[2]
            what = "some fields" if state.slots else "the fields"
            reason = f"{what} that this sends to `{name}` are only known at run time."
            reason += "" if state.slots else _advice(ev, payload=True) if ev.outermost or waits else ""
            (ev.effects.open_spots if waits else ev.effects.blind_spots).append(
                BlindSpot(ev.outermost or at, reason, "dynamic")
            )


def write(ev: Evaluator, store: Store, row: State, at: Place) -> None:
    """Some columns of a table are given values."""
    value = Writing(ev).datum(Shape(ev, at, row), at)
    ev.effects.puts.append(Put(store, value, at, whole=False))


def receive(ev: Evaluator, system: str, topic: Value | None, at: Place, short: Callable[[str], str] = str) -> Value:
    """The body of a message from any of these topics."""
    ev.deepen(fully=True)
    names, whole = names_of(ev, topic)
    names = [name for name in map(short, names) if name.strip("{}")]
    given = [one for one in flat([topic]) if one.given]
    if not (whole and names):
        ev.unsettled(at, "the topic that this reads is only known at run time." + _advice(ev, payload=False), *given)
    ev.effects.wraps |= bool(given)
    names = [name for name in names if not (given and "{}" in name)]
    origins = tuple(Origin(Store("topic", (f"{system}:{name}",)), (), at, named=False) for name in names)
    for origin in origins:
        ev.read(origin, "rows")
    return Unknown(origins, DERIVED if given else 0)


def expect(ev: Evaluator, origin: Origin, spelt: str, takes: str, converts: str = "") -> None:
    """A decoder fails on a key of a message unless it holds one of these kinds of JSON."""
    if takes and origin.copies and origin.store.kind == "topic":
        events = tuple(one for one in ev.events if TOPIC not in one)
        ev.effects.expected.append(Expected(origin, spelt, tuple(takes.split()), tuple(converts.split()), events))


def emit(ev: Evaluator, emitter: Emitter, target: Value, receiver: Value, args: Args) -> bool:
    """Record a call of a configured sender, if `target` is that one."""
    wanted = emitter.call.split(".")
    for one in options(target):
        if isinstance(one, Function):
            path, owner, name = one.id.rsplit(":", 2)
            known = [*path.rpartition(".")[0].removesuffix("/__init__").split("/"), *filter(None, [owner]), name]
            # It may be named by the package that exports it, or by an instance of its class.
            steps = iter(known)
            if not all(part in steps for part in wanted) and wanted[:-2] != known[-len(wanted) : -2]:
                continue
            values = ev.bound(one, args).names
        elif (isinstance(one, Outside) and f".{one.name.replace('()', '')}".endswith("." + emitter.call)) or (
            isinstance(one, Unknown) and (len(wanted) == 1 or receiver.label.lower() == wanted[-2].lower())
        ):
            values = _by_guess(emitter, args)
        else:
            continue
        ev.effects.followed += [f"emitter {emitter.call}", *([one.id] if isinstance(one, Function) else [])]
        _emitted(ev, emitter, values, args.at)
        return True
    return False


def _by_guess(emitter: Emitter, args: Args) -> dict[str, Value]:
    """Without its signature, the topic is taken to come first and the payload to be the last object."""
    objects = [one for one in args.plain if any(isinstance(choice, Shape) for choice in options(one))]
    guessed = {emitter.payload: (objects or args.plain or [NOTHING])[-1]}
    return {emitter.asset_from or "": args.plain[0] if args.plain else NOTHING, **guessed, **args.named}


def _emitted(ev: Evaluator, emitter: Emitter, values: dict[str, Value], at: Place) -> None:
    for name in filter(None, (emitter.payload, emitter.asset_from)):
        if name not in values:
            ev.blind(at, f"`{emitter.call}` has no parameter `{name}`. Correct [[emitters]] in downwind.toml")
            return
    payload = values[emitter.payload]
    event = next((found for key in (*TYPE_KEYS, "name") if (found := text_of(values.get(key)))), "")
    if emitter.asset is None:
        send(ev, "kafka", values[emitter.asset_from or ""], payload, at, event=event)
    elif ":" in emitter.asset:
        put(ev, Store("topic", (emitter.asset,)), payload, at, event=event)
    else:
        put(ev, Store("table", tuple(emitter.asset.split(".")), EMITTED), payload, at, event=event)


def encoded(ev: Evaluator, value: Value, at: Place) -> Value:
    """A value as it is when it is serialised. Later changes to it do not reach the result."""
    choices = []
    for one in options(value):
        plain = one.plain(ev, at)
        if isinstance(plain, Shape):
            copy = Shape(ev, plain.at, state_of(ev, plain, at), plain.label)
            copy.given = plain.given
            plain = copy
        choices.append(plain)
    return either(choices) if choices else value
