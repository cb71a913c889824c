"""Django's querysets: the columns that their lookups name, and those that they write."""

from copy import copy

from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import ANY, Entity, Row, Rows, given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, poured, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Value,
    derived,
    flat,
    text,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.fragments import read_names
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.python import models
from downwind.sources.code.python.frameworks.django import models as django_models
from downwind.sources.code.python.frameworks.drivers import RUNS
from downwind.sources.code.python.hooks import ON_CLASS_ATTR, ON_INSTANCE, ON_OPERATOR, ORMS, calls, library, methods
from downwind.sources.code.python.settings import django_setting

library("django", f"{RUNS} raw", "postgres")
_FILTERS = frozenset({"filter", "exclude", "get", "get_or_create", "update_or_create"})
_NAMES: dict[str, Use] = {
    "order_by": "sort", "latest": "sort", "earliest": "sort", "distinct": "group", "only": "named", "defer": "named",
    "select_related": "join", "dates": "group", "datetimes": "group",
}  # fmt: skip
_ONE = frozenset({"get", "first", "last", "latest", "earliest", "create"})
_NO_ROWS = frozenset("count exists contains delete update bulk_update explain in_bulk aggregate add remove".split())
_SAME_ROWS = frozenset(
    "all none reverse using union intersection difference select_for_update prefetch_related iterator extra "
    "bulk_create fetch_mode get_queryset".split()
)
_TAKE_FIELDS = {"bulk_create": ("update_fields", "unique_fields"), "in_bulk": ("field_name",)}
# The options of an expression whose strings are columns.
_NAMING_OPTIONS = frozenset({"then", "default", "order_by", "ordering", "partition_by", "expression", "include"})
_EXPRESSIONS = ("django.db.", "django.contrib.postgres.", "django.contrib.gis.db.")
# Only the first argument of one of these may name a column.
_WITH_OPTIONS = frozenset(
    {
        "Trunc",
        "Extract",
        "StringAgg",
        "Collate",
        "Cast",
        "TrigramSimilarity",
        "TrigramDistance",
        "SearchRank",
        "SearchHeadline",
        "FilteredRelation",
    }
)
# Their strings are not names of columns.
_CONSTANTS = frozenset(
    {
        "KeyTransform",
        "KeyTextTransform",
        "TrigramWordSimilarity",
        "Value",
        "RawSQL",
        "Subquery",
        "OuterRef",
        "Exists",
        "SearchQuery",
        "Prefetch",
    }
)


def lookup(ev: Evaluator, entity: Entity, path: str, at: Place, use: Use, known: dict[str, Value]) -> Value:
    """Follow `customer__country__in` over the relations, as far as it names columns."""
    steps = path.lstrip("-").split("__")
    if steps[0] in known or not steps[0].isidentifier():
        return known.get(steps[0], NOTHING)
    for step, following in zip(steps, [*steps[1:], ""], strict=True):
        link = entity.link(ev, step)
        target = link.target(ev) if link and following and following not in _OPERATORS else None
        if target is None:
            is_sure = ANY not in known and step != "pk"
            return entity.read(ev, step, at, use, entity.is_no_term if is_sure else None)
        entity.read(ev, step, at, "join")
        entity = target
    return NOTHING


_OPERATORS = frozenset(
    {
        "in",
        "isnull",
        "exact",
        "gt",
        "gte",
        "lt",
        "lte",
        "range",
        "iexact",
        "contains",
        "icontains",
        "count",
        "sum",
        "avg",
        "min",
        "max",
    }
)


def _tested(ev: Evaluator, column: Value, key: str, value: Value) -> None:
    if key.removesuffix("__in").removesuffix("__exact").rpartition("__")[2] == column.label:
        needs.compared(ev, column, value)


def _subquery(value: Value) -> Value:
    made = value.made_by("Subquery", "Exists") if isinstance(value, Outside) else None
    return made.first if made else value


