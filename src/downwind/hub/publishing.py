"""The routes that take in facts, results and events, and that hand facts back."""

import gzip
import re
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from starlette.responses import Response

from downwind.hub import access, contracts, limits, world
from downwind.hub.refusal import Refusal
from downwind.hub.routes import Call, Routes
from downwind.hub.state import AREAS
from downwind.map.links import template_for
from downwind.model.evidence import RUN_TIME
from downwind.model.facts_file import FORMAT, FactsFile
from downwind.model.hub import Receipt, published_at
from downwind.model.memo import digest
from downwind.model.text import decode
from downwind.operate.ingest import Taken, take_events
from downwind.store import hub as kept
from downwind.store import incidents, runs
from downwind.store.hub import HUB, Publication
from downwind.store.incidents import Incident
from downwind.store.runs import Run
from downwind.workspace import clock

route = Routes("Publishing")
_MOST_EVENTS = 10_000


class Results(Struct):
    format: int = FORMAT
    runs: list[Run] = []
    incidents: list[Incident] = []


def _repo(call: Call) -> str:
    repo = call.path["repo"]
    if not limits.is_name(repo) or ":" in repo or repo in (world.HOME, RUN_TIME):
        raise Refusal(422, f"A repository cannot be called `{repo[:80]}`.")
    access.require_repo(call.who, repo)
    return repo


@route("PUT /api/v1/repos/{repo}/facts", "publish", body=FactsFile, size=limits.LARGE, lane="graph")
def put_facts(call: Call) -> Receipt:
    """Replace a repository's facts, and register its contracts, in one transaction."""
    # As UTF-8, since it will lie inside other JSON.
    repo, now, data = _repo(call), clock.now(), decode(call.body).encode()
    try:
        member = world.member(repo, data)
        # Facts that cannot be linked would spoil every other repository's check.
        linked = world.link({repo: member}, call.hub.settings, None)
        linked.estate.graph.assets()
    except (ValueError, LookupError, TypeError) as error:
        raise Refusal(422, f"These facts cannot be used, because {error}.") from None
    assert member.other.facts
    facts = member.other.facts.file
    if facts.repo != repo:
        raise Refusal(422, f"These are the facts of `{facts.repo[:80]}`, and not of `{repo}`.")
    if (moment := published_at(facts)) is None:
        raise Refusal(422, "These facts have no `published_at`, so nobody could tell when they are stale.")
    counts = len(facts.assets), len(facts.edges), len(facts.blind_spots)
    about = Publication(
        repo, facts.commit, min(moment, now), call.who.name, digest(data), *counts, template_for(member.remote)
    )
    offers = list(contracts.candidates([contract for _, contract in member.contracts], facts))
    zipped = gzip.compress(data, 5)
    with call.store.write(*AREAS):
        for had in kept.publications(call.store):
            if had.repo == repo:
                _refuse_to_replace(had, about)
        kept.keep_facts(call.store, about, zipped)
        call.log("publish", repo, f"commit {facts.commit[:40] or 'unknown'}")
        return Receipt(FORMAT, repo, *contracts.register_all(call.store, offers, call.who))


def _refuse_to_replace(had: Publication, new: Publication) -> None:
    if had.published_at.replace(microsecond=0) > new.published_at:
        raise Refusal(409, f"The hub has later facts of `{had.repo}`, from {had.published_at:%Y-%m-%d %H:%M:%S} UTC.")
    # A fork, or another team's repository of the same name, would hide this one's readers.
    sites = [re.sub(r"^\w+://|:\d+(?=/)", "", one.link.lower()) for one in (had, new)]
    if all(sites) and sites[0] != sites[1]:
        raise Refusal(
            409,
            f"The hub has another repository called `{had.repo}`, with another origin. "
            f"If it has moved, an admin can first DELETE /api/v1/repos/{had.repo}/facts.",
        )


@route("GET /api/v1/repos/{repo}/facts")
def get_facts(call: Call) -> Response:
    """One repository's facts file."""
    if (zipped := kept.zipped_facts(call.store, call.path["repo"])) is None:
        raise Refusal(404, f"No repository called `{call.path['repo']}` has published here.")
    return zipped_response(call, digest(zipped), zipped)


@route("DELETE /api/v1/repos/{repo}/facts", "admin")
def delete_facts(call: Call) -> dict[str, Any]:
    """Forget a repository that is gone. Its subjects stay."""
    with call.store.write(HUB):
        if not kept.forget_facts(call.store, repo := call.path["repo"]):
            raise Refusal(404, f"No repository called `{repo}` has published here.")
        call.log("forget", repo)
    return {"format": FORMAT, "repo": repo}


@route("GET /api/v1/facts", lane="graph")
def all_facts(call: Call) -> Response:
    """The facts of every repository, as `check` reads them."""
    return zipped_response(call, *call.hub.snapshot())


def zipped_response(call: Call, key: str, zipped: bytes) -> Response:
    headers = {"ETag": f'W/"{key}"', "Vary": "Accept-Encoding"}
    if key in call.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in call.headers.get("accept-encoding", ""):
        return Response(zipped, headers=headers | {"Content-Encoding": "gzip"}, media_type="application/json")
    return Response(gzip.decompress(zipped), headers=headers, media_type="application/json")


