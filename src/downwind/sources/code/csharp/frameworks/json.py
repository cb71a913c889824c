"""Reading and writing JSON with System.Text.Json and Json.NET."""

from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.csharp import wires
from downwind.sources.code.csharp.hooks import calls, methods
from downwind.sources.code.csharp.language import Made
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, State, opened
from downwind.sources.code.evaluation.values import NOTHING, TRUE, Alias, Args, Items, Outside, Value, either, options
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.hints import has_data, read_hint
from downwind.sources.code.typed.records import Record


def _words(value: Value, depth: int = 0) -> str:
    """All that a serializer's options are made from."""
    if not isinstance(value, Outside) or depth > 4:
        return ""
    given = value.given_as if isinstance(value, Made) else {}
    inner = (
        *(value.args.plain if value.args else ()),
        *(one for key, one in given.items() if key != "DictionaryKeyPolicy"),
    )
    flags = (key for key, one in given.items() if one is TRUE)
    return " ".join((*(_words(one, depth + 1) for one in inner), *flags, value.label))


def _codec(ev: Evaluator, callee: Outside, args: Args) -> str:
    stated = [one for one in args.plain[1:] if not isinstance(one, Alias) and one.label not in ("Indented", "None")]
    words = " ".join(map(_words, stated))
    is_web, is_seen = "Web" in words.split(), all(isinstance(one, Outside) for one in stated)
    if ev.deep and not is_seen and (has_data(args.first) or callee.label.startswith("Serialize")):
        ev.blind(args.at, "the options of this serializer are only known at run time, and may respell its keys")
    policy = next((name for name in wires.POLICIES if name in words), "CamelCase" * is_web)
    return "json" + policy + wires.ANY_CASE * (is_web or "CaseInsensitive" in words or callee.label.endswith("Object"))


def _respelt(ev: Evaluator, value: Value, codec: str, at: Place, depth: int = 0) -> Value:
    """A policy names the properties of classes and of anonymous objects, and not the keys of dictionaries."""
    if not caps.NESTING.allows(depth):
        return NOTHING
    if isinstance(value, Record):
        return codecs.encode(ev, value, codec)
    if isinstance(value, Items):
        return Items([_respelt(ev, one, codec, at, depth + 1) for one in value.items], value.exact)
    if type(value) is not Shape:
        return value
    state, spell = value.state(ev), wires.spelling(codec if value.label == "anonymous" else "")
    slots = {
        spell(key): slot._replace(value=_respelt(ev, slot.value, codec, at, depth + 1))
        for key, slot in state.slots.items()
    }
    return Shape(ev, value.at, State(slots, state.rest))


@calls("cs", "Serialize SerializeToUtf8Bytes SerializeToElement SerializeToNode SerializeObject")
def _write(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if "Json" not in callee.name:
        return None
    value = args.first
    if ev.deep and (codec := _codec(ev, callee, args).removesuffix(wires.ANY_CASE)) != "json":
        value = either([_respelt(ev, one, codec, args.at) for one in options(value)])
    return codecs.serialised(ev, value, args.at)


@calls("cs", "Deserialize DeserializeAsync DeserializeObject Parse")
def _read(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if "Json" not in callee.name and not (callee.base and callee.base.label in ("JObject", "JToken", "JArray")):
        return None
    stated = (read_hint(ev, one.node, one.scope) for one in args.plain if isinstance(one, Alias))
    if hint := next(iter((*type_arguments(ev, args), *stated)), None):
        return codecs.decode(ev, hint, args.first, args.at, _codec(ev, callee, args))
    return either([opened(ev, one, args.at) for one in options(args.first)])


@methods("GetProperty TryGetProperty TryGetValue")
def _key(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not has_data(receiver) and type(receiver) is not Shape:
        return None
    found = receiver.index(ev, args.first, args.at, "fails" if name == "GetProperty" else "null")
    for assign in args.targets.values():
        assign(found)
    return found


@methods(
    "GetString GetInt32 GetInt64 GetDecimal GetDouble GetBoolean GetGuid GetDateTime GetValue Value EnumerateArray"
)
@methods("AsArray AsObject ToJsonString ToObject")
def _value(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not receiver.origins and type(receiver) is not Shape:
        return None
    value = receiver.index(ev, args.first, args.at, "null") if args.text(0) else receiver
    kinds = [one for one in type_arguments(ev, args) if one.cls]
    return codecs.decode(ev, kinds[0], value, args.at, "json" + wires.ANY_CASE) if kinds else value
