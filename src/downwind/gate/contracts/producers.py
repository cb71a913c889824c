"""Code against contract: the violations that a change causes, as findings."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from downwind.contracts import deprecation
from downwind.contracts.model import Cover
from downwind.gate.change import Change, derived
from downwind.gate.contracts import conformance, covers
from downwind.gate.contracts.conformance import Conformance, Expected, Violation
from downwind.gate.contracts.covers import Covered, is_produced
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, Existing, Outcome, affected, label, readers
from downwind.link.graph import Graph
from downwind.model.assets import Ref
from downwind.model.findings import Finding
from downwind.model.place import BlindSpot
from downwind.model.text import some_of
from downwind.repo import clock
from downwind.sources.contracts.units import CONTRACT

_ADVICE = {
    "missing": "Write {what} until its notice has run: `downwind deprecate {name}` starts that.",
    "type": "Keep the promised type, and add a field of the new type beside it.",
    "null": "Make sure that it always has a value, or add a new field that may be null.",
    "value": "Keep to the promised values. A new one is a change to the contract, and needs its readers' consent.",
    "undeclared": "Declare it in the contract, with its description and classification.",
    "reserved": "Old data and old readers still know it by its old meaning. Choose another name.",
}
_WANTS = {"missing": "promises it", "null": "requires it", "undeclared": "is closed"}


def as_finding(cover: Cover, one: Violation) -> Finding:
    ref, title = Ref(cover.asset, one.path), f"the contract `{cover.contract.title}`"
    link = f", but {title} {_WANTS[one.kind]}" if one.kind in _WANTS else f" as {title} promises"
    link = f" of {title}" if one.kind == "value" else link
    rule, link = ("name-reused", f" in {title}") if one.kind == "reserved" else ("contract-violated", link)
    what, option = ("both names", f" --replaced-by {one.heir}") if one.heir else ("it", "")
    advice = _ADVICE[one.kind].format(what=what, name=f"{cover.object.asset_name}.{one.path}{option}")
    if one.level == "warning" and one.kind != "value":
        advice = "Widen `physicalType` in the contract too." if one.kind == "type" else f"Write {what}, or take it out."
    advice += " `downwind fix --shim` writes both." * bool(one.heir)
    advice += f" See {cover.at(one.path)}."
    return Finding(rule, one.level, f"{label(ref)} {one.what}{link}", advice, cover.asset, one.at, one.path)


def unseen(cover: Cover, paths: list[str]) -> BlindSpot:
    names = some_of((f"`{path}`" for path in paths), 4)
    return BlindSpot(cover.at(paths[0]), f"the code that makes {cover.label()} does not show whether it writes {names}")


@derived
def judge_producers(change: Change) -> list[Outcome]:
    """The contract at the base says whether a violation blocks."""
    (base, head), found = covers.both_sides(change), list[Outcome]()
    standing = base.kept("standing", dict[str, _Standing], partial(_standing, base))
    for old, new in ((old, new) for old, new in covers.paired(change) if new):
        is_same = old and (old.at(), old.asset) == (new.at(), new.asset) and not change.sources.changed(new.at())
        if is_same and new.asset in base.produced and new.asset not in change.touched:
            hidden, violations = standing[_name(new)]
            found += [Existing(unseen(new, hidden))] if hidden else []
            found += (Existing((new.at(), new.object.name, *key)) for key in violations)
        else:
            outcomes = _judge_producer(change, head, old, new)
            found += ((old or new).contract.governing(one) if isinstance(one, Finding) else one for one in outcomes)
    return found


#: The paths of which code shows nothing, and the kind and path of each sure violation.
_Standing = tuple[list[str], set[tuple[str, str]]]


def _name(cover: Cover) -> str:
    return f"{cover.at()} {cover.object.name} {cover.asset}"


def _standing(side: Covered) -> dict[str, _Standing]:
    made = (cover for cover in side.covers if cover.asset in side.produced)
    judged = ((cover, conformance.against_contract(side.graph, cover, cover.asset)) for cover in made)
    return {_name(cover): (own.unseen, own.sure) for cover, own in judged}


def _judge_producer(change: Change, head: Covered, old: Cover | None, new: Cover) -> Iterator[Outcome]:
    edited = change.sources.changed(new.contract.path)
    was_produced = old is not None and is_produced(change.before, old.asset)
    if old and was_produced and old.object.asset_name == new.object.asset_name and _is_lost(change, old, new):
        yield from _asset_gone(change, old, new)
    if spot := head.why_unchecked(new):
        yield spot if edited or was_produced else Existing(spot)
        return
    after = conformance.against_contract(change.after, new, new.asset)
    before = conformance.against_contract(change.before, old, old.asset) if old else Conformance()
    unchanged = conformance.against_contract(change.before, new, old.asset if old else new.asset) if edited else before
    found = conformance.caused(before, unchanged, after)
    # A key that a writer is seen to drop is gone, even beside others that we cannot see.
    lost = {one.ref.field: one.was_at for one in removals(change) if one.ref.asset == new.asset and one.was_at}
    found += (Violation("missing", path, at, "is not written") for path in after.unseen if (at := lost.get(path)))
    if hidden := [path for path in after.unseen if path not in lost]:
        fresh = [path for path in hidden if path not in before.unseen]
        yield unseen(new, fresh) if fresh else Existing(unseen(new, hidden))
    told = {(one.kind, one.path) for one in found}
    for key in after.sure - told:
        yield Existing((new.at(), new.object.name, *key))
    for one in found:
        dropped = one.kind == "missing" and one.path in unchanged.seen
        violation = dataclasses.replace(one, level="error") if dropped else one
        finding = _located(change, partial(as_finding, new), violation, new.asset, old.asset if old else new.asset)
        if dropped and old and deprecation.is_finished(old, one.path, clock.today()):
            advice = f"Its deprecation has run its course, so take it out of {new.contract.path} too."
            finding = replace(finding, level="warning", help=advice)
        yield finding


def _is_lost(change: Change, old: Cover, new: Cover) -> bool:
    """A new id for the asset, as when its service is renamed, is no loss. Falling back on another asset is."""
    if is_produced(change.after, old.asset):
        return False
    return not is_produced(change.after, new.asset) or is_produced(change.before, new.asset)


def _asset_gone(change: Change, old: Cover, new: Cover) -> Iterator[Finding]:
    places = sorted(conformance.written(change.before, old.asset).values())
    asset = change.before.asset(old.asset)
    was_at = asset.at if asset and asset.defined else places[0] if places else old.at()
    if any(change.newly_blind(at.path) for at in (was_at, *places)):
        return
    statement = change.statements.get(Ref(old.asset))
    at = statement.at if statement else change.sources.follow(was_at)[0]
    finished = deprecation.is_finished(old, "", clock.today())
    message = f"{label(Ref(old.asset))} is no longer made, but the contract `{new.contract.title}` promises it"
    advice = (
        "Take it out of the contract too."
        if finished
        else _ADVICE["missing"].format(what="it", name=new.object.asset_name)
    )
    was, code = (
        "" if statement else change.sources.then(was_at),
        change.sources.now(at) if change.sources.is_new(at) else "",
    )
    yield Finding(
        "contract-violated", "warning" if finished else "error", message, advice, old.asset, at, was=was, code=code
    )


def _located(
    change: Change, told: Callable[[Violation], Finding], one: Violation, asset: str, old_asset: str
) -> Finding:
    """Points at the line that the change wrote, and says what became of a missing field."""
    ref, sources = Ref(asset, one.path), change.sources
    at, code = one.at, sources.now(one.at)
    was = sources.replaced_by(at) if sources.is_new(at) else code
    gone = next(
        (r for r in removals(change) if r.ref.asset == ref.asset and r.ref.field.lower() == one.path.lower()), None
    )
    was_at = gone.was_at if gone else conformance.written(change.before, old_asset).get(one.path)
    if one.kind == "missing" and (statement := change.statements.get(gone.ref if gone else ref)):
        at, was, code = statement.at, "", sources.now(statement.at)
    elif one.kind == "missing" and was_at and sources.changed(was_at):
        at, replaced = (gone.successor[1], True) if gone and gone.successor else sources.follow(was_at)
        was, code = sources.then(was_at), sources.now(at) if replaced else ""
    if one.kind == "missing" and gone and gone.successor:
        one = dataclasses.replace(one, what=f"was renamed to `{gone.successor[0]}`", heir=gone.successor[0])
    elif one.kind == "missing" and was_at:
        one = dataclasses.replace(one, what="was removed")
    return replace(told(one), at=at, was=was, code=code, downstream=affected(change, [ref]))


def _needs(graph: Graph, consumer_id: str) -> dict[str, list[Expected]]:
    found: dict[str, list[Expected]] = {}
    for edge in graph.edges_to(consumer_id):
        if field := graph.field(edge.target):
            found.setdefault(edge.source.asset, []).append(Expected(edge.source.field, field.type, not field.nullable))
    return found


def judge_consumers(change: Change) -> Iterator[Finding]:
    """The types and nullability that consumers' contracts ask for. A field that is gone is a read like any other."""
    for consumer in (asset_id for asset_id in change.after.asset_ids if asset_id.startswith(CONTRACT + ":")):
        if not any(change.touched.intersection(unit.touches) for unit in change.after.touching(consumer)):
            continue
        earlier = _needs(change.before, consumer)
        for source, expected in _needs(change.after, consumer).items():
            before = conformance.conform(change.before, source, earlier.get(source, ()))
            unchanged = conformance.conform(change.before, source, expected)
            for one in conformance.caused(before, unchanged, conformance.conform(change.after, source, expected)):
                if one.kind == "missing" and not (one.level == "error" and one.path in unchanged.seen):
                    continue
                ref = Ref(source, one.path)
                broken = [Broken(edge.at, consumer) for edge in change.after.edges_to(consumer) if edge.source == ref]
                finding = _located(change, partial(_unmet, source), one, source, source)
                yield replace(finding, readers=readers(change, broken))


def _unmet(asset: str, one: Violation) -> Finding:
    link = " as a consumer's contract needs" if one.kind == "type" else ", but a consumer's contract requires it"
    message = f"{label(Ref(asset, one.path))} {one.what}{link}"
    advice = "Keep it as it was, or have the consumer change its contract first."
    return Finding("contract-violated", one.level, message, advice, asset, one.at, one.path)
