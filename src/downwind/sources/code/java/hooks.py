"""The hooks that Java's framework modules register."""

from collections.abc import Callable

from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Args, Value
from downwind.sources.code.typed.language import TypedHooks

HOOKS = TypedHooks(__package__ + ".frameworks")
calls, methods, types_named, library = HOOKS.calls, HOOKS.methods, HOOKS.types, HOOKS.library
#: What a field or parameter is given that has an annotation of each name.
INJECTORS: dict[str, Callable[[Evaluator, Args, Place], Value]] = {}
