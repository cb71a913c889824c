"""The graph as it is drawn: with its implied fields, and with a card for each file that produces data."""

from dataclasses import dataclass

from downwind.contracts.model import Cover
from downwind.link.graph import Graph
from downwind.link.questions.implied import spell_out
from downwind.link.results import Write
from downwind.model.assets import Asset, Edge, Field, Ref, walk_fields, within

PRODUCER = "producer"


@dataclass
class Lineage:
    assets: dict[str, Asset]
    #: By asset, and then by path.
    fields: dict[str, dict[str, Field]]
    #: By the asset that they lead into.
    edges: dict[str, list[Edge]]
    #: The fields that something defines or writes. The others are only read.
    stated: set[Ref]


def lineage_of(graph: Graph) -> Lineage:
    assets = {asset.id: asset for asset in graph.assets()}
    stated = {Ref(asset.id, path) for asset in assets.values() for path, _ in walk_fields(asset.fields)}
    found = Lineage(assets, spell_out(graph).fields, {asset_id: [] for asset_id in assets}, stated)
    for edge in dict.fromkeys(graph.edges()):
        if edge.source.asset in assets and edge.target.asset in assets:
            found.edges[edge.target.asset].append(edge)
    writes = [write for summary in graph.summaries for write in graph.usage(summary).writes]
    writes = [write for write in dict.fromkeys(writes) if write.ref.asset in assets]
    stated.update(write.ref for write in writes if write.ref.field)
    for write in _without_source(writes, found):
        at, field = write.at, write.ref.field
        producer = f"{PRODUCER}:{str(at).rpartition(':')[0]}"
        if producer not in assets:
            assets[producer] = Asset(producer, PRODUCER, at, owners=graph.owners_at(at))
            found.fields[producer], found.edges[producer] = {}, []
        # One file may send the same key to several topics.
        source = Ref(producer, f"{assets[write.ref.asset].name.replace('.', '/')}.{field}")
        found.edges[write.ref.asset].append(Edge(source, write.ref, at))
    return found


def add_unbound(lineage: Lineage, covers: list[Cover]) -> None:
    """A contract whose data no code makes or reads still has its terms and its tests to show."""
    for cover in covers:
        if cover.asset not in lineage.assets:
            kind = "topic" if cover.contract.is_topic(cover.object) else "table"
            fields = {path: Field(one.column, cover.at(path), one.type) for path, one in cover.object.fields.items()}
            lineage.assets[cover.asset] = Asset(cover.asset, kind, cover.at(), open=True, defined=False)
            lineage.fields[cover.asset], lineage.edges[cover.asset] = fields, []
            lineage.stated.update(Ref(cover.asset, path) for path in fields)


def _without_source(writes: list[Write], lineage: Lineage) -> list[Write]:
    """Those whose value begins in their file, and is not passed on from an asset. An object is its keys."""
    fed: dict[tuple[str, str], set[str]] = {}
    for asset_id in {write.ref.asset for write in writes}:
        for edge in lineage.edges[asset_id]:
            if edge.use == "value":
                fed.setdefault((asset_id, edge.at.path), set()).add(edge.target.field)
    objects = {(write.ref.parent, write.at.path) for write in writes}

    def is_fed(write: Write) -> bool:
        paths, own = fed.get((write.ref.asset, write.at.path), ()), write.ref.field
        return own in paths or any(within(own, path) or within(path, own) for path in paths)

    return [one for one in writes if one.ref.field and (one.ref, one.at.path) not in objects and not is_fed(one)]
