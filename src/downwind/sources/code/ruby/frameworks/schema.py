"""Active Record's migrations, and `schema.rb`, which states where they end."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from downwind.model import facts, types
from downwind.model.assets import UniqueKey
from downwind.model.query import Table
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import method_of
from downwind.sources.code.dynamic.language import Object, of
from downwind.sources.code.dynamic.schema import define
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module, Scope
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    FALSE,
    NONE,
    NOTHING,
    Args,
    Const,
    Text,
    Unknown,
    Value,
    flat,
    joined,
    text,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.ruby.hooks import HOOKS, methods
from downwind.sources.code.ruby.lower_code import BLOCK
from downwind.sources.code.words import plural

_SPELT = {
    "string": "varchar", "float": "double precision", "datetime": "timestamp", "binary": "bytea", "serial": "integer",
    "bigserial": "bigint", "primary_key": "bigint", "enum": "", "virtual": "", "unsigned_integer": "integer",
}  # fmt: skip
#: Operations and questions that leave columns as they are. Scenic keeps a view's SQL in a file of its own.
_IDLE = re.compile(
    r"\w+_(?:index|indexes|key|keys|constraint|extension|comment|view|function|trigger|schema|virtual_table|sequence!?)|\w+\?|say\w*"
    r"|p|puts|print|raise|require\w*|quote\w*|select_\w+|index\w*|foreign_key|columns|tables|adapter_name|sleep"
    r"|update|delete|insert|disable_\w+|transaction|suppress_messages|safety_assured|up_only|with_\w+|reset_\w+"
    r"|\w+_constraint|table_name_\w+|loop|lambda|proc"
)
Statements = Iterator[facts.Statement]


def _type(kind: str, options: dict[str, Value]) -> types.Type:
    limit, precision, scale = (getattr(options.get(one), "value", None) for one in ("limit", "precision", "scale"))
    spelt = text_of(options.get("enum_type") or options.get("type")) if kind in ("enum", "virtual") else kind
    spelt = _SPELT.get(spelt or "", spelt)
    if spelt == "integer" and type(limit) is int:
        spelt = "bigint" if limit > 4 else "smallint" if limit < 3 else spelt
    elif spelt == "varchar" and limit:
        spelt += f"({limit})"
    elif spelt == "decimal" and precision:
        spelt += f"({precision},{scale or 0})"
    return types.sql_type(spelt + "[]" * _is_set(options, "array")) if spelt else types.UNKNOWN


def _key(version: str) -> str:
    return "integer" if version in ("4.2", "5.0") else "bigint"


def _is_set(options: dict[str, Value], name: str) -> bool:
    return options.get(name, NONE) not in (NONE, FALSE)


def _column(name: str, line: int, kind: str, options: dict[str, Value]) -> facts.Column:
    is_key = kind == "primary_key" or _is_set(options, "primary_key")
    is_filled = is_key or options.get("default", NONE) is not NONE or kind in ("serial", "bigserial", "virtual")
    return facts.Column(name, line, _type(kind, options), options.get("null") is not FALSE and not is_key, is_filled)


def _options(ev: Evaluator, args: Args) -> dict[str, Value]:
    hashes = (one.state(ev).slots for one in args.plain if isinstance(one, Shape))
    return {name: slot.value for slots in hashes for name, slot in slots.items()} | args.named


def _singular(table: str) -> str:
    """The first guess whose plural it is."""
    endings = ("people", "person"), ("children", "child"), ("men", "man"), ("ies", "y"), ("ves", "f")
    guesses = [table.removesuffix(old) + new for old, new in endings if table.endswith(old)]
    guesses += [re.sub(r"(?<=ss|ch|sh|us)es$|(?<=x)es$", "", table), table.removesuffix("s")]
    return next((one for one in guesses if one != table and plural(one) == table), table)


class Columns(Value):
    """The `t` of `create_table` and `change_table`. A migration's own operations on a table are the same ones."""

    def __init__(self, table: Table, version: str) -> None:
        self.table, self.version = table, version
        self.steps: list[facts.Statement] = []

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        names = [one for one in flat(args.plain) if not isinstance(one, Shape | Const)]
        words = [(word, args.at.line) for one in names if (word := text_of(one))]
        if len(words) < len(names) and not _IDLE.fullmatch(name):
            migrations.unresolved(ev, name, args.at, self.table.parts[-1:])
        elif name in ("index", "unique_constraint"):
            self.steps += self._keys(name, [word for word, _ in words], _options(ev, args))
        elif not _IDLE.fullmatch(name):
            self.steps += self._steps(name, [word for word, _ in words], args, _options(ev, args))
        return NOTHING

    def _keys(self, name: str, columns: list[str], options: dict[str, Value]) -> Statements:
        if (name != "index" or _is_set(options, "unique")) and all(map(str.isidentifier, columns)):
            called = text_of(options.get("name")) or f"index_{self.table.parts[-1]}_on_{'_and_'.join(columns)}"
            yield facts.Keyed(self.table, UniqueKey(tuple(columns), called, "where" in options))

    def _steps(self, name: str, words: list[str], args: Args, options: dict[str, Value]) -> Statements:
        table, line = self.table, args.at.line
        operation = name.removeprefix("remove_")
        if operation in ("references", "belongs_to"):
            kinds = [("_type", "string")] * _is_set(options, "polymorphic")
            kinds.append(("_id", text_of(options.get("type")) or _key(self.version)))
            added = [_column(word + ending, line, kind, options) for word in words for ending, kind in kinds]
        elif operation == "timestamps":
            options = ({} if self.version == "4.2" else {"null": FALSE}) | options
            added = [_column(word, line, "datetime", options) for word in ("created_at", "updated_at")]
        elif name in ("column", "primary_key"):
            added = [_column(word, line, "".join(words[1:2]) or name, options) for word in words[:1]]
        elif name.startswith(("change", "rename")):
            yield from self._altered(name, words, args, options)
            return
        else:
            added = [_column(word, line, name, options) for word in words]
        for one in added:
            yield facts.DropColumn(table, one.name, line) if name.startswith("remove") else facts.AddColumn(table, one)

    def _altered(self, name: str, words: list[str], args: Args, options: dict[str, Value]) -> Statements:
        for word in words[:1]:
            change = facts.AlterColumn(self.table, word, args.at.line)
            if name == "rename":
                yield replace(change, new_name=words[-1])
            elif name == "change_null":
                yield replace(change, nullable=args.get(1) is not FALSE)
            elif name == "change_default":
                yield replace(change, has_default=options.get("to", args.get(1)) is not NONE)
            else:
                nullable = options["null"] is not FALSE if "null" in options else None
                filled = options["default"] is not NONE if "default" in options else None
                yield replace(change, type=_type(words[-1], options), nullable=nullable, has_default=filled)


