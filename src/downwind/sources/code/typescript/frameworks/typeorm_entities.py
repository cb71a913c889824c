"""TypeORM's entities and migrations."""

from collections.abc import Callable, Iterator
from functools import partial

from downwind.model import facts, types
from downwind.model.place import Place
from downwind.model.query import Table
from downwind.sources.code import form
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    TRUE,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Value,
    flat,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import language
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typed.records import Member, class_marks, marks, members, record_of
from downwind.sources.code.typed.tables import Mapped, unread_mark
from downwind.sources.code.typescript.hooks import HOOKS, calls, library
from downwind.sources.code.typescript.lower_modules import SNAKE_CASE
from downwind.sources.code.words import camel, snake

library("typeorm", r"typeorm(?:/|$)|@nestjs/typeorm")
Spell = Callable[[str], str]
_COLUMNS = [f"{kind}Column" for kind in ",Primary,PrimaryGenerated,CreateDate,UpdateDate,DeleteDate,Version".split(",")]
_KNOWN = {
    *_COLUMNS,
    *"Entity ChildEntity ViewEntity ViewColumn TableInheritance ManyToOne OneToOne OneToMany ManyToMany JoinColumn "
    "JoinTable Index Unique Check Exclusion Generated RelationId ForeignKey TreeChildren".split(),
}
_INFERRED = {"text": "varchar", "decimal": "integer", "boolean": "boolean", "timestamptz": "timestamp"}


def _options(ev: Evaluator, args: Args | None) -> dict[str, Value]:
    return {key: value for one in (args.plain if args else ()) for key, value in keywords(ev, one).items()}


def _table_name(ev: Evaluator, cls: Class) -> list[str]:
    owner = next(
        (one for one in cls.classes(ev) if marks(ev, one.node.decorators, one.scope, "Entity", "ViewEntity")), cls
    )
    args = marks(ev, owner.node.decorators, owner.scope, "Entity", "ViewEntity") or Args(ev.here)
    given = _options(ev, args)
    return [
        *filter(None, [text_of(given.get("schema"))]),
        args.text(0) or text_of(given.get("name")) or snake(owner.label),
    ]


def _key(ev: Evaluator, cls: Class) -> Member | None:
    return next(
        (one for one in members(ev, cls).values() if one.marks(ev, "PrimaryColumn", "PrimaryGeneratedColumn")), None
    )


@into(HOOKS.on_entity)
def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    word = next((one for one in map(form.last_name, cls.node.decorators) if one.endswith("Entity")), "")
    if not word or getattr(cls.scope.find(ev, word), "library", "") != "typeorm":
        return None
    table = Mapped(ev, cls, _table_name(ev, cls), ev.at(cls.scope, cls.node.line), selects=True, nulls=True)
    spell = snake if ev.program.ask("defines", cls.scope.path.rpartition("/")[0], SNAKE_CASE) else str
    table.entity.spell = spell
    if inheritance := class_marks(ev, cls, "TableInheritance"):
        column = _options(ev, inheritance).get("column", NOTHING)
        table.column(
            "<type>",
            text_of(column) or text_of(keywords(ev, column).get("name")) or "type",
            table.at,
            types.TEXT,
            False,
        )
    listed = list(members(ev, cls).values())
    for member in listed:
        _column(ev, table, member, spell, "")
    for member in listed:
        _relation(ev, table, cls, member, spell)
    is_open = (
        bool(_unread_marks(ev, cls))
        or cls.damaged
        or any(
            getattr(base, "library", "") not in ("typeorm", "js")
            for base in cls.lineage(ev)
            if not isinstance(base, Class)
        )
    )
    return table.done(is_open=is_open, managed=word != "ViewEntity")


