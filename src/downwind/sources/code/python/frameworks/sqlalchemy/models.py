"""SQLAlchemy's declarative classes and Core tables, and SQLModel."""

import re
from functools import partial

from msgspec.structs import replace

from downwind.model.assets import Field
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.effects import Model, Store
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Link
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NONE, TRUE, Args, Outside, Text, Value, flat, text, text_of
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.python import declarations, models
from downwind.sources.code.python.frameworks.sqlalchemy.columns import column, column_call
from downwind.sources.code.python.hints import Hint, read_hint
from downwind.sources.code.python.hooks import HOOKS, ORMS
from downwind.sources.code.python.records import record_of
from downwind.sources.code.words import snake

LIBRARIES = "sqlalchemy sqlmodel flask_sqlalchemy"
_MAPPING = frozenset({"as_declarative", "as_declarative_base", "mapped", "mapped_as_dataclass"})
_NO_COLUMNS = frozenset({"builtins", "typing", "abc", "enum", "flask_login", *LIBRARIES.split()})
_OF_EVERY_CLASS = re.compile(
    r"query\w*|metadata|registry|awaitable_attrs|c|(?:model|parse|from|sqlmodel|schema)_\w+|validate|schema|construct"
    r"|dict|json|copy|update_forward_refs"
)


class TableValue(Value):
    """A Core table. Its columns are under `c`."""

    def __init__(self, entity: Entity) -> None:
        self.entity = entity


def table_entity(ev: Evaluator, args: Args) -> Entity | None:
    name = args.text(0, "name")
    if name is None:
        return None
    schema = args.text(None, "schema") or _schema_of(args.get(1))
    store = Store("table", (schema, name) if schema else (name,), ev.program.ask("system", args.at.path))
    fields = table_columns(ev, args)
    entity = Entity(store, None, {one.name: (store, one.name) for one in fields})
    entity.open = any(key.startswith("autoload") for key in args.named) or args.more
    apart = isinstance(metadata := args.get(1), Outside) and metadata.label == "MetaData"
    entity.models.append(Model(store.name, args.at, tuple(fields), entity.open, not entity.open, apart))
    return entity


def table_columns(ev: Evaluator, args: Args) -> list[Field]:
    parts = list(flat(args.plain[1:]))
    constraints = [one.args for one in parts if isinstance(one, Outside) and one.label == "PrimaryKeyConstraint"]
    keys = [text_of(key) for one in constraints if one for key in one.plain]
    fields = [column(ev, found, "", found.at) for one in parts if (found := column_call(one))]
    counts = len(keys) == 1
    return [
        replace(one, nullable=False, has_default=one.has_default or (counts and one.type.kind == "integer"))
        if one.name in keys
        else one
        for one in fields
        if one.name
    ]


def _schema_of(metadata: Value | None) -> str | None:
    maker = metadata.made_by("MetaData") if isinstance(metadata, Outside) else None
    return maker.text(None, "schema") if maker else None


@into(HOOKS.on_entity)
def entity_of(ev: Evaluator, cls: Class) -> Entity | None:
    return cls.once(ev, "sqlalchemy", partial(_entity, cls=cls), None) if imports(ev, LIBRARIES) else None


def _resolved(ev: Evaluator, cls: Class, member: Value | None) -> Value | None:
    """What a `declared_attr` gives for this class."""
    if isinstance(member, Function):
        marks = (
            mark.of if isinstance(mark, form.Attr) and mark.name != "declared_attr" else mark
            for mark in member.node.decorators
        )
        if any(form.last_name(mark) == "declared_attr" for mark in marks):
            return Function(member.node, member.scope, member.owner, cls).call(ev, Args(ev.here))
    return member


