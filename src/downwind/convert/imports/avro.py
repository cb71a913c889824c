"""An Avro schema as a contract."""

from msgspec.structs import replace

from downwind.contracts.model import Contract, Property, SchemaObject, as_items
from downwind.contracts.read import as_text
from downwind.convert.imports.common import ImportedFile, as_map, typed, with_custom
from downwind.schemas.avro.document import AvroSchema, type_of
from downwind.schemas.avro.model import AvroField, AvroType
from downwind.schemas.documents import line_of
from downwind.sources.contracts.schema_loading import load_schema

_KEPT = ("type", "name", "namespace", "doc", "fields", "items", "values", "symbols")
_WIDTHS = {"int": "i32", "long": "i64", "float": "f32", "double": "f64"}


def read(source: ImportedFile) -> Contract:
    schema = load_schema(source.path, source.text, "avro")
    assert isinstance(schema, AvroSchema)
    objects = []
    for of in schema.root.parts if schema.root.kind == "union" else [schema.root]:
        if of.kind != "record":
            source.lose(of.name, f"{of} is not a record, so it cannot be a schema object", line_of(of.stated))
            continue
        name, namespace = of.short_name, of.name.rpartition(".")[0]
        source.rest(name, of.stated, _KEPT)
        properties = tuple(_field(source, one, name, (of,)) for one in of.fields)
        custom = {"namespace": namespace} if namespace else {}
        objects.append(
            SchemaObject(name, description=as_text(of.stated.get("doc")), properties=properties, custom=custom)
        )
    return Contract("", schema=tuple(objects))


def _field(source: ImportedFile, field: AvroField, path: str, above: tuple[AvroType, ...]) -> Property:
    path = f"{path}.{field.name}"
    source.rest(path, field.stated, ("name", "type", "doc", "default", "aliases"))
    one = _value(source, field.name, field.type, path, line_of(field.stated), above)
    kept = {key: field.stated[key] for key in ("default", "aliases") if field.stated.get(key) is not None}
    return replace(with_custom(one, **kept), description=as_text(field.stated.get("doc")) or one.description)


def _value(
    source: ImportedFile, name: str, of: AvroType, path: str, line: int, above: tuple[AvroType, ...]
) -> Property:
    choices = of.parts if of.kind == "union" else [of]
    parts = [part for part in choices if part.kind != "null"]
    required = len(parts) == len(choices)
    if len(parts) != 1:
        source.lose(path, "a contract has no unions and no null type, so it states no type", line)
        return Property(name, required=required, line=line)
    of = parts[0]
    understood = ("logicalType", "precision", "scale") if "logicalType" in of.stated and of.logical else ()
    source.rest(path, of.stated, (*_KEPT, *understood, "avro.java.string"), line)
    one = replace(typed(name, type_of(of), line), required=required, description=as_text(of.stated.get("doc")))
    if of.kind in _WIDTHS and one.logical_type in ("integer", "number"):
        return replace(one, options={"format": _WIDTHS[of.kind]})
    if of.kind == "enum":
        return source.limited(with_custom(one, avroName=of.short_name), path, {}, of.stated["symbols"])
    if of.kind == "record" and source.may_unfold(path, len(of.fields), line, recursive=of in above):
        properties = tuple(_field(source, field, path, (*above, of)) for field in of.fields)
        return replace(with_custom(one, avroName=of.short_name), properties=properties)
    if of.kind not in ("array", "map"):
        return one
    element = _value(source, "", of.parts[0], path, line, above)
    if of.kind == "map":
        return as_map(one, element)
    return replace(one, items=as_items(element) if element.logical_type else None)
