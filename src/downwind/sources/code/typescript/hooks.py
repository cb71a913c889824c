"""The hooks that TypeScript's framework modules register."""

from collections.abc import Callable

from downwind.model.types import Type
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.typed.hints import Kind
from downwind.sources.code.typed.language import TypedHooks

HOOKS = TypedHooks(__package__ + ".frameworks")
calls, methods, types_named, library = HOOKS.calls, HOOKS.methods, HOOKS.types, HOOKS.library
#: For a library that generates types, what each name stands for.
TYPE_MAKERS: dict[str, Callable[[Evaluator, str], Kind | None]] = {}
#: It may be whole or not.
NUMBER = Type("decimal", "number")
