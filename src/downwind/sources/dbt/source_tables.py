"""A dbt project's sources: their names in the warehouse, and assets for those that nothing else defines."""

from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import DOCUMENTED, Asker, plain
from downwind.link.linker import Linking, Unit
from downwind.link.results import Linked, Parts
from downwind.model.assets import Asset
from downwind.model.dialects import Dialect
from downwind.model.memo import digest
from downwind.model.query import HOLE
from downwind.model.settings import is_true, mapping, merged, owners_of
from downwind.sources.dbt.packages import Package
from downwind.sources.dbt.reading.project import Project
from downwind.sources.dbt.reading.properties import Patch, Properties, documented
from downwind.sources.dbt.reading.settings import configured
from downwind.sources.dbt.target import rendered
from downwind.sources.side import Side


class SourceTable(Struct):
    package: Package
    path: str
    source: str
    table: Patch
    config: dict[str, Any]
    relation: Parts


def source_tables(
    side: Side, project: Project, root: Package, package: Package, files: dict[str, Properties]
) -> list[SourceTable]:
    """Those that are enabled. The root project's settings for a package outrank its own."""
    found = []
    for path, source in ((path, source) for path, properties in files.items() for source in properties.sources):
        configs = []
        for table in source.tables:
            fqn = package.fqn(path, source.name, table.name)
            own, forced = (configured(one.settings.configs.get("source", {}), fqn) for one in (package, root))
            config = merged(merged(merged(own, source.config), table.config), {} if package is root else forced)
            configs.append(config | {"source": source.name, "name": table.name})
        for table, config in zip(source.tables, rendered(side, project, configs), strict=True):
            name, table = str(config["source"]), replace(table, name=str(config["name"]))
            database = str(config.get("database") or config.get("project") or HOLE)
            schema = config.get("schema") or config.get("dataset") or name
            parts = (database, schema, config.get("alias") or table.name)[HOLE in database :]
            relation = plain(tuple(str(part).strip('`" ').lower() for part in parts))
            if is_true(config.get("enabled", True)):
                found.append(SourceTable(package, path, name, table, config, relation))
    return found


def plan_undefined(side: Side, tables: list[SourceTable], dialect: Dialect) -> None:
    plan = side.plan
    files: dict[Asker, list[tuple[Asset, Patch, Parts]]] = {}
    for one in tables:
        asker, relation = Asker(one.package.system, one.path, is_source=True), one.relation
        if all(claim.rank == DOCUMENTED for group in plan.catalog.likeliest(relation, asker) for claim in group):
            asset = Asset(
                f"{asker.system}:{'.'.join(relation[-2:])}",
                "table",
                side.place(one.path, one.table.line),
                open=True,
                owners=owners_of(mapping(one.config.get("meta")).get("owner")),
                defined=False,
                aliases=(f"{one.source}.{one.table.name}", ".".join(relation)),
            )
            files.setdefault(asker, []).append((asset, one.table, relation))
    for asker, own in files.items():
        unit = plan.add(Unit(digest("sources", dialect.name, own), asker, partial(_link, own, dialect)))
        for asset, _, relation in own:
            plan.claim(unit, asset.id, relation, DOCUMENTED, in_default_schema=relation[-2] == dialect.default_schema)


def _link(tables: list[tuple[Asset, Patch, Parts]], dialect: Dialect, _linking: Linking) -> Linked:
    from downwind.sources.dbt.linking import documented_fields

    return Linked(
        [replace(asset, fields=documented_fields(documented(table), asset.at, dialect)) for asset, table, _ in tables]
    )
