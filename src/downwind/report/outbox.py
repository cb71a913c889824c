"""An outbox's backlog, as text and as JSON."""

from typing import Any

from msgspec import to_builtins

from downwind.emit.relay.source import Backlog, Stuck
from downwind.model.text import plural
from downwind.report.data import FORMAT
from downwind.report.terminal import Style

_SCREENFUL = 10


def as_json(backlog: list[Backlog], stuck: list[Stuck]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "backlog": sum(one.rows for one in backlog),
        "oldest_seconds": max((one.oldest_seconds for one in backlog), default=0),
        "subjects": to_builtins(backlog),
        "stuck": to_builtins(stuck),
    }


def as_text(backlog: list[Backlog], stuck: list[Stuck], style: Style) -> str:
    if not backlog:
        return "The outbox is empty."
    rows = [("subject", "waiting", "oldest", "parked", "retrying", "held back")]
    rows += [
        (
            one.subject,
            f"{one.rows:,}",
            _age(one.oldest_seconds),
            f"{one.parked:,}",
            f"{one.retrying:,}",
            f"{one.held:,}",
        )
        for one in backlog
    ]
    lines = [f"The outbox holds {plural(sum(one.rows for one in backlog), 'event')}.", ""]
    lines += style.table(rows, ["bold", "", "", "", "", ""], 2)
    shown = style.first(stuck, _SCREENFUL)
    for one in shown:
        state = style("parked", "red", "bold") if one.parked else style("retrying", "yellow", "bold")
        key = "no key" if one.key is None else f"key {one.key}"
        lines += ["", f"{state} {style(f'{one.id}  {one.subject}, {key}, written {one.time[:19]}Z')}"]
        lines.append(style(f"  {one.reason}"))
    if len(shown) < len(stuck):
        lines += ["", f"And {len(stuck) - len(shown):,} more, which `--all` shows."]
    if any(one.parked for one in stuck):
        lines += [
            "",
            "Fix the cause and run `downwind outbox replay`, or delete an event with `downwind outbox discard ID`.",
        ]
    return "\n".join(lines)


def _age(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
