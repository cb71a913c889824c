"""Writes the relational form as SQL again, so that one aggregate of a statement can be run by itself.

The form leaves some things out, such as which of a window's keys partition it. Those are refused and never guessed.
"""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.errors import ErrorLevel, SqlglotError

from downwind.link.layer import rewritten
from downwind.model import query as q
from downwind.sources.semantic.formula import TIMED

_CHAINS: dict[str, Any] = {"and": exp.And, "or": exp.Or, "add": exp.Add, "mul": exp.Mul, "dpipe": exp.DPipe}
_WORDS = {"null": exp.null, "true": exp.true, "false": exp.false}
# Where a call has fewer arguments than it may, these are the ones that it has, in the form's order.
_USUAL = {
    "round": ("this", "decimals"),
    "between": ("this", "high", "low"),
    "datediff": ("this", "expression"),
    "substring": ("this", "length", "start"),
}


class CannotRun(Exception):
    """There is no number, and the message says why."""


class NoTable(CannotRun):
    def __init__(self, name: str, more: str = "") -> None:
        super().__init__(f"there is no table `{name}`{more}")


@cache
def _kinds() -> dict[str, Any]:
    return {one.key: one for one in vars(exp).values() if isinstance(one, type) and issubclass(one, exp.Expr)}


def _name(name: str) -> exp.Identifier:
    if q.HOLE in name:
        raise CannotRun("part of it is only known at run time")
    return exp.to_identifier(name, quoted=True)


def generated(tree: exp.Expr, dialect: str, *, pretty: bool = False) -> str:
    try:
        return tree.sql(dialect, pretty=pretty, unsupported_level=ErrorLevel.RAISE)
    except (SqlglotError, AttributeError, TypeError) as error:
        raise CannotRun(f"it cannot be written for {dialect}") from error


