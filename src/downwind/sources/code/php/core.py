"""PHP's functions for strings, arrays and JSON, with Laravel's helpers and the methods of its collections."""

from collections.abc import Callable

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import home
from downwind.sources.code.dynamic.language import block_of, of
from downwind.sources.code.evaluation import conditions, sends
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.entries import definitions
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, State, opened, poured, state_of
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Args,
    Container,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    text,
)
from downwind.sources.code.libraries.strings import interpolated, variable
from downwind.sources.code.php.hooks import methods
from downwind.sources.code.typed.collections import join

COMMON = {
    name: common
    for common, names in {
        "forEach": "each groupBy keyBy sum contains every some mapWithKeys partition max min avg",
        "map": "map transform", "flatMap": "flatMap", "find": "first last",
        "filter": "filter reject sortBy sortByDesc unique takeWhile",
    }.items()
    for name in names.split()
}  # fmt: skip
#: What is parsed from elsewhere is no row, whatever it is called.
_JSON = Outside("json").child("decode")
Act = Callable[[Evaluator, Args], Value | None]


def values_of(ev: Evaluator, value: Value) -> Items:
    if isinstance(value, Items):
        return value
    state = value.state(ev) if type(value) is Shape else None
    if state and not state.rest:
        return Items([slot.value for slot in state.slots.values()], bool(state.slots))
    return Items([value.each(ev, ev.here)], False)


def _merge(ev: Evaluator, args: Args) -> Value:
    if any(isinstance(one, Items) for one in args.plain):
        listed = [values_of(ev, one) for one in args.plain]
        return Items([item for one in listed for item in one.items], all(one.exact for one in listed), ev)
    state = State({})
    for one in args.plain:
        state = poured(state, state_of(ev, one, args.at))
    return Shape(ev, getattr(args.first, "at", args.at), state)


def _dig(ev: Evaluator, holder: Value, path: str | None, at: Place) -> Value:
    for key in path.split(".") if path else ():
        holder = holder.each(ev, at) if key == "*" else holder.index(ev, text(key, at), at, "null")
    return holder if path else derived([holder])


def _config(ev: Evaluator, args: Args) -> Value:
    """A key's first part is a file, which returns an array."""
    name, _, rest = (args.text(0) or "").partition(".")
    module = ev.program.module(f"{home(args.at.path)}/config/{name}.php".lstrip("/"))
    last = next((one.value for one in module.body.body if isinstance(one, form.Leave)), None)
    if last is None or not (ev.deep or ev.migrating or ev.declaring):
        return args.get(1) or Unknown(label=rest)
    whole = ev.program.once(module.scope.memory, "config", lambda fresh: fresh.value(last, module.scope), NOTHING)
    found = _dig(ev, whole, rest, args.at) if rest else whole
    return args.get(1) or NOTHING if found is NONE else found


def _visit(ev: Evaluator, name: str, act: Value | None, listed: Value | None, at: Place) -> Value | None:
    rows = of(ev).recognized(ev, listed or NOTHING, at) or listed or NOTHING
    return of(ev).builtin_method(ev, values_of(ev, rows), name, Args(at, [act])) if act else listed


def _tap(ev: Evaluator, args: Args) -> Value:
    block_of(args.get(1) or NOTHING).call(ev, Args(args.at, [args.first]))
    return args.first


@methods("make")
def _make(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """The container makes an instance."""
    return of(ev).instance(ev, args.first, NOTHING) if isinstance(args.first, Class) else None


@methods("user")
def _user(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return of(ev).guess(ev, name, args.at) if isinstance(receiver, Outside) and receiver.label == "Auth" else None


@methods("get")
def _get(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return _dig(ev, args.first, args.text(1), args.at) if receiver.label == "Arr" else None


_ACTS: dict[str, Act] = {
    "json_encode": lambda ev, args: sends.encoded(ev, args.first, args.at),
    "json_decode": lambda ev, args: opened(ev, args.first, args.at) if args.first.live else _JSON.result(args),
    "array_merge": _merge, "array_replace": _merge, "config": _config, "tap": _tap,
    "env": lambda ev, args: variable(ev, args.text(0), args.at, args.get(1)),
    "getenv": lambda ev, args: variable(ev, args.text(0), args.at),
    "data_get": lambda ev, args: _dig(ev, args.first, args.text(1), args.at),
    "implode": lambda ev, args: join(ev, args.get(1) or NOTHING, args.first),
    "in_array": lambda ev, args: conditions.compare(ev, "in", [args.first, args.get(1) or NOTHING]),
    "sprintf": lambda ev, args: (
        interpolated(ev, args.first, Items(args.plain[1:]), args.at) if isinstance(args.first, Text) else None
    ),
    "array_map": lambda ev, args: _visit(ev, "map", args.get(0), args.get(1), args.at),
    "array_filter": lambda ev, args: _visit(ev, "filter", args.get(1), args.get(0), args.at),
    **dict.fromkeys(("app", "resolve"), lambda ev, args: _make(ev, NOTHING, "", args)),
    **dict.fromkeys("optional collect trim array_values array_unique with".split(), lambda ev, args: args.first),
}  # fmt: skip
#: These look at a message without reading a key.
_BLIND = frozenset("isset empty count is_array is_null var_dump print_r dump dd logger info report".split())


class Functions(Container):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in _ACTS and (found := _ACTS[name](ev, args)):
            return found
        for module in ev.program.modules("defines", home(args.at.path), f"{name}()")[:1]:
            for node in definitions(module.body.body):
                if isinstance(node, form.Function) and node.name == name:
                    return Function(node, module.scope).call(ev, args)
        return NOTHING if name in _BLIND else of(ev).method(ev, Unknown(), name, args)


FUNCTIONS = Functions()
