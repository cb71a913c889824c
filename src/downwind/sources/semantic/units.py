"""Plans and links a layer's units: one for each semantic model, metric and saved query."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import MODELLED, Asker
from downwind.link.definitions import SavedQuery
from downwind.link.layer import (
    METRIC_KIND,
    OWN,
    SEMANTIC_KIND,
    VALUE,
    Defined,
    Layer,
    Problem,
    metric_meaning,
    namespace_of,
    own_name,
)
from downwind.link.linker import Linking
from downwind.link.plan import Plan
from downwind.link.results import Linked, Parts
from downwind.link.units import Meaning, Names, Unit
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Ref
from downwind.model.dialects import DIALECTS
from downwind.model.errors import did_you_mean
from downwind.sources.semantic.formula import Formula, metric_formula, model_query, model_table, query_formula
from downwind.sql.templates import refs


class _Job(Struct, frozen=True):
    """All that linking a unit depends on."""

    asset: Asset
    dialect: str
    query: q.Select
    problems: Sequence[Problem] = ()
    #: The metrics that it names, by their ids, with the lines that do.
    metrics: dict[str, int] = {}
    #: Queries whose names must hold, though nothing comes of them.
    checks: Sequence[q.Select] = ()
    #: The fields that are entities or dimensions.
    dimensions: Sequence[str] = ()


def plan_layer(plan: Plan, layer: Layer, schemas: Parts, outer: str = "") -> None:
    """`outer` is the namespace of the dbt project that holds it."""
    namespace = plan.namespace(namespace_of(layer.system), _meaning, layer.system, layer.incomplete, outer)
    for job in _jobs(layer):
        unit = plan.add(Unit.of(Asker(layer.system, job.asset.at.path, schemas), _link, job, namespace=namespace))
        plan.claim(unit, job.asset.id, own_name(layer.system, job.asset.name), MODELLED)


def _meaning(names: Names, parts: Parts, system: str, incomplete: bool, outer: str) -> Meaning | None:
    if parts[0] == OWN:
        return Meaning(own_name(system, parts[1]), parts[1])
    return metric_meaning(system, parts[-1], not incomplete) if parts[0] == refs.METRIC else names.meaning(outer, parts)


def layer_problems(layer: Layer) -> Iterator[tuple[Asset, Problem]]:
    """Each definition that cannot be computed through a fault of its own."""
    return ((job.asset, problem) for job in _jobs(layer) for problem in dict.fromkeys(job.problems))


def _jobs(layer: Layer) -> Iterator[_Job]:
    def computing(asset: Asset, formula: Formula) -> _Job:
        named = {layer.metric_id(name): line for name, line in formula.metrics.items() if line}
        return _Job(asset, layer.dialect, formula.query, formula.problems, named)

    for name, model in layer.models.items():
        asset = Asset(layer.model_id(name), SEMANTIC_KIND, model.at, owners=model.owners)
        checks = layer.unused_joins.get(name, ())
        query, dimensions = (
            model_query(layer, model.what),
            [one.name for one in (*model.what.entities, *model.what.dimensions)],
        )
        yield _Job(asset, layer.dialect, query, layer.problems.get(name, ()), {}, checks, dimensions)
    for name, metric in layer.metrics.items():
        asset = Asset(
            layer.metric_id(name), METRIC_KIND, metric.at, owners=metric.owners, label=metric.what.label or name
        )
        yield computing(asset, metric_formula(layer, name))
    for saved in layer.queries:
        kind = "view" if layer.tool == "cube" else "saved_query"
        asset = Asset(f"{layer.system}:{kind}.{saved.what.name}", "query", saved.at, owners=saved.owners)
        if layer.tool == "cube":
            yield computing(asset, _view(layer, saved))
        else:
            yield computing(asset, query_formula(layer, saved.at, list(saved.what.metrics), saved.what.filters))


def _view(layer: Layer, view: Defined[SavedQuery]) -> Formula:
    dimensions = [f"{name}.{one.name}" for name, model in layer.models.items() for one in model.what.dimensions]
    known = [*layer.metrics, *dimensions]
    known += (
        f"{name}.{one}" for name, model in layer.models.items() for one in model.what.config.get("hierarchies", ())
    )
    members = []
    for one in view.what.metrics:
        names = [name for name in known if name.startswith(one.name[:-1])] if one.name.endswith(".*") else [one.name]
        members += [replace(one, name=name) for name in names or [one.name] if name not in view.what.excludes]
    formula = query_formula(layer, view.at, [one for one in members if one.name in layer.metrics], ())
    for one in members:
        cube, _, member = one.name.partition(".")
        if one.name in dimensions:
            item = q.Item(q.Name((member,), one.line), member, one.line)
            value = q.Nested(q.Select((item,), (q.Source(model_table(cube, one.line)),)))
            formula.items.append(q.Item(value, f"{cube}_{member}", one.line))
        elif one.name not in known and not (layer.incomplete or (member == "*" and cube in layer.models)):
            detail = f"includes `{one.name}`, which does not exist."
            formula.problems.append(Problem(view.at.on(one.line), one.name, detail, did_you_mean(one.name, known)))
    return formula


def _link(linking: Linking, job: _Job) -> Linked:
    from downwind.model.assets import LOST
    from downwind.sql.resolve.resolver import Resolver
    from downwind.sql.resolve.scope import Scope

    asset, at = job.asset, job.asset.at

    def resolver() -> Resolver:
        return Resolver(lambda table: linking.find(table.parts, at.on(table.line)), DIALECTS[job.dialect], at, asset.id)

    own = resolver()
    rows = own.rows(job.query, Scope())
    defined = own.define(asset, rows)
    usage = own.finish()
    for check in job.checks:
        other = resolver()
        other.rows(check, Scope())
        more = other.finish()
        usage.extend(replace(more, edges=[replace(edge, use="named") for edge in more.edges if edge.named]))
    target = Ref(asset.id, VALUE if asset.kind == METRIC_KIND else "")
    usage.edges += [Edge(Ref(one, VALUE), target, at.on(line), named=False) for one, line in job.metrics.items()]
    # `metric-changed` judges the logic of measures and metrics, and says more than `logic-changed` could.
    fields = tuple(field if field.name in job.dimensions else replace(field, logic=LOST) for field in defined.fields)
    return Linked([replace(defined, fields=fields, filters=(), joins=())], usage, own.blind_spots)
