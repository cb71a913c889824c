"""A JSON Schema as a contract."""

from typing import Any

from msgspec.structs import replace

from downwind.contracts.model import Contract, Property, SchemaObject
from downwind.contracts.read import as_text
from downwind.convert.imports.common import LIMITS, ImportedFile, as_map, with_custom
from downwind.schemas.documents import line_of, plain
from downwind.schemas.file_names import stem
from downwind.schemas.json_schema.document import JsonSchema
from downwind.schemas.json_schema.evaluate import holds
from downwind.schemas.json_schema.formula import kind_of
from downwind.sources.contracts.schema_loading import load_schema

_TIMES = {"date": "date", "time": "time", "date-time": "timestamp"}
_WIDTHS = {"int32": "i32", "int64": "i64", "uint32": "u32", "uint64": "u64", "float": "f32", "double": "f64"}
_STRUCTURE = "type allOf anyOf oneOf $ref $dynamicRef $recursiveRef $defs definitions $schema $id id $anchor $comment"
_KEPT = (*_STRUCTURE.split(), "properties", "required", "additionalProperties", "title", "description", "deprecated")
_KEPT_IN_FIELDS = (*_KEPT, *LIMITS, "items", "enum", "const", "default", "examples")
_Words = dict[str, Any]


def read(source: ImportedFile) -> Contract:
    schema = load_schema(source.path, source.text, "jsonschema")
    assert isinstance(schema, JsonSchema)
    reader = _Reader(source, schema)
    roots = {name: one.root for name, one in schema.definitions.items()} or {"": schema.root}
    objects, closed = [], []
    for name, root in roots.items():
        words = reader.merged(root, name, ())
        if not name and isinstance(words.get("items"), dict) and "properties" not in words:
            source.lose("", "the schema is of a list, and the contract is of one item")
            words = reader.merged(words["items"], name, ())
        name = name or as_text(words.get("title")) or stem(source.path.name)
        if "properties" not in words:
            source.lose(name, "it is not an object with properties, and is left out", line_of(root))
            continue
        source.rest(name, words, _KEPT, line_of(root))
        closed.append(words.get("additionalProperties") is False)
        first = next(iter(words["properties"].values()), [None])[0]
        properties = reader.properties(words, name, (id(first),))
        objects.append(SchemaObject(name, description=as_text(words.get("description")), properties=properties))
    custom = {"closed": True} if closed and all(closed) else {}
    for subject, line in [] if custom else reader.closed:
        source.leave(subject, "`additionalProperties: false`", line)
    return Contract("", schema=tuple(objects), custom=custom)


