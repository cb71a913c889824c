"""A few of the rows behind each failure, with their place. A masked value never leaves the engine."""

import re
from collections.abc import Sequence
from typing import Any

from downwind.engines.connect import OverBudget
from downwind.model.findings import Sample
from downwind.quality.checks.check import Check, Failure, Plan
from downwind.quality.checks.query import Blind

MOST = 5
MASK = "***"
# Failures of so few rows are all fetched in one pass.
_FEW = 20
_LONGEST = 120
_CAUSES = {
    r"[-+]?\d{1,3}([.,' \xa0\u202f])\d{3}(\1\d{3})*([.,]\d+)?": (
        "A comma, point or space in it may be a thousands separator. Write numbers without one, as 1234.5."
    ),
    r"[-+]?\d+,\d+": "It has a decimal comma, and other numbers here have a point. Write them all one way.",
    r"\d+([.,]\d+)?E\+\d+": "A spreadsheet has rounded it. Export the column as text.",
    r"-?[\d.,]+ ?[%$€£-]|-?[$€£] ?-?[\d.,]+|\u2212[\d.,]+|\([$€£]?[\d.,]+\)": (
        "Write the bare number: no currency, percent sign or brackets, and a plain `-` in front."
    ),
    r"#[A-Z/0]+[!?]": "It is a spreadsheet's error. Fix the formula.",
    r"(?i)null|none|nan|n/?a|#n/a|\\N|-": "If it stands for no value, write none: an empty cell, or null in JSON.",
    r"(\d\d?[./-]\d\d?[./-]\d{2,4}|\d{4}[./]\d\d?[./]\d\d?|(\d+[ -])?[A-Z][a-z]{2,8}[ -][\d, -]+\d)\b.*": (
        "It is not ISO 8601. If that is meant, state a `format` such as dd/MM/yyyy in `logicalTypeOptions`."
    ),
    r'"[-+]?\d+(\.\d+)?"|"(true|false)"': "It is in quotes, which makes it a string.",
}


def cause(expected: str, samples: Sequence[Sample]) -> str:
    """Why a value that looks right to a person has the wrong type."""
    values = [one.value for one in samples if one.value]
    if expected in ("date", "timestamp") and any(re.fullmatch(r"\d{5,}([.,]\d+)?", one) for one in values):
        return "It is a number, as a spreadsheet's days or Unix time are. Write it as ISO 8601, such as 2030-01-31."
    found = (
        advice
        for regex, advice in _CAUSES.items()
        for one in values
        if re.fullmatch(regex, one) or re.fullmatch(regex, one.strip('" '))
    )
    return next(found, "")


def fetch_samples(plan: Plan, failures: Sequence[tuple[Check, Failure]]) -> list[tuple[Sample, ...]]:
    wanted = [at for at, (_, one) in enumerate(failures) if one.where]
    few = [at for at in wanted if failures[at][0].by_row and (failures[at][1].count or 0) <= _FEW]
    groups = [few[start : start + 100] for start in range(0, len(few), 100)] + [[at] for at in wanted if at not in few]
    table, keys = plan.query.table, _keys(plan)
    found: list[tuple[int, tuple[Any, ...], tuple[Any, ...], str | None]] = []
    for group in groups:
        some = [failures[at] for at in group]
        columns = [*table.place, *(shown for _, shown in keys)]
        for check, one in some:
            shown = f"case when {one.shown} is not null then '{MASK}' end" if check.masked else one.shown
            columns += [one.where if some[1:] else "true", f"substr({plan.sql.as_text(shown)}, 1, {_LONGEST})"]
        where = " or ".join(f"({one.where})" for _, one in some)
        # A join loses the order of rows.
        order = " order by " + ", ".join(table.place) if table.place and "_dw_other" in where else ""
        most = _FEW * len(some) if some[1:] else MOST
        try:
            rows = plan.query.fetch(f"{plan.query.select(columns, where, placed=True)}{order} limit {most}")
        except (Blind, OverBudget):
            continue
        first = len(table.place) + len(keys)
        for number, at in enumerate(group):
            own = [row for row in rows if row[first + 2 * number]][:MOST]
            found += [
                (at, row[: len(table.place)], row[len(table.place) : first], row[first + 2 * number + 1]) for row in own
            ]
    spots = table.locate([place for _, place, _, _ in found]) if table.locate and found else [None] * len(found)
    samples: list[list[Sample]] = [[] for _ in failures]
    for (at, _, key, value), spot in zip(found, spots, strict=True):
        named = ", ".join(f"{path}={one}" for (path, _), one in zip(keys, key, strict=True)) if None not in key else ""
        samples[at].append(Sample(named or (spot.place if spot else table.name), value, spot.row if spot else None))
    return list(map(tuple, samples))


def _keys(plan: Plan) -> list[tuple[str, str]]:
    """In a database, a row is best known by its key."""
    fields = plan.object.fields
    paths = plan.object.primary_key or [path for path, one in fields.items() if one.unique][:1]
    if not plan.query.table.declared or any(path in plan.masked or path not in plan.values for path in paths):
        return []
    return [(path, plan.sql.as_text(plan.values[path].shown)) for path in paths]
