"""Who ran which statement, and when: from PostgreSQL's logs and statistics, and Snowflake's and BigQuery's history."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeVar

from msgspec import Struct

from downwind.model.formats.evidence import BadLine, Logged
from downwind.sources.runtime.literals import LONGEST_REMEMBERED, without_literals
from downwind.sources.runtime.records import csv_records, moment

T = TypeVar("T")


class Ran(Struct, frozen=True, gc=False):
    query: Logged
    #: None for a running total, as pg_stat_statements keeps.
    at: datetime | None
    line: int
    calls: int = 1


Entry = Ran | BadLine | None
#: Reads one record. None is a record that reads no table.
Reader = Callable[[int, Mapping[str, Any]], Entry]

_COLUMNS = {
    "sql": ("query_text", "query"),
    "who": ("user_email", "user_name", "rolname", "usename", "username", "user", "role_name", "role", "userid"),
    "at": ("start_time", "creation_time", "end_time", "timestamp", "query_start"),
    "database": ("database_name", "datname", "dbname", "database", "project_id"),
    "schema": ("schema_name", "default_dataset.dataset_id", "default_dataset"),
    "status": ("execution_status",),
    "error": ("error_result", "error_result.reason", "error_code"),
    "calls": ("calls",),
}
_NO_ERROR = frozenset({"", "0", "none", "null", "\\n", "{}"})
# Engines have many words for success, and a query that is wrongly passed over is a reader that is missed.
_FAILED = re.compile("fail|error|incident|abort|cancel", re.IGNORECASE)
_STATEMENT = re.compile(r"(?:duration: [\d.]+ ms\s+)?(?:statement|execute (?!fetch )[^:\n]*): ")
_CSVLOG = re.compile(r"\ufeff?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} [-+\w:]+,(?:\"[^\"]*\")?,(?:\"[^\"]*\")?,\d+,")
# What only these words begin can hold a secret outside any literal, and none of it is lineage.
_USES_TABLES = re.compile(
    r"(?:^|; ?)[( ]*(?:select|with|insert|update|delete|merge|table|copy|declare|prepare|export data"
    r"|create (?:\w+ ){0,5}?(?:table|view) [^;]*\bselect)\b",
    re.IGNORECASE,
)
_NAMES_TABLE = re.compile(r"\b(?:from|join|into|update|table|copy) ?[(\"`]*([^\s,()]*)", re.IGNORECASE)
_CATALOG = re.compile(r"^pg_|information_schema|account_usage|^downwind\.|^$", re.IGNORECASE)
_DBT_NODE = re.compile(r'"app": ?"dbt".{0,400}?"node_id": ?"([^"]{1,300})"', re.DOTALL)
_MOST_WAITING = 2000


def _logged(who: str, sql: str, dialect: str, database: str, schema: str, node: str) -> Logged | None:
    reads_data = _USES_TABLES.search(sql) and not all(map(_CATALOG.search, _NAMES_TABLE.findall(sql)))
    return Logged(who, sql, dialect, database, schema, node) if reads_data else None


_remembered = lru_cache(maxsize=8192)(_logged)


def logged(who: str, sql: str, dialect: str, database: str = "", schema: str = "") -> Logged | None:
    """None for a statement that uses no table of data."""
    node = _DBT_NODE.search(sql) if '"dbt"' in sql else None
    sql = without_literals(sql, dialect)
    make = _remembered if len(sql) <= LONGEST_REMEMBERED else _logged
    return make(who, sql, dialect, database, schema, node[1] if node else "")


def _cell(value: object) -> str:
    """In JSON, BigQuery's `default_dataset` is an object."""
    return str(value.get("dataset_id", value) if isinstance(value, dict) else value)


def _count(text: str) -> int | None:
    """A spreadsheet saves a large one as `1.2E+07`."""
    text = re.sub(r"[, _'\xa0]|\.0+$", "", text)
    if re.fullmatch(r"[0-9](?:\.[0-9]+)?[eE]\+?[01]?[0-9]", text):
        text = str(round(float(text)))
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else None


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').lower())


