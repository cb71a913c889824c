"""A tree with some files as they would be, or as an editor holds them. Nothing is written."""

from collections.abc import Iterable, Mapping

from downwind.model.memo import Shelf, digest
from downwind.repo.tree import Tree, blob_id


class Overlay(Tree):
    def __init__(self, below: Tree, files: Mapping[str, bytes]) -> None:
        super().__init__(below.root, [*below.paths, *files])
        self.below, self._bytes = below, dict(files)
        self._digests = {path: blob_id(data) for path, data in files.items()}
        self.pins, self.submodules, self.looked_at = below.pins, below.submodules, below.looked_at

    def fingerprint(self) -> str | None:
        own = self.below.fingerprint()
        return own and digest(own, sorted(self._digests.items()))

    def digest(self, path: str) -> str:
        return self._digests.get(path) or self.below.digest(path)

    def read(self, path: str) -> bytes:
        return self._bytes[path] if path in self._bytes else self.below.read(path)

    def peek(self, path: str) -> bytes:
        return self._bytes[path] if path in self._bytes else self.below.peek(path)

    def prefetch(self, paths: Iterable[str]) -> None:
        self.below.prefetch(path for path in paths if path not in self._bytes)

    def recall(self, shelf: Shelf) -> None:
        self.below.recall(shelf)

    def remember(self, shelf: Shelf) -> None:
        self.below.remember(shelf)
