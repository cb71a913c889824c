"""The route that takes in test runs and incidents."""

from datetime import datetime
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from downwind.hub import limits
from downwind.hub.publishing import own_repo
from downwind.hub.refusal import Refusal
from downwind.hub.routes import Call, Routes
from downwind.hub.state import AREAS
from downwind.model.formats.facts_file import FORMAT
from downwind.model.formats.hub import Kept
from downwind.operate.troubles import named_asset
from downwind.store import hub as kept
from downwind.store import incidents, runs
from downwind.store.incidents import Incident
from downwind.store.runs import Run

route = Routes("Publishing")


class Results(Struct):
    format: int = FORMAT
    runs: list[Run] = []
    incidents: list[Incident] = []


@route("POST /api/v1/repos/{repo}/results", "publish", body=Results, size=limits.LARGE, lane="graph")
def post_results(call: Call) -> Kept:
    """Take in test runs and incidents. Those about what another repository makes are left out, with a warning."""
    repo, sent = own_repo(call), call.json(Results)
    if sent.format > FORMAT:
        raise Refusal(422, f"The results have format {sent.format}, which is newer than this hub. Upgrade it.")
    if any(moment and moment.tzinfo is None for moment in _moments(sent)):
        raise Refusal(422, "A time has no offset. Write it as 2030-01-31T09:00:00Z.")
    linked = call.hub.published()
    graph, warnings = linked.estate.graph, list[str]()
    holders: dict[str, set[str]] = {}
    for cover in linked.estate.covers:
        holders.setdefault(cover.contract.id or cover.contract.path, set()).add(cover.contract.repo)

    @cache
    def is_ours(contract: str, asset: str) -> bool:
        if call.who.scope == "admin" or repo in holders.get(contract, ()):
            return True
        if contract in holders:
            warnings.append(f"The runs of `{contract}` are left out: it is a contract of `{min(holders[contract])}`.")
        elif others := linked.others_making(named_asset(graph, asset) if contract else asset, repo):
            what = f"runs of `{contract}`" if contract else "incidents"
            warnings.append(f"The {what} on `{asset}` are left out: `{others[0]}` makes that.")
        return contract not in holders and not others

    # Its service may go by a longer name here.
    opened = [
        replace(one, asset=own) if graph.touching(own := f"{repo}/{one.asset}") else one for one in sent.incidents
    ]
    tested = [run for run in sent.runs if is_ours(run.contract or "?", run.asset or run.object)]
    opened = [one for one in opened if is_ours("", one.asset)]
    with call.store.write(*AREAS):
        new_runs = sum(_keep_run(call, run) for run in tested)
        kept.keep_tested(call.store, repo, {run.contract for run in tested})
        known = {(one.asset, one.field, one.opened_at): one for one in incidents.incidents(call.store)}
        had = len(known)
        for one in opened:
            key = one.asset, one.field, one.opened_at
            known[key] = _merged(call, repo, known[key], one) if key in known else _opened(call, repo, one)
        call.log("results", repo, f"{new_runs} runs, {len(known) - had} incidents")
    return Kept(FORMAT, new_runs, len(known) - had, warnings)


def _moments(sent: Results) -> list[datetime | None]:
    found = [moment for run in sent.runs for moment in (run.at, run.newest)]
    return found + [at for i in sent.incidents for at in (i.opened_at, i.closed_at, *(d.at for d in i.decisions))]


def _keep_run(call: Call, run: Run) -> bool:
    run = replace(run, id=0)
    if is_new := not runs.is_recorded(call.store, run):
        runs.record(call.store, run)
    return is_new


def _opened(call: Call, repo: str, one: Incident) -> Incident:
    last_run = max((run.id for run in runs.latest(call.store) if run.at <= one.opened_at), default=0)
    saved = incidents.save(call.store, replace(one, id=0, after_run=last_run))
    kept.keep_incident_sender(call.store, saved.id, repo)
    return saved


def _merged(call: Call, repo: str, had: Incident, one: Incident) -> Incident:
    """An old copy that is sent again undoes nothing: decisions add up, and what is closed stays closed."""
    decisions = tuple(sorted(dict.fromkeys((*had.decisions, *one.decisions)), key=lambda decision: decision.at))
    merged = replace(had, decisions=decisions, unsafe=had.unsafe or one.unsafe, review=max(had.review, one.review))
    if not had.closed_at:
        merged = replace(merged, closed_at=one.closed_at, closed_by=one.closed_by, closing=one.closing)
    if merged != had:
        if call.who.scope != "admin" and kept.incident_senders(call.store).get(had.id) != repo:
            raise Refusal(40301, f"The incident on `{had.asset}` was not opened by `{repo}`.")
        incidents.save(call.store, merged)
    return merged
