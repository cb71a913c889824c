"""Reads one Alembic revision, by running its `upgrade` on paper."""

import re
from collections.abc import Iterator

from downwind.model import facts
from downwind.model.assets import Field
from downwind.model.query import Table
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Args,
    Outside,
    Text,
    Unknown,
    Value,
    flat,
    options,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.python.frameworks.sqlalchemy.columns import column, column_call, type_of
from downwind.sources.code.python.frameworks.sqlalchemy.models import table_columns
from downwind.sources.code.python.hooks import HOOKS, calls, library

library("alembic")
_DEFINES = re.compile("(?:Create|Drop)(?:Table|Column|View|Schema)")


@into(HOOKS.on_migration)
def _read(ev: Evaluator, module: Module) -> bool:
    scope = module.scope
    if not {"revision", "down_revision", "upgrade"} <= scope.statements.keys():
        return False
    upgrade = scope.own(ev, "upgrade") or NOTHING
    after = filter(None, map(text_of, flat([scope.own(ev, "down_revision"), scope.own(ev, "depends_on")])))
    name = text_of(scope.own(ev, "revision")) or module.path
    # With several databases, `upgrade(engine_name)` looks up a function for each by its name.
    each = [scope.own(ev, word) or NOTHING for word in scope.statements if word.startswith("upgrade_")]
    looks_up = isinstance(upgrade, Function) and not {"globals", "eval", "getattr"}.isdisjoint(upgrade.node.calls)
    acts = each if each and looks_up else [upgrade]
    migrations.record(ev, "alembic", name, lambda: [act.call(ev, Args(ev.here)) for act in acts], list(after))
    return True


def _declared(field: Field) -> facts.Column:
    return facts.Column(field.name, field.at.line, field.type, field.nullable, field.has_default)


@calls("alembic", "create_table drop_table rename_table add_column drop_column alter_column execute create_primary_key")
def _operation(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if not ev.migrating:
        return None
    if callee.label == "execute":
        for one in options(args.first):
            if isinstance(one, Text) or type(one) is Unknown:
                sql_strings.run(ev, one, None, args.at)
            elif isinstance(one, Outside) and (one.library != "sqlalchemy" or _DEFINES.match(one.label)):
                migrations.unresolved(ev, one.label, args.at, [])
        return NOTHING
    if batch := callee.made_by("batch_alter_table"):
        plain = [*args.plain[:1], batch.first, *args.plain[1:]] if "key" in callee.label else [batch.first, *args.plain]
        args = Args(args.at, plain, {**batch.named, **args.named}, args.places)
    name = args.text(int("key" in callee.label), "table_name", "old_table_name")
    schema = args.text(None, "schema")
    statements = (
        list(_statements(ev, callee.label, Table((schema, name) if schema else (name,), args.at.line), args))
        if name
        else []
    )
    sql_strings.define(ev, tuple(statements), args.at)
    return NOTHING


def _statements(ev: Evaluator, kind: str, table: Table, args: Args) -> Iterator[facts.Statement]:
    line, second = args.at.line, args.text(1, "column_name", "new_table_name")
    if kind == "create_table":
        columns, if_missing = tuple(map(_declared, table_columns(ev, args))), bool(args.flag("if_not_exists"))
        yield facts.Create(table, columns=columns, open=args.more, if_missing=if_missing)
    elif kind == "drop_table":
        yield facts.Drop(table)
    elif kind == "add_column" and (call := column_call(args.get(1, "column"))):
        if (field := column(ev, call, "", call.at)).name:
            yield facts.AddColumn(table, _declared(field))
    elif kind == "create_primary_key":
        names = filter(None, map(text_of, flat([args.get(2, "columns")])))
        yield from (facts.AlterColumn(table, name, line, nullable=False) for name in names)
    elif kind == "rename_table" and second:
        yield facts.Rename(table, (second,))
    elif kind == "drop_column" and second:
        yield facts.DropColumn(table, second, line)
    elif kind == "alter_column" and second:
        kind_now = type_of(ev, args.named["type_"]) if "type_" in args.named else None
        default = args.named["server_default"] is not NONE if "server_default" in args.named else None
        new_name = args.text(None, "new_column_name")
        yield facts.AlterColumn(table, second, line, new_name, kind_now, args.flag("nullable"), default)
