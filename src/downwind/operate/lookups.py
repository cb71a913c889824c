"""Gives `downwind test` its questions for the graph. A plain test asks none, and must not pay for their imports."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.quality.estate import Lookups

if TYPE_CHECKING:
    from downwind.operate.after_test import Answers


def lookups(directory: str | Path) -> Lookups:
    @cache
    def answers() -> "Answers":
        from downwind.operate.after_test import Answers

        return Answers(directory)

    return Lookups(
        lambda contract: answers().classified(contract),
        lambda contract: answers().names_by_id(contract),
        lambda contract: answers().copies(contract),
    )
