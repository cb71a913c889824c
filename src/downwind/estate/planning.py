"""Plans the units of one side: those of this repository, of the others, and of the hops between them."""

from downwind.repo.layout import Layout
from downwind.sources.kinds import kinds
from downwind.sources.repository import Repository
from downwind.sources.side import Observed, Side, Sides

_NOT_CHECKED_OUT = "this submodule is not checked out: `git submodule update --init --recursive` fetches it"
_NESTED = "it is a repository of its own: list it under [[repos]] to include it"


def plan_all(home: Side, others: list[Repository], evidence: Observed | None) -> list[Side]:
    """Fills `home.plan`. Returns the side of each repository that has files."""
    sides = Sides([home], others, home.layout.systems, evidence)
    for other in others:
        home.plan.warnings += other.blind_spots
        if other.tree:
            layout = Layout(other.tree, other.config, other.name, sides.systems)
            own = other.name, other.tree, other.config, layout
            sides.all.append(Side(*own, home.memo, home.progress, other.guesses, home.plan, foreign=True))
            sides.systems |= layout.systems
    for side in sides.all:
        for folder in side.tree.submodules:
            if not side.layout.why_skipped(folder + "/"):
                side.blind(folder, 1, _NOT_CHECKED_OUT if folder in side.tree.pins else _NESTED)
        for kind in kinds():
            kind.plan(side)
    for kind in kinds():
        kind.join(sides)
    return sides.all
