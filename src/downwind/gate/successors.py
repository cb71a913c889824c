"""Which field takes the place of which while both stand, and what fills the new one."""

from collections.abc import Iterator

from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Filled, Write
from downwind.model.assets import LOST, Ref


def origins(graph: Graph, ref: Ref) -> list[Ref]:
    """`ref`, and each field that arrives there without being named. The furthest comes last."""
    found = [ref]
    for current in found:
        hops = walks.steps_up(graph, current)
        carrying = (hop for hop in hops if hop.edge.copies and (not hop.edge.named or hop.edge.target != current))
        found += {hop.ref for hop in carrying if hop.ref.leaf == ref.leaf and hop.ref not in found}
    return found


def announced(graph: Graph, ref: Ref) -> str:
    """The successor that a contract names."""
    notices = (one for usage in graph.usages(ref.asset) for one in usage.deprecated if one.ref == ref)
    return next((one.replaced_by.rpartition(".")[2] for one in notices), "")


def writes(graph: Graph, ref: Ref) -> list[Write]:
    return [one for one in graph.writes(ref.asset) if one.ref == ref]


def fills(graph: Graph, ref: Ref, by: str) -> Iterator[Filled]:
    return (one for usage in graph.usages(ref.asset) for one in usage.filled if (one.ref, one.by) == (ref, by))


def by_trigger(graph: Graph, ref: Ref) -> bool:
    return any(fills(graph, ref, "trigger"))


def is_sent(graph: Graph, ref: Ref) -> bool:
    return (asset := graph.asset(ref.asset)) is not None and asset.kind == "topic"


def stores(graph: Graph, ref: Ref) -> bool:
    """Whether a table keeps its old rows, so that a new field there starts out empty."""
    asset, column = graph.asset(ref.asset), graph.field(Ref(ref.asset, ref.field.partition(".")[0]))
    return bool(asset and asset.kind == "table" and asset.defined and not asset.built and column and not column.logic)


def is_backfilled(graph: Graph, old: Ref, new: Ref) -> bool:
    """Whether a migration sets it, or sets the JSON that holds it from the old key."""
    column = Ref(new.asset, new.field.partition(".")[0])
    return any(fills(graph, new, "backfill")) or any(old in one.sources for one in fills(graph, column, "backfill"))


def succeeds(graph: Graph, old: Ref, new: Ref) -> bool:
    """Of two fields side by side: whether a contract says so, or both are seen to get the same values."""
    for then in origins(graph, old):
        now = then.parent.child(new.leaf)
        ways = [{(one.writer, one.event, one.logic) for one in writes(graph, ref)} for ref in (then, now)]
        is_copied = any(then in one.sources for one in fills(graph, now, "backfill")) and by_trigger(graph, now)
        is_twin = bool(ways[0]) and ways[0] == ways[1] and all(logic for _, _, logic in ways[0])
        made = [field.logic for ref in (then, now) if (field := graph.field(ref)) and field.logic]
        is_twin |= len(made) == 2 and made[0] == made[1] != LOST
        if announced(graph, then).lower() == new.leaf.lower() or is_copied or is_twin:
            return True
    return False
