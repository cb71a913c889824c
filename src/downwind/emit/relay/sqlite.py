"""An outbox in SQLite. Relays take turns, and none holds the application's write lock while it sends."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from downwind.emit.relay.rows import Among, Hold, Row
from downwind.emit.relay.source import OutboxTable, Unreachable
from downwind.model.errors import DownwindError

_STAMP = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now'{})"
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PROTOCOL")


class Sqlite(OutboxTable):
    now = _STAMP.format("")
    time = "created_at"
    age = "(julianday('now') - julianday(created_at)) * 86400"

    def __init__(self, path: Path, table: str) -> None:
        super().__init__(table)
        if not path.is_file():
            raise DownwindError(f"There is no SQLite file {path}. Give its path, or a postgresql:// URL.")
        self.name, self._path = str(path), path.resolve()
        self._connection: sqlite3.Connection | None = None

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            if self._connection is None:
                address = f"{self._path.as_uri()}?mode=rw"
                self._connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
            try:
                return self._connection.execute(sql, values).fetchall()
            except sqlite3.OperationalError as error:
                if not str(error).startswith("Could not decode"):
                    raise
                # Another program wrote text that is not UTF-8. The relay parks that row.
                self._connection.text_factory = lambda data: data.decode(errors="surrogateescape")
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            self.close()
            if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
                raise Unreachable(f"{self.name} cannot be used at present: {error}.") from None
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
                raise DownwindError(
                    f"{self.name} is read-only, so no event could be deleted once it is sent. Let the relay write it."
                ) from None
            raise self.unusable(str(error)) from None

    @contextmanager
    def claim(self, most: int, among: Among = "all") -> Iterator[list[Row]]:
        # An empty database beside the real one is a lock that works on every system, and ends with its process.
        lock = f"{self._path}-relay"
        try:
            with closing(sqlite3.connect(lock, timeout=0, isolation_level=None)) as turn:
                turn.execute("pragma journal_mode = off")
                turn.execute("begin exclusive")
                yield self.oldest(most, among)
        except sqlite3.Error as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise DownwindError(
                    f"The lock file {lock} cannot be used: {error}. Let the relay write there."
                ) from None
            yield []

    @contextmanager
    def changing(self, *, keep: bool) -> Iterator[None]:
        self.run("begin immediate")
        try:
            yield
        except BaseException:
            self.close()
            raise
        self.run("commit" if keep else "rollback")

    def delete(self, seqs: Sequence[int]) -> list[Any]:
        listed = str(list(seqs))
        return self.run(
            f"delete from {self.table} where seq in (select value from json_each(?)) returning seq", [listed]
        )

    def mark(self, holds: Sequence[Hold]) -> list[Any]:
        change = (
            f"update {self.table} set attempts = attempts + ?, error = coalesce(?, error, ?), "
            f"retry_at = {_STAMP.format(', ?')} where seq = ? returning seq"
        )
        later = (None if hold.seconds is None else f"+{hold.seconds:.3f} seconds" for hold in holds)
        values = (
            [hold.was_tried, hold.error if hold.was_tried else None, hold.error, when, hold.seq]
            for hold, when in zip(holds, later, strict=True)
        )
        return [row for one in values for row in self.run(change, one)]

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None
