"""Edits in rounds, each checked in memory. An edit that turns out wrong is taken back, and its line is left."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from downwind.fix.draft import Draft, Round
from downwind.fix.edits import Fix, Left
from downwind.gate.accounting import Account, accounts
from downwind.gate.change import Change
from downwind.gate.check import compare
from downwind.model.findings import MAYBE_READ, Finding, Report
from downwind.model.place import Place
from downwind.repo.base_commit import Base
from downwind.repo.tree import Tree

#: These say nothing against an edit.
_HARMLESS = (MAYBE_READ, "migration-missing", "deprecated-read")


@dataclass(frozen=True, slots=True)
class Checked:
    change: Change
    report: Report

    def breaks(self) -> Iterator[tuple[Account, list[Finding]]]:
        """Each name that went, with the findings that it is the cause of."""
        for account in accounts(self.change, "column", "attribute", "key", "table"):
            ref = account.loss.sought.ref
            # An edit to a macro's list of columns takes the old name from the rest of that query.
            takers = {edge.target.asset for edge in self.change.after.edges_from(ref.asset)}
            own = (
                one
                for one in self.report.findings
                if (one.asset == ref.asset and one.rule not in _HARMLESS)
                or (one.asset in takers and one.rule == "field-unknown")
            )
            yield account, [one for one in own if (one.field or "").lower() == ref.field.lower()]


Step = Callable[[Round, Checked], None]
#: The lines that a step has yet to edit, though no finding names them.
Pending = Callable[[Checked], list[Left]]


def settle(start: Draft, base: Base, tree: Tree, step: Step, pending: Pending = lambda _checked: []) -> Fix:
    """Goes on from the edits in `start` until `step` finds no more. The workspace's cache must be open."""

    def checked(draft: Draft) -> Checked:
        return Checked(*compare(draft.applied(), base, tree))

    start.base, first = tree, checked(start)
    while True:
        draft, last = start.copy(), first
        while True:
            step(edits := Round(draft), last)
            if not edits.finish():
                break
            last = checked(draft)
        left = [*pending(last), *_named(last.report)]
        lines = (draft.origin(one.at) for one in left if one.blocks)
        wrong = {at: draft.reasons.get(at, "no edit of the line mends it") for at in lines if at in draft.tries}
        wrong |= _harmed(draft, first, last)
        if wrong.keys() <= draft.refused.keys():
            return Fix(draft.edits(), _with_reasons(draft, left), tuple(draft.notes))
        draft.refused.update(wrong)


def _named(report: Report) -> Iterator[Left]:
    for finding in report.findings:
        if finding.rule == MAYBE_READ:
            name = finding.field or finding.asset
            yield from (Left(one.at, f"it may use `{name}`: {one.evidence}", False) for one in finding.readers)
        elif finding.level == "error" or finding.rule in ("field-removed", "migration-missing"):
            places = [one.at for one in finding.readers] + [finding.at] * (finding.promised or not finding.readers)
            yield from (Left(at, finding.message, finding.level == "error") for at in places)


def _harmed(draft: Draft, first: Checked, last: Checked) -> Iterator[tuple[Place, str]]:
    """The files whose edits draw a new finding, cannot be read, or take a column from the file's own output."""
    known = {(one.rule, one.asset, one.field) for one in first.report.findings}
    went = [account.loss for account, _ in first.breaks()]
    known |= {("field-removed", one.sought.ref.asset, one.sought.ref.field) for one in went}
    harms = []
    for one in last.report.findings:
        if one.rule not in _HARMLESS and (one.rule, one.asset, one.field) not in known:
            places = [one.at] if draft.is_edited(one.at) else [reader.at for reader in one.readers]
            harms += [(at, one.message) for at in places]
    spots = [[one for one in side.change.after.blind_spots if one.cause == "unread"] for side in (first, last)]
    more = Counter(one.at.on(1) for one in spots[1]) - Counter(one.at.on(1) for one in spots[0])
    harms += [(one.at, one.reason) for one in spots[1] if one.at.on(1) in more and not draft.is_new(one.at)]
    for reader in {line.reader for one in went if one.removal for line in one.removal.broken}:
        then, now = first.change.after.asset(reader), last.change.after.asset(reader)
        if then and now and then.kind in ("table", "view", "query"):
            lost = {one.name for one in then.fields} - {one.name for one in now.fields}
            harms += [(now.at, f"`{now.name}` loses its column `{name}`") for name in lost]
    yield from ((at.on(0), f"with an edit, {why}") for at, why in harms if at.on(1) in draft.by_rounds)


def _with_reasons(draft: Draft, named: list[Left]) -> tuple[Left, ...]:
    """With each edit that waits in another repository's patch, since a check here names its line until that lands."""
    left: dict[Place, Left] = {one.at: one for one in draft.left}
    for one in sorted(named, key=lambda one: not one.blocks):
        first = draft.origin(one.at)
        known = left.get(one.at, Left(one.at, draft.refused.get(first) or draft.reasons.get(first, one.reason), False))
        left[one.at] = Left(one.at, known.reason, known.blocks or one.blocks)
    for at in (one.at.on(one.at.line) for one in draft.edits() if one.at.foreign):
        left.setdefault(at, Left(at, f"its edit is in the patch for `{at.repo}`", draft.waits_for_others))
    return tuple(sorted(left.values()))
