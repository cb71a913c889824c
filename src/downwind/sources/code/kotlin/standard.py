"""The parts of Kotlin's standard library that carry rows, names and messages."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Text, Unknown, Value, derived, flat
from downwind.sources.code.kotlin.hooks import calls, types_named
from downwind.sources.code.kotlin.receivers import call_with
from downwind.sources.code.libraries.strings import replaced
from downwind.sources.code.typed.collections import Buffer, is_callable, join
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.groups import Dictionary, Named, many
from downwind.sources.code.typed.hints import Hint, example

_SAME = frozenset(
    "filter filterNot filterNotNull filterIndexed sortedBy sortedByDescending sortedWith distinctBy take takeWhile "
    "dropWhile onEach reversed toSet toMutableList toMutableSet toTypedArray asSequence asFlow orEmpty ifEmpty takeIf "
    "takeUnless trimIndent toByteArray encodeToByteArray decodeToString await shuffled plus minus drop".split()
)
_ONE = frozenset("first last single find findLast maxBy minBy random getOrElse getOrThrow get elementAt".split())
_VISITS = frozenset("forEach forEachIndexed any all none count sumOf maxOf minOf indexOfFirst removeAll sortBy".split())
_MAPS = frozenset("map mapNotNull mapIndexed mapIndexedNotNull flatMap joinToString firstNotNullOf".split())


def method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    act, at = args.plain[-1] if args.plain and is_callable(args.plain[-1]) else None, args.at
    if act and name in ("let", "use", "also", "run", "apply", "runCatching"):
        given = Args(at, [receiver])
        result = act.call(ev, given) if name in ("let", "use", "also") else call_with(ev, act, receiver, Args(at))
        return receiver if name in ("also", "apply") else result
    if name == "to" and len(args.plain) == 1:
        return _pair(receiver, args.first)
    if isinstance(receiver, Text):
        return replaced(receiver, "|", " ") if name == "trimMargin" else receiver if name in _SAME and not act else None
    if isinstance(receiver, Outside) and receiver.args is None:
        return None
    name, one = name.removesuffix("OrNull"), receiver.each(ev, at)
    if name == "filterIsInstance" and (kinds := type_arguments(ev, args)):
        return many(example(ev, kinds[0], Unknown()))
    if act is None:
        if name == "joinToString" and isinstance(receiver, Items):
            return join(ev, receiver, args.get(0, "separator") or NOTHING)
        is_key = name in ("get", "getOrElse") and args.plain and not isinstance(receiver, Items)
        return receiver if name in _SAME else one if name in _ONE and not is_key else None
    return _each(ev, receiver, name, args, act)


def _each(ev: Evaluator, receiver: Value, name: str, args: Args, act: Value) -> Value | None:
    is_keyed = name.startswith(("associate", "groupBy", "mapValues"))
    is_short = isinstance(receiver, Items) and receiver.exact and name in ("map", "forEach")  # each is followed
    if is_short or not (
        is_keyed or name == "partition" or any(name in names for names in (_SAME, _ONE, _VISITS, _MAPS))
    ):
        return None
    one, outer, ev.in_unknown_loop = receiver.each(ev, args.at), ev.in_unknown_loop, True
    try:
        given = [NOTHING, one] if "Indexed" in name else [one]
        first, result = ([ask.call(ev, Args(args.at, given)) for ask in args.plain if is_callable(ask)] * 2)[:2]
    finally:
        ev.in_unknown_loop = outer
    if is_keyed:
        own = result if len(args.plain) > 1 or name in ("associateWith", "mapValues") else one
        pair = result.items if name == "associate" and isinstance(result, Named) else [first, own]
        return Dictionary(one if name == "associateWith" else pair[0], many(own) if name == "groupBy" else pair[-1])
    if name in _MAPS:
        return (
            derived([result])
            if name == "joinToString"
            else many(result.each(ev, args.at) if name == "flatMap" else result)
        )
    return (
        _pair(receiver, receiver)
        if name == "partition"
        else receiver
        if name in _SAME
        else one
        if name in _ONE
        else derived([result])
    )


def _pair(first: Value, second: Value) -> Value:
    return Named([first, second], {"first": first, "second": second})


@types_named("Pair")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    return (
        _pair(*(example(ev, one, Unknown()) for one in hint.args)) if len(hint.args) == 2 and not like.origins else None
    )


@calls("java", "listOf listOfNotNull mutableListOf arrayListOf setOf mutableSetOf arrayOf emptyList sequenceOf")
def _list(ev: Evaluator, callee: Outside, args: Args) -> Value:
    kinds = [one for one in type_arguments(ev, args) if one.cls and not args.plain]
    return Items([example(ev, kinds[0], Unknown())], False, ev) if kinds else Items(args.plain, not args.more, ev)


@calls("java", "mapOf mutableMapOf hashMapOf linkedMapOf emptyMap buildMap buildJsonObject")
def _map(ev: Evaluator, callee: Outside, args: Args) -> Value:
    shape = Shape(ev, args.at)
    for one in args.plain:
        if is_callable(one):
            call_with(ev, one, shape, Args(args.at))
        elif isinstance(one, Named) and not args.more:
            key = one.items[0]
            is_near = isinstance(key, Text) and key.place(args.at).path == args.at.path
            shape.put(ev, key, one.items[-1], key.place(args.at) if isinstance(key, Text) and is_near else args.at)
        else:
            shape.spill(ev, derived(list(flat([one]))))
    return shape


@calls("java", "buildString with requireNotNull checkNotNull")
def _scoped(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if callee.base or not args.plain:
        return None
    if callee.label == "buildString":
        call_with(ev, args.plain[-1], buffer := Buffer(ev), Args(args.at))
        return buffer.text(ev)
    return call_with(ev, args.plain[-1], args.first, Args(args.at)) if callee.label == "with" else args.first
