"""The data at hand, and which of its tables holds each asset."""

from functools import cached_property
from pathlib import Path

from sqlglot import exp

from downwind.engines.connect import Connection, connect
from downwind.engines.paths import by_name
from downwind.link.graph import Graph
from downwind.link.results import Parts
from downwind.link.statements import Resolved
from downwind.metrics.printer import CannotRun, NoTable, Printer
from downwind.model.assets import asset_name

_DEEPEST = 12
_LISTING = """
    select table_schema, table_name from information_schema.tables
    where table_schema not in ('pg_catalog', 'information_schema')
"""
_MATERIALIZED = " union all select schemaname, matviewname from pg_matviews"


def physical(graph: Graph, asset_id: str) -> Parts:
    """An asset's name in its database, without the parts that only dbt's run would know."""
    asset = graph.asset(asset_id)
    name = asset.aliases[-1] if asset and asset.aliases else asset_name(asset_id)
    parts = name.rstrip("?").split(".")
    unknown = [index for index, part in enumerate(parts[:-1]) if "{" in part]
    return tuple(parts[max(unknown, default=-1) + 1 :])


def as_table(parts: Parts, *, quoted: bool | None = True) -> exp.Table:
    names = (exp.to_identifier(part, quoted=quoted) for part in reversed(parts))
    return exp.Table(**dict(zip(("this", "db", "catalog"), names, strict=False)))


class Data:
    def __init__(self, graph: Graph, connection: Connection, *, builds: bool = False) -> None:
        """If it `builds`, a model that the data lacks is computed from the tables before it."""
        self.graph = graph
        self.connection = connection
        self.builds = builds
        #: The tables that are known to hold an asset.
        self.given: dict[str, Parts] = {}
        from downwind.metrics.folder import Folder

        self._folder = connection if isinstance(connection, Folder) else None
        self.notes = self._folder.notes if self._folder else []
        listing = _LISTING + _MATERIALIZED * (connection.dialect == "postgres")
        self._tables: list[Parts] = (
            [("main", name) for name in self._folder.tables] if self._folder else connection.select(listing).rows
        )

    @cached_property
    def _names(self) -> set[Parts]:
        """A table that has the very name of one asset does not stand in for another."""
        return {tuple(part.lower() for part in physical(self.graph, one)[-2:]) for one in self.graph.asset_ids}

    def find(self, asset_id: str) -> Parts | None:
        """The table of the same schema and name, or else the only one of that name."""
        if asset_id in self.given:
            return self.given[asset_id]
        wanted = tuple(part.lower() for part in physical(self.graph, asset_id))
        # A file's name may hold a schema too.
        spelt = {table: tuple(".".join(table).lower().split(".")) for table in self._tables}
        named = [table for table, parts in spelt.items() if parts[-1] == wanted[-1]]
        found = [table for table in named if spelt[table][-2:] == wanted[-2:]]
        found = found or [table for table in named if spelt[table][-2:] not in self._names]
        if len(found) > 1:
            options = " or ".join(f"`{'.'.join(table)}`" for table in found[:4])
            raise CannotRun(f"`{asset_name(asset_id)}` could be {options}; set its `default_schema` under [[systems]]")
        return found[0] if found else None

    def relation(self, asset_id: str, path: tuple[str, ...] = ()) -> exp.Expr:
        asset = self.graph.asset(asset_id)
        is_stored = asset is None or asset.kind in ("table", "view")
        if is_stored and (found := self.find(asset_id)):
            if self._folder:
                self._folder.load(found[-1], asset.fields if asset else ())
            return as_table(found)
        can_build = self.builds and asset_id not in path and len(path) < _DEEPEST
        own = self.graph.statements(asset_id) if can_build else []
        if not (own and own[-1].defines):
            raise NoTable(physical(self.graph, asset_id)[-1])
        try:
            return self.printer(own[-1], (*path, asset_id)).query(own[-1].queries[0])
        except CannotRun as error:
            if path or not is_stored:
                raise
            raise NoTable(asset_name(asset_id), f", and to build it fails: {error}") from None

    def printer(self, statement: Resolved, path: tuple[str, ...] = ()) -> Printer:
        return Printer(statement.dialect, lambda table: self.relation(statement.tables.get(table.parts, ""), path))


def opened_data(location: str, directory: Path) -> Connection:
    """A postgresql:// URL, a DuckDB file, or a folder in which each file is a table."""
    path = directory / location
    if "://" in location or not (path.is_dir() or by_name(location) not in ("", "duckdb")):
        return connect(location if ":" in location and not path.exists() else str(path))
    from downwind.metrics.folder import Folder

    return Folder(location, str(directory))
