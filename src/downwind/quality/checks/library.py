"""ODCS's quality rules: the library's metrics, with every operator and unit."""

import operator
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from downwind.contracts.model import METRICS, Property, Quality, is_number
from downwind.model.settings import as_list
from downwind.model.text import plural
from downwind.quality.checks import constraints, keys
from downwind.quality.checks.check import Check, Failure, Plan, Scope, percent
from downwind.quality.checks.query import Blind
from downwind.quality.checks.reading import Reader, Value

ADVICE = "Fix the data or its producer. If the rule is too strict, relax it in a pull request."
_COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "mustBe": ("be", operator.eq),
    "mustNotBe": ("not be", operator.ne),
    "mustBeGreaterThan": ("be above", operator.gt),
    "mustBeGreaterOrEqualTo": ("be at least", operator.ge),
    "mustBeLessThan": ("be below", operator.lt),
    "mustBeLessOrEqualTo": ("be at most", operator.le),
    "mustBeBetween": ("be between", lambda value, ends: min(ends) <= value <= max(ends)),
    "mustNotBeBetween": ("not be between", lambda value, ends: not min(ends) <= value <= max(ends)),
}
_NOUNS = {"nullValues": "null", "missingValues": "missing", "invalidValues": "invalid", "duplicateValues": "repeated"}


def name_of(plan: Plan, rule: Quality, path: str) -> str:
    """Its id, or what else tells it from the other rules of its field."""
    name = rule.id or rule.name or rule.metric or rule.type
    taken = {one.name for one in plan.checks if one.field == path}
    return next(one for one in (name, *(f"{name} {at}" for at in range(2, len(taken) + 3))) if one not in taken)


def holds(rule: Quality, value: Any) -> bool:
    """Raises Blind if they cannot be compared."""
    if rule.operator not in _COMPARISONS:
        raise Blind("it has no comparison, such as `mustBe`")
    is_range = rule.operator.endswith("Between")
    compare = _COMPARISONS[rule.operator][1]
    if (
        (is_number(value) or isinstance(value, Decimal | Fraction))
        and all(map(is_number, rule.ends))
        and len(rule.ends) == 1 + is_range
    ):
        if value != value:
            return False
        exact = [
            one if isinstance(value, float) or abs(one) == float("inf") else Fraction(str(one)) for one in rule.ends
        ]
        return compare(value, exact if is_range else exact[0])
    if rule.operator in ("mustBe", "mustNotBe"):
        return compare(_word(value), _word(rule.threshold))
    raise Blind(f"`{rule.operator}` takes {'two numbers' if is_range else 'a number'}, and compares it with a number")


def _word(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def demand(rule: Quality, unit: str = "") -> str:
    return f"must {_COMPARISONS[rule.operator][0]} {' and '.join(f'{one}{unit}' for one in rule.ends)}"


def plan_rules(plan: Plan, scope: Scope, reader: Reader, found: Value | None, holder: Property | None) -> None:
    """Those of a property, or with none those of the object. Rules in SQL are planned by `sql_rules`."""
    for rule in (holder or plan.object).quality:
        name = scope.prefix + name_of(plan, rule, scope.path)
        try:
            if rule.type == "custom":
                raise Blind(f"it is written for {rule.extra.get('engine') or 'another tool'}")
            if rule.type == "library":
                _plan_metric(plan, scope, reader, found, rule, name)
        except Blind as reason:
            plan.add_blind(name, "semantics", scope.path, rule, reason)


def _plan_metric(plan: Plan, scope: Scope, reader: Reader, found: Value | None, rule: Quality, name: str) -> None:
    query, sql = plan.query, plan.sql
    if rule.metric not in METRICS:
        raise Blind(f"`{rule.metric}` is not one of {', '.join(METRICS)}")
    label = plan.label(scope.label)
    paths = (
        []
        if found
        else [plan.object.path_of(str(one)) or str(one) for one in as_list(rule.arguments.get("properties"))]
    )
    masked, where, shown = scope.masked or any(path in plan.masked for path in paths), "", "null"
    label += f" ({', '.join(paths)})" if paths else ""
    measure: Callable[[], int]
    if rule.metric == "rowCount":
        if rule.in_percent:
            raise Blind("a row count cannot be a percentage")
        needs, measure = [], lambda: query.rows
    elif rule.metric == "duplicateValues":
        if scope.loops:
            raise Blind("it is inside a list")
        paths = [scope.path] if found else paths or [one.column for one in plan.object.properties]
        repeats = keys.Repeats(plan, paths)
        masked = masked or any(path in plan.masked for path in paths)
        needs, measure, where, shown = repeats.needs, repeats.count, repeats.where, repeats.shown
    else:
        values = [found] if found else [plan.value(path, compared=False) for path in paths]
        if not values:
            raise Blind("it names no property. Move it to one, or list some under `arguments.properties`")
        breaks = " or ".join(_breaks(reader, one, rule) for one in values)
        where, shown = scope.lifted(sql, scope.only_where_present(breaks), values[0].shown)
        needs, measure = [sql.count(where)], lambda: query.count(where)

    def judge() -> Iterable[Failure]:
        count, rows = measure(), query.rows
        if holds(rule, Fraction(100 * count, rows or 1) if rule.in_percent else count):
            return
        wanted = demand(rule, "%" * rule.in_percent)
        if rule.metric == "rowCount":
            plan.require_all_rows()
            yield Failure(f"{label} has {plural(rows, 'row')}, and the count {wanted}", ADVICE, None, rule.level)
            return
        share = plan.share(count) if count else f"no row ({percent(0)})"
        message = f"{label} is {_NOUNS[rule.metric]} in {share}, and that {wanted}"
        yield Failure(message, rule.description or ADVICE, count, rule.level, where if count else "", shown)

    plan.checks.append(Check(name, "quality-failed", "semantics", scope.path, rule.line, judge, needs, masked))


def _breaks(reader: Reader, found: Value, rule: Quality) -> str:
    sql = reader.sql
    if rule.metric == "nullValues" or (found.stored.kind == "null" and rule.metric == "missingValues"):
        return found.absent
    if found.unreadable:
        return found.absent if rule.metric == "missingValues" else found.wrong or "false"
    if rule.metric == "missingValues":
        listed = [one for one in rule.arguments.get("missingValues", [""]) or () if one is not None]
        tests = [found.absent]
        # `N/A` is missing in a column of numbers too.
        if (words := [one for one in listed if isinstance(one, str)]) and found.is_parsed:
            tests.append(f"{constraints.as_text(sql, found)} in ({', '.join(map(sql.text, words))})")
        if listed and found.kind not in ("array", "object"):
            tests.append(reader.among(found, listed))
        return " or ".join(tests)
    tests = []
    if "validValues" in rule.arguments:
        tests.append(
            reader.among(found, [one for one in as_list(rule.arguments.get("validValues")) if one is not None])
        )
    if pattern := rule.arguments.get("pattern"):
        tests.append(constraints.fits(sql, found, str(pattern)))
    if not tests:
        raise Blind("it has neither `validValues` nor a `pattern` under `arguments`")
    return f"not ({found.absent}) and not coalesce({' and '.join(tests)}, false)"
