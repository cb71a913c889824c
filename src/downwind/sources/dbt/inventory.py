"""What a template may ask about the rest of its project: `graph`, the tables, and their columns."""

from functools import cached_property
from typing import Any

from msgspec import Struct

from downwind.link.linker import Linking
from downwind.link.results import Parts
from downwind.model.assets import Asset
from downwind.model.memo import decode, digest, encode
from downwind.model.place import Place
from downwind.sources.dbt.reading.project import Node, Outline, described_columns
from downwind.sources.dbt.source_tables import SourceTable
from downwind.sql.templates import refs


class Inventory(Struct, dict=True):
    nodes: list[tuple[Node, Outline]]
    sources: list[SourceTable]

    @cached_property
    def tables(self) -> list[Parts]:
        made = (outline.relation for _, outline in self.nodes if outline.config.get("materialized") != "ephemeral")
        return sorted({*made, *(source.relation for source in self.sources)})

    @cached_property
    def graph(self) -> bytes:
        """Encoded, so that each template gets a copy of its own."""
        ids = {refs.word(node.name): node.unique_id for node, _ in self.nodes}
        nodes = {}
        for node, outline in self.nodes:
            used = (use.parts[1] for use in outline.uses if use.parts[0].startswith(refs.REF))
            needs = {"nodes": [ids[name] for name in used if name in ids]}
            nodes[node.unique_id] = node.described() | _placed(outline.relation, outline.config) | {"depends_on": needs}
        sources = {}
        for one in self.sources:
            unique_id = f"source.{one.package.name}.{one.source}.{one.table.name}"
            own = {"unique_id": unique_id, "resource_type": "source", "package_name": one.package.name}
            named = {"name": one.table.name, "source_name": one.source, "columns": described_columns(one.table)}
            sources[unique_id] = own | named | _placed(one.relation, one.config)
        return encode({"nodes": nodes, "sources": sources, "exposures": {}, "metrics": {}, "groups": {}})

    @cached_property
    def _graph_digest(self) -> str:
        return digest(self.graph)

    @cached_property
    def _tables_digest(self) -> str:
        return digest(self.tables)

    def answer(self, what: str) -> str:
        return self._graph_digest if what == "graph" else self._tables_digest


def _placed(relation: Parts, config: dict[str, Any]) -> dict[str, Any]:
    labels = {"meta": config.get("meta", {}), "tags": config.get("tags", [])}
    name = {"database": "".join(relation[:-2]) or None, "schema": relation[-2], "alias": relation[-1]}
    return labels | name | {"identifier": relation[-1], "config": labels | config}


class World(Struct, frozen=True):
    """Each answer is recorded with the unit that asked."""

    linking: Linking
    at: Place
    inventory: Inventory
    provider: str

    def asset(self, parts: Parts) -> Asset:
        return self.linking.find(parts, self.at)

    def tables(self) -> list[Parts]:
        self.linking.ask((self.provider, "inventory", "tables"))
        return self.inventory.tables

    def graph(self) -> dict[str, Any]:
        self.linking.ask((self.provider, "inventory", "graph"))
        return decode(self.inventory.graph, dict[str, Any])
