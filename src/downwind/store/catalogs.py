"""The tables and columns that each database was last seen to have."""

from msgspec import json

from downwind.model.formats.evidence import Catalog
from downwind.store.database import Area, Store

CATALOGS = Area("catalogs", ("create table catalogs (source text primary key, body text not null)",))


def keep(store: Store, catalog: Catalog) -> None:
    """It takes the place of the last one from the same source."""
    with store.write(CATALOGS) as db:
        sql = "insert into catalogs values (?, ?) on conflict (source) do update set body = excluded.body"
        db.run(sql, catalog.source, json.encode(catalog).decode())


def catalogs(store: Store) -> list[Catalog]:
    """Newest first. Reading makes no table, since the role of a check may only be able to read."""
    with store.read() as db:
        if not db.value("select version from versions where area = ?", CATALOGS.name):
            return []
    with store.read(CATALOGS) as db:
        found = [json.decode(body, type=Catalog) for (body,) in db.rows("select body from catalogs order by source")]
    return sorted(found, key=lambda one: one.at, reverse=True)
