"""What a rule is, and the parts that every finding is made of."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from downwind.link.questions import walks
from downwind.link.questions.cycles import Cycles
from downwind.link.results import Fault
from downwind.model.assets import Effect, How, Ref, asset_name
from downwind.model.audience import priority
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
    """All that lies downstream of these fields and of these readers, in the order in which people care."""
    starts, broken, after = list(starts), list(broken), change.after
    # A star that carried a removed field no longer shows in the head.
    carriers = [place for ref in starts if not after.field(ref) for place in walks.carried(change.before, ref)]
    stopped = [pair for one in broken for pair in _lost(change, one, [*starts, *carriers])]
    found = {
        one.asset.id: Affected.of(one.asset, one.how)
        for one in walks.beyond_a_break(after, [*starts, *carriers], stopped)
    }
    found |= {place.asset: Affected.of(asset) for place in carriers if (asset := after.asset(place.asset))}
    hidden = {*(one.reader for one in broken), *(ref.asset for ref in starts)}
    return tuple(sorted((one for one in found.values() if one.id not in hidden and "#" not in one.id), key=priority))


def _lost(change: "Change", broken: Broken, sources: list[Ref]) -> list[tuple[Ref, How]]:
    """What a broken line fed. One that fails stops its whole statement, but of a semantic model only its element."""
    graphs, whole = (change.after, change.before), Ref(broken.reader)
    hops = (hop for graph in graphs for ref in sources if ref.field for hop in walks.steps_down(graph, ref))
    own = [hop for hop in hops if hop.ref.asset == broken.reader and hop.edge.named]
    fed: list[tuple[Ref, How]] = [
        (hop.ref, "value" if hop.edge.use == "value" else "rows") for hop in own if hop.edge.use not in walks.IDLE
    ]
    asset = change.after.asset(broken.reader)
    if asset and asset.kind == "semantic":
        return [(whole.child(one.name), "value") for one in asset.fields if one.at == broken.at] or [(whole, "build")]
    if broken.effect == "null":
        return fed if own else [(whole, "rows")]
    return fed + [(whole, "build")] * (not own or not Cycles(change.after).has_own_rows(broken.reader))
