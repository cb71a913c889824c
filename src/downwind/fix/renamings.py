"""What a name that a change takes away has become, if that is sure."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from downwind.fix.edits import Unsure
from downwind.fix.spelling import RESERVED_IN_SQL, Renaming, heir_among
from downwind.gate.change import Change
from downwind.gate.losses import Loss
from downwind.gate.successors import announced, is_sent, writes
from downwind.link.graph import Graph
from downwind.model.assets import LOST, Field, Logic, Ref
from downwind.model.place import Place
from downwind.names.mentions import TOKEN
from downwind.sources.code.words import bare, unwrapped


def renaming_of(change: Change, loss: Loss) -> Renaming:
    sought, (old, new) = loss.sought, loss.names
    ref = sought.ref
    if sought.kind == "attribute":
        if not new:
            raise Unsure(f"nothing takes the place of `{old}`")
        return Renaming(ref, "", _attributes(change, loss, [new]) | {old: new})
    if new:
        _require_alike(change, ref, ref.parent.child(new))
    elif not (new := announced(change.before, ref)):
        raise Unsure(f"nothing takes the place of `{old}`")
    heir = change.after.field(ref.parent.child(new))
    places = [heir.altered_at or heir.at, heir.at] if heir else []
    written, quoted = as_written(change.after, places, old, new)
    return Renaming(ref, written, _attributes(change, loss, [*sought.successors, new]), quoted)


def as_written(graph: Graph, places: Iterable[Place], old: str, new: str) -> tuple[str, str]:
    """The graph folds the case of a name. This is its case where it is defined, and its quotes if SQL needs them."""
    lines = " ".join(map(graph.source_line, places))
    found = re.search(rf"""(["`\[]?)(?<!\w)({re.escape(new)})(?!\w)(["`\]]?)""", lines, re.I)
    written = found[2] if found and new.islower() and not found[2].isupper() else new
    if new.lower() in RESERVED_IN_SQL or not new.isidentifier() or (old.islower() and not new.islower()):
        return written, found[0] if found and found[1] and found[3] else f'"{new}"'
    return written, ""


def _require_alike(change: Change, ref: Ref, heir: Ref) -> None:
    """The gate takes a field for renamed if another stands on its line. Readers may move only to the same values."""
    then, now = _made(change.before, ref), _made(change.after, heir)
    kinds = [{one.type.family for one in side if one.type.known} for side in (then, now)]
    if all(kinds) and kinds[0].isdisjoint(kinds[1]):
        raise Unsure(f"`{heir.leaf}` has another type than `{ref.leaf}` had")
    logics = [{_gist(one.logic, ref, heir) for one in side if one.logic and one.logic != LOST} for side in (then, now)]
    if all(logics) and logics[0].isdisjoint(logics[1]) and not _follows(change, then, now):
        raise Unsure(f"`{heir.leaf}` is not computed as `{ref.leaf}` was, so it may mean something else")


def _made(graph: Graph, ref: Ref) -> list[Field]:
    """Its definition, or where it has none, what each writer sends."""
    if (field := graph.field(ref)) and field.origin == "code" and not is_sent(graph, ref):
        return [field]
    return [Field(ref.leaf, one.at, one.type, logic=one.logic) for one in writes(graph, ref)]


def _gist(logic: Logic, old: Ref, new: Ref) -> str:
    """What it is computed from may be renamed with it."""
    return (
        bare(f"{logic.form} {[one.field for one in logic.inputs]}")
        .replace(bare(new.leaf), "")
        .replace(bare(old.leaf), "")
    )


def _follows(change: Change, then: list[Field], now: list[Field]) -> bool:
    """Whether only inputs differ, and the change has renamed those."""
    pairs = ((a.logic, b.logic) for a in then for b in now if a.logic and b.logic and a.logic.form == b.logic.form)
    return any(
        all(
            x == y or (x.asset == y.asset and not change.after.field(x) and not change.before.field(y))
            for x, y in zip(a.inputs, b.inputs, strict=False)
        )
        for a, b in pairs
    )


def _attributes(change: Change, loss: Loss, successors: list[str]) -> dict[str, str]:
    """Each attribute that is gone, with the word that the change wrote in its place, or else one that it declares."""
    sought, stems = loss.sought, set(map(bare, successors))
    swaps = {
        old: new
        for path, then, now in change.sources.rewrites()
        if path in sought.homes
        for old, new in _swaps(then, now)
        if not stems.isdisjoint((bare(new), bare(unwrapped(new))))
    }
    head = change.sources.head
    declared = {word for path in sought.homes if path in head for word in TOKEN.findall(head.text(path))}
    mapped = {one.attribute for usage in change.after.usages(sought.ref.asset) for one in usage.mapped}
    found = {}
    for word in sought.attributes:
        own = swaps.get(word, "")
        # A column's name may be swapped on the very line that declares an attribute of the same name.
        found[word] = (
            own
            if own in mapped
            else heir_among(word, successors, mapped) or own or heir_among(word, successors, declared)
        )
    return found


def _swaps(then: str, now: str) -> Iterator[tuple[str, str]]:
    old, new = TOKEN.findall(then), TOKEN.findall(now)
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield from zip(old[a:b], new[c:d], strict=True) if tag == "replace" and b - a == d - c else ()
