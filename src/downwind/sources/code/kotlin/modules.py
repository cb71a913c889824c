"""Finds what is declared at the top of a file. An import names no file, so files say what they define."""

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Value
from downwind.sources.code.imports import ByName
from downwind.sources.code.typed.generics import EXTENDS

Modules = ByName


def defined(ev: Evaluator, path: str, package: str, name: str) -> Value | None:
    nearest = ev.program.ask("defines", path.rpartition("/")[0], f"{package}.{name}").partition("\n")[0]
    return ev.program.module(nearest).scope.own(ev, name) if nearest else None


def functions(ev: Evaluator, path: str, name: str) -> list[Function]:
    """Each overload of a name that a Kotlin file can see, or that any file has for Java."""
    own = ev.program.module(path)
    found = ev.program.modules("defines", path.rpartition("/")[0], EXTENDS + name)
    is_imported = name in own.scope.statements or path.endswith(".java")
    modules = [one for one in found if is_imported or one.body.stars[0] in own.body.stars]
    nodes = ((node, one) for one in modules for node in one.body.body if isinstance(node, form.Function))
    return [Function(node, one.scope) for node, one in nodes if node.name == name]
