"""The schema registry's tables. A schema's row is never changed or removed, so an id never comes to mean another."""

from typing import Any, Literal

from msgspec import Struct, json

from downwind.store.database import Area, Transaction

REGISTRY = Area(
    "registry",
    (
        """create table registry_schemas (id bigint primary key, guid text not null, content text not null,
                                          body text not null);
           create index registry_schemas_by_guid on registry_schemas (guid);
           create index registry_schemas_by_content on registry_schemas (content);
           create table registry_references (id bigint not null, subject text not null, version bigint not null,
                                             primary key (subject, version, id));
           create table registry_versions (subject text not null, version bigint not null, id bigint not null,
                                           deleted bigint not null, primary key (subject, version));
           create index registry_versions_by_id on registry_versions (id);
           create table registry_settings (subject text not null, kind text not null, body text not null,
                                           primary key (subject, kind))""",
    ),
)

SchemaType = Literal["AVRO", "JSON", "PROTOBUF"]
#: An `owner` came first. A `grant` is an admin's, and may be for subjects that are not there yet.
Setting = Literal["config", "mode", "owner", "grant"]
#: Stands for the whole registry where a subject is expected.
GLOBAL = ""


class Reference(Struct, frozen=True):
    name: str
    subject: str
    version: int


class Stored(Struct, frozen=True, omit_defaults=True):
    type: SchemaType
    text: str
    #: A digest of what it says and refers to, however it is spelt.
    content: str
    #: It covers the metadata and the rules as well.
    guid: str
    references: tuple[Reference, ...] = ()
    metadata: dict[str, Any] | None = None
    rule_set: dict[str, Any] | None = None
    #: For Protobuf, its FileDescriptorProto.
    descriptor: bytes = b""


class Version(Struct, frozen=True):
    subject: str
    version: int
    id: int
    deleted: bool = False


def schema(db: Transaction, number: int) -> Stored | None:
    body = db.value("select body from registry_schemas where id = ?", number)
    return json.decode(body, type=Stored) if body else None


def id_of(db: Transaction, guid: str) -> int | None:
    found: int | None = db.value("select min(id) from registry_schemas where guid = ?", guid)
    return found


def id_like(db: Transaction, one: Stored) -> int | None:
    """Of a schema with the same content, metadata and rules. Its guid may have come from another registry."""
    for number, body in db.rows("select id, body from registry_schemas where content = ? order by id", one.content):
        other = json.decode(body, type=Stored)
        if (other.metadata, other.rule_set) == (one.metadata, one.rule_set):
            return int(number)
    return None


def add_schema(db: Transaction, one: Stored, number: int | None = None) -> int:
    number = number or (db.value("select max(id) from registry_schemas") or 0) + 1
    db.run("insert into registry_schemas values (?, ?, ?, ?)", number, one.guid, one.content, json.encode(one).decode())
    rows = {(number, reference.subject, reference.version) for reference in one.references}
    db.run_many("insert into registry_references values (?, ?, ?)", rows)
    return number


def _versions(db: Transaction, where: str, *values: object) -> list[Version]:
    rows = db.rows(f"select subject, version, id, deleted from registry_versions where {where}", *values)
    return [Version(subject, number, of, bool(deleted)) for subject, number, of, deleted in sorted(rows)]


def versions(db: Transaction, subject: str) -> list[Version]:
    """Oldest first, with those that are soft-deleted."""
    return _versions(db, "subject = ?", subject)


def all_versions(db: Transaction) -> list[Version]:
    return _versions(db, "1 = 1")


def versions_of_id(db: Transaction, number: int) -> list[Version]:
    return _versions(db, "id = ?", number)


def versions_with(db: Transaction, subject: str, content: str) -> list[Version]:
    return _versions(db, "subject = ? and id in (select id from registry_schemas where content = ?)", subject, content)


def referrers(db: Transaction, one: Version) -> list[Version]:
    inner = "select id from registry_references where subject = ? and version = ?"
    return _versions(db, f"id in ({inner})", one.subject, one.version)


def subjects(db: Transaction) -> dict[str, bool]:
    """Each with whether all its versions are soft-deleted."""
    rows = db.rows("select subject, min(deleted) from registry_versions group by subject")
    return {subject: bool(deleted) for subject, deleted in sorted(rows)}


def add_version(db: Transaction, one: Version) -> None:
    db.run("insert into registry_versions values (?, ?, ?, 0)", one.subject, one.version, one.id)


def delete_version(db: Transaction, one: Version, *, permanent: bool) -> None:
    start = "delete from registry_versions" if permanent else "update registry_versions set deleted = 1"
    db.run(f"{start} where subject = ? and version = ?", one.subject, one.version)


def setting(db: Transaction, subject: str, kind: Setting) -> Any:
    body = db.value("select body from registry_settings where subject = ? and kind = ?", subject, kind)
    return json.decode(body) if body else None


def settings(db: Transaction, kind: Setting) -> dict[str, Any]:
    rows = db.rows("select subject, body from registry_settings where kind = ?", kind)
    return {subject: json.decode(body) for subject, body in sorted(rows)}


def keep_setting(db: Transaction, subject: str, kind: Setting, value: object) -> None:
    """None removes it."""
    db.run("delete from registry_settings where subject = ? and kind = ?", subject, kind)
    if value is not None:
        db.run("insert into registry_settings values (?, ?, ?)", subject, kind, json.encode(value).decode())
