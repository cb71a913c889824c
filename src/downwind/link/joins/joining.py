"""Links a plan, and links it again if names and columns show that more of it can be joined."""

from collections.abc import Callable, Mapping, Sequence

from downwind.link.catalog import Claim
from downwind.link.graph import Linkage
from downwind.link.joined import Declared, Join, Joins
from downwind.link.joins.copies import Hop, ending, plan_hop
from downwind.link.joins.namesakes import settle_namesakes
from downwind.link.joins.replicas import Names, find_replicas
from downwind.link.joins.survey import Survey, WatchedGraph
from downwind.link.linker import Linker
from downwind.link.plan import Notes, Plan
from downwind.link.results import Summary
from downwind.model.assets import asset_name
from downwind.model.memo import Memo
from downwind.model.place import BlindSpot

Link = Callable[[], tuple[Linker, list[Summary]]]


def link_joined(
    plan: Plan, link: Link, memo: Memo, names: Names, repos: Mapping[str, str], observed: range, keep: Sequence[Join]
) -> tuple[Linker, list[Summary]]:
    """Fills `plan.joins`. What is in `keep` holds, whatever this side would decide about the same table."""

    def surveyed(linker: Linker, summaries: list[Summary]) -> Survey:
        linkage = Linkage(summaries, [], Notes(), [], (0, 0))
        return Survey(
            plan, WatchedGraph(linkage, memo, lambda _: (), lambda _: "", lambda _: "", lambda: linker), observed
        )

    linker, summaries = link()
    survey, kept = surveyed(linker, summaries), {one.key: one for one in keep}
    own = (*find_replicas(survey, names, plan.declared), *settle_namesakes(survey))
    found = [kept.get(one.key, one) for one in own]
    settled = [one for one in found if one.kind in ("copy", "instead") and one.originals[0] in survey.made]
    for join in settled:
        _apply(plan, survey, join, survey.made[join.originals[0]])
    if settled:
        linker, summaries = link()
        survey = surveyed(linker, summaries)
    copies = [*(target for copy in plan.declared for _, target in copy.made), *(one.table for one in settled)]
    dead = [_dead(copy) for copy in plan.declared if not copy.at.foreign and not _is_alive(copy, survey, found)]
    plan.blind_spots += dead
    plan.joins = Joins(found, survey.sources(copies, repos), dead)
    return linker, summaries


def _apply(plan: Plan, survey: Survey, join: Join, original: Claim) -> None:
    if join.kind == "instead":
        plan.catalog.instead[join.key] = original
        return
    table, documented = survey.graph.asset(join.table), survey.documented.get(join.table)
    assert table is not None
    name = documented.name if documented else tuple(table.name.split("."))
    plan_hop(plan, Hop(original, table.id, name, table.at, aliases=table.aliases))


def _is_alive(copy: Declared, survey: Survey, found: list[Join]) -> bool:
    """Whether anything but its own hop has to do with one of its copies."""
    chosen = (one.table for one in found if one.kind in ("copy", "doubt")) if copy.choices else ()
    is_used = any(len(survey.graph.touching(target)) > 1 for _, target in copy.made)
    return is_used or any(ending(copy.target).fullmatch(asset_name(table)) for table in chosen)


def _dead(copy: Declared) -> BlindSpot:
    lack = (
        f"nothing that is read is a copy of `{copy.source}` with a name that ends in `{copy.target}`"
        if copy.made or copy.choices
        else f"no asset's name ends in `{copy.source}`"
    )
    return BlindSpot(copy.at, f"{lack}, so this copy joins nothing")
