"""The root, which a registry's clients ask to see that it is up."""

from typing import Any

from downwind.hub.routes import Call, Routes

route = Routes("Questions")


@route("GET /")
def root(call: Call) -> dict[str, Any]:
    """An empty object."""
    return {}
