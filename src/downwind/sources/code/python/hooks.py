"""The hooks that Python's framework modules register."""

from collections.abc import Callable

from downwind.model.place import Place
from downwind.sources.code.evaluation.classes import Class, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import Value
from downwind.sources.code.libraries.hooks import Hooks

HOOKS = Hooks(__package__ + ".frameworks")
calls, methods = HOOKS.calls, HOOKS.methods
#: For each library of an ORM, what stands for the many rows that a relation leads to.
ORMS: dict[str, Callable[[Entity], Value]] = {}
#: An attribute of a class, such as a model's manager, and of an instance.
ON_CLASS_ATTR: list[Callable[[Evaluator, Class, str, Place], Value | None]] = []
ON_INSTANCE_ATTR: list[Callable[[Evaluator, Instance, str], Value | None]] = []
#: What an instance of a class stands for, such as a manager for its model's rows.
ON_INSTANCE: list[Callable[[Evaluator, Class], Value | None]] = []
ON_OPERATOR: list[Callable[[list[Value], Place], Value | None]] = []


def library(names: str, triggers: str = "", dialect: str = "") -> None:
    """In Python a library goes by the name of its package, which may lie in `google.cloud`."""
    for name in names.split():
        HOOKS.library(name, rf"(?:google\.cloud\.)?{name}(?:_v1)?\b", triggers, dialect)
