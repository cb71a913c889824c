"""Finds EF Core's contexts and their snapshots, and the entity that a class is in one of them."""

from downwind.sources.code import form
from downwind.sources.code.csharp import modules
from downwind.sources.code.csharp.frameworks.ef_builders import ModelBuilder
from downwind.sources.code.csharp.frameworks.ef_model import Schema
from downwind.sources.code.csharp.hooks import HOOKS, library, methods
from downwind.sources.code.csharp.lower_classes import CONTEXT, SNAPSHOT
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.machine import BUDGET, Exhausted
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import Alias, Args, Value, flat
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.generics import bound_in
from downwind.sources.code.typed.hints import language, read_hint
from downwind.sources.code.typed.records import Record, marks, members, record_of

library("efcore", r"Microsoft\.EntityFrameworkCore|DbSet$|DbContext$")
library("postgres", r"Npgsql", dialect="postgres")
library("tsql", r"SqlServer$|(?:Microsoft|System)\.Data\.SqlClient", dialect="tsql")
library("sqlite", r"Sqlite$|Microsoft\.Data\.Sqlite|System\.Data\.SQLite", dialect="sqlite")
library("mysql", r"MySql", dialect="mysql")


def _built(ev: Evaluator, cls: Class, method: str) -> ModelBuilder:
    builder, found = ModelBuilder(), cls.member(ev, method)
    ev.limit = ev.steps + 10 * BUDGET
    try:
        if isinstance(found, Function):
            found.on(record_of(ev, cls, vague=True), cls).call(ev, Args(ev.here, [builder]))
    except Exhausted:
        builder.hidden = ev.here
    return builder


def _context_of(ev: Evaluator, snapshot: Class) -> Class | None:
    stated = marks(ev, snapshot.node.decorators, snapshot.scope, "DbContext")
    kind = stated.first if stated else None
    return read_hint(ev, kind.node, kind.scope).cls if isinstance(kind, Alias) else None


def _schema(ev: Evaluator, context: Class, snapshot: Class | None) -> Schema:
    ev.declaring = ev.migrating = True
    ev.here = ev.at(context.scope, context.node.line)
    sets: dict[Class, str] = {}
    bound = bound_in(ev, record_of(ev, context))
    for owner in context.classes(ev):
        for node in owner.node.body:
            kind = node.returns if isinstance(node, form.Function) and node.getter else getattr(node, "type", None)
            kind = kind.args[0] if isinstance(kind, form.Op) else kind
            if form.last_name(kind) == "DbSet" and (cls := read_hint(ev, kind, owner.scope, bound).cls):
                sets.setdefault(cls, node.name if isinstance(node, form.Function) else form.last_name(node.target))  # type: ignore[union-attr]
        for mark in (one for one in owner.node.decorators if isinstance(one, form.Op)):  # ASP.NET Identity's own sets
            base = read_hint(ev, mark.args[0], owner.scope, bound)
            sets |= {one.cls: "" for one in base.args if "Identity" in base.name and one.cls and one.cls not in sets}
    past = _built(ev, snapshot, "BuildModel") if snapshot else None
    return Schema(ev, (snapshot or context).scope.path, sets, _built(ev, context, "OnModelCreating"), past)


def _schemas(ev: Evaluator) -> dict[Class, Schema]:
    """By the class that declares its tables: a snapshot, as it lies with the migrations, or else the context."""

    def compute(fresh: Evaluator) -> dict[Class, Schema]:
        def classes(word: str) -> list[Class]:
            return [
                cls for path in fresh.program.ask("all", word).splitlines() for cls in modules.classes_in(fresh, path)
            ]

        pairs = {one: context for one in classes(SNAPSHOT) if (context := _context_of(fresh, one))}
        own = [one for one in classes(CONTEXT) if any(base.label.endswith("DbContext") for base in one.outside(fresh))]
        above = {base for one in (*pairs.values(), *own) for base in one.classes(fresh)[1:]}
        pairs |= {one: one for one in own if one not in above and one not in pairs.values() and not one.node.generics}
        return {home: _schema(fresh, context, home if home is not context else None) for home, context in pairs.items()}

    return ev.program.once(ev.program.memory, "contexts", compute, {})


@into(HOOKS.on_entity)
def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    """A file that only uses classes without properties is spared the dependence on every entity."""

    def has_properties(fresh: Evaluator) -> bool:
        return any(one.marks(fresh, "Getter") for one in members(fresh, cls).values())

    if cls.node.kind not in ("", "record") or not cls.once(ev, "properties", has_properties, False):
        return None
    return next((one.entities[cls] for one in _schemas(ev).values() if cls in one.entities), None)


@into(HOOKS.on_class)
def _declare(ev: Evaluator, cls: Class) -> None:
    if cls.node.bases and (schema := _schemas(ev).get(cls)):
        schema.declare(ev)


@into(HOOKS.on_migration)
def _snapshot(ev: Evaluator, module: Module) -> bool:
    """It names columns as the last migration left them, so it is no reader."""
    if module.path not in ev.program.ask("all", SNAPSHOT).splitlines():
        return False
    for cls in modules.classes_in(ev, module.path):
        _declare(ev, cls)
    return True


@methods("Add AddAsync AddRange AddRangeAsync Update UpdateRange")
def _save(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A set is a list like any other, so this counts an entity that is added to a list."""
    for one in (one for one in flat(args.plain[:1]) if isinstance(one, Record) and (one.live or not one.vague)):
        if entity := language(ev).entity(ev, one.cls):
            tables.save(ev, entity, one, args.at)
    return None


@methods("Property")
def _property(ev: Evaluator, receiver: Value, method: str, args: Args) -> Value | None:
    """`EF.Property<int>(row, "Name")` reads a property by its name."""
    return args.first.attr(ev, name, args.at) if isinstance(args.first, Record) and (name := args.text(1)) else None
