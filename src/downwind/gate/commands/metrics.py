"""`metrics check`: the faults of each definition, each metric's tests, and its rivals."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path

from downwind.estate.workspace import Workspace
from downwind.gate.commands.lint import graph_faults
from downwind.gate.metrics.faults import broken, duplicated, undocumented
from downwind.gate.policy.decide import decided_as_they_stand
from downwind.gate.policy.levels import refuse_unknown_rules
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Fault
from downwind.metrics.compare import in_words
from downwind.metrics.data import Data, opened_data
from downwind.metrics.examples import failure
from downwind.metrics.numbers import metric_number, rival_number, shown
from downwind.metrics.printer import CannotRun
from downwind.metrics.rivals import Hunt, Rival
from downwind.metrics.vocabulary import layer_blind_spots, problem_of
from downwind.model.assets import Ref, asset_name
from downwind.model.errors import DownwindError
from downwind.model.findings import Affected, Finding, Report, in_order
from downwind.model.place import BlindSpot
from downwind.model.text import plural


def check_metrics(
    workspace: Workspace, location: str | None, directory: Path, describe: Callable[[Fault], str]
) -> Report:
    refuse_unknown_rules(workspace.config, workspace.head)

    def work() -> Report:
        graph = workspace.graph(workspace.head)
        if not graph.layers:
            raise DownwindError(
                "No MetricFlow or Cube definitions were found in this repository, so nothing was checked."
            )
        hunt = Hunt(graph)
        rivals = hunt.rivals()
        spots = [*hunt.blind_spots, *layer_blind_spots(graph)]
        with opened_data(location, directory) if location else nullcontext() as connection:
            data = Data(graph, connection, builds=True) if connection else None
            found = [_rival(graph, rival, data, spots) for rival in rivals]
        tests = list(_tests(graph))
        own = [*_faults(graph, describe), *duplicated(graph), *undocumented(graph), *filter(None, tests)]
        found += [one for one in own if not one.at.foreign]
        judged = (one.showing(graph.cited(one.at).strip()) for one in decided_as_they_stand(workspace, graph, found))
        count, unseen = sum(len(layer.metrics) for layer in graph.layers), tuple(sorted(set(spots)))
        return Report(
            in_order(judged), unseen, unseen, subject=f"{plural(count, 'metric')} and {plural(len(tests), 'test')}"
        )

    return workspace.with_cache(work)


def _faults(graph: Graph, describe: Callable[[Fault], str]) -> Iterator[Finding]:
    faults = [fault for fault in graph.faults() if any(fault.at.on(1) in layer.files for layer in graph.layers)]
    yield from graph_faults(faults, describe)
    yield from broken(graph)


def _tests(graph: Graph) -> Iterator[Finding | None]:
    """None for each test that passes."""
    for layer in graph.layers:
        for name, metric in layer.metrics.items():
            for index, test in enumerate(() if metric.at.foreign else metric.what.tests, 1):
                title, problem = str(test.spec.get("name") or index), problem_of(layer, name)
                said = "cannot run, as the metric is broken" if problem else failure(graph, layer, name, test.spec)
                message, advice = f"the test `{title}` of `{name}` {said}", "Correct the definition, or the test."
                at, own = metric.at.on(test.line), layer.metric_id(name)
                yield Finding("metric-test-failed", "error", message, advice, own, at, title) if said else None


def _rival(graph: Graph, rival: Rival, data: Data | None, spots: list[BlindSpot]) -> Finding:
    name, metric = ".".join(filter(None, (asset_name(rival.asset), rival.name))), rival.metric
    defined = rival.layer.metrics[metric].at
    verb = "is" if rival.is_whole else "holds"
    if rival.differences:
        likeness = "may be a copy" if any(one.kind == "hidden" for one in rival.differences) else f"{verb} a near copy"
        how = ", and ".join(map(in_words, rival.differences))
        message = f"`{name}` {likeness} of the metric `{metric}`: it {how}"
        advice = f"Use the metric ({defined}). If the difference is intended, define it as a metric of its own."
    else:
        message = f"`{name}` {verb} an exact copy of the metric `{metric}`"
        advice = f"Use the metric ({defined}), so that this follows when its definition changes."
    if data and rival.differences:
        try:
            theirs, ours = rival_number(data, rival.term), metric_number(data, rival.layer, metric)
            message += f". It gives {shown(theirs)}, and the metric gives {shown(ours)}"
        except (CannotRun, DownwindError) as error:
            spots.append(
                BlindSpot(rival.at, f"its number was not compared with the metric's: {str(error).rstrip('.')}")
            )
    reached = walks.downstream(graph, [Ref(rival.asset, rival.name)])
    downstream = tuple(Affected.of(one.asset, one.how) for one in reached)
    return Finding(
        "metric-rival", "warning", message, advice, rival.asset, rival.at, rival.name or None, (), downstream
    )