@route("POST /api/v1/repos/{repo}/results", "publish", body=Results, size=limits.LARGE, lane="graph")
def post_results(call: Call) -> dict[str, int]:
    """Take in test runs and incidents. The answer counts those that were new."""
    repo, sent = _repo(call), call.json(Results)
    if sent.format > FORMAT:
        raise Refusal(422, f"The results have format {sent.format}, which is newer than this hub. Upgrade it.")
    if any(moment and moment.tzinfo is None for moment in _moments(sent)):
        raise Refusal(422, "A time has no offset. Write it as 2030-01-31T09:00:00Z.")
    estate = call.hub.world().estate
    # Its service may go by a longer name here.
    opened = [
        replace(one, asset=own) if estate.graph.touching(own := f"{repo}/{one.asset}") else one
        for one in sent.incidents
    ]
    owners: dict[str, set[str]] = {}
    for cover in estate.covers if call.who.scope != "admin" else ():
        owners.setdefault(cover.contract.id or cover.contract.path, set()).add(cover.contract.repo)
    for run in sent.runs:
        if repo not in owners.get(run.contract, {repo}):
            raise Refusal(40301, f"The contract `{run.contract}` is that of `{min(owners[run.contract])}`.")
    with call.store.write(*AREAS):
        new_runs = sum(_keep_run(call, run) for run in sent.runs)
        new_incidents = sum(_keep_incident(call, repo, one) for one in opened)
        call.log("results", repo, f"{new_runs} runs, {new_incidents} incidents")
    return {"format": FORMAT, "runs": new_runs, "incidents": new_incidents}


def _moments(sent: Results) -> list[datetime | None]:
    found = [moment for run in sent.runs for moment in (run.at, run.newest)]
    return found + [at for i in sent.incidents for at in (i.opened_at, i.closed_at, *(d.at for d in i.decisions))]


def _keep_run(call: Call, run: Run) -> bool:
    run = replace(run, id=0)
    if is_new := not runs.is_recorded(call.store, run):
        runs.record(call.store, run)
    return is_new


def _keep_incident(call: Call, repo: str, one: Incident) -> bool:
    """An old copy that is sent again undoes nothing: decisions add up, and what is closed stays closed."""
    known = {(i.asset, i.field, i.opened_at): i for i in incidents.incidents(call.store)}
    had = known.get((one.asset, one.field, one.opened_at))
    if had is None:
        last_run = max((run.id for run in runs.latest(call.store) if run.at <= one.opened_at), default=0)
        kept.keep_incident_sender(
            call.store, incidents.save(call.store, replace(one, id=0, after_run=last_run)).id, repo
        )
        return True
    decisions = tuple(sorted(dict.fromkeys((*had.decisions, *one.decisions)), key=lambda decision: decision.at))
    merged = replace(had, decisions=decisions, unsafe=had.unsafe or one.unsafe, review=max(had.review, one.review))
    if not had.closed_at:
        merged = replace(merged, closed_at=one.closed_at, closed_by=one.closed_by, closing=one.closing)
    if merged != had:
        if call.who.scope != "admin" and kept.incident_senders(call.store).get(had.id) != repo:
            raise Refusal(40301, f"The incident on `{had.asset}` was not opened by `{repo}`.")
        incidents.save(call.store, merged)
    return False


def _take(call: Call, events: list[object]) -> Taken:
    if len(events) > _MOST_EVENTS:
        raise Refusal(413, f"A batch holds at most {_MOST_EVENTS:,} events. Send fewer at a time.")
    with call.store.write(*AREAS):
        taken = take_events(call.store, events, f"hub/{call.who.name}")
        if count := taken.counts["events"]:
            call.log("lineage", call.who.repo, f"{count} of {len(events)} events")
    return taken


@route("GET /api/v1/lineage", lane="graph")
def get_events(call: Call) -> Response:
    """What is kept of the events, as `check` reads it."""
    return zipped_response(call, *call.hub.observed())


@route("POST /api/v1/lineage", "publish", body=dict[str, Any], size=limits.LARGE)
def post_event(call: Call) -> dict[str, Any]:
    """Take in one OpenLineage event."""
    if bad := _take(call, [call.json(dict[str, Any])]).bad_lines:
        raise Refusal(400, f"It is no OpenLineage event: {bad[0].reason}.")
    return {"status": "success"}


@route("POST /api/v1/lineage/batch", "publish", body=list[dict[str, Any]], size=limits.LARGE)
def post_events(call: Call) -> dict[str, Any]:
    """Take in an array of OpenLineage events. The good ones are kept, and the answer lists the others."""
    events = call.json(list[Any])
    taken = _take(call, events)
    good, bad = taken.counts["events"], taken.bad_count
    return {
        "status": "partial_success" if bad else "success",
        "summary": {"received": len(events), "successful": good, "failed": bad, "retriable": 0, "non_retriable": bad},
        "failed_events": [{"index": one.line - 1, "reason": one.reason, "retriable": False} for one in taken.bad_lines],
    }