#: A migration's operations on one table: what `t` calls each, and how many arguments after the table's name count.
_ON_TABLE = {
    "add_column": ("column", 2), "remove_column": ("remove", 1), "remove_columns": ("remove", 99),
    "rename_column": ("rename", 2), "change_column": ("change", 2), "change_column_null": ("change_null", 2),
    "change_column_default": ("change_default", 2), "add_reference": ("references", 1), "add_index": ("index", 1),
    "add_belongs_to": ("references", 1), "remove_reference": ("remove_references", 1),
    "remove_belongs_to": ("remove_references", 1), "add_timestamps": ("timestamps", 0),
    "remove_timestamps": ("remove_timestamps", 0), "add_unique_constraint": ("unique_constraint", 1),
}  # fmt: skip


class Migration(Object):
    #: Of Rails, whose defaults it keeps.
    version = ""

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if method := method_of(ev, self.cls, name):
            return of(ev).invoke(ev, method, self, args)
        at, block = args.at, args.named.get(BLOCK, NOTHING)
        if name in _ON_TABLE or re.fullmatch(r"(?:create|drop|change|rename)_(?:join_)?table|remove_index", name):
            define(ev, self._on_table(ev, name, args), at)
        elif name in ("create_enum", "add_enum_value", "rename_enum_value") and (word := args.text(0)):
            values = [one for one in flat([*args.plain[1:], args.named.get("to")]) if isinstance(one, Text)]
            listed = tuple((one.spelt(), one.place(at).line) for one in values)
            old = args.text(None, "from") or ""
            sql_strings.define(ev, (facts.EnumType(word, listed, word * (name[0] != "c"), old, (), bool(old)),), at)
        elif name == "create_view" and (query := args.named.get("sql_definition")):
            sql_strings.run(ev, joined([text(f"create view {args.text(0)} as ", at), query], at), None, at)
        elif name in ("execute", "exec_query"):
            sql_strings.run(ev, args.first, None, at)
        elif name == "reversible":
            block.call(ev, Args(at, [Direction()]))
        elif name == "connection":
            return self
        elif _IDLE.fullmatch(name):
            block.call(ev, Args(at))
        elif args.values:
            migrations.unresolved(ev, name, at, [word for word in [args.text(0)] if word and word.isidentifier()])
        return Unknown(label=name)

    def _on_table(self, ev: Evaluator, name: str, args: Args) -> Statements:
        at, options = args.at, _options(ev, args)
        words = [text_of(one) or "" for one in args.plain[: 2 if "join" in name or name == "rename_table" else 1]]
        if not words or not all(words):
            migrations.unresolved(ev, name, at, [word for word in words if word])
            return
        spelt = text_of(options.get("table_name")) or _joined_name(words) if "join" in name else words[0]
        columns = Columns(table := Table(tuple(spelt.split(".")), at.line), self.version)
        if name in _ON_TABLE:
            operation, count = _ON_TABLE[name]
            columns.method(ev, operation, Args(at, args.plain[1 : count + 1], options))
        elif name == "remove_index":
            named = "_and_".join(filter(None, map(text_of, flat([args.get(1, "column")]))))
            yield facts.Keyed(table, drops=text_of(options.get("name")) or f"index_{words[0]}_on_{named}")
        elif name.startswith(("drop", "rename")):
            yield facts.Drop(table) if name[0] == "d" else facts.Rename(table, tuple(words[1].split(".")))
        else:
            args.named.get(BLOCK, NOTHING).call(ev, Args(at, [columns]))
        if not name.startswith("create"):
            yield from columns.steps
            return
        first = [
            _column(f"{_singular(one)}_id", at.line, _key(self.version), {"null": FALSE})
            for one in words
            if "join" in name
        ]
        keys = tuple(filter(None, map(text_of, flat([options.get("primary_key") or text("id", at)]))))
        keys = () if first or options.get("id") is FALSE else keys
        kind = text_of(options.get("id")) or _key(self.version)
        first += [facts.Column(keys[0], at.line, _type(kind, {}), False, True)] if len(keys) == 1 else []
        listed = (*first, *(one.column for one in columns.steps if isinstance(one, facts.AddColumn)))
        unique = (UniqueKey(keys, f"{spelt}_pkey"),) * bool(keys)
        unique += tuple(one.adds for one in columns.steps if isinstance(one, facts.Keyed) and one.adds)
        yield facts.Create(table, columns=listed, keys=unique, if_missing=not _is_set(options, "force"))


