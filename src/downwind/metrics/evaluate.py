"""Evaluates one statement to terms. Unlike the linker, it keeps what each value is, and which rows it is over."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from downwind.link.layer import OWN
from downwind.link.statements import Resolved
from downwind.metrics import terms as t
from downwind.metrics.terms import Term
from downwind.metrics.totals import Optional, Relation, aggregate, either, rows_for, table_name
from downwind.model import query as q
from downwind.model.place import Place

_CONSTANTS = {"null": t.NULL, "true": t.TRUE, "false": t.FALSE}
# sqlglot knows these only by name.
_ALSO_AGGREGATES = frozenset({"approx_count_distinct", "uniq", "hll"})


class Origin(Struct, frozen=True, eq=False):
    """An aggregate where it is written."""

    statement: Resolved
    ctes: tuple[q.Cte, ...]
    select: q.Select
    value: q.Expr


class Written(Struct, frozen=True):
    """An item of a select list."""

    term: Term
    name: str
    at: Place


class Scope(Struct):
    parent: "Scope | None" = None
    ctes: dict[str, Relation] = {}
    chain: tuple[q.Cte, ...] = ()
    sources: list[tuple[str, Relation]] = []
    aliases: dict[str, Term] = {}
    select: q.Select | None = None
    rows: Relation = field(default_factory=Relation)
    aggregated: bool = False


class Evaluation:
    def __init__(self, statement: Resolved, relation: Callable[[str], Relation]) -> None:
        self.statement = statement
        self.relation = relation
        self.written: list[Written] = []
        #: A metric's logic is told by the columns of tables, and not by what its layer calls them.
        self.is_formula = any(name[0] == OWN for name in statement.tables)

    def run(self, query: q.Query) -> Relation:
        return self.query(query, Scope())

    def query(self, query: q.Query, outer: Scope) -> Relation:
        if isinstance(query, q.Select):
            return self.select(query, Scope(outer, outer.ctes, outer.chain, select=query))
        if isinstance(query, q.Combine):
            return _united(query, [self.query(branch, outer) for branch in query.branches])
        if isinstance(query, q.Change):
            scope = Scope(outer, outer.ctes, outer.chain)
            for source in query.sources:
                self.join(source, scope)
            for fill in (fill for fill in query.fills if fill.rows):
                self.query(fill.rows or query, scope)
            return Relation()
        scope = Scope(outer, dict(outer.ctes), outer.chain)
        for cte in query.ctes:
            scope.ctes[cte.name] = _renamed(self.query(cte.query, scope), cte.columns)
            scope.chain = (*scope.chain, cte)
        return self.query(query.body, scope)

    def source(self, source: q.Source, scope: Scope) -> Relation:
        what = source.what
        if isinstance(what, q.Table):
            if len(what.parts) == 1 and what.parts[0] in scope.ctes:
                return scope.ctes[what.parts[0]]
            if what.parts in self.statement.tables:
                return self.relation(self.statement.tables[what.parts])
            return _opaque("an array", self.name(q.Name(what.parts, what.line), scope))
        if isinstance(what, q.Unnest | q.Computed):
            entries = [one.value for one in what.columns if isinstance(one, q.Entry)]
            rows = _opaque("an array", t.make("unnest", self.values((*what.args, *entries), scope)))
            names = (one if isinstance(one, str) else one.name for one in what.columns)
            known = {name: term for name in names if (term := rows.get(name))}
            is_closed = bool(known) and not (isinstance(what, q.Unnest) and what.spreads)
            return replace(rows, columns=known, rest=() if is_closed else rows.rest)
        if isinstance(what, q.Pivot | q.Unpivot):
            inner = Scope(scope, scope.ctes, scope.chain)
            self.join(what.source, inner)
            everything = [*inner.sources[0][1].columns.values(), self.anything(replace(what, source=None), inner)]
            return _opaque("a pivot", t.make("pivot", (_identity(inner.rows, everything), *everything)))
        return self.query(what, scope)

    def anything(self, node: Any, scope: Scope) -> Term:
        """A construct that has no normal form, as it is written."""
        if isinstance(node, q.Name | q.Call | q.Nested):
            return self.value(node, scope)
        if isinstance(node, q.Node):
            node = tuple(getattr(node, name) for name in node.__struct_fields__ if name != "line")
        if isinstance(node, tuple):
            return t.make("parts", (self.anything(part, scope) for part in node))
        return t.text(str(node))

    def join(self, source: q.Source, scope: Scope) -> None:
        rows, right = scope.rows, _renamed(self.source(source, scope), source.columns)
        if right.tables and right.tables[0] in rows.all_tables:
            right = _again(right, len(scope.sources))
        tests = [
            t.call("eq", (self.name(name, scope), right.get(name.parts[-1]) or t.NULL))
            for name in source.using
            if scope.sources
        ]
        name = source.alias or (source.what.parts[-1] if isinstance(source.what, q.Table) else "")
        scope.sources.append((name, right))
        tests += t.clauses(self.value(source.on, scope)) if source.on else []
        if source.join in ("left", "full") and len(scope.sources) > 1:
            joined = Optional(right.tables, (*right.tests, *tests))
            full = (t.make("full", tests),) * (source.join == "full")
            scope.rows = Relation(rows.tables, rows.tests + full, (*rows.optional, joined, *right.optional))
        elif len(scope.sources) == 1:
            scope.rows = right
        elif source.join == "right":
            joined = Optional(rows.tables, (*rows.tests, *tests))
            scope.rows = Relation(right.tables, right.tests, (*right.optional, joined, *rows.optional))
        elif source.join in ("semi", "anti"):
            scope.rows = replace(rows, tests=(*rows.tests, t.make(source.join, (*tests, *right.tests))))
        else:
            both = (*rows.tests, *right.tests, *tests)
            scope.rows = Relation(rows.tables + right.tables, both, rows.optional + right.optional)

    def select(self, node: q.Select, scope: Scope) -> Relation:
        for source in node.sources:
            self.join(source, scope)
        # WHERE may use an alias, and an aggregate needs WHERE.
        for item in node.items if node.where else ():
            if item.alias and not _has_query(item.value) and not q.aggregates(item.value):
                scope.aliases.setdefault(item.alias, self.value(item.value, scope))
        where = [clause for test in self.values(node.where, scope) for clause in t.clauses(test)]
        scope.rows, scope.aliases = replace(scope.rows, tests=(*scope.rows.tests, *where)), {}
        result, plain = replace(scope.rows, columns={}, rest=()), []
        for index, item in enumerate(node.items):
            if isinstance(item.value, q.Star):
                self.star(item.value, scope, result)
                continue
            term, name = self.value(item.value, scope), item.alias or q.natural_name(item.value)
            result.columns[name if name and name not in result.columns else f"_col{index + 1}"] = term
            scope.aliases.setdefault(name, term)
            plain += [] if q.aggregates(item.value) else [term]
            if term.total and not term.at and not isinstance(item.value, q.Name):
                self.written.append(Written(term, name, self.statement.file.on(item.line)))
        having = [clause for test in self.values(node.having, scope) for clause in t.clauses(test)]
        keys = [self.key(part, result, scope) for part in node.group] + (plain if "all" in node.options else [])
        order = [self.key(part, result, scope) for part in node.order]
        picks = [t.make(one, (*keys, *order)) for one in node.options if one.startswith(("limit", "distinct on"))]
        if (scope.aggregated or keys) and "distinct on" not in node.options:
            result, having = _grouped(result, keys, having)
        result.tests = (*result.tests, *having, *picks)
        if "distinct" in node.options:
            result, _ = _grouped(result, [*result.columns.values(), *[t.make("rest")] * bool(result.rest)], [])
        return result

    def key(self, node: q.Expr, rows: Relation, scope: Scope) -> Term:
        if isinstance(node, q.Call) and node.op == "desc":
            return t.make("desc", (self.key(node.args[0], rows, scope),))
        if isinstance(node, q.Const) and node.kind == "integer" and 0 < int(node.text[:9]) <= len(rows.columns):
            return list(rows.columns.values())[int(node.text[:9]) - 1]
        if isinstance(node, q.Name) and len(node.parts) == 1 and node.parts[0] in scope.aliases:
            return scope.aliases[node.parts[0]]
        return self.value(node, scope)

    def star(self, node: q.Star, scope: Scope, result: Relation) -> None:
        sources = [rows for _, rows in scope.sources]
        if node.of is not None:
            name = node.of.parts[-1] if isinstance(node.of, q.Name) else None
            whole = self.value(node.of, scope)
            sources = [rows for alias, rows in scope.sources if alias == name]
            sources = sources or [Relation(rest=(lambda key: t.make(f"key {key}", (whole,)),))]
        changed = {entry.name: self.value(entry.value, scope) for entry in (*node.replaces, *node.renames)}
        skips = {*(skip.parts[-1] for skip in node.skips), *(q.natural_name(one.value) for one in node.renames)}
        for rows in sources:
            for name, term in rows.columns.items() if node.matching != q.REST else ():
                if name not in skips:
                    result.columns.setdefault(name, changed.get(name, term))
            result.rest += tuple(_without(rest, skips) for rest in rows.rest) if skips else rows.rest
        result.columns |= changed

    def name(self, node: q.Name, scope: Scope) -> Term:
        term, keys = self._head(node.parts, scope)
        for key in keys:
            term = t.make(f"key {key}", (term,))
        if self.is_formula:
            return term
        return replace(term, label=node.parts[-1], at=self.statement.file.on(node.line))

    def _head(self, parts: tuple[str, ...], scope: Scope | None) -> tuple[Term, tuple[str, ...]]:
        while scope:
            for size in range(min(len(parts) - 1, 3), 0, -1):
                for alias, rows in scope.sources:
                    if alias == parts[size - 1] and (found := rows.get(parts[size])):
                        return found, parts[size + 1 :]
            known = (rows.columns[parts[0]] for _, rows in scope.sources if parts[0] in rows.columns)
            unseen = (found for _, rows in scope.sources if (found := rows.get(parts[0])))
            if found := next(known, None) or scope.aliases.get(parts[0]) or either(list(unseen)):
                return found, parts[1:]
            scope = scope.parent
        # A dbt model may be named in full by what it is called in the warehouse.
        return t.make(f"name {parts[-1]}"), ()

    def values(self, nodes: Iterable[q.Expr], scope: Scope) -> list[Term]:
        return [self.value(node, scope) for node in nodes]

    def value(self, node: q.Expr, scope: Scope) -> Term:
        if isinstance(node, q.Name):
            return self.name(node, scope)
        if isinstance(node, q.Const):
            if node.kind in ("integer", "decimal"):
                return t.number(node.text)
            return (
                t.text(node.text) if node.kind == "text" else _CONSTANTS.get(node.text) or t.make(f"word {node.text}")
            )
        if isinstance(node, q.Call):
            return self.total(node, node, (), scope) if _is_aggregate(node) else self.call(node, scope)
        if isinstance(node, q.Cast):  # as for the linker, only a cast to a date changes what a value means
            inner = self.value(node.arg, scope)
            return t.make("date", (inner,)) if node.type.kind == "date" and not inner.is_constant else inner
        if isinstance(node, q.Key):
            term = self.value(node.arg, scope)
            for key in node.keys:
                term = replace(t.make(f"key {key}", (term,)), columns=_inside(term, key))
            return t.make(f"steps {node.steps}", (term,)) if node.steps else term
        if isinstance(node, q.Over):
            return self.over(node, scope)
        if isinstance(node, q.Nested):
            rows = self.query(node.query, scope)
            columns = list(rows.columns.values())[:1] if node.mode != "exists" else []
            if node.mode == "scalar" and columns and columns[0].total:
                is_one_row = columns[0].op.startswith("of ") and not rows.tests and not columns[0].args[1].args
                return columns[0].args[0] if is_one_row else columns[0]
            return replace(t.make("query", (*columns, _identity(rows, columns))), total=False)
        if isinstance(node, q.Star):
            return t.ONE
        return self.anything(node, scope)

    def call(self, node: q.Call, scope: Scope) -> Term:
        return self.applied(node.op, self.values(node.args, scope))

    def applied(self, op: str, args: list[Term]) -> Term:
        if op in ("date", "tsordstodate") and len(args) == 1:
            return args[0] if args[0].is_constant else t.make("date", args)
        return t.call(op, args)

    def over(self, node: q.Over, scope: Scope) -> Term:
        inner = node.value
        if node.form == "filter" and isinstance(inner, q.Call) and _is_aggregate(inner):
            return self.total(inner, node, node.by, scope)
        if not node.form.startswith("window"):
            return t.make(node.form, self.values((inner, *node.by), scope))
        by = [*node.by]
        while isinstance(inner, q.Over) or (isinstance(inner, q.Call) and inner.op.endswith("nulls")):
            by += inner.by if isinstance(inner, q.Over) else [q.Const(inner.op)]
            inner = inner.value if isinstance(inner, q.Over) else inner.args[0]
        value = self.call(inner, scope) if isinstance(inner, q.Call) else self.value(inner, scope)
        parts = [value, *self.values(by, scope)]
        return t.make(node.form.strip(), (*parts, _identity(scope.rows, parts)))

    def total(self, call: q.Call, whole: q.Expr, filters: tuple[q.Expr, ...], scope: Scope) -> Term:
        scope.aggregated = True
        tests = [clause for test in self.values(filters, scope) for clause in t.clauses(test)]
        function = " ".join(word for word in call.op.split() if word != "agg" and not word.startswith("zero_on"))
        term = aggregate(function, self.values(call.args, scope), scope.rows, tests)
        return replace(term, origin=scope.select and Origin(self.statement, scope.chain, scope.select, whole))


def _is_aggregate(node: q.Call) -> bool:
    return "agg" in node.op.split() or node.op in _ALSO_AGGREGATES


def _has_query(node: q.Expr) -> bool:
    if isinstance(node, q.Cast):
        return _has_query(node.arg)
    return isinstance(node, q.Nested) or (isinstance(node, q.Call) and any(map(_has_query, node.args)))


def _inside(term: Term, key: str) -> frozenset[t.Column]:
    """Two keys of one document are two fields."""
    is_path = term.op.startswith(("column", "key ")) and len(term.columns) == 1
    return frozenset((table, f"{name}.{key}") for table, name in term.columns) if is_path else term.columns


def _without(rest: Callable[[str], Term | None], names: set[str]) -> Callable[[str], Term | None]:
    return lambda name: None if name in names else rest(name)


def _renamed(rows: Relation, names: tuple[str, ...]) -> Relation:
    if not names:
        return rows
    pairs = list(rows.columns.items())
    columns = dict(zip(names, rows.columns.values(), strict=False)) | dict(pairs[len(names) :])
    return replace(rows, columns=columns)


def _identity(rows: Relation, used: list[Term]) -> Term:
    """Which rows there are, as far as these values go."""
    read = frozenset(table for term in used for table in term.tables) if rows.optional else frozenset()
    return _among(rows.tables, rows.tests, rows.optional, read)


@lru_cache(maxsize=512)  # most columns of a wide select ask the same
def _among(own: tuple[str, ...], where: tuple[Term, ...], optional: tuple[Optional, ...], read: frozenset[str]) -> Term:
    tables, tests = rows_for(Relation(own, where, optional), read)
    term = t.make("among", (*map(t.make, tables), t.call("set", tests)))
    return replace(term, columns=frozenset(), total=False)


def _derived(table: str, parts: Iterable[Term]) -> Term:
    """A column of rows that are not those of any table."""
    term = t.make(f"of {table}", parts)
    return replace(term, columns=frozenset({(table, term.key)}), label=term.args[0].label, scale=term.args[0].scale)


def _through(rows: Relation, table: str, column: Callable[[Term], Term]) -> Relation:
    @cache
    def unseen(name: str) -> Term | None:
        return column(found) if (found := rows.get(name)) else None

    columns = {name: column(term) for name, term in rows.columns.items()}
    return Relation((table,), columns=columns, rest=(unseen,) if rows.rest else ())


def _opaque(what: str, term: Term) -> Relation:
    table = f"#{term.key} {what}"
    return Relation((table,), rest=(lambda name: replace(_derived(table, (t.text(name), term)), total=False),))


def _grouped(rows: Relation, keys: list[Term], having: list[Term]) -> tuple[Relation, list[Term]]:
    """Each column keeps what it was, and which rows it was taken from, so that it can be rolled up again."""
    groups = t.call("set", t.unique(keys))
    table = f"#{t.make('groups', (groups, _identity(rows, keys))).key} groups"
    counted = aggregate("count", [t.make("distinct", groups.args)], rows, []) if len(groups.args) == 1 else None

    def column(term: Term) -> Term:
        return _derived(table, (term, groups, _identity(rows, [] if term.total else [term])))

    return replace(_through(rows, table, column), groups=counted), [column(test) for test in having]


def _again(rows: Relation, position: int) -> Relation:
    """The second use of a table has other rows than the first."""
    key = t.make(f"again {position}", (_identity(rows, []),)).key
    table = f"#{key} {table_name(rows.tables[0])} (a second time)"
    return _through(rows, table, lambda term: _derived(table, (term, _identity(rows, [term]))))


def _united(node: q.Combine, branches: list[Relation]) -> Relation:
    first = branches[0]
    every = [term for rows in branches for term in rows.columns.values()] if node.op != "union all" else []
    table = f"#{t.make(node.op, (*(_identity(rows, []) for rows in branches), *every)).key} a union"
    by_name = node.by_name or any(rows.rest or len(rows.columns) != len(first.columns) for rows in branches)

    @cache
    def column(name: str, position: int = -1) -> Term:
        terms = [(rows.get(name) if by_name else list(rows.columns.values())[position]) or t.NULL for rows in branches]
        parts = (t.make("branch", (term, _identity(rows, [term]))) for term, rows in zip(terms, branches, strict=True))
        return replace(_derived(table, parts), total=False, label=name)

    names = dict.fromkeys(name for rows in (branches if node.by_name else [first]) for name in rows.columns)
    columns = {name: column(name, position) for position, name in enumerate(names)}
    return Relation((table,), columns=columns, rest=(column,) if any(rows.rest for rows in branches) else ())
