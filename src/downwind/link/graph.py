"""The linked graph. Each unit's part is decoded only when a question reaches it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.layer import Layer
from downwind.link.linker import Linker
from downwind.link.plan import Notes
from downwind.link.results import MISSING, Binding, Fault, Summary, Usage, Write
from downwind.link.statements import Resolved
from downwind.model.assets import Asset, Edge, Field, Ref, walk_fields
from downwind.model.memo import Memo, digest
from downwind.model.place import BlindSpot, Place, merged

T = TypeVar("T")


class Linkage(Struct, array_like=True):
    """All that linking one side yields."""

    #: Each unit's result, and its key.
    summaries: list[Summary]
    keys: list[str]
    notes: Notes
    #: The semantic layers that define its metrics.
    layers: list[Layer]
    #: The units that are run-time evidence.
    observed: tuple[int, int]


class Graph:
    def __init__(
        self,
        linkage: Linkage,
        memo: Memo,
        owners_at: Callable[[Place], tuple[str, ...]],
        cited: Callable[[Place], str],
        source_line: Callable[[Place], str],
        linker: Callable[[], Linker],
    ) -> None:
        """`linker` may have to plan the side again, so it is only called for a question that needs it."""
        self.summaries, self.layers = linkage.summaries, linkage.layers
        self.owners_at = owners_at
        #: A line of any repository as it may be shown, and as it is written. The second is only for judging.
        self.cited, self.source_line = cited, source_line
        self._linkage, self._notes, self._linker = linkage, linkage.notes, linker
        self._resolved = cache(lambda index: linker().statements(index))
        self.skipped, self.unread = self._notes.skipped, self._notes.unread
        self.joins = self._notes.joins
        self.memo = memo
        self._loaded_assets: dict[str, dict[str, Asset]] = {}
        self._loaded_usages: dict[str, Usage] = {}
        self._assets: dict[str, Asset | None] = {}
        self._fields: dict[str, dict[str, Field]] = {}
        self._from: dict[str, list[Edge]] = {}
        self._to: dict[str, list[Edge]] = {}
        self._near: dict[tuple[str, bool], dict[str, list[Edge]]] = {}

    @cached_property
    def blind_spots(self) -> list[BlindSpot]:
        return merged(
            {
                *self._notes.blind_spots,
                *self._notes.warnings,
                *(spot for one in self.summaries for spot in one.blind_spots),
            }
        )

    def notices(self, changed: Callable[[Place], bool]) -> list[BlindSpot]:
        """The blind spots that bear on a change although no unit has them."""
        edited = ((name, at) for name, files in self.unread.items() for at in files if changed(at))
        unread = (BlindSpot(at, f"{name} is not read, so this change is unchecked") for name, at in edited)
        return [*self._notes.warnings, *(spot for spot in self._notes.dormant if changed(spot.at)), *unread]

    @cached_property
    def _touching(self) -> dict[str, list[Summary]]:
        index: dict[str, list[Summary]] = {}
        for summary in self.summaries:
            for asset_id in summary.touches:
                index.setdefault(asset_id, []).append(summary)
        return index

    def touching(self, asset_id: str) -> list[Summary]:
        """The units that define, read or write an asset."""
        return self._touching.get(asset_id, [])

    def state(self, asset_id: str) -> list[tuple[str, str]]:
        """For a cache key. It changes with anything that defines, reads or writes an asset."""
        return [(one.assets_key, one.usage_key) for one in self.touching(asset_id)]

    @cached_property
    def version(self) -> str:
        """For a cache key. It changes with the result of any unit."""
        return digest([(one.assets_key, one.usage_key) for one in self.summaries])

    def _loaded(self, key: str, kind: type[T]) -> T:
        return self.memo.held(key, partial(self.memo.load, key, kind))

    def usage(self, summary: Summary) -> Usage:
        if summary.usage_key not in self._loaded_usages:
            self._loaded_usages[summary.usage_key] = self._loaded(summary.usage_key, Usage)
        return self._loaded_usages[summary.usage_key]

    def usages(self, asset_id: str) -> Iterator[Usage]:
        return map(self.usage, self.touching(asset_id))

    def writes(self, asset_id: str) -> list[Write]:
        return [write for usage in self.usages(asset_id) for write in usage.writes if write.ref.asset == asset_id]

    def bindings(self, asset_id: str) -> list[Binding]:
        """Each use of a name that means this asset."""
        return [use for usage in self.usages(asset_id) for use in usage.bindings if use.asset == asset_id]

    def defined_by(self, summary: Summary) -> dict[str, Asset]:
        if summary.assets_key not in self._loaded_assets:
            assets = self._loaded(summary.assets_key, list[Asset])
            self._loaded_assets[summary.assets_key] = {asset.id: asset for asset in assets}
        return self._loaded_assets[summary.assets_key]

    def asset(self, asset_id: str) -> Asset | None:
        """The asset of this id, with its owners. One that is used but defined nowhere is open."""
        if asset_id not in self._assets:
            asset = self._definition(asset_id)
            # Whoever owns the YAML that declares a dashboard is not thereby its owner.
            if asset and (asset.defined or asset.aliases) and (asset.kind in ("table", "view") or not asset.owners):
                asset = replace(asset, owners=tuple(dict.fromkeys((*asset.owners, *self.owners_at(asset.at)))))
            self._assets[asset_id] = asset
        return self._assets[asset_id]

    def _definition(self, asset_id: str) -> Asset | None:
        found = [self.defined_by(one)[asset_id] for one in self.touching(asset_id) if asset_id in one.shapes]
        present = sorted((asset for asset in found if asset.kind != MISSING), key=lambda asset: not asset.defined)
        if present and present[0].defined:
            owners = tuple(owner for asset in present for owner in asset.owners)
            present = [replace(asset, owners=owners) for asset in present if asset.defined]
        if present:
            # Two files may define one name. It has every field that either gives it.
            fields = {field.name: field for asset in reversed(present) for field in asset.fields}
            names = dict.fromkeys(field.name for asset in present for field in asset.fields)
            return replace(present[0], fields=tuple(fields[name] for name in names)) if present[1:] else present[0]
        places = [] if found else [use.at for use in self.bindings(asset_id)]
        return Asset(asset_id, "table", min(places), open=True, defined=False) if places else None

    def field(self, ref: Ref) -> Field | None:
        if ref.asset not in self._fields:
            asset = self.asset(ref.asset)
            self._fields[ref.asset] = dict(walk_fields(asset.fields)) if asset else {}
        return self._fields[ref.asset].get(ref.field)

    def edges_from(self, asset_id: str) -> list[Edge]:
        if asset_id not in self._from:
            self._from[asset_id] = [
                e for usage in self.usages(asset_id) for e in usage.edges if e.source.asset == asset_id
            ]
        return self._from[asset_id]

    def edges_near(self, ref: Ref, *, leaving: bool) -> list[Edge]:
        """Those that could bear on a field, so that a wide table is not searched once for each of its columns."""
        edges = self.edges_from(ref.asset) if leaving else self.edges_to(ref.asset)
        if not ref.field:
            return edges
        if (ref.asset, leaving) not in self._near:
            index = self._near[ref.asset, leaving] = {}
            for edge in edges:
                index.setdefault((edge.source if leaving else edge.target).field.partition(".")[0], []).append(edge)
        index = self._near[ref.asset, leaving]
        return [*index.get(ref.field.partition(".")[0], ()), *index.get("", ())]

    def edges_to(self, asset_id: str) -> list[Edge]:
        if asset_id not in self._to:
            self._to[asset_id] = [
                e for usage in self.usages(asset_id) for e in usage.edges if e.target.asset == asset_id
            ]
        return self._to[asset_id]

    @cached_property
    def asset_ids(self) -> list[str]:
        return sorted(self._touching)

    def assets(self) -> list[Asset]:
        return [asset for asset_id in self.asset_ids if (asset := self.asset(asset_id))]

    def edges(self) -> list[Edge]:
        return [edge for summary in self.summaries for edge in self.usage(summary).edges]

    def faults(self) -> list[Fault]:
        """The uses that do not hold as things stand."""
        found = {fault for one in self.summaries if one.faults for fault in self.usage(one).faults if fault.counts}
        return sorted(found, key=lambda fault: (fault.at, fault.name, fault.kind, fault.refs))

    def blind_spots_around(self, asset_ids: Iterable[str]) -> list[BlindSpot]:
        """Those in what defines or uses any of these assets."""
        return sorted({spot for asset_id in asset_ids for one in self.touching(asset_id) for spot in one.blind_spots})

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {id(summary): index for index, summary in enumerate(self.summaries)}

    def statements(self, asset_id: str) -> list[Resolved]:
        """Those that make or change an asset, in order. It needs the cache, as their units are linked again."""
        units = (
            unit
            for unit in self.touching(asset_id)
            if asset_id in unit.shapes or any(use.reader == asset_id for use in self.usage(unit).bindings)
        )
        return [one for unit in units for one in self._resolved(self._positions[id(unit)]) if one.reader == asset_id]

    def unit_keys(self) -> dict[str, Summary]:
        """Each unit by a key that covers its own source, though not what it reads."""
        return dict(zip(self._linkage.keys, self.summaries, strict=True))

    def load(self) -> None:
        """Decode every part, so that the graph no longer needs its cache."""
        for summary in self.summaries:
            self.usage(summary)
            self.defined_by(summary)
