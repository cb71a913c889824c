"""One side of a check, as the code that plans its units sees it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from msgspec import Struct, field

from downwind.link.layer import Layer
from downwind.link.plan import Plan
from downwind.link.units import Provider
from downwind.model.errors import DownwindError, our_fault
from downwind.model.limits import MOST_SECONDS, time_limit
from downwind.model.memo import Memo, digest
from downwind.model.place import BlindSpot, Place
from downwind.repo.config import Config
from downwind.repo.layout import Layout
from downwind.repo.pool import Progress, in_parallel
from downwind.repo.tree import Tree, Unavailable
from downwind.sources.repository import Repository

T = TypeVar("T")


class MetricHost(Struct, eq=False):
    """A project whose files may define metrics, as a dbt project's may. It says how they are to be read."""

    system: str
    dialect: str
    files: list[tuple[Tree, list[str]]]
    #: Fills in a value that is a template. `key` covers all that it consults.
    render: Callable[[str], str]
    key: str
    #: The settings that the project gives a definition: from its kind, its file and its name.
    settings: Callable[[str, str, str], dict[str, Any]]
    #: The owners of each group.
    groups: dict[str, tuple[str, ...]]
    #: Where its own names, such as refs, are explained.
    namespace: str


class Side(Struct):
    repo: str
    tree: Tree
    config: Config
    layout: Layout
    memo: Memo
    progress: Progress
    #: What the head guessed, such as dialects, so that the base guesses the same.
    guesses: dict[str, str]
    plan: Plan = field(default_factory=Plan)
    #: It is the tree of another repository.
    foreign: bool = False
    #: It is planned to be published, and so will be another repository's to whoever reads it.
    published: bool = False
    #: Folders that git ignores, by their repository's root. Each is read once, for both sides.
    ignored: dict[tuple[Path, str], Tree] = {}
    layers: list[Layer] = []
    #: It makes a list of MetricHosts.
    metric_hosts: Provider = Provider("", list)
    #: The files that one kind of source has made its own, so that no other reads them.
    claimed: set[str] = set()
    #: The files and folders outside `tree` that planning or linking depends on, even by their absence.
    looked_at: set[Path] = set()
    _kept: dict[type, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that starts afresh needs the files, and nothing of the plan."""
        own = self.repo, self.tree, self.config, self.layout, self.memo
        return Side, (*own, lambda *_: None, self.guesses, Plan(), self.foreign)

    def kept(self, kind: type[T]) -> list[T]:
        """What a source keeps from planning this side, to come back to."""
        found: list[T] = self._kept.setdefault(kind, [])
        return found

    def unclaimed(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path not in self.claimed]

    def place(self, path: str, line: int = 1) -> Place:
        return Place(self.repo, path, line, self.foreign)

    def blind(self, path: str, line: int, reason: str) -> None:
        self.plan.blind_spots.append(BlindSpot(self.place(path, line), reason))

    def read_each(
        self,
        paths: Sequence[str],
        kind: type[T],
        read: Callable[[str, str], T],
        what: str,
        settings: Callable[[str], object] = lambda _path: None,
        tree: Tree | None = None,
    ) -> dict[str, T]:
        """`read(path, text)` for each file, cached by its content and `settings`, which covers all other inputs.

        A file that cannot be read is a blind spot, and is left out.
        """
        tree = tree or self.tree
        tree.recall(self.memo.shelf)
        results: dict[str, T | None] = {}
        todo = []
        for path in paths:
            try:
                key = digest(what, tree.digest(path), settings(path))
            except Unavailable as error:
                self.blind(path, 1, str(error))
                continue
            results[path] = self.memo.recall(key, kind)
            if results[path] is None:
                todo.append((path, key))
        tree.prefetch(path for path, _ in todo)

        def work(item: tuple[str, str]) -> T | Unavailable:
            try:
                with time_limit(MOST_SECONDS):
                    return read(item[0], tree.text(item[0]))
            except Unavailable as error:
                return error
            except DownwindError:
                raise
            except Exception as error:
                return Unavailable(our_fault(error))

        for (path, key), result in zip(todo, in_parallel(work, todo, what, self.progress), strict=True):
            if isinstance(result, Unavailable):
                self.blind(path, 1, str(result))
            else:
                results[path] = self.keep(key, result)
        return {path: result for path, result in results.items() if result is not None}

    def keep(self, key: str, result: T) -> T:
        """Remember a result. One with a bulky `body` has it stored apart, and holds its key instead."""
        body = getattr(result, "body", None)
        if isinstance(body, bytes):
            result.body = self.memo.store(body).encode()  # type: ignore[attr-defined]
        self.memo.remember(key, result)
        return result


class Observed(Protocol):
    """What was seen at run time."""

    def plan(self, side: Side, systems: Collection[str]) -> range: ...


class Sides(Struct):
    """This repository at one commit or in its working tree, with all that is joined to it."""

    #: Those of the repositories that have files, this one first.
    all: list[Side]
    others: list[Repository]
    #: The names of the systems so far. Another repository's service of such a name gets a longer one.
    systems: set[str]
    evidence: Observed | None = None

    @property
    def home(self) -> Side:
        return self.all[0]
