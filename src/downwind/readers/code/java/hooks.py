"""The hooks that Java's framework modules register."""

from collections.abc import Callable

from downwind.model.place import Place
from downwind.readers.code.evaluator import Evaluator
from downwind.readers.code.typed.language import TypedHooks
from downwind.readers.code.values import Args, Value

HOOKS = TypedHooks(__package__ + ".frameworks")
calls, methods, types_named, library = HOOKS.calls, HOOKS.methods, HOOKS.types, HOOKS.library
#: What a field or parameter is given that has an annotation of each name.
INJECTORS: dict[str, Callable[[Evaluator, Args, Place], Value]] = {}
