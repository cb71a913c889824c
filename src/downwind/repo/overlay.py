"""A tree with some files as they would be, or as an editor holds them. Nothing is written."""

from collections.abc import Iterable, Mapping

from downwind.model.memo import Shelf, digest
from downwind.repo.tree import Tree, blob_id


class Overlay(Tree):
    def __init__(self, under: Tree, files: Mapping[str, bytes]) -> None:
        super().__init__(under.root, [*under.paths, *files])
        self.under, self._bytes = under, dict(files)
        self._digests = {path: blob_id(data) for path, data in files.items()}
        self.pins, self.submodules, self.looked_at = under.pins, under.submodules, under.looked_at

    def fingerprint(self) -> str | None:
        below = self.under.fingerprint()
        return below and digest(below, sorted(self._digests.items()))

    def digest(self, path: str) -> str:
        return self._digests.get(path) or self.under.digest(path)

    def read(self, path: str) -> bytes:
        return self._bytes[path] if path in self._bytes else self.under.read(path)

    def prefetch(self, paths: Iterable[str]) -> None:
        self.under.prefetch(path for path in paths if path not in self._bytes)

    def recall(self, shelf: Shelf) -> None:
        self.under.recall(shelf)

    def remember(self, shelf: Shelf) -> None:
        self.under.remember(shelf)
