"""Picks the blind spots that could hide what a change did."""

from downwind.gate.change import Change
from downwind.gate.sides import unread_at_base
from downwind.model.assets import walk_fields
from downwind.model.place import BlindSpot
from downwind.sources.code.languages import front_end_for
from downwind.sources.code.words import bare


def near_spots(change: Change, undecided: list[BlindSpot], *, whole_files: bool) -> list[BlindSpot]:
    """Those that are new or over an edit, or that may hide a use of a field that went or changed its type.

    `undecided` are the rules' own. With `whole_files`, an edit anywhere in its file is enough.
    """
    after, sources = change.after, change.sources
    near = {*undecided, *change.new_blind_spots, *after.notices(sources.changed), *unread_at_base(change)}
    for spot in after.blind_spots:
        if sources.changed(spot.at) and (whole_files or sources.edits_between(spot.at, *spot.lines)):
            near.add(spot)
    for asset_id, names in _reshaped(change).items():
        readers = (unit for unit in after.touching(asset_id) if asset_id not in unit.shapes)
        in_readers = {(spot.at, spot.reason) for unit in readers for spot in unit.blind_spots}
        hiding = (one for one in after.blind_spots if one.may_hide(asset_id) or (one.at, one.reason) in in_readers)
        near.update(spot for spot in hiding if _may_name(change, spot, names, asset_id))
    return sorted(near)


def _reshaped(change: Change) -> dict[str, set[str]]:
    """By asset, the fields that went or changed their type. The keys of a message are those that are sent."""
    found: dict[str, set[str]] = {}
    for old, new in change.assets:
        now = dict(walk_fields(new.fields)) if new else {}
        for path, field in walk_fields(old.fields):
            if path not in now or now[path].type != field.type:
                found.setdefault(old.id, set()).add(field.name)
    sent = {(write.ref, write.type) for write in change.new.writes}
    for write in change.old.writes:
        if write.ref.field and (write.ref, write.type) not in sent and not change.after.field(write.ref):
            found.setdefault(write.ref.asset, set()).add(write.ref.leaf)
    return found


def _may_name(change: Change, spot: BlindSpot, names: set[str], asset_id: str) -> bool:
    """Code names only the columns that its file spells, but it may hand a message on whole."""
    asset = change.after.asset(asset_id)
    if spot.at.foreign or (asset and asset.kind == "topic") or not front_end_for(spot.at.path):
        return True
    if spot.cause == "unread" and spot.may_hide(asset_id):  # such as an annotation, which may imply a column
        return True
    text = bare("".join(change.sources.head.lines(spot.at.path)))
    return any(bare(name) in text for name in names)
