"""The edges that a field would have if it were still there, so that a walk can start from what was removed."""

from collections.abc import Iterator

from downwind.link.graph import Graph
from downwind.link.results import Fault
from downwind.model.assets import LOST, Edge, Ref, walk_fields, within


def is_gone(graph: Graph, ref: Ref) -> bool:
    """Whether an asset is known to lack this field."""
    column = Ref(ref.asset, ref.field.partition(".")[0])
    asset = graph.asset(ref.asset) if ref.field and not graph.field(column) else None
    return bool(asset and (not asset.open or column.field in asset.lacks))


def broken_reads(graph: Graph, ref: Ref) -> Iterator[Edge]:
    """Of the lines that still name it."""
    for usage in graph.usages(ref.asset):
        for fault in usage.faults:
            if fault.kind == "field" and fault.counts and any(_is_in(one, ref) for one in fault.refs):
                yield from _edges_of(graph, ref, fault)


def _is_in(one: Ref, outer: Ref) -> bool:
    return one.asset == outer.asset and within(one.field, outer.field)


def _edges_of(graph: Graph, ref: Ref, fault: Fault) -> Iterator[Edge]:
    """What the read fed is what its reader has lost track of."""
    reader = graph.asset(fault.reader)
    if reader is None or reader.id == ref.asset:
        return
    lost = [
        path
        for path, field in walk_fields(reader.fields)
        # The semantic layer keeps the logic of its elements, so there the line tells.
        if (field.at == fault.at if reader.kind == "semantic" else field.logic == LOST)
    ]
    writes = (write for usage in graph.usages(reader.id) for write in usage.writes if write.at.path == fault.at.path)
    lost += [write.ref.field for write in writes if write.ref.asset == reader.id and write.logic == LOST]
    for path in lost:
        yield Edge(ref, Ref(reader.id, path), fault.at, effect=fault.effect)
    if not lost or LOST in (*reader.filters, *reader.joins):
        yield Edge(ref, Ref(reader.id), fault.at, "named" if reader.kind == "job" else "filter", effect=fault.effect)


def lost_copies(graph: Graph, ref: Ref) -> Iterator[Edge]:
    """Of the stars and declared copies that carry the other columns of its asset."""
    stars = {
        edge.target.parent: edge
        for edge in graph.edges_from(ref.asset)
        if edge.copies and not edge.named and edge.source.field and edge.source.field == edge.target.leaf
    }
    for holder, edge in stars.items():
        target = holder.child(ref.field)
        field = graph.field(target)
        if not (field and field.logic):
            yield Edge(ref, target, edge.at, named=False, copies=True, origin=edge.origin)
