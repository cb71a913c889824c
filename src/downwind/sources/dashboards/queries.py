"""A part of a dashboard as whole queries, which is how metrics are compared with it."""

import re
from collections.abc import Callable
from typing import Any

from downwind.link.layer import rewritten
from downwind.model import query as q
from downwind.sources.dashboards.form import MENTION, TABLE, Item, Part, Sql

_AGGREGATES = {"sum": "sum", "average": "avg", "count": "count", "min": "min", "max": "max", "median": "median"}


def whole_queries(part: Part, parse: Callable[[Sql, str], list[q.Query]]) -> tuple[q.Query, ...]:
    """Its rows, and then its aggregates over them."""
    sources = parse(part.source, "") if part.source and not part.unnests else []
    if not sources:
        return ()
    fields: dict[str, list[Item]] = {}
    for item in part.items:
        fields.setdefault(item.name, []).append(item)

    def written(item: Item, path: tuple[str, ...]) -> q.Expr:
        def rewrite(node: Any) -> Any:
            if not isinstance(node, q.Name) or not node.parts[0].startswith(MENTION):
                return None
            ref = part.mentions[int(node.parts[0].removeprefix(MENTION))].ref
            is_own = ref.asset == part.id and ref.field in fields and ref.field not in path
            return value(ref.field, path) if is_own else q.Call(f"field {ref.asset} {ref.field}")

        if re.fullmatch(rf"{MENTION}\d+", item.sql.forms[0]):
            return rewrite(q.Name(item.sql.forms[:1], item.sql.line))  # type: ignore[no-any-return]
        query = next(iter(parse(item.sql, "select ")), None)
        found = query.items[0].value if isinstance(query, q.Select) and query.items else q.Call(q.HOLE)
        return rewritten(found, rewrite)  # type: ignore[no-any-return]

    def value(name: str, path: tuple[str, ...] = ()) -> q.Expr:
        first, *others = fields[name]
        if any(one.use != "filter" for one in others) or first.function not in ("", *_AGGREGATES):
            return q.Call(f"field {part.id} {name}")
        inner = written(first, (*path, name))
        is_distinct = first.function == "count" and not isinstance(inner, q.Const)
        if others:
            test = q.Call("and", tuple(written(one, (*path, name)) for one in others))
            inner = q.Call("case", (test, inner, q.Const("null")))
        inner = q.Call("distinct", (inner,)) if is_distinct else inner
        return q.Call(f"{_AGGREGATES[first.function]} agg", (inner,)) if first.function else inner

    items = [q.Item(value(name), name, own[0].sql.line) for name, own in fields.items() if name]
    totals = tuple(item for item in items if q.aggregates(item.value))
    plain = [
        q.Item(q.Call(f"field {part.id} {one.alias}"), one.alias, one.line) if one in totals else one for one in items
    ]
    star = [q.Item(q.Star(part.line), "", part.line)] * part.passes_on
    table = (q.Source(sources[0], TABLE),)
    tests = (item for item in fields.get("", ()) if item.use == "filter")
    # A quoted name alone is a column that the viewer picks a range of.
    where = tuple(written(item, ()) for item in tests if not re.fullmatch(r'["`\[][^"`]*["`\]]', item.sql.forms[0]))
    rows = q.Select((*star, *plain), table, where)
    return (rows, q.Select(totals, table, where)) if totals else (rows,)
