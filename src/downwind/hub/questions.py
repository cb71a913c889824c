"""The routes that answer questions about the joined graph. Their JSON is that of the commands of the same name."""

from typing import Any

from msgspec.structs import asdict
from starlette.responses import Response

from downwind.estate.classes import Classes
from downwind.hub.pages import published_links
from downwind.hub.refusal import Refusal
from downwind.hub.routes import Call, Routes
from downwind.link.questions import naming
from downwind.model.assets import Ref
from downwind.model.errors import DownwindError
from downwind.model.prometheus import family
from downwind.model.version import __version__
from downwind.operate import questions
from downwind.operate.status import status
from downwind.repo import clock
from downwind.report import data, walks
from downwind.report import status as report
from downwind.report.incident import record_json
from downwind.store import hub as kept
from downwind.store import incidents, runs
from downwind.store import registry as tables
from downwind.store.hub import HUB, Publication
from downwind.store.registry import REGISTRY

route = Routes("Questions")
Json = dict[str, Any]
_PAGE = 100


def is_stale(call: Call, one: Publication) -> bool:
    return (clock.now() - one.published_at).days >= call.hub.stale_days


@route("GET /api/v1/repos")
def repos(call: Call) -> Json:
    """The repositories that have published, and whether their facts are stale."""
    listed = [asdict(one) | {"stale": is_stale(call, one)} for one in kept.publications(call.store)]
    return {"format": data.FORMAT, "repos": listed}


@route("GET /api/v1/graph", lane="graph")
def graph(call: Call) -> Json:
    """The whole graph, as `downwind scan` prints it."""
    return data.graph_json(call.hub.world().estate.graph)


@route("GET /api/v1/assets", query="q offset limit", lane="graph")
def assets(call: Call) -> Json:
    """The assets whose id, or one of whose fields, holds the text `q`."""
    wanted = call.query.get("q", "").lower()
    found = [
        one
        for one in call.hub.world().estate.graph.assets()
        if wanted in one.id.lower() or any(wanted in field.name.lower() for field in one.fields)
    ]
    return {"format": data.FORMAT, "total": len(found), "assets": list(map(data.asset_json, call.page(found)))}


def _found(call: Call, parameter: str) -> Ref:
    if not (name := call.query.get(parameter)):
        raise Refusal(400, f"Give the asset or the field as `?{parameter}=`.")
    try:
        return naming.find(call.hub.world().estate.graph, name[:1000])
    except DownwindError as error:
        raise Refusal(404, str(error)) from None


def _walk(call: Call, *, down: bool) -> Json:
    world, start, kind = call.hub.world(), _found(call, "name"), call.query.get("kind")
    narrowing = questions.Narrowing(
        call.flag("values"), [kind] if kind else [], max(call.number("depth", 0), 0) or None
    )
    classes = Classes(world.workspace.config, world.workspace.others)
    try:
        walk = questions.walk(world.estate, classes, start, narrowing, down=down)
    except DownwindError as error:
        raise Refusal(400, str(error)) from None
    return walks.walk_json(walk, published_links(call.store).of_line)


@route("GET /api/v1/impact", query="name values kind depth", lane="graph")
def impact(call: Call) -> Json:
    """All that is downstream of an asset or a field, in any repository."""
    return _walk(call, down=True)


@route("GET /api/v1/trace", query="name values kind depth", lane="graph")
def trace(call: Call) -> Json:
    """Where an asset or a field comes from."""
    return _walk(call, down=False)


@route("GET /api/v1/status", lane="graph")
def get_status(call: Call) -> Json:
    """How each contract is doing, and what is stale, failed or unsafe."""
    estate = call.hub.world().estate
    return report.status_json(status(call.store, estate, clock.now()), estate)


@route("GET /api/v1/runs", query="contract object limit")
def get_runs(call: Call) -> Json:
    """Test runs, newest first. By default 100."""
    limit = max(call.number("limit", _PAGE), 0)
    found = runs.history(call.store, call.query.get("contract"), call.query.get("object"), limit=limit)
    return {"format": data.FORMAT, "runs": found}


@route("GET /api/v1/incidents", query="open offset limit")
def get_incidents(call: Call) -> Json:
    """Incidents, oldest first."""
    found = incidents.incidents(call.store, only_open=call.flag("open"))
    return {"format": data.FORMAT, "incidents": list(map(record_json, call.page(found)))}


@route("GET /health", None)
def health(call: Call) -> Json:
    """200 if the store answers, and else 503. It needs no token."""
    with call.store.read(HUB) as db:
        db.row("select 1 from hub_tokens limit 1")
    return {"status": "ok", "version": __version__}


@route("GET /metrics", lane="graph")
def metrics(call: Call) -> Response:
    """Prometheus text: requests, the age of each repository's facts, and all that `downwind status` gives."""
    listed = kept.publications(call.store)
    with call.store.read(REGISTRY) as db:
        live = sum(not deleted for deleted in tables.subjects(db).values())
    times = [({"repo": one.repo}, one.published_at.timestamp()) for one in listed]
    stale = [({"repo": one.repo}, is_stale(call, one)) for one in listed]
    text = (
        call.hub.meters.text()
        + family("downwind_hub_subjects", "Subjects in the registry.", [({}, live)])
        + family("downwind_hub_published_timestamp_seconds", "When a repository last published.", times)
        + family("downwind_hub_facts_stale", "Whether that is too long ago.", stale)
        + report.prometheus(status(call.store, call.hub.world().estate, clock.now()))
    )
    return Response(text.rstrip("\n") + "\n", media_type="text/plain; version=0.0.4")
