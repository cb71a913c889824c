"""Opens a repository, and links the graph of its working tree or of a commit."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from downwind.graph.graph import Graph
from downwind.graph.link import Linker
from downwind.model.errors import DownwindError
from downwind.model.memo import CacheDamaged, Memo
from downwind.workspace import config, git
from downwind.workspace.cache import FOLDER, Cache
from downwind.workspace.code_files import plan_code
from downwind.workspace.contract_files import plan_contracts
from downwind.workspace.dbt_projects import plan_dbt
from downwind.workspace.layout import Layout
from downwind.workspace.owners import Owners
from downwind.workspace.pool import Progress
from downwind.workspace.side import Side
from downwind.workspace.sql_files import plan_sql
from downwind.workspace.tree import Tree, WorkTree

T = TypeVar("T")


class Workspace:
    """The whole repository that `directory` is in, or that folder alone outside git."""

    def __init__(self, directory: str | Path, progress: Progress | None = None) -> None:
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
        self.head = WorkTree(self.root, in_git=self.in_git)
        self.config = config.read_config(self.head)
        self.owners = Owners(self.head)
        self._progress = progress or (lambda _what, _done, _total: None)
        self._guesses: dict[str, str] = {}

    def with_cache(self, work: Callable[[], T]) -> T:
        """Run `work`, which may call `graph`. If the cache turns out to be damaged, it is run again without it."""
        # A cache that came with the repository could say anything.
        trusted = not self.in_git or not any(path.startswith(FOLDER + "/cache-") for path in self.head.paths)
        cache = Cache(self.root if trusted else None)
        try:
            try:
                self.memo = Memo(cache)
                return work()
            except CacheDamaged:
                cache.discard()
                cache = Cache(self.root if trusted else None)
                self.memo = Memo(cache)
                return work()
        finally:
            cache.close()

    def scan(self) -> Graph:
        """The working tree's whole graph."""

        def work() -> Graph:
            graph = self.graph(self.head)
            graph.load()
            return graph

        return self.with_cache(work)

    def graph(self, tree: Tree) -> Graph:
        """Link the head first: its config, owners and guesses serve both sides."""
        layout = Layout(tree, self.config, self.repo)
        side = Side(self.repo, tree, self.config, layout, self.memo, self._progress, self._guesses)
        for folder in tree.submodules:
            if not layout.why_skipped(folder + "/"):
                side.blind(folder, 1, "it is a repository of its own, which is not read")
        taken, plan_sources = plan_dbt(side)
        plan_sql(side, taken)
        plan_code(side)
        plan_contracts(side)
        plan_sources()
        plan = side.plan
        done = iter(range(1, len(plan.units) + 1))
        linker = Linker(plan.units, plan.catalog, self.memo)
        summaries = linker.link_all(lambda: self._progress("Linking", next(done), len(plan.units)))
        return Graph(summaries, self.memo, lambda at: self.owners.of(at.path), plan.blind_spots, plan.skipped)
