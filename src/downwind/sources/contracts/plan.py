"""Plans the units of a side's schema files and contracts."""

from downwind.sources.contracts.files import contract_paths
from downwind.sources.contracts.schema_files import plan_schemas
from downwind.sources.kinds import Kind
from downwind.sources.side import Side


def _plan(side: Side) -> None:
    """A repository with no contracts loads none of the code that reads them."""
    plan_schemas(side)
    if paths := contract_paths(side.tree, side.layout, side.memo):
        from downwind.sources.contracts.units import plan_units

        plan_units(side, paths)


KIND = Kind(_plan, after=("code",))
