"""Plans the units of one side: those of this repository, of the others, and of the hops between them."""

import re
from collections.abc import Callable

from downwind.repo.layout import Layout
from downwind.sources.code.plan import plan_code
from downwind.sources.contracts.files import plan_contracts
from downwind.sources.copies.plan import plan_copies
from downwind.sources.dbt.plan import plan_dbt
from downwind.sources.repository import Other
from downwind.sources.scripts.plan import plan_sql
from downwind.sources.semantic.plan import plan_semantic
from downwind.sources.side import Side

_DASHBOARDS = re.compile(
    r"\.lkml$|\.lookml$|(?:^|/)(?:datasets|charts|dashboards|databases)/.*\.ya?ml$|(?:_export|superset).*\.zip$"
)
_NOT_CHECKED_OUT = "this submodule is not checked out: `git submodule update --init --recursive` has it read"
_NESTED = "it is a repository of its own: list it under [[repos]] to have it read"


def plan_all(home: Side, others: list[Other]) -> tuple[list[Side], set[str]]:
    """Fills `home.plan`. Returns the side of each repository that has files, and the names of all their systems."""
    plan, sides, taken = home.plan, [home], home.layout.systems
    for other in others:
        plan.warnings += other.blind_spots
        if other.tree:
            layout = Layout(other.tree, other.config, other.name, taken)
            own = other.name, other.tree, other.config, layout
            sides.append(Side(*own, home.memo, home.progress, other.guesses, plan, foreign=True))
            taken = taken | layout.systems
    last_steps = [_plan_files(side) for side in sides]
    for other in others:
        other.plan_facts(plan, taken)
        taken = taken | set(other.services)
    for plan_sources in last_steps:
        plan_sources()
    if not home.published:
        plan_copies(sides, others)
    return sides, taken


def _plan_files(side: Side) -> Callable[[], None]:
    """Returns the step that must wait until every repository's definitions are known."""
    for folder in side.tree.submodules:
        if not side.layout.why_skipped(folder + "/"):
            side.blind(folder, 1, _NOT_CHECKED_OUT if folder in side.tree.pins else _NESTED)
    taken, plan_sources = plan_dbt(side)
    plan_sql(side, taken)
    plan_semantic(side, taken)
    plan_code(side, taken)
    plan_contracts(side)
    endings = (".lkml", ".lookml", ".yaml", ".yml", ".zip")
    if paths := list(filter(_DASHBOARDS.search, side.tree.ending(endings))):
        from downwind.sources.dashboards.plan import plan_dashboards

        plan_dashboards(side, paths)
    return plan_sources
