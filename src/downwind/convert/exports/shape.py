"""A contract as exports see it. What an export does not take from a shape is reported as lost."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from downwind.contracts import lower
from downwind.contracts.model import Contract, Part, Property, Quality, SchemaObject
from downwind.contracts.shapes import is_number, is_whole
from downwind.contracts.values import BOUNDS
from downwind.convert.result import Loss
from downwind.model.types import sql_type

NUMBERS = ("integer", "decimal", "float")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
#: For each logical type, the kinds that a physical type may refine it to. The first holds where it does not.
_REFINED = {
    "string": ("text", "uuid", "binary", "interval"),
    "number": ("decimal", "float", "integer"),
    "timestamp": ("timestamptz", "timestamp"),
    "object": ("struct", "json", "map"),
    "vector": ("array",),
    "unknown": ("json",),
}


@dataclass(eq=False, slots=True)
class Shape:
    """`kind` is one of the type system's, and never unknown."""

    name: str
    path: str
    kind: str
    line: int
    nullable: bool = False
    physical: str = ""
    #: The bits of an integer or a float, or the digits of a decimal.
    size: int | None = None
    scale: int = 0
    unsigned: bool = False
    fields: "list[Shape]" = field(default_factory=list)
    #: Of an array, or the values of a map.
    element: "Shape | None" = None
    #: All else that the contract says of it, by ODCS's names, until an export takes it.
    left: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def take(self, key: str, default: Any = None) -> Any:
        return self.left.pop(key, default)

    def inner(self) -> "list[Shape]":
        return [*self.fields, *([self.element] if self.element else [])]

    def flatten(self, how: str) -> None:
        """For a target that has no place for what is inside it."""
        if self.fields or (self.element and self.element.kind != "json"):
            self.notes.append(f"it becomes {how}, and what is inside it is not described")
        self.fields, self.element = [], None

    def losses(self) -> Iterator[Loss]:
        yield from (Loss(self.path, note, self.line) for note in self.notes)
        yield from (Loss(self.path, f"`{key}` is not carried over", self.line) for key in self.left)
        for one in self.inner():
            yield from one.losses()


def contract_shape(contract: Contract) -> Shape:
    """Its fields are the schema objects. Every export names the contract's id and version where it can."""
    stated = {
        "description": contract.description,
        "slaProperties": contract.slas,
        "team": contract.team or contract.team_name,
        "support": contract.support,
        "servers": contract.servers,
        "consumers": contract.consumers,
    }
    fields = [_object(one) for one in contract.schema]
    return Shape(contract.id, "", "struct", contract.line, fields=fields, left=_left(contract, stated))


def _left(part: Part, stated: dict[str, Any]) -> dict[str, Any]:
    extra = {key: value for key, value in part.extra.items() if value not in (None, False, -1, [], "")}
    return {key: value for key, value in stated.items() if value} | extra | part.custom


def _deprecation(one: Property | SchemaObject) -> dict[str, Any]:
    return {
        "deprecated": one.deprecated,
        "deprecatedOn": one.deprecated_on,
        "removeAfter": one.remove_after,
        "replacedBy": one.replaced_by,
    }


def _object(one: SchemaObject) -> Shape:
    unique = [rule for rule in one.quality if _is_strict(rule, "duplicateValues") and _columns(one, rule)]
    stated = {
        "description": one.description,
        "dataGranularityDescription": one.grain,
        "primaryKey": [path for path in one.primary_key if any(path == child.column for child in one.properties)],
        "unique": [_columns(one, rule) for rule in unique],
        "quality": [rule for rule in one.quality if rule not in unique],
        **_deprecation(one),
    }
    left = _left(one, stated)
    left.pop("logicalType", None)
    fields = _fields(one.properties, one.asset_name, ())
    return Shape(
        one.asset_name, one.asset_name, "struct", one.line, physical=one.physical_type, fields=fields, left=left
    )


def _columns(one: SchemaObject, rule: Quality) -> list[str]:
    names = rule.arguments.get("properties")
    found = [one.path_of(str(name)) or "." for name in names] if isinstance(names, list) else []
    return [] if any("." in name for name in found) else found


def _is_strict(rule: Quality, metric: str) -> bool:
    blocks = rule.level == "error"
    return (rule.metric, rule.operator, rule.threshold) == (metric, "mustBe", 0) and blocks


def _fields(properties: tuple[Property, ...], path: str, required: object) -> list[Shape]:
    shapes: dict[str, Shape] = {}
    for one in properties:
        if one.column in shapes:
            shapes[one.column].notes.append("the contract lists it twice, and only the first is kept")
            continue
        shape = shapes[one.column] = _shape(one, f"{path}.{one.column}")
        shape.nullable = shape.nullable and not (isinstance(required, list) and one.name in required)
    return list(shapes.values())


def _kind(one: Property) -> str:
    kind, physical = lower.kind_of(one), one.type.kind
    hint = str(one.options.get("format"))
    if kind == "string" and hint in ("uuid", "byte", "binary"):
        return "uuid" if hint == "uuid" else "binary"
    if kind == "number" and hint in ("f32", "f64"):
        return "float"
    if kind == "timestamp" and one.logical_type and isinstance(one.options.get("timezone"), bool):
        return "timestamptz" if one.options["timezone"] else "timestamp"
    if one.properties and kind in ("object", "json", "struct"):
        return "struct"
    choices = _REFINED.get(kind, (kind,))
    kind = physical if physical in choices and sql_type(one.physical_type).known else choices[0]
    return "map" if kind == "struct" else kind