class QuerySet(Rows):
    #: The columns that it names of the query around it.
    outer: tuple[Text, ...] = ()

    def __init__(self, entity: Entity, extras: dict[str, Value] | None = None, element: Value | None = None) -> None:
        self.entity, self.extras, self.element = entity, extras or {}, element
        self.label = entity.cls.label if entity.cls else ""

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self.element or Row(self.entity, self.extras)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self if key.label == ":" else self.each(ev, at)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        """A page has its rows under a name. A manager's own method may have returned a single row."""
        if name in ("object_list", "model"):
            return self.entity.cls or NOTHING if name == "model" else self
        return Row(self.entity, self.extras, guessed=True).attr(ev, name, at)

    def operate(self, ev: Evaluator, op: str, args: object) -> Value | None:
        return self if op in ("|", "&") else None

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return Items([self.each(ev, at)], False)

    def _expression(self, ev: Evaluator, value: Value, at: Place, use: Use, *, named: bool, depth: int = 0) -> Value:
        """Read what a Q, an F or a function names. `named` says that a bare string is a column."""
        found = []
        for one in flat([value]) if caps.TYPE_NESTING.allows(depth) else ():
            if isinstance(one, Text):
                word = one.text if named else None
                found.append(lookup(ev, self.entity, word, one.place(at), use, self.extras) if word else one)
            elif isinstance(nested := _subquery(one), QuerySet):
                for outer in nested.outer:
                    lookup(ev, self.entity, outer.spelt(), outer.place(at), "join", self.extras | {ANY: NOTHING})
            elif isinstance(one, Outside) and one.name.startswith(_EXPRESSIONS) and one.label not in _CONSTANTS:
                args, is_test = one.args or Args(at), one.label in ("Q", "When")
                for key, inner in args.named.items():
                    if is_test and key != "then":
                        _tested(ev, lookup(ev, self.entity, key, args.place(key), "filter", self.extras), key, inner)
                    is_name = key in _NAMING_OPTIONS and (key != "default" or one.label == "Case")
                    is_name = one.label == "JSONObject" or (is_name and (key == "then" or not is_test))
                    found.append(self._expression(ev, inner, at, use, named=is_name, depth=depth + 1))
                for pair in (pair for pair in args.plain if isinstance(pair, Items) and one.label == "Q"):
                    if isinstance(name := pair.index(ev, Const(0), at), Text) and name.text:
                        lookup(ev, self.entity, name.text, name.place(at), "filter", self.extras)
                names = not is_test and one.label != "combined"
                if one.label in _WITH_OPTIONS:
                    args = Args(at, args.plain[:1])
                found += [self._expression(ev, inner, at, use, named=names, depth=depth + 1) for inner in args.plain]
                if one.base and one.label in ("asc", "desc") and one.base.base:
                    found.append(self._expression(ev, one.base.base, at, use, named=True, depth=depth + 1))
            else:
                found.append(one)
        is_copy = len(found) == 1 and (not isinstance(value, Outside) or value.label == "F")
        return value if not isinstance(value, Outside | Text) else found[0] if is_copy else derived(found)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        result = self._method(ev, name, args)
        made = (one.made_by("OuterRef") for one in args.values if isinstance(one, Outside))
        outer = (*self.outer, *(one.first for one in made if one and isinstance(one.first, Text)))
        if isinstance(result, QuerySet) and outer != result.outer:
            result = copy(result)
            result.outer = outer
        return result

    def _method(self, ev: Evaluator, name: str, args: Args) -> Value:
        entity, at = self.entity, args.at
        if name[0] == "a" and name[1:] in (*_FILTERS, *_ONE, *_NO_ROWS, *_SAME_ROWS):
            name = name[1:]
        for option in _TAKE_FIELDS.get(name, ()):
            self._expression(ev, args.named.get(option, NOTHING), at, "named", named=True)
        needs.upserted(ev, entity, args.named.get("unique_fields"), at)
        if name in _FILTERS:
            for key, value in args.named.items():
                if not key.endswith("defaults"):
                    known = self.extras | {ANY: NOTHING} if key in args.unsure else self.extras
                    _tested(ev, lookup(ev, entity, key, args.place(key), "filter", known), key, value)
                    self._expression(ev, value, at, "filter", named=False)
            self._expression(ev, Items(args.plain), at, "filter", named=False)
        elif name in _NAMES:
            if "date" in name:
                day = self._expression(ev, args.get(0, "field_name") or NOTHING, at, _NAMES[name], named=True)
                return QuerySet(entity, self.extras, derived([day]))
            self._expression(ev, Items(args.plain), at, _NAMES[name], named=True)
        elif name in ("annotate", "alias", "aggregate", "values", "values_list"):
            return self._select(ev, name, args)
        elif name in ("bulk_update", "raw"):
            self._expression(ev, args.get(1, "fields") or NOTHING, at, "named", named=name != "raw")
            if name == "raw":
                sql_strings.run(ev, args.first, args.get(1, "params"), at)
                return QuerySet(entity, {ANY: NOTHING})
        elif name == "extra":
            for one in flat(args.values):
                for sql in (slot.value for slot in one.state(ev).slots.values()) if isinstance(one, Shape) else [one]:
                    read_names(ev, entity.store, sql, at, "filter")
        elif name == "in_bulk":
            return Shape(ev, at, State({"<key>": Slot(self.each(ev, at), at)}))
        elif name == "prefetch_related":
            for one in flat(args.plain):
                path = made.first if isinstance(one, Outside) and (made := one.made_by("Prefetch")) else one
                if isinstance(path, Text) and path.text:
                    lookup(ev, entity, path.text, path.place(at), "join", {ANY: NOTHING})
        if name in ("create_user", "create_superuser"):
            entity.write(ev, given(args), at, strict=False)
            return Row(entity)
        if name in ("create", "update") or name.endswith("_or_create"):
            self._write(ev, args)
        if name.endswith("_or_create"):
            return Items([Row(entity), NOTHING])
        if name in _ONE or name in _NO_ROWS:
            return self.each(ev, at) if name in _ONE else NOTHING
        if name in _SAME_ROWS or name in _FILTERS or name in _NAMES:
            return self
        # A manager's own method may add any name to the rows, or give something else altogether.
        return QuerySet(entity, self.extras | {ANY: NOTHING}, self.element)

    def declared(self, ev: Evaluator, value: Value | None, at: Place) -> None:
        """Reads an expression that is part of a model, in which a bare string is a column."""
        self._expression(ev, value or NOTHING, at, "named", named=True)

    def _write(self, ev: Evaluator, args: Args) -> None:
        state = given(args)
        for key in ("defaults", "create_defaults"):
            if key in state.slots:
                state = poured(state, state_of(ev, state.slots.pop(key).value, args.at))
                state.slots.pop(key, None)
        slots = {
            key: slot._replace(value=self._expression(ev, slot.value, slot.at, "named", named=False))
            for key, slot in state.slots.items()
            if "__" not in key
        }
        # A manager of the repository's own may take other arguments.
        manager = self.entity.cls.member(ev, "objects") if self.entity.cls else None
        is_own = manager is not None and not isinstance(manager, Outside)
        self.entity.write(ev, State(slots, state.rest), args.at, strict=not is_own)

    def _select(self, ev: Evaluator, name: str, args: Args) -> Value:
        at = args.at
        picked = {}
        for one in flat(args.plain):
            place = one.place(at) if isinstance(one, Text) else at
            picked[text_of(one) or ""] = Slot(self._expression(ev, one, at, "named", named=True), place)
        extras = self.extras | ({ANY: NOTHING} if args.rest else {})
        for key, value in args.named.items():
            if key not in ("flat", "named") or name != "values_list":
                extras[key] = QuerySet(self.entity, extras)._expression(ev, value, at, "named", named=False)
                picked[key] = Slot(extras[key], args.place(key))
        if name in ("annotate", "alias"):
            element = self.element
            if isinstance(element, Shape):
                element = Shape(ev, at, poured(element.state(ev), State(picked)))
            return QuerySet(self.entity, extras, element)
        row: Value = Shape(ev, at, State(picked)) if picked else self.entity.whole(ev, at)
        if name == "values_list" and not args.flag("named"):
            values = [slot.value for slot in picked.values()]
            row = values[0] if args.flag("flat") and values else Items(values, bool(values) and not args.more)
        return row if name == "aggregate" else QuerySet(self.entity, extras, row)