def _table_name(ev: Evaluator, cls: Class, parent: Entity | None) -> str | None:
    stated = cls.member(ev, "__tablename__")
    if stated is not None and (isinstance(stated, Function) or "__tablename__" in cls.body.statements or not parent):
        value = _resolved(ev, cls, stated)
        # Code that turns a class's name into words is too fiddly to run, and nearly always makes snake case.
        if isinstance(value, Text) and value.text is None and value.spelt().count("{}") == 1:
            return value.spelt(snake(cls.label))
        return None if value is NONE else text_of(value) or (None if parent else snake(cls.label))
    libraries = {base.library for base in cls.outside(ev)}
    if "sqlmodel" in libraries:
        return cls.label.lower()
    return snake(cls.label) if "flask_sqlalchemy" in libraries and not parent else None


def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    classes, outside = cls.classes(ev), cls.outside(ev)
    is_sqlmodel = any(base.label == "SQLModel" for base in outside)
    marks = {form.last_name(mark) for one in classes for mark in one.node.decorators}
    unseen = any(base.library not in _NO_COLUMNS for base in outside) or len(cls.lineage(ev)) > len(classes) + len(
        outside
    )
    named = any(name in one.body.statements for one in classes for name in ("__tablename__", "__table__"))
    mapped = any(base.library in LIBRARIES.split() for base in outside) or marks & _MAPPING
    is_base = any(base.label.startswith("DeclarativeBase") for base in cls.bases(ev)) or any(
        form.last_name(mark).startswith("as_declarative") for mark in cls.node.decorators
    )
    if not (mapped or (named and (unseen or marks))) or is_base or cls.body.own(ev, "__abstract__") is TRUE:
        return None
    if is_sqlmodel and not any(arg.name == "table" and arg.value == form.Const(True) for arg in cls.node.bases):
        return None
    ev.declaring = True
    at = ev.here = ev.at(cls.scope, cls.node.line)
    parent = next((found for one in classes[1:] if (found := entity_of(ev, one))), None)
    if isinstance(table := cls.body.own(ev, "__table__"), TableValue):
        return Entity(table.entity.store, cls, table.entity.columns, {}, table.entity.models, open=table.entity.open)
    name = _table_name(ev, cls, parent)
    if name is None and parent is None:
        return None
    schema = _schema(ev, cls)
    store = Store("table", (schema, name) if schema else (name,), ev.program.ask("system", at.path)) if name else None
    entity = Entity(store or parent.store, cls, open=unseen or any(one.damaged for one in classes))  # type: ignore[union-attr]
    entity.back, entity.collection = partial(_back, to=cls), ORMS["sqlalchemy"]
    is_plain = all(base.library != "flask_login" for base in outside) and not cls.member(ev, "__getattr__")
    if (
        is_plain
        and not entity.open
        and not marks
        and all(base.name != "metaclass" for one in classes for base in one.node.bases)
    ):
        entity.is_no_term, entity.is_no_attribute = _is_no_term, _is_no_attribute
    above = parent.cls.classes(ev) if parent and parent.cls else []
    if parent:
        entity.columns, entity.links = dict(parent.columns), dict(parent.links)
    fields: dict[str, Field] = {}
    seen: set[str] = set()
    for one in classes:
        for attribute in (word for word in one.body.statements if word not in seen and not word.startswith("__")):
            if one not in above and (made := _attribute(ev, cls, one, attribute, entity, is_sqlmodel)):
                fields[attribute] = made
        seen |= one.body.statements.keys()
    entity.columns |= {attribute: (entity.store, one.name) for attribute, one in fields.items()}
    if not fields and not parent:
        return None
    nodes = ((name, one) for one in classes if one not in above for name in one.body.statements if name in entity.links)
    relations = tuple(
        (name, ev.at(one.scope, getattr(one.body.statements[name][-1], "line", 1))) for name, one in nodes
    )
    entity.models.append(Model(entity.store.name, at, tuple(fields.values()), entity.open, relations=relations))
    return entity


