"""The time, which `DOWNWIND_NOW` can fix."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

from downwind.model.errors import DownwindError

_fixed: list[datetime] = []


@contextmanager
def fixed(moment: datetime) -> Iterator[None]:
    """Stops the clock at `moment`, for a story that spans weeks."""
    _fixed.append(moment)
    try:
        yield
    finally:
        _fixed.pop()


def now() -> datetime:
    if _fixed:
        return _fixed[-1]
    stated = os.environ.get("DOWNWIND_NOW", "").strip()
    if not stated:
        return datetime.now(UTC)
    try:
        moment = datetime.fromisoformat(stated.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise DownwindError(
            f"DOWNWIND_NOW is `{stated}`, which is not an RFC 3339 time such as 2030-01-31T09:00:00Z."
        ) from None


def today() -> date:
    """In UTC, so that a laptop and CI agree."""
    return now().date()


def day_from(text: str, option: str) -> date:
    """The value of an option that takes a date, or a number of days from today."""
    try:
        return today() + timedelta(days=int(text[:-1])) if text.endswith("d") else date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise DownwindError(
            f"`{option} {text}` is not a date. Give YYYY-MM-DD, or days from now such as 30d."
        ) from None
