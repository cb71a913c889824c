"""Mends the producer, so that every reader has the old name back."""

from downwind.fix.draft import Round
from downwind.fix.edits import Left, Unsure
from downwind.fix.mend import move
from downwind.fix.producers import ddl, entries, items
from downwind.fix.producers.migrations import Migrations
from downwind.fix.producers.models import mappings, members
from downwind.fix.producers.steps import Step
from downwind.fix.readers.declarations import stored_as
from downwind.fix.renamings import renaming_of
from downwind.fix.rounds import Checked
from downwind.gate.change import Change
from downwind.gate.losses import Loss
from downwind.gate.successors import by_trigger, writes
from downwind.link.results import NOT_MODELLED
from downwind.model.assets import Ref


def keep_old_names(edits: Round, checked: Checked) -> None:
    change = checked.change
    for account, findings in (pair for pair in checked.breaks() if pair[1]):
        loss, cause = account.loss, findings[0].at
        if loss.sought.kind == "attribute" and not _is_unmapped(change, loss):
            move(edits, change, account, findings)  # what uses an attribute is the producer's own code
        elif not edits.draft.tries[edits.draft.origin(cause)] and edits.is_open(cause):
            with edits.leaving(cause):
                (_old_table if loss.sought.kind == "table" else _old_field)(edits, change, loss)
                edits.draft.tries[edits.draft.origin(cause)] += 1


def unshimmed(checked: Checked) -> list[Left]:
    """The changed line of each name that is still gone."""
    gone = ((account.loss, findings[0]) for account, findings in checked.breaks() if findings)
    own = (one for loss, one in gone if loss.sought.kind != "attribute" or _is_unmapped(checked.change, loss))
    return [Left(one.at, one.message, one.level == "error") for one in own]


def _is_unmapped(change: Change, loss: Loss) -> bool:
    """Whether its column went from the model with the attribute, and is in the database still."""
    faults = (one for one in change.new.faults if one.refs == (loss.sought.ref,) and one.detail == NOT_MODELLED)
    return loss.now is not None and any(faults) and not by_trigger(change.after, loss.sought.ref)


def _old_table(edits: Round, change: Change, loss: Loss) -> None:
    gone = change.statements.get(loss.sought.ref)
    if not (gone and gone.now):
        raise Unsure(f"nothing takes the place of `{loss.names[0]}`")
    migrations = Migrations(edits, change.sides, change.after, gone.now)
    view = ddl.old_table(loss.sought.ref.asset, gone.now, migrations.dialect)
    migrations.add(Step(f"keep {loss.sought.table}", [view]))


def _old_field(edits: Round, change: Change, loss: Loss) -> None:
    old, graph = loss.sought.ref, change.after
    if loss.now and _keep_column(edits, change, loss.now.ref, old.leaf):
        return
    renaming = renaming_of(change, loss)
    new = old.parent.child(loss.names[1] or renaming.new)
    field = graph.field(new)
    if loss.sought.kind == "key":
        for at in {one.at for one in writes(graph, new)} or ({field.at} if field else set()):
            edits.add(at, entries.keep_key(edits.draft.text(at), at, renaming.new, old.leaf))
    elif field and field.logic and old not in change.statements:
        edits.add(field.at, items.twin(edits.draft.text(field.at), field.at.line, new.leaf, old.leaf))
    elif old in change.statements or not _keep_column(edits, change, new, old.leaf):
        # The migration may have run by now, so another one brings the column back.
        migrations = Migrations(edits, change.sides, graph, old.asset)
        pair = ddl.Pair.of(graph, new, old.leaf, migrations)
        migrations.add(Step(f"keep {old.leaf} beside {new.leaf}", pair.add(), pair.undo_add()))


def _keep_column(edits: Round, change: Change, new: Ref, name: str) -> bool:
    """Whether a model has the column, and is now to map it by its old name."""
    found = members(edits, mappings(change.after, new))
    for at, (_, member) in found.items():
        edits.add(at, stored_as(member, new.leaf, name))
    return bool(found)
