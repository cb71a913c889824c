"""When a deprecation has run its course, and the edits that would cut it short."""

from collections.abc import Iterator
from datetime import date, timedelta

from downwind.contracts.model import Cover, Property, SchemaObject
from downwind.model.assets import within
from downwind.model.findings import Finding
from downwind.model.text import plural

Deprecable = Property | SchemaObject


def announced(one: SchemaObject) -> dict[str, Deprecable]:
    """All that is deprecated, by path. The empty path is the whole object."""
    parts: dict[str, Deprecable] = {"": one, **one.fields}
    return {path: part for path, part in parts.items() if part.deprecated}


def due(part: Deprecable, notice_days: int) -> date | None:
    """The first day on which it may go. None if nothing says when the notice began."""
    if part.deprecated_on is None:
        return None
    end = part.deprecated_on + timedelta(days=min(notice_days, (date.max - part.deprecated_on).days))
    return max(end, part.remove_after or end)


def is_finished(cover: Cover, path: str, today: date) -> bool:
    """Whether the date has come for this path, or for something that it lies in."""
    days = (
        due(part, cover.contract.notice_days) for outer, part in announced(cover.object).items() if within(path, outer)
    )
    return any(day and day <= today for day in days)


def unfinished(old: Cover, path: str, today: date) -> str | None:
    """Why something that is deprecated may not go yet, to follow its name and `is removed`."""
    part = announced(old.object).get(path)
    if part is None or is_finished(old, path, today):
        return None
    day = due(part, old.contract.notice_days)
    if day is None:
        return "but its deprecation has no `deprecatedOn`, so its notice never began"
    early = f"{plural((day - today).days, 'day')} early"
    if part.remove_after == day:
        return f"{early}: its deprecation runs until {day}"
    return f"{early}: its notice of {plural(old.contract.notice_days, 'day')} runs until {day}"


def removed_early(old: Cover, new: Cover, path: str, today: date) -> Finding | None:
    why = unfinished(old, path, today)
    if why is None:
        return None
    day = due(announced(old.object)[path], old.contract.notice_days)
    advice = f"Keep it until {day}." if day else "Keep it, and start the notice with `downwind deprecate`."
    return new.finding("deprecation-unfinished", "error", path, f"{old.label(path)} is removed {why}", advice)


def compare_dates(old: Cover, new: Cover, written_on: date) -> Iterator[Finding]:
    """`written_on` is the day on which the change was made, and so the earliest on which a notice can begin."""
    before, notice = announced(old.object), old.contract.notice_days
    again = "Run `downwind deprecate`, which writes the dates."
    for path, part in announced(new.object).items():
        was = before.get(path)
        start, end = part.deprecated_on, part.remove_after
        if was and (was.deprecated_on, was.remove_after) == (start, end):
            continue
        promised = was and (due(was, notice) or was.remove_after)
        key, advice = "deprecatedOn", again
        if start is None:
            if was or end:
                problem = "has no `deprecatedOn`, so its notice cannot be checked"
            else:
                message = f"{new.label(path)} is deprecated with no dates, so it can never be removed"
                yield new.finding("deprecation-invalid", "warning", path, message, again, "deprecated")
                continue
        elif was and was.deprecated_on and start < was.deprecated_on:
            problem, advice = f"is backdated from {was.deprecated_on} to {start}", "Put the date back."
        # The author's day may be the one before ours.
        elif not (was and was.deprecated_on) and (written_on - start).days > 1:
            problem = f"is backdated: it says {start}, and its readers are only told now"
        elif promised and (end or due(part, notice) or promised) < promised:
            problem = f"now ends on {end or due(part, notice)}, and its readers were promised {promised}"
            key, advice = "removeAfter", "Put the date back. It can move later, and never earlier."
        elif end and (end - start).days < notice:
            problem = f"gives {plural((end - start).days, 'day')} of notice, and the contract promises {notice}"
            key, advice = "removeAfter", f"Set `removeAfter` to {due(part, notice)} or later."
        else:
            continue
        message = f"the deprecation of {new.label(path)} {problem}"
        yield new.finding("deprecation-invalid", "error", path, message, advice, key, "removeAfter", "deprecated")
