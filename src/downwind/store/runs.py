"""The history of `downwind test`: one run for each schema object that was tested. It holds no values of the data."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from downwind.store.database import Area, Store, stamp

RUNS = Area(
    "runs",
    (
        """create table runs (id {serial}, contract text not null, object text not null, at text not null,
                              ok bigint not null, body text not null);
           create index runs_by_object on runs (contract, object, at)""",
    ),
)

Clause = Literal["schema", "semantics", "service level"]
#: `warned`: it does not hold, and that never blocks. `blind`: it could not be checked.
Verdict = Literal["passed", "failed", "warned", "blind"]


class Outcome(Struct, frozen=True, omit_defaults=True):
    """What one check found. A check that a shadow contract or a waiver lets through has still `failed`."""

    #: The same from run to run, such as `required`, `format`, `latency` or a quality rule's id.
    check: str
    clause: Clause
    verdict: Verdict
    field: str = ""
    #: The rows that break it, and their share of all rows. None where it is not about rows.
    count: int | None = None
    rate: float | None = None
    #: The rule and message of its finding, or the reason for its blind spot.
    rule: str = ""
    message: str = ""
    #: Its line in the contract.
    line: int = 1
    waived: bool = False


class Run(Struct, frozen=True, kw_only=True):
    #: The contract's `id` and `version`, and the schema object's `name`.
    contract: str
    version: str
    object: str
    at: datetime
    rows: int
    outcomes: tuple[Outcome, ...] = ()
    #: The rows that break at least one check of single rows. Duplicates and late rows are not among them.
    bad_rows: int = 0
    #: The time of the newest row that is not in the future, by the `element` of a service level.
    newest: datetime | None = None
    #: The contract was not in shadow mode.
    blocking: bool = True
    #: The object's `physicalName`, or else its name.
    asset: str = ""
    #: Where the data was, without secrets, and the filter on it.
    source: str = ""
    filter: str = ""
    #: The contract's file.
    path: str = ""
    #: Given by the store.
    id: int = 0

    @property
    def failures(self) -> tuple[Outcome, ...]:
        return tuple(one for one in self.outcomes if one.verdict == "failed")

    @property
    def ok(self) -> bool:
        """No check failed, whether or not a failure would have blocked."""
        return not self.failures

    @property
    def violation_rate(self) -> float:
        """The share of rows that are known to break a check."""
        worst = max((one.rate or 0.0 for one in self.failures), default=0.0)
        return max(worst, self.bad_rows / self.rows if self.rows else 0.0)


def record(store: Store, run: Run) -> Run:
    """Returns it with its id."""
    with store.write(RUNS) as db:
        keep = "insert into runs (contract, object, at, ok, body) values (?, ?, ?, ?, ?) returning id"
        return replace(
            run, id=db.value(keep, run.contract, run.object, stamp(run.at), run.ok, json.encode(run).decode())
        )


def is_recorded(store: Store, run: Run) -> bool:
    """Whether the store has the same run, under any id."""
    sql = "select id, body from runs where contract = ? and object = ? and at = ?"
    return any(replace(one, id=run.id) == run for one in _runs(store, sql, run.contract, run.object, stamp(run.at)))


def history(
    store: Store,
    contract: str | None = None,
    object: str | None = None,
    *,
    since: datetime | None = None,
    ok: bool | None = None,
    limit: int | None = None,
) -> list[Run]:
    """Newest first. The last good run is `ok=True, limit=1`."""
    wanted = {"contract = ?": contract, "object = ?": object, "at >= ?": since and stamp(since), "ok = ?": ok}
    given = {test: value for test, value in wanted.items() if value is not None}
    where = " where " + " and ".join(given) if given else ""
    most = "" if limit is None else f" limit {int(limit)}"
    return _runs(store, f"select id, body from runs{where} order by at desc, id desc{most}", *given.values())


def latest(store: Store) -> list[Run]:
    """The newest run of each schema object, by contract and object."""
    newest = """select (select id from runs where contract = tested.contract and object = tested.object
                        order by at desc, id desc limit 1)
                from (select distinct contract, object from runs) as tested"""
    found = _runs(store, f"select id, body from runs where id in ({newest})")
    return sorted(found, key=lambda run: (run.contract, run.object))


def _runs(store: Store, sql: str, *values: object) -> list[Run]:
    with store.read(RUNS) as db:
        return [replace(json.decode(body, type=Run), id=id) for id, body in db.rows(sql, *values)]