class Printer:
    def __init__(self, dialect: str, table: Callable[[q.Table], exp.Expr]) -> None:
        """`dialect` is the one that the statement was written in, and `table` gives each table or a query for it."""
        self.dialect = Dialect.get_or_raise(dialect)
        self.table = table

    def query(self, node: q.Query, ctes: frozenset[str] = frozenset()) -> exp.Query:
        if isinstance(node, q.Select):
            return self._select(node, ctes)
        if isinstance(node, q.Combine) and not node.by_name:
            kind, _, keeps = node.op.partition(" ")
            branches: list[Any] = [self.query(branch, ctes).subquery(copy=False) for branch in node.branches]
            united: exp.Query = reduce(lambda a, b: _kinds()[kind](this=a, expression=b, distinct=not keeps), branches)
            return united
        if not isinstance(node, q.With) or node.recursive or node.values:
            raise CannotRun("it is recursive, or unites by name")
        made = []
        for cte in _used(node):
            alias = exp.TableAlias(this=_name(cte.name), columns=list(map(_name, cte.columns)))
            made.append(exp.CTE(this=self.query(cte.query, ctes), alias=alias))
            ctes |= {cte.name}
        body = self.query(node.body, ctes)
        body = exp.select("*").from_(body.subquery("inside")) if body.args.get("with_") else body
        body.set("with_", exp.With(expressions=made) if made else None)
        return body

    def _select(self, node: q.Select, ctes: frozenset[str]) -> exp.Select:
        if unknown := [option for option in node.options if option not in ("distinct", "all")]:
            raise CannotRun(f"it picks rows with {unknown[0].partition(' ')[0].upper()}")
        values = [(self.value(item.value, ctes), item.alias) for item in node.items]
        select = exp.Select(
            expressions=[exp.Alias(this=one, alias=_name(name)) if name else one for one, name in values]
        )
        for index, source in enumerate(node.sources):
            if index:
                select.append("joins", self._join(source, ctes))
            else:
                select.set("from_", exp.From(this=self._source(source, ctes)))
        if node.where:
            select.set("where", exp.Where(this=self.value(q.Call("and", node.where), ctes)))
        if node.group or "all" in node.options:
            keys = [self.value(key, ctes) for key in node.group]
            select.set("group", exp.Group(expressions=keys, all="all" in node.options or None))
        if node.having:
            select.set("having", exp.Having(this=self.value(q.Call("and", node.having), ctes)))
        select.set("distinct", exp.Distinct() if "distinct" in node.options else None)
        return select

    def _source(self, source: q.Source, ctes: frozenset[str]) -> exp.Expr:
        what, alias = source.what, source.alias
        found: exp.Expr
        if isinstance(what, q.Table):
            is_cte = len(what.parts) == 1 and what.parts[0] in ctes
            found, alias = exp.Table(this=_name(what.parts[0])) if is_cte else self.table(what), alias or what.parts[-1]
        elif isinstance(what, q.Select | q.Combine | q.With) and not source.lateral:
            found = self.query(what, ctes)
        else:
            raise CannotRun("it unnests or pivots")
        found = exp.Subquery(this=found) if isinstance(found, exp.Query) else found
        found.set("alias", exp.TableAlias(this=_name(alias or "unnamed"), columns=list(map(_name, source.columns))))
        return found

    def _join(self, source: q.Source, ctes: frozenset[str]) -> exp.Join:
        if source.natural or source.join in ("semi", "anti"):
            raise CannotRun("it has a natural, semi or anti join")
        on = None if source.using else self.value(source.on, ctes) if source.on else exp.true()
        using = [_name(name.parts[-1]) for name in source.using]
        side = None if source.join == "inner" else source.join.upper()
        return exp.Join(this=self._source(source, ctes), on=on, using=using or None, side=side)

    def value(self, node: q.Expr, ctes: frozenset[str]) -> exp.Expr:
        if isinstance(node, q.Name) and len(node.parts) < 3:
            return exp.Column(this=_name(node.parts[-1]), table=_name(node.parts[0]) if node.parts[1:] else None)
        if isinstance(node, q.Const):
            _name(node.text)
            if node.kind in ("text", "integer", "decimal"):
                return exp.Literal(this=node.text, is_string=node.kind == "text")
            if node.text in _WORDS:
                return _WORDS[node.text]()
        if isinstance(node, q.Call):
            return self._call(node.op.split(), [self.value(arg, ctes) for arg in node.args])
        if isinstance(node, q.Cast) and node.type.known:
            to = exp.DataType.build(str(node.type), udt=True)
            return (exp.TryCast if node.safe else exp.Cast)(this=self.value(node.arg, ctes), to=to)
        if isinstance(node, q.Key) and not node.steps and node.gives != "same":
            path = exp.JSONPath(expressions=[exp.JSONPathRoot(), *(exp.JSONPathKey(this=key) for key in node.keys)])
            kind = exp.JSONExtractScalar if node.gives == "text" else exp.JSONExtract
            return exp.Paren(this=kind(this=self.value(node.arg, ctes), expression=path, only_json_types=True))
        if isinstance(node, q.Over) and node.form in (TIMED, "filter"):
            inner = self.value(node.value, ctes)
            test = exp.Where(this=self.value(node.by[0], ctes))
            return inner if node.form == TIMED else exp.Filter(this=inner, expression=test)
        if isinstance(node, q.Nested) and node.mode != "array":
            query = self.query(node.query, ctes)
            return exp.Exists(this=query) if node.mode == "exists" else exp.Subquery(this=query)
        if isinstance(node, q.Star) and not (node.replaces or node.renames or node.matching):
            star = exp.Star(except_=[self.value(skip, ctes) for skip in node.skips] or None)
            if node.of is None or isinstance(node.of, q.Name):
                return exp.Column(this=star, table=_name(node.of.parts[-1])) if node.of else star
        raise CannotRun("it has a window" if isinstance(node, q.Over) else "it has SQL that only its own engine runs")

    def _call(self, words: list[str], args: list[exp.Expr]) -> exp.Expr:
        op, options = words[0], [word for word in words[1:] if word != "agg"]
        _name(op)
        if op in _CHAINS:
            return exp.Paren(this=reduce(lambda a, b: _CHAINS[op](this=a, expression=b), args))
        if op == "case":
            branches = [exp.If(this=test, true=then) for test, then in zip(args[:-1:2], args[1::2], strict=True)]
            return exp.Case(ifs=branches, default=args[-1])
        if op == "distinct":
            return exp.Distinct(expressions=args)
        if op == "extract":
            return exp.Extract(this=exp.var(options[0]), expression=args[0])
        if op == "in" and len(args) == 2 and isinstance(args[1], exp.Subquery):
            return exp.Paren(this=exp.In(this=args[0], query=args[1]))
        if op in ("percentilecont", "percentiledisc") and len(args) == 2:
            return exp.WithinGroup(this=_kinds()[op](this=args[1]), expression=exp.Order(expressions=args[:1]))
        if op not in _kinds():
            if options:
                raise CannotRun(f"it has `{op}`, which only its own engine runs")
            return exp.Anonymous(this=op, expressions=args)
        found: exp.Expr = _kinds()[op](**self._arguments(op, options, args))
        is_operator = isinstance(found, exp.Binary | exp.Unary | exp.Predicate) and not isinstance(found, exp.Func)
        return exp.Paren(this=found) if is_operator else found

    def _arguments(self, op: str, options: list[str], args: Sequence[exp.Expr]) -> dict[str, Any]:
        takes: dict[str, bool] = _kinds()[op].arg_types
        given: dict[str, Any] = {}
        for option in options:
            key, _, setting = option.partition("=")
            if setting != "true" and (setting or "unit" not in takes):
                raise CannotRun(f"it has `{op}`, which only its own engine runs")
            given |= {key: True} if setting else {"unit": exp.var(option.upper())}
        if op == "div":
            given |= {"typed": self.dialect.TYPED_DIVISION, "safe": self.dialect.SAFE_DIVISION}
        free = sorted((key for key in takes if key not in given), key=lambda key: (key != "this", key))
        needed = [key for key in free if takes[key] or key == "this"]
        if "expressions" in free and set(needed) <= {"this", "expressions"}:
            first = int("this" in free)
            return given | dict(zip(["this"] * first, args, strict=False)) | {"expressions": list(args[first:])}
        for keys in (needed, _USUAL.get(op), free) if args else ((),):
            if keys is not None and len(keys) == len(args):
                return given | dict(zip(keys, args, strict=True))
        raise CannotRun(f"it has `{op}`, which only its own engine runs")


def _used(node: q.With) -> list[q.Cte]:
    """The CTEs that the body needs."""
    names: set[str] = set()
    found = []

    def note(query: q.Query) -> None:
        rewritten(query, lambda part: names.add(part.parts[0]) if isinstance(part, q.Table) else None)

    note(node.body)
    for cte in reversed(node.ctes):
        if cte.name in names:
            found.append(cte)
            note(cte.query)
    return found[::-1]
