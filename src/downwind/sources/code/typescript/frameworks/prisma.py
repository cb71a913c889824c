"""Prisma. A call is known by its model's name and its own, wherever the client came from."""

import re
from functools import partial

from msgspec.structs import replace

from downwind.model import types
from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Text, Unknown, Value, flat
from downwind.sources.code.libraries.hooks import imports, into, library_of
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Kind, language
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typed.records import Member, members
from downwind.sources.code.typescript.hooks import HOOKS, TYPE_MAKERS, calls, library, methods
from downwind.sources.code.typescript.prisma_schema import MODEL
from downwind.sources.code.words import lower_first

library("prisma", r"(?:@prisma/client|\.prisma/client|prisma$)|.*generated/(?:prisma|client)")
_TYPES = {
    "String": "text", "Boolean": "boolean", "Int": "integer", "BigInt": "bigint", "Float": "double precision",
    "Decimal": "decimal(65,30)", "DateTime": "timestamp(3)", "Json": "jsonb", "Bytes": "bytea",
}  # fmt: skip
_TOTALS = ("_sum", "_avg", "_min", "_max", "_count")
_NESTING = (*"AND OR NOT some every none is isNot select include omit where orderBy cursor distinct".split(), *_TOTALS)
# What a write may do through a relation: with rows of its target, and with conditions on them.
_NESTED_WRITES = ("create", "createMany", "update", "updateMany", "upsert", "connectOrCreate")
_NESTED_TESTS = ("where", "connect", "disconnect", "set", "delete", "deleteMany")
_KNOWN = "labels id default unique relation map updatedAt ignore db index schema fulltext shardKey".split()
_USES: dict[str, Use] = {
    "where": "filter", "cursor": "filter", "having": "filter", "orderBy": "sort", "select": "named",
    "include": "named", "omit": "named", **dict.fromkeys(_TOTALS, "named"),
}  # fmt: skip
_GENERATED = re.compile(
    r"(?:(?:Unchecked)?(?:Create|Update)(?:Many)?(?:Mutation|Without\w+)?|(?:Scalar)?Where(?:Unique)?"
    r"|OrderByWithRelation)Input$|(?:GetPayload|Select|Include)$"
)
_ONE = "findUnique findUniqueOrThrow findFirst findFirstOrThrow create update upsert delete"
_MANY = "findMany createManyAndReturn updateManyAndReturn groupBy"


def _attribute(decorators: tuple[form.Expr, ...], name: str) -> str | None:
    """The text in its brackets."""
    for one in decorators:
        if isinstance(one, form.Call) and form.last_name(one).partition(".")[0] == name:
            inside = getattr(one.args[0].value, "text", "")
            return f"{form.last_name(one).partition('.')[2]}({inside})".removesuffix("()") if name == "db" else inside
    return None


def _name(decorators: tuple[form.Expr, ...], attribute: str) -> str:
    match = re.match(r'\s*(?:name:\s*)?"([^"]*)"', _attribute(decorators, attribute) or "")
    return match[1] if match else ""


def _model(ev: Evaluator, name: str, path: str) -> Class | None:
    nearest = ev.program.modules("defines", path.rpartition("/")[0], MODEL + lower_first(name))[:1]
    found = (one.scope.own(ev, word) for one in nearest for word in (name[:1].upper() + name[1:], name))
    return next((one for one in found if isinstance(one, Class)), None)


def _entity_named(ev: Evaluator, name: str, path: str) -> Entity | None:
    cls = _model(ev, name, path) if name.isidentifier() else None
    return language(ev).entity(ev, cls) if cls else None


