"""A graph that knows which of its units are run-time evidence, and when each was seen."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from downwind.link.catalog import Asker
from downwind.link.cataloged import Tables, with_columns
from downwind.link.graph import Graph
from downwind.link.results import Parts, Summary, Usage
from downwind.link.targets import in_another_target
from downwind.model.assets import Asset
from downwind.model.formats.evidence import Sighting
from downwind.model.memo import encode


class ObservedGraph(Graph):
    #: By the path of its place.
    seen: Mapping[str, Sighting]
    cataloged = Tables(())

    def with_catalogs(self, tables: Tables) -> "ObservedGraph":
        """Not for a check, where a table whose DDL was deleted must not seem to have its columns still."""
        self.cataloged = tables
        self._assets.clear()
        self._fields.clear()
        return self

    def _definition(self, asset_id: str) -> Asset | None:
        asset = super()._definition(asset_id)
        is_unknown = asset and asset.kind == "table" and not (asset.defined or asset.aliases)
        found = self.cataloged.only(asset.name) if asset and is_unknown else None
        return with_columns(asset, found[0].dialect, found[1]) if asset and found else asset

    def with_evidence(self, seen: Mapping[str, Sighting]) -> "ObservedGraph":
        self.seen = seen
        return self

    @property
    def observed(self) -> range:
        return range(*self._linkage.observed)

    def meant(self, name: Parts) -> str | None:
        """The id of the one asset that a table's name would mean in SQL from outside."""
        linker = self._linker()
        other = in_another_target(linker, name)
        groups = linker.catalog.candidates(other.parts if other else name, Asker("", ""))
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
