"""Which fields a change takes away, who still reads each, and which one line is the cause."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct, field

from downwind.gate.change import Change, derived
from downwind.gate.rule import Broken
from downwind.gate.writers import Writers
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Fault
from downwind.model.assets import Edge, Effect, Field, Ref, walk_fields, within
from downwind.model.place import BlindSpot, Place


class Removal(Struct):
    ref: Ref
    #: Where it was at the base. None when nothing there defined it.
    was_at: Place | None
    #: Its new name and place, if it seems to be renamed.
    successor: tuple[str, Place] | None
    broken: set[Broken] = field(default_factory=set)


class Removals:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.before, self.after = change.before, change.after
        self._found: dict[Ref, Removal] = {}
        #: The faults that a removal explains.
        self.explained: set[Fault] = set()
        #: The fields and assets that a removal leaves partly null.
        self.drained: set[Ref] = set()
        writers = Writers(change)
        self._unsent = writers.unsent
        self.blind_spots = writers.blind_spots
        for ref in (*self._vanished, *self._unsent, *(one for one in change.statements if one.field)):
            self._note(ref)
        for fault in dict.fromkeys(change.new.faults):
            if fault.kind in ("field", "shadowed"):
                self._attribute(fault)
        for fault in change.faults("count"):
            self._add_miscount(fault)

    def __iter__(self) -> Iterator[Removal]:
        return iter(self._found.values())

    @cached_property
    def _vanished(self) -> dict[Ref, Field]:
        """Fields that an asset's definition had and has no more, without those inside them."""
        found: dict[Ref, Field] = {}
        for old, new in self.change.assets:
            for path, one in walk_fields(old.fields) if new else ():
                ref = Ref(old.id, path)
                if not self.after.field(ref) and ("." not in path or self.after.field(ref.parent)):
                    found[ref] = one
        return found

    def _lost(self, ref: Ref) -> bool:
        """Whether the base had a field that the head is known not to have."""
        if ref in self._unsent:
            return True
        if self.after.field(ref) or not self.change.had(ref):
            return False
        asset, old = self.after.asset(ref.asset), self.before.field(ref)
        if asset is None or (old and old.origin == "code"):
            return True
        parent = self.after.field(ref.parent)
        return not (parent.open if parent else asset.open and ref.field.partition(".")[0] not in asset.lacks)

    def root(self, ref: Ref) -> Ref:
        """The field whose loss took this one with it."""
        seen = {ref}
        while True:
            if "." in ref.field and self._lost(ref.parent):
                ref = ref.parent
                continue
            for hop in walks.steps_up(self.before, ref):
                follows = not hop.edge.named or not self.change.sources.changed(hop.edge.at)
                inherits = (
                    hop.edge.use == "value" and within(ref.field, hop.edge.target.field) and hop.ref.leaf == ref.leaf
                )
                if inherits and follows and hop.ref not in seen and self._lost(hop.ref):
                    seen.add(ref := hop.ref)
                    break
            else:
                return ref

    def _removal(self, ref: Ref) -> Removal | None:
        """The removal that `ref` is part of. None if its cause is that a whole asset is gone or unreadable."""
        ref = self.root(ref)
        then, now = self.before.asset(ref.asset), self.after.asset(ref.asset)
        if now is None or now.unread or (then and then.defined and not now.defined):
            return None
        if ref not in self._found:
            unsent = self._unsent.get(ref)
            write, next_write = (unsent.write, unsent.successor) if unsent else (None, None)
            old = self.before.field(ref)
            successor = (next_write.ref.leaf, next_write.at) if next_write else self.successor(ref)
            self._found[ref] = Removal(ref, write.at if write else old.at if old else None, successor)
        return self._found[ref]

    def _note(self, ref: Ref) -> None:
        """No fault marks a read of an open asset or object, so look for those that name what is gone."""
        if not self._lost(ref) or (ref not in self._unsent and self._may_still_arrive(self.root(ref))):
            return
        removal = self._removal(ref)
        if removal is None:
            return
        events = self._unsent[removal.ref].events if removal.ref in self._unsent else set()
        for start, silently in ((ref, False), *((place, True) for place in self._drained(ref))):
            for edge in walks.naming(self.after, start):
                if not (edge.events and events and events.isdisjoint(("", *edge.events))):
                    self._break(removal, edge, "null" if silently else edge.effect)
        for edge in self._redirected(ref):
            self._break(removal, edge, "null")

    def _break(self, removal: Removal, edge: Edge, effect: Effect) -> None:
        if not (effect == "null" and self._finished(removal, edge.beside)):
            removal.broken.add(Broken(edge.at, edge.target.asset, effect))

    def _redirected(self, ref: Ref) -> Iterator[Edge]:
        """Lines that named `ref` and still resolve without it, because other branches of a UNION have the name."""
        for edge in self.before.edges_from(ref.asset) if not self.after.field(ref) else ():
            if edge.source == ref and edge.named and not self.change.sources.changed(edge.at):
                now = self.after.edges_to(edge.target.asset)
                there = {one.source for one in now if one.named and one.at == edge.at and not one.guessed}
                others = {one.source for one in self.before.edges_to(edge.target.asset) if one.at == edge.at} - {ref}
                if any(other.leaf == ref.leaf for other in there & others) and self.renamed(ref) not in there:
                    self.drained.add(Ref(edge.target.asset))
                    yield edge

    def _drained(self, ref: Ref) -> Iterator[Ref]:
        """Fields that carried `ref` and outlive it, as a column of a UNION BY NAME does, with nulls in its place."""
        for edge in self.before.edges_from(ref.asset):
            carried_it = edge.source == ref and edge.copies and not edge.named
            if carried_it and self.after.field(edge.target) and not self.change.sources.changed(edge.at):
                inputs = (hop.ref for hop in walks.steps_up(self.after, edge.target))
                if self.renamed(ref) not in inputs and not self.after.field(ref):
                    self.drained.add(edge.target)
                    yield edge.target

    def _may_still_arrive(self, ref: Ref) -> bool:
        """Whether a field that is no longer spelt out may be there all the same."""
        asset, parent = self.after.asset(ref.asset), self.after.field(ref.parent)
        if (
            ref in self._unsent
            or asset is None
            or not (parent.open if parent else asset.open)
            or ref.field in asset.lacks
        ):
            return False
        if self.change.newly_blind(asset.at.path):
            return True
        if any(hop.edge.copies and self._known_upstream(hop.ref, {ref}) for hop in walks.steps_up(self.after, ref)):
            return True
        if parent and not parent.fields:
            reason = f"the keys of `{ref.parent.field}` can no longer be seen"
            self.blind_spots.append(BlindSpot(parent.at, reason, "dynamic"))
        return bool(parent and not parent.fields)

    def _known_upstream(self, ref: Ref, seen: set[Ref]) -> bool:
        if self.change.had(ref):
            return not self._lost(ref)
        hops = [hop for hop in walks.steps_up(self.after, ref) if hop.edge.copies and hop.ref not in seen]
        return any(self._known_upstream(hop.ref, seen | {ref}) for hop in hops)

    def _attribute(self, fault: Fault) -> None:
        for ref in fault.refs:
            if not self._lost(ref) or (fault.once and fault not in self.change.new_faults):
                continue
            if fault.kind == "shadowed" and (self._may_still_arrive(self.root(ref)) or not self._named_it(fault, ref)):
                continue
            self.explained.add(fault)
            removal = self._removal(ref)
            if removal and not (fault.effect == "null" and self._finished(removal, fault.beside)):
                removal.broken.add(Broken.by(fault))
            return

    def _add_miscount(self, fault: Fault) -> None:
        """A removal that is reported anyway also explains the INSERT or UNION that it leaves a column short."""
        involved = {ref.asset for ref in fault.refs}
        for removal in self:
            places = walks.carried(self.before, removal.ref) if removal.broken and not removal.successor else ()
            if any(place.asset in involved for place in places):
                removal.broken.add(Broken.by(fault))
                self.explained.add(fault)
                return

    def _named_it(self, fault: Fault, ref: Ref) -> bool:
        """Whether the same reader took this name for `ref` at the base, and not already for something else."""
        edges = [edge for edge in self.before.edges_from(ref.asset) if edge.named and edge.target.asset == fault.reader]
        wrote_it = any(write.ref == ref and write.writer == fault.reader for write in self.before.writes(ref.asset))
        if not wrote_it and not any(within(edge.source.field, ref.field) for edge in edges):
            return False
        return fault in self.change.new_faults or not self.change.sources.is_new(fault.at)

    def _finished(self, removal: Removal, beside: tuple[Ref, ...]) -> bool:
        """A read inside COALESCE beside its successor is a finished rename."""
        if removal.successor:
            return any(other.leaf == removal.successor[0] for other in beside)
        # With no new name in this change, the successor shipped earlier, and so is a sibling that is still there.
        sibling = removal.ref.parent
        return any(other.leaf != removal.ref.leaf and self._exists(sibling.child(other.leaf)) for other in beside)

    def _exists(self, ref: Ref) -> bool:
        return bool(self.after.field(ref)) or any(write.ref == ref for write in self.after.writes(ref.asset))

    def successor(self, ref: Ref) -> tuple[str, Place] | None:
        """The field that a vanished one seems to be renamed to."""
        old = self.before.field(ref)
        then, now = _children(self.before, ref.parent), _children(self.after, ref.parent)
        added = [one for one in now if all(one.name != other.name for other in then)]
        stated = self.change.statements.get(ref)
        found = [one for one in added if ref.leaf in one.was or (stated and stated.now == one.name)]
        if not found and old and ref not in self.change.statements:
            found = [one for one in added if old.logic and one.logic == old.logic]
            place, replaced = self.change.sources.follow(old.at)
            position = then.index(old) if old in then else -1
            same_spot = [one for one in added if replaced and one.at == place and one.type.family == old.type.family]
            found = found or [one for one in same_spot if len(same_spot) == 1 or now.index(one) == position]
            remade = len(added) == 1 and added[0].at.path != old.at.path and len(then) == len(now)
            found = found or [one for one in added if remade and now.index(one) == position]
        return (found[0].name, found[0].at) if found else None

    def renamed(self, ref: Ref) -> Ref:
        """What a field of the base is called in the head."""
        if ref in self._unsent:
            write = self._unsent[ref].successor
            return write.ref if write else ref
        if (moved := self.change.statements.get(Ref(ref.asset))) and moved.now and (new := self.after.asset(moved.now)):
            return Ref(new.id, next((one.name for one in new.fields if ref.field in one.was), ref.field))
        if not ref.field or self.after.field(ref):
            return ref
        if "." in ref.field and (parent := self.renamed(ref.parent)) != ref.parent:
            return parent.child(ref.leaf)
        successor = self.successor(ref)
        return ref.parent.child(successor[0]) if successor else ref


@derived
def removals(change: Change) -> Removals:
    return Removals(change)


def _children(graph: Graph, ref: Ref) -> tuple[Field, ...]:
    parent = graph.field(ref) if ref.field else graph.asset(ref.asset)
    return parent.fields if parent else ()
