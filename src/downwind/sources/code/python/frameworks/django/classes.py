"""The classes that list a model's fields by name: forms, serializers, filters, admins, views and `Meta`."""

from collections.abc import Iterator

from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import INHERITED, Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import ANY, Entity, Row
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Value,
    flat,
    options,
    text,
    text_of,
)
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.python.frameworks.django.queries import QuerySet, lookup, manager_rows
from downwind.sources.code.python.hooks import HOOKS, ON_INSTANCE_ATTR, calls, methods
from downwind.sources.code.python.models import entity_of

_LISTS = (
    "fields fieldsets add_fieldsets readonly_fields read_only_fields list_display list_display_links list_editable "
    "list_filter list_select_related search_fields raw_id_fields autocomplete_fields filter_horizontal "
    "filter_vertical date_hierarchy ordering ordering_fields filterset_fields filter_fields lookup_field slug_field "
    "date_field sortable_by radio_fields prepopulated_fields"
).split()
_COMPUTED = ("GeneratedField", "CompositePrimaryKey")
_MODEL_LISTS = ("ordering", "get_latest_by", "unique_together", "indexes", "constraints", "order_with_respect_to")


def bound_entity(ev: Evaluator, cls: Class) -> Entity | None:
    """The model that a class is about."""

    def compute(fresh: Evaluator) -> Entity | None:
        marks = [one for one in cls.node.decorators if isinstance(one, form.Call) and form.last_name(one) == "register"]
        stated = [fresh.arguments(one, cls.scope).first for one in marks]
        meta = cls.member(fresh, "Meta")
        stated += [meta.member(fresh, "model") or NOTHING] if isinstance(meta, Class) else []
        stated += [cls.member(fresh, name) or NOTHING for name in ("model", "queryset")]
        found = (one.entity if isinstance(one, QuerySet) else _entity(fresh, one) for one in stated)
        return next(filter(None, found), None) or _entity_of_view(fresh, cls)

    return (
        cls.once(ev, "django subject", compute, None)
        if cls.node.bases and imports(ev, "django sqlalchemy flask_sqlalchemy")
        else None
    )


def _entity_of_view(ev: Evaluator, cls: Class) -> Entity | None:
    """That of the rows that its `get_queryset` gives, or else of the class that shows or filters them."""
    getter = cls.member(ev, "get_queryset")
    if isinstance(getter, Function) and not entity_of(ev, cls) and not manager_rows(ev, cls):
        ev.deep, ev.here = False, ev.at(getter.scope, getter.node.line)
        rows = ev.try_out(getter.on(Instance(ev, ev.here, cls, vague=True), cls))
        entities = {one.entity for one in options(rows) if isinstance(one, QuerySet)}
        if len(entities) == 1:
            return entities.pop()
    helpers = (cls.member(ev, name) for name in ("serializer_class", "filterset_class", "form_class"))
    return next((found for one in helpers if isinstance(one, Class) and (found := bound_entity(ev, one))), None)


def _entity(ev: Evaluator, value: Value) -> Entity | None:
    return entity_of(ev, value) if isinstance(value, Class) else None


def enclosing_entity(ev: Evaluator) -> Entity | None:
    """That of the class whose method is being evaluated, or the sender of the signal that a function receives."""
    start = ev.span[0]
    scope = ev.program.module(start.path).scope
    marks = (one for one in ev.stack[-1].decorators if isinstance(one, form.Call) and len(ev.stack) == 1)
    for sender in (arg.value for one in marks for arg in one.args if arg.name == "sender"):
        return _entity(ev, ev.value(sender, scope))
    above = [node for node in scope.body if isinstance(node, form.Class) and node.line <= start.line]
    cls = scope.own(ev, above[-1].name) if above and ev.in_method and len(ev.stack) == 1 else None
    return bound_entity(ev, cls) if isinstance(cls, Class) else None


@into(HOOKS.on_class)
def _declared(ev: Evaluator, cls: Class) -> None:
    if entity := entity_of(ev, cls):
        meta = cls.body.own(ev, "Meta")
        for word, at in _listed(ev, meta, _MODEL_LISTS) if isinstance(meta, Class) else ():
            lookup(ev, entity, word, at, "named", {ANY: NOTHING})
        _read_expressions(ev, cls, QuerySet(entity, {ANY: NOTHING}))
    elif entity := bound_entity(ev, cls):
        _read_lists(ev, cls, entity)


def _read_expressions(ev: Evaluator, model: Class, rows: QuerySet) -> None:
    """The columns that generated fields, composite keys, indexes and constraints are made from."""
    meta = model.body.own(ev, "Meta")
    parts = (
        [meta.member(ev, name) for name in ("indexes", "constraints", "ordering")] if isinstance(meta, Class) else []
    )
    for owner in model.classes(ev):
        made = (name for name, node in owner.declarations() if form.last_name(node.value) in _COMPUTED)
        parts += [model.member(ev, name) for name in made]
    for one in flat(parts):
        if isinstance(one, Outside) and one.args:
            rows.declared(ev, one, one.args.at)


