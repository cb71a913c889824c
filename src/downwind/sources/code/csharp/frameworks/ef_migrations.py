"""Reads one of EF Core's migrations, by running its `Up` on paper."""

from collections.abc import Iterator

from downwind.model import facts
from downwind.model.dialects import DIALECTS
from downwind.model.place import Place
from downwind.model.query import Table
from downwind.model.types import UNKNOWN, Type, sql_type
from downwind.sources.code import form
from downwind.sources.code.csharp import modules
from downwind.sources.code.csharp.hooks import HOOKS
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import FALSE, NOTHING, TRUE, Args, Value, text
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.records import record_of

_PROVIDERS = {
    "postgres": "Npgsql.EntityFrameworkCore.PostgreSQL", "tsql": "Microsoft.EntityFrameworkCore.SqlServer",
    "sqlite": "Microsoft.EntityFrameworkCore.Sqlite", "mysql": "Pomelo.EntityFrameworkCore.MySql",
}  # fmt: skip
_TESTS = {"IsNpgsql": "postgres", "IsSqlServer": "tsql", "IsSqlite": "sqlite", "IsMySql": "mysql"}
_CHANGES = ("CreateTable", "DropTable", "RenameTable", "AddColumn", "DropColumn", "RenameColumn", "AlterColumn")
# The operations that leave columns alone end so.
_IDLE = ("Index", "Key", "Constraint", "Data", "Schema", "Sequence", "Database", "AlterTable", "Annotation")


@into(HOOKS.on_migration)
def _read(ev: Evaluator, module: Module) -> bool:
    functions = (one for cls in module.body.body if isinstance(cls, form.Class) for one in cls.body)
    if not any(isinstance(one, form.Function) and _is_up(one) for one in functions):
        return False
    ev.handle = handle = _Builder(sql_strings.dialect_at(ev, module.path))

    def upgrade() -> None:
        for cls in modules.classes_in(ev, module.path):
            if isinstance(up := cls.body.own(ev, "Up"), Function):
                up.on(record_of(ev, cls, vague=True), cls).call(ev, Args(ev.here, [handle]))

    migrations.record(ev, "efcore", module.path, upgrade)
    return True


def _is_up(node: form.Function) -> bool:
    return node.name == "Up" and any(form.last_name(one.type) == "MigrationBuilder" for one in node.params)


class _Column(Value):
    """As the builder of a new table's columns makes it. An annotation may say that the database fills it."""

    def __init__(self, args: Args | None = None, kind: Type = UNKNOWN) -> None:
        self.args, self.kind, self.is_filled = args, kind, False

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name == "Column":
            return _Column(args, next((one.type for one in type_arguments(ev, args)), UNKNOWN))
        self.is_filled |= any(word in (args.text(0) or "") for word in ("Identity", "increment", "ValueGenerat"))
        return self


class _Builder(Value):
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return text(_PROVIDERS.get(self.dialect, ""), at) if name == "ActiveProvider" else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in _TESTS:
            return TRUE if _TESTS[name] == self.dialect else FALSE
        if name == "Sql":
            sql_strings.run(ev, args.get(0, "sql") or NOTHING, None, args.at)
        elif name in _CHANGES:
            if statements := tuple(self._statements(ev, name, args)):
                sql_strings.define(ev, statements, args.at)
            else:
                migrations.unresolved(ev, name, args.at, list(filter(None, [args.text(None, "table")])))
        elif (found := modules.extended(ev, self, name, args)) is not None:
            return found
        elif not name.endswith(_IDLE):
            migrations.unresolved(ev, name, args.at, list(filter(None, [args.text(0, "table", "name")])))
        return _Column()

    def _name(self, args: Args, position: int | None, *names: str) -> str:
        return DIALECTS[self.dialect].fold(args.text(position, *names) or "", quoted=True)

    def _table(self, schema: str, name: str) -> tuple[str, ...]:
        return (schema, name) if schema and self.dialect not in ("sqlite", "mysql") else (name,)

    def _statements(self, ev: Evaluator, kind: str, args: Args) -> Iterator[facts.Statement]:
        """Nothing where a name is only known at run time."""
        name, line = self._name(args, 0, "name"), args.at.line
        own = name if kind.endswith("Table") else self._name(args, 1, "table")
        position = {"DropTable": 1, "RenameTable": 1, "CreateTable": 2, "DropColumn": 2, "RenameColumn": 3}.get(kind)
        table = Table(self._table(self._name(args, position, "schema"), own), line)
        if not (name and own):
            return
        if kind == "CreateTable":
            made = (args.get(1, "columns") or NOTHING).call(ev, Args(args.at, [_Column()]))
            slots = made.state(ev).slots if isinstance(made, Shape) else {}
            listed = [(key, slot.value) for key, slot in slots.items() if isinstance(slot.value, _Column)]
            columns = (self._column(one.args, key, one.kind, one.is_filled) for key, one in listed if one.args)
            yield facts.Create(
                table,
                columns=tuple(one for one in columns if one.name != "xmin"),
                open=not slots or len(listed) < len(slots),
            )
        elif kind == "DropTable":
            yield facts.Drop(table)
        elif kind == "RenameTable":
            schema = self._name(args, 3, "newSchema") or (
                DIALECTS[self.dialect].default_schema if table.parts[1:] else ""
            )
            yield facts.Rename(table, self._table(schema, self._name(args, 2, "newName") or name))
        elif kind == "DropColumn":
            yield facts.DropColumn(table, name, line)
        elif kind == "RenameColumn":
            if new := self._name(args, 2, "newName"):
                yield facts.AlterColumn(table, name, line, new)
        else:
            column = self._column(args, name, next((one.type for one in type_arguments(ev, args)), UNKNOWN))
            altered = facts.AlterColumn(
                table, name, line, None, column.type if column.type.known else None, column.nullable
            )
            yield facts.AddColumn(table, column) if kind == "AddColumn" and name != "xmin" else altered

    def _column(self, args: Args, name: str, kind: Type, is_filled: bool = False) -> facts.Column:
        stated = args.text(None, "type")
        is_filled |= bool({"defaultValue", "defaultValueSql", "computedColumnSql", "rowVersion"} & args.named.keys())
        name = self._name(args, None, "name") or DIALECTS[self.dialect].fold(name, quoted=True)
        kind = sql_type(stated, self.dialect) if stated else kind
        return facts.Column(name, args.at.line, kind, bool(args.flag("nullable")), is_filled)
