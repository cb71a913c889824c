"""The methods of strings, lists, maps, streams and promises. Languages differ mostly in what they call them."""

from collections.abc import Callable

from downwind.model import types
from downwind.sources.code import caps
from downwind.sources.code.evaluation import conditions
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import KeyOf, Shape, Slot, State, keys_of
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    TOPIC,
    UNSET,
    Args,
    Const,
    Items,
    Native,
    Piece,
    Text,
    Unknown,
    Value,
    derived,
    either,
    joined,
    options,
    retyped,
    text,
    text_of,
)
from downwind.sources.code.libraries.sql_strings import looks_like_sql
from downwind.sources.code.libraries.strings import interpolated, replaced


def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


_SAME = _words(
    "getBytes Bytes trim strip stripIndent intern valueOf stream parallelStream toList toArray collect "
    "filter slice sort sorted toSorted reverse distinct limit skip flat values iterator toJSON deepCopy clone promise "
    "catch finally exceptionally getContent collectList textValue asLong asInt asDouble asBoolean longValue "
    "intValue doubleValue decimalValue booleanValue elements getAsString getAsLong getAsInt getAsJsonObject "
    "getAsJsonArray toMap"
)
_ONE = _words("orElse orElseThrow orElseGet findFirst findAny getFirst getLast pop shift at next poll take block")
_THEN = _words("then thenApply thenAccept thenCompose ifPresent ifPresentOrElse subscribe doOnNext")
_MAPS = _words("map flatMap mapToLong mapToInt mapToDouble mapToObj concatMap")
_VISITS = _words("forEach filter find findLast findIndex some every anyMatch allMatch noneMatch peek removeIf")
_LOOKUPS = _words(
    "get path getOrDefault findValue findPath required getString getLong getInt getDouble getBoolean getJSONObject "
    "getJSONArray getJsonObject getJsonArray optString optLong optInt opt getAsJsonPrimitive"
)
_STRICT = _words("required getString getLong getInt getDouble getBoolean getJSONObject getJSONArray")
_HAS = _words("has hasNonNull containsKey hasOwnProperty")
_PUTS = _words("put set putPOJO putIfAbsent addProperty replace")


def is_callable(value: Value) -> bool:
    return any(isinstance(one, Function | Native | Class) for one in options(value))


def entries(ev: Evaluator, value: Value) -> Value:
    """Pairs of a key and a value."""
    if type(value) is not Shape:
        elements = value.items if isinstance(value, Items) else [value.each(ev, ev.here)]
        return Items([Items([NOTHING, one]) for one in elements], isinstance(value, Items) and value.exact)
    state = value.state(ev)
    pairs = [Items([text(name, slot.at), slot.value]) for name, slot in state.slots.items()]
    return Items([*pairs, *(Items([KeyOf(one), derived([one])]) for one in state.rest)], not state.rest)


def common_method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    first, at = args.first, args.at
    if name in ("equals", "equalsIgnoreCase") and len(args.plain) == 1:
        return conditions.compare(ev, "==", [receiver, first]) or derived([receiver, first])
    if isinstance(receiver, Function | Native):
        return (
            receiver
            if name == "bind"
            else receiver.call(ev, Args(at, args.plain[name == "call" and bool(args.plain) :]))
        )
    if isinstance(receiver, Text) and (found := _text_method(ev, receiver, name, args)):
        return found
    if isinstance(receiver, Items) and (found := _items_method(ev, receiver, name, args)):
        return found
    if isinstance(receiver, Buffer):
        return receiver.append(ev, first) if name in ("append", "WriteString") else receiver.text(ev)
    if args.plain and is_callable(first) and (found := _with_function(ev, receiver, name, args)):
        return found
    if (type(receiver) is Shape or type(receiver) is Unknown) and (found := _keyed_method(ev, receiver, name, args)):
        return found
    if name in _ONE or (name in ("get", "join") and not args.plain):
        one = receiver.each(ev, at) if isinstance(receiver, Items) else receiver
        return either([one, first]) if name == "orElse" and text_of(first) else one
    if name in ("toString", "String", "asText"):
        return as_text(receiver)
    return receiver if name in _SAME else None


def as_text(value: Value) -> Value:
    """An object stays as it is, since its string is most often its JSON."""
    if not isinstance(value, Unknown | Const) or value.label in (TOPIC, UNSET):
        return value
    return retyped(value, types.TEXT)


