"""Drizzle's relations, which stand apart from its tables: by `relations`, or since version 1 `defineRelations`."""

from functools import partial

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.rows import Entity, Link
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import NOTHING, Args, Container, Native, Value
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typescript.lower_modules import RELATING, RELATIONS


class _Relation(Value):
    def __init__(self, table: Value, many: bool) -> None:
        self.link = Link(lambda _ev: _entity(table), many)


class _Relations(Value):
    def __init__(self, links: dict[tuple[Store, str], Link]) -> None:
        self.links = links


class _Builder(Container):
    """`r`, whose `r.users.id` is a column and whose `r.many.posts()` is a relation."""

    def __init__(self, schema: Value, many: bool | None = None) -> None:
        self.schema, self.many = schema, many

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if self.many is None and name in ("one", "many"):
            return _Builder(self.schema, name == "many")
        table = self.schema.attr(ev, name, at)
        return table if self.many is None else Native(lambda _ev, _args: _Relation(table, bool(self.many)))


def _entity(table: Value) -> Entity | None:
    return getattr(table, "entity", None)


def _maker(many: bool) -> Value:
    return Native(lambda _ev, args: _Relation(args.first, many))


def relate(ev: Evaluator, name: str, args: Args) -> Value:
    at, define = args.at, args.get(1) or NOTHING
    if name == "relations":
        helpers = Shape(ev, at, State({"one": Slot(_maker(False), at), "many": Slot(_maker(True), at)}))
        made = [(args.first, define.call(ev, Args(at, [helpers])))]
    else:
        each = keywords(ev, define.call(ev, Args(at, [_Builder(args.first)])))
        made = [(args.first.attr(ev, table, at), own) for table, own in each.items()]
    return _Relations(
        {
            (entity.store, key): one.link
            for table, own in made
            for key, one in keywords(ev, own).items()
            if isinstance(one, _Relation) and (entity := _entity(table))
        }
    )


def related(ev: Evaluator, name: str, table: Store, path: str) -> Link | None:
    """The relation of a table that has this name, in any file that defines some."""
    for module in ev.program.modules("defines", path.rpartition("/")[0], RELATIONS):
        links: dict[tuple[Store, str], Link] = ev.program.once(
            module.scope.memory, RELATIONS, partial(_defined, module=module), {}
        )
        if (table, name) in links:
            return links[table, name]
    return None


def _defined(ev: Evaluator, module: Module) -> dict[tuple[Store, str], Link]:
    assigns = (one for one in module.body.body if isinstance(one, form.Assign))
    names = (form.last_name(one.target) for one in assigns if form.last_name(one.value) in RELATING)
    values = (module.scope.own(ev, name) for name in names)
    return {key: link for one in values if isinstance(one, _Relations) for key, link in one.links.items()}
