"""Run-time evidence. Whatever is taken in twice, or in any order, leaves the same state."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import groupby

from msgspec import Struct, json

from downwind.model.formats.evidence import Deploy, Event, Logged, Node, Result, Sighting, Told
from downwind.model.memo import digest
from downwind.store.database import Area, Store, Transaction, stamp

EVIDENCE = Area(
    "evidence",
    (
        """create table queries (id text primary key, log text not null, source text not null, body text not null);
           create table query_days (query text not null, day text not null, first text not null, last text not null,
                                    calls bigint not null, primary key (query, day));
           create table query_totals (query text primary key, calls bigint not null);
           create table event_bodies (id text primary key, body text not null);
           create table events (job text not null, run text not null, at text not null, type text not null,
                                body text not null, source text not null, primary key (job, run, at, type, body));
           create index events_by_body on events (body);
           create table results (subject text not null, at text not null, ok bigint not null, body text not null,
                                 primary key (subject, at));
           create table deploys (sha text not null, at text not null, name text not null, primary key (sha, at))""",
    ),
)
RECENT = timedelta(days=30)
# Of each job we keep this many runs, and the last that ended well with each set of datasets.
_MOST_RUNS = 100
# Calls that overlap those we have come from the same log.
_ADD_DAY = """insert into query_days values (?, ?, ?, ?, ?) on conflict (query, day) do update set
    calls = case when excluded.first > query_days.last or excluded.last < query_days.first
                 then query_days.calls + excluded.calls
                 when excluded.calls > query_days.calls then excluded.calls else query_days.calls end,
    first = case when excluded.first < query_days.first then excluded.first else query_days.first end,
    last = case when excluded.last > query_days.last then excluded.last else query_days.last end"""


class Calls(Struct):
    """The calls of one query on one day."""

    first: datetime
    last: datetime
    count: int
    source: str


def _text(value: object) -> str:
    return json.encode(value).decode()


def _known(db: Transaction, query: Logged, source: str) -> str:
    body = _text(query)
    keep = "insert into queries values (?, ?, ?, ?) on conflict do nothing"
    db.run(keep, key := digest(body), f"{query.dialect} {query.database}", source, body)
    return key


def add_queries(store: Store, days: Iterable[tuple[Logged, Calls]]) -> None:
    with store.write(EVIDENCE) as db:
        rows = [
            (_known(db, query, one.source), stamp(one.first)[:10], stamp(one.first), stamp(one.last), one.count)
            for query, one in days
        ]
        db.run_many(_ADD_DAY, rows)


def add_totals(store: Store, totals: Mapping[Logged, Calls]) -> None:
    """Running totals. A query was run only if its total has moved, and one that fell was reset."""
    with store.write(EVIDENCE) as db:
        for query, one in totals.items():
            key = _known(db, query, one.source)
            had = db.value("select calls from query_totals where query = ?", key) or 0
            if one.count != had:
                keep = "insert into query_totals values (?, ?) on conflict (query) do update set calls = excluded.calls"
                db.run(keep, key, one.count)
                added = one.count - had if one.count > had else one.count
                db.run(_ADD_DAY, key, stamp(one.last)[:10], stamp(one.last), stamp(one.last), added)


def queries(store: Store, now: datetime, days: int) -> list[tuple[str, Logged, Sighting]]:
    """Those that their database's log showed within `days` of its end. So a log that stops lets nothing lapse."""
    with store.read(EVIDENCE) as db:
        rows = db.rows(
            """select id, log, source, body, first, last, calls, recent from queries join (
                   select query, min(first) as first, max(last) as last, sum(calls) as calls,
                          sum(case when last >= ? then calls else 0 end) as recent
                   from query_days group by query) as seen on query = id order by id""",
            stamp(now - RECENT),
        )
    ends: dict[str, str] = {}
    for row in rows:
        ends[row[1]] = min(max(ends.get(row[1], ""), row[5]), stamp(now))
    starts = {log: stamp(datetime.fromisoformat(end) - timedelta(days=days)) for log, end in ends.items()}
    found = []
    for key, log, source, body, first, last, calls, recent in rows:
        if last >= starts[log]:
            query = json.decode(body, type=Logged)
            times = datetime.fromisoformat(first), datetime.fromisoformat(last)
            found.append((key, query, Sighting(query.who, *times, int(calls), int(recent), source)))
    return found