@lru_cache(maxsize=64)
def history_reader(names: tuple[str, ...], dialect: str | None = None) -> tuple[str, Reader] | None:
    """What records with these columns are, and how to read them. None if they are no query history."""
    spelt = {_key(name): name for name in names}
    if {"error_severity", "session_id", "timestamp"} <= spelt.keys():
        return None
    found = {role: [spelt[name] for name in wanted if name in spelt] for role, wanted in _COLUMNS.items()}
    totals = bool(found["calls"])
    if not found["sql"] or not (found["at"] or totals):
        return None
    is_bigquery = not spelt.keys().isdisjoint(("user_email", "job_id", "creation_time"))
    engine = dialect or ("bigquery" if is_bigquery else "snowflake" if "query_text" in spelt else "postgres")

    def read(line: int, record: Mapping[str, Any]) -> Entry:
        cells = {
            role: next((_cell(value) for name in names if (value := record.get(name)) not in (None, "")), "")
            for role, names in found.items()
        }
        at, calls = moment(cells["at"]), _count(cells["calls"]) if totals else 1
        if cells["sql"].startswith("<insufficient privilege>"):
            return BadLine(line, "its text is hidden from the role that exported it, which needs pg_read_all_stats")
        if at is None and not totals:
            return BadLine(line, f"its `{found['at'][0]}` is not a time such as 2030-01-31 09:00:00")
        if calls is None:
            return BadLine(line, "its `calls` is not a whole number")
        if _FAILED.search(cells["status"]) or cells["error"].strip().lower() not in _NO_ERROR:
            return None
        who = cells["who"].strip() or "unknown"
        who = f"oid {who}" if who.isdigit() else who
        query = logged(who, cells["sql"], engine, cells["database"].strip().lower(), cells["schema"].strip().lower())
        return Ran(query, None if totals else at, line, calls) if query else None

    title = {"bigquery": "BigQuery's job history", "snowflake": "Snowflake's query history"}.get(
        engine, "query history"
    )
    return "pg_stat_statements" if totals else title, read


def read_table(lines: Iterator[str], dialect: str | None = None) -> tuple[str, Iterator[Entry]] | None:
    """What a file of rows is, and its entries. None if it is no log that we know."""
    start = list(islice(lines, 30))
    for index, line in enumerate(start):
        if _CSVLOG.match(line):
            return "PostgreSQL's csvlog", _csvlog(chain(start, lines))
        for delimiter in ",\t;|" if len(line) < 20_000 and "\0" not in line else ():
            header = next(csv.reader([line.rstrip("\r\n").replace("\r", "")], delimiter=delimiter), [])
            if len(header) > 1 and (known := history_reader(tuple(header), dialect)):
                widths = range(len(header), len(header) + 1)
                rows = csv_records(chain(start[index + 1 :], lines), delimiter, widths, index + 2)
                return known[0], _history(rows, header, known[1])
    return None


def _history(rows: Iterable[tuple[int, list[str]] | BadLine], header: list[str], read: Reader) -> Iterator[Entry]:
    for one in rows:
        if isinstance(one, BadLine):
            yield one
        elif one[1] != header:  # exports that were joined end to end repeat it
            yield read(one[0], dict(zip(header, one[1], strict=True)))


def _csvlog(lines: Iterable[str]) -> Iterator[Entry]:
    # PostgreSQL 13 and 14 each added columns.
    return _statements(csv_records(lines, ",", range(23, 40)), itemgetter(0, 1, 2, 5, 11, 13))


def jsonlog(records: Iterable[tuple[int, Mapping[str, Any]] | BadLine]) -> Iterator[Entry]:
    keys = ("timestamp", "user", "dbname", "session_id", "error_severity", "message")
    return _statements(records, lambda record: [str(record.get(key) or "") for key in keys])


def _statements(records: Iterable[tuple[int, T] | BadLine], cells: Callable[[T], Sequence[str]]) -> Iterator[Entry]:
    """A statement is logged before it runs, so each waits to see whether its session's next line is an error."""
    waiting: dict[str, Ran] = {}
    for one in records:
        if isinstance(one, BadLine):
            yield one
            continue
        time, who, database, session, severity, text = cells(one[1])
        earlier = waiting.pop(session, None)
        if earlier and severity != "ERROR":
            yield earlier
        found = _STATEMENT.match(text) if severity == "LOG" else None
        at = moment(time)
        if at is None:
            yield BadLine(one[0], "it does not begin with a time")
        elif not (query := found and logged(who or "unknown", text[found.end() :], "postgres", database.lower())):
            yield None
        elif text.startswith("duration"):
            yield Ran(query, at, one[0])
        else:
            waiting[session] = Ran(query, at, one[0])
            if len(waiting) > _MOST_WAITING:
                yield waiting.pop(next(iter(waiting)))
    yield from waiting.values()
