"""A graph that knows which of its units are run-time evidence, and when each was seen."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from downwind.graph.catalog import Asker
from downwind.graph.graph import Graph
from downwind.graph.link import Summary
from downwind.graph.results import Parts, Usage
from downwind.graph.targets import in_another_target
from downwind.model.evidence import Sighting
from downwind.model.memo import encode


class ObservedGraph(Graph):
    #: By the path of its place.
    seen: Mapping[str, Sighting]

    def with_evidence(self, seen: Mapping[str, Sighting]) -> "ObservedGraph":
        self.seen = seen
        return self

    @property
    def observed(self) -> range:
        return range(*self._linkage.observed)

    def meant(self, name: Parts) -> str | None:
        """The id of the one asset that a table's name would mean in SQL from outside."""
        catalog = self._linker().catalog
        other = in_another_target(catalog, name)
        groups = catalog.candidates(other.parts if other else name, Asker("", ""))
        ids = {claim.id for claim in groups[0]} if groups else set()
        return ids.pop() if len(ids) == 1 else None

    def without(self, units: Collection[int]) -> "ObservedGraph":
        """As if these units had yielded nothing."""
        empty = Summary({}, (), self.memo.store(encode([])), self.memo.store(encode(Usage())), 0, ())
        kept = [empty if index in units else summary for index, summary in enumerate(self.summaries)]
        graph = ObservedGraph(
            replace(self._linkage, summaries=kept),
            self.memo,
            self.owners_at,
            self.cited,
            self.source_line,
            self._linker,
        )
        return graph.with_evidence(self.seen)
