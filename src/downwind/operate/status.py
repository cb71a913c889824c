"""How each contract is doing, and what is spoilt downstream of each root cause."""

from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from statistics import mean, median
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.assets import Asset
from downwind.operate import troubles
from downwind.operate.drift import Drift, drift
from downwind.operate.estate import Estate, is_lasting
from downwind.operate.troubles import STATES, State, Tested, Trouble
from downwind.store.database import Store
from downwind.store.runs import Run

CLEAN_DAYS = 14
_MONTH = timedelta(days=30)
_TREND_RUNS = 12


class ContractHealth(Struct, frozen=True):
    """How one schema object has done in its tests."""

    tested: Tested
    #: `overdue`: its last test passed, but the tests have stopped. `blind`: some check could not be run.
    state: Literal["passing", "failing", "blind", "overdue", "untested"]
    trend: Literal["better", "worse", "steady", ""]
    #: The violation rates of the last runs, oldest first.
    rates: list[float]
    #: Of the last 30 days.
    runs: int
    failed_runs: int
    #: From the first to the last of the clean runs that end its history.
    clean_days: float
    #: It is in shadow mode, and all of its contract has been clean for long enough.
    ready: bool = False


class Cause(Struct, frozen=True):
    """An asset whose trouble nothing upstream explains."""

    asset: str
    troubles: list[Trouble]
    #: The most critical first, each with what this makes of it.
    affected: list[tuple[Asset, State]]
    #: The troubles downstream that it explains.
    symptoms: list[Trouble]

    @property
    def state(self) -> State:
        return min((one.state for one in self.troubles), key=STATES.index)

    @property
    def since(self) -> datetime:
        return min(one.since for one in self.troubles)


class Status(Struct, frozen=True):
    at: datetime
    health: list[ContractHealth]
    causes: list[Cause]
    drift: list[Drift] = []

    @property
    def troubles(self) -> list[Trouble]:
        return list(dict.fromkeys(one for cause in self.causes for one in (*cause.troubles, *cause.symptoms)))

    @property
    def ok(self) -> bool:
        """Nothing is wrong but in shadow mode, or under a waiver."""
        is_excused = all(one.shadow or one.is_waived for one in self.troubles)
        return is_excused and not any(one.breaks for one in self.drift)

    def states(self) -> dict[str, dict[State, list[str]]]:
        """For each asset that is not well: its states, the gravest first, each with the assets that cause it."""
        found: dict[str, dict[State, list[str]]] = {}
        for state in STATES:
            for cause in self.causes:
                own = [one.ref.asset for one in (*cause.troubles, *cause.symptoms) if one.state == state]
                for asset_id in dict.fromkeys((*own, *(asset.id for asset, how in cause.affected if how == state))):
                    found.setdefault(asset_id, {}).setdefault(state, []).append(cause.asset)
        return found


def status(store: Store, estate: Estate, now: datetime, clean_days: int = CLEAN_DAYS) -> Status:
    objects = troubles.tested(store, estate, now)
    found = troubles.troubles(store, estate, objects)
    health = [_health(one, now, any(t.outcome and t.ref.asset == one.asset for t in found)) for one in objects]
    unready = {
        one.tested.contract
        for one in health
        if one.tested.blocking or one.state != "passing" or one.clean_days < clean_days or _is_edited(one.tested)
    }
    ready = [replace(one, ready=one.tested.contract not in unready) for one in health]
    return Status(now, ready, _causes(estate, found), drift(estate))


def _is_edited(one: Tested) -> bool:
    return one.cover is not None and one.runs[0].version != one.cover.contract.version


def _is_clean(run: Run) -> bool:
    """No rows prove nothing, and nor does a check that was not run."""
    return run.ok and run.rows > 0 and all(one.verdict != "blind" for one in run.outcomes)


def _health(one: Tested, now: datetime, has_trouble: bool) -> ContractHealth:
    if not one.runs:
        return ContractHealth(one, "untested", "", [], 0, 0, 0)
    last, recent = one.runs[0], one.runs[:_TREND_RUNS]
    gaps = [later.at - earlier.at for later, earlier in pairwise(recent)]
    usual = timedelta(seconds=median(gap.total_seconds() for gap in gaps)) if gaps else timedelta(days=1)
    is_overdue = now - last.at > max(3 * usual, timedelta(days=3))
    is_blind = any(outcome.verdict == "blind" for outcome in last.outcomes)
    month = [run for run in one.runs if run.at >= now - _MONTH]
    clean = list(takewhile(_is_clean, one.runs))
    return ContractHealth(
        one,
        "failing"
        if not last.ok or (is_blind and has_trouble)
        else "overdue"
        if is_overdue
        else "blind"
        if is_blind
        else "passing",
        _trend(recent),
        [run.violation_rate for run in reversed(recent)],
        len(month),
        sum(not run.ok for run in month),
        (last.at - clean[-1].at) / timedelta(days=1) if clean else 0,
    )


def _trend(runs: list[Run]) -> Literal["better", "worse", "steady", ""]:
    """The last run against those before it: by the share of rows, and where that is level, by whether it passed."""
    if len(runs) < 2:
        return ""
    now, then = runs[0].violation_rate, mean(run.violation_rate for run in runs[1:])
    if abs(now - then) > 0.1 * max(now, then):
        return "worse" if now > then else "better"
    return "steady" if runs[0].ok == runs[1].ok else "better" if runs[0].ok else "worse"


def _causes(estate: Estate, found: list[Trouble]) -> list[Cause]:
    graph = estate.graph
    spoils = {ref: troubles.reach(graph, ref) for ref in {one.ref for one in found}}

    def leads_to(cause: Trouble, effect: Trouble) -> bool:
        return troubles.leads_to(cause, effect, spoils[cause.ref]) and troubles.explains(estate, cause, effect)

    # In a cycle each explains the other, and the one that began first is the cause.
    follows = {
        effect: [
            cause
            for cause in found
            if leads_to(cause, effect)
            and not (leads_to(effect, cause) and (effect.began, effect.ref) < (cause.began, cause.ref))
        ]
        for effect in found
    }
    roots: dict[str, list[Trouble]] = {}
    for one in found:
        if not follows[one]:
            roots.setdefault(one.ref.asset, []).append(one)
    causes = []
    for asset_id, own in roots.items():
        explained = list(own)
        for cause in explained:
            explained += [one for one in found if cause in follows[one] and one not in explained]
        states: dict[str, State] = {}
        for one in sorted(explained, key=lambda one: STATES.index(one.state)):
            # What has only failed to build is as old as its last build.
            now: dict[str, State] = {
                other: "stale" if one.state == "failed" and set(hows.values()) == {"build"} else one.state
                for other, hows in spoils[one.ref].items()
            }
            states |= {other: state for other, state in now.items() if other not in states and other != asset_id}
        assets = [asset for other in states if is_lasting(other) and (asset := graph.asset(other))]
        assets.sort(key=lambda asset: -estate.criticality(asset).weight)
        causes.append(Cause(asset_id, own, [(asset, states[asset.id]) for asset in assets], explained[len(own) :]))
    return sorted(causes, key=lambda cause: (STATES.index(cause.state), -len(cause.affected), cause.asset))
