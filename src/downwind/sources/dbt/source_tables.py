"""A dbt project's sources: their names in the warehouse, and assets for those that nothing else defines."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import DOCUMENTED, Asker, plain
from downwind.link.linker import Linking
from downwind.link.plan import Plan
from downwind.link.results import Linked, Parts
from downwind.link.units import Unit
from downwind.model.assets import Asset
from downwind.model.dialects import DIALECTS, Dialect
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


class Declared(Struct, array_like=True):
    """A source as the asset that it is if nothing else defines it."""

    asker: Asker
    relation: Parts
    dialect: str
    asset: Asset
    table: Patch


def declared(side: Side, tables: list[SourceTable], dialect: Dialect) -> list[Declared]:
    found = []
    for one in tables:
        asker, relation = Asker(one.package.system, one.path, is_source=True), one.relation
        asset = Asset(
            f"{asker.system}:{'.'.join(relation[-2:])}",
            "table",
            side.place(one.path, one.table.line),
            open=True,
            owners=owners_of(mapping(one.config.get("meta")).get("owner")),
            defined=False,
            aliases=(f"{one.source}.{one.table.name}", ".".join(relation)),
        )
        found.append(Declared(asker, relation, dialect.name, asset, one.table))
    return found


def plan_undefined(plan: Plan, tables: list[Declared]) -> None:
    files: dict[Asker, list[Declared]] = {}
    for one in tables:
        if all(
            claim.rank == DOCUMENTED for group in plan.catalog.likeliest(one.relation, one.asker) for claim in group
        ):
            files.setdefault(one.asker, []).append(one)
    for asker, own in files.items():
        unit = plan.add(Unit.of(asker, _link, own))
        for one in own:
            by_default = one.relation[-2] == DIALECTS[one.dialect].default_schema
            plan.claim(unit, one.asset.id, one.relation, DOCUMENTED, in_default_schema=by_default)


def _link(_linking: Linking, tables: list[Declared]) -> Linked:
    from downwind.sources.dbt.linking import documented_fields

    fields = (documented_fields(documented(one.table), one.asset.at, DIALECTS[one.dialect]) for one in tables)
    return Linked([replace(one.asset, fields=own) for one, own in zip(tables, fields, strict=True)])
