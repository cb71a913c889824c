"""GORM's chains of calls. Conditions come before the model is known, so they wait for the call that runs them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import (
    NOTHING,
    WHOLE,
    Alias,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    flat,
    options,
    text_of,
)
from downwind.sources.code.go.frameworks.gorm_migrator import Migrator
from downwind.sources.code.go.frameworks.gorm_models import entity_of
from downwind.sources.code.go.frameworks.sql import Rows
from downwind.sources.code.go.hooks import calls, methods
from downwind.sources.code.go.structs import decode_into, element_hint
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.fragments import read_names
from downwind.sources.code.libraries.hooks import ANY, imports
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import read_hint
from downwind.sources.code.typed.records import ROW, Record, as_records, record_of

_USES: dict[str, Use] = {
    "Where": "filter", "Or": "filter", "Not": "filter", "Having": "filter", "Order": "sort", "Group": "group",
    "Select": "named", "Distinct": "named", "Pluck": "named", "Joins": "join", "Omit": "named",
}  # fmt: skip
_FINDS = frozenset({"First", "Take", "Last", "Find", "FirstOrCreate", "FirstOrInit", "Scan", "FindInBatches"})
_SAVES = frozenset({"Create", "Save", "CreateInBatches", "FirstOrCreate", "Updates", "UpdateColumns"})
_OTHERS = frozenset({"Delete", "Count", "Pluck", "Update", "UpdateColumn", "Row", "Rows"})
_CLAUSE_KEYS = frozenset({"Column", "Columns"})
_RELATION = re.compile(r"[A-Z]\w*(?:\.[A-Z]\w*)*")


@dataclass(frozen=True)
class Query(Value):
    entity: Entity | None = None
    store: Store | None = None
    waiting: tuple[tuple[Value, Use, Place], ...] = ()
    row: Value | None = None
    #: The calls that name a relation.
    followed: tuple[Args, ...] = ()
    label = "gorm"

    __hash__, __eq__ = object.__hash__, object.__eq__

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        first, at = args.first, args.at
        if name == "Migrator":
            return Migrator(self.store)
        if name in ("Preload", "Association", "Joins", "InnerJoins") and _RELATION.fullmatch(text_of(first) or ""):
            return self._follow(ev, name, args)
        if name == "Clauses":
            return replace(self, waiting=(*self.waiting, *((one, "named", at) for one in _in_clauses(ev, args.plain))))
        if name in ("Transaction", "Connection", "Scopes"):
            query = self
            for act in filter(is_callable, flat(args.plain)):
                results = options(tables.call_back(ev, act, Args(at, [query])))
                scoped = (one for one in results if isinstance(one, Query) and name == "Scopes")
                query = max(scoped, key=lambda one: len(one.waiting), default=query)
            return query
        if name in ("Raw", "Exec"):
            ev.deepen()
            listed = args.plain[1:]
            params = listed[0] if len(listed) == 1 and type(listed[0]) is Shape else Items(listed, not args.more)
            return Query(row=sql_strings.run(ev, first, params, at))
        if name in ("Model", "AutoMigrate"):
            found = [_entity(ev, one) for one in args.plain]
            return replace(self, entity=found[0]) if name == "Model" and found else self
        if name == "Table" and (table := text_of(first)):
            return replace(self, store=Store("table", tuple(table.split()[0].strip('"`').split("."))))
        query = self
        if name in _USES:
            listed = args.plain if name in ("Select", "Distinct", "Omit") else args.plain[:1]
            query = replace(self, waiting=(*self.waiting, *((one, _USES[name], at) for one in flat(listed))))
        if name == "MapColumns":
            query = replace(self, waiting=(*self.waiting, (first, "named", at)))
        if name in ("Row", "Rows") and self.row:
            return Rows(self.row)
        if name in _FINDS | _SAVES | _OTHERS:
            query.run(ev, name, args)
        return query

    def _follow(self, ev: Evaluator, name: str, args: Args) -> "Query":
        query = replace(self, followed=(*self.followed, args))
        if name == "Association":
            query.run(ev, name, Args(args.at))
        return Query() if name == "Association" else query

    def run(self, ev: Evaluator, name: str, args: Args) -> None:
        first, at = args.first, args.at
        if self.row:
            decode_into(ev, args, 0, self.row, "gorm")
            return
        entity = self.entity or (None if self.store or name in ("Scan", "Count", "Pluck") else _entity(ev, first))
        store = self.store or (entity.store if entity else None)
        if store is None:
            return
        ev.read(Origin(store, (), at, named=False), "rows")
        inline = [(one, "filter", at) for one in args.plain[1:2] if name in _FINDS or name == "Delete"]
        for value, use, place in (*self.waiting, *inline):
            _read(ev, entity, store, value, use, place)  # type: ignore[arg-type]
        for value in flat(args.plain[1:] if name in ("Update", "UpdateColumn") else _values(ev, first)):
            if isinstance(value, Outside) and (made := value.made_by("Expr")):
                read_names(ev, store, made.first, at, "named")
        for call in self.followed if entity else ():
            _read_relation(ev, entity, call)
        if name in ("Update", "UpdateColumn") and (column := text_of(first)):
            _write(ev, entity, store, {column: Slot(args.get(1) or NOTHING, at)}, at)
        for one in flat([first]) if name in _SAVES else ():
            if isinstance(one, Record) and entity:
                tables.save(ev, entity, one, at)
            elif type(one) is Shape:
                _write(ev, entity, store, one.state(ev).slots, at)
        if name in _FINDS and entity and _class_of(first) is entity.cls:
            for one in flat([first]) if not isinstance(first, Items) else ():
                if isinstance(one, Record):
                    one.load(ev, Row(entity), ROW)
            if isinstance(first, Items):
                first.add(ev, [as_records(ev, Row(entity))], exact=False)
        elif name in _FINDS and not any(use in ("named", "join") for _, use, _ in self.waiting):
            decode_into(ev, args, 0, Unknown((Origin(store, (), at, named=False),)), "gorm")


class Generic(Value):
    """`gorm.G[Order](db)`: the same chain, but a call that runs it takes a context first and returns its rows."""

    def __init__(self, query: Query) -> None:
        self.query = query

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        if op != "as" or not isinstance(kind := args[1], Alias):
            return None
        model = read_hint(ev, kind.node, kind.scope).cls
        return Generic(replace(self.query, entity=_entity(ev, record_of(ev, model)) if model else None))

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        query, at = self.query, args.at
        if name == "Set":
            return Generic(query.method(ev, "Clauses", args))  # type: ignore[arg-type]
        if name not in _FINDS | _SAVES | _OTHERS | {"Exec", "Exists"}:
            found = query.method(ev, name, args)
            return Generic(replace(found, entity=query.entity)) if isinstance(found, Query) else found
        targets = {position - 1: assign for position, assign in args.targets.items()}
        rest = Args(at, args.plain[1:], more=args.more, targets=targets)
        if name == "Count":
            query = replace(query, waiting=(*query.waiting, (rest.first, "named", at)))
        if name not in _FINDS - {"Scan"}:
            return query.method(ev, "Count" if name == "Exists" else name, rest)
        query.run(ev, "Count", Args(at))
        row = as_records(ev, Row(query.entity)) if query.entity else NOTHING
        rows = Items([row], False, ev)
        for act in filter(is_callable, rest.plain):
            act.call(ev, Args(at, [rows, NOTHING]))
        return rows if name == "Find" else row


class _Conditions(Value):
    """What the callback of a `Preload` is handed. Its table is known, so nothing has to wait."""

    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if isinstance(query := Query(self.entity).method(ev, name, args), Query):
            query.run(ev, "Count", Args(args.at))
        return self


def _read_relation(ev: Evaluator, entity: Entity | None, args: Args) -> None:
    """`Preload("Orders.Items", "state = ?")`, whose conditions are on the last table."""
    for step in (args.text(0) or "").split("."):
        if entity:
            entity.read(ev, step, args.at, "join")
            entity = entity.links[step].target(ev) if step in entity.links else None
    if entity and (more := args.get(1)):
        if is_callable(more):
            tables.call_back(ev, more, Args(args.at, [_Conditions(entity), NOTHING, NOTHING]))
        else:
            _read(ev, entity, entity.store, more, "filter", args.at)


def _in_clauses(ev: Evaluator, clauses: list[Value]) -> Iterator[Value]:
    """The names in `clause.OnConflict{Columns: ..., DoUpdates: clause.AssignmentColumns(...)}` and its like."""
    todo = list(flat(clauses))
    for one in todo:
        inner: list[Value] = []
        if isinstance(one, Outside) and one.args and one.label.startswith("Assignment"):
            yield from flat(one.args.plain)
        elif type(one) is Shape:
            inner = [slot.value for name, slot in one.state(ev).slots.items() if name not in ("Value", "Table")]
        yield from (name for name in inner if isinstance(name, Text))
        todo += [value for value in flat(inner) if value not in todo]


def _values(ev: Evaluator, value: Value) -> list[Value]:
    return [slot.value for slot in value.state(ev).slots.values()] if type(value) is Shape else []


def _class_of(value: Value) -> Value | None:
    hint = element_hint(value)
    return hint.core if hint else next((one.cls for one in flat([value]) if isinstance(one, Record)), None)


def _entity(ev: Evaluator, value: Value) -> Entity | None:
    """Whatever is handed over as a model is one."""
    cls = _class_of(value)
    ev.effects.wraps |= cls is None and value.given == WHOLE
    entity = entity_of(ev, cls) if cls is not None and hasattr(cls, "node") and not isinstance(cls, Outside) else None  # type: ignore[arg-type]
    if entity and entity.store.home == ev.program.ask("system", ev.here.path):
        entity.declare(ev)
    return entity


def _read(ev: Evaluator, entity: Entity | None, store: Store, value: Value, use: Use, at: Place) -> None:
    """A word in a condition may be a column, or just as well an alias or a keyword."""
    if type(value) is Shape and not _CLAUSE_KEYS.isdisjoint(value.state(ev).slots):
        for word in _in_clauses(ev, [value]):
            read_names(ev, store, word, at, use)
    elif isinstance(value, Shape):
        for name, slot in value.state(ev).slots.items():
            if entity and name in entity.columns:
                entity.read(ev, name, slot.at, use)
            elif name[0] != "<":
                ev.read(Origin(store, (name,), slot.at), use, "perhaps")
    if entity and isinstance(value, Text) and _RELATION.fullmatch(field := value.text or "") and not field.isupper():
        entity.read(ev, field, value.place(at), use)
    else:
        read_names(ev, store, value, at, use)


def _write(ev: Evaluator, entity: Entity | None, store: Store, slots: dict[str, Slot], at: Place) -> None:
    """A key may be a field or a column."""
    columns = entity.columns if entity else {}
    sends.write(ev, store, State({columns[key][1] if key in columns else key: slot for key, slot in slots.items()}), at)


@calls("gorm", ANY)
def _start(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if callee.name == "gorm.G":
        return Generic(Query())
    return None if callee.base is None or callee.base.name == "gorm" else Query().method(ev, callee.label, args)


@methods("Model Table Where First Find Create Save Preload WithContext Raw Transaction AutoMigrate Begin Migrator")
def _by_name(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A handle whose type is not in sight."""
    is_handle = type(receiver) is Unknown and receiver.label.lower() in ("db", "tx", "gormdb") and imports(ev, "gorm")
    embeds = isinstance(receiver, Record) and any(base.name == "gorm.DB" for base in receiver.cls.outside(ev))
    return Query().method(ev, name, args) if is_handle or embeds else None
