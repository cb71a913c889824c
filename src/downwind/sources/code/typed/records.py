"""Instances of classes and structs, whose fields have a declared type and a name on the wire."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.rows import Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, contents
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Unknown,
    Value,
    distinct,
    either,
    is_vague,
    options,
    text,
    texts_of,
)
from downwind.sources.code.typed import makers
from downwind.sources.code.typed.hints import Hint, example, language, read_hint, with_type

#: The slot that holds what a record was decoded or loaded from.
SOURCE = "<source>"
#: The codec of a row that an ORM loaded.
ROW = "row"
# A field of such a name or type may decide where messages go, and is worth looking up where it was set.
_ROUTES = re.compile("topic|queue|stream|subject|publish|produc|consum|kafka|writer|reader|emitter|bus$|sender", re.I)


class Member(NamedTuple):
    name: str
    at: Place
    node: form.Assign
    owner: Class

    def hint(self, ev: Evaluator, bound: Mapping[str, Hint] = {}) -> Hint:
        return read_hint(ev, self.node.type, self.owner.scope, bound)

    def marks(self, ev: Evaluator, *names: str) -> Args | None:
        return marks(ev, self.node.decorators, self.owner.scope, *names)


class Wire(NamedTuple):
    """How a field is spelt outside the program. A `getter` gives it its value, where no field of its name does."""

    name: str
    at: Place
    #: The other names that it is read from. With none at all, it is only written.
    reads: tuple[str, ...] = ()
    written: bool = True
    sure: bool = True
    required: bool = False
    getter: str = ""
    #: Its own fields stand in its place.
    inline: bool = False
    #: It is converted in a way of its own, so its type says nothing.
    custom: bool = False


def marks(ev: Evaluator, decorators: tuple[form.Expr, ...], scope: Scope, *names: str) -> Args | None:
    """The arguments of the first annotation, decorator or tag that has one of these names."""
    for one in decorators:
        if form.last_name(one) in names:
            return ev.arguments(one, scope) if isinstance(one, form.Call) else Args(ev.here)
    return None


def class_marks(ev: Evaluator, cls: Class, *names: str) -> Args | None:
    """Its own, or else the nearest base's."""
    found = (marks(ev, one.node.decorators, one.scope, *names) for one in cls.classes(ev))
    return next((args for args in found if args), None)


def members(ev: Evaluator, cls: Class) -> dict[str, Member]:
    """The fields of its instances, the inherited ones first."""

    def compute(fresh: Evaluator) -> dict[str, Member]:
        return {
            name: Member(name, fresh.at(one.scope, node.line), node, one)
            for one in reversed(cls.classes(fresh))
            for name, node in one.declarations()
            if not node.static
        }

    return cls.once(ev, "members", compute, {})


class Payload(Value):
    def __init__(self, ev: Evaluator, data: Value, codec: str) -> None:
        self.data, self.codec, self.given = data, codec, data.given
        self.origins = distinct([origin for one in contents(ev, data) for origin in one.origins])
        self.live = any(not one.store.home for one in self.origins)


