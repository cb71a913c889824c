"""What each of a dbt project's units does when it is linked. The resolver is only loaded then."""

from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.linker import Linking
from downwind.link.results import Linked, Parts
from downwind.model.assets import Asset, Field
from downwind.model.dialects import DIALECTS
from downwind.model.memo import Question
from downwind.model.place import BlindSpot
from downwind.model.query import Table
from downwind.model.settings import is_true, mapping
from downwind.model.text import decode
from downwind.model.types import sql_type
from downwind.repo.tree import Unavailable
from downwind.sources.dbt.inventory import Inventory, World
from downwind.sources.dbt.nodes import Entry, Renderer
from downwind.sources.dbt.reading.project import Body
from downwind.sources.dbt.reading.properties import Patch, documented

#: In front of a project's name, the provider of what `dbt compile` left on disk, which no version covers.
COMPILED = "compiled by "


class Rendered:
    """A whole project, for seeds and for the models that can only be rendered while they are linked."""

    inventory: Inventory
    renderer: Renderer

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {entry.key: entry for entry in self.renderer.entries}

    def answer(self, question: Question) -> str:
        return self.inventory.answer(question[1]) if question[0] == "inventory" else self.renderer.answer(question)


class Planned(Struct, array_like=True):
    #: Its project's provider, and its entry's key.
    project: str
    key: str
    asset: Asset
    config: dict[str, Any]
    dialect: str


def link_node(
    linking: Linking,
    node: Planned,
    stored: str,
    late: bool,
    patch: Patch | None,
    described_in: str,
    filters: list[tuple[str, int]],
) -> Linked:
    from downwind.sources.dbt.linking import Model, documented_fields, link_model, promised_fields

    asset, dialect, columns = node.asset, DIALECTS[node.dialect], documented(patch)
    body = _late_body(linking, node) if late else linking.memo.load(stored, Body)
    file = replace(asset.at, path=described_in, line=1)
    if mapping(node.config.get("contract")).get("enforced"):
        asset = replace(asset, promised=promised_fields(columns, file, dialect))
    if filters:
        from downwind.sources.dbt.rendering.render import read_side_query

        more = [one for sql, line in filters for one in read_side_query(sql, dialect.name, line)]
        body = replace(body, side_queries=body.side_queries + more)
    tested = documented_fields([one for one in columns if one.values], file, dialect)
    arguments = tuple(patch.arguments) if patch else None
    return link_model(linking, Model(asset, dialect, body, node.config, tested, arguments))


def _late_body(linking: Linking, node: Planned) -> Body:
    from downwind.sources.dbt.rendering.render import late_body

    project = linking.provider(node.project, Rendered)
    entry, renderer = project.entries[node.key], project.renderer

    def compiled() -> str | None:
        linking.ask((COMPILED + node.project, "compiled", entry.path))
        return renderer.compiled.find(entry.package, entry.path)

    world = World(linking, node.asset.at.on(1), project.inventory, node.project)
    body, asked = late_body(renderer.project, entry.node, entry.source(), node.config, world, compiled)
    for question in asked:
        linking.ask((node.project, *question))
    return body


def link_seed(linking: Linking, node: Planned, _content: str) -> Linked:
    from downwind.sources.dbt.reading.seeds import read_seed

    asset, config, dialect = node.asset, node.config, DIALECTS[node.dialect]
    entry = linking.provider(node.project, Rendered).entries[node.key]
    try:
        columns, reason = read_seed(decode(entry.package.tree.read(entry.path)), str(config.get("delimiter") or ","))
    except Unavailable as error:
        columns, reason = [], str(error)
    if not columns:
        return Linked([replace(asset, open=True, unread=True)], blind_spots=[BlindSpot(asset.at, reason)])
    types = mapping(config.get("column_types"))
    stated = {name.lower(): sql_type(str(kind), dialect.name) for name, kind in types.items()}
    quoted = is_true(config.get("quote_columns", dialect.name != "snowflake"))
    fields = tuple(
        Field(dialect.fold(name, quoted), asset.at, stated.get(name.lower(), kind)) for name, kind in columns
    )
    return Linked([replace(asset, fields=fields)], blind_spots=[BlindSpot(asset.at, reason)] if reason else [])


def link_freshness(linking: Linking, job: Asset, source: Parts, queries: list[str], dialect: str) -> Linked:
    from downwind.sources.dbt.linking import read_freshness

    return read_freshness(linking, job, source, queries, DIALECTS[dialect])


def link_exposure(linking: Linking, asset: Asset, uses: tuple[Table, ...]) -> Linked:
    from downwind.sources.dbt.linking import depend

    linked = Linked([asset])
    for table in uses:
        depend(linked, linking.find(table.parts, asset.at.on(table.line)), table, asset, "value", "declared")
    return linked
