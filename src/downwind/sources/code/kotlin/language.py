"""Kotlin, as the evaluator needs it. Java's classes are in the same program, and each uses the other's as its own."""

import re

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import fetched_by
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Alias,
    Args,
    Native,
    Outside,
    Unknown,
    Value,
    text,
    text_of,
)
from downwind.sources.code.java.language import Java
from downwind.sources.code.java.lower_classes import property_of
from downwind.sources.code.kotlin import modules, receivers, standard
from downwind.sources.code.kotlin.lower_code import CALLS, HAS, OWN
from downwind.sources.code.typed import generics
from downwind.sources.code.typed.hints import Hint, example
from downwind.sources.code.typed.records import Record, copied, members

# These open an element of kotlinx's JSON.
_ELEMENT = re.compile(r"json(?:Object|Array|Primitive)|(?:content|int|long|double|boolean)(?:OrNull)?")


def _is_kotlin(at: Place | Function | Class) -> bool:
    return (at if isinstance(at, Place) else at.scope).path.endswith(".kt")


class Kotlin(Java):
    orms = "jpa exposed"
    primitives = Java.primitives | {"Int": types.INTEGER, "Char": types.TEXT, "Any": types.UNKNOWN}
    containers = {  # noqa: RUF012
        **Java.containers, "MutableMap": "map", "Deferred": "same",
        **dict.fromkeys("MutableList MutableSet MutableCollection Array Sequence Flow SizedIterable".split(), "list"),
    }  # fmt: skip

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        found = super().starred(ev, path, stars, name)
        if found or not path.endswith(".kt"):
            return found
        return next(filter(None, (modules.defined(ev, path, star, name) for star in stars)), None)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        return (name and modules.defined(ev, path, module, name)) or super().imported(ev, path, module, name)

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        """An object is its own instance, and a companion's members are its class's."""
        if not _is_kotlin(cls) or (found := super().class_attr(ev, cls, name, at)):
            return super().class_attr(ev, cls, name, at)
        if name in ("Companion", "INSTANCE"):
            return cls
        own = [one for owner in cls.classes(ev) for one in owner.body.statements.get(name, ())]
        functions = [one for one in own if isinstance(one, form.Function)]
        entity = self.entity(ev, cls) if cls.node.kind == "object" and not ev.declaring else None
        if entity and (name in entity.columns or not own):
            return entity.read(ev, name, at)
        if functions and not functions[0].receives:
            found = cls.member(ev, name) or NOTHING
            return found.call(ev, Args(at)) if functions[0].getter and not functions[0].params else None
        is_inherited = own and cls.node.kind == "object" and name not in cls.body.statements
        return self.instance(ev, cls, NOTHING).attr(ev, name, at) if is_inherited else None

    def unknown_attr(self, ev: Evaluator, value: Value, name: str) -> Value | None:
        return value if value.origins and _ELEMENT.fullmatch(name) else super().unknown_attr(ev, value, name)

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
        """A getter of a Java class, or a property that an extension adds."""
        if not _is_kotlin(at) or instance.cls.member(ev, name):
            return None
        if isinstance(instance.cls.member(ev, getter := f"get{name[:1].upper()}{name[1:]}"), Function):
            return instance.method(ev, getter, Args(at))
        return receivers.extended(ev, instance, name, Args(at), getter=True)

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        made = super().construct(ev, cls, args)
        if isinstance(made, Record) and _is_kotlin(cls) and self.entity(ev, cls):
            constructor = cls.member(ev, self.constructor)
            nodes = (constructor.node, *constructor.overloads) if isinstance(constructor, Function) else ()
            plain = {one.name for node in nodes for one in node.params} - members(ev, cls).keys()
            for name in args.named.keys() - plain - {generics.TYPES}:
                made.put(ev, text(name, args.at), args.named[name], args.place(name))
        return made

    def is_idle(self, ev: Evaluator, function: Function, args: Args) -> bool:
        return not _infers(function) and super().is_idle(ev, function, args)

    def result(self, ev: Evaluator, function: Function, args: Args) -> Value | None:
        return fetched_by(ev, function, lambda _, one: isinstance(one, Record)) if _infers(function) else None

    def call(self, ev: Evaluator, callee: Outside, args: Args) -> Value:
        """Java calls a function at the top of `Orders.kt` as a method of `OrdersKt`."""
        is_top = callee.base is not None and callee.base.label.endswith("Kt")
        found = modules.functions(ev, args.at.path, callee.label) if is_top else []
        return found[0].call(ev, args) if found else super().call(ev, callee, args)

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        if op.partition(" ")[0] in (HAS, OWN, CALLS) and isinstance(here := args[1], Alias):
            return receivers.holder(ev, op, here.scope, args[2])
        if op == "::" and isinstance(cls := args[0], Class) and _is_kotlin(at := ev.here):
            name = text_of(args[1]) or ""
            member = cls.member(ev, name)
            if property_of(name) == name and not (isinstance(member, Function) and not member.node.getter):
                # A property is named even where nothing calls the reference, as in a query's builder.
                self.instance(ev, cls, Unknown()).attr(ev, name, at)
                return Native(lambda now, given: given.first.attr(now, name, at))
        return NONE if op == "none" else super().operate(ev, op, args)

    def call_on(self, ev: Evaluator, record: Record, method: Function, args: Args) -> Value:
        if not _is_kotlin(args.at):
            return method.call(ev, args)
        return generics.invoke(ev, method.chosen(args), args, generics.bound_in(ev, record))

    def call_back(self, ev: Evaluator, act: Function, kind: Hint, at: Place) -> None:
        if kind.name != "Extension":
            return super().call_back(ev, act, kind, at)
        receiver, *given = (example(ev, one, Unknown()) for one in kind.args)
        receivers.call_with(ev, act, receiver, Args(at, given))
        return None

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if isinstance(receiver, Record) and _is_kotlin(receiver.cls):
            computed = receiver.cls.member(ev, property_of(name))
            if isinstance(computed, Function) and computed.node.getter and not args.plain:
                return receiver.attr(ev, computed.label, args.at)
            if name == "copy":
                return _copy(ev, receiver, args)
        if not _is_kotlin(args.at):
            return super().own_method(ev, receiver, name, args)
        found = receivers.extended(ev, receiver, name, args) or standard.method(ev, receiver, name, args)
        return found or super().own_method(ev, receiver, name, args)


def _infers(function: Function) -> bool:
    """`fun total() = ...` declares no type, though it has a result."""
    node = function.node
    return (
        node.returns is None and _is_kotlin(function) and len(node.body) == 1 and isinstance(node.body[0], form.Leave)
    )


def _copy(ev: Evaluator, record: Record, args: Args) -> Value:
    copy = copied(ev, record)
    for name, value in args.named.items():
        if ev.watch:
            ev.watch.asked(record, name, args.place(name))
        copy.put(ev, text(name, args.at), value, args.place(name))
    return copy
