"""Exposed: its tables, the statements on them, and its DAO."""

from collections.abc import Iterator

from downwind.model import types
from downwind.model.dialects import DIALECTS
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation import needs, sends
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.shapes import Slot, State
from downwind.sources.code.evaluation.values import NOTHING, Alias, Args, Value
from downwind.sources.code.kotlin.hooks import HOOKS, library, methods
from downwind.sources.code.kotlin.lower_classes import BASE
from downwind.sources.code.kotlin.receivers import call_with, class_of
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.typed import enums, tables
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.groups import many
from downwind.sources.code.typed.hints import language, read_hint
from downwind.sources.code.typed.records import marks
from downwind.sql.replay.migrations import step_in_code

library("exposed", r"org\.jetbrains\.exposed")
HOOKS.unread("exposed-migrations", r"de\.neonew\.exposed\.migrations")
HOOKS.unread("Ktorm", r"org\.ktorm")

_KEYS = {"IntIdTable": types.INTEGER, "LongIdTable": types.BIGINT, "UUIDTable": types.UUID, "UuidTable": types.UUID,
         "UIntIdTable": types.BIGINT, "ULongIdTable": types.BIGINT}  # fmt: skip
_BASES = {"Table", "IdTable", "CompositeIdTable", *_KEYS}
_TYPES = {"long": "bigint", "timestampWithTimeZone": "timestamptz", "float": "real"}
_TYPES |= {"enumeration": "integer", "enumerationByName": "text"}
_ENUMS = {"enumeration": enums.numbers, "enumerationByName": enums.names}
_NO_COLUMNS = frozenset({"index", "uniqueIndex", "check", "foreignKey", "addIdColumn"})


def _base(ev: Evaluator, cls: Class) -> str:
    """The kind of table that a class is. A migration's copy of a table is as that once was, so it is none."""
    if not (cls.node.bases and imports(ev, "exposed")) or form.Name("abstract") in cls.node.decorators:
        return ""
    found = (one.label for one in cls.outside(ev) if one.label in _BASES)
    return next(found, "") if cls.scope.path.endswith(".kt") and not step_in_code(cls.scope.path) else ""


@into(HOOKS.on_entity)
def _table(ev: Evaluator, cls: Class) -> Entity | None:
    if not (base := _base(ev, cls)):
        return None
    dialect, at = DIALECTS[sql_strings.dialect_at(ev, cls.scope.path)], ev.at(cls.scope, cls.node.line)

    def spell(name: str) -> str:
        whole = dialect.fold(name.strip('"`'), quoted=name[:1] in '"`')
        return whole[:63] if dialect.name == "postgres" else whole  # which cuts longer names short

    given = [args for one in cls.classes(ev) if (args := marks(ev, one.node.decorators, one.scope, BASE))]
    name = next((word for args in given if (word := args.text(0, "name"))), "")
    if not given or (not name and given[0].get(0, "name")):
        return None
    table = tables.Mapped(
        ev, cls, list(map(spell, (name or cls.label.removesuffix("Table")).split("."))), at, selects=True, nulls=False
    )
    if base in _KEYS:
        table.column("id", key := spell(given[-1].text(1, "columnName") or "id"), at, _KEYS[base], False, True)
        table.keyed(key, key=True)
    is_open = cls.damaged
    for attribute, owner, call, steps in _columns(ev, cls):
        args, kind = ev.arguments(call, owner.scope), form.last_name(call)
        if column := args.text(None, "name") or args.text(0):
            has_default = any(
                one.lower().startswith(("default", "auto", "clientdefault", "databaseg")) for one in steps
            )
            nullable = "nullable" in steps or kind == "optReference"
            table.column(attribute or f"<{column}>", spell(column), args.at, _type(kind), nullable, has_default)
            table.listed(spell(column), _values(ev, kind, args))
            table.keyed(spell(column), unique="uniqueIndex" in steps)
        else:
            is_open = True
    return table.done(is_open=is_open)


