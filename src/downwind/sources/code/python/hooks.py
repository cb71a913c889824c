"""The hooks that Python's framework modules register."""

from downwind.sources.code.libraries.hooks import Hooks

HOOKS = Hooks(__package__ + ".frameworks")
calls, methods = HOOKS.calls, HOOKS.methods


def library(names: str, triggers: str = "", dialect: str = "") -> None:
    """In Python a library goes by the name of its package, which may lie in `google.cloud`."""
    for name in names.split():
        HOOKS.library(name, rf"(?:google\.cloud\.)?{name}(?:_v1)?\b", triggers, dialect)
