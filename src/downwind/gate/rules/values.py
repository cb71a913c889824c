"""The values that a field takes, and what they mean."""

from collections.abc import Iterator

from downwind.gate.change import Change, derived
from downwind.gate.logic import logic_changes
from downwind.gate.reliance import copies, edit_about, let_down, relying
from downwind.gate.removals import removals
from downwind.gate.rule import label, rule
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Relies, mark
from downwind.model.assets import Ref, walk_fields
from downwind.model.findings import Finding
from downwind.model.place import Place

_Values = dict[str, Place]


@rule()
def value_removed(change: Change) -> Iterator[Finding]:
    """A field can no longer have a value that something still compares it with, or writes to it.

    For example, `FULFILLED = "fulfilled"` becomes `"completed"`, and a model that filters on the old value gets no new
    rows. Downwind learns a field's values from its enum, its CHECK list, its ORM's choices, dbt's `accepted_values`, or
    the literals that a query or a sender gives it. It follows them through copies and plain selects.

    ## How to fix it

    First let each reader accept both values, as in `status in ('fulfilled', 'completed')`, or change the readers in the
    same pull request. PostgreSQL rejects a label that is not in the enum, so compare `status::text` there.
    """
    told: set[Relies] = set()
    for ref, old, new in _relisted(change):
        gone, come = [one for one in old if one not in new], {mark(one) for one in new if one not in old}
        uses = list(relying(change.after, copies(change.after, ref), "value")) if gone else []
        # A reader that has the new value beside the old one is ready for both.
        ready = {(one.ref, one.reader, one.at.path) for one in uses if one.what[0] in come}
        for value in gone:
            broken = [
                one
                for one in uses
                if one.what == (mark(value),) and one not in told
                if one.effect == "fails" or (one.ref, one.reader, one.at.path) not in ready
                if not any(_may_hold(change.after, other, value, set()) for other in (one.ref, *one.beside))
            ]
            if broken:
                told.update(broken)
                message = f"{label(ref)} can no longer be {_shown(change, ref, value)}, but that value is still used"
                advice = "Keep the value until its readers take the new one too, or change them in this pull request."
                at, was = edit_about(change, value, old[value], *new.values())
                yield let_down(change, "value-removed", "error", (message, advice), ref, broken, at, was)


@rule()
def value_unhandled(change: Change) -> Iterator[Finding]:
    """A field can have a new value that a reader's CASE expression does not handle.

    The CASE had a branch for every value and has no ELSE, so it returns NULL for the new one. This is a warning.

    ## How to fix it

    Add a branch for the value, or an ELSE.
    """
    told: set[Relies] = set()
    for ref, old, new in _relisted(change):
        come = [one for one in new if one not in old]
        uses = list(relying(change.after, copies(change.after, ref), "cases")) if come else []
        for value in come:
            missed = [one for one in uses if mark(value) not in one.what and set(map(mark, old)) <= set(one.what)]
            if missed := [one for one in missed if one not in told and old.keys() <= new.keys()]:
                told.update(missed)
                message = f"{label(ref)} can now be {_shown(change, ref, value)}, for which a CASE has no branch"
                at, was = edit_about(change, value, new[value])
                words = message, "Add a branch for it, or an ELSE."
                yield let_down(change, "value-unhandled", "warning", words, ref, missed, at, was)


@rule()
def logic_changed(change: Change) -> Iterator[Finding]:
    """A field keeps its name, but its inputs, arithmetic or filters change.

    For example, `created_at` becomes `settled_at`, `amount` becomes `amount / 100`, or a migration multiplies or
    divides a whole column. Every reader still runs, but its numbers change. This is a warning. To make it an error, set
    `levels = { logic-changed = "error" }`.

    Downwind follows renames and plain copies before it compares, so an alias that keeps an old name is not reported.
    Neither are changes to layout, comments, aliases or the order of conditions, or a cast to anything but a date. A
    model is not compared if one of its macros or values is known on only one side of the change.

    ## How to fix it

    If the meaning is new, add it under a new name and leave the old field as it was.
    """
    if change.has_contracts:
        from downwind.gate.contracts.logic import under_contracts

        yield from under_contracts(change, logic_changes(change))
    else:
        yield from logic_changes(change)


@derived
def _relisted(change: Change) -> list[tuple[Ref, _Values, _Values]]:
    """The fields whose values are known on both sides and differ, each before those that are copied from it."""
    refs = [
        Ref(old.id, path)
        for old, _ in change.assets
        for path, one in walk_fields(old.fields)
        if one.values or one.type.labels
    ]
    refs += [write.ref for write in change.old.writes if write.constants or write.type.labels]
    found = []
    for ref in dict.fromkeys(refs):
        now = removals(change).renamed(ref)
        old, new = _values(change.before, ref), _values(change.after, now)
        if old and new and old.keys() != new.keys():
            found.append((now, old, new))
    return sorted(found, key=lambda one: (-len(copies(change.after, one[0])), one[0]))


def _values(graph: Graph, ref: Ref) -> _Values:
    """Empty unless all are known. A key of a message has those that its senders spell out."""
    field, asset = graph.field(ref), graph.asset(ref.asset)
    if field and field.values:
        return dict(field.values)
    if field and field.type.labels and not field.logic:
        return dict.fromkeys(field.type.labels, field.at)
    if asset is None or (asset.kind != "topic" and "." not in ref.field):
        return {}
    writes = graph.writes(ref.asset)
    own = [one for one in writes if one.ref == ref]
    unseen = any(one.ref == ref.parent and (one.open or not one.built) for one in writes)
    sent = [(one.constants or one.type.labels, one.at) for one in own]
    is_whole = not unseen and all(values for values, _ in sent)
    return {str(value): at for values, at in sent for value in values} if is_whole else {}


def _may_hold(graph: Graph, ref: Ref, value: str, seen: set[Ref]) -> bool:
    """Whether a field is known to get a value still, as from another branch of a UNION."""
    seen.add(ref)
    if (own := _values(graph, ref)) and value not in own:
        return False
    sources = [hop.ref for hop in walks.steps_up(graph, ref) if hop.edge.copies and hop.ref not in seen]
    return any(_may_hold(graph, one, value, seen) for one in sources) if sources else bool(own)


def _shown(change: Change, ref: Ref, value: str) -> str:
    """As a cited line would show it."""
    return change.sources.derived(f"{ref.leaf} = '{value[:60]}'").partition("= ")[2]
