"""JSON Schema 2020-12: the schema that events are validated against, with the limits that physical types imply."""

import json
from typing import Any

from downwind.contracts import lower
from downwind.contracts.model import Contract
from downwind.convert.exports.names import origin
from downwind.convert.exports.shape import Shape, take_range
from downwind.schemas.json_schema.patterns import is_valid

_SAME = (
    "description", "default", "deprecated", "enum", "format", "multipleOf", "uniqueItems", "minItems", "maxItems",
    "minProperties", "maxProperties",
)  # fmt: skip


def write(contract: Contract, root: Shape) -> str:
    root.take("closed")
    schemas = {}
    for one, shape in zip(contract.schema, root.fields, strict=True):
        schema = schemas[shape.name] = lower.json_schema(one, closed=contract.closed)
        del schema["$schema"]
        _complete(schema, shape)
    body = next(iter(schemas.values())) if len(schemas) == 1 else {"$defs": schemas}
    return (
        json.dumps({"$schema": lower.DRAFT, "$comment": origin(contract), **body}, indent=2, ensure_ascii=False) + "\n"
    )


def _complete(schema: dict[str, Any], shape: Shape) -> None:
    shape.left = {key: value for key, value in shape.left.items() if not (key in _SAME and key in schema)}
    schema |= take_range(shape)
    schema |= {key: shape.take(key) for key in ("minLength", "maxLength") if key in shape.left}
    schema |= {"examples": shape.take("examples")} if isinstance(shape.left.get("examples"), list) else {}
    if "title" not in schema and isinstance(shape.left.get("businessName"), str):
        schema["title"] = shape.take("businessName")
    schema.pop("pattern", None)
    if "pattern" in shape.left and is_valid(shape.left["pattern"]):
        schema["pattern"] = shape.take("pattern")
    if shape.kind == "uuid":
        schema["format"] = "uuid"
    elif shape.kind == "timestamp":
        shape.notes.append("`date-time` asks for an offset, which a timestamp without a time zone does not have")
    elif shape.kind == "decimal" and shape.size:
        shape.notes.append("its precision and scale are not checked")
    for one in shape.fields:
        inner = schema.get("properties", {}).get(one.name, {})
        if not one.nullable and one.name not in schema.get("required", ()):
            schema["required"] = [*schema.get("required", ()), one.name]
            inner |= {"not": {"type": "null"}}
        _complete(inner, one)
    if shape.element:
        inner = schema.get("items" if shape.kind == "array" else "additionalProperties")
        if isinstance(inner, dict):
            _complete(inner, shape.element)
        else:
            shape.flatten("any value")
