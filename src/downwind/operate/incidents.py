"""Opens incidents, records decisions and closes them."""

from datetime import date, datetime, timedelta

from msgspec.structs import replace

from downwind.gate.rule import label
from downwind.model.assets import Ref
from downwind.model.errors import DownwindError
from downwind.operate.diagnosis import Diagnosis
from downwind.operate.status import Status
from downwind.store.database import Store
from downwind.store.incidents import INCIDENTS, Decision, Incident, incidents, save

_REVIEW = timedelta(days=3)


def current(store: Store, subject: Ref, *, or_closed: bool = False) -> Incident | None:
    """The open incident of a field, or else of its asset. For an asset, that of one of its fields will do."""
    own = [one for one in incidents(store, only_open=not or_closed) if one.asset == subject.asset]
    own = [one for one in own if one.field == subject.field or not (one.field and subject.field)]
    return max(own, key=lambda one: (one.closed_at is None, one.field == subject.field, one.id), default=None)


def open_incident(store: Store, incident: Incident) -> Incident:
    """There is one at a time for a subject. Opening it again can mark it unsafe."""
    with store.write(INCIDENTS):
        had = current(store, Ref(incident.asset, incident.field))
        if had and had.field == incident.field:
            return save(store, replace(had, unsafe=had.unsafe or incident.unsafe))
        return save(store, incident)


def from_diagnosis(found: Diagnosis, status: Status, owner: str, unsafe: bool, review: date | None) -> Incident:
    failing = found.failing
    evidence = [f"{one.message} (since {one.since:%Y-%m-%d %H:%M})" for one in failing]
    if culprit := found.culprit:
        evidence.insert(0, f"commit {culprit.sha[:12]} in {culprit.repo}: {culprit.edits[0].message}")
    return Incident(
        asset=found.subject.asset,
        field=found.subject.field,
        opened_at=found.at,
        owner=owner,
        review=review or (found.at + _REVIEW).date(),
        summary=culprit.edits[0].message if culprit else failing[0].message if failing else "",
        evidence=tuple(evidence[:20]),
        unsafe=unsafe,
        after_run=max((run.id for one in status.health for run in one.tested.runs), default=0),
    )


def _needed(store: Store, subject: Ref, *, or_closed: bool = False) -> Incident:
    if found := current(store, subject, or_closed=or_closed):
        return found
    raise DownwindError(f"No incident is open on {label(subject)}. Open one with `--open`; `downwind log` lists them.")


def decide(store: Store, subject: Ref, decision: Decision) -> Incident:
    """A closed incident takes one too, which is how an earlier decision is reviewed."""
    if not decision.text.strip():
        raise DownwindError("A decision says what was decided. Give `--decide TEXT`.")
    with store.write(INCIDENTS):
        had = _needed(store, subject, or_closed=True)
        review = max(had.review, decision.review or had.review)
        return save(store, replace(had, decisions=(*had.decisions, decision), review=review))


def close(store: Store, status: Status, subject: Ref, by: str, now: datetime, reason: str = "") -> Incident:
    with store.write(INCIDENTS):
        had = _needed(store, subject)
        closing = f"stated reason: {reason.strip()}" if reason.strip() else _passing_test(status, had)
        return save(store, replace(had, closed_at=now, closed_by=by, closing=closing))


def _passing_test(status: Status, incident: Incident) -> str:
    name = label(Ref(incident.asset))
    own = [one for one in status.health if one.tested.asset == incident.asset]
    failing = [one for one in status.troubles if one.ref.asset == incident.asset and one.state != "unsafe"]
    failing = [one for one in failing if not (one.ref.field and incident.field) or one.ref.field == incident.field]
    lasts = [one.tested.runs[0] for one in own if one.tested.runs]
    passed = [run for run in lasts if run.id > incident.after_run]
    if failing:
        why = f"{name} still fails: {failing[0].message}"
    elif not passed:
        why = f"{name} has not been tested since it was opened"
    elif not any(run.rows and any(one.verdict == "passed" for one in run.outcomes) for run in passed):
        why = f"the last test of {name} checked no rows"
    else:
        return f"run {passed[0].id} of `{passed[0].contract}` passed at {passed[0].at:%Y-%m-%d %H:%M} UTC"
    raise DownwindError(
        f"Incident {incident.id} stays open, because {why}. Pass `downwind test`, or give `--reason TEXT`."
    )
