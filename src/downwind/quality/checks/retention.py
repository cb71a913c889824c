"""A class may be kept only so long: no row older than that may still hold a value of it."""

from collections.abc import Iterable
from datetime import datetime

from downwind.contracts import service_levels
from downwind.contracts.evolution.promises import classification
from downwind.estate.classes import Classes
from downwind.quality.checks import levels, moments, window
from downwind.quality.checks.check import Check, Failure, Plan
from downwind.quality.checks.query import Blind
from downwind.quality.checks.reading import Value


def plan_retention(plan: Plan, classes: Classes, now: datetime) -> None:
    one = plan.object
    for path, field in one.fields.items():
        name = classification(one, path)
        if not field.children and (limit := classes.retention(name)):
            try:
                plan.checks.append(_check(plan, path, name, *limit, now))
            except Blind as reason:
                plan.add_blind("retention", "service level", path, field, reason)


def _age(plan: Plan) -> Value:
    """A row is as old as the `element` of a `retention` says, or else as the time that `--since` goes by."""
    stated = (sla for sla in plan.contract.slas if service_levels.kind(sla) == "retention")
    paths = [path for sla in stated for path in levels.elements(plan.contract, plan.object, sla) if path]
    paths = paths or window.time_paths(plan.contract, plan.object, plan)
    if len(paths) != 1 or plan.value(paths[0]).kind not in ("date", "timestamp"):
        raise Blind("no single column says how old a row is. Name one as the `element` of a `retention` service level")
    return plan.value(paths[0])


def _check(plan: Plan, path: str, name: str, seconds: float, stated: str, now: datetime) -> Check:
    if plan.since:
        raise Blind("`--since` leaves out the old rows")
    time, value = _age(plan), plan.value(path, compared=False)
    # A date counts from the end of its day.
    start = moments.micros(now) - round(min(seconds, 1e10) * moments.SECOND) - moments.DAY * (time.kind == "date")
    kept = f"{time.value} < {start} and not ({value.absent})"

    def judge() -> Iterable[Failure]:
        if count := plan.query.count(kept):
            message = (
                f"{plan.label(path)} is `{name}`, which may be kept for {stated}, and is older in {plan.share(count)}"
            )
            yield Failure(
                message, "Delete these rows, or set the field to null in them.", count, "error", kept, time.shown
            )

    line = plan.object.fields[path].line_of("classification")
    return Check(
        "retention", "retention-exceeded", "service level", path, line, judge, [plan.sql.count(kept)], True, True
    )
