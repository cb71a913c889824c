"""What a declared type tells about a value.

In the form, a type is a name, `Index(name, Items(arguments))`, or one of the operators `list`, `map`, `maybe`,
`union`, `all`, `member` and `results`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, cast

from msgspec import Struct
from msgspec.structs import replace

from downwind.model import types
from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.effects import Effects
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.shapes import Shape, State, poured, state_of
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NOTHING,
    Alias,
    Args,
    Items,
    Outside,
    Unknown,
    Value,
    either,
    options,
    retyped,
    text_of,
)
from downwind.sources.code.typed import enums

if TYPE_CHECKING:
    from downwind.sources.code.typed.language import Typed


class Hint(Struct, frozen=True):
    """A list's element, a map's value and the members of a union or intersection are its `args`."""

    #: "list", "map", "union", "all", or empty for a type that has a name.
    how: str = ""
    name: str = ""
    core: Value | None = None
    args: tuple[Hint, ...] = ()
    type: types.Type = types.UNKNOWN
    optional: bool = False
    literal: Value | None = None

    @property
    def element(self) -> Hint:
        return self.args[-1].element if self.how == "list" and self.args else self

    @property
    def cls(self) -> Class | None:
        """The class that it is, or that its elements are."""
        core = self.element.core
        return core if isinstance(core, Class) else None


ANYTHING = Hint()


class Kind(Value):
    """A value that serves as a type, such as a Zod schema."""

    def example(self, ev: Evaluator, like: Value) -> Value:
        raise NotImplementedError


class Part(Kind):
    """The type of one member of another type, or with no name, of its elements."""

    def __init__(self, whole: Hint, name: str | None) -> None:
        self.whole, self.name = whole, name

    def example(self, ev: Evaluator, like: Value) -> Value:
        # A type names no column, so what is read to work it out does not count.
        outer, ev.effects = ev.effects, Effects()
        try:
            whole = example(ev, self.whole, like)
            found = whole.attr(ev, self.name, ev.here) if self.name else whole.each(ev, ev.here)
        finally:
            ev.effects = outer
        return like if type(found) is Unknown else found


class Lookup(Unknown):
    """A map of which only the type of its values is known."""

    def __init__(self, of: Hint, like: Value) -> None:
        super().__init__((), like.given, like.label, kind=types.JSON)
        self.of = of

    def each(self, ev: Evaluator, at: Place) -> Value:
        return example(ev, self.of, Unknown((), self.given and DERIVED))

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self.each(ev, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("get", "getOrDefault", "remove", "computeIfAbsent"):
            return self.each(ev, args.at)
        return Items([self.each(ev, args.at)], False, ev) if name == "values" else super().method(ev, name, args)


def language(ev: Evaluator) -> Typed:
    return cast("Typed", ev.language)


def read_hint(
    ev: Evaluator, node: form.Expr | None, scope: Scope, bound: Mapping[str, Hint] = {}, depth: int = 0
) -> Hint:
    """`bound` has the arguments of the generic type that it stands in."""
    if node is None or not caps.TYPE_NESTING.allows(depth):
        return ANYTHING
    own = language(ev)
    if isinstance(node, form.Text):
        return Hint(type=types.TEXT, literal=ev.value(node, scope))
    if isinstance(node, form.Op) and node.op == "member":
        whole, key = (read_hint(ev, one, scope, bound, depth + 1) for one in node.args)
        return Hint(core=Part(whole, text_of(key.literal)))
    if isinstance(node, form.Op):
        return _composed(node.op, tuple(read_hint(ev, one, scope, bound, depth + 1) for one in node.args))
    args: tuple[Hint, ...] = ()
    if isinstance(node, form.Index) and isinstance(node.key, form.Items):
        args = tuple(read_hint(ev, one, scope, bound, depth + 1) for one in node.key.items)
        node = node.of
    name = node.name if isinstance(node, form.Name | form.Attr | form.Class) else ""
    if isinstance(node, form.Name):
        if name in bound:
            return bound[name]
        if name in own.primitives:
            return Hint(name=name, type=own.primitives[name])
    if isinstance(node, form.Class):
        return Hint(core=Class(node, scope)) if ev.deep else ANYTHING
    value = next(iter(options(ev.value(node, scope))), NOTHING)
    if isinstance(value, Alias):
        is_generic = isinstance(value.node, form.Op) and value.node.op == "generic"
        stated, *params = value.node.args if isinstance(value.node, form.Op) and is_generic else (value.node,)
        given = {one.text: arg for one, arg in zip(params, args, strict=False) if isinstance(one, form.Text)}
        meant = read_hint(ev, stated, value.scope, given, depth + 1)
        if meant.type.kind != "text" or own.structural:
            return meant
        # Go's enum is a named string with constants of that type.
        body = ev.program.module(value.scope.path).scope.body
        listed = [one.value for one in body if isinstance(one, form.Assign) and one.type == form.Name(name)]
        constants = [ev.value(one, value.scope) if isinstance(one, form.Text) else None for one in listed]
        return replace(meant, type=_labelled(meant.type, constants))
    if isinstance(value, Class) and value.node.kind == "enum":
        return Hint(name=name, core=value, type=value.once(ev, "enum", partial(_enum_type, value), types.UNKNOWN))
    if isinstance(value, Class | Kind):
        return Hint(name=name, core=value, args=args)
    if how := own.containers.get(name):
        return _composed(how, args[-1:] or (ANYTHING,))
    if name in own.scalars:
        return Hint(name=name, type=own.scalars[name], optional=name.startswith("Null"))
    return own.derived_type(ev, name, value, args) or Hint(name=name, core=value, args=args)


def _enum_type(enum: Class, ev: Evaluator) -> types.Type:
    constants = [enum.member(ev, form.last_name(node.target)) for node in enums.constants(enum)]
    return _labelled(language(ev).enum_type(ev, enum), constants)


def _labelled(kind: types.Type, values: list[Value | None]) -> types.Type:
    labels = [text_of(one) for one in values]
    return replace(kind, labels=tuple(filter(None, labels))) if kind.kind == "text" and labels and all(labels) else kind


def _composed(how: str, args: tuple[Hint, ...]) -> Hint:
    if not args:
        return ANYTHING
    if how in ("maybe", "same"):
        return replace(args[0], optional=True) if how == "maybe" else args[0]
    if how == "list":
        return Hint(how, args=args, type=types.array_of(args[0].type))
    if how == "results":
        return Hint(how, args=args)
    alike = how == "union" and all(one.type == args[0].type for one in args)
    if alike and args[0].type.known:
        return Hint(args=args, type=_labelled(args[0].type, [one.literal for one in args]))
    return Hint(how, args=args, type=types.JSON if how == "map" else types.UNKNOWN)


def has_data(value: Value) -> bool:
    """Whether it is a message, or a part of one, that is still to be decoded."""
    return any(one.copies and one.store.kind == "topic" for one in value.origins)


def example(ev: Evaluator, hint: Hint, like: Value, codec: str = "json") -> Value:
    """An unknown value, with what its type tells."""
    own, core = language(ev), hint.core
    if hint.literal and not like.origins:
        return hint.literal
    act = own.hooks.on_type.get(hint.name) if not isinstance(core, Class) else None
    if act and (found := act(ev, hint, like)) is not None:
        return found
    if like.retypes:
        return like
    if own.structural and like.origins:
        return like  # its attributes are its keys, whatever it is said to be
    if hint.how == "union":
        return either([example(ev, one, like, codec) for one in caps.OPTIONS.cut(hint.args)])
    if hint.how == "results" and not like.origins:
        return own.operate(ev, "results", [example(ev, one, like, codec) for one in hint.args]) or like
    if (
        hint.how == "map"
        and isinstance(hint.args[-1].element.core, Class | Kind)
        and type(like) is Unknown
        and not like.origins
    ):
        return Lookup(hint.args[-1], like)
    if hint.how == "all":
        return _intersection(ev, hint, like)
    if hint.how == "list" and (hint.element.core or hint.element.how):
        one = example(ev, hint.args[0], like.each(ev, ev.here) if type(like) is Unknown else like, codec)
        if type(one) is not Unknown:
            return Items([one], False, ev)
    if isinstance(core, Class) and not hint.type.known:
        return own.example(ev, hint, like, codec)
    if isinstance(core, Kind):
        return core.example(ev, like)
    if isinstance(core, Outside) and type(like) is Unknown:
        return own.library_value(ev, hint, like)
    return with_type(like, hint)


def with_type(value: Value, hint: Hint) -> Value:
    if not hint.type.known or (isinstance(value, Outside) and hint.how):
        return value
    typed = retyped(value, hint.type)
    typed.optional = hint.optional
    return typed


def client(ev: Evaluator, hint: Hint, like: Value) -> Outside:
    """An instance of a library's class. Its `args` are the type's own arguments."""
    assert isinstance(hint.core, Outside)
    found = Outside(f"{hint.core.name}()", Args(ev.here, [one.core or NOTHING for one in hint.args]), hint.core)
    found.given = like.given
    return found


def _intersection(ev: Evaluator, hint: Hint, like: Value) -> Value:
    """Its parts are spelt out one level deep, since models that refer to each other would multiply without end."""
    if ev.watch:
        return either([example(ev, one, like) for one in hint.args])
    if not ev.deep or ev.intersecting:
        return example(ev, hint.args[0], like)
    state, ev.intersecting = State({}), True
    try:
        for one in hint.args:
            state = poured(state, state_of(ev, example(ev, one, like), ev.here))
    finally:
        ev.intersecting = False
    shape = Shape(ev, ev.here, state)
    shape.given = like.given
    return shape
