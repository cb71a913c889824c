"""One spelling for the keywords of every draft, with each reference replaced by what it names."""

from typing import Any

from downwind.schemas.json_schema.refs import Index

_SINCE = {
    **dict.fromkeys(("const", "contains", "propertyNames"), 6),
    **dict.fromkeys(("if", "then", "else"), 7),
    **dict.fromkeys(("dependentRequired", "dependentSchemas", "minContains", "maxContains"), 2019),
    **dict.fromkeys(("unevaluatedProperties", "unevaluatedItems", "$recursiveRef"), 2019),
    **dict.fromkeys(("prefixItems", "$dynamicRef"), 2020),
}
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_OTHERS = (
    "$schema $id $defs $comment definitions title description default examples format type enum allOf anyOf oneOf not "
    "properties patternProperties additionalProperties required dependencies minProperties maxProperties items "
    "additionalItems minItems maxItems uniqueItems minLength maxLength pattern contentEncoding contentMediaType "
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"
)


def has_keywords(document: Any) -> bool:
    """Any mapping is a schema that allows everything, so two files of another kind would always pass."""
    return (
        not isinstance(document, dict)
        or not document
        or not document.keys().isdisjoint((*_SINCE, *REFERENCES, *_OTHERS.split()))
    )


def keywords(schema: Any, index: Index) -> dict[str, Any]:
    """The keywords that count, as 2020-12 spells them. Targets of references join `allOf`.

    `$missing` is a reference that names nothing, and `$loop` one that comes back without entering the value.
    """
    if not isinstance(schema, dict):
        return {}
    draft = index.draft_at(schema)
    found = {
        key: value for key, value in schema.items() if _SINCE.get(key, 0) <= draft and key not in ("$missing", "$loop")
    }
    if "$ref" in found and draft <= 7:
        found = {"$ref": found["$ref"]}
    for key in REFERENCES:
        if key in found:
            target = index.target(schema, key)
            if target is None:
                found["$missing"] = index.address(schema, key)
            elif _leads_to(target, schema, index):
                found["$loop"] = True
            else:
                found["allOf"] = [target, *found.get("allOf", ())]
    if isinstance(found.get("items"), list):
        found["prefixItems"] = found.pop("items")
        if "additionalItems" in found:
            found["items"] = found["additionalItems"]
    for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(found.get(flag), bool) and found.pop(flag) and bound in found:
            found[flag] = found.pop(bound)
    for name, needs in found.get("dependencies", {}).items() if draft <= 7 else ():
        key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
        found[key] = {**found.get(key, {}), name: needs}
    return found


def _leads_to(start: Any, goal: Any, index: Index) -> bool:
    todo, seen = [start], set()
    for schema in todo:
        if schema is goal:
            return True
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            todo += [index.target(schema, key) for key in REFERENCES if key in schema]
            todo += [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
            todo += [*map(schema.get, ("not", "if", "then", "else")), *schema.get("dependentSchemas", {}).values()]
            todo += schema.get("dependencies", {}).values()
    return False
