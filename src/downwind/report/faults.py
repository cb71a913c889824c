"""Says in words what is wrong with a use, whoever caused it."""

from downwind.link.results import Fault
from downwind.model.assets import asset_name


def describe(fault: Fault) -> str:
    if fault.kind == "field":
        holders = " or ".join(dict.fromkeys(f"`{asset_name(ref.asset)}`" for ref in fault.refs[:3]))
        return f"`{fault.name}` is not a field of {holders or 'anything in reach'}"
    return {
        "asset": f"`{fault.name}` does not exist",
        "ambiguous": f"`{fault.name}` is ambiguous",
        "required": f"the required column `{fault.name}` is left out",
    }.get(fault.kind, fault.detail)
