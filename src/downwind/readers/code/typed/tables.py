"""Builds what an ORM's model says of its table."""

from collections.abc import Callable, Sequence

from downwind.model.assets import Field, Use
from downwind.model.place import Place
from downwind.model.types import UNKNOWN, Type
from downwind.readers.code import outbox, sends
from downwind.readers.code.classes import Class
from downwind.readers.code.effects import Model, Origin, Store
from downwind.readers.code.evaluator import Evaluator
from downwind.readers.code.rows import Entity, Link, Row
from downwind.readers.code.shapes import Slot, State, state_of
from downwind.readers.code.typed.records import Record
from downwind.readers.code.values import Value, flat
from downwind.readers.code.words import snake


class Mapped:
    """An entity in the making. `selects` and `nulls` are as for a Model."""

    def __init__(self, ev: Evaluator, cls: Class | None, name: Sequence[str], at: Place, *, selects: bool, nulls: bool):
        self.at, self.selects, self.nulls = at, selects, nulls
        self.entity = Entity(Store("table", tuple(name), ev.program.ask("system", at.path)), cls, spell=snake)
        self.fields: dict[str, Field] = {}

    def column(
        self, attribute: str, name: str, at: Place, kind: Type = UNKNOWN, nullable: bool = True, default: bool = False
    ) -> None:
        self.fields.setdefault(name, Field(name, at, kind, nullable, has_default=default))
        self.entity.columns[attribute] = self.entity.store, name

    def link(self, attribute: str, target: Callable[[Evaluator], Entity | None], many: bool) -> None:
        self.entity.links[attribute] = Link(target, many)

    def side_table(self, name: str, at: Place, columns: Sequence[tuple[str, Type]]) -> None:
        """One that holds a many-to-many link."""
        fields = tuple(Field(column, at, kind, False) for column, kind in dict(columns).items())
        self.entity.models.append(Model((*self.entity.store.name[:-1], name), at, fields, nulls=False))

    def done(self, *, is_open: bool = False, managed: bool = True) -> Entity:
        entity, fields = self.entity, tuple(self.fields.values())
        entity.open = is_open
        model = Model(entity.store.name, self.at, fields, is_open, managed, selects=self.selects, nulls=self.nulls)
        entity.models.insert(0, model)
        return entity


class Fetched(Row):
    """A row that is a plain object."""

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        found = super().attr(ev, name, at)
        return Fetched(found.entity) if type(found) is Row else found

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return self.entity.whole(ev, at)


def touch(ev: Evaluator, entity: Entity, at: Place) -> None:
    """Its rows are used, whichever columns are."""
    ev.read(Origin(entity.store, (), at, named=False), "rows")


def read_keys(
    ev: Evaluator, entity: Entity, keys: Value | None, at: Place, use: Use, skipped: Sequence[str] = ()
) -> None:
    """The keys of an object are attributes, and those under a link are its target's. `skipped` ones only nest."""
    todo = [(entity, one, 0) for one in flat([keys])]
    for owner, value, depth in todo:
        for name, slot in state_of(ev, value, at).slots.items() if depth < 6 else ():
            link = owner.links.get(name)
            target = link.target(ev) if link else owner if name in skipped else None
            if name not in skipped and not name.startswith("_"):
                owner.read(ev, name, slot.at, use)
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
