"""Walks the graph, downstream and upstream, field by field."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from downwind.graph.graph import Graph
from downwind.model.assets import Asset, Edge, Ref, within

# A value that is put inside itself would otherwise make ever longer paths.
_DEEPEST_PATH = 12


class Hop(Struct, frozen=True):
    """`ref` was reached from `origin` by `edge`."""

    origin: Ref
    ref: Ref
    edge: Edge


class Reached(Struct):
    """An asset that a walk reached, `depth` assets away from its start."""

    asset: Asset
    depth: int
    hops: list[Hop] = []

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(hop.ref.field for hop in self.hops if hop.ref.field))

    @property
    def edges(self) -> list[Edge]:
        return list(dict.fromkeys(hop.edge for hop in self.hops))


def across(ref: Ref, near: Ref, far: Ref, edge: Edge) -> Ref | None:
    """Where a field that lies inside one end of a copying edge lies at the other end."""
    inner = ref.field[len(near.field) :].lstrip(".")
    if inner.partition(".")[0] in edge.skips or ref.field.count(".") > _DEEPEST_PATH:
        return None
    return far.child(inner)


def steps_down(graph: Graph, ref: Ref) -> Iterator[Hop]:
    for edge in graph.edges_from(ref.asset):
        source = edge.source
        target: Ref | None = None
        if not ref.field:
            target = Ref(edge.target.asset)
        elif source.field and within(source.field, ref.field):
            target = edge.target
        elif within(ref.field, source.field) and edge.use != "rows":
            target = across(ref, source, edge.target, edge) if edge.copies else edge.target
        if target is not None:
            yield Hop(ref, target, edge)


def steps_up(graph: Graph, ref: Ref) -> Iterator[Hop]:
    for edge in graph.edges_to(ref.asset):
        target = edge.target
        source: Ref | None = None
        if within(target.field, ref.field) and (target.field or not ref.field):
            source = edge.source
        elif within(ref.field, target.field) and edge.use not in ("named", "sort"):
            source = across(ref, target, edge.source, edge) if edge.copies else edge.source
        if source is not None:
            yield Hop(ref, source, edge)


def downstream(graph: Graph, starts: Iterable[Ref]) -> list[Reached]:
    """All that depends on these fields or assets, nearest first.

    A filter or join changes every field of its reader. A sort or an unused name changes none, so the walk stops there.
    """
    return _walk(graph, starts, steps_down, lambda hop: not hop.origin.field or hop.edge.use not in ("named", "sort"))


def upstream(graph: Graph, starts: Iterable[Ref]) -> list[Reached]:
    """All that these fields or assets depend on, nearest first."""
    return _walk(graph, starts, steps_up, lambda _hop: True)


def _walk(
    graph: Graph, starts: Iterable[Ref], steps: Callable[[Graph, Ref], Iterator[Hop]], goes_on: Callable[[Hop], bool]
) -> list[Reached]:
    depths = dict.fromkeys(starts, 0)
    pending = deque(depths)
    reached: dict[str, Reached] = {}
    while pending:
        ref = pending.popleft()
        for hop in steps(graph, ref):
            asset = graph.asset(hop.ref.asset)
            if asset is None:
                continue
            depth = depths[ref] + (hop.ref.asset != ref.asset)
            if depth:
                reached.setdefault(asset.id, Reached(asset, depth)).hops.append(hop)
            if hop.ref not in depths and goes_on(hop):
                depths[hop.ref] = depth
                pending.append(hop.ref)
    return sorted(reached.values(), key=lambda one: (one.depth, one.asset.id))


def carried(graph: Graph, ref: Ref) -> list[Ref]:
    """`ref`, and each place where it arrives without being named: through stars, or inside a copied object."""
    found = [ref]
    for current in found:
        for hop in steps_down(graph, current):
            edge = hop.edge
            inside = len(edge.source.field) < len(current.field)
            if edge.copies and (inside or (edge.source == current and not edge.named)) and hop.ref not in found:
                found.append(hop.ref)
    return found
