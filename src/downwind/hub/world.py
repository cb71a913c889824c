"""Links the facts of every repository, and what was seen at run time, into one graph."""

import gzip
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from downwind.contracts.model import Contract, Cover
from downwind.contracts.read import ContractError, read_contract
from downwind.gate.contracts import reads
from downwind.gate.contracts.covers import Covered
from downwind.graph.graph import Graph
from downwind.hub.contracts import subjects_of
from downwind.model.assets import Edge, Ref, asset_name
from downwind.model.hub import ContractFile, read_extras
from downwind.model.memo import Memo
from downwind.operate.estate import Estate
from downwind.workspace.cache import Cache
from downwind.workspace.config import Config, System
from downwind.workspace.contract_units import CONTRACT
from downwind.workspace.evidence import Evidence
from downwind.workspace.layout import Layout
from downwind.workspace.other import Other
from downwind.workspace.owners import Owners
from downwind.workspace.repos import published
from downwind.workspace.tree import Tree
from downwind.workspace.workspace import Workspace

#: No repository may publish under this name.
HOME = "(hub)"
_MOST_READERS = 10


class Joined(Workspace):
    """A workspace that has no files of its own, only other repositories."""

    def __init__(self, settings: Config, others: list[Other], evidence: Evidence | None) -> None:
        self.root, self.repo, self.in_git = Path(), HOME, False
        self.head = Tree(self.root, ())
        self.config, self.owners = Config(evidence=settings.evidence), Owners(self.head)
        self.others, self.evidence = others, evidence
        self._progress = lambda _what, _done, _total: None
        self._ignored, self._guesses = {}, {}


@dataclass(eq=False)
class World:
    estate: Estate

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
        more = f" and {len(named) - _MOST_READERS} more" * (len(named) > _MOST_READERS)
        return ", ".join(named[:_MOST_READERS]) + more


class Member(Struct, frozen=True):
    """One repository's publication, decoded."""

    other: Other
    contracts: list[tuple[ContractFile, Contract]]
    remote: str


def member(repo: str, data: bytes) -> Member:
    """Raises ValueError. A contract that cannot be read is among the blind spots of its facts."""
    other, extras, contracts = published(repo, data), read_extras(data), []
    for file in extras.contracts:
        with suppress(ContractError):
            contracts.append((file, read_contract(file.text, file.path, repo)))
    return Member(other, contracts, extras.remote)


def unzipped_member(repo: str, zipped: bytes) -> Member:
    return member(repo, gzip.decompress(zipped))


def link(members: Mapping[str, Member], settings: Config, evidence: Evidence | None) -> World:
    workspace = Joined(settings, [one.other for one in members.values()], evidence)
    workspace.memo = Memo(Cache(None))
    graph = workspace.graph(workspace.head)
    graph.load()
    covers: list[Cover] = []
    taken: set[str] = set()
    for repo, one in members.items():
        systems = tuple(
            System(f"{repo}/{file.system}" if file.system in taken else file.system, (file.path,))
            for file, _ in one.contracts
        )
        layout = Layout(workspace.head, Config(systems=systems), repo)
        own = Covered(graph, layout, [contract for _, contract in one.contracts], []).covers
        covers += (cover for cover in own if not _is_need(graph, cover))
        taken.update(one.other.services)
    return World(Estate(graph, covers, [], {cover.contract.id for cover in covers}))


def _is_need(graph: Graph, cover: Cover) -> bool:
    """A contract for what another repository defines says what its own needs, and promises nothing."""
    asset = graph.asset(cover.asset)
    return bool(asset and asset.defined and asset.system != "kafka" and asset.at.repo != cover.contract.repo)
