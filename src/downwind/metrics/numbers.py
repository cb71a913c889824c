"""The one number of a metric or of a rival, over all of its rows."""

import math
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from downwind.engines.connect import QueryError
from downwind.link.layer import Layer
from downwind.link.statements import Resolved
from downwind.metrics.data import Data
from downwind.metrics.evaluate import Origin
from downwind.metrics.printer import CannotRun, generated
from downwind.metrics.query import Query, Request
from downwind.metrics.terms import Term
from downwind.model import query as q


def metric_number(data: Data, layer: Layer, name: str) -> Any:
    try:
        return Query(data.graph, layer, [name], Request([name])).run(data).rows[0][0]
    except QueryError as error:
        raise CannotRun(error.reason) from None


def rival_number(data: Data, term: Term) -> float | None:
    """Each aggregate is run as it is written, without its grouping."""
    if isinstance(origin := term.origin, Origin):
        select = origin.select
        whole = replace(select, items=(q.Item(origin.value, "", 0),), group=(), having=(), order=(), options=())
        try:
            found = _one(data, origin.statement, q.With(origin.ctes, whole))
        except QueryError as error:
            raise CannotRun(error.reason) from None
        if not isinstance(found, int | float | Decimal | None):
            raise CannotRun("it is no number")
        return None if found is None else float(found)
    if term.number is not None:
        return float(term.number)
    if term.op not in ("add", "sub", "mul", "div"):
        raise CannotRun("it is more than arithmetic over aggregates")
    parts = [part for arg in term.args if (part := rival_number(data, arg)) is not None]
    if len(parts) < len(term.args):
        return None
    if term.op in ("add", "mul"):
        return sum(parts) if term.op == "add" else math.prod(parts)
    return parts[0] - parts[1] if term.op == "sub" else parts[0] / parts[1] if parts[1] else None


def _one(data: Data, statement: Resolved, query: q.Query) -> Any:
    return data.connection.select(generated(data.printer(statement).query(query), data.connection.dialect)).rows[0][0]


def shown(value: object) -> str:
    """A number to ten digits, which is past the point where engines differ."""
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return f"{Decimal(f'{value:.10g}') if abs(float(value)) < 1e8 else round(Decimal(value), 2).normalize():f}"
    return "null" if value is None else str(value)
