"""Writes a query of Cube's measures. It follows only joins that find one row, so no measure is counted twice."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from downwind.link.layer import Layer, measure_field, rewritten
from downwind.metrics.filters import Filter, literal
from downwind.metrics.printer import CannotRun, Printer
from downwind.metrics.vocabulary import Dimension
from downwind.model import query as q
from downwind.model.errors import DownwindError
from downwind.sources.semantic.cubes import lookups
from downwind.sources.semantic.formula import metric_formula

#: A dimension, and the grain that it is cut to, if any.
Cut = tuple[Dimension, str]

_COMPARISONS: dict[str, Any] = {
    "=": exp.EQ, "!=": exp.NEQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE, "like": exp.Like,
}  # fmt: skip


def cube_select(
    layer: Layer,
    metrics: Sequence[str],
    by: Sequence[Cut],
    where: Sequence[tuple[Cut, Filter]],
    table: Callable[[q.Table], exp.Expr],
) -> exp.Select:
    """Each cube's aggregates are grouped by themselves, and the groups are then matched."""
    totals: dict[str, list[q.Expr]] = {}
    printer = Printer(layer.dialect, table)
    values = [printer.value(_over_totals(layer, name, totals), frozenset()) for name in metrics]
    keys = [f"key{at}" for at in range(len(by))]
    select = exp.Select()
    for at, (cube, aggregates) in enumerate(totals.items()):
        select.with_(f"dw__cube{at}", _grouped(printer, layer, cube, aggregates, by, where), copy=False)
    parts = [f"dw__cube{at}" for at in range(len(totals))]
    if not parts:
        raise DownwindError(f"`{metrics[0]}` aggregates nothing. Give it a `type` such as sum or count.")
    if keys and parts[1:]:
        every = exp.union(*(exp.select(*keys).from_(part) for part in parts))
        parts.insert(0, "dw__keys")
        select.with_(parts[0], every, copy=False)
    select.from_(parts[0], copy=False)
    for part in parts[1:]:
        same = (exp.NullSafeEQ(this=exp.column(key, parts[0]), expression=exp.column(key, part)) for key in keys)
        select.join(part, on=exp.and_(*same, copy=False) if keys else exp.true(), join_type="left", copy=False)
    names = [".".join(filter(None, (dimension.name, grain))) for dimension, grain in by]
    columns = [*(exp.column(key, parts[0]) for key in keys), *values]
    select.select(
        *(exp.alias_(one, name, quoted=True) for one, name in zip(columns, (*names, *metrics), strict=True)), copy=False
    )
    return select.order_by(*map(str, range(1, len(keys) + 1))) if keys else select


def _over_totals(layer: Layer, metric: str, totals: dict[str, list[q.Expr]]) -> q.Expr:
    """A measure's formula. Each aggregate is added to `totals`, and stands in it as a column."""

    def rewrite(node: Any) -> Any:
        if isinstance(node, q.Call) and node.op.startswith("staged"):
            raise DownwindError(f"`{metric}` has a rolling window, a time shift or several stages. Query it in Cube.")
        if not (isinstance(node, q.Nested) and isinstance(node.query, q.Select)):
            return None
        source, total = node.query.sources[0].what, node.query.items[0].value
        assert isinstance(source, q.Table) and isinstance(total, q.Call)
        if total.op == "any agg":
            raise DownwindError(f"`{metric}` has a value outside any aggregate. Query it in Cube.")
        model = layer.models[source.parts[1].partition(".")[2]].what
        measured = {measure_field(model, one): one.sql.value for one in model.measures}
        own = totals.setdefault(model.name, [])
        own.append(rewritten(total, lambda part: measured[part.parts[1]] if isinstance(part, q.Name) else None))
        column = q.Name((f"dw__cube{list(totals).index(model.name)}", f"total{len(own) - 1}"), 1)
        # A group that only another cube has rows for counts none of this one's.
        return q.Call("coalesce", (column, q.Const("0", "integer"))) if total.op.startswith("count") else column

    value: q.Expr = rewritten(metric_formula(layer, metric).items[0].value, rewrite)
    return value


def _grouped(
    printer: Printer,
    layer: Layer,
    cube: str,
    aggregates: list[q.Expr],
    by: Sequence[Cut],
    where: Sequence[tuple[Cut, Filter]],
) -> exp.Select:
    cuts = [*by, *(cut for cut, _ in where)]
    values = [*aggregates, *(dimension.reaches[0].element.sql.value for dimension, _ in cuts)]
    items = tuple(q.Item(value, "", 1) for value in values)
    select = printer.query(q.Select(items, lookups(layer, cube, _cubes_in(layer, values))))
    assert isinstance(select, exp.Select)
    written, count = select.expressions, len(aggregates)
    subjects = [_cut(value, grain) for value, (_, grain) in zip(written[count:], cuts, strict=True)]
    keys = [exp.alias_(one, f"key{at}") for at, one in enumerate(subjects[: len(by)])]
    select.set("expressions", [*keys, *(exp.alias_(one, f"total{at}") for at, one in enumerate(written[:count]))])
    for subject, ((dimension, grain), test) in zip(subjects[len(by) :], where, strict=True):
        # As in Cube, a date stands for the whole of its day.
        is_day = dimension.grain and not grain and all(re.fullmatch(r"[\d-]{10}", str(one)) for one in test.values)
        select.where(_condition(_cut(subject, "day" if is_day else ""), test), copy=False)
    return select.group_by(*map(str, range(1, len(keys) + 1))) if keys else select


def _cubes_in(layer: Layer, values: Sequence[q.Expr]) -> list[str]:
    names: list[str] = []

    def note(node: Any) -> None:
        if isinstance(node, q.Call) and node.op.startswith("per-row"):
            raise CannotRun("it has a `sub_query` dimension, which only Cube runs")
        if isinstance(node, q.Name) and node.parts[1:] and node.parts[0] in layer.models:
            names.append(node.parts[0])

    rewritten(tuple(values), note)
    return names


def _cut(value: exp.Expr, grain: str) -> exp.Expr:
    return exp.TimestampTrunc(this=exp.cast(value, "timestamp"), unit=exp.var(grain.upper())) if grain else value


def _condition(subject: exp.Expr, test: Filter) -> exp.Expr:
    operator, values = test.operator.replace("not ", ""), list(map(literal, test.values))
    found: exp.Expr
    if operator == "is null":
        found = exp.Is(this=subject, expression=exp.null())
    elif operator == "in":
        found = exp.In(this=subject, expressions=values)
    else:
        found = _COMPARISONS[operator](this=subject, expression=values[0])
    return exp.Not(this=exp.Paren(this=found)) if "not " in test.operator else found
