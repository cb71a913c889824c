"""A proto3 message for each schema object."""

from itertools import count

from downwind.contracts.model import Contract
from downwind.convert.exports.names import Names, comment, field_names, identifier, origin, package, type_name
from downwind.convert.exports.shape import Shape
from downwind.schemas.protobuf.model import SCALARS

_PLAIN = {"text": "string", "boolean": "bool", "binary": "bytes"}
_KNOWN = {
    "timestamptz": ("Timestamp", "timestamp"),
    "timestamp": ("Timestamp", "timestamp"),
    "interval": ("Duration", "duration"),
    "json": ("Value", "struct"),
}
_KEPT_BY_PROTOBUF = range(19000, 20000)


def write(contract: Contract, root: Shape) -> str:
    writer, names = _Writer(), Names()
    namespace = package(next((one.left["namespace"] for one in root.fields if "namespace" in one.left), ""))
    body: list[str] = []
    for shape in root.fields:
        if package(shape.left.get("namespace", "")) == namespace:
            shape.take("namespace")
        reserved = [name for name in contract.reserved if identifier(name) == name]
        body += ["", *writer.message(shape, names.fresh(type_name(shape.name.rpartition(".")[2])), "", reserved)]
    root.take("reserved")
    head = [*comment("//", origin(contract)), 'syntax = "proto3";']
    head += ["", f"package {namespace};"] if namespace else []
    head += (
        ["", *(f'import "google/protobuf/{name}.proto";' for name in sorted(writer.imports))] if writer.imports else []
    )
    return "\n".join([*head, *body, ""])


def _flat(name: str) -> str:
    """protoc refuses two names that differ only in case and underscores."""
    return name.replace("_", "").lower()


def _numbers(shape: Shape) -> dict[Shape, int]:
    numbers: dict[Shape, int] = {}
    for one in shape.fields:
        stated = one.left.get("protobufNumber")
        if type(stated) is int and 0 < stated < 2**29 and stated not in (*numbers.values(), *_KEPT_BY_PROTOBUF):
            numbers[one] = one.take("protobufNumber")
    # Counting on from the highest never takes the number of a field that was removed between two others.
    free = (number for number in count(max(numbers.values(), default=0) + 1) if number not in _KEPT_BY_PROTOBUF)
    if len(numbers) < len(shape.fields):
        shape.notes.append("fields with no `protobufNumber` are numbered in order, so add new ones only at the end")
    return {one: numbers.get(one) or next(free) for one in shape.fields}


class _Writer:
    def __init__(self) -> None:
        self.imports: set[str] = set()

    def message(self, shape: Shape, name: str, indent: str, reserved: list[str]) -> list[str]:
        given, numbers, inner = field_names(shape, _flat), _numbers(shape), indent + "  "
        # A map field has a hidden type of its own, and all of these share one scope.
        names = Names([*given.values(), *(f"{type_name(one)}Entry" for one in given.values())])
        nested: list[str] = []
        lines = [f'{inner}reserved "{word}";' for word in dict.fromkeys(reserved) if word not in given.values()]
        for one, field in given.items():
            lines += comment("//", one.take("description"), inner)
            of = self.type(one, names, nested, inner)
            label = "optional " if one.nullable and not one.element and not of.startswith(".") else ""
            if not one.nullable:
                one.notes.append("proto3 cannot require a field")
            options = " [deprecated = true]" if one.take("deprecated") else ""
            lines.append(f"{inner}{label}{of} {field} = {numbers[one]}{options};")
        described = comment("//", shape.take("description"), indent)
        return [*described, f"{indent}message {name} {{", *nested, *lines, f"{indent}}}"]

    def type(self, shape: Shape, names: Names, nested: list[str], indent: str) -> str:
        kind, element = shape.kind, shape.element
        if kind == "map" and element and element.kind == "json":
            self.imports.add("struct")
            return ".google.protobuf.Struct"
        if element:
            if element.element and not (element.kind == "map" and element.element.kind == "json"):
                element.flatten("a JSON value")
                element.kind = "json"
            of = self.type(element, names, nested, indent)
            key = shape.take("map key") if shape.left.get("map key") in SCALARS[2:-1] else "string"
            return f"repeated {of}" if kind == "array" else f"map<{key}, {of}>"
        if kind == "struct":
            name = names.fresh(type_name(shape.name))
            nested += [*self.message(shape, name, indent, []), ""]
            return name
        if kind == "text" and "enum" in shape.left and all(isinstance(value, str) for value in shape.left["enum"]):
            name = names.fresh(type_name(shape.name))
            nested += [
                f"{indent}enum {name} {{",
                *(f"{indent}  {one}" for one in _values(shape, names)),
                f"{indent}}}",
                "",
            ]
            return name
        if kind in _KNOWN:
            self.imports.add(_KNOWN[kind][1])
            shape.notes += ["a timestamp without a time zone becomes an instant"] if kind == "timestamp" else []
            return f".google.protobuf.{_KNOWN[kind][0]}"
        return _scalar(shape)


def _scalar(shape: Shape) -> str:
    kind = shape.kind
    if kind == "integer":
        if shape.physical in SCALARS[2:-3]:
            shape.take("physicalType")
            return shape.physical
        bits = 32 if (shape.size or 64) <= 32 else 64
        shape.notes += [f"its range becomes that of {bits} bits"] if shape.size not in (None, bits) else []
        return f"{'u' * shape.unsigned}int{bits}"
    if kind == "float" or (kind == "decimal" and not shape.size):
        shape.notes += ["a number with no stated precision becomes a double"] if kind == "decimal" else []
        return "float" if shape.size == 32 else "double"
    shape.notes += [] if kind in _PLAIN else [f"Protobuf has no {kind} type, so it becomes a string"]
    return _PLAIN.get(kind, "string")


def _values(shape: Shape, names: Names) -> list[str]:
    values, stated = list(dict.fromkeys(shape.take("enum"))), shape.left.get("protobufValues")
    if isinstance(stated, dict) and list(stated) == values and all(type(n) is int for n in stated.values()):
        numbers = shape.take("protobufValues")
        ordered = sorted(numbers.items(), key=lambda item: item[1] != 0)
        wanted = [(identifier(value), number) for value, number in ordered]
    else:
        prefix = identifier(shape.name).upper()
        wanted = [(identifier(f"{prefix}_{value}").upper(), number) for number, value in enumerate(values, 1)]
        shape.notes.append("its values get its name in front, and are numbered in order")
    if wanted[0][1] != 0:
        wanted.insert(0, (f"{identifier(shape.name).upper()}_UNSPECIFIED", 0))
    own = Names(key=_flat)
    aliased = ["option allow_alias = true;"] if len({number for _, number in wanted}) < len(wanted) else []
    return [*aliased, *(f"{names.fresh(own.fresh(value))} = {number};" for value, number in wanted)]