def _back(ev: Evaluator, name: str, to: Class) -> Link | None:
    for cls in models.classes_near(ev, declarations.BACK + name, to.scope.path):
        for link in entity.links.values() if (entity := entity_of(ev, cls)) else ():
            if link.back == name and (target := link.target(ev)) and target.cls in to.classes(ev):
                return Link(partial(models.entity_of, cls=cls), True)
    return None


def _is_no_term(ev: Evaluator, name: str) -> bool:
    """A mapped class may be given an attribute after it is made."""
    return (
        not _OF_EVERY_CLASS.fullmatch(name)
        and not models.is_said(ev, name, declarations.SET)
        and models.is_no_term(ev, name)
    )


def _is_no_attribute(ev: Evaluator, name: str) -> bool:
    return not _OF_EVERY_CLASS.fullmatch(name) and models.is_no_attribute(ev, name)


def _schema(ev: Evaluator, cls: Class) -> str | None:
    for one in flat([_resolved(ev, cls, cls.member(ev, "__table_args__"))]):
        if isinstance(one, Shape) and (schema := text_of(one.index(ev, text("schema", ev.here), ev.here))):
            return schema
    makers = (base.args.get(None, "metadata") for base in cls.outside(ev) if base.args)
    return _schema_of(cls.member(ev, "metadata") or next(makers, None))


def _attribute(ev: Evaluator, cls: Class, owner: Class, name: str, entity: Entity, is_sqlmodel: bool) -> Field | None:
    """The column that an attribute makes. A relationship is added to `entity` instead."""
    node = owner.body.statements[name][-1]
    if not isinstance(node, form.Assign | form.Function):
        return None
    annotation, at = node.type if isinstance(node, form.Assign) else node.returns, ev.at(owner.scope, node.line)
    value = _resolved(ev, cls, owner.body.own(ev, name))
    if isinstance(value, Function):
        return None
    hint = read_hint(ev, annotation, owner.scope)
    if isinstance(value, Outside) and value.label.lower() == "relationship" and value.args:
        stated = value.args.named.get("backref")
        back = stated.args.text(0, "name") if isinstance(stated, Outside) and stated.args else text_of(stated)
        many = bool(hint.many) or (not hint.cores and f"{name}_id" not in owner.body.statements)
        entity.links[name] = Link(partial(_follow, hint=hint, args=value.args, owner=owner), many, back=back or "")
        return None
    if is_sqlmodel:
        return _sqlmodel_column(ev, cls, name, at)
    is_mapped = "Mapped" in hint.wrappers
    calls = [found for one in (*hint.extras, value) if (found := column_call(one))]
    if not calls and not (is_mapped and value is None):
        return None
    args = Args(at, [one for call in calls for one in call.plain], {k: v for c in calls for k, v in c.named.items()})
    return column(ev, args, name, at, hint if is_mapped and getattr(value, "label", "") != "Column" else None)


def _sqlmodel_column(ev: Evaluator, cls: Class, name: str, at: Place) -> Field | None:
    record = record_of(ev, cls)
    member = record.members.get(name) if record else None
    if member is None:
        return None
    if stated := column_call(member.options.get("sa_column")):
        return column(ev, stated, name, at)
    named = dict(member.options)
    if isinstance(extra := named.get("sa_column_kwargs"), Shape):
        named |= {key: slot.value for key, slot in extra.state(ev).slots.items()}
    if "max_length" in named and "sa_type" not in named:
        named["sa_type"] = Outside("sqlalchemy.String()", Args(at, [named["max_length"]]))
    return column(ev, Args(at, [], named), name, at, member.hint)


def _follow(ev: Evaluator, hint: Hint, args: Args, owner: Class) -> Entity | None:
    stated = args.get(0, "argument")
    named = owner.scope.find(ev, text_of(stated) or "")
    target = next((one for one in (*hint.cores, stated, named) if isinstance(one, Class)), None)
    if target:
        return entity_of(ev, target)
    return models.entity_named(ev, (text_of(stated) or "").rpartition(".")[2], owner.scope.path)
