"""Assets that most need a contract, and which fields nothing reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts.model import Cover
from downwind.contracts.write import write_contract
from downwind.gate.commands import infer
from downwind.link.graph import Graph
from downwind.link.observed import ObservedGraph
from downwind.link.questions import order, walks
from downwind.link.questions.cycles import Cycles
from downwind.link.questions.implied import spell_out
from downwind.model.assets import Asset, Edge, How, Ref
from downwind.model.formats.evidence import ROLE, RUN_TIME
from downwind.operate.estate import Criticality, Estate, is_lasting
from downwind.repo.files import write_file

_HOLDS_DATA = ("table", "view", "topic", "file")
#: One join far upstream decides the rows of half a warehouse, so that counts for less than a value or a direct read.
SHARES: dict[How, float] = {"value": 1, "rows": 0.1}


class Term(Struct, frozen=True):
    """`count` assets downstream that are alike in what they weigh."""

    count: int
    kind: str
    tier: int | None
    #: The fewest recent reads that give their factor.
    reads: int
    factors: tuple[int, float, int]
    how: How
    weight: float


class Ranked(Struct, frozen=True):
    asset: Asset
    score: float
    fan_out: int
    terms: list[Term]
    #: How often it was seen to be read in the last 30 days.
    reads: int
    covers: list[Cover]
    #: Its columns that something reads, those of them that no contract promises, and those that nothing reads.
    read: list[str]
    uncovered: list[str]
    unread: list[str]
    #: What the value of each field reaches, the highest first.
    field_scores: dict[str, float]


def rank(estate: Estate) -> list[Ranked]:
    """Each asset that holds data, the highest score first. A score sums the criticality of all that is downstream."""
    graph = estate.graph
    assets = [asset for asset in graph.assets() if is_lasting(asset.id)]
    # Each asset is a bit, so that the sets of a large graph are joined and counted at once.
    bits = {asset.id: 1 << index for index, asset in enumerate(assets)}
    fields = spell_out(graph).fields
    below, fed = _below(graph, bits), _fed(graph, bits, [Ref(a, path) for a in bits for path in ("", *fields[a])])
    alike: dict[Criticality, int] = {}
    roles = [asset for asset in assets if asset.kind == ROLE]
    for asset in assets:
        if asset.kind != ROLE:
            key = _rounded(estate.criticality(asset))
            alike[key] = alike.get(key, 0) | bits[asset.id]
    weighing = [(key.weight, members) for key, members in alike.items()]
    # A role weighs by its reads of this asset and of those below it, and not by all that it does.
    queries = {role.id: _queries(graph, role, bits) for role in roles}
    reading = _Reading(graph)
    found = []
    for asset in (one for one in assets if one.kind in _HOLDS_DATA and not one.id.endswith("?")):
        others = ~bits[asset.id]
        flows = {path: fed[Ref(asset.id, path)] & others for path in ("", *fields[asset.id])}
        readers = (bits.get(other, 0) for other in order.readers_of(graph, asset.id))
        own, full = below[asset.id] & others, reduce(or_, (*flows.values(), *readers))
        counts: Counter[tuple[Criticality, How]] = Counter()
        for key, members in alike.items():
            counts[key, "value"], counts[key, "rows"] = (
                (full & members).bit_count(),
                (own & ~full & members).bit_count(),
            )
        for role in (role for role in roles if own & bits[role.id]):
            reads = sum(calls for tables, calls in queries[role.id].items() if tables & (own | bits[asset.id]))
            counts[_rounded(estate.criticality(role, reads)), "value"] += 1
        scores = {
            path: sum(weight * (some & members).bit_count() for weight, members in weighing)
            for path, some in flows.items()
            if path and some
        }
        found.append(_ranked(estate, asset, +counts, scores, reading))
    return sorted(found, key=lambda one: (-one.score, -one.reads, one.asset.id))


def _closure(
    starts: Iterable[order.Node], steps: Callable[[order.Node], tuple[int, list[order.Node]]]
) -> dict[order.Node, int]:
    """`steps` gives the bits that one step reaches, and where it goes on from. This gives all that any number reach."""
    steps, found = cache(steps), dict[order.Node, int]()
    for group in order.components(starts, lambda node: steps(node)[1]):
        reached = 0
        for near, onward in map(steps, group):
            reached = reduce(or_, (found.get(other, 0) for other in onward), reached | near)
        found |= dict.fromkeys(group, reached)
    return found


def _leads_on(cycles: Cycles, edge: Edge) -> bool:
    """A write back into an application is a reader. All that the application then does is no merit of its source."""
    return not (cycles.writes_back(edge) or cycles.has_own_rows(edge.target.asset))


def _below(graph: Graph, bits: dict[str, int]) -> dict[str, int]:
    """All that depends on each asset."""
    cycles = Cycles(graph)

    def steps(asset_id: str) -> tuple[int, list[str]]:
        edges = {edge.target.asset: edge for edge in graph.edges_from(asset_id)}
        onward = [other for other, edge in edges.items() if _leads_on(cycles, edge)]
        return reduce(or_, (bits.get(other, 0) for other in edges), 0), onward

    return _closure(bits, steps)


def _fed(graph: Graph, bits: dict[str, int], starts: list[Ref]) -> dict[Ref, int]:
    """The assets that each field's value flows to."""
    cycles = Cycles(graph)

    def steps(ref: Ref) -> tuple[int, list[Ref]]:
        hops = [hop for hop in walks.steps_down(graph, ref) if walks.flows(graph, hop.edge)]
        hops = [hop for hop in hops if ref.field or not hop.edge.source.field]
        onward = [hop.ref for hop in hops if _leads_on(cycles, hop.edge)]
        return reduce(or_, (bits.get(hop.ref.asset, 0) for hop in hops), 0), onward

    return _closure(starts, steps)