@calls("django", "register")
def _register(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """`admin.site.register(Order, OrderAdmin)`"""
    for entity in filter(None, (_entity(ev, one) for one in flat([args.first]))):
        if isinstance(admin := args.get(1, "admin_class"), Class):
            _read_lists(ev, admin, entity)
    return None


@calls("rest_framework", "SlugRelatedField UniqueTogetherValidator")
def _about_rows(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if isinstance(rows := args.named.get("queryset"), QuerySet):
        QuerySet(rows.entity, {ANY: NOTHING}).declared(ev, args.get(None, "slug_field", "fields"), args.at)
    return None


def _read_lists(ev: Evaluator, cls: Class, entity: Entity) -> None:
    is_serializer = any(base.label.endswith(("Serializer", "Schema")) for base in cls.outside(ev))
    meta = cls.member(ev, "Meta")
    words = list(_listed(ev, cls, _LISTS))
    words += _listed(ev, meta, [*_LISTS, *["exclude"] * is_serializer]) if isinstance(meta, Class) else ()
    if is_serializer and isinstance(meta, Class) and not isinstance(meta.member(ev, "fields"), Items):
        # With every field of the model come all of its own.
        own_fields = ((name, one, node) for one in cls.classes(ev) for name, node in one.declarations())
        words += [(name, ev.at(one.scope, node.line)) for name, one, node in own_fields if _is_field(node.value)]
    for word, at in words:
        first = word.partition("__")[0]
        own = cls.member(ev, first)
        if own is None or (first in entity.columns and not is_serializer):
            lookup(ev, entity, word, at, "named", {ANY: NOTHING})
        elif is_serializer and (source := _source(ev, own, first)):
            lookup(
                ev,
                entity,
                source.replace(".", "__"),
                at if source == first else _place(ev, own, at),
                "named",
                {ANY: NOTHING},
            )
    for name, node in cls.declarations():
        if name == "queryset" and node.value:
            ev.value(node.value, cls.body)
    for owner in cls.classes(ev):
        for mark in (one for node in owner.node.body if isinstance(node, form.Function) for one in node.decorators):
            if isinstance(mark, form.Call) and form.last_name(mark) == "display":
                order = ev.arguments(mark, owner.body).named.get("ordering")
                QuerySet(entity, {ANY: NOTHING}).declared(ev, order, ev.at(owner.scope, mark.line))
    declared = {name: node.value for owner in reversed(cls.classes(ev)) for name, node in owner.declarations()}
    for name, value in declared.items():
        kind = form.last_name(value) if isinstance(value, form.Call) else ""
        args = _arguments(ev, cls.member(ev, name) or NOTHING) if kind.endswith(("Filter", "auto_field")) else None
        if args and "method" not in args.named and kind != "OrderingFilter":
            stated = args.get(0, "field_name", "column_name")
            at = stated.place(args.at) if isinstance(stated, Text) else args.at
            use: Use = "filter" if kind.endswith("Filter") else "named"
            lookup(ev, entity, text_of(stated) or name, at, use, {ANY: NOTHING})
        elif args and kind == "OrderingFilter":
            pairs = (
                one.items[0] if isinstance(one, Items) and one.items else one for one in _items(ev, args, "fields")
            )
            QuerySet(entity, {ANY: NOTHING}).declared(ev, Items(list(pairs)), args.at)


def _is_field(node: form.Expr | None) -> bool:
    return isinstance(node, form.Call) and form.last_name(node).endswith("Field")


def _items(ev: Evaluator, args: Args, name: str) -> list[Value]:
    listed = args.named.get(name)
    if isinstance(listed, Shape):
        return [text(key, slot.at) for key, slot in listed.state(ev).slots.items()]
    return listed.items if isinstance(listed, Items) else []


def _arguments(ev: Evaluator, field: Value) -> Args | None:
    slot = field.state(ev).slots.get(INHERITED) if isinstance(field, Instance) else None
    made = slot.value if slot else field
    return made.args if isinstance(made, Outside) else None


def _place(ev: Evaluator, field: Value, otherwise: Place) -> Place:
    args = _arguments(ev, field)
    return args.place("source") if args else otherwise


def _source(ev: Evaluator, field: Value, name: str) -> str:
    """The attribute that a serializer's own field puts out."""
    args = _arguments(ev, field)
    if args is None or "Method" in field.label or "Hidden" in field.label or args.flag("write_only"):
        return ""
    return args.text(None, "source") or name


def _listed(ev: Evaluator, cls: Class, names: list[str] | tuple[str, ...]) -> Iterator[tuple[str, Place]]:
    for option in names:
        for one in flat([cls.member(ev, option)]):
            if isinstance(one, Shape) and not isinstance(one, Instance):
                slots = one.state(ev).slots
                if not option.endswith("fieldsets"):
                    yield from ((name, slot.at) for name, slot in slots.items())
                    continue
                one = slots["fields"].value if "fields" in slots else NOTHING
            elif isinstance(one, Outside) and one.args:  # an index or a constraint
                one = one.args.named.get("fields", NOTHING)
            elif option.endswith("fieldsets"):  # a title
                continue
            texts = (word for word in flat([one]) if isinstance(word, Text) and word.text)
            yield from ((word.spelt().lstrip("-^=@$"), word.place(ev.here)) for word in texts)


@into(ON_INSTANCE_ATTR)
def _instance_attr(ev: Evaluator, instance: Instance, name: str) -> Value | None:
    is_ours = name in ("object", "instance", "object_list") and imports(ev, "django")
    entity = bound_entity(ev, instance.cls) if is_ours else None
    return None if entity is None else QuerySet(entity) if name == "object_list" else Row(entity)


@methods("get_object get_queryset save")
def _fetch(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    entity = bound_entity(ev, receiver.cls) if isinstance(receiver, Instance) and imports(ev, "django") else None
    return None if entity is None else QuerySet(entity) if name == "get_queryset" else Row(entity)
