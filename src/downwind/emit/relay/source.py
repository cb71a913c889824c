"""The outbox as a relay and an operator see it. What differs between databases is in `postgres` and `sqlite`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.emit.relay.rows import Hold, Row
from downwind.emit.table import quoted
from downwind.model.errors import DownwindError
from downwind.store.postgres import is_postgres


class Unreachable(DownwindError):
    """The database does not answer at present, and may again."""


class Backlog(Struct, frozen=True):
    """The rows of one subject. `held` ones wait behind one of their key that is `parked` or `retrying`."""

    subject: str
    rows: int
    oldest_seconds: float
    parked: int
    retrying: int
    held: int


class Stuck(Struct, frozen=True):
    id: str
    subject: str
    key: str | None
    time: str
    attempts: int
    parked: bool
    reason: str


class Source(ABC):
    #: For people, with no secret in it.
    name: str
    #: SQL for the present moment as the table holds one, for a row's time as text, and for its age in seconds.
    now: str
    time: str
    age: str

    def __init__(self, table: str) -> None:
        self.table = quoted(table)

    @abstractmethod
    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """The rows of one statement, whose parameters are written `?`. It connects if it has to."""

    @abstractmethod
    def claim(self, most: int) -> AbstractContextManager[list[Row]]:
        """The oldest rows that may go, of keys that no other relay sends until the block ends."""

    @abstractmethod
    def settle(self, delivered: Sequence[int], holds: Sequence[Hold]) -> None:
        """Inside `claim`: delete what has arrived, and mark what has failed."""

    @abstractmethod
    def close(self) -> None: ...

    def oldest(self, most: int, only: str = "true") -> list[Row]:
        # Never from a cursor: a row that commits late has a lower `seq` than rows that are long gone.
        found = self.run(f"select {self._columns} from {self.table} where {only} and {self._free(self.now)} "
                         f"order by seq limit {most}")  # fmt: skip
        return [Row(*one) for one in found]

    @property
    def _columns(self) -> str:
        return (
            "seq, cast(id as text), aggregatetype, aggregateid, version, cast(payload as text), "
            f"cast(headers as text), {self.time}, format, attempts"
        )

    def _free(self, moment: str | None) -> str:
        """Rows that nothing holds back at that moment. With no moment, those that only have to wait."""
        holds = "error is not null and " + (
            f"(retry_at is null or retry_at > {moment})" if moment else "retry_at is null"
        )
        keys = f"select aggregateid from {self.table} where {holds} and aggregateid is not null"
        return f"not ({holds}) and (aggregateid is null or aggregateid not in ({keys}))"

    def check(self) -> None:
        self.run(f"select {self._columns}, error, retry_at from {self.table} limit 0")

    def has_work(self) -> bool:
        """Whether any row will go without a person's help."""
        return bool(self.run(f"select 1 from {self.table} where {self._free(None)} limit 1"))

    def backlog(self) -> list[Backlog]:
        found = self.run(
            f"select aggregatetype, count(*), max({self.age}), count(error) - count(retry_at), count(retry_at), "
            f"count(held) filter (where error is null) from {self.table} left join "
            f"(select distinct aggregateid as held from {self.table} where error is not null) as holds "
            "on held = aggregateid group by 1 order by 1"
        )
        return [Backlog(name, rows, round(max(float(age or 0), 0), 3), *rest) for name, rows, age, *rest in found]

    def stuck(self) -> list[Stuck]:
        found = self.run(
            f"select cast(id as text), aggregatetype, aggregateid, {self.time}, attempts, retry_at is null, error "
            f"from {self.table} where error is not null order by seq"
        )
        return [replace(one, parked=bool(one.parked)) for one in (Stuck(*row) for row in found)]

    def replay(self, ids: Sequence[str]) -> int:
        """Let these parked or retrying rows go again, or with no ids all of them."""
        change = f"update {self.table} set error = null, retry_at = null, attempts = 0 where error is not null"
        return len(self.run(f"{change}{self._among(ids)} returning seq", ids))

    def parked(self, ids: Sequence[str]) -> list[Row]:
        return [Row(*one) for one in self.run(f"select {self._columns} {self._parked(ids)} order by seq", ids)]

    def discard(self, ids: Sequence[str]) -> int:
        return len(self.run(f"delete {self._parked(ids)} returning seq", ids))

    def _parked(self, ids: Sequence[str]) -> str:
        return f"from {self.table} where error is not null and retry_at is null{self._among(ids)}"

    @staticmethod
    def _among(ids: Sequence[str]) -> str:
        return f" and cast(id as text) in ({', '.join('?' * len(ids))})" if ids else ""

    def unusable(self, reason: str) -> DownwindError:
        return DownwindError(
            f"{self.name} has no outbox {self.table} that Downwind can use ({reason}). "
            "Make it with `downwind outbox ddl`, or name yours with `--table`."
        )


def open_source(address: str, table: str, directory: Path, patience: float = 30) -> Source:
    """`patience` is the longest that a healthy relay keeps a claim."""
    source: Source
    if is_postgres(address):
        from downwind.emit.relay.postgres import Postgres

        source = Postgres(address, table, patience)
    elif found := re.fullmatch(r"sqlite(?:\+\w+)?:///([^?]*).*|((?!.*(?:://|password=)).+)", address):
        from downwind.emit.relay.sqlite import Sqlite

        source = Sqlite(directory / (found[1] or found[2] or ""), table)
    else:
        raise DownwindError("`--db` takes a postgresql:// URL, or a SQLite file as a path or as sqlite:///PATH.")
    try:
        source.check()
    except DownwindError:
        source.close()
        raise
    return source
