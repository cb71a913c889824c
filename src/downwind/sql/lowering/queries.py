"""Lowers sqlglot's queries to our own."""

import re
from itertools import product
from typing import Any

from msgspec.structs import replace
from sqlglot import exp

from downwind.model import query as q
from downwind.sql.lexing.cursor import Text, Unreadable
from downwind.sql.lowering.implied_names import implied_name
from downwind.sql.lowering.json_paths import path_steps
from downwind.sql.lowering.types import lowered_type
from downwind.sql.lowering.values import Values

_FLATTEN = ("seq", "key", "path", "index", "value", "this")
_ELEMENTS = frozenset({
    "json_array_elements", "jsonb_array_elements", "json_array_elements_text", "jsonb_array_elements_text",
})  # fmt: skip
_PAIRS = frozenset({"json_each", "jsonb_each", "json_each_text", "jsonb_each_text"})
_EXPLODES = (exp.Explode, exp.Posexplode, exp.ExplodeOuter, exp.PosexplodeOuter)


class Queries(Values):
    def __init__(self, text: Text, start: int) -> None:
        super().__init__(text, start)
        #: The table of SELECT ... INTO, and whether it is temporary.
        self.into: tuple[q.Table, bool] | None = None

    def query(self, node: exp.Expr) -> q.Query:
        ctes = node.args.get("with_")
        if not ctes:
            return self.body(node)
        tables, values = [], []
        for cte in ctes.expressions:
            name, columns = self.alias(cte)
            if cte.args.get("scalar"):
                values.append(q.Entry(name, self.value(cte.this), self.line(cte)))
            else:
                tables.append(q.Cte(name, self.query(cte.this), columns))
        return q.With(tuple(tables), self.body(node), bool(ctes.args.get("recursive")), tuple(values))

    def body(self, node: exp.Expr) -> q.Query:
        if isinstance(node, exp.Select):
            return self.select(node)
        if isinstance(node, exp.SetOperation):
            return self.combine(node)
        if isinstance(node, exp.Values):
            return self.rows(node)
        if isinstance(node, exp.Subquery | exp.Paren) and not node.args.get("pivots") and not node.args.get("joins"):
            return self.query(node.this)
        if isinstance(node, exp.Table | exp.Subquery | exp.Pivot):
            line = self.line(node)
            return q.Select((q.Item(q.Star(line), "", line),), tuple(self.sources(node)))
        raise Unreadable("it is not a query", self.offset(node))

    def select(self, node: exp.Select) -> q.Select:
        args = node.args
        outer = self.windows
        self.windows = outer | {self.name(window.this): window for window in args.get("windows") or ()}
        if (into := args.get("into")) and isinstance(into.this, exp.Table):
            table = self.table(into.this)
            self.into = table, bool(into.args.get("temporary")) or table.parts[-1].startswith("#")
        items = tuple([item for part in node.expressions for item in self.items(part)])
        if not items and (self.text.dialect.name != "postgres" or not args.get("from_")):
            raise Unreadable("a SELECT has no columns", self.offset(node))
        sources = self.sources(args["from_"].this) if args.get("from_") else []
        sources += self.joined(node)
        where = [clause.this for key in ("where", "prewhere") if (clause := args.get(key))]
        if connect := args.get("connect"):
            where += [connect.args.get("start"), connect.args.get("connect")]
        if args.get("match"):
            raise Unreadable("MATCH_RECOGNIZE is not read", self.offset(args["match"]))
        having = [clause.this for key in ("having", "qualify") if (clause := args.get(key))]
        group, options = self.grouping(node)
        order = [
            part
            for key in ("order", "sort", "cluster", "distribute")
            if args.get(key)
            for part in args[key].expressions
        ]
        result = q.Select(
            items, tuple(sources), self.conditions(where), self.conditions(having), group, self.values(order),
            options, str(args.get("kind")).upper() == "STRUCT",
        )  # fmt: skip
        self.windows = outer
        return result

    def conditions(self, nodes: list[Any]) -> tuple[q.Expr, ...]:
        """Each conjunct by itself, so that their order does not count."""
        found: list[q.Expr] = []
        for value in self.values(nodes):
            found += value.args if isinstance(value, q.Call) and value.op == "and" else (value,)
        return tuple(found)

    def grouping(self, node: exp.Select) -> tuple[tuple[q.Expr, ...], tuple[str, ...]]:
        keys: list[exp.Expr] = []
        options = []
        if group := node.args.get("group"):
            keys += [key for value in group.args.values() if isinstance(value, list) for key in value]
            options += ["all"] if group.args.get("all") else []
        if distinct := node.args.get("distinct"):
            on = distinct.args.get("on")
            keys += (on.expressions or [on]) if on else []
            options.append("distinct on" if on else "distinct")
        if limit := node.args.get("limit"):
            count = limit.args.get("expression") or limit.args.get("count")
            keys += limit.expressions
            options.append(f"limit {count.name if count else ''}")
        return self.values(keys), tuple(options)

    def items(self, node: exp.Expr) -> list[q.Item]:
        if isinstance(node, exp.Aliases):
            value: q.Expr = q.Call("part", (self.value(node.this),))
            return [q.Item(value, self.name(alias), self.line(alias)) for alias in node.expressions]
        if q.REST in node.alias_or_name.lower():
            return [self.rest(node)]
        if isinstance(node, exp.Alias):
            value, alias = self.value(node.this), node.args["alias"]
            if isinstance(alias, exp.Placeholder):  # Spark's `payload:key`, which its parser takes for an alias
                return [q.Item(self.key(value, [alias.name], "text"), self.name(alias), self.line(node))]
            return [q.Item(value, self.name(alias), self.line(alias, alias.name))]
        value = self.value(node)
        line = value.line if isinstance(value, q.Name | q.Star | q.Key) else self.line(node)
        implies = self.text.dialect.name in ("postgres", "redshift") and not isinstance(value, q.Name | q.Star)
        return [q.Item(value, "", line, implied_name(self, node) if implies else "")]

    def rest(self, node: exp.Expr) -> q.Item:
        """What a macro made of the column that stands for all the unseen ones: a star, unless it renamed them."""
        line, (prefix, *skipped) = self.line(node), node.alias_or_name.lower().split(q.REST)
        if prefix or skipped[0]:
            return q.Item(q.Const(q.HOLE), q.HOLE, line)
        owner = next((column.args.get("table") for column in node.find_all(exp.Column)), None)
        skips = tuple(q.Name((name,), line, generated=True) for name in skipped[1:])
        return q.Item(q.Star(line, self.named([owner]) if owner else None, skips, matching=q.REST), "", line)

    def combine(self, node: exp.SetOperation) -> q.Combine:
        def kind(operation: exp.Expr) -> tuple[str, bool]:
            args = operation.args
            by_name = bool(args.get("by_name") or args.get("side") or args.get("kind"))
            return operation.key + ("" if args.get("distinct") else " all"), by_name

        branches = [node.expression]
        left = node.this
        while isinstance(left, exp.SetOperation) and kind(left) == kind(node) and not left.args.get("with_"):
            branches.append(left.expression)
            left = left.this
        lowered = tuple([self.query(branch) for branch in (left, *reversed(branches))])
        order = self.values(node.args["order"].expressions) if node.args.get("order") else ()
        return q.Combine(kind(node)[0], lowered, self.line(branches[-1]), kind(node)[1], order)

    def rows(self, node: exp.Values) -> q.Query:
        first = {"postgres": "column{}", "snowflake": "column{}", "sqlite": "column{}", "mysql": "column_{}"}
        pattern = first.get(self.text.dialect.name, "col{}")
        base = 0 if self.text.dialect.name in ("duckdb", "mysql") else 1
        rows = [
            q.Select(tuple(
                q.Item(self.value(cell), self.name(cell.args.get("alias")) or pattern.format(index), self.line(cell))
                for index, cell in enumerate(row.expressions if isinstance(row, exp.Tuple) else [row], base)
            ))
            for row in node.expressions
        ]  # fmt: skip
        return rows[0] if len(rows) == 1 else q.Combine("union all", tuple(rows), self.line(node))

    def alias(self, node: exp.Expr) -> tuple[str, tuple[str, ...]]:
        alias = node.args.get("alias")
        if not isinstance(alias, exp.TableAlias):
            return self.name(alias), ()
        columns = (column.this if isinstance(column, exp.ColumnDef) else column for column in alias.columns)
        return self.name(alias.this), tuple(map(self.name, columns))

    def table(self, node: exp.Table) -> q.Table:
        parts = [self.name(part) for part in node.parts]
        if isinstance(node.this, exp.Parameter):
            parts[-1] = f"@{node.this.name.lower()}"
        elif node.this and (node.this.args.get("temporary") or node.this.args.get("global_")):
            parts[-1] = f"{'##' if node.this.args.get('global_') else '#'}{parts[-1]}"
        elif isinstance(node.parent, exp.Into) and self.text.sql[: self.offset(node)].endswith("#"):
            parts[-1] = f"#{parts[-1]}"
        elif isinstance(node.this, exp.Placeholder):
            parts[-1] = f"{q.HOLE}_{node.this.name.lower()}_wd"
        elif isinstance(node.this, exp.DynamicIdentifier):
            given = node.this.this
            parts = [self.fold(part) for part in given.name.split(".")] if given.is_string else [f"{q.HOLE}__wd"]
        if not parts:
            raise Unreadable("a table's name is missing", self.offset(node))
        return q.Table(tuple(parts), self.line(node))

    def joined(self, node: exp.Expr) -> list[q.Source]:
        found = []
        for lateral in node.args.get("laterals") or ():
            found += self.sources(lateral)
        for join in node.args.get("joins") or ():
            found += self.join(join)
        return found

    def join(self, node: exp.Join) -> list[q.Source]:
        if node.kind == "ARRAY":
            arrays = [self.items(part)[0] for part in (node.this, *node.expressions)]
            return [
                q.Source(q.Unnest((a.value,), (a.alias or q.natural_name(a.value),)), using=_named(a)) for a in arrays
            ]
        first, *others = self.sources(node.this)
        how: Any = node.kind.lower() if node.kind in ("SEMI", "ANTI") else node.side.lower() or "inner"
        tests = self.values([node.args.get("on"), node.args.get("match_condition")])
        on = None if not tests else tests[0] if len(tests) == 1 else q.Call("and", tests)
        using = tuple(name for name in self.values(node.args.get("using")) if isinstance(name, q.Name))
        first = replace(first, join=how, using=using, natural=node.method == "NATURAL")
        if not others:
            return [replace(first, on=on)]
        # The condition of `x join (a join b) on ...` sees both a and b, so it goes with the last.
        both = tuple(test for test in (others[-1].on, on) if test)
        return [first, *others[:-1], replace(others[-1], on=q.Call("and", both) if both else None)]

    def sources(self, node: exp.Expr) -> list[q.Source]:
        if isinstance(node, exp.Final):
            return self.sources(node.this)
        if isinstance(node, exp.Pivot):
            return [self.pivot(node, self.sources(node.this)[0])]
        alias, columns = self.alias(node)
        inner = node.this
        if isinstance(node, exp.Subquery) and not alias and isinstance(inner, exp.Table | exp.Subquery):
            found = self.sources(inner)
        elif isinstance(node, exp.Table) and (not isinstance(inner, exp.Func) or inner.key == "dynamicidentifier"):
            found = [q.Source(self.table(node), alias, columns)]
        elif isinstance(node, exp.Subquery) or (isinstance(node, exp.Lateral) and isinstance(inner, exp.Query)):
            alias, columns = (alias, columns) if alias else self.alias(inner)
            found = [q.Source(self.query(inner), alias, columns, lateral=isinstance(node, exp.Lateral))]
        elif isinstance(node, exp.Values | exp.Query):
            found = [q.Source(self.query(node), alias, columns)]
        else:
            found = [self.function(node)]
        for pivot in node.args.get("pivots") or ():
            found[-1] = self.pivot(pivot, found[-1])
        return found if isinstance(node, exp.Select) else found + self.joined(node)

    def function(self, node: exp.Expr) -> q.Source:
        """A table function, in whichever wrapper its dialect puts around it."""
        call = node.this if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) else node
        holder = node if node.args.get("alias") else call
        alias, columns = self.alias(holder)
        if isinstance(call, exp.Dot) and isinstance(call.expression, exp.Func):  # a function after its schema
            call = call.expression
        name = call.name.lower() if isinstance(call, exp.Anonymous) else call.key
        if isinstance(call, exp.Unnest):
            return self.unnest(call, alias, columns)
        if isinstance(call, _EXPLODES):
            return q.Source(self.explode(call, columns), alias)
        if isinstance(call, exp.Column | exp.Dot):
            return q.Source(q.Unnest((self.value(call),), (alias,), spreads=True), alias)
        if name in _ELEMENTS:
            extras = columns[1:] or ("ordinality",) * bool(node.args.get("ordinality"))
            return q.Source(q.Unnest(self.values(call.expressions), columns[:1] or ("value",), extras), alias or name)
        if name in _PAIRS and self.text.dialect.name == "postgres":
            pair = q.Call("part", self.values(call.expressions))
            return q.Source(
                q.Computed((), tuple(q.Entry(n, pair, self.line(node)) for n in ("key", "value"))),
                alias or name,
                columns,
            )
        if definitions := _json_columns(holder, call):
            return q.Source(self.json_table(call, definitions), alias)
        arguments = self.value(call)
        args = arguments.args if isinstance(arguments, q.Call) else (arguments,)
        if (
            not columns
            and name in ("generateseries", "explodinggenerateseries")
            and self.text.dialect.name == "postgres"
        ):
            columns = (alias or "generate_series",)
        entries = tuple(q.Entry(column, q.Call(name, args), self.line(node)) for column in columns)
        own = self.function_name(node, call) if isinstance(call, exp.Anonymous) and not entries else None
        return q.Source(q.Computed(() if entries else args, entries, own), alias or name)

    def function_name(self, node: exp.Expr, call: exp.Anonymous) -> q.Table:
        schema = node.this.this if isinstance(node.this, exp.Dot) else node.args.get("db")
        name = self.name(call.this) if isinstance(call.this, exp.Identifier) else self.fold(call.name)
        return q.function_name(q.Table((self.name(schema), name) if schema else (name,), self.line(call)))

    def unnest(self, call: exp.Unnest, alias: str, columns: tuple[str, ...]) -> q.Source:
        offset = call.args.get("offset")
        dialect = self.text.dialect.name
        extras = (self.name(offset),) if isinstance(offset, exp.Expr) else ("ordinality",) * bool(offset)
        args = self.values(call.expressions)
        if dialect == "bigquery":
            return q.Source(q.Unnest(args, columns, extras, spreads=True))
        default = "unnest" if dialect == "duckdb" else alias or "unnest"
        return q.Source(q.Unnest(args, columns or (default,), extras, spreads=dialect == "trino"), alias)

    def explode(self, call: exp.Expr, columns: tuple[str, ...]) -> q.Unnest:
        given = [part for part in (call.this, *call.expressions) if part]
        options = {part.this.name.lower(): part.expression for part in given if isinstance(part, exp.Kwarg)}
        arg = self.value(options.get("input", given[0]))
        if (path := options.get("path")) and path.is_string:
            arg = self.key(arg, path_steps(f"$.{path.name}"), "json")
        if self.text.dialect.name == "snowflake":
            names = columns if len(columns) == len(_FLATTEN) else _FLATTEN
            return q.Unnest((arg,), names[4:5], names[:4] + names[5:])
        if isinstance(call, exp.Posexplode | exp.PosexplodeOuter):
            return q.Unnest((arg,), columns[1:] or ("col",), columns[:1] or ("pos",))
        return q.Unnest((arg,), columns or ("col",))

    def json_table(self, call: exp.Expr, definitions: list[exp.Expr]) -> q.Computed:
        """JSON_TABLE, OPENJSON ... WITH and jsonb_to_record: each column is a key of the document."""
        document = self.value(call.expressions[-1] if isinstance(call, exp.Anonymous) else call.this)
        root = call.args.get("path")
        entries = []
        for column in definitions:
            path = column.args.get("path")
            steps = (path_steps(root.name) if root else []) + (path_steps(path.name) if path else [column.name])
            line = self.line(column)
            value = q.Key(document, tuple(step for step in steps if step), line, "json")
            read: q.Expr = q.Const("position") if column.args.get("ordinality") else value
            entries.append(
                q.Entry(
                    self.name(column.this),
                    q.Cast(read, lowered_type(column.args.get("kind"), self.text.dialect.name)),
                    line,
                )
            )
        return q.Computed((), tuple(entries))

    def pivot(self, node: exp.Pivot, source: q.Source) -> q.Source:
        alias, columns = self.alias(node)
        what = self.unpivot(node, source) if node.args.get("unpivot") else self.spread(node, source)
        return q.Source(what, alias or source.alias, columns)

    def spread(self, node: exp.Pivot, source: q.Source) -> q.Pivot:
        short = node.this is not None  # DuckDB's PIVOT ... ON ... USING
        aggregates = (node.args.get("using") or []) if short else node.expressions
        fields = node.expressions if short else node.args.get("fields") or []
        lists = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
        columns = None
        if all(values and not any(isinstance(v, exp.PivotAny | exp.Query) for v in values) for values in lists):
            combinations = ["_".join(self.pivoted(value) for value in values) for values in product(*lists)]
            names = [self.name(part.args.get("alias")) for part in aggregates] or [""]
            first = self.text.dialect.name == "bigquery"
            unnamed = self.text.dialect.name in ("spark", "databricks") and len(names) == 1
            if first and names[0]:  # after an aggregate's name, a number needs no underscore of its own
                combinations = [re.sub(r"^_(?=\d)", "", value) for value in combinations]
            columns = tuple(
                (value if not name or unnamed else f"{name}_{value}" if first else f"{value}_{name}", index)
                for value in combinations
                for index, name in enumerate(names)
            )
        on = self.values(field.this if isinstance(field, exp.In) else field for field in fields)
        group = self.values(node.args["group"].expressions) if node.args.get("group") else None
        return q.Pivot(source, self.values(aggregates) or (q.Call("count agg"),), on, columns, group, self.line(node))

    def pivoted(self, value: exp.Expr) -> str:
        """The name of the column that one value of a PIVOT becomes."""
        if alias := value.args.get("alias"):
            return self.name(alias)
        if isinstance(value, exp.Column):
            return self.name(value.this)
        dialect = self.text.dialect.name
        if dialect == "snowflake":
            return self.fold(value.sql(), quoted=True)
        text = value.name if isinstance(value, exp.Literal) else value.sql()
        return self.fold(f"_{text}" if dialect == "bigquery" and text[:1].isdigit() else text)

    def unpivot(self, node: exp.Pivot, source: q.Source) -> q.Unpivot:
        if node.this is not None:
            into = node.args.get("into")
            label, targets, gathered = into and into.this, into.expressions if into else [], node.expressions
        else:
            field = node.args["fields"][0]
            label, targets, gathered = field.this, node.expressions, field.expressions
        names = [self.name(_identifier(part)) for target in targets for part in _members(target)] or ["value"]
        groups = [self.values(_members(part.this if part.args.get("alias") else part)) for part in gathered]
        columns = tuple((name, tuple(g[at] for g in groups if at < len(g))) for at, name in enumerate(names))
        return q.Unpivot(source, self.name(_identifier(label)) if label else "name", columns, self.line(node))


def _named(item: q.Item) -> tuple[q.Name, ...]:
    """ClickHouse's `array join tags` puts each element in the place of the array."""
    return (item.value,) if isinstance(item.value, q.Name) and not item.alias else ()


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _identifier(node: exp.Expr) -> exp.Expr:
    return node.this if isinstance(node, exp.Column) else node


def _json_columns(holder: exp.Expr, call: exp.Expr) -> list[exp.Expr]:
    if isinstance(call, exp.JSONTable | exp.OpenJSON):
        return [column for column in call.find_all(exp.JSONColumnDef, exp.OpenJSONColumnDef) if column.this]
    if isinstance(call, exp.Anonymous) and "_to_record" in call.name.lower() and call.expressions:
        return list(holder.args["alias"].columns) if holder.args.get("alias") else []
    return []
