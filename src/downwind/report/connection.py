"""How much of another repository is joined, for the terminal and as JSON."""

from typing import TYPE_CHECKING

from downwind.model.assets import asset_name
from downwind.model.text import plural
from downwind.report import data
from downwind.report.terminal import Style
from downwind.report.text import blind_spots

if TYPE_CHECKING:
    from downwind.estate.sharing.connect import Connected

_MOST_TABLES = 10


def _unjoined(connected: "Connected") -> list[tuple[str, tuple[str, ...]]]:
    """Each with what it may be a copy of. Those first, and then those that are named most like one that is joined."""
    joins = connected.joins
    doubts = {one.table: one.originals for one in joins.found if one.kind == "doubt"}
    starts = {
        name[:end] for one in joins.sources if one.joined for name in [asset_name(one.id)] for end in range(len(name))
    }

    def order(table: str) -> tuple[bool, int, str]:
        name = asset_name(table)
        return table not in doubts, -sum(name[:end] in starts for end in range(len(name))), table

    rest = sorted((one.id for one in joins.sources if not one.joined), key=order)
    return [(table, doubts.get(table, ())) for table in rest]


def connection_text(connected: "Connected", style: Style) -> str:
    sources, rest = connected.joins.sources, _unjoined(connected)
    count = f"{len(sources) - len(rest):,} of {plural(len(sources), 'source table')} joined"
    lines = [style(f"With `{connected.repo.name}`: {count}.", "bold")]
    if connected.proposals:
        rows = [(one.source, "to", one.target, plural(len(one.tables), "table")) for one in connected.proposals]
        lines += ["", style("Copies", "bold"), *style.table(rows, ("", "dim", "", "dim"), 2)]
    if rest:
        shown = style.first(rest, _MOST_TABLES)
        doubts = [(asset_name(table).rstrip("?"), f"may be {' or '.join(of)}" * bool(of)) for table, of in shown]
        lines += ["", style("Not joined", "bold"), *style.table(doubts, ("", "yellow"), 2)]
        lines += style.more(len(rest) - len(shown))
    if connected.blind_spots:
        lines += ["", *blind_spots("Could not check", connected.blind_spots, style)]
    closing = [f"Wrote {path}" for path in connected.written]
    if connected.addition and not closing:
        closing = ["`--write` adds this to downwind.toml, and writes the CI job:"]
        closing += (f"  {line}".rstrip() for line in connected.addition.split("\n"))
    closing += ["", "Next:", *(f"  {step}" for step in connected.next_steps)] if connected.next_steps else []
    return "\n".join([*lines, "", *map(style, closing or ["downwind.toml already has all of this."])])


def connection_json(connected: "Connected") -> data.Json:
    sources = connected.joins.sources
    return {
        "format": data.FORMAT,
        "repo": connected.repo.name,
        "sources": len(sources),
        "joined": sum(one.joined for one in sources),
        "unjoined": [{"asset": table, "may_be": originals} for table, originals in _unjoined(connected)],
        "copies": [{"from": one.source, "to": one.target, "tables": one.tables} for one in connected.proposals],
        "blind_spots": data.blind_spots(connected.blind_spots),
        "written": connected.written,
        "next_steps": connected.next_steps,
    }
