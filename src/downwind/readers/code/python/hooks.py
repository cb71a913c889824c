"""Where framework modules say what the calls of their libraries mean."""

from collections.abc import Callable

from downwind.readers.code.classes import Instance
from downwind.readers.code.evaluator import Evaluator
from downwind.readers.code.values import Args, Outside, Value

#: Each returns None for a call that is not its own after all.
OnCall = Callable[[Evaluator, Outside, Args], Value | None]
OnMethod = Callable[[Evaluator, Value, str, Args], Value | None]
ANY = "*"

CALLS: dict[tuple[str, str], OnCall] = {}
METHODS: dict[str, list[OnMethod]] = {}


def calls(libraries: str, names: str) -> Callable[[OnCall], OnCall]:
    """A function or class of a library, by the last part of its name."""

    def register(act: OnCall) -> OnCall:
        CALLS.update({(library, name): act for library in libraries.split() for name in names.split()})
        return act

    return register


def methods(names: str) -> Callable[[OnMethod], OnMethod]:
    """A method of something that may be a library's, though we may not have seen it made."""

    def register(act: OnMethod) -> OnMethod:
        for name in names.split():
            METHODS.setdefault(name, []).append(act)
        return act

    return register


def library_of(ev: Evaluator, value: Value) -> str:
    if isinstance(value, Instance):
        return next((base.library for base in value.cls.outside(ev) if base.library not in ("abc", "typing")), "")
    return value.library if isinstance(value, Outside) else ""


def imports(ev: Evaluator, libraries: str) -> bool:
    """Whether anything in the repository imports one of these."""
    return not ev.program.settings.libraries.isdisjoint(libraries.split())
