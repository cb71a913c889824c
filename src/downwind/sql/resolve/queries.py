"""Resolves whole queries: select lists, CTEs and set operations."""

from msgspec.structs import replace

from downwind.link.results import Pairing
from downwind.model import query as q
from downwind.model.assets import LOST, Logic, Ref
from downwind.model.place import BlindSpot
from downwind.sql.resolve import operators
from downwind.sql.resolve.relations import VALUE, Sources, renamed
from downwind.sql.resolve.scope import Bound, Scope
from downwind.sql.resolve.values import Rows, Value, combine, computed, computed_at, one_of, row_value, unique

# These need no RECURSIVE for a CTE to see itself.
_ALWAYS_RECURSIVE = frozenset({"tsql", "sqlite", "snowflake"})


class Queries(Sources):
    def change(self, node: q.Change, scope: Scope) -> Rows:
        raise NotImplementedError

    def rows(self, query: q.Query, scope: Scope) -> Rows:
        if isinstance(query, q.Select):
            return self.select(query, scope.child())
        if isinstance(query, q.Combine):
            return self.unite(query, [self.rows(branch, scope) for branch in query.branches], scope)
        if isinstance(query, q.Change):
            return self.change(query, scope)
        inner = Scope(scope, dict(scope.ctes))
        inner.expressions = {entry.name: entry.value for entry in query.values}
        for cte in query.ctes:
            inner.ctes[cte.name] = self._cte(cte, inner, query.recursive or self.dialect.name in _ALWAYS_RECURSIVE)
        return self.rows(query.body, inner)

    def _cte(self, cte: q.Cte, scope: Scope, recursive: bool) -> Rows:
        query = cte.query
        if recursive and isinstance(query, q.Combine):
            anchor = renamed(self.rows(query.branches[0], scope), cte.columns)
            inner = Scope(scope, scope.ctes | {cte.name: anchor})
            return self.unite(query, [anchor, *(self.rows(branch, inner) for branch in query.branches[1:])], scope)
        rows = self.rows(query, scope)
        if len(rows.columns) == 1 and rows.columns[0][0] == VALUE:
            rows = replace(self.spread(rows.columns[0][1], self.line), filters=rows.filters, joins=rows.joins)
        return renamed(rows, cte.columns)

    def select(self, node: q.Select, scope: Scope) -> Rows:
        if self.dialect.name == "clickhouse" or (self.dialect.name == "snowflake" and len(node.sources) > 1):
            scope.promised = frozenset(item.alias for item in node.items if item.alias not in q.names_in(item.value))
        filters, joins = self.bind_all(node.sources, scope)
        scope.promised = scope.promised if self.dialect.name == "clickhouse" else frozenset()
        rows = self.items(node.items, scope)
        filters += [self.condition(part, scope, "filter") for part in node.where]
        scope.clause = "group"
        for item, (name, value) in zip(node.items, rows.columns, strict=False) if node.group or node.having else ():
            if isinstance(item.value, q.Star):
                break
            scope.aliases.setdefault(name, value)
        keys = [self._key(part, rows, scope) for part in node.group]
        if "all" in node.options:
            keys += self._ungrouped(node, rows)
        if keys:
            filters.append(combine("group", [combine("union", [self.influence(key, "group") for key in keys])]))
        filters += [self.condition(part, scope, "filter") for part in node.having]
        scope.clause = "order"
        for name, value in rows.columns if node.order else ():
            scope.aliases.setdefault(name, value)
        order = [self.influence(self._key(part, rows, scope), "sort") for part in node.order]
        picks = [option for option in node.options if option != "all"]
        filters += [combine(option, order if option != "distinct" else []) for option in picks]
        rows.filters, rows.joins = unique(filters), unique(joins)
        return (
            replace(Rows([(VALUE, row_value(rows))]), filters=rows.filters, joins=rows.joins)
            if node.as_struct
            else rows
        )

    def items(self, items: tuple[q.Item, ...], scope: Scope) -> Rows:
        rows = Rows([])
        for index, item in enumerate(items):
            node = item.value
            if isinstance(node, q.Star):
                starred = self.star(node, scope)
                rows.columns += [(name, v if v.line else replace(v, line=item.line)) for name, v in starred.columns]
                rows.origins += starred.origins
                if starred.open:
                    rows.lacks = tuple(name for name in starred.lacks if not rows.may_have(name))
                    rows.open, rows.rest = True, rows.rest + starred.rest
                continue
            value = self.value(node, scope)
            name = item.alias or q.natural_name(node) or item.implied or self._default_name(node, index)
            if q.HOLE in name:
                reason = "the name of a column is only known at run time"
                self.blind_spots.append(BlindSpot(self.file.on(item.line), reason, "dynamic"))
                rows.open, rows.rest = True, rows.rest + computed("", [value]).inputs
                continue
            if isinstance(node, q.Name) and node.generated:
                rows.origins += tuple(one.ref.parent for one in value.inputs if one.ref.parent not in rows.origins)
            is_plain = isinstance(node, q.Name) and name == node.parts[-1]
            value = replace(value, line=item.line) if is_plain else computed_at(value, item.line)
            rows.columns.append((name, value))
            if item.alias:
                scope.aliases.setdefault(name, value)
        return rows

    def _default_name(self, node: q.Expr, index: int) -> str:
        while isinstance(node, q.Over | q.Cast):
            node = node.value if isinstance(node, q.Over) else node.arg
        if isinstance(node, q.Call):
            op = node.op.partition(" ")[0]
            if op in ("explode", "explodeouter"):
                return "col" if self.dialect.name in ("spark", "databricks") else "unnest"
        return f"_col{index + 1}"

    def _key(self, node: q.Expr, rows: Rows, scope: Scope) -> Value:
        """A GROUP BY or ORDER BY item, which may be a position in the select list."""
        if isinstance(node, q.Call) and node.op == "desc":
            inner = self._key(node.args[0], rows, scope)
            return replace(inner, logic=combine("desc", [inner.logic]))
        if isinstance(node, q.Const) and node.kind == "integer" and not rows.open:
            position = int(node.text[:9])
            if 0 < position <= len(rows.columns):
                return rows.columns[position - 1][1]
            self.fault("count", self.line, "", rows.origins, f"refers to column {position} of {len(rows.columns)}")
        if (
            isinstance(node, q.Name)
            and scope.clause == "order"
            and (found := rows.named(node.parts[0]))
            and len(node.parts) == 1
        ):
            return self.mention(found[0], node.line)
        return self.value(node, scope)

    def _ungrouped(self, node: q.Select, rows: Rows) -> list[Value]:
        totals = {item.alias for item in node.items if q.aggregates(item.value)}
        return [value for name, value in rows.columns if name not in totals and not name.startswith("_col")]

    def unite(self, node: q.Combine, branches: list[Rows], scope: Scope) -> Rows:
        first = branches[0]
        if node.op.startswith("except"):
            for _, value in (column for other in branches[1:] for column in other.columns):
                self.influence(value, "filter")
        if node.by_name or any(rows.open for rows in branches):
            options = self._by_name(node, branches)
        else:
            options = self._by_position(node, branches)
        self.line = node.line
        columns = []
        for name, values in options:
            if node.op != q.EITHER:
                self.check(operators.mismatch(values, self.dialect, "unites"), values)
            flowing = values[:1] if node.op.startswith("except") else values
            columns.append((name, one_of("union", flowing, operators.common_type(flowing))))
        adding = branches if node.by_name else [first]
        is_open = any(rows.open for rows in adding)
        result = Rows(
            columns,
            is_open,
            tuple(one for rows in branches for one in rows.rest) if is_open else (),
            tuple(dict.fromkeys(origin for rows in adding for origin in rows.origins)),
            tuple(name for name in first.lacks if not any(rows.may_have(name) for rows in adding)),
            unique(
                [
                    *(() if node.op in ("union all", q.EITHER) else (Logic(node.op),)),
                    *(f for r in branches for f in r.filters),
                ]
            ),
            unique(logic for rows in branches for logic in rows.joins),
        )
        if node.order:
            inner = Scope(scope, scope.ctes, [Bound((), result)], clause="order")
            for part in node.order:
                # Engines also let it repeat an expression of a branch, which is already accounted for.
                faults = len(self.usage.faults)
                self.influence(self._key(part, result, inner), "sort")
                bare = part.args[0] if isinstance(part, q.Call) and part.op == "desc" else part
                if not isinstance(bare, q.Name) or len(bare.parts) > 1 or any(r.named(bare.parts[0]) for r in branches):
                    del self.usage.faults[faults:]
        return result

    def _by_name(self, node: q.Combine, branches: list[Rows]) -> list[tuple[str, list[Value]]]:
        """Also serves where a star over unseen columns hides the positions: such branches are alike by custom."""
        names = dict.fromkeys(name for rows in (branches if node.by_name else branches[:1]) for name, _ in rows.columns)
        found = []
        for index, name in enumerate(names):
            values = []
            for rows in branches:
                if not node.by_name and not rows.open and not branches[0].open and index < len(rows.columns):
                    values.append(rows.columns[index][1])
                elif own := rows.named(name):
                    values.append(own[0])
                elif rows.may_have(name):
                    values.append(self.assume([rows], name, node.line, guessed=True, named=False))
            found.append((name, values))
        return found

    def _by_position(self, node: q.Combine, branches: list[Rows]) -> list[tuple[str, list[Value]]]:
        first = branches[0]
        for other in branches[1:]:
            self.pair(node.line, node.op.split()[0].upper(), [name for name, _ in first.columns], first.origins, other)
        if any(len(rows.columns) != len(first.columns) for rows in branches):
            return [(name, [replace(value, logic=LOST)]) for name, value in first.columns]
        return [(name, [rows.columns[index][1] for rows in branches]) for index, (name, _) in enumerate(first.columns)]

    def pair(self, line: int, what: str, names: list[str], origins: tuple[Ref, ...], rows: Rows) -> None:
        """Match columns by position. Only a star or a missing column list lets another file's change shift them."""
        involved = tuple(dict.fromkeys((*origins, *rows.origins)))
        if len(names) != len(rows.columns):
            if any(value.literal == q.HOLE for _, value in rows.columns):
                return  # a placeholder may stand for several columns
            self.fault("count", line, "", involved, f"its {what} matches {len(names)} columns with {len(rows.columns)}")
        elif involved:
            right = tuple(name for name, _ in rows.columns)
            assets = tuple(ref.asset for ref in involved)
            self.usage.pairings.append(Pairing(self.reader, self.file.on(line), tuple(names), right, assets))
