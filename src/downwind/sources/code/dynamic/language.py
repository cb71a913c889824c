"""What the evaluator needs of a language in which a row is mostly known by where it came from, or by its name."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec.structs import replace

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import definers, home, method_of, methods_of
from downwind.sources.code.dynamic.marks import LINK
from downwind.sources.code.dynamic.tables import Query, Record, Table, tables_called, tables_of
from downwind.sources.code.evaluation.classes import PLAIN, Class, Function, Instance, Parent
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, State
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    TOPIC,
    UNSET,
    Args,
    Items,
    Native,
    Outside,
    Unknown,
    Value,
    derived,
    either,
    options,
)
from downwind.sources.code.typed.collections import common_method
from downwind.sources.code.typed.language import Typed, is_harmless
from downwind.sources.code.words import plural, snake, unqualified

#: How many calls deep a method is looked into, to learn which rows it gives.
_DEEPEST = 2
#: A framework's own objects go by these names, whether or not a model does too.
_TAKEN = frozenset("request response session params flash cookies headers logger format error exception".split())


def labelled(value: Value, name: str) -> Value:
    """An unknown goes by the name that it is given, which may be all that tells what it is."""
    if type(value) is not Unknown or value.origins or value.label in (UNSET, TOPIC):
        return value
    return Unknown((), value.given, name, "", value.type)


def block_of(act: Value) -> Value:
    """A closure, whose parameters name what it is handed. With several of them it takes a list apart."""
    if not isinstance(act, Function):
        return act
    params = [one.name for one in act.node.params if one.name[:1] != "<" or one.name[1].isdigit()]

    def call(ev: Evaluator, args: Args) -> Value:
        given = args.plain[:1] if args.plain[1:] == [NOTHING] else args.plain
        if len(given) == 1 < len(params) and isinstance(given[0], Items) and given[0].exact:
            given = given[0].items
        return act.call(ev, Args(args.at, [labelled(*pair) for pair in zip(given, params, strict=False)]))

    return Native(call)


class Object(Instance):
    """An instance of a class that is no model."""

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        language, slot = of(ev), self.state(ev).slots.get(name)
        if ev.deep and not (slot and slot.value is not NONE):
            self.set_up(ev, lambda node: name in node.sets and (self.vague or node.name != language.constructor))
            slot = self.state(ev).slots.get(name)
        found = slot.value if slot and slot.value is not NONE else Unknown((), self.given and DERIVED)
        if type(found) is not Unknown or found.origins:
            return found
        known = language.instance_attr(ev, self, name, at) or language.guess(ev, found.label, at)
        return known or (None if slot else held(ev, self.cls, name)) or labelled(found, name.lstrip("@"))

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        found = method_of(ev, self.cls, name, of(ev).receives)
        return of(ev).invoke(ev, found, self, args) if found else of(ev).method(ev, self, name, args)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: object = "") -> Value:
        return derived([self, key])

    def fields(self, ev: Evaluator) -> Shape:
        slots = {name.lstrip("@"): slot for name, slot in self.state(ev).slots.items()}
        rest = (Unknown((), self.given),) if self.vague else self.state(ev).rest
        return Shape(ev, self.at, State(slots, rest), self.label)


class Super(Parent):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        subject = self.subject
        cls = subject if isinstance(subject, Class) else getattr(subject, "cls", None)
        found = cls and method_of(ev, cls, name, "class" if cls is subject else "instance", self.after)
        if found and self.after and found.owner is not self.after:
            return of(ev).invoke(ev, found, subject, args)
        inherited = getattr(of(ev).stands_for(ev, subject), "generated", None)
        return inherited(ev, name, args) if inherited else Unknown(label=name)


def _rows_from(ev: Evaluator, method: Function, cls: Class) -> dict[str, list[Value]]:
    """The rows that a method leaves in each variable of its instance, and under no name, those that it returns.

    Calls are looked into only so deep. That keeps it quick, and free of circles, which no cache could keep.
    """

    def compute(fresh: Evaluator) -> dict[str, list[Value]]:
        fresh.deep, fresh.waiting, fresh.here = False, ev.waiting + 1, fresh.at(method.scope, method.node.line)
        subject, node = of(fresh).instance(fresh, cls, NOTHING), replace(method.node, body=_gist(method.node.body))
        result = fresh.try_out(Function(node, method.scope, method.owner).on(subject, cls))
        slots = subject.state(fresh).slots if isinstance(subject, Object) else {}
        found: dict[str, list[Value]] = {}
        for name, value in {"": result, **{name: slot.value for name, slot in slots.items()}}.items():
            values = (of(fresh).recognized(fresh, one, fresh.here) or one for one in options(value))
            found[name] = [one for one in values if isinstance(one, Record | Query)]
        return found

    return cls.once(ev, (method.id, method.node.line, ev.waiting), compute, {}) if ev.waiting < _DEEPEST else {}


def _gist(body: form.Block) -> form.Block:
    """The statements that may decide what a function returns, or leaves in a variable."""
    kept: list[form.Statement] = []
    for node in body:
        if isinstance(node, form.If):
            test = node.test if isinstance(node.test, form.Assign) else form.UNKNOWN
            node = form.If(test, _gist(node.then), _gist(node.otherwise))
        is_idle = isinstance(node, form.If) and node.test is form.UNKNOWN and not (node.then or node.otherwise)
        if isinstance(node, form.Call):
            is_idle = not any(
                isinstance(one.value, form.Function) and (one.value.sets or one.value.shares) for one in node.args
            )
        kept += [] if is_idle else [node]
    return tuple(kept)


def agreed(found: Iterable[Value]) -> Value | None:
    """The one kind of rows among some values, if there is just one."""
    rows = {(type(one), one.table.store): one for one in found if isinstance(one, Record | Query)}
    return next(iter(rows.values())) if len(rows) == 1 else None


def held(ev: Evaluator, cls: Class, name: str, setter: str = "") -> Value | None:
    """The rows that a class's methods, or one of them, put in a variable of its instances."""

    def compute(fresh: Evaluator) -> Value | None:
        setters = (one for one in methods_of(fresh, cls) if name in one.node.sets and setter in ("", one.label))
        return agreed(row for one in setters for row in _rows_from(fresh, one, one.owner or cls).get(name, ()))

    return None if ev.declaring or ev.waiting else cls.once(ev, ("held", name, setter), compute, None)


