"""A table as any ORM maps it, and one of its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.sources.code.effects import Model, Origin, Store
from downwind.sources.code.evaluation import outbox, sends
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.program import Namespace
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Unknown,
    Value,
    derived,
    flat,
    options,
    text,
    texts_of,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

#: Among a query's extras, it stands for those whose names are not known.
ANY = "*"


@dataclass(frozen=True, slots=True)
class Link:
    """An attribute that leads to rows of another table. Those are looked up late, because models refer in circles."""

    target: Callable[[Evaluator], Entity | None]
    many: bool = False
    #: For a way back, the target's attribute that leads here.
    key: str = ""
    #: The attribute that it gives its target.
    back: str = ""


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
    #: The link that another model declares to this one, by the name that leads back.
    back: Callable[[Evaluator, str], Link | None] | None = None
    #: Whether a name that it lacks is surely a mistake, as a term of a query and as an attribute of a row.
    is_no_term: Callable[[Evaluator, str], bool] | None = None
    is_no_attribute: Callable[[Evaluator, str], bool] | None = None

    def declare(self, ev: Evaluator, *, assumed: bool = False) -> None:
        """Records its models, the first of them with the names that code knows its columns by."""
        attributes = tuple((name, store.name, column) for name, (store, column) in self.columns.items() if name != "pk")
        classes = self.cls.ids(ev) if self.cls else ()
        ev.effects.models += [
            replace(one, classes=classes, attributes=attributes, assumed=assumed) for one in self.models[:1]
        ]
        ev.effects.models += self.models[1:]

    def link(self, ev: Evaluator, name: str) -> Link | None:
        if name in self.links or name in self.columns or not self.back or self.has_member(ev, name):
            return self.links.get(name)
        return self.back(ev, name)

    def read(
        self,
        ev: Evaluator,
        name: str,
        at: Place,
        use: Use = "named",
        refutes: Callable[[Evaluator, str], bool] | None = None,
    ) -> Value:
        """A name that is no attribute of the model is noted too, as it may be one that a change took away.

        It is a fault by itself where `refutes` says so.
        """
        if ev.watch:
            ev.watch.column(self, name, at)
        if name in self.columns:
            store, column = self.columns[name]
            origin = Origin(store, (column,), at)
            ev.read(origin, use)
            return Unknown((origin,), 0, name)
        if link := self.link(ev, name):
            if link.key and (target := link.target(ev)):
                target.read(ev, link.key, at, "join")
        elif not name.startswith("_") and not self.has_member(ev, name):
            # Code that serves several models may know which of them has the name.
            is_alone = ev.outermost is None and not ev.choosing
            self._note_stray(ev, name, at, use, bool(refutes and is_alone and refutes(ev, name)))
        return Unknown(label=name)

    def _note_stray(self, ev: Evaluator, name: str, at: Place, use: Use, is_sure: bool) -> None:
        if (self.store, name) in self.columns.values():
            # A column that the model maps under another name cannot be reached by its own.
            ev.read(Origin(self.store, (name,), at), use, "missing")
            return
        for column in dict.fromkeys((name, self.spell(name))):
            if (self.store, column) not in self.columns.values():
                ev.read(Origin(self.store, (column,), at), use, "unmapped" if is_sure else "perhaps")

    def has_member(self, ev: Evaluator, name: str) -> bool:
        return self.cls is not None and any(name in cls.body.statements for cls in self.cls.classes(ev))

    def write(self, ev: Evaluator, values: State, at: Place, *, strict: bool = True) -> None:
        """Unless it is `strict`, a name that the model lacks is only a fault if a change took it away."""
        rows: dict[Store, dict[str, Slot]] = {self.store: {}}
        for name, slot in values.slots.items():
            if ev.watch:
                ev.watch.column(self, name, slot.at)
            if name in self.columns:
                store, column = self.columns[name]
                key = slot.value.entity.columns.get("pk") if isinstance(slot.value, Row) else None
                value = Unknown((Origin(key[0], (key[1],), slot.at, named=False),)) if key else slot.value
                rows.setdefault(store, {})[column] = slot._replace(value=value)
            elif strict and slot.sure and not self.open and self._is_stray(ev, name, slot.value):
                rows[self.store][name] = slot
            elif slot.sure and name not in self.links and not name.startswith("_") and not self.has_member(ev, name):
                for column in dict.fromkeys((name, self.spell(name))):
                    if (self.store, column) not in self.columns.values():
                        ev.read(Origin(self.store, (column,), slot.at), "named", "perhaps")
        if outbox.is_outbox(self.store.name[-1]):
            outbox.insert(ev, {name: slot.value for name, slot in rows[self.store].items()}, at)
        for poured in values.rest if strict else ():
            self._take_keys(ev, poured, values, at)
        for store, slots in rows.items():
            rest = tuple(one for one in values.rest if one.origins and store == self.store)
            if slots or rest:
                sends.write(ev, store, State(slots, rest, values.lacks), at)

    def _take_keys(self, ev: Evaluator, poured: Value, values: State, at: Place) -> None:
        """A message that is poured into a model is refused if one of its keys is no longer an attribute."""
        if any(one.copies and one.store.kind == "topic" for one in poured.origins):
            filled = {one.name for model in self.models for one in model.fields if one.has_default}
            for name, (_, column) in self.columns.items():
                if not (
                    name == "pk" or name in self.links or name in (*values.slots, *values.lacks) or column in filled
                ):
                    poured.index(ev, text(name, at), at, "null")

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
    def __init__(self, entity: Entity, extras: dict[str, Value] | None = None, *, guessed: bool = False) -> None:
        self.entity, self.cls = entity, entity.cls
        self.refutes = None if guessed or (extras and ANY in extras) else entity.is_no_attribute
        self.label = entity.cls.label if entity.cls else ""
        #: What its query added to it.
        self.extras = extras or {}

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        entity = self.entity
        if name in self.extras:
            return self.extras[name]
        if link := entity.link(ev, name):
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
        return entity.read(ev, name, at, refutes=self.refutes)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if self.entity.has_member(ev, name):
            return self.attr(ev, name, args.at).call(ev, args)
        return ev.language.method(ev, self, name, args)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        names = texts_of(key)
        return self.attr(ev, names[0], at) if len(names) == 1 else derived([key])

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        self.entity.write(ev, State(dict.fromkeys(texts_of(key), Slot(value, at))), at, strict=False)


class Rows(Value):
    """A query that is still being built."""


def fetched_by(ev: Evaluator, function: Function, is_row: Callable[[Evaluator, Value], bool]) -> Value | None:
    """The rows that a function returns for any arguments. It is looked into once, for all its callers."""
    node, scope, owner = function.node, function.scope, function.owner
    if not isinstance(scope, Namespace):
        return None

    # A repository class is told its model by a subclass, or as its one instance is made.
    bound = function.bound
    cls = bound if isinstance(bound, Class) else getattr(bound, "cls", None) or owner
    shared = bound if isinstance(bound, Instance) and not bound.vague and bound.owner is not ev else None

    def compute(fresh: Evaluator) -> Value | None:
        fresh.deep, fresh.here = False, fresh.at(scope, node.line)
        own = Function(node, scope, owner)
        value = fresh.try_out(own.on(shared or fresh.language.instance(fresh, cls, NOTHING), cls) if cls else own)
        rows = [one for one in flat([value]) if is_row(fresh, one)]
        is_list = any(isinstance(one, Items) for one in options(value))
        is_tuple = any(isinstance(one, Items) and one.exact and len(one.items) > 1 for one in options(value))
        if is_tuple or len({one.label for one in rows}) != 1:
            return None
        return Items(rows[:1], False) if is_list else rows[0]

    return ev.program.once(scope.memory, ("result", node.name, node.line, cls, shared and shared.at), compute, None)


def given(args: Args) -> State:
    """The arguments by name, as an object."""
    slots = {name: Slot(value, args.place(name), name not in args.unsure) for name, value in args.named.items()}
    return State(slots, tuple(args.rest))
