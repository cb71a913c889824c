"""Spells out the fields that no file defines but that readers and writers show to exist."""

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.graph import Graph
from downwind.link.questions.walks import across
from downwind.model.assets import Edge, Field, Ref, walk_fields


class Spelt(Struct, frozen=True):
    #: Each asset's fields by their paths: first those that it defines, then the implied ones.
    fields: dict[str, dict[str, Field]]
    edges: list[Edge]


def spell_out(graph: Graph) -> Spelt:
    """A field that is read from an open asset is a field of it, and of each asset that a star copies it from."""
    fields = {asset.id: dict(walk_fields(asset.fields)) for asset in graph.assets()}
    edges = [edge for edge in graph.edges() if edge.source.asset in fields and edge.target.asset in fields]
    writes = [write for summary in graph.summaries for write in graph.usage(summary).writes]
    pending = [(write.ref, Field("", write.at, write.type, write.nullable)) for write in writes]
    pending += [
        (ref, Field("", edge.at))
        for edge in edges
        for ref in (edge.source, edge.target)
        if ref.field not in fields[ref.asset]
    ]
    pending += [
        (Ref(asset_id, path), field) for asset_id, own in fields.items() for path, field in own.items() if "." in path
    ]
    copies: dict[Ref, list[Edge]] = {}
    for edge in dict.fromkeys(edges):
        if edge.copies:
            copies.setdefault(edge.target, []).append(edge)
    seen = set()
    for ref, field in pending:
        if not ref.field or ref in seen or ref.asset not in fields:
            continue
        seen.add(ref)
        if ref.parent.field:
            pending.append((ref.parent, Field("", field.at)))
        fields[ref.asset].setdefault(ref.field, replace(field, name=ref.leaf))
        outer = ref
        while outer.field:
            outer = outer.parent
            for edge in copies.get(outer, ()):
                source = across(ref, edge.target, edge.source, edge)
                if source and source.asset in fields:
                    edges.append(replace(edge, source=source, target=ref, named=False, skips=()))
                    pending.append((source, Field("", edge.at)))
    return Spelt(fields, edges)
