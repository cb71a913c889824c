"""Finds classified data that a change carries to where it may not be."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Cover
from downwind.estate.classes import Classes
from downwind.estate.workspace import Workspace
from downwind.gate.change import Change, derived
from downwind.gate.contracts.covers import Covered, both_sides
from downwind.gate.contracts.inherit import Carried, foreign_covers, labelled, spread
from downwind.gate.removals import removals
from downwind.gate.rule import Existing, Outcome, affected, label
from downwind.link.graph import Graph
from downwind.model.assets import Ref, asset_name, within
from downwind.model.findings import Finding, Level, Step
from downwind.repo.config import System
from downwind.repo.layout import Layout
from downwind.repo.tree import Tree

_ADVICE = {
    "data-exposed": "Leave it out, count it, or pass it through a function that `masks` in downwind.toml lists.",
    "region-forbidden": "Leave it out, count it or mask it, or have the contract's owner add the region to `regions`.",
}


class _Breach(Struct, frozen=True):
    rule: str
    carried: Carried
    #: What forbids it, to follow the name of the field.
    why: str

    @property
    def key(self) -> tuple[str, Ref, Ref]:
        return self.rule, self.carried.chain[0].ref, self.carried.ref


class _Limits:
    """What each asset of one side may hold."""

    def __init__(self, workspace: Workspace, graph: Graph, side: Covered, given: list[Cover], classes: Classes) -> None:
        self.graph, self._classes, self._given = graph, classes, given
        #: Each repository says what its own systems may hold. This one's word outranks theirs.
        self._layouts = {workspace.repo: side.layout} | {
            other.name: Layout(Tree(workspace.root, ()), other.config, other.name) for other in workspace.others
        }
        self._systems = side.layout.config.systems
        #: The contracts that call some field public, with each field's class.
        self._public: dict[str, list[tuple[Cover, dict[str, str]]]] = {}
        for cover in given:
            names = {path.lower(): classification(cover.object, path) for path in cover.object.fields}
            if any(name and not classes.rank(name) for name in names.values()):
                self._public.setdefault(cover.asset, []).append((cover, names))

    def _system(self, asset_id: str) -> System | None:
        asset = self.graph.asset(asset_id)
        layout = self._layouts.get(asset.at.repo) if asset and asset.defined and asset.kind != "topic" else None
        listed = layout.declared(asset.at.path) if asset and layout else None
        by_path, name = [listed] if listed and listed.paths else [], asset_id.partition(":")[0]
        ours = [one for one in self._systems if one.name == name]
        if not (asset and layout and asset.at.foreign):
            return next(iter(by_path + ours), None)
        theirs = [one for one in layout.config.systems if name in (one.name, f"{layout.repo}/{one.name}")]
        return next((one for one in ours + by_path + theirs if one.region or one.classification), None)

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
        systems = (system for layout in self._layouts.values() for system in layout.config.systems)
        if not self._public and not any(system.region or system.classification for system in systems):
            return
        for start in (one for cover in self._given for one in labelled(self.graph, cover)):
            for one in spread(self.graph, start, self._classes) if self._classes.rank(start.name) else ():
                # A temporary table is gone when its script ends.
                yield from self._forbidden(one) if "#" not in one.ref.asset else ()


def _lies_in(region: str, allowed: str) -> bool:
    """`eu` allows `eu-west-1`."""
    return f"{region.lower()}-".startswith(f"{allowed}-")


@derived
def new_exposure(change: Change) -> list[Outcome]:
    workspace, (base, head) = change.workspace, both_sides(change)
    classes = Classes(workspace.config, workspace.others)
    foreign = foreign_covers(workspace, change.after)
    now = list(_Limits(workspace, change.after, head, [*head.covers, *foreign], classes).breaches())
    if not now:
        return []
    renamed = removals(change).renamed

    def known(given: list[Cover]) -> set[tuple[str, Ref, Ref]]:
        found = _Limits(workspace, change.before, base, [*given, *foreign], classes).breaches()
        return {(one.rule, renamed(one.carried.chain[0].ref), renamed(one.carried.ref)) for one in found}

    # A flow that was there, and that a new label only brings to light, is not what the change did.
    old, flowing = known(base.covers), known(head.covers)
    new = list({one.key: one for one in now if one.key not in old}.values())
    return [
        *(Existing(one.key) for one in _entries([one for one in now if one.key in old], classes)),
        *(_caused(change, _finding(change.after, one), flowed=one.key in flowing) for one in _entries(new, classes)),
    ]


def standing_exposure(workspace: Workspace, head: Covered) -> Iterator[Finding]:
    """Those that are there, whichever change brought them."""
    classes = Classes(workspace.config, workspace.others)
    limits = _Limits(workspace, head.graph, head, [*head.covers, *foreign_covers(workspace, head.graph)], classes)
    return (_finding(head.graph, one) for one in _entries(list(limits.breaches()), classes))


def _entries(breaches: list[_Breach], classes: Classes) -> Iterator[_Breach]:
    """Where the data first comes in, once for each field, by the highest class that does."""
    keys, told = {one.key for one in breaches}, set()
    for one in sorted(breaches, key=lambda one: -classes.rank(one.carried.name)):
        rule, source, target = one.key
        if (rule, target) not in told and all((rule, source, step.ref) not in keys for step in one.carried.chain[:-1]):
            told.add((rule, target))
            yield one


def _finding(graph: Graph, breach: _Breach) -> Finding:
    one = breach.carried
    first = one.chain[0]
    start = first.cover.at(first.cover.object.path_of(first.ref.field) or "", "classification")
    places = [step.edge.at if step.edge else start for step in one.chain]
    steps = tuple(
        Step(f"{asset_name(step.ref.asset)}.{step.ref.field}".rstrip("."), at, graph.cited(at))
        for step, at in zip(one.chain, places, strict=True)
    )
    verb = "reaches" if one.ref.field else "may reach"
    what = f"{label(first.ref)} is `{one.name}`" + (f" and {verb} {label(one.ref)}" if one.edge else "")
    level: Level = "error" if one.ref.field else "warning"
    message, advice = f"{what}, {breach.why}", _ADVICE[breach.rule]
    found = Finding(breach.rule, level, message, advice, one.ref.asset, places[-1], one.ref.field or None, path=steps)
    return one.cover.contract.governing(found)


def _caused(change: Change, finding: Finding, *, flowed: bool) -> Finding:
    """At the last line of its path that the change wrote."""
    sources, places = change.sources, [step.at for step in reversed(finding.path)]
    at = next((at for at in places if sources.is_new(at)), None)
    at = at or next((sources.first_edit(at.on(1)) for at in places if sources.changed(at)), finding.at)
    level: Level = "warning" if flowed else finding.level
    downstream = affected(change, [Ref(finding.asset, finding.field or "")])
    return replace(
        finding, level=level, at=at, downstream=downstream, was=sources.replaced_by(at), code=sources.now(at)
    )
