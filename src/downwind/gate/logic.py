"""Values that keep their name and type, and change their meaning."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from downwind.gate.change import Change, derived
from downwind.gate.removals import removals
from downwind.gate.rule import finding, label
from downwind.gate.successors import origins, succeeds
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Write
from downwind.model.assets import LOST, Asset, Logic, Ref
from downwind.model.findings import Finding
from downwind.model.place import Place
from downwind.sql.resolve.values import UNORDERED

# More changed fields than this in one asset have one cause, such as a new source or a new branch of a UNION.
_MOST_FIELDS = 3
_ADVICE = "If the meaning is new, give it a new name. If not, tell the owners downstream that their numbers may move."


@derived
def logic_changes(change: Change) -> list[Finding]:
    """As the graph shows them, whatever contracts make of them."""
    return list(_changes(change))


def _changes(change: Change) -> Iterator[Finding]:
    fields: dict[str, dict[Ref, tuple[Place, Place]]] = {}
    said = removals(change).drained if any(removal.broken for removal in removals(change)) else set()
    for ref, old, new in change.kept_fields():
        is_leaf = not (old.fields and new.fields)
        if is_leaf and said.isdisjoint((ref, Ref(ref.asset))) and not _same(change, old.logic, new.logic):
            fields.setdefault(ref.asset, {})[ref] = old.at, new.at
    for old_write, new_write in _rewritten(change):
        fields.setdefault(new_write.ref.asset, {}).setdefault(new_write.ref, (old_write.at, new_write.at))
    more = Counter(ref for ref, _ in change.new.rescaled) - Counter(ref for ref, _ in change.old.rescaled)
    for ref, at in dict(change.new.rescaled).items():
        if more[ref] and change.before.field(ref) and change.after.field(ref):
            yield _finding(change, ref, f"{label(ref)} keeps its name, but its values are rescaled", None, at, [ref])
    filtered = {
        old.id for old, new in change.assets if new and Ref(old.id) not in said and _rows_differ(change, old, new)
    }
    for asset_id in sorted(fields.keys() | filtered):
        asset, then = change.after.asset(asset_id), change.before.asset(asset_id)
        if asset is None or then is None or asset.unread or then.unread or asset.kind == "query":
            continue
        if asset.built and _gaps(change.before, then) != _gaps(change.after, asset):
            continue
        own = fields.get(asset_id, {})
        if len(own) > _MOST_FIELDS:
            names = ", ".join(f"`{ref.field}`" for ref in list(own)[:_MOST_FIELDS])
            message = f"{len(own)} fields of {label(Ref(asset_id))} are computed differently: {names} and more"
            yield _finding(change, Ref(asset_id), message, None, _edited_line(change, asset), own)
            continue
        for ref, (was_at, at) in own.items():
            yield _finding(change, ref, f"{label(ref)} keeps its name but is computed differently", was_at, at, [ref])
        if asset_id in filtered:
            message = f"{label(Ref(asset_id))} has other rows: a filter, join or grouping changed"
            yield _finding(change, Ref(asset_id), message, None, _edited_line(change, asset), [Ref(asset_id)])


def _gaps(graph: Graph, asset: Asset) -> set[str]:
    """What could not be rendered of a model. Where the sides differ in that, their SQL cannot be compared."""
    units = (unit for unit in graph.touching(asset.id) if asset.id in unit.shapes)
    return {spot.reason for unit in units for spot in unit.blind_spots}


def _finding(change: Change, ref: Ref, message: str, was_at: Place | None, at: Place, starts: Iterable[Ref]) -> Finding:
    sources = change.sources
    if was_at and not sources.is_new(at):  # the edit is in an earlier step of the statement
        lines = [edge.at for edge in change.after.edges_to(ref.asset) if edge.target == ref and sources.is_new(edge.at)]
        was_at, at = (None, min(lines)) if lines else (was_at, at)
    was = sources.then(was_at) if was_at else sources.replaced_by(at)
    return finding(change, "logic-changed", "warning", message, _ADVICE, ref, at, flows=starts, was=was)


def _edited_line(change: Change, asset: Asset) -> Place:
    edges = sorted(change.after.edges_to(asset.id), key=lambda edge: (bool(edge.target.field), edge.at))
    return next((edge.at for edge in edges if change.sources.is_new(edge.at)), None) or change.sources.first_edit(
        asset.at
    )


def _rewritten(change: Change) -> Iterator[tuple[Write, Write]]:
    """Writes of one script to one field that are computed from other fields than they were."""
    then: dict[tuple[str, Ref], list[Write]] = {}
    now: dict[tuple[str, Ref], list[Write]] = {}
    for writes, index in ((change.old.writes, then), (change.new.writes, now)):
        for write in writes:
            if write.logic and write.logic.inputs and not write.built:
                index.setdefault((write.writer, write.ref), []).append(write)
    shifted = {pairing.reader for pairing in change.new.pairings if not change.sources.changed(pairing.at)}
    for key in sorted(key for key in then.keys() & now.keys() if key[1].asset not in shifted):
        gone = [old for old in then[key] if not any(_same(change, old.logic, new.logic) for new in now[key])]
        come = [new for new in now[key] if not any(_same(change, old.logic, new.logic) for old in then[key])]
        if gone and come:
            yield gone[0], come[0]


def _rows_differ(change: Change, old: Asset, new: Asset) -> bool:
    if (old.filters, old.joins) == (new.filters, new.joins) or LOST in (*new.filters, *new.joins, *old.filters):
        return False
    # A condition may have moved into a model that this one now reads, or out of one that it read.
    then, now = _read_by(change.before, old), _read_by(change.after, new)
    left = [asset for asset_id, asset in then.items() if asset_id not in now]
    joined = [asset for asset_id, asset in now.items() if asset_id not in then]

    def unmatched(kind: str) -> tuple[bool, bool]:
        old_ones: Sequence[Logic] = getattr(old, kind)
        new_ones: Sequence[Logic] = getattr(new, kind)
        all_old = [*old_ones, *(logic for asset in left for logic in getattr(asset, kind))]
        all_new = [*new_ones, *(logic for asset in joined for logic in getattr(asset, kind))]
        gone = any(not any(_same(change, one, other) for other in all_new) for one in old_ones if one not in new_ones)
        return gone, any(
            not any(_same(change, other, one) for other in all_old) for one in new_ones if one not in old_ones
        )

    # A left join that only comes or goes brings columns, and keeps the rows.
    return any(unmatched("filters")) or all(unmatched("joins"))


def _read_by(graph: Graph, asset: Asset) -> dict[str, Asset]:
    sources = {edge.source.asset for edge in graph.edges_to(asset.id)}
    return {source: found for source in sources if (found := graph.asset(source))}


def _same(change: Change, old: Logic | None, new: Logic | None, depth: int = 0) -> bool:
    if old == new or old is None or new is None or LOST in (old, new):
        return True
    if depth > 40:
        return False
    if (old, new) != (plain := (_unguarded(change, old), _unguarded(change, new))):
        return _same(change, *plain, depth + 1)
    if old.form == new.form and len(old.inputs) == len(new.inputs):
        if all(_same_input(change, a, b, depth) for a, b in zip(old.inputs, new.inputs, strict=True)):
            return True
        unordered = old.form.startswith(UNORDERED)
        return unordered and all(any(_same_input(change, a, b, depth) for b in new.inputs) for a in old.inputs)
    # The computation may have moved to the model before this one, or from it.
    if not new.form and (behind := _behind(change.after, new.inputs[0])):
        return _same(change, old, behind, depth + 1)
    return (
        not old.form
        and (behind := _behind(change.before, old.inputs[0])) is not None
        and _same(change, behind, new, depth + 1)
    )


def _unguarded(change: Change, logic: Logic) -> Logic:
    """`coalesce(new, old)` is the new field, if that has taken the old one's place."""
    if logic.unguarded is None:
        return logic
    kept = logic.unguarded.inputs
    dropped = (old for old in logic.inputs if old not in kept)
    return logic.unguarded if all(any(_is_heir(change, old, new) for new in kept) for old in dropped) else logic