class _Reader:
    def __init__(self, source: ImportedFile, schema: JsonSchema) -> None:
        self.source = source
        self.lowering = schema.lowering
        self.closed: list[tuple[str, int]] = []

    def merged(self, schema: Any, subject: str, above: tuple[int, ...]) -> _Words:
        """Its keywords, with those of `allOf` and with what the branches of a union have in common."""
        if id(schema) in above:
            return {}
        words, above = dict(self.lowering.words(schema)), (*above, id(schema))
        words["properties"] = {name: [inner] for name, inner in words.get("properties", {}).items()}
        if "const" in words:
            words["enum"] = [words.pop("const")]
        if "$missing" in words:
            self.source.lose(
                subject, f"`{words.pop('$missing')}` was not found, so it is not described", line_of(schema)
            )
        parts = [self.merged(part, subject, above) for part in words.get("allOf", ())]
        for union in filter(None, (words.get("anyOf"), words.get("oneOf"))):
            branches = [self.merged(part, subject, above) for part in union]
            parts.append(self.either([one for one in branches if _types(one) != {"null"}], subject, line_of(schema)))
        for part in parts:
            for name, inner in part.pop("properties", {}).items():
                words["properties"].setdefault(name, []).extend(inner)
            words["required"] = [*words.get("required", ()), *part.pop("required", ())]
            for key in (key for key in LIMITS if words.get(key, part.get(key)) != part.get(key, words.get(key))):
                self.source.lose(subject, f"of two values for `{key}`, only the first is kept", line_of(schema))
            words = part | words
        has_properties = words["properties"] or "properties" in self.lowering.words(schema)
        return words if has_properties else {key: value for key, value in words.items() if key != "properties"}

    def either(self, branches: list[_Words], subject: str, line: int) -> _Words:
        if len(branches) < 2:
            return branches[0] if branches else {}
        if all("enum" in one for one in branches):
            return {"enum": [value for one in branches for value in one["enum"]]}
        self.source.lose(
            subject, "a contract has no unions, so only what all its branches allow between them is kept", line
        )
        shared = {key: value for key, value in branches[0].items() if all(one.get(key) == value for one in branches)}
        shared["required"] = [
            name for name in branches[0].get("required", ()) if all(name in one.get("required", ()) for one in branches)
        ]
        if all(_types(one) == {"object"} for one in branches):
            names = dict.fromkeys(name for one in branches for name in one.get("properties", ()))
            choices = {
                name: [b["properties"][name] for b in branches if name in b.get("properties", ())] for name in names
            }
            return shared | {"properties": {name: [_Choice(options)] for name, options in choices.items()}}
        kinds = {kind for one in branches for kind in _types(one) or ("any",)} - {"null"}
        return shared | ({"type": sorted(kinds)} if "any" not in kinds else {})

    def all_of(self, schemas: list[Any], subject: str) -> _Words:
        words: _Words = {}
        for one in reversed(schemas):
            if isinstance(one, _Choice):
                part = self.either([self.all_of(option, subject) for option in one.options], subject, 1)
            else:
                part = self.merged(one, subject, ())
            both = (
                {"properties": words["properties"] | part["properties"]} if "properties" in words.keys() & part else {}
            )
            words = words | part | both | {"required": [*words.get("required", ()), *part.get("required", ())]}
        return words

    def takes_null(self, schemas: list[Any]) -> bool:
        return all(
            any(map(self.takes_null, one.options))
            if isinstance(one, _Choice)
            else holds(self.lowering.formula(one), None) is not False
            for one in schemas
        )

    def properties(self, words: _Words, path: str, above: tuple[int, ...]) -> tuple[Property, ...]:
        found = []
        rest = words.get("additionalProperties")
        if rest is False:
            self.closed.append((path, line_of(words)))
        elif isinstance(rest, dict) and rest:
            self.source.leave(path, "`additionalProperties`", line_of(rest))
        required = words.get("required", ())
        for name, schemas in ({name: [True] for name in required} | words["properties"]).items():
            if name and False not in schemas:
                one = self.value(name, schemas, f"{path}.{name}", above)
                if (name in required) == self.takes_null(schemas):
                    what = "be left out" if name in required else "be null"
                    self.source.lose(f"{path}.{name}", f"an optional field of a contract may also {what}", one.line)
                found.append(replace(one, required=name in required and not self.takes_null(schemas)))
            else:
                self.source.lose(f"{path}.{name}", "a contract cannot forbid a property, or name one with no letters")
        order = list(words["properties"])
        return tuple(sorted(found, key=lambda one: order.index(one.name) if one.name in order else len(order)))

    def value(self, name: str, schemas: list[Any], path: str, above: tuple[int, ...]) -> Property:
        words, line = self.all_of(schemas, path), line_of(schemas[0])
        self.source.rest(path, words, _KEPT_IN_FIELDS, line)
        kinds = _types(words) - {"null"}
        kinds -= {"integer"} if "number" in kinds else set()
        if len(kinds) > 1:
            self.source.lose(path, "it has several types, so the contract states none", line)
        kind = kinds.pop() if len(kinds) == 1 else ""
        limits = {key: words[key] for key in LIMITS if key in words}
        if kind == "string" and limits.get("format") in _TIMES:
            kind = _TIMES[limits.pop("format")]
        elif limits.get("format") in _WIDTHS and kind != "string":
            limits["format"] = _WIDTHS[limits["format"]]
        extra = {"businessName": as_text(words.get("title")), "examples": plain(words.get("examples"))}
        extra["examples"] = extra["examples"] if isinstance(extra["examples"], list) else None
        one = Property(
            name, kind, description=as_text(words.get("description")), deprecated=words.get("deprecated") is True,
            options={"timezone": True} if kind == "timestamp" else {}, line=line,
            extra={key: value for key, value in extra.items() if value},
        )  # fmt: skip
        one = with_custom(one, default=words["default"]) if "default" in words else one
        return self.source.limited(self.filled(one, words, path, above), path, limits, words.get("enum", ()))

    def filled(self, one: Property, words: _Words, path: str, above: tuple[int, ...]) -> Property:
        inner = words.get({"array": "items", "object": "additionalProperties"}.get(one.logical_type, ""))
        has_fields = one.logical_type == "object" and words.get("properties")
        if not has_fields and not (isinstance(inner, dict) and inner):
            return one
        first = next(iter(words["properties"].values()))[0] if has_fields else inner
        while isinstance(first, _Choice):
            first = first.options[0][0]
        size = len(words.get("properties", ()))
        if not self.source.may_unfold(path, size, one.line, recursive=isinstance(first, dict) and id(first) in above):
            return one
        above = (*above, id(first))
        if has_fields:
            return replace(one, properties=self.properties(words, path, above))
        element = self.value("", [inner], path, above)
        if one.logical_type == "array":
            return replace(one, items=element if element.logical_type else None)
        return as_map(one, replace(element, required=not self.takes_null([inner])))


class _Choice:
    """What each branch of a union says of one property."""

    def __init__(self, options: list[list[Any]]) -> None:
        self.options = options


def _types(words: _Words) -> set[str]:
    if "type" in words:
        return {words["type"]} if isinstance(words["type"], str) else set(words["type"])
    if "enum" in words:
        return {"integer" if type(value) is int else kind_of(value) for value in words["enum"]}
    return {"object"} if "properties" in words else {"array"} if "items" in words else set()
