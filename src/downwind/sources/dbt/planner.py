"""Plans the units of one dbt project and its packages."""

from collections.abc import Callable
from typing import Any

from downwind.link.catalog import MODELLED, Asker, plain
from downwind.link.results import Linked, Parts
from downwind.link.units import Unit
from downwind.model.assets import Asset, Governed, UniqueKey
from downwind.model.dialects import DIALECTS
from downwind.model.place import BlindSpot
from downwind.model.settings import is_true, mapping, owners_of
from downwind.redact.addresses import as_link
from downwind.repo.tree import Unavailable
from downwind.sources.dbt.inventory import Inventory
from downwind.sources.dbt.metrics import metric_host
from downwind.sources.dbt.namespace import Refs, meaning, optional_meaning
from downwind.sources.dbt.nodes import Entry, Renderer, list_nodes
from downwind.sources.dbt.packages import Installation, Package, macros_of, properties_of
from downwind.sources.dbt.reading import side_queries
from downwind.sources.dbt.reading.project import Outline, Project
from downwind.sources.dbt.reading.properties import Exposure
from downwind.sources.dbt.reading.settings import KINDS, configured
from downwind.sources.dbt.source_tables import SourceTable, source_tables
from downwind.sources.dbt.target import CompiledSql, note_laptop_target, settle_target
from downwind.sources.dbt.units import Planned, Rendered, link_exposure, link_freshness, link_node, link_seed
from downwind.sources.side import MetricHost, Side
from downwind.sql.templates import refs

_SWITCHED_OFF = "a var switches this model off, so it is not checked; set that var under [dbt] in downwind.toml"
# Every other adapter enforces `not_null` at most.
_CONSTRAINTS = ("not_null", "check", "unique", "primary_key", "foreign_key")
_ENFORCED = {"postgres": _CONSTRAINTS, "duckdb": _CONSTRAINTS, "tsql": _CONSTRAINTS, "databricks": _CONSTRAINTS[:2]}
_VIEWS = ("view", "ephemeral", "materialized_view")


def _ref_words(entry: Entry) -> list[str]:
    patch = entry.node.patch
    return [refs.word(name) for name in (entry.node.name, *([patch.model] if patch and patch.latest else []))]


