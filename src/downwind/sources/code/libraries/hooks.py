"""Where framework modules say what the calls of their libraries mean. Each language has one set."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import walk_packages
from typing import Self, TypeVar

from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import Args, Outside, Value
from downwind.sources.code.front_ends import Library

T = TypeVar("T")
#: Each returns None for what is not its own after all.
OnCall = Callable[[Evaluator, Outside, Args], Value | None]
OnMethod = Callable[[Evaluator, Value, str, Args], Value | None]
ANY = "*"


@dataclass(slots=True)
class Hooks:
    #: The package of its framework modules.
    package: str
    #: The packages of languages that build on it.
    more: list[str] = field(default_factory=list)
    libraries: dict[str, Library] = field(default_factory=dict)
    on_call: dict[tuple[str, str], OnCall] = field(default_factory=dict)
    on_method: dict[str, list[OnMethod]] = field(default_factory=dict)
    #: The table that a class maps.
    on_entity: list[Callable[[Evaluator, Class], Entity | None]] = field(default_factory=list)
    #: The arguments that a framework calls a function with.
    on_entry: list[Callable[[Evaluator, Function], Args | None]] = field(default_factory=list)
    #: What a framework does with a function's result.
    on_result: list[Callable[[Evaluator, Function, Value], None]] = field(default_factory=list)
    #: A class at the top of a file, and a whole file, which says whether it was a migration.
    on_class: list[Callable[[Evaluator, Class], None]] = field(default_factory=list)
    on_migration: list[Callable[[Evaluator, Module], bool]] = field(default_factory=list)
    #: The library of each import so far.
    meant: dict[str, str] = field(default_factory=dict)

    def loaded(self) -> Self:
        """Every module of the package registers its own hooks."""
        for package in () if self.meant else (self.package, *self.more):
            for module in walk_packages(import_module(package).__path__, f"{package}."):
                import_module(module.name)
        self.meant.setdefault("", "")
        return self

    def library_for(self, module: str) -> str:
        """The name of the library that an import is from, if it is one that matters."""
        if module not in self.loaded().meant:
            found = (name for name, one in self.libraries.items() if re.match(one.modules, module))
            self.meant[module] = next(found, "")
        return self.meant[module]

    def spelt_in(self, text: str) -> list[str]:
        """The libraries whose patterns a text holds anywhere, for a language that need not import what it uses."""
        patterns = ((name, one) for name, own in self.loaded().libraries.items() for one in own.modules.split("|"))
        return sorted({name for name, pattern in patterns if re.search(pattern, text)})

    def library(self, name: str, modules: str, triggers: str = "", dialect: str = "") -> None:
        """`modules` is a pattern for the start of its imports. Callers of its `triggers` are followed in depth."""
        self.libraries[name] = Library(modules, triggers, dialect)

    def unread(self, name: str, modules: str) -> None:
        self.libraries.setdefault(name, Library(modules, unread=True))

    def calls(self, libraries: str, names: str) -> Callable[[OnCall], OnCall]:
        """A function or class of a library, by the last part of its name."""

        def register(act: OnCall) -> OnCall:
            self.on_call.update({(library, name): act for library in libraries.split() for name in names.split()})
            return act

        return register

    def methods(self, names: str) -> Callable[[OnMethod], OnMethod]:
        """A method of something that may be a library's, though we may not have seen it made."""

        def register(act: OnMethod) -> OnMethod:
            for name in names.split():
                self.on_method.setdefault(name, []).append(act)
            return act

        return register


def into(listed: list[T]) -> Callable[[T], T]:
    """A decorator that adds a function to one of the lists of hooks."""

    def register(act: T) -> T:
        listed.append(act)
        return act

    return register


def library_of(ev: Evaluator, value: Value) -> str:
    if isinstance(value, Instance):
        return next((base.library for base in value.cls.outside(ev) if base.library not in ("abc", "typing")), "")
    return value.library if isinstance(value, Outside) else ""


def imports(ev: Evaluator, libraries: str) -> bool:
    """Whether anything in the repository imports one of these."""
    return not ev.program.settings.libraries.isdisjoint(libraries.split())
