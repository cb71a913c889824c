"""Serves many checks of one repository from one process, and keeps in memory what they have in common."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from downwind.estate.workspace import Workspace
from downwind.model.memo import CacheDamaged, Held, Memo
from downwind.repo.cache import Cache
from downwind.repo.overlay import Overlay
from downwind.repo.pool import Progress

T = TypeVar("T")
#: For how long a repository that came over the network is used as it is.
_FETCH_SECONDS = 600


class Resident:
    """Only what the last few openings used is kept, so its memory does not grow."""

    def __init__(self, directory: str | Path, progress: Progress | None = None) -> None:
        self.directory, self._progress = directory, progress
        self._held: Held = {}
        self._fetched: dict[object, Any] = {}
        self._fetch_due = 0.0

    @contextmanager
    def opened(self, buffers: Mapping[str, bytes]) -> Iterator[Workspace]:
        """The repository as it is now, with `buffers` in place of those files, and with its cache open."""
        workspace = _Opened(self.directory, self._progress)
        if buffers:
            saved = workspace.config.repos
            workspace.lay_over(Overlay(workspace.head, buffers))
            # A half-typed address must not be called, least of all with a token.
            workspace.config = replace(workspace.config, repos=saved)
        if time.monotonic() > self._fetch_due:
            self._fetched, self._fetch_due = {}, time.monotonic() + _FETCH_SECONDS
        workspace.fetched = self._fetched
        workspace.start(self._held)
        try:
            yield workspace
        except CacheDamaged:
            workspace.start_afresh()
            raise
        finally:
            workspace.close_cache(workspace.cache)
            self._held = workspace.memo.handed_on()


class _Opened(Workspace):
    def start(self, held: Held) -> None:
        self.cache = Cache(self.root)
        self.memo = Memo(self.cache, held)

    def start_afresh(self) -> None:
        self.cache.discard()
        self.start({})

    def with_cache(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except CacheDamaged:
            self.start_afresh()
            return work()