class Options(Value):
    """A model's `_meta`."""

    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return text(".".join(self.entity.store.name), at) if name == "db_table" else super().attr(ev, name, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name == "get_field":
            QuerySet(self.entity, {ANY: NOTHING}).declared(ev, args.first, args.at)
        return NOTHING


@into(ON_OPERATOR)
def _combined(args: list[Value], at: Place) -> Value | None:
    """Q and F objects that an operator joins."""
    is_ours = any(
        isinstance(one, Outside) and one.name.startswith("django.db.models") and one.args for one in flat(args)
    )
    return Outside("django.db.models.combined()", Args(at, args)) if is_ours else None


ORMS["django"] = QuerySet


@into(ON_CLASS_ATTR)
def _class_attr(ev: Evaluator, model: Class, name: str, at: Place) -> Value | None:
    if not (entity := django_models.entity_of(ev, model)):
        return None
    if name in ("objects", "_default_manager", "_base_manager"):
        return QuerySet(entity)
    if name == "_meta":
        return Options(entity)
    statements = (
        (node for cls in entity.cls.classes(ev) for node in cls.body.statements.get(name, ())) if entity.cls else ()
    )
    words = (form.last_name(node.value) for node in statements if isinstance(node, form.Assign))
    return QuerySet(entity) if any(word.endswith(("Manager", "_manager", "from_queryset")) for word in words) else None


@into(ON_INSTANCE)
def manager_rows(ev: Evaluator, cls: Class) -> Value | None:
    """`self` in a queryset or manager class is the rows of the one model that uses it, or that it is named after."""
    if not cls.node.bases or not imports(ev, "django"):
        return None
    if not any(
        base.library == "django" and base.label.endswith(("QuerySet", "Manager", "from_queryset"))
        for base in cls.outside(ev)
    ):
        return None
    scope = ev.program.module(cls.scope.path).scope
    users = [node.name for node in scope.body if isinstance(node, form.Class) and _is_managed_by(node, cls.label)]
    model = scope.own(ev, users[0]) if len(users) == 1 else None
    stem = cls.label.lower().removesuffix("queryset").removesuffix("manager")
    entity = django_models.entity_of(ev, model) if isinstance(model, Class) else None
    entity = entity or (None if users else models.entity_named(ev, stem, cls.scope.path))
    return QuerySet(entity) if entity else None


def _is_managed_by(model: form.Class, manager: str) -> bool:
    calls = (
        one.value.callee for one in model.body if isinstance(one, form.Assign) and isinstance(one.value, form.Call)
    )
    return any(form.last_name(one.of if isinstance(one, form.Attr) else one) == manager for one in calls)


@calls("django", "Paginator")
def _paginator(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return args.first if isinstance(args.first, QuerySet) else None


@calls("django", "get_object_or_404 get_list_or_404 aget_object_or_404 aget_list_or_404")
def _shortcut(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    rows = args.first.attr(ev, "objects", args.at) if isinstance(args.first, Class) else args.first
    name = "get" if "object" in callee.label else "filter"
    return rows.method(ev, name, Args(args.at, args.plain[1:], args.named, args.places))


@calls("django", "get_user_model get_model")
def _model(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    name = django_setting(ev, "AUTH_USER_MODEL", args.at)
    if callee.label == "get_model":
        name = text(".".join(text_of(one) or "" for one in args.values), args.at)
    return django_models.find_model(ev, name, None, args.at.path)


@calls("django", "modelform_factory modelformset_factory inlineformset_factory")
def _form(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    model = args.get(int("inline" in callee.label), "model")
    if isinstance(model, Class) and (entity := django_models.entity_of(ev, model)):
        QuerySet(entity, {ANY: NOTHING}).declared(ev, args.get(None, "fields"), args.at)
    return None


@calls("django", "prefetch_related_objects aprefetch_related_objects")
def _prefetch(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if isinstance(row := args.first.each(ev, args.at), Row):
        QuerySet(row.entity).method(ev, "prefetch_related", Args(args.at, args.plain[1:]))
    return None


@calls("django", "model_to_dict")
def _to_dict(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    row, names = args.first, [text_of(one) for one in flat([args.get(1, "fields")])]
    if not isinstance(row, Row):
        return None
    slots = {name: Slot(row.entity.read(ev, name, args.at), args.at) for name in names if name}
    # A relation goes by its own name, and not by its key's.
    whole, links = row.entity.whole(ev, args.at).state(ev).slots, row.entity.links
    every = {name[:-3] if name.endswith("_id") and name[:-3] in links else name: slot for name, slot in whole.items()}
    return Shape(ev, args.at, State(slots or every))


@calls("django", "on_commit")
def _on_commit(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return None if isinstance(args.first, Function) and args.first.node.name else args.first.call(ev, Args(args.at))


@methods("save asave refresh_from_db arefresh_from_db")
def _save(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(receiver, Row):
        return None
    for one in flat([args.get(None, "update_fields", "fields")]):
        if isinstance(one, Text) and one.text:
            receiver.entity.read(ev, one.text, one.place(args.at))
    return NOTHING
