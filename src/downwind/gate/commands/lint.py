"""Finds what is wrong as things stand, with no base to compare with."""

from collections.abc import Callable, Iterable, Iterator

from downwind.contracts.lint import lint_text, unreadable
from downwind.estate.workspace import Workspace
from downwind.gate.contracts import conformance, covers, producers
from downwind.gate.contracts.exposure import standing_exposure
from downwind.gate.metrics.faults import broken, duplicated
from downwind.gate.policy.decide import decided_as_they_stand
from downwind.gate.policy.levels import levelled, refuse_unknown_rules
from downwind.gate.policy.waivers import judge_waivers, waivers_in
from downwind.gate.sources import Sources
from downwind.link.results import Fault
from downwind.model.findings import Finding, Report, in_order
from downwind.model.place import BlindSpot
from downwind.model.text import plural
from downwind.repo import clock

_FAULT_RULES = {
    "field": "field-unknown",
    "asset": "asset-unknown",
    "ambiguous": "name-ambiguous",
    "count": "position-shifted",
    "required": "required-omitted",
    "contract": "dbt-contract-broken",
}


def lint_repository(workspace: Workspace, describe: Callable[[Fault], str]) -> Report:
    """Every contract and waiver, each producer against its contract, and the faults of the graph."""
    refuse_unknown_rules(workspace.config, workspace.head)
    sources, today = Sources(workspace.head, workspace.head, workspace), clock.today()

    def work() -> Report:
        graph = workspace.graph(workspace.head)
        head = covers.read_side(workspace, workspace.head, graph)
        found = [unreadable(spot.at, spot.reason) for spot in head.unread]
        for contract in head.contracts:
            text = workspace.head.text(contract.path)
            found += lint_text(text, contract.path, workspace.repo, workspace.owners.names(), today)
        spots = [
            spot
            for spot in graph.blind_spots
            if not spot.at.foreign and all(spot.at != other.at for other in head.unread)
        ]
        found += [
            *_violations(head, spots),
            *standing_exposure(workspace, head),
            *graph_faults(graph.faults(), describe),
        ]
        found += (one for one in (*broken(graph), *duplicated(graph)) if not one.at.foreign)
        found = decided_as_they_stand(workspace, graph, found)
        found += levelled(workspace.config, judge_waivers(waivers_in(workspace.head), workspace.repo, graph.asset_ids))
        shown = in_order(one.showing(sources.now(one.at)) for one in found)
        subject = (
            f"{plural(len(head.contracts) + len(head.unread), 'contract')} and {plural(len(graph.asset_ids), 'asset')}"
        )
        return Report(shown, tuple(sorted(spots)), tuple(sorted(spots)), subject=subject)

    return workspace.with_cache(work)


def _violations(head: covers.Covered, spots: list[BlindSpot]) -> Iterator[Finding]:
    for cover in head.covers:
        if spot := head.why_unchecked(cover):
            spots.append(spot)
            continue
        outcome = conformance.against_contract(head.graph, cover, cover.asset)
        spots += [producers.unseen(cover, outcome.unseen)] if outcome.unseen else []
        for one in outcome.violations:
            if not one.doubtful:
                yield cover.contract.governing(producers.as_finding(cover, one))


def graph_faults(faults: Iterable[Fault], describe: Callable[[Fault], str]) -> Iterator[Finding]:
    for fault in faults:
        if not fault.at.foreign:
            rule = _FAULT_RULES.get(fault.kind, "field-unknown")
            advice = f"`downwind explain {rule}` says how to fix it. `check` fails only on new problems."
            yield Finding(rule, "error", describe(fault), advice, fault.reader, fault.at, fault.name)
