"""Notes what each use of a few names is asked of, while code is evaluated in search of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from downwind.model import query as q
from downwind.model.place import Place
from downwind.model.walk import walk
from downwind.sources.code import form
from downwind.sources.code.effects import Origin, Parts
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    Alias,
    Args,
    Container,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    flat,
    options,
)
from downwind.sources.code.words import bare, unwrapped

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator
    from downwind.sources.code.evaluation.rows import Entity

# These hand back the application's own objects. What any other library makes is of that library's types.
CARRIERS = frozenset(
    "builtins itertools functools collections operator random copy pickle heapq queue asyncio concurrent typing "
    "cachetools funcy toolz more_itertools celery django rest_framework sqlalchemy sqlmodel flask flask_sqlalchemy "
    "flask_login js npm drizzle prisma typeorm gorm".split()
)
LOOKUPS = frozenset({"get", "pop", "setdefault", "getOrDefault", "put"})
REFLECTS = frozenset({"getattr", "setattr", "hasattr"})


class Holder(Struct, frozen=True, array_like=True, gc=False):
    """What a name is asked of. A `given` one is a parameter, which the function's callers may settle."""

    kind: Literal["row", "object", "message", "other", "library", "given", "unknown"]
    #: The tables that it is a row of, by their last names, or its topic's id and its path in the message.
    source: Parts = ()
    #: Its class and those above that, each as `path:Name`.
    classes: tuple[str, ...] = ()
    #: It has the name as things stand.
    has: bool = False


class Sighting(Struct, frozen=True, array_like=True, gc=False):
    at: Place
    name: str
    #: How the holder is spelt before the dot. Empty where the name is a keyword, a key or a string.
    receiver: str
    holder: Holder


