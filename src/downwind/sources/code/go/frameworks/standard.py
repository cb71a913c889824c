"""Go's built-in functions, and the parts of its standard library that carry names and messages."""

from downwind.sources.code import caps
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, keys_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    UNSET,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    either,
    options,
    text,
    text_of,
)
from downwind.sources.code.form import Call, last_name
from downwind.sources.code.form import Text as Spelt
from downwind.sources.code.go.hooks import calls
from downwind.sources.code.go.language import Go
from downwind.sources.code.go.structs import decode_into
from downwind.sources.code.libraries.strings import interpolated, variable
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.collections import Buffer, as_text, common_method, join
from downwind.sources.code.typed.generated import Built
from downwind.sources.code.typed.properties import stated
from downwind.sources.code.typed.records import Record

_JSON = "json jsoniter sonic segmentjson"


@calls("go", "string bool float32 float64 int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64")
def _convert(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value = args.first
    if callee.label == "string":
        return value
    return Unknown(value.origins, min(value.given, 1), value.label, value.form, Go.primitives[callee.label])


@calls("go", "append")
def _append(ev: Evaluator, callee: Outside, args: Args) -> Value:
    start, rest = args.first, args.plain[1:]
    earlier = [
        one
        for choice in options(start)
        for one in (choice.items if isinstance(choice, Items) else [choice.each(ev, args.at)])
    ]
    exact = isinstance(start, Items) and (start.exact or not start.items) and not (args.more or ev.in_unknown_loop)
    return Items(caps.ITEMS.cut([*earlier, *rest]), exact, ev)


@calls("go", "len cap close panic")
def _measure(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return derived([one for one in args.values if type(one) is Unknown])


@calls("go", "delete")
def _delete(ev: Evaluator, callee: Outside, args: Args) -> Value:
    if isinstance(args.first, Shape) and len(names := keys_of(args.get(1) or NOTHING)) == 1:
        args.first.remove(ev, names[0])
    return NOTHING


@calls("bytes strings io ioutil", "NewReader NewBuffer NewBufferString TrimSpace ReadAll Clone")
@calls("aws awssdk lo ptr proto json", "String ToString StringValue ToPtr To Of RawMessage")
@calls("base64", "EncodeToString DecodeString")
@calls("heredoc dedent sqlx", "Doc Dedent Rebind")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return args.first if args.plain else None


@calls("strconv fmt", "Itoa FormatInt FormatUint FormatFloat FormatBool Sprint")
def _spelt(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return as_text(derived(args.plain[:1], args.first.label))


@calls("fmt", "Sprintf Fprintf")
def _format(ev: Evaluator, callee: Outside, args: Args) -> Value:
    target, listed = (args.first, args.plain[1:]) if callee.label == "Fprintf" else (None, args.plain)
    patterns = [one for one in options(listed[0] if listed else None) if isinstance(one, Text)]
    made = either([interpolated(ev, one, Items(listed[1:]), args.at) for one in patterns] or [derived(listed)])
    return target.append(ev, made) if isinstance(target, Buffer) else made


@calls("strings", "Join ToLower ToUpper Split ReplaceAll Replace EqualFold")
def _strings(ev: Evaluator, callee: Outside, args: Args) -> Value:
    if callee.label == "Join":
        return join(ev, args.first, args.get(1) or NOTHING)
    name = {"ToLower": "toLowerCase", "ToUpper": "toUpperCase", "Split": "split", "EqualFold": "equals"}
    found = common_method(ev, args.first, name.get(callee.label, "replace"), Args(args.at, args.plain[1:3]))
    return found or (args.first if args.first.label == UNSET else derived(args.values))


@calls("os", "Getenv LookupEnv")
def _environment(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return derived([args.first]) if args.first.given else variable(ev, text_of(args.first), args.at)


@calls("cmp", "Or")
def _first_set(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return either(args.plain)


@calls("flag pflag", "String StringVar")
def _flag(ev: Evaluator, callee: Outside, args: Args) -> Value:
    default = args.get(1 + (callee.label == "StringVar"))
    value = default if default and text_of(default) else NOTHING
    args.targets.get(0, lambda _value: None)(value)
    return value


@calls("viper", "GetString GetStringSlice")
def _viper(ev: Evaluator, callee: Outside, args: Args) -> Value:
    key = args.text(0)
    if key is None:
        return derived(args.values)
    return (
        stated(ev, key, args.at)
        or _viper_default(ev, key, args)
        or variable(ev, key.replace(".", "_").upper(), args.at)
    )


def _viper_default(ev: Evaluator, key: str, args: Args) -> Value | None:
    for module in ev.program.modules("mentions", args.at.path.rpartition("/")[0], "SetDefault"):
        for node in (one for function in module.body.body for one in getattr(function, "body", ())):
            if isinstance(node, Call) and last_name(node) == "SetDefault" and len(node.args) == 2:
                name, value = (arg.value for arg in node.args)
                if isinstance(name, Spelt) and name.text.lower() == key.lower():
                    return text(value.text, args.at) if isinstance(value, Spelt) else ev.value(value, module.scope)
    return None


@calls(_JSON, "Marshal MarshalIndent MarshalToString Encode")
def _marshal(ev: Evaluator, callee: Outside, args: Args) -> Value:
    made, encoder = codecs.serialised(ev, args.first, args.at), callee.made_by("NewEncoder")
    if encoder and isinstance(encoder.first, Buffer):
        encoder.first.put(ev, text("", args.at), made, args.at)
    return made


@calls(_JSON, "Unmarshal UnmarshalFromString Decode")
def _unmarshal(ev: Evaluator, callee: Outside, args: Args) -> Value:
    decoder = callee.made_by("NewDecoder")
    data = decoder.first if decoder else args.first
    if not ev.deep and not data.origins:  # what comes from outside could have any value
        data = Unknown((), data.given)
    return decode_into(ev, args, 0 if decoder else 1, data, "json")


@calls(_JSON, "NewDecoder NewEncoder")
def _coder(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Outside(f"{callee.name}()", args, callee)


@calls("proto protojson avro", "Marshal")
def _marshal_schema(ev: Evaluator, callee: Outside, args: Args) -> Value:
    listed = options(args.plain[-1] if args.plain and ev.deep else None)
    found = [codecs.encode(ev, one, callee.library) if isinstance(one, Record) else one for one in listed]
    return either([Shape(ev, one.at, one.state(ev), one.label) if isinstance(one, Built) else one for one in found])


@calls("proto protojson avro", "Unmarshal")
def _unmarshal_schema(ev: Evaluator, callee: Outside, args: Args) -> Value:
    last = len(args.plain) - 1
    return decode_into(ev, args, last, args.plain[last - 1], callee.library) if last > 0 else NOTHING
