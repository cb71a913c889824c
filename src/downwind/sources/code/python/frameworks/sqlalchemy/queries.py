"""SQLAlchemy's statements and sessions. A column is read wherever `Model.attribute` is written."""

from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Row, Rows, given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, poured, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    flat,
    options,
    texts_of,
)
from downwind.sources.code.libraries.fragments import read_names
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.python.frameworks.drivers import RUNS, Result
from downwind.sources.code.python.frameworks.sqlalchemy.models import LIBRARIES, TableValue, entity_of, table_entity
from downwind.sources.code.python.frameworks.sqlalchemy.strings import read_listed
from downwind.sources.code.python.hooks import ON_CLASS_ATTR, ORMS, calls, library, methods

library("sqlalchemy", f"{RUNS} exec_driver_sql text", "postgres")
library("flask_sqlalchemy sqlmodel", f"{RUNS} text")
_USES: dict[str, Use] = {
    "where": "filter", "filter": "filter", "having": "filter", "join": "join", "outerjoin": "join",
    "order_by": "sort", "group_by": "group",
}  # fmt: skip
_ONE = frozenset({"first", "one", "one_or_none", "get", "get_or_404", "first_or_404", "scalar"})


def _entity(ev: Evaluator, value: Value | None) -> Entity | None:
    return entity_of(ev, value) if isinstance(value, Class) else value.entity if isinstance(value, TableValue) else None


def _selected_from(ev: Evaluator, value: Value) -> Entity | None:
    """The model that a value is, or whose column it is or is computed from."""
    todo = [value]
    for one in todo:
        if entity := _entity(ev, one):
            return entity
        todo += [inner for inner in one.behind if inner not in todo]
    return None


def _column(ev: Evaluator, entity: Entity, name: str, at: Place) -> Value:
    found = entity.read(ev, name, at, refutes=entity.is_no_term)
    found.behind = (TableValue(entity),)
    return found


def _by_columns(entity: Entity) -> Entity:
    return Entity(entity.store, None, {pair[1]: pair for pair in entity.columns.values()})


