"""Every rule. Each module here holds the rules about one kind of change."""

import importlib
import pkgutil
from functools import cache

from downwind.gate.rule import Rule
from downwind.model.errors import DownwindError, did_you_mean


@cache
def all_rules() -> dict[str, Rule]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    found = {value.id: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return dict(sorted(found.items()))


def rule_named(name: str, where: str = "") -> Rule:
    """`where` is the place of a name that comes from a file."""
    if name not in all_rules():
        hint = did_you_mean(name, all_rules()) or " `downwind explain` lists them."
        raise DownwindError(f"{where + ': there' if where else 'There'} is no rule `{name}`.{hint}")
    return all_rules()[name]
