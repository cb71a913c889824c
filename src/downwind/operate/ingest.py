"""Takes run-time evidence into the store, a batch at a time. A bad line is reported, and the rest is kept."""

import gzip
import io
import json
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from downwind.engines.connect import Limits
from downwind.engines.warehouses.address import is_warehouse, parse_address
from downwind.model.errors import DownwindError
from downwind.model.formats.evidence import BadLine, Catalog, Deploy, Event, Logged, Node, Result, SeenTable
from downwind.redact.addresses import as_name
from downwind.repo import clock
from downwind.sources.runtime import artefacts, openlineage, query_logs
from downwind.sources.runtime.query_logs import Ran
from downwind.sources.runtime.records import json_records
from downwind.store import catalogs, evidence, postgres
from downwind.store.database import Store
from downwind.store.evidence import Calls

Item = Ran | Event | Result | Deploy | BadLine | None
_BATCH = 5000
_BATCH_BYTES = 8 << 20
_MOST_BAD_LINES = 1000
_ENDINGS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_KNOWN = (
    "Give OpenLineage events; PostgreSQL's csvlog, jsonlog or pg_stat_statements; Snowflake's or BigQuery's query "
    "history, with its header; dbt's run_results.json or sources.json; or a list of deploys."
)


class Taken(Struct):
    """What one file held."""

    name: str
    kind: str = ""
    #: How many `events`, `queries`, `results`, `deploys` and `tables` were kept, and how many `passed over`.
    counts: Counter[str] = field(default_factory=Counter)
    #: The first of them, and how many there are.
    bad_lines: list[BadLine] = []
    bad_count: int = 0
    #: Why none of it could be read.
    problem: str = ""
    #: Why a part of it could not.
    note: str = ""


def take_events(
    store: Store, events: Iterable[object], source: str = "hub", objection: Callable[[Event], str] = lambda _: ""
) -> Taken:
    """Decoded OpenLineage events. A bad one's `line` is its position, counted from 1. `objection` refuses one."""
    taken = Taken(source, "OpenLineage events")

    def judged(number: int, data: object) -> Event | BadLine:
        event = _event(number, data)
        return BadLine(number, why) if isinstance(event, Event) and (why := objection(event)) else event

    _keep(store, taken, ((number, judged(number, one)) for number, one in enumerate(events, 1)))
    return taken


def ingest(store: Store, sources: Sequence[str], directory: Path, dialect: str | None = None) -> list[Taken]:
    """Files, folders of them, `-` for standard input, or databases, whose catalogs are read."""
    found = []
    for source in [name for given in sources for name in _expanded(given, directory)]:
        taken = Taken(postgres.redacted(source))
        try:
            if _is_database(source):
                _take_catalog(store, source, directory, taken)
            else:
                with _lines(directory / source if source != "-" else None) as lines:
                    _keep(store, taken, _items(_until_damaged(lines, taken), taken, dialect))
        except OSError as error:
            taken.problem = f"it cannot be read: {error.strerror or error}."
        if taken.bad_count and not taken.counts and not taken.problem:
            taken.problem = (
                f"nothing in it can be read. On line {taken.bad_lines[0].line}, {taken.bad_lines[0].reason}."
            )
        found.append(taken)
    return found


def _is_database(source: str) -> bool:
    is_duckdb = source.startswith("duckdb:") or source.endswith((".duckdb", ".ddb"))
    return postgres.is_postgres(source) or is_warehouse(source) or source.startswith("dbt://") or is_duckdb


def _take_catalog(store: Store, source: str, directory: Path, taken: Taken) -> None:
    """PostgreSQL's statistics of queries come with it."""
    from downwind.engines.choose import open_engine
    from downwind.quality.dbt_profiles import located
    from downwind.quality.servers import guard

    try:
        data, settings = located(source, [directory.resolve()])
        with closing(open_engine(data, str(directory), settings, limits=Limits(), admit=guard(None))) as engine:
            listed, name, dialect = engine.listing(), as_name(engine.name), engine.connection.dialect
        tables = tuple(
            SeenTable(schema, table, tuple(one[2:] for one in some))
            for (schema, table), some in groupby(listed, key=lambda one: one[:2])
        )
        if dialect == "postgres":
            _keep(store, taken, _statistics(data, taken))
    except DownwindError as error:
        taken.problem = str(error)
        return
    if not tables and not taken.counts:
        taken.problem = "it has no table that this user may see. Check the URL's schema, and the user's rights."
        return
    catalogs.keep(
        store, Catalog(name, dialect, clock.now(), tables, parse_address(name).schema if is_warehouse(name) else "")
    )
    taken.kind, taken.counts["tables"] = " and ".join(filter(None, ("a catalog", taken.kind))), len(tables)


