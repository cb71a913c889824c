"""Finds, adds and deletes the versions of a subject."""

from msgspec.structs import replace

from downwind.hub import limits
from downwind.hub.refusal import Refusal, reading
from downwind.hub.registry import owners, schemas, settings, verdicts
from downwind.hub.registry.schemas import LAST_NUMBER, Offered, SchemaRequest
from downwind.hub.registry.verdicts import Verdict
from downwind.repo import clock
from downwind.store import hub as kept
from downwind.store import registry as tables
from downwind.store.database import Store, Transaction
from downwind.store.hub import HUB, Token
from downwind.store.registry import REGISTRY, Stored, Version


def live(db: Transaction, subject: str, *, deleted: bool = False) -> list[Version]:
    return [one for one in tables.versions(db, subject) if deleted or not one.deleted]


def needed(db: Transaction, subject: str, *, deleted: bool = False) -> list[Version]:
    if found := live(db, subject, deleted=deleted):
        return found
    raise Refusal(40401, f"Subject '{subject}' not found.")


def number_of(word: str) -> int:
    """-1 for the latest."""
    if word.lower() in ("latest", "-1"):
        return -1
    if word.isascii() and word.isdigit() and len(word) <= 10 and 0 < int(word) <= LAST_NUMBER:
        return int(word)
    raise Refusal(
        42202, f"The version '{word[:40]}' is not valid. It is a number from 1 to {LAST_NUMBER}, or 'latest'."
    )


def version(db: Transaction, subject: str, word: str, *, deleted: bool = False) -> Version:
    number = number_of(word)
    for one in reversed(needed(db, subject, deleted=deleted)):
        if number in (one.version, -1):
            return one
    raise Refusal(40402, f"Version {number} not found.")


def stored(db: Transaction, number: int) -> Stored:
    if found := tables.schema(db, number):
        return found
    raise Refusal(40403, f"Schema {number} not found")


def prepare(store: Store, request: SchemaRequest, *, live_references: bool = True) -> Offered:
    referred: schemas.Referred = (), {}
    if request.references:
        with reading(store.read(REGISTRY)) as db:
            referred = schemas.resolved(db, tuple(request.references), live=live_references)
    return schemas.offered(request, referred)


def lookup(db: Transaction, subject: str, new: Stored, *, deleted: bool = False) -> Version | None:
    """A request that has no metadata or no rules matches a version that has some."""
    for one in reversed(tables.versions_with(db, subject, new.content)):
        if deleted or not one.deleted:
            old = stored(db, one.id) if new.metadata or new.rule_set else new
            if new.metadata in (None, old.metadata) and new.rule_set in (None, old.rule_set):
                return one
    return None


def register(
    store: Store, subject: str, request: SchemaRequest, who: Token, makers: owners.Makers
) -> Version | Verdict:
    """The version that has this schema, or why there is none.

    The comparisons are made before the store's lock is taken, and remembered. Under the lock they are asked for again,
    so only a version that arrived in between is compared while other writers wait.
    """
    if not limits.is_name(subject):
        raise Refusal(42208, f"A subject's name is 1 to {limits.LONGEST_NAME} characters, and all of them printable.")
    new = prepare(store, request)
    with reading(store.read(REGISTRY)) as db:
        if found := _existing(db, subject, new, request):
            return found
        _refuse_if_barred(db, subject, request, who)
        policy, earlier = _compared_with(db, subject, new)
        is_claim = who.scope == "publish" and not owners.owner_of(db, subject)
    if is_claim:
        owners.refuse_a_claim(subject, who.repo, makers)
    new.validate()
    if not (verdict := verdicts.judge(subject, earlier, new, policy)).ok:
        return verdict
    with store.write(REGISTRY, HUB) as db:
        if found := _existing(db, subject, new, request):
            return found
        _refuse_if_barred(db, subject, request, who)
        _, referred = schemas.resolved(db, new.stored.references, live=True)
        if {name: one.text for name, one in referred.items()} != dict(new.source.references):
            raise Refusal(42201, "Invalid schema: its references changed while it was being registered.")
        policy, earlier = _compared_with(db, subject, new)
        if not (verdict := verdicts.judge(subject, earlier, new, policy)).ok:
            return verdict
        added = _add(db, subject, new.stored, request, who)
        kept.log(store, clock.now(), who.name, "register", subject, f"version {added.version}, id {added.id}")
        return added


