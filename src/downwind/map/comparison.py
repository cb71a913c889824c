"""What a change adds, removes, alters and breaks, as marks on the union of both sides."""

from dataclasses import dataclass, field
from typing import Literal

from downwind.estate.workspace import Workspace
from downwind.gate.check import check
from downwind.link.graph import Graph
from downwind.map.lineage import Lineage, lineage_of
from downwind.model.assets import Edge, Field, Ref
from downwind.model.findings import Finding, Reader, Report
from downwind.model.place import Place
from downwind.repo.base_commit import find_base
from downwind.repo.tree import CommitTree

Mark = Literal["added", "removed", "changed", "broken", "affected"]


@dataclass(frozen=True)
class Comparison:
    before: Graph
    commit: str | None
    report: Report


@dataclass
class Marks:
    #: Of assets and of fields.
    refs: dict[Ref, Mark] = field(default_factory=dict)
    edges: dict[Edge, Mark] = field(default_factory=dict)
    #: What only the base has, so that its lines are the base's.
    at_base: set[Ref | Edge] = field(default_factory=set)
    #: The asset that each reader in a finding is.
    readers: dict[Reader, str] = field(default_factory=dict)


def compare(workspace: Workspace, ref: str) -> Comparison:
    report = check(workspace, ref)
    commit = find_base(workspace.root, ref).commit

    def link() -> Graph:
        graph = workspace.graph(CommitTree(workspace.root, commit))
        graph.load()
        return graph

    return Comparison(workspace.with_cache(link), commit, report)


def merge(head: Lineage, comparison: Comparison) -> Marks:
    """Adds to `head` what only the base has."""
    base, marks = lineage_of(comparison.before), Marks()
    for asset_id in sorted(head.assets.keys() | base.assets.keys()):
        whole = Ref(asset_id)
        old, new = base.assets.get(asset_id), head.assets.get(asset_id)
        if old and not new:
            head.assets[asset_id], head.fields[asset_id], head.edges[asset_id] = old, {}, []
            marks.at_base.add(whole)
        differs = _merge_fields(asset_id, base, head, marks) | _merge_edges(asset_id, base, head, marks)
        if not old or (new and new.defined and not old.defined):
            marks.refs[whole] = "added"
        elif not new or (old.defined and not new.defined):
            marks.refs[whole] = "removed"
        elif differs or (old.filters, old.joins) != (new.filters, new.joins):
            marks.refs[whole] = "changed"
    _mark_breaks(head, comparison.report, marks)
    return marks


def _differs(old: Field, new: Field) -> bool:
    """Downstream of a break, types become unknown. That is no change of theirs."""
    is_typed = old.type.known and new.type.known
    return old.logic != new.logic or (is_typed and (str(old.type), old.nullable) != (str(new.type), new.nullable))


def _merge_fields(asset_id: str, base: Lineage, head: Lineage, marks: Marks) -> bool:
    """A field that is still read is still implied, so only what is stated can be added or removed."""
    old, new, count = base.fields.get(asset_id, {}), head.fields[asset_id], len(marks.refs)
    for path in (*new, *(path for path in old if path not in new)):
        ref = Ref(asset_id, path)
        if ref in base.stated and ref not in head.stated:
            new[path], marks.refs[ref] = old[path], "removed"
            marks.at_base.add(ref)
        elif ref in head.stated and ref not in base.stated:
            marks.refs[ref] = "added"
        elif ref in head.stated and _differs(old[path], new[path]):
            marks.refs[ref] = "changed"
    return len(marks.refs) > count


def _merge_edges(asset_id: str, base: Lineage, head: Lineage, marks: Marks) -> bool:
    """An edge that only moved to another line is the same edge."""
    old, new = base.edges.get(asset_id, []), head.edges[asset_id]
    then, now = ({(edge.source, edge.target, edge.use) for edge in side} for side in (old, new))
    marks.edges.update((edge, "added") for edge in new if (edge.source, edge.target, edge.use) not in then)
    gone = [edge for edge in old if (edge.source, edge.target, edge.use) not in now]
    marks.edges.update((edge, "removed") for edge in gone)
    marks.at_base.update(gone)
    new += gone
    return then != now


def _mark_breaks(lineage: Lineage, report: Report, marks: Marks) -> None:
    named: dict[str, list[str]] = {}
    for asset in lineage.assets.values():
        named.setdefault(asset.name, []).append(asset.id)

    def find(name: str, at: Place) -> str | None:
        """Findings name assets without their system, so the file decides between namesakes."""

        def is_there(asset_id: str) -> bool:
            places = (lineage.assets[asset_id].at, *(edge.at for edge in lineage.edges[asset_id]))
            return any((one.repo, one.path) == (at.repo, at.path) for one in places)

        return max(named.get(name, ()), key=is_there, default=None)

    for finding in (one for one in report.findings if one.level != "note"):
        for beyond in finding.downstream:
            marks.refs.setdefault(Ref(beyond.id), "affected")
        for reader in finding.readers:
            if not (asset_id := find(reader.name, reader.at)):
                continue
            marks.readers[reader] = asset_id
            mark: Mark = "broken" if finding.level == "error" else "affected"
            marks.refs[Ref(asset_id)] = "broken" if mark == "broken" else marks.refs.get(Ref(asset_id), mark)
            for edge in _reads(lineage, finding, reader, asset_id):
                if marks.edges.get(edge) != "broken":
                    marks.edges[edge] = mark
                if mark == "broken":
                    marks.refs[edge.target] = mark


def _reads(lineage: Lineage, finding: Finding, reader: Reader, asset_id: str) -> list[Edge]:
    """A line may name several fields, of which only one went, and the base may have it on another line."""
    edges, went = lineage.edges[asset_id], Ref(finding.asset, finding.field or "")
    in_file = [edge for edge in edges if edge.at.on(1) == reader.at.on(1)]
    if named := [
        edge for edge in in_file if edge.named and went.field and edge.source.leaf.lower() == went.leaf.lower()
    ]:
        return [edge for edge in named if edge.at == reader.at] or named
    found = [edge for edge in in_file if edge.at == reader.at]
    if not found and went.asset in lineage.assets and went.asset != asset_id:  # only a search for its name found it
        found = [Edge(went, Ref(asset_id), reader.at, "named", effect=reader.effect)]
        edges += found
    return found
