"""Reads the operations of one Django migration."""

from collections.abc import Iterator

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.effects import Effects, Member, Migration, Operation
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.classes import INHERITED, Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.shapes import state_of
from downwind.sources.code.evaluation.values import (
    FALSE,
    NONE,
    NOTHING,
    TRUE,
    Args,
    Items,
    Outside,
    Text,
    Value,
    flat,
    text,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.python.frameworks.django import fields as django_fields
from downwind.sources.code.python.frameworks.django.models import app_label, auto_key
from downwind.sources.code.python.frameworks.django.tables import table_name
from downwind.sources.code.python.hooks import HOOKS, calls

# The arguments of each operation that name something, in order.
_ARGUMENTS = {
    "CreateModel": ("name",),
    "DeleteModel": ("name",),
    "RenameModel": ("old_name", "new_name"),
    "AlterModelTable": ("name", "table"),
    "AddField": ("model_name", "name"),
    "AlterField": ("model_name", "name"),
    "RemoveField": ("model_name", "name"),
    "RenameField": ("model_name", "old_name", "new_name"),
    "AlterOrderWithRespectTo": ("name", "order_with_respect_to"),
}
# The calls by which the code of a RunPython may change a table.
_EDITOR = "remove_field add_field alter_field create_model delete_model alter_db_table"
_EDITS = frozenset({"execute", *_EDITOR.split()})


@into(HOOKS.on_migration)
def _read(ev: Evaluator, module: Module) -> bool:
    node = next(iter(module.scope.statements.get("Migration", ())), None)
    cls = module.scope.own(ev, "Migration") if isinstance(node, form.Class) else None
    if not isinstance(cls, Class) or not any(base.library == "django" for base in cls.outside(ev)):
        return False
    ev.migrating = True
    app, at = app_label(ev, module.path), ev.at(cls.scope, cls.node.line)

    def names(attribute: str) -> tuple[str, ...]:
        listed = cls.member(ev, attribute)
        pairs = [one.items for one in listed.items if isinstance(one, Items)] if isinstance(listed, Items) else []
        return tuple(".".join(text_of(part) or "" for part in pair) for pair in pairs)

    ev.here = at
    operations = (
        Operation("Keys", at.line, (auto_key(ev, at).text,)),
        *_operations(ev, cls.member(ev, "operations"), app),
    )
    name = f"{app}.{module.path.rpartition('/')[2].removesuffix('.py')}"
    ev.effects.migrations.append(Migration("django", at, name, names("dependencies"), operations, names("replaces")))
    return True


def _operations(ev: Evaluator, listed: Value | None, app: str) -> Iterator[Operation]:
    for one in flat([listed]):
        kind, args = one.label, one.args if isinstance(one, Outside) else None
        if isinstance(one, Instance) and (slot := one.state(ev).slots.get(INHERITED)):
            kind, args = next((base.label for base in one.cls.outside(ev)), ""), getattr(slot.value, "args", None)
        forwards = one.cls.member(ev, "database_forwards") if isinstance(one, Instance) else None
        if isinstance(one, Instance) and isinstance(forwards, Function) and kind not in _ARGUMENTS:
            made = Args(one.at)
            yield from _run(
                ev, forwards.on(one, one.cls), [text(app, one.at), _editor(ev, made), NOTHING, NOTHING], made
            )
        elif args is None:
            ev.blind(getattr(one, "at", ev.here), "an operation of this migration is only known at run time")
        elif kind == "SeparateDatabaseAndState":
            yield from (replace(op, state=False) for op in _operations(ev, args.get(0, "database_operations"), app))
            yield from (replace(op, database=False) for op in _operations(ev, args.get(1, "state_operations"), app))
        elif kind == "RunSQL":
            listed_sql = args.get(0, "sql")
            for sql in listed_sql.items if isinstance(listed_sql, Items) else [listed_sql or NOTHING]:
                if sql.label != "noop":  # one of a list may come with its parameters
                    sql_strings.run(ev, sql.items[0] if isinstance(sql, Items) and sql.items else sql, None, args.at)
            yield from migrations.steps_so_far(ev)
            yield from (replace(op, database=False) for op in _operations(ev, args.get(2, "state_operations"), app))
        elif kind == "RunPython":
            code = args.get(0, "code")
            if isinstance(code, Function) and _may_edit(code.node):
                yield from _run(ev, code, [NOTHING, _editor(ev, args)], args)
        elif kind in _ARGUMENTS:
            words = [args.get(position, name) for position, name in enumerate(_ARGUMENTS[kind])]
            if any(word is not NONE and text_of(word) is None for word in words):
                ev.blind(args.at, "what this operation changes is only known at run time")
            else:
                yield _operation(ev, kind, tuple(text_of(word) or "" for word in words), args, app)
        elif not _is_djangos(ev, one):
            model = args.text(0, "model_name", "name")
            migrations.unresolved(ev, one.label, args.at, [table_name(app, model)] if model else [])


def _may_edit(code: form.Function) -> bool:
    """Most only move rows, and following those would be most of the work on a large project."""
    editors = {form.Name(one.name) for one in code.params[1:2]}
    calls = (one for one in code.body if isinstance(one, form.Call))
    return not _EDITS.isdisjoint(code.calls) or any(arg.value in editors for call in calls for arg in call.args)


def _is_djangos(ev: Evaluator, operation: Value) -> bool:
    """Django's other operations leave columns alone."""
    makers = operation.cls.outside(ev) if isinstance(operation, Instance) else [operation]
    return all(isinstance(one, Outside) and one.library == "django" for one in makers)


def _editor(ev: Evaluator, args: Args) -> Value:
    ev.handle = Outside("django.SchemaEditor()", Args(args.at))
    return ev.handle


def _run(ev: Evaluator, code: Value, given: list[Value], args: Args) -> Iterator[Operation]:
    """Code may run DDL itself. What else it does is long past."""
    kept, ev.effects = ev.effects, Effects(blind_spots=ev.effects.blind_spots)
    try:
        migrations.attempt(ev, lambda: code.call(ev, Args(args.at, given)))
        yield from migrations.steps_so_far(ev)
    finally:
        ev.effects = kept


@calls("django", _EDITOR)
def _edit(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if ev.migrating:
        migrations.unresolved(ev, callee.label, args.at, [])
    return None


def _operation(ev: Evaluator, kind: str, words: tuple[str, ...], args: Args, app: str) -> Operation:
    members: list[Member | None] = []
    if kind == "CreateModel":
        listed = args.get(1, "fields")
        for pair in listed.items if isinstance(listed, Items) else ():
            if isinstance(pair, Items) and len(pair.items) == 2 and isinstance(name := pair.items[0], Text):
                members.append(_member(ev, name, pair.items[1], args, app))
        stated = {key: slot.value for key, slot in state_of(ev, args.get(2, "options") or NONE, args.at).slots.items()}
        has_table = stated.get("proxy") is not TRUE and stated.get("managed") is not FALSE
        words += (text_of(stated.get("db_table")) or "", "table" if has_table else "")
    elif kind in ("AddField", "AlterField") and isinstance(field := args.get(1, "name"), Text):
        members.append(_member(ev, field, args.get(2, "field"), args, app))
    last = args.get(len(_ARGUMENTS[kind]) - 1, _ARGUMENTS[kind][-1])
    at = last.place(args.at) if isinstance(last, Text) else args.at
    return Operation(kind, (at if at.path == args.at.path else args.at).line, words, tuple(filter(None, members)))


def _member(ev: Evaluator, name: Text, value: Value | None, args: Args, app: str) -> Member | None:
    found = django_fields.member(ev, name.text or "", value, name.place(args.at))
    if found is None or not found[0].target:
        return found[0] if found else None
    target = (text_of(found[1]) or "auth.user").lower()
    return replace(found[0], target=target if "." in target else f"{app}.{target}")
