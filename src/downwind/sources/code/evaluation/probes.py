"""Evaluates only the functions that hold a few names, to see what each use of them is asked of."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from downwind.sources.code import form
from downwind.sources.code.evaluation import entries
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.machine import Deepen
from downwind.sources.code.evaluation.program import Module, Program, Scope
from downwind.sources.code.evaluation.watch import Sighting, Watch

#: For one function. A use that is not reached is judged by its words.
_STEPS = 25_000
Act = Callable[[Evaluator], None]


class Probe(Struct, frozen=True, array_like=True):
    """The functions of `path` that hold one of `lines`, or that call one of the functions with the ids `callees`."""

    path: str
    names: tuple[str, ...]
    lines: tuple[int, ...] = ()
    callees: tuple[str, ...] = ()
    #: Every call is followed, and not only those that are seen to fetch rows.
    deep: bool = False
    #: The files that hold the hits, so that no other template is run.
    paths: tuple[str, ...] = ()


def sightings(program: Program, probe: Probe) -> list[Sighting]:
    wrappers: dict[str, list[str]] = {}
    for callee in probe.callees:
        wrappers.setdefault(callee.rpartition(":")[2], []).append(callee)
    seen: set[Sighting] = set()

    def run(act: Act, deep: bool) -> None:
        ev = Evaluator(program, deep=deep, wrappers=wrappers)
        ev.limit = _STEPS
        ev.here, ev.watch = ev.place(probe.path, 1), Watch(ev, frozenset(probe.names), frozenset(probe.paths))
        try:
            entries.guarded(ev, act)
            entries.inner_functions(ev, [])
        except Deepen:
            return run(act, True)
        return seen.update(ev.watch.seen)

    def is_wanted(node: form.Function) -> bool:
        first = min((node.line, *(getattr(one, "line", node.line) for one in node.decorators)))
        return any(first <= line <= node.last_line for line in probe.lines) or not wrappers.keys().isdisjoint(
            node.calls
        )

    for act in _entries(Evaluator(program), program.module(probe.path), probe.lines, is_wanted):
        run(act, probe.deep)
    return sorted(seen, key=repr)


def _entries(
    ev: Evaluator, module: Module, lines: tuple[int, ...], is_wanted: Callable[[form.Function], bool]
) -> Iterator[Act]:
    left = set(lines)
    for node in entries.definitions(module.body.body):
        cls = module.scope.own(ev, node.name) if isinstance(node, form.Class) else None
        owner = cls if isinstance(cls, Class) else None
        for one in node.body if isinstance(node, form.Class) else [node]:
            if isinstance(one, form.Function) and is_wanted(one):
                left -= set(range(one.line, one.last_line + 1) if one.body else ())
                yield partial(_function, Function(one, owner.scope if owner else module.scope, owner), owner)
    starts = [(node.line, node.name) for node in entries.definitions(module.body.body)]
    for _, name in sorted({max((pair for pair in starts if pair[0] <= line), default=(0, "")) for line in left}):
        if isinstance(cls := module.scope.own(ev, name), Class):
            yield partial(_class_body, cls)
    if left or not lines:
        yield partial(entries.top_level, module)


def _function(function: Function, cls: Class | None, ev: Evaluator) -> None:
    for mark in function.node.decorators:
        ev.value(mark, function.scope)
    entries.function_body(function, cls, ev)


def _class_body(cls: Class, ev: Evaluator) -> None:
    ev.here = ev.at(cls.scope, cls.node.line)
    ev.language.declared(ev, cls)
    scope = Scope(cls.scope.path, cls.body)
    for node in cls.node.body:
        if isinstance(node, form.Assign) and node.value:
            ev.value(node.value, scope)
