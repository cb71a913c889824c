"""Links dbt's models, seeds, sources and exposures."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.graph.link import Linking
from downwind.graph.resolver import Resolver
from downwind.graph.results import MISSING, Binding, Deprecated, Fault, Linked
from downwind.graph.scope import Scope
from downwind.graph.values import Rows
from downwind.model import facts, types
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Field, Logic, Origin, Ref
from downwind.model.dialects import Dialect
from downwind.model.place import BlindSpot, Place
from downwind.readers.dbt import names
from downwind.readers.dbt.project import Body
from downwind.readers.dbt.properties import Documented
from downwind.readers.dbt.settings import mapping

_SNAPSHOT_COLUMNS = {
    "dbt_scd_id": types.TEXT,
    "dbt_updated_at": types.TIMESTAMP,
    "dbt_valid_from": types.TIMESTAMP,
    "dbt_valid_to": types.TIMESTAMP,
}


class Model(Struct, frozen=True):
    """`asset` has all but what the SQL says."""

    asset: Asset
    dialect: Dialect
    body: Body
    config: dict[str, Any]
    is_snapshot: bool = False


def link_model(linking: Linking, model: Model) -> Linked:
    asset, body, file = model.asset, model.body, model.asset.at
    linked = Linked(blind_spots=[BlindSpot(file.on(line), reason) for line, reason in body.gaps])
    queries = []
    for form in body.forms:
        unread = [BlindSpot(file.on(one.line), one.reason) for one in form if isinstance(one, facts.Unread)]
        # What a gap leaves unreadable is no second problem.
        linked.blind_spots += [] if body.gaps else unread
        if not unread:
            queries += [one.query for one in form if isinstance(one, facts.Run)][-1:]
    if queries:
        asset = _resolve(linking, model, queries, linked)
    else:
        asset = replace(asset, open=True, unread=True)
        linked.blind_spots += [BlindSpot(file, "it holds no query")] * (not linked.blind_spots)
    read = {binding.asset for binding in linked.usage.bindings}
    for table in body.uses:
        source = linking.find(table.parts, file.on(table.line))
        # A ref that the SQL does not show is a hint for dbt's order, unless some of the SQL is hidden from us.
        if source.id not in read or (linked.blind_spots and not queries):
            depend(linked, source, table, asset, "value" if linked.blind_spots else "rows")
    _read_asides(linking, model, asset, linked)
    if day := model.config.get("deprecation_date"):
        linked.usage.deprecated.append(Deprecated(Ref(asset.id), file, str(day)[:10]))
    linked.assets.append(asset)
    linked.usage.faults += _breaches(asset)
    return linked


def depend(linked: Linked, source: Asset, table: q.Table, reader: Asset, use: Any, origin: Origin = "code") -> None:
    """`reader` uses the whole of `source`."""
    at = reader.at.on(table.line)
    linked.usage.bindings.append(Binding(table.parts, source.id, reader.id, at))
    linked.usage.edges.append(Edge(Ref(source.id), Ref(reader.id), at, use, named=False, origin=origin))
    if source.kind == MISSING:
        linked.usage.faults.append(Fault("asset", reader.id, at, source.name, (Ref(source.id),)))


def _resolve(linking: Linking, model: Model, queries: list[q.Query], linked: Linked) -> Asset:
    file = model.asset.at
    this = replace(model.asset, open=True)
    spelt = {use.parts[-1]: use.parts for use in model.body.uses} if model.body.compiled else {}

    def lookup(table: q.Table) -> Asset:
        parts = tuple(part.lower() for part in table.parts[-2:])
        if parts[0] == names.THIS:
            return this
        at = file.on(table.line)
        found = linking.find(parts if parts[0].startswith("dbt__") else table.parts, at)
        return linking.find(spelt[parts[-1]], at) if not found.defined and parts[-1] in spelt else found

    resolver = Resolver(lookup, model.dialect, file, this.id)
    forms: list[Rows] = []
    for query in queries:
        if forms:  # an incremental run reads the table that a full one made
            this = Resolver(lookup, model.dialect, file, this.id).define(model.asset, forms[0])
        forms.append(resolver.rows(query, Scope()))
    rows = forms[0] if len(forms) == 1 else resolver.unite(q.Combine(q.EITHER, (), 1, by_name=True), forms, Scope())
    rows = replace(rows, open=True) if model.body.guessed else rows
    asset = resolver.define(model.asset, rows)
    for name, line in model.body.keys:
        if not rows.named(name) and not rows.may_have(name):
            resolver.fault("field", line, name, (Ref(asset.id, name),))
    linked.usage = resolver.finish()
    linked.blind_spots += [] if model.body.gaps else resolver.blind_spots[:1]
    return replace(asset, fields=asset.fields + _snapshot_fields(model)) if model.is_snapshot else asset


def _read_asides(linking: Linking, model: Model, asset: Asset, linked: Linked) -> None:
    nothing = Asset("", "table", asset.at, open=True, defined=False)

    def lookup(table: q.Table) -> Asset:
        parts = tuple(part.lower() for part in table.parts[-2:])
        if parts[0] == names.THIS:
            return asset
        found = linking.find(parts, asset.at.on(table.line)) if parts[0].startswith("dbt__") else nothing
        return nothing if found.kind == MISSING else found

    usage = linked.usage
    for query in model.body.asides:
        found = Resolver(lookup, model.dialect, asset.at, asset.id).glance(query)
        named, failed = {edge.source for edge in usage.edges if edge.named}, {(f.name, f.at) for f in usage.faults}
        usage.edges += [edge for edge in found.edges if edge.source not in named]
        usage.faults += [fault for fault in found.faults if (fault.name, fault.at) not in failed]


def _snapshot_fields(model: Model) -> tuple[Field, ...]:
    renamed = mapping(model.config.get("snapshot_meta_column_names"))
    deletes = {"dbt_is_deleted": types.TEXT} if model.config.get("hard_deletes") == "new_record" else {}
    return tuple(
        Field(str(renamed.get(name) or name).lower(), model.asset.at, kind, logic=Logic(name))
        for name, kind in (_SNAPSHOT_COLUMNS | deletes).items()
    )


def _breaches(asset: Asset) -> list[Fault]:
    """Where a model is not what its enforced contract says, which dbt would refuse to build."""
    if not asset.promised or asset.unread:
        return []
    fields = {field.name: field for field in asset.fields}
    promised = {field.name: field for field in asset.promised}
    found = [(field.at, name, "is not in its contract") for name, field in fields.items() if name not in promised]
    for name, promise in promised.items():
        field = fields.get(name)
        if field is None and (not asset.open or name in asset.lacks):
            found.append((promise.at, name, "is promised by its contract, but not selected"))
        elif field and field.type.known and promise.type.known and field.type.family != promise.type.family:
            found.append((field.at, name, f"is {field.type}, but its contract promises {promise.type}"))
    return [
        Fault("contract", asset.id, at, name, (Ref(asset.id, name),), f"`{asset.name}.{name}` {what}")
        for at, name, what in found
    ]


def documented_fields(columns: list[Documented], file: Place, dialect: Dialect) -> tuple[Field, ...]:
    """Dotted names describe keys inside a column. YAML seldom lists them all, so they close nothing."""
    fields: dict[str, Field] = {}
    for column in columns:
        name = dialect.fold(column.name.strip('"`'), column.quoted or column.name.startswith('"')).partition(".")[0]
        kind = types.sql_type(column.data_type, dialect.name) if "." not in column.name else types.UNKNOWN
        fields.setdefault(
            name, Field(name, file.on(column.line), kind, not column.not_null, origin="declared", has_default=True)
        )
    return tuple(fields.values())
