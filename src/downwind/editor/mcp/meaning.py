"""The tools `contract` and `metrics`: what data means, and whether it is healthy."""

from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import Field

from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Cover
from downwind.editor.about import about
from downwind.editor.mcp.pages import PAGE, Limit, Offset, blind_spots, brief, page, said, some
from downwind.estate.workspace import Workspace
from downwind.gate.successors import origins
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.metrics.vocabulary import Dimension, Listed, find_metric, layer_blind_spots, list_metrics
from downwind.model import audience
from downwind.model.assets import Ref, within
from downwind.model.dialects import DIALECTS, dialect_named
from downwind.model.errors import DownwindError, did_you_mean
from downwind.operate.estate import Estate, open_estate
from downwind.operate.status import status
from downwind.repo import clock
from downwind.report.data import Json
from downwind.sources.semantic.formula import metric_formula


def contract(
    workspace: Workspace,
    name: Annotated[str, Field(description="An asset, a field, or a contract's id.")],
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Json:
    """Give an asset's or field's meaning, type, owners, class, deprecation and health, and what its contract promises.

    `contracts` is empty where nothing is promised.
    """
    estate = open_estate(workspace)
    graph, covers = estate.graph, [one for one in estate.covers if name.strip() in (one.contract.id, one.contract.path)]
    answer: Json = {}
    promised = [(one, "") for one in covers]
    if not covers:
        ref = naming.find(graph, name)
        known, same = about(workspace, estate, ref), origins(graph, ref) if ref.field else [ref]
        promised = [(cover, one.field.lower()) for one in same for cover in estate.covers_of(one.asset)]
        answer = said(
            name=naming.full_name(ref), type=known.type, description=brief(known.meaning), owners=known.owners,
            classification=known.classification, deprecation=known.deprecation,
        ) | _health(workspace, estate)(ref.asset)  # fmt: skip
    fields = [(cover, path) for cover, outer in promised for path in cover.object.fields if within(path.lower(), outer)]
    contracts = [_terms(estate, cover) for cover, _ in promised]
    return answer | {"contracts": contracts} | page("fields", fields, lambda one: _promise(*one), limit, offset)


def _terms(estate: Estate, cover: Cover) -> Json:
    one = cover.contract
    return said(
        id=one.id, version=one.version, status=one.status, asset=cover.asset, at=str(one.at(cover.object)),
        enforcement="blocking" if one.blocking else "shadow", compatibility=one.mode, owners=estate.owners(cover.asset),
        purpose=brief(str(one.description.get("purpose") or "")), grain=brief(cover.object.grain),
        service_levels=[f"{sla.property}: {sla.value} {sla.unit}".strip() for sla in one.slas],
    )  # fmt: skip


def _promise(cover: Cover, path: str) -> Json:
    one = cover.object.fields[path]
    return said(
        name=f"{cover.object.asset_name}.{path}", type=one.physical_type or one.logical_type, required=not one.nullable,
        unique=one.unique, primary_key=one.primary_key, description=brief(one.description),
        classification=classification(cover.object, path), deprecated=one.deprecated,
        remove_after=str(one.remove_after or ""), replaced_by=one.replaced_by,
    ) | some("values", one.values)  # fmt: skip


def _health(workspace: Workspace, estate: Estate) -> Callable[[str], Json]:
    """For each asset, what `downwind status` says. Without a test that passed, it is never called healthy."""
    with workspace.store() as store:
        found = None if store.is_missing else status(store, estate, clock.now())
    states = found.states() if found else {}

    def of(asset_id: str) -> Json:
        if found and asset_id in states:
            causes = {cause for own in states[asset_id].values() for cause in own}
            troubles = [one.message for cause in found.causes if cause.asset in causes for one in cause.troubles]
            return {"health": next(iter(states[asset_id])), "caused_by": sorted(causes)} | some("troubles", troubles)
        tests = [one.state for one in found.health if one.tested.asset == asset_id] if found else []
        return {"health": min(tests, key=lambda state: state == "passing", default="untested")}

    return of


def metrics(
    workspace: Workspace,
    name: Annotated[str | None, Field(description="A metric. Leave it out to list them.")] = None,
    by: Annotated[Sequence[str], Field(description="Dimensions to group by.")] = (),
    where: Annotated[Sequence[str], Field(description="Filters, such as `channel in (web, app)`.")] = (),
    grain: Annotated[str | None, Field(description="Group by time: day, week, month, quarter or year.")] = None,
    dialect: Annotated[str | None, Field(description="The SQL dialect. By default, the project's.")] = None,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Json:
    """List the metrics, or give one's definition, its compiled SQL, its dimensions and the health of its tables.

    Use that SQL in place of your own. Nothing is run. `health` is `passing`, `untested`, or what is wrong.
    """
    estate = open_estate(workspace)
    graph = estate.graph
    if name is None:
        listed = page("metrics", list_metrics(graph), _metric, limit, offset)
        return listed | blind_spots(layer_blind_spots(graph))
    (metric,), health = list_metrics(graph, [name]), _health(workspace, estate)
    tables = [one for one in walks.upstream(graph, [Ref(metric.id)]) if audience.group(one.asset) == "model"]
    rows = [{"name": one.asset.id} | health(one.asset.id) for one in tables]
    rows.sort(key=lambda row: row["health"] in ("passing", "untested"))
    return (
        _metric(metric)
        | {"definition": _definition(graph, name)}
        | said(sql=not metric.problem and _sql(workspace, name, by, where, grain, dialect))
        | health(metric.id)
        | some("tables", rows, dict, limit)
        | page("dimensions", metric.dimensions, _dimension, limit, offset)
    )


def _metric(one: Listed) -> Json:
    named = said(name=one.name, type=one.type, label=one.label, description=brief(one.description))
    return named | said(owners=one.owners, tier=one.tier, at=str(one.at), problem=one.problem)


def _dimension(one: Dimension) -> Json:
    return said(name=one.name, type=one.type, grain=one.grain, description=brief(one.description))


def _definition(graph: Graph, name: str) -> Json:
    """The metric and those that it is made from, down to their measures."""
    layer, own = find_metric(graph, name)
    formula = metric_formula(layer, own)
    parts = [layer.metrics[one].what for one in dict.fromkeys((own, *formula.metrics)) if one in layer.metrics]
    return {
        "metrics": [
            said(
                name=one.name,
                type=one.type,
                of=[used.name for used in one.inputs],
                expression=one.expr and one.expr.text,
                filters=[sql.text for sql in (*one.filters, *(sql for used in one.inputs for sql in used.filters))],
            )
            for one in parts
        ],
        "measures": [
            {"name": one.name, "model": model, "aggregation": one.type, "expression": one.sql.text}
            for model, one in formula.measures
        ],
    }


def _sql(
    workspace: Workspace, name: str, by: Sequence[str], where: Sequence[str], grain: str | None, dialect: str | None
) -> str:
    from downwind.metrics.query import Request, answer

    known = dialect and dialect_named(dialect)
    if dialect and not known:
        raise DownwindError(f"There is no dialect `{dialect}`.{did_you_mean(dialect, DIALECTS)}")
    return answer(workspace, Request([name], by, where, grain), None, workspace.root, known, runs=False).sql
