"""An outbox in PostgreSQL. Keys are hashed into lanes, and a relay locks its share of them for each batch."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from msgspec.structs import astuple

from downwind.emit.relay.rows import Among, Hold, Row
from downwind.emit.relay.source import OutboxTable, Unreachable
from downwind.model.errors import DownwindError
from downwind.store import postgres

if TYPE_CHECKING:
    from psycopg import Connection

#: Relays of every version must agree on this and on `_LANE`, or two could send one key.
LANES = 64
_LANE = f"(hashtext(coalesce(aggregateid, cast(id as text))) & {LANES - 1})"
# Each relay holds this lock, shared, so that they can count one another. The count only sizes the shares.
_PRESENT = LANES
_LETTERS = {"select": "r", "update": "w", "delete": "d"}
#: Those of a table that apply to us, each with its condition and whether that looks at the row.
_POLICIES = """
select cast(polcmd as text), polpermissive, pg_get_expr(polqual, polrelid), exists (
    select 1 from pg_depend where classid = cast('pg_policy' as regclass) and objid = pg_policy.oid
    and refobjid = polrelid and refobjsubid > 0)
from pg_policy where polrelid = cast(? as regclass) and polqual is not null
and exists (select 1 from unnest(polroles) as role
    where case when role = 0 then true else pg_has_role(role, 'usage') end)
"""


class Postgres(OutboxTable):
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

    def check(self, *, writes: bool) -> None:
        super().check(writes=writes)
        self._refuse_row_security(("select", "update", "delete") if writes else ("select",))
        if writes:
            self._refuse_read_only()
            self.run(f"update {self.table} set attempts = 0, error = null, retry_at = null where false")
            self.run(f"delete from {self.table} where false")

    def _refuse_read_only(self) -> None:
        if self.run("show transaction_read_only") == [("on",)]:
            raise Unreachable(
                f"{self.name} is read-only, so no event could be deleted once it is sent. "
                "Connect to the primary, as a role without `default_transaction_read_only`."
            )

    def _refuse_row_security(self, verbs: Sequence[str]) -> None:
        """A policy makes no error. The rows that it keeps from us are just not there, or not changed."""
        if self.run("select row_security_active(cast(? as text))", [self.table]) != [(True,)]:
            return
        policies = [
            (command, is_permissive, not by_row and self.run(f"select {test}") == [(True,)])
            for command, is_permissive, test, by_row in self.run(_POLICIES, [self.table])
        ]
        for verb in verbs:
            own = [(permissive, passes) for command, permissive, passes in policies if command in ("*", _LETTERS[verb])]
            if (True, True) not in own or (False, False) in own:
                [(role,)] = self.run("select quote_ident(current_user)")
                raise DownwindError(
                    f"{self.name}: row-level security may keep {role} from some rows of {self.table} in a `{verb}`. "
                    f"Run `create policy relay on {self.table} to {role} using (true)`, and exempt it from any "
                    "restrictive policy."
                )

    @contextmanager
    def claim(self, most: int, among: Among = "all") -> Iterator[list[Row]]:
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
            yield self.oldest(most, among, only) if lanes else []
            self.run("commit")
        except BaseException:
            self.close()
            raise

    def _count_relays(self) -> int:
        if self._lock_class is None:
            self._refuse_read_only()  # A new connection may have reached a standby.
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

    @contextmanager
    def changing(self, *, keep: bool) -> Iterator[None]:
        if not keep:
            self.run("savepoint rehearsal")
        yield
        if not keep:
            self.run("set constraints all immediate; rollback to savepoint rehearsal")

    def delete(self, seqs: Sequence[int]) -> list[Any]:
        listed = f"{{{','.join(map(str, seqs))}}}"
        return self.run(f"delete from {self.table} where seq = any(cast(? as bigint[])) returning seq", [listed])

    def mark(self, holds: Sequence[Hold]) -> list[Any]:
        # Each row is found by its key, however wrong the statistics are.
        return self.run(
            f"update {self.table} set (attempts, error, retry_at) = (select attempts + cast(tried as integer), "
            "case when tried then why else coalesce(error, why) end, clock_timestamp() + make_interval(secs => wait) "
            "from (select cast(hold ->> 3 as boolean) as tried, hold ->> 1 as why, cast(hold ->> 2 as float) as wait "
            "from (select cast(? as jsonb) -> cast(seq as text) as hold) as own) as stated) "
            "where seq = any(cast(? as bigint[])) returning seq",
            [json.dumps({hold.seq: astuple(hold) for hold in holds}), [hold.seq for hold in holds]],
        )

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = self._lock_class = None
