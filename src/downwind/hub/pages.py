"""The map. It is made again when what it shows has changed."""

from urllib.parse import quote

from starlette.responses import Response

from downwind.estate.links import Links
from downwind.hub.routes import Call, Routes
from downwind.map.page import render
from downwind.repo import clock
from downwind.store import hub as kept
from downwind.store import incidents, runs
from downwind.store.database import Store

route = Routes("Questions")


def published_links(store: Store) -> Links:
    listed = (one for one in kept.publications(store) if one.commit)
    return Links({one.repo: one.link.replace("{commit}", quote(one.commit, safe="")) for one in listed})


@route("GET /")
def root(call: Call) -> Response:
    """A browser is sent to the map. A registry's clients, which ask to see that it is up, get an empty object."""
    if "text/html" in call.headers.get("accept", ""):
        # Relative, so that it holds behind a proxy that adds a prefix.
        return Response(status_code=302, headers={"Location": "map", "Vary": "Accept"})
    return Response("{}", headers={"Vary": "Accept"}, media_type="application/json")


@route("GET /map", lane="graph")
def page(call: Call) -> Response:
    """The map of every repository, as one HTML page."""
    world, store = call.hub.world(), call.store

    def make() -> bytes:
        html = render(world.workspace, world.estate, store, published_links(store), title="hub", is_hub=True)
        return html.encode(errors="replace")

    # Tests fall overdue with nothing but the passing of time.
    key = world, tuple(runs.latest(store)), tuple(incidents.incidents(store)), f"{clock.now():%Y-%m-%d %H}"
    body = call.hub.page.get((*key, kept.last_write(store, "results")), make)
    return Response(body, headers={"Content-Security-Policy": "frame-ancestors 'none'"}, media_type="text/html")
