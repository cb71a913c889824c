"""Turns Django's operations into DDL, by keeping the same picture of the models that Django keeps."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from msgspec.structs import replace

from downwind.model import facts, types
from downwind.model.place import Place
from downwind.model.query import Table
from downwind.sources.code.effects import Member, Migration, Operation
from downwind.sources.code.evaluation.migrations import replays
from downwind.sources.code.python.frameworks.django.tables import link_columns, parts_of, table_name


@dataclass(frozen=True, slots=True)
class _Model:
    app: str
    name: str
    #: Its table's name, where it states one.
    stated: str = ""
    has_table: bool = True
    members: dict[str, Member] = field(default_factory=dict)

    @property
    def table(self) -> str:
        return self.stated or table_name(self.app, self.name)


@replays("django")
def replay_django(migrations: list[Migration]) -> Iterator[tuple[Place, tuple[facts.Statement, ...]]]:
    state = State()
    for one in migrations:
        for path, run in groupby(state.statements(one), key=itemgetter(0)):
            yield replace(one.at, path=path or one.at.path), tuple(statement for _, statement in run)


class State:
    def __init__(self) -> None:
        self.models: dict[str, _Model] = {}
        self.auto_key = types.INTEGER

    def statements(self, migration: Migration) -> Iterator[tuple[str, facts.Statement]]:
        """Each with the file of the helper that it is in, if it is in one."""
        app = migration.name.partition(".")[0]
        # What only the database is told still builds on the steps beside it.
        lasting: dict[str, _Model] | None = None
        for operation in migration.operations:
            if not operation.state and lasting is None:
                lasting = dict(self.models)
            elif operation.state and lasting is not None:
                self.models, lasting = lasting, None
            made = [(operation.path, one) for one in self._apply(app, operation)]
            yield from made if operation.database else ()
        self.models = self.models if lasting is None else lasting

    def _apply(self, app: str, operation: Operation) -> Iterator[facts.Statement]:
        kind, args, line = operation.kind, operation.args, operation.line
        if kind in ("SQL", "Keys"):
            self.auto_key = types.sql_type(args[0]) if args else self.auto_key
            yield from operation.statements
            return
        key = f"{app}.{args[0].lower()}"
        old = self.models.get(key) or _Model(app, args[0].lower())
        if kind == "CreateModel":
            new = _Model(app, old.name, args[1], bool(args[2]), {one.name: one for one in operation.members})
            self.models[key] = new
            for name, columns in self._tables(new).values():
                yield _created(name, columns, line)
            return
        if kind == "DeleteModel":
            self.models.pop(key, None)
            yield from (facts.Drop(Table(parts_of(name), line)) for name, _ in self._tables(old).values())
            return
        members, renamed = dict(old.members), {}
        name, stated = old.name, args[1] if kind == "AlterModelTable" else old.stated
        if kind == "RenameModel":
            name = args[1].lower()
        elif kind == "RemoveField":
            members.pop(args[1], None)
        elif kind == "RenameField" and args[1] in members:
            member = members.pop(args[1])
            ending = "_id" if member.target else ""
            column = member.column if member.pinned or member.many else args[2] + ending
            members[args[2]], renamed = replace(member, name=args[2], column=column), {args[1]: args[2]}
        elif kind == "AlterOrderWithRespectTo":
            members.pop("_order", None)
            if args[1] and old.members:
                members["_order"] = Member("_order", next(iter(old.members.values())).at, "_order", types.INTEGER)
        members |= {one.name: one for one in operation.members}
        new = _Model(app, name, stated, old.has_table, members)
        if key not in self.models and kind in ("RemoveField", "RenameField"):  # made by migrations that we lack
            table = Table(parts_of(old.table), line)
            yield (
                facts.AlterColumn(table, args[1], line, args[2]) if args[2:] else facts.DropColumn(table, args[1], line)
            )
        before = self._tables(old)
        self.models.pop(key, None)
        self.models[f"{app}.{name}"] = new
        if kind == "RenameModel":
            yield from self._retarget(key, f"{app}.{name}", line)
        yield from _differences(before, self._tables(self.models[f"{app}.{name}"]), renamed, line)

    def _retarget(self, old: str, new: str, line: int) -> Iterator[facts.Statement]:
        for key, model in list(self.models.items()):
            if any(one.target == old for one in model.members.values()):
                members = {k: replace(m, target=new) if m.target == old else m for k, m in model.members.items()}
                self.models[key] = _Model(model.app, model.name, model.stated, model.has_table, members)
                if key != new:
                    yield from _differences(self._tables(model), self._tables(self.models[key]), {}, line)

    def _key_type(self, target: str, depth: int = 0) -> types.Type:
        model = self.models.get(target)
        key = next((one for one in model.members.values() if one.primary), None) if model and depth < 5 else None
        return types.UNKNOWN if key is None else self._key_type(key.target, depth + 1) if key.target else key.type

    def _tables(self, model: _Model) -> dict[str, tuple[str, dict[str, Member]]]:
        """The model's own table under an empty key, and the hidden one of each many-to-many field."""
        if not model.has_table:
            return {}
        members = model.members.items()
        own = {k: replace(m, type=self._key_type(m.target)) if m.target else m for k, m in members if not m.many}
        tables = {"": (model.table, own)}
        for name, member in members:
            if member.many and member.through != "-":
                keys = self.auto_key, self._key_type(f"{model.app}.{model.name}"), self._key_type(member.target)
                columns = {str(at): one for at, one in enumerate(link_columns(model.name, member, keys))}
                tables[name] = member.through or table_name(parts_of(model.table)[-1], name), columns
        return tables


def _column(member: Member) -> facts.Column:
    return facts.Column(member.column, member.at.line, member.type, member.nullable, member.has_default)


def _created(name: str, columns: dict[str, Member], line: int) -> facts.Create:
    return facts.Create(Table(parts_of(name), line), columns=tuple(map(_column, columns.values())))


def _differences(
    before: dict[str, tuple[str, dict[str, Member]]],
    after: dict[str, tuple[str, dict[str, Member]]],
    renamed: dict[str, str],
    line: int,
) -> Iterator[facts.Statement]:
    before = {renamed.get(key, key): table for key, table in before.items()}
    yield from (facts.Drop(Table(parts_of(name), line)) for key, (name, _) in before.items() if key not in after)
    for key, (name, columns) in after.items():
        if key not in before:
            yield _created(name, columns, line)
            continue
        was, table = before[key][0], Table(parts_of(name), line)
        if was != name:
            yield facts.Rename(Table(parts_of(was), line), table.parts)
        earlier = {renamed.get(word, word): one for word, one in before[key][1].items()}
        yield from (facts.DropColumn(table, one.column, line) for word, one in earlier.items() if word not in columns)
        for word, new in columns.items():
            old = earlier.get(word)
            if old is None:
                yield facts.AddColumn(table, _column(new))
            elif old is not new and _column(replace(old, at=new.at)) != _column(new):
                name_now = new.column if new.column != old.column else None
                yield facts.AlterColumn(table, old.column, line, name_now, new.type, new.nullable, new.has_default)
