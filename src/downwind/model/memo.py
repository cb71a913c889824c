"""Remembers results together with every question that was asked to get them.

A result is reused only when each of its questions still has the same answer, so a cached result equals a cold one.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, TypeVar

import msgspec

T = TypeVar("T")
Question = tuple[str, ...]
Asked = list[tuple[Question, str]]
#: Values in memory, each with the number of runs for which it stays there without being asked for.
Held = dict[object, tuple[Any, int]]

# Enough for a base, a head and a few branches that people switch between.
_VARIANTS = 6
_HELD_FOR = 12


class Shelf(Protocol):
    """Where bytes are kept between runs."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...

    def get_bulk(self, key: str) -> bytes | None:
        """For large values, which few runs need."""

    def put_bulk(self, key: str, value: bytes) -> None: ...


class CacheDamaged(Exception):
    """A stored result points to something that is no longer there."""


def digest(*parts: object) -> str:
    try:
        data = parts[0] if len(parts) == 1 and isinstance(parts[0], bytes) else encode(parts)
    except (OverflowError, UnicodeEncodeError):  # MessagePack has no integer past 64 bits, and no lone surrogate
        data = ascii(parts).encode()
    return hashlib.blake2b(data, digest_size=12).hexdigest()


encode = msgspec.msgpack.Encoder().encode


@cache
def _decoder(kind: Any) -> "msgspec.msgpack.Decoder[Any]":
    return msgspec.msgpack.Decoder(kind)


def decode(data: bytes | msgspec.Raw, kind: type[T]) -> T:
    result: T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    return result


_decode_variants = _decoder(list[tuple[Asked, msgspec.Raw]]).decode


class Memo:
    def __init__(self, shelf: Shelf, earlier: Held | None = None) -> None:
        """What the `earlier` run of this process held in memory is handed on, as far as this one asks for it."""
        self.shelf = shelf
        self._held: dict[object, Any] = {}
        self._handed_on = earlier or {}
        self._seen: dict[str, list[tuple[Asked, msgspec.Raw]]] = {}

    def __reduce__(self) -> tuple[type["Memo"], tuple[Shelf]]:
        return Memo, (self.shelf,)

    def _variants(self, key: str) -> list[tuple[Asked, msgspec.Raw]]:
        if key not in self._seen:
            data = self.shelf.get(key)
            self._seen[key] = _decode_variants(data) if data else []
        return self._seen[key]

    def recall(self, key: str, kind: type[T], answer: Callable[[Question], str] | None = None) -> T | None:
        """The result stored under `key` whose questions all have the same answers today."""
        for asked, result in self._variants(key):
            for question, then in asked:
                if answer and answer(question) != then:
                    break
            else:
                return decode(result, kind)
        return None

    def remember(self, key: str, result: object, asked: Asked | None = None) -> None:
        variants = [(asked or [], msgspec.Raw(encode(result))), *self._variants(key)][:_VARIANTS]
        self._seen[key] = variants
        self.shelf.put(key, encode(variants))

    def once(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """For work whose key already covers every input."""
        result = self.recall(key, kind)
        if result is None:
            result = compute()
            self.remember(key, result)
        return result

    def latest(self, key: str, kind: type[T]) -> T | None:
        """A large value that is replaced, and not kept in variants. Its user must tell how much of it still holds."""
        return self.held(key, lambda: decode(data, kind) if (data := self.shelf.get_bulk(key)) else None)

    def keep_latest(self, key: str, value: object) -> None:
        self.shelf.put_bulk(key, encode(value))
        self._held[key] = value

    def held(self, key: object, make: Callable[[], T]) -> T:
        """A value that is slow to make or decode and that nothing changes. It stays in memory while runs ask for it."""
        if key not in self._held:
            self._held[key] = self._handed_on[key][0] if key in self._handed_on else make()
        found: T = self._held[key]
        return found

    def handed_on(self) -> Held:
        """For the next run of this process."""
        unasked = {key: (value, runs - 1) for key, (value, runs) in self._handed_on.items() if runs}
        return unasked | {key: (value, _HELD_FOR) for key, value in self._held.items()}

    def store(self, data: bytes) -> str:
        """Keep a bulky value by its content, so that only runs that need it pay to decode it."""
        key = digest(data)
        self.shelf.put_bulk(key, data)
        return key

    def load(self, key: str, kind: type[T]) -> T:
        data = self.shelf.get_bulk(key)
        if data is None:
            raise CacheDamaged(key)
        return decode(data, kind)
