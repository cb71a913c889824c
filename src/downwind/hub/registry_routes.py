"""The registry's routes, which are Confluent's."""

import base64
from contextlib import AbstractContextManager
from typing import Any

from msgspec import Struct
from starlette.responses import Response

from downwind.hub.refusal import Refusal, reading
from downwind.hub.registry import settings, subjects, verdicts
from downwind.hub.registry.schemas import FORMATS, LAST_NUMBER, SchemaRequest
from downwind.hub.routes import Call, Routes
from downwind.store import registry as tables
from downwind.store.database import Transaction
from downwind.store.hub import HUB
from downwind.store.registry import GLOBAL, REGISTRY, Reference, SchemaType, Version

route = Routes("Schema registry", "application/vnd.schemaregistry.v1+json")
_PAGE = "offset limit"


class Registered(Struct, rename="camel", omit_defaults=True, kw_only=True):
    subject: str | None = None
    version: int | None = None
    id: int
    guid: str
    schema_type: SchemaType
    schema: str
    references: tuple[Reference, ...] = ()
    metadata: dict[str, Any] | None = None
    rule_set: dict[str, Any] | None = None
    deleted: bool = False


class SubjectVersion(Struct):
    subject: str
    version: int


class Compatibility(Struct, omit_defaults=True):
    is_compatible: bool
    messages: list[str] | None = None


class ModeSetting(Struct):
    mode: str


def _read(call: Call) -> AbstractContextManager[Transaction]:
    return reading(call.store.read(REGISTRY))


def _shown(call: Call, db: Transaction, number: int, of: Version | None = None) -> Registered:
    one = subjects.stored(db, number)
    is_binary = one.type == "PROTOBUF" and call.query.get("format", "").lower() == "serialized"
    return Registered(
        subject=of.subject if of else None,
        version=of.version if of else None,
        id=number,
        guid=one.guid,
        schema_type=one.type,
        schema=base64.b64encode(one.descriptor).decode() if is_binary else one.text,
        references=one.references,
        metadata=one.metadata,
        rule_set=one.rule_set,
        deleted=bool(of and of.deleted),
    )


def _listed(call: Call, is_deleted: bool) -> bool:
    only = call.flag("deletedOnly", "deleted_only")
    return is_deleted if only else not is_deleted or call.flag("deleted")


def _prefix(call: Call) -> str:
    """`:*:` stands for every context, and `:.:` for the default one."""
    return call.query.get("subjectPrefix", "").removeprefix(":*:").removeprefix(":.:")


def _holders(db: Transaction, word: str) -> list[Version]:
    """The versions that have an id. When all are permanently deleted, it is gone."""
    is_number = word.isascii() and word.isdigit() and len(word) <= 10 and int(word) <= LAST_NUMBER
    if is_number and (found := tables.versions_of_id(db, int(word))):
        return found
    raise Refusal(40403, f"Schema {word[:40]} not found")


@route("GET /schemas/types")
def schema_types(call: Call) -> list[str]:
    """The formats."""
    return list(FORMATS)


@route("GET /schemas", query=f"subjectPrefix deleted latestOnly {_PAGE}")
def all_schemas(call: Call) -> list[Registered]:
    """Every version of every subject."""
    with _read(call) as db:
        prefix = _prefix(call)
        found = [v for v in tables.all_versions(db) if v.subject.startswith(prefix) and _listed(call, v.deleted)]
        found = list({one.subject: one for one in found}.values()) if call.flag("latestOnly") else found
        return [_shown(call, db, one.id, one) for one in call.page(found)]


@route("GET /schemas/ids/{id}", query="format")
def schema_by_id(call: Call) -> Registered:
    """A schema by its id."""
    with _read(call) as db:
        return _shown(call, db, _holders(db, call.path["id"])[0].id)


@route("GET /schemas/ids/{id}/schema", query="format")
def text_by_id(call: Call) -> Response:
    """The bare text of a schema."""
    return Response(schema_by_id(call).schema, media_type=route.media_type)


@route("GET /schemas/guids/{guid}", query="format")
def schema_by_guid(call: Call) -> Registered:
    """A schema by its guid."""
    with _read(call) as db:
        number = tables.id_of(db, call.path["guid"].lower())
        return _shown(call, db, _holders(db, str(number or call.path["guid"] + " "))[0].id)


@route("GET /schemas/ids/{id}/versions", query=f"deleted {_PAGE}")
def versions_by_id(call: Call) -> list[SubjectVersion]:
    """The versions that have a schema."""
    with _read(call) as db:
        found = _holders(db, call.path["id"])
    return call.page([SubjectVersion(one.subject, one.version) for one in found if _listed(call, one.deleted)])


