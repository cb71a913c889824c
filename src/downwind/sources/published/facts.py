"""Turns a graph into published facts, and joins published facts to another repository's graph."""

from collections.abc import Callable, Collection
from functools import partial
from typing import cast, get_args

from msgspec import Struct

from downwind.link.catalog import DOCUMENTED, MODELLED, SCRIPTED, WRITTEN, Asker, is_stand_in
from downwind.link.graph import Graph
from downwind.link.linker import Linking
from downwind.link.plan import Plan
from downwind.link.results import (
    MISSING,
    Binding,
    Deprecated,
    Expects,
    Fault,
    Filled,
    Linked,
    Need,
    Parts,
    Relies,
    Write,
)
from downwind.link.units import Meaning, Names, Unit
from downwind.model.assets import Asset, Edge, Field, Ref, asset_name
from downwind.model.dialects import DIALECTS
from downwind.model.formats import facts_file as records
from downwind.model.place import BlindSpot, Place
from downwind.model.types import UNKNOWN, Type, sql_type

_DEFAULT_SCHEMAS = {dialect.default_schema for dialect in DIALECTS.values()}
_TABLES = ("table", "view", "topic", "file")


def as_facts(graph: Graph, file: records.FactsFile, cited: Callable[[Place], str]) -> records.FactsFile:
    """`file`, filled in. Of the source it holds only the lines that could break on another repository's change."""
    usages = [graph.usage(summary) for summary in graph.summaries]
    edges = list(dict.fromkeys(graph.edges()))
    file.assets = [_asset_record(asset) for asset in graph.assets()]
    file.edges = [_edge_record(edge) for edge in edges]
    file.writes = [
        records.WriteRecord(
            _name(w.ref), w.writer, _at(w.at), _spelling(w.type), w.nullable, w.built, w.open, w.event, w.checked
        )
        for usage in usages
        for w in usage.writes
    ]
    file.uses = [
        records.UseRecord(b.written, b.asset, b.reader, _at(b.at))
        for usage in usages
        for b in dict.fromkeys(usage.bindings)
    ]
    file.deprecations = [
        records.DeprecationRecord(_name(d.ref), _at(d.at), d.remove_after, d.replaced_by)
        for usage in usages
        for d in usage.deprecated
    ]
    file.fills = [
        records.FillRecord(_name(f.ref), _at(f.at), f.by, tuple(map(_name, f.sources)))
        for usage in usages
        for f in usage.filled
    ]
    file.decoders = [
        records.DecoderRecord(_name(e.ref), e.reader, _at(e.at), e.spelt, e.takes, e.converts, e.events)
        for usage in usages
        for e in usage.expects
    ]
    file.relies = [
        records.RelianceRecord(r.need, _name(r.ref), r.what, r.reader, _at(r.at), r.effect, tuple(map(_name, r.beside)))
        for r in dict.fromkeys(one for usage in usages for one in usage.relies)
    ]
    file.blind_spots = [(_at(spot.at), spot.reason) for spot in graph.blind_spots]
    places = {edge.at for edge in edges} | {use.at for usage in usages for use in usage.bindings}
    places |= {write.at for usage in usages for write in usage.writes}
    for place in sorted({place.on(1) for place in places}):
        if owners := graph.owners_at(place):
            file.owners[place.path] = owners
    for edge in edges:
        source = graph.asset(edge.source.asset)
        unseen = source is not None and (not source.defined or source.kind == "topic" or not graph.field(edge.source))
        if edge.named and unseen:
            file.lines.setdefault(edge.at.path, {})[edge.at.line] = cited(edge.at)
    return file


def _at(place: Place) -> records.At:
    return place.path, place.line


def _name(ref: Ref) -> records.Name:
    return ref.asset, ref.field


def _spelling(kind: Type) -> str:
    """A name that reads back as the same type in no particular dialect."""
    if not kind.known or sql_type(str(kind)).same(kind):
        return kind.text
    return {("integer", 64): "bigint", ("integer", 128): "hugeint"}.get((kind.kind, kind.size or 0), kind.kind)


