"""Drizzle. A table is a value, so naming one of its columns anywhere is a read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from downwind.model import types
from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Native,
    Outside,
    Unknown,
    Value,
    derived,
    is_vague,
    text_of,
)
from downwind.sources.code.libraries.hooks import ANY, imports
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Kind
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typescript.frameworks.drizzle_relations import relate, related
from downwind.sources.code.typescript.hooks import calls, library, methods
from downwind.sources.code.typescript.lower_modules import RELATING, SNAKE_CASE
from downwind.sources.code.words import bare, camel, snake

library("drizzle", r"drizzle-orm")
_ENGINES = ("pg", "mysql", "sqlite", "singlestore", "mssql", "cockroach", "gel")
_TABLES = ("table", "withRLS", *(f"{engine}Table" for engine in _ENGINES))
_CASINGS: dict[str, Callable[[str], str]] = {"snakecase": snake, "camelcase": camel}
_USES: dict[str, Use] = {"where": "filter", "having": "filter", "orderBy": "sort", "groupBy": "group"}


@dataclass(frozen=True, eq=False)
class Column(Value):
    name: str
    type: types.Type
    nullable: bool = True
    defaulted: bool = False

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("notNull", "primaryKey") or name.endswith("AsIdentity"):
            return replace(self, nullable=False, defaulted=self.defaulted or name.endswith("Identity"))
        if name == "array":
            return replace(self, type=types.array_of(self.type))
        return (
            replace(self, defaulted=True) if "efault" in name or name.startswith(("generated", "auto", "$on")) else self
        )


class Table(Kind):
    def __init__(self, entity: Entity) -> None:
        self.entity, self.in_sql = entity, ".".join(f'"{part}"' for part in entity.store.name)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name[0] in "$_":
            return self
        found = self.entity.read(ev, name, at)
        if name in self.entity.columns:
            found.in_sql = f'{self.in_sql}."{self.entity.columns[name][1]}"'  # type: ignore[attr-defined]
        return found

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self

    def example(self, ev: Evaluator, like: Value) -> Value:
        return tables.Fetched(self.entity)

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return self.entity.whole(ev, at)


@calls("drizzle", ANY)
def _call(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    name, first = callee.label, args.first
    if name in _TABLES or (name.endswith(("View", "view")) and len(args.plain) > 1):
        schema = callee.made_by("schema", *(f"{engine}Schema" for engine in _ENGINES))
        casing = next((one for one in map(bare, callee.name.split(".")) if one in _CASINGS), "")
        whole = [*([schema.text(0) or ""] if schema else []), args.text(0) or ""]
        return _table(ev, whole, args, name in _TABLES, casing)
    if name.endswith("TableCreator"):
        casing = bare(args.text(1) or "")
        return Native(
            lambda now, given: _table(
                now, [text_of(first.call(now, Args(given.at, given.plain[:1]))) or ""], given, True, casing
            )
        )
    if name in RELATING:
        return relate(ev, name, args)
    if name in ("alias", "aliasedTable", "getTableColumns", "getColumns"):
        return first
    if name in ("pgEnum", "enum", "customType"):
        return Native(lambda _, given: Column(given.text(0) or "", types.sql_type(args.text(0) or "")))
    spelt = snake(name).replace("_", " ")
    kind = types.sql_type("enum" if name == "mysqlEnum" else spelt)
    is_builder = callee.base is not None and callee.base.name == "drizzle"
    if is_builder and (
        kind.known or name in ("vector", "inet", "cidr", "macaddr", "point", "geometry", "line", "halfvec")
    ):
        return _column(ev, spelt, args)
    return derived(args.values) if is_builder and any(one.origins for one in args.values) else None


def _column(ev: Evaluator, spelt: str, args: Args) -> Column:
    given = keywords(ev, args.plain[-1]) if args.plain else {}
    sizes = [str(one.value) for key in ("length", "precision", "scale") if isinstance(one := given.get(key), Const)]
    is_zoned = isinstance(zoned := given.get("withTimezone"), Const) and zoned.value
    kind = types.sql_type(spelt + (f"({','.join(sizes)})" if sizes else "") + (" with time zone" if is_zoned else ""))
    return Column(args.text(0) or "", kind, "serial" not in spelt, "serial" in spelt)


def _table(ev: Evaluator, name: list[str], args: Args, managed: bool, casing: str) -> Value:
    columns, at = args.get(1) or NOTHING, args.at
    if not all(name):
        ev.unsettled(at, "the name of this table is only known at run time", args.first)
        return NOTHING
    columns = columns.call(ev, Args(at, [Outside("drizzle")])) if is_callable(columns) else columns
    state, table = state_of(ev, columns, at), tables.Mapped(ev, None, name, at, selects=True, nulls=True)
    spell = _CASINGS.get(casing) or (
        snake if ev.program.ask("defines", at.path.rpartition("/")[0], SNAKE_CASE) else str
    )
    table.entity.spell, table.entity.back = spell, partial(related, table=table.entity.store, path=at.path)
    keys = _composite_key(ev, args.get(2), state, at)
    for key, slot in state.slots.items():
        one = slot.value if isinstance(slot.value, Column) else Column("", types.UNKNOWN)
        table.column(key, one.name or spell(key), slot.at, one.type, one.nullable and key not in keys, one.defaulted)
    entity = table.done(is_open=bool(state.rest), managed=managed)
    entity.declare(ev)
    if (extras := args.get(2)) and is_callable(extras):  # its indexes and checks name columns
        extras.call(ev, Args(at, [Table(entity)]))
    return Table(entity)


def _composite_key(ev: Evaluator, extras: Value | None, state: State, at: Place) -> set[str]:
    if extras is None or not is_callable(extras):
        return set()
    named = Shape(ev, at, State({key: Slot(Unknown(label=key), at) for key in state.slots}))
    made = extras.call(ev, Args(at, [named]))
    listed = made.items if isinstance(made, Items) else list(keywords(ev, made).values())
    found = [one.args for one in listed if isinstance(one, Outside) and one.label == "primaryKey" and one.args]
    columns = [keywords(ev, one.first).get("columns") or Items(one.plain) for one in found]
    return {one.label for group in columns if isinstance(group, Items) for one in group.items}


class Query(Items):
    """A statement in the making, which is also its rows."""

    def __init__(self, entity: Entity | None, row: Value | None) -> None:
        super().__init__([row or (tables.Fetched(entity) if entity else NOTHING)], False)
        self.entity, self.row = entity, row
        if isinstance(row, Shape):
            row.may_be_null = True

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return NOTHING if name == "length" else self.items[0].attr(ev, name, at)  # as a subquery

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        first, at = args.first, args.at
        if isinstance(first, Table):
            tables.touch(ev, first.entity, at)
        if name == "from":
            return Query(
                first.entity if isinstance(first, Table) else None,
                self.row or (first.items[0] if isinstance(first, Query) else None),
            )
        if name.endswith("Join") or name in _USES:
            ev.used_as(_USES.get(name, "join"), ev.argument_reads)
            if isinstance(first, Table) and not isinstance(self.row, Shape):
                own = {self.entity.store.name[-1]: Slot(self.items[0], at)} if self.entity else {}
                row = Shape(ev, at, State(own, () if own else (NOTHING,)), "joined")
                return Query(self.entity, row).method(ev, name, args)
            if isinstance(first, Table) and isinstance(self.row, Shape) and self.row.label == "joined":
                self.row.set(ev, first.entity.store.name[-1], Slot(tables.Fetched(first.entity), at))
        elif self.entity and name in ("values", "set", "onConflictDoUpdate", "onDuplicateKeyUpdate"):
            tables.save(ev, self.entity, keywords(ev, first).get("set", NOTHING) if name[:2] == "on" else first, at)
        elif name == "returning":
            return Query(self.entity, first if args.plain else None)
        elif name == "get":
            return self.items[0]
        elif name not in (
            "limit",
            "offset",
            "as",
            "for",
            "execute",
            "all",
            "run",
            "prepare",
            "$dynamic",
            "onConflictDoNothing",
        ):
            return super().method(ev, name, args)
        return self


@methods("select selectDistinct selectDistinctOn insert update delete")
def _start(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(args.first, Table) and not name.startswith("select"):
        tables.touch(ev, args.first.entity, args.at)
        return Query(args.first.entity, None)
    picked = args.plain[-1] if args.plain else None
    is_select = name.startswith("select") and is_vague(receiver) and (picked is None or isinstance(picked, Shape))
    return Query(None, picked) if is_select and imports(ev, "drizzle") else None


@methods("findFirst findMany")
def _relational(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """`db.query.users` goes by the name of the table's variable."""
    at, word = args.at, receiver.label
    modules = ev.program.modules("defines", at.path.rpartition("/")[0], word) if word and imports(ev, "drizzle") else []
    table = next((found for module in modules if isinstance(found := module.scope.own(ev, word), Table)), None)
    if table is None:
        return None
    todo = [(table.entity, args.first)]
    for entity, asked in todo:
        tables.touch(ev, entity, at)
        for key, value in keywords(ev, asked).items():
            _option(ev, entity, key, value, at)
        for key, value in keywords(ev, keywords(ev, asked).get("with", NOTHING)).items():
            link = entity.link(ev, key)
            if (target := link and link.target(ev)) and (target, value) not in todo:
                todo.append((target, value))
    row = tables.Fetched(table.entity)
    return Items([row], False) if name == "findMany" else row


def _option(ev: Evaluator, entity: Entity, key: str, value: Value, at: Place) -> None:
    """An option is a callback that is handed the table, or since version 1 an object whose keys are its columns."""
    mark, inner = len(ev.effects.reads), keywords(ev, value)
    acts = [value, *inner.values()] if key == "extras" else [value, inner.get("RAW", NOTHING)]
    for act in filter(is_callable, acts):
        tables.call_back(ev, act, Args(at, [Table(entity), Outside("drizzle")]))
    if key in ("columns", "where", "orderBy") and inner:
        tables.read_keys(ev, entity, value, at, "named", ("AND", "OR", "NOT", "RAW"))
    ev.used_as(_USES.get(key, "named"), mark)
