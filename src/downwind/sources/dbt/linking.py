"""Links dbt's models, seeds, sources and exposures."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.linker import Linking
from downwind.link.results import MISSING, Binding, Deprecated, Fault, Linked, Parts, Signature, Usage
from downwind.model import facts, types
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Field, Logic, Origin, Ref, walk_fields
from downwind.model.dialects import Dialect
from downwind.model.place import BlindSpot, Place
from downwind.model.settings import mapping
from downwind.sources.dbt.reading.project import Body
from downwind.sources.dbt.reading.properties import Documented
from downwind.sql.lexing.cursor import Text
from downwind.sql.lexing.tokens import tokenize
from downwind.sql.reading.columns import read_type
from downwind.sql.replay.tables import declared
from downwind.sql.resolve.resolver import Resolver
from downwind.sql.resolve.scope import Scope
from downwind.sql.resolve.values import Rows
from downwind.sql.templates import refs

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
    #: The columns that have an `accepted_values` test.
    tested: tuple[Field, ...] = ()
    #: For a function: its arguments, and whether each has a default. None if no YAML describes it.
    arguments: tuple[tuple[str, bool], ...] | None = None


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
    _read_side_queries(linking, body.side_queries, model.dialect, asset, asset, linked.usage)
    if day := model.config.get("deprecation_date"):
        linked.usage.deprecated.append(Deprecated(Ref(asset.id), file, str(day)[:10]))
    if listed := {one.name: one.values for one in model.tested}:
        asset = replace(
            asset, fields=tuple(replace(one, values=listed.get(one.name, one.values)) for one in asset.fields)
        )
    if asset.built == "function":
        asset, name = replace(asset, fields=()), asset.name.removesuffix("()").lower()
        linked.usage.edges = [replace(edge, target=Ref(asset.id), copies=False) for edge in linked.usage.edges]
        parameters = tuple(facts.Parameter(one, optional=optional) for one, optional in model.arguments or ())
        if model.arguments is None:  # any name in it may be an argument
            linked.usage.faults = [
                replace(one, kind="shadowed") if one.kind == "field" else one for one in linked.usage.faults
            ]
        linked.usage.routines += [
            Signature(asset.id, (one,), file, None if model.arguments is None else parameters)
            for one in (name, refs.FUNCTION + refs.word(name))
        ]
    linked.assets.append(asset)
    linked.usage.faults += _breaches(asset)
    on_change = model.config.get("on_schema_change") or "ignore"
    if asset.promised and asset.built == "incremental" and on_change in ("ignore", "sync_all_columns"):
        what = f"`{asset.name}` has a contract, so its `on_schema_change` must be `append_new_columns` or `fail`"
        linked.usage.faults.append(Fault("contract", asset.id, file, "", (Ref(asset.id),), what))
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
        if parts[0] == refs.THIS:
            return this
        at = file.on(table.line)
        found = linking.find(parts if parts[0].startswith("dbt__") else table.parts, at)
        return linking.find(spelt[parts[-1]], at) if not found.defined and parts[-1] in spelt else found

    resolver = Resolver(lookup, model.dialect, file, this.id, tuple(name for name, _ in model.arguments or ()))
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
    return replace(asset, fields=asset.fields + _snapshot_fields(model)) if asset.built == "snapshot" else asset


def read_freshness(linking: Linking, job: Asset, source: Parts, texts: list[str], dialect: Dialect) -> Linked:
    from downwind.sources.dbt.rendering.render import read_side_query

    queries = [query for sql in texts for query in read_side_query(sql, dialect.name, job.at.line)]
    linked = Linked([job])
    _read_side_queries(linking, queries, dialect, job, linking.find(source, job.at), linked.usage)
    return linked


def _read_side_queries(
    linking: Linking, queries: list[q.Query], dialect: Dialect, asset: Asset, this: Asset, usage: Usage
) -> None:
    nothing = Asset("", "table", asset.at, open=True, defined=False)

    def lookup(table: q.Table) -> Asset:
        parts = tuple(part.lower() for part in table.parts[-2:])
        if parts[0] == refs.THIS:
            return this
        found = linking.find(parts, asset.at.on(table.line)) if parts[0].startswith("dbt__") else nothing
        return nothing if found.kind == MISSING else found

    for query in queries:
        found = Resolver(lookup, dialect, asset.at, asset.id).reads_only(query)
        named, failed = {edge.source for edge in usage.edges if edge.named}, {(f.name, f.at) for f in usage.faults}
        usage.edges += [edge for edge in found.edges if edge.source not in named]
        usage.faults += [fault for fault in found.faults if (fault.name, fault.at) not in failed]
        usage.relies += [one for one in found.relies if one not in usage.relies]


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
    fields, promised = dict(walk_fields(asset.fields)), dict(walk_fields(asset.promised))
    listed = {"", *(name for name, one in promised.items() if one.fields)}
    found = [
        (field.at, name, "is not in its contract")
        for name, field in fields.items()
        if name not in promised and name.rpartition(".")[0] in listed
    ]
    for name, promise in promised.items():
        field, holder = fields.get(name), fields.get(name.rpartition(".")[0])
        is_known = (holder and not holder.open) if "." in name else not asset.open or name in asset.lacks
        if field is None and is_known:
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
        values = tuple((value, file.on(line)) for value, line in column.values if "." not in column.name)
        field = Field(name, file.on(column.line), kind, not column.not_null, origin="declared", has_default=True)
        fields.setdefault(name, replace(field, values=values))
    return tuple(fields.values())


def promised_fields(columns: list[Documented], file: Place, dialect: Dialect) -> tuple[Field, ...]:
    """A contract lists all the fields of a struct, by dotted names or in its type."""
    found = []
    for field in documented_fields(columns, file, dialect):
        dotted = [one for one in columns if one.name.lower().startswith(field.name.lower() + ".")]
        inner = promised_fields([replace(one, name=one.name.partition(".")[2]) for one in dotted], file, dialect)
        if not inner and field.type.kind in ("struct", "array"):
            text = Text(field.type.text, dialect, lambda _offset, _word, line=field.at.line: (line, False))  # type: ignore[misc]
            inner = tuple(declared(one, file) for one in read_type(text, tokenize(text.sql, dialect.name))[1])
        found.append(replace(field, fields=inner, nullable=field.nullable or bool(dotted)))
    return tuple(found)
