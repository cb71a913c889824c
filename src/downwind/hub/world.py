"""Links the facts of every repository, and what was seen at run time, into one graph."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from downwind.contracts.waivers import is_ending
from downwind.estate.workspace import Workspace
from downwind.gate.contracts import reads
from downwind.gate.contracts.inherit import foreign_covers
from downwind.hub.contracts import subjects_of
from downwind.hub.registry.owners import topic_of
from downwind.model.assets import Edge, Ref, asset_name
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.memo import Memo
from downwind.model.text import some_of
from downwind.operate.estate import Estate
from downwind.repo.cache import Cache
from downwind.repo.config import Config
from downwind.repo.owners import Owners
from downwind.repo.tree import Tree
from downwind.sources.contracts.units import CONTRACT
from downwind.sources.repository import Repository
from downwind.sources.runtime.evidence import Evidence

T = TypeVar("T")
#: No repository may publish under this name.
HOME = "(hub)"
_MOST_READERS = 10


class Joined(Workspace):
    """A workspace that has no files of its own, only other repositories."""

    def __init__(self, settings: Config, others: list[Repository], evidence: Evidence | None) -> None:
        self.root, self.repo, self.in_git = Path(), HOME, False
        self.head = Tree(self.root, ())
        self.config, self.owners = Config(evidence=settings.evidence), Owners(self.head)
        self.others, self.evidence = others, evidence
        self._progress = lambda _what, _done, _total: None
        self._ignored, self._guesses = {}, {}
        self.memo = Memo(Cache(None))

    def with_cache(self, work: Callable[[], T]) -> T:
        return work()


@dataclass(eq=False)
class World:
    workspace: Workspace
    estate: Estate

    def makers(self, asset_id: str) -> set[str]:
        """The repositories that define or write an asset, or failing those that promise it."""
        return self._writers(asset_id) or {cover.contract.repo for cover in self.estate.covers_of(asset_id)}

    def _writers(self, asset_id: str) -> set[str]:
        graph = self.estate.graph
        asset = graph.asset(asset_id)
        makers = {write.at.repo for write in graph.writes(asset_id)}
        makers |= {asset.at.repo} if asset and asset.defined else set()
        return makers - {RUN_TIME}

    def others_making(self, asset_id: str, repo: str) -> list[str]:
        """None at all if `repo` is among them."""
        return [] if repo in (makers := self.makers(asset_id)) else sorted(makers)

    def others_behind(self, subject: str, repo: str) -> list[str]:
        """The same for what a subject would be about: a topic, or as `REPO.TABLE` another repository's table."""
        home, _, table = subject.partition(".")
        tables = (one for one in self.estate.graph.asset_ids if is_ending(table, one) and not one.startswith("kafka:"))
        if home != repo and any(self._writers(one) == {home} for one in tables):
            return [home]
        # A contract alone may be a consumer's.
        return [] if repo in (writers := self._writers(f"kafka:{topic_of(subject)}")) else sorted(writers)

    @cached_property
    def _subjects(self) -> dict[str, str]:
        return {name: one.asset for one in self.estate.covers for name in subjects_of(one.contract, one.object)}

    def _asset_of(self, subject: str) -> str | None:
        """By a contract, or by the ways in which serializers name a subject after its topic."""
        if subject in self._subjects:
            return self._subjects[subject]
        topics = (f"kafka:{name}" for name in (subject.removesuffix("-value"), subject.rpartition("-")[0]))
        return None if subject.endswith("-key") else next(filter(self.estate.graph.touching, topics), None)

    def readers(self, subject: str, path: str, owner: str | None) -> str:
        """A sentence that names those who read a field, or failing that the asset."""
        graph, asset = self.estate.graph, self._asset_of(subject)
        if asset is None:
            return ""

        def of(ref: Ref) -> list[Edge]:
            """The contract of the subject's own repository is its promise, and no reader."""
            found = reads.reads(graph, ref)
            return [e for e in found if not (e.at.repo == owner and e.target.asset.startswith(f"{CONTRACT}:"))]

        # A Protobuf path begins with the name of its message.
        for field in filter(None, (path, path.partition(".")[2])):
            if edges := of(reads.ref_of(graph, asset, field)):
                return f"It is read by {self._named(edges)}."
        edges = of(Ref(asset))
        return f"`{asset_name(asset)}` is read by {self._named(edges)}." if edges else ""

    def _named(self, edges: list[Edge]) -> str:
        firsts = {edge.target.asset: edge.at for edge in sorted(edges, key=lambda edge: edge.at, reverse=True)}
        named = [
            f"{asset_name(reader)} ({', '.join((str(at), *self.estate.graph.owners_at(at)))})"
            for reader, at in sorted(firsts.items())
        ]
        return some_of(named, _MOST_READERS)


def link(
    others: list[Repository],
    settings: Config,
    evidence: Evidence | None,
    contracts: Memo | None = None,
    retired: Collection[str] = (),
) -> World:
    """`contracts` keeps those that were read from one linking to the next. The runs of `retired` ones do not count."""
    workspace = Joined(settings, others, evidence)
    graph = workspace.scan()
    workspace.memo = contracts or workspace.memo
    promised = foreign_covers(workspace, graph)
    return World(workspace, Estate(graph, promised, [], {*retired, *(cover.contract.id for cover in promised)}))
