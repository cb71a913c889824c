"""Lowers INSERT, UPDATE, DELETE and MERGE."""

from msgspec.structs import replace
from sqlglot import exp

from downwind.model import query as q
from downwind.sql.lexing.cursor import Unreadable
from downwind.sql.lowering.queries import Queries


class Changes(Queries):
    def body(self, node: exp.Expr) -> q.Query:
        if isinstance(node, exp.Insert):
            return self.insert(node)
        if isinstance(node, exp.Update | exp.Delete):
            return self.update(node)
        if isinstance(node, exp.Merge):
            return self.merge(node)
        if isinstance(node, exp.MultitableInserts):
            return self.inserts(node)
        return super().body(node)

    def inserts(self, node: exp.MultitableInserts) -> q.With:
        """INSERT ALL is one INSERT for each of its tables, each from the same rows."""
        rows, changes = q.Source(q.Table(("#rows",), self.line(node))), []
        source = q.Cte("#rows", self.query(node.args["source"]))
        for branch in node.expressions:
            change, where = self.insert(branch.this), self.values([branch.expression])
            columns = change.fills[0].columns if change.fills else self.targets(branch.this.this.expressions)
            given = change.fills[0].rows if change.fills else None
            line = change.target.line
            items = given.items if isinstance(given, q.Select) else (q.Item(q.Star(line), "", line),)
            changes.append(replace(change, fills=(q.Fill(columns, q.Select(items, (rows,), where)),)))
        return q.With((source, *(q.Cte(f"#{at}", one) for at, one in enumerate(changes[1:]))), changes[0])

    def target(self, node: exp.Expr | None) -> q.Source:
        if not isinstance(node, exp.Table):
            raise Unreadable("what it changes is not a table", self.last_offset)
        return q.Source(self.table(node), self.alias(node)[0])

    def targets(self, nodes: list[exp.Expr]) -> tuple[q.Name, ...]:
        """The columns that are written. A table's name in front of one says nothing new."""
        found = []
        for node in nodes:
            while not isinstance(node, exp.Identifier) and isinstance(node.this, exp.Expr):
                node = node.this
            found.append(self.named([node]))
        return tuple(found)

    def returning(self, node: exp.Expr) -> tuple[q.Item, ...]:
        clause = node.args.get("returning")
        return tuple(item for part in clause.expressions for item in self.items(part)) if clause else ()

    def row(self, nodes: list[exp.Expr]) -> q.Select:
        return q.Select(tuple(q.Item(self.value(node), "", self.line(node)) for node in nodes))

    def assignments(self, nodes: list[exp.Expr]) -> list[q.Fill]:
        fills = []
        for node in nodes:
            if not isinstance(node, exp.EQ):
                continue
            left, right = node.this, node.expression
            if not isinstance(left, exp.Tuple):
                value = q.Select((q.Item(self.value(right), "value", self.line(right)),))
                fills.append(q.Fill(self.targets([left]), value, inserts=False))
            else:
                rows = self.query(right) if isinstance(right, exp.Query) else self.row(right.expressions)
                fills.append(q.Fill(self.targets(left.expressions), rows, inserts=False))
        return fills

    def insert(self, node: exp.Insert) -> q.Change:
        listed = isinstance(node.this, exp.Schema)
        table = node.this.this if listed else node.this
        target = self.target(table)
        assert isinstance(target.what, q.Table)
        columns = self.targets(node.this.expressions if listed else getattr(table.args.get("alias"), "columns", []))
        fills = []
        if node.expression is not None:
            fills.append(q.Fill(columns, self.query(node.expression), by_name=bool(node.args.get("by_name"))))
        partition = table.args.get("partition") or node.args.get("partition")
        fixed = self.assignments(partition.expressions) if partition else []
        where: list[exp.Expr | None] = []
        if conflict := node.args.get("conflict"):
            fixed += self.assignments(conflict.expressions)
            where = [*(conflict.args.get("conflict_keys") or ()), *map(conflict.args.get, ("where", "index_predicate"))]
        fills, tests, returning = [*fills, *fixed], self.values(where), self.returning(node)
        return q.Change(target.what, tuple(fills), (target,), tests, returning, True, self.conflict(node, target.what))

    def conflict(self, node: exp.Insert, table: q.Table) -> q.Conflict | None:
        clause = node.args.get("conflict")
        if clause is None:
            is_replace = self.text.sql[self.start : self.start + 7].lower() == "replace"
            is_guarded = is_replace or node.args.get("ignore") or node.args.get("alternative") in ("REPLACE", "IGNORE")
            return q.Conflict(table.line) if is_guarded else None
        keys, constraint = clause.args.get("conflict_keys") or (), clause.args.get("constraint")
        columns = tuple(name for key in self.values(keys) for name in q.names_in(key)[:1])
        line = self.line(keys[0] if keys else constraint) if keys or constraint else table.line
        return q.Conflict(line, columns, self.name(constraint), bool(clause.args.get("index_predicate")))

    def update(self, node: exp.Update | exp.Delete) -> q.Change:
        own = self.sources(node.this) if node.this else []
        others = [node.args["from_"].this] if node.args.get("from_") else node.args.get("using") or []
        more = [source for other in others for source in self.sources(other)]
        named = node.args.get("tables") or []
        first = self.target(named[0]) if named else own[0] if own else self.target(None)
        if not isinstance(first.what, q.Table):
            raise Unreadable("what it changes is not a table", self.last_offset)
        # T-SQL and MySQL name the target by an alias, or a second time, in FROM.
        for source in own[1:] + more if not named else own + more:
            same = isinstance(source.what, q.Table) and source.what.parts == first.what.parts
            repeated = same and not first.alias and (not source.alias or self.text.dialect.name == "tsql")
            if isinstance(source.what, q.Table) and (repeated or (source.alias,) == first.what.parts):
                own, first = own if named else own[1:], source
                break
        assert isinstance(first.what, q.Table)
        where = self.conditions([node.args.get("where")])
        fills = self.assignments(node.expressions)
        return q.Change(first.what, tuple(fills), (*own, *more), where, self.returning(node))

    def merge(self, node: exp.Merge) -> q.Change:
        target, using = self.target(node.this), self.sources(node.args["using"])
        assert isinstance(target.what, q.Table)
        where = [node.args.get("on")]
        fills: list[q.Fill] = []
        for when in node.args["whens"].expressions:
            where.append(when.args.get("condition"))
            then = when.args["then"]
            if isinstance(then, exp.Insert) and isinstance(then.expression, exp.Tuple):
                columns = self.targets(then.this.expressions or [then.this]) if then.this else ()
                fills.append(q.Fill(columns, self.row(then.expression.expressions), unmatched=True))
            elif isinstance(then, exp.Insert) or (isinstance(then, exp.Update) and then.find(exp.EQ) is None):
                by_name = not isinstance(then.this, exp.Var)
                fills.append(q.Fill((), None, isinstance(then, exp.Insert), by_name, unmatched=True))
            elif isinstance(then, exp.Update):
                fills += self.assignments(then.expressions)
        keys = tuple(name for name in self.values(node.args.get("using_cond")) if isinstance(name, q.Name))
        using[-1] = q.Source(using[-1].what, using[-1].alias, using[-1].columns, using=keys)
        return q.Change(target.what, tuple(fills), (target, *using), self.conditions(where), self.returning(node))
