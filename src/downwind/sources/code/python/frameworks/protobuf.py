"""The classes that protoc generates, whose attributes are the schema's own names."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import given
from downwind.sources.code.evaluation.values import Args, Outside, Value
from downwind.sources.code.libraries.hooks import ANY
from downwind.sources.code.python.hooks import calls
from downwind.sources.code.typed.generated import Built, Parsed, Schema, schema_named

#: The library that stands for every generated module.
GENERATED = "pb2"


@calls(GENERATED, ANY)
def _message(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    owner = callee.base if callee.label == "FromString" and callee.base else callee
    if not (ev.deep and owner.label[:1].isupper()):
        return None
    schema = schema_named(ev, owner.label, args.at) or Schema(None)
    if owner is not callee:
        return Parsed(args.first, schema)
    built = Built(ev, args.at, schema, owner.label)
    for name, slot in given(args).slots.items():
        built.take(ev, name, slot.value, slot.at)
    for rest in args.rest:
        built.spill(ev, rest)
    return built
