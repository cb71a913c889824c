"""A graph with what questions about meaning need: its semantic layers, and the statements behind its edges."""

from functools import cache, cached_property

from downwind.graph.graph import Graph
from downwind.graph.link import Linker, Summary
from downwind.graph.semantic.layer import Layer
from downwind.graph.statements import Resolved


class SemanticGraph(Graph):
    layers: list[Layer]

    def with_layers(self, layers: list[Layer], linker: Linker) -> "SemanticGraph":
        self.layers = layers
        self._units = linker.units
        self._resolved = cache(linker.statements)
        return self

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {id(summary): index for index, summary in enumerate(self.summaries)}

    def statements(self, asset_id: str) -> list[Resolved]:
        """Those that make or change an asset, in order. It needs the cache, as their units are linked again."""
        units = (unit for unit in self.touching(asset_id) if asset_id in unit.shapes or self._binds(unit, asset_id))
        return [one for unit in units for one in self._resolved(self._positions[id(unit)]) if one.reader == asset_id]

    def _binds(self, unit: Summary, reader: str) -> bool:
        return any(binding.reader == reader for binding in self.usage(unit).bindings)

    def unit_keys(self) -> dict[str, Summary]:
        """Each unit by a key that covers its own source, though not what it reads."""
        return {unit.key: summary for unit, summary in zip(self._units, self.summaries, strict=True)}
