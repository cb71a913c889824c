"""Runs a script or a folder of migrations on paper, and reports what stands at the end."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from downwind.graph import tables
from downwind.graph.catalog import plain, qualify, same_name
from downwind.graph.link import Linking
from downwind.graph.resolve_sources import renamed
from downwind.graph.resolver import Resolver
from downwind.graph.results import MISSING, Binding, Fault, Gone, Linked, Parts, Usage
from downwind.graph.scope import Bound, Scope
from downwind.graph.tables import Entry, Pin, View
from downwind.graph.values import Rows, asset_rows
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Ref
from downwind.model.dialects import Dialect
from downwind.model.place import BlindSpot, Place

_TRIGGER_VARIABLES = ("new", "old", "tg_op", "tg_name", "tg_table_name", "tg_table_schema", "tg_argv", "sqlerrm")


@dataclass(frozen=True, slots=True)
class Script:
    """Statements of one file. Those of a versioned migration run only `once`."""

    file: Place
    statements: tuple[facts.Statement, ...]
    #: The name of the asset that its bare queries make.
    label: str
    once: bool = False


class Replay:
    def __init__(self, linking: Linking, system: str, dialect: Dialect, schemas: Parts) -> None:
        self.linking = linking
        self.system = system
        self.dialect = dialect
        self.default_schemas = self.schemas = schemas
        self.result = Linked()
        #: By the last part of their names, dropped ones too.
        self.entries: dict[str, list[Entry]] = {}
        self.routines: dict[tuple[Parts, Parts], tuple[facts.Routine, Script, Parts]] = {}
        self.jobs: dict[str, Asset] = {}
        self.history = Usage()
        self.variables: tuple[str, ...] = ()
        self.cascaded: list[tuple[Entry, list[Fault]]] = []
        self.changes = 0
        #: The routine whose body is being read.
        self.routine = ""

    def run(self, scripts: Iterable[Script]) -> Linked:
        for script in scripts:
            self.script = script
            self.schemas, self.variables = self.default_schemas, ()
            self.statements(self.script.statements)
            self._end_session()
        for routine, script, schemas in list(self.routines.values()):
            self.script, self.schemas = Script(script.file, (), script.label), schemas
            self._read_routine(routine)
            self._end_session()
        return self._finish()

    def statements(self, statements: Iterable[facts.Statement]) -> None:
        for statement in statements:
            if isinstance(statement, facts.Create):
                self._create(statement)
            elif isinstance(statement, facts.Run):
                self._run(statement)
            elif isinstance(statement, facts.Unread):
                self._unread(statement)
            elif isinstance(statement, facts.Uses):
                self._uses(statement.tables, self._job("query"))
            elif isinstance(statement, facts.SearchPath):
                self.schemas = plain(statement.schemas) or self.default_schemas
            elif isinstance(statement, facts.Routine):
                self._define_routine(statement)
            elif not self.routine or ((entry := self._local(statement.table.parts)) and entry.temporary):
                self.changes += 1
                self._alter(statement)

    def _at(self, line: int) -> Place:
        return self.script.file.on(line)

    def _id(self, name: Parts) -> str:
        return f"{self.system}:{'.'.join(name)}"

    def _local(self, parts: Parts, *, dropped: bool = False) -> Entry | None:
        parts = plain(parts)
        names = [parts, *((schema, *parts) for schema in self.schemas)] if len(parts) == 1 else [parts]
        entries = [entry for entry in reversed(self.entries.get(parts[-1], ())) if entry.dropped == dropped]
        found = next((entry for name in names for entry in entries if same_name(name, entry.name)), None)
        # Without a default schema, `orders` and `shop.orders` are one table.
        loose = (
            entry
            for entry in entries
            if not self.schemas and 1 in (len(parts), len(entry.name)) and not entry.temporary
        )
        return found or next(loose, None)

    def _lookup(self, table: q.Table) -> Asset:
        if entry := self._local(table.parts):
            return self._current(entry) if self.script.statements == () else entry.asset
        at = self._at(table.line)
        if plain(table.parts)[-1].startswith("{") and plain(table.parts)[-1].endswith("}"):
            self.result.blind_spots.append(BlindSpot(at, "the name of a table is only known at run time"))
        asset = self.linking.find(table.parts, at, self.schemas)
        gone = None if asset.defined else self._local(table.parts, dropped=True)
        return (
            replace(asset, id=gone.asset.id, kind=MISSING)
            if gone and not gone.temporary and self.script.once
            else asset
        )

    def _resolver(self, reader: str, line: int) -> Resolver:
        resolver = Resolver(self._lookup, self.dialect, self._at(line), reader, self.variables)
        resolver.writer = self.routine or self._id((self.script.label,))
        return resolver

    def _keep(self, resolver: Resolver) -> None:
        usage = resolver.finish()
        self.result.blind_spots += resolver.blind_spots
        (self.history if self.script.once else self.result.usage).extend(usage)

    def _job(self, kind: str, line: int = 1) -> str:
        """The asset that stands for the routine being read, or else for the file."""
        asset_id = self.routine or self._id((self.script.label,))
        if not self.script.once:
            self.jobs.setdefault(asset_id, Asset(asset_id, kind, self._at(line)))
        return asset_id

    def _run(self, statement: facts.Run) -> None:
        target = q.changed_table(statement.query)
        resolver = self._resolver(
            self._lookup(target).id if target else self.routine or self._id((self.script.label,)), statement.line
        )
        rows = resolver.rows(statement.query, Scope())
        if not target:
            if not resolver.usage.bindings:
                return
            if self._job("query", statement.line) in self.jobs and not self.routine:
                earlier = self.jobs[resolver.reader]
                asset = resolver.define(earlier, rows)
                known = {field.name for field in asset.fields}
                self.jobs[asset.id] = replace(
                    asset, fields=(*(f for f in earlier.fields if f.name not in known), *asset.fields)
                )
        self._keep(resolver)

    def _add(self, table: q.Table, kind: str, *, temporary: bool = False) -> Entry:
        name = plain(table.parts[-1:] if temporary else qualify(table.parts, self.schemas))
        owner = (self.routine or self._id((self.script.label,))) + "#" + name[-1].lstrip("#@")
        entry = Entry(
            Asset(owner if temporary else self._id(name), kind, self._at(table.line)), name, temporary=temporary
        )
        self.entries.setdefault(name[-1], []).append(entry)
        return entry

    def _create(self, statement: facts.Create) -> None:
        self.changes += 1
        old = self._local(statement.table.parts)
        if old and old.temporary != statement.temporary:
            old = None
        if old and statement.if_missing and old.asset.defined:
            return
        entry = self._add(statement.table, statement.kind, temporary=statement.temporary)
        self.entries[entry.name[-1]].pop()  # its own query cannot see it yet
        if old and old.view and statement.kind == "view":  # the views on it stay attached
            old.asset, entry = entry.asset, old
            old = None
        if statement.kind == "view" and not statement.temporary:
            entry.view = View(statement, self.script.file, self.schemas)
            self._resolve_view(entry, entry.view, first=True)
        else:
            self._fill_table(entry, statement)
        if old:
            old.dropped = True
        if entry not in self.entries[entry.name[-1]]:
            self.entries[entry.name[-1]].append(entry)

    def _fill_table(self, entry: Entry, statement: facts.Create) -> None:
        asset, file = entry.asset, self.script.file
        own = tuple(tables.declared(column, file) for column in statement.columns)
        if statement.query:
            resolver = self._resolver(asset.id, statement.table.line)
            rows = resolver.rows(statement.query, Scope())
            by_position = self.dialect.name != "mysql" and not (rows.open and all(c.type.known for c in own))
            asset = resolver.define(asset, renamed(rows, tuple(c.name for c in own)) if by_position else rows)
            self._keep(resolver)
            stated = {column.name: column for column in own if column.type.text}
            fields = [replace(stated.pop(f.name), logic=f.logic) if f.name in stated else f for f in asset.fields]
            entry.become(replace(asset, fields=(*fields, *stated.values())))
            return
        parents = [self._lookup(table) for table in statement.like]
        taken = {
            f.name: replace(f, at=asset.at, logic=None, was=(), altered_at=None) for p in parents for f in p.fields
        }
        fields = list((taken | {column.name: column for column in own}).values())
        entry.become(replace(asset, fields=tuple(fields), open=statement.open or any(p.open for p in parents)))

    def _resolve_view(self, entry: Entry, view: View, *, first: bool = False) -> None:
        def lookup(table: q.Table) -> Asset | tuple[Asset, Rows]:
            local = self._local(table.parts)
            if first and local and local is not entry and self.dialect.tracks_renames:
                view.pins[table.parts] = Pin(local, dict(local.columns), local.asset.lacks)
            pin = view.pins.get(table.parts)
            # SQLite looks a name up again, so it finds a table that was rebuilt under it.
            if pin and (not pin.entry.dropped or (self.dialect.name != "sqlite" and not local)):
                asset = pin.entry.asset if first else self._current(pin.entry)
                if pin.entry.dropped:
                    return replace(asset, kind=MISSING)
                return asset, pin.rows(table.line) if self.dialect.name != "sqlite" else _sqlite_rows(pin, table.line)
            return self._lookup(table)

        view.resolved_at = self.changes
        assert view.create.query
        resolver = Resolver(lookup, self.dialect, view.file.on(view.create.table.line), entry.asset.id)
        rows = renamed(resolver.rows(view.create.query, Scope()), tuple(column.name for column in view.create.columns))
        entry.become(resolver.define(entry.asset, rows))
        carried = [edge for edge in view.usage.edges if not edge.named and edge.use == "value"] if not first else []
        view.usage, view.blind_spots = resolver.finish(), resolver.blind_spots
        for pin in view.pins.values() if self.dialect.name == "postgres" else ():
            # PostgreSQL fixes a star when the view is made, and then refuses to drop any of its columns.
            for edge in carried:
                if edge.source.asset == pin.entry.asset.id and edge.source.field in pin.lost():
                    view.usage.faults.append(Fault("field", entry.asset.id, edge.at, edge.source.field, (edge.source,)))

    def _current(self, entry: Entry) -> Asset:
        """The asset as it stands after the last statement."""
        view = entry.view
        if view and view.resolved_at != self.changes:
            script, schemas = self.script, self.schemas
            self.script, self.schemas = Script(view.file, (), script.label, script.once), view.schemas
            self._resolve_view(entry, view)
            self.script, self.schemas = script, schemas
        return entry.asset

    def _alter(
        self, statement: facts.AddColumn | facts.DropColumn | facts.AlterColumn | facts.Rename | facts.Drop
    ) -> None:
        table = statement.table
        if isinstance(statement, facts.Drop):
            self._drop(statement)
        elif isinstance(statement, facts.Rename) and table.parts[-1] == "*":
            for entry in self._in_schema(table.parts[-2]):
                self._rename(entry, (statement.to[0], entry.name[-1]), table.line)
        elif isinstance(statement, facts.Rename):
            entry = self._altering(table)
            self._rename(
                entry, (*entry.name[:-1], *statement.to) if len(statement.to) == 1 else statement.to, table.line
            )
        elif isinstance(statement, facts.AddColumn):
            entry = self._altering(table)
            entry.become(
                tables.with_column(entry.asset, tables.declared(statement.column, self.script.file), statement.after)
            )
        elif isinstance(statement, facts.DropColumn):
            entry = self._altering(table)
            entry.become(tables.without_column(entry.asset, statement.name))
            self.result.usage.gone.append(Gone(Ref(entry.asset.id, statement.name), self._at(statement.line)))
            if statement.cascade:
                self._cascade()
        else:
            entry, at = self._altering(table), self._at(statement.line)
            tables.altered(entry, statement, at)
            if statement.new_name:
                self.result.usage.gone.append(Gone(Ref(entry.asset.id, statement.name), at, statement.new_name))
                if entry.view:
                    names = tuple(facts.Column(field.name, table.line) for field in entry.asset.fields)
                    entry.view.create = replace(entry.view.create, columns=names)

    def _altering(self, table: q.Table) -> Entry:
        """A table that is altered but made elsewhere, as under a baseline, has more columns than we see."""
        entry = self._local(table.parts)
        if entry is None:
            entry = self._add(table, "table")
            entry.asset = replace(entry.asset, open=True, defined=False)
        return entry

    def _rename(self, entry: Entry, name: Parts, line: int) -> None:
        name = plain(name)
        old = Entry(
            entry.asset,
            entry.name,
            temporary=entry.temporary or (bool(entry.asset.filters or _derived(entry.asset)) and not self.script.once),
            dropped=True,
        )
        self.entries[entry.name[-1]][self.entries[entry.name[-1]].index(entry)] = old
        entry.name, entry.temporary = name, False
        entry.asset = replace(
            entry.asset, id=self._id(name), at=self._at(line), aliases=(*entry.asset.aliases, old.asset.name)
        )
        self.entries.setdefault(name[-1], []).append(entry)
        self.result.usage.gone.append(Gone(Ref(old.asset.id), self._at(line), entry.asset.id))
        if old.temporary:  # a script built it under another name, and swapped it in
            for field in entry.asset.fields:
                edge = Edge(
                    Ref(old.asset.id, field.name),
                    Ref(entry.asset.id, field.name),
                    self._at(line),
                    named=False,
                    copies=True,
                )
                self.result.usage.edges.append(edge)

    def _in_schema(self, schema: str) -> list[Entry]:
        return [entry for entry in self._all() if not entry.dropped and entry.name[-2:-1] == (schema,)]

    def _all(self) -> list[Entry]:
        return [entry for entries in self.entries.values() for entry in entries]

    def _drop(self, statement: facts.Drop) -> None:
        parts = statement.table.parts
        if statement.what in ("routine", "trigger"):
            is_trigger = statement.what == "trigger"
            self.routines = {k: v for k, v in self.routines.items() if k[0] != parts[-1:] or bool(k[1]) != is_trigger}
            return
        one = self._local(parts) if statement.what == "relation" else None
        if statement.what == "relation" and one is None and self.script.once:
            one = self._altering(statement.table)
        for entry in self._in_schema(parts[-1]) if statement.what == "schema" else [one] if one else []:
            entry.dropped = True
            entry.temporary |= not self.script.once and _derived(entry.asset)
            self.result.usage.gone.append(Gone(Ref(entry.asset.id), self._at(statement.table.line)))
            self.routines = {key: value for key, value in self.routines.items() if key[1] != entry.name[-1:]}
        if statement.cascade:
            self._cascade()

    def _cascade(self) -> None:
        """CASCADE drops the views that no longer hold. Unless they are made again, that breaks them."""
        for entry in self._all():
            view = entry.view
            if view and not entry.dropped and any(pin.entry.dropped or pin.lost() for pin in view.pins.values()):
                known = set(view.usage.faults)
                self._current(entry)
                if faults := [f for f in view.usage.faults if f.kind in ("field", "asset") and f not in known]:
                    entry.dropped = True
                    self.changes += 1
                    self.cascaded.append((entry, faults))
                    self._cascade()
                    return

    def _unread(self, statement: facts.Unread) -> None:
        self.result.blind_spots.append(BlindSpot(self._at(statement.line), statement.reason))
        if not statement.table:
            if statement.uses:
                self._uses(statement.uses, self._job("query", statement.line))
            return
        self.changes += 1
        entry = self._altering(statement.table)
        if statement.kind:
            entry.view = None
            entry.become(Asset(entry.asset.id, statement.kind, self._at(statement.table.line), open=True, unread=True))
            self._uses(statement.uses, entry.asset.id)
        else:
            entry.asset = replace(entry.asset, open=True)

    def _uses(self, used: tuple[q.Table, ...], reader: str) -> None:
        usage = self.history if self.script.once else self.result.usage
        for table in used:
            asset, at = self._lookup(table), self._at(table.line)
            if asset.id != reader:
                usage.edges.append(Edge(Ref(asset.id), Ref(reader), at, named=False))
                usage.bindings.append(Binding(table.parts, asset.id, reader, at))

    def _define_routine(self, routine: facts.Routine) -> None:
        if routine.table.parts:
            key = routine.table.parts[-1:], routine.on.parts[-1:] if routine.on else ()
            self.routines[key] = routine, self.script, self.schemas
        else:
            self.variables += routine.variables
            self.statements(routine.body)

    def _read_routine(self, routine: facts.Routine) -> None:
        name = plain(qualify(routine.table.parts, self.schemas))
        self.routine = self._id(name) + "()"
        self.variables = (*routine.variables, name[-1], *_TRIGGER_VARIABLES)
        before = len(self.result.usage.bindings)
        if routine.on and routine.on.parts not in (("database",), ("all",)):
            table = self._lookup(routine.on)
            for alias in ("inserted", "deleted") if self.dialect.name == "tsql" else ():
                self.entries[alias] = [Entry(table, (alias,), temporary=True)]
            called = self.routines.get((routine.calls.parts[-1:], ())) if routine.calls else None
            # One function may serve several tables, naming each one's columns in a branch of its own.
            shared = (
                sum(
                    other.calls is not None and other.calls.parts[-1:] == routine.calls.parts[-1:]
                    for other, _, _ in self.routines.values()
                )
                > 1
                if routine.calls
                else False
            )
            for source, file in ((routine, self.script.file), *([(called[0], called[1].file)] if called else ())):
                resolver = Resolver(self._lookup, self.dialect, file, self.routine)
                for node in source.row:
                    scope = Scope(sources=[Bound((), asset_rows(table, node.line))])
                    resolver.name(node, scope)
                if shared:
                    resolver.usage.faults = [replace(fault, kind="shadowed") for fault in resolver.usage.faults]
                self._keep(resolver)
            self.result.usage.bindings.append(
                Binding(routine.on.parts, table.id, self.routine, self._at(routine.on.line))
            )
        self.statements(routine.body)
        for alias in ("inserted", "deleted") if routine.on and self.dialect.name == "tsql" else ():
            self.entries.pop(alias, None)
        if len(self.result.usage.bindings) > before:
            self.jobs[self.routine] = Asset(self.routine, "job", self._at(routine.table.line))
        self.routine = ""

    def _end_session(self) -> None:
        for entry in self._all():
            entry.dropped |= entry.temporary
            if entry.temporary and self.script.once:
                self.entries[entry.name[-1]].remove(entry)

    def _finish(self) -> Linked:
        result, assets = self.result, {}
        self.script = Script(self.script.file, (), self.script.label, self.script.once)
        for entry in sorted(self._all(), key=lambda entry: not entry.dropped):
            if not entry.dropped or entry.temporary:
                assets[entry.asset.id] = entry.asset if entry.dropped else self._current(entry)
            else:
                assets[entry.asset.id] = Asset(entry.asset.id, MISSING, entry.asset.at, open=True)
            if entry.view and not entry.dropped:
                result.usage.extend(entry.view.usage)
                result.blind_spots += entry.view.blind_spots
        for entry, faults in self.cascaded:
            if assets.get(entry.asset.id, entry.asset).kind == MISSING:
                result.usage.faults += [replace(fault, once=True) for fault in faults]
        result.usage.faults += [replace(f, once=True) for f in self.history.faults if f.kind != "shadowed"]

        def stands(ref: Ref) -> bool:
            asset = assets.get(ref.asset)
            column = ref.field.partition(".")[0]
            return (
                asset is not None
                and asset.kind != MISSING
                and (not column or any(f.name == column for f in asset.fields))
            )

        # Data that a migration copied still came from there, but nothing will read those names again.
        for edge in self.history.edges:
            if (
                edge.source.asset != edge.target.asset
                and stands(edge.target)
                and (stands(edge.source) or (edge.source.asset not in assets and "#" not in edge.source.asset))
            ):
                result.usage.edges.append(replace(edge, named=False, copies=False))
        result.assets = [*assets.values(), *self.jobs.values()]
        return result


def _derived(asset: Asset) -> bool:
    return asset.kind == "table" and any(field.logic for field in asset.fields)


def _sqlite_rows(pin: Pin, line: int) -> Rows:
    """SQLite rewrites a view when a column is renamed, and expands its stars afresh each time."""
    rows = asset_rows(pin.entry.asset, line)
    today = dict(rows.columns)
    rows.columns = [(old, today[new]) for old, new in pin.renamed().items() if new in today]
    rows.columns += [(name, value) for name, value in today.items() if name not in pin.renamed().values()]
    return rows
