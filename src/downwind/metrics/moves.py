"""How a metric differs between two graphs."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from downwind.link.graph import Graph
from downwind.link.layer import METRIC_KIND, SEMANTIC_KIND, VALUE
from downwind.metrics import terms as t
from downwind.metrics.compare import Difference, differing, in_words
from downwind.metrics.drift import Drift, Exact, drifts
from downwind.metrics.expand import Expander
from downwind.metrics.terms import Term
from downwind.metrics.totals import table_name, total_of
from downwind.metrics.wording import contrasted, said
from downwind.model.assets import Ref
from downwind.sources.semantic.formula import TIMED


class Move(Struct, frozen=True):
    was: str
    now: str
    #: Each in words that follow "it".
    differences: tuple[str, ...]


class Sides:
    def __init__(self, before: Graph, after: Graph, renamed: Callable[[Ref], Ref]) -> None:
        #: Down to the sources, and only down to the tables that the layer names.
        self.deep = Expander(before, renamed=renamed), Expander(after)
        self._exact = Expander(before, renamed=renamed, evaluation=Exact), Expander(after, evaluation=Exact)
        self.near = _within_layer(before), _within_layer(after)

    def redefined(self, metric_id: str) -> Move | None:
        """How its definition changed, unless it still computes the same from the same sources."""
        old, new = (_value(side, metric_id) for side in self.near)
        if old.key == new.key or self.is_same(metric_id):
            return None
        return Move(
            said(old, spelt=True), said(new, spelt=True), tuple(map(_worded, dict.fromkeys(_between(old, new))))
        )

    def drifted(self, metric_id: str) -> list[tuple[Drift, bool]]:
        """Each drift that has come, or with False gone, while the formula stayed the same. Sure ones are first."""
        old, new = (drifts(_value(side, metric_id)) for side in self._exact)
        found = [
            (one, side is new)
            for side, other in ((new, old), (old, new))
            for key, one in side.items()
            if key not in other and all(one.what != it.what for it in other.values())
        ]
        return sorted(found, key=lambda one: not one[0].is_sure) if found and self.is_same(metric_id) else []

    def is_same(self, metric_id: str) -> bool:
        return len({_value(side, metric_id).key for side in self.deep}) == 1


def _within_layer(graph: Graph) -> Expander:
    return Expander(
        graph, lambda one: (asset := graph.asset(one)) is not None and asset.kind in (METRIC_KIND, SEMANTIC_KIND)
    )


def _value(side: Expander, metric_id: str) -> Term:
    return side.relation(metric_id).get(VALUE) or t.NULL


def _worded(difference: Difference) -> str:
    if difference.metric and difference.rival:
        return f"has `{difference.rival}` where it had `{difference.metric}`"
    return in_words(difference).replace("lacks", "drops").replace("does not join", "no longer joins")


def _between(old: Term, new: Term) -> Iterator[Difference]:
    one, other = total_of(old), total_of(new)
    if old.key == new.key:
        return
    if one and other and one.function == other.function:
        if one.tables[:1] != other.tables[:1]:
            names = [" and ".join(map(table_name, side.tables)) for side in (one, other)]
            yield Difference(names[0], names[1])
            return
        if one.value.key != other.value.key:
            yield Difference(*contrasted(one.value, other.value), "value")
        missing = [test for test in one.tests if not t.same(test, *other.tests)]
        yield from differing(
            missing, [test for test in other.tests if not t.same(test, *one.tests)], one.tables, other.tables
        )
    elif old.op.startswith("of ") and new.op.startswith("of ") and old.total and new.total:
        yield from _between(old.args[0], new.args[0])
    elif old.op == new.op and len(old.args) == len(new.args) and old.total and new.total:
        changed = [[arg for arg in a.args if not t.same(arg, *b.args)] for a, b in ((old, new), (new, old))]
        pairs = list(zip(*changed, strict=True)) if len(changed[0]) == len(changed[1]) else []
        for was, now in pairs or [(old, new)]:
            is_time = old.op == TIMED and was is old.args[1]
            texts = [f"by {text}" if is_time else text for text in contrasted(was, now)]
            yield from _between(was, now) if pairs and not is_time else [Difference(texts[0], texts[1])]
    else:
        yield Difference(*contrasted(old, new), "value")
