"""Every rule. Each module here holds the rules about one kind of change."""

import importlib
import pkgutil
from functools import cache

from downwind.gate.rule import Rule


@cache
def all_rules() -> dict[str, Rule]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    found = {value.id: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return dict(sorted(found.items()))
