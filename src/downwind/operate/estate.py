"""The graph with its contracts, and how much each asset matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts.model import Contract, Cover
from downwind.estate.workspace import Workspace
from downwind.gate.contracts import covers
from downwind.gate.contracts.inherit import foreign_covers
from downwind.link.observed import ObservedGraph
from downwind.link.questions import walks
from downwind.model.assets import Asset, Ref
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.place import BlindSpot

#: What it costs when a reader of each kind goes wrong. Any other kind, such as a table, weighs 1.
WEIGHTS = {
    "ml": 8, "application": 8, "metric": 6, "dashboard": 5, "consumer": 5, "contract": 5, "analysis": 3, "notebook": 3,
    "job": 3, "role": 3, "query": 2,
}  # fmt: skip
_TIERS = {0: 3.0, 1: 3.0, 2: 1.0}
_LOWER_TIERS = 0.5


class Criticality(Struct, frozen=True):
    kind: str
    tier: int | None
    #: In the last 30 days.
    reads: int

    @property
    def factors(self) -> tuple[int, float, int]:
        """For its kind, its tier and its reads, each tenfold of which adds one."""
        tier = 1.0 if self.tier is None else _TIERS.get(self.tier, _LOWER_TIERS)
        return WEIGHTS.get(self.kind, 1), tier, max(len(str(self.reads)), 1)

    @property
    def weight(self) -> float:
        kind, tier, reads = self.factors
        return kind * tier * reads


@dataclass
class Estate:
    graph: ObservedGraph
    #: Those in force, here and in the other repositories.
    covers: list[Cover]
    unread: list[BlindSpot]
    #: The ids of this repository's contracts. What the store has of one, and no cover, has left it or is retired.
    contract_ids: set[str]

    @cached_property
    def _by_asset(self) -> dict[str, list[Cover]]:
        found: dict[str, list[Cover]] = {}
        for cover in self.covers:
            found.setdefault(cover.asset, []).append(cover)
        return found

    def covers_of(self, asset_id: str) -> list[Cover]:
        return self._by_asset.get(asset_id, [])

    @cached_property
    def _contract_at(self) -> dict[tuple[str, str], Contract]:
        return {(cover.contract.repo, cover.contract.path): cover.contract for cover in self.covers}

    def owners(self, asset_id: str) -> tuple[str, ...]:
        asset = self.graph.asset(asset_id)
        return covers.owners(self.covers_of(asset_id), asset.owners if asset else ())

    def owned(self, asset: Asset) -> Asset:
        """With all its owners."""
        return replace(asset, owners=self.owners(asset.id)) if self.covers_of(asset.id) else asset

    def reads(self, asset_id: str) -> dict[str, int]:
        """The recent calls of each query and run that was seen to read an asset, by the path of its place."""
        paths = {edge.at.path for edge in self.graph.edges_from(asset_id) if edge.at.repo == RUN_TIME}
        return {path: self.graph.seen[path].recent for path in paths if path in self.graph.seen}

    def criticality(self, asset: Asset, reads: int | None = None) -> Criticality:
        """A consumer that a contract declares has that contract's tier."""
        tiers = [cover.contract.tier for cover in self.covers_of(asset.id)]
        tiers += [own.tier] if (own := self._contract_at.get((asset.at.repo, asset.at.path))) else []
        reads = sum(self.reads(asset.id).values()) if reads is None else reads
        return Criticality(asset.kind, min(tiers, default=None), reads)

    def impact(self, starts: list[Ref]) -> list[tuple[walks.Reached, Criticality]]:
        """All that is downstream, the most critical first."""
        own = {ref.asset for ref in starts}
        reached = [
            one for one in walks.downstream(self.graph, starts) if is_lasting(one.asset.id) and one.asset.id not in own
        ]
        return sorted(((one, self.criticality(one.asset)) for one in reached), key=lambda pair: -pair[1].weight)


def is_lasting(asset_id: str) -> bool:
    """Not a temporary table."""
    return "#" not in asset_id


def open_estate(workspace: Workspace, also: Sequence[Contract] = ()) -> Estate:
    """`also` are contracts that may lie outside the repository."""

    def work() -> Estate:
        graph = workspace.graph(workspace.head)
        graph.load()
        graph = graph.with_catalogs(workspace.evidence.cataloged) if workspace.evidence else graph
        return estate_of(workspace, graph, also)

    return workspace.with_cache(work)


def estate_of(workspace: Workspace, graph: ObservedGraph, also: Sequence[Contract] = ()) -> Estate:
    """For a graph of the head that is already linked. The workspace's cache must be open."""
    head = covers.read_side(workspace, workspace.head, graph)
    ids = {contract.id for contract in head.contracts}
    outside = covers.Covered(graph, head.layout, [one for one in also if one.id not in ids], []).covers
    return Estate(graph, [*head.covers, *outside, *foreign_covers(workspace, graph)], head.unread, ids)
