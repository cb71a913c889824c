"""Writes a deprecation into the text of a contract, using only what its version of ODCS allows."""

from datetime import date
from typing import Any

from downwind.contracts import edit, standard
from downwind.contracts.model import Property, SchemaObject
from downwind.contracts.read import parse

# What a successor takes from the property that it replaces. It starts out optional, as old data lacks it.
_INHERITED = ("logicalType", "physicalType", "logicalTypeOptions", "description", "classification", "enum")
_STRUCTURE = ("properties", "items", "map")


def deprecate(text: str, one: SchemaObject, path: str, start: date, end: date, replaced_by: str) -> str:
    """An empty `path` is the whole object."""
    route = _route(parse(text), one, path)
    custom: dict[str, object] = {"deprecatedOn": start.isoformat(), "removeAfter": end.isoformat()}
    document = parse(text)
    if standard.minor_version(document.get("apiVersion")) == 2 or "deprecated" in _at(document, route):
        text = edit.put(text, route, "deprecated", True)
    else:
        custom = {"deprecated": True} | custom
    for name, value in (custom | ({"replacedBy": replaced_by} if replaced_by else {})).items():
        listed = _at(parse(text), route).get("customProperties")
        names = [entry.get("property") if isinstance(entry, dict) else None for entry in listed or ()]
        if isinstance(listed, dict):
            text = edit.put(text, [*route, "customProperties"], name, value)
        elif name in names:
            text = edit.put(text, [*route, "customProperties", names.index(name)], "value", value)
        else:
            text = edit.append(text, route, "customProperties", {"property": name, "value": value})
    return text


def add_successor(text: str, one: SchemaObject, path: str, name: str, kind: dict[str, str]) -> str:
    """Declare `name` after the property at `path`. With a `kind`, it has that type, and not the old one's."""
    document = parse(text)
    *holder, _, position = route = _route(document, one, path)
    old = _at(document, route)
    inherited = ("description", "classification") if kind else (*_INHERITED, *_STRUCTURE)
    entry = {"name": name, **kind, **{key: _plain(old[key]) for key in inherited if key in old}}
    if not kind and (measures := [k for k in ("unit", "currency", "timezone") if k in one.fields[path].custom]):
        entry["customProperties"] = [{"property": key, "value": one.fields[path].custom[key]} for key in measures]
    return edit.append(text, holder, "properties", entry, after=int(position))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items() if key != "id"}
    return [_plain(one) for one in value] if isinstance(value, list) else value


def _at(document: Any, route: edit.Route) -> Any:
    for step in route:
        document = document[step]
    return document


def _route(document: Any, one: SchemaObject, path: str) -> list[str | int]:
    route: list[str | int] = ["schema", _position(document["schema"], one)]
    for outer, field in one.fields.items():
        if path == outer or path.startswith(outer + "."):
            while not _at(document, route).get("properties"):
                route.append("items")
            route += ["properties", _position(_at(document, route)["properties"], field)]
    return route


def _position(listed: list[Any], part: SchemaObject | Property) -> int:
    names = [str(one.get("name") or "").strip() if isinstance(one, dict) else None for one in listed]
    same = [index for index, name in enumerate(names) if name == part.name]
    return next((index for index in same if listed[index].line == part.line), same[0])


def type_keys(one: Property, api_version: str) -> dict[str, str]:
    is_time = one.logical_type in ("time", "timestamp") and not standard.minor_version(api_version)
    keys = {"logicalType": "date" if is_time else one.logical_type, "physicalType": one.physical_type}
    return {key: value for key, value in keys.items() if value}
