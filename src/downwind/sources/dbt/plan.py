"""Plans the units of a side's dbt projects."""

import time
from functools import cache, partial

from downwind.link.units import Provider
from downwind.repo import clock
from downwind.sources.dbt.packages import installations
from downwind.sources.dbt.planner import Planner
from downwind.sources.dbt.source_tables import Declared, declared, plan_undefined
from downwind.sources.dbt.units import COMPILED
from downwind.sources.kinds import Kind
from downwind.sources.side import Side, Sides
from downwind.sources.stored import apart, stored


def _plan(side: Side) -> None:
    planned: dict[str, Planner] = {}

    def plan(own: Side) -> dict[str, list[Declared]]:
        for planner in [Planner(own, installation) for installation in installations(own)]:
            planner.plan_nodes()
            own.claimed.update(planner.files())
            planned[planner.name] = planner
        return {name: declared(own, one.inventory.sources, one.dialect) for name, one in planned.items()}

    unplanned = apart(side)
    projects, version = stored(side, "dbt", dict[str, list[Declared]], plan, clock.today())

    @cache
    def planner(name: str) -> Planner:
        if not planned:
            plan(unplanned)
        planned[name].renderer.compiled.looked_at = side.looked_at
        return planned[name]

    for name, tables in projects.items():
        side.plan.providers[name] = Provider(version, partial(planner, name))
        side.plan.providers[COMPILED + name] = Provider(str(time.time_ns()), partial(planner, name))
        side.kept(list[Declared]).append(tables)
    side.metric_hosts = Provider(version if projects else "", lambda: [planner(name).host() for name in projects])


def _join(sides: Sides) -> None:
    """A source that something else defines is that asset, so those that nothing defines are only known now."""
    for side in sides.all:
        for tables in side.kept(list[Declared]):
            plan_undefined(side.plan, tables)


KIND = Kind(_plan, _join, after=("published",))
