"""Service levels: freshness, lag, volume and completeness. Each is judged by counting, as all engines do alike."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from fractions import Fraction

from downwind.contracts import service_levels
from downwind.contracts.model import Contract, SchemaObject, Sla, words
from downwind.model.text import plural
from downwind.quality.checks import moments
from downwind.quality.checks.check import Check, Failure, Plan, percent
from downwind.quality.checks.moments import DAY, SECOND
from downwind.quality.checks.query import Blind
from downwind.quality.checks.reading import Value

#: A row that is less far ahead than this comes from a clock that runs fast, and counts as new.
SKEW = 300 * SECOND
# These are about the service or the team, and nothing in the data could show them.
_NOT_OF_DATA = "availability generalavailability endofsupport endoflife timetodetect timetonotify timetorepair".split()
_ROWS = ("rows", "row", "records", "events", "messages", "")
_MONDAY = 4 * DAY


def elements(contract: Contract, one: SchemaObject, sla: Sla) -> list[str]:
    """The paths of `one` that it is about. An empty one is the whole object."""
    named = words(sla.element)
    found = [path for name in named for holder, path in contract.locate(name) if holder is one]
    # One about a table outside the contract is said once to be unchecked.
    outside = [name for name in named if not contract.locate(name)] if one is contract.schema[0] else []
    return list(dict.fromkeys([*found, *outside])) if named else [""]


def plan_levels(plan: Plan, now: datetime) -> None:
    planners: dict[str, Callable[[Plan, Sla, str, datetime], tuple[list[str], Judge]]] = {
        "latency": _latency,
        "throughput": _throughput,
        "completeness": _completeness,
    }
    for sla in plan.contract.slas:
        kind = service_levels.kind(sla)
        for path in () if kind in _NOT_OF_DATA else elements(plan.contract, plan.object, sla):
            try:
                if kind not in planners:
                    raise Blind("of the service levels, latency, throughput and completeness are tested")
                if path and path not in plan.object.fields:
                    raise Blind(f"`{path}` is not in the contract")
                needs, judge = planners[kind](plan, sla, path, now)
            except Blind as reason:
                plan.add_blind(sla.property, "service level", path, sla, reason)
            else:
                masked = any(one in plan.masked for one in (path, *words(sla.custom.get("arrivedAt"))))
                name = "lag" if kind == "latency" and sla.custom.get("arrivedAt") else kind
                plan.checks.append(Check(name, "sla-missed", "service level", path, sla.line, judge, needs, masked))


Judge = Callable[[], Iterable[Failure]]


def _time(plan: Plan, path: str) -> Value:
    if not path:
        raise Blind("it has no `element`. Name the property that holds each row's time")
    found = plan.value(path)
    if found.stored.kind == "null":
        return Value("timestamp", "null", found.stored, "true", "cast(null as bigint)", "null")
    if found.kind not in ("date", "timestamp"):
        raise Blind(f"`{path}` is not a date or timestamp")
    return found


def _newest(plan: Plan, found: Value, now: datetime) -> str:
    # Somewhere it is already tomorrow.
    limit = moments.micros(now) + (14 * 3600 * SECOND if found.kind == "date" else SKEW)
    value, literal = _compared(plan, found, limit)
    newest = f"max(case when {value} <= {literal} then {value} end)"
    plan.newest.append(newest if value == found.value else plan.sql.moment(newest, found.stored.kind))
    return plan.newest[-1]


def _compared(plan: Plan, found: Value, moment: int) -> tuple[str, str]:
    """A time and a moment in one form. A column's own form saves a conversion in every row."""
    kind = found.stored.kind
    if found.kind == "timestamp" and (kind == "timestamptz" or (kind == "timestamp" and not found.zone)):
        return found.raw, plan.sql.moment_literal(moments.moment_at(moment), kind)
    return found.value, str(moment)


def _latency(plan: Plan, sla: Sla, path: str, now: datetime) -> tuple[list[str], Judge]:
    amount = service_levels.amount(sla)
    if not amount or amount.measure != "seconds":
        raise Blind(f"`{service_levels.describe(sla)}` is not a length of time")
    found, query, stated = _time(plan, path), plan.query, service_levels.describe(sla)
    # A date says nothing of the hour, so it counts from the end of its day.
    limit, newest = round(amount.number * SECOND) + DAY * (found.kind == "date"), _newest(plan, found, now)
    if arrival := sla.custom.get("arrivedAt"):
        arrived = next((it for one, it in plan.contract.locate(str(arrival)) if one is plan.object), str(arrival))
        needs, judge = _lag(plan, sla, path, found, _time(plan, arrived), limit, now)
        return [*needs, newest], judge
    ahead = " > ".join(_compared(plan, found, moments.micros(now) + (DAY if found.kind == "date" else SKEW)))

    def judge_age() -> Iterable[Failure]:
        last, advice = query[newest], "Find out why nothing newer has arrived."
        if last is None:
            since = f" since {moments.written(plan.since)}" if plan.since else " up to now"
            if plan.since and plan.since > moments.micros(now) - limit:
                raise Blind(f"`--since` leaves out rows that {stated} would allow")
            yield Failure(f"{plan.label(path)} has no row{since}, and its latency is {stated}", advice)
        elif (age := moments.micros(now) - last) > limit:
            message = f"the newest {plan.label(path)} is {moments.duration(age)} old, and its latency is {stated}"
            yield Failure(message, advice, None, "error", f"{found.value} = {last}", found.shown)
        if count := query.count(ahead):
            message = f"{plan.label(path)} lies in the future in {plan.share(count)}"
            advice = "Such a row does not count as fresh. Check the producer's clock and time zone."
            yield Failure(message, advice, count, "warning", ahead, found.shown, name="future")

    return [newest, plan.sql.count(ahead)], judge_age