def _unread_marks(ev: Evaluator, cls: Class) -> list[tuple[str, Place]]:
    """TypeORM's decorators that may map columns in a way that is not read."""
    holders = [(cls.node.decorators, cls, ev.at(cls.scope, cls.node.line))]
    holders += [(one.node.decorators, one.owner, one.at) for one in members(ev, cls).values()]
    return [
        (name, at)
        for decorators, owner, at in holders
        for name in map(form.last_name, decorators)
        if name not in _KNOWN and getattr(owner.scope.find(ev, name), "library", "") == "typeorm"
    ]


@into(HOOKS.on_class)
def _declared_entity(ev: Evaluator, cls: Class) -> None:
    """An index lists properties by name, and TypeORM checks them as it starts."""
    entity = language(ev).entity(ev, cls) if cls.node.kind == "" else None
    if entity is None:
        return
    for name, at in _unread_marks(ev, cls):
        unread_mark(ev, entity, name, at)
    for mark in cls.node.decorators:
        args = marks(ev, (mark,), cls.scope, "Index", "Unique")
        for one in flat(one for one in args.plain if isinstance(one, Items)) if args else ():
            if isinstance(one, Text) and one.text:
                entity.read(ev, one.text, one.place(ev.here))


def _type(ev: Evaluator, member: Member, word: str, args: Args) -> types.Type:
    given = _options(ev, args)
    spelt = args.text(0) or text_of(given.get("type")) or ("timestamp" if "Date" in word else "")
    spelt = "integer" if spelt in ("increment", "identity") else spelt or _INFERRED.get(member.hint(ev).type.kind, "")
    length = given.get("length")
    kind = types.sql_type(f"{spelt}({length.value})" if isinstance(length, Const) and spelt else spelt)
    return types.array_of(kind) if given.get("array") is TRUE else kind


def _column(ev: Evaluator, table: Mapped, member: Member, spell: Spell, prefix: str) -> None:
    """`prefix` is that of the embedded object that it is in."""
    word = next((one for one in map(form.last_name, member.node.decorators) if one in (*_COLUMNS, "ViewColumn")), "")
    args = member.marks(ev, word) if word else None
    if args is None:
        return
    given = _options(ev, args)
    if is_callable(args.first) and isinstance(inner := args.first.call(ev, Args(args.at)), Class) and len(prefix) < 60:
        own = text_of(given.get("prefix")) if "prefix" in given else member.name
        for one in members(ev, inner).values():
            _column(ev, table, one, spell, camel(f"{prefix}_{own}") if prefix else own or "")
        return
    name = text_of(given.get("name")) or member.name
    name = spell(prefix + name.capitalize()) if prefix else name if "name" in given else spell(name)
    nullable = word == "DeleteDateColumn" or given.get("nullable") is TRUE
    has_default = "default" in given or word not in ("Column", "PrimaryColumn")
    table.column(
        f"{prefix}.{member.name}".lstrip("."), name, member.at, _type(ev, member, word, args), nullable, has_default
    )


def _relation(ev: Evaluator, table: Mapped, cls: Class, member: Member, spell: Spell) -> None:
    args = member.marks(ev, "ManyToOne", "OneToOne", "OneToMany", "ManyToMany")
    if args is None:
        return
    stated = args.first.call(ev, Args(args.at)) if is_callable(args.first) else None
    target = stated if isinstance(stated, Class) else member.hint(ev).cls
    if target:
        table.link(
            member.name,
            partial(language(ev).entity, cls=target),
            member.marks(ev, "OneToMany", "ManyToMany") is not None,
            member.at,
        )
    key = _key(ev, target) if target else None
    name, join, through = key.name if key else "id", member.marks(ev, "JoinColumn"), member.marks(ev, "JoinTable")
    if through and target:
        given, mine, theirs = _options(ev, through), table.entity.store.name[-1], _table_name(ev, target)[-1]
        own = _key(ev, cls)
        columns = [
            text_of(keywords(ev, next(flat([given.get(side), given.get(side + "s"), NOTHING]))).get("name"))
            or spell(camel(f"{owner}_{part}"))
            for side, owner, part in (
                ("joinColumn", mine, own.name if own else "id"),
                ("inverseJoinColumn", theirs, name),
            )
        ]
        columns = [f"{one}_{at}" for at, one in enumerate(columns, 1)] if columns[0] == columns[1] else columns
        table.side_table(
            text_of(given.get("name")) or snake(f"{mine}_{member.name}_{theirs}"),
            member.at,
            [(one, types.UNKNOWN) for one in columns],
        )
    elif join or member.marks(ev, "ManyToOne"):
        for given in [keywords(ev, one) for one in flat(join.plain if join else ())] or [{}]:
            referenced = text_of(given.get("referencedColumnName")) or name
            column = text_of(given.get("name")) or spell(member.name + referenced.capitalize())
            nullable = getattr(_options(ev, args).get("nullable"), "value", True) is not False
            table.column(member.name, column, member.at, types.UNKNOWN, nullable)


