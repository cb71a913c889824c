"""Turns the reads, writes and SQL of code into edges, writes and faults."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.linker import Linking
from downwind.link.results import MISSING, Binding, Expects, Fault, Linked, Relies, Write, mark
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import LOST, Asset, Edge, Effect, Field, Logic, Ref, Use
from downwind.model.dialects import DIALECTS
from downwind.model.place import BlindSpot, Place
from downwind.model.walk import walk
from downwind.sources.code.effects import (
    EMITTED,
    POSITION,
    Datum,
    Expected,
    Needed,
    Origin,
    Put,
    Read,
    Sql,
    Store,
)
from downwind.sql.resolve.resolver import Resolver
from downwind.sql.resolve.scope import Scope
from downwind.sql.resolve.values import Input, Rows, Value

#: Begins the id of a parameter or a temporary view, until the edges from it are traced to where it comes from.
_GIVEN = "#given:"


class Service(Struct, frozen=True, array_like=True, cache_hash=True):
    """The system that a file's code belongs to."""

    system: str
    dialect: str
    schemas: tuple[str, ...]
    #: The folder that its jobs are named from.
    folder: str = ""
    #: The schemas that DDL in other dialects makes, each after its dialect.
    elsewhere: tuple[tuple[str, str], ...] = ()
    #: The systems that hold DDL and no code, whose tables are there for others to use.
    codeless: tuple[str, ...] = ()

    def schemas_in(self, dialect: str) -> tuple[str, ...] | None:
        """Where a client of another database looks for a bare name."""
        return tuple(schema for spoken, schema in self.elsewhere if spoken == dialect) or None

    def table_id(self, name: tuple[str, ...]) -> str:
        return f"{self.system}:{'.'.join((*self.schemas[:1], *name) if len(name) == 1 else name)}"


