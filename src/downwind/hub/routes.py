"""What a route is. One declaration serves routing, access, limits and the OpenAPI document."""

import inspect
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
from starlette.datastructures import QueryParams

from downwind.hub import limits
from downwind.hub.refusal import Refusal
from downwind.repo import clock
from downwind.store import hub as kept
from downwind.store.database import Store
from downwind.store.hub import Scope, Token

if TYPE_CHECKING:
    from downwind.hub.state import Hub

T = TypeVar("T")
H = TypeVar("H", bound=Callable[["Call"], Any])
#: Each has threads of its own, so that a queue of writers or a large graph holds up no deserializer.
Lane = Literal["read", "write", "graph"]


@dataclass(frozen=True)
class Call:
    hub: "Hub"
    who: Token
    path: Mapping[str, str]
    query: QueryParams
    headers: Mapping[str, str]
    body: bytes

    @property
    def store(self) -> Store:
        return self.hub.store

    def json(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.body.removeprefix(BOM_UTF8), type=kind)
        except msgspec.ValidationError as error:
            raise Refusal(422, f"The body does not have the right shape: {error}.") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal(400, f"The body is not JSON in UTF-8: {error}.") from None

    def flag(self, *names: str) -> bool:
        return any(self.query.get(name, "").lower() == "true" for name in names)

    def number(self, name: str, default: int) -> int:
        try:
            return max(min(int(self.query.get(name) or default), 2**62), -1)
        except ValueError:
            raise Refusal(400, f"`{name}` must be a whole number.") from None

    def page(self, items: Sequence[T]) -> list[T]:
        start, limit = max(self.number("offset", 0), 0), self.number("limit", -1)
        return list(items[start:] if limit < 0 else items[start : start + limit])

    def log(self, action: str, about: str, detail: str = "") -> None:
        kept.log(self.store, clock.now(), self.who.name, action, about, detail)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handle: Callable[[Call], Any]
    tag: str
    media_type: str
    #: None where no token is needed.
    scope: Scope | None
    lane: Lane
    body: Any
    size: limits.Size
    query: tuple[str, ...]

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.handle.__doc__ or "")


@dataclass
class Routes:
    tag: str
    media_type: str = "application/json"
    declared: list[Route] = field(default_factory=list)

    def __call__(
        self,
        where: str,
        scope: Scope | None = "read",
        *,
        query: str = "",
        body: Any = None,
        lane: Lane | None = None,
        size: limits.Size = limits.SMALL,
    ) -> Callable[[H], H]:
        """`where` is a method and a path, and `query` the names of its parameters."""
        method, path = where.split()

        def declare(handle: H) -> H:
            own = lane or ("read" if method == "GET" else "write")
            names = tuple(query.split())
            self.declared.append(Route(method, path, handle, self.tag, self.media_type, scope, own, body, size, names))
            return handle

        return declare
