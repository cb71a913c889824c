"""Finds classified data that a change carries to where it may not be."""

from collections.abc import Iterator

from msgspec import Struct

from downwind.contracts.model import Contract, Cover
from downwind.contracts.promises import classification
from downwind.gate.change import Change
from downwind.gate.contracts.covers import Covered
from downwind.gate.contracts.inherit import Carried, foreign_covers, labelled, spread
from downwind.gate.removals import removals
from downwind.gate.rule import affected, label
from downwind.graph.graph import Graph
from downwind.model.assets import Ref, asset_name, within
from downwind.model.findings import Finding, Level, Step
from downwind.workspace.classes import Classes
from downwind.workspace.config import System
from downwind.workspace.workspace import Workspace

_ADVICE = {
    "data-exposed": "Leave it out, count it, or pass it through a function that `masks` in downwind.toml lists.",
    "region-forbidden": "Leave it out, count it or mask it, or have the contract's owner add the region to `regions`.",
}


class _Breach(Struct, frozen=True):
    rule: str
    carried: Carried
    #: What forbids it, to follow the name of the field.
    why: str


class _Limits:
    """What each asset of one side may hold."""

    def __init__(self, graph: Graph, side: Covered, given: list[Cover], classes: Classes) -> None:
        self.graph, self._layout, self._classes = graph, side.layout, classes
        self._given = given
        self._systems = side.layout.config.systems
        #: The contracts that call some field public, with each field's class.
        self._public: dict[str, list[tuple[Cover, dict[str, str]]]] = {}
        for cover in given:
            names = {path.lower(): classification(cover.object, path) for path in cover.object.fields}
            if any(name and not classes.rank(name) for name in names.values()):
                self._public.setdefault(cover.asset, []).append((cover, names))

    def _system(self, asset_id: str) -> System | None:
        asset = self.graph.asset(asset_id)
        own = asset and asset.defined and not asset.at.foreign and asset.kind != "topic"
        listed = self._layout.declared(asset.at.path) if asset and own else None
        if listed and listed.paths:
            return listed
        return next((one for one in self._systems if one.name == asset_id.partition(":")[0]), None)

    def _forbidden(self, one: Carried) -> Iterator[_Breach]:
        classes, system, contract = self._classes, self._system(one.ref.asset), one.cover.contract
        if system and system.classification and classes.rank(one.name) > classes.rank(system.classification):
            yield _Breach("data-exposed", one, f"and `{system.name}` may hold nothing above `{system.classification}`")
        elif classes.is_personal(one.name) and (cover := self._declared_public(one.ref)):
            yield _Breach("data-exposed", one, f"which the contract `{cover.contract.title}` declares public")
        allowed = [region.lower() for region in contract.regions]
        if allowed and system and system.region and not any(_lies_in(system.region, region) for region in allowed):
            why = f"in {system.region}, and `{contract.title}` allows only {', '.join(contract.regions)}"
            yield _Breach("region-forbidden", one, why)

    def _declared_public(self, ref: Ref) -> Cover | None:
        """A field is public if its contract says so, or says so of all that it classifies."""
        path = ref.field.lower()
        for cover, names in self._public.get(ref.asset, ()):
            around = [name for outer, name in names.items() if within(path, outer)]
            stated = around[-1:] if around and around[-1] else names.values()
            if not any(map(self._classes.rank, stated)):
                return cover
        return None

    def breaches(self) -> Iterator[_Breach]:
        if not self._public and not any(system.region or system.classification for system in self._systems):
            return
        for start in (one for cover in self._given for one in labelled(self.graph, cover)):
            for one in spread(self.graph, start, self._classes) if self._classes.rank(start.name) else ():
                # A temporary table is gone when its script ends.
                yield from self._forbidden(one) if "#" not in one.ref.asset else ()


def _lies_in(region: str, allowed: str) -> bool:
    """`eu` allows `eu-west-1`."""
    return f"{region.lower()}-".startswith(f"{allowed}-")


def judge_exposure(
    workspace: Workspace, change: Change, base: Covered, head: Covered
) -> Iterator[tuple[Finding, Contract]]:
    classes = Classes(workspace.config)
    foreign = foreign_covers(workspace, change.after)
    now = list(_Limits(change.after, head, [*head.covers, *foreign], classes).breaches())
    if not now:
        return
    renamed = removals(change).renamed

    def known(given: list[Cover]) -> set[tuple[str, Ref, Ref]]:
        found = _Limits(change.before, base, [*given, *foreign], classes).breaches()
        return {(one.rule, renamed(one.carried.chain[0].ref), renamed(one.carried.ref)) for one in found}

    # A flow that was there, and that a new label only brings to light, is not what the change did.
    old, flowing = known(base.covers), known(head.covers)
    new = {key: one for one in now if (key := (one.rule, one.carried.chain[0].ref, one.carried.ref)) not in old}
    change.old_violations += len({(one.rule, one.carried.ref) for one in now} - {(key[0], key[2]) for key in new})
    told: set[tuple[str, Ref]] = set()
    for key, one in sorted(new.items(), key=lambda item: -classes.rank(item[1].carried.name)):
        rule, source, target = key
        follows = any((rule, source, step.ref) in new for step in one.carried.chain[:-1])
        if not follows and (rule, target) not in told:
            told.add((rule, target))
            yield _finding(change, one, flowed=key in flowing), one.carried.cover.contract


def _finding(change: Change, breach: _Breach, *, flowed: bool) -> Finding:
    one, sources = breach.carried, change.sources
    chain = one.chain
    start = chain[0].cover.at(chain[0].cover.object.path_of(chain[0].ref.field) or "", "classification")
    places = [step.edge.at if step.edge else start for step in chain]
    steps = tuple(
        Step(f"{asset_name(step.ref.asset)}.{step.ref.field}".rstrip("."), at, change.after.cited(at))
        for step, at in zip(chain, places, strict=True)
    )
    at = next((at for at in reversed(places) if sources.is_new(at)), None)
    at = at or next((sources.first_edit(at.on(1)) for at in reversed(places) if sources.changed(at)), places[-1])
    verb = "reaches" if one.ref.field else "may reach"
    what = f"{label(chain[0].ref)} is `{one.name}`" + (f" and {verb} {label(one.ref)}" if one.edge else "")
    level: Level = "error" if one.ref.field and not flowed else "warning"
    return Finding(
        breach.rule, level, f"{what}, {breach.why}", _ADVICE[breach.rule], one.ref.asset, at, one.ref.field or None,
        downstream=affected(change, [one.ref]), was=sources.replaced_by(at), code=sources.now(at), path=steps,
    )  # fmt: skip
