"""A unit is what is linked in one go: a statement, a folder of migrations, a dbt model. It is plain data."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, Protocol, get_type_hints

from msgspec import Struct

from downwind.link.catalog import Asker, Catalog
from downwind.link.results import Parts
from downwind.model.memo import decode, digest, encode


class Call(Struct, frozen=True, array_like=True, gc=False):
    """A top-level function with its last arguments, whose annotations say how to decode them."""

    function: str
    arguments: bytes

    @classmethod
    def of(cls, function: Callable[..., object], *arguments: object) -> "Call":
        return cls(f"{function.__module__}:{function.__name__}", encode(arguments))

    def bound(self, first: int) -> Callable[..., Any]:
        """The function, waiting for its `first` arguments."""
        function, kinds = _found(self.function, first)
        arguments: tuple[Any, ...] = decode(self.arguments, kinds)
        return lambda *given: function(*given, *arguments)


@cache
def _found(name: str, first: int) -> tuple[Callable[..., Any], Any]:
    module, _, attribute = name.partition(":")
    function = getattr(import_module(module), attribute)
    kinds = tuple(kind for parameter, kind in get_type_hints(function).items() if parameter != "return")
    return function, tuple[kinds[first:]]  # type: ignore[misc]


class Unit(Struct, frozen=True, array_like=True, gc=False):
    #: Covers every input of `link` but the answers that it gets through its Linking.
    key: str
    asker: Asker
    #: Takes a Linking, and returns what is Linked.
    link: Call
    #: Where the names that only its own source understands are explained, if it has such names.
    namespace: str = ""

    @classmethod
    def of(cls, asker: Asker, link: Callable[..., object], *arguments: object, namespace: str = "") -> "Unit":
        call = Call.of(link, *arguments)
        return cls(digest(asker, call, namespace), asker, call, namespace)


class Meaning(Struct, frozen=True):
    """What a name stands for in a namespace, such as a dbt ref."""

    #: The name to look for in the catalog, if any.
    parts: Parts
    #: What to call it when it is not there, and whether that is a fault.
    name: str
    required: bool = False
    is_source: bool = False


class Names(Protocol):
    """What a namespace may consult. It is a Call that takes this and a name, and returns a Meaning or None."""

    catalog: Catalog

    def meaning(self, namespace: str, parts: Parts) -> Meaning | None: ...


class Provider(Struct, frozen=True):
    """What units need of their source that is too large to be an argument, such as a whole dbt project."""

    #: Changes whenever an answer might.
    version: str
    #: It may have to be planned again, so it is only made for a unit that asks.
    make: Callable[[], Any]
