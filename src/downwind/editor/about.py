"""What is known of one field or asset, for a hover and for an agent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from downwind.contracts import deprecation
from downwind.estate.classes import Classes
from downwind.estate.workspace import Workspace
from downwind.gate.contracts.inherit import inherited
from downwind.gate.successors import origins, writes
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.model import audience
from downwind.model.assets import Asset, Ref, within
from downwind.model.findings import Affected
from downwind.model.place import Place
from downwind.model.settings import entries
from downwind.model.yaml import load
from downwind.operate.estate import Estate
from downwind.sources.dbt.reading.doc_blocks import DOC_CALL, doc_blocks


@dataclass(frozen=True, slots=True)
class About:
    ref: Ref
    #: Each of these is empty where nothing says it.
    type: str
    meaning: str
    owners: tuple[str, ...]
    classification: str
    deprecation: str
    #: The dashboards, metrics and other ends that it feeds, in the order in which people care.
    feeds: list[Affected]


def about(workspace: Workspace, estate: Estate, ref: Ref) -> About:
    """A field that arrives unchanged has the type, meaning and notice of the one that it comes from."""
    graph = estate.graph
    same = origins(graph, ref) if ref.field else [ref]
    covers = [(cover, one) for one in same for cover in estate.covers_of(one.asset)]
    promised = [cover.object.fields[path] for cover, one in covers if (path := cover.object.path_of(one.field))]
    fields = list(filter(None, map(graph.field, same)))
    types = [one.type for one in fields] + [one.type for one in promised]
    types += [write.type for one in same if _is_key(graph, one) for write in writes(graph, one)]
    meanings = [one.description for one in promised] + [one.traits.description for one in fields]
    meanings += [cover.object.description or cover.object.grain for cover, _ in covers if not ref.field]
    notices = (
        _notice(str(deprecation.due(part, cover.contract.notice_days) or part.remove_after or ""), part.replaced_by)
        for cover, one in covers
        for path, part in deprecation.announced(cover.object).items()
        if within(one.field.lower(), path.lower())
    )
    sources = dict.fromkeys((ref.asset, *(one.asset.id for one in walks.upstream(graph, [ref]))))
    classes = Classes(workspace.config, workspace.others)
    classified = inherited(graph, [cover for one in sources for cover in estate.covers_of(one)], classes).get(ref)
    ends = (Affected.of(one.asset, one.how) for one in walks.downstream(graph, [ref]) if one.asset.id != ref.asset)
    return About(
        ref,
        next((str(one) for one in types if one.known and ref.field), ""),
        next(filter(None, meanings), "") or next(_dbt_descriptions(workspace, graph.asset(ref.asset), ref.field), ""),
        estate.owners(ref.asset) or tuple(dict.fromkeys(o for at in made_at(graph, ref) for o in graph.owners_at(at))),
        classified.name if classified else "",
        next(notices, ""),
        sorted((one for one in ends if audience.group(one) == "end"), key=audience.priority),
    )


def _notice(day: str, successor: str) -> str:
    return "Deprecated" + f", and may go on {day}" * bool(day) + f". Use `{successor}`" * bool(successor) + "."


def _dbt_descriptions(workspace: Workspace, asset: Asset | None, column: str) -> Iterator[str]:
    """No verdict rests on them, so the graph does not hold them."""
    if asset is None or not asset.built or asset.at.foreign:
        return
    name, head = asset.name.rpartition(".")[2].lower(), workspace.head
    homes = (path.removesuffix("dbt_project.yml") for path in head.ending("dbt_project.yml"))
    home = max((one for one in homes if asset.at.path.startswith(one)), key=len, default="")

    def texts(*endings: str) -> Iterator[str]:
        return ("\n".join(head.lines(path)) for path in head.ending(endings) if path.startswith(home))

    def block(call: re.Match[str]) -> str:
        return doc_blocks(page for page in texts(".md") if call[1] in page).get(call[1], call[0])

    for text in (text for text in texts(".yml", ".yaml") if name in text.lower()):
        try:
            data = load(text)
        except ValueError:
            continue
        found = [one for key in ("models", "seeds", "snapshots") for one in entries(data.get(key))]
        found = [one for one in found if str(one.get("name")).lower() == name]
        if column:
            columns = (own for one in found for own in entries(one.get("columns")))
            found = [one for one in columns if str(one.get("name")).lower() == column.lower()]
        yield from (DOC_CALL.sub(block, str(one["description"])).strip() for one in found if one.get("description"))


def made_at(graph: Graph, ref: Ref) -> list[Place]:
    """The lines that define a field or asset. For a key, or for what only passes through, those that first write it."""
    if not ref.field:
        asset = graph.asset(ref.asset)
        return [asset.at] if asset else []
    for one in reversed(origins(graph, ref)):
        if _is_key(graph, one) and (sent := sorted({write.at for write in writes(graph, one)})):
            return sent
        if field := graph.field(one):
            return [field.altered_at if field.was and field.altered_at else field.at]
    return []


def _is_key(graph: Graph, ref: Ref) -> bool:
    """No DDL or query makes it, so its writers say what it is."""
    asset = graph.asset(ref.asset)
    return graph.field(ref) is None or bool(asset and asset.kind == "topic")
