"""The routes of OpenLineage events."""

from typing import Any

from starlette.responses import Response

from downwind.hub import limits, world
from downwind.hub.publishing import zipped_response
from downwind.hub.refusal import Refusal
from downwind.hub.routes import Call, Routes
from downwind.hub.state import AREAS
from downwind.model.formats.evidence import Event, Node
from downwind.model.formats.facts_file import FORMAT
from downwind.operate.ingest import Taken, take_events
from downwind.operate.troubles import assets_of
from downwind.store import evidence
from downwind.store import hub as kept

route = Routes("Publishing")
_MOST_EVENTS = 10_000


def _take(call: Call, events: list[object]) -> tuple[Taken, bool]:
    """With whether any was refused for what its sender may not say."""
    if len(events) > _MOST_EVENTS:
        raise Refusal(413, f"A batch holds at most {_MOST_EVENTS:,} events. Send fewer at a time.")
    who, refused = call.who, False
    linked = call.hub.published() if who.scope == "publish" and not who.scheduler else None

    def objection(event: Event) -> str:
        nonlocal refused
        why = _oversteps(linked, event, who.repo) if linked else ""
        if (
            not why
            and who.scope == "publish"
            and (holder := kept.claim_job(call.store, event.job, who.repo)) != who.repo
        ):
            why = f"`{holder}` posts the events of `{event.job.name}`. To move it, an admin can DELETE /api/v1/lineage"
        refused = refused or bool(why)
        return why

    with call.store.write(*AREAS):
        taken = take_events(call.store, events, f"hub/{who.name}", objection)
        if count := taken.counts["events"]:
            call.log("lineage", who.repo, f"{count} of {len(events)} events")
    return taken, refused


def _oversteps(linked: world.World, event: Event, repo: str) -> str:
    """Anyone may say what a job reads. What it writes, or how that did in a test, can mark all downstream as failed."""
    facets = event.told.facets
    spoken_of = {*event.told.outputs, *(link.target for facet in facets for link in facet.links)}
    spoken_of |= {node for node, *_ in event.assertions}
    spoken_of |= {node for one in facets if one.kind == "symlinks" and one.about in spoken_of for node in one.nodes}
    for node in sorted(node for node in spoken_of if not node.is_job):
        for asset_id in assets_of(linked.estate.graph, node):
            if others := linked.others_making(asset_id, repo):
                return (
                    f"`{others[0]}` makes `{node.name}`. To write or test it, a token of `{repo}` needs `--scheduler`"
                )
    return ""


@route("DELETE /api/v1/lineage", "admin", query="namespace name")
def delete_events(call: Call) -> dict[str, Any]:
    """Forget a job that is gone or has moved: its events, how it last ended, and who may post them."""
    job = Node(call.query.get("namespace", ""), call.query.get("name", ""), True)
    with call.store.write(*AREAS):
        count = 0
        for node in (job, Node(job.namespace, job.name)):  # an event with no job is kept under its dataset
            count += evidence.forget_job(call.store, node)
            kept.release_job(call.store, node)
        if not count:
            raise Refusal(404, "The hub has no event of that job. Give its `?namespace=` and `name=`.")
        call.log("lineage", job.name, "forgotten")
    return {"format": FORMAT, "events": count}


@route("GET /api/v1/lineage", lane="graph")
def get_events(call: Call) -> Response:
    """What is kept of the events, as `check` reads it."""
    return zipped_response(call, *call.hub.observed())


@route("POST /api/v1/lineage", "publish", body=dict[str, Any], size=limits.LARGE)
def post_event(call: Call) -> dict[str, Any]:
    """Take in one OpenLineage event."""
    taken, refused = _take(call, [call.json(dict[str, Any])])
    if refused:
        raise Refusal(40301, f"This token may not post that event: {taken.bad_lines[0].reason}.")
    if bad := taken.bad_lines:
        raise Refusal(400, f"It is not an OpenLineage event: {bad[0].reason}.")
    return {"status": "success"}


@route("POST /api/v1/lineage/batch", "publish", body=list[dict[str, Any]], size=limits.LARGE)
def post_events(call: Call) -> dict[str, Any]:
    """Take in an array of OpenLineage events. The good ones are kept, and the answer lists the others."""
    events = call.json(list[Any])
    taken, _ = _take(call, events)
    good, bad = taken.counts["events"], taken.bad_count
    return {
        "status": "partial_success" if bad else "success",
        "summary": {"received": len(events), "successful": good, "failed": bad, "retriable": 0, "non_retriable": bad},
        "failed_events": [{"index": one.line - 1, "reason": one.reason, "retriable": False} for one in taken.bad_lines],
    }
