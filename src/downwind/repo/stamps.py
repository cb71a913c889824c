"""Tells that a file has not been touched without opening it, as git's index does."""

import os
import time
from collections.abc import Container, Iterable

from downwind.model.memo import Shelf, decode, digest, encode

#: No program can write a file and keep its ctime, but on Windows that is when it was made.
Stamp = tuple[int, float, float, int]
# A younger file may be written again with no change in its times, which on FAT step by two seconds.
_SETTLED_SECONDS = 3


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime, status.st_ctime, status.st_ino & 0xFFFF_FFFF


def _is_settled(status: os.stat_result, since: float) -> bool:
    """Whether its stamp stands for what it has held `since` then, and any later write will change that stamp."""
    return since - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS


def stamp_all(paths: Iterable[str], since: float) -> str | None:
    """Changes whenever one of these is made, written or removed. None while that cannot be promised."""
    stamps = []
    for path in paths:
        try:
            status = os.lstat(path)
        except (OSError, ValueError):
            continue
        if not _is_settled(status, since):
            return None
        stamps.append((os.fsencode(path), _stamp(status)))
    return digest(stamps)


class Stamps:
    """The stamp and the digest of each file in a folder, as earlier runs saw them."""

    def __init__(self, prefix: str, name: str) -> None:
        self.since = time.time()
        self._prefix, self._key = prefix, digest("stamps", os.fsencode(prefix), name)
        self._known: dict[str, tuple[Stamp, str]] | None = None
        self._checked: dict[str, tuple[Stamp, str] | None] = {}
        self._read: dict[str, Stamp] = {}

    def recall(self, shelf: Shelf) -> None:
        if self._known is None:
            data = shelf.get_bulk(self._key)
            self._known = decode(data, dict[str, tuple[Stamp, str]]) if data else {}

    def _untouched(self, path: str) -> tuple[Stamp, str] | None:
        known = self._known.get(path) if self._known else None
        if known and path not in self._checked:
            try:
                self._checked[path] = known if _stamp(os.lstat(self._prefix + path)) == known[0] else None
            except OSError:
                return None
        return self._checked.get(path)

    def digest(self, path: str) -> str | None:
        """Of a regular file that is untouched."""
        return known[1] if (known := self._untouched(path)) else None

    def size(self, path: str) -> int | None:
        return known[0][0] if (known := self._untouched(path)) else None

    def note(self, path: str, status: os.stat_result) -> None:
        """`status` was taken before the file was read."""
        if _is_settled(status, self.since):
            self._read[path] = _stamp(status)

    def remember(self, shelf: Shelf, digests: dict[str, str], present: Container[str]) -> None:
        known = self._known or {}
        seen = {path: (one, digests[path]) for path, one in self._read.items() if path in digests}
        changed = {path: one for path, one in seen.items() if known.get(path) != one}
        if len(changed) > len(known) // 100:
            shelf.put_bulk(self._key, encode({path: one for path, one in (known | changed).items() if path in present}))
