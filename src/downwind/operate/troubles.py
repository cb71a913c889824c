"""What is wrong now, by our tests, other tools' results and open incidents, and which of it follows from which."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from downwind.contracts import service_levels
from downwind.contracts.model import Cover
from downwind.contracts.waivers import is_ending
from downwind.gate.contracts import reads
from downwind.gate.contracts.covers import UNBOUND
from downwind.link.graph import Graph
from downwind.link.observed import ObservedGraph
from downwind.link.questions import walks
from downwind.model.assets import HOWS, How, Ref, within
from downwind.model.formats.evidence import RUN_TIME, Node, Result
from downwind.operate.estate import Estate
from downwind.sources.runtime.linking import identify
from downwind.sql.templates import refs
from downwind.store import evidence, incidents, runs
from downwind.store.database import Store
from downwind.store.runs import Clause, Outcome, Run

State = Literal["unsafe", "failed", "stale"]
#: The gravest first.
STATES: tuple[State, ...] = ("unsafe", "failed", "stale")
_KEPT = timedelta(days=90)
_DAY = timedelta(days=1)


class Trouble(Struct, frozen=True, kw_only=True):
    ref: Ref
    state: State
    clause: Clause | None
    message: str
    #: The first failure since it last held.
    since: datetime
    last_good: datetime | None = None
    #: The time of the newest row, for what is stale.
    newest: datetime | None = None
    #: Where it was one of our tests.
    outcome: Outcome | None = None
    #: Its contract is in shadow mode.
    shadow: bool = False
    incident: int = 0
    #: The contract whose test it is.
    contract: str = ""

    @property
    def is_waived(self) -> bool:
        return bool(self.outcome and self.outcome.waived)

    @property
    def began(self) -> datetime:
        """When the data stopped, which may be long before a test saw it."""
        return min(self.newest or self.since, self.since)


class Tested(Struct, frozen=True):
    """One schema object. It has no cover where only the store knows its contract."""

    contract: str
    object: str
    asset: str
    cover: Cover | None
    #: Newest first.
    runs: list[Run]
    last_good: Run | None

    @property
    def blocking(self) -> bool:
        return self.cover.contract.blocking if self.cover else self.runs[0].blocking


def tested(store: Store, estate: Estate, now: datetime) -> list[Tested]:
    known: dict[tuple[str, str], Cover | None] = {
        (c.contract.id or c.contract.path, c.object.name): c for c in estate.covers
    }
    found = []
    with store.read(runs.RUNS):
        latest = {(run.contract, run.object): run for run in runs.latest(store)}
        for key in sorted({*known, *latest}):
            cover, last = known.get(key), latest.get(key)
            if (last and last.contract in estate.contract_ids and not cover) or (
                cover and cover.contract.foreign and not last
            ):
                continue
            history = runs.history(store, *key, since=now - _KEPT) or [last] if last else []
            good = next(iter(runs.history(store, *key, ok=True, limit=1)), None) if last else None
            asset = cover.asset if cover else named_asset(estate.graph, last.asset or last.object) if last else ""
            found.append(Tested(*key, asset, cover, history, good))
    return found


def named_asset(graph: Graph, name: str) -> str:
    alike = [asset_id for asset_id in graph.asset_ids if is_ending(name, asset_id)]
    return alike[0] if len(alike) == 1 else UNBOUND + name


def troubles(store: Store, estate: Estate, objects: list[Tested]) -> list[Trouble]:
    found = [trouble for one in objects for trouble in _failing(estate.graph, one)]
    for history in evidence.results(store):
        found += _from_results(estate, history) if not history[-1].ok else ()
    for one in incidents.incidents(store, only_open=True):
        if one.unsafe:
            message = f"incident {one.id} marks it unsafe" + (f": {one.summary}" if one.summary else "")
            ref = Ref(one.asset, one.field)
            found.append(
                Trouble(ref=ref, state="unsafe", clause=None, message=message, since=one.opened_at, incident=one.id)
            )
    return found


def _failing(graph: Graph, one: Tested) -> Iterator[Trouble]:
    """A check that could not be run has not recovered."""
    for key in (
        dict.fromkeys((o.check, o.field) for o in one.runs[0].outcomes if o.verdict in ("failed", "blind"))
        if one.runs
        else ()
    ):
        streak: list[tuple[Run, Outcome]] = []
        last_good = None
        for run in one.runs:
            own = [outcome for outcome in run.outcomes if (outcome.check, outcome.field) == key]
            if failed := [outcome for outcome in own if outcome.verdict == "failed"]:
                streak.append((run, failed[0]))
            elif not own or any(outcome.verdict != "blind" for outcome in own):
                last_good = run.at
                break
        if streak:
            run, outcome = streak[0]
            is_late = outcome.clause == "service level" and outcome.check.startswith(("latency", "lag", "throughput"))
            is_field = not is_late and outcome.field and not outcome.field.startswith("slaProperties")
            yield Trouble(
                ref=reads.ref_of(graph, one.asset, outcome.field)
                if is_field and "," not in outcome.field
                else Ref(one.asset),
                state="stale" if is_late else "failed",
                clause=outcome.clause,
                message=outcome.message or f"`{outcome.check}` fails",
                since=streak[-1][0].at,
                last_good=last_good or (one.last_good.at if one.last_good else None),
                newest=run.newest if is_late else None,
                outcome=outcome,
                shadow=not one.blocking,
                contract=one.contract,
            )


def _from_results(estate: Estate, history: list[Result]) -> Iterator[Trouble]:
    """What a failed build leaves is as old as its last good one."""
    bad = list(takewhile(lambda one: not one.ok, reversed(history)))
    last, good = bad[0], next((one.at for one in history if one.ok), None)
    for asset_id in assets_of(estate.graph, last.about):
        own = estate.covers_of(asset_id)
        is_test = last.kind == "test"
        yield Trouble(
            ref=reads.ref_of(estate.graph, asset_id, last.field),
            state="failed" if is_test else "stale",
            clause="semantics" if is_test else "service level",
            message=last.detail + (f": the newest row is from {last.newest:%Y-%m-%d %H:%M} UTC" if last.newest else ""),
            since=bad[-1].at,
            last_good=good,
            newest=last.newest or (good if last.kind == "build" else None),
            shadow=bool(own) and not any(cover.contract.blocking for cover in own),
        )


def assets_of(graph: ObservedGraph, node: Node) -> list[str]:
    """What another tool's result is about. For a job, that is all that it makes."""
    if node.is_job:
        paths = {path for path, seen in graph.seen.items() if seen.who == node.name}
        edges = (edge for index in graph.observed for edge in graph.usage(graph.summaries[index]).edges)
        start = f"{node.namespace.rpartition('://')[2]}/"
        own = (e for e in edges if e.at.repo == RUN_TIME and e.at.path in paths and e.at.path.startswith(start))
        # A job that only reads makes nothing that could be stale.
        return sorted({edge.target.asset for edge in own} - {identify(node).id})
    if node.namespace == "dbt":
        kind, package, name, more = (*node.name.split("."), "", "", "")[:4]
        if kind == "source":
            written = refs.source_name(name, more)
            bindings = (use for summary in graph.summaries for use in graph.usage(summary).bindings)
            found = next((use.asset for use in bindings if use.written == written), None) or graph.meant((name, more))
        else:
            found = graph.meant((f"ref {refs.word(package)} {refs.word(f'{name}_{more}' if more else name)}",))
        return [found or f"dbt:{node.name.partition('.')[2]}"]
    dataset = identify(node)
    return [(dataset.parts and graph.meant(dataset.parts)) or dataset.id]


