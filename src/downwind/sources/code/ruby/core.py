"""The methods of Ruby's strings, arrays and hashes, with those that Active Support adds, and JSON."""

from collections.abc import Callable

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code.dynamic.classes import method_of
from downwind.sources.code.dynamic.language import Object, block_of, of
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import PLAIN, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, opened, poured, state_of
from downwind.sources.code.evaluation.values import (
    NONE,
    Args,
    Items,
    Text,
    Value,
    either,
    flat,
    joined,
    retyped,
    text,
)
from downwind.sources.code.libraries.strings import variable
from downwind.sources.code.ruby.hooks import calls
from downwind.sources.code.ruby.lower_code import BLOCK
from downwind.sources.code.typed.collections import as_text, entries
from downwind.sources.code.words import plural, snake

COMMON = {
    name: common
    for common, names in {
        "forEach": "each each_with_index each_pair each_with_object reverse_each with_index find_each group_by sum "
        "index_by to_h count any? all? none? partition index_with", "reduce": "inject reduce",
        "map": "map collect filter_map map!", "flatMap": "flat_map", "find": "find detect min_by max_by",
        "filter": "select filter reject select! reject! sort_by sort_by! uniq find_all take_while delete_if",
        "pop": "first last pop shift sample min max second", "push": "push << append unshift", "addAll": "concat",
        "join": "join", "includes": "include?", "has": "key? has_key?", "delete": "delete", "put": "store",
        "toLowerCase": "downcase", "toUpperCase": "upcase", "replace": "gsub sub", "split": "split", "then": "then",
    }.items()
    for name in names.split()
}  # fmt: skip
_SAME = frozenset(
    "freeze dup clone deep_dup presence to_a to_h to_hash to_sym squish strip strip_heredoc chomp compact compact! "
    "compact_blank symbolize_keys deep_symbolize_keys stringify_keys deep_stringify_keys with_indifferent_access sort "
    "reverse flatten uniq lazy itself each_with_index each map".split()
)
_CONVERSIONS = {"to_i": types.BIGINT, "to_f": types.DOUBLE, "iso8601": types.TEXT}
_INFLECTIONS: dict[str, Callable[[str], str]] = {"pluralize": plural, "underscore": snake}


def method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    at, block = args.at, args.named.get(BLOCK)
    if name == "tap" and block:
        block_of(block).call(ev, Args(at, [receiver]))
        return receiver
    if isinstance(receiver, Object):
        return _object_method(ev, receiver, name, args)
    if isinstance(receiver, Function) and name == "call":
        return receiver.call(ev, args)
    if name in _SAME and not block:
        return receiver
    if name in ("to_json", "as_json"):
        return sends.encoded(ev, receiver, at)
    if name == "to_s":
        return as_text(receiver)
    if name in _CONVERSIONS and receiver.origins:
        return retyped(receiver, _CONVERSIONS[name])
    if isinstance(receiver, Text):
        if name in _INFLECTIONS and receiver.text:
            return text(_INFLECTIONS[name](receiver.text), receiver.place(at))
        return joined([receiver, args.first], at) if name in ("<<", "concat") else None
    if name == "<<" and isinstance(args.first, Text) and not isinstance(receiver, Items):
        return receiver
    return _hash_method(ev, receiver, name, args) if type(receiver) is Shape or receiver.origins else None


def _object_method(ev: Evaluator, receiver: Object, name: str, args: Args) -> Value | None:
    if name == "class":
        return receiver.cls
    if name not in (PLAIN, "to_json", "as_json", "to_h"):
        return receiver if name in ("freeze", "dup") else None
    own = (method_of(ev, receiver.cls, one, "instance") for one in ("as_json", "to_hash", "to_h"))
    method = next(filter(None, own), None)
    return of(ev).invoke(ev, method, receiver, Args(args.at)) if method else receiver.fields(ev)


def _hash_method(ev: Evaluator, holder: Value, name: str, args: Args) -> Value | None:
    at, keys = args.at, [one for one in flat(args.plain) if isinstance(one, Text) and one.text]

    def place(key: Text) -> Place:
        return key.place(at) if key.place(at).path == at.path else at

    if name == "fetch" and args.plain:
        is_strict = len(args.values) == 1
        found = holder.index(ev, args.first, at, "fails" if is_strict else "null")
        return found if is_strict or found.origins else either([found, *args.plain[1:]])
    if name == "dig":
        for key in args.plain:
            holder = holder.index(ev, key, at, "null")
        return holder
    if name in ("slice", "values_at", "fetch_values") and keys:
        slots = {key.spelt(): Slot(holder.index(ev, key, place(key), "null"), place(key)) for key in keys}
        return Shape(ev, at, State(slots)) if name == "slice" else Items([one.value for one in slots.values()])
    if name in ("merge", "merge!", "deep_merge", "reverse_merge", "except") and not isinstance(holder, Text):
        state = state_of(ev, holder, at)
        for other in (*(state_of(ev, one, at) for one in args.plain), given(args)) if name != "except" else ():
            state = poured(state, other)
        result = holder if name == "merge!" and isinstance(holder, Shape) else Shape(ev, getattr(holder, "at", at))
        ev.heap[result] = state
        for key in keys if name == "except" else ():
            result.remove(ev, key.spelt())
        return result
    if isinstance(holder, Shape) and name in ("keys", "values"):
        pairs = entries(ev, holder)
        assert isinstance(pairs, Items)
        return Items([one.items[name == "values"] for one in pairs.items if isinstance(one, Items)], pairs.exact)
    if isinstance(holder, Shape) and BLOCK in args.named and name in COMMON and holder.state(ev).slots:
        return of(ev).builtin_method(ev, entries(ev, holder), name, args)
    return None


@calls("JSON Oj MultiJson ActiveSupport", "generate dump pretty_generate encode")
def _encode(ev: Evaluator, callee: object, args: Args) -> Value:
    return sends.encoded(ev, args.plain[0] if args.plain else Shape(ev, args.at, given(args)), args.at)


@calls("JSON Oj MultiJson ActiveSupport", "parse load decode")
def _decode(ev: Evaluator, callee: object, args: Args) -> Value | None:
    return opened(ev, args.first, args.at) if args.first.origins else None


@calls("ENV", "[] fetch")
def _environment(ev: Evaluator, callee: object, args: Args) -> Value:
    block = args.named.get(BLOCK)
    return variable(ev, args.text(0), args.at, block.call(ev, Args(args.at)) if block else args.get(1) or NONE)
