"""Finds what a name, or a key inside a value, means."""

from collections.abc import Callable

from msgspec.structs import replace

from downwind.link.results import Fault, FaultKind, Usage
from downwind.model import query as q
from downwind.model.assets import LOST, Asset, Effect, Logic, Ref, Use
from downwind.model.dialects import Dialect
from downwind.model.place import BlindSpot, Place
from downwind.model.types import JSON, UNKNOWN
from downwind.sql.resolve.scope import Bound, Scope, outwards
from downwind.sql.resolve.values import Input, Rows, Value, asset_rows, combine, distinct, one_of, row_value

#: The asset that a table's name means. It may come with the columns that it had when a view was made.
Lookup = Callable[[q.Table], "Asset | tuple[Asset, Rows]"]

# Where a select list's alias is not yet visible to the rest of the list, or to WHERE.
_NO_LATERAL_ALIASES = frozenset({"postgres", "mysql", "bigquery", "trino", "tsql"})
# Keywords that are more often a column.
_ALSO_COLUMNS = frozenset({"level", "rank", "found", "oid"})
# Where a table's name alone is its whole row.
_WHOLE_ROWS = frozenset({"postgres", "bigquery", "duckdb", "redshift"})
#: Where two columns of one subquery may share a name.
ALLOWS_DUPLICATES = frozenset({"duckdb", "sqlite", "clickhouse"})


