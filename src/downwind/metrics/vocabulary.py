"""The names that a query may use: the metrics, and the dimensions that each can be grouped or filtered by."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from downwind.link.definitions import GRAINS, Element
from downwind.link.graph import Graph
from downwind.link.layer import METRIC_TIME, Layer, Reach, meta, time_of
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.place import BlindSpot, Place
from downwind.model.settings import mapping
from downwind.sources.semantic.formula import metric_formula, unreachable


class Dimension(Struct, frozen=True):
    name: str
    #: "categorical", "time" or "entity".
    type: str
    description: str = ""
    #: For a time: the finest grain that it has.
    grain: str = ""
    reaches: tuple[Reach, ...] = ()


class Listed(Struct, frozen=True):
    name: str
    id: str
    type: str
    tool: str
    label: str
    description: str
    owners: tuple[str, ...]
    tier: str
    version: str
    at: Place
    dimensions: tuple[Dimension, ...]
    #: Why it cannot be queried, if it cannot.
    problem: str


def list_metrics(graph: Graph, names: Sequence[str] = ()) -> list[Listed]:
    found = []
    for layer, name in [find_metric(graph, name) for name in names] or list(_public(graph)):
        defined, asset = layer.metrics[name], graph.asset(layer.metric_id(name))
        metric = defined.what
        found.append(
            Listed(
                name if sum(name in other.metrics for other in graph.layers) == 1 else f"{layer.system}:{name}",
                layer.metric_id(name),
                metric.type,
                layer.tool,
                metric.label,
                metric.description,
                asset.owners if asset else (),
                meta(metric, "tier"),
                meta(metric, "version"),
                defined.at,
                tuple(dimensions_of(layer, [name]).values()),
                problem_of(layer, name),
            )
        )
    return sorted(found, key=lambda one: one.name)


def layer_blind_spots(graph: Graph) -> list[BlindSpot]:
    return [spot for spot in graph.blind_spots if any(spot.at.on(1) in layer.files for layer in graph.layers)]


def _public(graph: Graph) -> Iterator[tuple[Layer, str]]:
    return ((layer, name) for layer in graph.layers for name, one in layer.metrics.items() if not one.what.hidden)


def find_metric(graph: Graph, name: str) -> tuple[Layer, str]:
    system, _, wanted = name.strip().lower().rpartition(":")
    public = list(_public(graph))
    known = [(layer, own) for layer, own in public if system in ("", layer.system.lower())]
    found = [one for one in known if wanted in (one[1], f"metric.{one[1]}")]
    found = found or [one for one in known if one[1].endswith(f".{wanted}")]
    if len(found) > 1:
        options = " or ".join(f"`{layer.system}:{own}`" for layer, own in found[:6])
        raise DownwindError(f"`{name}` could be {options}. Give one of those.")
    if not found:
        hint = did_you_mean(wanted, (own for _, own in public)) or " `downwind metrics list` shows them."
        hint = hint if public else " No MetricFlow or Cube definitions were found in this repository."
        raise DownwindError(f"There is no metric `{name}`.{hint}")
    return found[0]


def problem_of(layer: Layer, name: str) -> str:
    formula = metric_formula(layer, name)
    problems = (*formula.problems, *formula.inherited)
    return f"`{name}` {problems[0].detail}{problems[0].hint} See {problems[0].at}." if problems else ""


def grain_measures(layer: Layer, names: Sequence[str]) -> list[tuple[str, Element]]:
    """The measures whose rows are grouped, with their models. A conversion is grouped by its base alone."""
    found, pending = [], list(dict.fromkeys(names))
    for name in pending:
        metric = layer.metrics[name].what
        for one in metric.inputs[:1] if metric.type == "conversion" else metric.inputs:
            if one.is_measure and one.name in layer.measures:
                found.append(layer.measures[one.name])
            elif not one.is_measure and one.name in layer.metrics and one.name not in pending:
                pending.append(one.name)
    return found


def _grain(element: Element) -> str:
    grain = str(mapping(element.params.get("type_params")).get("time_granularity")).lower()
    return "" if element.type != "time" else grain if grain in GRAINS else "day"


def dimensions_of(layer: Layer, names: Sequence[str]) -> dict[str, Dimension]:
    """Those that all these metrics share, nearest first."""
    measures = grain_measures(layer, names)
    reachable = [layer.reachable(model) for model in dict.fromkeys(model for model, _ in measures)]
    found = {}
    times = [
        next((_grain(one) for one in model.dimensions if one.name == time_of(model, measure)), "")
        for model, measure in ((layer.models[name].what, measure) for name, measure in measures)
    ]
    if times and all(times):
        grain = max(times, key=GRAINS.index)
        found[METRIC_TIME] = Dimension(METRIC_TIME, "time", "The time that each row counts at.", grain)
    for name, reach in reachable[0].items() if reachable else ():
        if all(name in other for other in reachable):
            element, reaches = reach.element, tuple(other[name] for other in reachable)
            kind = "entity" if reach.is_entity else element.type
            found[name] = Dimension(name, kind, element.description, _grain(element), reaches)
    return found


def find_dimension(layer: Layer, metrics: Sequence[str], written: str) -> tuple[Dimension, str]:
    """The dimension that a name or its ending means, and the grain that follows it."""
    known = {key.replace(".", "__"): one for key, one in dimensions_of(layer, metrics).items()}
    name, grain = layer.split_grain(written.strip().lower().replace(".", "__"))
    if grain and not any(one.grain and f"__{key}".endswith(f"__{name}") for key, one in known.items()):
        name, grain = f"{name}__{grain}", ""
    endings = [one for key, one in known.items() if key.endswith(f"__{name}")]
    found = [known[name]] if name in known else endings
    nearest = [one for one in found if _distance(one) == min(map(_distance, found))]
    # Two spellings of one column are no choice to make.
    if len({tuple((r.hops, r.model, r.element.name) for r in one.reaches) for one in nearest}) > 1:
        raise DownwindError(
            f"`{written}` could be {' or '.join(f'`{one.name}`' for one in nearest)}. Give one of those."
        )
    if nearest:
        return nearest[0], grain
    if layer.tool == "cube":
        names = [one.name for one in known.values()]
        hint = did_you_mean(written, names) or did_you_mean(written, (one.partition(".")[2] for one in names))
        raise DownwindError(
            f"`{written}` is not a dimension that every measure in this query reaches without repeating rows."
            + (hint or f" `downwind metrics list {metrics[0]}` shows what it has.")
        )
    for metric in metrics:
        for model in dict.fromkeys(model for model, _ in grain_measures(layer, [metric])):
            if name != METRIC_TIME and not any(f"__{key}".endswith(f"__{name}") for key in layer.reachable(model)):
                listing = f"`downwind metrics list {metric}` shows what it has."
                raise DownwindError(
                    f"`{metric}` cannot be split by {''.join(unreachable(layer, name, model))} {listing}"
                )
    shared = ", ".join(f"`{one}`" for one in list(known)[:8]) or "none"
    raise DownwindError(f"Not all the measures in this query reach `{written}` in one way. They share: {shared}.")


def _distance(dimension: Dimension) -> int:
    return sum(len(reach.hops) for reach in dimension.reaches)
