"""A Zod 4 schema and its TypeScript type for each schema object."""

import json
import re

from downwind.contracts.model import Contract
from downwind.convert.exports.names import Names, comment, identifier, origin, type_name
from downwind.convert.exports.shape import Shape, take_default, take_range, take_values
from downwind.schemas.json_schema.patterns import is_valid

_TYPES = {
    "text": "z.string()", "uuid": "z.guid()", "binary": "z.base64()", "interval": "z.iso.duration()",
    "boolean": "z.boolean()", "integer": "z.int()", "float": "z.number()", "decimal": "z.number()",
    "date": "z.iso.date()", "time": "z.iso.time()", "timestamp": "z.iso.datetime({ offset: true, local: true })",
    "timestamptz": "z.iso.datetime({ offset: true })", "json": "z.unknown()",
}  # fmt: skip
_FORMATS = {
    "email": "z.email()", "uri": "z.url()", "ipv4": "z.ipv4()", "ipv6": "z.ipv6()", "date": "z.iso.date()",
    "date-time": _TYPES["timestamptz"], "duration": _TYPES["interval"],
}  # fmt: skip
_BOUNDS = {"minimum": "gte", "exclusiveMinimum": "gt", "maximum": "lte", "exclusiveMaximum": "lt"}
_LIMITS = {"minLength": "min", "maxLength": "max", "minItems": "min", "maxItems": "max", "multipleOf": "multipleOf"}
# Other engines' syntax, which JavaScript refuses or reads as plain letters.
_FOREIGN = re.compile(r"\(\?[Pa-z>#]|[*+?}]\+|\\[AZzh]|\[:")


def write(contract: Contract, root: Shape) -> str:
    root.take("closed")
    names = Names(["RegExp", "Set", "JSON", "Object", "Symbol"])
    lines = [*comment("//", origin(contract)), 'import { z } from "zod";']
    for shape in root.fields:
        name = names.fresh(type_name(shape.name.rpartition(".")[2]))
        lines += ["", f"export const {name} = {_schema(shape, '', contract.closed)};"]
        lines.append(f"export type {name} = z.infer<typeof {name}>;")
    return "\n".join([*lines, ""])


def _schema(shape: Shape, indent: str, closed: bool) -> str:
    values = take_values(shape)
    text = f"z.literal({json.dumps(values)})" if values else _typed(shape, indent, closed)
    if shape.nullable:
        text += ".nullish()"
    elif shape.kind == "json" and not values:
        text += ".refine((value) => value != null)"
    text += "".join(f".default({json.dumps(value)})" for value in take_default(shape, values))
    return text + (f".describe({json.dumps(shape.take('description'))})" if "description" in shape.left else "")


def _typed(shape: Shape, indent: str, closed: bool) -> str:
    if shape.kind == "struct":
        entries = [f"{indent}  {_key(one.name)}: {_schema(one, indent + '  ', closed)},\n" for one in shape.fields]
        return f"z.{'strictObject' if closed else 'object'}({{\n{''.join(entries)}{indent}}})"
    if shape.element:
        inner = _schema(shape.element, indent, closed)
        text = f"z.array({inner})" if shape.kind == "array" else f"z.record(z.string(), {inner})"
    elif shape.kind == "text" and str(shape.left.get("format")) in _FORMATS:
        text = _FORMATS[shape.take("format")]
    else:
        text = _TYPES[shape.kind]
    if shape.kind == "integer" and (shape.size or 64) > 32 and "maximum" not in shape.left:
        shape.notes.append("integers past 2^53 are refused, since a JavaScript number cannot hold them")
    elif shape.kind == "decimal" and shape.size:
        shape.notes.append("its precision and scale are not checked")
    text += "".join(f".{_BOUNDS[key]}({value})" for key, value in take_range(shape).items())
    text += "".join(f".{method}({shape.take(key)})" for key, method in _LIMITS.items() if key in shape.left)
    if (pattern := shape.left.get("pattern")) and is_valid(pattern) and not _FOREIGN.search(pattern):
        flags = ', "u"' if re.search(r"\\[pP]\{", pattern) else ""
        text += f".regex(new RegExp({json.dumps(shape.take('pattern'))}{flags}))"
    if shape.kind == "array" and shape.element and not shape.element.inner() and shape.take("uniqueItems"):
        text += ".refine((items) => new Set(items).size === items.length)"
    return text


def _key(name: str) -> str:
    # Written plainly, `__proto__` would set the object's prototype.
    return f"[{json.dumps(name)}]" if name == "__proto__" else name if identifier(name) == name else json.dumps(name)
