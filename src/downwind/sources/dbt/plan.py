"""Plans the units of a side's dbt projects."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from downwind.link.catalog import MODELLED, Asker, plain
from downwind.link.layer import METRIC_KIND, own_name
from downwind.link.linker import Linking, Meaning, Unit
from downwind.link.results import Linked, Parts
from downwind.model.assets import Asset, Field, Governed, UniqueKey
from downwind.model.dialects import DIALECTS
from downwind.model.memo import Question, digest
from downwind.model.place import BlindSpot
from downwind.model.settings import is_true, mapping, owners_of
from downwind.model.text import decode as decode_text
from downwind.model.types import sql_type
from downwind.redact.addresses import as_link
from downwind.repo.tree import Unavailable
from downwind.sources.dbt.inventory import Inventory, World
from downwind.sources.dbt.metrics import metric_host
from downwind.sources.dbt.nodes import Entry, Renderer, list_nodes
from downwind.sources.dbt.packages import Installation, Package, installations, macros_of, properties_of, under
from downwind.sources.dbt.reading import side_queries
from downwind.sources.dbt.reading.project import Body, Outline, Project
from downwind.sources.dbt.reading.properties import Exposure, documented
from downwind.sources.dbt.reading.settings import KINDS, configured
from downwind.sources.dbt.source_tables import SourceTable, plan_undefined, source_tables
from downwind.sources.dbt.target import CompiledSql, note_laptop_target, settle_target
from downwind.sources.kinds import Kind
from downwind.sources.side import Side, Sides
from downwind.sql.templates import refs

_SWITCHED_OFF = "a var switches this model off, so it is not checked; set that var under [dbt] in downwind.toml"
# Every other adapter enforces `not_null` at most.
_CONSTRAINTS = ("not_null", "check", "unique", "primary_key", "foreign_key")
_ENFORCED = {"postgres": _CONSTRAINTS, "duckdb": _CONSTRAINTS, "tsql": _CONSTRAINTS, "databricks": _CONSTRAINTS[:2]}
_VIEWS = ("view", "ephemeral", "materialized_view")


def _plan(side: Side) -> None:
    planners = side.kept(_Planner)
    planners += [_Planner(side, installation) for installation in installations(side)]
    for planner in planners:
        planner.plan_nodes()
        side.claimed.update(planner.files())
        side.metric_hosts.append(planner.host)


def _join(sides: Sides) -> None:
    """A source that something else defines is that asset, so those that nothing defines are only known now."""
    for side in sides.all:
        for planner in side.kept(_Planner):
            plan_undefined(side, planner.inventory.sources, planner.dialect)


KIND = Kind(_plan, _join, after=("published",))


def _ref_words(entry: Entry) -> list[str]:
    patch = entry.node.patch
    return [refs.word(name) for name in (entry.node.name, *([patch.model] if patch and patch.latest else []))]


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
        #: The packages that have a model of each name, and what each source is called in the warehouse.
        self.models: dict[str, list[str]] = {}
        self.sources: dict[Parts, Parts] = {
            refs.source_name(one.source, one.table.name): one.relation for one in tables
        }
        self.ids: set[str] = set()
        #: The models that only the environment of a run enables. No other model can count on them.
        self.optional: set[str] = set()
        #: By the last word of a `ref` or the name of a source: what a microbatch model filters it on.
        self.event_times: dict[Parts, str] = {
            refs.source_name(one.source, one.table.name): str(one.config.get("event_time") or "") for one in tables
        }
        self._words = [refs.word(package.name) for package in self.packages]
        #: Asked only once all is planned.
        self._meanings = {word: cache(partial(self.meaning, word)) for word in self._words}
        self.host = metric_host(side, self.project, self.packages, self.groups, self._meanings[self._words[0]])

    def files(self) -> list[str]:
        own = [path for package in self.packages for path, _ in package.files(*KINDS)]
        own = [path for path in own if path.lower().endswith((".sql", ".yml", ".yaml"))]
        own += [entry.path for entry in self.renderer.entries]
        built = (self.root.settings.target_path, self.root.settings.packages_path)
        return own + [path for folder in built for path in under(self.side.tree, f"{self.root.folder}{folder}/")]

    def meaning(self, package: str, parts: Parts) -> Meaning | None:
        schema, name = parts[0], parts[-1]
        if len(parts) != 2 or not schema.startswith("dbt__"):
            return None
        if schema == refs.METRIC:
            all_known = not self.installation.incomplete and not (self.host.layer and self.host.layer.incomplete)
            return Meaning(own_name(self.root.system, f"{METRIC_KIND}.{name}"), f"{METRIC_KIND}.{name}", all_known)
        if schema.startswith(refs.SOURCE):
            if physical := self.sources.get(parts):
                return Meaning(physical, ".".join(physical[-2:]), is_source=True)
            all_read = not any(one.problem for files in self.properties.values() for one in files.values())
            missing = f"{schema.removeprefix(refs.SOURCE)}.{name}"
            return Meaning((), missing, required=all_read and not self.installation.incomplete)
        wanted, having = schema.removeprefix(refs.REF), self.models.get(name, [])
        owner = wanted or next((one for one in (package, self._words[0], *having) if one in having), "")
        ours = wanted in self._words
        return Meaning((f"ref {owner} {name}",), name, required=ours if wanted else not self.installation.incomplete)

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

    def _id(self, package: Package, name: str, kind: str) -> str:
        asset_id = f"{package.system}:{name}"
        if asset_id in self.ids:
            asset_id = f"{asset_id} ({kind})"
        self.ids.add(asset_id)
        return asset_id

    def _optional_meaning(self, package: str, parts: Parts) -> Meaning | None:
        if parts[0].startswith(refs.REF) and parts[-1] in self.optional:
            return Meaning((f"optional {self._words[0]} {parts[-1]}",), parts[-1])
        found = self.meaning(package, parts)
        return found and replace(found, required=False)

    def _unit(
        self, package: Package, path: str, key: str, link: Callable[[Linking], Linked], *, optional: bool = False
    ) -> int:
        word = refs.word(package.name)
        meaning = partial(self._optional_meaning, word) if optional else self._meanings[word]
        schemas = (self.dialect.default_schema,) if self.dialect.default_schema else ()
        return self.side.plan.add(Unit(key, Asker(package.system, path, schemas), link, meaning, self._answer))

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
        if node.kind == "seed":
            link, content = partial(self._link_seed, entry, asset, config), self._seed_digest(entry)
        else:
            link, content = partial(self._link_model, entry, asset, outline, filters), outline.body.decode()
        key = digest(entry.key, content, asset, config, entry.described_in, filters)
        unit = self._unit(package, entry.path, key, link, optional=not outline.enabled)
        if kind in ("query", "job"):
            return
        for name in _ref_words(entry):
            if not outline.enabled:
                self.optional.add(name)
                self.side.plan.claim(unit, asset.id, (f"optional {self._words[0]} {name}",), MODELLED)
                continue
            self.models.setdefault(name, []).append(refs.word(package.name))
            self.side.plan.claim(unit, asset.id, (f"ref {refs.word(package.name)} {name}",), MODELLED)
        for relation in relations:
            self.side.plan.claim(unit, asset.id, relation, MODELLED)

    def _plan_freshness(self, source: SourceTable) -> None:
        if queries := side_queries.freshness(source.config):
            name = self._id(source.package, f"{source.source}.{source.table.name} freshness", source.package.name)
            asset = Asset(name, "job", self.side.place(source.path, source.table.line))
            parts = refs.source_name(source.source, source.table.name)

            def link(linking: Linking) -> Linked:
                from downwind.sources.dbt.linking import link_freshness

                return link_freshness(linking, asset, parts, queries, self.dialect)

            self._unit(source.package, source.path, digest("freshness", asset, parts, queries, self.dialect.name), link)

    def _link_model(
        self, entry: Entry, asset: Asset, outline: Outline, filters: list[tuple[str, int]], linking: Linking
    ) -> Linked:
        from downwind.sources.dbt.linking import Model, documented_fields, link_model, promised_fields

        body = (
            self._late_body(entry, outline, linking)
            if outline.late
            else self.side.memo.load(outline.body.decode(), Body)
        )
        patch, file = entry.node.patch, self.side.place(entry.described_in)
        columns = documented(patch)
        if mapping(outline.config.get("contract")).get("enforced"):
            asset = replace(asset, promised=promised_fields(columns, file, self.dialect))
        if filters:
            from downwind.sources.dbt.rendering.render import read_side_query

            body = replace(
                body,
                side_queries=body.side_queries
                + [one for sql, line in filters for one in read_side_query(sql, self.dialect.name, line)],
            )
        tested = documented_fields([one for one in columns if one.values], file, self.dialect)
        arguments = tuple(patch.arguments) if patch else None
        return link_model(linking, Model(asset, self.dialect, body, outline.config, tested, arguments))

    def _late_body(self, entry: Entry, outline: Outline, linking: Linking) -> Body:
        from downwind.sources.dbt.rendering.render import late_body

        def compiled() -> str | None:
            linking.ask(("compiled", entry.path))
            return self.renderer.compiled.find(entry.package, entry.path)

        world = World(linking, self.side.place(entry.path), self.inventory)
        body, asked = late_body(self.project, entry.node, entry.source(), outline.config, world, compiled)
        for question in asked:
            linking.ask(question)
        return body

    def _answer(self, question: Question) -> str:
        return self.inventory.answer(question[1]) if question[0] == "inventory" else self.renderer.answer(question)

    def _seed_digest(self, entry: Entry) -> str:
        try:
            return entry.package.tree.digest(entry.path)
        except Unavailable as error:
            return str(error)

    def _link_seed(self, entry: Entry, asset: Asset, config: dict[str, Any], _linking: Linking) -> Linked:
        from downwind.sources.dbt.reading.seeds import read_seed

        try:
            text = decode_text(entry.package.tree.read(entry.path))
            columns, reason = read_seed(text, str(config.get("delimiter") or ","))
        except Unavailable as error:
            columns, reason = [], str(error)
        if not columns:
            return Linked([replace(asset, open=True, unread=True)], blind_spots=[BlindSpot(asset.at, reason)])
        stated = {
            name.lower(): sql_type(str(kind), self.dialect.name)
            for name, kind in mapping(config.get("column_types")).items()
        }
        quoted = is_true(config.get("quote_columns", self.dialect.name != "snowflake"))
        fields = tuple(
            Field(self.dialect.fold(name, quoted), asset.at, stated.get(name.lower(), kind)) for name, kind in columns
        )
        return Linked([replace(asset, fields=fields)], blind_spots=[BlindSpot(asset.at, reason)] if reason else [])

    def _plan_exposure(self, package: Package, path: str, exposure: Exposure) -> None:
        at, aliases = self.side.place(path, exposure.line), (exposure.label,) if exposure.label else ()
        asset = Asset(
            self._id(package, exposure.name, exposure.kind), exposure.kind, at, owners=exposure.owners, aliases=aliases,
            label=exposure.label, url=as_link(exposure.url),
        )  # fmt: skip

        def link(linking: Linking) -> Linked:
            from downwind.sources.dbt.linking import depend

            linked = Linked([asset])
            for table in exposure.uses:
                depend(linked, linking.find(table.parts, at.on(table.line)), table, asset, "value", "declared")
            return linked

        self._unit(package, path, digest("exposure", asset, exposure.uses), link)
