"""Turns what a client sends into a schema that can be kept and compared. Nothing that it names is ever fetched."""

import hashlib
import json
import threading
import uuid
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Any, cast, get_args

from msgspec import Meta, Struct

from downwind.hub import limits
from downwind.hub.refusal import Refusal
from downwind.hub.registry import proto
from downwind.schemas.avro.model import full_name
from downwind.schemas.parse import parse_schema
from downwind.schemas.result import SchemaError
from downwind.schemas.schema import TITLES, Format, Schema
from downwind.store import registry as tables
from downwind.store.database import Transaction
from downwind.store.registry import Reference, SchemaType, Stored

FORMATS: dict[SchemaType, Format] = {"AVRO": "avro", "JSON": "jsonschema", "PROTOBUF": "protobuf"}
LAST_NUMBER = 2**31 - 1
#: Parsed schemas are shared, and fill in their own caches as they are compared. No store is waited for under it.
CHECKER = threading.RLock()
_Number = Annotated[int, Meta(ge=-1, le=LAST_NUMBER)]


class SchemaRequest(Struct, rename="camel"):
    schema: str | None = None
    schema_type: str | None = None
    references: list[Reference] | None = None
    metadata: dict[str, Any] | None = None
    rule_set: dict[str, Any] | None = None
    #: These are given when a registry is imported.
    id: _Number | None = None
    version: _Number | None = None
    guid: uuid.UUID | None = None


@dataclass(frozen=True)
class SchemaText:
    """A schema's text with that of all it refers to."""

    type: SchemaType
    text: str
    references: tuple[tuple[str, str], ...]

    @cached_property
    def digest(self) -> str:
        return _sha([self.type, self.text, self.references])

    def parsed(self) -> Schema:
        with CHECKER:
            return _parsed(self)


@lru_cache(maxsize=256)
def _parsed(source: SchemaText) -> Schema:
    built_in = proto.CONFLUENT if source.type == "PROTOBUF" else {}
    return parse_schema(source.text, FORMATS[source.type], built_in | dict(source.references))


@dataclass(frozen=True)
class Offered:
    stored: Stored
    source: SchemaText

    def validate(self) -> None:
        """It costs more than a look-up, which has no need of it."""
        try:
            missing = self.source.parsed().missing
        except SchemaError as error:
            raise _invalid(self.stored.type, error) from None
        missing = [one for one in missing if "//json-schema.org/" not in one] * (self.stored.type == "JSON")
        if missing:
            why = f"it refers to `{missing[0]}`, which is not among its references, and nothing is ever fetched"
            raise _invalid("JSON", SchemaError(why))


def _invalid(kind: SchemaType, error: SchemaError) -> Refusal:
    line = f" (line {error.line})" if error.line > 1 else ""
    return Refusal(42201, f"Invalid schema. As {TITLES[FORMATS[kind]]}, {error}{line}.")


def source_of(db: Transaction, one: Stored) -> SchemaText:
    return _source(one.type, one.text, resolved(db, one.references)[1])


def _source(kind: SchemaType, text: str, referred: dict[str, Stored]) -> SchemaText:
    return SchemaText(kind, text, tuple((name, other.text) for name, other in referred.items()))


Referred = tuple[tuple[Reference, ...], dict[str, Stored]]


def resolved(db: Transaction, references: tuple[Reference, ...], *, live: bool = False) -> Referred:
    """The references with -1 made the latest version, and the schemas that they lead to at any remove, by name."""
    exact: list[Reference] = []
    found: dict[str, Stored] = {}
    todo = list(references)
    for index, one in enumerate(todo):
        is_direct = index < len(references)
        if one.name in found and not is_direct:
            continue
        if one.name in found or len(found) >= limits.MOST_REFERENCES:
            why = f"two references are called `{one.name}`" if one.name in found else "it has too many references"
            raise Refusal(42201, f"Invalid schema: {why}.")
        known = [v for v in tables.versions(db, one.subject) if not (v.deleted and live and is_direct)]
        version = next((v for v in reversed(known) if one.version in (v.version, -1)), None)
        schema = version and tables.schema(db, version.id)
        if not version or not schema:
            raise Refusal(42201, f"Invalid schema: `{one.subject}` has no version {one.version} to refer to.")
        found[one.name] = schema
        exact += [Reference(one.name, one.subject, version.version)] * is_direct
        todo += schema.references
    return tuple(exact), found


