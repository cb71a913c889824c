"""Who reads a field that is under contract."""

from collections.abc import Iterator

from downwind.contracts import deprecation
from downwind.contracts.model import Cover
from downwind.gate.change import Change
from downwind.gate.contracts import covers
from downwind.gate.rule import Broken, label, readers
from downwind.gate.successors import fills
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Deprecated
from downwind.model.assets import Edge, Ref, within
from downwind.model.findings import Finding, Reader
from downwind.sources.contracts.units import spelt


def ref_of(graph: Graph, asset_id: str, path: str) -> Ref:
    asset = graph.asset(asset_id)
    return Ref(asset_id, spelt(asset.fields if asset else (), path))


def reads(graph: Graph, ref: Ref, successor: str = "") -> list[Edge]:
    """The edges that name a field, also past stars. One that falls back on it from its successor has moved."""
    if not ref.field:
        firsts = {edge.target.asset: edge for edge in reversed(graph.edges_from(ref.asset))}
        return [edge for reader, edge in firsts.items() if reader != ref.asset]
    heir = successor.rpartition(".")[2]
    return [
        edge
        for edge in walks.naming(graph, ref)
        if edge.target.asset != ref.asset and not any(other.leaf == heir for other in edge.beside)
    ]


def declared_readers(cover: Cover, path: str) -> list[Reader]:
    contract = cover.contract
    return [
        Reader(consumer.name, contract.at().on(consumer.line), tuple(consumer.owner.split()))
        for consumer in contract.consumers
        if any(
            within(need.lower(), path.lower()) or (need and within(path, need))
            for need in contract.needs(consumer, cover.object)
        )
    ]


def _new_reads(change: Change, ref: Ref, remove_after: str, successor: str) -> Iterator[Finding]:
    """Of something that is deprecated."""
    earlier = reads(change.before, ref)
    known = {edge.target.asset for edge in earlier}
    # A reader whose id changed with its file is not new.
    moved = {change.before.source_line(edge.at) for edge in earlier if not change.after.asset(edge.target.asset)}
    # The trigger that keeps its successor in step goes with it.
    triggers = {one.at.path for one in fills(change.after, ref, "trigger")}
    edges = [one for one in reads(change.after, ref, successor) if one.target.asset not in known]
    edges = [one for one in edges if one.at.path not in triggers]
    broken = [
        Broken(edge.at, edge.target.asset)
        for edge in edges
        if change.after.source_line(edge.at) not in moved - {""} and not edge.at.foreign
    ]
    if broken:
        at = min(broken).at
        goes = f" and may go on {remove_after}" if remove_after else ""
        advice = f"Read `{successor}` instead." if successor else "Ask its owners what to read instead."
        yield Finding(
            "deprecated-read", "warning", f"{label(ref)} is deprecated{goes}, and has a new reader", advice,
            ref.asset, at, ref.field or None, readers(change, broken), code=change.sources.now(at),
        )  # fmt: skip


def deprecated_reads(change: Change) -> Iterator[Finding]:
    for old, new in ((old, new) for old, new in covers.paired(change) if new):
        for path, part in deprecation.announced(new.object).items():
            day = deprecation.due(part, new.contract.notice_days) or part.remove_after
            found = _new_reads(change, ref_of(change.after, new.asset, path), str(day or ""), part.replaced_by)
            yield from map((old or new).contract.governing, found)
    for one in notices_in_reach(change) if change.config.repos else ():
        yield from _new_reads(change, one.ref, one.remove_after, one.replaced_by) if one.at.foreign else ()


def notices_in_reach(change: Change) -> list[Deprecated]:
    """The deprecations, of any repository, among the assets whose fields can arrive at a changed reader."""
    sources = list(dict.fromkeys(edge.source.asset for edge in change.new.edges))
    for asset_id in sources:
        sources += {edge.source.asset for edge in change.after.edges_to(asset_id) if edge.copies} - set(sources)
    notices = {one for asset_id in sources for usage in change.after.usages(asset_id) for one in usage.deprecated}
    return sorted(notices, key=lambda one: (one.ref, one.at))
