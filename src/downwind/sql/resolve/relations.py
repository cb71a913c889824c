"""Resolves FROM clauses: tables, joins, UNNEST, PIVOT and UNPIVOT."""

from msgspec.structs import replace

from downwind.link.results import MISSING, Binding
from downwind.model import query as q
from downwind.model import types
from downwind.model.assets import Asset, Logic, Ref, Use
from downwind.model.errors import PastLimit
from downwind.model.place import BlindSpot
from downwind.sql.resolve import operators
from downwind.sql.resolve.expressions import Expressions, element
from downwind.sql.resolve.scope import Bound, Scope, outwards
from downwind.sql.resolve.values import OBJECT, Input, Rows, Value, asset_rows, combine, computed, one_of, steered

# Stars over joins can double them with every line.
_MOST_COLUMNS = 100_000


class Sources(Expressions):
    def influence(self, value: Value, use: Use) -> Logic:
        """Note that a value decides the statement's rows, or their order."""
        for one in value.all_inputs():
            self.influences.setdefault((one.ref, use), one)
        return value.logic

    def condition(self, node: q.Expr, scope: Scope, use: Use) -> Logic:
        value = self.value(node, scope)
        self.check(operators.refused("condition", [value], self.dialect), [value])
        return self.influence(value, use)

    def table(self, node: q.Table) -> tuple[Asset, Rows]:
        found = self.lookup(node)
        asset, rows = found if isinstance(found, tuple) else (found, asset_rows(found, node.line))
        self.usage.bindings.append(Binding(node.parts, asset.id, self.reader, self.file.on(node.line)))
        if asset.kind == MISSING:
            self.fault("asset", node.line, asset.name, (Ref(asset.id),))
        return asset, rows

    def bind_all(self, sources: tuple[q.Source, ...], scope: Scope) -> tuple[list[Logic], list[Logic]]:
        """Put the sources in scope. Returns the conditions that filter rows, and those of outer joins."""
        filters: list[Logic] = []
        joins: list[Logic] = []
        for source in sources:
            bound = self.bind(source, scope)
            outer = source.join in ("left", "full")
            if source.join in ("right", "full"):
                for earlier in scope.sources:
                    earlier.rows = _nullable(earlier.rows)
                scope.starred = _nullable(Rows(scope.starred)).columns
            if outer:
                bound.rows = _nullable(bound.rows)
            tests = self._merge(source, bound, scope)
            if len(scope.starred) > _MOST_COLUMNS:
                raise PastLimit(f"it joins more than {_MOST_COLUMNS:,} columns")
            if source.on is not None:
                parts = source.on.args if isinstance(source.on, q.Call) and source.on.op == "and" else (source.on,)
                equated: list[Ref] = []
                outer_join, self.equated = self.equated, equated
                tests += [self.condition(part, scope, "join") for part in parts]
                self.equated = outer_join
                self.joined(equated if source.join not in ("semi", "anti") else (), self.line)
            if source.join in ("semi", "anti"):
                bound.hidden = True
            kept = joins if source.join == "left" else filters
            kept += [
                *bound.rows.filters,
                *(combine(source.join, [test]) if source.join != "inner" else test for test in tests),
            ]
            joins += bound.rows.joins
        return filters, joins

    def _merge(self, source: q.Source, bound: Bound, scope: Scope) -> list[Logic]:
        """Add a source to the scope, merging the columns of USING."""
        names = tuple(name for name in source.using if q.HOLE not in name.parts[-1])
        if source.natural:
            names = tuple(
                q.Name((name,), self.line, generated=True) for name, _ in scope.starred if bound.rows.named(name)
            )
            line = source.what.line if isinstance(source.what, q.Table) else self.line or self.file.line
            self.matched((one.parts[0] for one in names), [one.rows for one in scope.sources], bound.rows, line)
        merged, tests, equated = {}, [], list[Ref]()
        for node in names:
            name = node.parts[-1]
            right = self.column(name, node, Scope(sources=[Bound((), bound.rows)]))
            if isinstance(source.what, q.Unnest):
                merged[name] = right
                continue
            left = self._left_of_using(name, node, scope)
            self.line = node.line
            self.check(operators.mismatch([left, right], self.dialect, "compares"), [left, right])
            tests.append(self.influence(computed("eq", [left, right]), "join"))
            equated += (*left.copied, *right.copied)
            both = one_of("coalesce", [left, right], operators.common_type([left, right]))
            merged[name] = both if source.join == "full" else right if source.join == "right" else left
        self.joined(equated, self.line or self.file.line)
        scope.sources.append(bound)
        scope.merged |= merged
        own = [] if source.join in ("semi", "anti") else [c for c in bound.rows.columns if c[0] not in merged]
        if not merged:
            scope.starred = scope.starred + own
        elif self.dialect.name in ("duckdb", "sqlite", "clickhouse"):
            unseen = [(name, value) for name, value in merged.items() if all(name != key for key, _ in scope.starred)]
            scope.starred = [(name, merged.get(name, value)) for name, value in scope.starred] + unseen + own
        else:
            scope.starred = [*merged.items(), *(c for c in scope.starred if c[0] not in merged), *own]
        return tests

    def _left_of_using(self, name: str, node: q.Name, scope: Scope) -> Value:
        sources = scope.sources
        if self.dialect.name in ("snowflake", "sqlite", "clickhouse"):  # these take the first table that has it
            sources = next(([bound] for bound in sources if bound.rows.named(name)), sources)
        return self.column(name, node, Scope(sources=sources, merged=scope.merged))

    def bind(self, source: q.Source, scope: Scope) -> Bound:
        what = source.what
        names: tuple[tuple[str, ...], ...] = ()
        if isinstance(what, q.Table):
            if len(what.parts) == 1 and what.parts[0] in scope.ctes:
                rows, names = scope.ctes[what.parts[0]], (what.parts,)
            elif self._is_array(what, scope):
                array = q.Unnest((q.Name(what.parts, what.line),), (source.alias or what.parts[-1],), spreads=True)
                return self._unnest(array, "", scope)
            else:
                asset, rows = self.table(what)
                names = (
                    what.parts,
                    (what.parts[-1].lstrip("#"),),
                    *(tuple(alias.split("."))[-1:] for alias in asset.aliases),
                )
        elif isinstance(what, q.Unnest):
            return self._unnest(what, source.alias, scope)
        elif isinstance(what, q.Computed):
            rows = self._computed(what, scope)
        elif isinstance(what, q.Pivot | q.Unpivot):
            inner = scope.child()
            filters, joins = self.bind_all((what.source,), inner)
            rows = self._pivot(what, inner) if isinstance(what, q.Pivot) else self._unpivot(what, inner)
            rows.filters, rows.joins, names = tuple(filters), tuple(joins), inner.sources[0].names
        else:
            rows = self.rows(
                what, scope if source.lateral or self.dialect.name == "duckdb" else Scope(scope.parent, scope.ctes)
            )
            if len(rows.columns) == 1 and rows.columns[0][0] == VALUE:
                rows = replace(self.spread(rows.columns[0][1], self.line), filters=rows.filters, joins=rows.joins)
        return Bound(
            ((source.alias,),) if source.alias else names, renamed(rows, source.columns), aliased=bool(source.alias)
        )

    def _is_array(self, table: q.Table, scope: Scope) -> bool:
        """`from orders o, o.items` unnests a column."""
        if len(table.parts) < 2 or self.dialect.name not in ("bigquery", "redshift"):
            return False
        for bound in (bound for level in outwards(scope) for bound in level.sources):
            is_source = table.parts[:1] in bound.names and (bound.aliased or bound.rows.named(table.parts[1]))
            if is_source or bound.rows.named(table.parts[0]):
                return True
        return False

    def _unnest(self, node: q.Unnest, alias: str, scope: Scope) -> Bound:
        arrays = [self.value(arg, scope) for arg in node.args]
        for array in arrays:
            if array.type.known and array.type.kind not in ("array", "json", "map"):
                self.check(f"unnests {array.type}", [array])
        whole = computed("unnest", arrays)
        one_each = len(node.columns) <= len(arrays)
        # Flattening an object yields its values, which have other keys than it has.
        items = [whole if array.keys and array.logic.form.startswith(OBJECT) else element(array) for array in arrays]
        items = [replace(item, logic=combine("element", [item.logic])) for item in items]
        columns = list(zip(node.columns, items if one_each else [whole] * len(node.columns), strict=False))
        extras = [(name, replace(whole, logic=combine(name, [whole.logic]))) for name in node.extras]
        names = ((alias,),) if alias else ()
        if not node.spreads or not one_each or len(items) != 1:
            return Bound(names, Rows(columns + extras), items[0] if len(columns) == 1 else None, aliased=True)
        item, name = items[0], "".join(node.columns[:1])
        rows = self.spread(item, self.line)
        is_scalar = item.type.known and item.type.kind not in ("struct", "json")
        if is_scalar or (not rows.columns and not rows.rest):
            return Bound(names, Rows(columns + extras, rows.open and not columns), item, aliased=True, element=name)
        # If we know none of its keys it may be no struct at all, and then a star yields the element itself.
        shown = rows.with_columns((rows.columns or columns) + extras)
        return Bound(
            names or ((name,),), shown, item, aliased=True, extras=Rows(columns), element=name, guess=not rows.columns
        )

    def _computed(self, node: q.Computed, scope: Scope) -> Rows:
        if node.columns:
            return Rows(
                [(entry.name, replace(self.value(entry.value, scope), line=entry.line)) for entry in node.columns]
            )
        known = len(self.usage.faults)
        args = [self.value(arg, scope) for arg in node.args]
        inputs = computed("", args).inputs
        # An argument may also be a table, or an option that only looks like a column.
        self.usage.faults[known:] = [replace(fault, kind="shadowed") for fault in self.usage.faults[known:]]
        found = self.lookup(node.function) if node.function else None
        if node.function and isinstance(found, Asset) and (found.defined or found.kind == MISSING):
            if found.defined:
                name = q.Table(
                    (*node.function.parts[:-1], node.function.parts[-1].removesuffix("()")), node.function.line
                )
                self.called(q.Call("", node.args, name), "", args)
            rows = self.table(node.function)[1]
            return replace(rows, rest=rows.rest + inputs) if rows.open else rows
        return Rows([], True, inputs)

    def _pivot(self, node: q.Pivot, scope: Scope) -> Rows:
        source = scope.sources[0].rows
        on = [self.value(part, scope) for part in node.on]
        totals = [steered(self.value(part, scope), "pivot", on, "filter") for part in node.aggregates]
        used = {name for part in (*node.on, *node.aggregates) for name in q.names_in(part)}
        if node.group is None:
            kept = [(name, value) for name, value in source.columns if name not in used]
        else:
            kept = [(q.natural_name(part), self.value(part, scope)) for part in node.group]
        for _, value in kept:
            self.influence(value, "group")
        rows = _dropping(source, kept, used) if node.group is None else Rows(kept)
        if node.columns is None:
            self.blind_spots.append(
                BlindSpot(self.file.on(node.line), "the data decides which columns this PIVOT has", "dynamic")
            )
            return replace(rows, open=True, rest=rows.rest + computed("", totals).inputs)
        for name, index in node.columns:
            total = totals[index]
            rows.columns.append(
                (name, replace(total, logic=combine(name, [total.logic]), line=node.line, nullable=True))
            )
        return rows

    def _unpivot(self, node: q.Unpivot, scope: Scope) -> Rows:
        source = scope.sources[0].rows
        made, used, everything = [], set(), []
        for name, parts in node.columns:
            values = []
            for part in parts:
                picked = self.star(part, scope).columns if isinstance(part, q.Star) else None
                values += [value for _, value in picked] if picked is not None else [self.value(part, scope)]
                used |= {name for name, _ in picked} if picked is not None else set(q.names_in(part))
            self.check(operators.mismatch(values, self.dialect, "mixes"), values)
            everything += values
            gathered = one_of("union", values, operators.common_type(values)) if values else Value()
            made.append((name, replace(gathered, line=node.line)))
        label = steered(Value(logic=Logic("label"), type=types.TEXT, line=node.line), "label", everything, "named")
        kept = [column for column in source.columns if column[0] not in used]
        labelled = [*made, (node.label, label)] if self.dialect.name == "bigquery" else [(node.label, label), *made]
        return _dropping(source, kept + labelled, used)


