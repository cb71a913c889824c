"""The columns and attributes that a SQLAlchemy model names in strings, which are looked up as it is first used."""

import re
from collections.abc import Iterable

from downwind.sources.code import form
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import Outside, Text, Value, flat
from downwind.sources.code.libraries.fragments import read_names
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.python import models
from downwind.sources.code.python.frameworks.sqlalchemy.columns import column_call
from downwind.sources.code.python.frameworks.sqlalchemy.models import entity_of
from downwind.sources.code.python.hooks import HOOKS

_ATTRIBUTE = re.compile(r"\b([A-Z]\w*)\.(\w+)")
_EXPRESSIONS = ("order_by", "primaryjoin", "secondaryjoin", "foreign_keys", "remote_side")


def read_listed(ev: Evaluator, entity: Entity, names: Iterable[Value | None]) -> None:
    for one in flat(names):
        if isinstance(one, Text) and one.text:
            entity.read(ev, one.text, one.place(ev.here))


@into(HOOKS.on_class)
def _declared(ev: Evaluator, cls: Class) -> None:
    entity = entity_of(ev, cls) if cls.node.bases or cls.node.decorators else None
    if entity is None:
        return
    for name, _ in cls.declarations():
        value = cls.body.own(ev, name)
        for one in flat([value, *(call.plain if (call := column_call(value)) else ())]):
            if isinstance(one, Outside):
                _read_call(ev, cls, entity, one)
    for mark in (one for node in cls.node.body if isinstance(node, form.Function) for one in node.decorators):
        if isinstance(mark, form.Call) and form.last_name(mark) == "validates":
            read_listed(ev, entity, ev.arguments(mark, cls.body).plain)


def _read_call(ev: Evaluator, cls: Class, entity: Entity, call: Outside) -> None:
    args, kind = call.args, call.label
    if args is None:
        return
    if kind in ("Index", "UniqueConstraint", "PrimaryKeyConstraint", "ForeignKeyConstraint", "Computed"):
        for one in flat(args.plain[kind == "Index" : 1 if kind in ("ForeignKeyConstraint", "Computed") else None]):
            read_names(ev, entity.store, one, args.at, "named")
    elif kind == "ForeignKey" and "." in (target := args.text(0, "column") or ""):
        *table, column = target.split(".")
        ev.read(Origin(Store("table", tuple(table), entity.store.home), (column,), args.at), "named", "perhaps")
    elif kind == "synonym":
        read_listed(ev, entity, args.plain[:1])
    elif kind == "association_proxy":
        read_listed(ev, entity, args.plain[:1])
        if (link := entity.links.get(args.text(0) or "")) and (other := link.target(ev)):
            read_listed(ev, other, args.plain[1:2])
    elif kind.lower() == "relationship":
        for one in flat(args.named.get(option) for option in _EXPRESSIONS):
            for model, name in _ATTRIBUTE.findall(one.spelt()) if isinstance(one, Text) else ():
                seen = cls.scope.find(ev, model)
                owner = entity_of(ev, seen) if isinstance(seen, Class) else models.entity_named(ev, model, args.at.path)
                if isinstance(one, Text) and owner:
                    owner.read(ev, name, one.place(args.at))
