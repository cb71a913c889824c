"""The parts of Java's standard library that carry names and messages, and settings that are injected."""

from downwind.model.place import Place
from downwind.sources.code.evaluation import conditions
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Value,
    derived,
    either,
    options,
    text,
    text_of,
)
from downwind.sources.code.java.hooks import INJECTORS, calls, methods
from downwind.sources.code.libraries.strings import interpolated, variable
from downwind.sources.code.typed.collections import Buffer, as_text, is_callable, join
from downwind.sources.code.typed.properties import resolved, stated


def _owner(callee: Outside) -> str:
    return callee.base.label if callee.base else ""


@calls("java", "HashMap LinkedHashMap TreeMap ConcurrentHashMap JSONObject JsonObject Properties MapSqlParameterSource")
@calls("java", "createObjectNode objectNode createObjectBuilder")
def _map(ev: Evaluator, callee: Outside, args: Args) -> Value:
    shape = Shape(ev, args.at)
    if len(args.plain) == 2:
        shape.put(ev, args.plain[0], args.plain[1], args.at)
    elif args.plain and (isinstance(args.first, Shape) or args.first.origins or args.first.given):
        shape.pour(ev, args.first, args.at)
    return shape


@calls("java", "ArrayList LinkedList HashSet LinkedHashSet JSONArray createArrayNode arrayNode")
def _list(ev: Evaluator, callee: Outside, args: Args) -> Value:
    source = args.first
    return Items(source.items, source.exact, ev) if isinstance(source, Items) else Items((), True, ev)


@calls("java", "of ofEntries entry asList singleton singletonList singletonMap ofNullable just item completedFuture")
def _of(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    owner, listed = _owner(callee), args.plain
    if owner.endswith("Map") or callee.label == "singletonMap":
        if callee.label == "entry":
            return Items(listed)
        pairs = (
            [one.items for one in listed if isinstance(one, Items)]
            if callee.label == "ofEntries"
            else zip(listed[::2], listed[1::2], strict=False)
        )
        shape = Shape(ev, args.at)
        for key, value in pairs:
            shape.put(
                ev,
                key,
                value,
                key.place(args.at) if isinstance(key, Text) and key.place(args.at).path == args.at.path else args.at,
            )
        return shape
    if owner.endswith(("List", "Set", "Arrays", "Collections", "Stream", "Flux")):
        return listed[0] if len(listed) == 1 and isinstance(listed[0], Items) else Items(listed, True, ev)
    if owner in ("Message", "KafkaRecord", "Record", "KeyValue") and listed:
        return listed[-1] if owner != "Message" else listed[0]
    return args.first if owner in ("Optional", "Mono", "CompletableFuture", "createFrom") else None


@calls("java", "String valueOf requireNonNull copyOf unmodifiableMap unmodifiableList wrap toString")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    is_text = callee.label == "toString" or _owner(callee) == "String"
    return None if not args.plain else as_text(args.first) if is_text else args.first


@calls("java", "StringBuilder StringBuffer")
def _buffer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Buffer(ev, args.first)


@calls("java", "format join equals")
def _strings(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    rest = args.plain[1:]
    if callee.label == "equals":
        return conditions.compare(ev, "==", args.plain) if len(args.plain) == 2 else None
    if _owner(callee) != "String":
        return None
    if callee.label == "join":
        return join(ev, rest[0] if len(rest) == 1 else Items(rest), args.first)
    patterns = [one for one in options(args.first) if isinstance(one, Text)]
    return either([interpolated(ev, one, Items(rest), args.at) for one in patterns] or [derived(args.values)])


@calls("java", "runAsync supplyAsync submit execute")
def _later(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return args.first.call(ev, Args(args.at)) if is_callable(args.first) else None


@calls("java", "getenv getOrDefault getProperty getRequiredProperty")
def _setting(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    key = args.text(0)
    if not args.plain or (callee.label == "getOrDefault" and _owner(callee) != "getenv"):
        return None
    if key is None:
        return derived(args.values)
    return (stated(ev, key, args.at) if "Property" in callee.label else None) or variable(ev, key, args.at, args.get(1))


@methods("getSimpleName")
def _class_name(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return text(receiver.label, args.at) if isinstance(receiver, Class) else None


def _config_property(ev: Evaluator, args: Args, at: Place) -> Value:
    key, default = args.text(None, "name"), args.get(None, "defaultValue")
    return (stated(ev, key, at) if key else None) or (default if default and text_of(default) else NOTHING)


INJECTORS["Value"] = lambda ev, args, at: resolved(ev, args.first, at)
INJECTORS["ConfigProperty"] = _config_property
