"""Records to messages and back, by the names that each language gives their fields."""

from msgspec.structs import replace

from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.effects import Origin
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.machine import Exhausted
from downwind.sources.code.evaluation.rows import Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, opened, poured, state_of
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    either,
    options,
)
from downwind.sources.code.typed.hints import Hint, example, language, with_type
from downwind.sources.code.typed.records import Record, members


def serialised(ev: Evaluator, value: Value, at: Place) -> Value:
    """As JSON. Where nothing is being followed, that would only read every field for nothing."""
    return sends.encoded(ev, value, at) if ev.deep else value


def encode(ev: Evaluator, record: Record, codec: str, depth: int = 0) -> Shape:
    cls, own = record.cls, language(ev)
    declared, state = members(ev, cls), State({})
    wires = own.wires(ev, cls, codec)
    ev.steps += len(wires)
    if ev.steps > ev.limit:
        raise Exhausted
    links = [name for one in record.sources(ev) if isinstance(one.data, Row) for name in one.data.entity.links]
    for name, wire in wires.items():
        if not wire.written:
            continue
        at = wire.at
        if name in links:  # rows refer to each other in circles
            value: Value = Unknown(label=wire.name)
        else:
            value = record.method(ev, wire.getter, Args(at)) if wire.getter else record.attr(ev, name, at)
        if wire.inline:
            state = poured(state, state_of(ev, value, at))
            continue
        if name in declared and not wire.getter:
            value = _typed(ev, value, declared[name].hint(ev, record.bound), wire.name, wire.custom)
        if codec != "json":
            value = _nested(ev, value, codec, depth + 1)
        state.slots[wire.name] = Slot(value, at, wire.sure)
    unseen = (NOTHING,) if cls.damaged or own.has_unseen_fields(ev, cls) else ()
    shape = Shape(ev, record.at, State(state.slots, (*state.rest, *record.state(ev).rest, *unseen)), record.label)
    shape.given = record.given
    return shape


def _typed(ev: Evaluator, value: Value, hint: Hint, name: str, custom: bool) -> Value:
    """What is sent has the field's type, whatever it was given. How the field is spelt in code is no part of it."""
    if custom:
        return derived([value], name)
    if isinstance(value, Unknown | Outside) and not value.origins:
        return with_type(Unknown((), value.given, name, value.form, value.type), hint)
    if value is NONE:
        return either([NONE, example(ev, hint, Unknown(label=name))])
    is_scalar = all(isinstance(one, Unknown | Outside | Const) for one in options(value))
    return with_type(value, hint) if is_scalar or (isinstance(value, Text) and hint.type.kind != "text") else value


def _nested(ev: Evaluator, value: Value, codec: str, depth: int) -> Value:
    if isinstance(value, Items):
        return Items([_nested(ev, one, codec, depth) for one in caps.ITEMS.cut(value.items)], value.exact)
    found = [
        (encode(ev, one, codec, depth) if caps.NESTING.allows(depth) else NOTHING) if isinstance(one, Record) else one
        for one in options(value)
    ]
    return either(found) if found else value


def decode(ev: Evaluator, hint: Hint, data: Value, at: Place, codec: str = "json") -> Value:
    """A value of a type, as a library parses it from `data`."""
    if not (hint.cls or isinstance(hint.element.core, Outside) or hint.type.kind == "text"):
        return either([opened(ev, one, at) for one in options(data)]) if hint.how != "list" else data
    if hint.how == "list":
        return Items([decode(ev, hint.args[0], data.each(ev, at), at, codec)], False, ev)
    if not isinstance(hint.core, Class) or hint.type.known:
        return example(ev, hint, data, codec) if isinstance(hint.core, Outside) and data.origins else data
    return fill(ev, Record(ev, hint, True, data.given), data, codec)


def fill(ev: Evaluator, record: Record, data: Value, codec: str) -> Record:
    """A decoder looks at every declared field, used or not."""
    record.load(ev, data, codec)
    source = record.sources(ev)[0]
    for origin in source.origins if codec.startswith("json") and not isinstance(data, Row) else ():
        if origin.copies and origin.store.kind == "topic" and not ev.rules_out(origin) and _is_whole(ev, data, origin):
            _expect(ev, record.cls, record.bound, origin, codec, ())
    return record


def _is_whole(ev: Evaluator, data: Value, origin: Origin) -> bool:
    """Whether `data` is that part of a message, and no object that was built around it."""
    holders = [
        one for choice in options(data) for one in (choice.state(ev).rest if isinstance(choice, Shape) else [choice])
    ]
    return any(origin in one.origins for one in holders)


def _expect(
    ev: Evaluator, cls: Class, bound: dict[str, Hint], origin: Origin, codec: str, outer: tuple[Class, ...]
) -> None:
    own, declared = language(ev), members(ev, cls)
    for name, wire in own.wires(ev, cls, codec).items():
        if name not in declared or wire.custom or wire.inline:
            continue
        hint = declared[name].hint(ev, bound)
        for key in wire.reads:
            inner = replace(origin, path=(*origin.path, key), at=wire.at, named=True, effect="fails")
            if wire.required and len(wire.reads) == 1:
                ev.read(inner)
            sends.expect(ev, inner, hint.name or str(hint.type), *own.takes(hint))
            if (
                hint.cls
                and hint.cls is not cls
                and not hint.element.type.known
                and hint.cls not in outer
                and caps.NESTING.allows(len(outer) + 1)
            ):
                _expect(
                    ev,
                    hint.cls,
                    dict(zip(hint.cls.node.generics, hint.element.args, strict=False)),
                    inner,
                    codec,
                    (*outer, cls),
                )
