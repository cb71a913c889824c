"""Which asset each schema object is about, and which object of the base each one of the head continues."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from downwind.contracts import ownership
from downwind.contracts.model import Contract, Cover, SchemaObject
from downwind.estate.workspace import Workspace
from downwind.gate.change import Change, derived
from downwind.link.graph import Graph
from downwind.model.assets import Asset, Ref, asset_name, within
from downwind.model.memo import digest
from downwind.model.place import BlindSpot, Place
from downwind.repo import clock
from downwind.repo.layout import Layout
from downwind.repo.tree import Tree
from downwind.sources.contracts.files import contract_paths
from downwind.sources.contracts.loading import load_contracts
from downwind.sources.contracts.units import current

T = TypeVar("T")
_HOLDS_DATA = ("table", "view", "query", "topic", "file")
#: Begins the id that stands for an asset that the graph does not have.
UNBOUND = "contract:"


@dataclass
class Covered:
    """The contracts of one side. `covers` are the producers' promises that are in force."""

    graph: Graph
    layout: Layout
    contracts: list[Contract]
    unread: list[BlindSpot]
    #: The side before this one. An object stays with its asset, whatever else the change brings in.
    base: "Covered | None" = None
    #: For a schema object that could be about several assets, by its place: their ids.
    rivals: dict[Place, list[str]] = field(default_factory=dict)
    #: It is a commit's, and so stays the same through many checks.
    lasts: bool = False

    def kept(self, name: str, kind: type[T], compute: Callable[[], T]) -> T:
        """What follows from its contracts and graph alone. Working it out opens the units of every covered asset."""
        return self.graph.memo.once(digest(name, self._version), kind, compute) if self.lasts else compute()

    @cached_property
    def _version(self) -> str:
        return digest(self.graph.version, self.contracts, [self.layout.system(one.path) for one in self.contracts])

    @cached_property
    def covers(self) -> list[Cover]:
        promised = [(contract, one) for contract, one in current(self.contracts) if not contract.consumer]

        def bind() -> tuple[list[str], list[tuple[Place, list[str]]]]:
            return [self._bind(*pair) for pair in promised], list(self.rivals.items())

        assets, rivals = self.kept("covers", tuple[list[str], list[tuple[Place, list[str]]]], bind)
        self.rivals = dict(rivals)
        return [Cover(*pair, asset) for pair, asset in zip(promised, assets, strict=True)]

    @cached_property
    def produced(self) -> set[str]:
        """The covered assets that code makes."""
        assets = [one.asset for one in self.covers]
        return self.kept("produced", set[str], lambda: {one for one in assets if is_produced(self.graph, one)})

    @cached_property
    def bound(self) -> dict[tuple[str, str, bool], str]:
        made = (one for one in self.covers if one.asset in self.produced)
        return {(one.contract.id, one.object.asset_name, one.contract.is_topic(one.object)): one.asset for one in made}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _indexed((asset_name(asset_id), asset_id) for asset_id in self.graph.asset_ids)

    @cached_property
    def _by_alias(self) -> dict[str, list[str]]:
        """This opens every asset, so it is the last resort."""
        return _indexed((alias, asset.id) for asset in self.graph.assets() for alias in asset.aliases)

    def _bind(self, contract: Contract, one: SchemaObject) -> str:
        earlier = self.base.bound.get((contract.id, one.asset_name, contract.is_topic(one))) if self.base else None
        is_untouched = self.base and earlier and self.base.graph.state(earlier) == self.graph.state(earlier)
        if earlier and (is_untouched or is_produced(self.graph, earlier)):
            return earlier
        system, _, name = one.asset_name.lower().rpartition(":")
        name = ".".join(part.strip('"`[]') for part in name.split("."))
        ranked: dict[tuple[object, ...], list[str]] = {}
        for by_alias in (False,) if contract.is_topic(one) else (False, True):
            index = self._by_alias if by_alias else self._by_name
            tables = () if contract.is_topic(one) else index.get(name.rpartition(".")[2], ())
            for asset_id in (*tables, *index.get(f"kafka:{name}", ())):
                asset = self.graph.asset(asset_id)
                if asset and system in ("", asset.system.lower()) and (rank := self._rank(contract, one, name, asset)):
                    ranked.setdefault(rank, []).append(asset_id)
            if ranked and max(ranked)[0]:
                break
        best = sorted(set(ranked[max(ranked)])) if ranked else []
        if best[1:] and max(ranked)[0]:
            self.rivals[contract.at(one)] = best
        elif best:
            return best[0]
        return UNBOUND + one.asset_name

    def _rank(self, contract: Contract, one: SchemaObject, name: str, asset: Asset) -> tuple[object, ...] | None:
        """Higher for the likelier asset, and None for one that it cannot be."""
        topic, names = asset.system == "kafka", [known.lower() for known in (asset.name, *asset.aliases)]
        if asset.kind not in _HOLDS_DATA or asset.id.endswith("?") or (contract.is_topic(one) and not topic):
            return None
        if topic and (name not in names or one.physical_type.lower() in ("table", "view")):
            return None
        ends = any(f".{known}".endswith(f".{name}") for known in names)
        # The contract may spell out a database or schema that the code leaves to its connection.
        if not ends and not any(name.endswith(f".{known.rpartition('}.')[2]}") for known in names):
            return None
        schemas = [str(server.get("schema") or server.get("dataset")).lower() for server in contract.servers]
        fields = {field.name.lower() for field in asset.fields} | {
            w.ref.field.lower() for w in self.graph.writes(asset.id)
        }
        return (
            is_produced(self.graph, asset.id),
            ends,
            any(f".{known}".endswith(f".{schema}.{name}") for known in names for schema in schemas),
            asset.system == self.layout.system(contract.path),
            not asset.at.foreign,
            asset.kind != "query",
            sum(field.column.lower() in fields for field in one.properties),
            name in names or f"public.{name}" in names,
        )

    def is_need(self, cover: Cover) -> bool:
        """Whether this repository reads the asset and another makes it, so that the contract is a consumer's."""
        asset = self.graph.asset(cover.asset)
        if asset is None or not asset.defined or not asset.at.foreign:
            return False
        return any(edge.origin == "code" and not edge.at.foreign for edge in self.graph.edges_from(asset.id))

    def why_unchecked(self, cover: Cover) -> BlindSpot | None:
        """The blind spot of a contract whose producer is not in the graph."""
        at = cover.at()
        if rivals := self.rivals.get(at):
            names = " or ".join(f"`{rival}`" for rival in rivals)
            return BlindSpot(at, f"{cover.label()} could be {names}. Settle it with `physicalName: {rivals[0]}`")
        if is_produced(self.graph, cover.asset):
            return None
        return BlindSpot(at, f"no code that Downwind reads produces {cover.label()}, so this contract is not checked")


