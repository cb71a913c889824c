"""An outbox in PostgreSQL. Keys are hashed into lanes, and a relay locks its share of them for each batch."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from downwind.emit.relay.rows import Hold, Row
from downwind.emit.relay.source import Source, Unreachable
from downwind.model.errors import DownwindError
from downwind.store import postgres

if TYPE_CHECKING:
    from psycopg import Connection

#: Relays of every version must agree on this and on `_LANE`, or two could send one key.
LANES = 64
_LANE = f"(hashtext(coalesce(aggregateid, cast(id as text))) & {LANES - 1})"
# Each relay holds this lock, shared, so that they can count one another. The count only sizes the shares.
_PRESENT = LANES


class Postgres(Source):
    now = "now()"
    time = """to_char(created_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')"""
    age = "extract(epoch from now() - created_at)"

    def __init__(self, address: str, table: str, patience: float) -> None:
        super().__init__(table)
        self.name, self._address, self._patience = postgres.redacted(address), address, patience
        self._connection: Connection[Any] | None = postgres.connect(address)
        self._lock_class: int | None = None
        self._relays, self._counted, self._next_lane = 1, 0.0, 0

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        import psycopg

        try:
            self._connection = self._connection or postgres.connect(self._address)
            cursor = self._connection.execute(sql.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.description else []
        except DownwindError as error:
            raise Unreachable(str(error)) from None
        except psycopg.Error as error:
            reason = postgres.reason(error, self._address)
            lost = self._connection is None or self._connection.closed
            self.close()
            # After a failover, the old primary may answer for a while as a standby.
            if lost or isinstance(error, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction):
                raise Unreachable(f"{self.name} cannot be used at present: {reason}.") from None
            if isinstance(error, psycopg.errors.InsufficientPrivilege):
                raise DownwindError(f"{self.name}: {reason}. Grant select, update and delete on the outbox.") from None
            raise self.unusable(reason) from None

    @contextmanager
    def claim(self, most: int) -> Iterator[list[Row]]:
        share = -(-LANES // self._count_relays())
        order = ",".join(str((self._next_lane + step) % LANES) for step in range(LANES))
        # The server ends the claim of a relay that hangs. A queue's statistics are always stale, so the plan is fixed.
        self.run(
            "begin isolation level read committed; "
            f"set local idle_in_transaction_session_timeout = {int(self._patience * 1000)}; "
            "set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off; "
            "set local work_mem = '64MB'"
        )
        try:
            # Lanes are locked in a statement of their own. Rows read in the same one would be as they were before the
            # lock, and a lane could come free half-way through the scan, after its first rows were passed over.
            locked = self.run(
                f"select lane from unnest(array[{order}]) as lane "
                f"where pg_try_advisory_xact_lock({self._lock_class}, lane) limit {share}"
            )
            lanes = [lane for (lane,) in locked]
            self._next_lane = lanes[-1] + 1 if lanes else 0
            only = "true" if len(lanes) == LANES else f"{_LANE} in ({','.join(map(str, lanes))})"
            yield self.oldest(most, only) if lanes else []
            self.run("commit")
        except BaseException:
            self.close()
            raise

    def _count_relays(self) -> int:
        if self._lock_class is None:
            [(self._lock_class,)] = self.run("select cast(cast(cast(? as regclass) as oid) as integer)", [self.table])
            self.run(f"select pg_advisory_lock_shared({self._lock_class}, {_PRESENT})")
            self._counted = 0.0
        if time.monotonic() - self._counted > 0.5:
            [(self._relays,)] = self.run(
                f"select count(*) from pg_locks where locktype = 'advisory' and objid = {_PRESENT} and objsubid = 2 "
                f"and cast(classid as integer) = {self._lock_class} "
                "and database = (select oid from pg_database where datname = current_database())"
            )
            self._counted = time.monotonic()
        return max(self._relays, 1)

    def settle(self, delivered: Sequence[int], holds: Sequence[Hold]) -> None:
        if delivered:
            listed = f"{{{','.join(map(str, delivered))}}}"
            self.run(f"delete from {self.table} where seq = any(cast(? as bigint[]))", [listed])
        for hold in holds:
            self.run(
                f"update {self.table} set attempts = attempts + 1, error = ?, "
                "retry_at = clock_timestamp() + make_interval(secs => ?) where seq = ?",
                [hold.error, hold.seconds, hold.seq],
            )

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = self._lock_class = None
