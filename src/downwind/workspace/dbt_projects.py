"""Finds a side's dbt projects and plans their units."""

from collections.abc import Callable

from downwind.workspace.side import Side


def plan_dbt(side: Side) -> tuple[set[str], Callable[[], None]]:
    return set(), lambda: None
