"""kotlinx.serialization, and the ways in which Kotlin tells Jackson a type."""

from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import opened
from downwind.sources.code.evaluation.values import Args, Value, either, options
from downwind.sources.code.kotlin.hooks import methods
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.hints import Hint


@methods("serializer")
def _serializer(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return receiver if isinstance(receiver, Class) else None


@methods("encodeToString encodeToJsonElement")
def _write(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_kotlin = args.at.path.endswith(".kt") and "ncoder" not in receiver.label  # Base64 has a method of this name
    return codecs.serialised(ev, args.plain[-1], args.at) if args.plain and is_kotlin else None


@methods("decodeFromString decodeFromJsonElement parseToJsonElement")
def _read(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not args.plain:
        return None
    stated = [Hint(name=one.label, core=one) for one in args.plain[:-1] if isinstance(one, Class)]
    if hint := next(iter((*type_arguments(ev, args), *stated)), None):
        return codecs.decode(ev, hint, args.plain[-1], args.at)
    is_tree = name == "parseToJsonElement"
    return either([opened(ev, one, args.at) for one in options(args.first)]) if is_tree else args.plain[-1]
