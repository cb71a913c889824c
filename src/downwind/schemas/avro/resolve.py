"""Avro's schema resolution: which of the reader's types takes a writer's, and what it does with one value."""

from typing import Any, NamedTuple

from downwind.schemas.avro.model import AvroField, AvroType, aliases

_PROMOTIONS = {
    "int": ("long", "float", "double"),
    "long": ("float", "double"),
    "float": ("double",),
    "string": ("bytes",),
    "bytes": ("string",),
}
_SAMPLES = {
    "null": None,
    "boolean": True,
    "int": 1,
    "long": 2**40,
    "float": 1.5,
    "double": 1.5,
    "string": "a",
    "bytes": "a",
}


class Branch(NamedTuple):
    """A value of a union, with the branch that it was written as."""

    type: AvroType
    value: Any


def counterpart(writer: AvroType, reader: AvroType) -> AvroType | None:
    """The reader's type, or the branch of it, that takes a type that is no union. An exact match comes first."""
    options = reader.parts if reader.kind == "union" else [reader]
    alike = [one for one in options if one.kind == writer.kind and _named_alike(writer, one)]
    promoted = [one for one in options if one.kind in _PROMOTIONS.get(writer.kind, ())]
    return next((one for one in alike if one.name == writer.name), next(iter(alike or promoted), None))


def _named_alike(writer: AvroType, reader: AvroType) -> bool:
    names = [reader.short_name, *(alias.rpartition(".")[2] for alias in aliases(reader.stated))]
    return writer.short_name in names and (writer.kind != "fixed" or writer.stated["size"] == reader.stated["size"])


def source_of(field: AvroField, writer: AvroType) -> AvroField | None:
    """The writer's field that fills one of the reader's."""
    names = [field.name, *aliases(field.stated)]
    return next((one for name in names for one in writer.fields if one.name == name), None)


def sample(of: AvroType, above: tuple[AvroType, ...] = ()) -> Any:
    """A small value. Raises LookupError for a type that has none, such as a record that must hold itself."""
    match of.kind:
        case "record":
            if of in above:
                raise LookupError
            return {field.name: sample(field.type, (*above, of)) for field in of.fields}
        case "union":
            for part in sorted(of.parts, key=lambda part: (part.kind != "null", part.kind == "record")):
                try:
                    return Branch(part, sample(part, above))
                except LookupError:
                    continue
            raise LookupError
        case "enum":
            return of.stated["symbols"][0]
        case "fixed":
            return "\0" * of.stated["size"]
        case "array":
            return []
        case "map":
            return {}
    if of.logical == "uuid":
        return "3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c"
    return 1 if of.kind == "long" and of.logical.startswith("time-") else _SAMPLES[of.kind]


def readable(value: Any, writer: AvroType, reader: AvroType) -> bool:
    """Follows one value through both schemas, as a decoder does."""
    if isinstance(value, Branch):
        return readable(value.value, value.type, reader)
    target = counterpart(writer, reader)
    if target is None:
        return False
    if writer.kind == "record":
        sources = [(field, source_of(field, writer)) for field in target.fields]
        return all(
            readable(value[source.name], source.type, field.type) if source else "default" in field.stated
            for field, source in sources
        )
    if writer.kind == "enum":
        return value in target.stated["symbols"] or target.stated.get("default") in target.stated["symbols"]
    items = value.values() if writer.kind == "map" else value if writer.kind == "array" else ()
    return all(readable(item, writer.parts[0], target.parts[0]) for item in items)


def plain(value: Any) -> Any:
    if isinstance(value, Branch):
        return plain(value.value)
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    return [plain(inner) for inner in value] if isinstance(value, list) else value
