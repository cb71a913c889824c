"""Settles what a bare name belongs to: the receiver of a lambda or an extension, a class around it, or a package."""

from collections.abc import Iterator

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Container,
    Items,
    Outside,
    Value,
    either,
    options,
)
from downwind.sources.code.kotlin import modules
from downwind.sources.code.kotlin.hooks import HOOKS
from downwind.sources.code.kotlin.lower_code import CALLS, OWN, RECEIVER
from downwind.sources.code.typed import generics
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import read_hint
from downwind.sources.code.typed.records import Record


def call_with(ev: Evaluator, act: Value, receiver: Value, args: Args) -> Value:
    """A lambda, in which bare names are the receiver's."""
    if isinstance(act, Function) and act.node.escapes:
        act = Function(act.node, Scope(act.scope.path, act.scope, {RECEIVER: receiver}))
    return act.call(ev, args)


def class_of(value: Value) -> Class | None:
    return value if isinstance(value, Class) else value.cls if isinstance(value, Record) else None


def _receivers(scope: Scope | None) -> Iterator[Value]:
    while scope:
        yield from options(scope.names.get(RECEIVER))
        scope = scope.parent


def _has(ev: Evaluator, value: Value, name: str) -> bool:
    """A getter of a Java class is a property."""
    cls, names = class_of(value), (name, f"get{name[:1].upper()}{name[1:]}")
    return cls is not None and any(word in one.body.statements for one in cls.classes(ev) for word in names)


def holder(ev: Evaluator, op: str, scope: Scope, own: Value) -> Value:
    """`own` is the instance or class around it. A name that nothing has may be one that any of them has lost."""
    how, _, name = op.partition(" ")
    around = [*_receivers(scope), own]
    if found := next((one for one in around if not name or _has(ev, one, name)), own if how == OWN else None):
        return found
    if how == CALLS or scope.find(ev, name):
        return _Package(scope, around)
    return either([one for one in around if one is not NOTHING] or [NOTHING])


class _Package(Container):
    """What is asked for a name that no receiver has: the top of a file, an extension, or a library."""

    def __init__(self, scope: Scope, around: list[Value]) -> None:
        self.scope, self.around = scope, around

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        found = self.scope.find(ev, name) or NOTHING
        is_computed = isinstance(found, Function) and found.node.getter
        return found.call(ev, Args(at, self.around[:1])) if is_computed else found

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        plain = [one for one in modules.functions(ev, args.at.path, name) if not _is_extension(one)]
        if plain:
            return generics.invoke(ev, _nearest_fit(plain, args), args, {})
        if isinstance(found := self.scope.find(ev, name), Function | Class):
            return found.call(ev, args)
        if ("java", name) in HOOKS.on_call:
            return Outside(f"java.{name}").call(ev, args)
        subject = self.around[0]
        if found := next(filter(None, (extended(ev, one, name, args) for one in self.around)), None):
            return found
        # As `transaction { }` and `withContext(io) { }` do, a function that is handed a block runs it.
        is_block = bool(args.plain) and is_callable(args.plain[-1]) and name not in HOOKS.on_method
        return args.plain[-1].call(ev, Args(args.at)) if is_block else subject.method(ev, name, args)


def _is_extension(function: Function) -> bool:
    return any(one.name == RECEIVER for one in function.node.params)


def _nearest_fit(functions: list[Function], args: Args) -> Function:
    first = functions[0]
    first.overloads = tuple(one.node for one in functions[1:] if one.scope is first.scope)
    return first.chosen(args)


def extended(ev: Evaluator, receiver: Value, name: str, args: Args, *, getter: bool = False) -> Value | None:
    """The call of an extension that fits the receiver, from the top of a file or from the class around the call."""
    element = class_of(receiver.each(ev, args.at) if isinstance(receiver, Items) else receiver)
    subject = ev.scope.find(ev, "this") if ev.scope.path == args.at.path else None
    cls = class_of(subject or NOTHING)
    member = cls.member(ev, name) if cls else None
    own = [member.on(subject, cls)] if cls and isinstance(member, Function) else []
    for function in (*own, *modules.functions(ev, args.at.path, name)):
        param = next((one for one in function.node.params if one.name == RECEIVER), None)
        if param is None or function.node.getter != getter:
            continue
        hint = read_hint(ev, param.type, function.scope)
        is_list = isinstance(receiver, Items) == (hint.how == "list") or isinstance(param.type, form.Name)
        if is_list and (hint.cls in element.classes(ev) if element and hint.cls else not (element and hint.type.known)):
            given = Args(args.at, [receiver, *args.plain], args.named, args.places)
            return generics.invoke(ev, function, given, {})
    return None
