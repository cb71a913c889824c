"""Functions, classes and their instances."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.program import Memory, Namespace, Scope
from downwind.sources.code.evaluation.shapes import Shape, Slot
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    either,
    options,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

T = TypeVar("T")


class Function(Value):
    #: The earlier functions of its name, which take other parameters.
    overloads: tuple[form.Function, ...] = ()

    def __init__(self, node: form.Function, scope: Scope, owner: Class | None = None, bound: Value | None = None):
        self.node, self.scope, self.owner, self.bound = node, scope, owner, bound
        self.label = node.name

    @property
    def id(self) -> str:
        return f"{self.scope.path}:{self.owner.label if self.owner else ''}:{self.node.name}"

    def on(self, instance: Value | None, cls: Class) -> Function:
        """The function as a member of `instance`, or of the class itself."""
        receives = self.node.receives if self.owner and self.bound is None else ""
        bound = cls if receives == "class" else instance if receives else self.bound
        function = Function(self.node, self.scope, self.owner, bound)
        if self.overloads:
            function.overloads, function.bound = self.overloads, instance
        return function

    def call(self, ev: Evaluator, args: Args) -> Value:
        return ev.invoke(self.chosen(args), args)

    def chosen(self, args: Args) -> Function:
        """The overload that fits these arguments best."""
        if not self.overloads:
            return self
        node = max((self.node, *self.overloads), key=lambda one: _fitness(one, args))
        return Function(node, self.scope, self.owner, self.bound if node.receives else None)


def _fitness(node: form.Function, args: Args) -> tuple[bool, int]:
    params = node.params[bool(node.receives) :]
    left = params[len(args.plain) :]
    fits = len(params) >= len(args.plain) or bool(params and params[-1].kind)
    fits &= all(one.kind or one.default or one.name in args.named for one in left)
    labels = ("String" if isinstance(one, Text) else one.label for one in args.plain)
    return fits, sum(form.last_name(param.type) == label for param, label in zip(params, labels, strict=False))


class Class(Value):
    def __init__(self, node: form.Class, scope: Scope) -> None:
        self.node, self.scope, self.label = node, scope, node.name
        self.body = Namespace(scope.path, scope, node.body, self)
        self.memory: Memory = {}

    def once(self, ev: Evaluator, key: object, compute: Callable[[Evaluator], T], otherwise: T) -> T:
        return ev.program.once(self.memory, key, compute, otherwise)

    def bases(self, ev: Evaluator) -> list[Value]:
        def compute(fresh: Evaluator) -> list[Value]:
            found = [options(fresh.value(base.value, self.scope)) for base in self.node.bases if not base.name]
            firsts = (choices[0] if choices else NOTHING for choices in found)
            return [one for base in firsts for one in (base.items if isinstance(base, Items) else [base])]

        return self.once(ev, "bases", compute, []) if self.node.bases else []

    def lineage(self, ev: Evaluator) -> list[Value]:
        """Itself and all that it inherits from, each before its own bases."""

        def compute(fresh: Evaluator) -> list[Value]:
            every: list[Value] = [self]
            for base in self.bases(fresh):
                every += base.lineage(fresh) if isinstance(base, Class) else [base]
            return list(dict.fromkeys(reversed(every)))[::-1]

        return self.once(ev, "lineage", compute, [self]) if self.node.bases else [self]

    def classes(self, ev: Evaluator) -> list[Class]:
        return [one for one in self.lineage(ev) if isinstance(one, Class)]

    def ids(self, ev: Evaluator) -> tuple[str, ...]:
        return tuple(f"{one.scope.path}:{one.label}" for one in self.classes(ev))

    def outside(self, ev: Evaluator) -> list[Outside]:
        return [one for one in self.lineage(ev) if isinstance(one, Outside)]

    def member(self, ev: Evaluator, name: str, after: Class | None = None) -> Value | None:
        classes = self.classes(ev)
        for cls in classes[classes.index(after) + 1 :] if after in classes else classes:
            if (found := cls.body.own(ev, name)) is not None:
                return found
        return None

    def declarations(self) -> Iterator[tuple[str, form.Assign]]:
        """The variables of its own body, in order."""
        for node in self.node.body:
            if isinstance(node, form.Assign) and isinstance(node.target, form.Name):
                yield node.target.name, node

    @property
    def damaged(self) -> bool:
        return any(isinstance(node, form.Lost) for node in self.node.body)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        found = ev.language.class_attr(ev, self, name, at) or self.member(ev, name)
        return found.on(None, self) if isinstance(found, Function) else found or Unknown(label=name)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        found = self.attr(ev, name, args.at)
        return ev.language.method(ev, self, name, args) if isinstance(found, Unknown) else found.call(ev, args)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self  # a generic class

    def each(self, ev: Evaluator, at: Place) -> Value:
        return either([self.attr(ev, name, at) for name, _ in self.declarations()] or [NOTHING])

    def call(self, ev: Evaluator, args: Args) -> Value:
        made = ev.language.construct(ev, self, args)
        if made is not None:
            return made
        instance = Instance(ev, args.at, self)
        constructor = self.member(ev, ev.language.constructor)
        if isinstance(constructor, Function):
            if not ev.follows(constructor, args):
                return Instance(ev, args.at, self, vague=True)
            constructor.on(instance, self).call(ev, args)
        else:
            Parent(instance, None).method(ev, ev.language.constructor, args)
        return instance


class Instance(Shape):
    """One that is `vague` was made somewhere else, so its attributes are looked for in its class's code."""

    def __init__(self, ev: Evaluator, at: Place, cls: Class, vague: bool = False, given: int = 0) -> None:
        super().__init__(ev, at, label=cls.label)
        self.cls, self.vague, self.given, self.may_be_null = cls, vague, given, vague

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        slot = self.state(ev).slots.get(name)
        if slot and slot.value is not NONE:
            return slot.value
        member = None if slot else self.cls.member(ev, name)
        if isinstance(member, Function):
            method = member.on(self, self.cls)
            return method.call(ev, Args(at)) if member.node.getter else method
        if self.set_up(ev, lambda node: name in node.sets and (self.vague or node.name != ev.language.constructor)):
            slot = self.state(ev).slots.get(name)
        found = slot.value if slot else None
        if found is None or found is NONE or type(found) is Unknown:
            found = ev.language.instance_attr(ev, self, name, at) or found
        if found is None and member is None and self.state(ev).rest:
            return super().attr(ev, name, at)
        return found or member or Unknown((), self.given and DERIVED, name)

    def set_up(self, ev: Evaluator, wanted: Callable[[form.Function], bool]) -> bool:
        """Run the methods that may have run before, for what they leave behind."""
        ran = False
        for cls in self.cls.classes(ev):
            for node in cls.node.body:
                if isinstance(node, form.Function) and wanted(node) and (self, node.name) not in ev.prepared:
                    ev.prepared.add((self, node.name))
                    if isinstance(method := self.cls.member(ev, node.name), Function):
                        ev.rehearse(method.on(self, self.cls))
                        ran = True
        return ran

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name not in self.state(ev).slots and self.cls.member(ev, name) is None:
            sets = any(name in getattr(node, "sets", ()) for cls in self.cls.classes(ev) for node in cls.node.body)
            if not sets:
                return ev.language.method(ev, self, name, args)
        return self.attr(ev, name, args.at).call(ev, args)

    def call(self, ev: Evaluator, args: Args) -> Value:
        return self.method(ev, ev.language.applier, args)

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return ev.language.method(ev, self, PLAIN, Args(at))


