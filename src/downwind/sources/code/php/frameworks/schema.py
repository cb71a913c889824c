"""Laravel's migrations: the `Schema` facade and its blueprints."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from downwind.model import facts, types
from downwind.model.assets import UniqueKey
from downwind.model.query import Table
from downwind.sources.code import form
from downwind.sources.code.dynamic.language import Object
from downwind.sources.code.dynamic.schema import define
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.values import FALSE, NONE, NOTHING, Args, Const, Text, Value, flat, text_of
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.php.hooks import HOOKS, methods
from downwind.sources.code.words import snake

# PHP's methods go by any case.
_TYPES = {
    name: spelling
    for spelling, names in {
        "bigint": "id bigincrements biginteger foreignid foreignidfor", "integer": "increments integerincrements "
        "integer mediuminteger mediumincrements year", "smallint": "smallinteger smallincrements tinyinteger "
        "tinyincrements", "varchar": "string ipaddress macaddress ulid foreignulid", "char": "char",
        "text": "text tinytext mediumtext longtext enum set", "boolean": "boolean", "decimal": "decimal",
        "double precision": "float double", "date": "date", "time": "time timetz", "timestamp": "timestamp datetime",
        "timestamptz": "timestamptz datetimetz", "json": "json", "jsonb": "jsonb", "uuid": "uuid foreignuuid",
        "bytea": "binary", "": "geometry geography point polygon linestring vector computed rawcolumn",
    }.items()
    for name in names.split()
}  # fmt: skip
_DEFAULT_NAMES = {"id": "id", "uuid": "uuid", "ulid": "ulid", "ipaddress": "ip_address", "macaddress": "mac_address"}
#: What each shorthand stands for: the kind of its columns, and their names unless it is given one.
_SHORTHANDS = {
    "timestamps": ("timestamp", "created_at updated_at"), "datetimes": ("timestamp", "created_at updated_at"),
    "softdeletes": ("timestamp", "deleted_at"), "softdeletesdatetime": ("timestamp", "deleted_at"),
    "remembertoken": ("string", "remember_token"),
}  # fmt: skip
_IDLE = re.compile(
    r"\w*(?:index|foreign|primary|fulltext|comment|engine|charset|collation|temporary|innodb)|get\w+|has\w+|create"
)


def _key_name(table: Table, columns: list[str]) -> str:
    return "_".join((table.parts[-1], *columns, "unique")).lower()


class Column(Value):
    def __init__(self, column: facts.Column) -> None:
        self.column, self.changes, self.is_unique = column, False, False
        #: Before Laravel 11, a change keeps what it does not state.
        self.states_null = False

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        name = name.lower()
        if name in ("nullable", "primary"):
            self.column = replace(self.column, nullable=name == "nullable" and args.get(0) is not FALSE)
        elif name in ("default", "usecurrent", "autoincrement", "storedas", "virtualas"):
            is_computed = name.endswith("as")
            self.column = replace(self.column, has_default=args.get(0) is not NONE)
            self.column = replace(self.column, nullable=True) if is_computed else self.column
        self.states_null |= name == "nullable"
        self.changes |= name == "change"
        self.is_unique |= name in ("unique", "primary")
        return self


class Blueprint(Value):
    def __init__(self, table: Table) -> None:
        self.table = table
        self.steps: list[Column | facts.Statement] = []

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        kind, line, table = re.sub("^unsigned", "", name.lower()), args.at.line, self.table
        words = [
            (text_of(one) or "").strip('`"') for one in flat(args.plain[:1] if kind != "dropcolumn" else args.plain)
        ]
        if kind in ("after", "when") and args.plain[1:]:
            return args.plain[1].call(ev, Args(args.at, [self]))
        if kind.endswith("foreignidfor") and args.plain:
            words, kind = [args.text(1) or f"{snake(args.first.label)}_id"], kind.replace("constrained", "")
        if kind == "addcolumn":
            words, kind = [args.text(1) or ""], (args.text(0) or "").lower()
        short = re.sub(r"^(?:drop|nullable)|tz$", "", kind)
        if short in _SHORTHANDS:
            stated, names = _SHORTHANDS[short]
            named = [word for word in words if word] or names.split()
            return self._add([facts.Column(one, line, _type(stated, Args(args.at))) for one in named], kind)
        words = words or list(filter(None, [_DEFAULT_NAMES.get(kind)]))
        if _IDLE.fullmatch(kind) and kind != "primary":
            return NOTHING
        if kind in ("drop", "dropifexists"):
            self.steps.append(facts.Drop(table))
        elif not words or not all(words):
            migrations.unresolved(ev, name, args.at, table.parts[-1:])
        elif kind.endswith("morphs"):
            key = types.sql_type("uuid" if "uuid" in kind else "varchar" if "ulid" in kind else "bigint")
            pairs = (("type", types.sql_type("varchar(255)")), ("id", key))
            return self._add(
                [facts.Column(f"{words[0]}_{end}", line, one, "nullable" in kind) for end, one in pairs], kind
            )
        elif kind in _TYPES:
            counts = kind == "id" or kind.endswith("increments")
            listed = [one for one in flat(args.plain[1:2]) if isinstance(one, Text) and kind == "enum"]
            values = tuple((one.spelt(), one.place(args.at).line) for one in listed)
            values = values if all(one.text and one.place(args.at).path == args.at.path for one in listed) else ()
            column = self._add([facts.Column(words[0], line, _type(kind, args), False, counts, values=values)], kind)
            return column.method(ev, "primary", args) if counts else column
        elif kind in ("dropcolumn", "removecolumn", "dropconstrainedforeignid", "dropforeignidfor"):
            self.steps += [facts.DropColumn(table, word, line) for word in words]
        elif kind == "renamecolumn" and (new := args.text(1)):
            self.steps.append(facts.AlterColumn(table, words[0], line, new))
        elif kind in ("unique", "primary"):
            self.steps.append(facts.Keyed(table, UniqueKey(tuple(words), args.text(1) or _key_name(table, words))))
        elif kind == "dropunique":
            self.steps.append(facts.Keyed(table, drops=args.text(0) or _key_name(table, words)))
        elif kind == "rename":
            self.steps.append(facts.Rename(table, (words[0],)))
        else:
            migrations.unresolved(ev, name, args.at, table.parts[-1:])
        return NOTHING

    def _add(self, columns: list[facts.Column], kind: str) -> Value:
        if kind.startswith("drop"):
            self.steps += [facts.DropColumn(self.table, one.name, one.line) for one in columns]
            return NOTHING
        self.steps += (made := [Column(one) for one in columns])
        return made[-1]

    def statements(self) -> list[facts.Statement]:
        found: list[facts.Statement] = []
        for step in self.steps:
            if not isinstance(step, Column):
                found.append(step)
                continue
            one = step.column
            change = facts.AlterColumn(
                self.table,
                one.name,
                one.line,
                None,
                one.type,
                one.nullable if step.states_null else None,
                one.has_default or None,
            )
            found.append(replace(change, values=one.values) if step.changes else facts.AddColumn(self.table, one))
            found += [
                facts.Keyed(self.table, UniqueKey((one.name,), _key_name(self.table, [one.name])))
            ] * step.is_unique
        return found


def _type(kind: str, args: Args) -> types.Type:
    sizes = ",".join(str(one.value) for one in args.plain[1:3] if isinstance(one, Const) and type(one.value) is int)
    sizes = {"string": sizes or "255", "char": sizes or "255", "decimal": sizes or "8,2"}.get(kind, "")
    return types.sql_type(_TYPES[kind] + (f"({sizes})" if sizes else "")) if _TYPES[kind] else types.UNKNOWN


@methods("create table drop dropIfExists rename dropColumns connection")
def _schema(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not ev.migrating or receiver.label not in ("Schema", "schema", "getSchemaBuilder"):
        return None
    at, word = args.at, args.text(0)
    if name == "connection":
        return receiver
    if not word or (name == "rename" and not args.text(1)):
        migrations.unresolved(ev, name, at, [word] if word else [])
        return NOTHING
    ev.handle = blueprint = Blueprint(table := Table(tuple(word.split(".")), at.line))
    if name == "dropColumns":
        blueprint.method(ev, "dropColumn", Args(at, args.plain[1:]))
    elif name in ("create", "table"):
        (args.get(1, "callback") or NOTHING).call(ev, Args(at, [blueprint]))
    made = blueprint.statements()
    if name == "create":
        columns = tuple(one.column for one in made if isinstance(one, facts.AddColumn))
        others = (one for one in made if not isinstance(one, facts.AddColumn))
        made = [facts.Create(table, columns=columns, if_missing=True), *others]
    elif name in ("drop", "dropIfExists", "rename"):
        made = [facts.Rename(table, (args.text(1) or "",)) if name == "rename" else facts.Drop(table)]
    define(ev, made, at)
    return NOTHING


class Driver(Value):
    """Of a migration's branches for different engines, those for a rare one would undo the work of the others."""

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        rare = {"sqlite": "sqlite", "sqlsrv": "tsql"}.get(text_of(args[args[0] is self]) or "") if op == "==" else None
        return Const(sql_strings.dialect_at(ev, ev.here.path) == rare) if rare else None


@methods("getDriverName")
def _driver(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return Driver() if ev.migrating else None


@into(HOOKS.on_migration)
def _migration(ev: Evaluator, module: Module) -> bool:
    path = module.path
    if "migrations/" not in path.lower() or not path.rpartition("/")[2][:1].isdigit():
        return False
    for node in (one for one in module.body.body if isinstance(one, form.Class)):
        cls = module.scope.own(ev, node.name)
        if isinstance(cls, Class) and any(one.name.endswith("Migrations.Migration") for one in cls.outside(ev)):
            ev.handle = Value()
            run = partial(Object(ev, ev.here, cls, vague=True).method, ev, "up", Args(ev.here))
            migrations.record(ev, migrations.DATED, path, run)
            return True
    return False
