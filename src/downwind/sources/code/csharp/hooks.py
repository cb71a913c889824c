"""The hooks that C#'s framework modules register."""

from downwind.sources.code.typed.language import TypedHooks

HOOKS = TypedHooks(__package__ + ".frameworks")
calls, methods, types_named, library = HOOKS.calls, HOOKS.methods, HOOKS.types, HOOKS.library
