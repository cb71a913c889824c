"""Looks for the place where a class's one instance is made, which may be all that says where it sends."""

import contextlib
from collections.abc import Iterator

from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.machine import Exhausted
from downwind.sources.code.evaluation.program import Module, Scope
from downwind.sources.code.evaluation.values import NONE, Outside, Unknown, Value

_STEPS = 40_000


def only_value(ev: Evaluator, cls: Class, name: str) -> Value | None:
    """What a field is given, if only one instance is ever made. With several, each caller must say which it has."""
    if ev.sought:
        return None
    made: list[Value] = cls.once(ev, "made", lambda fresh: _made(fresh, cls), [])
    slot = made[0].state(ev).slots.get(name) if len(made) == 1 and isinstance(made[0], Instance) else None
    value = slot.value if slot else NONE
    return None if value is NONE or type(value) is Unknown or (value.given and isinstance(value, Outside)) else value


def _made(ev: Evaluator, cls: Class) -> list[Value]:
    folder, found = cls.scope.path.rpartition("/")[0], list[Value]()
    own = ev.program.module(cls.scope.path)
    makers = [one for one in _functions(ev, own, {cls.label}) if not one.owner and one.node.returns]
    words = {one.label for one in makers} or {cls.label}
    modules = dict.fromkeys(one for word in sorted(words) for one in ev.program.modules("mentions", folder, word))
    ev.sought = cls, found
    for module in modules:
        for node in module.body.body:
            if isinstance(node, form.Assign) and form.last_name(node.value) in words:
                with contextlib.suppress(Exhausted):
                    ev.run([node], Scope(module.path, module.scope))
    callers = [one for module in modules for one in _functions(ev, module, words) if one.label not in words]
    for function in caps.CALLERS.cut(callers) if callers or found else makers:
        ev.limit = ev.steps + _STEPS
        with contextlib.suppress(Exhausted):
            ev.enter(function, ev.bound(function, None))
    # A function that leads to another caller makes the same instance again.
    return list({(one.at, one.caller): one for one in found}.values())  # type: ignore[attr-defined]


def _functions(ev: Evaluator, module: Module, words: set[str]) -> Iterator[Function]:
    """Those that call one of these."""
    for node in module.body.body:
        if isinstance(node, form.Function) and not words.isdisjoint(node.calls):
            yield Function(node, module.scope)
        elif isinstance(node, form.Class):
            methods = [one for one in node.body if isinstance(one, form.Function) and not words.isdisjoint(one.calls)]
            if methods and isinstance(cls := module.scope.own(ev, node.name), Class):
                subject = ev.language.instance(ev, cls, Unknown())
                yield from (Function(one, cls.scope, cls).on(subject, cls) for one in methods)
