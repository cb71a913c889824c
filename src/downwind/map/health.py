"""What is failing, how the tests have gone, and what is on record."""

from downwind.contracts.waivers import is_ending
from downwind.map.contracts import Json
from downwind.map.places import Places
from downwind.operate.log import Entry
from downwind.operate.status import Cause, ContractHealth, Status
from downwind.operate.troubles import State

_MOST_RUNS = 200
_DOUBTS = ("overdue", "blind")


def cause_json(cause: Cause, numbers: dict[str, int]) -> Json:
    """Its asset has no number when only the store knows it."""
    return {
        "asset": numbers.get(cause.asset),
        "id": cause.asset,
        "state": cause.state,
        "since": cause.since.isoformat(),
        "shadow": all(one.shadow for one in cause.troubles),
        "waived": all(one.is_waived for one in cause.troubles),
        "troubles": [(one.ref.field, one.message) for one in cause.troubles],
        "affected": [numbers[asset.id] for asset, _ in cause.affected if asset.id in numbers],
    }


def states_json(status: Status, asset_id: str, states: dict[State, list[str]]) -> Json:
    """All the states that `status` gives an asset, the gravest first, and what softens the first."""
    doubts = [one.state for one in status.health if one.tested.asset == asset_id and one.state in _DOUBTS]
    if not states:
        return {"doubts": doubts}
    state, causes = next(iter(states.items()))
    behind = [one for cause in status.causes if cause.asset in causes for one in (*cause.troubles, *cause.symptoms)]
    own = [one for one in behind if one.ref.asset == asset_id and one.state == state]
    waived = all(one.is_waived for one in own or behind)
    return {"state": state, "states": list(states), "spoilt": not own, "waived": waived, "doubts": doubts}


def doubts_json(status: Status, numbers: dict[str, int]) -> list[Json]:
    """The contracts that do not fail, and are not known to hold either."""
    return [
        {"asset": numbers.get(one.tested.asset), "contract": one.tested.contract, "doubt": one.state}
        | {"last": one.tested.runs[0].at.isoformat()}
        for one in status.health
        if one.state in _DOUBTS
    ]


def progress_json(one: ContractHealth) -> Json:
    """Runs are oldest first, each as its time, its rate, its rows and how many checks failed."""
    runs = one.tested.runs[:_MOST_RUNS]
    return {
        "contract": one.tested.contract,
        "state": one.state,
        "trend": one.trend,
        "ready": one.ready,
        "runs": [(run.at.isoformat(), run.violation_rate, run.rows, len(run.failures)) for run in reversed(runs)],
        "failures": [outcome.message or outcome.check for run in runs[:1] for outcome in run.failures],
    }


def entry_json(one: Entry, numbers: dict[str, int], place: Places) -> Json:
    """A waiver names its asset by any ending."""
    ids = [one.asset] if one.asset in numbers else [known for known in numbers if is_ending(one.asset, known)]
    return {
        "kind": one.kind,
        "assets": [numbers[asset_id] for asset_id in ids],
        "id": one.asset,
        "field": one.field,
        "what": one.what,
        "owner": one.owner,
        "on": one.on,
        "review": one.review,
        "evidence": [text.removeprefix(f"{one.at}, ") for text in one.evidence if text != str(one.at)],
        "active": one.active,
        "overdue": one.overdue,
        "at": place(one.at) if one.at else None,
    }