def _columns(ev: Evaluator, cls: Class) -> Iterator[tuple[str, Class, form.Call, list[str]]]:
    """Each call that a table makes on itself as it is built, with the methods that are chained to it."""
    for owner in reversed(cls.classes(ev)):
        built = (one for node in owner.node.body if getattr(node, "name", "") == "constructor" for one in node.body)  # type: ignore[union-attr]
        for name, value in (
            *((name, node.value) for name, node in owner.declarations()),
            *(("", one) for one in built),
        ):
            steps = []
            while (
                isinstance(value, form.Call)
                and isinstance(value.callee, form.Attr)
                and isinstance(value.callee.of, form.Call)
            ):
                steps.append(value.callee.name)
                value = value.callee.of
            subject = value.callee.of if isinstance(value, form.Call) and isinstance(value.callee, form.Attr) else None
            is_own = subject in (form.Name("this"), form.Name(owner.label)) or (
                isinstance(subject, form.Op) and " " in subject.op
            )
            word = form.last_name(value) if isinstance(value, form.Call) else ""
            if isinstance(value, form.Call) and is_own and word not in _NO_COLUMNS and not word.endswith("Of"):
                yield name, owner, value, steps


def _values(ev: Evaluator, kind: str, args: Args) -> enums.Values:
    stated = (read_hint(ev, one.node, one.scope) for one in args.values if isinstance(one, Alias))
    enum = next((one.cls for one in (*type_arguments(ev, args), *stated)), None) if kind in _ENUMS else None
    return _ENUMS[kind](ev, enum) if enum else ()


def _type(kind: str) -> types.Type:
    found = types.sql_type(_TYPES.get(kind, kind))
    return found if found.known else types.UNKNOWN


@into(HOOKS.on_class)
def _unnamed(ev: Evaluator, cls: Class) -> None:
    if not _base(ev, cls):
        return
    if (entity := language(ev).entity(ev, cls)) is None:
        ev.blind(ev.here, f"the name of the table `{cls.label}` is only known at run time")
    elif entity.open and not cls.damaged:
        table = ".".join(entity.store.name)
        ev.blind(ev.here, f"the name of a column of `{table}` is only known at run time", "dynamic", [table])


class _Statement(Value):
    """`it[Orders.note] = ...` writes the column that its key was read from."""

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        for one in (one for one in key.origins if one.copies and one.store.kind == "table" and one.path):
            sends.write(ev, one.store, State({one.path[0]: Slot(value, at)}), at)


@methods(
    "insert insertIgnore insertAndGetId insertIgnoreAndGetId insertReturning replace upsert upsertReturning update"
)
@methods(
    "updateReturning deleteWhere deleteIgnoreWhere deleteAll batchInsert batchUpsert batchReplace select selectAll"
)
def _statement(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    cls = class_of(receiver)
    entity = language(ev).entity(ev, cls) if cls and cls.node.kind == "object" else None
    if entity is None:
        return None
    tables.touch(ev, entity, args.at)
    for act in filter(is_callable, args.values):
        if name.startswith("batch"):
            call_with(ev, act, _Statement(), Args(args.at, [args.first.each(ev, args.at)]))
        else:
            call_with(ev, act, receiver, Args(args.at, [_Statement()]))
    return NOTHING


@methods("eq neq inList notInList")
def _compare(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if receiver.origins and imports(ev, "exposed"):
        needs.compared(ev, receiver, args.first)
    return None


@methods("exec")
def _exec(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not (imports(ev, "exposed") and sql_strings.looks_like_sql(args.first)):
        return None
    ev.deepen()
    return sql_strings.run(ev, args.first, None, args.at)


@methods("new find findById all forIds wrapRow wrapRows findSingle findByIdAndUpdate referencedOn optionalReferencedOn")
@methods("referrersOn optionalReferrersOn backReferencedOn optionalBackReferencedOn via")
def _dao(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """Its properties are delegated to columns, so each reads one."""
    if not (
        isinstance(receiver, Class)
        and imports(ev, "exposed")
        and any(one.label.endswith("Entity") for one in receiver.outside(ev))
    ):
        return None
    one = language(ev).instance(ev, receiver, NOTHING)
    for act in filter(is_callable, args.plain) if name in ("new", "findByIdAndUpdate") else ():
        call_with(ev, act, one, Args(args.at, [one] * (name != "new")))
    return many(one) if name in ("find", "all", "forIds", "wrapRows", "via") or "eferrers" in name else one
