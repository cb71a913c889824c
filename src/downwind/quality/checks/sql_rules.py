"""Quality rules in SQL. Each runs on the engine as it is written, and the contract's names stand for its tables."""

import re
from collections.abc import Iterable, Iterator, Sequence

from downwind.contracts.model import Property, Quality, SchemaObject, is_number
from downwind.quality.checks import library
from downwind.quality.checks.check import Check, Failure, Lack, Plan
from downwind.quality.checks.keys import Opener
from downwind.quality.checks.query import Blind
from downwind.quality.checks.structure import find_column

_TABLE = re.compile(r"""(?:\$?\{(?:schema|dataset|catalog|project)\}\.)*(["`]?)\$?\{(?:object|model|table)\}\1""")
_COLUMN = re.compile(r"""(["`]?)\$?\{(?:property|field|column)\}\1""")


def sql_rules(one: SchemaObject) -> Iterator[tuple[str, Quality]]:
    holders: list[tuple[str, Property | SchemaObject | None]] = [("", one)]
    holders += [(path, it) for path, field in one.fields.items() for it in (field, field.items, field.map_value)]
    return ((path, rule) for path, holder in holders if holder for rule in holder.quality if rule.type == "sql")


def plan_sql_rules(plan: Plan, opened: Opener) -> None:
    for path, rule in sql_rules(plan.object):
        name = library.name_of(plan, rule, path)
        if path in plan.lacking and _COLUMN.search(rule.query):
            if plan.lacking[path] is not Lack.ABSENT:
                plan.add_blind(name, "semantics", path, rule, Blind(f"`{path}` {plan.lacking[path]}"))
            continue
        try:
            _plan_rule(plan, opened, path, rule, name)
        except Blind as reason:
            plan.add_blind(name, "semantics", path, rule, reason)


def _names(one: SchemaObject) -> list[str]:
    return [one.asset_name.rpartition(":")[2].rpartition(".")[2], one.name]


def _plan_rule(plan: Plan, opened: Opener, path: str, rule: Quality, name: str) -> None:
    sql = plan.sql
    first, *inner = path.split(".")
    column = find_column(plan.query.table.columns, first)
    parts = [first] if column is None or _is_parsed(plan) else [column.name]
    text = _TABLE.sub("_dw_object", re.sub(r";\s*(--[^\n]*\s*)*$", "", rule.query.strip()))
    text = _COLUMN.sub(lambda found: ".".join(map(sql.own_name, [*parts, *inner])) if path else found[0], text)
    if refusal := plan.query.engine.refusal(text):
        raise Blind(refusal)
    tables, masked = {"_dw_object": _relation(plan, filtered=True)}, bool(plan.masked)
    for one in plan.contract.schema:
        for alias in _names(one):
            if (found := re.search(rf"(?<![\w.])([\"`]?){re.escape(alias)}\1(?![\w.(])", text, re.IGNORECASE)) is None:
                continue
            try:
                other = plan if one is plan.object else opened(one)
            except Blind:
                continue
            spelt = sql.quote(alias if found[1] else sql.unquoted(alias))
            if spelt.lower() not in map(str.lower, tables):
                tables[spelt], masked = _relation(other, filtered=other is plan), masked or bool(other.masked)
    named = ", ".join(f"{alias} as ({rows})" for alias, rows in tables.items())
    whole = f"with {named} select * from ({sql.own_query(text)}) as _dw_rule limit 2"

    def judge() -> Iterable[Failure]:
        try:
            rows = plan.query.fetch(whole)
        except Blind as reason:
            # A failed cast quotes the value.
            is_value = masked and re.search("(?i)conver|cast|invalid input|pars|range", str(reason))
            raise Blind(re.sub(r"""(['"]).*\1""", "'***'", str(reason)) if is_value else str(reason)) from None
        if len(rows) != 1 or len(rows[0]) != 1 or rows[0][0] is None:
            raise Blind(f"its query must give one value, and gave {_shape(rows)}")
        if not library.holds(rule, value := rows[0][0]):
            if (
                plan.window
                and not rule.operator.startswith("mustBeLess")
                and (rule.operator, rule.threshold) != ("mustBe", 0)
            ):
                plan.require_all_rows()
            is_count = is_number(value) and re.match(r"(?i)\s*select\s+count\b", text)
            shown = (
                "a value that is masked"
                if masked and not is_count and (path in plan.masked or isinstance(value, str))
                else value
            )
            message = f"the query `{name}` on {plan.label(path)} gave {shown}, and that {library.demand(rule)}"
            is_rows = is_count and (rule.operator, rule.threshold) == ("mustBe", 0) and value <= plan.query.rows
            yield Failure(message, rule.description or library.ADVICE, value if is_rows else None, rule.level)

    plan.checks.append(Check(name, "quality-failed", "semantics", path, rule.line, judge))


def _shape(rows: Sequence[Sequence[object]]) -> str:
    return "no row" if not rows else "several rows" if rows[1:] else "several columns" if rows[0][1:] else "null"


def _is_parsed(plan: Plan) -> bool:
    table = plan.query.table
    return bool(table.record) or any(one.stored.kind == "cell" for one in table.columns)


def _relation(plan: Plan, *, filtered: bool) -> str:
    """Text has the types that the contract gives it. A value of another type is null."""
    sql, table = plan.sql, plan.query.table
    columns = {one.name: sql.quote(one.name) for one in table.columns}
    if _is_parsed(plan):
        declared = {name: plan.values[name] for one in plan.object.properties if (name := one.column) in plan.values}
        taken = [find_column(table.columns, name) for name in declared]
        columns = {one.name: one.sql for one in table.columns if one not in taken}
        columns |= {name: plan.reader.native(found) for name, found in declared.items()}
    listed = [f"{value} as {sql.quote(name)}" for name, value in columns.items()]
    return plan.query.select(listed or ["1"], plan.readable, filtered=filtered)