class Record(Instance):
    """One with a source reads a field from there only when the field is used."""

    #: The call that led to its making.
    caller: Place | None = None
    #: The fields by which it was reached, which for settings spell their key.
    trail: tuple[Member, ...] = ()

    def __init__(self, ev: Evaluator, hint: Hint, vague: bool = False, given: int = 0) -> None:
        assert isinstance(hint.core, Class)
        super().__init__(ev, ev.here, hint.core, vague, given)
        self.bound = dict(zip(self.cls.node.generics, hint.args, strict=False))

    def sources(self, ev: Evaluator) -> list[Payload]:
        slot = self.state(ev).slots.get(SOURCE)
        return [one for one in options(slot.value) if isinstance(one, Payload)] if slot else []

    def load(self, ev: Evaluator, data: Value, codec: str) -> Record:
        """Its fields now come from `data`."""
        ev.heap[self] = State({SOURCE: Slot(Payload(ev, data, codec), self.at)})
        return self

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        slot, member = self.state(ev).slots.get(name), members(ev, self.cls).get(name)
        if slot and slot.sure and (slot.value is not NONE or not self.vague):
            return slot.value
        sources = self.sources(ev)
        if member is None:
            return slot.value if slot else self._undeclared(ev, name, at, sources)
        found = [one for source in sources if (one := self._taken(ev, source, member, at)) is not None]
        if slot and slot.value is not NONE:
            found.append(slot.value)
        if found:
            return either(found)
        value = self._initial(ev, member)
        if isinstance(value, Record) and value.owner is ev:
            value.trail = (*self.trail[-4:], member)
        if isinstance(value, Shape | Items | Outside):
            self.set(ev, name, Slot(value, member.at))
        return value

    def _undeclared(self, ev: Evaluator, name: str, at: Place, sources: list[Payload]) -> Value:
        if found := ev.language.instance_attr(ev, self, name, at):
            return found
        if sources and not self.cls.member(ev, name):  # the field may be one that a change took away
            if isinstance(row := sources[0].data, Row):
                return row.attr(ev, name, at)
            return sources[0].data.index(ev, text(language(ev).guessed_wire(name, sources[0].codec), at), at, "null")
        return super().attr(ev, name, at)

    def _taken(self, ev: Evaluator, source: Payload, member: Member, at: Place) -> Value | None:
        if isinstance(source.data, Row):
            entity = source.data.entity
            if member.name in entity.links:
                return as_records(ev, source.data.attr(ev, member.name, at))
            if member.name not in entity.columns:
                return None
            return with_type(entity.read(ev, member.name, at), member.hint(ev))
        wire = language(ev).wires(ev, self.cls, source.codec).get(member.name)
        if wire is None or not wire.reads:
            return None
        found, starts = [], []
        for name in wire.reads:
            starts.append(len(ev.effects.reads))
            effect: Effect = "fails" if wire.required or (source.codec == "db" and len(wire.reads) == 1) else "null"
            found.append(source.data if wire.inline else source.data.index(ev, text(name, at), at, effect))
        ev.stand_in(starts)
        hint, value = member.hint(ev, self.bound), either(found)
        return example(ev, hint, value, source.codec) if is_vague(value) or wire.inline else value

    def _initial(self, ev: Evaluator, member: Member) -> Value:
        """The value of a field that nothing in sight has set."""
        own, name, node = language(ev), member.name, member.node
        if ev.deep and (found := own.supplied(ev, self, member)):
            return found
        hint = member.hint(ev, self.bound)
        value: Value | None = None
        if self.vague and ev.deep and _ROUTES.search(name + " " + hint.name):
            value = makers.only_value(ev, self.cls, name)
        is_set_later = (
            self.vague or isinstance(hint.core, Outside) or not node.type
        ) and self.cls.node.kind != "interface"
        if value is None and is_set_later and (ev.deep or node.type is None):
            self.set_up(ev, lambda method: name in method.sets and (self.vague or method.name != own.constructor))
            value = slot.value if (slot := self.state(ev).slots.get(name)) else None
        if value in (None, NONE) and node.value and (self, name) not in ev.prepared and (ev.deep or not node.type):
            ev.prepared.add((self, name))
            queries, ev.effects = ev.effects, type(ev.effects)()  # it ran before this function did
            try:
                value = ev.value(node.value, Scope(member.owner.scope.path, member.owner.scope, {"this": self}))
            finally:
                queries.sql += ev.effects.sql
                ev.effects = queries
                ev.prepared.discard((self, name))
            # Something else may have set it since.
            value = None if self.vague and (isinstance(value, Const) or _is_empty(ev, value)) else value
        if value is None and not self.vague and (zero := own.zero(ev, hint)):
            return zero
        if value is None or value is NONE:
            value = Unknown((), self.given and DERIVED, name)
        return example(ev, hint, value) if is_vague(value) else value

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        super().put(ev, key, value, at)
        if entity := language(ev).entity(ev, self.cls):
            row = {name: Slot(NOTHING if name in entity.links else value, at) for name in texts_of(key)}
            entity.write(ev, State(row), at, strict=False)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        names = texts_of(key)
        return either([self.attr(ev, name, at) for name in names]) if names else super().index(ev, key, at, effect)

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self  # it stands for an Optional or a promise of itself too

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        method = self.cls.member(ev, name)
        if isinstance(method, Function) and not method.node.getter:
            return language(ev).call_on(ev, self, method.on(self, self.cls), args)
        if language(ev).calls_fields and (name in members(ev, self.cls) or name in self.state(ev).slots):
            return self.attr(ev, name, args.at).call(ev, args)
        return ev.language.method(ev, self, name, args)

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return language(ev).encode(ev, self, "json")


def _is_empty(ev: Evaluator, value: Value) -> bool:
    return (isinstance(value, Items) and not value.items) or (type(value) is Shape and not value.state(ev).slots)


def record_of(ev: Evaluator, cls: Class, vague: bool = False, given: int = 0) -> Record:
    return Record(ev, Hint(core=cls), vague, given)


def as_records(ev: Evaluator, value: Value) -> Value:
    """Rows, as instances of their model's class."""
    if isinstance(value, Items):
        return Items([as_records(ev, one) for one in value.items], value.exact, ev)
    if isinstance(value, Row) and value.cls:
        return record_of(ev, value.cls, vague=True).load(ev, value, ROW)
    return value if value is not None else NOTHING


def copied(ev: Evaluator, record: Record) -> Record:
    copy = record_of(ev, record.cls, record.vague, record.given)
    ev.heap[copy] = record.state(ev)
    return copy


def cast(ev: Evaluator, value: Value, hint: Hint) -> Value:
    """A message that was decoded as a base class is one of its subclasses."""
    if isinstance(value, Record) and isinstance(hint.core, Class) and hint.core not in value.cls.classes(ev):
        sources = value.sources(ev)
        if sources and sources[0].live:
            return Record(ev, hint, True, value.given).load(ev, sources[0].data, sources[0].codec)
        return example(ev, hint, Unknown((), value.given)) if value.vague else value
    return example(ev, hint, value) if is_vague(value) else value
