"""What the body of a model says about columns: validations, callbacks, keys of associations and the like."""

from downwind.sources.code import form
from downwind.sources.code.dynamic.tables import Table, tables_of
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Container, Value, either, flat, text
from downwind.sources.code.ruby.frameworks import views
from downwind.sources.code.ruby.frameworks.models import enums_in
from downwind.sources.code.ruby.frameworks.records import Model, Relation, rows_of
from downwind.sources.code.ruby.lower_classes import LINKS
from downwind.sources.code.words import plural, snake

#: These take the names of attributes: any number of them, or one.
_MANY = ("encrypts", "normalizes", "attr_readonly", "monetize", "safe_attributes", "attr_accessible", "attr_protected")
_ONE = ("serialize", "store", "attribute", "friendly_id", "has_secure_token", "generates_token_for")
#: These options name attributes or methods of the row, in any macro.
_OPTIONS = ("if", "unless", "scope", "column", "against", "slug_column")
_SETTINGS = ("primary_key=", "inheritance_column=", "locking_column=", "implicit_order_column=")


def run_body(ev: Evaluator, cls: Class) -> None:
    """A concern's body is run for each model that includes it."""
    body = [node for node in cls.node.body if not isinstance(node, form.Function | form.Assign)]
    start = ev.at(cls.scope, cls.node.line)
    ev.span = start, start.on(1 << 30)
    for subject in [table.cls for table in tables_of(ev, cls) if table.cls] or [cls] if body else ():
        ev.run(body, Scope(cls.scope.path, cls.scope, {"this": subject}))


def class_method(ev: Evaluator, cls: Class, name: str, args: Args) -> Value | None:
    """A call on a model's class is a macro, or starts a query."""
    if ev.declaring or not (tables := tables_of(ev, cls)):
        return views.serializer_macro(ev, cls, name, args)
    if ev.migrating and name != "table_name":
        return NOTHING
    is_body = all(node.escapes for node in ev.stack) and ev.span[1].line >= 1 << 30 and ev.span[0].path == args.at.path
    found = []
    for table in tables:
        if is_body and ev.scope.find(ev, "this") is cls and name not in Relation.words:
            found.append(_macro(ev, table, name, args))
        else:
            query = Relation(table).started(ev, args.at) if name in Relation.words else Relation(table)
            found.append(query.method(ev, name, args))
    return either(found)


def _macro(ev: Evaluator, table: Table, name: str, args: Args) -> Value:
    row, at = Model(table), args.at
    subject: Value = Relation(table) if name == "default_scope" else row
    if name in LINKS:
        subject = _association(ev, table, name, args)
    elif name == "enum":
        row.some(ev, [args.first if args.plain else text(one, args.place(one)) for one in enums_in(args)], at)
    elif name == "alias_attribute":
        row.some(ev, args.plain[1:], at)
    elif name in _ONE or name in _SETTINGS:
        row.some(ev, args.plain[:1], at)
    elif name in _MANY or (name.startswith("validates") and name != "validates_with"):
        row.called(ev, args.plain, at)
    elif name == "ignored_columns=" and ev.watch:  # the list may outlive the columns
        for word in flat([args.first, *args.first.behind]):
            ev.watch.keyed(Container(), word)
    elif name == "has_secure_password":
        table.column(ev, f"{args.text(0) or 'password'}_digest", at)
    elif name in ("class_eval", "module_eval") and args.plain:
        ev.blind(at, f"the code that this makes for `{table.name}` is only known at run time", "dynamic", [table.name])
    elif name in ("table_name", "arel_table") or name in table.statics:
        return Relation(table).method(ev, name, args)
    stated = dict(args.named)
    for inner in (one for one in args.named.values() if isinstance(one, Shape)):
        stated |= {f"{key} ": slot.value for key, slot in inner.state(ev).slots.items()}
    row.called(ev, [one for key, one in stated.items() if key.strip() in _OPTIONS], at)
    for act in (one for one in flat([*args.plain, *stated.values()]) if isinstance(one, Function)):
        is_handed = name not in (*LINKS, "normalizes", "define_method", "with_options")
        (act if name == "with_options" else views.rebound(act, subject)).call(ev, Args(at, [row] * is_handed))
    return NOTHING


def _association(ev: Evaluator, table: Table, macro: str, args: Args) -> Value:
    """Reads its keys, and gives the rows that its scope is run on."""
    name, at = args.text(0) or "", args.at
    rows = rows_of(ev, table, name)
    target = rows.table if isinstance(rows, Model | Relation) else None
    assert table.cls
    holder, keyed, stem = table, target, name
    if macro != "belongs_to":
        holder, keyed, stem = target, table, args.text(None, "as") or snake(table.cls.label)  # type: ignore[assignment]
    if holder and "through" not in args.named and macro != "has_and_belongs_to_many":
        Relation(holder).read(ev, args.named.get("foreign_key") or text(f"{stem}_id", at), at, "join")
        if args.flag("polymorphic") or "as" in args.named:
            Relation(holder).read(ev, args.named.get("foreign_type") or text(f"{stem}_type", at), at, "join")
    if keyed:
        Relation(keyed).read(ev, args.named.get("primary_key", NOTHING), at, "join")
    if target and (counter := args.named.get("counter_cache")):
        default = text(f"{plural(snake(table.cls.label))}_count", args.place("counter_cache"))
        Model(target if macro == "belongs_to" else table).some(
            ev, [default if args.flag("counter_cache") else counter], at
        )
    return Relation(target) if target else NOTHING