class Columns(Value):
    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if self.entity.open:
            self.entity = Entity(self.entity.store, None, {name: (self.entity.store, name)}, open=True)
        return _column(ev, self.entity, name, at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return derived([self.attr(ev, name, at) for name in texts_of(key)])


class Core(TableValue):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return Columns(self.entity) if name in ("c", "columns") else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return Statement(name, [self]) if name in ("select", "insert", "update", "delete") else self


class Subquery(Value):
    """All the columns of one table."""

    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return Columns(self.entity) if name in ("c", "columns") else NOTHING


class Selected(Shape):
    """A row of several things, by position or by name."""

    def __init__(self, ev: Evaluator, values: list[Value], at: Place) -> None:
        slots = {key: Slot(one, at) for position, one in enumerate(values) for key in (str(position), one.label)}
        super().__init__(ev, at, State(slots))


class Related(Row):
    """What a relationship leads to. Without an annotation, only its use tells a row from a list or a query."""

    def __init__(self, entity: Entity) -> None:
        super().__init__(entity, guessed=True)

    def each(self, ev: Evaluator, at: Place) -> Value:
        return Row(self.entity)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self if key.label == ":" else Row(self.entity, guessed=True)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if self.cls and name in (*_USES, *_ONE, "filter_by", "all", "select") and not self.entity.has_member(ev, name):
            return Statement(name if name == "select" else "query", [self.cls]).method(ev, name, args)
        return super().method(ev, name, args)


class Statement(Rows):
    def __init__(self, kind: str, subjects: list[Value], joined: Entity | None = None) -> None:
        self.kind, self.subjects, self.joined = kind, subjects, joined
        self.label = subjects[0].label if subjects else ""

    def result(self, ev: Evaluator, at: Place) -> Result:
        values = [Row(entity) if (entity := _entity(ev, one)) else one for one in self.subjects] or [NOTHING]
        of_table = any(isinstance(subject, TableValue) for subject in self.subjects[:1])
        is_whole = len(values) == 1 and (of_table or self.kind == "query")
        return Result(values[0] if is_whole and isinstance(values[0], Row) else Selected(ev, values, at), values[0])

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self.result(ev, at).row

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        """A page's rows, or the row that an upsert would have inserted."""
        entity = _entity(ev, self.subjects[0]) if self.subjects and name in ("excluded", "inserted") else None
        if entity:
            return Columns(_by_columns(entity))
        return self if name == "items" else super().attr(ev, name, at)

    def write(self, ev: Evaluator, values: Value | None, args: Args, *, strict: bool = True) -> None:
        entity = _entity(ev, self.subjects[0]) if self.subjects else None
        for row in list(flat([values])) or [Shape(ev, args.at)] if entity else ():
            assert entity
            entity.write(ev, poured(state_of(ev, row, args.at), given(args)), args.at, strict=strict)

    def _filter_by(self, ev: Evaluator, args: Args) -> None:
        """A name is that of the table last joined, or else first selected from. Since 2.1 it may be any other's."""
        found = (self.joined, *(_selected_from(ev, one) for one in self.subjects))
        entities = list(dict.fromkeys(filter(None, found)))
        for key in args.named if entities and entities[0] is not _UNKNOWN_TABLE else ():
            entity = next((one for one in entities if key in one.columns), entities[0])
            needs.compared(ev, entity.read(ev, key, args.place(key), "filter", entity.is_no_term), args.named[key])

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        for subject in filter(None, (_entity(ev, one) for one in self.subjects[:1] if "index_elements" in args.named)):
            needs.upserted(ev, subject, args.named["index_elements"], args.at)
            for one in flat([args.named["index_elements"]]):
                read_names(ev, subject.store, one, args.at, "named")
        if name in _USES:
            ev.used_as(_USES[name], ev.argument_reads)
            for subject in filter(None, (_entity(ev, one) for one in self.subjects[:1])):
                for one in flat(args.plain):
                    sort = one.made_by("asc", "desc") if isinstance(one, Outside) else None
                    read_names(ev, subject.store, sort.first if sort else one, args.at, _USES[name])
            if name.endswith("join"):  # `filter_by` then means the joined table
                return Statement(self.kind, self.subjects, _entity(ev, args.first) or _UNKNOWN_TABLE)
        elif name == "filter_by":
            self._filter_by(ev, args)
        elif name == "values" and self.kind != "query":
            self.write(ev, args.get(0), args)
            return Statement("filled", self.subjects)
        elif name in ("update", "on_conflict_do_update"):
            self.write(ev, args.get(0 if name == "update" else None, "values", "set_"), Args(args.at))
        elif name == "on_duplicate_key_update":
            self.write(ev, args.get(0), args)
        elif name in ("subquery", "cte") and len(self.subjects) == 1 and (whole := _entity(ev, self.subjects[0])):
            return Subquery(_by_columns(whole))
        elif name == "select_from":
            return Statement(self.kind, self.subjects, _entity(ev, args.first) or _UNKNOWN_TABLE)
        elif name in ("add_columns", "add_column", "add_entity"):
            return Statement(self.kind, [*self.subjects, *flat(args.plain)], self.joined)
        elif name in ("with_entities", "with_only_columns", "returning"):
            return Statement(self.kind, list(flat(args.plain)))
        elif name in _ONE or name == "all":
            return self.result(ev, args.at).method(
                ev, "scalar" if name == "scalar" else "first" if name in _ONE else name, args
            )
        return NOTHING if name in ("count", "exists", "subquery", "cte", "scalar_subquery") else self


_UNKNOWN_TABLE = Entity(None, None)  # type: ignore[arg-type]


ORMS.update(dict.fromkeys(LIBRARIES.split(), Related))


@into(ON_CLASS_ATTR)
def _class_attr(ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
    is_declaring = ev.declaring or (ev.defining is not None and ev.defining[1].owner is not None)
    if is_declaring or not (entity := entity_of(ev, cls)):
        return None
    if name == "query" and entity.cls:
        return Statement("query", [entity.cls])
    if name == "__table__":
        return Core(_by_columns(entity))
    if name in entity.links:
        return NOTHING
    if name in entity.columns or not (entity.has_member(ev, name) or name == "metadata" or name.startswith("model_")):
        return _column(ev, entity, name, at)
    return None


@calls(LIBRARIES, "select insert update delete")
def _statement(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Statement(callee.label, list(flat(args.plain)))


@calls(LIBRARIES, "text aliased col")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first


@calls(LIBRARIES, "Table")
def _table(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    entity = None if ev.migrating else table_entity(ev, args)
    if entity is None:
        return None
    entity.declare(ev)
    return Core(entity)


@calls(LIBRARIES, "table")
def _described(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """A table that something else makes."""
    if ev.migrating or not (name := args.text(0, "name")):
        return None
    store = Store("table", (*filter(None, [args.text(None, "schema")]), name))
    names = (one.args.text(0) for one in flat(args.plain[1:]) if isinstance(one, Outside) and one.args)
    return Core(Entity(store, None, {one: (store, one) for one in names if one}))


@methods("paginate first_or_404 one_or_404")
def _page(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(statement := args.first, Statement):
        return None
    query = Statement("query", statement.subjects[:1])
    return query if name == "paginate" else query.each(ev, args.at)


@methods("query get get_one get_or_404 bulk_insert_mappings bulk_update_mappings")
def _session(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    entity = _entity(ev, args.first)
    if name == "query":
        return Statement(name, args.plain) if entity or any(one.store.home for one in args.first.origins) else None
    if entity and name.startswith("bulk"):
        Statement("insert", [args.first]).write(ev, (args.get(1) or NOTHING).each(ev, args.at), Args(args.at))
    return Row(entity) if entity and args.plain[1:] else None


@methods("execute exec scalars scalar stream stream_scalars")
def _execute(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    statement = next((one for one in options(args.first) if isinstance(one, Statement)), None)
    if statement is None:
        return None
    if statement.kind in ("insert", "update") and isinstance(args.get(1), Shape | Items):
        # The keys of an update may as well name its bound parameters.
        statement.write(ev, args.get(1), Args(args.at), strict=statement.kind == "insert")
    is_single = name == "stream_scalars" or (name == "exec" and len(statement.subjects) == 1)
    return statement.result(ev, args.at).method(ev, "scalars" if is_single else name, args)


@methods("label")
def _label(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    labelled = Unknown(receiver.origins, 0, args.text(0) or "", receiver.form)
    labelled.behind = (receiver,)
    return labelled if receiver.origins else None


@methods("refresh expire")
def _refresh(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(args.first, Row):
        read_listed(ev, args.first.entity, [args.get(1, "attribute_names")])
    return None


@calls(LIBRARIES, "flag_modified get_attribute set_attribute set_committed_value get_history")
def _by_name(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _refresh(ev, callee, callee.label, args)


@calls(LIBRARIES, "DDL")
def _ddl(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return args.first if ev.migrating else None


@methods("execute_if against")
def _same_ddl(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return receiver if isinstance(receiver, Text) else None
