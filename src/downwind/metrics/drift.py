"""What moves a metric although its formula stays the same: rounding by a type, and a left join that repeats rows."""

import math
import re
from collections.abc import Iterator
from functools import cache
from textwrap import shorten

from msgspec import Struct
from msgspec.structs import replace

from downwind.metrics import terms as t
from downwind.metrics.evaluate import Evaluation, Scope
from downwind.metrics.terms import INTEGER, Term
from downwind.metrics.totals import Relation, table_name, total_of
from downwind.metrics.wording import said
from downwind.model import query as q
from downwind.model.place import Place
from downwind.model.text import plural

#: The scale of a `decimal` that states none, where it has a limit.
_USUAL_SCALE = {"duckdb": 3, "bigquery": 9} | dict.fromkeys(
    "snowflake mysql redshift spark databricks trino tsql".split(), 0
)
_KEEPS_SCALE = ("add", "sub", "neg", "abs", "coalesce", "nullif", "greatest", "least", "min", "max")
_IGNORES_REPEATS = ("min", "max", "count distinct")
_PICKS_ONE = ("window", "limit", "distinct on")


class Drift(Struct, frozen=True):
    #: The asset that does it, and what it does, in words that follow "now" or "no longer".
    asset: str
    what: str
    at: Place
    #: False where a column's type, or whether it is a key, is not known.
    is_sure: bool


class Exact(Evaluation):
    """Also keeps each drift, as a part of the term whose `origin` it is."""

    def value(self, node: q.Expr, scope: Scope) -> Term:
        if isinstance(node, q.Const):
            scale = {"integer": INTEGER, "decimal": len(node.text.partition(".")[2])}.get(node.kind)
            return replace(super().value(node, scope), scale=scale)
        if isinstance(node, q.Cast) and node.type.kind in ("integer", "decimal", "float"):
            return self._cast(self.value(node.arg, scope), node)
        term = super().value(node, scope)
        # Text is parsed by a cast, and never rounded.
        return replace(term, scale=0) if isinstance(node, q.Key) and node.gives != "same" else term

    def _cast(self, inner: Term, node: q.Cast) -> Term:
        kind, stated = node.type.kind, node.type.scale
        usual = _USUAL_SCALE.get(self.statement.dialect, math.inf) if kind == "decimal" else math.inf
        places = 0 if kind == "integer" else usual if stated is None else stated
        scale = (
            INTEGER if kind == "integer" else min(places, inner.scale) if inner.scale and inner.scale > 0 else places
        )
        if (inner.scale is None and places == 0) or (inner.scale or 0) > places:
            to = plural(int(places), "decimal place") if places else "whole numbers"
            what = f"rounds `{_short(inner)}` to {to}"
            inner = self._marked(t.make(f"rounded {places}", (inner,)), what, is_sure=inner.scale is not None)
        # A type with room for a fraction does not show that a value of unknown type has one.
        return replace(inner, scale=None if inner.scale is None and places else scale)

    def call(self, node: q.Call, scope: Scope) -> Term:
        args, op = self.values(node.args, scope), node.op
        results = [*args[1:-1:2], *args[-1:]] if op == "case" else args
        scales = [one.scale for one in results if not t.same(one, t.NULL)]
        known = [one for one in scales if one is not None] if None not in scales else []
        term = self.applied(op, args)
        if op == "div" and known == [INTEGER, INTEGER] and not self.is_formula and _truncates(self.statement.dialect):
            what = f"drops the remainder of `{_short(term)}`"
            return replace(self._marked(t.make("intdiv", args), what, is_sure=True), scale=INTEGER)
        if op == "div":
            below = args[-1].number
            is_shift = known and below and below.as_tuple().digits[0] == 1 and not any(below.as_tuple().digits[1:])
            return replace(term, scale=max(known[0], 0) + max(below.adjusted(), 0) if is_shift and below else math.inf)
        if op == "round" and (places := args[1].number if args[1:] else 0) is not None:
            return replace(term, scale=max(int(places), 0))
        if op in ("floor", "ceil", "datediff", "length") or term.op in t.PREDICATES:
            return replace(term, scale=0)
        if known and op == "mul":
            return replace(term, scale=INTEGER if max(known) == INTEGER else sum(max(one, 0) for one in known))
        return replace(term, scale=max(known)) if known and op in (*_KEEPS_SCALE, "case") else term

    def total(self, call: q.Call, whole: q.Expr, filters: tuple[q.Expr, ...], scope: Scope) -> Term:
        term, function = super().total(call, whole, filters, scope), call.op.partition(" ")[0]
        if function in ("count", "countif", "avg"):
            return replace(term, scale=math.inf if function == "avg" else INTEGER)
        inner = self.value(call.args[0], scope).scale if function in ("sum", "min", "max") and call.args else None
        # The sum of integers is a decimal on some engines.
        return replace(term, scale=inner and max(inner, 0))

    def join(self, source: q.Source, scope: Scope) -> None:
        before = len(scope.rows.optional)
        super().join(source, scope)
        right = scope.sources[-1][1]
        if source.join != "left" or self.is_formula or len(scope.sources) < 2 or not right.tables:
            return
        if _is_unique(right, scope.rows.optional[before].tests):
            return
        if (is_sure := _repeats(right, scope.rows.optional[before].tests)) is not None:
            name = scope.sources[-1][0] if right.tables[0].startswith("#") else table_name(right.tables[0])
            what = f"has a left join to `{name}`, which {'repeats' if is_sure else 'may repeat'} its rows"
            marker = self._marked(t.make(f"repeats {table_name(right.tables[0])}"), what, is_sure=is_sure)
            scope.rows = replace(scope.rows, tests=(*scope.rows.tests, marker))

    def _marked(self, term: Term, what: str, *, is_sure: bool) -> Term:
        at = t.place_of(term) or self.statement.file
        at = at if at.path == self.statement.file.path else self.statement.file
        return replace(term, origin=Drift(self.statement.reader, what, at, is_sure))