def _shape(one: Property, path: str) -> Shape:
    kind, stored, options = _kind(one), sql_type(one.physical_type), dict(one.options)
    shape = Shape(one.column, path, kind, one.line, one.nullable, one.physical_type)
    hint = str(options.get("format"))
    if kind in ("integer", "float") and hint[:1] in "iuf" and hint[1:].isdigit():
        shape.size, shape.unsigned = int(hint[1:]), hint[0] == "u"
    elif stored.kind == kind and kind in NUMBERS:
        shape.size, shape.scale = stored.size, stored.scale or 0
        shape.unsigned = stored.text.startswith("u") or "unsigned" in stored.text
    if (shape.size and hint[1:].isdigit()) or kind in ("uuid", "binary"):
        options.pop("format", None)
    if kind == stored.kind == "text" and stored.size and not is_whole(options.get("maxLength")):
        options["maxLength"] = stored.size
    if kind.startswith("timestamp"):
        options.pop("timezone", None)
    if is_whole(size := options.get("dimensions")):
        options |= {"minItems": options.pop("dimensions"), "maxItems": size}
    shape.fields = _fields(one.properties, path, options.pop("required", ())) if kind == "struct" else []
    if kind in ("array", "map"):
        shape.element = _element(one, path, kind)
    rules = _absorbed(one, shape, options)
    usable = {key: value for key, value in options.items() if _is_usable(key, value, kind)}
    shape.notes += [f"`{key}` does not fit its type, and is left out" for key in options if key not in usable]
    stated = {
        "name": one.name if one.name != one.column else "",
        "description": one.description,
        "enum": [value for value in one.values if value is not None],
        "unique": one.unique or any(_is_strict(rule, "duplicateValues") for rule in one.quality),
        "classification": one.classification,
        "physicalType": "" if stored.known or "-" in one.physical_type else one.physical_type,
        "map key": one.map_key and lower.kind_of(one.map_key) not in ("string", "text") and one.map_key.type.text,
        "quality": rules,
        **_deprecation(one),
    }
    shape.left = _left(one, stated) | {key: int(value) if key in _COUNTS else value for key, value in usable.items()}
    shape.left = {key: value for key, value in shape.left.items() if value is not False or key == "default"}
    shape.left.pop("primaryKeyPosition", None)
    return shape


def _element(one: Property, path: str, kind: str) -> Shape:
    inner = one.map_value if kind == "map" else one.items
    if inner is None:
        spelt = "float4" if one.logical_type == "vector" else one.type.element.text if one.type.element else ""
        inner = Property(physical_type=spelt, line=one.line)
    shape = _shape(replace(inner, name="", physical_name=""), path)
    shape.name, shape.nullable = one.column, kind == "map" and inner.nullable
    return shape


def _absorbed(one: Property, shape: Shape, options: dict[str, Any]) -> list[Quality]:
    """Rules that allow no exception are constraints. Returns the others."""
    others = []
    for rule in one.quality:
        if _is_strict(rule, "nullValues"):
            shape.nullable = False
        elif _is_strict(rule, "invalidValues") and list(rule.arguments) == ["pattern"] and "pattern" not in options:
            options["pattern"] = rule.arguments["pattern"]
        elif not _is_strict(rule, "duplicateValues") and rule.arguments != {"validValues": list(one.values)}:
            others.append(rule)
    return others


def _is_usable(key: str, value: Any, kind: str) -> bool:
    if key in _COUNTS:
        holders = ("text",) if key.endswith("Length") else ("array",) if key.endswith("Items") else ("struct", "map")
        return is_whole(value) and value >= 0 and kind in holders
    if key in BOUNDS and kind not in NUMBERS:
        return isinstance(value, str) and kind.startswith(("date", "time"))
    if key in (*BOUNDS, "multipleOf"):
        return is_number(value) and kind in NUMBERS and (key != "multipleOf" or value > 0)
    return key != "pattern" or (isinstance(value, str) and kind == "text")


def fits(shape: Shape, value: Any) -> bool:
    """Whether a default or a listed value is a plain one of the shape's kind."""
    if shape.kind in NUMBERS:
        return is_number(value) and (shape.kind != "integer" or isinstance(value, int))
    return isinstance(value, bool) if shape.kind == "boolean" else isinstance(value, str) and shape.kind == "text"


def take_values(shape: Shape) -> list[Any]:
    """Its enum, if every value is of its kind."""
    values = shape.left.get("enum", [])
    is_plain = shape.kind == "json" and not any(isinstance(value, dict | list) for value in values)
    return list(dict.fromkeys(shape.take("enum", []))) if is_plain or all(fits(shape, one) for one in values) else []


def take_default(shape: Shape, values: list[Any]) -> list[Any]:
    """Its default in a list, if it has a plain one. Null is what an optional field is anyway."""
    value = shape.left.get("default")
    if value is None:
        shape.take("default")
    return [shape.take("default")] if fits(shape, value) and (not values or value in values) else []


def take_range(shape: Shape) -> dict[str, Any]:
    """Its numeric bounds, with those that its width implies."""
    if shape.kind not in NUMBERS:
        return {}
    bounds = {key: shape.take(key) for key in BOUNDS if key in shape.left}
    if shape.kind == "integer" and shape.size and (shape.size < 64 or shape.unsigned):
        low, high = (0, 2**shape.size - 1) if shape.unsigned else (-(2 ** (shape.size - 1)), 2 ** (shape.size - 1) - 1)
        bounds = ({} if "exclusiveMinimum" in bounds else {"minimum": low}) | bounds
        bounds |= {} if bounds.keys() & {"maximum", "exclusiveMaximum"} or shape.size >= 64 else {"maximum": high}
    return bounds
