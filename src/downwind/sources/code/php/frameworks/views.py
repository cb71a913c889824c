"""What stands around a Laravel model: Blade's variables, resources, and the rules and input of a request."""

import re
from functools import partial

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import home, method_of
from downwind.sources.code.dynamic.language import Object, agreed, of
from downwind.sources.code.dynamic.tables import Table, store_named, table_of
from downwind.sources.code.evaluation import entries
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Text, Unknown, Value, flat, text, text_of
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.php.frameworks.queries import Builder, Model, model_in
from downwind.sources.code.php.hooks import HOOKS, methods
from downwind.sources.code.php.lower_code import RENDERS
from downwind.sources.code.words import snake

_VIEW = re.compile(r"(?:^|/)views/(.+)\.blade\.php$")
_RULE = re.compile(r"(?:^|\|)(?:unique|exists):([\w.\\]+)(?:,(\w+))?")
#: Through how many templates that include each other a variable is traced.
_DEEPEST = 3


class View(Shape):
    """A template, with the variables that it has been given so far."""


@methods("view blade_include blade_includeIf with")
def _render(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(receiver, View):
        given = State({word: Slot(args.plain[-1], args.at)}) if (word := args.text(0)) else None
        receiver.pour(ev, Shape(ev, args.at, given) if given else args.first, args.at)
        return receiver
    if name == "with" or not (word := args.text(0)):
        return None
    view = View(ev, args.at, state_of(ev, args.plain[1], args.at) if args.plain[1:] else None)
    ev.statements[RENDERS + word.replace("/", "."), len(ev.statements)] = view
    return view


def variable(ev: Evaluator, path: str, name: str) -> Value:
    """What the code and the templates that render one give it under a name."""
    if (match := _VIEW.search(path)) and ev.waiting < _DEEPEST:
        work = partial(_given, path, RENDERS + match[1].replace("/", "."), ev.waiting)
        nothing: dict[str, list[Value]] = {}
        given = ev.program.once(ev.program.module(path).scope.memory, ("given", ev.waiting), work, nothing)
        if rows := agreed(given.get(name, ())):
            return rows
    return Unknown(label=name)


def _given(path: str, word: str, waiting: int, ev: Evaluator) -> dict[str, list[Value]]:
    found: dict[str, list[Value]] = {}
    ev.deep, ev.waiting = False, waiting + 1
    paths = ev.program.ask("mentions", home(path), word).splitlines()
    for module in map(ev.program.module, paths):
        ev.here = ev.place(module.path, 1)
        acts = [partial(entries.top_level, module)] * (word in module.body.calls)
        for node in (one for one in module.body.body if isinstance(one, form.Class)):
            if isinstance(cls := module.scope.own(ev, node.name), Class):
                own = (one for one in node.body if isinstance(one, form.Function) and word in one.calls)
                acts += [partial(entries.function_body, Function(one, cls.scope, cls), cls) for one in own]
        for act in acts:
            entries.guarded(ev, act)
    for view in (one for key, one in ev.statements.items() if isinstance(key, tuple) and key[0] == word):
        for name, slot in state_of(ev, view, ev.here).slots.items():
            found.setdefault(name, []).append(of(ev).recognized(ev, slot.value, slot.at) or slot.value)
    return found


def resource_attr(ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
    """A resource passes what it lacks to its row, which is of the model that `@mixin` or its own name says."""
    cls = instance.cls
    if not any(one.label in ("JsonResource", "Resource") for one in cls.outside(ev)):
        return None
    mixins = (table_of(ev, ev.value(one, cls.scope)) for one in cls.node.decorators if isinstance(one, form.Import))
    named = of(ev).guess(ev, snake(re.sub("(?:Json|Api)?Resource$", "", cls.label)), at)
    table = next(filter(None, mixins), named.table if isinstance(named, Model) else None)
    if table is None:
        return None
    return Model(table) if name == "resource" else Model(table).attr(ev, name, at)


def _rules(ev: Evaluator, rules: Value, at: Place) -> Shape:
    """Reads the columns that they look values up in, and gives the input that passes them."""
    slots = state_of(ev, rules, at).slots
    for key, slot in slots.items():
        for one in (one for one in flat([slot.value]) if isinstance(one, Text)):
            for name, column in _RULE.findall(one.spelt()):
                _looked_up(ev, text(name, at), text(column or key, one.place(slot.at)), slot.at)
    return Shape(ev, at, State({key: Slot(NOTHING, slot.at, False) for key, slot in slots.items()}))


def _looked_up(ev: Evaluator, table: Value, column: Value, at: Place) -> None:
    name = text_of(table) or ""
    found = Table(store_named(ev, name, at.path), None) if name.isidentifier() else model_in(ev, table, at.path)
    if found and (text_of(column) or "").isidentifier():
        Builder(found).column(ev, column, at, "filter")


@into(HOOKS.on_result)
def _stated_rules(ev: Evaluator, function: Function, result: Value) -> None:
    if function.label == "rules":
        _rules(ev, result, ev.here)


@methods("validate validated only unique exists")
def _input(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    at = args.at
    if name in ("unique", "exists") and isinstance(receiver, Outside) and receiver.label == "Rule":
        _looked_up(ev, args.first, args.get(1) or NOTHING, at)
        return NOTHING
    if name == "validate" and (rules := [one for one in args.plain if type(one) is Shape]):
        return _rules(ev, rules[0], at)
    if name == "validated" and isinstance(receiver, Object) and not args.plain:
        method = method_of(ev, receiver.cls, "rules")
        return method and _rules(ev, ev.enter(own := method.on(receiver, receiver.cls), ev.bound(own, None)), at)
    if name == "only" and receiver.label.lower().endswith("request"):
        words = (one for one in flat(args.plain) if isinstance(one, Text) and one.text)
        return Shape(ev, at, State({one.spelt(): Slot(NOTHING, one.place(at), False) for one in words}))
    return None
