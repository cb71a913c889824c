"""A query as Knex and Kysely build it: tables and columns are strings, given to a chain of methods."""

import re
from collections.abc import Callable

from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation import outbox, sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Text,
    Unknown,
    Value,
    derived,
    either,
    flat,
    text,
    text_of,
    texts_of,
)
from downwind.sources.code.libraries.fragments import names_in
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.records import Record
from downwind.sources.code.words import snake

_ALIASED = re.compile(r"(?<!\s)\s++as\s++", re.IGNORECASE)
_TABLES = frozenset("from into table selectFrom insertInto updateTable deleteFrom replaceInto using".split())
_WRITES = frozenset("insert update values set merge doUpdateSet onDuplicateKeyUpdate upsert".split())
_PICKS = frozenset("select column columns distinct returning first pluck".split())
_AGGREGATES = re.compile(r"(?:count|sum|avg|min|max)(?:Distinct)?|increment|decrement|onConflict|distinctOn|ref")
_CONDITION = re.compile(r"(?:and|or)?(?:[wW]here|[hH]aving|[oO]n(?!Conflict))(\w*)")
_ONE = ("first", "executeTakeFirst", "executeTakeFirstOrThrow")
_OF_LISTS = frozenset("then catch map forEach filter find some every reduce flatMap slice at".split())
# A table that is joined later, or an alias, may own a bare name.
_ANOTHER = (Store("table", ("",)),)


class Raw(Text):
    """A piece of SQL, in place of a name."""


def speller(ev: Evaluator) -> Callable[[str], str]:
    """How a name in code is spelt in the database."""
    plugins = ("CamelCasePlugin", "knexSnakeCaseMappers")
    return snake if any(ev.program.ask("mentions", "", name) for name in plugins) else str


class BuiltRow(Value):
    """A row with the columns that its query picks, or else all those of its tables."""

    may_be_null = True

    def __init__(self, query: "Query") -> None:
        self.query, self.label = query, "row"

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        query = self.query
        if name in query.picked:
            return query.picked[name].value
        stores = query.stores if query.starred or not query.picked else []
        return either([query.read(ev, one, name, at, "named", sure=False) for one in stores] or [Unknown(label=name)])

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return either([self.attr(ev, name, at) for name in texts_of(key)] or [NOTHING])

    def plain(self, ev: Evaluator, at: Place) -> Value:
        query = self.query
        stores = query.stores if query.starred or not query.picked else []
        rest = tuple(Unknown((Origin(one, (), at, rivals=_ANOTHER, named=False),)) for one in stores)
        return Shape(ev, at, State(dict(query.picked), rest))


