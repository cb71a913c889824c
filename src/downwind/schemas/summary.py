"""What a file defines and refers to, found without the files that it refers to."""

import re
from typing import Any

from msgspec import Struct

from downwind.schemas.result import SchemaError
from downwind.schemas.schema import Format

_NAMED_SCHEMA = re.compile(r"[._-]schema\.json$|\.schema\.ya?ml$|\.jsonschema(?:\.\w+)?$", re.IGNORECASE)
_DECLARED = re.compile(r"""\$schema["']?\s*:\s*["']?https?:\\?/\\?/json-schema\.org""")
_LIKELY = re.compile(r'"type"\s*:\s*"(?:record|object)"')
_REFERENCE = re.compile(r"""\$(?:ref|dynamicRef)["']?\s*:\s*["']?([^"'#\s,{}]+)""")
_ID = re.compile(r"""(?:\$|["'])id["']?\s*:\s*["']?([^"'#\s,{}]+)""")


class SchemaSummary(Struct, frozen=True, array_like=True):
    format: Format
    #: False for a file that is a schema only if another refers to it.
    is_schema: bool = True
    #: The kinds of record in it, where its text names them.
    subjects: tuple[str, ...] = ()
    #: Avro names or JSON Schema ids; and those, or the paths, that it needs from elsewhere.
    defines: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


def summarise(text: str, path: str, kind: Format | None = None) -> SchemaSummary:
    """A file that cannot be read defines nothing."""
    kind = kind or (
        "protobuf" if path.lower().endswith(".proto") else "avro" if path.lower().endswith(".avsc") else None
    )
    try:
        if kind == "protobuf":
            return _protobuf(text, path)
        return _avro(text) if kind == "avro" else _json(text, path, kind is not None)
    except SchemaError:
        return SchemaSummary(
            kind or "jsonschema", bool(kind or _NAMED_SCHEMA.search(path) or _DECLARED.search(text[:300]))
        )


def _protobuf(text: str, path: str) -> SchemaSummary:
    from downwind.schemas.protobuf.model import Message
    from downwind.schemas.protobuf.parser import parse

    file = parse(text, path)
    outermost = [
        n for n, one in file.types.items() if isinstance(one, Message) and n.rpartition(".")[0] == file.package
    ]
    return SchemaSummary("protobuf", subjects=tuple(outermost), needs=tuple(file.imports))


def _avro(text: str) -> SchemaSummary:
    from downwind.schemas.avro.model import Reader, full_name
    from downwind.schemas.documents import load

    document = load(text, ".avsc")
    reader = Reader({"": document})
    listed = document if isinstance(document, list) else [document]
    names = [full_name(one, "") for one in listed if isinstance(one, dict) and isinstance(one.get("name"), str)]
    return SchemaSummary(
        "avro", True, tuple(names) if len(names) == len(listed) else (), reader.defined, reader.undefined
    )


def _json(text: str, path: str, certain: bool) -> SchemaSummary:
    # A list is one of BigQuery's table schemas, which are named alike.
    is_schema = certain or bool(_NAMED_SCHEMA.search(path) and not text.lstrip().startswith("["))
    if not certain and (_DECLARED.search(text) or _LIKELY.search(text)):
        from downwind.schemas.documents import load

        document: Any = load(text, path)
        top = document if isinstance(document, dict) else {}
        if top.get("type") == "record" and isinstance(top.get("fields"), list):
            return _avro(text)
        shaped = top.get("type") == "object" and isinstance(top.get("properties"), dict) and "schema" in path.lower()
        is_schema = is_schema or shaped or "json-schema.org" in str(top.get("$schema"))
    needs = dict.fromkeys(found.replace("\\/", "/") for found in _REFERENCE.findall(text))
    return SchemaSummary("jsonschema", is_schema, (), tuple(_ID.findall(text)[:100]) if is_schema else (), tuple(needs))
