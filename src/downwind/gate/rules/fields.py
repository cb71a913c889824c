"""Fields that are read but not there."""

from collections.abc import Iterator

from downwind.gate.accounting import accounts
from downwind.gate.change import Change
from downwind.gate.losses import Loss
from downwind.gate.models import model_gaps
from downwind.gate.possible_copies import on_possible_copies
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, Outcome, finding, label, only, readers, rule
from downwind.gate.successors import by_trigger
from downwind.link.questions import walks
from downwind.link.results import NOT_MODELLED, Fault
from downwind.model.assets import Ref
from downwind.model.errors import did_you_mean
from downwind.model.findings import MAYBE_READ, Finding, Level
from downwind.model.place import Place
from downwind.model.text import plural


@rule(cause="break")
def field_removed(change: Change) -> Iterator[Outcome]:
    """A column or key is removed or renamed while something still reads it.

    The finding shows the line that removed the field, and the first statements downstream that name it. A `select *` in
    between just passes the field on. A read that would silently return NULL, such as `payload->>'user_id'`, counts as
    broken just like one that raises an error.

    This is only a warning if no line names the field, but something that depends on the whole asset, such as a
    dashboard, may use it.

    ## How to fix it

    - Change the readers in the same pull request. After a rename, `downwind fix` does that for you.
    - Or ship both names, move the readers, and then remove the old name. `downwind fix --shim` brings the old name
      back, and `downwind rename` plans all three steps.
    - For a JSON key, you can first make the readers accept either name:
      `coalesce(payload->>'account_id', payload->>'user_id')`
    """
    yield from removals(change).blind_spots
    for account in accounts(change, "column", "attribute", "key"):
        loss, ref = account.loss, account.loss.sought.ref
        broken = account.broken | (loss.removal.broken if loss.removal else set())
        is_unmodelled = any(one.refs == (ref,) and one.detail == NOT_MODELLED for one in change.new.faults)
        if not loss.removal and is_unmodelled and not by_trigger(change.after, ref):
            continue  # its model alone has lost the column, which `model_gaps` reports with these readers
        if not broken and not (loss.removal and _consumed_whole(change, ref)):
            continue
        (at, was, code), (old_name, new_name) = _cause(change, loss), loss.names
        if broken:
            message = f"{loss.story} but is still read"
            advice = f"Keep `{old_name}` until its readers have moved, or change them in this pull request."
            if new_name:
                advice = (
                    f"`downwind fix` moves its readers to `{new_name}`. `downwind fix --shim` keeps `{old_name}` too."
                )
        else:
            message = f"{loss.story}, and a consumer of the whole asset may use it"
            advice = "No line names it. Ask the owners whether they use it before you merge."
        level: Level = "error" if broken else "warning"
        flows = [ref] if loss.removal else []
        yield finding(change, "field-removed", level, message, advice, ref, at, broken, flows=flows, was=was, code=code)
    yield from only("field-removed", model_gaps(change))


@rule(strict=True)
def field_maybe_read(change: Change) -> Iterator[Outcome]:
    """A removed name still appears on some lines, and Downwind cannot tell whether they use the removed field.

    After a removal, Downwind searches every text file for each spelling of the name. A match that is clearly the field
    is reported as `field-removed` or `asset-removed`, and one that is clearly something else is ignored. This rule
    lists the rest, with the likeliest first and the reason for each doubt. It is a warning, and fails the check only
    under `--strict`.

    ## How to fix it

    Read each line, and change those that use the field. If a line is about something else, add a type annotation to the
    value, and it will not be listed again. Under `--strict`, use `downwind waive` for any that remain.
    """
    every = list(accounts(change, "column", "attribute", "key", "table", "topic"))
    told = {one.at for account in every for one in account.broken} | {at for one in every for at in one.loss.known}
    for account in every:
        yield from account.blind_spots
        loss, ref = account.loss, account.loss.sought.ref
        copied = on_possible_copies(change, ref) if loss.removal or not ref.field else []
        linked = {line.at: line for line in copied if line.at not in told}
        lines = [
            *linked.values(),
            *(line for line in account.doubtful if line.at not in linked and line.at not in told),
        ]
        if lines:
            at, was, code = _cause(change, loss)
            message = f"{loss.story}, and {plural(len(lines), 'line')} may still use it"
            advice = "Read each line, and change those that do. A type annotation on the value settles the others."
            listed = tuple(reader for line in lines for reader in readers(change, [line]))
            yield Finding(
                MAYBE_READ, "warning", message, advice, ref.asset, at, ref.field or None, listed, (), was, code
            )


