"""Zod. A schema says which keys a producer sends, and parsing reads each key that it requires."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from downwind.model import types
from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.conditions import TYPE_KEYS
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.sends import expect
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    either,
    flat,
    options,
    text,
    text_of,
    texts_of,
)
from downwind.sources.code.libraries.hooks import ANY
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Kind
from downwind.sources.code.typed.messages import holding
from downwind.sources.code.typescript.hooks import NUMBER, calls, library

library("zod", r"zod(?:/|$)|@hono/zod-openapi|nestjs-zod")
_TYPES = {
    **dict.fromkeys("string enum email uuid url datetime date time cuid cuid2 ulid guid".split(), types.TEXT),
    "number": NUMBER, "int": types.BIGINT, "int32": types.INTEGER, "boolean": types.BOOLEAN,
}  # fmt: skip
_TAKES = {"text": "text", "decimal": "integer float", "integer": "integer", "boolean": "boolean"}


@dataclass(frozen=True, eq=False)
class Schema(Kind):
    type: types.Type = types.UNKNOWN
    keys: dict[str, Slot] | None = None
    element: Schema | None = None
    choices: tuple[Schema, ...] = ()
    literal: Value | None = None
    #: The key may be absent, and is then filled in if it has a default.
    lenient: bool = False
    defaulted: bool = False
    loose: bool = False
    #: It takes any kind of value, and makes it its own.
    coerces: bool = False
    then: tuple[Value, ...] = field(default=())

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name == "shape":
            return Shape(ev, at, State(dict(self.keys or {}), (NOTHING,) * (self.keys is None)))
        return self.element or NOTHING if name == "element" else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        first, at, keys = args.first, args.at, self.keys or {}
        if name.removesuffix("Async") in ("parse", "safeParse", "spa", "decode", "encode"):
            made = self.parsed(ev, first, at, 0) if ev.deep else Unknown((), first.given and DERIVED)
            return holding(ev, at, data=made, success=NOTHING, error=NOTHING) if name[0] == "s" else made
        if name in ("extend", "safeExtend", "merge", "and"):
            more = first if isinstance(first, Schema) else _object(ev, first, at)
            return replace(self, keys=keys | (more.keys or {}), loose=self.loose or more.loose or more.keys is None)
        if name in ("pick", "omit", "partial", "required"):
            named = state_of(ev, first, at).slots if args.plain else keys
            if name in ("pick", "omit"):
                return replace(
                    self, keys={key: slot for key, slot in keys.items() if (key in named) == (name == "pick")}
                )
            changed = {
                key: keys[key]._replace(value=replace(_schema(keys[key].value), lenient=name == "partial"))
                for key in named
                if key in keys
            }
            return replace(self, keys=keys | changed)
        if name in ("optional", "nullish", "default", "prefault", "catch"):
            return replace(
                self,
                lenient=True,
                defaulted=name not in ("optional", "nullish"),
                coerces=self.coerces or name == "catch",
            )
        if name in ("passthrough", "catchall", "loose", "strip", "strict"):
            return replace(self, loose=name not in ("strip", "strict"))
        if name in ("transform", "pipe"):
            return replace(self, then=(*self.then, first))
        if name == "array":
            return Schema(types.array_of(self.type), element=self)
        if name == "or":
            return Schema(choices=(self, _schema(first)))
        return replace(self, type=types.BIGINT) if name == "int" else self

    def example(self, ev: Evaluator, like: Value) -> Value:
        return self.parsed(ev, like, ev.here, 0) if ev.deep else like

    def parsed(self, ev: Evaluator, data: Value, at: Place, depth: int) -> Value:
        ev.steps += 1
        if not caps.TYPE_NESTING.allows(depth) or ev.steps > ev.limit:
            return data
        if self.choices:
            value = self._chosen(ev, data, at, depth)
        elif self.keys is not None:
            value = either([self._keyed(ev, one, at, depth) for one in options(data)] or [data])
        elif self.element:
            elements = caps.ITEMS.cut(data.items) if isinstance(data, Items) else [data.each(ev, at)]
            value = Items([self.element.parsed(ev, one, at, depth + 1) for one in elements], False, ev)
        elif self.literal and not data.origins:
            value = self.literal
        elif self.type.known and not isinstance(data, Text) and data is not NONE:
            value = Unknown(data.origins, min(data.given, DERIVED), data.label, data.form, self.type)
        else:
            value = data
        for step in self.then:
            value = (
                step.parsed(ev, value, at, depth + 1)
                if isinstance(step, Schema)
                else step.call(ev, Args(at, [value, NOTHING]))
            )
        return value

    def _chosen(self, ev: Evaluator, data: Value, at: Place, depth: int) -> Value:
        """A member of a union is only read from the events that it is for."""
        found, outer = [], ev.events
        stated = state_of(ev, data, at).slots if any(isinstance(one, Shape) for one in options(data)) else {}
        for choice in caps.OPTIONS.cut(self.choices):
            tags = {key: text_of(_schema(slot.value).literal) for key, slot in (choice.keys or {}).items()}
            if any(
                tag and key in stated and texts_of(stated[key].value) not in ([], [tag]) for key, tag in tags.items()
            ):
                continue
            ev.events = next(((tag,) for key in TYPE_KEYS if (tag := tags.get(key))), outer)
            found.append(choice.parsed(ev, data, at, depth + 1))
        ev.events = outer
        return either(found or [data])

    def _keyed(self, ev: Evaluator, data: Value, at: Place, depth: int) -> Value:
        state, slots, unread = state_of(ev, data, at), {}, {}
        for key, (value, place, _) in (self.keys or {}).items():
            inner, own = _schema(value), state.slots.get(key)
            marks = len(ev.effects.reads)
            found = [own.value] if own else []
            effect: Effect = (
                "null" if inner.lenient or not (inner.type.known or inner.keys or inner.choices) else "fails"
            )
            unseen = [one.index(ev, text(key, place), place, effect) for one in state.rest if not (own and own.sure)]
            for origin in (origin for one in unseen for origin in one.origins if origin.copies and not inner.coerces):
                takes = "json" if inner.keys else "array" if inner.element else _TAKES.get(inner.type.kind, "")
                expect(ev, origin, str(inner.type) if inner.type.known else "an object", takes)
            if found or unseen or inner.defaulted or not inner.lenient:
                made = inner.parsed(ev, either([*found, *unseen] or [Unknown(label=key)]), place, depth + 1)
                slots[key] = Slot(made, place, inner.defaulted or not inner.lenient or bool(own and own.sure))
            if effect == "null" and unseen:  # a key that may be absent is only read if it is used
                del ev.effects.reads[marks:]
                unread[key] = inner
        slots = state.slots | slots if self.loose else slots
        made = Parsed(ev, data.at if isinstance(data, Shape) else at, State(slots, state.rest * self.loose))
        made.unread, made.data, made.given = unread, state.rest, data.given
        return made


class Parsed(Shape):
    unread: dict[str, Schema]
    data: tuple[Value, ...]

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        slot = self.state(ev).slots.get(name)
        if name in self.unread and slot is self.first.slots.get(name):
            found = either([one.index(ev, text(name, at), at, "null") for one in self.data])
            return self.unread[name].parsed(ev, found, at, 1)
        return super().attr(ev, name, at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self.attr(ev, name, at) if (name := text_of(key)) else super().index(ev, key, at, effect)


def _schema(value: Value) -> Schema:
    return next((one for one in options(value) if isinstance(one, Schema)), Schema(lenient=True))


def _object(ev: Evaluator, keys: Value, at: Place) -> Schema:
    state = state_of(ev, keys, at)
    return Schema(keys=dict(state.slots), loose=bool(state.rest))


@calls("zod", ANY)
def _make(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    name, first = callee.label, args.first
    if name in ("object", "strictObject", "looseObject"):
        made = _object(ev, first, args.at)
        return replace(made, loose=made.loose or name == "looseObject")
    if name in ("union", "discriminatedUnion"):
        return Schema(choices=tuple(map(_schema, flat(args.plain[name != "union" :][:1]))))
    if name in ("array", "optional", "nullable", "nullish", "intersection"):
        return _schema(first).method(ev, "and" if name == "intersection" else name, Args(args.at, args.plain[1:]))
    if name == "literal":
        return Schema(types.TEXT if isinstance(first, Text) else types.UNKNOWN, literal=first)
    if name == "preprocess":
        return Schema(then=tuple(args.plain), coerces=True)
    if name == "lazy" and is_callable(first) and len(ev.stack) < 4:
        return _schema(first.call(ev, Args(args.at)))
    if name == "createZodDto":
        return first
    is_date = name == "date" and ".iso." not in callee.name
    kind = types.TIMESTAMPTZ if is_date else types.JSON if name == "record" else _TYPES.get(name, types.UNKNOWN)
    if name == "enum" and isinstance(first, Items) and first.exact:
        kind = types.Type("text", "text", labels=tuple(texts_of(either(first.items))))
    return Schema(kind, coerces=".coerce." in callee.name)
