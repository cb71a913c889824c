"""Plans the facts that other repositories have published."""

from downwind.sources.kinds import Kind
from downwind.sources.side import Sides


def _join(sides: Sides) -> None:
    for other in sides.others:
        if other.facts:
            other.facts.plan(sides.home.plan, frozenset(sides.systems))
        sides.systems |= set(other.services)


KIND = Kind(join=_join)