def offered(request: SchemaRequest, referred: Referred) -> Offered:
    references, others = referred
    kind, text = cast(SchemaType, (request.schema_type or "AVRO").upper()), (request.schema or "").lstrip("\ufeff")
    if kind not in get_args(SchemaType):
        raise Refusal(42201, f"Invalid schema: the types are {', '.join(FORMATS)}, and not `{kind[:40]}`.")
    if not text.strip():
        raise Refusal(42201, "Invalid schema: it is empty. Send its text as `schema`.")
    if len(text.encode()) > limits.SCHEMA_BYTES:
        raise Refusal(42209, f"The schema is larger than {limits.SCHEMA_BYTES // limits.MB} MB.")
    if alien := [name for name, other in others.items() if other.type != kind]:
        raise Refusal(42201, f"Invalid schema: it is {kind}, and its reference `{alien[0]}` is not.")
    try:
        if kind == "PROTOBUF":
            text, descriptor = proto.both_forms(text, {name: other.descriptor for name, other in others.items()})
            canonical = proto.canonical(descriptor).hex()
        else:
            descriptor, canonical = b"", _canonical_json(text, kind)
    except SchemaError as error:
        raise _invalid(kind, error) from None
    # These are stored, so what goes into them must never change.
    content = _sha([kind, canonical, sorted((one.name, one.subject, one.version) for one in references)])
    metadata, rules = request.metadata or None, request.rule_set or None
    guid = str(uuid.UUID(_sha([content, metadata, rules])[:32]))
    stored = Stored(kind, text, content, guid, references, metadata, rules, descriptor)
    return Offered(stored, _source(kind, text, others))


def _sha(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _canonical_json(text: str, kind: SchemaType) -> str:
    """Strict JSON, since every client must be able to read it back."""
    if limits.depth(text.encode()) > limits.DEEPEST:
        raise SchemaError(f"it is nested more than {limits.DEEPEST} levels deep")
    try:
        document = json.loads(text)
    except ValueError as error:
        hint = " (without `schemaType`, a schema is Avro)" if kind == "AVRO" and "message " in text else ""
        raise SchemaError(f"it is not valid JSON: {error}{hint}") from None
    return json.dumps(_plain_avro(document, "") if kind == "AVRO" else document, sort_keys=True)


def _plain_avro(node: Any, namespace: str) -> Any:
    """With full names, and `{"type": "int"}` as `"int"`. Clients in different languages spell one schema either way."""
    if isinstance(node, list):
        return [_plain_avro(one, namespace) for one in node]
    if isinstance(node, str):
        is_bare = node in ("null", "boolean", "int", "long", "float", "double", "bytes", "string") or "." in node
        return node if is_bare or not namespace else f"{namespace}.{node}"
    if not isinstance(node, dict):
        return node
    if set(node) == {"type"}:
        return _plain_avro(node["type"], namespace)
    plain = dict(node)
    if isinstance(node.get("name"), str):
        plain["name"] = full_name(node, namespace)
        plain.pop("namespace", None)
        namespace = plain["name"].rpartition(".")[0]
    if isinstance(node.get("fields"), list):
        plain["fields"] = [
            one | {"type": _plain_avro(one.get("type"), namespace)} if isinstance(one, dict) else one
            for one in node["fields"]
        ]
    return plain | {key: _plain_avro(node[key], namespace) for key in ("items", "values") if key in node}