def _expanded(source: str, directory: Path) -> list[str]:
    if source == "-" or _is_database(source):
        return [source]
    path = directory / source
    if not path.exists():
        raise DownwindError(f"{postgres.redacted(source)} is not there. Give a file, a folder or a database's URL.")
    if not path.is_dir():
        return [source]
    if (path / "manifest.json").is_file():  # dbt's folder holds much else
        inside = [one for name in ("run_results.json", "sources.json") if (one := path / name).is_file()]
    else:
        inside = [one for one in path.rglob("*") if one.name.lower().removesuffix(".gz").endswith(_ENDINGS)]
    if not inside:
        raise DownwindError(f"{source} holds no evidence in {', '.join(_ENDINGS)}. Give any other file by its name.")
    return [str(Path(source, one.relative_to(path))) for one in sorted(inside) if one.is_file()]


@contextmanager
def _lines(path: Path | None) -> Iterator[Iterator[str]]:
    with ExitStack() as stack:
        raw: Any = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        if raw.peek(2).startswith(b"\x1f\x8b"):
            raw = stack.enter_context(gzip.open(raw))
        try:
            encoding = json.detect_encoding(raw.peek(4))
        except (EOFError, zlib.error) as error:
            raise OSError(str(error)) from None
        yield io.TextIOWrapper(raw, encoding, errors="replace")


def _until_damaged(lines: Iterator[str], taken: Taken) -> Iterator[str]:
    number = 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            yield line
    except (EOFError, zlib.error, gzip.BadGzipFile):
        _note(taken, BadLine(number + 1, "the archive is cut short or damaged here, so the rest is not read"))


def _items(lines: Iterator[str], taken: Taken, dialect: str | None) -> Iterator[tuple[int, Item]]:
    start: list[str] = []
    for line in lines:
        start.append(line)
        if len(start) > 30 or line.lstrip().startswith(("{", "[", "\x1e")):
            break
    filled = [line.lstrip() for line in start if line.strip()]
    if not filled and len(start) <= 30:
        taken.kind = "an empty file"
        return
    # A log of JSON may begin in the middle of a line, and a query in CSV may have a line that begins with a brace.
    is_table = not filled or not filled[0].startswith(("{", "[", "\x1e"))
    if is_table and query_logs.read_table(iter(start), dialect):
        taken.kind, entries = query_logs.read_table(chain(start, lines), dialect) or ("", iter(()))
        yield from zip(repeat(0), entries)
    elif filled and filled[-1].startswith(("{", "[", "\x1e")):
        yield from _json_items(json_records(chain(start, lines)), taken, dialect)
    elif any(" LOG:  " in line for line in start):
        taken.problem = "PostgreSQL's plain log does not say who ran a query. Set `log_destination = 'csvlog'`."
    elif filled and "query" in filled[0].lower():
        taken.problem = "a query history needs the columns `query` or `query_text`, and `start_time` or `calls`."
    else:
        taken.problem = f"it is not in a format that Downwind can ingest. {_KNOWN}"


def _json_items(
    records: Iterator[tuple[int, Any] | BadLine], taken: Taken, dialect: str | None
) -> Iterator[tuple[int, Item]]:
    for one in records:
        if isinstance(one, BadLine):
            yield 0, one
            continue
        line, data = one
        if openlineage.is_event(data):
            taken.kind = "OpenLineage events"
            yield line, _event(line, data)
        elif kind := artefacts.dbt_kind(data):
            if kind not in ("run-results", "sources"):
                taken.problem = (
                    f"it is dbt's {kind}, which has no results of a run. Give run_results.json or sources.json."
                )
                return
            taken.kind = "dbt's source freshness" if kind == "sources" else "dbt's run results"
            yield from ((line, item) for item in artefacts.read_dbt(data, dialect))
        elif "error_severity" in data:
            taken.kind = "PostgreSQL's jsonlog"
            yield from zip(repeat(0), query_logs.jsonlog(chain([one], records)))
        elif known := query_logs.history_reader(tuple(data), dialect):
            taken.kind = known[0]
            yield line, known[1](line, data)
        elif artefacts.is_deploy(data):
            taken.kind = "deploys"
            yield line, artefacts.read_deploy(line, data)
        elif taken.kind == "BigQuery's job history" and "user_email" in data:
            yield line, None  # a job that loads or copies has no query
        else:
            yield line, BadLine(line, "it is not an event, a query or a deploy")