def _with_function(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    act, at = args.first, args.at
    if name in _THEN:
        return act.call(ev, Args(at, [receiver]))
    if name == "forEach" and type(receiver) is Shape and (pairs := receiver.state(ev).slots):
        return either([act.call(ev, Args(at, [text(key, slot.at), slot.value])) for key, slot in pairs.items()])
    if name == "reduce":
        return derived([act.call(ev, Args(at, [args.get(1) or NOTHING, receiver.each(ev, at)]))])
    if name not in _MAPS and name not in _VISITS:
        return None
    exact = (
        isinstance(receiver, Items)
        and receiver.exact
        and 0 < len(receiver.items) <= (50 if name in ("map", "forEach") else 4)
    )
    elements = receiver.items if isinstance(receiver, Items) and exact else [receiver.each(ev, at)]
    outer, ev.in_unknown_loop = ev.in_unknown_loop, ev.in_unknown_loop or not exact
    try:
        results = [act.call(ev, Args(at, [one, NOTHING])) for one in list(elements)]
    finally:
        ev.in_unknown_loop = outer
    if name == "flatMap":
        return Items([one.each(ev, at) if isinstance(one, Items) else one for one in results], False, ev)
    if name in _MAPS:
        return Items(results, exact, ev)
    if name.startswith("find"):
        return receiver.each(ev, at)
    return Items(elements, False, ev) if name in ("filter", "peek") else derived(results)


def _keyed_method(ev: Evaluator, holder: Value, name: str, args: Args) -> Value | None:
    key, at = args.first, args.at
    if name in _LOOKUPS and args.plain:
        found = holder.index(ev, key, at, "fails" if name in _STRICT else "null")
        return either([found, args.plain[1]]) if len(args.plain) > 1 and not found.origins else found
    if name == "at" and (pointer := text_of(key)):
        for step in filter(None, pointer.split("/")):
            holder = holder if step.isdecimal() else holder.index(ev, text(step, at), at, "null")
        return holder
    if name in _HAS:
        return conditions.compare(ev, "in", [key, holder]) or NOTHING
    if not isinstance(holder, Shape):
        return None
    at = key.place(at) if isinstance(key, Text) and key.place(at).path == at.path else at
    if (name in _PUTS or name == "add") and len(args.plain) == 2:
        holder.put(ev, key, args.plain[1], at)
        return holder
    if name in ("putArray", "putObject", "putNull", "withArray", "with"):
        inner = Items((), True, ev) if "Array" in name else NONE if name == "putNull" else Shape(ev, at)
        holder.put(ev, key, inner, at)
        return holder if inner is NONE else inner
    if name in ("putAll", "setAll"):
        holder.pour(ev, key, at)
        return holder
    if name in ("remove", "delete") and len(keys_of(key)) == 1:
        holder.remove(ev, keys_of(key)[0])
        return NOTHING
    if name in ("entries", "entrySet"):
        return entries(ev, holder)
    return holder if name == "build" else None


def _items_method(ev: Evaluator, items: Items, name: str, args: Args) -> Value | None:
    first, at = args.first, args.at
    if name in ("push", "add", "unshift", "addPOJO"):
        items.add(ev, args.plain, not args.more)
        return items
    if name == "addObject":
        items.add(ev, [shape := Shape(ev, at)])
        return shape
    if name in ("addAll", "concat"):
        target = items if name == "addAll" else Items(items.items, items.exact, ev)
        exact = isinstance(first, Items) and first.exact
        target.add(ev, first.items if isinstance(first, Items) else [first.each(ev, at)], exact)
        return target
    if name == "join" and args.plain:
        return join(ev, items, first)
    if name in ("includes", "contains"):
        return conditions.compare(ev, "in", [first, items]) or NOTHING
    if name in ("getKey", "getValue") and len(items.items) == 2:
        return items.items[name == "getValue"]
    return items.each(ev, at) if name == "get" else None


def join(ev: Evaluator, items: Value, between: Value) -> Value:
    if not (isinstance(items, Items) and items.exact):
        return derived([items.each(ev, ev.here), items], "list")
    return joined([part for one in items.items for part in (between, one)][1:], ev.here)


def _text_method(ev: Evaluator, value: Text, name: str, args: Args) -> Value | None:
    words = [text_of(one) for one in args.plain]
    if name == "formatted":
        return interpolated(ev, value, Items(args.plain), args.at)
    if name == "concat":
        return joined([value, *args.plain], args.at)
    if name.startswith("replace") and None in words:
        return value if looks_like_sql(value) else None  # it fills in home-made placeholders
    change: Callable[[str], str] | None = {"toLowerCase": str.lower, "toUpperCase": str.upper}.get(name)
    if name.startswith("replace") and len(words) == 2 and words[0]:
        return replaced(value, words[0], words[1] or "")
    if change:
        return Text(
            tuple(part._replace(text=change(part.text)) if isinstance(part, Piece) else part for part in value.parts)
        )
    if name == "split" and value.text and words and words[0]:
        return Items([text(one.strip(), value.place(args.at)) for one in caps.ITEMS.cut(value.text.split(words[0]))])
    return None


class Buffer(Shape):
    """A string that is built in steps."""

    def __init__(self, ev: Evaluator, start: Value | None = None) -> None:
        super().__init__(ev, ev.here, State({"": Slot(start if isinstance(start, Text) else Text(()), ev.here)}))

    def text(self, ev: Evaluator) -> Value:
        return self.state(ev).slots[""].value

    def append(self, ev: Evaluator, more: Value) -> Value:
        self.set(ev, "", Slot(joined([self.text(ev), more], ev.here), self.at))
        return self

    def plain(self, ev: Evaluator, at: object) -> Value:
        return self.text(ev)
