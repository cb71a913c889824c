"""JavaScript's built-in objects, and where settings come from."""

from downwind.model import types
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, opened, state_of
from downwind.sources.code.evaluation.values import (
    FALSE,
    NOTHING,
    TRUE,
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
    text_of,
)
from downwind.sources.code.libraries.strings import variable
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.collections import entries, is_callable
from downwind.sources.code.typed.records import Record
from downwind.sources.code.typescript.hooks import NUMBER, calls, methods

_CONVERTS = {
    "Number": NUMBER,
    "parseInt": types.BIGINT,
    "parseFloat": types.DOUBLE,
    "Boolean": types.BOOLEAN,
    "Date": types.TIMESTAMPTZ,
}


@calls("js", "stringify")
def _stringify(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return codecs.serialised(ev, args.first, args.at)


@calls("js", "parse structuredClone")
def _parse(ev: Evaluator, callee: Outside, args: Args) -> Value:
    found = [one for one in options(args.first) if one.origins or not isinstance(one, Text)]
    return either([opened(ev, one, args.at) for one in found])


@calls("js", "from freeze resolve all allSettled decode encode")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first


@calls("js", " ".join(("String", *_CONVERTS)))
def _convert(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value = args.first
    if callee.label == "String" and (isinstance(value, Text | Shape) or ev.holds_message(args)):
        return value
    return Unknown(value.origins, min(value.given, 1), value.label, value.form, _CONVERTS.get(callee.label, types.TEXT))


@methods("toISOString toFixed")
def _formatted(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
    return derived([receiver], receiver.label, kind=types.TEXT)


@calls("js", "assign")
def _assign(ev: Evaluator, callee: Outside, args: Args) -> Value:
    target = args.first if isinstance(args.first, Shape) else Shape(ev, args.at, state_of(ev, args.first, args.at))
    for source in args.plain[1:]:
        target.pour(ev, source, args.at)
    return target


@calls("js", "entries keys values")
def _entries(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if not args.plain:
        return None
    pairs = entries(
        ev, args.first.plain(ev, args.at) if isinstance(args.first, Record) else opened(ev, args.first, args.at)
    )
    if callee.label == "entries" or not isinstance(pairs, Items):
        return pairs
    return Items([one.index(ev, Const(int(callee.label == "values")), args.at) for one in pairs.items], pairs.exact)


@calls("js", "Map fromEntries")
def _from_entries(ev: Evaluator, callee: Outside, args: Args) -> Value:
    shape, pairs = Shape(ev, args.at), args.first
    for pair in pairs.items if isinstance(pairs, Items) else args.plain:
        key, value = pair.items if isinstance(pair, Items) and len(pair.items) == 2 else (derived([pair]), NOTHING)
        shape.put(ev, key, value, key.place(args.at) if isinstance(key, Text) else args.at)
    return shape


@calls("js", "isArray")
def _is_array(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value = args.first
    return (
        TRUE if isinstance(value, Items) else FALSE if isinstance(value, Shape) and value.state(ev).slots else NOTHING
    )


@calls("js", "setTimeout setImmediate")
def _later(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first.call(ev, Args(args.at)) if is_callable(args.first) else NOTHING


@methods("get getOrThrow")
def _setting(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """NestJS's ConfigService."""
    key = text_of(args.first)
    if not (key and key.isupper() and "config" in receiver.label.lower()) or isinstance(receiver, Shape):
        return None
    return variable(ev, key, args.at, args.get(1) if text_of(args.get(1)) else None)
