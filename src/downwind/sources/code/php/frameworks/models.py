"""The table of an Eloquent model, and what its class says of it: lists of attributes, casts, accessors, relations."""

import re
from collections.abc import Iterator
from functools import partial

from downwind.model.walk import walk
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import method_of, methods_of
from downwind.sources.code.dynamic.language import block_of, of
from downwind.sources.code.dynamic.tables import Table, store_named, tables_of
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Link
from downwind.sources.code.evaluation.shapes import Shape, Slot
from downwind.sources.code.evaluation.values import (
    FALSE,
    NOTHING,
    Args,
    Items,
    Outside,
    Value,
    either,
    flat,
    text,
    text_of,
)
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.php.frameworks.queries import Builder, Model, model_in
from downwind.sources.code.php.hooks import HOOKS, calls, library, methods
from downwind.sources.code.php.lower_classes import RELATIONS
from downwind.sources.code.php.members import declaration, initial
from downwind.sources.code.typed.lowering import THIS
from downwind.sources.code.words import lower_first, plural, snake

library("laravel", r"Illuminate\\")
library("pdo", r"new \\?PDO\b")
HOOKS.unread("Doctrine's ORM", r"Doctrine\\ORM\\")
_BASES = re.compile(r"(?:Illuminate\..*\.(?:Model|User|\w*Pivot)|\w*Eloquent)")
_LISTS = ("fillable", "guarded", "hidden", "visible", "dates", "casts", "attributes", "primaryKey")
_REPOSITORY = re.compile(r"(\w+)Repository(?:Interface|Contract|Eloquent)?")
_VERB = re.compile(r"(?:(create|update|insert|updateOrCreate|firstOrCreate)|(?:find|get|delete)\w*(?:By|Where))$")
_ACCESSOR = re.compile(r"([gs])et(\w+)Attribute")


def _marked(ev: Evaluator, cls: Class, name: str) -> list[Value]:
    """What the class is given by an attribute such as `#[Fillable]`."""
    marks = (
        one for one in cls.node.decorators if isinstance(one, form.Call) and getattr(one.callee, "name", "") == name
    )
    return [ev.arguments(one, cls.scope).get(0, "name", "columns") or NOTHING for one in marks]


def _returned(ev: Evaluator, cls: Class, name: str) -> Value | None:
    method = method_of(ev, cls, name)
    return method and ev.try_out(Function(method.node, method.scope, method.owner, NOTHING))


@into(HOOKS.on_entity)
def _model(ev: Evaluator, cls: Class) -> Table | None:
    """A base from another package is taken for a model in a folder of models. One that is only called so is a base."""
    bases = [one for one in cls.outside(ev) if not re.search(r"\.(?:Has\w+|Concerns\..*|Traits\..*)$", one.name)]
    is_filed = any(".Models." in one.name for one in bases)
    if cls.node.kind or not (is_filed or any(_BASES.fullmatch(one.name) for one in bases)):
        return None
    stated = [*_marked(ev, cls, "Table"), _returned(ev, cls, "getTable"), initial(ev, cls, "table")]
    name = next(filter(None, map(text_of, stated)), None)
    if not name and re.fullmatch(r"(?:Base|Abstract|App)?Model|Base", cls.label):
        return None
    is_pivot = any(one.label.endswith("Pivot") for one in bases)
    name = name or (snake(cls.label) if is_pivot else plural(snake(cls.label)))
    table = Table(store_named(ev, name, cls.scope.path), cls)
    table.members = {name for one in cls.classes(ev) for name, node in one.declarations() if not node.static}
    table.members -= {*_LISTS, "table", "connection", "with", "appends", "timestamps"}
    for method in reversed(list(methods_of(ev, cls))):
        _take_method(table, method)
    for name, slot in _casts(ev, cls):
        if isinstance(enum := slot.value, Class) and enum.node.kind == "enum":
            cases = ((initial(ev, enum, word, static=True), node.line) for word, node in enum.declarations())
            slots = (Slot(value or NOTHING, ev.at(enum.scope, line)) for value, line in cases)
            table.enums[name] = {text_of(one.value) or str(one.at.line): one for one in slots}
    return table


def _casts(ev: Evaluator, cls: Class) -> Iterator[tuple[str, Slot]]:
    for one in flat([initial(ev, cls, "casts"), _returned(ev, cls, "casts")]):
        yield from one.state(ev).slots.items() if isinstance(one, Shape) else ()


def _take_method(table: Table, method: Function) -> None:
    node = method.node
    if re.match("scope[A-Z]", node.name) or any(getattr(one.callee, "name", "") == "Scope" for one in node.decorators):  # type: ignore[union-attr]
        table.statics.add(lower_first(node.name.removeprefix("scope")))
    elif not RELATIONS.isdisjoint(node.calls):
        for call in (one for one in walk(node.body) if isinstance(one, form.Call)):
            if isinstance(call.callee, form.Attr) and call.callee.of == THIS and call.callee.name in RELATIONS:
                is_many = "Many" in call.callee.name and not any(name.endswith("fMany") for name in node.calls)
                table.links[node.name] = Link(partial(_target, method, call), is_many)
    elif accessor := _accessor(node):
        name, kinds = accessor
        table.members |= {word for word in (name, lower_first(node.name)) if "own" in kinds}
        table.labels |= {name: ""} if "own" in kinds else {}
        table.members |= {f"{name}="} if "set" in kinds else set()


