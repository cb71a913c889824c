"""A schema object as JSON Schema (draft 2020-12): the records that it allows, with dates and times as text."""

from typing import Any

from msgspec.structs import replace

from downwind.contracts.model import LOGICAL, Property, SchemaObject, is_number, is_whole
from downwind.model.types import Type

Schema = dict[str, Any]
DRAFT = "https://json-schema.org/draft/2020-12/schema"
_FORMATS = {"date": "date", "time": "time", "timestamp": "date-time", "timestamptz": "date-time"}
_TYPES = LOGICAL | {one: one for one in LOGICAL.values()} | dict.fromkeys(_FORMATS, "string") | {"vector": "array"}
_TEXT_FORMATS = ("uuid", "email", "uri", "hostname", "ipv4", "ipv6", "date", "time", "date-time", "duration")
_COUNTS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")


def json_schema(one: SchemaObject, *, closed: bool = False) -> Schema:
    """A required property is present and not null. Any other may be absent or null."""
    described = {"description": one.description} if one.description else {}
    return {"$schema": DRAFT, "title": one.name, **described, "type": "object", **members(one.properties, closed)}


def members(properties: tuple[Property, ...], closed: bool, also_required: object = ()) -> Schema:
    listed = also_required if isinstance(also_required, list) else []
    required = [one.column for one in properties if not one.nullable or one.name in listed]
    return {
        "properties": {one.column: _value(one, closed, one.nullable) for one in properties},
        **({"required": list(dict.fromkeys(required))} if required else {}),
        **({"additionalProperties": False} if closed else {}),
    }


def kind_of(one: Property) -> str:
    """Its logical type, or what its physical type or its parts show that to be."""
    physical = one.type.kind
    if one.logical_type == "date" and physical in _FORMATS:  # ODCS 3.0 has no other type for a time
        return physical
    if one.logical_type == "date" and "HH" in str(one.options.get("format")):
        return "timestamp" if "yy" in str(one.options["format"]) else "time"
    if one.logical_type in _TYPES:
        return one.logical_type
    return "object" if one.properties else "array" if one.items else physical


def promised_type(one: Property, *, on_wire: bool) -> Type:
    """What a producer's type is held against. In a message or inside JSON, a physical type is only a hint."""
    logical = replace(one, physical_type="", logical_type=kind_of(one).removesuffix("tz")).type
    return logical if on_wire and one.logical_type and logical.known else one.type


def _value(one: Property, closed: bool, nullable: bool) -> Schema:
    kind, options = kind_of(one), one.options
    name = _TYPES.get(kind)
    schema: Schema = {"type": [name, "null"] if nullable else name} if name else {}
    if not name and not nullable:
        schema["type"] = ["string", "number", "boolean", "array", "object"]
    schema |= {key: int(options[key]) for key in _COUNTS.get(name or "", ()) if is_whole(options.get(key))}
    if kind in _FORMATS:
        schema["format"] = _FORMATS[kind]
    elif name == "string":
        schema |= {"format": options["format"]} if options.get("format") in _TEXT_FORMATS else {}
        schema |= {"pattern": options["pattern"]} if isinstance(options.get("pattern"), str) else {}
    elif name in ("integer", "number"):
        schema |= {key: options[key] for key in _BOUNDS if is_number(options.get(key))}
    elif kind == "vector":
        size = options.get("dimensions")
        schema |= {"items": {"type": "number"}} | ({"minItems": size, "maxItems": size} if is_whole(size) else {})
    elif name == "array":
        element = one.items or (Property(physical_type=one.type.element.text) if one.type.element else None)
        # Few contracts say `required` of an element, and fewer mean that a list may hold nulls.
        schema |= {"items": _value(element, closed, False)} if element else {}
        schema |= {"uniqueItems": True} if options.get("uniqueItems") is True else {}
    elif kind == "map" and one.map_value:
        schema["additionalProperties"] = _value(one.map_value, closed, one.map_value.nullable)
    elif one.properties:
        schema |= members(one.properties, closed, options.get("required"))
    if one.values:
        schema["enum"] = [value for value in one.values if value is not None] + [None] * nullable
    if one.description:
        schema["description"] = one.description
    if "default" in one.custom:
        schema["default"] = one.custom["default"]
    return schema | ({"deprecated": True} if one.deprecated else {})
