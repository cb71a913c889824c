"""`impact`, `trace` and `why`. The commands and the hub print these same values."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from downwind.estate.classes import Classes
from downwind.gate.contracts.inherit import masks_on
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.link.questions.walks import Hop, Reached
from downwind.model import audience
from downwind.model.assets import CONDITION, HOWS, Asset, Ref, within
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.place import BlindSpot
from downwind.operate.estate import Estate

_KINDS = ("table", "view", "query", "topic", "file", "job", "dashboard", "metric", "ml", "vendor")
_HASHES = ("md5", "md5digest", "sha", "sha1digest", "sha2", "sha2digest", "farmfingerprint", "hash", "digest")


class Narrowing(Struct, frozen=True):
    #: Only where the value itself flows.
    values: bool = False
    kinds: Sequence[str] = ()
    depth: int | None = None


class Column(Struct, frozen=True):
    """A place that holds the value, and who sees it from there."""

    ref: Ref
    asset: Asset
    hop: Hop
    #: What hides the value on the way here. Empty if any way leaves it as it is.
    masks: tuple[str, ...]
    dashboards: list[Asset]
    vendors: list[Asset]


class Walk(Struct, frozen=True):
    start: Ref
    is_down: bool
    narrowing: Narrowing
    #: Nearest first.
    reached: list[Reached]
    #: How many more the walk reached, which the narrowing leaves out.
    left_out: int
    blind_spots: list[BlindSpot]
    #: Where the values go, if that was asked.
    columns: list[Column] = []


def walk(estate: Estate, classes: Classes, start: Ref, narrowing: Narrowing, *, down: bool) -> Walk:
    graph = estate.graph
    kinds = _known_kinds(graph, narrowing.kinds)
    found = [
        replace(one, asset=estate.owned(one.asset))
        for one in (walks.impact if down else walks.upstream)(graph, [start])
    ]
    near = [one for one in found if narrowing.depth is None or one.depth <= narrowing.depth]
    flowing = [one for one in near if one.how == "value"] if narrowing.values else near
    kept = [one for one in flowing if not kinds or not kinds.isdisjoint((one.asset.kind, audience.role(one.asset)))]
    spots = graph.blind_spots_around([start.asset, *(one.asset.id for one in flowing)])
    columns = _columns(graph, classes, start, found, kept) if narrowing.values and down else []
    return Walk(start, down, narrowing, kept, len(found) - len(kept), spots, columns)


def _known_kinds(graph: Graph, given: Sequence[str]) -> set[str]:
    """A kind that is mistyped would answer that there is none."""
    known = {*_KINDS, *(name for one in graph.assets() for name in (one.kind, audience.role(one)))} if given else set()
    kinds = set()
    for word in (word.strip().lower() for text in given for word in text.split(",")):
        kind = next((one for one in (word, word.removesuffix("s")) if one in known), None)
        if kind is None:
            hint = did_you_mean(word, known) or f" The kinds are {', '.join(sorted(known))}."
            raise DownwindError(f"There is no kind `{word}`.{hint}")
        kinds.add(kind)
    return kinds


def _columns(graph: Graph, classes: Classes, start: Ref, found: list[Reached], kept: list[Reached]) -> list[Column]:
    assets = {one.asset.id: one.asset for one in found}
    leaving: dict[Ref, list[Hop]] = {}
    for hop in (hop for one in found for hop in one.hops if hop.how == "value"):
        leaving.setdefault(hop.origin, []).append(hop)
    # Each field takes the way to it that has the fewest masks.
    masks: dict[Ref, tuple[str, ...]] = {
        ref: () for ref in leaving if ref.asset == start.asset and within(ref.field, start.field)
    }
    pending = list(masks)
    for ref in pending:
        for hop in leaving.get(ref, ()):
            now = tuple(dict.fromkeys((*masks[ref], *(masks_on(graph, hop, classes) or _veils(hop)))))
            if hop.ref not in masks or len(now) < len(masks[hop.ref]):
                masks[hop.ref] = now
                pending.append(hop.ref)

    def seen_by(ref: Ref) -> list[Asset]:
        """Through a BI tool's layers and metrics, and not through another model, which has a row of its own."""
        refs = [ref]
        for one in refs:
            onward = (hop.ref for hop in leaving.get(one, ()) if audience.group(assets[hop.ref.asset]) != "model")
            refs += [other for other in dict.fromkeys(onward) if other not in refs]
        return [assets[one] for one in dict.fromkeys(other.asset for other in refs[1:])]

    columns = []
    for one in kept:
        for ref, hop in {hop.ref: hop for hop in reversed(one.strongest)}.items():
            ends = [asset for asset in seen_by(ref) if audience.group(asset) == "end"]
            vendors = [asset for asset in ends if audience.role(asset) == "vendor"]
            dashboards = [asset for asset in ends if asset not in vendors]
            columns.append(Column(ref, one.asset, hop, masks.get(ref, ()), dashboards, vendors))
    return sorted(columns, key=lambda one: (one.hop.depth, one.ref))


def _veils(hop: Hop) -> list[str]:
    """A hash or a condition hides the value, whether or not the config lets its class drop for that."""
    return [name for name in hop.edge.through if name in (*_HASHES, CONDITION)]


class Why(Struct, frozen=True):
    start: Ref
    end: Ref
    #: Empty where there is none.
    way: list[Hop]
    #: There is no way from `start` to `end`, and this one leads from `end` to `start`.
    is_reversed: bool
    blind_spots: list[BlindSpot]


def why(graph: Graph, start_name: str, end_name: str) -> Why:
    """The shortest way that the value takes. Failing that, the shortest on which rows are decided, or a build fails."""
    start, end = naming.find(graph, start_name), naming.find(graph, end_name)
    if start == end:
        raise DownwindError(f"Both names mean `{naming.full_name(start)}`. Give where it starts and where it ends.")
    way, passed = _way(graph, start, end)
    back = [] if way else _way(graph, end, start)[0]
    around = [hop.ref.asset for hop in way or back] or passed
    return Why(start, end, way or back, bool(back), graph.blind_spots_around([start.asset, end.asset, *around]))


def _way(graph: Graph, start: Ref, end: Ref) -> tuple[list[Hop], list[str]]:
    reached = walks.impact(graph, [start])
    arrivals = [
        hop
        for one in reached
        for hop in one.hops
        if one.asset.id == end.asset and (within(hop.ref.field, end.field) or within(end.field, hop.ref.field))
    ]
    best = min(arrivals, key=lambda hop: (HOWS.index(hop.how), hop.depth), default=None)
    return best.way if best else [], [one.asset.id for one in reached]
