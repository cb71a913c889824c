"""Kotlin's framework modules register with Java's hooks."""

from downwind.sources.code.java.hooks import HOOKS

HOOKS.more.append(__package__ + ".frameworks")
calls, methods, types_named, library = HOOKS.calls, HOOKS.methods, HOOKS.types, HOOKS.library
__all__ = ["HOOKS", "calls", "library", "methods", "types_named"]