#: For each asset, its fields that are spoilt, and how. An empty name is all of them.
Spoilt = dict[str, dict[str, How]]


def reach(graph: Graph, start: Ref) -> Spoilt:
    found: Spoilt = {}
    for one in walks.harmed(graph, start):
        hops = sorted(one.hops, key=lambda hop: -HOWS.index(hop.how))
        found[one.asset.id] = {hop.ref.field: hop.how for hop in hops if hop.edge.use != "named" or hop.how == one.how}
    return found


def how_reached(ref: Ref, spoilt: Spoilt) -> How | None:
    own = spoilt.get(ref.asset, {})
    hows = (how for field, how in own.items() if within(ref.field, field) or within(field, ref.field))
    return min(hows, key=HOWS.index, default=None)


def leads_to(cause: Trouble, effect: Trouble, spoilt: Spoilt) -> bool:
    """Whether lineage lets one trouble bring about another. That both began at once is no reason.

    A field's values go wrong through the values that flow into it. Rows that are missing or too many upstream
    account only for a check of all rows, and a draft's failure is too weak to account even for that.
    """
    how = how_reached(effect.ref, spoilt) if cause.ref.asset != effect.ref.asset else None
    if how is None or effect.state == "stale":
        return how is not None
    if effect.ref.field:
        return how == "value" and bool(cause.ref.field)
    return how == "value" or effect.shadow or not cause.shadow


def explains(estate: Estate, cause: Trouble, effect: Trouble) -> bool:
    """Whether a trouble upstream began when it would have had to. One that began long before did no harm till now."""
    if "unsafe" in (cause.state, effect.state):
        return False
    if effect.state == "stale":
        slack = allowed_delay(estate, effect.ref.asset)
        could_stop = cause.state == "stale" or cause.clause == "schema"
        start = (
            cause.began if cause.state == "stale" else max(cause.last_good or cause.since - _DAY, cause.since - _DAY)
        )
        return could_stop and effect.began - slack - _DAY <= cause.began and start <= effect.began + slack
    recent = effect.last_good is None or cause.since >= effect.last_good - _DAY
    return cause.state == "failed" and recent and (cause.last_good or cause.since - _DAY) <= effect.since


def allowed_delay(estate: Estate, asset_id: str) -> timedelta:
    """How far an asset may lag, by its contracts. Without one we take it to be built daily."""
    slas = (sla for cover in estate.covers_of(asset_id) for sla in cover.contract.slas)
    amounts = (service_levels.amount(sla) for sla in slas if service_levels.kind(sla) in ("latency", "frequency"))
    seconds = [min(one.number, 1e9) for one in amounts if one and one.measure == "seconds"]
    return timedelta(seconds=max(seconds)) if seconds else _DAY
