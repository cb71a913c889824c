"""What is wrong with a semantic layer as it stands."""

from collections.abc import Callable, Iterable, Iterator

from downwind.gate.change import Change
from downwind.link.definitions import Metric
from downwind.link.graph import Graph
from downwind.link.layer import Defined
from downwind.model.findings import Finding
from downwind.sources.semantic.units import layer_problems


def only_new(change: Change, judge: Callable[[Graph], Iterable[Finding]]) -> Iterator[Finding]:
    known = {one.fingerprint for one in judge(change.before)}
    return (
        one.showing(change.after.cited(one.at).strip()) for one in judge(change.after) if one.fingerprint not in known
    )


def broken(graph: Graph) -> Iterator[Finding]:
    for asset, problem in (pair for layer in graph.layers for pair in layer_problems(layer)):
        message = f"`{asset.name.partition('.')[2]}` {problem.detail.rstrip('.')}"
        advice = problem.hint.strip() or "Correct its definition, or keep what it uses."
        yield Finding("metric-broken", "error", message, advice, asset.id, problem.at, problem.name or None)


def duplicated(graph: Graph) -> Iterator[Finding]:
    advice = "Keep one definition, or give each its own name."
    seen: dict[str, Defined[Metric]] = {}
    for layer in graph.layers:
        for kind, name, first, second in layer.twice:
            asset = layer.metric_id(name) if kind == "metric" else layer.model_id(layer.measures.get(name, (name,))[0])
            message = f"the {kind} `{name}` is defined twice: here and at {first}"
            yield Finding(
                "metric-duplicated", "error", message, advice, asset, second, name if kind == "measure" else None
            )
        for name, metric in layer.metrics.items():
            if not metric.what.hidden and (other := seen.setdefault(name, metric)) is not metric:
                own, far = (other, metric) if metric.at.foreign else (metric, other)
                message = f"another project defines a metric `{name}` too, at {far.at}"
                yield Finding(
                    "metric-duplicated", "warning", message, advice, layer.metric_id(name), own.at, "elsewhere"
                )


def undocumented(graph: Graph) -> Iterator[Finding]:
    for layer in graph.layers:
        for name, metric in layer.metrics.items():
            owners = metric.owners or graph.owners_at(metric.at)
            lacks = [what for what, has in (("owner", owners), ("description", metric.what.description)) if not has]
            if lacks and not metric.what.hidden:
                fixes = {"owner": "name an `owner` under its `meta`", "description": "say in `description` what counts"}
                advice = ", and ".join(fixes[what] for what in lacks)
                message, advice = (
                    f"the metric `{name}` has no {' or '.join(lacks)}",
                    f"{advice[0].upper()}{advice[1:]}.",
                )
                own = layer.metric_id(name)
                yield Finding("metric-undocumented", "warning", message, advice, own, metric.at, " and ".join(lacks))
