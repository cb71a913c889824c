"""Plans run-time evidence, which reads what all else defines."""

from downwind.sources.kinds import Kind
from downwind.sources.side import Sides


def _join(sides: Sides) -> None:
    if sides.evidence:
        sides.home.plan.observed = sides.evidence.plan(sides.home, sides.systems)


KIND = Kind(join=_join, after=("copies",))
