"""Tells which files use the classes that a build generates."""

import re

from downwind.sources.code import form
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope


def has_import(ev: Evaluator, scope: Scope, pattern: re.Pattern[str]) -> bool:
    """Whether its file imports such a class or package, or a member of one."""
    module = ev.program.module(scope.path)

    def compute(fresh: Evaluator) -> bool:
        stated = (one.value for one in module.body.body if isinstance(one, form.Assign))
        roots = (one.of if isinstance(one, form.Attr) else one for one in stated)
        names = [f"{one.module}.{one.name}" for one in roots if isinstance(one, form.Import)]
        return any(map(pattern.search, (*names, *module.body.stars)))

    return ev.program.once(module.scope.memory, pattern.pattern, compute, False)