@into(HOOKS.on_migration)
def _migration(ev: Evaluator, module: Module) -> bool:
    for node in module.body.body if imports(ev, "typeorm") else ():
        names = (
            {one.name for one in node.body if isinstance(one, form.Function)} if isinstance(node, form.Class) else ()
        )
        if isinstance(node, form.Class) and "up" in names and ("down" in names or node.name[-13:].isdecimal()):
            cls, runner = module.scope.own(ev, node.name), Outside("typeorm.QueryRunner()", Args(ev.here))
            if isinstance(cls, Class):
                ev.handle = runner
                migrations.record(
                    ev, "typeorm", node.name, partial(record_of(ev, cls).method, ev, "up", Args(ev.here, [runner]))
                )
                return True
    return False


@calls("typeorm", "Table TableColumn")
def _described(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first


@calls(
    "typeorm", "createTable dropTable renameTable addColumn addColumns dropColumn dropColumns renameColumn changeColumn"
)
def _operation(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if not ev.migrating:
        return None
    name = _named(ev, args.first)
    statements = tuple(_statements(ev, callee.label, Table(tuple(name.split(".")), args.at.line), args)) if name else ()
    sql_strings.define(ev, statements, args.at)
    return NOTHING


def _named(ev: Evaluator, value: Value | None) -> str:
    return text_of(value) or text_of(keywords(ev, value or NOTHING).get("name")) or ""


def _declared(ev: Evaluator, value: Value | None) -> Iterator[facts.Column]:
    for one in flat([value]):
        if isinstance(one, Shape) and (name := _named(ev, one)):
            given = keywords(ev, one)
            kind, has_default = (
                types.sql_type(text_of(given.get("type")) or ""),
                bool({"default", "isGenerated"} & given.keys()),
            )
            yield facts.Column(name, one.at.line, kind, given.get("isNullable") is TRUE, has_default)


def _statements(ev: Evaluator, kind: str, table: Table, args: Args) -> Iterator[facts.Statement]:
    line, second = args.at.line, _named(ev, args.get(1))
    if kind == "createTable":
        yield facts.Create(table, columns=tuple(_declared(ev, keywords(ev, args.first).get("columns"))))
    elif kind == "dropTable":
        yield facts.Drop(table)
    elif kind.startswith("addColumn"):
        yield from (facts.AddColumn(table, one) for one in _declared(ev, args.get(1)))
    elif kind.startswith("dropColumn"):
        yield from (facts.DropColumn(table, name, line) for one in flat([args.get(1)]) if (name := _named(ev, one)))
    elif kind == "renameTable" and second:
        yield facts.Rename(table, (second,))
    elif second and (new := _named(ev, args.get(2))):
        column = next(_declared(ev, args.get(2)), None) if kind == "changeColumn" else None
        kind_now, nullable = (column.type, column.nullable) if column else (None, None)
        yield facts.AlterColumn(table, second, line, new if new != second else None, kind_now, nullable)