def _lag(
    plan: Plan, sla: Sla, path: str, sent: Value, arrived: Value, limit: int, now: datetime
) -> tuple[list[str], Judge]:
    """The percentile by nearest rank is within the limit if, and only if, enough rows are."""
    query, percentile = plan.query, service_levels.percentile(sla)
    # A row that has not arrived is as late as the time that has passed.
    lag = query.bind(f"coalesce({arrived.value}, {moments.micros(now)}) - {sent.value}")
    late = f"{lag} > {limit}"

    def judge() -> Iterable[Failure]:
        timed, count = query[f"count({lag})"], query.count(late)
        if query.rows and not timed:
            raise Blind(f"no row has a `{path}`")
        if timed - count < math.ceil(Fraction(str(percentile)) * timed / 100):
            message = (
                f"{plan.label(path)} took over {service_levels.describe(sla)} to arrive in {plan.share(count)}, "
                f"and percentile {percentile:g} allows {percent(1 - percentile / 100)}"
            )
            advice = f"The slowest took {moments.duration(query[f'max({lag})'])}. Find where they wait."
            shown = f"{sent.shown} || ' arrived ' || coalesce({arrived.shown}, 'never')"
            yield Failure(message, advice, count, "error", late, shown)

    return [f"count({lag})", f"max({lag})", plan.sql.count(late)], judge


def _throughput(plan: Plan, sla: Sla, path: str, now: datetime) -> tuple[list[str], Judge]:
    query, stated = plan.query, service_levels.describe(sla)
    parts = re.fullmatch(r"([\d,_]*\.?\d+) ?([a-z]*)(?: ?(?:/|per ) ?(.+))?", stated.lower())
    period = (
        parts and parts[3] and service_levels.amount(Sla("", parts[3] if parts[3][0].isdigit() else f"1 {parts[3]}"))
    )
    if (
        not parts
        or parts[2] not in _ROWS
        or (parts[3] and not (period and period.measure == "seconds" and period.number))
    ):
        raise Blind(f"`{stated}` is not a number of rows in a time, such as 500 rows/h")
    floor, advice = float(parts[1].replace(",", "")), "Find out whether the producer stopped, or rows were dropped."
    start, end = last_whole(period.number, now) if period else (0, 0)
    found = _time(plan, path) if path and period else None
    inside = f"{found.value} >= {start} and {found.value} < {end}" if found else "true"

    def judge() -> Iterable[Failure]:
        count = query.count(inside)
        if found and found.kind == "date" and end - start < DAY and query.rows >= floor:
            raise Blind(f"`{path}` is a date, which cannot show {stated}")
        if count >= floor:
            if period and not found:
                _time(plan, path)
            return
        if plan.window and (not found or (plan.since or 0) > start):
            plan.require_all_rows()
        if query.table.partial or (plan.since and plan.since > start):
            raise Blind(query.table.partial or f"`--since` cuts into its window, which starts {moments.written(start)}")
        during = f" from {moments.written(start).removesuffix(' UTC')} to {moments.written(end)}" if found else ""
        yield Failure(f"{plan.label()} has {plural(count, 'row')}{during}, and its floor is {stated}", advice)

    return [plan.sql.count(inside), *([_newest(plan, found, now)] if found else [])], judge


def last_whole(seconds: float, now: datetime) -> tuple[int, int]:
    """The start and the end of the last hour, day or other such period that is over, in UTC."""
    size, midnight = round(seconds * SECOND), now.replace(hour=0, minute=0, second=0, microsecond=0)
    if size == 365 * DAY:
        end = midnight.replace(month=1, day=1)
        return moments.micros(end.replace(year=end.year - 1)), moments.micros(end)
    if size == 365 * DAY // 12:
        end = midnight.replace(day=1)
        return moments.micros((end - timedelta(days=1)).replace(day=1)), moments.micros(end)
    origin = _MONDAY if size % (7 * DAY) == 0 else 0
    last = (moments.micros(now) - origin) // size * size + origin
    return last - size, last


def _completeness(plan: Plan, sla: Sla, path: str, now: datetime) -> tuple[list[str], Judge]:
    amount, query, properties = service_levels.amount(sla), plan.query, plan.object.properties
    if not amount or amount.measure or amount.number > 100:
        raise Blind(f"`{service_levels.describe(sla)}` is not a percentage")
    is_share = amount.number <= 1 and not sla.unit and "%" not in str(sla.value)
    least = Fraction(str(amount.number)) / (1 if is_share else 100)
    paths = [path] if path else [one.column for one in [it for it in properties if not it.nullable] or properties]
    absent = " or ".join("true" if one in plan.lacking else plan.value(one, compared=False).absent for one in paths)

    def judge() -> Iterable[Failure]:
        count = query.count(absent or "false")
        if not query.rows:
            raise Blind("there are no rows")
        if 1 - Fraction(count, query.rows) < least:
            what = "is null" if path else "lacks a value"
            message = f"{plan.label(path)} {what} in {plan.share(count)}, and must be {percent(float(least))} complete"
            yield Failure(message, "Find out where the values are lost.", count, "error", absent)

    return [plan.sql.count(absent or "false")], judge