def _cause(change: Change, loss: Loss) -> tuple[Place, str, str]:
    """The changed line, with its text before and after."""
    sources, removal = change.sources, loss.removal
    if statement := change.statements.get(loss.sought.ref):
        return statement.at, "", sources.now(statement.at)
    if removal is None:
        at, replaced = (loss.now.at, True) if loss.now else sources.follow(loss.was_at)
        return at, sources.then(loss.was_at), sources.now(at) if replaced else ""
    then, now = change.before.asset(removal.ref.asset), change.after.asset(removal.ref.asset)
    assert now is not None
    # A later migration may make the asset anew, and leave the line that made it first as it was.
    remade = then is not None and then.at.path != now.at.path and now.defined and not sources.changed(then.at)
    if removal.was_at is None or (remade and not removal.successor):
        at = sources.first_edit(now.at)
        return at, "", sources.now(at)
    at, replaced = sources.follow(removal.was_at)
    if removal.successor:
        at, replaced = removal.successor[1], True
    if replaced and sources.changed(at) and not sources.is_new(at):  # the edit is elsewhere, as in a star's EXCEPT
        at = sources.edit_about(at, removal.ref.leaf)
        return at, sources.replaced_by(at), sources.now(at)
    return at, sources.then(removal.was_at), sources.now(at) if replaced else ""


def _consumed_whole(change: Change, ref: Ref) -> bool:
    for place in walks.carried(change.before, ref):
        for edge in () if change.after.field(place) else change.after.edges_from(place.asset):
            consumer = change.after.asset(edge.target.asset)
            takes_all = edge.origin == "declared" or (edge.origin == "runtime" and edge.use == "value")
            if not edge.source.field and takes_all and consumer:
                return True
    return False


@rule()
def field_unknown(change: Change) -> Iterator[Finding]:
    """A new or changed line reads a column or key that does not exist.

    This is reported only when Downwind knows every field of the source. It is not reported for a table whose DDL is not
    in the repository, or for a read that was already broken before your change.

    ## How to fix it

    Correct the name, or add the field to its source. If the statement has CTEs, check that each one selects the field.
    """
    groups: dict[Ref, list[Fault]] = {}
    accounted = {one.at for account in accounts(change, "attribute") for one in account.broken}
    for fault in change.faults("field"):
        if (
            fault.at not in accounted
            and fault not in removals(change).explained
            and not (fault.effect == "null" and fault.beside)
        ):
            has_one_source = len({ref.parent for ref in fault.refs}) == 1
            groups.setdefault(fault.refs[0] if has_one_source else Ref(fault.reader, fault.name), []).append(fault)
    for ref, faults in groups.items():
        first = min(faults, key=lambda fault: fault.at)
        parents = list(dict.fromkeys(other.parent for other in first.refs if not change.after.field(other)))
        holders = (change.after.field(one) if one.field else change.after.asset(one.asset) for one in parents)
        known = [field.name for holder in holders if holder for field in holder.fields]
        where = (
            f"{label(parents[0])} has no field `{first.name}`"
            if len(parents) == 1
            else f"no table in scope has a field `{first.name}`"
        )
        advice = (
            did_you_mean(first.name, known).strip()
            or "Correct the name, or select the field where it should come from."
        )
        broken = [Broken.by(fault) for fault in faults]
        yield finding(change, "field-unknown", "error", where, advice, ref, first.at, broken)


@rule()
def migration_missing(change: Change) -> Iterator[Outcome]:
    """A change makes an ORM model and its migrations disagree.

    One has a table or column that the other lacks, or they disagree on whether a column can be null. A difference that
    existed before your change is not reported. A schema file that is kept beside SQL migrations is compared in the same
    way as a model.

    If either one loses a column, that column is effectively gone: the database drops it, or the application stops
    filling it. If something still reads it, you get the error `field-removed`.

    ## How to fix it

    Generate the migration (`manage.py makemigrations`, `alembic revision --autogenerate`), or change the model.
    """
    return only("migration-missing", model_gaps(change))
