"""Opens a repository, and links the graph of its working tree or of a commit."""

import copy
import os
import posixpath
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from downwind.estate.bases import recall_base, remember_base
from downwind.estate.citing import Citing
from downwind.estate.planning import plan_all
from downwind.estate.service_names import service_names
from downwind.link.graph import Linkage
from downwind.link.joined import Join, ReadTable
from downwind.link.joins.joining import link_joined
from downwind.link.linker import Linker
from downwind.link.observed import ObservedGraph
from downwind.link.relinking import link_plan
from downwind.link.results import Summary
from downwind.model.errors import DownwindError
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.memo import CacheDamaged, Memo, digest
from downwind.model.place import BlindSpot, Place
from downwind.repo import config, git
from downwind.repo.cache import FOLDER, STORE, Cache, is_own_store
from downwind.repo.layout import Layout
from downwind.repo.owners import Owners
from downwind.repo.pool import Progress
from downwind.repo.tree import CommitTree, Tree, WorkTree
from downwind.sources.copies.plan import repositories
from downwind.sources.repository import Repository
from downwind.sources.side import Side

if TYPE_CHECKING:
    from downwind.sources.runtime.evidence import Evidence
    from downwind.store.database import Store

T = TypeVar("T")
_Cite = Callable[[Tree, Place], str]


