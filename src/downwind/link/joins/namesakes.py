"""Where several systems define a table of one name, settles by columns which of them a reader means."""

from collections.abc import Iterator
from functools import partial

from downwind.link.catalog import SCRIPTED, Claim, is_stand_in
from downwind.link.graph import Graph
from downwind.link.joined import Join
from downwind.link.joins.survey import Survey, bare
from downwind.model.assets import Asset
from downwind.model.memo import digest

# A copy of DDL goes stale, and may keep a column that its original has lost.
_LEAST_SHARE = 0.8


def settle_namesakes(survey: Survey) -> Iterator[Join]:
    for table in (one for one in survey.undefined if one.endswith("?")):
        rivals = survey.originals.get(bare(table.rstrip("?").partition(":")[2].rpartition(".")[2]), ())
        meant = {one for _, _, unit in survey.users[table] for one in unit.touches}
        yield _ambiguous(survey, table, [claim for claim in rivals if claim.id in meant])
    for claims in survey.originals.values():
        tables = [claim for claim in claims if not claim.weak] if claims[1:] else []
        if len({_system(claim.id) for claim in tables}) < 2:
            continue
        rivals_key = digest([claim.id for claim in tables])
        for claim in (one for one in tables if one.id in survey.users):
            users = survey.users[claim.id]
            if claim.rank == SCRIPTED and is_stand_in(claim.path):
                yield (join := _stand_in(survey, claim, tables))
                if join.kind != "apart":
                    continue
            for system in sorted({user[0] for user in users} - {_system(claim.id)}):
                yield survey.decided(
                    partial(_from_outside, survey, claim, system, tables), claim.id, system, rivals_key
                )


def _system(asset_id: str) -> str:
    return asset_id.partition(":")[0]


def _ambiguous(survey: Survey, table: str, rivals: list[Claim]) -> Join:
    read = survey.read(table)
    fits = {claim.id: survey.fit(read, claim.id) for claim in rivals}
    most = max((fit.matched for fit in fits.values()), default=0)
    best = [claim for claim in rivals if fits[claim.id].matched == most or _may_have_more(survey.graph, claim.id)]
    best = [claim for claim in best if not is_stand_in(claim.path)] or best
    is_settled = len(best) == 1 and fits[best[0].id].share >= _LEAST_SHARE
    return Join(table, "instead" if is_settled else "doubt", tuple(sorted(claim.id for claim in best)))


def _may_have_more(graph: Graph, asset_id: str) -> bool:
    asset = graph.asset(asset_id)
    return asset is None or asset.open


def _from_outside(survey: Survey, bound: Claim, system: str, tables: list[Claim]) -> Join:
    """A name is bound to the nearest spelling, which a third repository may happen to have."""
    graph, read = survey.graph, survey.read(bound.id, system)
    units = (unit for own, _, unit in survey.users[bound.id] if own == system)
    is_bare = any(len(use.written) == 1 for one in units for use in graph.usage(one).bindings if use.asset == bound.id)
    is_misfit = survey.fit(read, bound.id).unmatched and not _may_have_more(graph, bound.id)
    others = (claim for claim in tables if _system(claim.id) not in (system, _system(bound.id)))
    may_differ = read and (is_bare or is_misfit)
    fitting = sorted(one.id for one in others if not survey.fit(read, one.id).unmatched) if may_differ else []
    if fitting and is_misfit:
        return Join(bound.id, "doubt" if fitting[1:] else "instead", tuple(fitting), system)
    if is_bare:
        homes = {one: asset.at.repo for one in (bound.id, *fitting) if (asset := graph.asset(one))}
        if abroad := tuple(one for one in fitting if homes.get(one) != homes.get(bound.id)):
            return Join(bound.id, "doubt", abroad, system)
    return Join(bound.id, "apart", (), system)


def _stand_in(survey: Survey, claim: Claim, tables: list[Claim]) -> Join:
    graph = survey.graph
    copy = graph.asset(claim.id)
    others = (one.id for one in tables if _system(one.id) != _system(claim.id) and not is_stand_in(one.path))
    found = sorted(one for one in others if copy and (asset := graph.asset(one)) and repeats(graph, copy, asset))
    return Join(claim.id, "doubt" if found[1:] else "instead" if found else "apart", tuple(found))


def repeats(graph: Graph, copy: Asset, original: Asset) -> bool:
    """Whether one table has little but the columns of another, and is given no rows but samples."""
    own, theirs = ({bare(field.name) for field in asset.fields} for asset in (copy, original))
    if copy.kind != "table" or not own or len(own & theirs) < _LEAST_SHARE * len(own):
        return False
    writes = graph.writes(copy.id)
    return all(is_stand_in(write.at.path) or write.at.path == copy.at.path for write in writes)
