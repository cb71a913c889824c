"""The outbox as a relay and an operator see it. What differs between databases is in `postgres` and `sqlite`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.emit.relay.rows import Among, Hold, Row
from downwind.emit.table import quoted
from downwind.model.errors import DownwindError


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


class OutboxTable(ABC):
    #: For people, with no secret in it.
    name: str
    #: SQL for the present moment as the table holds one, for a row's time as text, and for its age in seconds.
    now: str
    time: str
    age: str

    def __init__(self, table: str) -> None:
        self.table = quoted(table)
        self._has_rehearsed = False

    @abstractmethod
    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """The rows of one statement, whose parameters are written `?`. It connects if it has to."""

    @abstractmethod
    def claim(self, most: int, among: Among = "all") -> AbstractContextManager[list[Row]]:
        """The oldest rows that may go, of keys that no other relay sends until the block ends."""

    @abstractmethod
    def changing(self, *, keep: bool) -> AbstractContextManager[None]:
        """Inside `claim`: statements that are kept together, or all undone."""

    @abstractmethod
    def delete(self, seqs: Sequence[int]) -> list[Any]:
        """Returns a row for each that went."""

    @abstractmethod
    def mark(self, holds: Sequence[Hold]) -> list[Any]:
        """Returns a row with the `seq` of each that was marked."""

    @abstractmethod
    def close(self) -> None: ...

    def settle(self, delivered: Sequence[int], holds: Sequence[Hold], *, keep: bool = True) -> None:
        """Inside `claim`: delete what has arrived, and mark what has failed."""
        if not delivered and not holds:
            return
        with self.changing(keep=keep):
            if holds and len(marked := self.mark(holds)) < len(holds):
                self._refuse_if_there({hold.seq for hold in holds} - {seq for (seq,) in marked}, "update")
            if delivered and len(self.delete(delivered)) < len(delivered):
                self._refuse_if_there(delivered, "delete")

    def rehearse(self, rows: Sequence[Row]) -> None:
        """Settles the first batch and undoes that, so that nothing is sent which would be sent for ever."""
        if not self._has_rehearsed:
            self.settle([row.seq for row in rows], [Hold(rows[0].seq, "", 0)], keep=False)
            self._has_rehearsed = True

    def _refuse_if_there(self, seqs: Collection[int], verb: str) -> None:
        """A row that someone else has deleted meanwhile is no fault."""
        if self.run(f"select 1 from {self.table} where seq in ({','.join(map(str, seqs))}) limit 1"):
            raise DownwindError(
                f"{self.name}: rows of {self.table} are unchanged after a `{verb}`, so they would be sent for ever. "
                "Take away the trigger, rule or row policy that keeps them."
            )

    def oldest(self, most: int, among: Among, only: str = "true") -> list[Row]:
        """Whole keys are left out or taken in, so each key begins at its oldest row."""
        start, wanted = "", f"{only} and {self._free('true' if among == 'fresh' else f'retry_at > {self.now}')}"
        if among == "retries":
            # Those that have been due for longest, so that each has its turn however many there are.
            start = (
                f"with due as (select seq as own, aggregateid as its_key from {self.table} "
                f"where error is not null and {wanted} order by retry_at limit {most}) "
            )
            wanted = "(seq in (select own from due) or aggregateid in (select its_key from due))"
        # Never from a cursor: a row that commits late has a lower `seq` than rows that are long gone.
        found = self.run(f"{start}select {self._columns} from {self.table} where {wanted} order by seq limit {most}")
        return [Row(*one) for one in found]

    @property
    def _columns(self) -> str:
        return (
            "seq, cast(id as text), aggregatetype, aggregateid, version, cast(payload as text), "
            f"cast(headers as text), {self.time}, format, attempts"
        )

    def _free(self, waits: str) -> str:
        """Rows of keys that have no parked row, and no failed one that `waits`."""
        holds = f"error is not null and (retry_at is null or {waits})"
        keys = f"select aggregateid from {self.table} where {holds} and aggregateid is not null"
        return f"not ({holds}) and (aggregateid is null or aggregateid not in ({keys}))"

    def check(self, *, writes: bool) -> None:
        """Raises DownwindError unless every row can be seen, and if it `writes`, changed and deleted."""
        self.run(f"select {self._columns}, error, retry_at from {self.table} limit 0")

    def has_work(self) -> bool:
        """Whether any row will go without a person's help."""
        return bool(self.run(f"select 1 from {self.table} where {self._free('false')} limit 1"))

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
