"""What must be rebuilt after a field was wrong, and in which order."""

from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.graph import Graph
from downwind.link.questions import order, walks
from downwind.link.questions.cycles import Cycles
from downwind.model.assets import Asset, How, Ref
from downwind.model.place import BlindSpot
from downwind.operate.estate import is_lasting

ACTIONS = {
    "rebuild": "rebuild it",
    "full-refresh": "incremental: needs a full refresh",
    "snapshot": "a snapshot: its history cannot be rebuilt",
    "rerun": "run its writers again, over the affected rows",
    "replay": "send the affected events again",
    "none": "nothing stored",
    "tell": "tell its owners",
}


class Task(Struct, frozen=True):
    asset: Asset
    #: Those of one wave can run at once.
    wave: int
    #: One of ACTIONS.
    action: str
    #: The fields that are derived. Empty where its rows depend on the start, and so all fields do.
    fields: list[str]
    how: How


class Backfill(Struct, frozen=True):
    start: Ref
    tasks: list[Task]
    cycles: list[list[str]]
    #: For each dbt project, by its system: the names to select.
    selectors: dict[str, list[str]]
    blind_spots: list[BlindSpot]


def backfill(graph: Graph, start: Ref) -> Backfill:
    back = Cycles(graph)

    def counts(hop: walks.Hop) -> bool:
        """An application is only rewritten where a wrong value went back into it. The start is mended first."""
        return not back.writes_back(hop.edge) or (hop.how == "value" and hop.ref != start)

    kept = ((one, list(filter(counts, one.hops))) for one in walks.harmed(graph, start))
    reached = [replace(one, hops=own) for one, own in kept if own]
    derived = {one.asset.id: one for one in reached if is_lasting(one.asset.id)}
    # The reads of a removed field are no edges of the graph.
    hops = {(hop.origin.asset, hop.ref.asset) for one in reached for hop in one.hops}
    dangling: dict[str, list[str]] = {}
    for source, target in sorted(hops):
        dangling.setdefault(source, []).append(target)

    # An asset that is left out may still stand between two that are rebuilt.
    @cache
    def following(asset_id: str) -> list[str]:
        edges = {edge.target.asset: edge for edge in graph.edges_from(asset_id)}
        kept = [other for other, edge in edges.items() if (asset_id, other) in hops or not back.writes_back(edge)]
        return sorted({*kept, *dangling.get(asset_id, ())} - {asset_id})

    groups = order.components([start.asset], following)[::-1]
    earliest: dict[str, int] = {}
    tasks, cycles = [], []
    for group in groups:
        own = [asset_id for asset_id in group if asset_id in derived]
        wave = max(earliest.get(asset_id, 0) for asset_id in group) + bool(own)
        for other in (other for asset_id in group for other in following(asset_id)):
            earliest[other] = max(earliest.get(other, 0), wave)
        lasting = list(filter(is_lasting, group))
        cycles += [lasting] if own and len(lasting) > 1 else []
        for one in map(derived.__getitem__, own):
            whole = any(not hop.ref.field and hop.edge.use != "named" for hop in one.hops)
            fields = list(dict.fromkeys(hop.ref.field for hop in one.hops if hop.ref.field))
            tasks.append(Task(one.asset, wave, _action(graph, one.asset), [] if whole else fields, one.how))
    tasks.sort(key=lambda task: (task.wave, task.asset.id))
    selectors: dict[str, list[str]] = {}
    for task in tasks:
        if task.asset.built not in ("", "ephemeral", "snapshot", "analysis"):
            selectors.setdefault(task.asset.system, []).append(task.asset.name.partition(" (")[0])
    spots = graph.blind_spots_around([start.asset, *derived])
    return Backfill(start, tasks, cycles, selectors, spots)


def _action(graph: Graph, asset: Asset) -> str:
    if asset.built == "snapshot":
        return "snapshot"
    if "incremental" in asset.built or asset.built == "microbatch":
        return "full-refresh"
    if asset.kind == "view":
        return "rebuild" if asset.built == "materialized_view" else "none"
    if asset.kind == "topic":
        return "replay"
    if asset.kind not in ("table", "file"):
        return "none" if asset.kind in ("dataset", "explore", "chart") else "tell"
    return "rerun" if not asset.built and (graph.writes(asset.id) or not asset.defined) else "rebuild"