class Workspace:
    """The whole repository that `directory` is in, or that folder alone outside git."""

    #: Names to know its replicas by, for one who writes the result down. A verdict never rests on them.
    also_called: tuple[str, ...] = ()

    #: It was opened on behalf of another repository, whose reports will cite its lines.
    is_foreign = False
    #: The other repositories that have been fetched already, for a process that opens this one many times.
    fetched: dict[object, Any] | None = None
    _citing: tuple[Memo, Citing] | None = None

    def __init__(
        self,
        directory: str | Path,
        progress: Progress | None = None,
        store: str | None = None,
        *,
        evidence: bool = True,
    ) -> None:
        self._opened = time.time()
        start = Path(directory).resolve()
        if not start.is_dir():
            raise DownwindError(f"{directory} is not a folder. Give the repository's folder with `-C DIR`.")
        top = git.top_level(start)
        self.in_git = top is not None
        self.root = top or start
        if start != self.root and (start / config.FILE).is_file():
            raise DownwindError(
                f"{start / config.FILE} would not be read. Move it to the top of the repository, {self.root}."
            )
        self.repo = git.repository_name(self.root) if self.in_git else self.root.name
        self.head: Tree = WorkTree(self.root, in_git=self.in_git)
        self.config = config.read_config(self.head)
        if any(one.name == self.repo for one in self.config.repos) and not git.is_hosted(self._origin):
            self.repo = f"this-{self.repo}"  # only its folder is called so
        self.owners = Owners(self.head)
        self._progress = progress or (lambda _what, _done, _total: None)
        self._ignored: dict[tuple[Path, str], Tree] = {}
        self._guesses: dict[str, str] = {}
        #: The head and the other repositories that have files, once they are planned.
        self.sides: list[Side] = []
        self._start, self._store, self._wants_evidence = start, store, evidence

    def go_to(self, commit: str) -> None:
        """Makes a commit the head, with its own config and owners, and with no evidence of what has run since."""
        self.lay_over(CommitTree(self.root, commit))
        self._wants_evidence = False

    def lay_over(self, head: Tree) -> None:
        """Makes other files the head, with their own config and owners."""
        self.head, self.config, self.owners = head, config.read_config(head), Owners(head)

    @cached_property
    def _origin(self) -> str:
        return git.origin(self.root) if self.in_git else ""

    def with_config(self, settings: config.Config) -> "Workspace":
        """The same files, read as another config says."""
        other = copy.copy(self)
        other.config, other._guesses = settings, {}
        if settings.repos != self.config.repos:
            vars(other).pop("others", None)
        return other

    def with_trees(self, head: Tree, others: list[Repository] | None = None) -> "Workspace":
        """The same config and cache over other files, such as those with edits that are not written yet."""
        other = copy.copy(self)
        other.head, other.others, other._citing = head, self.others if others is None else others, None
        vars(other).pop("_own", None)
        return other

    def owners_at(self, at: Place) -> tuple[str, ...]:
        return self._home_of(at).owners_of(at.path)

    def store(self) -> "Store":
        from downwind.repo.storage import open_store

        return open_store(self._start, self._store)

    @cached_property
    def evidence(self) -> "Evidence | None":
        """One snapshot serves both sides of a check. A store that was named and is not there is an error."""
        named = self._store or os.environ.get("DOWNWIND_STORE", "").strip()
        has_store = named or (self._own_store.is_file() and not self._store_is_planted)
        has_hub = self._wants_evidence and any("://" in (repo.facts or "") for repo in self.config.repos)
        from_hubs = [other.events for other in self.others if other.events] if has_hub else []
        if not self._wants_evidence or not (has_store or from_hubs):
            return None
        from downwind.sources.runtime.evidence import read_evidence

        with self.store() if has_store else nullcontext() as store:
            return read_evidence(store, self.config.evidence, Place(self.repo, config.FILE, 1), from_hubs)

    @property
    def _own_store(self) -> Path:
        return self.root / FOLDER / STORE

    @cached_property
    def _store_is_planted(self) -> bool:
        return os.path.lexists(self._own_store) and not is_own_store(self.root)

    def with_cache(self, work: Callable[[], T]) -> T:
        """Run `work`, which may call `graph`. If the cache turns out to be damaged, it is run again without it."""
        kept = Cache(self.root)
        try:
            try:
                self.memo = Memo(kept)
                return work()
            except CacheDamaged:
                kept.discard()
                kept = Cache(self.root)
                self.memo = Memo(kept)
                return work()
        finally:
            self.close_cache(kept)

    def close_cache(self, kept: Cache) -> None:
        opened = (other.tree for other in vars(self).get("others", ()) if other.tree)
        for tree in (self.head, *opened, *self._ignored.values()):
            tree.remember(kept)
        kept.close()

    @cached_property
    def others(self) -> list[Repository]:
        """One snapshot of each other repository serves both sides of a check."""
        if not self.config.repos:
            return []
        from downwind.estate.repos import open_others

        return open_others(self.root, self.repo, self.head, self.config, self.fetched)

    def scan(self, *, alone: bool = False) -> ObservedGraph:
        """The working tree's whole graph, with the other repositories unless it is wanted `alone`."""

        def work() -> ObservedGraph:
            graph = self.graph(self.head, alone=alone)
            graph.load()
            return graph.with_catalogs(self.evidence.cataloged) if not alone and self.evidence else graph

        return self.with_cache(work)

    def before_and_after(self, base: Tree, head: Tree) -> tuple[ObservedGraph, ObservedGraph]:
        """Tables stay joined as they were at the base, since a break also spoils the likeness that joined them."""
        after, before = self.graph(head), self.graph(base)
        return before, self.graph(head, keep=before.joins.found) if before.joins.differ(after.joins) else after

    def sources_as_configured(self, tree: Tree) -> list[ReadTable] | None:
        """A commit's sources under its own config, if that differs in what joins them."""
        try:
            then = config.read_config(tree)
        except DownwindError:
            return None
        own = {key: getattr(then, key) for key in ("copies", "systems", "exclude", "include", "dbt", "emitters")}
        settings = replace(self.config, **own)
        return None if settings == self.config else self.with_config(settings).graph(tree).joins.sources

    def graph(self, tree: Tree, *, alone: bool = False, keep: Sequence[Join] = ()) -> ObservedGraph:
        """Link the head first: its config, owners and guesses serve both sides."""
        evidence = None if alone else self.evidence
        linked = cache(partial(self._link, tree, alone, keep))
        key = None if tree is self.head or alone or keep else self._key_of_base(tree)
        linkage = recall_base(self.memo, key) if key else None
        if linkage is None:
            linkage, _, looked_at = linked()
            if key:
                remember_base(self.memo, key, linkage, looked_at, self._opened)
        citing = self.citing
        graph = ObservedGraph(
            linkage,
            self.memo,
            self.owners_at,
            partial(self._line, tree, citing.at_home, citing.abroad),
            partial(self._line, tree, citing.source, citing.source),
            lambda: linked()[1],
        )
        citing.know(graph, tree)
        return graph.with_evidence(evidence.seen if evidence else {})

    @property
    def citing(self) -> Citing:
        """One for each opening of the cache, since it looks into the graphs that were linked with it."""
        if self._citing is None or self._citing[0] is not self.memo:
            self._citing = (
                self.memo,
                Citing(self._own, lambda: vars(self).get("others", []), self.memo, is_foreign=self.is_foreign),
            )
        return self._citing[1]

    def _line(self, tree: Tree, own: _Cite, foreign: _Cite, at: Place) -> str:
        if not at.foreign:
            return own(tree, at)
        home = self._home_of(at)
        return foreign(home.tree, at) if isinstance(home, Repository) and home.tree else home.line(at)

    def lines_of(self, at: Place) -> list[str]:
        """A file of the head, for judging and never for showing. Empty where only its facts are here."""
        tree = getattr(self._home_of(at), "tree", None) if at.foreign else self.head
        return tree.lines(at.path) if tree else []

    def _key_of_base(self, tree: Tree) -> str | None:
        """Covers every input of `_link` but the files that git ignores."""
        repos = [tree.fingerprint(), *(other.fingerprint() for other in self.others)]
        seen = self.evidence and self.evidence.fingerprint()
        settled = self.repo, self._origin, self.config, self._guesses, self._passes_over_store
        return digest("base", repos, seen, settled) if all(repos) else None

    @property
    def _passes_over_store(self) -> bool:
        return self._store_is_planted and not (self._store or os.environ.get("DOWNWIND_STORE"))

    def _link(self, tree: Tree, alone: bool, keep: Sequence[Join]) -> tuple[Linkage, Linker, set[Path]]:
        """With the places on disk that it depends on, outside the trees."""
        home = Side(
            self.repo, tree, self.config, Layout(tree, self.config, self.repo), self.memo, self._progress, self._guesses
        )
        home.published, home.ignored = alone, self._ignored
        plan = home.plan
        if not alone and self._passes_over_store:
            reason = "a store that is committed or is a link cannot be trusted, so it is not read"
            plan.warnings.append(BlindSpot(Place(self.repo, f"{FOLDER}/{STORE}", 1), reason))
        sides = plan_all(home, [], None) if alone else plan_all(home, self._others_beside(tree), self.evidence)
        self.sides = sides if tree is self.head else self.sides
        observed = plan.observed

        passes = count()

        def link() -> tuple[Linker, list[Summary]]:
            done, name = count(1), f"{alone} {next(passes)}"
            return link_plan(
                plan, self.memo, self.repo, name, lambda: self._progress("Linking", next(done), len(plan.units))
            )

        if alone:
            linker, summaries = link()
        else:
            ours = [git.name_in(self._origin), *self.also_called, *(n for one in self.others for n in one.calls_us)]
            names, repos = service_names(sides, ours), repositories(sides, self.others)
            linker, summaries = link_joined(plan, link, self.memo, names, repos, observed, keep)
        keys, layers = [unit.key for unit in plan.units], [layer for side in sides for layer in side.layers]
        linkage = Linkage(summaries, keys, plan.notes, layers, (observed.start, observed.stop))
        return linkage, linker, {path for side in sides for path in side.looked_at | side.tree.looked_at}

    def _others_beside(self, tree: Tree) -> list[Repository]:
        """A submodule is part of a change, so a commit sees it as that commit has it."""
        folders = {one.name: posixpath.normpath(one.path) for one in self.config.repos if one.path}
        pinned = {} if tree is self.head else {name: one for name, one in folders.items() if one in tree.pins}
        return [
            replace(other, tree=CommitTree(self.root / folder, tree.pins[folder]))
            if (folder := pinned.get(other.name)) and folder not in tree.submodules
            else other
            for other in self.others
        ]

    def _home_of(self, at: Place) -> "Repository | Evidence":
        if at.foreign and at.repo == RUN_TIME and self.evidence:
            return self.evidence
        return next(other for other in self.others if other.name == at.repo) if at.foreign else self._own

    @cached_property
    def _own(self) -> Repository:
        return Repository(self.repo, self.head, self.config, self.owners)
