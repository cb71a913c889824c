"""Resolves one statement, and turns what it learnt into fields, edges and writes."""

from msgspec.structs import replace

from downwind.link.results import Usage, Write
from downwind.link.statements import Resolved, heard
from downwind.model import query as q
from downwind.model.assets import LOST, Asset, Edge, Field, Logic, Origin, Ref, Use
from downwind.model.place import BlindSpot, Place
from downwind.sql.resolve import operators
from downwind.sql.resolve.names import ALLOWS_DUPLICATES, same_element
from downwind.sql.resolve.queries import Queries
from downwind.sql.resolve.relations import VALUE
from downwind.sql.resolve.scope import Bound, Scope
from downwind.sql.resolve.values import Input, Rows, Value, computed, refs_of

_SCALARS_WITH_KEYS = frozenset({"unknown", "json", "map", "struct", "array", "text"})


class Resolver(Queries):
    #: Names this statement's script among the writers of a table.
    writer = ""
    #: The outermost queries that it has resolved, and whether they define its reader.
    _queries: tuple[q.Query, ...] = ()
    _defines = False
    _is_inside = False

    def rows(self, query: q.Query, scope: Scope) -> Rows:
        if self._is_inside:
            return super().rows(query, scope)
        self._queries, self._is_inside = (*self._queries, query), True
        try:
            return super().rows(query, scope)
        finally:
            self._is_inside = False

    def reads_only(self, query: q.Query) -> Usage:
        """For a query that may meet more than we see: it names its fields, and breaks only when one of those goes."""
        self.rows(query, Scope())
        edges = [
            Edge(ref, Ref(self.reader), self.file.on(one.line), "named", effect=one.effect, beside=one.beside)
            for ref, one in self.mentions.items()
            if ref.asset and not one.guessed
        ]
        faults = [replace(fault, kind="shadowed") for fault in self.usage.faults if fault.kind == "field"]
        return Usage(edges, faults, relies=[one for one in self.usage.relies if one.ref.asset or one.need == "call"])

    def stands_for(self, queries: tuple[q.Query, ...]) -> None:
        """For a reader that resolves a statement piece by piece: what the pieces come to."""
        self._queries = queries

    def define(self, asset: Asset, rows: Rows) -> Asset:
        """`asset`, with the fields of `rows` and an edge for each of their inputs."""
        self._defines = True
        if len(rows.columns) == 1 and rows.columns[0][0] == VALUE:
            rows = replace(self.spread(rows.columns[0][1], self.line), filters=rows.filters, joins=rows.joins)
        fields: dict[str, Field] = {}
        for name, value in rows.columns:
            if name not in fields:
                fields[name] = self.field(name, value)
                self.flow(value, Ref(asset.id, name))
            elif (
                asset.kind != "query"
                and self.dialect.name not in ALLOWS_DUPLICATES
                and not same_element(rows.named(name))
            ):
                detail = "has two columns of this name"
                self.fault("ambiguous", value.line, name, refs_of([*rows.named(name)]), detail)
        for one in rows.rest:
            self.edge(
                replace(one, skips=tuple(dict.fromkeys((*one.skips, *fields)))) if one.copies else one, Ref(asset.id)
            )
        lacks = tuple(name for name in rows.lacks if name not in fields) if rows.open else ()
        return replace(
            asset, fields=tuple(fields.values()), open=rows.open, lacks=lacks, filters=rows.filters, joins=rows.joins
        )

    def field(self, name: str, value: Value) -> Field:
        at = self.file.on(value.line or self.file.line)
        children = {key: self.field(key, child) for key, child in (value.keys or {}).items()}
        is_open = value.open
        documented = bool(value.inputs)
        for one in value.inputs:
            documented &= one.field is not None and one.field.origin == "declared" and not one.named
            if one.copies and one.use == "value":
                is_open |= one.open
                for inner in one.field.fields if one.field else ():
                    if inner.name not in one.skips:
                        children.setdefault(inner.name, _carried(inner, one.ref, at))
        is_open &= value.type.kind in _SCALARS_WITH_KEYS
        origin: Origin = "declared" if documented else "code"
        return Field(
            name,
            at,
            value.type,
            value.nullable,
            tuple(children.values()),
            is_open or not children,
            origin,
            True,
            value.logic,
            values=tuple((one, at) for one in value.among) if value.type.kind == "text" else (),
        )

    def flow(self, value: Value, target: Ref) -> None:
        for one in value.inputs:
            self.edge(one, target)
        for key, child in (value.keys or {}).items():
            self.flow(child, target.child(key))

    def edge(self, one: Input, target: Ref, use: Use | None = None) -> None:
        use = use or one.use
        copies = one.copies and use == "value"
        at = self.file.on(one.line)
        skips = one.skips if copies else ()
        through = one.through if use == "value" else ()
        edge = Edge(
            one.ref, target, at, use, one.named, copies, skips, one.effect, one.guessed, one.beside,
            through=through, via=one.via,
        )  # fmt: skip
        self.usage.edges.append(edge)

    def finish(self) -> Usage:
        """Add the edges that lead to no one field: filters, joins, names that feed nothing, and bare row counts."""
        whole = Ref(self.reader)
        for (_, use), one in self.influences.items():
            self.edge(one, whole, use)
        covered = set()
        for edge in self.usage.edges:
            ref = edge.source
            while edge.named and ref.field and ref not in covered:
                covered.add(ref)
                ref = ref.parent
        for ref, one in self.mentions.items():
            if ref not in covered:
                self.edge(one, whole, "named")
        read = {edge.source.asset for edge in self.usage.edges} | {self.reader}
        for binding in self.usage.bindings:
            if binding.asset not in read:
                read.add(binding.asset)
                self.usage.edges.append(Edge(Ref(binding.asset), whole, binding.at, "rows", named=False))
        self.usage.edges = list(dict.fromkeys(self.usage.edges))
        self.usage.relies = list(dict.fromkeys(self.usage.relies))
        if (statements := heard.get()) is not None and self._queries:
            tables = {binding.written: binding.asset for binding in self.usage.bindings}
            statements.append(Resolved(self.reader, self.file, self.dialect.name, self._queries, tables, self._defines))
        return self.usage

    def change(self, node: q.Change, scope: Scope) -> Rows:
        asset, own = self.table(node.target)
        inner = scope.child()
        self.bind_all(node.sources, inner)
        others = Scope(
            scope, scope.ctes, inner.sources[1:], starred=[c for b in inner.sources[1:] for c in b.rows.columns]
        )
        for name in ("excluded", "inserted", "deleted", "new", "old"):
            if name not in self.variables:  # in a trigger, NEW is the row that fired it
                inner.sources.append(Bound(((name,),), own, hidden=True))
        for part in node.where:
            self.influence(self.value(part, inner), "filter")
        written = {name.parts[-1] for fill in node.fills if not fill.inserts for name in fill.columns}
        for fill in node.fills:
            sees = scope if node.alone and fill.inserts else others if fill.unmatched else inner
            rows = self.rows(fill.rows, sees) if fill.rows else self.star(q.Star(node.target.line), others)
            self.fill(asset, own, fill, rows, node.target.line, written if node.alone else set())
        if node.conflict:
            self.upserts(asset, node, node.conflict)
        return self.items(node.returning, inner)

    def fill(self, asset: Asset, own: Rows, fill: q.Fill, rows: Rows, line: int, fixed: set[str]) -> None:
        """`fixed` columns get their values elsewhere in the statement, as static partitions do."""
        if any(q.HOLE in name.parts[-1] for name in fill.columns):
            self._fill_partly(asset, own, fill, rows)
            return
        names = [name.parts[-1] for name in fill.columns]
        for name in fill.columns:
            if not self.find(own, name.parts[-1]) and not own.may_have(name.parts[-1]):
                self.fault("field", name.line, name.parts[-1], (Ref(asset.id, name.parts[-1]),))
        lines = {name.parts[-1]: name.line for name in fill.columns}
        if fill.by_name or (not names and (asset.open or rows.open)):
            pairs = [(name, value) for name, value in rows.columns if own.named(name) or asset.open]
            for extra in (name for name, _ in rows.columns if fill.by_name and not own.named(name) and not asset.open):
                self.fault("field", line, extra, (Ref(asset.id, extra),))
            for one in rows.rest:
                self.edge(one, Ref(asset.id))
        elif rows.open:
            pairs = [
                (name, (rows.named(name) or [self.assume([rows], name, line, guessed=True, named=False)])[0])
                for name in names
            ]
        else:
            origins = () if names else (Ref(asset.id),)
            names = names or [
                name for name, _ in own.columns if name not in fixed or self.dialect.name not in _PARTITIONED
            ]
            if origins and self.dialect.name in ("postgres", "redshift"):  # the last columns may be left out
                names = names[: len(rows.columns)]
            elif origins and len(names) != len(rows.columns):  # those that the engine computes take no value
                plain = [field.name for field in asset.fields if not field.has_default or field.nullable]
                names = plain if len(plain) == len(rows.columns) and self.dialect.name == "tsql" else names
            self.pair(line, "INSERT", names, origins, rows)
            pairs = [(name, value) for name, (_, value) in zip(names, rows.columns, strict=False)]
        self._write(asset, pairs, lines, line)
        if fill.inserts and not asset.defined and fill.columns:  # with no DDL, its writers say what a table has
            self.usage.writes.append(Write(Ref(asset.id), self.writer, self.file.on(line), built=True))
        if fill.inserts and not rows.open:
            given = {name for name, _ in pairs} | fixed | set(lines)
            for field in asset.fields:
                if not field.nullable and not field.has_default and field.name not in given:
                    self.fault("required", line, field.name, (Ref(asset.id, field.name),))

    def _fill_partly(self, asset: Asset, own: Rows, fill: q.Fill, rows: Rows) -> None:
        """A placeholder may stand for any number of columns, so which value goes to which is not known."""
        known = tuple(name for name in fill.columns if q.HOLE not in name.parts[-1])
        line = next(name.line for name in fill.columns if name not in known)
        self.blind_spots.append(
            BlindSpot(self.file.on(line), "the name of a column that this writes is only known at run time", "dynamic")
        )
        value = computed("", [value for _, value in rows.columns])
        values = Rows([(name.parts[-1], replace(value, logic=LOST)) for name in known])
        if known:
            self.fill(asset, own, replace(fill, columns=known, inserts=False), values, line, set())

    def _write(self, asset: Asset, pairs: list[tuple[str, Value]], lines: dict[str, int], line: int) -> None:
        fields = {field.name: field for field in asset.fields}
        for name, value in pairs:
            target, self.line = Ref(asset.id, name), lines.get(name, line)
            if field := fields.get(name):
                self.stores(target, field, value)
                if detail := operators.write_refused(value, field.type, self.dialect):
                    self.fault("type", self.line, name, (target, *refs_of([value])), detail)
                if value.literal == "null" and not value.type.known and not field.nullable and not field.has_default:
                    self.fault("required", self.line, name, (target,))
            self.flow(value, target)
            self._record(target, value, self.line)

    def _record(self, target: Ref, value: Value, line: int) -> None:
        at = self.file.on(line)
        write = Write(
            target, self.writer, at, value.logic, value.type, value.nullable, value.keys is not None, value.open
        )
        if value.literal is not None and value.type.kind == "text" and q.HOLE not in value.literal:
            write = replace(write, constants=(value.literal,))
        self.usage.writes.append(write)
        for key, child in (value.keys or {}).items():
            self._record(target.child(key), child, child.line or line)


_PARTITIONED = frozenset({"spark", "databricks"})


def _carried(field: Field, parent: Ref, at: Place) -> Field:
    """A key that arrives inside a copied value."""
    ref = parent.child(field.name)
    inner = tuple(_carried(child, ref, at) for child in field.fields)
    return Field(field.name, at, field.type, field.nullable, inner, field.open, field.origin, True, Logic("", (ref,)))
