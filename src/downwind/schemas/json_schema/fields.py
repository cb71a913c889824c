"""The properties of a JSON Schema as an outline."""

from functools import cache
from typing import Any

from msgspec.structs import replace

from downwind.model import types
from downwind.model.types import Type
from downwind.schemas.documents import line_of
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.lower import Lowering
from downwind.schemas.outline import Node

_TYPES = {
    "string": Type("text", "string"),
    "integer": Type("integer", "integer"),
    "number": Type("decimal", "number"),
    "boolean": types.BOOLEAN,
    "object": Type("struct", "object"),
    "array": Type("array", "array"),
}
_FORMATS = {"date": types.DATE, "date-time": types.TIMESTAMPTZ, "uuid": types.UUID}


def outline(lowering: Lowering, name: str, schemas: list[Any], file: str, line: int, *, nullable: bool) -> Node:
    """`schemas` are all that describe this one value, in whichever branch."""

    def parts_of(these: list[Any]) -> list[tuple[Any, dict[str, Any]]]:
        return [(schema, words) for schema in these for _, words in lowering.in_place(schema, conditions=False)]

    parts = parts_of(schemas)

    @cache
    def children() -> list[Node]:
        inner, seen = list(parts), set()
        for _, words in inner:
            for item in (*words.get("prefixItems", ()), words.get("items")):
                if isinstance(item, dict) and id(item) not in seen:
                    seen.add(id(item))
                    inner += parts_of([item])
        required = {key for _, words in inner for key in words.get("required", ())}
        found: dict[str, list[Any]] = {}
        places: dict[str, tuple[str, int]] = {}
        for _, words in inner:
            for key, schema in words.get("properties", {}).items():
                found.setdefault(key, []).append(schema)
                scope = lowering.index.scopes.get(id(schema))
                places.setdefault(key, (scope.file, line_of(words["properties"], key)) if scope else (file, line))
        return [
            outline(lowering, key, these, *places[key], nullable=key not in required or _takes_null(lowering, these))
            for key, these in found.items()
        ]

    identity = frozenset(id(words["properties"]) for _, words in parts if "properties" in words) or None
    lists = [words["enum"] for _, words in parts if isinstance(words.get("enum"), list)]
    labels = tuple(one for one in lists[0] if isinstance(one, str)) if len(lists) == 1 else ()
    return Node(
        name, file, line, replace(_type([words for _, words in parts]), labels=labels), nullable, children, identity
    )


def _takes_null(lowering: Lowering, schemas: list[Any]) -> bool:
    return any(holds(lowering.formula(schema), None) is not False for schema in schemas)


def _type(parts: list[dict[str, Any]]) -> Type:
    stated = [words["type"] for words in parts if "type" in words]
    names = {name for one in stated for name in ([one] if isinstance(one, str) else one)} - {"null"}
    if len(names) != 1:
        return types.JSON
    formats = [_FORMATS[words["format"]] for words in parts if words.get("format") in _FORMATS]
    return formats[0] if formats and names == {"string"} else _TYPES.get(names.pop(), types.JSON)