class Names:
    """The state of one statement. `reader` is the asset that it makes or changes."""

    #: In a trigger, the table whose row NEW and OLD are.
    row: Asset | None = None

    def __init__(self, lookup: Lookup, dialect: Dialect, file: Place, reader: str, variables: tuple[str, ...] = ()):
        self.lookup = lookup
        self.dialect = dialect
        self.file = file
        self.reader = reader
        self.variables = variables
        self.usage = Usage()
        self.blind_spots: list[BlindSpot] = []
        #: The first place where each field is named.
        self.mentions: dict[Ref, Input] = {}
        #: The fields that filter, join, group or sort its rows.
        self.influences: dict[tuple[Ref, Use], Input] = {}

    def fault(
        self, kind: FaultKind, line: int, name: str, refs: tuple[Ref, ...], detail: str = "", effect: Effect = "fails"
    ) -> None:
        if q.HOLE in name:
            return
        coerced = kind == "type" and self.dialect.coerces
        self.usage.faults.append(
            Fault(kind, self.reader, self.file.on(line), name, refs, detail, effect, coerced=coerced)
        )

    def name(self, node: q.Name, scope: Scope) -> Value:
        value, keys = self._head(node, scope)
        for key in keys:
            value = self.key(value, key, node.line, fold=True)
        return value

    def _head(self, node: q.Name, scope: Scope) -> tuple[Value, tuple[str, ...]]:
        """The column or row that a dotted name begins with, and the keys that follow."""
        parts = node.parts
        if self.row and parts in (("new",), ("old",)):
            return row_value(asset_rows(self.row, node.line)), ()
        for level in outwards(scope):
            if parts[0] in level.locals:
                return level.locals[parts[0]], parts[1:]
            for size in range(min(len(parts) - 1, 3), 0, -1):
                bound = level.source(parts[:size])
                if bound and not (size == 1 and self._column_hides(bound, level, parts)):
                    return self._qualified(bound, parts[size], node), parts[size + 1 :]
        if parts[0].startswith(q.PARAMETER):  # in a migration, whose values are not followed
            return Value(), ()
        if q.HOLE in parts[0]:  # which table has it is only known at run time
            return self.column(parts[-1], replace(node, optional=True), scope), ()
        return self.column(parts[0], node, scope), parts[1:]

    def _column_hides(self, bound: Bound, scope: Scope, parts: tuple[str, ...]) -> bool:
        """In `a.b`, `a` may be both a table and a struct column."""
        if bound.rows.named(parts[1]) or bound.rows.open:
            return False
        return any(other.rows.named(parts[0]) for other in scope.sources)

    def _qualified(self, bound: Bound, name: str, node: q.Name) -> Value:
        rows = bound.rows
        if found := self.find(rows, name) or (bound.extras and bound.extras.named(name)):
            return self._choose(found, name, node, joined=False)
        if name in self.dialect.builtins or node.optional or name.startswith("metadata$"):
            return Value(logic=Logic(name))
        if rows.may_have(name):
            self._passed_over([rows], name, node.line, [rows])
            return self.assume([rows], name, node.line, guessed=False)
        self.fault("field", node.line, name, tuple(origin.child(name) for origin in rows.origins))
        return Value()

    def find(self, rows: Rows, name: str) -> list[Value]:
        found = rows.named(name)
        if found or self.dialect.name in ("postgres", "clickhouse"):
            return found
        # A table from an engine that keeps case, read by one that does not.
        return [value for key, value in rows.columns if key != name and key.lower() == name] if rows.columns else []

    def column(self, name: str, node: q.Name, scope: Scope) -> Value:
        """An unqualified name: a known column, an alias, a row, or an unseen column, in the nearest scope."""
        no_column = node.optional or name in self.dialect.builtins or name in self.variables
        no_column |= name[:1] in "@$" and not node.quoted
        no_column |= name.startswith("metadata$")
        passed: list[Rows] = []
        for level in outwards(scope):
            if (known := self._known(name, node, level)) is not None:
                self._passed_over(passed, name, node.line, [], "null")
                return known
            rows = [bound.rows for bound in level.sources if not bound.hidden]
            candidates = [] if no_column and name not in _ALSO_COLUMNS else [one for one in rows if one.may_have(name)]
            if len(candidates) > 1:
                likely = [b.rows for b in level.sources if not b.guess and not b.hidden and b.rows.may_have(name)]
                candidates = likely if likely and all(b.element for b in level.sources if b.guess) else candidates
            seen_as_column = bool(candidates) and name in level.assumed
            if (alias := level.aliases.get(name)) is not None and not seen_as_column:
                if level.clause != "select" or self.dialect.name not in _NO_LATERAL_ALIASES:
                    return alias
                if not candidates:
                    self._passed_over(rows, name, node.line, [])
                    return alias
            if (bound := level.source((name,))) and not seen_as_column:
                if bound.whole is not None:
                    return bound.whole
                if self.dialect.name in _WHOLE_ROWS and (bound.aliased or not candidates):
                    return row_value(bound.rows)
            if candidates and not self._outer_has(level, name):
                level.assumed.add(name)
                self._passed_over(passed + rows, name, node.line, candidates)
                return self.assume(candidates, name, node.line, guessed=len(candidates) > 1)
            passed += rows
        if no_column:
            if node.optional and self.dialect.name == "sqlite":  # a column that goes leaves its name as a string
                self._passed_over(passed, name, node.line, [], "null")
            return Value(logic=Logic(name))
        refs = tuple(origin.child(name) for rows in passed for origin in rows.origins)
        self.fault("shadowed" if name in scope.promised else "field", node.line, name, refs)
        return Value()

    def _known(self, name: str, node: q.Name, scope: Scope) -> Value | None:
        alias = scope.aliases.get(name) if scope.clause != "select" or self.dialect.name == "clickhouse" else None
        if alias is not None and (scope.clause == "order" or self.dialect.name in ("bigquery", "clickhouse")):
            return alias
        # In BigQuery the alias of an UNNEST hides a column of that name.
        if self.dialect.name == "bigquery" and (one := next((b for b in scope.sources if b.element == name), None)):
            return one.whole
        if name in scope.merged:
            return self._choose([scope.merged[name]], name, node, joined=False)
        having = [values for bound in scope.sources if not bound.hidden and (values := self._own(bound, name))]
        if not having or (alias is not None and len(having) > 1):
            return alias if having else None
        return self._choose([value for values in having for value in values], name, node, joined=len(having) > 1)

    def _own(self, bound: Bound, name: str) -> list[Value]:
        return self.find(bound.rows, name) or (bound.extras.named(name) if bound.extras else [])

    def _outer_has(self, scope: Scope, name: str) -> bool:
        """An unnested value may have any key, but a name that an outer query has is more likely that."""
        if any(one.ref.field == "" for bound in scope.sources for one in bound.rows.rest):
            return False
        levels = outwards(scope.parent) if scope.parent else ()
        return any(self._own(bound, name) for level in levels for bound in level.sources)

    def _passed_over(
        self, sources: list[Rows], name: str, line: int, takers: list[Rows], effect: Effect = "fails"
    ) -> None:
        """Note the fully known assets that lack a name which something else takes."""
        taken = {one.ref for rows in takers for one in rows.rest}
        refs = tuple(origin.child(name) for rows in sources for origin in rows.origins if origin not in taken)
        if refs:
            self.fault("shadowed", line, name, refs, effect=effect)

    def _choose(self, found: list[Value], name: str, node: q.Name, joined: bool) -> Value:
        if len(found) > 1 and not same_element(found):
            inputs = [one for value in found for one in value.inputs]
            documented = any(one.field and one.field.origin != "code" for one in inputs)
            if not documented and (joined or self.dialect.name not in ALLOWS_DUPLICATES):
                self.fault("ambiguous", node.line, name, tuple(one.ref for one in inputs))
                return replace(self.mention(one_of("union", found, found[0].type), node.line), logic=LOST)
        return found[0] if node.generated else self.mention(found[0], node.line)

    def mention(self, value: Value, line: int, effect: Effect = "fails") -> Value:
        """The value, with the fields that only stars have carried so far marked as named here."""
        if not any(one.carried for one in value.inputs):
            return value
        inputs = tuple(
            [replace(one, named=True, line=line, effect=effect) if one.carried else one for one in value.inputs]
        )
        for one in inputs:
            if one.named:
                self.mentions.setdefault(one.ref, one)
        return replace(value, inputs=inputs)

    def assume(self, sources: list[Rows], name: str, line: int, *, guessed: bool, named: bool = True) -> Value:
        """A column that no source is known to have, taken to be one of those that we cannot see."""
        rest = [one for rows in sources for one in rows.rest if name not in one.skips]
        inputs = [
            Input(one.ref.child(name), line, guessed=guessed or one.guessed, effect=one.effect) if one.copies else one
            for one in rest
        ]
        logics = [Logic("" if one.copies else f"key {name}", (one.ref,)) for one in inputs]
        logic = logics[0] if len(logics) == 1 else combine("union", logics) if logics else Logic(f"key {name}")
        value = Value(distinct(inputs), logic, open=not all(one.copies for one in inputs) or not inputs, line=line)
        return self.mention(value, line) if named else value

    def key(self, value: Value, key: str, line: int, *, fold: bool = False, lenient: bool = False) -> Value:
        """What is under `key`. A `lenient` read yields null where the key is missing."""
        effect: Effect = "null" if lenient or value.type.kind in ("json", "map") else "fails"
        fold = fold or value.type.kind == "struct"
        options = [
            child for name, child in (value.keys or {}).items() if name == key or (fold and name.lower() == key.lower())
        ]
        carried = [one for one in value.inputs if one.copies and one.use == "value"]
        lacking = []
        for one in carried:
            if key in one.skips:
                continue
            fields = one.field.fields if one.field else ()
            field = next((f for f in fields if f.name == key or (fold and f.name.lower() == key.lower())), None)
            ref = one.ref.child(field.name if field else key)
            if field or one.open:
                inner = Input(ref, line, field, guessed=one.guessed)
                kind = field.type if field else JSON if value.type.kind == "json" else UNKNOWN
                options.append(Value((inner,), Logic("", (ref,)), kind, open=False))
            else:
                lacking.append(ref)
        others = tuple(one for one in value.inputs if one not in carried)
        if not options:
            if value.open or value.literal is not None:
                return Value(others, combine(f"key {key}", [value.logic]))
            self.fault("field", line, key, (*lacking, *(origin.child(key) for origin in value.origins)), effect=effect)
            return Value(others)
        if lacking:
            self.fault("shadowed", line, key, tuple(lacking), effect=effect)
        result = self.mention(
            options[0] if len(options) == 1 else one_of("union", options, options[0].type), line, effect
        )
        kept = others if value.open else tuple(one for one in others if one.use != "value")
        return replace(result, inputs=distinct([*result.inputs, *kept])) if kept else result

    def spread(self, value: Value, line: int) -> Rows:
        """The keys of a struct as columns."""
        carried = [one for one in value.inputs if one.copies and one.use == "value"]
        options: dict[str, list[Value]] = {name: [child] for name, child in (value.keys or {}).items()}
        for one in carried:
            for field in one.field.fields if one.field else ():
                if field.name not in one.skips:
                    ref = one.ref.child(field.name)
                    child = Value((Input(ref, line, field),), Logic("", (ref,)), field.type, open=False, line=line)
                    options.setdefault(field.name, []).append(child)
        steering = tuple(one for one in value.inputs if one.use != "value")
        columns = []
        for name, values in options.items():
            child = values[0] if len(values) == 1 else one_of("union", values, values[0].type)
            columns.append((name, replace(child, inputs=distinct([*child.inputs, *steering])) if steering else child))
        rest = [replace(one, field=None, named=False) for one in carried if one.open]
        rest += [one for one in value.inputs if not one.copies and one.use == "value"] if value.open else []
        return Rows(columns, value.open or bool(rest), tuple(rest), (*value.origins, *(one.ref for one in carried)))


def same_element(values: list[Value]) -> bool:
    """In `select *, x from unnest(...) x` we cannot tell if the star yields x or its keys, so x twice is no fault."""
    return all(value.logic == values[0].logic and value.logic.form for value in values)
