"""Plans the units of a side's dbt projects."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from downwind.graph.catalog import DOCUMENTED, MODELLED, Asker, plain
from downwind.graph.link import Linking, Meaning, Unit
from downwind.graph.results import Linked, Parts
from downwind.model.assets import Asset, Field
from downwind.model.dialects import DIALECTS
from downwind.model.memo import Question, decode, digest, encode
from downwind.model.place import BlindSpot, Place
from downwind.model.query import HOLE
from downwind.model.text import decode as decode_text
from downwind.model.types import sql_type
from downwind.readers.dbt import names
from downwind.readers.dbt.project import Body, Outline, Project
from downwind.readers.dbt.properties import Exposure, Patch, documented, owners_of
from downwind.readers.dbt.settings import configured, is_true, mapping, merged
from downwind.workspace.dbt_nodes import Entry, Renderer, list_nodes
from downwind.workspace.dbt_packages import Installation, Package, installations, macros_of, properties_of, under
from downwind.workspace.dbt_target import CompiledSql, rendered, settle_target
from downwind.workspace.side import Side
from downwind.workspace.tree import Unavailable

_VIEWS = ("view", "ephemeral", "materialized_view")


def plan_dbt(side: Side) -> tuple[set[str], Callable[[], None]]:
    """Returns the files that are dbt's, and the step that plans its sources.

    That step comes after all other planning, because a source that something else defines is that asset.
    """
    planners = [_Planner(side, installation) for installation in installations(side)]
    for planner in planners:
        planner.plan_nodes()

    def plan_sources() -> None:
        for planner in planners:
            planner.plan_sources()

    return {path for planner in planners for path in planner.files()}, plan_sources


class _Planner:
    def __init__(self, side: Side, installation: Installation) -> None:
        self.side = side
        self.installation = installation
        self.packages = installation.packages
        self.root = root = self.packages[0]
        given = side.config.dbt
        variables = {package.name: package.settings.vars for package in self.packages}
        self.project = Project(root.name, "postgres", {}, variables, given.vars, given.env, root.settings.dispatch)
        settle_target(side, root, self.project)
        self.project.macros = {package.name: macros_of(side, package) for package in self.packages}
        self.dialect = DIALECTS[self.project.dialect]
        self.properties = {package.name: properties_of(side, package) for package in self.packages}
        self.groups = {
            name: owners
            for files in self.properties.values()
            for one in files.values()
            for name, owners in one.groups.items()
        }
        entries = [
            entry
            for package in self.packages
            for entry in list_nodes(side, root, package, self.properties[package.name])
        ]
        self.renderer = Renderer(side, self.project, CompiledSql(root, self.project), entries)
        self.nodes: list[tuple[Entry, Outline]] = []
        #: The packages that have a model of each name, and what each source is called in the warehouse.
        self.models: dict[str, list[str]] = {}
        self.sources: dict[Parts, Parts] = {}
        self.ids: set[str] = set()

    def files(self) -> list[str]:
        kinds = ("model", "seed", "snapshot", "analysis", "macro", "test")
        own = [path for package in self.packages for path, _ in package.files(*kinds)]
        built = (self.root.settings.target_path, self.root.settings.packages_path)
        return own + [path for folder in built for path in under(self.side.tree, f"{self.root.folder}{folder}/")]

    def meaning(self, package: str, parts: Parts) -> Meaning | None:
        schema, name = parts[0], parts[-1]
        if len(parts) != 2 or not schema.startswith("dbt__"):
            return None
        if schema.startswith(names.SOURCE):
            if physical := self.sources.get(parts):
                return Meaning(physical, ".".join(physical[-2:]), is_source=True)
            return Meaning((), f"{schema.removeprefix(names.SOURCE)}.{name}", required=not self.installation.incomplete)
        wanted, having = schema.removeprefix(names.REF), self.models.get(name, [])
        owner = wanted or next((one for one in (package, names.word(self.root.name), *having) if one in having), "")
        ours = any(names.word(one.name) == wanted for one in self.packages)
        return Meaning((f"ref {owner} {name}",), name, required=ours if wanted else not self.installation.incomplete)

    def plan_nodes(self) -> None:
        for entry, outline in self.renderer.outlines():
            if outline.enabled:
                self.nodes.append((entry, outline))
                self._plan_node(entry, outline)
            else:
                self.side.plan.skip("disabled dbt models")
                if outline.switched:
                    self.side.plan.dormant.append(self.side.place(entry.path))
        for package in self.packages:
            for path, properties in self.properties[package.name].items():
                for exposure in properties.exposures:
                    self._plan_exposure(package, path, exposure)

    def _id(self, package: Package, name: str, kind: str) -> str:
        asset_id = f"{package.system}:{name}"
        if asset_id in self.ids:
            asset_id = f"{asset_id} ({kind})"
        self.ids.add(asset_id)
        return asset_id

    def _unit(self, package: Package, path: str, key: str, link: Callable[[Linking], Linked]) -> int:
        meaning = partial(self.meaning, names.word(package.name))
        schemas = (self.dialect.default_schema,) if self.dialect.default_schema else ()
        return self.side.plan.add(Unit(key, Asker(package.system, path, schemas), link, meaning, self._answer))

    def _owners(self, config: dict[str, Any]) -> tuple[str, ...]:
        meta = mapping(config.get("meta"))
        return (*self.groups.get(str(config.get("group")), ()), *owners_of(meta.get("owner") or meta.get("owners")))

    def _plan_node(self, entry: Entry, outline: Outline) -> None:
        node, config, package = entry.node, outline.config, entry.package
        materialized = config.get("materialized", "view" if node.kind == "model" else "table")
        kind = "query" if node.kind == "analysis" else "view" if materialized in _VIEWS else "table"
        stored = kind != "query" and materialized != "ephemeral"
        relation = plain(outline.relation)
        aliases = (".".join(relation),) if stored else ()
        asset = Asset(
            self._id(package, node.name, node.package),
            kind,
            self.side.place(entry.path, entry.line),
            owners=self._owners(config),
            aliases=aliases,
        )
        if node.kind == "seed":
            link, content = partial(self._link_seed, entry, asset, config), self._seed_digest(entry)
        else:
            link, content = partial(self._link_model, entry, asset, outline), outline.body.decode()
        unit = self._unit(package, entry.path, digest(entry.key, content, asset, config, entry.described_in), link)
        if kind == "query":
            return
        latest = [node.patch.model] if node.patch and node.patch.latest else []
        for name in map(names.word, (node.name, *latest)):
            self.models.setdefault(name, []).append(names.word(package.name))
            self.side.plan.claim(unit, asset.id, (f"ref {names.word(package.name)} {name}",), MODELLED)
        if stored:
            self.side.plan.claim(unit, asset.id, relation, MODELLED)

    def _link_model(self, entry: Entry, asset: Asset, outline: Outline, linking: Linking) -> Linked:
        from msgspec.structs import replace

        from downwind.graph.dbt import Model, documented_fields, link_model

        body = (
            self._late_body(entry, outline, linking)
            if outline.late
            else self.side.memo.load(outline.body.decode(), Body)
        )
        if mapping(outline.config.get("contract")).get("enforced"):
            promised = documented_fields(
                documented(entry.node.patch), self.side.place(entry.described_in), self.dialect
            )
            asset = replace(asset, promised=promised)
        return link_model(linking, Model(asset, self.dialect, body, outline.config, entry.node.kind == "snapshot"))

    def _late_body(self, entry: Entry, outline: Outline, linking: Linking) -> Body:
        from downwind.readers.dbt.render import late_body

        def compiled() -> str | None:
            linking.ask(("compiled", entry.path))
            return self.renderer.compiled.find(entry.package, entry.path)

        world = _World(linking, self.side.place(entry.path), self)
        body, asked = late_body(self.project, entry.node, entry.source(), outline.config, world, compiled)
        for question in asked:
            linking.ask(question)
        return body

    def _answer(self, question: Question) -> str:
        if question == ("tables",):
            return self._tables_digest
        return self._graph_digest if question == ("graph",) else self.renderer.answer(question)

    @cached_property
    def tables(self) -> list[Parts]:
        made = (outline.relation for _, outline in self.nodes if outline.config.get("materialized") != "ephemeral")
        return sorted({*made, *(relation for *_, relation in self._source_tables)})

    @cached_property
    def _tables_digest(self) -> str:
        return digest(self.tables)

    @cached_property
    def _graph_digest(self) -> str:
        return digest(self.graph)

    @cached_property
    def graph(self) -> bytes:
        """dbt's `graph`, encoded, so that each template gets a copy of its own."""
        ids = {
            names.word(entry.node.name): f"{entry.node.kind}.{entry.node.package}.{entry.node.name}"
            for entry, _ in self.nodes
        }
        nodes = {}
        for entry, outline in self.nodes:
            node, (*database, schema, alias) = entry.node, outline.relation
            needs = [
                ids[use.parts[1]] for use in outline.uses if use.parts[0].startswith(names.REF) and use.parts[1] in ids
            ]
            columns = {
                c.name: {
                    "name": c.name,
                    "data_type": c.data_type or None,
                    "meta": c.meta,
                    "tags": c.tags,
                    "config": {"meta": c.meta},
                }
                for c in documented(node.patch)
            }
            config: dict[str, Any] = {"meta": {}, "tags": []} | outline.config
            unique_id = f"{node.kind}.{node.package}.{node.name}"
            nodes[unique_id] = {
                "unique_id": unique_id, "name": node.name, "resource_type": node.kind, "package_name": node.package,
                "database": "".join(database) or None, "schema": schema, "alias": alias, "config": config,
                "tags": config["tags"], "meta": config["meta"], "columns": columns, "depends_on": {"nodes": needs},
                "path": node.path.partition("/")[2], "original_file_path": node.path,
                "fqn": [node.package, *node.path.split("/")[1:-1], node.name],
            }  # fmt: skip
        sources = {}
        for package, _, source, table, config, relation in self._source_tables:
            columns = {
                c.name: {"name": c.name, "data_type": c.data_type or None, "meta": c.meta} for c in documented(table)
            }
            unique_id = f"source.{package.name}.{source}.{table.name}"
            sources[unique_id] = {
                "unique_id": unique_id, "name": table.name, "source_name": source, "resource_type": "source",
                "package_name": package.name, "database": "".join(relation[:-2]) or None, "schema": relation[-2],
                "identifier": relation[-1], "meta": config.get("meta", {}), "tags": config.get("tags", []), "columns": columns,
            }  # fmt: skip
        return encode({"nodes": nodes, "sources": sources, "exposures": {}, "metrics": {}, "groups": {}})

    def _seed_digest(self, entry: Entry) -> str:
        try:
            return entry.package.tree.digest(entry.path)
        except Unavailable as error:
            return str(error)

    def _link_seed(self, entry: Entry, asset: Asset, config: dict[str, Any], _linking: Linking) -> Linked:
        from msgspec.structs import replace

        from downwind.readers.dbt.seeds import read_seed

        try:
            columns = read_seed(decode_text(entry.package.tree.read(entry.path)), str(config.get("delimiter") or ","))
            reason = "it has no header that can be read as CSV"
        except Unavailable as error:
            columns, reason = [], str(error)
        if not columns:
            return Linked([replace(asset, open=True, unread=True)], blind_spots=[BlindSpot(asset.at, reason)])
        stated = {
            name.lower(): sql_type(str(kind), self.dialect.name)
            for name, kind in mapping(config.get("column_types")).items()
        }
        quoted = self.dialect.name == "postgres"
        fields = tuple(
            Field(self.dialect.fold(name, quoted), asset.at, stated.get(name.lower(), kind)) for name, kind in columns
        )
        return Linked([replace(asset, fields=fields)])

    def _plan_exposure(self, package: Package, path: str, exposure: Exposure) -> None:
        at, aliases = self.side.place(path, exposure.line), (exposure.label,) if exposure.label else ()
        asset = Asset(
            self._id(package, exposure.name, exposure.kind), exposure.kind, at, owners=exposure.owners, aliases=aliases
        )

        def link(linking: Linking) -> Linked:
            from downwind.graph.dbt import depend

            linked = Linked([asset])
            for table in exposure.uses:
                depend(linked, linking.find(table.parts, at.on(table.line)), table, asset, "value", "declared")
            return linked

        self._unit(package, path, digest("exposure", asset, exposure.uses), link)

    @cached_property
    def _source_tables(self) -> list[tuple[Package, str, str, Patch, dict[str, Any], Parts]]:
        """Each enabled table of each source, with its file, its settings and its name in the warehouse."""
        found = []
        for package in reversed(self.packages):
            tree = package.settings.configs.get("source", {})
            for path, properties in self.properties[package.name].items():
                for source in properties.sources:
                    outer = merged(configured(tree, [package.name, source.name]), source.config)
                    configs = rendered(
                        self.side, self.project, [merged(outer, table.config) for table in source.tables]
                    )
                    for table, config in zip(source.tables, configs, strict=True):
                        database = str(config.get("database") or config.get("project") or HOLE)
                        parts = (
                            database,
                            config.get("schema") or config.get("dataset") or source.name,
                            config.get("alias") or table.name,
                        )
                        relation = tuple(str(part).strip('`" ').lower() for part in parts[HOLE in database :])
                        if is_true(config.get("enabled", True)):
                            found.append((package, path, source.name, table, config, plain(relation)))
        return found

    def plan_sources(self) -> None:
        plan = self.side.plan
        undefined: dict[tuple[str, str], list[tuple[Asset, Patch, Parts]]] = {}
        for package, path, source, table, config, relation in self._source_tables:
            self.sources[names.source_name(source, table.name)] = relation
            asker = Asker(package.system, path, is_source=True)
            claims = (claim for group in plan.catalog.candidates(relation, asker) for claim in group)
            if all(claim.rank == DOCUMENTED for claim in claims):
                asset_id, at = f"{package.system}:{'.'.join(relation[-2:])}", self.side.place(path, table.line)
                aliases = (f"{source}.{table.name}", ".".join(relation))
                asset = Asset(
                    asset_id, "table", at, open=True, owners=self._owners(config), defined=False, aliases=aliases
                )
                undefined.setdefault((package.system, path), []).append((asset, table, relation))
        for (system, path), tables in undefined.items():
            unit = plan.add(
                Unit(
                    digest("sources", self.dialect.name, tables),
                    Asker(system, path),
                    partial(self._link_sources, tables),
                )
            )
            for asset, _, relation in tables:
                plan.claim(
                    unit, asset.id, relation, DOCUMENTED, in_default_schema=relation[-2] == self.dialect.default_schema
                )

    def _link_sources(self, tables: list[tuple[Asset, Patch, Parts]], _linking: Linking) -> Linked:
        from msgspec.structs import replace

        from downwind.graph.dbt import documented_fields

        return Linked(
            [
                replace(asset, fields=documented_fields(documented(table), asset.at, self.dialect))
                for asset, table, _ in tables
            ]
        )


class _World:
    def __init__(self, linking: Linking, at: Place, planner: _Planner) -> None:
        self._linking, self._at, self._planner = linking, at, planner

    def asset(self, parts: tuple[str, ...]) -> Asset:
        return self._linking.find(parts, self._at)

    def tables(self) -> list[Parts]:
        self._linking.ask(("tables",))
        return self._planner.tables

    def graph(self) -> dict[str, Any]:
        self._linking.ask(("graph",))
        return decode(self._planner.graph, dict[str, Any])
