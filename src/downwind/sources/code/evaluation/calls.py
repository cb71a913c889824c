"""Follows calls into the repository's own functions, as far as they matter."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.effects import Effects
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.machine import Exhausted, Machine
from downwind.sources.code.evaluation.program import Namespace, Program, Scope
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, contents
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    WHOLE,
    Args,
    Items,
    Unknown,
    Value,
    derived,
    either,
    is_vague,
    options,
    text,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

#: Where a call's scope keeps its function, and what that is a method of.
FUNCTION, SUBJECT = "<function>", "<subject>"
# A call that neither leads to a send nor carries data gets this many steps, and this many calls below it.
_SIDE_STEPS, _SIDE_DEPTH = 4000, 6
# Too many things have a method of one of these names to guess from the name alone.
_COMMON = frozenset(
    "send get put post run start call execute write read update add save create process handle close delete set push "
    "fetch query insert load append flush commit".split()
)


class Calls(Machine):
    def __init__(self, program: Program, *, deep: bool = True, wrappers: Mapping[str, Sequence[str]] = {}) -> None:
        super().__init__(program, deep=deep, wrappers=wrappers)
        self.ev = cast("Evaluator", self)
        self.stack: list[form.Function] = []
        #: Where each function that is being followed was called.
        self.callers: list[Place] = []
        self.returned: list[Value] = []
        self.yielded = Items((), True, self)
        self.scope = Scope("", None)
        #: The scope that stands for a namespace whose name is being worked out, or for the file being run.
        self.defining: tuple[Scope, Namespace] | None = None
        self.top: tuple[Scope, Namespace] | None = None
        #: The functions that were defined on the way, and the forms of those that were called.
        self.inner: list[Function] = []
        self.entered: set[int] = set()
        #: Methods that mean something only on the instance that they are bound to.
        self.unrun: list[Function] = []
        #: Where the reads that the latest call's arguments made begin.
        self.argument_reads = 0
        #: A class whose instances are wanted, and those that were made.
        self.sought: tuple[Class, list[Value]] | None = None
        self._side = 0

    def follows(self, function: Function, args: Args) -> bool:
        return self.deep or not function.node.name or self._matters(function, args)

    def _matters(self, function: Function, args: Args) -> bool:
        if self.migrating or function.id in self.wrappers.get(function.node.name, ()):
            return True
        return self.deep and self.carries_data(args)

    def carries_data(self, args: Args) -> bool:
        concerns = self.language.concerns_callers
        return any(concerns(one) for value in args.values for one in contents(self.ev, value))

    def invoke(self, function: Function, args: Args) -> Value:
        node = function.node
        if self.watch:
            self.watch.passed(function, args)
        if _is_abstract(node) and function.owner and (found := self._concrete(function, args)):
            return found
        matters = self._matters(function, args)
        is_wrapper = function.id in self.wrappers.get(node.name, ()) or any(one.settles for one in args.plain)
        if self.deep and not is_wrapper and self.language.is_idle(self.ev, function, args):
            unseen = derived(args.values, node.name)
            return self.language.typed(self.ev, node.returns, function.scope, unseen) if node.returns else unseen
        if matters and self.in_method and function.bound is not None and function.bound.given:
            self.effects.wraps |= self.holds_message(args)  # a subclass may take the message over
        if not (matters or self.deep or not node.name) or (not matters and self._side >= _SIDE_DEPTH):
            return self._skip(function, args)
        depth = len(self.stack) + 1
        is_too_deep = not caps.CALL_DEPTH.allows(depth) if matters else depth > caps.CALL_DEPTH.most
        if is_too_deep or sum(one is node for one in self.stack) > 1:
            return self._skip(function, args)
        if is_wrapper and not any(one is node for one in self.stack):
            self.effects.followed.append(function.id)
            if (heir := getattr(function.bound, "cls", None)) and heir is not function.owner:
                self.effects.followed.append(f"{heir.scope.path}:{heir.label}:{node.name}")
        limit, side, outermost = self.limit, self._side, self.outermost
        if not matters:
            self.limit, self._side = min(limit, self.steps + _SIDE_STEPS), side + 1
        self.outermost = outermost or args.at
        self.callers.append(args.at)
        try:
            result = self.enter(function, self.bound(function, args))
        except Exhausted:
            if matters or self.steps > limit:
                raise
            return self._skip(function, args)
        finally:
            self.limit, self._side, self.outermost = limit, side, outermost
            self.callers.pop()
        if _is_abstract(node):  # a subclass decides
            result = derived([*args.values, function.bound or NOTHING])
        if node.returns and is_vague(result):
            return self.language.typed(self.ev, node.returns, function.scope, result)
        return result

    def _concrete(self, function: Function, args: Args) -> Value | None:
        name = function.node.name
        if name in self.wrappers or (self.deep and self.carries_data(args)):
            methods = self.language.implementations(self.ev, function)
            results = [one.call(self.ev, args) for one in methods if not any(one.node is node for node in self.stack)]
            if methods:
                return either(results)
        found = self.by_name(function.bound, name, args)
        is_interface = function.owner is not None and function.owner.node.kind == "interface"
        if found is None and is_interface and self.deep and self.holds_message(args):
            self.unsettled(args.at, f"a message is handed to `{name}`, which nothing here implements", NOTHING)
        return found

    def holds_message(self, args: Args) -> bool:
        found = (one for value in args.values for one in contents(self.ev, value))
        return any(origin.store.kind == "topic" and not origin.path for one in found for origin in one.origins)

    def _skip(self, function: Function, args: Args) -> Value:
        """A call that is not followed may add to the objects that it is given."""
        for value in (*args.values, function.bound if function.node.sets else None) if self.deep else ():
            if isinstance(value, Shape):
                value.spill(self.ev, NOTHING)
        result = derived(args.values, function.node.name)
        if returns := function.node.returns:
            return self.language.typed(self.ev, returns, function.scope, result)
        return self.language.result(self.ev, function, args) or result

    def enter(self, function: Function, scope: Scope) -> Value:
        outer = self.returned, self.yielded, self.in_unknown_loop, self.events
        self.returned, self.yielded, self.in_unknown_loop = [], Items((), True, self), self.in_unknown_loop
        self.stack.append(function.node)
        self.entered.add(id(function.node))
        try:
            if not self.ev.run(function.node.body, scope):
                self.returned.append(NONE)
            if function.node.escapes:
                _hand_back(function, scope)
            if self.yielded.items:
                return either(self.yielded.items) if function.node.yields_once else self.yielded
            return either(self.returned)
        finally:
            self.stack.pop()
            self.returned, self.yielded, self.in_unknown_loop, self.events = outer

    def bound(self, function: Function, args: Args | None) -> Scope:
        """The scope of a call. With no `args`, each parameter is whatever some caller gives."""
        ev, scope = self.ev, Scope(function.scope.path, function.scope)
        plain = [*([] if function.bound is None else [function.bound]), *(args.plain if args else ())]
        named = dict(args.named) if args else {}
        if function.owner:
            scope.names[FUNCTION], scope.names[SUBJECT] = function, plain[0] if plain else NOTHING
        for param in function.node.params:
            at = ev.at(scope, param.line)
            value: Value
            if param.kind == form.SPREAD:
                value = Items(plain, not args.more, ev) if args else Items([Unknown((), WHOLE)], False)
                plain = []
            elif param.kind == form.SPREAD_NAMED and args:
                slots = {name: Slot(one, args.place(name), name not in args.unsure) for name, one in named.items()}
                value = Shape(ev, args.at, State(slots, tuple(args.rest)))
            elif param.kind == form.SPREAD_NAMED:
                value = Shape(ev, at, State({}, (Unknown((), WHOLE),)))
            elif plain or param.name in named:
                value = plain.pop(0) if plain else named.pop(param.name)
            else:
                value = self._absent(param, function, args, at)
            if param.type and not param.kind and is_vague(value):
                value = self.language.typed(ev, param.type, function.scope, value)
            scope.names[param.name] = value
        return scope

    def _absent(self, param: form.Param, function: Function, args: Args | None, at: Place) -> Value:
        ev = self.ev
        if param.decorators and (injected := self.language.injected(ev, param, function.scope)):
            return injected
        if args is None:
            # Nothing may ever pass another name than the default.
            default = ev.value(param.default, function.scope) if param.default and self.deep else None
            given = Unknown((), WHOLE, param.name)
            return sends.Preset(default) if default is not None and sends.is_preset(default) else given
        found = [one.index(ev, text(param.name, at), at, "null" if param.default else "fails") for one in args.rest]
        if param.default:
            found.append(ev.value(param.default, function.scope))
        return either(found) if found else Unknown(label=param.name)

    def rehearse(self, function: Function) -> Scope:
        """Run a function for what it leaves behind, and not for what it does."""
        outer = self.effects, self.deep, self.limit, self.outermost
        self.effects, self.limit = Effects(), min(self.limit, self.steps + _SIDE_STEPS)
        self.deep |= function.node.name == self.language.constructor
        scope = self.bound(function, None)
        try:
            if not any(one is function.node for one in self.stack) and caps.CALL_DEPTH.allows(len(self.stack)):
                self.enter(function, scope)
        except Exhausted:
            if isinstance(function.bound, Shape):
                function.bound.spill(self.ev, NOTHING)
        finally:
            queries = self.effects.sql
            self.effects, self.deep, self.limit, self.outermost = outer
            self.effects.sql += queries  # what it left behind may be their rows
        return scope

    def try_out(self, function: Function) -> Value | None:
        """What a function returns for any arguments, if that takes only a few steps to tell."""
        self.limit = self.steps + _SIDE_STEPS
        try:
            return self.enter(function, self.bound(function, None))
        except Exhausted:
            return None

    def run_function(self, node: form.Function, scope: Scope) -> Scope:
        return self.rehearse(Function(node, scope))

    def call_unknown(self, callee: Value, args: Args) -> Value:
        self.effects.wraps |= bool(callee.given) and any(one.settles for one in args.plain)
        if self.deep and self.holds_message(args):
            self.unsettled(args.at, "a message is handed to a function that is only known at run time", callee)
        return derived([callee, *args.values], callee.label)

    def by_name(self, receiver: Value | None, name: str, args: Args) -> Value | None:
        """A method of something injected or abstract is taken to be the wrapper of that name."""
        results = []
        for wrapper in caps.CANDIDATES.cut(self.wrappers.get(name, ())):
            path, owner, _ = wrapper.rsplit(":", 2)
            hint = (receiver.label if receiver else "").strip("_").rpartition("_")[2].lower()
            if not owner or (name in _COMMON and not (len(hint) > 1 and hint in owner.lower())):
                continue
            cls = self.program.module(path).scope.own(self.ev, owner)
            method = cls.member(self.ev, name) if isinstance(cls, Class) else None
            if not isinstance(cls, Class) or not isinstance(method, Function):
                continue
            if not any(_fits(node, args) for node in (method.node, *method.overloads)):
                continue
            if not _is_abstract(method.node) and not any(one is method.node for one in self.stack):
                results.append(method.on(self.language.instance(self.ev, cls, NOTHING), cls).call(self.ev, args))
        return either(results) if results else None

    def emits(self, callee: form.Expr, subject: Value, args: Args) -> bool:
        """Whether this is a call that `[[emitters]]` describes. If so, it is recorded as that says."""
        name = form.last_name(callee) if isinstance(callee, form.Attr) else subject.label or form.last_name(callee)
        for emitter in self.program.settings.emitters:
            if emitter.call.rpartition(".")[2] == name:
                target = subject.attr(self.ev, name, args.at) if isinstance(callee, form.Attr) else subject
                if sends.emit(self.ev, emitter, target, subject, args):
                    return True
        return False


def _hand_back(function: Function, scope: Scope) -> None:
    """A closure's assignments to the variables around it."""
    for name in function.node.shares:
        outer: Scope | None = function.scope
        while outer and name not in outer.names:
            outer = outer.parent
        if outer and name in scope.names and not isinstance(outer, Namespace):
            earlier = [one for one in options(outer.names[name]) if type(one) is not Unknown or one.origins]
            outer.names[name] = either([*earlier, scope.names[name]])


def _is_abstract(node: form.Function) -> bool:
    return not node.body or (
        len(node.body) == 1 and isinstance(node.body[0], form.Leave) and node.body[0].how == "raise"
    )


def _fits(node: form.Function, args: Args) -> bool:
    params = node.params[1:] if node.receives else node.params
    if any(param.kind == form.SPREAD_NAMED for param in params):
        return True
    required = sum(not param.default and not param.kind for param in params)
    fitting = all(any(param.name == name for param in params) for name in args.named)
    return fitting and required <= len(args.plain) + len(args.named) <= len(params)