def read_side(workspace: Workspace, tree: Tree, graph: Graph, base: Covered | None = None) -> Covered:
    layout = Layout(tree, workspace.config, workspace.repo)
    paths = contract_paths(tree, layout, workspace.memo)
    contracts, unread = load_contracts(tree, paths, workspace.repo, workspace.memo)
    return Covered(graph, layout, contracts, unread, base)


@derived
def both_sides(change: Change) -> tuple[Covered, Covered]:
    base = read_side(change.workspace, change.sources.base, change.before)
    base.lasts = True
    return base, read_side(change.workspace, change.sources.head, change.after, base)


def _indexed(names: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """By the last part of their names. A topic is only ever meant by its whole name."""
    index: dict[str, list[str]] = {}
    for name, asset_id in names:
        key = f"kafka:{name}" if asset_id.startswith("kafka:") else name.rpartition(".")[2]
        index.setdefault(key.lower(), []).append(asset_id)
    return index


def is_produced(graph: Graph, asset_id: str) -> bool:
    asset = graph.asset(asset_id)
    return bool(asset and asset.defined and asset.system != "kafka") or bool(graph.writes(asset_id))


@derived
def paired(change: Change) -> list[tuple[Cover | None, Cover | None]]:
    """Each object at the base and in the head. Moving a file, or changing an id or a name, does not start it afresh."""

    def name(cover: Cover) -> str:
        return cover.object.asset_name.lower()

    keys: list[Callable[[Cover], Hashable]] = [
        lambda cover: (cover.contract.id, name(cover), cover.object.name),
        lambda cover: (cover.contract.id, name(cover)),
        lambda cover: (cover.contract.id, cover.asset),
        lambda cover: (cover.contract.path, name(cover)),
        lambda cover: cover.asset,
        lambda cover: (cover.contract.id, cover.object.name),
    ]
    old_ones, new_ones = (dict(enumerate(side.covers)) for side in both_sides(change))
    pairs: list[tuple[Cover | None, Cover | None]] = []
    for key in keys:
        waiting = {key(cover): index for index, cover in reversed(old_ones.items())}
        for index, cover in list(new_ones.items()):
            if (match := waiting.pop(key(cover), None)) is not None:
                pairs.append((old_ones.pop(match), new_ones.pop(index)))
    return [*pairs, *((old, None) for old in old_ones.values()), *((None, new) for new in new_ones.values())]


def has_say(cover: Cover, ref: Ref) -> bool:
    """A narrow contract has no say in the fields that it leaves out."""
    if cover.asset != ref.asset:
        return False
    field = ref.field.lower()
    leaves = (path.lower() for path, one in cover.object.fields.items() if not one.children)
    return not field or any(within(field, path) or within(path, field) for path in leaves)


def owners(own: Iterable[Cover], of_code: Iterable[str]) -> tuple[str, ...]:
    """Of an asset: its contracts' owners, and then its code's."""
    stated = (one.username for cover in own for one in ownership.owners(cover.contract, clock.today()))
    return tuple(dict.fromkeys((*stated, *of_code)))
