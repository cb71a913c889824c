"""The contract files that a change edits, against what they were."""

from collections.abc import Iterator

from msgspec.structs import replace

from downwind.contracts.model import Cover
from downwind.gate.change import Change, derived
from downwind.gate.contracts.covers import Covered, both_sides, paired
from downwind.gate.rule import Outcome
from downwind.model.findings import Finding
from downwind.sources.contracts.loading import History


@derived
def compare_edits(change: Change) -> list[Outcome]:
    """One comparison serves every rule about a contract's text, since one edit may break several of them."""
    base, head = both_sides(change)
    files = (*(spot.at.path for spot in head.unread), *(one.path for one in head.contracts))
    edited = list(filter(change.sources.changed, files))
    return [*_new_versions(change, base, head), *(_written_wrongly(change, base, head, edited) if edited else ())]


def _new_versions(change: Change, base: Covered, head: Covered) -> Iterator[Outcome]:
    unread = {spot.at.path for spot in head.unread}
    edited = {one.id for one in head.contracts if change.sources.changed(one.path)}
    touched = [
        (old, new)
        for old, new in paired(change)
        if _is_touched(edited, old, new) and not (old and (old.contract.path in unread or base.is_need(old)))
    ]
    if not touched:
        return
    from downwind.gate.contracts.history import judge_terms, judge_versions

    history = History(change.workspace.root, change.base, head.layout, change.workspace.memo)
    #: For each edited contract, by its old and new paths: its objects on both sides.
    pairs: dict[tuple[str, str], list[tuple[Cover, Cover]]] = {}
    for old, new in touched:
        for one in judge_versions(change, history, base.contracts, head.contracts, old, new):
            yield first.contract.governing(one) if isinstance(one, Finding) and (first := old or new) else one
        if old and new:
            pairs.setdefault((old.contract.path, new.contract.path), []).append((old, new))
    for some in pairs.values():
        yield from map(some[0][0].contract.governing, judge_terms(change, some))


def _is_touched(edited: set[str], old: Cover | None, new: Cover | None) -> bool:
    """Whether the change touches a file that holds a version of this contract."""
    return old is None or new is None or old.contract.path != new.contract.path or new.contract.id in edited


def _written_wrongly(change: Change, base: Covered, head: Covered, paths: list[str]) -> Iterator[Finding]:
    """A contract that cannot be read blocks. One that can is judged as it was read, and its new slips are warnings."""
    from downwind.contracts import lint
    from downwind.contracts.read import parse

    sources, earlier = change.sources, {one.path: one for one in base.contracts}
    for spot in (spot for spot in head.unread if spot.at.path in paths):
        finding = replace(lint.unreadable(spot.at, spot.reason), code=sources.now(spot.at))
        if any(_is_same_file(change, one.at.path, spot.at.path) for one in base.unread):
            finding = replace(finding, level="warning")
        yield earlier[spot.at.path].governing(finding) if spot.at.path in earlier else finding
    for new in (one for one in head.contracts if one.path in paths):
        old = earlier.get(new.path) or next((one for one in base.contracts if one.id == new.id), None)
        known = {one.key for one in lint.mistakes(parse(sources.base.text(old.path)), old)} if old else set()
        for one in lint.mistakes(parse(sources.head.text(new.path)), new):
            # A field that a consumer loses is told by the rules about that.
            if one.level == "error" and one.cause != "consumer's field" and one.key not in known:
                finding = replace(lint.as_finding(new, one), code=sources.now(new.at().on(one.line)))
                if one.cause == "successor":
                    yield new.governing(replace(finding, rule="successor-unknown"))
                else:
                    yield replace(finding, level="warning")


def _is_same_file(change: Change, then: str, now: str) -> bool:
    base, head = change.sources.base, change.sources.head
    return then == now or (then not in head and base.lines(then) == head.lines(now))
