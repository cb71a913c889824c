"""What the evaluator needs of a language with declared types. Each of them fills in the names that it uses."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from downwind.model import types
from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.classes import Class, Function, Instance, Parent
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module, Scope
from downwind.sources.code.evaluation.rows import Entity, Row
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Alias,
    Args,
    Const,
    Either,
    Items,
    Outside,
    Unknown,
    Value,
    derived,
    either,
    options,
)
from downwind.sources.code.libraries.hooks import ANY, Hooks, imports
from downwind.sources.code.libraries.sql_strings import STAR
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.collections import common_method, entries, is_callable
from downwind.sources.code.typed.hints import Hint, client, example, has_data, read_hint
from downwind.sources.code.typed.records import ROW, Member, Record, Wire, members, record_of
from downwind.sources.code.words import snake

# A message that is logged, measured or acknowledged is not read.
_HARMLESS = re.compile(
    r"^(?:log|print|fprint|sprint|debug|info|warn|error|fatal|panic|trace|commit|mark|store|n?ack|span|add_?event|with|"
    r"str$|any$|bytestring$|len$|is[A-Z]|set_?attr|record|capture|sleep|delete_?message|resolve_?offset|heartbeat)"
    r"|(?:exception|error)$",
    re.IGNORECASE,
)
_BUILDS_TEXT = re.compile("string|builder|buffer|mapper|query|sql|stmt|statement|\\bDB", re.IGNORECASE)
_LOGS = re.compile(r"(?:^|/)(?:errors|log|logger|logging|logruslog|Logger)(?:/|\.\w+$)")


@dataclass(slots=True)
class TypedHooks(Hooks):
    #: A value that is declared to have a library's type, by that type's name.
    on_type: dict[str, Callable[[Evaluator, Hint, Value], Value | None]] = field(default_factory=dict)

    #: The decorators that make a function one that a framework calls.
    entry_marks: set[str] = field(default_factory=set)

    def types(self, names: str) -> Callable[[Callable[[Evaluator, Hint, Value], Value | None]], object]:
        def register(act: Callable[[Evaluator, Hint, Value], Value | None]) -> object:
            self.on_type.update(dict.fromkeys(names.split(), act))
            return act

        return register


class Results(Items):
    """What a function returns that returns several things."""


class Typed:
    constructor, applier = "constructor", ""
    whole: tuple[str, ...] = ()
    absent: Effect = "null"
    overloads = passes_stars = False
    declares_results = True
    #: Hooked names that are too common to make a function worth a look by themselves.
    everyday: frozenset[str] = frozenset()
    #: The libraries that make any use of a type a possible read of a column.
    orms: ClassVar[str]
    hooks: ClassVar[TypedHooks]
    #: The types that are keywords, those of libraries that are as simple, and what each generic type is to us.
    primitives: ClassVar[Mapping[str, types.Type]]
    scalars: ClassVar[Mapping[str, types.Type]]
    containers: ClassVar[Mapping[str, str]] = {}
    #: A value's keys are its attributes, whatever its type is said to be.
    structural = False
    #: A field that holds a function is called like a method.
    calls_fields = True

    def __init__(self) -> None:
        hooks = self.hooks.loaded()
        self._hooked = {*hooks.on_method, *(name for library, name in hooks.on_call if library in hooks.libraries)}
        self._hooked = self._hooked - self.everyday | {"subscribe", "$queryRaw", "$executeRaw"}

    def wires(self, ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
        """How each field is spelt in "json", "proto", "avro" or "db". A serializer's options may follow "json"."""
        raise NotImplementedError

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        raise NotImplementedError

    def builtin(self, ev: Evaluator, name: str) -> Value:
        return Unknown(label=name)

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        return None

    def takes(self, hint: Hint) -> tuple[str, str]:
        """The kinds of JSON that a field of this type is decoded from, and those that it is if the value allows."""
        return "", ""

    def supplied(self, ev: Evaluator, record: Record, member: Member) -> Value | None:
        """What a framework puts in a field."""
        return None

    def injected(self, ev: Evaluator, param: form.Param, scope: Scope) -> Value | None:
        return None

    def zero(self, ev: Evaluator, hint: Hint) -> Value | None:
        """What a field holds that was never set, if that is something to build on."""
        return None

    def derived_type(self, ev: Evaluator, name: str, value: Value, args: tuple[Hint, ...]) -> Hint | None:
        return None

    def enum_type(self, ev: Evaluator, cls: Class) -> types.Type:
        return types.TEXT

    def has_unseen_fields(self, ev: Evaluator, cls: Class) -> bool:
        return False

    def guessed_wire(self, name: str, codec: str) -> str:
        return name if codec == "json" else snake(name)

    def implements(self, ev: Evaluator, cls: Class, interface: Class) -> bool:
        return interface in cls.classes(ev)

    def stands_for(self, ev: Evaluator, value: Value) -> Value:
        return value

    def is_key(self, name: str) -> bool:
        return self.structural and name != "length"

    def concerns_callers(self, value: Value) -> bool:
        """A query that lists its columns is their reader, whatever is done with its rows."""
        is_listed = all(one.store.kind == "query" and STAR not in one.store.name for one in value.origins)
        return value.live and not (value.origins and is_listed)

    def is_idle(self, ev: Evaluator, function: Function, args: Args) -> bool:
        node = function.node
        if _LOGS.search(function.scope.path) and not node.escapes:
            return True
        if node.escapes or node.name == self.constructor or ev.migrating or ev.carries_data(args):
            return False
        kind = self.primitives.get(form.last_name(node.returns)) if node.returns else None
        gives_nothing = kind.kind != "text" and (kind.known or node.returns == form.Name("void")) if kind else False
        gives_nothing |= node.returns is None and not self.structural and not node.gives_several
        changeable = [one for one in (*args.values, function.bound or NOTHING) if _may_change(one)]
        if ev.narrow and not node.gives_several and not _BUILDS_TEXT.search(_spelt(node.returns)):
            return all(isinstance(one, Record) and one is not function.bound for one in changeable)
        return gives_nothing and not changeable

    def may_matter(self, ev: Evaluator, function: Function) -> bool:
        """A row reaches a function as a type that it names, or from a call that fetches one."""
        node = function.node
        if any(name in self._hooked or name.lower().endswith("sql") for name in node.calls):
            return True
        if any(form.last_name(one) in self.hooks.entry_marks for one in node.decorators):
            return True
        if not imports(ev, self.orms):
            return False
        if self.structural or any(name.lower().startswith("find") for name in node.calls):
            return True
        classes = (function.owner, *(_named(ev, function.scope, word) for word in node.types))
        found = [cls for cls in classes if isinstance(cls, Class)]
        if any(self.entity(ev, cls) for cls in found):
            return True
        methods = (_methods_in_reach(ev, cls) for cls in found if node.calls)
        called = (one for named in methods for name in node.calls for one in named.get(name, ()))
        results = (read_hint(ev, returns, scope).cls for returns, scope in called)
        return any(self.entity(ev, cls) for cls in results if cls)

    def result(self, ev: Evaluator, function: Function, args: Args) -> Value | None:
        return None

    def outside(self, ev: Evaluator, value: Outside, at: Place) -> Value:
        return value

    def unknown_attr(self, ev: Evaluator, value: Value, name: str) -> Value | None:
        if not self.structural and name != "length" and ev.holds_message(Args(ev.here, [value])) and has_data(value):
            ev.blind(ev.here, f"`{name}` is read from a message, but the type that it is decoded into is not known")
        return None

    def guessed_row(self, ev: Evaluator, value: Value, attribute: str) -> Value | None:
        return None

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        return None

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
        return None

    def encode(self, ev: Evaluator, record: Record, codec: str) -> Value:
        return codecs.encode(ev, record, codec)

    def typed(self, ev: Evaluator, annotation: form.Expr, scope: Scope, value: Value) -> Value:
        return value if ev.declaring else example(ev, read_hint(ev, annotation, scope), value)

    def example(self, ev: Evaluator, hint: Hint, like: Value, codec: str) -> Value:
        """An instance of a class of the repository."""
        record = Record(ev, hint, True, like.given)
        if has_data(like) or (not codec.startswith("json") and like.origins):
            return codecs.fill(ev, record, like, codec)
        entity = self.entity(ev, record.cls)
        return record.load(ev, Row(entity), ROW) if entity else record

    def library_value(self, ev: Evaluator, hint: Hint, like: Value) -> Value:
        return like if like.origins else client(ev, hint, like)

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        return self.example(ev, Hint(core=cls), like, "json")

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        record = self.new(ev, cls, args.at)
        constructor = cls.member(ev, self.constructor)
        if isinstance(constructor, Function):
            if not ev.follows(constructor, args) and not self.entity(ev, cls):
                return record_of(ev, cls, vague=True)
            constructor.on(record, cls).call(ev, args)
        return record

    def new(self, ev: Evaluator, cls: Class, at: Place) -> Record:
        record = record_of(ev, cls)
        record.at, record.caller = at, ev.callers[-1] if ev.callers else None
        if ev.sought and ev.sought[0] is cls:
            ev.sought[1].append(record)
        return record

    def entity(self, ev: Evaluator, cls: Class) -> Entity | None:
        def compute(fresh: Evaluator) -> Entity | None:
            fresh.declaring, fresh.here = True, fresh.at(cls.scope, cls.node.line)
            return next((found for act in self.hooks.on_entity if (found := act(fresh, cls))), None)

        return cls.once(ev, "entity", compute, None)

    def declared(self, ev: Evaluator, cls: Class) -> None:
        if entity := self.entity(ev, cls):
            entity.declare(ev, assumed=cls.node.kind == "struct")
        for act in self.hooks.on_class:
            act(ev, cls)

    def migration(self, ev: Evaluator, module: Module) -> bool:
        return any(act(ev, module) for act in self.hooks.on_migration)

    def entered(self, ev: Evaluator, function: Function) -> Args | None:
        return next((found for act in self.hooks.on_entry if (found := act(ev, function))), None)

    def left(self, ev: Evaluator, function: Function, result: Value) -> None:
        for act in self.hooks.on_result:
            act(ev, function, result)

    def implementations(self, ev: Evaluator, function: Function) -> list[Function]:
        interface, name = function.owner, function.node.name
        assert interface

        def compute(fresh: Evaluator) -> list[Class]:
            modules = fresh.program.modules("defines", interface.scope.path.rpartition("/")[0], f".{name}")
            found = [
                module.scope.own(fresh, node.name)
                for module in modules
                for node in module.body.body
                if isinstance(node, form.Class) and node.kind != "interface"
                if any(isinstance(one, form.Function) and one.name == name and one.body for one in node.body)
            ]
            classes = [one for one in found if isinstance(one, Class) and self.implements(fresh, one, interface)]
            return [one for one in classes if not re.search("mock|fake|stub|no_?op", one.label, re.IGNORECASE)]

        classes: list[Class] = interface.once(ev, ("implementations", name), compute, [])
        methods = ((cls, cls.member(ev, name)) for cls in caps.CANDIDATES.cut(classes))
        return [one.on(self.instance(ev, cls, NOTHING), cls) for cls, one in methods if isinstance(one, Function)]

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        if op == "each":
            return args[0].each(ev, ev.here)
        if op == "entries":
            return entries(ev, args[0])
        if op == "super":
            return Parent(args[0], args[1].owner) if isinstance(args[1], Function) else NOTHING
        if op == "as" and isinstance(kind := args[1], Alias):
            return self.typed(ev, kind.node, kind.scope, args[0]) if has_data(args[0]) else args[0]
        if op == "results":
            return Results(args)
        if op == "part":
            return either([_part(ev, one, args[1]) for one in options(args[0])] or args[:1])
        return None

    def call(self, ev: Evaluator, callee: Outside, args: Args) -> Value:
        calls = self.hooks.on_call
        act = calls.get((callee.library, callee.label)) or calls.get((callee.library, ANY))
        if act and (found := act(ev, callee, args)) is not None:
            return found
        if callee.args and (wrapped := next(filter(is_callable, callee.args.plain), None)):
            return wrapped.call(ev, args)  # as `memoize(f)(x)`
        if ev.deep and not is_harmless(callee.base or callee, callee.label) and ev.holds_message(args):
            ev.blind(
                args.at,
                f"a message is handed to `{callee.label}`, and which fields that uses is not known",
                "unfollowed",
            )
        return callee.result(args)

    def method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
        for act in self.hooks.on_method.get(name, ()):
            if (found := act(ev, receiver, name, args)) is not None:
                return found
        if isinstance(receiver, Outside) and (receiver.library, name) in self.hooks.on_call:
            return receiver.child(name).call(ev, args)
        if type(receiver) is Shape and (slot := receiver.state(ev).slots.get(name)):
            return slot.value.call(ev, args)
        if (found := self.own_method(ev, receiver, name, args)) is not None:
            return found
        is_static = isinstance(receiver, Outside) and receiver.args is None
        if not is_static and (found := common_method(ev, receiver, name, args)) is not None:
            return found
        if isinstance(receiver, Outside):
            return receiver.child(name).call(ev, args)
        if name in ev.wrappers and type(receiver) is Unknown and (found := ev.by_name(receiver, name, args)):
            return found
        if not receiver.origins and not is_harmless(receiver, name) and not isinstance(receiver, Items):
            return ev.call_unknown(derived([receiver], name), args)
        return derived([receiver, *args.values], name)

    def call_on(self, ev: Evaluator, record: Record, method: Function, args: Args) -> Value:
        """A method that the record's class defines."""
        return method.call(ev, args)

    def call_back(self, ev: Evaluator, act: Function, kind: Hint, at: Place) -> None:
        """A lambda, with the arguments that the type of the parameter which took it promises."""
        act.call(ev, Args(at, [example(ev, one, Unknown()) for one in kind.args[: len(act.node.params)]]))

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        """A method that the language itself, or code that it generates, provides."""
        return None


