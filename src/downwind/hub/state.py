"""What one hub process remembers between requests. All of it is checked against the store before each use."""

import gzip
import logging
import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import msgspec

from downwind.estate.repos import published, staleness
from downwind.hub import world
from downwind.hub.meters import Meters
from downwind.hub.registry import owners
from downwind.hub.world import World
from downwind.model.formats.facts_file import FORMAT
from downwind.model.formats.hub import Observed, Snapshot
from downwind.model.memo import Memo, digest
from downwind.model.place import BlindSpot, Place
from downwind.redact.facts import redacted_facts
from downwind.repo import clock
from downwind.repo.cache import Cache
from downwind.repo.config import FILE, Config
from downwind.sources.repository import Repository
from downwind.sources.runtime.evidence import Evidence
from downwind.store import hub as kept
from downwind.store.database import Area, Store
from downwind.store.evidence import EVIDENCE, events
from downwind.store.hub import HUB
from downwind.store.incidents import INCIDENTS
from downwind.store.registry import REGISTRY
from downwind.store.runs import RUNS

T = TypeVar("T")
AREAS: tuple[Area, ...] = (HUB, REGISTRY, EVIDENCE, RUNS, INCIDENTS)
# Under a steady stream of events, a large graph is linked for at most one part in this many of the time.
_REST, _QUICK = 10, 0.5
_log = logging.getLogger("downwind.hub")


class Latest(Generic[T]):
    """One value, made again by one thread when its key changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: tuple[Hashable, T] | None = None

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if self._held is None or self._held[0] != key:
                self._held = key, make()
            return self._held[1]


class Hub:
    def __init__(self, store: Store, settings: Config, stale_days: int, *, exposed: bool) -> None:
        """`exposed`: it listens beyond loopback."""
        self.store, self.settings, self.stale_days, self.exposed = store, settings, stale_days, exposed
        self.meters = Meters()
        self.page = Latest[bytes]()
        self._world, self._published, self._snapshot = Latest[World](), Latest[World](), Latest[bytes]()
        self._observed = Latest[tuple[str, bytes]]()
        self._members: dict[tuple[str, str], Repository] = {}
        self._contracts = Memo(Cache(None))
        self._contracts_of: Hashable = None
        self._evidence_key: Hashable = None
        self._rest_until = 0.0
        with store.write(*AREAS):
            pass

    def snapshot(self) -> tuple[str, bytes]:
        """Its digest, and every repository's facts in gzip."""
        with self.store.read(HUB):
            listed = kept.publications(self.store)

            def make() -> bytes:
                zipped = {one.repo: kept.zipped_facts(self.store, one.repo) or b"" for one in listed}
                repos = {repo: msgspec.Raw(redacted_facts(gzip.decompress(data))) for repo, data in zipped.items()}
                tokens = {one.repo: one.by for one in listed}
                return gzip.compress(msgspec.json.encode(Snapshot(FORMAT, self.stale_days, repos, tokens)), 5)

            key = digest(self.stale_days, [(one.repo, one.digest, one.by) for one in listed])
            return key, self._snapshot.get(key, make)

    def observed(self) -> tuple[str, bytes]:
        """The same for the events."""

        def make() -> tuple[str, bytes]:
            data = msgspec.json.encode(Observed.of(events(self.store)))
            return digest(data), gzip.compress(data, 5)

        with self.store.read(*AREAS):
            return self._observed.get(self._evidence_now(), make)

    def _evidence_now(self) -> Hashable:
        """`downwind ingest` may write to the same store, and logs nothing here."""
        with self.store.read(*AREAS) as db:
            sizes = db.row("select count(*), max(at), (select sum(calls) from query_days) from events")
            return sizes, kept.last_write(self.store, "lineage")

    def world(self) -> World:
        with self.store.read(*AREAS):
            keys = tuple((one.repo, one.digest) for one in kept.publications(self.store))
            if time.monotonic() >= self._rest_until:
                self._evidence_key = self._evidence_now(), clock.today()
            retired = kept.retired_contracts(self.store)
            return self._world.get((keys, retired, self._evidence_key), lambda: self._link(keys, retired))

    def published(self) -> World:
        """Without what was seen at run time, so that no event makes it out of date."""
        with self.store.read(HUB):
            keys = tuple((one.repo, one.digest) for one in kept.publications(self.store))
            return self._published.get(keys, lambda: world.link(self._others(keys), self.settings, None))

    def _others(self, keys: tuple[tuple[str, str], ...]) -> list[Repository]:
        def read(repo: str) -> Repository:
            return published(repo, gzip.decompress(kept.zipped_facts(self.store, repo) or b""))

        members = {key: self._members.get(key) or read(key[0]) for key in keys}
        self._members = members
        return list(members.values())

    def _link(self, keys: tuple[tuple[str, str], ...], retired: frozenset[str]) -> World:
        started, others = time.monotonic(), self._others(keys)
        for other in others:
            note = staleness(other, self.stale_days)
            other.blind_spots = [BlindSpot(Place(other.name, FILE, 1, True), note)] if note else []
        if keys != self._contracts_of:
            self._contracts, self._contracts_of = Memo(Cache(None)), keys
        evidence = Evidence(self.store, self.settings.evidence, clock.now())
        linked = world.link(others, self.settings, evidence, self._contracts, retired)
        took = time.monotonic() - started
        self._rest_until = time.monotonic() + _REST * took * (took > _QUICK)
        return linked

    def makers(self, subject: str, repo: str) -> list[str]:
        return self.published().others_behind(subject, repo)

    def readers(self, subject: str, path: str) -> str:
        """A fault in the graph must not turn the registry's refusal into an error that clients retry."""
        try:
            with self.store.read(*AREAS) as db:
                return self.world().readers(subject, path, owners.repo_of(db, subject))
        except Exception:
            _log.exception("The readers of %r cannot be found", subject)
            return "Its readers cannot be listed; the hub's log says why."
