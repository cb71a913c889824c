"""Tests one contract: finds each schema object's table, plans its checks, and reports what they found."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from downwind.contracts.model import Contract, SchemaObject
from downwind.contracts.values import domain_of
from downwind.contracts.waivers import Waiver
from downwind.engines.connect import Limits
from downwind.engines.table import Engine, Table, Wanted
from downwind.estate.classes import Classes
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Finding, Report, in_order
from downwind.model.place import BlindSpot
from downwind.model.text import plural, some_of
from downwind.quality.checks import keys, levels, library, retention, sql_rules, structure, topics, verdicts, window
from downwind.quality.checks.check import Check, Plan, Scope
from downwind.quality.checks.query import Blind, Query
from downwind.quality.checks.reading import Reader
from downwind.repo import clock
from downwind.store import runs


@dataclass(frozen=True, slots=True)
class DataSelection:
    """Where the data is, and how much of it to read."""

    #: A path, a URL, a DataFrame, or DataFrames by name. None for one of the contract's servers.
    data: Any = None
    server: str | None = None
    #: A SparkSession, a master or an sc:// URL.
    spark: Any = None
    #: The schema object, where not all are meant.
    object: str | None = None
    since: str | None = None
    partition: dict[str, str] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    #: Other contracts are tested on the same data, so a file must be named after its table.
    shared: bool = False


#: For each schema object's name, those of the tables that it is copied to.
Copies = dict[str, list[str]]


class Result(NamedTuple):
    report: Report
    #: One for each schema object.
    runs: list[runs.Run]
    #: What was passed over or assumed.
    notes: list[str]
    contract: Contract
    #: Each file, sheet, table or topic.
    read: list[str]


class _Tables:
    """Opens each table once."""

    def __init__(
        self, engine: Engine, contract: Contract, tested: Sequence[SchemaObject], source: DataSelection, copies: Copies
    ) -> None:
        self.engine, self._contract, self._tested, self._source, self._copies = engine, contract, tested, source, copies
        self.opened: dict[tuple[str, bool], Table | None] = {}

    def plan(self, one: SchemaObject, partition: dict[str, str]) -> Plan | None:
        if (key := (one.name, bool(partition))) not in self.opened:
            self.opened[key] = self._open(one, partition)
        if (table := self.opened[key]) is None:
            return None
        query = Query(self.engine, table)
        reader = Reader(query.sql, query.bind, self._contract.api_version.lstrip("v").startswith("3.0"), table.record)
        plan = Plan(self._contract, one, query, reader)
        structure.plan_structure(plan)
        return plan

    def _open(self, one: SchemaObject, partition: dict[str, str]) -> Table | None:
        """In a warehouse, a table that has the producer's name may be a model, so a copy comes first."""
        alone = one in self._tested and len({it.asset_name for it in self._tested}) == 1 and not self._source.shared
        kinds: dict[str, str] = {it.column: domain_of(it).kind for it in one.properties}
        own = Wanted(tuple(dict.fromkeys((one.asset_name, one.name))), kinds, alone, partition)
        copy = Wanted(tuple(self._copies.get(one.name, ())), kinds, False, partition)
        for wanted in (own, copy) if self._source.data is None else (copy, own):
            if wanted.names and (table := self.engine.table(wanted)):
                return _as_copy(table, one) if wanted is copy else table
        return None

    def whole(self, one: SchemaObject) -> Plan:
        if (plan := self.plan(one, {})) is None:
            raise Blind(f"`{one.asset_name}` is not in {self.engine.name}")
        return plan


def _as_copy(table: Table, one: SchemaObject) -> Table:
    """Loaders add columns such as `_fivetran_synced`, which are no fault of the producer's."""
    added = [it for it in table.columns if it.name.startswith("_") and not one.path_of(it.name)]
    note = f"`{one.asset_name}` is tested on its copy `{table.name}`"
    note += f", whose {some_of([f'`{it.name}`' for it in added])} is skipped" * bool(added)
    table.notes.append(note)
    return dataclasses.replace(table, columns=[it for it in table.columns if it not in added])


