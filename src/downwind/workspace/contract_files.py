"""Finds a side's contracts and schema files."""

from downwind.contracts import ENDINGS
from downwind.workspace.layout import Layout
from downwind.workspace.schema_files import plan_schemas
from downwind.workspace.side import Side
from downwind.workspace.tree import Tree


def contract_paths(tree: Tree, layout: Layout) -> list[str]:
    return [path for path in tree.paths if path.endswith(ENDINGS) and not layout.why_skipped(path)]


def plan_contracts(side: Side) -> None:
    """Add their units to `side.plan`. A repository with no contracts loads none of the code that reads them."""
    plan_schemas(side)
    if paths := contract_paths(side.tree, side.layout):
        from downwind.workspace.contract_units import plan_units

        plan_units(side, paths)