def _rounded(one: Criticality) -> Criticality:
    return replace(one, reads=0 if one.reads < 10 else 10 ** (len(str(one.reads)) - 1))


def _queries(graph: ObservedGraph, role: Asset, bits: dict[str, int]) -> Counter[int]:
    """A role's recent calls, by the set of assets that they read."""
    tables: dict[str, int] = {}
    for edge in graph.edges_to(role.id):
        if edge.at.repo == RUN_TIME:
            tables[edge.at.path] = tables.get(edge.at.path, 0) | bits.get(edge.source.asset, 0)
    calls: Counter[int] = Counter()
    for path, read in tables.items():
        calls[read] += graph.seen[path].recent
    return calls


def _ranked(
    estate: Estate,
    asset: Asset,
    counts: Counter[tuple[Criticality, How]],
    scores: dict[str, float],
    reading: "_Reading",
) -> Ranked:
    terms = [
        Term(count, one.kind, one.tier, one.reads, one.factors, how, one.weight * SHARES[how])
        for (one, how), count in counts.items()
    ]
    terms.sort(key=lambda term: (-term.count * term.weight, term.kind))
    graph, own = estate.graph, estate.covers_of(asset.id)
    written = [write.ref.field.partition(".")[0] for write in graph.writes(asset.id) if write.ref.field]
    known = dict.fromkeys((*(field.name for field in asset.fields), *written))
    named = sorted(reading.named(asset.id) - known.keys())
    unread = dict.fromkeys(name for name in known if not reading.is_read(Ref(asset.id, name)))
    read = [name for name in known if name not in unread] + named
    promised = {one.column.lower() for cover in own for one in cover.object.properties}
    return Ranked(
        asset,
        round(sum(term.count * term.weight for term in terms), 2),
        sum(counts.values()),
        terms,
        sum(estate.reads(asset.id).values()),
        own,
        read,
        [name for name in read if name.lower() not in promised],
        list(unread),
        dict(sorted(scores.items(), key=lambda pair: -pair[1])),
    )


class _Uses(NamedTuple):
    used: set[str]
    #: The paths that are used, with the objects around them.
    holding: set[str]
    #: Where each path is carried without being named, and the keys that stay behind.
    carried: dict[str, list[tuple[Ref, tuple[str, ...]]]]


class _Reading:
    """A column is read if a line names it, here or past stars, or if something takes its whole asset."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._known: dict[str, _Uses] = {}

    def _uses(self, asset_id: str) -> _Uses:
        if asset_id not in self._known:
            used, holding, carried = self._known[asset_id] = _Uses(set(), set(), {})
            for edge in self._graph.edges_from(asset_id):
                target = self._graph.asset(edge.target.asset) if edge.copies and not edge.named else None
                if target and target.kind in (*_HOLDS_DATA, "dataset"):
                    carried.setdefault(edge.source.field, []).append((edge.target, edge.skips))
                elif edge.use != "rows":
                    used.add(edge.source.field)
            for path in used:
                while path and path not in holding:
                    holding.add(path)
                    path = path.rpartition(".")[0]
        return self._known[asset_id]

    def named(self, asset_id: str) -> set[str]:
        return {path.partition(".")[0] for path in self._uses(asset_id).used if path}

    def is_read(self, start: Ref) -> bool:
        pending, seen = [start], {start}
        while pending:
            ref = pending.pop()
            used, holding, carried = self._uses(ref.asset)
            if ref.field in holding:
                return True
            parts = ref.field.split(".")
            around = [".".join(parts[:size]) for size in range(len(parts) + 1)]
            if not used.isdisjoint(around):
                return True
            for size, path in enumerate(around):
                for target, skips in carried.get(path, ()):
                    there = target.child(".".join(parts[size:])) if parts[size:] else target
                    if there not in seen and len(parts) < 12 and not (parts[size:] and parts[size] in skips):
                        seen.add(there)
                        pending.append(there)
        return False


def draft(graph: Graph, ranked: list[Ranked], count: int, folder: Path) -> Iterator[tuple[Ranked, Path]]:
    """Writes shadow contracts for the best `count` of our assets that have none. No file is replaced."""
    ours = (one for one in ranked if one.score and not one.covers and not one.asset.at.foreign)
    ours = (one for one in ours if "{" not in one.asset.name)
    for one in (one for one in ours if one.read or one.unread):
        if count <= 0:
            return
        contract = infer.producer_contract(graph, one.asset.id)
        contract = replace(contract, custom=contract.custom | {"enforcement": "shadow"})
        path = folder / f"{contract.id[:200]}.odcs.yaml"
        if not path.exists():
            write_file(path, write_contract(contract))
            count -= 1
            yield one, path