def add_events(store: Store, events: Iterable[tuple[Event, str]]) -> None:
    """Each with the file and line that it came from."""
    with store.write(EVIDENCE) as db:
        jobs = set()
        for event, source in events:
            body, job = _text(event.told), _text(event.job)
            db.run("insert into event_bodies values (?, ?) on conflict do nothing", key := digest(body), body)
            keep = "insert into events values (?, ?, ?, ?, ?, ?) on conflict do nothing"
            db.run(keep, job, event.run, stamp(event.at), event.type, key, source)
            jobs.add(job)
        for job in sorted(jobs):
            _forget_old_runs(db, job)


def _forget_old_runs(db: Transaction, job: str) -> None:
    rows = db.rows("select run, at, type, body from events where job = ? order by at desc, run, body", job)
    # An event with no run stands alone.
    runs: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for run, at, kind, body in rows:
        runs.setdefault((run, "" if run else at), []).append((kind, body))
    seen: set[frozenset[str]] = set()
    for index, ((run, at), own) in enumerate(runs.items()):
        bodies = frozenset(body for _, body in own)
        ended_well = not run or any(kind == "COMPLETE" for kind, _ in own)
        if index >= _MOST_RUNS and (not ended_well or bodies in seen or len(seen) >= _MOST_RUNS):
            db.run("delete from events where job = ? and run = ? and (run <> '' or at = ?)", job, run, at)
            unused = "delete from event_bodies where id = ? and not exists (select 1 from events where body = ?)"
            db.run_many(unused, [(body, body) for body in bodies])
        elif ended_well:
            seen.add(bodies)


def forget_job(store: Store, job: Node) -> int:
    """Returns how many events it had."""
    with store.write(EVIDENCE) as db:
        count = db.run("delete from events where job = ?", _text(job))
        db.run("delete from event_bodies where not exists (select 1 from events where events.body = id)")
        db.run("delete from results where subject = ?", digest(job, "build", "run", ""))
    return count


def events(store: Store) -> dict[Node, list[tuple[Event, str]]]:
    """Each job's, with where they came from."""
    with store.read(EVIDENCE) as db:
        bodies = {key: json.decode(body, type=Told) for key, body in db.rows("select id, body from event_bodies")}
        rows = sorted(db.rows("select job, run, type, at, body, source from events"))
    found = {}
    for text, own in groupby(rows, lambda row: row[0]):
        job = json.decode(text, type=Node)
        found[job] = [
            (Event(job, run, kind, datetime.fromisoformat(at), bodies[body]), source)
            for _, run, kind, at, body, source in own
        ]
    return found


def add_results(store: Store, found: Iterable[Result]) -> None:
    """Of each check we keep the last good result, and all that follow it."""
    with store.write(EVIDENCE) as db:
        rows = [(digest(one.about, one.kind, one.name, one.field), stamp(one.at), one.ok, _text(one)) for one in found]
        db.run_many("insert into results values (?, ?, ?, ?) on conflict do nothing", rows)
        old = (
            "delete from results where subject = ? and at < (select max(at) from results where subject = ? and ok = 1)"
        )
        db.run_many(old, [(subject, subject) for subject in {row[0] for row in rows}])


def forget_results(store: Store, one: Result) -> None:
    """All of the same check."""
    with store.write(EVIDENCE) as db:
        db.run("delete from results where subject = ?", digest(one.about, one.kind, one.name, one.field))


def results(store: Store) -> list[list[Result]]:
    """Each check's, oldest first."""
    with store.read(EVIDENCE) as db:
        rows = sorted(db.rows("select subject, at, body from results"))
    return [[json.decode(row[2], type=Result) for row in own] for _, own in groupby(rows, lambda row: row[0])]


def add_deploys(store: Store, found: Iterable[Deploy]) -> None:
    with store.write(EVIDENCE) as db:
        rows = [(one.commit, stamp(one.at), one.name) for one in found]
        db.run_many("insert into deploys values (?, ?, ?) on conflict do nothing", rows)


def deploys(store: Store, since: datetime) -> list[Deploy]:
    with store.read(EVIDENCE) as db:
        rows = db.rows("select sha, at, name from deploys where at >= ? order by at", stamp(since))
    return [Deploy(commit, datetime.fromisoformat(at), name) for commit, at, name in rows]