@into(HOOKS.on_entity)
def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    if cls.node.kind not in ("model", "view"):
        return None
    marks, path = cls.node.decorators, cls.scope.path
    name = [*filter(None, [_name(marks, "schema")]), _name(marks, "map") or cls.label]
    is_used = _attribute(marks, "ignore") is None
    table = tables.Mapped(ev, None, name, ev.at(cls.scope, cls.node.line), selects=is_used, nulls=True)
    for member in members(ev, cls).values():
        how, own = getattr(member.node.type, "op", ""), member.node.decorators
        word = _type_name(member)
        if word not in _TYPES and (target := _model(ev, word, path)) and target.label == word:
            table.link(member.name, partial(_entity_named, name=word, path=path), how == "list", member.at)
            _implicit_table(ev, table, cls, member, target)
            continue
        kind = types.sql_type(_attribute(own, "db") or _TYPES.get(word, word))
        has_default = _attribute(own, "default") is not None or _attribute(own, "updatedAt") is not None
        kind = replace(kind, labels=tuple(re.findall(r'"([^"]*)"', _attribute(own, "labels") or "")))
        kind = types.array_of(kind) if how == "list" else kind
        table.column(member.name, _name(own, "map") or member.name, member.at, kind, bool(how), has_default)
        is_key = _attribute(own, "id") is not None or member.name in re.findall(r"\w+", _attribute(marks, "id") or "")
        table.keyed(_name(own, "map") or member.name, key=is_key, unique=_attribute(own, "unique") is not None)
        if not is_used or word == "Unsupported" or _attribute(own, "ignore") is not None:
            table.ignored(member.name)
    return table.done(is_open=cls.damaged, managed=cls.node.kind == "model")


@into(HOOKS.on_class)
def _attributes(ev: Evaluator, cls: Class) -> None:
    entity = language(ev).entity(ev, cls) if cls.node.kind in ("model", "view") else None
    marks = (*cls.node.decorators, *(mark for _, node in cls.declarations() for mark in node.decorators))
    for mark in marks if entity else ():
        if entity and isinstance(mark, form.Call) and (name := form.last_name(mark)).partition(".")[0] not in _KNOWN:
            tables.unread_mark(ev, entity, name, ev.at(cls.scope, mark.line))


def _type_name(member: Member) -> str:
    kind = member.node.type
    return form.last_name(kind.args[0] if isinstance(kind, form.Op) else kind)


def _implicit_table(ev: Evaluator, table: tables.Mapped, cls: Class, member: Member, target: Class) -> None:
    """Two lists of each other make a table of their own."""
    relation = _name(member.node.decorators, "relation")
    back = [one for one in members(ev, target).values() if _type_name(one) == cls.label and one.at != member.at]
    back = [one for one in back if _name(one.node.decorators, "relation") == relation]
    if back and all(getattr(one.node.type, "op", "") == "list" for one in (member, back[0])):
        name = "_" + (relation or "To".join(sorted((cls.label, target.label))))
        table.side_table(name, min(member.at, back[0].at), [("A", types.UNKNOWN), ("B", types.UNKNOWN)])


class Found(tables.Fetched):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        """`findUnique(...).posts(...)` goes on to the rows of a relation."""
        if name not in self.entity.links or not (target := self.entity.links[name].target(ev)):
            if name not in ("then", "catch", "finally"):
                self.entity.read(ev, name, args.at, "join")
            return super().method(ev, name, args)
        tables.read_keys(ev, target, args.first, args.at, "filter", (*_NESTING, "take", "skip"))
        return Found(target)


