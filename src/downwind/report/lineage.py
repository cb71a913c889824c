"""`scan` for the terminal."""

from itertools import groupby
from operator import attrgetter

from downwind.link.graph import Graph
from downwind.link.questions.implied import spell_out
from downwind.model.text import plural
from downwind.report import summary
from downwind.report.faults import describe
from downwind.report.terminal import Style
from downwind.report.text import blind_spots

_MOST_LISTED = 10


def scan_text(graph: Graph, style: Style) -> str:
    assets, spelt = graph.assets(), spell_out(graph)
    fields = sum(len(own) for own in spelt.fields.values())
    counts = f"{plural(len(assets), 'asset')}, {plural(fields, 'field')} and {plural(len(spelt.edges), 'edge')}"
    lines = [style(counts if assets else "Found nothing to read here.", "bold")]
    rows = []
    for system, group in groupby(sorted(assets, key=attrgetter("system")), attrgetter("system")):
        own = list(group)
        outside = sum(not asset.defined for asset in own)
        made = summary.kinds(asset.kind for asset in own if asset.defined)
        rows.append((system, made, f"{outside:,} used but defined elsewhere" if outside else ""))
    lines += style.table(rows, ("bold", "", "dim"), 2)
    if graph.skipped:
        left_out = ", ".join(f"{why} ({count:,})" for why, count in sorted(graph.skipped.items()))
        lines += ["", style(f"Files left out: {left_out}", "dim")]
    if graph.unread:
        unread = ", ".join(f"{name} ({plural(len(files), 'file')})" for name, files in sorted(graph.unread.items()))
        lines += [
            "",
            style(f"These are not read, so Downwind cannot see readers or writers in them: {unread}", "yellow"),
        ]
    if faults := graph.faults():
        shown = style.first(faults, _MOST_LISTED)
        lines += ["", style(f"Does not resolve ({plural(len(faults), 'fault')})", "bold", "red")]
        lines += [f"  {style(str(fault.at), 'cyan')}  {style(describe(fault))}" for fault in shown]
        lines += style.more(len(faults) - len(shown))
    if graph.blind_spots:
        lines += ["", *blind_spots("Could not read", graph.blind_spots, style, _MOST_LISTED)]
    return "\n".join(lines)
