"""A table as any ORM maps it, and one of its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.readers.code import outbox, sends
from downwind.readers.code.classes import Class, Function
from downwind.readers.code.effects import Model, Origin, Store
from downwind.readers.code.shapes import Shape, Slot, State
from downwind.readers.code.values import NOTHING, Args, Items, Unknown, Value, derived, texts_of

if TYPE_CHECKING:
    from downwind.readers.code.evaluator import Evaluator


@dataclass(frozen=True, slots=True)
class Link:
    """An attribute that leads to rows of another table. Those are looked up late, because models refer in circles."""

    target: Callable[[Evaluator], Entity | None]
    many: bool = False


@dataclass(slots=True, eq=False)
class Entity:
    store: Store
    cls: Class | None
    #: The table and column behind each attribute, inherited ones too.
    columns: dict[str, tuple[Store, str]] = field(default_factory=dict)
    links: dict[str, Link] = field(default_factory=dict)
    #: What it declares: its own table, and any that hold its many-to-many links.
    models: list[Model] = field(default_factory=list)
    #: What `many` rows of it are, when a link leads to them.
    collection: Callable[[Entity], Value] = lambda entity: Items([Row(entity)], False)
    #: Attributes that its base classes may have, unseen.
    open: bool = False
    #: The column that an attribute would have had.
    spell: Callable[[str], str] = str

    def read(self, ev: Evaluator, name: str, at: Place, use: Use = "named") -> Value:
        """A name that is no attribute of the model is noted too, as it may be one that a change took away."""
        if name not in self.columns:
            if name not in self.links and not name.startswith("_") and not self.has_member(ev, name):
                # A column that the model maps under another name cannot be reached by its own.
                is_hidden = (self.store, name) in self.columns.values()
                for column in dict.fromkeys((name, name if is_hidden else self.spell(name))):
                    if is_hidden or (self.store, column) not in self.columns.values():
                        ev.read(Origin(self.store, (column,), at), use, "missing" if is_hidden else "perhaps")
            return Unknown(label=name)
        store, column = self.columns[name]
        origin = Origin(store, (column,), at)
        ev.read(origin, use)
        return Unknown((origin,), 0, name)

    def has_member(self, ev: Evaluator, name: str) -> bool:
        return self.cls is not None and any(name in cls.body.statements for cls in self.cls.classes(ev))

    def write(self, ev: Evaluator, values: State, at: Place, *, strict: bool = True) -> None:
        """Unless it is `strict`, a name that the model lacks is taken to be no column."""
        rows: dict[Store, dict[str, Slot]] = {self.store: {}}
        for name, slot in values.slots.items():
            if name in self.columns:
                store, column = self.columns[name]
                key = slot.value.entity.columns.get("pk") if isinstance(slot.value, Row) else None
                value = Unknown((Origin(key[0], (key[1],), slot.at, named=False),)) if key else slot.value
                rows.setdefault(store, {})[column] = slot._replace(value=value)
            elif strict and slot.sure and not self.open and self._is_stray(ev, name, slot.value):
                rows[self.store][name] = slot
        if outbox.is_outbox(self.store.name[-1]):
            outbox.insert(ev, {name: slot.value for name, slot in rows[self.store].items()}, at)
        for store, slots in rows.items():
            rest = tuple(one for one in values.rest if one.origins and store == self.store)
            if slots or rest:
                sends.write(ev, store, State(slots, rest, values.lacks), at)

    def _is_stray(self, ev: Evaluator, name: str, value: Value) -> bool:
        """The other side of a link is often declared only there."""
        may_be_link = f"{name}_id" in self.columns or isinstance(value, Row | Items)
        return not (may_be_link or name in self.links or name.startswith("_") or self.has_member(ev, name))

    def whole(self, ev: Evaluator, at: Place) -> Shape:
        """A row as an object, which names no column."""
        slots = {
            name: Slot(Unknown((Origin(store, (column,), at, named=False),)), at)
            for name, (store, column) in self.columns.items()
            if name != "pk" and not (name in self.links and f"{name}_id" in self.columns)
        }
        return Shape(ev, at, State(slots))


class Row(Value):
    def __init__(self, entity: Entity, extras: dict[str, Value] | None = None) -> None:
        self.entity, self.cls = entity, entity.cls
        self.label = entity.cls.label if entity.cls else ""
        #: What its query added to it.
        self.extras = extras or {}

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        entity = self.entity
        if name in self.extras:
            return self.extras[name]
        if link := entity.links.get(name):
            entity.read(ev, name, at, "join")
            target = link.target(ev)
            return NOTHING if target is None else target.collection(target) if link.many else Row(target)
        if name in ev.language.whole:
            return entity.whole(ev, at)
        if name not in entity.columns and self.cls and entity.has_member(ev, name):
            member = self.cls.member(ev, name)
            if isinstance(member, Function):
                method = member.on(self, self.cls)
                return method.call(ev, Args(at)) if member.node.getter else method
            return member or NOTHING
        return entity.read(ev, name, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if self.entity.has_member(ev, name):
            return self.attr(ev, name, args.at).call(ev, args)
        return ev.language.method(ev, self, name, args)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        names = texts_of(key)
        return self.attr(ev, names[0], at) if len(names) == 1 else derived([key])

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        self.entity.write(ev, State(dict.fromkeys(texts_of(key), Slot(value, at))), at, strict=False)


def given(args: Args) -> State:
    """The arguments by name, as an object."""
    slots = {name: Slot(value, args.place(name), name not in args.unsure) for name, value in args.named.items()}
    return State(slots, tuple(args.rest))
