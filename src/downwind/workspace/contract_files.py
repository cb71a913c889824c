"""Finds a side's contracts and schema files."""

from downwind.workspace.side import Side


def plan_contracts(side: Side) -> None:
    """Add their units to `side.plan`."""
