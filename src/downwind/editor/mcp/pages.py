"""Keeps answers short, and says what was cut."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from downwind.model.place import BlindSpot
from downwind.report.data import Json

T = TypeVar("T")
PAGE = 20
_BESIDE, _LONGEST_TEXT = 10, 400

Name = Annotated[
    str,
    Field(
        description="An asset or field: any unambiguous ending of its name (`orders.user_id`), its name in code "
        "(`Order.user_id`), or its line (`shop/models.py:41`)."
    ),
]
Limit = Annotated[int, Field(ge=1, le=500, description="How many to return.")]
Offset = Annotated[int, Field(ge=0, description="How many to skip: the `next_offset` of the last answer.")]


def page(key: str, items: Sequence[T], show: Callable[[T], Any], limit: int, offset: int) -> Json:
    """The list that an answer is about."""
    shown = items[offset : offset + limit]
    found: Json = {"total": len(items), key: list(map(show, shown))}
    if (end := offset + len(shown)) < len(items):
        found |= {"next_offset": end, "cut": f"{len(items) - end:,} more {key}: call again with offset={end}."}
    return found


def some(key: str, items: Sequence[T], show: Callable[[T], Any] = str, most: int = _BESIDE) -> Json:
    """A list beside it, if it has anything. `KEY_cut` counts what is left out."""
    return said(**{key: list(map(show, items[:most])), f"{key}_cut": max(len(items) - most, 0)})


def said(**values: Any) -> Json:
    """Those that are not empty."""
    return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items() if value}


def brief(text: str) -> str:
    text = text.strip()
    return (
        text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}[{len(text) - _LONGEST_TEXT:,} characters cut]"
    )


def blind_spots(spots: Sequence[BlindSpot]) -> Json:
    return some("blind_spots", spots, lambda one: {"at": str(one.at), "reason": one.reason})
