"""PostgreSQL names a column that has no alias after the function that makes it, as that is spelt."""

from sqlglot import exp

from downwind.sql.lowering.values import Values

_NAMED_AS_INNER = (exp.Window, exp.Filter, exp.WithinGroup, exp.Cast, exp.Paren, exp.Subquery, exp.Bracket, exp.Collate)
# Those with a syntax of their own.
_IMPLIED = {name: name for name in ("array", "exists", "extract", "substring", "overlay", "ceil", "floor")} | {
    "trim": "btrim", "attimezone": "timezone", "currentdate": "current_date", "currenttimestamp": "current_timestamp",
    "groupconcat": "string_agg", "strposition": "position",
}  # fmt: skip


def implied_name(values: Values, node: exp.Expr | None) -> str:
    while isinstance(node, _NAMED_AS_INNER) or (isinstance(node, exp.Select) and node.expressions):
        node = node.expressions[0] if isinstance(node, exp.Select) else node.this
    if isinstance(node, exp.Column | exp.Alias):
        return values.name(node.args.get("alias") or node.this)
    if isinstance(node, exp.Case):
        return implied_name(values, node.args.get("default")) or "case"
    if isinstance(node, exp.Dot):
        return implied_name(values, node.expression)
    if isinstance(node, exp.Func) and node._meta and "start" in node._meta:
        start, end = (values.start + node._meta[key] for key in ("start", "end"))
        return values.text.sql[start : end + 1].lower().strip('"')
    return _IMPLIED.get(node.key, "") if node else ""
