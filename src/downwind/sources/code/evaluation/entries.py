"""Evaluates a file: its top level, and each function as if called from anywhere.

A function that leaves a send unsettled is a wrapper. Its callers are evaluated again once that is known, so work
spreads outward from sends and reads, and the rest of a large repository is only skimmed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from downwind.model import query as q
from downwind.model.errors import our_fault
from downwind.model.place import BlindSpot, Place
from downwind.model.walk import walk
from downwind.sources.code import caps, form
from downwind.sources.code.effects import Effects
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.machine import BUDGET, Deepen, Exhausted
from downwind.sources.code.evaluation.program import Module, Program, Scope
from downwind.sources.code.evaluation.shapes import contents
from downwind.sources.code.evaluation.values import NOTHING, WHOLE, Unknown, Value

Wrappers = Mapping[str, Sequence[str]]
# Code can call a library in ways that no framework module expects. That loses one function, and says so.
_MISREAD = (AssertionError, AttributeError, LookupError, TypeError, ValueError, RecursionError, Exhausted)


def evaluate(program: Program, path: str, wrappers: Wrappers, callees: frozenset[str]) -> dict[str, Effects]:
    """The effects of each function by its id. Given `callees`, only of those that mention one of these wrappers."""
    module = program.module(path)
    hot = program.settings.triggers | wrappers.keys()
    found: dict[str, Effects] = {}

    def keep(name: str, effects: Effects) -> None:
        effects.reads = list(dict.fromkeys(effects.reads))
        if name in found:  # overloads share an id
            found[name].extend(effects)
        elif effects or callees:
            found[name] = effects

    def run(name: str, calls: Sequence[str], line: int, act: Callable[[Evaluator], None], depth: int = 0) -> None:
        """At `depth` 1 it is followed in depth whatever it calls, and at 2 fully."""
        if callees and not depth and callees.isdisjoint(calls):
            return None
        ev = Evaluator(program, deep=depth > 0 or not hot.isdisjoint(calls), wrappers=wrappers)
        ev.here, ev.narrow = ev.place(path, line), depth < 2 and program.language.declares_results
        start, apart, _ = ev.here, list[tuple[str, Effects]](), caps.passed()
        try:
            guarded(ev, act)
            inner_functions(ev, apart)
        except Deepen as deeper:
            return run(name, calls, line, act, 1 + deeper.args[0])
        # What touches no data has none to lose.
        for reason in sorted(caps.passed()) if ev.effects or any(one for _, one in apart) else ():
            ev.blind(start, reason, "limit")
        for _, effects in ((name, ev.effects), *apart):
            effects.consults = [(other, line) for other, _ in dict.fromkeys(effects.consults)]
            _place_spots(effects, ev.span)
        for one in ((name, ev.effects), *apart):
            keep(*one)
        return None

    def matters(function: Function) -> bool:
        node = function.node
        return not hot.isdisjoint(node.calls) or (not callees and program.language.may_matter(lookup, function))

    lookup = Evaluator(program)
    lookup.here = lookup.place(path, 1)
    try:
        if program.language.migration(lookup, module):
            for reason in sorted(caps.passed()):
                lookup.blind(lookup.place(path, 1), reason, "limit")
            return {f"{path}::": lookup.effects}
    except _MISREAD as error:
        return {f"{path}::": Effects(blind_spots=[BlindSpot(lookup.here, our_fault(error))])}
    run(f"{path}::", module.body.calls, 1, partial(top_level, module))
    for node in definitions(module.body.body):
        if isinstance(node, form.Function):
            function = Function(node, module.scope)
            if matters(function):
                run(function.id, node.calls, node.line, partial(function_body, function, None))
        elif isinstance(cls := module.scope.own(lookup, node.name), Class):
            if not callees:
                run(f"{path}:{node.name}:", (), node.line, partial(_declare, cls))
            methods = [Function(one, cls.scope, cls) for one in cls.node.body if isinstance(one, form.Function)]
            calls: dict[str, tuple[str, ...]] = {}
            for method in methods:
                calls[method.label] = calls.get(method.label, ()) + method.node.calls
            wanted = {method.label for method in methods if matters(method)}
            for method in (one for one in methods if one.label in wanted):
                run(method.id, calls[method.label], method.node.line, partial(function_body, method, cls))
            for method in _inherited(lookup, cls, wrappers, callees):
                name = f"{path}:{node.name}:{method.node.name}"
                run(name, (), node.line, partial(function_body, method, cls), depth=1)
                found[name].followed.append(method.id)
    return found


def _place_spots(effects: Effects, span: tuple[Place, Place]) -> None:
    """A function's blind spots may hide a use of any asset that it touches, and any edit to it."""
    if not (effects.blind_spots or effects.open_spots):
        return
    stores = {one.origin.store for one in effects.reads} | {one.store for one in (*effects.puts, *effects.open_puts)}
    tables = (one.parts[-1] for sql in effects.sql for one in walk(sql.statements) if isinstance(one, q.Table))
    names = {*(store.name[-1] for store in stores if store.kind != "query"), *tables}
    hides = tuple(sorted(name for name in names if q.HOLE not in name))
    for spots in (effects.blind_spots, effects.open_spots):
        for position, spot in enumerate(spots):
            is_inside = spot.at.path == span[0].path and span[0].line <= spot.at.line <= span[1].line
            lines = (span[0].line, span[1].line) if is_inside else spot.lines
            spots[position] = replace(spot, hides=spot.hides or hides, lines=lines)


