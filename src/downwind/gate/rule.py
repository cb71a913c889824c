"""What a rule is, and the parts that every finding is made of."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from downwind.graph import walks
from downwind.graph.results import Fault
from downwind.model.assets import Effect, Ref, asset_name
from downwind.model.findings import Affected, Reader
from downwind.model.place import Place

if TYPE_CHECKING:
    from downwind.gate.change import Change
    from downwind.model.findings import Finding

Judge = Callable[["Change"], Iterator["Finding"]]


class Rule(Struct, frozen=True):
    id: str
    #: Markdown: one sentence, a blank line, and the rest.
    page: str
    judge: Judge

    @property
    def summary(self) -> str:
        return " ".join(self.page.partition("\n\n")[0].split())


def rule(judge: Judge) -> Rule:
    """A rule's name is its id, and its docstring is its page."""
    return Rule(judge.__name__.replace("_", "-"), inspect.cleandoc(judge.__doc__ or ""), judge)


class Broken(Struct, frozen=True, order=True):
    """A line of the head that no longer works, and the id of the asset that it makes or changes."""

    at: Place
    reader: str
    effect: Effect = "fails"
    evidence: str = ""

    @staticmethod
    def by(fault: Fault) -> "Broken":
        return Broken(fault.at, fault.reader, fault.effect)


def label(ref: Ref) -> str:
    return f"`{asset_name(ref.asset)}.{ref.field}`" if ref.field else f"`{asset_name(ref.asset)}`"


def readers(change: "Change", broken: Iterable[Broken]) -> tuple[Reader, ...]:
    found: dict[tuple[Place, str], Reader] = {}
    for one in sorted(broken):
        asset = change.after.asset(one.reader)
        # The owners of a table are not those of a script that writes it.
        owners = asset.owners if asset and asset.at.path == one.at.path else change.after.owners_at(one.at)
        code = change.after.cited(one.at) if one.at.foreign else change.sources.now(one.at)
        reader = Reader(asset_name(one.reader), one.at, owners, one.effect, code, evidence=one.evidence)
        found.setdefault((one.at, one.reader), reader)
    return tuple(found.values())


def affected(change: "Change", starts: Iterable[Ref], broken: Iterable[Broken] = ()) -> tuple[Affected, ...]:
    """All that lies downstream of these fields and of these readers, consumers first."""
    starts, broken = list(starts), list(broken)
    stopped = list(dict.fromkeys(one.reader for one in broken))
    reached = walks.downstream(change.after, [*starts, *(ref for one in broken for ref in _lost(change, one))])
    # A star that carried a removed field no longer shows in the head.
    reached += [one for ref in starts if not change.after.field(ref) for one in _carriers(change, ref)]
    hidden = {*stopped, *(ref.asset for ref in starts)}
    assets = {one.asset.id: one.asset for one in reached if one.asset.id not in hidden and "#" not in one.asset.id}
    ordered = sorted(assets.values(), key=lambda asset: asset.kind in ("table", "view", "query"))
    return tuple(Affected(asset.name, asset.kind, asset.at, asset.owners) for asset in ordered)


def _lost(change: "Change", broken: Broken) -> list[Ref]:
    """A broken line stops a whole statement, but of a semantic model only the element that it defines."""
    asset = change.after.asset(broken.reader)
    fields = asset.fields if asset and asset.kind == "semantic" else ()
    return [Ref(broken.reader, one.name) for one in fields if one.at == broken.at] or [Ref(broken.reader)]


def _carriers(change: "Change", ref: Ref) -> Iterator[walks.Reached]:
    for place in walks.carried(change.before, ref):
        whole = [
            edge.target
            for edge in change.after.edges_from(place.asset)
            if not edge.source.field and edge.use == "value" and not edge.copies
        ]
        for target in (place, *whole):
            if asset := change.after.asset(target.asset):
                yield walks.Reached(asset, 1)
