"""An Avro record for each schema object."""

import json
from typing import Any

from downwind.contracts.model import Contract
from downwind.convert.exports.names import Names, field_names, identifier, package, type_name
from downwind.convert.exports.shape import Shape, take_default
from downwind.schemas.avro.model import PRIMITIVES

_TIMES = {"time": "time", "timestamp": "local-timestamp", "timestamptz": "timestamp"}
_PLAIN: dict[str, Any] = {
    "text": "string",
    "boolean": "boolean",
    "binary": "bytes",
    "uuid": {"type": "string", "logicalType": "uuid"},
    "date": {"type": "int", "logicalType": "date"},
}


def write(contract: Contract, root: Shape) -> str:
    names = Names(PRIMITIVES)
    records = []
    for shape in root.fields:
        *outer, name = shape.name.split(".")
        namespace = package(shape.take("namespace") or ".".join(outer))
        record = _record(shape, names.fresh(identifier(name)), names)
        records.append({"namespace": namespace} | record if namespace else record)
    return json.dumps(records[0] if len(records) == 1 else records, indent=2, ensure_ascii=False) + "\n"


def _record(shape: Shape, name: str, names: Names) -> dict[str, Any]:
    described = {"doc": shape.take("description")} if "description" in shape.left else {}
    fields = [_field(one, given, names) for one, given in field_names(shape).items()]
    return {"type": "record", "name": name, **described, "fields": fields}


def _field(shape: Shape, name: str, names: Names) -> dict[str, Any]:
    described = {"doc": shape.take("description")} if "description" in shape.left else {}
    of = _type(shape, names)
    is_enum = isinstance(of, dict) and of["type"] == "enum"
    default = take_default(shape, of["symbols"] if is_enum else []) if isinstance(of, str) or is_enum else []
    if shape.kind in ("array", "map") and shape.left.get("default") == ([] if shape.kind == "array" else {}):
        default = [shape.take("default")]
    if shape.nullable:
        # A default must be of a union's first branch.
        of, default = ([of, "null"], default) if default else (["null", of], [None])
    aliases = shape.left.get("aliases")
    is_named = isinstance(aliases, list) and all(identifier(str(alias)) == alias for alias in aliases)
    named = {"aliases": shape.take("aliases")} if is_named else {}
    return {"name": name, "type": of, **({"default": default[0]} if default else {}), **described, **named}


def _own_name(shape: Shape, names: Names) -> str:
    """Readers match records and enums by name, so an imported one keeps its own."""
    stated = shape.take("avroName")
    return names.fresh(identifier(stated) if isinstance(stated, str) else type_name(shape.name))


def _type(shape: Shape, names: Names) -> Any:
    kind, values = shape.kind, shape.left.get("enum", [])
    if kind == "text" and values and all(isinstance(value, str) and identifier(value) == value for value in values):
        return {"type": "enum", "name": _own_name(shape, names), "symbols": list(dict.fromkeys(shape.take("enum")))}
    if kind in _PLAIN:
        return _PLAIN[kind]
    if kind == "struct":
        return _record(shape, _own_name(shape, names), names)
    if shape.element:
        inner = _type(shape.element, names)
        return {
            "type": kind,
            "items" if kind == "array" else "values": ["null", inner] if shape.element.nullable else inner,
        }
    if kind in _TIMES:
        unit = next((unit for unit in ("millis", "nanos") if shape.physical == f"{_TIMES[kind]}-{unit}"), "micros")
        return {
            "type": "int" if (kind, unit) == ("time", "millis") else "long",
            "logicalType": f"{_TIMES[kind]}-{unit}",
        }
    if kind == "integer":
        bits = (shape.size or 64) + shape.unsigned
        shape.notes += (
            [] if bits in (32, 64) else [f"its range becomes that of Avro's {'int' if bits < 32 else 'long'}"]
        )
        return "int" if bits <= 32 else "long"
    if kind == "decimal" and shape.size and shape.scale <= shape.size:
        return {"type": "bytes", "logicalType": "decimal", "precision": shape.size, "scale": shape.scale}
    if kind in ("decimal", "float"):
        shape.notes += ["a number with no stated precision becomes a double"] if kind == "decimal" else []
        return "float" if (kind, shape.size) == ("float", 32) else "double"
    shape.notes.append(
        f"Avro has no type for {'a value of any type' if kind == 'json' else 'it'}, so it becomes a string"
    )
    return "string"