def guarded(ev: Evaluator, act: Callable[[Evaluator], None]) -> None:
    try:
        act(ev)
    except (Exhausted, RecursionError):
        if ev.deep:
            ev.blind(ev.outermost or ev.span[0], "there is too much code behind this to follow it to its end", "limit")
    except _MISREAD as error:
        ev.blind(ev.here, our_fault(error), "unread")


def inner_functions(ev: Evaluator, apart: list[tuple[str, Effects]]) -> None:
    """Runs the functions that were made on the way and not called. One that others may call by name stands `apart`."""
    (first, last), outer = ev.span, ev.effects
    for count, inner in enumerate(ev.inner, 1):
        if not caps.INNER.allows(count):
            break
        node = inner.node
        is_own = inner.scope.path == first.path and (first.line <= node.line <= last.line or not node.escapes)
        if id(node) in ev.entered or not is_own or (ev.top and inner.scope is ev.top[0] and not node.escapes):
            continue
        ev.limit, ev.effects, ev.statements = ev.steps + BUDGET, Effects(), {}
        guarded(ev, partial(_enter, inner))
        if node.escapes and node.name:
            apart.append((inner.id, ev.effects))
        else:
            outer.extend(ev.effects)
    ev.effects = outer
    for method in list(ev.unrun):
        ev.limit, ev.outermost = ev.steps + BUDGET, first
        guarded(ev, partial(_enter, method))


def definitions(body: form.Block) -> Iterator[form.Function | form.Class]:
    for node in body:
        if isinstance(node, form.Function | form.Class):
            yield node
        elif isinstance(node, form.If | form.Try):
            yield from definitions(node.then + node.otherwise if isinstance(node, form.If) else node.body)


def _inherited(ev: Evaluator, cls: Class, wrappers: Wrappers, callees: frozenset[str]) -> Iterator[Function]:
    """The wrappers that a class inherits, which its own attributes and methods may settle."""
    for base in cls.classes(ev)[1:] if callees else ():
        for node in base.node.body if base.label in callees else ():
            if isinstance(node, form.Function) and node.name in wrappers:
                method = cls.member(ev, node.name)
                if isinstance(method, Function) and method.owner is base and method.id in wrappers[node.name]:
                    yield method


def _declare(cls: Class, ev: Evaluator) -> None:
    ev.language.declared(ev, cls)


def _is_import(node: form.Statement) -> bool:
    return isinstance(node, form.Assign) and isinstance(node.value, form.Import)


def top_level(module: Module, ev: Evaluator) -> None:
    scope = Scope(module.path, module.scope)
    ev.top, ev.span = (scope, module.scope), (ev.here, ev.here.on(1 << 30))
    # Imports and definitions are looked up when they are used, so that a file depends only on what it needs.
    body = [
        node
        for node in module.body.body
        if not isinstance(node, form.Class)
        and not _is_import(node)
        and not (isinstance(node, form.If) and not node.otherwise and all(map(_is_import, node.then)))
    ]
    ev.run(body, scope)


def function_body(function: Function, cls: Class | None, ev: Evaluator) -> None:
    node = function.node
    start = ev.at(function.scope, node.line)
    ev.span, ev.in_method = (start, start.on(node.last_line)), cls is not None
    if cls:
        subject = ev.language.instance(ev, cls, Unknown((), WHOLE)) if node.receives == "instance" else None
        ev.prepared.add((subject, node.name))  # type: ignore[arg-type]
        function = function.on(subject, cls)
    _enter(function, ev)


def _enter(function: Function, ev: Evaluator) -> None:
    args = ev.language.entered(ev, function)
    ev.deep |= args is not None
    result: Value = ev.enter(function, ev.bound(function, args)) if function.node.body else NOTHING
    if ev.watch:
        ev.watch.declared(result, function.node.returns, function.scope)
    ev.language.left(ev, function, result)
    if ev.deep and function.node.name and any(map(ev.language.concerns_callers, contents(ev, result))):
        ev.effects.wraps = True  # its callers read what it fetched
