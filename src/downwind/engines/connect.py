"""Opens a database to read it. Nothing that runs through here can change one."""

import glob
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

from downwind.model.errors import DownwindError
from downwind.store import postgres

#: How long a database may take over one query, in seconds.
TIME_LIMIT = 600.0
#: The bytes that one run may scan, where scans are billed.
MAX_SCAN = 100 * 10**9
_UNITS = {"TB": 10**12, "GB": 10**9, "MB": 10**6, "KB": 10**3, "B": 1}


class Limits(NamedTuple):
    seconds: float = TIME_LIMIT
    scan: int = MAX_SCAN


def parse_size(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([TGMK]?)(I?)B", text.strip().upper())
    if found is None:
        raise DownwindError(f"`--max-scan {text}` is not a size. Give one such as 500MB, 20GB or 1TB.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))


def size_text(size: int) -> str:
    unit = next((unit for unit, least in _UNITS.items() if size >= least), "B")
    return f"{round(size / _UNITS[unit], 1):,g} {unit}"


class QueryError(DownwindError):
    """The engine refused a query, or gave up on it. The connection can still be used."""

    def __init__(self, engine: str, reason: str) -> None:
        super().__init__(f"{engine} could not run a query: {reason}.")
        self.reason = reason


class OverTime(QueryError):
    """A smaller query would do no better."""

    def __init__(self, engine: str, seconds: float) -> None:
        super().__init__(engine, f"it exceeded the time limit of {seconds:g} s")


class Denied(QueryError):
    """The user lacks a right to something that the query names."""


class OverBudget(DownwindError):
    """A query was not run, since it would scan too much."""

    def __init__(self, engine: str, cost: int, spent: int, limit: int) -> None:
        before = f", after {size_text(spent)} so far" * bool(spent)
        super().__init__(
            f"{engine} would scan {size_text(cost)}{before}, and the limit is {size_text(limit)}. "
            "That query was not run. Raise `--max-scan`, "
            "or read less with `--since` or a property that is `partitioned: true`."
        )


class Rows(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Connection:
    """Its time zone is UTC."""

    #: As sqlglot calls it.
    dialect: str
    #: Where it is, without secrets.
    name: str
    #: The library's own connection.
    raw: Any

    def select(self, sql: str) -> Rows:
        """Runs one SELECT. Raises QueryError."""
        raise NotImplementedError

    def close(self) -> None:
        self.raw.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(location: str, *, time_limit: float = TIME_LIMIT) -> Connection:
    """A postgresql:// URL, or the path of a DuckDB file."""
    if postgres.is_postgres(location):
        return Postgres(location, time_limit)
    path = re.sub("^duckdb:(//)?", "", location)
    if "://" in path:
        raise DownwindError(
            f"{postgres.redacted(location)} is not a database. Give a DuckDB file or a postgresql:// URL."
        )
    if not Path(path).is_file():
        raise DownwindError(f"There is no file {path}. Give a DuckDB file or a postgresql:// URL.")
    return DuckDb(path)


class DuckDb(Connection):
    dialect = "duckdb"

    def __init__(self, path: str | None = None) -> None:
        """With no path it is empty, and reads files. It downloads no extension, and spills to a temporary folder."""
        import tempfile

        import duckdb

        self.name = path or "DuckDB"
        self.scratch = tempfile.TemporaryDirectory(prefix="downwind-")
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": os.path.join(self.scratch.name, "spill"),
        }
        if limit := os.environ.get("DOWNWIND_MEMORY"):
            config["memory_limit"] = limit
        try:
            self.raw = duckdb.connect(path or ":memory:", read_only=bool(path), config=config)
            self.raw.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        except duckdb.Error as error:
            self.scratch.cleanup()
            is_limit = limit and isinstance(error, duckdb.ParserException | duckdb.OutOfMemoryException)
            advice = " DOWNWIND_MEMORY takes a size such as 2GB." if is_limit else ""
            raise DownwindError(f"{self.name} cannot be opened: {duckdb_reason(error)}.{advice}") from None

    def select(self, sql: str) -> Rows:
        import duckdb

        try:
            if [one.type for one in self.raw.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise QueryError("DuckDB", "it is not one SELECT")
            result = self.raw.sql(sql)
            zoned = [str(kind) == "TIMESTAMP WITH TIME ZONE" for kind in result.types]
            if not any(zoned):
                return Rows(result.columns, result.fetchall())
            # DuckDB needs pytz to hand over a time with a zone.
            plain = ", ".join(f"#{at}::timestamp" if one else f"#{at}" for at, one in enumerate(zoned, 1))
            rows = [tuple(map(_in_utc, row, zoned)) for row in result.project(plain).fetchall()]
            return Rows(result.columns, rows)
        except duckdb.Error as error:
            raise QueryError("DuckDB", duckdb_reason(error)) from error

    def run(self, sql: str) -> None:
        """Our own statements, such as one that makes a view."""
        import duckdb

        try:
            self.raw.execute(sql)
        except duckdb.Error as error:
            raise QueryError("DuckDB", duckdb_reason(error)) from error

    def confine(self, files: list[str]) -> None:
        """Leaves it no file but these and its own scratch folder."""
        if self.raw.sql("select current_setting('enable_external_access')").fetchall()[0][0]:
            # A path that holds a glob's marks is asked for with them escaped.
            self.raw.execute("set allowed_paths = ?", [[*files, *map(glob.escape, files)] or [self.scratch.name]])
            self.raw.execute("set allowed_directories = ?", [[self.scratch.name]])
            self.raw.execute("set enable_external_access = false")

    def close(self) -> None:
        self.raw.close()
        self.scratch.cleanup()


def _in_utc(value: Any, zoned: bool) -> Any:
    from datetime import UTC

    return value.replace(tzinfo=UTC) if zoned and value is not None else value


def duckdb_reason(error: Exception) -> str:
    return re.sub(r"^[\w ]*Error: ", "", str(error).strip().partition("\n")[0]).rstrip(".! ")


class Postgres(Connection):
    """All of its queries see one snapshot, in a transaction that is read-only and never commits."""

    dialect = "postgres"

    def __init__(self, url: str, time_limit: float = TIME_LIMIT, schema: str = "") -> None:
        self.name = postgres.redacted(url)
        self._url, self._time_limit = url, time_limit
        self.raw = postgres.connect(url)
        path = 'set local search_path = "{}", public;'.format(schema.replace('"', '""')) if schema else ""
        start = (
            "begin isolation level repeatable read read only; set local timezone = 'UTC';"
            "set local standard_conforming_strings = on; set local datestyle = 'ISO';"
            f"set local statement_timeout = {min(max(1, round(time_limit * 1000)), 2**31 - 1)};"
            f"set local jit = off; {path} select 1; savepoint start"
        )
        import psycopg

        try:
            self.raw.execute(start)
        except psycopg.Error as error:  # Some that speak its protocol, such as Redshift, lack these settings.
            self.raw.close()
            why = postgres.reason(error, url)
            raise DownwindError(f"{self.name} cannot be read: {why}. It must be PostgreSQL 13 or later.") from None

    def select(self, sql: str) -> Rows:
        import psycopg

        try:
            # The protocol that pipelines use takes one statement, so no text can end the transaction and go on.
            with self.raw.pipeline():
                self.raw.execute(f"declare found no scroll cursor for {sql}" if _is_odd(sql) else "select")
                cursor = self.raw.execute("fetch all from found" if _is_odd(sql) else sql)
                self.raw.execute("rollback to start")
            return Rows([one.name for one in cursor.description or ()], cursor.fetchall())
        except psycopg.Error as error:
            if self.raw.broken:
                raise DownwindError(f"{self.name} went away: {postgres.reason(error, self._url)}.") from None
            self.raw.execute("rollback to start")
            if isinstance(error, psycopg.errors.QueryCanceled):
                raise OverTime("PostgreSQL", self._time_limit) from error
            kind = Denied if isinstance(error, psycopg.errors.InsufficientPrivilege) else QueryError
            raise kind("PostgreSQL", postgres.reason(error, self._url)) from error


def _is_odd(sql: str) -> bool:
    """A cursor takes nothing but a query, and is never run in parallel. So it is for text that starts otherwise."""
    return not re.match(r"[\s(]*(select|with)\b", sql, re.IGNORECASE)
