"""What `deprecate` and `waive` print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from downwind.contracts import WAIVERS
from downwind.gate.rule import label
from downwind.model.text import plural
from downwind.report import data, summary
from downwind.report.terminal import Style

if TYPE_CHECKING:
    from downwind.contracts.waivers import Waiver
    from downwind.gate.commands.deprecate import Notice
    from downwind.model.findings import Finding


def _owners(notice: "Notice") -> list[str]:
    owned = (*(one.owners for one in notice.readers), *(one.owners for one in notice.downstream))
    return list(dict.fromkeys(owner for owners in owned for owner in owners))


def notice_text(notice: "Notice", style: Style) -> str:
    """All but its first lines can be pasted into a message."""
    name, heir = label(notice.ref), notice.replaced_by
    lines = [style(f"Deprecated {name} in {notice.at.path}.", "bold", "green")]
    if notice.added:
        lines.append(style(f"Added `{heir}` beside it, as optional: old data lacks it. Check its description."))
    if not notice.readers and not notice.downstream:
        return "\n".join(
            [*lines, f"Nothing that Downwind can see reads it. You can remove it on {notice.remove_after}."]
        )
    lines.append("")
    if owners := _owners(notice):
        lines.append(f"{style('To:', 'bold')} {style(', '.join(owners), 'blue')}")
    instead = f"Read `{heir}` instead." if heir else "Nothing replaces it."
    lines.append(style(f"{name} is deprecated, and may be removed on {notice.remove_after}. {instead}"))
    if notice.readers:
        lines += ["", style(f"{plural(len(notice.readers), 'line')} to change", "bold")]
        rows = [(str(one.at), one.name, " ".join(one.owners)) for one in notice.readers]
        lines += style.table(rows, ("cyan", "bold", "blue"), 2)
    if notice.downstream:
        lines += ["", style("Downstream", "bold")]
        lines += style.table(
            [(summary.noun(one), one.title, " ".join(one.owners)) for one in notice.downstream],
            ("dim", "bold", "blue"),
            2,
        )
    return "\n".join(lines)


def notice_json(notice: "Notice") -> data.Json:
    return {
        "format": data.FORMAT,
        "asset": notice.ref.asset,
        "field": notice.ref.field or None,
        "at": data.place(notice.at),
        "deprecated_on": str(notice.deprecated_on),
        "remove_after": str(notice.remove_after),
        "replaced_by": notice.replaced_by or None,
        "owners": _owners(notice),
        "readers": list(map(data.reader, notice.readers)),
        "downstream": list(map(data.affected, notice.downstream)),
    }


def waiver_text(waiver: "Waiver", met: Sequence["Finding"], style: Style) -> str:
    done = style(f"Waived {waiver.subject} until {waiver.expires}, in {WAIVERS}:{waiver.line}.", "bold", "green")
    if not met:
        return f"{done}\nNo finding of the working tree matches it, so `check` will report it as unused."
    return f"{done}\nIt lets {plural(len(met), 'finding')} through. Commit it with the change, so that it is reviewed."


def waiver_json(waiver: "Waiver", met: Sequence["Finding"]) -> data.Json:
    terms = {"reason": waiver.reason, "by": waiver.by, "expires": str(waiver.expires)}
    return {
        "format": data.FORMAT,
        "waiver": {"rule": waiver.rule, "asset": waiver.asset, "field": waiver.field or None, **terms},
        "fingerprints": [one.fingerprint for one in met],
    }