def _field_record(field: Field) -> records.FieldRecord:
    inner = [_field_record(child) for child in field.fields]
    return records.FieldRecord(
        field.name,
        _at(field.at),
        _spelling(field.type),
        field.nullable,
        inner,
        field.open,
        field.origin,
        field.has_default,
    )


def _asset_record(a: Asset) -> records.AssetRecord:
    fields = [_field_record(field) for field in a.fields]
    return records.AssetRecord(
        a.id, a.kind, _at(a.at), fields, a.open, a.defined, a.unread, a.owners, a.aliases, a.lacks, a.label, a.url
    )


def _edge_record(e: Edge) -> records.EdgeRecord:
    beside = tuple(map(_name, e.beside))
    return records.EdgeRecord(
        _name(e.source),
        _name(e.target),
        _at(e.at),
        e.use,
        e.named,
        e.copies,
        e.skips,
        e.effect,
        e.guessed,
        beside,
        e.origin,
        e.events,
        e.through,
    )


class Published(Struct, frozen=True):
    repo: str
    file: records.FactsFile
    digest: str

    def plan(self, plan: Plan, taken: Collection[str]) -> None:
        """Two units, so that this repository may read what the facts define while they read what it defines."""

        own, asker = partial(self.own, taken), Asker(self.repo, "")
        given = plan.provide(f"facts of {self.repo}", self), self.digest, sorted(taken)
        defines = plan.add(Unit.of(asker, _link_definitions, *given))
        sources = sorted({_physical(one) for one in self.file.assets if one.aliases and not one.defined})
        plan.add(Unit.of(asker, _link_uses, *given, namespace=plan.namespace(given[0], _meaning, sources)))
        written = {write.field[0] for write in self.file.writes}
        for asset in self.file.assets:
            name = _physical(asset)
            if asset.kind in _TABLES or asset.id in written:
                rank = SCRIPTED if asset.defined else WRITTEN if asset.id in written else DOCUMENTED
                by_default = len(name) < 2 or name[-2] in _DEFAULT_SCHEMAS or (asset.defined and bool(asset.aliases))
                unit = defines if asset.defined else -1
                plan.claim(unit, own(asset.id), name, rank, in_default_schema=by_default, path=asset.at[0])
                if _may_stand_in(asset):
                    plan.claim(unit, own(asset.id), (f"table {own(asset.id)}",), MODELLED)

    def own(self, taken: Collection[str], asset_id: str) -> str:
        return f"{self.repo}/{asset_id}" if asset_id.partition(":")[0] in taken else asset_id

    def definitions(self, taken: Collection[str]) -> Linked:
        return Linked([self._asset(one, self.own(taken, one.id)) for one in self.file.assets if one.defined])

    def uses(self, linking: Linking, taken: Collection[str]) -> Linked:
        own, outside = partial(self.own, taken), {one.id: one for one in self.file.assets if not one.defined}
        spelt = {use.asset: use.written for use in self.file.uses}
        found: dict[str, Asset] = {}
        for record in outside.values():
            name = _physical(record)
            is_bare = len(spelt.get(record.id, name)) == 1
            asset = linking.find(name[-1:] if is_bare else name, self._place(record.at), name[-2:-1] if is_bare else ())
            if record.kind != "topic" and asset.id != own(record.id):
                found[record.id] = asset
        for record in filter(_may_stand_in, self.file.assets):
            if (asset := linking.find((f"table {own(record.id)}",), self._place(record.at))).id != own(record.id):
                found[record.id] = asset

        def ref(name: records.Name) -> Ref:
            asset = found.get(name[0])
            if asset is None:
                return Ref(own(name[0]), name[1])
            column, dot, keys = name[1].partition(".")  # the publisher may have folded a name that keeps its case
            return Ref(asset.id, next((f.name for f in asset.fields if f.name.lower() == column), column) + dot + keys)

        linked = Linked([self._asset(a, own(a.id)) for a in outside.values() if a.id not in found])
        usage = linked.usage
        for e in self.file.edges:
            beside = tuple(map(ref, e.beside))
            edge = Edge(
                ref(e.source),
                ref(e.target),
                self._place(e.at),
                e.use,
                e.named,
                e.copies,
                e.skips,
                e.effect,
                e.guessed,
                beside,
                e.origin,
                e.events,
                e.through,
            )
            usage.edges.append(edge)
        for w in self.file.writes:
            at, field = self._place(w.at), ref(w.field)
            usage.writes.append(
                Write(field, own(w.writer), at, None, _type(w.type), w.nullable, w.built, w.open, w.event, w.checked)
            )
            target = found.get(w.field[0])
            if (
                target
                and field.field
                and "." not in field.field
                and not target.open
                and all(f.name != field.field for f in target.fields)
            ):
                usage.faults.append(Fault("field", target.id, at, field.field, (field,)))
        for use in self.file.uses:
            asset_id, reader, at = ref((use.asset, "")).asset, ref((use.reader, "")).asset, self._place(use.at)
            usage.bindings.append(Binding(use.written, asset_id, reader, at))
            if use.asset in found and found[use.asset].kind == MISSING:
                usage.faults.append(Fault("asset", reader, at, asset_name(asset_id), (Ref(asset_id),)))
        usage.deprecated = [
            Deprecated(ref(d.field), self._place(d.at), d.remove_after, d.replaced_by) for d in self.file.deprecations
        ]
        usage.filled = [
            Filled(ref(f.field), self._place(f.at), f.by, tuple(map(ref, f.sources))) for f in self.file.fills
        ]
        usage.expects = [
            Expects(ref(d.field), own(d.reader), self._place(d.at), d.spelt, d.takes, d.converts, d.events)
            for d in self.file.decoders
        ]
        for r in (r for r in self.file.relies if r.need in get_args(Need)):  # a later release may know others
            reader, at, others = ref((r.reader, "")).asset, self._place(r.at), tuple(map(ref, r.beside))
            usage.relies.append(Relies(cast(Need, r.need), ref(r.field), r.what, reader, at, r.effect, others))
        linked.blind_spots = [BlindSpot(self._place(at), reason) for at, reason in self.file.blind_spots]
        return linked

    def _place(self, at: records.At) -> Place:
        return Place(self.repo, *at, foreign=True)

    def _field(self, f: records.FieldRecord) -> Field:
        return Field(
            f.name,
            self._place(f.at),
            _type(f.type),
            f.nullable,
            tuple(map(self._field, f.fields)),
            f.open,
            f.origin,
            f.has_default,
        )

    def _asset(self, a: records.AssetRecord, asset_id: str) -> Asset:
        return Asset(
            asset_id,
            a.kind,
            self._place(a.at),
            tuple(map(self._field, a.fields)),
            a.open,
            a.owners,
            a.defined,
            a.unread,
            a.lacks,
            a.aliases,
            label=a.label,
            url=a.url,
        )


def _may_stand_in(asset: records.AssetRecord) -> bool:
    """Its readers may be taken to mean another repository's table."""
    return asset.defined and asset.kind == "table" and not asset.aliases and is_stand_in(asset.at[0])


def _type(spelling: str) -> Type:
    return sql_type(spelling) if spelling else UNKNOWN


def _physical(asset: records.AssetRecord) -> Parts:
    """Its name in its database. A dbt model or source has that as its last alias."""
    if asset.kind in ("topic", "file"):
        return (asset_name(asset.id),)
    is_dbt = asset.aliases and (not asset.defined or "." not in asset_name(asset.id))
    return tuple((asset.aliases[-1] if is_dbt else asset_name(asset.id)).split("."))


def _link_definitions(linking: Linking, provider: str, _digest: str, taken: frozenset[str]) -> Linked:
    return linking.provider(provider, Published).definitions(taken)


def _link_uses(linking: Linking, provider: str, _digest: str, taken: frozenset[str]) -> Linked:
    return linking.provider(provider, Published).uses(linking, taken)


def _meaning(_names: Names, parts: Parts, sources: frozenset[Parts]) -> Meaning | None:
    return Meaning(parts, ".".join(parts), is_source=True) if parts in sources else None
