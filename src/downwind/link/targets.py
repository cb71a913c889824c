"""Production and the dbt target that we render for often differ in what stands before a custom schema."""

from downwind.link.catalog import MODELLED, Asker
from downwind.link.results import Parts
from downwind.link.units import Meaning, Names


def in_another_target(names: Names, parts: Parts) -> Meaning | None:
    """`prod_marts.orders`, which nothing defines, is the one model `orders` in `dev_marts`."""
    catalog, anyone = names.catalog, Asker("", "")
    if len(parts) < 2 or any(not claim.weak for group in catalog.candidates(parts, anyone) for claim in group):
        return None
    ending = parts[-2].rpartition("_")[2]
    models = [
        claim
        for group in catalog.candidates(parts[-1:], anyone)
        for claim in group
        if claim.rank == MODELLED and "_" in "".join(claim.name[-2:-1]) and claim.name[-2].endswith(f"_{ending}")
    ]
    return Meaning(models[0].name, ".".join(parts)) if len(models) == 1 else None
