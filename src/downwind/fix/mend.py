"""Mends what a check finds, by moving the readers of each name that was renamed."""

from downwind.estate.workspace import Workspace
from downwind.fix.draft import Draft, Round
from downwind.fix.edits import Edit, Left
from downwind.fix.producers.contracts import rename_promise
from downwind.fix.producers.models import mappings, rename_attribute
from downwind.fix.readers.move import Mover
from downwind.fix.readers.tables import move_to_table
from downwind.fix.renamings import as_written, renaming_of
from downwind.fix.rounds import Checked
from downwind.fix.spelling import Renaming
from downwind.gate.accounting import Account
from downwind.gate.change import Change
from downwind.model.errors import our_fault
from downwind.model.findings import Finding, Report
from downwind.model.memo import CacheDamaged


def suggestions(workspace: Workspace, change: Change, report: Report) -> dict[str, tuple[Edit, ...]]:
    """By the fingerprint of each finding, the edits to its readers. It is one quick round, with no check after it.

    The workspace's cache must be open, as it is while `compare` runs.
    """
    found = {}
    for account, findings in (pair for pair in Checked(change, report).breaks() if pair[1]):
        edits = Round(Draft(workspace))
        try:
            move(edits, change, account, findings)
        except CacheDamaged:
            raise
        except Exception as error:  # a suggestion is not worth the verdict
            our_fault(error)
            continue
        edits.finish()
        found[findings[0].fingerprint] = edits.draft.edits()
    return found


def move_readers(edits: Round, checked: Checked) -> None:
    change = checked.change
    # A model that a migration has left behind goes first. The next round finds what used its attribute.
    for ref, gone in change.statements.items():
        if ref.field and gone.now and (mapped := mappings(change.after, ref)):
            with edits.leaving(*(one.at for one in mapped)):
                renaming = Renaming(ref, as_written(change.after, [gone.at], ref.leaf, gone.now)[0])
                rename_attribute(edits, change.after, renaming, change.statements)
    for account, findings in () if edits.has_any else checked.breaks():
        move(edits, change, account, findings)
        if any(one.promised or one.rule == "contract-violated" for one in findings) and account.loss.names[1]:
            with edits.leaving(*(one.at for one in findings)):
                rename_promise(edits, edits.draft.applied(), change.after, renaming_of(change, account.loss))


def move(edits: Round, change: Change, account: Account, findings: list[Finding]) -> None:
    broken = {reader.at for one in findings for reader in one.readers}
    with edits.leaving(*broken):
        if account.loss.sought.kind == "table":
            move_to_table(edits, account.loss, broken)
            return
        renaming = renaming_of(change, account.loss)
        mover = Mover(edits, change, account, renaming, broken)
        mover.move()
        mover.move_properties()
        edits.draft.left.update(Left(at, why, False) for at, why in mover.tests())
