"""The parts of .NET that carry names and messages, and its settings."""

import re

from downwind.sources.code.csharp.hooks import calls
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Text, Value, derived
from downwind.sources.code.libraries.strings import filled, variable
from downwind.sources.code.typed.collections import Buffer, is_callable, join
from downwind.sources.code.typed.properties import stated


@calls("cs", "Dictionary JsonObject JObject ExpandoObject Properties DynamicParameters")
def _map(ev: Evaluator, callee: Outside, args: Args) -> Value:
    shape = Shape(ev, args.at)
    if args.plain and (isinstance(args.first, Shape) or args.first.origins or args.first.given):
        shape.pour(ev, args.first, args.at)
    return shape


@calls("cs", "List HashSet JsonArray JArray")
def _list(ev: Evaluator, callee: Outside, args: Args) -> Value:
    source = args.first
    return Items(source.items, source.exact, ev) if isinstance(source, Items) else Items((), not args.plain, ev)


@calls("cs", "StringBuilder")
def _buffer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Buffer(ev, args.first)


@calls("cs", "GetBytes GetString FromResult")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return args.first if "Encoding" in callee.name or callee.label == "FromResult" else None


@calls("cs", "Run StartNew")
def _later(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return args.first.call(ev, Args(args.at)) if is_callable(args.first) else None


@calls("cs", "Format Join")
def _strings(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    first, rest = args.first, args.plain[1:]
    if not (isinstance(first, Text) and callee.name.lower().startswith("cs.string.")):
        return None
    if callee.label == "Join":
        return join(ev, rest[0] if len(rest) == 1 else Items(rest), first)
    return filled(
        first, re.compile(r"\{(\d+)[^{}]*\}"), lambda match, _: args.get(int(match[1]) + 1) or NOTHING, args.at
    )


@calls("cs", "[] GetValue GetEnvironmentVariable")
def _setting(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """`configuration["Kafka:Topic"]`, from appsettings.json."""
    if callee.label != "GetEnvironmentVariable" and "Configuration" not in callee.name:
        return None
    section = callee.made_by("GetSection")
    key = ":".join(filter(None, (section.text(0) if section else None, args.text(0))))
    if not args.text(0):
        return derived(args.values)
    return stated(ev, key.replace(":", "."), args.at) or variable(ev, key.replace(":", "__"), args.at, args.get(1))