@route("GET /schemas/ids/{id}/subjects", query=f"deleted {_PAGE}")
def subjects_by_id(call: Call) -> list[str]:
    """The subjects that have a schema."""
    with _read(call) as db:
        return call.page(sorted({v.subject for v in _holders(db, call.path["id"]) if _listed(call, v.deleted)}))


@route("GET /subjects", query=f"subjectPrefix deleted deletedOnly {_PAGE}")
def list_subjects(call: Call) -> list[str]:
    """The subjects."""
    prefix = _prefix(call)
    with _read(call) as db:
        found = tables.subjects(db)
    return call.page([name for name, deleted in found.items() if name.startswith(prefix) and _listed(call, deleted)])


@route("GET /subjects/{subject}/versions", query=f"deleted deletedOnly {_PAGE}")
def list_versions(call: Call) -> list[int]:
    """A subject's versions."""
    with _read(call) as db:
        found = subjects.needed(db, call.path["subject"], deleted=_listed(call, True))
    return call.page([one.version for one in found if _listed(call, one.deleted)])


@route("GET /subjects/{subject}/versions/{version}", query="deleted format")
def get_version(call: Call) -> Registered:
    """One version, by its number or as `latest`."""
    with _read(call) as db:
        found = subjects.version(db, call.path["subject"], call.path["version"], deleted=call.flag("deleted"))
        return _shown(call, db, found.id, found)


@route("GET /subjects/{subject}/versions/{version}/schema", query="deleted format")
def text_of_version(call: Call) -> Response:
    """The bare text of a version."""
    return Response(get_version(call).schema, media_type=route.media_type)


@route("GET /subjects/{subject}/versions/{version}/referencedby", query=_PAGE)
def referenced_by(call: Call) -> list[int]:
    """The ids of the schemas that refer to a version."""
    with _read(call) as db:
        found = subjects.version(db, call.path["subject"], call.path["version"], deleted=True)
        return call.page(sorted({one.id for one in tables.referrers(db, found) if not one.deleted}))


@route("GET /subjects/{subject}/metadata", query="key value deleted format")
def latest_with_metadata(call: Call) -> Registered:
    """The latest version whose metadata has these properties."""
    wanted = list(zip(call.query.getlist("key"), call.query.getlist("value"), strict=False))
    with _read(call) as db:
        for one in reversed(subjects.needed(db, call.path["subject"], deleted=call.flag("deleted"))):
            stated = verdicts.properties(subjects.stored(db, one.id))
            if all(stated.get(key) == value for key, value in wanted):
                return _shown(call, db, one.id, one)
    raise Refusal(40403, "Schema not found")


@route("POST /subjects/{subject}", query="deleted format", body=SchemaRequest, lane="read")
def look_up(call: Call) -> Registered:
    """The version of a subject that has this schema."""
    subject, deleted = call.path["subject"], call.flag("deleted")
    with _read(call) as db:
        subjects.needed(db, subject, deleted=deleted)
    new = subjects.prepare(call.store, call.json(SchemaRequest), live_references=False)
    with _read(call) as db:
        if found := subjects.lookup(db, subject, new.stored, deleted=deleted):
            return _shown(call, db, found.id, found)
    raise Refusal(40403, "Schema not found")


@route("POST /subjects/{subject}/versions", query="format", body=SchemaRequest)
def register(call: Call) -> Registered:
    """Register a schema.

    Any token gets the id of one that the subject has. A new version needs `admin`, or `publish` for the repository that
    the subject belongs to. An incompatible one is 409, with an example record and the readers.
    """
    found = subjects.register(call.store, call.path["subject"], call.json(SchemaRequest), call.who, call.hub.makers)
    if not isinstance(found, Version):
        raise found.refusal(call.hub.readers)
    with _read(call) as db:
        return _shown(call, db, found.id, found)


@route("POST /compatibility/subjects/{subject}/versions", query="verbose", body=SchemaRequest)
@route("POST /compatibility/subjects/{subject}/versions/{version}", query="verbose", body=SchemaRequest)
def compatibility(call: Call) -> Compatibility:
    """Whether a schema is compatible with one version, or with those that the subject's level names."""
    subject, word, verbose = call.path["subject"], call.path.get("version"), call.flag("verbose")
    number = subjects.number_of(word) if word else -1
    try:
        new = subjects.prepare(call.store, call.json(SchemaRequest))
        new.validate()
    except Refusal as refusal:
        if verbose and refusal.code == 42201:
            return Compatibility(False, [str(refusal)])
        raise
    with _read(call) as db:
        chosen = [one for one in subjects.live(db, subject) if number in (one.version, -1)]
        if number > 0 and not chosen:
            raise Refusal(40402, f"Version {number} not found.")
        policy = settings.policy(db, subject)
        earlier = verdicts.history(db, chosen[-1:] if word else chosen, new, policy)
    verdict = verdicts.judge(subject, earlier, new, policy)
    if not verbose:
        return Compatibility(verdict.ok)
    # A script with a misspelt subject would pass for ever.
    unknown = [f"Warning: nothing is registered under `{subject}`, so nothing was compared."] * (not chosen)
    return Compatibility(verdict.ok, verdict.messages(call.hub.readers) + unknown)


