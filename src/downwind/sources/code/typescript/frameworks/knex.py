"""Knex: its queries, its schema builder, and migrations that export `up`, as Kysely's do too."""

from functools import partial

from msgspec.structs import replace

from downwind.model import facts, types
from downwind.model.place import Place
from downwind.model.query import Table
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.values import (
    FALSE,
    NOTHING,
    TRUE,
    Args,
    Const,
    Outside,
    Text,
    Unknown,
    Value,
    flat,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import ANY, imports, into
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typescript import templates
from downwind.sources.code.typescript.builders import Query, Raw, speller
from downwind.sources.code.typescript.hooks import HOOKS, calls, library, methods, types_named

library("knex", r"knex$")
_TYPES = {
    name: spelling
    for spelling, names in {
        "integer": "increments integer mediumint", "bigint": "bigIncrements bigInteger bigint", "real": "float",
        "smallint": "tinyint smallint", "varchar": "string varchar", "text": "text enu enum", "bytea": "binary",
        "double precision": "double", "numeric": "decimal", "boolean": "boolean bool", "date": "date", "time": "time",
        "timestamptz": "dateTime datetime timestamp", "json": "json", "jsonb": "jsonb", "uuid": "uuid",
        "": "specificType point geometry geography",
    }.items()
    for name in names.split()
}  # fmt: skip
_STARTS = frozenset(
    "select from table into insert update del delete with withRecursive withSchema queryBuilder distinct count first "
    "column columns where sum max min avg".split()
)


class Knex(Value):
    """A connection or a transaction."""

    label = "knex"

    def call(self, ev: Evaluator, args: Args) -> Value:
        return Query(ev).add_table(ev, args.first, args.at) if args.plain else Query(ev)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return Schema() if name == "schema" else Unknown(label=name)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        first, at = args.first, args.at
        if name == "raw" and isinstance(first, Text) and not sql_strings.looks_like_sql(first):
            return Raw(first.parts)
        if name == "raw":
            return templates.run(ev, first, args.get(1), at)
        if name == "transaction":
            return first.call(ev, Args(at, [self])) if is_callable(first) else self
        if name == "batchInsert":
            return self.call(ev, args).method(ev, "insert", Args(at, args.plain[1:2]))
        return Query(ev).method(ev, name, args) if name in _STARTS else NOTHING


class Schema(Value):
    def __init__(self, schema: tuple[str, ...] = ()) -> None:
        self.schema = schema

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        at, word = args.at, args.text(0)
        if name == "withSchema":
            return Schema((word,) if word else ())
        if name == "raw":
            templates.run(ev, args.first, args.get(1), at)
        elif name == "then":
            args.first.call(ev, Args(at, [NOTHING]))
        if not name.startswith(("createTable", "alterTable", "dropTable", "renameTable", "table")):
            return NOTHING if name.startswith("has") else self
        table = Table((*self.schema, *map(speller(ev), (word or "").split("."))), at.line)
        columns = Columns(table, at.path)
        if is_callable(act := args.plain[-1] if args.plain else NOTHING):
            act.call(ev, Args(at, [columns]))
        made: list[facts.Statement] = columns.statements()
        if name.startswith("create"):
            like = (Table((args.text(1) or "",), at.line),) if name == "createTableLike" else ()
            listed = tuple(one.column for one in made if isinstance(one, facts.AddColumn))
            made = [facts.Create(table, columns=listed, like=like, open=columns.open, if_missing="NotExists" in name)]
        elif name.startswith(("drop", "rename")):
            made = [facts.Drop(table) if name[0] == "d" else facts.Rename(table, (speller(ev)(args.text(1) or ""),))]
        if made or not word or columns.open:
            sql_strings.define(ev, tuple(made) if word else (), at)
        return self


class Column(Value):
    def __init__(self, column: facts.Column) -> None:
        self.column, self.alters = column, False

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("notNullable", "notNull", "primary", "nullable"):
            self.column = replace(self.column, nullable=name == "nullable")
        self.column = replace(self.column, has_default=self.column.has_default or name in ("defaultTo", "default"))
        self.alters |= name == "alter"
        return self


class Columns(Value):
    """What the callback of `createTable` or `alterTable` is handed."""

    def __init__(self, table: Table, path: str) -> None:
        self.table, self.path, self.open = table, path, False
        self.steps: list[Column | facts.Statement] = []

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        spell, table = speller(ev), self.table
        line = args.at.line if args.at.path == self.path else table.line
        names = [spell(word) for one in flat(args.plain) if (word := text_of(one))]
        if name in _TYPES:
            counts = name.endswith("ncrements")
            word = names[0] if args.text(0) else "id" if counts and not args.plain else ""
            column = Column(facts.Column(word, line, _type(name, args), not counts, counts))
            self.steps += [column] if word else []
            self.open |= not word
            return column
        if name in ("timestamps", "dropTimestamps"):
            stated = keywords(ev, args.first)
            is_camel = stated.get("useCamelCase", args.get(2 if name == "timestamps" else 0)) is TRUE
            filled = stated.get("defaultToNow", args.get(1) or FALSE) is TRUE
            names = ["createdAt", "updatedAt"] if is_camel and spell is str else ["created_at", "updated_at"]
            made = (Column(facts.Column(one, line, types.TIMESTAMPTZ, not filled, filled)) for one in names)
            self.steps += made if name == "timestamps" else ()
        if name in ("dropColumn", "dropColumns", "dropTimestamps"):
            self.steps += [facts.DropColumn(table, one, line) for one in names]
            self.open |= not names
        elif name == "renameColumn" and len(names) == 2:
            self.steps.append(facts.AlterColumn(table, names[0], line, names[1]))
        elif name in ("setNullable", "dropNullable") and names:
            self.steps.append(facts.AlterColumn(table, names[0], line, nullable=name == "setNullable"))
        for step in self.steps if name == "primary" else ():
            if isinstance(step, Column) and step.column.name in names:
                step.method(ev, name, args)
        return NOTHING

    def statements(self) -> list[facts.Statement]:
        return [self._statement(one) if isinstance(one, Column) else one for one in self.steps]

    def _statement(self, step: Column) -> facts.Statement:
        one = step.column
        if step.alters:
            return facts.AlterColumn(self.table, one.name, one.line, None, one.type, one.nullable, one.has_default)
        return facts.AddColumn(self.table, one)


def _type(name: str, args: Args) -> types.Type:
    sizes = ",".join(str(one.value) for one in args.plain[1:3] if isinstance(one, Const) and type(one.value) is int)
    sizes = {"string": sizes or "255", "varchar": sizes or "255", "decimal": sizes}.get(name, "")
    spelt = args.text(1) if name == "specificType" else _TYPES[name] + (f"({sizes})" if sizes else "")
    return types.sql_type(spelt) if spelt else types.UNKNOWN


@calls("knex", ANY)
def _connect(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return Knex() if callee.label.lower() in ("knex", "default") else None


@types_named("Knex Transaction")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    return Knex() if getattr(hint.core, "library", "") == "knex" else None


@into(HOOKS.on_entry)
def _handed(ev: Evaluator, function: Function) -> Args | None:
    """As a seed is."""
    is_bare = [(one.name, one.type) for one in function.node.params] == [("knex", None)]
    return Args(ev.here, [Knex()]) if is_bare and imports(ev, "knex") else None


@methods("where insert first del select update")
def _unseen(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A connection that comes from out of sight, such as a parameter with no type."""
    is_named = type(receiver) is Unknown and receiver.label in ("knex", "trx", "db", "tx")
    if is_named and imports(ev, "knex") and not imports(ev, "drizzle kysely"):
        ev.unsettled(args.at, "this query is not read, because its connection is not seen to be Knex's", receiver)
    return None


@into(HOOKS.on_migration)
def _migration(ev: Evaluator, module: Module) -> bool:
    if "migrat" not in module.path.lower() or not imports(ev, "knex kysely"):
        return False
    up = module.attr(ev, "up", ev.here)
    if not is_callable(up):
        return False
    handle = ev.handle = Knex() if imports(ev, "knex") else Outside("kysely.Kysely()", Args(ev.here))
    migrations.record(ev, "builder", module.path, partial(up.call, ev, Args(ev.here, [handle])))
    return True
