"""A report for the terminal: the changed line, its readers, what lies beyond and the way out, in a screenful."""

import json
from collections.abc import Iterator, Sequence

from msgspec import UNSET

from downwind.model.findings import MAYBE_READ, Affected, Finding, Reader, Report
from downwind.model.place import BlindSpot
from downwind.model.text import plural, shortened
from downwind.report import summary
from downwind.report.terminal import Linked, Style

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
# Findings are shown in full until they fill this many lines, and in one line each after that.
_SCREEN = 36
_MOST_READERS = 6
_MOST_CONSUMERS = 5
_MOST_BRIEF = 10
_MOST_BLIND_SPOTS = 5
_WIDEST_CODE = 100


def report_text(report: Report, style: Style) -> str:
    lines: list[str] = []
    brief: list[Finding] = []
    for finding in report.findings:
        block = [*_finding(finding, style), ""]
        if style.everything or not lines or (not brief and len(lines) + len(block) <= _SCREEN):
            lines += block
        else:
            brief.append(finding)
    for finding in brief[:_MOST_BRIEF]:
        read = f", {plural(len(finding.readers), 'reader')}" if finding.readers else ""
        lines.append(f"{_heading(finding, style)} {style(f'({finding.at}{read})', 'dim')}")
    if brief:
        more = f"{len(brief) - _MOST_BRIEF:,} more findings are not shown. " if len(brief) > _MOST_BRIEF else ""
        lines += [style(f"{more}`--all` shows each in full.", "dim"), ""]
    if report.near_blind_spots:
        lines += [*blind_spots("Could not check", report.near_blind_spots, style), ""]
    if rest := summary.leftovers(report):
        lines.append(style(rest, "dim"))
    lines.append(style(summary.verdict(report), "bold", "green" if report.ok else "red") + summary.covered(report))
    return "\n".join(lines)


def blind_spots(title: str, spots: Sequence[BlindSpot], style: Style, most: int = _MOST_BLIND_SPOTS) -> Iterator[str]:
    yield style(f"{title} ({plural(len(spots), 'blind spot')})", "bold", "yellow")
    groups = [[spot] for spot in spots] if style.everything else summary.folded(spots)
    for first, *rest in style.first(groups, most):
        again = style(f" (and at {plural(len(rest), 'more place')})", "dim") if rest else ""
        yield f"  {style(str(first.at), 'cyan')}  {style(first.reason)}{again}"
    yield from style.more(sum(map(len, groups[most:])) * (not style.everything))


def _heading(finding: Finding, style: Style) -> str:
    label = style(f"{finding.level}[{finding.rule}]", "bold", _COLOURS[finding.level])
    return f"{label}: {style(finding.message, 'bold')}"


def _finding(finding: Finding, style: Style) -> Iterator[str]:
    yield _heading(finding, style)
    yield f"  {style(style.place(finding.at), 'cyan')}"
    if finding.was == finding.code:
        yield from [f"    | {style(shortened(finding.code, _WIDEST_CODE))}"] if finding.code else []
    else:
        yield from [f"    {style('- ' + shortened(finding.was, _WIDEST_CODE), 'red')}"] if finding.was else []
        yield from [f"    {style('+ ' + shortened(finding.code, _WIDEST_CODE), 'green')}"] if finding.code else []
    if finding.example is not UNSET:
        yield f"  {style('example:', 'bold')} {style(json.dumps(finding.example, ensure_ascii=False)[:600])}"
    if finding.path:
        yield from ("", f"  {style('Path', 'bold')}")
        rows = [(one.name, style.place(one.at), shortened(one.code, _WIDEST_CODE)) for one in finding.path]
        yield from style.table(rows, ("bold", "cyan", "dim"), 4)
    samples = [(one.place, "null" if one.value is None else one.value) for one in finding.samples]
    yield from style.table(samples, ("cyan", ""), 4)
    named = set()
    if [reader.at for reader in finding.readers] not in ([], [finding.at]):
        is_sure = finding.rule != MAYBE_READ
        shown = _pick(finding.readers, style) if is_sure else style.first(finding.readers, _MOST_READERS)
        named |= {owner for one in shown for owner in one.owners if owner in style.owners(one.owners)}
        yield from _readers("Breaks" if is_sure else "Look at", finding.readers, shown, style)
    yield from (f"    {style(said, 'dim')}" for said in summary.publishers(finding))
    if finding.downstream:
        ends = summary.grouped(finding, "end")
        listed = style.first(ends, _MOST_CONSUMERS)
        named |= {owner for one in listed for owner in one.owners if owner in style.owners(one.owners)}
        yield from _downstream(finding, listed, ends[len(listed) :], style)
    yield from [] if finding.check else [""]
    if others := [owner for owner in summary.owners(finding) if owner not in named]:
        yield f"  {style('Also owned by:' if named else 'Owners:', 'bold')} {style(style.some(others, 8), 'blue')}"
    yield f"  {style('help:', 'bold')} {style(finding.help)}"


def _downstream(finding: Finding, listed: list[Affected], others: list[Affected], style: Style) -> Iterator[str]:
    yield from ("", f"  {style('Downstream', 'bold')}")
    rows = [
        (summary.noun(one), Linked(one.title, one.url), style.owners(one.owners), summary.HOW[one.how], one.url)
        for one in listed
    ]
    yield from style.table(rows, ("dim", "bold", "blue", "", "dim"), 4)
    if others:
        yield f"    {style('and', 'dim')} {style(summary.counted(others))}{style(': `--all` lists them', 'dim')}"
    if models := summary.grouped(finding, "model"):
        yield f"    {style(summary.counted(models) + ':', 'dim')} {style(style.some((one.title for one in models), 4))}"
    if rest := summary.grouped(finding, "rest"):
        names = f": {', '.join(dict.fromkeys(one.title for one in rest))}" if style.everything else ""
        yield style(f"    {summary.counted(rest)}{names}", "dim")


def _pick(readers: Sequence[Reader], style: Style) -> list[Reader]:
    """When not all fit, one line of each reader comes before a second line of any, and other repositories' first."""
    if style.everything or len(readers) <= _MOST_READERS:
        return list(readers)
    firsts = set({reader.name: reader for reader in reversed(readers)}.values())
    return sorted(
        sorted(readers, key=lambda reader: (reader not in firsts, not reader.at.foreign))[:_MOST_READERS],
        key=lambda reader: reader.at,
    )


def _readers(verb: str, readers: Sequence[Reader], shown: list[Reader], style: Style) -> Iterator[str]:
    yield ""
    yield f"  {style(verb + ' ' + plural(len(readers), 'line'), 'bold')}"
    rows = [
        (
            style.place(one.at),
            one.name,
            style.owners(one.owners),
            "goes wrong in silence" if one.effect == "null" else "",
        )
        for one in shown
    ]
    for reader, line in zip(shown, style.table(rows, ("cyan", "bold", "blue", "yellow"), 4), strict=True):
        yield line
        yield from [f"      {style('| ' + shortened(reader.code, _WIDEST_CODE), 'dim')}"] if reader.code else []
        yield from [f"        {style(f'({reader.evidence})', 'dim')}"] if reader.evidence else []
    if len(shown) < len(readers):
        names = dict.fromkeys(reader.name for reader in readers if reader not in shown)
        yield style(f"    and {len(readers) - len(shown):,} more, in {style.some(names, 3)}: `--all` lists them", "dim")
