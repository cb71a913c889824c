"""Gives a table that no code defines the columns that its database has."""

from collections.abc import Sequence

from msgspec.structs import replace

from downwind.model.assets import Asset, Field
from downwind.model.formats.evidence import Catalog, SeenTable
from downwind.model.types import sql_type

Found = tuple[Catalog, SeenTable]


class Tables:
    """The tables of all catalogs, by name."""

    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.catalogs = catalogs
        self._by_name: dict[str, list[Found]] = {}
        for catalog in catalogs:
            for table in catalog.tables:
                self._by_name.setdefault(table.name.lower(), []).append((catalog, table))

    def named(self, name: str) -> list[Found]:
        """At most one from each catalog. A bare name must be of only one table there, or in a default schema."""
        *above, word = name.lower().split(".")
        schema = above[-1] if above and "{" not in above[-1] else ""
        by_source: dict[str, list[Found]] = {}
        for catalog, table in self._by_name.get(word, ()):
            if schema in ("", table.schema.lower()) or (schema == "public" and not catalog.has_schemas):
                by_source.setdefault(catalog.source, []).append((catalog, table))
        fitting = (
            [it for it in some if not some[1:] or it[1].schema.lower() in ("public", "main", "dbo")]
            for some in by_source.values()
        )
        return [some[0] for some in fitting if len(some) == 1]

    def only(self, name: str) -> Found | None:
        """None where databases disagree about it."""
        found = self.named(name)
        return found[0] if len({tuple(it[0].lower() for it in table.columns) for _, table in found}) == 1 else None


def with_columns(asset: Asset, dialect: str, table: SeenTable) -> Asset:
    """It stays open, since a column may have been added after the catalog was read."""
    stated = {one.name.lower(): one for one in asset.fields}
    fields = []
    for name, spelt, nullable in table.columns:
        name = name.lower() if dialect == "snowflake" and name.isupper() else name
        own = stated.pop(name.lower(), None) or Field(name, asset.at, origin="runtime", has_default=True)
        fields.append(replace(own, type=sql_type(spelt, dialect), nullable=nullable and own.nullable))
    return replace(asset, fields=(*fields, *stated.values()))
