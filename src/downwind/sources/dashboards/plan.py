"""Finds a side's LookML and Superset exports. Their readers are loaded only where there are some."""

import re

from downwind.sources.kinds import Kind
from downwind.sources.side import Side

_FILES = re.compile(
    r"\.lkml$|\.lookml$|(?:^|/)(?:datasets|charts|dashboards|databases)/.*\.ya?ml$|(?:_export|superset).*\.zip$"
)


def _plan(side: Side) -> None:
    if paths := list(filter(_FILES.search, side.tree.ending((".lkml", ".lookml", ".yaml", ".yml", ".zip")))):
        from downwind.sources.dashboards.parts import plan_dashboards

        plan_dashboards(side, paths)


KIND = Kind(_plan, after=("dbt", "code"))
