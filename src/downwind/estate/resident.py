"""Serves many checks of one repository from one process, and keeps in memory what they have in common."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from downwind.estate.workspace import Workspace
from downwind.model.memo import CacheDamaged, Held, Memo
from downwind.repo.cache import Cache
from downwind.repo.overlay import Overlay

T = TypeVar("T")


class Resident:
    """Only what the last few openings used is kept, so its memory does not grow."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = directory
        self._held: Held = {}

    @contextmanager
    def opened(self, buffers: Mapping[str, bytes]) -> Iterator[Workspace]:
        """The repository as it is now, with `buffers` in place of those files, and with its cache open."""
        workspace = _Opened(self.directory)
        if buffers:
            workspace.lay_over(Overlay(workspace.head, buffers))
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