def _short(term: Term) -> str:
    return shorten(said(term), 80, placeholder=" ...")


@cache
def _truncates(dialect: str) -> bool:
    from sqlglot import Dialect

    return bool(Dialect.get_or_raise(dialect).TYPED_DIVISION)


def _is_unique(right: Relation, tests: tuple[Term, ...]) -> bool:
    """Whether it is joined on a key that DDL or a dbt test states."""
    matched = [side for test in tests if test.op == "eq" for side in test.args]
    return any(all(t.same(own, *matched) for own in key) for key in right.keys)


def _repeats(right: Relation, tests: tuple[Term, ...]) -> bool | None:
    """Whether a join surely finds several rows, or only may. None if it finds one at most.

    No constraint says that it finds one, so a key is known by its name.
    """
    table = right.tables[0]
    if table.endswith(" an array"):
        return True
    pairs = [pair for test in tests if test.op == "eq" for pair in (test.args, test.args[::-1])]
    pairs = [(own, other) for own, other in pairs if own.tables == {table} and table not in other.tables]
    if _is_picked(tests) or any(_is_key(own) for own, _ in pairs):
        return None
    grouped = next((one for one in right.columns.values() if one.op == f"of {table}"), None)
    if grouped and table.endswith(" groups"):
        matched = [own.args[0] for own, _ in pairs if own.args]
        return None if all(t.same(key, *matched) for key in grouped.args[1].args) else False
    has_own_key = any(one.tables == {table} and _is_key(one) for one in right.columns.values())
    return has_own_key and len(pairs) == 1 and _is_key(pairs[0][1])


def _is_picked(tests: tuple[Term, ...]) -> bool:
    """Whether one row of several is kept, as by `row_number() over (...) = 1`."""
    return any(part.op.startswith(_PICKS_ONE) for test in tests for part in (test, *test.args))


def _is_key(term: Term) -> bool:
    """`id`, or `customer_id` in a table whose name ends in `customer` or `customers`."""
    if len(term.columns) != 1:
        return False
    ((table, column),) = term.columns
    stem = re.sub(r"_?(id|key|sk|pk|code|uuid)$|y$", "", column.lower()).removesuffix("y")
    return not stem or bool(re.search(rf"(^|[._:]){re.escape(stem)}(y|ies|e?s)?$", table.lower()))


def drifts(formula: Term) -> dict[str, Drift]:
    """Those that bear on a metric's value, each under a key that is the same on both sides of a change."""
    return {part.key: part.origin for part in _parts(formula) if isinstance(part.origin, Drift)}


def _parts(formula: Term) -> Iterator[Term]:
    for part in t.walk(formula):
        if isinstance(part.origin, Drift) and part.origin.is_sure and not part.op.startswith("repeats"):
            yield part
        if total := total_of(part):
            if total.function not in _IGNORES_REPEATS and not _is_picked(total.tests):
                yield from (test for test in total.tests if test.op.startswith("repeats"))
            # A cast of an id is no rounding, so one of an unknown type counts only where it is added up.
            if total.function in ("sum", "avg"):
                yield from _added(total.value)


def _added(value: Term) -> Iterator[Term]:
    yield value
    if value.op == "branch":
        yield from (test for test in value.args[1].args[-1].args if test.op.startswith("repeats"))
    is_carried = value.op == "branch" or value.op.endswith(" groups")
    results = (*value.args[1:-1:2], value.args[-1]) if value.op == "case" else value.args[: 1 if is_carried else None]
    for arg in () if value.op in t.PREDICATES or value.op.startswith(("total", "among")) else results:
        yield from _added(arg)