class Planner(Rendered):
    def __init__(self, side: Side, installation: Installation) -> None:
        self.side = side
        self.packages = installation.packages
        self.root = root = self.packages[0]
        given = side.config.dbt
        variables = {package.name: package.settings.vars for package in self.packages}
        self.project = Project(root.name, "postgres", {}, variables, given.vars, given.env, root.settings.dispatch)
        settle_target(side, root, self.project)
        self.project.macros = {package.name: macros_of(side, package) for package in self.packages}
        note_laptop_target(side, root, self.project)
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
        self.renderer = Renderer(side, self.project, CompiledSql(root, self.project, side.looked_at), entries)
        tables = [
            one
            for package in reversed(self.packages)
            for one in source_tables(side, self.project, root, package, self.properties[package.name])
        ]
        self.inventory = Inventory([], tables)
        self.ids: set[str] = set()
        #: The models that only the environment of a run enables. No other model can count on them.
        self.optional: set[str] = set()
        #: By the last word of a `ref` or the name of a source: what a microbatch model filters it on.
        self.event_times: dict[Parts, str] = {
            refs.source_name(one.source, one.table.name): str(one.config.get("event_time") or "") for one in tables
        }
        self._words = [refs.word(package.name) for package in self.packages]
        sources = {".".join(refs.source_name(one.source, one.table.name)): one.relation for one in tables}
        lacks_yaml = any(one.problem for files in self.properties.values() for one in files.values())
        self.refs = Refs(root.system, self._words, sources, installation.incomplete, lacks_yaml)
        #: What its provider and its namespaces are called.
        self.name = f"dbt {side.repo}/{root.folder}"

    def host(self) -> MetricHost:
        return metric_host(self.side, self.project, self.packages, self.groups, f"{self.name} {self._words[0]}")

    def _unit(
        self, package: Package, path: str, link: Callable[..., Linked], *given: object, optional: bool = False
    ) -> int:
        namespace = f"{self.name} {refs.word(package.name)}" + " optional" * optional
        schemas = (self.dialect.default_schema,) if self.dialect.default_schema else ()
        return self.side.plan.add(Unit.of(Asker(package.system, path, schemas), link, *given, namespace=namespace))

    def files(self) -> list[str]:
        own = [path for package in self.packages for path, _ in package.files(*KINDS)]
        own = [path for path in own if path.lower().endswith((".sql", ".yml", ".yaml"))]
        own += [entry.path for entry in self.renderer.entries]
        built = (self.root.settings.target_path, self.root.settings.packages_path)
        return own + [path for folder in built for path in self.side.tree.under(f"{self.root.folder}{folder}/")]

    def plan_nodes(self) -> None:
        outlines = self.renderer.outlines()
        enabled = {entry.node.name for entry, outline in outlines if outline.enabled}
        for entry, outline in outlines:
            if outline.enabled and (time := outline.config.get("event_time")):
                self.event_times |= {(name,): str(time) for name in _ref_words(entry)}
        for one in self.inventory.sources:
            self._plan_freshness(one)
        for entry, outline in outlines:
            if outline.enabled:
                self.inventory.nodes.append((entry.node, outline))
                self._plan_node(entry, outline)
            elif outline.optional and entry.node.name not in enabled:
                self._plan_node(entry, outline)
            else:
                self.side.plan.skip("disabled dbt models")
                if outline.switched:
                    self.side.plan.dormant.append(BlindSpot(self.side.place(entry.path), _SWITCHED_OFF))
        for package in self.packages:
            for path, properties in self.properties[package.name].items():
                for exposure in properties.exposures:
                    tree = package.settings.configs.get("exposure", {})
                    if is_true(configured(tree, package.fqn(path, exposure.name)).get("enabled", True)):
                        self._plan_exposure(package, path, exposure)
        for word in self._words:
            usual = self.side.plan.namespace(f"{self.name} {word}", meaning, self.refs, word)
            self.side.plan.namespace(
                f"{usual} optional", optional_meaning, sorted(self.optional), self._words[0], usual
            )

    def _id(self, package: Package, name: str, kind: str) -> str:
        asset_id = f"{package.system}:{name}"
        if asset_id in self.ids:
            asset_id = f"{asset_id} ({kind})"
        self.ids.add(asset_id)
        return asset_id

    def _owners(self, config: dict[str, Any]) -> tuple[str, ...]:
        if "meta" not in config and "group" not in config:
            return ()
        meta = mapping(config.get("meta"))
        return (*self.groups.get(str(config.get("group")), ()), *owners_of(meta.get("owner") or meta.get("owners")))

    def _plan_node(self, entry: Entry, outline: Outline) -> None:
        node, config, package = entry.node, outline.config, entry.package
        materialized = config.get("materialized", "view" if node.kind == "model" else "table")
        kind = "query" if node.kind == "analysis" else "view" if materialized in _VIEWS else "table"
        kind = "job" if node.kind == "function" else kind
        stored = kind in ("table", "view") and materialized != "ephemeral" and outline.enabled
        patch, fold = node.patch, self.dialect.fold
        relations = dict.fromkeys(map(plain, (outline.other_relation, outline.relation) if stored else ()))
        aliases = tuple(".".join(relation) for relation in relations)
        asset = Asset(
            self._id(package, node.name + "()" * (kind == "job"), node.package),
            kind,
            self.side.place(entry.path, entry.line),
            owners=self._owners(config),
            aliases=aliases,
            built=node.kind if node.kind != "model" else str(materialized),
            keys=tuple(UniqueKey(tuple(map(fold, columns))) for columns in patch.keys) if patch else (),
            governed=Governed(
                str(config.get("access") or "protected"),
                str(config.get("group") or ""),
                tuple(patch.constraints) if patch and mapping(config.get("contract")).get("enforced") else (),
                _ENFORCED.get(self.dialect.name, _CONSTRAINTS[:1]),
                bool(patch and patch.version),
            ),
        )
        filters = [
            (f"select {time} from {'.'.join(use.parts)}", use.line)
            for use in (outline.uses if config.get("incremental_strategy") == "microbatch" else ())
            if (time := self.event_times.get(use.parts[-1:] if use.parts[0].startswith(refs.REF) else use.parts))
        ]
        own = Planned(self.name, entry.key, asset, config, self.dialect.name)
        given = (
            (link_seed, own, self._seed_digest(entry))
            if node.kind == "seed"
            else (link_node, own, outline.body.decode(), outline.late, patch, entry.described_in, filters)
        )
        unit = self._unit(package, entry.path, *given, optional=not outline.enabled)
        if kind in ("query", "job"):
            return
        for name in _ref_words(entry):
            if not outline.enabled:
                self.optional.add(name)
                self.side.plan.claim(unit, asset.id, (f"optional {self._words[0]} {name}",), MODELLED)
                continue
            self.refs.models.setdefault(name, []).append(refs.word(package.name))
            self.side.plan.claim(unit, asset.id, (f"ref {refs.word(package.name)} {name}",), MODELLED)
        for relation in relations:
            self.side.plan.claim(unit, asset.id, relation, MODELLED)

    def _plan_freshness(self, source: SourceTable) -> None:
        if queries := side_queries.freshness(source.config):
            name = self._id(source.package, f"{source.source}.{source.table.name} freshness", source.package.name)
            asset = Asset(name, "job", self.side.place(source.path, source.table.line))
            parts = refs.source_name(source.source, source.table.name)
            self._unit(source.package, source.path, link_freshness, asset, parts, queries, self.dialect.name)

    def _seed_digest(self, entry: Entry) -> str:
        try:
            return entry.package.tree.digest(entry.path)
        except Unavailable as error:
            return str(error)

    def _plan_exposure(self, package: Package, path: str, exposure: Exposure) -> None:
        at, aliases = self.side.place(path, exposure.line), (exposure.label,) if exposure.label else ()
        asset = Asset(
            self._id(package, exposure.name, exposure.kind), exposure.kind, at, owners=exposure.owners, aliases=aliases,
            label=exposure.label, url=as_link(exposure.url),
        )  # fmt: skip
        self._unit(package, path, link_exposure, asset, exposure.uses)