#: The name of the one column of SELECT AS STRUCT.
VALUE = "#value"


def renamed(rows: Rows, names: tuple[str, ...]) -> Rows:
    """Rows whose first columns take new names, as in `t(a, b)`."""
    if not names:
        return rows
    if any(q.HOLE in name for name in names):  # a placeholder may stand for any number of names
        known = tuple(name for name in names if q.HOLE not in name)
        blend = computed("position", [value for _, value in rows.columns])
        return replace(rows.with_columns([(name, blend) for name in known]), open=True, rest=blend.inputs, origins=())
    if rows.open:
        # Unseen columns may stand anywhere, so positions tell nothing.
        blend = computed("position", [*(value for _, value in rows.columns), Value(rows.rest, Logic("rest"))])
        return replace(rows.with_columns([(name, blend) for name in names]), origins=())
    columns = [(name, _by_position(value)) for name, (_, value) in zip(names, rows.columns, strict=False)]
    columns += [(name, Value()) for name in names[len(columns) :]]
    return rows.with_columns(columns + rows.columns[len(names) :])


def _by_position(value: Value) -> Value:
    """A column that is reached by its position does not name its field, whatever it is called later."""
    inputs: list[Input] = [one if one.named else replace(one, copies=False) for one in value.inputs]
    return replace(value, inputs=tuple(inputs))


def _nullable(rows: Rows) -> Rows:
    return rows.with_columns(
        [(name, value if value.nullable else replace(value, nullable=True)) for name, value in rows.columns]
    )


def _dropping(source: Rows, columns: list[tuple[str, Value]], used: set[str]) -> Rows:
    gone = tuple(sorted(used))
    rest = tuple(replace(one, skips=one.skips + gone) for one in source.rest)
    return Rows(columns, source.open, rest, source.origins, source.lacks + gone)