def _existing(db: Transaction, subject: str, new: Offered, request: SchemaRequest) -> Version | None:
    found = lookup(db, subject, new.stored)
    if found and _given(request.id) in (None, found.id) and _given(request.version) in (None, found.version):
        return found
    return None


def _given(number: int | None) -> int | None:
    """Clients send 0 or -1 for none."""
    return number if number and number > 0 else None


def _compared_with(db: Transaction, subject: str, new: Offered) -> tuple[settings.Policy, verdicts.History]:
    policy = settings.Policy("NONE") if settings.mode(db, subject) == "IMPORT" else settings.policy(db, subject)
    return policy, verdicts.history(db, live(db, subject), new, policy)


def _refuse_if_barred(db: Transaction, subject: str, request: SchemaRequest, who: Token) -> None:
    settings.refuse_if_read_only(db, subject)
    is_import = settings.mode(db, subject) == "IMPORT"
    if is_import != bool(_given(request.id)):
        why = (
            "is in import mode, so a schema needs its `id`" if is_import else "is not in import mode, so it takes no id"
        )
        raise Refusal(42205, f"Subject `{subject}` {why}.")
    if who.scope == "admin":
        return
    if who.scope == "read" or is_import:
        raise Refusal(40301, f"The token `{who.name}` may not add a version to `{subject}`.")
    owners.refuse_others(db, subject, who.repo)


def _add(db: Transaction, subject: str, new: Stored, request: SchemaRequest, who: Token) -> Version:
    taken = [one.version for one in tables.versions(db, subject)]
    following, wanted = max(taken, default=0) + 1, _given(request.id)
    number = _given(request.version) or following
    if number in taken or number > LAST_NUMBER or (number != following and not wanted):
        raise Refusal(42205, f"`{subject}` cannot take version {number}: its next is {following}.")
    if wanted:
        if (holder := tables.schema(db, wanted)) and holder.content != new.content:
            raise Refusal(42205, f"Overwrite new schema with id {wanted} is not permitted.")
        # Records that were framed by the other registry carry its guid.
        new = replace(new, guid=str(request.guid or new.guid))
        if (same := tables.id_of(db, new.guid)) and stored(db, same).content != new.content:
            raise Refusal(42205, f"The guid {new.guid} is that of another schema.")
        schema_id = wanted if holder else tables.add_schema(db, new, wanted)
    else:
        schema_id = tables.id_like(db, new) or tables.add_schema(db, new)
    if not taken and who.repo:
        tables.keep_setting(db, subject, "owner", who.repo)
    tables.add_version(db, added := Version(subject, number, schema_id))
    return added


def delete(db: Transaction, subject: str, word: str | None, *, permanent: bool) -> list[int]:
    """One version, or without `word` all. A soft delete comes before a permanent one."""
    settings.refuse_if_read_only(db, subject)
    every = needed(db, subject, deleted=True)
    is_latest = word is not None and number_of(word) == -1
    chosen = every if word is None else [version(db, subject, word, deleted=permanent or not is_latest)]
    name = f"Subject '{subject}'" + ("" if word is None else f" Version {chosen[0].version}")
    if permanent and not all(one.deleted for one in chosen):
        raise Refusal(
            40405 if word is None else 40407, f"{name} was not deleted first before being permanently deleted"
        )
    if not permanent and not (chosen := [one for one in chosen if not one.deleted]):
        raise Refusal(40404 if word is None else 40406, f"{name} was soft deleted. Set permanent=true to delete it")
    for one in chosen:
        # A soft-deleted schema is still read by its id, and then needs its references.
        holders = [v for v in tables.referrers(db, one) if v not in chosen and (permanent or not v.deleted)]
        if holders:
            by = f"version {holders[0].version} of `{holders[0].subject}`"
            raise Refusal(42206, f"One or more references exist to version {one.version} of `{subject}`: {by}.")
    for one in chosen:
        tables.delete_version(db, one, permanent=permanent)
    if not live(db, subject):
        tables.keep_setting(db, subject, "config", None)
        tables.keep_setting(db, subject, "mode", None)
    if not tables.versions(db, subject):
        tables.keep_setting(db, subject, "owner", None)
    return [one.version for one in chosen]
