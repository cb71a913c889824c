"""Starts a deprecation: edits the contract, and finds who must be told."""

from dataclasses import dataclass
from datetime import date, timedelta

from downwind.contracts import announce, deprecation
from downwind.contracts.model import Cover
from downwind.contracts.waivers import is_ending
from downwind.estate.workspace import Workspace
from downwind.gate.commands import infer
from downwind.gate.contracts import conformance, covers, reads
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.questions.implied import spell_out
from downwind.model.assets import Ref, asset_name
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Affected, Reader
from downwind.model.place import Place
from downwind.repo import clock
from downwind.repo.files import edit_file


@dataclass(frozen=True, slots=True)
class Notice:
    ref: Ref
    at: Place
    deprecated_on: date
    remove_after: date
    replaced_by: str
    #: The successor was not in the contract, and now is.
    added: bool
    readers: tuple[Reader, ...]
    #: What people look at, beyond the readers.
    downstream: tuple[Affected, ...]


def deprecate(workspace: Workspace, name: str, replaced_by: str = "", remove_after: date | None = None) -> Notice:
    def work() -> Notice:
        graph = workspace.graph(workspace.head)
        cover, path = _find(covers.read_side(workspace, workspace.head, graph), name)
        part = cover.object.fields[path] if path else cover.object
        start, end = dates(cover, part, remove_after)
        heir, kind = _successor(graph, cover, path, replaced_by) if path and replaced_by else (replaced_by, None)

        def edit(text: str) -> str:
            if kind is not None:
                text = announce.add_successor(text, cover.object, path, heir.rpartition(".")[2], kind)
            return announce.deprecate(text, cover.object, path, start, end, heir)

        ref = reads.ref_of(graph, cover.asset, path)
        readers, heir = _readers(graph, ref, heir), heir or part.replaced_by
        beyond = [one for one in walks.impact(graph, [ref]) if one.asset.kind not in infer.PLUMBING]
        declared = reads.declared_readers(cover, path)
        edit_file(workspace.root / cover.contract.path, edit)
        told = (*(one for one in readers if all(one.name != other.name for other in declared)), *declared)
        downstream = (Affected.of(one.asset, one.how) for one in beyond if all(one.asset.name != a.name for a in told))
        return Notice(ref, cover.at(path), start, end, heir, kind is not None, told, tuple(downstream))

    return workspace.with_cache(work)


def _find(head: covers.Covered, name: str) -> tuple[Cover, str]:
    found, parts = [], name.split(".")
    for cover in head.covers:
        for cut in range(len(parts), -1, -1):
            start, rest = ".".join(parts[:cut]), ".".join(parts[cut:])
            own = (cover.asset, f":{cover.object.asset_name}", f":{cover.object.name}")
            path = cover.object.path_of(rest) if rest else ""
            if path is not None and (not start or any(is_ending(start, one) for one in own)):
                found.append((cut, cover, path))
                break
    best = [(cover, path) for cut, cover, path in found if cut == max(one[0] for one in found)]
    if len(best) == 1:
        return best[0]
    if best:
        names = ", ".join(
            f"`{cover.asset}.{path}`".replace(".`", "`") + f" in {cover.contract.path}" for cover, path in best[:5]
        )
        raise DownwindError(f"`{name}` could be {names}. Give more of the name.")
    for spot in head.unread:
        raise DownwindError(f"No contract that can be read covers `{name}`. At {spot.at}, {spot.reason}.")
    known = [f"{c.object.asset_name}.{path}".rstrip(".") for c in head.covers for path in ("", *c.object.fields)]
    hint = did_you_mean(name, known) or " A deprecation lives in a contract, which `downwind infer NAME` writes."
    raise DownwindError(f"No contract covers `{name}`.{hint}")


def dates(cover: Cover, part: deprecation.Deprecable, wanted: date | None) -> tuple[date, date]:
    """A notice that is running keeps its start, and its end can only move later."""
    today, days = clock.today(), cover.contract.notice_days
    start = part.deprecated_on or today
    earliest = max(deprecation.due(part, days) or today + timedelta(days=days), part.remove_after or start)
    if wanted and wanted < earliest:
        why = (
            "its readers were promised" if part.deprecated_on else f"the contract promises {days} days of notice, until"
        )
        raise DownwindError(f"{wanted} is too early: {why} {earliest}. Give that date or a later one.")
    return start, wanted or earliest


def _successor(graph: Graph, cover: Cover, path: str, name: str) -> tuple[str, dict[str, str] | None]:
    """Its path, and if the contract has yet to declare it, the keys for a type that differs from the old one's."""
    one, parent = cover.object, path.rpartition(".")[0]
    sibling = f"{parent}.{name.rpartition('.')[2]}".lstrip(".")
    located = [found for holder, found in cover.contract.locate(name) if holder is one]
    known = ("." not in name and one.path_of(sibling)) or next(iter(located), None)
    if known == path:
        raise DownwindError(f"`{name}` cannot replace itself. Give `--replaced-by` the new field's name.")
    if known:
        return known, None
    written = conformance.written(graph, cover.asset)
    if covers.is_produced(graph, cover.asset) and sibling.lower() not in map(str.lower, written):
        hint = did_you_mean(sibling, {*written, *one.fields} - {path}) or " Add it to the producer first."
        raise DownwindError(f"Neither the contract nor the code of {cover.label()} has a field `{sibling}`.{hint}")
    fields = spell_out(graph).fields.get(cover.asset, {})
    old, new = (fields.get(reads.ref_of(graph, cover.asset, which).field) for which in (path, sibling))
    if old is None or new is None or not new.type.known or old.type.same(new.type):
        return sibling, {}
    kind = infer.typed(new.type, physical=not cover.asset.startswith("kafka:"))
    return sibling, announce.type_keys(kind, cover.contract.api_version)


def _readers(graph: Graph, ref: Ref, heir: str) -> list[Reader]:
    found = {}
    for edge in reads.reads(graph, ref, heir):
        asset = graph.asset(edge.target.asset)
        owners = asset.owners if asset and asset.at.path == edge.at.path else graph.owners_at(edge.at)
        name = asset_name(edge.target.asset)
        found[edge.at, name] = Reader(name, edge.at, owners, edge.effect, graph.cited(edge.at))
    return [found[key] for key in sorted(found)]
