"""What a rule is, and the parts that every finding is made of."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.questions.cycles import Cycles
from downwind.link.results import Fault, Relies
from downwind.model.assets import Edge, Effect, How, Ref, asset_name
from downwind.model.audience import priority
from downwind.model.findings import Affected, Cause, Finding, Level, Reader
from downwind.model.place import BlindSpot, Place

if TYPE_CHECKING:
    from downwind.gate.change import Change


class Existing(Struct, frozen=True):
    """A blind spot, or the key of a fault, that a rule met and that the base had too. It never blocks."""

    what: BlindSpot | tuple[object, ...]


#: What a rule concludes. A blind spot is something about this change that it could not decide.
Outcome = Finding | BlindSpot | Existing
Judge = Callable[["Change"], Iterable[Outcome]]


class Rule(Struct, frozen=True):
    id: str
    #: Markdown: one sentence, a blank line, and the rest.
    page: str
    #: None for a rule that no change can show.
    judge: Judge | None = None
    #: That of each finding that states none.
    cause: Cause = ""
    #: Under `--strict`, its findings are errors.
    strict: bool = False
    waivable: bool = True
    #: The config may lower its level, or switch it off.
    lowerable: bool = True

    @property
    def summary(self) -> str:
        return " ".join(self.page.partition("\n\n")[0].split())

    def outcomes(self, change: "Change") -> Iterator[Outcome]:
        for one in self.judge(change) if self.judge else ():
            yield replace(one, cause=one.cause or self.cause) if isinstance(one, Finding) else one


def rule(**traits: Any) -> Callable[[Judge], Rule]:
    """Makes a function of a change a rule. Its name is its id, and its docstring is its page."""
    return lambda judge: page(judge.__name__.replace("_", "-"), judge.__doc__ or "", judge=judge, **traits)


def page(rule_id: str, text: str, **traits: Any) -> Rule:
    """A rule that judges something other than a change, such as data. This gives it its id, level and page."""
    return Rule(rule_id, inspect.cleandoc(text), **traits)


def only(rule_id: str, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """One rule's share of a comparison that serves several. What could not be decided bears on each of them."""
    return (one for one in outcomes if not isinstance(one, Finding) or one.rule == rule_id)


class Broken(Struct, frozen=True, order=True):
    """A line of the head that no longer works, and the id of the asset that it makes or changes."""

    at: Place
    reader: str
    effect: Effect = "fails"
    evidence: str = ""

    @staticmethod
    def by(use: Fault | Relies) -> "Broken":
        return Broken(use.at, use.reader, use.effect)

    @staticmethod
    def on(edge: Edge, evidence: str = "") -> "Broken":
        return Broken(edge.at, edge.target.asset, edge.effect, evidence)


def label(ref: Ref) -> str:
    return f"`{asset_name(ref.asset)}.{ref.field}`" if ref.field else f"`{asset_name(ref.asset)}`"


def users(graph: Graph, asset_id: str) -> list[Broken]:
    """Each line that names an asset, which breaks if the asset goes."""
    return [Broken(use.at, use.reader) for use in graph.bindings(asset_id)]


def finding(
    change: "Change",
    rule_id: str,
    level: Level,
    message: str,
    advice: str,
    ref: Ref,
    at: Place,
    broken: Collection[Broken] = (),
    *,
    flows: Iterable[Ref] = (),
    was: str = "",
    code: str | None = None,
) -> Finding:
    """With what lies downstream of the `broken` lines and of the fields in `flows`. `code` is the line `at`."""
    downstream, code = affected(change, flows, broken), change.sources.now(at) if code is None else code
    return Finding(
        rule_id,
        level,
        message,
        advice,
        ref.asset,
        at,
        ref.field or None,
        readers(change, broken),
        downstream,
        was,
        code,
    )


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
