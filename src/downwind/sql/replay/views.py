"""Views in a replayed script: how they see later changes to the tables under them."""

from msgspec.structs import replace

from downwind.link.results import MISSING, Fault, Relies, Usage, mark
from downwind.model.assets import Asset, Ref
from downwind.model.query import Fill, Query, Select, Star, Table, natural_name
from downwind.sql.replay.session import Script, Session
from downwind.sql.replay.tables import Entry, Pin, View
from downwind.sql.resolve.relations import renamed
from downwind.sql.resolve.resolver import Resolver
from downwind.sql.resolve.scope import Scope
from downwind.sql.resolve.values import Rows, asset_rows


def resolve_view(session: Session, entry: Entry, view: View, *, first: bool = False) -> None:
    """The `first` time, an engine that tracks renames ties the view to the tables and columns that it finds."""
    sqlite = session.dialect.name == "sqlite"

    def lookup(table: Table) -> Asset | tuple[Asset, Rows]:
        local = session.local(table.parts)
        if first and local and local is not entry and session.dialect.tracks_renames:
            view.pins[table.parts] = Pin(local, dict(local.columns), local.asset.lacks)
        pin = view.pins.get(table.parts)
        # A table may have been rebuilt under its name, and SQLite always looks again.
        if pin is None or (pin.entry.dropped and (sqlite or local)):
            return refresh(session, local) if local else session.lookup(table)
        asset = refresh(session, pin.entry)
        if pin.entry.dropped:
            return replace(asset, kind=MISSING)
        return asset, _sqlite_rows(pin, table.line) if sqlite else pin.rows(table.line)

    view.resolved_at = session.changes
    create = view.create
    assert create.query
    resolver = Resolver(lookup, session.dialect, view.file.on(create.table.line), entry.asset.id, create.variables)
    rows = renamed(resolver.rows(create.query, Scope()), tuple(column.name for column in create.columns))
    if sqlite and not first and not create.columns:
        rows = _following(rows, create.query)
    entry.become(resolver.define(entry.asset, rows))
    view.usage, view.blind_spots = resolver.finish(), resolver.blind_spots
    if create.into:
        view.usage.extend(_written_to(session, entry.asset, view, create.into))
    for old, new in session.renames[view.since :] if session.dialect.name == "postgres" else ():
        view.usage.relies = [_followed(one, old, new) for one in view.usage.relies]
        view.usage.faults = [one for one in view.usage.faults if not any(r.field.endswith(f".{old}") for r in one.refs)]
    if first:
        view.starred = [edge for edge in view.usage.edges if not edge.named and edge.use == "value"]
    for pin in view.pins.values() if session.dialect.name == "postgres" else ():
        # PostgreSQL fixes a star when the view is made, and then refuses to drop any of its columns.
        lost = (
            edge for edge in view.starred if edge.source.asset == pin.entry.asset.id and edge.source.field in pin.lost()
        )
        view.usage.faults += [
            Fault("field", entry.asset.id, edge.at, edge.source.field, (edge.source,)) for edge in lost
        ]


def _followed(use: Relies, old: str, new: str) -> Relies:
    """PostgreSQL keeps a view's functions and enum labels by their identities."""
    if use.need == "call" and use.ref.leaf == old:
        return replace(use, ref=use.ref.parent.child(new))
    if use.need == "cases" or (use.need == "value" and use.effect == "fails"):
        return replace(use, what=tuple(mark(new) if one == mark(old) else one for one in use.what))
    return use


def _written_to(session: Session, source: Asset, view: View, into: Table) -> Usage:
    """ClickHouse matches the columns by name, and fills those that the view lacks with their defaults."""
    target, line = session.lookup(into), into.line
    resolver = Resolver(session.lookup, session.dialect, view.file.on(line), target.id)
    resolver.writer = source.id
    rows = asset_rows(source, line)
    rows = rows.with_columns([(name, resolver.mention(value, line)) for name, value in rows.columns])
    resolver.fill(target, resolver.table(into)[1], Fill((), None, by_name=True), rows, line, set())
    for one in (one for one in target.fields if not rows.named(one.name) and not rows.open):
        resolver.fault("shadowed", line, one.name, (Ref(source.id, one.name),), effect="null")
    return resolver.finish()


def refresh(session: Session, entry: Entry) -> Asset:
    """The asset as it stands now."""
    view = entry.view
    if view and view.resolved_at != session.changes:
        with session.inside(Script(view.file, (), session.script.label, session.script.once), view.schemas):
            resolve_view(session, entry, view)
    return entry.asset


def cascade(session: Session) -> None:
    """CASCADE drops the views that no longer hold. Unless they are made again, that breaks them."""
    for entry in session.all():
        view = entry.view
        if view and not entry.dropped and any(pin.entry.dropped or pin.lost() for pin in view.pins.values()):
            refresh(session, entry)
            if faults := [fault for fault in view.usage.faults if fault.kind in ("field", "asset")]:
                entry.dropped = True
                session.changes += 1
                session.cascaded.append((entry, faults))
                cascade(session)
                return


def _following(rows: Rows, query: Query) -> Rows:
    """A column of a SQLite view that has no alias takes the new name of the one that it selects."""
    items = query.items if isinstance(query, Select) else ()
    bare = {natural_name(item.value) for item in items if not item.alias}
    if any(isinstance(item.value, Star) for item in items):
        bare |= {name for name, _ in rows.columns} - {item.alias for item in items}
    columns = [(v.logic.inputs[0].leaf if name in bare and not v.logic.form else name, v) for name, v in rows.columns]
    return rows.with_columns(columns)


def _sqlite_rows(pin: Pin, line: int) -> Rows:
    """SQLite rewrites a view when a column is renamed, and expands its stars afresh each time."""
    rows = asset_rows(pin.entry.asset, line)
    today, names = dict(rows.columns), pin.renamed()
    rows.columns = [(old, today[new]) for old, new in names.items() if new in today]
    rows.columns += [(name, value) for name, value in today.items() if name not in names.values()]
    return rows
