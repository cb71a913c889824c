"""Rows, and aggregates over them, in a normal form.

`sum(case when paid then amount else 0 end)`, `sum(amount) filter (where paid)` and `sum(amount) ... where paid` are
one total.
"""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from downwind.metrics import terms as t
from downwind.metrics.terms import Term

_APPROXIMATE = ("approxdistinct", "approx_count_distinct", "uniq", "hll")
_IGNORES_NULLS = ("sum", "avg", "min", "max", "count distinct", "percentilecont")


class Optional(Struct, frozen=True):
    """The tables of a left join, and the conditions on which they have a row."""

    tables: tuple[str, ...]
    tests: tuple[Term, ...]


class Relation(Struct):
    #: The tables that every row has a part of. The first drives the others.
    tables: tuple[str, ...] = ()
    tests: tuple[Term, ...] = ()
    optional: tuple[Optional, ...] = ()
    columns: dict[str, Term] = {}
    #: Each gives a column that we cannot see, if it may have one of that name.
    rest: tuple[Callable[[str], Term | None], ...] = ()
    #: As for Total.
    groups: Term | None = None
    #: The values that are stated to be unique together.
    keys: tuple[tuple[Term, ...], ...] = ()

    def get(self, name: str) -> Term | None:
        return self.columns.get(name) or either([found for rest in self.rest if (found := rest(name))])

    @property
    def all_tables(self) -> set[str]:
        return {*self.tables, *(table for join in self.optional for table in join.tables)}


def either(options: list[Term]) -> Term | None:
    options = t.unique(options)
    return options[0] if len(options) == 1 else t.make("either", options) if options else None


class Total(Struct, frozen=True):
    """The parts of a term whose operation is `total`."""

    function: str
    value: Term
    tables: tuple[str, ...]
    tests: tuple[Term, ...]
    #: Where its rows are groups with one key: the total that counts the distinct values of that key.
    groups: Term | None = None

    @property
    def term(self) -> Term:
        rows = replace(t.make("rows", (t.make(table) for table in self.tables)), origin=self.groups)
        tests = sorted(self.tests, key=lambda test: test.key)
        return replace(t.make(f"total {self.function}", (self.value, rows, *tests)), total=True)


def total_of(term: Term) -> Total | None:
    if not term.op.startswith("total "):
        return None
    value, rows, *tests = term.args
    groups = rows.origin if isinstance(rows.origin, Term) else None
    return Total(term.op[6:], value, tuple(table.op for table in rows.args), tuple(tests), groups)


def rows_for(rows: Relation, used: Iterable[str], vital: Iterable[Term] = ()) -> tuple[tuple[str, ...], list[Term]]:
    """The tables and conditions that bear on values from the `used` tables, some of which may be `vital`.

    A left join that they do not use is left out, and one whose rows they cannot do without is an inner join.
    """
    tables, tests = list(rows.tables), list(rows.tests)
    read = {*used, *(table for test in tests for table in test.tables)}
    needed = {table for term in (*vital, *tests) for table in t.needs(term)}
    for join in reversed(rows.optional):
        if needed.intersection(join.tables):
            tables += join.tables
            tests += join.tests
            needed.update(table for test in join.tests for table in t.needs(test))
        elif read.intersection(join.tables):
            tests += (t.make("left", (test,)) for test in join.tests)
        else:
            continue
        read.update(table for test in join.tests for table in test.tables)
    return (*tables[:1], *sorted(set(tables[1:]) - set(tables[:1]))), t.unique(tests)


def aggregate(function: str, args: list[Term], rows: Relation, tests: list[Term]) -> Term:
    """`tests` are those of a FILTER clause."""
    value = args[0] if args else t.ONE
    if function in _APPROXIMATE:
        return aggregate("count", [t.make("distinct", (value,))], rows, [*tests, t.make("approximately")])
    if function == "median":
        function, args = "percentilecont", [value, t.number("0.5")]
    if function == "countif":
        function, tests, value = "count", [*tests, *t.clauses(value)], t.ONE
    if value.op == "distinct":
        function, value = f"{function} distinct", value.args[0] if len(value.args) == 1 else t.make("row", value.args)
    if function == "avg" and (flag := _flag(value)):
        return t.make("div", (aggregate("countif", [flag], rows, tests), aggregate("count", [], rows, tests)))
    factor, value, own = _peeled(function, value)
    tests = [replace(test, inner=True) for test in (*tests, *own)]
    if function == "sum" and (value.op in t.PREDICATES or t.same(value, t.ONE)):
        function, tests = "count", tests + [replace(test, inner=True) for test in _kept(value)]
    elif function == "count" and not value.is_constant and not t.same(value, t.TRUE):
        tests.append(replace(t.make("notnull", (value,)), inner=True))
    value = t.ONE if function == "count" else t.make("with", (value, *args[1:])) if args[1:] else value
    skips_nulls = function in _IGNORES_NULLS
    tables, kept = rows_for(replace(rows, tests=(*rows.tests, *tests)), value.tables, [value] * skips_nulls)
    idle = t.make("notnull", (value,)).key if skips_nulls else ""
    total = Total(function, value, tables, tuple(test for test in kept if test.key != idle), rows.groups).term
    return total if factor is None else t.make("mul", (factor, total))


def _kept(value: Term) -> list[Term]:
    return [] if t.same(value, t.ONE) else t.clauses(value)


def _flag(value: Term) -> Term | None:
    """The condition of a value that is 1 where it holds, and else 0."""
    if value.op == "case" and len(value.args) == 3 and t.same(value.args[1], t.ONE) and t.same(value.args[2], t.ZERO):
        return value.args[0]
    return value if value.op in t.PREDICATES else None


def _peeled(function: str, value: Term) -> tuple[Term | None, Term, list[Term]]:
    """Takes from a value its constant factor, and the conditions that only leave rows out."""
    idle = (t.NULL, t.ZERO) if function == "sum" else (t.NULL,)
    tests: list[Term] = []
    factor = Decimal(1)
    while True:
        args = value.args
        scale, rest = t.scaled(value) if function in ("sum", "avg") else (1, value)
        if value.op == "case" and len(args) == 3 and t.same(args[2], *idle):
            tests, value = tests + t.clauses(args[0]), args[1]
        elif value.op == "case" and len(args) == 3 and t.same(args[1], *idle):
            tests, value = tests + t.clauses(t.negated(args[0])), args[2]
        elif value.op == "coalesce" and len(args) == 2 and t.same(args[1], *idle):
            value = args[0]
        elif rest.key != value.key:
            factor, value = factor * scale, rest
        else:
            return None if factor == 1 else t.number(factor), value, tests


def bare(term: Term) -> Term:
    """A formula over totals, without what only carries, rounds or dates its number."""
    args = term.args
    if not term.total or term.op.startswith("total "):
        return term
    if term.op.startswith("of ") or term.op.partition(" ")[0] in ("timed", "round"):
        return bare(args[0])
    if term.op == "coalesce" and all(arg.is_constant for arg in args[1:]):
        return bare(args[0])
    if term.op == "case" and len(args) == 3:  # a guard against dividing by nothing
        results = [arg for arg in args[1:] if not t.same(arg, t.ZERO, t.NULL)]
        if len(results) == 1 and t.scaled(bare(results[0]))[1].op == "div":
            return bare(results[0])
    return replace(t.call(term.op, map(bare, args)), origin=term.origin)


def table_name(table: str) -> str:
    """How to call a table of a term."""
    return re.sub(r"^(?:[^:#]*:|#\w+ )", "", table)