def _methods_in_reach(ev: Evaluator, cls: Class) -> dict[str, list[tuple[form.Expr, Scope]]]:
    """What the methods of a class and of its fields return, by their names."""

    def compute(fresh: Evaluator) -> dict[str, list[tuple[form.Expr, Scope]]]:
        found: dict[str, list[tuple[form.Expr, Scope]]] = {}
        for holder in filter(None, (cls, *(member.hint(fresh).cls for member in members(fresh, cls).values()))):
            for owner in holder.classes(fresh):
                for node in owner.node.body:
                    if isinstance(node, form.Function) and node.returns:
                        found.setdefault(node.name, []).append((node.returns, owner.scope))
        return found

    return cls.once(ev, "methods in reach", compute, {})


def _spelt(kind: form.Expr | None) -> str:
    """The names in a type."""
    inner = (
        kind.args
        if isinstance(kind, form.Op)
        else kind.key.items
        if isinstance(kind, form.Index) and isinstance(kind.key, form.Items)
        else ()
    )
    return " ".join((form.last_name(kind), *map(_spelt, inner)))


def _named(ev: Evaluator, scope: Scope, word: str) -> Value | None:
    first, _, name = word.partition(".")
    found = scope.find(ev, first)
    return found.attr(ev, name, ev.here) if found and name and not isinstance(found, Outside) else found


def _may_change(value: Value) -> bool:
    """Something that was made here, or that does more than hold data."""
    is_made = isinstance(value, Shape | Items) and not getattr(value, "vague", False)
    return is_made or isinstance(value, Either) or is_callable(value)


def _part(ev: Evaluator, value: Value, position: Value) -> Value:
    if isinstance(value, Results):
        return value.index(ev, position, ev.here)
    return value if isinstance(position, Const) and position.value == 0 else derived([value])


def is_harmless(receiver: Value, name: str) -> bool:
    speaker = receiver.name if isinstance(receiver, Outside) else receiver.label
    return bool(_HARMLESS.search(name)) or any(word in speaker.lower() for word in ("log", "console", "zap", "span"))
