"""Builds what an ORM's model says of its table."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from downwind.model.assets import Field, Traits, Use
from downwind.model.place import Place
from downwind.model.types import UNKNOWN, Type
from downwind.sources.code import caps
from downwind.sources.code.effects import Model, Origin, Store
from downwind.sources.code.evaluation import needs, outbox, sends
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Link, Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import Args, Text, Value, either, flat, options, text_of
from downwind.sources.code.typed.enums import Values
from downwind.sources.code.typed.records import Record
from downwind.sources.code.words import snake

# What Prisma does with a column that is a list.
_OF_LISTS = frozenset({"has", "hasEvery", "hasSome", "isEmpty", "push"})


class Mapped:
    """An entity in the making. `selects` and `nulls` are as for a Model."""

    def __init__(self, ev: Evaluator, cls: Class | None, name: Sequence[str], at: Place, *, selects: bool, nulls: bool):
        self.at, self.selects, self.nulls = at, selects, nulls
        self.entity = Entity(Store("table", tuple(name), ev.program.ask("system", at.path)), cls, spell=snake)
        self.fields: dict[str, Field] = {}
        self.idle: list[str] = []
        self.relations: dict[str, Place] = {}

    def column(
        self, attribute: str, name: str, at: Place, kind: Type = UNKNOWN, nullable: bool = True, default: bool = False
    ) -> None:
        values = tuple((one, at) for one in kind.labels)
        self.fields.setdefault(name, Field(name, at, kind, nullable, has_default=default, values=values))
        self.entity.columns[attribute] = self.entity.store, name

    def listed(self, name: str, values: Values) -> None:
        self.fields[name] = replace(self.fields[name], values=values)

    def keyed(self, name: str, *, key: bool = False, unique: bool = False) -> None:
        self.fields[name] = replace(self.fields[name], traits=Traits(key, unique and not key))

    def link(self, attribute: str, target: Callable[[Evaluator], Entity | None], many: bool, at: Place) -> None:
        self.entity.links[attribute], self.relations[attribute] = Link(target, many), at

    def ignored(self, attribute: str) -> None:
        """The ORM knows of its column, and never names it."""
        self.idle.append(self.entity.columns.pop(attribute)[1])

    def side_table(self, name: str, at: Place, columns: Sequence[tuple[str, Type]]) -> None:
        """One that holds a many-to-many link."""
        fields = tuple(Field(column, at, kind, False) for column, kind in dict(columns).items())
        self.entity.models.append(Model((*self.entity.store.name[:-1], name), at, fields, nulls=False))

    def done(self, *, is_open: bool = False, managed: bool = True) -> Entity:
        entity, fields = self.entity, tuple(self.fields.values())
        entity.open = is_open
        model = Model(entity.store.name, self.at, fields, is_open, managed, selects=self.selects, nulls=self.nulls)
        entity.models.insert(0, replace(model, idle=tuple(self.idle), relations=tuple(self.relations.items())))
        return entity


class Fetched(Row):
    """A row that is a plain object."""

    #: The relations that its query loaded, where that is known. It has no others.
    loaded: frozenset[str] | None = None

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if self.loaded is not None and name in self.entity.links and name not in self.loaded:
            read_as_column(ev, self.entity, name, at)
        found = super().attr(ev, name, at)
        return Fetched(found.entity) if type(found) is Row else found

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return self.entity.whole(ev, at)


def touch(ev: Evaluator, entity: Entity, at: Place) -> None:
    """Its rows are used, whichever columns are."""
    ev.read(Origin(entity.store, (), at, named=False), "rows")


def call_back(ev: Evaluator, act: Value, args: Args) -> Value:
    """Calls what an ORM is handed as part of a query. It is followed even where calls are otherwise only skimmed."""
    return either(
        [
            ev.enter(one, ev.bound(one, args))
            if isinstance(one, Function) and all(node is not one.node for node in ev.stack)
            else one.call(ev, args)
            for one in options(act)
        ]
    )


def unread_mark(ev: Evaluator, entity: Entity, name: str, at: Place) -> None:
    table = ".".join(entity.store.name)
    reason = f"`@{name}` is not read, so the model of `{table}` may use other columns than it seems to"
    ev.blind(at, reason, "unread", [table])


def read_as_column(ev: Evaluator, entity: Entity, name: str, at: Place) -> None:
    """A relation is used as if it were a column, which it may have been before a change."""
    for column in dict.fromkeys((name, entity.spell(name))):
        ev.read(Origin(entity.store, (column,), at), "named", "perhaps")


def is_plain_value(ev: Evaluator, value: Value) -> bool:
    """Whether it is what a column is set to or tested with, and a relation cannot be."""
    return any(
        isinstance(one, Text) or (type(one) is Shape and not _OF_LISTS.isdisjoint(one.state(ev).slots))
        for one in flat([value])
    )


def read_keys(
    ev: Evaluator, entity: Entity, keys: Value | None, at: Place, use: Use, skipped: Sequence[str] = ()
) -> None:
    """The keys of an object are attributes, and those under a link are its target's. `skipped` ones only nest."""
    todo = [(entity, one, 0) for one in flat([keys])]
    for owner, value, depth in todo:
        for name, slot in state_of(ev, value, at).slots.items() if caps.TYPE_NESTING.allows(depth) else ():
            link = None if name in skipped else owner.link(ev, name)
            if link and is_plain_value(ev, slot.value):
                read_as_column(ev, owner, name, slot.at)
            target = link.target(ev) if link else owner if name in skipped else None
            for word in flat([slot.value]) if name == "distinct" and name in skipped else ():
                owner.read(ev, text_of(word) or "_", slot.at, "group")
            if name not in skipped and not name.startswith("_"):
                column = owner.read(ev, name, slot.at, use)
                tests = slot.value.state(ev).slots if isinstance(slot.value, Shape) else {"equals": slot}
                for key in tests.keys() & {"equals", "not", "in", "notIn"} if use == "filter" else ():
                    needs.compared(ev, column, tests[key].value)
            todo += [(target, one, depth + 1) for one in flat([slot.value])] if target else []


def save(ev: Evaluator, entity: Entity, value: Value, at: Place) -> None:
    """A record's fields that were set one by one are written already. Those that it was decoded from are not."""
    for one in flat([value]):
        if not isinstance(one, Record):
            state = state_of(ev, one, at)
            kept = {name: slot for name, slot in state.slots.items() if name not in entity.links}
            entity.write(ev, state._replace(slots=kept), at, strict=False)
        elif outbox.is_outbox(entity.store.name[-1]) and not one.vague:
            ev.deepen()
            entity.write(
                ev,
                State({name: Slot(one.attr(ev, name, at), at) for name in entity.columns if name not in entity.links}),
                at,
            )
        elif any(source.live for source in one.sources(ev)):
            places = {name: field.at for field in entity.models[0].fields for name in _attributes(entity, field.name)}
            slots = {name: Slot(one.attr(ev, name, place), place) for name, place in places.items()}
            entity.write(ev, State(slots), at, strict=False)
    sends.write(ev, entity.store, State({}), at)


def _attributes(entity: Entity, column: str) -> list[str]:
    return [name for name, (_, own) in entity.columns.items() if own == column and name not in entity.links]