def _may_give_rows(node: form.Function) -> bool:
    last = getattr(node.body[-1], "value", None) if node.body else form.UNKNOWN
    is_plain = isinstance(last, form.Text | form.Template | form.Object | form.Items)
    return not (is_plain or node.name.endswith(("?", "=")) or (isinstance(last, form.Op) and last.op != "or"))


def of(ev: Evaluator) -> "Dynamic":
    assert isinstance(ev.language, Dynamic)
    return ev.language


class Dynamic(Typed):
    declares_results = False
    query: ClassVar[type[Query]]
    #: What the methods of an instance are said to receive, where a class may have others of the same names.
    receives = ""
    #: The methods of lists, maps and strings, by the names that `common_method` knows them by.
    common: ClassVar[dict[str, str]]

    def concerns_callers(self, value: Value) -> bool:
        """The rows of a statement in a string are not followed to them: the search finds what they read."""
        return value.settles or (value.live and any(one.store.kind != "query" for one in value.origins))

    def is_idle(self, ev: Evaluator, function: Function, args: Args) -> bool:
        """A migration's work on rows has had its day."""
        return ev.migrating and function.owner is not None and bool(tables_of(ev, function.owner))

    def may_matter(self, ev: Evaluator, function: Function) -> bool:
        return True

    def implementations(self, ev: Evaluator, function: Function) -> list[Function]:
        return []

    def result(self, ev: Evaluator, function: Function, args: Args) -> Value | None:
        bound, rows = function.bound, None
        cls = bound if isinstance(bound, Class) else bound.cls if isinstance(bound, Record) else function.owner
        if cls and not ev.declaring and _may_give_rows(function.node):
            rows = agreed(_rows_from(ev, function, cls).get("", ()))
        return rows or self.guess(ev, function.label, args.at)

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        rows = [self.query.row(table) for table in tables_of(ev, cls)]
        return either(rows) if rows else Object(ev, ev.here, cls, vague=True, given=like.given)

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        constructor = method_of(ev, cls, self.constructor)
        made = Object(ev, args.at, cls, vague=constructor is not None and not ev.follows(constructor, args))
        if constructor and not made.vague:
            self.invoke(ev, constructor, made, args)
        return made

    def invoke(self, ev: Evaluator, method: Function, subject: Value, args: Args) -> Value:
        bound = subject if method.node.receives else None
        return Function(method.node, method.scope, method.owner, bound).call(ev, args)

    def stands_for(self, ev: Evaluator, value: Value) -> Value:
        tables = tables_of(ev, value) if isinstance(value, Class) else ()
        return self.query(tables[0]) if tables else self.recognized(ev, value, ev.here) or value

    def guess(self, ev: Evaluator, name: str, at: Place) -> Value | None:
        """The row or rows that something holds which is named for a model, or for an association."""
        if ev.declaring or len(name) < 3 or name in _TAKEN or not name[0].islower():
            return None
        key = "guess", home(at.path), ev.program.ask("system", at.path), name
        nothing: Value | None = None
        return ev.program.once(ev.program.memory, key, lambda fresh: self._guessed(fresh, name, at), nothing)

    def _guessed(self, ev: Evaluator, name: str, at: Place) -> Value | None:
        """Another service's model is too far away for a name to mean it."""
        system, meanings = ev.program.ask("system", at.path), self._meanings(ev, name, at.path)
        found = {(table.store, many): table for table, many in meanings if table.store.home == system}
        if len(found) != 1:
            return None
        (_, many), table = found.popitem()
        return self.query(table, guessed=True) if many else self.query.row(table, guessed=True)

    def _meanings(self, ev: Evaluator, name: str, path: str) -> Iterator[tuple[Table, bool]]:
        for word in dict.fromkeys((snake(name), unqualified(snake(name)))):
            named = [(table, False) for table in tables_called(ev, path, plural(word)) if plural(word) != word]
            if named := named or [(table, True) for table in tables_called(ev, path, word)]:
                yield from named
                return
        for table in (table for cls in definers(ev, path, LINK + name) for table in tables_of(ev, cls)):
            if (link := table.links.get(name)) and isinstance(target := link.target(ev), Table):
                yield target, link.many

    def recognized(self, ev: Evaluator, value: Value, at: Place) -> Value | None:
        is_open = type(value) is Unknown and not value.live and not value.type.known
        return self.guess(ev, value.label, at) if is_open else None

    def method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
        for act in self.hooks.on_method.get(name, ()):
            if (found := act(ev, receiver, name, args)) is not None:
                return found
        if isinstance(receiver, Outside) and (receiver.library, name) in self.hooks.on_call:
            return receiver.child(name).call(ev, args)
        if (found := self.own_method(ev, receiver, name, args)) is not None:
            return found
        if isinstance(receiver, Object) and name == PLAIN:
            return receiver.fields(ev)
        if name in ev.wrappers and type(receiver) is Unknown and (found := ev.by_name(receiver, name, args)):
            return found
        if rows := self.recognized(ev, receiver, args.at):
            return rows.method(ev, name, args)
        if not isinstance(receiver, Outside | Class) and (found := self.builtin_method(ev, receiver, name, args)):
            return found
        if rows := self.run_closures(ev, args):
            return rows
        if isinstance(receiver, Outside):
            return receiver.child(name).call(ev, args)
        if ev.deep and not receiver.origins and not is_harmless(receiver, name) and not isinstance(receiver, Items):
            return ev.call_unknown(derived([receiver], name), args)
        guessed = None if receiver.live or receiver.origins else self.guess(ev, name, args.at)
        return guessed or derived([receiver, *args.values], name)

    def builtin_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if name not in self.common:
            return None
        given = Args(args.at, [block_of(one) for one in (*args.named.values(), *args.plain)])
        return common_method(ev, receiver, self.common[name], given)

    def run_closures(self, ev: Evaluator, args: Args) -> Value | None:
        """A library most often calls a closure at once and gives back its rows, as a transaction or a cache does."""
        closures = [one for one in args.values if isinstance(one, Function) and not one.label]
        results = [ev.invoke(one, Args(args.at)) for one in closures]
        return agreed(one for result in results for one in options(result))

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        return Super(args[0], getattr(args[1], "owner", None)) if op == "super" else None

    def typed(self, ev: Evaluator, annotation: form.Expr, scope: object, value: Value) -> Value:
        return value
