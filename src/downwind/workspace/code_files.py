"""Finds a side's application code."""

from downwind.workspace.side import Side


def plan_code(side: Side) -> None:
    """Add their units to `side.plan`."""
