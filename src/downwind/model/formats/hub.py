"""What passes between a hub and the repositories. Every later release must read it: only add members with defaults."""

from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Raw, Struct

from downwind.model.formats.evidence import Event, Node, Told
from downwind.model.formats.facts_file import FORMAT, FactsFile
from downwind.model.text import decode

STALE_DAYS = 14
#: The characters of a commit's id by which an ancestor is named.
SHORT = 12
#: The `error_code` for facts of a commit that the hub's facts have left behind.
OLDER = 40910


class Version(Struct, frozen=True, omit_defaults=True):
    """One state of a contract in git, or why the earlier ones cannot be had. It has no commit until it is committed."""

    version: str = ""
    changes: tuple[str, ...] = ()
    commit: str = ""
    on: str = ""
    by: str = ""
    subject: str = ""
    gap: str = ""


class ContractFile(Struct, frozen=True, omit_defaults=True):
    path: str
    system: str
    text: str
    #: By the name of each schema object, newest first. Only a hub is sent them.
    versions: dict[str, tuple[Version, ...]] = {}


class Limit(Struct, frozen=True, omit_defaults=True):
    """An entry of `[[systems]]` that says what it may hold."""

    name: str
    paths: tuple[str, ...] = ()
    region: str | None = None
    classification: str | None = None


class History(Struct, frozen=True):
    """Where the commit of some facts lies."""

    committed_at: Annotated[datetime, Meta(tz=True)]
    ancestors: Annotated[tuple[str, ...], Meta(max_length=2000)] = ()


class Extras(Struct, frozen=True, omit_defaults=True):
    """Further members of a facts file."""

    #: Two repositories may each have an `api`, which are then kept apart.
    services: tuple[str, ...] = ()
    #: The URL of `origin`, without its user. Only a hub is sent it.
    remote: str = ""
    contracts: tuple[ContractFile, ...] = ()
    limits: tuple[Limit, ...] = ()
    #: Each function that masks, with the class of its result.
    masks: dict[str, str] = {}
    #: The text of its file of waivers.
    waivers: str = ""
    #: Only a hub is sent it.
    history: History | None = None


class Snapshot(Struct, frozen=True):
    """The facts file of each repository, as they all stood at one moment."""

    format: int
    stale_days: int
    repos: dict[str, Raw]
    #: The name of the token that published each.
    tokens: dict[str, str] = {}


#: Each job's events, with where they came from.
Events = dict[Node, list[tuple[Event, str]]]


class Observed(Struct, frozen=True):
    """The OpenLineage events that a hub keeps. Most runs of a job say the same, which is given once."""

    format: int
    bodies: list[Told]
    #: A job, a run, a type, a time, the position of its body, and where it came from.
    events: list[tuple[Node, str, str, datetime, int, str]]

    @staticmethod
    def of(events: Events) -> "Observed":
        bodies: dict[Told, int] = {}
        rows = [
            (one.job, one.run, one.type, one.at, bodies.setdefault(one.told, len(bodies)), source)
            for own in events.values()
            for one, source in own
        ]
        return Observed(FORMAT, list(bodies), rows)


class Receipt(Struct, frozen=True):
    format: int
    repo: str
    #: The subject of each contract, with its version.
    subjects: dict[str, int] = {}
    warnings: list[str] = []
    #: The subjects that its contracts did not get, because they are another repository's.
    contested: list[str] = []


class Kept(Struct, frozen=True):
    """How many of the results that were sent are new, and why some were left out."""

    format: int
    runs: int
    incidents: int
    warnings: list[str] = []


def older(repo: str, had: str, new: str) -> str:
    return (
        f"The hub has `{repo}` at {had[:7]}, and {new[:7]} is older or is no longer on its branch. If an old job was "
        "run again, nothing needs doing. If the branch is really there now, push it, or publish with `--force`."
    )


def is_hub(url: str) -> bool:
    """Any other URL is that of one facts file."""
    try:
        return "://" in url and not urlsplit(url).path.lower().rstrip("/").endswith((".json", "/facts"))
    except ValueError:
        return False


def read_extras(data: bytes) -> Extras:
    """Raises ValueError."""
    try:
        return msgspec.json.decode(decode(data), type=Extras)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not a file from `downwind publish` ({error})") from None


def read_snapshot(data: bytes) -> Snapshot:
    """Raises ValueError."""
    try:
        snapshot = msgspec.json.decode(data, type=Snapshot)
    except (msgspec.DecodeError, RecursionError):
        raise ValueError("the answer is not a hub's. The URL of a single facts file ends in .json") from None
    if snapshot.format > FORMAT:
        raise ValueError(f"the hub speaks format {snapshot.format}, which is newer than this Downwind; upgrade it")
    return snapshot


def read_events(data: bytes) -> Events:
    """Raises ValueError."""
    found: Events = {}
    try:
        observed = msgspec.json.decode(data, type=Observed)
        for job, run, kind, at, body, source in observed.events:
            found.setdefault(job, []).append((Event(job, run, kind, at, observed.bodies[body]), source))
    except (msgspec.DecodeError, RecursionError, IndexError):
        raise ValueError("its events cannot be read; upgrade Downwind if the hub is newer") from None
    return found


def published_at(facts: FactsFile) -> datetime | None:
    try:
        moment = datetime.fromisoformat(facts.published_at)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
