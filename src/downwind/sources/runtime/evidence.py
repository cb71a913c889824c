"""One snapshot of the run-time evidence, which serves both sides of a check.

Each query and each run is a unit whose key is its content, so the cache holds nothing that the store does not. How
often and when it was seen stay outside the units: a new log relinks only what is new in it.
"""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import DOCUMENTED, WRITTEN, Asker
from downwind.link.cataloged import Tables, with_columns
from downwind.link.linker import Linking
from downwind.link.plan import Plan
from downwind.link.results import Linked
from downwind.link.targets import in_another_target
from downwind.link.units import Call, Unit
from downwind.model.assets import Asset
from downwind.model.formats.evidence import ROLE, RUN_TIME, Event, Facet, Link, Logged, Node, SeenTable, Sighting
from downwind.model.formats.hub import Events
from downwind.model.memo import digest
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural
from downwind.repo import clock, config
from downwind.sources.runtime.linking import Dataset, identify, link_query, link_run
from downwind.sources.runtime.openlineage import added_up, in_order, links_of
from downwind.sources.side import Side
from downwind.store import evidence
from downwind.store.catalogs import catalogs
from downwind.store.database import Store

_WRITES = re.compile(r'(?:insert into|update|delete from) (?:[\w"`-]+\.)*+["`]?(\w+)', re.IGNORECASE)


class Run(Struct, frozen=True):
    """The run that stands for a job, or for one of the things that it does."""

    job: Node
    links: list[Link]
    sql: Logged | None


