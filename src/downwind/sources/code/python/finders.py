"""What a function with no annotation returns, where it fetches rows or refines a query."""

from downwind.sources.code import caps
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Row, Rows, fetched_by
from downwind.sources.code.evaluation.values import Args, Value

_FINDERS = frozenset(
    "first one one_or_none scalar scalar_one scalar_one_or_none scalars filter filter_by exclude all get_or_create "
    "get_object_or_404 get_or_404 first_or_404".split()
)
_REFINERS = frozenset({"filter", "filter_by", "exclude", "order_by", "values", "values_list", "annotate"})


def result(ev: Evaluator, function: Function, args: Args) -> Value | None:
    node = function.node
    if not _REFINERS.isdisjoint(node.calls) and any(isinstance(one, Rows) for one in args.values):
        return _refined(ev, function, args)
    is_finder = not _FINDERS.isdisjoint(node.calls) or ("get" in node.calls and len(node.body) < 3)
    return fetched_by(ev, function, lambda _, one: isinstance(one, Row | Rows)) if is_finder else None


def _refined(ev: Evaluator, function: Function, args: Args) -> Value | None:
    """Only its callers tell which model a function queries that is handed its query."""
    if any(node is function.node for node in ev.stack) or not caps.CALL_DEPTH.allows(len(ev.stack) + 1):
        return None
    outer, ev.outermost = ev.outermost, ev.outermost or args.at
    try:
        return ev.enter(function, ev.bound(function, args))
    finally:
        ev.outermost = outer
