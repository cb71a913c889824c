"""The hooks that Python's framework modules register."""

from downwind.readers.code.hooks import Hooks

HOOKS = Hooks()
calls, methods = HOOKS.calls, HOOKS.methods
