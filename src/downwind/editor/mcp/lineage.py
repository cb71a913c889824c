"""The tools `search`, `impact`, `trace` and `why`."""

from typing import Annotated

from pydantic import Field

from downwind.editor.mcp.pages import PAGE, Limit, Name, Offset, blind_spots, brief, page, said, some
from downwind.estate.classes import Classes
from downwind.estate.workspace import Workspace
from downwind.link.questions import naming
from downwind.link.questions.implied import spell_out
from downwind.link.questions.walks import Hop, Reached
from downwind.model import audience
from downwind.model.assets import Ref
from downwind.model.errors import near_misses
from downwind.model.findings import Affected
from downwind.operate import questions
from downwind.operate.estate import open_estate
from downwind.report.data import Json
from downwind.sources.code.words import bare

Values = Annotated[bool, Field(description="Follow only the value, not filters or joins.")]
Kind = Annotated[str | None, Field(description="Only this kind, such as `dashboard`, `metric`, `table` or `topic`.")]
Depth = Annotated[int | None, Field(ge=1, description="Only what is up to this many steps away.")]


def search(
    workspace: Workspace,
    query: Annotated[
        str, Field(description="Words that the name must hold, such as `order user`. Empty lists assets.")
    ],
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Json:
    """Find tables, topics, models, metrics, dashboards and their fields by name. Gives names for the other tools."""
    graph, words = workspace.scan(), bare(query).split()
    fields, assets = spell_out(graph).fields, {one.id: one for one in graph.assets()}
    found = []
    for asset in assets.values():
        title = bare(" ".join((asset.id, asset.label, *asset.aliases)))
        found += [Ref(asset.id)] * all(word in title for word in words)
        for path in fields[asset.id]:
            # A field is not found for the name of its table alone.
            full = f"{title} {bare(asset.id)}.{bare(path)}"
            is_meant = any(word.rpartition(".")[2] in bare(path) for word in words)
            found += [Ref(asset.id, path)] * (is_meant and all(word in full for word in words))

    def last(ref: Ref) -> str:
        return ref.leaf or assets[ref.asset].name.rpartition(".")[2]

    def match(ref: Ref) -> Json:
        asset, field = assets[ref.asset], fields[ref.asset].get(ref.field)
        kind, at = ("field", field.at) if field else (audience.role(asset), asset.at)
        known = str(field.type) if field and field.type.known else ""
        return said(name=naming.full_name(ref), kind=kind, type=known, title=asset.label * (not field), at=str(at))

    found.sort(
        key=lambda ref: (bare(last(ref)) not in words, bool(ref.field), audience.group(assets[ref.asset]) == "rest")
    )
    names = (last(Ref(one, path)) for one in assets for path in ("", *fields[one]))
    return page("matches", found, match, limit, offset) | said(near_misses=not found and near_misses(query, names))


def impact(
    workspace: Workspace, name: Name, values: Values = False, kind: Kind = None, depth: Depth = None,
    limit: Limit = PAGE, offset: Offset = 0,
) -> Json:  # fmt: skip
    """List everything downstream of an asset or field, with dashboards and metrics first. Call it before a change.

    `how` is `value` (gets the value), `rows` (has its rows decided by it) or `build` (only fails without it).
    """
    return _walk(workspace, name, questions.Narrowing(values, [kind] if kind else [], depth), limit, offset, down=True)


def trace(
    workspace: Workspace, name: Name, values: Values = False, kind: Kind = None, depth: Depth = None,
    limit: Limit = PAGE, offset: Offset = 0,
) -> Json:  # fmt: skip
    """List where an asset or field comes from, nearest first, back to the code that produces it."""
    return _walk(workspace, name, questions.Narrowing(values, [kind] if kind else [], depth), limit, offset, down=False)


def _walk(
    workspace: Workspace, name: str, narrowing: questions.Narrowing, limit: int, offset: int, *, down: bool
) -> Json:
    estate, classes = open_estate(workspace), Classes(workspace.config, workspace.others)
    walk = questions.walk(estate, classes, naming.find(estate.graph, name), narrowing, down=down)
    reached = sorted(walk.reached, key=lambda one: audience.priority(Affected.of(one.asset, one.how)) if down else ())

    def row(one: Reached) -> Json:
        asset, at = one.asset, str(one.strongest[0].edge.at)
        named = said(name=asset.id, title=asset.label, kind=audience.role(asset), how=one.how, owners=asset.owners)
        return named | {"depth": one.depth, "at": at} | some("fields", one.fields)

    return (
        {"name": naming.full_name(walk.start)}
        | page("assets", reached, row, limit, offset)
        | said(left_out_by_filters=walk.left_out)
        | blind_spots(walk.blind_spots)
    )


def why(
    workspace: Workspace,
    name: Name,
    to: Annotated[str, Field(description="The asset or field at the other end, named in the same way.")],
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Json:
    """Show the shortest path from one asset or field to another, with the line of each step.

    With `reversed`, the path leads from `to` to `name`. With no steps, no path is known in either direction.
    """
    graph = workspace.scan()
    found = questions.why(graph, name, to)

    def step(hop: Hop) -> Json:
        ends = {"from": naming.full_name(hop.origin), "to": naming.full_name(hop.ref)}
        return ends | said(how=hop.how, use=hop.edge.use, at=str(hop.edge.at), code=brief(graph.cited(hop.edge.at)))

    return (
        said(name=naming.full_name(found.start), to=naming.full_name(found.end), reversed=found.is_reversed)
        | page("steps", found.way, step, limit, offset)
        | blind_spots(found.blind_spots)
    )
