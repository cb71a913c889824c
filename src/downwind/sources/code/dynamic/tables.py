"""A model that declares no columns, its rows and its queries. Only the linker knows which names are columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from msgspec.structs import replace

from downwind.model.assets import Effect, Field, Use
from downwind.model.place import Place
from downwind.sources.code.dynamic.classes import definers
from downwind.sources.code.dynamic.marks import HEIR, noun, noun_of
from downwind.sources.code.effects import Doubt, Model, Origin, Store
from downwind.sources.code.evaluation import needs, outbox, sends
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Container,
    Items,
    Text,
    Unknown,
    Value,
    derived,
    either,
    flat,
    options,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.fragments import HOLE, columns_in

_NAME = re.compile(r"""\s*(?:["`]?(\w+)["`]?\.)?["`]?([^\W\d]\w*)["`]?\s*""")


@dataclass(slots=True, eq=False)
class Table(Entity):
    """Its `columns` are only the attributes that go by another name than their columns."""

    #: The names that its code gives a row, and those that it gives the class and its queries.
    members: set[str] = field(default_factory=set)
    statics: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    #: For each column with an enum, what each label is stored as, and where it is listed.
    enums: dict[str, dict[str, Slot]] = field(default_factory=dict)
    #: The names that those labels give to methods, each with its column, and those of accessors, which have none.
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.store.name[-1]

    def has_member(self, ev: Evaluator, name: str) -> bool:
        return name in self.members

    def declare(self, ev: Evaluator, *, assumed: bool = False) -> None:
        assert self.cls
        at = ev.at(self.cls.scope, self.cls.node.line)
        fields = tuple(
            Field(name, at, values=tuple((_stored(one.value) or "", one.at) for one in own.values()))
            for name, own in self.enums.items()
            if all(_stored(one.value) is not None for one in own.values())
        )
        attributes = self.labels | {name: column for name, (_, column) in self.columns.items()}
        model = Model(
            self.store.name, at, fields, True, bool(fields), idle=tuple(sorted(self.ignored)), reflects=True,
            relations=tuple((name, at) for name in self.links), classes=self.cls.ids(ev),
            attributes=tuple((name, self.store.name, column) for name, column in attributes.items()),
        )  # fmt: skip
        ev.effects.models.append(model)

    def column(
        self,
        ev: Evaluator,
        name: str,
        at: Place,
        use: Use = "named",
        doubt: Doubt = "perhaps",
        effect: Effect = "fails",
    ) -> Value:
        """By an attribute's name. Where it may be no column at all, it is only a fault if a change took it away."""
        origin = Origin(self.store, (self.columns[name][1] if name in self.columns else name,), at, effect=effect)
        if name in self.ignored and name not in self.columns and use == "named":
            return Unknown(label=name)
        ev.read(origin, use, doubt)
        return Labelled(origin, self) if origin.path[0] in self.enums else Unknown((origin,), 0, name)

    def compare(self, ev: Evaluator, column: Value, given: Value) -> None:
        """A column is tested against literals, or given one. An enum's are its labels."""
        labels = self.enums.get(column.label, {})
        for one in flat([given]):
            word = text_of(one) or ""
            if ev.watch and labels and word not in labels and isinstance(one, Text):
                ev.watch.column(self, word, one.place(ev.here))
            needs.compared(ev, column, labels[word].value if word in labels else one)

    def assign(self, ev: Evaluator, values: Value, at: Place, setter: str = "") -> None:
        """`setter` spells the method that takes a name's value in the place of a column."""
        for one in flat([values]):
            state, slots = state_of(ev, one, at), {}
            for key, slot in state.slots.items():
                name = key.removeprefix(f"{self.name}.").partition("->")[0]
                has_setter = setter.format(name) in self.members
                if ev.watch:
                    ev.watch.asked(Container() if has_setter else Record(self), name, slot.at)
                column = self.columns[name][1] if name in self.columns else name
                if column in self.enums:
                    self.compare(ev, Unknown((Origin(self.store, (column,), slot.at),), 0, column), slot.value)
                is_own = name in self.links or name in self.ignored or has_setter
                if name.isidentifier() and (not is_own or name in self.columns):
                    slots[column] = slot
                    if slot.at.path != at.path:  # the write is this file's, and the name another's
                        self.column(ev, name, slot.at)
            if outbox.is_outbox(self.name):
                outbox.insert(ev, {name: slot.value for name, slot in slots.items()}, at)
            rest = tuple(one for one in state.rest if one.live)
            if slots or rest:
                sends.write(ev, self.store, State(slots, rest, state.lacks), at)

    def names(self, ev: Evaluator, given: Sequence[Value | None], at: Place) -> Iterator[tuple[str, Place]]:
        """The names among some arguments. One that is pieced together cannot be searched for, so it is a blind spot."""
        for one in (one for one in flat(given) if isinstance(one, Text)):
            if one.text:
                if ev.watch:
                    ev.watch.column(self, one.text, one.place(at))
                yield one.text, one.place(at)
            elif re.fullmatch(r"[\w?!=]*\w[\w?!=]*", one.spelt("")):
                reason = f"the name `{one.spelt()}` is made at run time, and may be a column of `{self.name}`"
                ev.blind(at, reason, "dynamic", [self.name])


def _stored(value: Value) -> str | None:
    return str(value.value) if isinstance(value, Const) else text_of(value)


class Labelled(Unknown):
    """The value of a column with an enum, which code sees as a label."""

    def __init__(self, origin: Origin, table: Table) -> None:
        super().__init__((origin,), 0, origin.path[0])
        self.table = table

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        if op != "==":
            return None
        self.table.compare(ev, self, args[args[0] is self])
        return derived(args)


class Record(Row):
    """One that is `guessed` is only named like its model."""

    def __init__(self, table: Table, *, guessed: bool = False) -> None:
        super().__init__(table)
        self.table = table
        self.guessed = self.retypes = guessed

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        names = () if self.guessed else self.table.names(ev, [key], at)
        return either([self.table.column(ev, *one) for one in names] or [derived([key])])

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        for name, place in () if self.guessed else self.table.names(ev, [key], at):
            self.table.assign(ev, Shape(ev, at, State({name: Slot(value, place)})), at)

    def some(self, ev: Evaluator, names: Sequence[Value | None], at: Place) -> Shape:
        slots = {
            name: Slot(self.table.column(ev, name, place), place) for name, place in self.table.names(ev, names, at)
        }
        return Shape(ev, at, State(slots))

    def plain(self, ev: Evaluator, at: Place) -> Value:
        whole = Unknown((Origin(self.table.store, (), at, named=False),))
        return Unknown(label=self.label) if self.guessed else Shape(ev, at, State({}, (whole,)))


class Query(Value):
    """It is also its rows. `joined` are the other tables in it, by their names or aliases."""

    row: type[Record]
    #: The methods that the framework gives it.
    words: frozenset[str]

    def __init__(self, table: Table, joined: dict[str, Store] | None = None, *, guessed: bool = False) -> None:
        self.table = self.entity = table
        self.joined, self.label = joined or {}, table.cls.label if table.cls else table.name
        self.guessed = self.retypes = guessed

    @property
    def extras(self) -> frozenset[str]:
        """What it answers to that is no attribute of a row."""
        return self.words | self.table.statics

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self.row(self.table, guessed=self.guessed)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return NOTHING if self.guessed and isinstance(key, Text) else self.each(ev, at)

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return Items([self.each(ev, at)], False)

    def generated(self, ev: Evaluator, name: str, args: Args) -> Value:
        """What `super` reaches from a method of its model's class."""
        return self if name in self.table.statics else self.method(ev, name, args)

    def started(self, ev: Evaluator, at: Place) -> Self:
        ev.read(Origin(self.table.store, (), at, named=False), "rows")
        return self

    def having(self, more: dict[str, Store]) -> Self:
        return type(self)(self.table, self.joined | more, guessed=self.guessed) if more else self

    def store_for(self, ev: Evaluator, name: str, at: Place) -> Store | None:
        """A qualifier that is no known table's name is taken for an alias."""
        if name == self.table.name or name in self.joined:
            return self.joined.get(name, self.table.store)
        return next((one.store for one in tables_called(ev, at.path, name) if one.name == name), None)

    def read(self, ev: Evaluator, value: Value, at: Place, use: Use, doubt: Doubt = "perhaps") -> Value:
        """A column's name, perhaps after its table's, or a piece of SQL."""
        found = []
        for one in (one for one in flat([value]) if isinstance(one, Text)):
            match, place = _NAME.fullmatch(one.text or ""), one.place(at)
            if match and not match[1]:
                if ev.watch:
                    ev.watch.column(self.table, match[2], place)
                found.append(self.table.column(ev, match[2], place, use, doubt))
            else:
                found.append(self.read_sql(ev, one, at, use)[0])
        return either(found)

    def read_sql(self, ev: Evaluator, value: Value, at: Place, use: Use) -> tuple[Value, dict[str, Store]]:
        """What a piece of SQL gives, and the tables that it joins."""
        origins, joined = [], dict[str, Store]()
        for one in (one for one in options(value) if isinstance(one, Text)):
            words, tables = columns_in(one)
            sql_strings.note(ev, one)
            joined |= {alias: replace(self.table.store, name=(name,)) for alias, name in tables.items()}
            query = self.having(joined)
            # In a mixin, a hole may be the name of any of the tables that it serves.
            holes = [text_of(name) for part in one.parts if isinstance(part, Value) for name in options(part)]
            query = query.having({HOLE: self.table.store} if self.table.name in holes else {})
            for word in words:
                if word.table or word.inner is not None:
                    names = [word.table] if word.table else word.inner or ()
                    stores = list(filter(None, (query.store_for(ev, name, at) for name in names)))
                else:
                    stores = list(dict.fromkeys((self.table.store, *query.joined.values())))
                for store in stores:
                    ev.read(origin := Origin(store, (word.name,), word.at), use, "perhaps")
                    needs.compared(ev, Unknown((origin,)), word.equals or NOTHING)
                    origins.append(replace(origin, copies=len(words) == 1 and _NAME.fullmatch(one.spelt()) is not None))
        return Unknown(tuple(origins)), joined


def store_named(ev: Evaluator, name: str, path: str) -> Store:
    return Store("table", tuple(name.split(".")), ev.program.ask("system", path), reflected=True)


def table_of(ev: Evaluator, cls: Value | None) -> Table | None:
    found = ev.language.entity(ev, cls) if isinstance(cls, Class) and cls.node.bases else None  # type: ignore[attr-defined]
    return found if isinstance(found, Table) else None


def tables_of(ev: Evaluator, cls: Class) -> list[Table]:
    """Its own, or for a mixin or an abstract model, those of the models that inherit its code."""

    def compute(fresh: Evaluator) -> list[Table]:
        heirs = (one for one in definers(fresh, cls.scope.path, HEIR + cls.label) if cls in one.bases(fresh))
        return list({table.store: table for one in heirs for table in tables_of(fresh, one)}.values())

    if table := table_of(ev, cls):
        return [table]
    may_be_shared = cls.node.kind in ("module", "trait") or any(
        base.label in ("Base", "Model", "User") for base in cls.outside(ev)
    )
    return cls.once(ev, "tables", compute, []) if may_be_shared else []


def tables_called(ev: Evaluator, path: str, word: str) -> list[Table]:
    """Those of the models whose names are this, in the plural and in snake case. Of two for one table, the fuller."""
    named = (cls for cls in definers(ev, path, noun(word)) if noun_of(cls.label) == noun(word))
    tables = (table_of(ev, cls) for cls in sorted(named, key=lambda cls: len(cls.node.body)))
    return list({table.store: table for table in tables if table}.values())