def _joined_name(tables: list[str]) -> str:
    """A prefix that both have stands once."""
    return re.sub(r"^(.*[_.])(.+)\0\1(.+)", r"\1\2_\3", "\0".join(sorted(tables))).replace("\0", "_")


class Direction(Value):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return args.named.get(BLOCK, NOTHING).call(ev, Args(args.at)) if name == "up" else NOTHING


@methods("connection lease_connection")
def _connection(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """In a migration, any model's connection changes tables as the migration itself does."""
    return ev.handle


def _start(ev: Evaluator, cls: Class, version: str) -> Migration:
    ev.handle = handle = Migration(ev, ev.here, cls)
    handle.version = version
    return handle


@into(HOOKS.on_migration)
def _migration(ev: Evaluator, module: Module) -> bool:
    path, is_numbered = module.path, module.path.rpartition("/")[2][:1].isdigit()
    for node in module.body.body:
        if isinstance(node, form.Call) and form.spelt(node) == "ActiveRecord.Schema.define" and node.args:
            block = node.args[-1].value
            scope = Scope(path, module.scope, {"this": _start(ev, Class(form.Class("", (), (), 1), module.scope), "")})
            run = partial(ev.run, block.body if isinstance(block, form.Function) else (), scope)
            migrations.record(ev, migrations.DATED, path, run, full=True)
            return True
        cls = module.scope.own(ev, node.name) if isinstance(node, form.Class) and is_numbered else None
        bases = [one for one in cls.outside(ev) if "Migration" in one.name] if isinstance(cls, Class) else []
        if isinstance(cls, Class) and bases:
            stated = bases[0].args.first if bases[0].args else None
            handle = _start(ev, cls, str(getattr(stated, "value", "4.2")))
            name = "change" if method_of(ev, cls, "change") else "up"
            migrations.record(ev, migrations.DATED, path, partial(handle.method, ev, name, Args(ev.here)))
            return True
    return False
