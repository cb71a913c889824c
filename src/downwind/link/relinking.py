"""Links a plan by patching an earlier linking, so that only the units that a difference can reach are looked at.

Any earlier linking will do, since the two plans themselves are compared.
"""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from downwind.link.linker import ANY_WORD, Linker
from downwind.link.plan import Plan
from downwind.link.results import Parts, Summary
from downwind.model.memo import Memo, digest

#: A claim's id, name, path, rank, default schema and guest, with the key of its unit.
_Claimed = tuple[str, Parts, str, int, bool, str, str]
#: An earlier linking is replaced once more than one unit in so many has to be looked at.
_STALE = 20


class _Linking(Struct, array_like=True):
    #: By the key of each unit: its result, and what that rests on.
    units: dict[str, tuple[Summary, tuple[str, ...]]] = {}
    claims: list[_Claimed] = []
    #: The version of each provider, and by an asset's id, of what is meant in its place.
    versions: dict[str, str] = {}
    namespaces: str = ""


def link_plan(plan: Plan, memo: Memo, repo: str, name: str, step: Callable[[], None]) -> tuple[Linker, list[Summary]]:
    """`name` tells apart the linkings of one repository that would be a poor start for each other."""
    slot = digest("linking", repo, name)
    then, now = memo.latest(slot, _Linking) or _Linking(), _unlinked(plan)
    doubted = _doubted(plan, then, now)
    known = {index: then.units[unit.key][0] for index, unit in enumerate(plan.units) if index not in doubted}
    linker = Linker(plan, memo, repo, known)
    summaries = linker.link_all(step)
    if len(doubted) * _STALE > len(plan.units):
        for index, unit in enumerate(plan.units):
            own = (summaries[index], tuple(linker.rests_on[index])) if index in doubted else then.units[unit.key]
            now.units[unit.key] = own
        memo.keep_latest(slot, now)
    return linker, summaries


def _unlinked(plan: Plan) -> _Linking:
    keys = [*(unit.key for unit in plan.units), ""]  # a claim with no unit has -1
    claims = [(c.id, c.name, c.path, c.rank, c.in_default_schema, c.guest, keys[c.unit]) for c in plan.catalog.claims()]
    versions = {name: provider.version for name, provider in plan.providers.items()}
    for (system, asset_id), one in plan.catalog.instead.items():
        versions[asset_id] = digest(versions.get(asset_id), system, one.id, one.rank, keys[one.unit])
    return _Linking({}, claims, versions, digest(plan.namespaces))


def _doubted(plan: Plan, then: _Linking, now: _Linking) -> set[int]:
    """The units that are new, those that rest on something that differs, and all that rest on those in turn."""
    counts, renamed = Counter(unit.key for unit in plan.units), then.namespaces != now.namespaces
    doubted = [
        index
        for index, unit in enumerate(plan.units)
        if unit.key not in then.units or counts[unit.key] > 1 or (renamed and unit.namespace)
    ]
    differs = {name for name, _ in then.versions.items() ^ now.versions.items()} | _claims_differ(then, now)
    resting: dict[str, list[int]] = {}
    for index, unit in enumerate(plan.units) if doubted or differs else ():
        for one in then.units[unit.key][1] if unit.key in then.units else ():
            resting.setdefault(one, []).append(index)
    claimed: dict[int, list[str]] = {}
    for claim in plan.catalog.claims() if resting else ():
        claimed.setdefault(claim.unit, []).append(claim.id)
    doubted += [index for one in differs for index in resting.pop(one, ())]
    for index in doubted:
        doubted += [other for one in claimed.pop(index, ()) for other in resting.pop(one, ())]
    return set(doubted)


def _claims_differ(then: _Linking, now: _Linking) -> set[str]:
    """The assets whose units differ, and the words that may now mean another asset."""
    if then.claims == now.claims:
        return set()
    old, new = Counter(then.claims), Counter(now.claims)
    balance: Counter[tuple[str, Parts, str, int, bool, str]] = Counter()
    for one in {one for one, _ in old.items() ^ new.items()}:
        balance[one[:-1]] += new[one] - old[one]
    words = {name[-1].lower() for (_, name, *_), count in balance.items() if count}
    return {one[0] for one in balance} | words | ({ANY_WORD} if words else set())
