"""Whether one quality rule promises all that another did."""

import re
from math import inf
from typing import Any

from downwind.contracts.model import Property, Quality, SchemaObject, is_number
from downwind.model.findings import LEVELS

# An end is a number, and -1, 0 or 1 for just below it, the number itself, or just above it.
Span = tuple[tuple[float, int], tuple[float, int]]


def describe(rule: Quality) -> str:
    subject = rule.metric or rule.name or rule.id or rule.description[:60] or rule.type
    percent = "%" if rule.in_percent else ""
    return f"`{subject} {rule.operator} {rule.threshold}{percent}`" if rule.operator else f"`{subject}`"


def is_kept(rule: Quality, holder: Property | SchemaObject) -> bool:
    """Whether `holder` still promises what `rule` did, by a rule or by its own keys."""
    return any(_implies(other, rule) for other in (*holder.quality, *_implied(holder)))


def successor(rule: Quality, rules: tuple[Quality, ...]) -> Quality | None:
    """The rule that `rule` seems to have been edited into."""
    keys = [key for key in ("id", "name", "metric", "query", "description", "type") if getattr(rule, key)]
    alike = (other for key in keys for other in rules if getattr(other, key) == getattr(rule, key))
    return next((other for other in alike if other.metric == rule.metric or other.id == rule.id != ""), None)


def difference(old: Quality, new: Quality) -> str:
    """How `new` falls short of `old`, to follow the old rule's name in a sentence."""
    if not _measures_as_much(new, old):
        return "now checks something else, or allows more values"
    if LEVELS.index(new.level) > LEVELS.index(old.level):
        return f"is lowered to severity `{new.severity}`"
    return f"is relaxed to {describe(new)}"


def _implied(holder: Property | SchemaObject) -> list[Quality]:
    if not isinstance(holder, Property):
        return []
    stated: list[tuple[object, str, dict[str, Any]]] = [
        (not holder.nullable, "nullValues", {}),
        (holder.unique, "duplicateValues", {}),
        (holder.enum, "invalidValues", {"validValues": list(holder.enum)}),
        (holder.options.get("pattern"), "invalidValues", {"pattern": holder.options.get("pattern")}),
    ]
    return [Quality("library", metric, arguments, "", "mustBe", 0) for holds, metric, arguments in stated if holds]


def _implies(new: Quality, old: Quality) -> bool:
    if not _measures_as_much(new, old) or LEVELS.index(new.level) > LEVELS.index(old.level):
        return False
    inner, outer = _passing(new), _passing(old)
    if new.in_percent != old.in_percent and inner != [((0, 0), (0, 0))]:
        return False
    if inner is None or outer is None:
        return (new.operator, new.threshold) == (old.operator, old.threshold) or not old.operator
    return all(any(low <= start and end <= high for low, high in outer) for start, end in inner)


def _measures_as_much(new: Quality, old: Quality) -> bool:
    if old.type == "text":
        return new.type == "text" and new.description.split() == old.description.split()
    if (new.metric, _tokens(new.query), _engine(new)) != (old.metric, _tokens(old.query), _engine(old)):
        return False
    for key in new.arguments.keys() | old.arguments.keys():
        then, now = old.arguments.get(key), new.arguments.get(key)
        if then != now and isinstance(then, list) and isinstance(now, list):
            fewer, more = (then, now) if key == "missingValues" else (now, then)
            if not all(value in more for value in fewer):
                return False
        elif then != now and not (then is None and key in ("validValues", "pattern")):
            return False
    return True


def _engine(rule: Quality) -> tuple[object, object]:
    body = rule.extra.get("implementation")
    return rule.extra.get("engine"), body.split() if isinstance(body, str) else body


def _tokens(query: str) -> list[str]:
    """A query without its layout, comments and case."""
    found = re.findall(r"'[^']*'|--[^\n]*|\w+|[^\s;]", query)
    return [one if one[0] == "'" else one.lower() for one in found if not one.startswith("--")]


def _passing(rule: Quality) -> list[Span] | None:
    """The results with which a rule passes. None if they are not numbers."""
    ends = rule.ends
    if not ends or not all(map(is_number, ends)):
        return None
    low, high = min(ends), max(ends)
    bottom, top = (0 if rule.metric else -inf, 0), (inf, 0)
    # A count is whole, so below 1 is the same as 0.
    whole = bool(rule.metric) and not rule.in_percent and low % 1 == high % 1 == 0
    below, above = ((low - 1, 0), (high + 1, 0)) if whole else ((low, -1), (high, 1))
    spans: dict[str, list[Span]] = {
        "mustBe": [((low, 0), (high, 0))],
        "mustBeBetween": [((low, 0), (high, 0))],
        "mustNotBe": [(bottom, below), (above, top)],
        "mustNotBeBetween": [(bottom, below), (above, top)],
        "mustBeGreaterThan": [(above, top)],
        "mustBeGreaterOrEqualTo": [((low, 0), top)],
        "mustBeLessThan": [(bottom, below)],
        "mustBeLessOrEqualTo": [(bottom, (high, 0))],
    }
    return [(start, end) for start, end in spans[rule.operator] if start <= end]