def _event(line: int, data: object) -> Event | BadLine:
    try:
        return openlineage.read_event(data)
    except openlineage.NoEvent as error:
        return BadLine(line, str(error))


def _statistics(url: str, taken: Taken) -> Iterator[tuple[int, Item]]:
    names = ("rolname", "datname", "query", "calls")
    kind, read = query_logs.history_reader(names) or ("", lambda *_: None)
    sql = """select coalesce(rolname, userid::text), datname, query, calls from pg_stat_statements
             left join pg_roles on pg_roles.oid = userid join pg_database on pg_database.oid = dbid
             where datname = current_database()"""
    with postgres.connect(url) as connection:
        import psycopg

        try:
            rows = connection.execute(sql).fetchall()
        except psycopg.Error as error:
            fix = "Load it with `shared_preload_libraries`, and run `create extension pg_stat_statements`"
            taken.note = f"pg_stat_statements cannot be read: {postgres.reason(error, url)}. {fix}"
            return
    taken.kind = kind
    yield from ((line, read(line, dict(zip(names, row, strict=True)))) for line, row in enumerate(rows, 1))


def _note(taken: Taken, bad: BadLine) -> None:
    taken.bad_count += 1
    if len(taken.bad_lines) < _MOST_BAD_LINES:
        taken.bad_lines.append(bad)


def _keep(store: Store, taken: Taken, items: Iterable[tuple[int, Item]]) -> None:
    name, now = taken.name if "://" in taken.name else Path(taken.name).name, clock.now()
    days: dict[tuple[Logged, date], Calls] = {}
    totals: dict[Logged, Calls] = {}
    events: list[tuple[Event, str]] = []
    results: list[Result] = []
    deploys: list[Deploy] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if days or events or results or deploys:
            with store.write(evidence.EVIDENCE):
                evidence.add_queries(store, ((query, calls) for (query, _), calls in days.items()))
                evidence.add_events(store, events)
                evidence.add_results(store, results)
                evidence.add_deploys(store, deploys)
        for batch in (days, events, results, deploys):
            batch.clear()
        size = 0

    for line, item in items:
        if item is None:
            taken.counts["passed over"] += 1
        elif isinstance(item, Ran):
            taken.counts["queries"] += 1
            query, at = item.query, item.at
            if at is None:
                totals.setdefault(query, Calls(now, now, 0, f"{name}:{item.line}")).count += item.calls
            elif calls := days.get((query, at.date())):
                calls.count += 1
                if at >= calls.last:
                    calls.last = at
                elif at < calls.first:
                    calls.first = at
                continue
            else:
                days[query, at.date()] = Calls(at, at, 1, f"{name}:{item.line}")
                size += len(query.sql)
        elif isinstance(item, Event):
            taken.counts["events"] += 1
            events.append((item, f"{name}:{line}"))
            results += _results_of(item)
            size += 200 * sum(len(facet.links) + len(facet.columns) for facet in item.told.facets)
        elif isinstance(item, Result):
            taken.counts["results"] += 1
            results.append(item)
        elif isinstance(item, Deploy):
            taken.counts["deploys"] += 1
            deploys.append(item)
        else:
            _note(taken, item)
        if size > _BATCH_BYTES or len(days) + len(events) + len(results) + len(deploys) >= _BATCH:
            flush()
    flush()
    if totals:
        evidence.add_totals(store, totals)


def _results_of(event: Event) -> Iterator[Result]:
    """The result of a run is kept under its job, because an event that says FAIL may name no output."""
    for node, name, column, ok in event.assertions:
        yield Result(node, "test", name, event.at, ok, f"the check `{name}` of {event.job.name} fails", column)
    if event.type in ("COMPLETE", "FAIL", "ABORT"):
        job = Node(event.job.namespace, event.job.name, True)
        detail = f"the job {job.name} " + ("was aborted" if event.type == "ABORT" else "failed")
        yield Result(job, "build", "run", event.at, event.type == "COMPLETE", detail)
