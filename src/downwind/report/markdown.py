"""A report as Markdown, for a pull request comment or a step summary."""

import json
import re
from collections.abc import Iterator

from msgspec import UNSET

from downwind.model import audience
from downwind.model.findings import MAYBE_READ, Affected, Finding, Report
from downwind.model.text import plural, shortened, some_of
from downwind.report import summary
from downwind.report.terminal import Linked, Style, printable

#: Lets a bot find its earlier comment, to update it.
MARKER = "<!-- downwind -->"
# GitHub refuses a comment over 65,535 characters.
_LONGEST = 60_000
_MOST_ROWS = 30
_MOST_NAMED, _MOST_MODELS = 5, 10
_ICONS = {"error": ":x:", "warning": ":warning:", "note": ":information_source:"}
_OWNER = re.compile(r"@[\w./-]+")


def report_markdown(report: Report, style: Style | None = None) -> str:
    style = style or Style()
    text = (
        f"{MARKER}\n### Downwind\n\n**{escape(summary.verdict(report))}**{summary.covered(report)}\n{_headline(report)}"
    )
    ending = []
    if spots := report.near_blind_spots:
        ending += ["", f"#### Could not check ({plural(len(spots), 'blind spot')})", ""]
        groups = summary.folded(spots)
        for first, *others in groups[:_MOST_ROWS]:
            again = f" (and at {plural(len(others), 'more place')})" if others else ""
            ending.append(f"- {code(str(first.at))}: {prose(first.reason[:300])}{again}")
        ending += [f"- and {sum(map(len, groups[_MOST_ROWS:])):,} more"] * (len(groups) > _MOST_ROWS)
    if rest := summary.leftovers(report):
        ending += ["", prose(rest)]
    room = _LONGEST - len("\n".join(ending).encode())
    for index, finding in enumerate(report.findings):
        block = "\n" + "\n".join(_finding(finding, style)) + "\n"
        if len((text + block).encode()) > room:
            text += (
                f"\n{len(report.findings) - index:,} more findings are not shown. `downwind check --all` lists them.\n"
            )
            break
        text += block
    return (text + "\n".join(ending)).rstrip()


def _headline(report: Report) -> str:
    """Whoever reads no further still learns whose dashboards are at stake."""
    grave = [one for one in report.findings if one.level == "error"] or report.findings
    ends = sorted((end for one in grave for end in summary.grouped(one, "end")), key=audience.priority)
    ends = list({end.id: end for end in ends}.values())
    names = (code(Linked(one.title, one.url)) + f" ({_owners(one.owners)})" * bool(one.owners) for one in ends)
    return f"\nIt reaches {escape(summary.counted(ends))}: {some_of(names, _MOST_NAMED)}.\n" if ends else ""


def _downstream(finding: Finding, style: Style) -> Iterator[str]:
    ends, models, rest = (summary.grouped(finding, group) for group in audience.GROUPS)

    def table(title: str, some: list[Affected], most: int = _MOST_ROWS) -> Iterator[str]:
        yield from ("", f"| {title} | Kind | How | Owners |", "|---|---|---|---|")
        for one in some[:most]:
            name = Linked(one.title, one.url or style.place(one.at).url)
            yield row(code(name), escape(summary.noun(one)), summary.HOW[one.how], _owners(one.owners))
        yield from _more(len(some), "assets", most)

    yield from table("Downstream", ends) if ends else ()
    if len(models) > _MOST_NAMED:
        yield from ("", f"<details><summary>{escape(summary.counted(models))}</summary>")
        yield from (*table("Model", models, _MOST_MODELS), "", "</details>")
    elif models:
        yield from table("Model", models)
    yield from ("", f"Also downstream: {escape(summary.counted(rest))}.") if rest else ()


def _finding(finding: Finding, style: Style) -> Iterator[str]:
    yield from (
        f"#### {_ICONS[finding.level]} {prose(finding.message)}",
        "",
        f"{code(style.place(finding.at))} · `{finding.rule}`",
    )
    same = finding.was == finding.code
    edit = [
        f"{sign} {printable(line)}"
        for sign, line in (("-", finding.was * (not same)), (" " if same else "+", finding.code))
        if line
    ]
    if edit:
        yield from ("", *fenced(edit, "diff"))
    if finding.example is not UNSET:
        yield from ("", f"A record that shows it: {code(json.dumps(finding.example, ensure_ascii=False)[:600])}")
    if finding.path:
        yield from ("", "| Path | Line | Code |", "|---|---|---|")
        yield from (
            row(code(one.name), code(style.place(one.at)), code(shortened(one.code, 120)))
            for one in finding.path[:_MOST_ROWS]
        )
    if finding.samples:
        yield from ("", *(f"- {code(str(one))}" for one in finding.samples))
    if finding.readers:
        yield from ("", "| Reader | Line | Code | Effect | Owners |", "|---|---|---|---|---|")
        for one in finding.readers[:_MOST_ROWS]:
            effect = "silently wrong" if one.effect == "null" else "fails"
            effect = f"unsure: {prose(one.evidence)}" if finding.rule == MAYBE_READ else effect
            yield row(
                code(one.name), code(style.place(one.at)), code(shortened(one.code, 120)), effect, _owners(one.owners)
            )
        yield from _more(len(finding.readers), "readers")
        yield from (line for said in summary.publishers(finding) for line in ("", prose(said)))
    yield from _downstream(finding, style)
    yield from ("", f"**How to fix it:** {prose(finding.help)}")


def _more(count: int, what: str, most: int = _MOST_ROWS) -> list[str]:
    return ["", f"And {count - most:,} more {what}: `downwind check --all` lists them."] if count > most else []


def row(*cells: str) -> str:
    return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in cells) + " |"


def _owners(owners: tuple[str, ...]) -> str:
    """A handle is left as it is, so that its owner is told."""
    return " ".join(owner if _OWNER.fullmatch(owner) else escape(owner) for owner in owners)


def escape(text: str) -> str:
    text = re.sub(r"([\\`*_\[\]#|~!$])", r"\\\1", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def code(text: str) -> str:
    ticks = "`" * (_longest_run(text) + 1)
    pad = " " if "`" in text else ""
    shown = f"{ticks}{pad}{printable(text)}{pad}{ticks}" if text else ""
    return f"[{shown}]({text.url})" if isinstance(text, Linked) and text.url else shown


def fenced(lines: list[str], language: str) -> list[str]:
    fence = "`" * max(3, _longest_run("\n".join(lines)) + 1)
    return [fence + language, *lines, fence]


def prose(text: str) -> str:
    """One of our sentences, in which names stand between backticks."""
    return "".join(code(part) if index % 2 else escape(part) for index, part in enumerate(re.split(r"`([^`]+)`", text)))


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
