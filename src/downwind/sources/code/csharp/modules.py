"""Finds the class or extension method that a name means. A `using` names no file, so files say what they define."""

from downwind.sources.code import form
from downwind.sources.code.csharp.lower_classes import GENERIC, GLOBAL
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.values import Args, Items, Value
from downwind.sources.code.imports import ByName
from downwind.sources.code.typed.generics import EXTENDS, invoke
from downwind.sources.code.typed.hints import read_hint
from downwind.sources.code.typed.records import Record

Modules = ByName


def _classes(ev: Evaluator, path: str, word: str) -> list[Class]:
    """The parts of a partial class come in one order for all who ask, the file of its name first."""
    name = word.rpartition(".")[2].removesuffix(GENERIC)
    modules = ev.program.modules("defines", path.rpartition("/")[0], word.removesuffix(GENERIC))
    found = [one for module in modules for one in (module.scope.own(ev, name + end) for end in ("", GENERIC))]
    classes = [one for one in found if isinstance(one, Class) and (one.node.generics or GENERIC not in word)]
    if classes[1:] and is_partial(classes[0]):
        home = ev.program.ask("system", classes[0].scope.path)
        classes = [one for one in classes if ev.program.ask("system", one.scope.path) == home]
        classes.sort(key=lambda one: (not one.scope.path.endswith(f"/{name}.cs"), one.scope.path))
    return sorted(classes, key=lambda one: bool(one.node.generics))


def is_partial(cls: Class) -> bool:
    return form.Name("partial") in cls.node.decorators


def parts_of(ev: Evaluator, cls: Class) -> list[Class]:
    """The first stands for the whole, and has the others as bases."""
    if not is_partial(cls):
        return [cls]
    stated = cls.node.bases[-1].value
    namespace = stated.args[0].text  # type: ignore[union-attr]
    found = _classes(ev, cls.scope.path, f"{namespace}.{cls.label}" if namespace else cls.label)
    return [one for one in found if is_partial(one) and one.node.generics == cls.node.generics] or [cls]


def defined(ev: Evaluator, path: str, namespaces: tuple[str, ...], name: str, *, anywhere: bool = True) -> Class | None:
    """In one of these namespaces, else in one that is used globally, else `anywhere`, as a project file may have it."""
    folder = path.rpartition("/")[0]
    if not ev.program.ask("defines", folder, name.removesuffix(GENERIC)):
        return None

    def within(stars: tuple[str, ...]) -> Class | None:
        return next((one for star in stars for one in _classes(ev, path, f"{star}.{name}")), None)

    if found := within((*namespaces, "")):
        return found
    own = (one for one in ev.program.modules("defines", folder, GLOBAL) if _is_beside(ev, one, path))
    found = within(tuple(star for module in own for star in module.body.stars))
    return found or next(iter(_classes(ev, path, name) if anywhere else ()), None)


def _is_beside(ev: Evaluator, module: Module, path: str) -> bool:
    return ev.program.ask("system", module.path) == ev.program.ask("system", path)


def _extensions(ev: Evaluator, path: str, name: str) -> list[Function]:
    found: list[Function] = []
    for module in ev.program.modules("defines", path.rpartition("/")[0], EXTENDS + name):
        for node in (one for one in module.body.body if isinstance(one, form.Class)):
            own = [one for one in node.body if isinstance(one, form.Function) and one.name == name and one.params]
            if own and isinstance(cls := module.scope.own(ev, node.name), Class):
                found += (Function(one, cls.scope, cls) for one in own if not one.receives)
    return found


def classes_in(ev: Evaluator, path: str) -> list[Class]:
    module = ev.program.module(path)
    found = (module.scope.own(ev, one.name) for one in module.body.body if isinstance(one, form.Class))
    return [one for one in found if isinstance(one, Class)]


def extended(ev: Evaluator, receiver: Value, name: str, args: Args, *, exact: bool = False) -> Value | None:
    """The call of an extension method. Where a library has one of its name, it must be an `exact` fit."""
    given = Args(args.at, [receiver, *args.plain], args.named, args.places)
    element = receiver.each(ev, args.at) if isinstance(receiver, Items) else receiver

    def fit(one: Function) -> tuple[bool, bool]:
        hint = read_hint(ev, one.node.params[0].type, one.scope)
        is_own = isinstance(element, Record) and hint.cls in element.cls.classes(ev)
        return is_own and (hint.how == "list") == isinstance(receiver, Items), len(one.node.params) == len(given.plain)

    best = max(_extensions(ev, args.at.path, name), key=fit, default=None)
    if best is None or (exact and not all(fit(best))):
        return None
    return invoke(ev, best, given, {})
