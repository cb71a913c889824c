"""Code that ts-proto, protobuf.js, Protobuf-ES and avsc generate or load. Its attributes are in camel case."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import opened
from downwind.sources.code.evaluation.values import Args, Outside, Value, is_vague
from downwind.sources.code.typed.generated import Parsed, Schema, respelt, schema_named
from downwind.sources.code.typescript.hooks import calls, library, methods

library("protobuf", r"protobufjs|@bufbuild/protobuf")
library("avsc", r"avsc$|avro-js$")


def _schema(ev: Evaluator, owner: Value, args: Args) -> Schema | None:
    looked_up = owner.made_by("lookupType", "lookup") if isinstance(owner, Outside) else None
    name = (looked_up.text(0) or "").rpartition(".")[2] if looked_up else owner.label.removesuffix("Schema")
    found = schema_named(ev, name, args.at) if ev.deep and (is_vague(owner) or isinstance(owner, Outside)) else None
    return found or (Schema(None) if looked_up else None)


@methods("encode create fromPartial fromObject decode fromBinary deserializeBinary toObject")
def _method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    schema = _schema(ev, receiver, args) if args.plain else None
    if schema is None or not schema.proto:
        return None
    if name == "toObject":
        return args.first
    return (
        Parsed(args.first, schema)
        if name[0] == "d" or name == "fromBinary"
        else respelt(ev, args.first, schema, args.at)
    )


@calls("protobuf", "create toBinary fromBinary")
def _function(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if len(args.plain) < 2:
        return None
    schema, value = _schema(ev, args.first, args) or Schema(None), args.plain[1]
    return Parsed(value, schema) if callee.label == "fromBinary" else respelt(ev, value, schema, args.at)


@calls("avsc", "toBuffer fromBuffer")
def _avro(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return opened(ev, args.first, args.at)