def _delete(call: Call) -> list[int]:
    subject, permanent = call.path["subject"], call.flag("permanent")
    with call.store.write(REGISTRY, HUB) as db:
        gone = subjects.delete(db, subject, call.path.get("version"), permanent=permanent)
        call.log("delete-permanently" if permanent else "delete", subject, f"versions {gone}")
    return gone


@route("DELETE /subjects/{subject}", "admin", query="permanent")
def delete_subject(call: Call) -> list[int]:
    """Delete a subject. Its ids can be read until that is made permanent."""
    return _delete(call)


@route("DELETE /subjects/{subject}/versions/{version}", "admin", query="permanent")
def delete_version(call: Call) -> int:
    """Delete a version."""
    return _delete(call)[0]


def _config(db: Transaction, subject: str, *, inherit: bool) -> settings.Config:
    if subject and not inherit and not tables.setting(db, subject, "config"):
        raise Refusal(40408, f"Subject '{subject}' does not have subject-level compatibility configured")
    return settings.config(db, subject)


@route("GET /config")
@route("GET /config/{subject}", query="defaultToGlobal")
def get_config(call: Call) -> dict[str, Any]:
    """The compatibility level."""
    with _read(call) as db:
        return _config(db, call.path.get("subject", GLOBAL), inherit=call.flag("defaultToGlobal"))


@route("PUT /config", "admin", body=dict[str, Any])
@route("PUT /config/{subject}", "admin", body=dict[str, Any])
def set_config(call: Call) -> dict[str, Any]:
    """Set `compatibility`, `compatibilityPolicy` or `compatibilityGroup`."""
    subject, asked = call.path.get("subject", GLOBAL), call.json(dict[str, Any])
    with call.store.write(REGISTRY, HUB) as db:
        settings.refuse_if_read_only(db, subject)
        taken = settings.set_config(db, subject, asked)
        call.log("set-config", subject, ", ".join(f"{key} {value}" for key, value in taken.items()))
    return taken


@route("DELETE /config", "admin")
@route("DELETE /config/{subject}", "admin")
def delete_config(call: Call) -> dict[str, Any]:
    """Go back to the default level. The answer is the former one."""
    subject = call.path.get("subject", GLOBAL)
    with call.store.write(REGISTRY, HUB) as db:
        settings.refuse_if_read_only(db, subject)
        former = _config(db, subject, inherit=False)
        tables.keep_setting(db, subject, "config", None)
        call.log("delete-config", subject)
    return former


def _mode(db: Transaction, subject: str, *, inherit: bool) -> ModeSetting:
    if subject and not inherit and not tables.setting(db, subject, "mode"):
        raise Refusal(40409, f"Subject '{subject}' does not have subject-level mode configured")
    return ModeSetting(settings.mode(db, subject))


@route("GET /mode")
@route("GET /mode/{subject}", query="defaultToGlobal")
def get_mode(call: Call) -> ModeSetting:
    """READWRITE, READONLY or IMPORT."""
    with _read(call) as db:
        return _mode(db, call.path.get("subject", GLOBAL), inherit=call.flag("defaultToGlobal"))


@route("PUT /mode", "admin", query="force", body=ModeSetting)
@route("PUT /mode/{subject}", "admin", query="force", body=ModeSetting)
def set_mode(call: Call) -> ModeSetting:
    """Set the mode."""
    subject, asked = call.path.get("subject", GLOBAL), call.json(ModeSetting).mode
    with call.store.write(REGISTRY, HUB) as db:
        mode = settings.set_mode(db, subject, asked, force=call.flag("force"))
        call.log("set-mode", subject, mode)
    return ModeSetting(mode)


@route("DELETE /mode/{subject}", "admin")
def delete_mode(call: Call) -> ModeSetting:
    """Go back to the registry's mode. The answer is the former one."""
    subject = call.path["subject"]
    with call.store.write(REGISTRY, HUB) as db:
        former = _mode(db, subject, inherit=False)
        tables.keep_setting(db, subject, "mode", None)
        call.log("delete-mode", subject)
    return former


@route("GET /contexts")
def contexts(call: Call) -> list[str]:
    """There is only the default context."""
    return ["."]


@route("GET /associations/resources/{cluster}/{topic}")
def associations(call: Call) -> list[str]:
    """There are none, so a serializer names its subject after the topic."""
    return []
