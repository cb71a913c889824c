"""The alerts that are firing, or that have yet to be delivered, for each route."""

from datetime import datetime

from msgspec import Struct, json

from downwind.store.database import Area, Store

ALERTS = Area("alerts", ("create table alerts (id text primary key, repo text not null, body text not null)",))


class Alert(Struct, frozen=True, kw_only=True):
    #: The same for the alert and its resolution, and another for the next time that the asset fails.
    key: str
    asset: str
    state: str
    summary: str
    details: tuple[str, ...]
    owners: tuple[str, ...]
    affected: tuple[str, ...]
    contract: str
    tier: int
    since: datetime
    resolved_at: datetime | None = None


class Delivery(Struct, frozen=True, kw_only=True):
    alert: Alert
    #: A digest of the route as the config writes it.
    route: str
    #: When the route was last told that it fires.
    sent_at: datetime | None = None
    #: Some process is sending it, or has died doing so. Seconds since 1970, by the real clock.
    held_until: float = 0

    @property
    def id(self) -> str:
        return f"{self.alert.key} {self.route}"


def deliveries(store: Store, repo: str) -> list[Delivery]:
    with store.read(ALERTS) as db:
        found = [
            json.decode(body, type=Delivery) for (body,) in db.rows("select body from alerts where repo = ?", repo)
        ]
    return sorted(found, key=lambda one: (one.alert.since, one.id))


def keep(store: Store, repo: str, one: Delivery) -> None:
    with store.write(ALERTS) as db:
        sql = "insert into alerts values (?, ?, ?) on conflict (id) do update set body = excluded.body"
        db.run(sql, one.id, repo, json.encode(one).decode())


def forget(store: Store, one: Delivery) -> None:
    with store.write(ALERTS) as db:
        db.run("delete from alerts where id = ?", one.id)