def _accessor(node: form.Function) -> tuple[str, set[str]] | None:
    """Its attribute, and whether it has a value of its "own", changes that of a "column", or is asked to "set" one."""
    if match := _ACCESSOR.fullmatch(node.name):
        return snake(match[2]), {"set"} if match[1] == "s" else {"column" if _uses(node, 1) else "own"}
    last = getattr(node.body[-1], "value", None) if node.body else None
    while isinstance(last, form.Call) and isinstance(inner := getattr(last.callee, "of", None), form.Call):
        last = inner
    if not isinstance(last, form.Call) or getattr(getattr(last.callee, "of", last.callee), "name", "") != "Attribute":
        return None
    is_setter = form.last_name(last) == "set"
    getters = [one.value for at, one in enumerate(last.args) if one.name == "get" or not (one.name or at or is_setter)]
    is_own = any(isinstance(one, form.Function) and not _uses(one, 0) for one in getters)
    return snake(node.name), {"own"} if is_own else {"column"}


def _uses(node: form.Function, position: int) -> bool:
    names = [form.Name(one.name) for one in node.params[position:][:1]]
    return any(one in names for one in walk(node.body) if isinstance(one, form.Name))


def _target(method: Function, call: form.Call, ev: Evaluator) -> Table | None:
    given = call.args[0].value if call.args and form.last_name(call) != "morphTo" else form.UNKNOWN
    if isinstance(given, form.Op) and given.op == "class":
        return model_in(ev, method.owner or NOTHING, method.scope.path)
    return model_in(ev, ev.value(given, method.scope), method.scope.path) if not isinstance(given, form.Call) else None


@into(HOOKS.on_class)
def _lists(ev: Evaluator, cls: Class) -> None:
    """The columns that a class names outside its methods, and those that Eloquent fills by itself."""
    at, tables = ev.at(cls.scope, cls.node.line), tables_of(ev, cls)
    own = dict(cls.declarations()) if tables else {}
    listed = [initial(ev, cls, name) for name in _LISTS if name in own]
    listed += [one for name in _LISTS if tables for one in _marked(ev, cls, name.capitalize())]
    listed += [_returned(ev, cls, "casts")] if tables and "casts" in cls.body.statements else []
    for node in cls.node.body if tables else ():
        if isinstance(node, form.Function) and "column" in (found := _accessor(node) or ("", set()))[1]:
            listed.append(text(found[0], at.on(node.line)))
    for table in tables:
        stamps = ["CREATED_AT", "UPDATED_AT"] * (table.cls is cls and initial(ev, cls, "timestamps") is not FALSE)
        stamps += ["DELETED_AT"] * any(one.label == "SoftDeletes" for one in cls.bases(ev))
        implied = [
            initial(ev, cls, name, static=True) if declaration(ev, cls, name, static=True) else text(name.lower(), at)
            for name in stamps
        ]
        for one in flat([*listed, *implied]):
            keys = (
                [text(key, slot.at) for key, slot in one.state(ev).slots.items()] if isinstance(one, Shape) else [one]
            )
            for name, place in table.names(ev, keys, at):
                if name.isidentifier():
                    Model(table).attr(ev, name, place)


@calls("Illuminate", "Attribute")
def _new_accessor(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _accessors(ev, callee, "", args)


@methods("make get set")
def _accessors(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """Their second parameter is all the attributes."""
    if not isinstance(receiver, Outside) or receiver.label != "Attribute":
        return None
    row = ev.scope.find(ev, "this") or NOTHING
    for act in args.values:
        block_of(act).call(ev, Args(args.at, [Outside("value"), row]))
    return NOTHING


class Factory(Value):
    def __init__(self, table: Table) -> None:
        self.table = table

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name.startswith(("create", "make", "state")) and isinstance(args.first, Shape):
            self.table.assign(ev, args.first, args.at, "{}=")
        return Model(self.table) if name.startswith(("create", "make")) else self


def static_call(ev: Evaluator, cls: Class, name: str, args: Args) -> Value | None:
    """A call on a model's class starts a query. Only its first condition is sure to be about the model's own table."""
    if ev.declaring or not (tables := tables_of(ev, cls)):
        return None
    if ev.migrating or name == "factory":
        return NOTHING if ev.migrating else Factory(tables[0])
    is_alone = len(tables) == 1 and not any("oin" in word for node in ev.stack for word in node.calls)
    is_sure = is_alone and name in ("where", "firstWhere") and not (ev.choosing or ev.outermost)
    queries = (Builder(table).started(ev, args.at) for table in tables)
    return either([one.method(ev, name, args, "unmapped" if is_sure else "perhaps") for one in queries])


def kept_by(ev: Evaluator, cls: Class, name: str, args: Args) -> None:
    """The arrays that a repository's general methods are given hold attributes of the model that it is named for."""
    if (kind := _REPOSITORY.fullmatch(cls.label)) and (verb := _VERB.match(name)):
        row = of(ev).guess(ev, snake(kind[1]), ev.at(cls.scope, cls.node.line))
        for one in args.plain[: 2 if verb[1] else 1]:
            if isinstance(row, Model) and (verb[1] or isinstance(one, Shape | Items)):
                Builder(row.table).method(ev, "update" if verb[1] else "where", Args(args.at, [one]))


def built_by(ev: Evaluator, cls: Class) -> Value | None:
    """A builder of the application's own is a query of the model that it is named for."""
    if not (cls.label.endswith("Builder") and any(one.label == "Builder" for one in cls.outside(ev))):
        return None
    row = of(ev).guess(ev, snake(re.sub("(?:Query)?Builder$", "", cls.label)), ev.at(cls.scope, cls.node.line))
    return Builder(row.table) if isinstance(row, Model) else None
