"""Runs a script or a folder of migrations on paper, and reports what stands at the end."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from downwind.link.catalog import plain
from downwind.link.results import MISSING, Binding, Filled, Linked
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Ref
from downwind.model.place import BlindSpot
from downwind.sql.replay import full_schemas, routines, tables, user_types
from downwind.sql.replay.alterations import alter
from downwind.sql.replay.session import Script, Session
from downwind.sql.replay.tables import Entry, View
from downwind.sql.replay.views import refresh, resolve_view
from downwind.sql.resolve.relations import renamed
from downwind.sql.resolve.scope import Scope

__all__ = ["Replay", "Script"]


class Replay(Session):
    def run(self, scripts: Sequence[Script], full: Sequence[Script] = (), types: Sequence[Script] = ()) -> Linked:
        """`full` are the schema files beside the migrations, the one that they belong to first."""
        self._scripts(types)
        steps = full_schemas.steps_by_table(one for one in scripts if one.once)
        self.dropped_later = {name for name, own in steps.items() if isinstance(own[-1], facts.Drop | facts.Rename)}
        stated = [table for script in full for table in self._tables_of(script)]
        tables = list({table.name: table for table in reversed(stated)}.values())
        starts = [full_schemas.wound_back(table, steps) for table in tables]
        if all(start == table.asset for start, table in zip(starts, tables, strict=True)):
            self._scripts([*reversed(full), *scripts])
        else:
            self._scripts(_only(one, (s for s in one.statements if isinstance(s, facts.EnumType))) for one in full)
            for start, table in zip(starts, tables, strict=True):
                if start:
                    self.add(entry := Entry(start, table.name))
                    entry.become(start)
            self._scripts(scripts)
            full_schemas.settle(self, tables, scripts)
            self._scripts(_only(one, full_schemas.rest_of(one, self)) for one in full)
        for asset in (table.asset for table in stated):
            self.result.usage.stated += [(Ref(asset.id), asset.at)]
            self.result.usage.stated += [(Ref(asset.id, one.name), one.at) for one in asset.fields]
        user_types.apply(self)
        # Views and routines are judged by what is there when they are next used.
        for stored in routines.existing(self):
            routines.note_filled(self, stored.routine)
        for entry in self.all():
            if not entry.dropped:
                refresh(self, entry)
        for stored in routines.existing(self):
            routines.read(self, stored, self._statements)
        return self._finish()

    def _scripts(self, scripts: Iterable[Script]) -> None:
        for script in scripts:
            self.script, self.schemas, self.variables = script, self.default_schemas, ()
            self._statements(script.statements)
            self.drop_temporary_tables()

    def _tables_of(self, script: Script) -> list[Entry]:
        alone = Replay(self.linking, self.system, self.dialect, self.default_schemas)
        alone._scripts([script])
        self.result.blind_spots += alone.result.blind_spots
        return [one for one in alone.all() if one.asset.kind == "table" and one.asset.defined and not one.dropped]

    def _statements(self, statements: Iterable[facts.Statement]) -> None:
        for statement in (one for whole in statements for one in tables.without_holes(whole)):
            if isinstance(statement, facts.Create):
                self._create(statement)
            elif isinstance(statement, facts.Run):
                self._run(statement)
            elif isinstance(statement, facts.Unread):
                self._unread(statement)
            elif isinstance(statement, facts.SearchPath):
                self.schemas = plain(statement.schemas) or self.default_schemas
            elif isinstance(statement, facts.EnumType):
                user_types.define(self, statement)
            elif isinstance(statement, facts.Routine):
                self._define_routine(statement)
            # What a routine would do to a table when it is called has not happened yet.
            elif not self.routine or ((entry := self.local(statement.table.parts)) and entry.temporary):
                alter(self, statement)

    def _query_asset(self, line: int) -> Asset:
        asset = Asset(self.author, "query", self.at(line))
        return asset if self.script.once else self.jobs.setdefault(asset.id, asset)

    def _run(self, statement: facts.Run) -> None:
        if self.script.once:
            routines.invoke(self, statement.query, self._statements)
        target = q.changed_table(statement.query)
        resolver = self.resolver(self.lookup(target).id if target else self.author, statement.line)
        rows = resolver.rows(statement.query, Scope())
        if self.script.once:
            self.result.usage.rescaled += [
                (Ref(resolver.reader, one.parts[-1]), self.at(one.line)) for one in _rescaled(statement.query)
            ]
            updates = resolver.usage.writes if isinstance(statement.query, q.Change) and statement.query.sources else ()
            self.result.usage.filled += [
                Filled(one.ref, one.at, "backfill", one.logic.inputs if one.logic else ()) for one in updates
            ]
        if not resolver.usage.bindings:
            self.usage.relies += resolver.usage.relies
            return
        if not target and not self.routine and not self.script.once:
            earlier = self._query_asset(statement.line)
            asset = resolver.define(earlier, rows)
            fields = {field.name: field for field in (*earlier.fields, *asset.fields)}
            self.jobs[asset.id] = replace(asset, fields=tuple(fields.values()))
        self.keep(resolver)

    def _create(self, statement: facts.Create) -> None:
        self.changes += 1
        old = self.local(statement.table.parts)
        old = old if old and old.temporary == statement.temporary else None
        if old and statement.if_missing and old.asset.defined:
            return
        entry = self.new_entry(statement.table, statement.kind, temporary=statement.temporary)
        if old and old.view and statement.kind == "view":  # the views on it stay attached
            statement = (
                replace(statement, into=statement.into or old.view.create.into) if statement.amends else statement
            )
            old.asset, entry, old = entry.asset, old, None
        if statement.query and statement.kind in ("view", "job") and not statement.temporary:
            entry.view = View(statement, self.script.file, self.schemas, since=len(self.renames))
            resolve_view(self, entry, entry.view, first=statement.kind == "view")
        elif statement.query:
            entry.become(self._from_query(entry.asset, statement, statement.query))
        else:
            entry.become(self._from_columns(entry.asset, statement))
            entry.note_generated(statement.columns)
        for parent in filter(None, (self.local(table.parts) for table in statement.like if statement.inherits)):
            parent.heirs.append(entry)
        if old:
            old.dropped = True
        self.add(entry)

    def _from_query(self, asset: Asset, statement: facts.Create, query: q.Query) -> Asset:
        own = [tables.declared(column, self.script.file) for column in statement.columns]
        resolver = self.resolver(asset.id, statement.table.line)
        rows = resolver.rows(query, Scope())
        by_position = self.dialect.name != "mysql" and not (rows.open and all(column.type.known for column in own))
        asset = resolver.define(asset, renamed(rows, tuple(column.name for column in own)) if by_position else rows)
        self.keep(resolver)
        stated = {column.name: column for column in own if column.type.text}
        fields = [replace(stated.pop(f.name), logic=f.logic) if f.name in stated else f for f in asset.fields]
        added = (tables.declared(one, self.script.file) for one in statement.beside if not rows.named(one.name))
        return replace(asset, fields=(*fields, *stated.values(), *added))

    def _from_columns(self, asset: Asset, statement: facts.Create) -> Asset:
        parents = [self.lookup(table) for table in statement.like]
        fields = {
            f.name: replace(f, at=asset.at, logic=None, was=(), altered_at=None) for p in parents for f in p.fields
        }
        fields |= {column.name: tables.declared(column, self.script.file) for column in statement.columns}
        is_open = statement.open or any(p.open for p in parents)
        return replace(asset, fields=tuple(fields.values()), open=is_open, keys=statement.keys)

    def _unread(self, statement: facts.Unread) -> None:
        self.result.blind_spots.append(BlindSpot(self.at(statement.line), statement.reason))
        if not statement.table:
            if statement.uses:
                self._uses(statement.uses, self._query_asset(statement.line).id)
            return
        self.changes += 1
        if statement.table.parts == ("*",):
            for entry in (entry for entry in self.all() if entry.asset.kind == "table" and not self.routine):
                entry.asset = replace(entry.asset, open=True)
            return
        entry = self.existing(statement.table)
        if statement.kind:
            entry.view = None
            entry.become(Asset(entry.asset.id, statement.kind, self.at(statement.table.line), open=True, unread=True))
            self._uses(statement.uses, entry.asset.id)
        else:
            entry.asset = replace(entry.asset, open=True)

    def _uses(self, used: tuple[q.Table, ...], reader: str) -> None:
        for table in used:
            asset, at = self.lookup(table), self.at(table.line)
            if asset.id != reader:
                self.usage.edges.append(Edge(Ref(asset.id), Ref(reader), at, named=False))
                self.usage.bindings.append(Binding(table.parts, asset.id, reader, at))

    def _define_routine(self, routine: facts.Routine) -> None:
        if routine.table.parts:
            routines.define(self, routine)
        else:
            self.variables += routine.variables
            self._statements(routine.body)

    def _finish(self) -> Linked:
        result, assets = self.result, {}
        for entry in sorted(self.all(), key=lambda entry: not entry.dropped):
            gone = entry.dropped and not entry.temporary
            assets[entry.asset.id] = Asset(entry.asset.id, MISSING, entry.asset.at, open=True) if gone else entry.asset
            if entry.view and not entry.dropped:
                result.usage.extend(entry.view.usage)
                result.blind_spots += entry.view.blind_spots
        cascaded = (faults for entry, faults in self.cascaded if assets[entry.asset.id].kind == MISSING)
        lost = [replace(fault, cascaded=True) for faults in cascaded for fault in faults]
        result.usage.faults += [replace(f, once=True) for f in (*lost, *self.history.faults) if f.kind != "shadowed"]
        # Data that a migration copied still came from there, but nothing will read those names again.
        for edge in self.history.edges:
            elsewhere = edge.source.asset not in assets and "#" not in edge.source.asset
            if (
                edge.source.asset != edge.target.asset
                and _stands(edge.target, assets)
                and (elsewhere or _stands(edge.source, assets))
            ):
                result.usage.edges.append(replace(edge, named=False, copies=False))
        jobs = {key: job for key, job in self.jobs.items() if key not in assets or assets[key].kind == MISSING}
        result.assets = list((assets | jobs).values())
        return result


def _only(script: Script, statements: Iterable[facts.Statement]) -> Script:
    return replace(script, statements=tuple(statements))


def _rescaled(query: q.Query) -> list[q.Name]:
    """The columns of `UPDATE t SET amount = amount * 100`, which changes the unit of every row."""
    if not isinstance(query, q.Change) or query.where or len(query.sources) > 1:
        return []
    return [
        name
        for fill in query.fills
        if not fill.inserts and isinstance(fill.rows, q.Select)
        for name, item in zip(fill.columns, fill.rows.items, strict=False)
        if _scales(item.value, name.parts[-1])
    ]


def _scales(value: q.Expr, column: str) -> bool:
    if isinstance(value, q.Cast):
        return _scales(value.arg, column)
    if not isinstance(value, q.Call) or set(q.names_in(value)) != {column}:
        return False
    return value.op in ("mul", "div", "intdiv") or (
        value.op in ("round", "floor", "ceil") and _scales(value.args[0], column)
    )


def _stands(ref: Ref, assets: dict[str, Asset]) -> bool:
    asset, column = assets.get(ref.asset), ref.field.partition(".")[0]
    return asset is not None and asset.kind != MISSING and (not column or any(f.name == column for f in asset.fields))
