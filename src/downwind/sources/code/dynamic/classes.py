"""Finds classes and their methods where no import leads to a file."""

import re
from collections.abc import Iterator
from functools import cache

from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator

_INSIDE = re.compile(r"(?:^|/)(?:app|lib|db|config|resources|routes|database|src)/.*|/?[^/]*$")
_STEP = re.compile(r"migrat\w*/\d[^/]*$", re.IGNORECASE)


@cache
def home(path: str) -> str:
    """The folder of the application that a file is in."""
    return _INSIDE.sub("", path, count=1)


def full_name(cls: Class) -> str:
    return cls.node.generics[0] if cls.node.generics else cls.label


def definers(ev: Evaluator, path: str, word: str) -> Iterator[Class]:
    """The classes in the files that define a word, of the system of `path` if it has any. Too many tell nothing.

    A migration's copy of a model is its own.
    """
    paths = ev.program.ask("defines", home(path), word).splitlines()
    if not (paths := [one for one in paths if one == path or not _STEP.search(one)]):
        return
    system = ev.program.ask("system", path)
    paths = [one for one in paths if ev.program.ask("system", one) == system] or paths
    for module in map(ev.program.module, paths if len(paths) <= caps.CANDIDATES.most else ()):
        for node in module.body.body:
            if isinstance(node, form.Class) and isinstance(cls := module.scope.own(ev, node.name), Class):
                yield cls


def class_named(ev: Evaluator, path: str, name: str) -> Class | None:
    """Of the files that open a class, the one that gives it its bases."""

    def compute(fresh: Evaluator) -> Class | None:
        found = [cls for cls in definers(fresh, path, name) if full_name(cls) == name]
        return max(found, key=lambda cls: (bool(cls.node.bases), len(cls.node.body)), default=None)

    if not ev.program.ask("defines", home(path), name):
        return None
    return ev.program.once(ev.program.memory, (name, home(path), ev.program.ask("system", path)), compute, None)


def method_of(ev: Evaluator, cls: Class, name: str, receives: str = "", after: Class | None = None) -> Function | None:
    """A class and its instances may each have a method of one name."""
    classes = cls.classes(ev)
    for owner in classes[classes.index(after) + 1 :] if after in classes else classes:
        for node in reversed(owner.body.statements.get(name, ())):
            if isinstance(node, form.Function) and receives in ("", node.receives):
                return Function(node, owner.scope, owner)
    return None


def methods_of(ev: Evaluator, cls: Class) -> Iterator[Function]:
    for owner in cls.classes(ev):
        yield from (Function(node, owner.scope, owner) for node in owner.node.body if isinstance(node, form.Function))
