"""Adds what data shows to a contract that someone keeps. What it states, and its comments, stay as they are."""

from collections.abc import Iterator
from typing import Any

from downwind.contracts import edit, service_levels, standard
from downwind.contracts.edit import Route
from downwind.contracts.model import Contract, Property, SchemaObject
from downwind.contracts.read import read_contract
from downwind.contracts.values import domain_of
from downwind.contracts.write import property_document, to_document
from downwind.engines.table import folded
from downwind.model import yaml
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.text import plural

#: Where, under which key, what, and whether it is an item for a list.
Edit = tuple[Route, str, Any, bool]


def object_of(contract: Contract, name: str | None) -> SchemaObject:
    found = [one for one in contract.schema if not name or folded(name) in map(folded, (one.name, one.asset_name))]
    if len(found) != 1:
        names = [one.name for one in contract.schema]
        advice = did_you_mean(name or "", names) or f" It has {', '.join(names) or 'none'}."
        raise DownwindError(f"Give the NAME of one of the objects of {contract.path}.{advice}")
    return found[0]


def enriched(text: str, own: SchemaObject, seen: Contract) -> tuple[str, list[str]]:
    """With notes. An edit that the file's version of ODCS does not allow is left out."""
    contract, made, left = read_contract(text), 0, set()
    at = [one.name for one in contract.schema].index(own.name)
    faults = len(list(standard.problems(yaml.load(text))))
    is_old = (standard.minor_version(contract.api_version) or 0) < 2
    has_key = any(one.primary_key for one in own.fields.values())
    edits = [*_properties(["schema", at], own, seen.schema[0], has_key, is_old), *_levels(contract, own, seen)]
    for route, key, value, is_item in edits:
        edited = (edit.append if is_item else edit.put)(text, route, key, value)
        if len(list(standard.problems(yaml.load(edited)))) > faults:
            left.add(f"`{value['name'] if key == 'properties' else key}`")
        else:
            text, made = edited, made + 1
    notes = [f"{plural(made, 'addition')} from the data; nothing that was stated has changed"]
    notes += [f"ODCS {contract.api_version} cannot express what was found about {', '.join(sorted(left))}"] * bool(left)
    return text, notes


def _properties(
    route: Route, own: SchemaObject | Property, seen: SchemaObject | Property, has_key: bool, is_old: bool
) -> Iterator[Edit]:
    places = {folded(one.column): at for at, one in enumerate(own.properties)}
    for one in seen.properties:
        document = _document(one, has_key, is_old)
        if (at := places.get(folded(one.column))) is None:
            yield route, "properties", document, True
            continue
        stated, here = own.properties[at], [*route, "properties", at]
        domain = domain_of(stated)
        is_alike = domain.kind in ("any", domain_of(one).kind)
        for key in ("required", "unique", "primaryKey", "primaryKeyPosition", "classification", "customProperties"):
            is_implied = stated.primary_key and key in ("required", "unique")
            if key in document and key not in stated.lines and not is_implied:
                yield here, key, document[key], False
        if not is_alike:
            continue
        if "logicalType" in document and not stated.logical_type:
            yield here, "logicalType", document["logicalType"], False
        if one.enum and not stated.values:
            yield (here, "quality", document["quality"][0], True) if is_old else (here, "enum", document["enum"], False)
        options = {key: value for key, value in one.options.items() if key not in stated.options}
        if options and not stated.options:
            yield here, "logicalTypeOptions", options, False
        elif not stated.values:
            yield from (([*here, "logicalTypeOptions"], key, value, False) for key, value in options.items())
        if one.properties:
            yield from _properties(here, stated, one, True, is_old)


def _document(one: Property, has_key: bool, is_old: bool) -> dict[str, Any]:
    document = property_document(one)
    if has_key and document.pop("primaryKey", None) and not document.pop("primaryKeyPosition", None):
        document["unique"] = True
    if is_old and document.pop("enum", None):
        document["quality"] = [{"metric": "invalidValues", "arguments": {"validValues": list(one.enum)}, "mustBe": 0}]
    return document


def _levels(contract: Contract, own: SchemaObject, seen: Contract) -> Iterator[Edit]:
    kinds = {service_levels.kind(one) for one in contract.slas}
    for level, document in zip(seen.slas, to_document(seen).get("slaProperties", ()), strict=True):
        if service_levels.kind(level) not in kinds:
            column = level.element.removeprefix(f"{seen.schema[0].name}.")
            yield [], "slaProperties", document | {"element": f"{own.name}.{own.path_of(column) or column}"}, True
