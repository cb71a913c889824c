"""Limits the rows that are read: to a partition, and to those since a time."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from downwind.contracts import service_levels
from downwind.contracts.model import Contract, Property, SchemaObject, Sla
from downwind.contracts.values import Domain
from downwind.engines.table import JSON
from downwind.model.errors import DownwindError, did_you_mean
from downwind.quality.checks import moments
from downwind.quality.checks.check import Check, Failure, Plan
from downwind.quality.checks.levels import elements
from downwind.quality.checks.query import Blind, Query
from downwind.quality.checks.reading import Reader, Value
from downwind.quality.checks.structure import find_column

ALL = "all"
#: What is read by default where scans are billed.
_RECENT_DAYS = 7


class Since(NamedTuple):
    moment: datetime
    #: Empty for the one that the contract shows.
    column: str = ""


def parse_since(text: str, now: datetime) -> Since:
    """`[COLUMN=]WHEN`"""
    column, _, when = (part.strip() for part in text.rpartition("="))
    try:
        if re.match(r"\d{4}-\d\d", when):
            moment = datetime.fromisoformat(when.upper())
            return Since(moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC), column)
        if (amount := service_levels.amount(Sla("", when))) and amount.measure == "seconds":
            return Since(now - timedelta(seconds=amount.number), column)
    except (ValueError, OverflowError):
        pass
    raise DownwindError(
        f"`--since {text}` is not a time. Give a length such as 7d or 12h, a date, an RFC 3339 time, or all."
    )


def parse_partition(pairs: tuple[str, ...]) -> dict[str, str]:
    if odd := next((pair for pair in pairs if not pair.partition("=")[0] or "=" not in pair), None):
        raise DownwindError(f"`--partition {odd}` is not NAME=VALUE. Give one such as day=2030-01-31.")
    found = dict(pair.partition("=")[::2] for pair in pairs)
    if len(found) < len(set(pairs)):
        raise DownwindError("`--partition` gives one name two values. Test one partition at a time.")
    return found


def time_paths(contract: Contract, one: SchemaObject, plan: Plan) -> list[str]:
    """The properties that may hold a row's time. There is only one if the contract shows which."""
    times = [path for path, found in plan.values.items() if found.kind in ("date", "timestamp") and path in one.fields]
    timed = [sla for sla in contract.slas if service_levels.kind(sla) in ("latency", "throughput")]
    shown = [path for sla in timed for path in elements(contract, one, sla)]
    shown += [
        path for path in times if "holdsFrom" in one.fields[path].custom or one.fields[path].extra.get("partitioned")
    ]
    return [path for path in shown if path in times][:1] or times


def keep_since(query: Query, found: Value, moment: datetime) -> None:
    """A row with no time is kept, since nothing shows that it is old."""
    kind = found.stored.kind
    if found.unreadable:
        return
    if found.kind == "date":
        moment = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if kind in ("date", "timestamp", "timestamptz"):
        local = moment.astimezone(moments.zone_of(found.zone)) if kind == "timestamp" else moment
        query.filters.append(f"{found.raw} >= {query.sql.moment_literal(local, kind)} or {found.raw} is null")
    else:
        query.filters.append(f"coalesce({found.value} >= {moments.micros(moment)}, true)")


def apply_start(plan: Plan) -> Iterator[str]:
    """Leaves out the rows from before the contract holds, and says so."""
    for path, field in plan.object.fields.items():
        if (start := field.custom.get("holdsFrom")) and path in plan.values:
            if plan.values[path].kind not in ("date", "timestamp"):
                raise DownwindError(
                    f"{plan.contract.at(field, 'holdsFrom')}: `holdsFrom` is for a date or a timestamp."
                )
            keep_since(plan.query, plan.values[path], moments.moment_at(moments.literal(start, "timestamp", "")))
            yield f"the contract holds from {start}, so rows with an earlier {plan.label(path)} are left out"


def apply_since(plan: Plan, since: Since) -> bool:
    """Whether the table has a time to go by."""
    one = plan.object
    paths = time_paths(plan.contract, one, plan)
    if since.column:
        path = one.path_of(since.column) or ""
        paths = [path] if path in plan.values and plan.values[path].kind in ("date", "timestamp") else []
    if len(paths) > 1:
        raise DownwindError(
            f"`--since` could go by {' or '.join(f'`{path}`' for path in paths)} in `{one.name}`. "
            f"Say which, as in `--since {paths[0]}=7d`."
        )
    if paths:
        keep_since(plan.query, plan.values[paths[0]], since.moment)
        plan.since = moments.micros(since.moment)
    return bool(paths)


def apply_recent(plan: Plan, now: datetime) -> str:
    """Where scans are billed, only the newest partitions are read. Returns a note that says so."""
    engine, fields = plan.sql.name, plan.object.fields
    marked = sorted((it for it in plan.values if it in fields and fields[it].extra.get("partitioned")),
                    key=lambda it: str(fields[it].extra.get("partitionKeyPosition")))  # fmt: skip
    path = next((it for it in marked if plan.values[it].stored.kind in ("date", "timestamp", "timestamptz")), None)
    if path is None or plan.values[path].unreadable:
        return (
            f"{engine} bills what it scans, and {plan.label()} is read whole: none of its times is `partitioned: true`"
        )
    # A latency needs rows as old as itself.
    latencies = (service_levels.amount(one) for one in plan.contract.slas if service_levels.kind(one) == "latency")
    days = max(
        [
            _RECENT_DAYS,
            *(min(int(it.number // 86_400) + 2, 36_500) for it in latencies if it and it.measure == "seconds"),
        ]
    )
    start = (now - timedelta(days=days)).replace(hour=0, minute=0, second=0, microsecond=0)
    keep_since(plan.query, plan.values[path], start)
    plan.since, plan.window = moments.micros(start), f"{days}d"

    def judge() -> Iterable[Failure]:
        if not plan.query.rows:
            plan.require_all_rows()
        return ()

    plan.checks.append(Check("rows", "", "schema", "", fields[path].line, judge))
    tested = f"only the last {days} days of {plan.label(path)} are tested"
    return f"{engine} bills what it scans, so {tested}. `--since all` reads all"


def apply_partition(query: Query, reader: Reader, values: dict[str, Value], partition: dict[str, str]) -> set[str]:
    """Returns the names that the table has. One need not be in the contract."""
    sql, table, applied = query.sql, query.table, set()
    for name, wanted in partition.items():
        found, column = values.get(name), find_column(table.columns, name)
        if found is None and column:
            found = reader.read(column.sql, column.stored, Domain(Property(name)))
        elif found is None and table.record:
            record = f"case when not {table.malformed} then {table.record} end"
            text = sql.json_string(sql.json_members(record, [name], None)[0])
            found = Value("string", text, JSON, "", text, text)
            if not query.fetch(query.select(["1"], f"{text} is not null", filtered=False) + " limit 1"):
                continue
        if found is None or found.unreadable:
            continue
        try:
            is_plain = found.stored.kind == "date" and re.fullmatch(r"\d{4}-\d\d-\d\d", wanted)
            query.filters.append(f"{found.raw} = date '{wanted}'" if is_plain else reader.among(found, [wanted]))
        except Blind as reason:
            raise DownwindError(f"`--partition {name}={wanted}` cannot be used: {reason}.") from None
        applied.add(name)
    return applied


def require_applied(partition: dict[str, str], applied: set[str], known: list[str]) -> None:
    for name in partition.keys() - applied:
        raise DownwindError(f"`--partition` names `{name}`, which the data does not have.{did_you_mean(name, known)}")