def _is_heir(change: Change, old: Ref, new: Ref) -> bool:
    renamed = removals(change).renamed
    if old.parent != new.parent:
        return renamed(old) == new
    is_renamed = any(renamed(one).leaf == new.leaf for one in origins(change.before, old))
    return is_renamed or any(succeeds(graph, old, new) for graph in (change.after, change.before))


def _same_input(change: Change, old: Ref, new: Ref, depth: int) -> bool:
    if old == new or _is_heir(change, old, new):
        return True
    if old.asset != new.asset and old.field == new.field:
        was = change.after.asset(old.asset)
        if (was is None or not was.defined) and not change.before.asset(new.asset):  # its asset was renamed
            return True
    then, now = _behind(change.before, old), _behind(change.after, new)
    if now and not now.form and _same(change, Logic("", (old,)), now, depth + 1):
        return True
    if then and not then.form and (now is None or now.form):
        return _same(change, then, Logic("", (new,)), depth + 1)
    return bool(then and now and LOST not in (then, now) and then.form and _same(change, then, now, depth + 1))


def _behind(graph: Graph, ref: Ref) -> Logic | None:
    """How a field is computed, also where a star or a copied object brings it unseen."""
    if field := graph.field(ref):
        return field.logic
    copies = [hop.ref for hop in walks.steps_up(graph, ref) if hop.edge.copies]
    return Logic("", (copies[0],)) if len(copies) == 1 else None
