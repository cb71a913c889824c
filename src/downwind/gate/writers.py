"""Which keys a writer sent at the base and sends no more. Each writer is judged by itself."""

from collections import Counter

from msgspec import Struct

from downwind.gate.change import Change
from downwind.link.results import Write
from downwind.model.assets import Ref, asset_name
from downwind.model.place import BlindSpot


class Unsent(Struct):
    write: Write
    #: The key that took its place.
    successor: Write | None
    #: The types of event that lost it. The empty one stands for all.
    events: set[str]


class Writers:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.unsent: dict[Ref, Unsent] = {}
        self.blind_spots: list[BlindSpot] = []
        old, new = _by_writer(change.old.writes), _by_writer(change.new.writes)
        # Writers that only one side has may be the same ones, moved.
        for asset, writer in sorted(old.keys() ^ new.keys()):
            side = old if (asset, writer) in old else new
            side.setdefault((asset, ""), []).extend(side.pop((asset, writer)))
        for key in sorted(old):
            if key in new:
                self._compare(old[key], new[key])
            else:
                self._orphaned(old[key])

    def _note(self, write: Write, successor: Write | None) -> None:
        self.unsent.setdefault(write.ref, Unsent(write, successor, set())).events.add(write.event)

    def _compare(self, old: list[Write], new: list[Write]) -> None:
        then, now = Counter(write.ref for write in old), Counter(write.ref for write in new)
        built_then, built_now = (Counter(write.ref for write in side if write.built) for side in (old, new))
        open_then, open_now = (Counter(write.ref for write in side if write.open) for side in (old, new))
        for write in old:
            ref, parent = write.ref, write.ref.parent
            declared = self.change.after.field(ref)
            if not ref.field or not built_then[parent] or (declared and declared.origin == "code"):
                continue
            # Each statement that is gone takes one write with it, and that is no change to what the others send.
            if now[ref] >= then[ref] or (now[ref] and then[ref] - now[ref] <= built_then[parent] - built_now[parent]):
                continue
            place, replaced = self.change.sources.follow(write.at)
            still_here = any((one.ref, one.at, one.event) == (ref, place, write.event) for one in new)
            if still_here and any(one.ref == ref and (one.at, one.event) != (write.at, write.event) for one in old):
                continue  # it is another statement that dropped the key
            added = [one for one in new if one.ref.field and one.ref.parent == parent and now[one.ref] > then[one.ref]]
            alike = [one for one in added if write.logic and one.logic == write.logic]
            successor = next(iter(alike or [one for one in added if replaced and one.at == place]), None)
            if built_now[parent] and (successor or open_now[parent] <= open_then[parent]):
                self._note(write, successor)
                continue
            reason = (
                f"not all the keys that this writes to `{parent.field or asset_name(ref.asset)}` can be seen any more"
            )
            self.blind_spots += [
                BlindSpot(one.at, reason, "dynamic") for one in new if one.ref == parent and (one.open or not one.built)
            ]

    def _orphaned(self, old: list[Write]) -> None:
        """A topic's producer is gone, and the others never sent some of its keys. A table keeps its old rows."""
        asset = self.change.after.asset(old[0].ref.asset)
        if asset is None or asset.kind != "topic" or self.change.newly_blind(old[0].at.path):
            return
        left = self.change.after.writes(asset.id)
        sent = {one.ref for one in left}
        seen_whole = {one.ref for one in left if one.built} - {one.ref for one in left if one.open or not one.built}
        for write in old:
            if write.ref not in sent and write.ref.parent in seen_whole:
                self._note(write, None)


def _by_writer(writes: list[Write]) -> dict[tuple[str, str], list[Write]]:
    found: dict[tuple[str, str], list[Write]] = {}
    for write in writes:
        found.setdefault((write.ref.asset, write.writer), []).append(write)
    return found