@dataclass(slots=True)
class Flows:
    linking: Linking
    service: Service
    sql: dict[str, Sql]
    result: Linked = field(default_factory=Linked)
    _assets: dict[Store, Asset] = field(default_factory=dict)
    _rows: dict[str, Rows | None] = field(default_factory=dict)
    _jobs: dict[str, Asset] = field(default_factory=dict)
    #: How each key of a message was read at each place, which the edges that carry its value must say too.
    _manner: dict[tuple[Store, tuple[str, ...], Place], Read] = field(default_factory=dict)

    #: The columns that queries name in their results, which they need whether or not the code goes on to use them.
    _selected: list[Edge] = field(default_factory=list)

    def run(self, reads: list[Read], puts: Iterable[Put], expected: list[Expected], needed: list[Needed]) -> Linked:
        usage = self.result.usage
        self._manner = {(one.origin.store, one.origin.path, one.origin.at): one for one in reads}
        for key in self.sql:
            self._statements(key)
        for put in puts:
            self._put(put)
        for one in expected:
            origin = one.origin
            ref, reader = Ref(self._bind(origin.store, origin.at).id, ".".join(origin.path)), self._job(origin.at)
            usage.expects.append(Expects(ref, reader, origin.at, one.spelt, one.takes, one.converts, one.events))
        for use in needed:
            self._relies(use)
        covered = {(edge.source, edge.at) for edge in usage.edges if edge.named}
        for read in reads:
            job = Ref(self._job(read.origin.at))
            edges = self._edges(read.origin, job, read.use, read)
            usage.edges += [edge for edge in edges if read.use != "named" or (edge.source, edge.at) not in covered]
        covered |= {(edge.source, edge.at) for edge in usage.edges if edge.named}
        usage.edges += [edge for edge in self._selected if (edge.source, edge.at) not in covered]
        outer = {(edge.source.parent, edge.at) for edge in usage.edges if edge.named and "." in edge.source.field}
        usage.edges = [e for e in dict.fromkeys(usage.edges) if e.use != "named" or (e.source, e.at) not in outer]
        usage.faults = list(dict.fromkeys(usage.faults))
        usage.bindings = list({(one.asset, one.reader): one for one in reversed(usage.bindings)}.values())
        used = {edge.target.asset for edge in usage.edges} | {one.reader for one in usage.bindings}
        used |= {one.reader for one in usage.faults}
        self.result.assets += [job for job in self._jobs.values() if job.id in used]
        return self.result

    def _relies(self, use: Needed) -> None:
        at, usage = use.origin.at, self.result.usage
        what, job, faults = (
            tuple(map(mark, use.what)) if use.need == "value" else use.what,
            self._job(at),
            len(usage.faults),
        )
        for edge in self._edges(use.origin, Ref(job), "value"):
            if edge.copies and (edge.source.field or not use.origin.path):
                effect: Effect = "null" if use.need == "value" else "fails"
                usage.relies.append(Relies(use.need, edge.source, what, job, at, effect))
        del usage.faults[faults:]  # its read says what is wrong with its name

    def _job(self, at: Place) -> str:
        """The asset that stands for a file's code."""
        name = at.path.removeprefix(self.service.folder + "/")
        job = f"{self.service.system}:{name.rpartition('.')[0] if '/' in name else name}"
        self._jobs.setdefault(job, Asset(job, "job", at.on(1)))
        return job

    def _asset(self, store: Store, at: Place) -> Asset:
        if store not in self._assets:
            if store.kind == "table":
                name = store.name
                if len(name) <= 2 and store.home not in ("", EMITTED, self.service.system):
                    name = (store.home, *name)
                self._assets[store] = self.linking.find(name, at, self.service.schemas_in(store.dialect))
            else:
                self._assets[store] = Asset(store.name[0], store.kind, at, open=True, defined=False)
                self.result.assets.append(self._assets[store])
        return self._assets[store]

    def _bind(self, store: Store, at: Place, reader: str = "") -> Asset:
        asset, reader = self._asset(store, at), reader or self._job(at)
        self.result.usage.bindings.append(Binding(store.name, asset.id, reader, at))
        if asset.kind == MISSING:
            self.result.usage.faults.append(Fault("asset", reader, at, asset.name, (Ref(asset.id),)))
        return asset

    def _edges(self, origin: Origin, target: Ref, use: Use, read: Read | None = None) -> Iterator[Edge]:
        read = read or self._manner.get((origin.store, origin.path, origin.at)) or Read(origin)
        read = replace(read, doubt="perhaps") if origin.store.reflected and not read.doubt else read
        at, copies = origin.at, origin.copies and use == "value"
        if origin.store.kind == "query":
            yield from self._from_query(origin, target, use)
            return
        if origin.path and self._outlived(origin.store, at):
            return
        asset, path = self._bind(origin.store, at), tuple(one for one in origin.path if one[:1] != POSITION)
        known = _field(asset, path[0]) if path else None
        ref = Ref(asset.id, ".".join((known.name, *path[1:]) if known else path))
        rivals = [self._asset(one, at) if one.name[0] and one.kind != "query" else None for one in origin.rivals]
        if read.doubt == "missing":
            self.result.usage.faults.append(Fault("field", self._job(at), at, path[0], (ref,)))
            return
        if path[1:] and not known and origin.store.reflected:
            return  # the line that names the column answers for the keys inside it
        if path and not known:
            taken = any(one and _field(one, path[0]) for one in rivals)
            if not asset.open or read.doubt:
                is_sure = (
                    read.doubt != "perhaps"
                    and not (taken or asset.open)
                    and all(one and not one.open for one in rivals)
                )
                refs: tuple[Ref, ...] = (
                    (ref, Ref(asset.id, f"{path[0]}_id")) if read.doubt else (Ref(asset.id, path[0]),)
                )
                if (folded := DIALECTS[self.service.dialect].fold(path[0], quoted=True)) != path[0]:
                    refs += (Ref(asset.id, folded),)
                fault = Fault("field" if is_sure else "shadowed", self._job(at), at, path[0], refs, "", origin.effect)
                self.result.usage.faults.append(fault)
            if not asset.open or read.doubt or taken:
                return
        beside = tuple(Ref(asset.id, ".".join(one.path)) for one in read.beside)
        named, guessed = origin.named and bool(path), bool(rivals and not known)
        effect = read.origin.effect
        yield Edge(ref, target, at, use, named, copies, (), effect, guessed, beside, events=read.events)

    def _from_query(self, origin: Origin, target: Ref, use: Use) -> Iterator[Edge]:
        rows = self._statements(origin.store.name[0])
        if rows is None:
            return
        at, copies = origin.at, origin.copies and use == "value"
        if not origin.path:
            for name, value in rows.columns if use == "value" else ():
                yield from self._from_value(value, (), target.child(name) if copies else target, origin, use)
            yield from (Edge(one.ref, target, at, use, False, copies and one.copies) for one in rows.rest)
            return
        name, *keys = origin.path
        found = [value for key, value in rows.columns if key.lower() == name.lower()]
        if name[:1] == POSITION:
            found = [value for _, value in rows.columns[int(name[1:]) :][:1]] if not rows.open else []
        elif not found and rows.open:
            found = [Value(tuple(replace(one, ref=one.ref.child(name)) for one in rows.rest if one.copies))]
        elif not found:
            # It may be a method of the row, or another side's column, unless a star used to bring it.
            refs = tuple(one.child(name) for one in rows.origins)
            self.result.usage.faults.append(Fault("shadowed", self._job(at), at, name, refs, "", origin.effect))
        for value in found[:1]:
            yield from self._from_value(value, tuple(keys), target, origin, use)

    def _from_value(self, value: Value, keys: tuple[str, ...], target: Ref, origin: Origin, use: Use) -> Iterator[Edge]:
        home = self.sql[origin.store.name[0]].at
        for one in value.all_inputs():
            ref = one.ref.child(".".join(keys)) if keys and one.copies else one.ref
            # Where a star brought the column, it is the code that names it.
            here = bool(origin.path) and origin.path[0][:1] != POSITION and (not one.named or ref != one.ref)
            copies = one.copies and origin.copies and use == "value"
            at = origin.at if here else home.on(one.line)
            edge = Edge(ref, target, at, use if one.use == "value" else one.use, here or one.named, copies)
            if here or use == "value":
                yield from self._traced(
                    replace(edge, effect=origin.effect if here else one.effect), origin.store.name[0]
                )

    def _statements(self, key: str) -> Rows | None:
        """Resolve a string of SQL, once. Returns the rows of its last statement."""
        if key in self._rows or key not in self.sql:
            return self._rows.get(key)
        sql, self._rows[key] = self.sql[key], None
        given = dict(sql.params)

        def lookup(table: q.Table) -> Asset:
            if len(table.parts) == 1 and table.parts[0] in given:
                return Asset(_GIVEN + table.parts[0], "table", sql.at, open=True)
            if q.HOLE in table.parts[-1]:
                reason = "the name of a table is only known at run time"
                self.result.blind_spots.append(BlindSpot(sql.at.on(table.line), reason, "dynamic"))
            return self.linking.find(table.parts, sql.at.on(table.line), self.service.schemas_in(sql.dialect))

        for statement in sql.statements:
            if isinstance(statement, facts.Unread):
                self.result.blind_spots.append(BlindSpot(sql.at.on(statement.line), statement.reason))
            if not isinstance(statement, facts.Run):
                continue
            target, job = q.changed_table(statement.query), self._job(sql.at)
            reader = lookup(target).id if target else job
            resolver = Resolver(lookup, DIALECTS[sql.dialect], sql.at.on(statement.line), reader)
            resolver.writer = job
            scope = Scope(locals=_Parameters(statement.line))
            self._rows[key] = resolver.rows(statement.query, scope)
            self._note_selected(key, Ref(job))
            usage = resolver.finish()
            self.result.blind_spots += resolver.blind_spots
            edges, usage.edges = usage.edges, []
            if usage.faults and (joined := self._joined_elsewhere(sql)):
                usage.faults = [one for one in usage.faults if one.kind != "field" or one.name not in joined]
            usage.bindings = [one for one in usage.bindings if not one.asset.startswith(_GIVEN)]
            usage.relies = [one for one in usage.relies if not one.ref.asset.startswith(_GIVEN)]
            usage.writes = [replace(one, logic=None) if _uses_given(one.logic) else one for one in usage.writes]
            self.result.usage.extend(usage)
            for edge in edges:
                datum = given.get(edge.source.asset.removeprefix(_GIVEN))
                if datum and datum.keys and edge.copies and edge.target.field and not edge.source.field:
                    self._write(edge.target, datum, job, "", edge.at)
                else:
                    self.result.usage.edges += self._traced(edge, key)
        return self._rows[key]

    def _joined_elsewhere(self, sql: Sql) -> set[str]:
        """The aliases of tables that only another form of a statement has.

        One condition may add a column here and its join there, and we also try the one without the other.
        """
        forms = (one for one in self.sql.values() if one.at == sql.at and one is not sql)
        own, others = (
            {node.alias for one in some for node in walk(one.statements) if isinstance(node, q.Source)}
            for some in ([sql], forms)
        )
        return others - own

    def _note_selected(self, key: str, job: Ref) -> None:
        rows, home = self._rows[key], self.sql[key].at
        for one in (one for _, value in (rows.columns if rows else ()) for one in value.all_inputs()):
            if one.named and one.ref.field and not one.ref.asset.startswith(_GIVEN):
                edge = Edge(one.ref, job, home.on(one.line), "named", effect=one.effect)
                self._selected.append(replace(edge, guessed=one.guessed, beside=one.beside))

    def _traced(self, edge: Edge, key: str) -> list[Edge]:
        """An edge from a parameter or a temporary view, as edges from what fills that."""
        if not edge.source.asset.startswith(_GIVEN):
            return [edge]
        datum = dict(self.sql[key].params).get(edge.source.asset.removeprefix(_GIVEN))
        path = tuple(filter(None, edge.source.field.split(".")))
        while datum and path and (inner := dict(datum.keys or ()).get(path[0])):
            datum, path = inner, path[1:]
        found: list[Edge] = []
        for origin in datum.origins if datum else ():
            if path and origin.copies:
                origin = replace(origin, path=(*origin.path, *path), at=edge.at, named=edge.named)
            found += self._edges(replace(origin, copies=origin.copies and edge.copies), edge.target, edge.use)
        for name, _ in datum.keys or () if datum and not path else ():
            target = edge.target.child(name) if edge.copies else edge.target
            found += self._traced(replace(edge, source=edge.source.child(name), target=target), key)
        return found

    def _outlived(self, store: Store, at: Place) -> bool:
        """An object's attributes work without its table. It is the queries that fail, and the model if they use it."""
        return store.kind == "table" and store.home not in ("", EMITTED) and self._asset(store, at).kind == MISSING

    def _put(self, put: Put) -> None:
        if self._outlived(put.store, put.at):
            return
        asset = self._asset(put.store, put.at)
        usage, whole = self.result.usage, Ref(asset.id)
        is_message = put.store.kind == "topic" or put.store.home == EMITTED
        usage.bindings.append(Binding(put.store.name, asset.id, asset.id, put.at))
        keys = put.value.keys or ()
        if put.store.reflected or not (asset.open or is_message):
            kind: Literal["field", "shadowed"] = "shadowed" if put.store.reflected else "field"
            for name, datum in keys:
                if not _field(asset, name):
                    refs = (whole.child(name), *([whole.child(f"{name}_id")] if put.store.home else []))
                    usage.faults.append(Fault(kind, self._job(datum.at), datum.at, name, refs))
            keys = tuple((known.name, datum) for name, datum in keys if (known := _field(asset, name)))
        writer = f"{self.service.system} {put.event or put.shape}" if is_message else self._job(put.at)
        value = replace(put.value, keys=None if put.value.keys is None else keys)
        first = len(usage.writes)
        self._write(whole, value, writer, put.event, None, own=is_message or (put.whole and not asset.defined))
        if put.checked:
            usage.writes[first] = replace(usage.writes[first], checked=True)

    def _write(self, ref: Ref, datum: Datum, writer: str, event: str, at: Place | None, *, own: bool = True) -> None:
        """`own` says that its keys are all that the target gets."""
        usage = self.result.usage
        edges = [edge for origin in datum.origins for edge in self._edges(origin, ref, "value")]
        # A query's columns arrive one by one, and those that were dropped or replaced since do not.
        edges = [edge for edge in edges if edge.target == ref or edge.target.leaf not in datum.skips]
        usage.edges += [replace(edge, skips=datum.skips) if edge.copies else edge for edge in edges]
        inputs = tuple(dict.fromkeys(edge.source for edge in edges))
        logic = Logic(datum.form or ("" if len(inputs) == 1 else "many"), inputs) if inputs or datum.form else None
        if own or ref.field:
            built = datum.keys is not None
            write = Write(ref, writer, at or datum.at, logic, datum.type, not datum.sure, built, datum.open, event)
            usage.writes.append(replace(write, constants=datum.constants) if datum.constants else write)
        for name, inner in datum.keys or ():
            self._write(ref.child(name), inner, writer, event, None)


class _Parameters(dict[str, Value]):
    """Holds every parameter of a statement, each as a value that comes from outside it."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.startswith(q.PARAMETER)

    def __missing__(self, name: str) -> Value:
        return Value((Input(Ref(_GIVEN + name), self.line),), LOST)


def _uses_given(logic: Logic | None) -> bool:
    return logic is not None and any(ref.asset.startswith(_GIVEN) for ref in logic.inputs)


def _field(asset: Asset, name: str) -> Field | None:
    exact = next((one for one in asset.fields if one.name == name), None)
    return exact or next((one for one in asset.fields if one.name.lower() == name.lower()), None)
