"""The difference between two graphs. Only the units whose results differ are ever opened."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TypeVar

from downwind.estate.workspace import Workspace
from downwind.gate.sources import Sources
from downwind.link.graph import Graph
from downwind.link.results import Fault, Gone, Summary, Usage
from downwind.model.assets import Asset, Field, Ref, walk_fields, within
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.place import BlindSpot
from downwind.repo.config import Config
from downwind.repo.layout import Layout
from downwind.sources.contracts.files import contract_paths
from downwind.sources.side import Side

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Change:
    """All that a rule may ask. Rules only read it."""

    workspace: Workspace
    before: Graph
    after: Graph
    sources: Sources
    #: The base's commit. None before the first one.
    base: str | None = None
    #: The head's files and those of the other repositories, in which names are sought.
    sides: Sequence[Side] = ()

    @property
    def repo(self) -> str:
        return self.workspace.repo

    @property
    def config(self) -> Config:
        return self.workspace.config

    @cached_property
    def has_contracts(self) -> bool:
        """Other repositories may bring some."""
        layout, trees = Layout(self.sources.head, self.config, self.repo), (self.sources.head, self.sources.base)
        return bool(self.config.repos) or any(contract_paths(tree, layout, self.workspace.memo) for tree in trees)

    @cached_property
    def old_units(self) -> list[Summary]:
        return _only_in(self.before.summaries, self.after.summaries)

    @cached_property
    def new_units(self) -> list[Summary]:
        return _only_in(self.after.summaries, self.before.summaries)

    @cached_property
    def old(self) -> Usage:
        """What the units that differ did at the base."""
        return _joined(map(self.before.usage, self.old_units))

    @cached_property
    def new(self) -> Usage:
        return _joined(map(self.after.usage, self.new_units))

    @cached_property
    def touched(self) -> set[str]:
        """The assets that a unit that differs defines, reads or writes."""
        return {asset_id for unit in (*self.old_units, *self.new_units) for asset_id in unit.touches}

    @cached_property
    def assets(self) -> list[tuple[Asset, Asset | None]]:
        """Each asset of the base that may differ, with what it has become."""
        ids = sorted({asset_id for unit in (*self.old_units, *self.new_units) for asset_id in unit.shapes})
        pairs = ((self.before.asset(asset_id), self.after.asset(asset_id)) for asset_id in ids)
        return [(old, new) for old, new in pairs if old is not None and old != new]

    def kept_fields(self) -> Iterator[tuple[Ref, Field, Field]]:
        """Each field that is on both sides of an asset that differs."""
        for old, new in self.assets:
            for path, field in walk_fields(old.fields) if new else ():
                if now := self.after.field(Ref(old.id, path)):
                    yield Ref(old.id, path), field, now

    @cached_property
    def new_faults(self) -> list[Fault]:
        """The faults that the base did not have. One that moved with its file is not new."""
        known = {(fault.kind, fault.name, fault.reader) for fault in self.old.faults}
        readers = {fault.reader for fault in self.new.faults}
        moved = {(kind, name) for kind, name, reader in known if reader not in readers and not self.after.asset(reader)}
        # An old migration has run, whatever becomes of the tables that it used. A logged query will run again.
        faults = dict.fromkeys(
            f
            for f in self.new.faults
            if not f.once or f.cascaded or f.at.repo == RUN_TIME or self.sources.changed(f.at)
        )
        return [f for f in faults if (f.kind, f.name, f.reader) not in known and (f.kind, f.name) not in moved]

    def faults(self, *kinds: str) -> list[Fault]:
        return [fault for fault in self.new_faults if fault.kind in kinds]

    @cached_property
    def statements(self) -> dict[Ref, Gone]:
        """The statements of this change that drop or rename something."""
        known = {(gone.ref, gone.now, gone.at.path) for gone in self.old.gone}
        kept = {(gone.ref, gone.now, gone.at.path) for gone in self.new.gone}
        # An old statement that only moves to another file takes nothing away.
        moved = {(ref, now) for ref, now, _ in known - kept if ref.field and not self.before.field(ref)}
        new = (gone for gone in self.new.gone if (gone.ref, gone.now, gone.at.path) not in known)
        return {gone.ref: gone for gone in new if (gone.ref, gone.now) not in moved}

    def had(self, ref: Ref) -> bool:
        """Whether the base defines a field, or a read, a write or a migration shows that it existed."""
        if self.before.field(ref) or (ref in self.statements and self.before.asset(ref.asset)):
            return True
        if any(
            edge.source.field and within(edge.source.field, ref.field) for edge in self.before.edges_from(ref.asset)
        ):
            return True
        faults = (one for usage in self.before.usages(ref.asset) for one in usage.faults)
        was_broken = any(one.kind == "field" and ref in one.refs for one in faults)
        return not was_broken and any(write.ref == ref for write in self.before.writes(ref.asset))

    def newly_blind(self, path: str) -> bool:
        """Whether the change left something in this file unreadable."""
        return any(spot.at.path == path for spot in self.new_blind_spots)

    @cached_property
    def new_blind_spots(self) -> list[BlindSpot]:
        known = {(spot.at.path, spot.reason) for spot in self.before.blind_spots}
        return [spot for spot in self.after.blind_spots if (spot.at.path, spot.reason) not in known]


def derived(analysis: Callable[[Change], T]) -> Callable[[Change], T]:
    """A function of a change that several rules share. Like a cached property, it is worked out once."""
    name = f"{analysis.__module__}.{analysis.__name__}"

    @wraps(analysis)
    def once(change: Change) -> T:
        known: dict[str, T] = vars(change)
        if name not in known:
            known[name] = analysis(change)
        return known[name]

    return once


def _only_in(these: Iterable[Summary], those: Iterable[Summary]) -> list[Summary]:
    others = {(summary.assets_key, summary.usage_key) for summary in those}
    return [summary for summary in these if (summary.assets_key, summary.usage_key) not in others]


def _joined(usages: Iterable[Usage]) -> Usage:
    total = Usage()
    for usage in usages:
        total.extend(usage)
    return total
