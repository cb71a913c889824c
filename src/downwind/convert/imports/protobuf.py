"""A .proto file as a contract."""

from msgspec.structs import replace

from downwind.contracts.model import Contract, Property, SchemaObject
from downwind.convert.imports.common import ImportedFile, as_map, typed, with_custom
from downwind.convert.result import Loss
from downwind.schemas.protobuf.document import ProtoSchema, has_presence, type_of
from downwind.schemas.protobuf.model import Enum, Field, Message, Types
from downwind.sources.contracts.schema_loading import load_schema


def read(source: ImportedFile) -> Contract:
    """Each outermost message is a schema object."""
    schema = load_schema(source.path, source.text, "protobuf")
    assert isinstance(schema, ProtoSchema)
    objects, reserved = [], []
    for name, message in schema.messages.items():
        if "." not in name:
            package = message.name.rpartition(".")[0]
            properties = _fields(source, schema.types, message, name, ())
            custom = {"namespace": package} if package else {}
            objects.append(SchemaObject(name, description=message.comment, properties=properties, custom=custom))
            reserved += message.reserved_names
    used = {one.name for each in objects for one in each.properties}
    reserved = [name for name in dict.fromkeys(reserved) if name not in used]
    return Contract("", schema=tuple(objects), custom={"reserved": reserved} if reserved else {})


def _fields(
    source: ImportedFile, types: Types, message: Message, path: str, above: tuple[Message, ...]
) -> tuple[Property, ...]:
    if message.reserved_numbers:
        source.losses.append(Loss(path, "reserved numbers are not carried over", message.line, foreign=True))
    found = []
    for field in message.fields.values():
        here = f"{path}.{field.name}"
        source.rest(here, field.options, ("deprecated", "packed"), field.line)
        if field.oneof:
            source.lose(here, f"a contract cannot say that only one field of `{field.oneof}` is set", field.line)
        one = _value(source, types, message, field, here, (*above, message))
        deprecated = field.options.get("deprecated") == "true"
        found.append(
            replace(with_custom(one, protobufNumber=field.number), description=field.comment, deprecated=deprecated)
        )
    return tuple(found)


def _value(
    source: ImportedFile, types: Types, message: Message, field: Field, path: str, above: tuple[Message, ...]
) -> Property:
    of, line = types.of(message, field), field.line
    kind = type_of(of)
    # A field without presence always has a value: zero, if nothing else.
    one = replace(typed(field.name, kind, line), required=field.label == "required" or not has_presence(field, of))
    if isinstance(of, Enum):
        one = replace(with_custom(one, protobufValues=of.values), physical_type="enum", enum=tuple(of.values))
    elif isinstance(of, Message) and of.is_map_entry:
        key, value = (replace(_value(source, types, of, part, path, above), name="") for part in of.fields.values())
        return as_map(one, value, key)
    elif isinstance(of, Message) and kind.kind == "struct":
        one = replace(one, physical_type="")
        if source.may_unfold(path, len(of.fields), line, recursive=of in above):
            one = replace(one, properties=_fields(source, types, of, path, above))
    elif isinstance(of, Message):
        one = replace(
            one, physical_type="json" if kind.kind == "json" else "interval" if kind.kind == "interval" else ""
        )
        if kind.text not in ("Timestamp", "Duration", "Value"):
            source.lose(path, f"`{of.name}` becomes a plain {one.logical_type or 'JSON value'}", line)
    elif not kind.known:
        source.lose(path, f"`{of}` is not defined in any file that was found, so it has no type", line)
    if kind.kind in ("integer", "float"):
        sign = "f" if kind.kind == "float" else "u" if kind.text.startswith(("u", "fixed")) else "i"
        one = replace(one, options={"format": f"{sign}{kind.size}"})
    if field.label != "repeated":
        return one
    return Property(field.name, "array", items=replace(one, name="", required=False), line=line)