class Attributes(Shape):
    """An instance seen as a dictionary. What is changed in one is changed in the other."""

    def __init__(self, ev: Evaluator, instance: Instance) -> None:
        super().__init__(ev, instance.at, label=instance.label)
        self.instance, self.given = instance, instance.given
        self.born, self.owner = instance.born, instance.owner
        self.first = instance.first

    def __hash__(self) -> int:
        return hash(self.instance)

    def __eq__(self, other: object) -> bool:
        return self.instance is (other.instance if isinstance(other, Attributes) else other)


class Parent(Value):
    """An instance or class, seen from above the class `after`."""

    def __init__(self, subject: Value, after: Class | None) -> None:
        self.subject, self.after = subject, after

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        cls = self.subject if isinstance(self.subject, Class) else getattr(self.subject, "cls", self.after)
        found = cls.member(ev, name, self.after) if cls and self.after else None
        if cls and isinstance(found, Function):
            return found.on(self.subject, cls).call(ev, args)
        if name == ev.language.constructor and isinstance(self.subject, Instance):
            self.subject.set(ev, INHERITED, Slot(Outside("base()", args), args.at))
        return ev.language.method(ev, self.subject, name, args)


#: The method that the language is asked for when an instance is written out.
PLAIN = "<plain>"
#: The slot that holds what a library's constructor was given.
INHERITED = "<base>"
