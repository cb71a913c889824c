"""Makes each published contract a subject of the registry, as JSON Schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from msgspec.structs import replace

from downwind.contracts.model import Contract, SchemaObject, version_key
from downwind.convert.exporting import export
from downwind.hub.refusal import Refusal
from downwind.hub.registry import owners, settings, subjects, verdicts
from downwind.hub.registry.schemas import SchemaRequest
from downwind.model.formats.facts_file import FORMAT, FactsFile
from downwind.model.formats.hub import Receipt
from downwind.repo import clock
from downwind.sources.contracts.units import current
from downwind.store import hub as kept
from downwind.store.database import Store
from downwind.store.hub import HUB, Token
from downwind.store.registry import REGISTRY, Version


@dataclass(frozen=True)
class Candidate:
    subject: str
    contract: Contract
    request: SchemaRequest
    #: Serializers do not use this subject, so it follows the contract's own policy.
    is_own: bool


def subjects_of(contract: Contract, one: SchemaObject) -> list[str]:
    """Its own first. The serializers' subject is taken only for a topic that is said to hold JSON."""
    name = one.asset_name.rpartition(":")[2]
    if not contract.is_topic(one):
        return [f"{contract.repo}.{name}"]
    formats = {str(server.get("format")).lower() for server in contract.servers if server.get("type") == "kafka"}
    return [name, *[f"{name}-value"] * (formats == {"json"})]


def candidates(contracts: list[Contract], facts: FactsFile) -> Iterator[Candidate]:
    """A consumer's contract is no subject, whether it says that it is one or its repository only reads the topic."""
    only_read = {edge.source[0] for edge in facts.edges if not edge.target[0].startswith(("consumer:", "contract:"))}
    only_read -= {write.field[0] for write in facts.writes} | {edge.target[0] for edge in facts.edges}
    for contract, one in current(contracts):
        names = subjects_of(contract, one)
        if not contract.consumer and f"kafka:{names[0]}" not in only_read:
            text = export(replace(contract, schema=(one,)), "jsonschema").text
            about = {"contract": contract.id, "contractVersion": contract.version, "repository": contract.repo}
            request = SchemaRequest(text, "JSON", metadata={"properties": about})
            yield from (Candidate(name, contract, request, name == names[0]) for name in names)


def register_all(store: Store, repo: str, offers: list[Candidate], who: Token, makers: owners.Makers) -> Receipt:
    """Each subject's version, and why the others stay as they were. Call it inside the publication's transaction."""
    receipt, first = Receipt(FORMAT, repo), dict[str, Candidate]()
    for one in offers:
        taken = first.setdefault(one.subject, one)
        try:
            found = (
                _register(store, one, who, makers) if taken is one else f"That is the subject of {taken.contract.path}."
            )
        except Refusal as refusal:
            found = str(refusal)
            receipt.contested.extend([one.subject] * isinstance(refusal, owners.NotOurs))
        if isinstance(found, int):
            receipt.subjects[one.subject] = found
        else:
            receipt.warnings.append(f"{one.contract.path} is not registered as `{one.subject}`. {found}")
    return receipt


def _register(store: Store, one: Candidate, who: Token, makers: owners.Makers) -> int | str:
    # Whoever sends it, it is the repository that publishes.
    who = replace(who, scope="publish", repo=one.contract.repo)
    with store.write(REGISTRY, HUB) as db:
        live = subjects.live(db, one.subject)
        is_ours = owners.repo_of(db, one.subject) == who.repo
        found = subjects.register(store, one.subject, one.request, who, makers)
        if not isinstance(found, Version):
            before = verdicts.properties(subjects.stored(db, live[-1].id))
            major = before.get("contractVersion")
            if one.is_own and is_ours and major and version_key(one.contract.version)[0] > version_key(str(major))[0]:
                gone = subjects.delete(db, one.subject, None, permanent=False)
                kept.log(store, clock.now(), who.name, "delete", one.subject, f"versions {gone}, by a major version")
                found = subjects.register(store, one.subject, one.request, who, makers)
            elif (earlier := before.get("repository", who.repo)) != who.repo:
                raise owners.NotOurs(
                    f"It is incompatible with what `{earlier}` registered there. If that was a mistake, an admin can "
                    f"DELETE /subjects/{quote(one.subject, safe='')}."
                )
        # Like `check`, a new mode holds from the next change on.
        if isinstance(found, Version) and one.is_own and (is_ours or not live):
            settings.set_config(db, one.subject, {"compatibility": one.contract.mode, "compatibilityPolicy": "LENIENT"})
    if isinstance(found, Version):
        return found.version
    return (
        found.messages(lambda _subject, _path: "")[0]
        + " A new major version would replace the earlier versions." * one.is_own
    )
