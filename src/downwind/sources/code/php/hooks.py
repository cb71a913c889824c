"""The hooks that PHP's framework modules register."""

from downwind.sources.code.typed.language import TypedHooks

HOOKS = TypedHooks(__package__ + ".frameworks")
calls, methods, library = HOOKS.calls, HOOKS.methods, HOOKS.library
