"""What a kind of source is. Each is a folder beside this file, whose module `plan` holds its `KIND`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from downwind import sources
from downwind.sources.side import Side, Sides


@dataclass(frozen=True, slots=True)
class Kind:
    #: Reads one repository's files, and adds their units to the plan.
    plan: Callable[[Side], None] = lambda _side: None
    #: Adds the units that depend on what all repositories define. It runs once each of them is planned.
    join: Callable[[Sides], None] = lambda _sides: None
    #: The folders of the kinds whose claims, tables or guesses it builds on.
    after: tuple[str, ...] = ()


@cache
def kinds() -> list[Kind]:
    """Each comes after those that it builds on."""
    names = [one.name for one in iter_modules(sources.__path__) if one.ispkg]
    found: dict[str, Kind] = {name: import_module(f"{sources.__name__}.{name}.plan").KIND for name in names}
    return [found[name] for name in TopologicalSorter({name: found[name].after for name in names}).static_order()]
