"""What contracts make of a change of logic."""

from collections.abc import Iterator

from msgspec.structs import replace

from downwind.gate.change import Change
from downwind.gate.contracts import reads
from downwind.gate.contracts.covers import Covered, has_say
from downwind.graph import walks
from downwind.model.assets import Logic, Ref
from downwind.model.findings import Finding


def judge_logic(change: Change, base: Covered, findings: list[Finding]) -> Iterator[Finding]:
    """A reader that moves to a field's declared successor changes nothing. Other new logic may break a promise."""
    was = _predecessors(change) if any(one.rule == "logic-changed" for one in findings) else {}
    for finding in findings:
        if finding.rule != "logic-changed":
            yield finding
        elif not (was and _has_only_moved(change, finding, was)):
            yield finding if finding.rule in change.config.levels else _promised_logic(change, base, finding)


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
    olds, news = [old for old, _ in pairs], [new for _, new in pairs]
    if then and now and not finding.field:
        olds, news = [*olds, *then.filters, *then.joins], [*news, *now.filters, *now.joins]
    return olds != news and plain(*olds) == plain(*news)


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
    advice = "If the meaning is new, give it a new name. If the readers agree to it, run `downwind waive`."
    return replace(
        finding, level="error", message=f"{finding.message}, {under} the contract `{cover.contract.title}`", help=advice
    )


def _recomputed(change: Change, asset_id: str) -> list[Ref]:
    """What a finding about a whole asset stands for: its rows, or its many changed fields."""
    then, now = change.before.asset(asset_id), change.after.asset(asset_id)
    fields = [ref for ref, old, new in change.kept_fields() if ref.asset == asset_id and old.logic != new.logic]
    same_rows = then and now and (then.filters, then.joins) == (now.filters, now.joins)
    return fields if fields and same_rows else [Ref(asset_id), *fields]
