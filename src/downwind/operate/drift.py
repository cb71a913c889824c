"""Where code, contracts and a database's catalog disagree about a table."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from msgspec import Struct

from downwind.link.cataloged import Found, Tables
from downwind.model.assets import Asset
from downwind.model.formats.evidence import RUN_TIME, Catalog
from downwind.model.place import Place
from downwind.model.types import UNKNOWN, Type, sql_type
from downwind.operate.estate import Estate, is_lasting

Kind = Literal["table-missing", "column-missing", "column-extra", "type", "nullable"]


class Drift(Struct, frozen=True):
    kind: Kind
    asset: str
    field: str
    #: Which of the two differs from the database, and what each says.
    side: Literal["code", "contract"]
    stated: str
    found: str
    at: Place
    #: The catalog, and when it was read.
    source: str
    seen: datetime

    @property
    def breaks(self) -> bool:
        """A column that only the database has harms no reader."""
        return self.kind != "column-extra"


class _Stated(Struct, frozen=True):
    name: str
    type: Type
    #: None where that is not known.
    nullable: bool | None
    at: Place


def drift(estate: Estate) -> list[Drift]:
    tables = estate.graph.cataloged
    if not tables.catalogs:
        return []
    assets = [one for one in estate.graph.assets() if one.kind in ("table", "view") and is_lasting(one.id)]
    matches = {one.id: _matches(tables, one) for one in assets}
    # A catalog is a system's if it has most of that system's tables. Elsewhere, a missing table proves nothing.
    homes: dict[str, list[Catalog]] = {}
    for system in {one.system for one in assets}:
        own = [matches[one.id] for one in assets if one.system == system and _is_made(one)]
        homes[system] = [
            it for it in tables.catalogs if 2 * sum(any(c is it for c, _ in some) for some in own) >= len(own) > 0
        ]
    found: list[Drift] = []
    for asset in assets:
        some = [
            one for one in matches[asset.id] if not _is_made(asset) or any(one[0] is it for it in homes[asset.system])
        ]
        for one in some:
            found += _of_code(estate, asset, one)
        for catalog in homes[asset.system] if _is_made(asset) and not asset.built else ():
            if not any(one[0] is catalog for one in some) and _covers_schema(catalog, asset):
                found.append(
                    Drift(
                        "table-missing", asset.id, "", "code", "a table", "none", asset.at, catalog.source, catalog.at
                    )
                )
        matches[asset.id] = some
    for cover in estate.covers:
        # A contract's `required` is about values, which `test` judges.
        listed = [_Stated(it.column, it.type, None, cover.at(it.column)) for it in cover.object.properties]
        is_topic = cover.contract.is_topic(cover.object)
        for one in matches.get(cover.asset, [] if is_topic else tables.named(cover.object.asset_name)):
            found += _compared(cover.asset, "contract", listed, one, cover.at() if cover.contract.closed else None)
    return sorted(set(found), key=lambda one: (not one.breaks, one.asset, one.field, one.side, one.source))


def _is_made(asset: Asset) -> bool:
    """Its columns are spelt out in code, and are no copy's."""
    return asset.defined and not asset.unread and asset.at.repo != RUN_TIME and not asset.at.path.endswith(".toml")


def _covers_schema(catalog: Catalog, asset: Asset) -> bool:
    schema = asset.name.rpartition(".")[0].rpartition(".")[2].lower()
    return not catalog.schema or not catalog.has_schemas or schema in ("", catalog.schema.lower())


def _matches(tables: Tables, asset: Asset) -> list[Found]:
    return next(filter(None, map(tables.named, (*reversed(asset.aliases), asset.name))), [])


def _of_code(estate: Estate, asset: Asset, found: Found) -> Iterator[Drift]:
    if _is_made(asset):
        # The type of a computed column is only our guess.
        stated = [
            _Stated(one.name, UNKNOWN, None, one.at) if one.logic else _Stated(one.name, one.type, one.nullable, one.at)
            for one in asset.fields
            if one.origin == "code"
        ]
        return _compared(asset.id, "code", stated, found, None if asset.open else asset.at)
    reads = (one for one in estate.graph.edges_from(asset.id) if one.named and not one.guessed and one.origin == "code")
    named = {
        name: _Stated(name, UNKNOWN, None, one.at) for one in reads if (name := one.source.field.partition(".")[0])
    }
    named |= {one.name: _Stated(one.name, UNKNOWN, None, one.at) for one in asset.fields if one.origin == "declared"}
    return _compared(asset.id, "code", list(named.values()), found, None)


def _compared(
    asset: str, side: Literal["code", "contract"], stated: list[_Stated], found: Found, closed: Place | None
) -> Iterator[Drift]:
    """`closed` is the place that says that there are no other columns."""
    catalog, table = found

    def one(kind: Kind, field: str, ours: object, theirs: object, at: Place) -> Drift:
        return Drift(kind, asset, field, side, str(ours), str(theirs), at, catalog.source, catalog.at)

    columns = {
        name.lower(): (name, sql_type(spelt, catalog.dialect), nullable) for name, spelt, nullable in table.columns
    }
    for own in stated:
        if (column := columns.pop(own.name.lower(), None)) is None:
            yield one("column-missing", own.name, own.type if own.type.known else "a column", "none", own.at)
        elif _differs(own.type, column[1]):
            yield one("type", own.name, own.type, column[1], own.at)
        elif own.nullable not in (None, column[2]) and not all(it[2] for it in table.columns):
            words = {True: "nullable", False: "not null"}
            yield one("nullable", own.name, words[not column[2]], words[column[2]], own.at)
    if closed:
        yield from (one("column-extra", name, "none", kind, closed) for name, kind, _ in columns.values())


def _differs(stated: Type, found: Type) -> bool:
    """Engines keep a boolean as a small integer, and a UUID or JSON as text, so such pairs agree."""
    families = {stated.family, found.family}
    if "unknown" in families or any(families <= one for one in _ALIKE if len(families) > 1):
        return False
    if (
        stated.kind == found.kind
        and stated.kind in ("text", "decimal", "integer")
        and None not in (stated.size, found.size)
    ):
        is_logical = stated.text == "integer" and found.size != stated.size
        return (stated.size, stated.scale) != (found.size, found.scale) and not is_logical and found.size != 128
    return len(families) > 1 or {stated.kind, found.kind} == {"integer", "float"}


_ALIKE = (
    {"boolean", "number"}, {"uuid", "text"}, {"uuid", "binary"}, {"json", "text"}, {"json", "struct", "map", "array"},
    {"interval", "number"},
)  # fmt: skip
