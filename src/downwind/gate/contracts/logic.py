"""What contracts make of a change of logic."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from downwind.gate.change import Change
from downwind.gate.contracts import reads
from downwind.gate.contracts.covers import Covered, both_sides, has_say
from downwind.gate.rule import finding, label
from downwind.link.questions import walks
from downwind.link.results import Write
from downwind.model.assets import Logic, Ref
from downwind.model.findings import WAIVE, Finding
from downwind.model.place import Place
from downwind.sources.code.effects import BEHIND

_ARITHMETIC = re.compile(r"\(?[-+*/%]")


def under_contracts(change: Change, findings: list[Finding]) -> Iterator[Finding]:
    """A reader that moves to a field's declared successor changes nothing. Other new logic may break a promise."""
    base, _ = both_sides(change)
    findings = [*findings, *_recomputed_keys(change, base)]
    was = _predecessors(change) if findings else {}
    for one in findings:
        if not (was and _has_only_moved(change, one, was)):
            yield one if one.rule in change.config.levels else _promised_logic(change, base, one)


def _recomputed_keys(change: Change, base: Covered) -> Iterator[Finding]:
    """Keys under contract whose values come from objects that the graph does not follow.

    All that is known of such a value is its arithmetic, and the names of the attributes that it is made from.
    """
    for ref, (old, new) in _rewritten(change).items():
        spelt = [(write.logic.form if write.logic else "").partition(BEHIND) for write in (old, new)]
        (form_then, _, names_then), (form_now, _, names_now) = spelt
        is_number = all(write.type.family in ("number", "unknown") for write in (old, new))
        recomputed = is_number and form_then != form_now and any(map(_ARITHMETIC.match, (form_then, form_now)))
        then, now = set(names_then.split()), set(names_now.split())
        swapped = (_are_siblings(change, [one, other], new.at) for one in then - now for other in now - then)
        if any(has_say(cover, ref) for cover in base.covers) and (recomputed or any(swapped)):
            message = f"{label(ref)} keeps its name but is computed differently"
            advice, was = "If the meaning is new, give it a new name.", change.sources.then(old.at)
            yield finding(change, "logic-changed", "warning", message, advice, ref, new.at, flows=[ref], was=was)


def _rewritten(change: Change) -> dict[Ref, tuple[Write, Write]]:
    """For each key, a way of computing it that is gone, and one that is new."""
    then, now = (
        {(w.ref, w.event, w.logic.form): w for w in side.writes if w.logic and not w.logic.inputs and not w.built}
        for side in (change.old, change.new)
    )
    gone = {key[:2]: then[key] for key in sorted(then.keys() - now.keys())}
    return {key[0]: (gone[key[:2]], now[key]) for key in sorted(now.keys() - then.keys()) if key[:2] in gone}


def _are_siblings(change: Change, names: list[str], at: Place) -> bool:
    """Whether one file declares both attributes on both sides, so that one is not the other renamed."""
    # As a field is declared in Python and TypeScript, in Go, and in Java.
    field = (
        r"\s++(?:(?:self\.|readonly )?{0}(?:[?!]?: | = )|(?=[A-Z]){0}\s+[\w*\[]|(?:private|protected) [^=(]* {0}[; ])"
    )
    patterns = [re.compile(field.format(name)) for name in names]
    head, base, ending = change.sources.head, change.sources.base, "." + at.path.rpartition(".")[2]
    return any(
        all(any(map(pattern.match, tree.lines(path))) for tree in (head, base) for pattern in patterns)
        for path in head.paths
        if path.endswith(ending)
    )


def _predecessors(change: Change) -> dict[Ref, Ref]:
    """For each place at which a successor arrives, the deprecated field there."""
    return {
        place.parent.child(notice.replaced_by.rpartition(".")[2]): place
        for notice in reads.notices_in_reach(change)
        if notice.ref.field and notice.replaced_by
        for place in walks.carried(change.after, notice.ref)
    }


def _has_only_moved(change: Change, finding: Finding, was: dict[Ref, Ref]) -> bool:
    def plain(*logics: Logic | None) -> list[object]:
        return [one and (one.form, [was.get(ref, ref) for ref in one.inputs]) for one in logics]

    then, now = change.before.asset(finding.asset), change.after.asset(finding.asset)
    pairs = [
        (old.logic, new.logic)
        for ref, old, new in change.kept_fields()
        if ref.asset == finding.asset and finding.field in (None, ref.field)
    ]
    old_ones, new_ones = [old for old, _ in pairs], [new for _, new in pairs]
    if then and now and not finding.field:
        old_ones, new_ones = [*old_ones, *then.filters, *then.joins], [*new_ones, *now.filters, *now.joins]
    return old_ones != new_ones and plain(*old_ones) == plain(*new_ones)


def _promised_logic(change: Change, base: Covered, finding: Finding) -> Finding:
    """New logic blocks if a blocking contract covers the field, or one that its value flows into."""
    blocking = [cover for cover in base.covers if cover.contract.blocking]
    starts = [Ref(finding.asset, finding.field)] if finding.field else _recomputed(change, finding.asset)
    reached = list(starts)
    for ref in reached if blocking else ():
        hops = walks.steps_down(change.after, ref) if ref.field else ()
        reached += {hop.ref for hop in hops if hop.edge.use == "value" and hop.ref.field and hop.ref not in reached}
    found = next(((cover, ref) for ref in reached for cover in blocking if has_say(cover, ref)), None)
    if found is None:
        return finding
    cover, ref = found
    under = "under" if ref in starts else f"and feeds {cover.label(ref.field)} under"
    advice = f"If the meaning is new, give it a new name. If the readers agree to it, run {WAIVE}."
    return replace(
        finding, level="error", message=f"{finding.message}, {under} the contract `{cover.contract.title}`", help=advice
    )


def _recomputed(change: Change, asset_id: str) -> list[Ref]:
    """What a finding about a whole asset stands for: its rows, or its many changed fields."""
    then, now = change.before.asset(asset_id), change.after.asset(asset_id)
    fields = [ref for ref, old, new in change.kept_fields() if ref.asset == asset_id and old.logic != new.logic]
    same_rows = then and now and (then.filters, then.joins) == (now.filters, now.joins)
    return fields if fields and same_rows else [Ref(asset_id), *fields]
