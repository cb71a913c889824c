"""Walks the graph field by field, and tells apart what gets a value, has its rows decided, or only fails to build.

`map/static/walk.js` follows the same rules.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from downwind.link.graph import Graph
from downwind.link.questions import dangling
from downwind.link.questions.cycles import Cycles
from downwind.model.assets import HOWS, Asset, Edge, How, Ref, within

# A value that is put inside itself would otherwise make ever longer paths.
_DEEPEST_PATH = 12
#: Uses that change nothing in their reader.
IDLE = ("named", "sort")
_TAKERS = ("job", "consumer", "contract")


class Hop(Struct, frozen=True, eq=False):
    """`ref` was reached from `origin` by `edge`. A walk adds how, how many assets away, and the hop before."""

    origin: Ref
    ref: Ref
    edge: Edge
    how: How = "value"
    depth: int = 0
    before: "Hop | None" = None

    @property
    def way(self) -> "list[Hop]":
        """From the start of the walk to here."""
        found = [self]
        while found[-1].before:
            found.append(found[-1].before)
        return found[::-1]


class Reached(Struct):
    """An asset that a walk reached, `depth` assets away from its start."""

    asset: Asset
    depth: int
    hops: list[Hop] = []

    @property
    def how(self) -> How:
        return min({hop.how for hop in self.hops}, key=HOWS.index)

    @property
    def strongest(self) -> list[Hop]:
        how = self.how
        return [hop for hop in self.hops if hop.how == how]

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(hop.ref.field for hop in self.strongest if hop.ref.field))


def across(ref: Ref, near: Ref, far: Ref, edge: Edge) -> Ref | None:
    """Where a field that lies inside one end of a copying edge lies at the other end."""
    inner = ref.field[len(near.field) :].lstrip(".")
    if inner.partition(".")[0] in edge.skips or ref.field.count(".") > _DEEPEST_PATH:
        return None
    return far.child(inner)


def steps_down(graph: Graph, ref: Ref) -> Iterator[Hop]:
    return _down(ref, graph.edges_near(ref, leaving=True))


def _down(ref: Ref, edges: Iterable[Edge]) -> Iterator[Hop]:
    for edge in edges:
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
    for edge in graph.edges_near(ref, leaving=False):
        target = edge.target
        source: Ref | None = None
        if within(target.field, ref.field) and (target.field or not ref.field):
            source = edge.source
        elif within(ref.field, target.field) and edge.use not in IDLE:
            source = across(ref, target, edge.source, edge) if edge.copies else edge.source
        if source is not None:
            yield Hop(ref, source, edge)


class _State(NamedTuple):
    ref: Ref
    how: How = "value"
    #: Downstream: it is the start, or only stars have carried it, so the first line to name it breaks when it goes.
    #: Upstream: no write-back has been crossed.
    first: bool = False


#: A hop, how it reaches its asset, and where the walk goes on.
_Move = tuple[Hop, How, list[_State]]


def impact(graph: Graph, starts: Iterable[Ref]) -> list[Reached]:
    """As `downstream`, with all that is built on the readers that would fail without these fields."""
    return _walk(graph, (_State(ref, first=True) for ref in starts), _Down(graph, stops=True).moves)


def downstream(graph: Graph, starts: Iterable[Ref]) -> list[Reached]:
    """All whose values or rows depend on these fields or assets, and what only names or sorts by them. Nearest first.

    A filter or join decides every field of its reader. Only values go on through a write that closes a cycle.
    """
    return _walk(graph, (_State(ref, first=True) for ref in starts), _Down(graph).moves)


def beyond_a_break(graph: Graph, starts: Iterable[Ref], stopped: Iterable[tuple[Ref, How]]) -> list[Reached]:
    """For a change, which knows where stars carried a field and which readers it stops."""
    states = [*(_State(ref, first=True) for ref in starts), *(_State(ref, how) for ref, how in stopped)]
    return _walk(graph, states, _Down(graph, guesses_stars=False).moves)


def harmed(graph: Graph, start: Ref) -> list[Reached]:
    """What a fault in a field spoils. If the field is gone, that is also all that has failed to build since."""
    if dangling.is_gone(graph, start):
        return impact(graph, [start])
    return [
        one for one in downstream(graph, [start]) if one.how != "build" or any(h.edge.use == "sort" for h in one.hops)
    ]


def is_still_read(graph: Graph, ref: Ref) -> bool:
    """Whether any line names a field, there or past stars. It may be one that has been removed."""
    hops = (hop for one in downstream(graph, [ref]) for hop in one.hops)
    return any(
        hop.edge.named and hop.edge.source.field and within(hop.edge.source.field, hop.origin.field) for hop in hops
    )


def upstream(graph: Graph, starts: Iterable[Ref]) -> list[Reached]:
    """All that these fields or assets depend on, nearest first."""
    cycles = Cycles(graph)

    def moves(state: _State) -> Iterator[_Move]:
        for hop in steps_up(graph, state.ref):
            if state.first or flows(graph, hop.edge):
                how = _weaker(state.how, _how(graph, hop.edge))
                yield hop, how, [_State(hop.ref, how, state.first and not cycles.writes_back(hop.edge))]

    return _walk(graph, (_State(ref, first=True) for ref in starts), moves)


def flows(graph: Graph, edge: Edge) -> bool:
    """Whether the value arrives. No edge shows what code or a declared consumer does with a field, so naming it is."""
    reader = graph.asset(edge.target.asset) if edge.use == "named" else None
    return edge.use == "value" or bool(reader and reader.kind in _TAKERS)


def _how(graph: Graph, edge: Edge) -> How:
    return "value" if flows(graph, edge) else "build" if edge.use in IDLE else "rows"


def _weaker(one: How, other: How) -> How:
    return max(one, other, key=HOWS.index)


class _Down:
    def __init__(self, graph: Graph, *, stops: bool = False, guesses_stars: bool = True) -> None:
        self._graph, self._cycles, self._stops, self._guesses_stars = graph, Cycles(graph), stops, guesses_stars

    def moves(self, state: _State) -> Iterator[_Move]:
        graph, ref = self._graph, state.ref
        if not ref.field:
            yield from self._of_an_asset(state)
            return
        edges = graph.edges_near(ref, leaving=True)
        if not graph.field(ref):
            edges += dangling.broken_reads(graph, ref)
            edges += dangling.lost_copies(graph, ref) if self._guesses_stars and dangling.is_gone(graph, ref) else ()
        for hop in _down(ref, edges):
            yield self._move(state, hop)

    def _move(self, state: _State, hop: Hop) -> _Move:
        edge, reader = hop.edge, self._graph.asset(hop.ref.asset)
        kind = reader.kind if reader else ""
        how = _weaker(state.how, _how(self._graph, edge))
        names_it = edge.named and bool(edge.source.field) and within(edge.source.field, state.ref.field)
        is_carried = state.first and edge.copies and not names_it and bool(hop.ref.field)
        onward = [] if edge.use in IDLE else [_State(hop.ref, how, is_carried)]
        # A broken line stops a whole statement, but of a semantic model only the element that it defines.
        if (
            self._stops
            and state.first
            and names_it
            and edge.effect == "fails"
            and not (kind == "semantic" and hop.ref.field)
        ):
            onward.append(_State(Ref(hop.ref.asset), "build"))
        if self._cycles.writes_back(edge):
            onward = [one for one in onward if one.how == "value" and one.ref.field]
        elif self._cycles.has_own_rows(hop.ref.asset):
            onward = [one for one in onward if one.how != "build"]
        return hop, how, onward

    def _of_an_asset(self, state: _State) -> Iterator[_Move]:
        """The start stands for each of its fields. Elsewhere no one field is known to hold the value."""
        cycles = self._cycles
        for edge in self._graph.edges_from(state.ref.asset):
            if state.first and edge.source.field:
                yield self._move(_State(edge.source), Hop(edge.source, edge.target, edge))
            how = state.how if edge.use == "value" and not edge.source.field else _weaker(state.how, "rows")
            whole = Ref(edge.target.asset)
            in_part = bool(edge.target.field) and cycles.has_own_rows(whole.asset)
            hop = Hop(state.ref, edge.target if in_part or how == "value" else whole, edge)
            onward = [_State(hop.ref, how, state.first and edge.copies and how == "value" and hop.ref == whole)]
            # A whole row that is put into one field still makes a row there.
            onward += [_State(whole, "rows")] * (hop.ref != whole and not in_part)
            yield hop, how, [] if cycles.writes_back(edge) else onward


def _walk(graph: Graph, starts: Iterable[_State], moves: Callable[[_State], Iterator[_Move]]) -> list[Reached]:
    seen = dict.fromkeys(starts)
    pending: deque[tuple[_State, Hop | None]] = deque((state, None) for state in seen)
    reached: dict[str, Reached] = {}
    while pending:
        state, before = pending.popleft()
        told = set()
        for step, how, onward in moves(state):
            asset = graph.asset(step.ref.asset)
            if asset is None:
                continue
            depth = (before.depth if before else 0) + (asset.id != state.ref.asset)
            hop = Hop(step.origin, step.ref, step.edge, how, depth, before)
            # Of a whole asset that is passed on, one edge to each reader says enough.
            if depth and (step.origin.field or (step.ref, how) not in told):
                told.add((step.ref, how))
                reached.setdefault(asset.id, Reached(asset, depth)).hops.append(hop)
            for one in onward:
                if one not in seen:
                    seen[one] = None
                    pending.append((one, hop))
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


def naming(graph: Graph, ref: Ref) -> Iterator[Edge]:
    """The edges that name a field or something inside it, wherever it is carried."""
    for place in carried(graph, ref):
        for edge in graph.edges_from(place.asset):
            if edge.named and edge.source.field and within(edge.source.field, place.field):
                yield edge