@calls("prisma", "PrismaClient")
def _client(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    for model, keys in keywords(ev, keywords(ev, args.first).get("omit", NOTHING)).items():
        if entity := _entity_named(ev, model, args.at.path):
            tables.read_keys(ev, entity, keys, args.at, "named")
    return None


@methods("$extends defineExtension")
def _extension(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A computed field lists the fields that it needs."""
    for model, fields in keywords(ev, keywords(ev, args.first).get("result", NOTHING)).items():
        for field in keywords(ev, fields).values() if (entity := _entity_named(ev, model, args.at.path)) else ():
            if entity:
                tables.read_keys(ev, entity, keywords(ev, field).get("needs"), args.at, "named")
    return None


class ModelType(Kind):
    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def example(self, ev: Evaluator, like: Value) -> Value:
        return tables.Fetched(self.entity)


def _type(ev: Evaluator, name: str) -> Kind | None:
    """The generated types of a model's inputs and results have its fields for keys."""
    found = _entity_named(ev, name, ev.here.path) or _entity_named(ev, _GENERATED.sub("", name), ev.here.path)
    return ModelType(found) if found else None


TYPE_MAKERS["prisma"] = _type


@methods(f"{_ONE} {_MANY} createMany updateMany deleteMany count aggregate")
def _query(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not (isinstance(receiver, Outside) or type(receiver) is Unknown) or not imports(ev, "prisma"):
        return None
    given, at = keywords(ev, args.first), args.at
    is_client = library_of(ev, receiver) == "prisma"
    if not (is_client or name.startswith("find") or name.endswith("Many") or given.keys() & {"where", "data", "by"}):
        return None
    entity = _entity_named(ev, receiver.label, at.path)
    if entity is None:
        if is_client and name.startswith("find") and receiver.label.isidentifier():
            ev.blind(at, f"no Prisma schema here has a model `{receiver.label}`")
        return None
    tables.touch(ev, entity, at)
    for key, value in given.items():
        if key in _USES:
            tables.read_keys(ev, entity, value, at, _USES[key], _NESTING)
        elif key in ("data", "create", "update"):
            _write(ev, entity, value, at)
        for word in flat([value]) if key in ("by", "distinct") else ():
            if isinstance(word, Text) and word.text:
                entity.read(ev, word.text, word.place(at), "group")
    for key in given.keys() & {"where", "cursor"}:
        _compound_keys(ev, entity, given[key], at)
    row = _selected(ev, entity, given["select"], at) if "select" in given else _included(ev, entity, args)
    return Items([row], False) if name in _MANY.split() else row if name in _ONE.split() else NOTHING


def _compound_keys(ev: Evaluator, entity: Entity, where: Value, at: Place) -> None:
    """`where: { userId_day: { userId, day } }`"""
    for name, value in keywords(ev, where).items():
        inner = keywords(ev, value)
        if name not in entity.columns and name not in entity.links and name not in _NESTING and len(inner) > 1:
            tables.read_keys(ev, entity, value, at, "filter")


def _included(ev: Evaluator, entity: Entity, args: Args) -> Value:
    """A row has only the relations that its query includes."""
    row = Found(entity)
    asked = state_of(ev, args.first, args.at) if args.plain else State({})
    included = state_of(ev, asked.slots["include"].value, args.at) if "include" in asked.slots else State({})
    if not (asked.rest or included.rest or "select" in asked.slots):
        row.loaded = frozenset(included.slots)
    return row


def _selected(ev: Evaluator, entity: Entity, select: Value, at: Place) -> Value:
    """Only where the row may be sent on does it matter that it has no more keys."""
    state = state_of(ev, select, at)
    if not ev.deep or ev.watch or state.rest:
        return tables.Fetched(entity)
    row = tables.Fetched(entity)
    picked = Shape(ev, at, State({key: Slot(row.attr(ev, key, slot.at), slot.at) for key, slot in state.slots.items()}))
    picked.may_be_null = True
    return picked


def _write(ev: Evaluator, entity: Entity, data: Value, at: Place, above: tuple[Value, ...] = ()) -> None:
    for one in flat([data]):
        tables.save(ev, entity, one, at)
        for key, slot in one.state(ev).slots.items() if type(one) is Shape else ():
            if key in entity.links and tables.is_plain_value(ev, keywords(ev, slot.value).get("set", slot.value)):
                tables.read_as_column(ev, entity, key, slot.at)
            elif key in entity.links and one not in above and (target := entity.links[key].target(ev)):
                _write_through(ev, target, slot.value, at, (*above, one))


def _write_through(ev: Evaluator, entity: Entity, steps: Value, at: Place, above: tuple[Value, ...]) -> None:
    """A step holds rows, or else `data`, `create` and `update` beside a `where`."""
    for name, value in keywords(ev, steps).items():
        if name in _NESTED_TESTS:
            tables.read_keys(ev, entity, value, at, "filter", _NESTING)
        for one in flat([value]) if name in (*_NESTED_WRITES, "data") and steps not in above else ():
            is_row = name in ("create", "data") or keywords(ev, one).keys().isdisjoint(("where", "data", "create"))
            if is_row:
                _write(ev, entity, one, at, above)
            else:
                _write_through(ev, entity, one, at, (*above, steps))


@methods("$transaction transaction")
def _transaction(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """Any client hands its callback something like itself."""
    act = next(filter(is_callable, args.plain), None)
    is_client = isinstance(receiver, Outside) or type(receiver) is Unknown
    if name[0] == "$" and isinstance(args.first, Items):
        return args.first
    return act.call(ev, Args(args.at, [receiver])) if act and is_client else None