class Watch:
    def __init__(self, ev: Evaluator, names: frozenset[str], paths: frozenset[str]) -> None:
        self.ev, self.names, self.paths = ev, names, paths
        self.seen: set[Sighting] = set()

    def asked(self, value: Value, name: str, at: Place, receiver: str = "") -> None:
        if name in self.names:
            self.seen.update(Sighting(at, name, receiver, one) for one in self._holders(value, name))

    def column(self, entity: Entity, name: str, at: Place) -> None:
        if name in self.names:
            self.seen.add(Sighting(at, name, "", self._row(entity, name)))

    def keyed(self, value: Value, key: Value) -> None:
        for one in options(key):
            if isinstance(one, Text) and one.text:
                self._has_as_key(value, one.text, one.place(self.ev.here))

    def _has_as_key(self, value: Value, name: str, at: Place) -> None:
        """What is only named like a model, and is given a key, may as well be a form's data."""
        for one in options(value) or (value,) if name in self.names else ():
            is_guess = getattr(self.ev.language.stands_for(self.ev, one), "guessed", False)
            self.asked(Unknown() if is_guess else one, name, at)

    def called(self, callee: form.Expr, subject: Value, args: Args, result: Value) -> None:
        is_method = isinstance(callee, form.Attr)
        if isinstance(callee, form.Attr):
            self.asked(subject, callee.name, args.at.on(callee.line), form.spelt(callee.of))
        if is_method and form.last_name(callee) in LOOKUPS and args.plain:
            self.keyed(subject, args.first)
        elif subject.label in REFLECTS and args.plain[1:]:
            self.keyed(args.first, args.plain[1])
        for one in flat(args.plain) if result.names_columns else ():
            if isinstance(one, Text) and one.text in self.names:
                self.seen.add(Sighting(one.place(args.at), one.text or "", "", Holder("other")))
        made = getattr(result, "cls", None)
        if isinstance(subject, Alias) or (made and form.last_name(callee) in (made.label, "cls")):
            for name in args.named:
                self.asked(result, name, args.place(name))

    def passed(self, function: Function, args: Args) -> None:
        params = function.node.params[function.bound is not None :]
        for param, value in zip(params, args.plain, strict=False):
            self.declared(value, param.type, function.scope)
        for param in params:
            if param.name in args.named and param.name in self.names:
                self.seen.add(Sighting(args.place(param.name), param.name, "", Holder("other")))

    def declared(self, value: Value, kind: form.Expr | None, scope: Scope) -> Value:
        """The keys of a literal are asked of the type that it is said to have, and so are those that it gets later."""
        if kind is None or not (type(value) is Shape or self._has_key(value, ())):
            return value
        typed = self.ev.language.typed(self.ev, kind, scope, Unknown())
        self.taken_as(value, typed)
        return typed if type(value) is Shape and hasattr(typed, "cls") else value

    def taken_as(self, value: Value, typed: Value, outer: tuple[Value, ...] = ()) -> None:
        for literal in (one for one in flat([value]) if type(one) is Shape and one not in outer):
            for name, slot in literal.state(self.ev).slots.items():
                for one in flat([typed]):
                    self._has_as_key(one, name, slot.at)
                    if self._has_key(slot.value, (*outer, literal)):
                        self.taken_as(slot.value, one.attr(self.ev, name, slot.at), (*outer, literal))

    def _has_key(self, value: Value, outer: tuple[Value, ...]) -> bool:
        return any(
            name in self.names or self._has_key(slot.value, (*outer, one))
            for one in flat([value])
            if type(one) is Shape and one not in outer
            for name, slot in one.state(self.ev).slots.items()
        )

    def _holders(self, value: Value, name: str, outer: tuple[Value, ...] = ()) -> Iterator[Holder]:
        for one in options(value) or (Unknown(),):
            one = self.ev.language.stands_for(self.ev, getattr(one, "record", one))  # a builder has its record
            cls = one if isinstance(one, Class) else getattr(one, "cls", None)
            if entity := getattr(one, "entity", None):
                yield Holder("other") if name in getattr(one, "extras", ()) else self._row(entity, name)
            elif isinstance(cls, Class):
                yield self._object(one, cls, name)
            elif isinstance(one, Shape):
                yield from self._keyed(one, name, outer) if one not in outer else ()
            elif isinstance(one, Items) and one.items and not one.exact and one not in outer:
                # A query, an Optional or a promise is often taken for a list of its result.
                inner = self._holders(one.each(self.ev, self.ev.here), name, (*outer, one))
                yield from (holder if holder.kind == "row" else Holder("unknown") for holder in inner)
            elif isinstance(one, Outside):
                yield self._library(one)
            elif isinstance(one, Unknown):
                yield from self._unknown(one, name)
            else:
                is_plain = isinstance(one, Container | Function) or type(one).__module__ == Value.__module__
                yield Holder("other" if is_plain else "unknown")

    def _row(self, entity: Entity, name: str) -> Holder:
        stores = (entity.store, *(store for store, _ in entity.columns.values()))
        tables = tuple(dict.fromkeys(store.name[-1] for store in stores if store))
        is_member = entity.has_member(self.ev, name) if entity.store.reflected else self._declares(entity.cls, name)
        has = is_member or _is_among(name, [*entity.columns, *entity.links])
        return Holder("row", tables, entity.cls.ids(self.ev) if entity.cls else (), has)

    def _object(self, value: Value, cls: Class, name: str) -> Holder:
        for source in value.sources(self.ev) if hasattr(value, "sources") else ():
            if entity := getattr(source.data, "entity", None):
                return self._row(entity, name)
        is_set = isinstance(value, Shape) and name in value.state(self.ev).slots
        has = self._declares(cls, name) or (is_set and self.ev.language.constructor == "__init__")
        return Holder("object", (), cls.ids(self.ev), has)

    def _declares(self, cls: Class | None, name: str) -> bool:
        classes = cls.classes(self.ev) if cls else []
        members = [
            word
            for one in classes
            for word, nodes in one.body.statements.items()
            if classes[0].node.kind == "interface" or not all(form.is_promise(one.node, node) for node in nodes)
        ]
        if not self.ev.language.declares_results:  # a language that declares those declares its fields too
            members += [word for one in classes for node in one.node.body if _makes(node) for word in node.sets]  # type: ignore[union-attr]
        return _is_among(name, members)

    def _keyed(self, shape: Shape, name: str, outer: tuple[Value, ...]) -> Iterator[Holder]:
        state = shape.state(self.ev)
        if name in state.slots:
            yield Holder("other")
            return
        for one in state.rest:
            yield from self._holders(one, name, (*outer, shape))
        # An object whose keys hold the columns of their names is a copy of a row.
        copied = [
            origin
            for key, slot in state.slots.items()
            for origin in slot.value.origins
            if origin.copies and origin.store.kind == "table" and bare(key) == bare("".join(origin.path))
        ]
        if copied and not shape.given and any(not one.named for one in copied):
            yield Holder("row", tuple(dict.fromkeys(one.store.name[-1] for one in copied)))
        elif not state.rest:
            yield Holder("unknown")

    def _library(self, value: Outside) -> Holder:
        if value.base is None or (value.args is None and value.label[:1].isupper()):
            return Holder("other")
        if not self.ev.language.declares_results and (value.library in CARRIERS or value.given):
            return Holder("unknown")
        return Holder("library")

    def _unknown(self, value: Unknown, name: str) -> Iterator[Holder]:
        copies = [origin for origin in value.origins if origin.copies]
        yield from (self._fetched(origin, name) for origin in copies)
        if not copies:
            yield Holder(
                "other" if value.type.known and value.type.kind != "json" else "given" if value.given else "unknown"
            )

    def _fetched(self, origin: Origin, name: str) -> Holder:
        store = origin.store
        if store.kind in ("topic", "file"):
            return Holder("message", (store.name[0], *origin.path))
        if origin.path:  # where a model declares no columns, this may be an association that a library adds
            return Holder("unknown" if store.reflected else "other")
        if store.kind == "table":
            return Holder("row", store.name[-1:])
        nodes = [node for sql in self.ev.effects.sql if sql.key == store.name[0] for node in walk(sql.statements)]
        given = (node.alias or q.natural_name(node.value) for node in nodes if isinstance(node, q.Item))
        tables = tuple(node.parts[-1] for node in nodes if isinstance(node, q.Table))
        return Holder("row", tables, (), name.lower() in map(str.lower, given))


def _makes(node: form.Statement) -> bool:
    return isinstance(node, form.Function) and node.name in ("__init__", "constructor")


def _is_among(name: str, members: list[str]) -> bool:
    """An accessor that is generated goes by its field."""
    field = unwrapped(name)
    return name in members or (field != name and any(bare(unwrapped(one)) == bare(field) for one in members))
