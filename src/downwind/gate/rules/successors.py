"""The order of a rename: the new field is there, written and filled before any reader moves to it."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.rule import Broken, Outcome, finding, label, only, rule
from downwind.gate.rules.contracts import contract_edits
from downwind.gate.successors import announced, by_trigger, is_backfilled, origins, stores, writes
from downwind.link.graph import Graph
from downwind.model.assets import Edge, Ref
from downwind.model.findings import Finding


@rule()
def successor_unwritten(change: Change) -> Iterator[Finding]:
    """A reader moves to a field's replacement, but nothing writes that replacement yet.

    The query runs, but every row has null where it used to have a value. The replacement, or successor, is the field
    that a contract's `replacedBy` names, or another field of the same asset that the reader now uses instead. It counts
    as written if code or SQL sets it, a trigger fills it or a query computes it.

    If the successor is written, but Downwind sees no migration that fills it in existing rows, you get a warning. A
    reader that falls back on the old field, as `coalesce(new, old)` does, is not reported at all.

    ## How to fix it

    Write the successor first, and deploy that. `downwind rename NAME NEW --step add` writes it beside the old field,
    with the backfill, and `--status` tells you when readers can move.
    """
    graph = change.after
    for (old, new, place), edges in _moves(change).items():
        is_announced = announced(graph, old).lower() == new.leaf.lower()
        broken = [Broken(edge.at, edge.target.asset, "null") for edge in edges]
        first, kept = min(broken).at, place.parent.child(old.leaf)
        if _is_unwritten(graph, old, new, is_announced):
            message = f"a reader moves from `{old.leaf}` to {label(new)}, which nothing writes"
            advice = f"Write `{new.leaf}` beside `{old.leaf}` first. `downwind rename` does that in its step `add`."
            yield finding(change, "successor-unwritten", "error", message, advice, new, first, broken)
        elif is_announced and stores(graph, kept) and not is_backfilled(graph, kept, place):
            message = f"a reader moves to {label(place)}, and no migration is seen to fill it in the older rows"
            advice = f"Backfill it, or fall back on the old name: `coalesce({new.leaf}, {old.leaf})`."
            yield finding(change, "successor-unwritten", "warning", message, advice, new, first, broken)


def _moves(change: Change) -> dict[tuple[Ref, Ref, Ref], list[Edge]]:
    """The reads that take a sibling's place. By the old field and the new, where they begin, and the field as read."""
    then, now = (
        {(one.source, one.target.asset): one for one in side.edges if one.named} for side in (change.old, change.new)
    )
    left: dict[tuple[Ref, str], list[Edge]] = {}
    for edge in (one for one in change.old.edges if one.named and (one.source, one.target.asset) not in now):
        left.setdefault((edge.source.parent, edge.target.asset), []).append(edge)
    found: dict[tuple[Ref, Ref, Ref], list[Edge]] = {}
    for edge in (one for one in change.new.edges if one.named and (one.source, one.target.asset) not in then):
        for other in left.get((edge.source.parent, edge.target.asset), ()) if not edge.at.foreign else ():
            old = origins(change.after, other.source)[-1]
            is_same_use = (other.target, other.use) == (edge.target, edge.use)
            if is_same_use or announced(change.after, old).lower() == edge.source.leaf.lower():
                found.setdefault((old, old.parent.child(edge.source.leaf), edge.source), []).append(edge)
    return found


def _is_unwritten(graph: Graph, old: Ref, new: Ref, is_announced: bool) -> bool:
    field, holder = graph.field(new), writes(graph, new.parent)
    if writes(graph, new) or by_trigger(graph, new) or (field and field.logic) or any(one.open for one in holder):
        return False
    if field is None or "." in new.field or not stores(graph, new):
        return bool(writes(graph, old))
    mapped = {one.ref for usage in graph.usages(new.asset) for one in usage.mapped}
    is_passed_over = bool(writes(graph, old)) or (old in mapped and new not in mapped)
    is_empty = not (field.has_default or new in mapped or is_backfilled(graph, old, new))
    if not is_announced:  # any sibling may be meant, so nothing at all must be able to fill it
        return is_passed_over and is_empty and field.nullable
    # Facts that an earlier release published show a trigger only as a default.
    return is_empty or (is_passed_over and not (field.has_default and field.at.foreign))


@rule()
def successor_unknown(change: Change) -> Iterator[Outcome]:
    """A deprecation's `replacedBy` names a field that is not in the contract.

    Readers would be told to move to a field that does not exist.

    ## How to fix it

    Correct the name, or declare the new field in the contract. The finding suggests the closest name.
    """
    return only("successor-unknown", contract_edits(change))
