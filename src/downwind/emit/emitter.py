"""`Emitter` and `Outbox`: an event becomes a row, in the transaction of the change that it tells of."""

from collections.abc import Awaitable, Callable, Mapping
from enum import Enum
from os import urandom
from typing import Any, Protocol, overload
from uuid import UUID

from msgspec.json import encode

from downwind.emit.connections import Values, driver_for
from downwind.emit.contract import Contract
from downwind.emit.table import DEFAULT, header_fault, quoted, script
from downwind.model.errors import DownwindError

Key = str | int | UUID | None
Headers = Mapping[str, str] | None
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))
#: Each is told of every row that is written. They are those of `downwind.testing`.
watchers: list[Callable[[Values], None]] = []


class _Async(Protocol):
    def commit(self) -> Awaitable[None]: ...


class Outbox:
    """The table that `Emitter` writes and `downwind relay` empties."""

    @staticmethod
    def ddl(dialect: str = "postgres", *, table: str = DEFAULT) -> str:
        """The statements that make it, for a migration. `dialect` is `postgres` or `sqlite`."""
        return script(dialect, table)

    @staticmethod
    def create(connection: Any, *, table: str = DEFAULT) -> Any:
        """Make it unless it is there: in the open transaction, or else for good. Await it on an async connection."""
        return driver_for(connection.__class__).create(connection, table)


class Emitter:
    """Writes the events of one contract to the outbox. Threads and tasks may share one."""

    def __init__(self, contract: Contract, *, table: str = DEFAULT) -> None:
        if not isinstance(contract, Contract):
            raise DownwindError("An Emitter takes a contract: `Emitter(Contract.load(path))`.")
        quoted(table)
        self.contract = contract
        self._table = table

    @overload
    def emit(  # type: ignore[overload-overlap]
        self, connection: _Async, event: object, *, key: Key = ..., headers: Headers = ...
    ) -> Awaitable[str]: ...
    @overload
    def emit(self, connection: object, event: object, *, key: Key = ..., headers: Headers = ...) -> str: ...
    def emit(self, connection: Any, event: object, *, key: Key = None, headers: Headers = None) -> Any:
        """Validate `event` and insert it in the connection's transaction, which is the caller's to commit.

        Events that share a `key` are delivered in order. Returns the event's id; on an async connection, await it.
        """
        driver, contract = driver_for(connection.__class__), self.contract
        payload = contract._payload(event)
        # A version 4 UUID, in a third of the time of `str(uuid4())`.
        digits = urandom(16).hex()
        event_id = f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{_VARIANTS[digits[16]]}{digits[17:20]}-{digits[20:]}"
        values = (
            event_id,
            contract.subject,
            key if type(key) is str and key.isprintable() else _key(key),
            contract.name,
            contract.version,
            payload,
            _headers(headers) if headers else None,
        )
        written = driver.insert(connection, self._table, values, event_id)
        return _watched(written, values) if watchers else written


def _watched(written: Any, values: Values) -> Any:
    async def later() -> Any:
        return _watched(await written, values)

    if not isinstance(written, str):
        return later()
    for watcher in watchers:
        watcher(values)
    return written


def _key(key: object) -> str | None:
    key = key.value if isinstance(key, Enum) else key
    if key is None:
        return None
    if isinstance(key, bool) or not isinstance(key, str | int | UUID):
        raise DownwindError(f"An event's key is text, an integer or a UUID, and this one is a {type(key).__name__}.")
    text = str(key)
    if any(one == "\0" or "\ud800" <= one <= "\udfff" for one in text):
        raise DownwindError("An event's key cannot hold NUL or half of a surrogate pair.")
    return text


def _headers(headers: Mapping[str, str]) -> str:
    stated = dict(headers) if isinstance(headers, Mapping) else headers
    if fault := header_fault(stated):
        raise DownwindError(f"The event is not written, because {fault}.")
    return encode(stated).decode()
