"""A tree that notes what is asked of it, so that a result can be kept for as long as the answers stay the same."""

from collections.abc import Iterable

from downwind.model.memo import Asked, Question, Shelf, digest
from downwind.repo.tree import Tree


class Watched(Tree):
    def __init__(self, tree: Tree) -> None:
        self.tree, self.root, self.pins, self.submodules = tree, tree.root, tree.pins, tree.submodules
        self._listings: set[Question] = set()
        self._files: set[str] = set()

    def asked(self) -> Asked:
        questions = (*sorted(self._listings), ("files", "\0".join(sorted(self._files))))
        return [(question, answer(self.tree, question)) for question in questions]

    @property
    def paths(self) -> list[str]:
        return self.under("")

    def under(self, folder: str) -> list[str]:
        self._listings.add(("under", folder))
        return self.tree.under(folder)

    def ending(self, endings: str | tuple[str, ...], *, any_case: bool = False) -> list[str]:
        endings = (endings,) if isinstance(endings, str) else endings
        self._listings.add(("any ending" if any_case else "ending", *endings))
        return self.tree.ending(endings, any_case=any_case)

    def besides(self, extensions: tuple[str, ...]) -> list[str]:
        self._listings.add(("besides", *extensions))
        return self.tree.besides(extensions)

    def __contains__(self, path: object) -> bool:
        self._files.add(str(path))
        return path in self.tree

    def digest(self, path: str) -> str:
        self._files.add(path)
        return self.tree.digest(path)

    def read(self, path: str) -> bytes:
        self._files.add(path)
        return self.tree.read(path)

    def prefetch(self, paths: Iterable[str]) -> None:
        self.tree.prefetch(paths)

    def recall(self, shelf: Shelf) -> None:
        self.tree.recall(shelf)


def answer(tree: Tree, question: Question) -> str:
    if question[0] == "files":
        return digest(tree.digests(question[1].split("\0")))
    if question[0] == "under":
        return digest(tree.under(question[1]))
    if question[0] == "besides":
        return digest(tree.besides(question[1:]))
    return digest(tree.ending(question[1:], any_case=question[0] == "any ending"))