def test_on(
    engine: Engine,
    contract: Contract,
    source: DataSelection,
    waivers: Sequence[Waiver] = (),
    *,
    strict: bool = False,
    classes: Classes | None = None,
    copies: Copies | None = None,
) -> Result:
    now, tested = clock.now(), _chosen(contract, source.object)
    tables = _Tables(engine, contract, tested, source, copies or {})
    plans = [tables.plan(one, source.partition) for one in tested]
    found = [plan for plan in plans if plan]
    if engine.single and not found and source.shared:
        raise DownwindError(f"{engine.name} is one table, and is not named after {tested[0].name}.")
    if engine.single and not found:
        raise DownwindError(
            f"{engine.name} is one table, and the contract has {', '.join(one.name for one in tested)}. "
            "Say which with `--object`, or give a folder with a file for each."
        )
    notes = _narrow(found, source, now)
    for each in found:
        _plan_across_rows(each, tables, now)
        if classes:
            retention.plan_retention(each, classes, now)
    if any(True for plan in found for _ in sql_rules.sql_rules(plan.object)):
        engine.confine()
    findings: list[Finding] = []
    spots: list[BlindSpot] = []
    done = []
    limits = [f"{name}={value}" for name, value in source.partition.items()]
    for one, plan in zip(tested, plans, strict=True):
        if plan is None and engine.single:
            spots.append(BlindSpot(contract.at(one), f"`{one.name}` is not tested, since {engine.name} is one table"))
        elif plan and (reason := topics.unseparated(plan)):
            spots.append(BlindSpot(contract.at(one), reason))
        else:
            own = verdicts.judge(plan, now, waivers) if plan else _missing(engine, contract, one, now, waivers)
            findings += own.findings
            spots += own.blind_spots
            since = (plan and plan.window) or (source.since if source.since != window.ALL else "")
            done.append(
                replace(own.run, source=engine.name, filter=", ".join(limits + [f"since {since}"] * bool(since)))
            )
    spots += [] if source.object else topics.leftovers(found)
    for table in filter(None, tables.opened.values()):
        notes += [f"{table.name} is read from {some_of(table.parts)}"] * (table.parts not in ([], [table.name]))
        notes += table.notes
    notes += [
        f"`{run.object}` has no rows, which only a `throughput` service level would fail"
        for run in done
        if run.ok and not run.rows
    ]
    read = [part for table in tables.opened.values() if table for part in table.parts or [table.name]]
    blind = tuple(dict.fromkeys(spots))
    report = Report(in_order(findings), blind, blind, blind if strict else (), subject=subject(done, engine.name))
    return Result(report, done, list(dict.fromkeys(notes)), contract, list(dict.fromkeys(read)))


def _plan_across_rows(plan: Plan, tables: _Tables, now: datetime) -> None:
    """These come after the filters, which their subqueries hold."""
    library.plan_rules(plan, Scope(present=plan.readable), plan.reader, None, None)
    keys.plan_keys(plan)
    keys.plan_relationships(plan, tables.whole)
    sql_rules.plan_sql_rules(plan, tables.whole)
    levels.plan_levels(plan, now)


def _chosen(contract: Contract, name: str | None) -> list[SchemaObject]:
    found = [
        one for one in contract.schema if name is None or name.lower() in (one.name.lower(), one.asset_name.lower())
    ]
    if not found:
        names = [one.name for one in contract.schema]
        advice = did_you_mean(name or "", names) or f" It has {', '.join(names)}."
        raise DownwindError(f"The contract has no object `{name}`.{advice}")
    return found


def _narrow(plans: list[Plan], source: DataSelection, now: datetime) -> list[str]:
    since = window.parse_since(source.since, now) if source.since and source.since != window.ALL else None
    applied: set[str] = set()
    whole: list[str] = []
    notes: list[str] = []
    for plan in plans:
        applied |= window.apply_partition(
            plan.query, plan.reader, plan.values, source.partition | topics.event_type(plan)
        )
        notes += window.apply_start(plan)
        if plan.query.engine.billed and not (source.since or source.partition):
            notes.append(window.apply_recent(plan, now))
        whole += [plan.object.name] if since and not window.apply_since(plan, since) else []
    known = [name for plan in plans for name in (*plan.values, *(one.name for one in plan.query.table.columns))]
    if plans:
        window.require_applied(source.partition, applied, known)
    if since and plans and len(whole) == len(plans):
        lacks = f"`{since.column}` is not one.{did_you_mean(since.column, known)}" if since.column else "it has none."
        raise DownwindError(f"`--since` needs a date or a timestamp of the contract, and {lacks}")
    return notes + [f"`{name}` has no time for `--since`, and is read whole" for name in whole]


def _missing(
    engine: Engine, contract: Contract, one: SchemaObject, now: datetime, waivers: Sequence[Waiver]
) -> verdicts.Verdicts:
    if engine.hides_tables:
        near = did_you_mean(one.asset_name.rpartition(".")[2].lower(), [name.lower() for name in engine.names()])
        raise DownwindError(f"`{one.asset_name}` is not in {engine.name}, or this user has no access to it.{near}")
    advice = did_you_mean(one.asset_name, engine.names()).strip() or "Make it, or correct its `physicalName`."
    message, asset = f"`{one.asset_name}` is not in {engine.name}", f"contract:{one.asset_name}"
    check = Check("present", "data-missing", "schema", "", one.line, list)
    finding = Finding(check.rule, "error", message, advice, asset, contract.at(one), check=check.name)
    finding, outcome = verdicts.enforced(finding, check, contract, waivers, now.date())
    return verdicts.Verdicts([finding], [], replace(verdicts.empty_run(contract, one, now), outcomes=(outcome,)))


def subject(done: Sequence[runs.Run], name: str) -> str:
    outcomes = [one for run in done for one in run.outcomes]
    ran = sum(one.verdict != "blind" for one in outcomes)
    checks = plural(ran, "check") if ran == len(outcomes) else f"{ran:,} of {plural(len(outcomes), 'check')}"
    return f"{plural(sum(run.rows for run in done), 'row')} of {name} ({checks})"