class Query(Items):
    """It is also its rows. A name is read as soon as its table is known, since nothing marks the end of a chain."""

    names_columns = True

    def __init__(self, ev: Evaluator, outer: "Query | None" = None) -> None:
        super().__init__([BuiltRow(self)], False, ev)
        self.spell, self.outer = speller(ev), outer
        self.stores: list[Store] = []
        #: What each name or alias stands for. A subquery is no store.
        self.tables: dict[str, Store | None] = dict(outer.tables) if outer else {}
        self.picked: dict[str, Slot] = {}
        self.starred = False
        self._names: list[tuple[str, str, Place, Use, bool]] = []
        self._rows: list[tuple[Value, Place]] = []

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self if name in ("fn", "eb", "rows") else NOTHING

    def call(self, ev: Evaluator, args: Args) -> Value:
        """Kysely's `eb("total", ">", 0)`"""
        return self._column(ev, args.first, args.at, "filter")

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in _OF_LISTS:
            return super().method(ev, name, args)
        if name in _TABLES and self.outer and self.stores == self.outer.stores and name != "using":
            return Query(ev, self).apart().method(ev, name, args)
        at, plain = args.at, args.plain
        if name in _TABLES or name.lower().endswith("join"):
            self.add_table(ev, args.first, at)
            for one in plain[1:]:
                self._columns(ev, one, at, "join")
        elif name.startswith("with") and name != "withSchema" and (word := args.text(0)):
            self.tables[word.partition("(")[0]] = None
        elif name.endswith("Raw"):
            self._column(ev, Raw(args.first.parts) if isinstance(args.first, Text) else NOTHING, at, "filter")
        elif name in _WRITES:
            is_pair = len(plain) > 1 and isinstance(args.first, Text)
            row = Shape(ev, at, State({args.text(0) or "": Slot(plain[1], at)})) if is_pair else args.first
            self._write(ev, row.call(ev, Args(at, [self.inner(ev)])) if is_callable(row) else row, at)
        elif name in _PICKS or _AGGREGATES.fullmatch(name):
            for one in flat(plain[:1] if name.endswith("crement") else plain):
                self._pick(ev, one, at, keeps=name in _PICKS)
        elif name in ("selectAll", "returningAll"):
            self.starred = True
        elif name in ("orderBy", "groupBy"):
            self._columns(
                ev, Items(plain[:1] if name == "orderBy" else plain), at, "sort" if name[0] == "o" else "group"
            )
        elif condition := _CONDITION.fullmatch(name):
            is_pair = condition[1] in ("Ref", "Column") or (name.lower().endswith("on"))
            self._columns(ev, Items(plain if is_pair else plain[:1]), at, "filter")
        for one in plain if name not in _WRITES and name not in _PICKS else ():
            if is_callable(one):
                one.call(ev, Args(at, [self.inner(ev)]))
        return self.items[0] if name in _ONE else self

    def inner(self, ev: Evaluator) -> "Query":
        """What a callback is handed. It sees this query's tables until it names its own."""
        query = Query(ev, self)
        query.stores = list(self.stores)
        return query

    def apart(self) -> "Query":
        self.outer = None
        return self

    def add_table(self, ev: Evaluator, value: Value, at: Place) -> "Query":
        for one in flat([value]):
            slots = one.state(ev).slots if type(one) is Shape else {"": Slot(one, at)}
            for alias, slot in slots.items():
                if spelt := text_of(slot.value) if not isinstance(slot.value, Raw) else None:
                    name, *others = _ALIASED.split(spelt.strip(), 1)
                    self._name_table(ev, name, alias or "".join(others) or name.rpartition(".")[2], at)
                elif not (
                    isinstance(slot.value, Query | BuiltRow | Raw) or slot.value.origins or is_callable(slot.value)
                ):
                    ev.unsettled(at, "the table of this query is only known at run time", slot.value)
        return self

    def _name_table(self, ev: Evaluator, name: str, alias: str, at: Place) -> None:
        if self.tables.get(name, True) is None:
            self.tables[alias] = None
            return
        store = self.tables[alias] = Store("table", tuple(map(self.spell, name.split("."))))
        self.stores.append(store)
        ev.read(Origin(store, (), at, named=False), "rows")
        for table, column, place, use, sure in self._names:
            if table in ("", alias):
                self.read(ev, store, column, place, use, sure=sure and bool(table))
        rows, self._rows = self._rows, []
        for row, place in rows:
            self._write(ev, row, place)

    def read(self, ev: Evaluator, store: Store, name: str, at: Place, use: Use, *, sure: bool) -> Value:
        origin = Origin(store, (self.spell(name),), at, rivals=() if sure else _ANOTHER)
        ev.read(origin, use)
        return Unknown((origin,), 0, name)

    def _named(self, ev: Evaluator, table: str, name: str, at: Place, use: Use, *, sure: bool) -> Value:
        self._names.append((table, name, at, use, sure))
        stores = list(filter(None, [self.tables.get(table)])) if table else self.stores
        return either([self.read(ev, one, name, at, use, sure=sure and bool(table)) for one in stores] or [NOTHING])

    def _column(self, ev: Evaluator, value: Value, at: Place, use: Use) -> Value:
        if isinstance(value, Raw):
            return derived([self._named(ev, *found, use, sure=False) for found in names_in(value, at)])
        if isinstance(value, Text) and value.text:
            *table, name = _ALIASED.split(value.text.strip(), 1)[0].split(".")
            name = name.removesuffix(" desc").removesuffix(" asc")
            place = value.place(at) if value.place(at).path == at.path else at
            return self._named(ev, "".join(table[-1:]), name, place, use, sure=True) if name.isidentifier() else NOTHING
        if type(value) is Unknown and value.given and not value.origins:
            ev.unsettled(at, "a column of this query is only known at run time", value)
        return NOTHING

    def _columns(self, ev: Evaluator, value: Value, at: Place, use: Use) -> None:
        """Names, or objects whose keys are names."""
        for one in flat([value]):
            state = state_of(ev, one, at) if isinstance(one, Shape) else State({}, (one,))
            for key, slot in state.slots.items():
                is_described = use == "sort" and key in ("column", "order", "nulls")
                named = (slot.value if key == "column" else NOTHING) if is_described else text(key, slot.at)
                self._column(ev, named, at, use)
            for rest in state.rest:
                self._column(ev, rest, at, use)

    def _pick(self, ev: Evaluator, value: Value, at: Place, *, keeps: bool) -> None:
        if is_callable(value):
            value.call(ev, Args(at, [self.inner(ev)]))
            return
        slots = value.state(ev).slots if type(value) is Shape else {"": Slot(value, at)}
        for alias, slot in slots.items():
            spelt, found = text_of(slot.value) or "", self._column(ev, slot.value, at, "named")
            name, *others = _ALIASED.split(spelt.strip(), 1)
            self.starred |= keeps and name.endswith("*")
            if key := alias or "".join(others) or (name.rpartition(".")[2] if keeps and name[-1:] != "*" else ""):
                place = slot.value.place(at) if isinstance(slot.value, Text) else at
                self.picked[key] = Slot(found if keeps else derived([found]), place)

    def _write(self, ev: Evaluator, rows: Value, at: Place) -> None:
        if not self.stores:
            self._rows.append((rows, at))
            return
        ev.deepen()
        for row in flat([rows]):
            state = state_of(ev, row, at)
            ev.effects.wraps |= bool(row.given) or any(one.given for one in state.rest)
            if isinstance(row, Record) and row.vague and not row.sources(ev):
                continue  # its type may declare more than is there
            slots = {self.spell(key): slot for key, slot in state.slots.items() if key.isidentifier()}
            for key in [key for key, slot in slots.items() if not slot.sure]:  # the row may be another table's too
                self.read(ev, self.stores[0], key, slots.pop(key).at, "named", sure=False)
            if outbox.is_outbox(self.stores[0].name[-1]):
                outbox.insert(ev, {key: slot.value for key, slot in slots.items()}, at)
            sends.write(ev, self.stores[0], State(slots, tuple(one for one in state.rest if one.origins)), at)
