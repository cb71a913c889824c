"""The OpenAPI document, made from the routes as they are declared."""

import re
from collections.abc import Sequence
from typing import Any, get_type_hints

import msgspec
from starlette.responses import Response

from downwind.hub.routes import Route
from downwind.model.version import __version__

_FLAGS = "deleted deletedOnly latestOnly permanent verbose force defaultToGlobal open".split()
_NUMBERS = ("offset", "limit", "before")


class Error(msgspec.Struct):
    """The HTTP status is the first three digits of the code."""

    error_code: int
    message: str


def document(routes: Sequence[Route]) -> dict[str, Any]:
    answers = [get_type_hints(route.handle)["return"] for route in routes]
    kinds = list(
        dict.fromkeys(one for one in (Error, *answers, *(r.body for r in routes)) if one not in (None, Response))
    )
    schemas, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(kinds, schemas, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for route, answer in zip(routes, answers, strict=True):
        summary, _, rest = route.description.partition("\n\n")
        scope = f"It needs the scope `{route.scope}`." if route.scope else ""
        content = {route.media_type: {"schema": schema_of[answer]}} if answer in schema_of else {"*/*": {}}
        operation = {
            "operationId": re.sub(r"\W+", "_", f"{route.method} {route.path}".lower()).strip("_"),
            "tags": [route.tag],
            "summary": summary,
            "description": f"{rest} {scope}".strip(),
            "parameters": [
                *(_parameter(name, "path") for name in re.findall(r"{(\w+)}", route.path)),
                *(_parameter(name, "query") for name in route.query),
            ],
            "security": [{"bearer": []}, {"basic": []}] if route.scope else [],
            "responses": {
                "200": {"description": "Done.", "content": content},
                "default": {"description": "Refused.", "content": {route.media_type: {"schema": schema_of[Error]}}},
            },
        }
        body = {"required": True, "content": {"application/json": {"schema": schema_of.get(route.body)}}}
        paths.setdefault(route.path, {})[route.method.lower()] = operation | (
            {"requestBody": body} if route.body else {}
        )
    security = {name: {"type": "http", "scheme": name} for name in ("bearer", "basic")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Downwind hub", "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": security},
    }


def _parameter(name: str, where: str) -> dict[str, Any]:
    kind = "boolean" if name in _FLAGS else "integer" if name in _NUMBERS else "string"
    return {"name": name, "in": where, "required": where == "path", "schema": {"type": kind}}