class Evidence:
    def __init__(
        self, store: Store | None, settings: config.Evidence, now: datetime, from_hubs: Sequence[Events] = ()
    ) -> None:
        self._settings = settings
        #: By the path of their place.
        self.queries: dict[str, Logged] = {}
        self.runs: dict[str, Run] = {}
        self.seen: dict[str, Sighting] = {}
        self.warnings: list[BlindSpot] = []
        queries = evidence.queries(store, now, settings.days) if store else []
        events = evidence.events(store) if store else {}
        self.cataloged = Tables(catalogs(store) if store else [])
        for job, own in (pair for more in from_hubs for pair in more.items()):
            events[job] = [*events.get(job, ()), *own]
        for key, query, sighting in queries:
            if not self._ignored(query.who):
                path = f"{query.who}/{key[:10]}"
                written = _WRITES.match(query.sql)
                self.queries[path] = query
                self.seen[path] = replace(sighting, writes=written[1].lower()) if written else sighting
        ordered = in_order(event for own in events.values() for event, _ in own)
        self._facets = {(facet.about, facet.kind): facet for event in ordered for facet in event.told.facets}
        ends = {event.job.namespace: min(event.at, now) for event in ordered if event.run}
        for job, own in events.items():
            if not self._ignored(job.name):
                self._add_job(job, own, ends.get(job.namespace, now) - timedelta(days=settings.days), now)

    def _ignored(self, who: str) -> bool:
        return any(fnmatchcase(who.lower(), pattern.lower()) for pattern in self._settings.ignore)

    def _add_job(self, job: Node, events: list[tuple[Event, str]], start: datetime, now: datetime) -> None:
        """One name may serve runs that write different things. Of each kind, the last that ended well counts."""
        runs: dict[str, list[Event]] = {}
        for event, _ in events:
            runs.setdefault(event.run, []).append(event)
        kinds: dict[object, list[tuple[bool, datetime, str]]] = {}
        for name, own in runs.items():
            last = max(event.at for event in own)
            outputs = {node for event in own for node in event.told.outputs}
            datasets = outputs or {node for event in own for node in event.told.inputs}
            if last >= start or not name:
                ended_well = not name or any(event.type == "COMPLETE" for event in own)
                kinds.setdefault(tuple(sorted(datasets)), []).append((ended_well, last, name))
        sources = {event.run: source for event, source in events}
        for datasets_key, alike in kinds.items():
            name = max(alike)[2]
            told = added_up(runs[name])
            if not name:  # a statement of how things stand replaces the one before it
                newest = in_order(runs[name])[-1].told
                told = replace(told, inputs=newest.inputs, outputs=newest.outputs)
            if not (links := links_of(job, told)) and job.is_job:
                continue
            words = next((facet.words for facet in told.facets if facet.kind == "sql"), ())
            path = f"{job.namespace.rpartition('://')[2]}/{job.name}"
            path += f"/{digest(job, datasets_key)[:6]}" * (len(kinds) > 1 or path in self.runs)
            times = [one[1] for one in alike]
            recent = sum(time >= now - evidence.RECENT for time in times)
            self.runs[path] = Run(job, links, Logged(job.name, words[0], words[1]) if words else None)
            self.seen[path] = Sighting(job.name, min(times), max(times), len(times), recent, sources[name])

    def _facet(self, node: Node, kind: str) -> Facet:
        return self._facets.get((node, kind)) or Facet(node, "schema")  # type: ignore[arg-type]

    def dataset(self, node: Node) -> Dataset:
        """Spark names a table by its folder, and gives the table's name as a symlink."""
        found, others = identify(node), self._facet(node, "symlinks").nodes
        found = identify(others[0], is_table=True) if others and found.kind == "file" else found
        return replace(found, columns=self._facet(node, "schema").columns, owners=self._owners(node))

    def _owners(self, node: Node) -> tuple[str, ...]:
        return (self._stated_owners(node.name) if node.is_job else ()) or self._facet(node, "ownership").words

    def _stated_owners(self, who: str) -> tuple[str, ...]:
        stated = self._settings.owners.items()
        return tuple(next((names.split() for one, names in stated if fnmatchcase(who.lower(), one.lower())), ()))

    def owners_of(self, path: str) -> tuple[str, ...]:
        if path in self.runs:
            return self._owners(self.runs[path].job)
        return self._stated_owners(self.seen[path].who if path in self.seen else path)

    def line(self, at: Place) -> str:
        """What stands for the text of a line: when it was seen, and the query."""
        seen = self.seen.get(at.path)
        if seen is None:
            return ""
        what = self.queries[at.path].sql if at.path in self.queries else f"the job {seen.who}"
        return f"{plural(seen.count, 'run')}, last on {seen.last:%Y-%m-%d}: {what}"[:600]

    def fingerprint(self) -> str:
        """Covers all that `plan` consults."""
        runs = [(path, run, self._stated_owners(run.job.name)) for path, run in self.runs.items()]
        seen = [(one.source, one.tables) for one in self.cataloged.catalogs]
        return digest(self.queries, runs, list(self._facets.values()), self.warnings, seen)

    def plan(self, side: Side, systems: Collection[str]) -> range:
        """Adds as many units to either side, after all others. Returns those of the queries and runs."""
        plan = side.plan
        first = len(plan.units)
        plan.warnings += self.warnings
        self._plan_columns(plan)

        def add(path: str, database: str, link: Callable[..., Linked], *arguments: object) -> None:
            declared = side.layout.declared(path)
            system = declared.name if declared and declared.paths else database if database in systems else RUN_TIME
            namespace = plan.namespace("run time", in_another_target)
            plan.add(Unit.of(Asker(system, path), link, *arguments, place(path), system, namespace=namespace))

        for path, query in self.queries.items():
            add(path, query.database, link_query, query, role_id(query.who))
        for path, run in self.runs.items():
            ends = {node for link in run.links for node in (link.source, link.target)}
            ends |= set() if run.job.is_job else {run.job}
            known = [(node, self.dataset(node)) for node in sorted(ends)]
            database = next((one.parts[0] for _, one in known if len(one.parts) > 2), "")
            add(path, database, link_run, self.dataset(run.job), run.links, known, run.sql)
            for node, one in known:
                # Code that reads a table which only a job makes means that table.
                made = one.parts and any(link.target == node for link in run.links)
                if made and not plan.catalog.candidates(one.parts[-1:], Asker("", "")):
                    by_default = one.parts[-2:-1] in ((), ("public",), ("main",), ("default",), ("dbo",))
                    plan.claim(-1, one.id, one.parts, WRITTEN, in_default_schema=by_default)
        observed = range(first, len(plan.units))
        if names := sorted({query.who for query in self.queries.values()}):
            roles = [Asset(role_id(who), ROLE, place(who)) for who in names]
            plan.add(Unit.of(Asker(RUN_TIME, ""), _link_roles, roles))
        return observed

    def _plan_columns(self, plan: Plan) -> None:
        """dbt's sources get their columns before anything is linked to them."""
        by_unit: dict[int, dict[str, tuple[str, SeenTable]]] = {}
        for claim in plan.catalog.claims() if self.cataloged.catalogs else ():
            if claim.rank == DOCUMENTED and claim.unit >= 0 and (found := self.cataloged.only(".".join(claim.name))):
                by_unit.setdefault(claim.unit, {})[claim.id] = found[0].dialect, found[1]
        for index, tables in by_unit.items():
            unit = plan.units[index]
            plan.units[index] = Unit.of(unit.asker, _with_columns, unit.link, tables, namespace=unit.namespace)


def _link_roles(_linking: Linking, roles: list[Asset]) -> Linked:
    return Linked(roles)


def _with_columns(linking: Linking, link: Call, tables: dict[str, tuple[str, SeenTable]]) -> Linked:
    linked: Linked = link.bound(1)(linking)
    return replace(
        linked, assets=[with_columns(one, *tables[one.id]) if one.id in tables else one for one in linked.assets]
    )


def read_evidence(
    store: Store | None, settings: config.Evidence, at: Place, from_hubs: Sequence[Events] = ()
) -> Evidence:
    """A store that has just been made may be a misspelt one, and would pass every change in silence."""
    is_new = store and store.is_missing
    found = Evidence(None if is_new else store, settings, clock.now(), from_hubs)
    if store and is_new:
        found.warnings.append(BlindSpot(at, f"the store {store.name} is not there, so no run-time reader is seen"))
    return found


def place(path: str) -> Place:
    return Place(RUN_TIME, path, 1, foreign=True)


def role_id(who: str) -> str:
    """`#` marks a temporary table in an id, and `?` an ambiguous one."""
    return f"{ROLE}:{re.sub('[#?]', '_', who)}"
