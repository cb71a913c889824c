"""A pydantic 2 model for each schema object."""

import keyword
import re
import warnings

from downwind.contracts.model import Contract
from downwind.convert.exports.names import Names, comment, identifier, origin, type_name
from downwind.convert.exports.shape import Shape, take_default, take_range, take_values

_TYPES = {
    "text": "str", "uuid": "uuid.UUID", "binary": "bytes", "interval": "datetime.timedelta", "boolean": "bool",
    "integer": "int", "float": "float", "decimal": "decimal.Decimal", "date": "datetime.date", "time": "datetime.time",
    "timestamp": "datetime.datetime", "timestamptz": "pydantic.AwareDatetime", "json": "typing.Any",
}  # fmt: skip
_MODULES = ("datetime", "decimal", "typing", "uuid")
# A field of one of these names would hide a type that a later line needs, or an attribute of BaseModel.
_HIDING = frozenset(
    "datetime decimal typing uuid pydantic str bytes bool int float list dict copy json schema schema_json construct "
    "validate from_orm parse_obj parse_raw parse_file update_forward_refs Config".split()
)
_LIMITS = {
    "minimum": "ge", "exclusiveMinimum": "gt", "maximum": "le", "exclusiveMaximum": "lt", "multipleOf": "multiple_of",
    "minLength": "min_length", "maxLength": "max_length", "minItems": "min_length", "maxItems": "max_length",
    "minProperties": "min_length", "maxProperties": "max_length",
}  # fmt: skip


def write(contract: Contract, root: Shape) -> str:
    root.take("closed")
    writer = _Writer(contract.closed)
    names = [writer.names.fresh(type_name(shape.name.rpartition(".")[2])) for shape in root.fields]
    for shape, name in zip(root.fields, names, strict=True):
        writer.model(shape, name)
    body = "\n\n\n".join(writer.classes)
    imports = [f"import {module}" for module in _MODULES if f"{module}." in body]
    return "\n".join([*comment("#", origin(contract)), *imports, "", "import pydantic", "", "", body, ""])


class _Writer:
    def __init__(self, closed: bool) -> None:
        self.closed = closed
        self.names = Names(keyword.kwlist)
        self.classes: list[str] = []

    def model(self, shape: Shape, name: str) -> None:
        lines = [repr(shape.take("description")), ""] if "description" in shape.left else []
        attributes = Names(one.name for one in shape.fields)
        fields = [self.field(one, name, attributes) for one in shape.fields]
        settings = ["extra='forbid'"] * self.closed + ["regex_engine='python-re'"] * any(
            "pattern=" in f for f in fields
        )
        lines += [f"model_config = pydantic.ConfigDict({', '.join(settings)})", ""] if settings else []
        body = "\n".join(f"    {line}".rstrip() for line in [*lines, *fields] or ["pass"])
        self.classes.append(f"class {name}(pydantic.BaseModel):\n{body.rstrip()}")

    def field(self, shape: Shape, owner: str, attributes: Names) -> str:
        name, description = identifier(shape.name).lstrip("_"), shape.take("description")
        default = take_default(shape, shape.left.get("enum", []))
        of = self.type(shape, owner)
        if keyword.iskeyword(name) or name in _HIDING or name.startswith(("model_", owner)):
            name = f"field_{name}" if name.startswith(("model_", owner)) else f"{name}_"
        name = name if name == shape.name else attributes.fresh(name)
        values = [_value(shape, default[0])] if default else ["None"] * shape.nullable
        extras = [f"alias={shape.name!r}"] * (name != shape.name) + [f"description={description!r}"] * bool(description)
        extras += ["deprecated=True"] * bool(shape.take("deprecated"))
        if extras:
            values = [f"pydantic.Field({', '.join([*(f'default={value}' for value in values), *extras])})"]
        return " = ".join([f"{name}: {of}", *values])

    def type(self, shape: Shape, owner: str) -> str:
        if values := take_values(shape) if shape.kind != "decimal" else []:
            of = f"typing.Literal[{', '.join(map(repr, values))}]"
        elif shape.kind == "struct":
            self.model(shape, of := self.names.fresh(owner + type_name(shape.name)))
        else:
            of = _TYPES.get(shape.kind, "")
            if shape.element:
                inner = self.type(shape.element, owner)
                of = f"list[{inner}]" if shape.kind == "array" else f"dict[str, {inner}]"
            if limits := _limits(shape):
                of = f"typing.Annotated[{of}, pydantic.Field({', '.join(limits)})]"
        if of == "typing.Any" and not shape.nullable:
            return "dict | list | str | int | float | bool"
        return f"{of} | None" if shape.nullable and of != "typing.Any" else of


def _value(shape: Shape, value: object) -> str:
    return f"decimal.Decimal('{value}')" if shape.kind == "decimal" else repr(value)


def _limits(shape: Shape) -> list[str]:
    stated = take_range(shape)
    stated |= {key: shape.take(key) for key in _LIMITS if key in shape.left and not key.lower().endswith("mum")}
    if shape.kind == "integer":
        shape.left |= {key: stated.pop(key) for key, value in list(stated.items()) if not isinstance(value, int)}
    limits = [f"{_LIMITS[key]}={_value(shape, value)}" for key, value in stated.items()]
    if shape.kind == "decimal" and shape.size:
        limits += [f"max_digits={shape.size}", f"decimal_places={shape.scale}"]
    if "pattern" in shape.left and _compiles(shape.left["pattern"]):
        limits.append(f"pattern={shape.take('pattern')!r}")
    return limits


def _compiles(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, FutureWarning, OverflowError):
        return False
    return True
