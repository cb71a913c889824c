"""Runs the common form on paper, following constants, shapes and origins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation import conditions, needs
from downwind.sources.code.evaluation.calls import Calls
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.machine import Exhausted
from downwind.sources.code.evaluation.migration_calls import note_call
from downwind.sources.code.evaluation.program import Namespace, Scope
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, keys_of, poured, state_of
from downwind.sources.code.evaluation.values import (
    FALSE,
    NONE,
    NOTHING,
    TOPIC,
    TRUE,
    UNSET,
    Alias,
    Args,
    Const,
    Items,
    Piece,
    Text,
    Unknown,
    Value,
    derived,
    either,
    is_vague,
    joined,
    options,
    text,
)

_MOST_UNROLLED = 100
_ARITHMETIC = frozenset({"+", "-", "times", "/", "//", "%", "**"})


class Evaluator(Calls):
    def at(self, scope: Scope, line: int) -> Place:
        return Place(self.here.repo, scope.path, line, self.here.foreign)

    def value(self, node: form.Expr, scope: Scope) -> Value:
        self.steps += 1
        return _EXPRESSIONS[type(node)](self, node, scope)

    def run(self, block: Sequence[form.Statement], scope: Scope) -> str:
        """Says how the block was left, or nothing if it ran to its end."""
        for node in block:
            if self.steps > self.limit:
                raise Exhausted
            act = _STATEMENTS.get(type(node))
            if act is None:
                self.value(node, scope)  # type: ignore[arg-type]
            elif left := act(self, node, scope):
                return left
        return ""

    def run_for(self, name: str, namespace: Namespace) -> Value | None:
        """The value that a module or class gives a name."""
        scope = Scope(namespace.path, namespace)
        self.defining = scope, namespace
        try:
            self.run(namespace.statements[name], scope)
        except Exhausted:
            return NOTHING
        return scope.names.get(name)

    def _const(self, node: form.Const, scope: Scope) -> Value:
        value = node.value
        return NONE if value is None else TRUE if value is True else FALSE if value is False else Const(value)

    def _text(self, node: form.Text, scope: Scope) -> Value:
        return Text((Piece(node.text, self.at(scope, node.line), node.flat),))

    def _template(self, node: form.Template, scope: Scope) -> Value:
        return joined([self.value(part, scope) for part in node.parts], self.here)

    def _name(self, node: form.Name, scope: Scope) -> Value:
        found = scope.find(self, node.name)
        if found is None:
            self.scope = scope
            return self.language.builtin(self, node.name)
        return found

    def _attr(self, node: form.Attr, scope: Scope) -> Value:
        holder, at = self.value(node.of, scope), self.at(scope, node.line)
        if self.watch:
            self.watch.asked(holder, node.name, at, form.spelt(node.of))
        return holder.attr(self, node.name, at)

    def _index(self, node: form.Index, scope: Scope) -> Value:
        holder, key = self.value(node.of, scope), self.value(node.key, scope)
        if self.watch:
            self.watch.keyed(holder, key)
        if holder.origins:
            needs.indexed(self, holder, key)
        return holder.index(self, key, self.at(scope, node.line), self.language.absent)

    def _call(self, node: form.Call, scope: Scope) -> Value:
        callee = node.callee
        subject = self.value(callee.of if isinstance(callee, form.Attr) else callee, scope)
        mark = len(self.effects.reads)
        args = self.arguments(node, scope)
        self.here, self.scope, self.argument_reads = args.at, scope, mark
        if subject.origins and isinstance(callee, form.Attr):
            needs.called(self, subject, callee.name, args.plain)
        elif subject.label in ("isinstance", "type", "isArray") and args.plain:
            needs.inspected(self, args.first)
        if self.migrating:
            note_call(self, node, subject, args, scope)
        if self.program.settings.emitters and self.emits(callee, subject, args):
            return NOTHING
        result = subject.method(self, callee.name, args) if isinstance(callee, form.Attr) else subject.call(self, args)
        if self.watch:
            self.watch.called(callee, subject, args, result)
        return result

    def arguments(self, node: form.Call, scope: Scope) -> Args:
        args = Args(self.at(scope, node.line))
        for arg in node.args:
            value = self.value(arg.value, scope)
            if not arg.name:
                args.plain.append(value)
            elif arg.name == form.ADDRESS:
                args.targets[len(args.plain)] = partial(self.bind, arg.value, scope=scope, at=self.at(scope, arg.line))
                args.plain.append(value)
            elif arg.name == form.SPREAD:
                exact = isinstance(value, Items) and value.exact
                args.plain += value.items if isinstance(value, Items) else [value.each(self, args.at)]
                args.more |= not exact
            elif arg.name == form.SPREAD_NAMED:
                state = state_of(self, value, args.at)
                for name, slot in state.slots.items():
                    args.named[name], args.places[name] = slot.value, slot.at
                args.unsure += tuple(name for name, slot in state.slots.items() if not slot.sure)
                args.rest += state.rest
            else:
                args.named[arg.name], args.places[arg.name] = value, self.at(scope, arg.line)
        return args

    def _items(self, node: form.Items, scope: Scope) -> Value:
        result = Items((), True, self)
        for item in node.items:
            if isinstance(item, form.Op) and item.op == form.SPREAD:
                inner = self.value(item.args[0], scope)
                result.items += (
                    caps.ITEMS.cut(inner.items) if isinstance(inner, Items) else [inner.each(self, self.here)]
                )
                result.exact &= isinstance(inner, Items) and inner.exact
            else:
                result.items.append(self.value(item, scope))
        return result

    def _object(self, node: form.Object, scope: Scope) -> Value:
        state = State({})
        for entry in node.entries:
            at = self.at(scope, entry.line)
            key = self.value(entry.key, scope) if entry.key else None
            value = self.value(entry.value, scope)
            if key is None:
                state = poured(state, state_of(self, value, at))
            elif names := keys_of(key):
                state.slots.update(dict.fromkeys(names, Slot(value, at, len(names) == 1)))
            else:
                state = poured(state, State({}, (derived([key, value]),)))
        return Shape(self, self.at(scope, node.line), state)

    def _op(self, node: form.Op, scope: Scope) -> Value:
        op = node.op
        if op in ("and", "or"):
            return self._logical(node, scope)
        args = [self.value(arg, scope) for arg in node.args]
        if op in ("typeof", "instanceof"):
            needs.inspected(self, args[0])
        if op == "yield":
            self.yielded.add(self, args)
            return NOTHING
        for arg in args:
            if (result := arg.operate(self, op, args)) is not None:
                return result
        if (result := conditions.compare(self, op, args) or self.language.operate(self, op, args)) is not None:
            return result
        if op == "+" and len(args) == 2:
            left, right = args
            if any(isinstance(one, Text) for arg in args for one in options(arg)):
                return joined(args, self.here)
            if isinstance(left, Items) and isinstance(right, Items):
                return Items(caps.ITEMS.cut([*left.items, *right.items]), left.exact and right.exact, self)
        return derived(args, op, op if op in _ARITHMETIC else "")

    def _logical(self, node: form.Op, scope: Scope) -> Value:
        marks, found = [], []
        for position, arg in enumerate(node.args):
            marks.append(len(self.effects.reads))
            value = self.value(arg, scope)
            truth = conditions.truth(value)
            if truth is None or truth == (node.op == "or") or position == len(node.args) - 1:
                found.append(value)
                if truth is not None:
                    break
        if any(isinstance(one, conditions.Test) for one in found) or (node.op == "and" and len(found) > 1):
            return conditions.combined(node.op, found)
        if node.op == "or":
            self.stand_in(marks)
            # What is not known is taken to be unset, as with `environment or "default"`.
            if isinstance(found[-1], Text) and all(type(o) is Unknown and o.label == UNSET for o in found[:-1]):
                return found[-1]
        return either(found)

    def _choose(self, node: form.Choose, scope: Scope) -> Value:
        results: list[Value] = []

        def arm(part: form.Expr) -> str:
            results.append(self.value(part, scope))
            return ""

        self._decide(node.test, scope, partial(arm, node.then), partial(arm, node.otherwise), rivals=True)
        return either(results)

    def _decide(
        self, test: form.Expr, scope: Scope, then: Callable[[], str], otherwise: Callable[[], str], *, rivals: bool
    ) -> str:
        """Arms that are `rivals` give the same thing a value."""
        marks = [len(self.effects.reads)]
        value = self.value(test, scope)
        truth = conditions.truth(value)
        if truth is not None:
            self.decided += 1
            return then() if truth else otherwise()
        if not isinstance(value, conditions.Test):
            return self.branches(scope, (then, otherwise))

        def arm(holds: bool) -> str:
            marks.extend([] if holds else [len(self.effects.reads)])
            if holds != value.negated:
                self.events = value.events or self.events
                self.guarded += value.present
            return then() if holds else otherwise()

        left = self.branches(scope, (partial(arm, True), partial(arm, False)))
        if value.present and rivals:
            self.stand_in(marks)
        return left

    def _collect(self, node: form.Collect, scope: Scope) -> Value:
        outer, self.yielded = self.yielded, Items((), True, self)
        try:
            self.run(node.body, Scope(scope.path, scope))
            result = self.yielded
        finally:
            self.yielded = outer
        if not node.pairs:
            return result
        shape = Shape(self, self.at(scope, node.line))
        for pair in result.items:
            if isinstance(pair, Items):
                key, value = pair.items
                shape.put(self, key, value, key.place(shape.at) if isinstance(key, Text) else shape.at)
        return shape

    def _import(self, node: form.Import, scope: Scope) -> Value:
        return self.language.imported(self, scope.path, node.module, node.name)

    def _function(self, node: form.Function, scope: Scope) -> Value:
        owner = None
        if self.defining and self.defining[0] is scope:
            owner = self.defining[1].owner
            home = owner.scope if owner else self.defining[1]
        else:
            home = scope
        function = Function(node, home, owner)
        if node.escapes:
            self.inner.append(function)
            for name in node.shares:  # it may be called where we do not see it
                if isinstance(scope.names.get(name), Const | Text):
                    scope.names[name] = either([scope.names[name], Unknown(label=name)])
        elif node.name:
            if owner and self.language.overloads and isinstance(earlier := scope.names.get(node.name), Function):
                function.overloads = (*earlier.overloads, earlier.node)
            scope.names[node.name] = function
            if home is scope:
                self.inner.append(function)
        return function

    def _class(self, node: form.Class, scope: Scope) -> Value:
        shared = self.top[1].own(self, node.name) if self.top and self.top[0] is scope else None
        home = self.defining[1] if self.defining and self.defining[0] is scope else scope
        scope.names[node.name] = shared or Class(node, home)
        return scope.names[node.name]

    def _type_name(self, node: form.TypeName, scope: Scope) -> Value:
        return Alias(node.of, self.defining[1] if self.defining and self.defining[0] is scope else scope)

    def _assign(self, node: form.Assign, scope: Scope) -> Value:
        if node.value is None:
            return NOTHING
        value = self.value(node.value, scope)
        if self.watch:
            value = self.watch.declared(value, node.type, scope)
        if node.type and is_vague(value) and not (self.defining and self.defining[1].owner):
            value = self.language.typed(self, node.type, scope, value)
        self.bind(node.target, value, scope, self.at(scope, node.line))
        return value

    def bind(self, target: form.Expr, value: Value, scope: Scope, at: Place) -> None:
        if isinstance(target, form.Name):
            if type(value) is Unknown and not value.origins and value.label not in (UNSET, TOPIC):
                value, earlier = Unknown((), value.given, target.name, "", value.type), value
                value.behind = (earlier,)
            scope.names[target.name] = value
        elif isinstance(target, form.Items):
            for position, inner in enumerate(target.items):
                self.bind(inner, value.index(self, Const(position), at), scope, at)
        elif isinstance(target, form.Attr | form.Index):
            holder = self.value(target.of, scope)
            key = text(target.name, at) if isinstance(target, form.Attr) else self.value(target.key, scope)
            if self.watch and isinstance(target, form.Attr):
                self.watch.asked(holder, target.name, at.on(target.line), form.spelt(target.of))
            elif self.watch:
                self.watch.keyed(holder, key)
            if is_vague(holder) and isinstance(target.of, form.Name) and isinstance(target, form.Index):
                holder = scope.names[target.of.name] = Shape(self, at, State({}, (holder,)))
            holder.put(self, key, value, at.on(target.line))

    def _if(self, node: form.If, scope: Scope) -> str:
        then, otherwise = (partial(self.run, block, scope) for block in (node.then, node.otherwise))
        target, mark = _given_value(node.then), len(self.effects.reads)
        earlier = scope.names.get(target.name) if isinstance(target, form.Name) else None
        left = self._decide(node.test, scope, then, otherwise, rivals=_are_rivals(node.then, node.otherwise))
        if earlier and node.test in (form.Op("not", (target,)), form.Op("==", (target, form.Const(None)))):  # type: ignore[arg-type]
            # `if x is None: x = ...` falls back from the read that gave it its value.
            reads = self.effects.reads
            first = [at for at in range(max(mark - 8, 0), mark) if reads[at].origin in earlier.origins]
            if first and first[0] + len(first) == mark:
                self.stand_in([first[0], mark])
        return left

    def _loop(self, node: form.Loop, scope: Scope) -> str:
        over, at = self.value(node.over, scope), self.at(scope, node.line)
        if type(over) is Shape and (state := over.state(self)).slots:
            over = Items([text(name, slot.at) for name, slot in state.slots.items()], not state.rest)
        unrolls = node.target is not None and isinstance(over, Items) and len(over.items) <= _MOST_UNROLLED
        exact = unrolls and isinstance(over, Items) and over.exact

        def turn(element: Value) -> str:
            if node.target:
                self.bind(node.target, element, scope, at)
            left = self.run(node.body, scope)
            return "" if left == "loop" else left

        outer, events = self.in_unknown_loop, self.events
        self.in_unknown_loop |= not exact
        try:
            elements = list(over.items) if unrolls and isinstance(over, Items) else [over.each(self, at)]
            starts = {name: value for name, value in scope.names.items() if isinstance(value, Const)}
            for again in (False, True):
                decided = self.decided
                for element in elements or ([] if exact else [NOTHING]):
                    left = turn(element) if exact else self.branches(scope, (partial(turn, element), str))
                    self.events = events
                    if left:
                        return left
                # What a turn leaves in a variable, the next one finds there.
                changed = [value for name, value in starts.items() if scope.names.get(name) is not value]
                if again or exact or not (NONE in changed or (changed and self.decided > decided)):
                    break
        finally:
            self.in_unknown_loop = outer
        return ""

    def _try(self, node: form.Try, scope: Scope) -> str:
        marks: list[int] = []

        def arm(block: form.Block) -> str:
            marks.append(len(self.effects.reads))
            return self.run(block, scope)

        left = self.branches(scope, [partial(arm, block) for block in (node.body, *node.handlers)])
        is_fallback = len(marks) == 2 and _are_rivals(node.body, node.handlers[0])
        if is_fallback and marks[1] - marks[0] == 1 and len(self.effects.reads) > marks[1]:
            first = self.effects.reads[marks[0]]  # its failure is caught, and another key is tried
            self.effects.reads[marks[0]] = replace(first, origin=replace(first.origin, effect="null"))
            self.stand_in(marks)
        return left

    def _leave(self, node: form.Leave, scope: Scope) -> str:
        value = self.value(node.value, scope) if node.value else NONE
        if node.how == "return":
            self.returned.append(value)
        return node.how

    def _delete(self, node: form.Delete, scope: Scope) -> str:
        target = node.target
        if isinstance(target, form.Attr | form.Index):
            names = [target.name] if isinstance(target, form.Attr) else keys_of(self.value(target.key, scope))
            for holder in options(self.value(target.of, scope)):
                if isinstance(holder, Shape) and len(names) == 1:
                    holder.remove(self, names[0])
        return ""

    def _lost(self, node: form.Lost, scope: Scope) -> str:
        """It may have added to any object in reach."""
        for value in scope.names.values():
            if isinstance(value, Shape):
                for inner in (value, *(slot.value for slot in value.state(self).slots.values())):
                    if isinstance(inner, Shape):
                        inner.spill(self, NOTHING)
        return ""


def _given_value(block: form.Block) -> form.Expr | None:
    """What a block of one statement gives a value: a variable, or its function's result."""
    only = block[0] if len(block) == 1 else None
    if isinstance(only, form.Leave) and only.how == "return":
        return form.Op("return")
    return only.target if isinstance(only, form.Assign) and isinstance(only.target, form.Name) else None


def _are_rivals(one: form.Block, other: form.Block) -> bool:
    return _given_value(one) is not None and _given_value(one) == _given_value(other)


_EXPRESSIONS: dict[type, Callable[[Evaluator, Any, Scope], Value]] = {
    form.Const: Evaluator._const, form.Text: Evaluator._text, form.Template: Evaluator._template,
    form.Name: Evaluator._name, form.Attr: Evaluator._attr, form.Index: Evaluator._index, form.Call: Evaluator._call,
    form.Items: Evaluator._items, form.Object: Evaluator._object, form.Op: Evaluator._op,
    form.Choose: Evaluator._choose, form.Collect: Evaluator._collect, form.Import: Evaluator._import,
    form.Function: Evaluator._function, form.Class: Evaluator._class, form.Assign: Evaluator._assign,
    form.TypeName: Evaluator._type_name,
}  # fmt: skip
_STATEMENTS: dict[type, Callable[[Evaluator, Any, Scope], str]] = {
    form.If: Evaluator._if, form.Loop: Evaluator._loop, form.Try: Evaluator._try, form.Leave: Evaluator._leave,
    form.Delete: Evaluator._delete, form.Lost: Evaluator._lost,
}  # fmt: skip
