"""Runs a plan, and turns what its checks found into findings, blind spots and a run for the store."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from msgspec.structs import replace

from downwind.contracts.model import Contract, SchemaObject
from downwind.contracts.waivers import Waiver, is_ending
from downwind.engines.connect import OverBudget
from downwind.model.findings import Finding
from downwind.model.place import BlindSpot
from downwind.quality.checks import moments, samples
from downwind.quality.checks.check import Check, Failure, Plan
from downwind.quality.checks.query import Blind
from downwind.store.runs import Outcome, Run


class Verdicts(NamedTuple):
    findings: list[Finding]
    blind_spots: list[BlindSpot]
    run: Run


def empty_run(contract: Contract, one: SchemaObject, now: datetime) -> Run:
    return Run(
        contract=contract.id,
        version=contract.version,
        object=one.name,
        at=now,
        rows=0,
        blocking=contract.blocking,
        asset=one.asset_name,
        path=contract.path,
    )


def judge(plan: Plan, now: datetime, waivers: Sequence[Waiver]) -> Verdicts:
    query, contract, one = plan.query, plan.contract, plan.object
    query.gather(need for check in plan.checks for need in check.needs)
    outcomes: list[Outcome] = []
    spots = [BlindSpot(contract.at(one), reason) for reason in query.table.blind]
    failures: list[tuple[Check, Failure]] = []
    for check in plan.checks:
        outcome = Outcome(check.name, check.clause, "passed", check.field, line=check.line)
        try:
            found = list(check.judge())
        except Blind as reason:
            message = f"`{check.name}` on {plan.label(check.field)} cannot be checked: {reason}"
            spots.append(BlindSpot(contract.at().on(check.line), message))
            outcomes.append(replace(outcome, verdict="blind", message=message))
            continue
        failures += [(check, failure) for failure in found]
        if all(failure.name for failure in found):
            outcomes.append(replace(outcome, count=0, rate=0.0) if check.by_row else outcome)
    findings = []
    for (check, failure), some in zip(failures, samples.fetch_samples(plan, failures), strict=True):
        field, count = check.field if failure.field is None else failure.field, failure.count
        finding = Finding(
            check.rule,
            failure.level,
            failure.message,
            (check.rule == "data-type" and samples.cause(failure.expected, some)) or failure.help,
            f"contract:{one.asset_name}",
            contract.at().on(check.line),
            field or None,
            check=failure.name or check.name,
            count=count,
            rate=None if count is None else count / query.rows if query.rows else 0.0,
            samples=some,
        )
        finding, outcome = enforced(finding, check, contract, waivers, now.date())
        findings.append(finding)
        outcomes.append(outcome)
    run = replace(empty_run(contract, one, now), rows=query.rows, outcomes=tuple(outcomes))
    return Verdicts(findings, spots, replace(run, bad_rows=_bad_rows(plan, failures), newest=_newest(plan)))


def enforced(
    finding: Finding, check: Check, contract: Contract, waivers: Sequence[Waiver], today: date
) -> tuple[Finding, Outcome]:
    """A waiver and shadow mode make an error a warning. The history still has it as a failure."""
    failed = finding.level == "error"
    waiver = next((one for one in waivers if failed and _covers(one, finding, today)), None)
    outcome = Outcome(
        finding.check,
        check.clause,
        "failed" if failed else "warned",
        finding.field or "",
        finding.count,
        finding.rate,
        finding.rule,
        finding.message,
        check.line,
        waiver is not None,
    )
    return waiver.let_through(finding) if waiver else contract.governing(finding).in_shadow(), outcome


def _covers(waiver: Waiver, finding: Finding, today: date) -> bool:
    """A waiver may have the asset's whole id, which only the graph knows."""
    is_own = is_ending(finding.asset.partition(":")[2], waiver.asset if ":" in waiver.asset else f":{waiver.asset}")
    named = replace(finding, asset=waiver.asset if ":" in waiver.asset else f":{waiver.asset}") if is_own else finding
    as_level = (
        replace(named, field=f"slaProperties.{finding.check.replace('lag', 'latency')}")
        if finding.rule == "sla-missed"
        else named
    )
    return (waiver.is_for(named) or waiver.is_for(as_level)) and not (waiver.fault(today) or waiver.has_expired(today))


def _bad_rows(plan: Plan, failures: Sequence[tuple[Check, Failure]]) -> int:
    errors = [one for check, one in failures if check.by_row and one.level == "error"]
    most = max((one.count or 0 for one in errors), default=0)
    if len(errors) > 1 and most < plan.query.rows:
        with suppress(Blind, OverBudget):
            return plan.query.count(" or ".join(f"({one.where})" for one in errors if one.where))
    return most


def _newest(plan: Plan) -> datetime | None:
    with suppress(Blind, OverflowError):
        times = [plan.query[one] for one in plan.newest]
        return next((moments.moment_at(one) for one in times if one is not None), None)
    return None
