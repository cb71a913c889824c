"""Types that a reader cannot take."""

from collections.abc import Iterator

from downwind.gate import decoders
from downwind.gate.change import Change
from downwind.gate.reliance import copies, relying
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, finding, label, rule
from downwind.link.questions import walks
from downwind.link.results import Fault, Relies
from downwind.model.assets import Field, Ref
from downwind.model.findings import Finding, Level
from downwind.sql.resolve.operators import SAMPLES


@rule(cause="break")
def type_changed(change: Change) -> Iterator[Finding]:
    """A field gets a type that one of its readers cannot handle.

    Downwind looks at what each reader does with the field. It fails on arithmetic with text, on comparing a UUID with a
    number, or on writing a `bigint` to an `integer` column. Widening, as from `varchar(32)` to `varchar(64)`, passes
    unless the value is then written to a column that is too narrow.

    A consumer that decodes a message into a struct, class or schema breaks if it cannot decode a key, even one that it
    never uses. If that depends on the values, as when Jackson accepts `"12"` as a number, it is a warning.

    In untyped code, Downwind looks for arithmetic, comparisons with a number, string methods and indexing. Code that
    converts the value, as in `int(x)`, or tests it with `isinstance`, can handle any type.

    If the type gets narrower or changes kind, but its readers only pass the value on or cast it, you get a warning.

    ## How to fix it

    Add a field of the new type beside the old one and move the readers, or add casts to them in the same pull request.
    """
    yield from (_undecodable(change, one) for one in decoders.refusals(change))
    changed = dict(_retyped(change))
    refusals: dict[Ref, list[Fault]] = {}
    for fault in dict.fromkeys(change.new.faults):
        for ref in fault.refs if fault.kind == "type" else ():
            if ref in changed and _is_caused(change, fault, *changed[ref]):
                refusals.setdefault(_root(change, ref, changed), []).append(fault)
                break
    for ref, (old, new) in changed.items():
        faults = refusals.get(ref, [])
        if not old.type.known and not change.sources.is_new(new.at):
            continue  # we have only learnt what its type always was
        is_root = _root(change, ref, changed) == ref
        needs = _unmet(change, ref, old, new) if is_root else []
        if not faults and not needs and (new.type.holds(old.type) or not is_root):
            continue
        broken = [*map(Broken.by, faults), *(Broken(one.at, one.reader) for one in needs)]
        message = f"{label(ref)} " + (f"changed from {old.type} to" if old.type.known else "is now") + f" {new.type}"
        level: Level = "warning"
        advice = "Its readers pass it on or cast it. Check that everything downstream can handle the new type."
        if broken:
            level = "error" if old.type.known or not all(fault.coerced for fault in faults) else "warning"
            message = f"{message}, and a reader {faults[0].detail if faults else f'uses it as {old.type}'}"
            advice = "Add a field of the new type beside the old one, or cast in the readers in this pull request."
        at = new.altered_at or new.at
        was = change.sources.then(old.at) if at.path == old.at.path else ""
        found = finding(change, "type-changed", level, message, advice, ref, at, broken, flows=[ref], was=was)
        if broken or found.downstream:
            yield found


def _unmet(change: Change, ref: Ref, old: Field, new: Field) -> list[Relies]:
    """The uses that could take the old type and not the new, by readers that see neither."""
    if old.type.family == new.type.family or all(one.family != new.type.family for one in SAMPLES):
        return []
    uses = relying(change.after, copies(change.after, ref), "kind")
    return [one for one in uses if old.type.family in one.what and new.type.family not in one.what]


def _undecodable(change: Change, refusal: decoders.Refusal) -> Finding:
    write, was = refusal.write, refusal.was
    broken = [Broken(one.at, one.reader) for one in refusal.decoders]
    is_retyped = was is not None and was.type.known and not was.type.same(write.type)
    sent = f"changed from {was.type} to {write.type}" if was and is_retyped else f"is sent as {write.type}"
    refuses = "cannot decode it" if refusal.certain else "may fail to decode it"
    level: Level = "error" if refusal.certain else "warning"
    message = f"{label(write.ref)} {sent}, and a reader that takes {refusal.decoders[0].spelt} {refuses}"
    advice = "Send the new type under a new key, or change the readers first to take both."
    ref, then = write.ref, change.sources.then(was.at) if was and is_retyped else ""
    return finding(change, "type-changed", level, message, advice, ref, write.at, broken, flows=[ref], was=then)


def _retyped(change: Change) -> Iterator[tuple[Ref, tuple[Field, Field]]]:
    pairs = list(change.kept_fields())
    for removal in removals(change):
        ref = removals(change).renamed(removal.ref)
        if (old := change.before.field(removal.ref)) and (new := change.after.field(ref)):
            pairs.append((ref, old, new))
    for ref, old, new in pairs:
        if new.type.known and not old.type.same(new.type):
            yield ref, (old, new)


def _is_caused(change: Change, fault: Fault, old: Field, new: Field) -> bool:
    """Within one family of types only a write can fail, and one that could fail before is not the change's doing."""
    known = any((one.kind, one.reader, one.refs) == ("type", fault.reader, fault.refs) for one in change.old.faults)
    return not known and (old.type.family != new.type.family or fault.is_write)


def _root(change: Change, ref: Ref, changed: dict[Ref, tuple[Field, Field]]) -> Ref:
    seen = {ref}
    while changed[ref][1].logic:
        inputs = (hop.ref for hop in walks.steps_up(change.after, ref) if hop.edge.use == "value")
        source = next((one for one in inputs if one in changed and one not in seen), None)
        if source is None:
            break
        seen.add(ref := source)
    return ref
