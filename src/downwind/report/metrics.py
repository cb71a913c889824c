"""The list of metrics, and the answer to a query, as text and JSON."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from downwind.link.definitions import GRAINS
from downwind.metrics.vocabulary import Listed
from downwind.model.place import BlindSpot
from downwind.model.text import plural, shortened
from downwind.report import data
from downwind.report.terminal import Style
from downwind.report.text import blind_spots

if TYPE_CHECKING:
    from downwind.metrics.query import MetricTable

_WIDEST = 70


def list_json(metrics: Sequence[Listed], spots: Sequence[BlindSpot]) -> data.Json:
    return {
        "format": data.FORMAT,
        "metrics": list(map(_metric, metrics)),
        "blind_spots": [{"at": data.place(spot.at), "reason": spot.reason} for spot in spots],
    }


def _metric(one: Listed) -> data.Json:
    dimensions = [
        {"name": each.name, "type": each.type, "description": each.description}
        | ({"grains": list(GRAINS[GRAINS.index(each.grain) :])} if each.grain else {})
        for each in one.dimensions
    ]
    said = {key: getattr(one, key) for key in ("name", "id", "type", "tool", "label", "description")}
    stated = {key: getattr(one, key) or None for key in ("tier", "version", "problem")}
    return said | {"owners": list(one.owners)} | stated | {"at": data.place(one.at), "dimensions": dimensions}


def list_text(metrics: Sequence[Listed], spots: Sequence[BlindSpot], style: Style, *, in_full: bool) -> str:
    lines = []
    for one in metrics:
        if in_full:
            lines += [f"{style(one.name, 'bold')}  {style(_kind(one), 'dim')}  {style(str(one.at), 'cyan')}"]
            lines += [f"  {style(text)}" for text in (one.description, " ".join(one.owners), one.problem) if text]
            rows = [(each.name, each.type, each.description) for each in one.dimensions]
            lines += ["", *style.table(rows, ("", "dim", "dim"), 4), ""]
    if not in_full:
        table = [(one.name, _kind(one), " ".join(one.owners), shortened(one.description, _WIDEST)) for one in metrics]
        lines += [*style.table(table, ("bold", "dim", "blue", ""), 0), *[""] * bool(metrics)]
    if spots:
        lines += [*blind_spots("Could not read", spots, style), ""]
    if not metrics:
        lines.append("No MetricFlow or Cube metrics were found in this repository.")
    elif not in_full:
        lines.append(
            style(f"{plural(len(metrics), 'metric')}. `downwind metrics list NAME` shows one's dimensions.", "dim")
        )
    return "\n".join(lines).rstrip()


def _kind(one: Listed) -> str:
    return one.type + f", tier {one.tier}" * bool(one.tier) + ", broken" * bool(one.problem)


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral_value() else _plain(float(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def table_json(table: "MetricTable") -> data.Json:
    rows = [list(map(_plain, row)) for row in table.rows]
    return {"format": data.FORMAT, "sql": table.sql} | (
        {"columns": table.columns, "rows": rows} if table.columns else {}
    )


def table_text(table: "MetricTable", style: Style) -> str:
    from downwind.metrics.numbers import shown

    def cell(value: Any) -> str:
        return shown(value.date() if isinstance(value, datetime) and value.time() == time() else value)

    rows = [table.columns, *(list(map(cell, row)) for row in table.rows)]
    for at in range(len(table.columns)):
        if any(isinstance(row[at], int | float | Decimal) and not isinstance(row[at], bool) for row in table.rows):
            width = max(len(row[at]) for row in rows)
            rows = [[*row[:at], row[at].rjust(width), *row[at + 1 :]] for row in rows]
    head, *body = style.table(rows, [""] * len(table.columns), 0)
    return "\n".join([style(head, "bold"), *(body or ["No rows."])])
