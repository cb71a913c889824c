"""The independent validator that checks schemas and confirms examples."""

from functools import cache
from typing import Any

import jsonschema_rs

from downwind.schemas.documents import line_of, plain
from downwind.schemas.json_schema.keywords import REFERENCES
from downwind.schemas.json_schema.lower import Lowering
from downwind.schemas.result import SchemaError

_META = {
    4: "http://json-schema.org/draft-04/schema#",
    6: "http://json-schema.org/draft-06/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
# A slip in one of these changes nothing that is validated.
_HARMLESS = frozenset("title description examples default $id id $schema $comment deprecated readOnly $anchor".split())
_NAMED = ("properties", "patternProperties", "dependentSchemas")
_ONE = (
    "additionalProperties unevaluatedProperties propertyNames items unevaluatedItems contains not if then else".split()
)
_LISTED = ("allOf", "anyOf", "oneOf", "prefixItems")
_DROPPED = frozenset((*_HARMLESS, *REFERENCES, "$defs", "definitions", "dependencies", "additionalItems", "$missing"))


@cache
def _meta(draft: int) -> Any:
    return jsonschema_rs.validator_for(
        {"$schema": _META[draft], "$ref": _META[draft]}, validate_formats=False, offline=True
    )


def refuse_invalid(document: Any, draft: int) -> None:
    try:
        errors = list(_meta(draft).iter_errors(plain(document)))
    except ValueError as failure:
        raise SchemaError(f"it is not JSON data: {failure}") from None
    for error in errors:
        path, value, line = list(error.instance_path), document, 1
        harmless = bool(path) and path[-1] in _HARMLESS and path[-2:-1] != ["properties"]
        # Many files keep an older draft's spelling of these under a newer `$schema`.
        older = {"items": list, "exclusiveMinimum": bool, "exclusiveMaximum": bool}.get(str(path[-1]) if path else "")
        harmless = harmless or bool(older and isinstance(error.instance, older) and path[-2:-1] != ["properties"])
        if harmless or (path[-1:] in (["required"], ["enum"]) and _only_untidy(error.instance, path[-1])):
            continue
        for step in path:
            line = line_of(value, step, line)
            value = value[step]
        reason = error.message if len(error.message) < 120 else "its value is not allowed there"
        raise SchemaError(f"`{'/'.join(map(str, path)) or '#'}` is not valid JSON Schema: {reason}", line)


def _only_untidy(value: Any, key: str) -> bool:
    """An empty list, or one that repeats itself, is clear all the same."""
    return isinstance(value, list) and (key == "enum" or all(isinstance(name, str) for name in value))


def bundle(lowering: Lowering, start: Any) -> dict[str, Any]:
    """All that a schema asks for, in one document and in the spelling of 2020-12, and nothing else."""
    names: dict[int, str] = {}
    todo: list[Any] = []

    def link(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        if id(schema) not in names:
            names[id(schema)] = str(len(names))
            todo.append(schema)
        return {"$ref": f"#/$defs/{names[id(schema)]}"}

    root, parts = link(start), {}
    for schema in todo:
        words = {key: value for key, value in lowering.words(schema).items() if key not in _DROPPED and key[:1] != "$"}
        words |= {key: link(words[key]) for key in _ONE if key in words}
        words |= {key: [link(part) for part in words[key]] for key in _LISTED if key in words}
        words |= {key: {name: link(part) for name, part in words[key].items()} for key in _NAMED if key in words}
        words |= {"required": list(dict.fromkeys(words["required"]))} if "required" in words else {}
        words |= {"x-missing": lowering.words(schema)["$missing"]} if "$missing" in lowering.words(schema) else {}
        words |= {"x-loop": id(lowering)} if "$loop" in lowering.words(schema) else {}
        parts[names[id(schema)]] = {key: value for key, value in words.items() if not key.startswith("content")}
    return {"allOf": [root], "$defs": plain(parts)}


def validator(bundled: dict[str, Any], formats: bool) -> Any:
    """None if the schema is refused."""
    try:
        return jsonschema_rs.Draft202012Validator(bundled, validate_formats=formats, offline=True)
    except ValueError:
        return None
