"""Incidents, with the decisions that were taken in them."""

from datetime import date, datetime

from msgspec import Struct, json
from msgspec.structs import replace

from downwind.store.database import Area, Store

INCIDENTS = Area(
    "incidents",
    ("create table incidents (id {serial}, asset text not null, is_open bigint not null, body text not null)",),
)


class Decision(Struct, frozen=True):
    text: str
    by: str
    at: datetime
    #: When to look at it again. Without one, it ends with its incident.
    review: date | None = None


class Incident(Struct, frozen=True, kw_only=True):
    asset: str
    field: str = ""
    opened_at: datetime
    owner: str
    review: date
    summary: str = ""
    evidence: tuple[str, ...] = ()
    #: Nothing downstream should be trusted while it is open.
    unsafe: bool = False
    #: The id of the last test run before it was opened.
    after_run: int = 0
    decisions: tuple[Decision, ...] = ()
    closed_at: datetime | None = None
    closed_by: str = ""
    #: The passing test, or the reason that was stated.
    closing: str = ""
    #: Given by the store.
    id: int = 0


def save(store: Store, incident: Incident) -> Incident:
    """Returns it with its id."""
    values = incident.asset, incident.closed_at is None, json.encode(incident).decode()
    with store.write(INCIDENTS) as db:
        if incident.id:
            db.run("update incidents set asset = ?, is_open = ?, body = ? where id = ?", *values, incident.id)
            return incident
        keep = "insert into incidents (asset, is_open, body) values (?, ?, ?) returning id"
        return replace(incident, id=db.value(keep, *values))


def incidents(store: Store, *, only_open: bool = False) -> list[Incident]:
    """Oldest first."""
    with store.read(INCIDENTS) as db:
        rows = db.rows("select id, body from incidents where is_open >= ? order by id", only_open)
    return [replace(json.decode(body, type=Incident), id=id) for id, body in rows]
