"""What `fix` and `rename` print beside their patch."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from downwind.fix.edits import Edit, Fix, Left
from downwind.fix.rename.progress import RenameProgress as RenameProgress
from downwind.gate.rule import label
from downwind.link.questions.naming import full_name
from downwind.model.text import plural
from downwind.report import data
from downwind.report.terminal import Style

_MOST_LEFT = 12
_LOOKS = {"+": "green", "-": "red", "@": "cyan", "d": "bold", "#": "blue"}


def fix_json(found: Fix, saved: Mapping[str, Path], written: bool) -> data.Json:
    return {
        "format": data.FORMAT,
        "ok": found.ok,
        "written": written,
        "edits": [_edit(one) for one in found.edits],
        "left": [{"at": data.place(one.at), "reason": one.reason, "blocks": one.blocks} for one in found.left],
        "patches": [{"repo": repo, "path": str(path)} for repo, path in saved.items()],
        "notes": list(found.notes),
    }


def _edit(one: Edit) -> data.Json:
    columns = {"column": one.at.column, "end_line": one.at.end_line, "end_column": one.at.end_column}
    return {"at": data.place(one.at) | columns, "old": one.old, "new": one.new, "owners": list(one.owners)}


def fix_text(found: Fix, saved: Mapping[str, Path], written: bool, style: Style) -> str:
    lines, own = [], [one for one in found.edits if not one.at.foreign]
    if written:
        files = {one.at.path: one.owners for one in own}
        lines += style.table([(path, style.owners(owners)) for path, owners in files.items()], ("cyan", "blue"), 2)
    if own:
        how = "Made" if written else "The patch has"
        lines.append(style(f"{how} {_counted(own)}.", "bold", "green") + " `--write` makes them." * (not written))
    for repo, path in saved.items():
        theirs = [one for one in found.edits if one.at.foreign and one.at.repo == repo]
        lines.append(style(f"`{repo}` needs {_counted(theirs)}. Run there: git apply {path}"))
    if not found.edits:
        lines.append(style("Nothing to edit.", "bold"))
    lines += _left("Left to do", [one for one in found.left if one.blocks], style)
    lines += _left("To look at", [one for one in found.left if not one.blocks], style)
    return "\n".join([*lines, *[""] * bool(found.notes and found.left), *map(style, found.notes)])


def _counted(edits: Sequence[Edit]) -> str:
    return f"{plural(len(edits), 'edit')} in {plural(len({one.at.path for one in edits}), 'file')}"


def _left(title: str, left: Sequence[Left], style: Style) -> Iterator[str]:
    if left:
        shown = style.first(left, _MOST_LEFT)
        yield from ("", style(f"{title} ({plural(len(left), 'line')})", "bold", "yellow"))
        yield from style.table([(style.place(one.at), one.reason) for one in shown], ("cyan", ""), 2)
        yield from style.more(len(left) - len(shown))


def coloured(patch: str, style: Style) -> str:
    """For a terminal alone: it is no longer exact."""
    lines = (line.rstrip("\r").expandtabs(4) for line in patch.removesuffix("\n").split("\n"))
    return "\n".join(style(line, *_LOOKS.get(line[:1], "").split()) for line in lines)


def progress_json(state: RenameProgress) -> data.Json:
    return {
        "format": data.FORMAT,
        "asset": state.ref.asset,
        "field": state.ref.field,
        "successor": state.new,
        "next": state.next,
        "writers": [{"at": data.place(at), "kind": kind} for at, kind in state.writers],
        "lagging": list(map(data.place, state.lagging)),
        "backfilled": state.backfilled,
        "readers": list(map(data.reader, state.readers)),
        "maybe_readers": list(map(data.reader, state.doubtful)),
        "remove_after": state.remove_after and state.remove_after.isoformat(),
    }


def progress_text(state: RenameProgress, style: Style) -> str:
    if state.is_done:
        return style(f"{label(state.ref)} has become `{state.new}`. Nothing is left to do.", "bold", "green")
    writers = [str(at) + f" ({kind})" * (kind != "code") for at, kind in state.writers]
    rows = [
        ("Written by", style.some(writers, 4) or "nothing"),
        *[("Not written by", style.some(map(str, state.lagging), 4))] * bool(state.lagging and writers),
        ("Backfilled", {True: "yes", False: "no", None: "no rows are kept"}[state.backfilled]),
        ("Removal date", str(state.remove_after or "none")),
        ("Readers left", f"{len(state.readers):,}"),
    ]
    lines = [style(f"{label(state.ref)} is becoming `{state.new}`", "bold"), *style.table(rows, ("dim", ""), 2)]
    for title, readers in (("", state.readers), ("To look at", state.doubtful)):
        shown = sorted(readers, key=lambda one: (one.owners, one.at))[: None if style.everything else _MOST_LEFT]
        lines += [f"  {style(title, 'dim')}"] * bool(title and readers)
        lines += style.table(
            [(style.owners(one.owners), style.place(one.at), one.name) for one in shown], ("blue", "cyan", ""), 4
        )
        lines += style.more(len(readers) - len(shown), 4)
    step = (
        f"downwind rename {shlex.quote(full_name(state.ref))} {state.new} --step {state.next.replace('wait', 'remove')}"
    )
    return "\n".join([*lines, style(f"Next{f', on {state.remove_after}' * (state.next == 'wait')}: {step}")])
