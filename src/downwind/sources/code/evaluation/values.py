"""What the evaluator knows about a value. A framework adds kinds of its own by overriding what they do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.model.types import UNKNOWN, Type
from downwind.sources.code import caps
from downwind.sources.code.effects import POSITION, Origin

if TYPE_CHECKING:
    from downwind.sources.code import form
    from downwind.sources.code.evaluation.evaluator import Evaluator
    from downwind.sources.code.evaluation.program import Scope

#: How a value depends on the parameters of the function where evaluation began: it is made from one, or is one.
DERIVED, WHOLE = 1, 2
#: The label of a setting that nothing in the repository gives a value.
UNSET = "<unset>"
#: The key that stands for the topic that a message came from.
TOPIC = "<topic>"


class Value:
    given = 0
    origins: tuple[Origin, ...] = ()
    #: The last name that it went by, which hints at what an unknown thing is.
    label = ""
    #: The arithmetic that made it.
    form = ""
    #: The values that it was computed from.
    behind: Sequence[Value] = ()
    type: Type = UNKNOWN
    #: It is a field of a record whose annotation allows None.
    optional = False
    #: It may be null for all that it looks like an object or a list.
    may_be_null = False
    #: It holds or yields data that must be followed into every call.
    live = False
    #: A declared type tells more about it, though it is no unknown.
    retypes = False
    #: A framework hands it to a function, which needs no other caller to be settled.
    settles = False
    #: It is a query in the making, whose module reads each column that its methods are given.
    names_columns = False

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return derived([self], label=name)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return ev.language.method(ev, self, name, args)

    def call(self, ev: Evaluator, args: Args) -> Value:
        return ev.call_unknown(self, args)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return derived([self, key], label=self.label)

    def each(self, ev: Evaluator, at: Place) -> Value:
        """Any one of its elements."""
        return ev.results[self].each(ev, at) if self in ev.results else derived([self], label=self.label)

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        """An attribute or item is assigned."""

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        """The result of an operator that it is an argument of, if it gives that a meaning of its own."""
        return None

    def plain(self, ev: Evaluator, at: Place) -> Value:
        """What it is once it is written out."""
        return self


class Container(Value):
    """A module or package, whose methods are only the functions in it."""

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self.attr(ev, name, args.at).call(ev, args)


class Unknown(Value):
    """A value of which we know at most where it comes from."""

    def __init__(
        self, origins: tuple[Origin, ...] = (), given: int = 0, label: str = "", form: str = "", kind: Type = UNKNOWN
    ) -> None:
        self.origins, self.given, self.label, self.form, self.type = origins, given, label, form, kind
        if origins:
            self.live = any(not one.store.home for one in origins)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        # A column's value may be a date or a series, with attributes of its own. What is parsed from a message is not.
        has_keys = any(one.copies and (not one.path or one.store.kind == "topic") for one in self.origins)
        if has_keys and ev.language.is_key(name):
            return self.key(ev, name, at, ev.language.absent)
        if row := ev.language.guessed_row(ev, self, name):
            return row.attr(ev, name, at)
        return ev.language.unknown_attr(ev, self, name) or derived([self], label=name)

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        if (name := text_of(key)) and (row := ev.language.guessed_row(ev, self, name)):
            row.put(ev, key, value, at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        if not any(one.copies for one in self.origins):
            return derived([self, key], label=text_of(key) or self.label)
        names = texts_of(key)
        if names:
            return either([self.key(ev, name, at, effect) for name in names])
        if isinstance(key, Const) and isinstance(key.value, int):
            is_row = any(one.store.kind == "query" and not one.path for one in self.origins)
            return self.key(ev, f"{POSITION}{key.value}", at, effect) if is_row else self
        if any(one.store.kind == "topic" and not one.path for one in self.origins):
            ev.unsettled(at, "the key that this reads from a message is only known at run time", key)
        return derived([self, key])

    def key(self, ev: Evaluator, name: str, at: Place, effect: Effect) -> Value:
        origins = []
        for one in self.origins:
            if ev.rules_out(one):
                continue
            if one.copies and caps.PATH.allows(len(one.path) + 1):
                one = Origin(one.store, (*one.path, name), at, True, effect, one.rivals)
                ev.read(one)
            origins.append(one)
        return Unknown(tuple(origins), min(self.given, DERIVED), name)

    def each(self, ev: Evaluator, at: Place) -> Value:
        # Arrays are transparent in paths.
        return ev.results[self].each(ev, at) if self in ev.results else self


NOTHING: Value = Unknown()


class Const(Value):
    def __init__(self, value: bool | int | float | None) -> None:
        self.value = value


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


class Piece(NamedTuple):
    text: str
    at: Place
    flat: bool = True


class Text(Value):
    """A string: pieces that we know, with values between them that we do not."""

    #: It is a setting, which may be another where the code runs. It names things, but decides no test.
    varies = False

    def __init__(self, parts: tuple[Piece | Value, ...]) -> None:
        self.parts = parts
        if len(parts) == 1 and isinstance(parts[0], Piece):
            self.text: str | None = parts[0].text
            return
        holes = [part for part in parts if isinstance(part, Value)]
        self.text = None if holes else "".join(part.text for part in parts if isinstance(part, Piece))
        if holes:
            whole = derived(holes)
            self.origins, self.given, self.live = whole.origins, whole.given, whole.live

    def spelt(self, hole: str = "{}") -> str:
        return "".join(part.text if isinstance(part, Piece) else hole for part in self.parts)

    def place(self, otherwise: Place) -> Place:
        return next((part.at for part in self.parts if isinstance(part, Piece)), otherwise)


class Items(Value):
    """A list. Unless it is `exact`, `items` are only what its elements may be."""

    def __init__(self, items: Sequence[Value], exact: bool = True, owner: object = None) -> None:
        self.items, self.exact, self.may_be_null = list(items), exact, not exact
        #: The evaluation that made it, which alone may add to it.
        self.owner = owner

    def each(self, ev: Evaluator, at: Place) -> Value:
        return either(self.items) if self.items else NOTHING

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        position = key.value if isinstance(key, Const) else None
        if self.exact and isinstance(position, int) and -len(self.items) <= position < len(self.items):
            return self.items[position]
        return Items(self.items, False, ev) if key.label == ":" else self.each(ev, at)

    def add(self, ev: Evaluator, items: Iterable[Value], exact: bool = True) -> None:
        if self.owner is ev and caps.ITEMS.allows(len(self.items) + 1):
            self.items += items
            self.exact &= exact and not ev.in_unknown_loop


class Either(Value):
    """One of several values, by a choice that is made at run time."""

    def __init__(self, options: tuple[Value, ...]) -> None:
        self.options = options
        self.origins = distinct([one for option in options for one in option.origins])
        self.given = max(option.given for option in options)
        self.live = any(option.live for option in options)

    def _map(self, ev: Evaluator, act: Callable[[Value], Value]) -> Value:
        several = [one for one in self.options if one is not NONE]
        outer, ev.choosing = ev.choosing, ev.choosing or len(several) > 1
        try:
            return either([act(one) for one in several])
        finally:
            ev.choosing = outer

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self._map(ev, lambda one: one.attr(ev, name, at))

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self._map(ev, lambda one: one.method(ev, name, args))

    def call(self, ev: Evaluator, args: Args) -> Value:
        return self._map(ev, lambda one: one.call(ev, args))

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self._map(ev, lambda one: one.index(ev, key, at, effect))

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self._map(ev, lambda one: one.each(ev, at))

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        for one in self.options:
            one.put(ev, key, value, at)


class Outside(Value):
    """Something from a library, by the way to it: `kafka.KafkaProducer().send`. A call's result keeps its `args`."""

    def __init__(self, name: str, args: Args | None = None, base: Outside | None = None) -> None:
        self.name, self.args, self.base = name, args, base
        self.label = name.rpartition(".")[2].removesuffix("()")
        self.library = name.partition(".")[0]
        if base and (base.origins or base.given):
            self.origins, self.given = base.origins, base.given

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return ev.language.outside(ev, self.child(name), at)

    def child(self, name: str) -> Outside:
        return Outside(f"{self.name if len(self.name) < 200 else self.library}.{name}", None, self)

    def call(self, ev: Evaluator, args: Args) -> Value:
        return ev.language.call(ev, self, args)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return ev.language.call(ev, self.child("[]"), Args(at, [key]))

    def result(self, args: Args) -> Outside:
        """What a call gives that no framework module knows."""
        result = Outside(f"{self.name}()" if len(self.name) < 200 else f"{self.library}.call()", args, self)
        if inputs := [one for one in args.values if one.origins or one.given]:
            whole = derived([self, *inputs])
            result.origins, result.given, result.form = whole.origins, whole.given, whole.form
        result.behind = args.values
        return result

    def made_by(self, *labels: str) -> Args | None:
        """The arguments of the latest call of one of these names on the way to it."""
        step: Outside | None = self
        while step and not (step.args and step.label in labels):
            step = step.base
        return step.args if step else None


class Alias(Value):
    """Another name for a type."""

    def __init__(self, node: form.Expr, scope: Scope) -> None:
        self.node, self.scope = node, scope

    def call(self, ev: Evaluator, args: Args) -> Value:
        return args.first  # a conversion


class Native(Value):
    """A function that a framework module supplies."""

    def __init__(self, act: Callable[[Evaluator, Args], Value]) -> None:
        self.act = act

    def call(self, ev: Evaluator, args: Args) -> Value:
        return self.act(ev, args)


class Args(Struct):
    at: Place
    plain: list[Value] = []
    named: dict[str, Value] = {}
    places: dict[str, Place] = {}
    #: Objects that were poured in, whose keys we do not see.
    rest: list[Value] = []
    #: The names that were poured in and may be absent, and whether a list of unknown length was poured in.
    unsure: tuple[str, ...] = ()
    more: bool = False
    #: What assigns each argument that was passed by its address, by position.
    targets: dict[int, Callable[[Value], None]] = {}

    def get(self, position: int | None, *names: str) -> Value | None:
        if position is not None and position < len(self.plain):
            return self.plain[position]
        return next((self.named[name] for name in names if name in self.named), None)

    def text(self, position: int | None, *names: str) -> str | None:
        return text_of(self.get(position, *names))

    def flag(self, name: str) -> bool | None:
        value = self.named.get(name)
        return bool(value.value) if isinstance(value, Const) and value.value is not None else None

    @property
    def first(self) -> Value:
        return self.plain[0] if self.plain else next(iter(self.named.values()), NOTHING)

    @property
    def values(self) -> list[Value]:
        return [*self.plain, *self.named.values(), *self.rest]

    def place(self, name: str) -> Place:
        return self.places.get(name, self.at)


def is_vague(value: Value) -> bool:
    """Whether a declared type could tell more than is known of it."""
    return type(value) is Unknown or value.retypes or (type(value) is Outside and value.args is not None)


def text(value: str, at: Place) -> Text:
    return Text((Piece(value, at),))


def text_of(value: Value | None) -> str | None:
    return value.text if isinstance(value, Text) else None


def options(value: Value | None) -> tuple[Value, ...]:
    """What a value may be, null aside."""
    if isinstance(value, Either):
        return tuple(one for one in value.options if one is not NONE)
    return () if value is None or value is NONE else (value,)


def texts_of(value: Value | None) -> list[str]:
    """The strings that a value may be. None at all if it may be anything else."""
    found = [text_of(one) for one in options(value)]
    return [] if None in found else [one for one in found if one is not None]


def flat(values: Iterable[Value | None], outer: tuple[Value, ...] = ()) -> Iterator[Value]:
    """The values, with lists and choices opened up."""
    for value in values:
        for one in options(value):
            if isinstance(one, Items) and one not in outer and caps.NESTING.allows(len(outer) + 1):
                yield from flat(one.items, (*outer, one))
            else:
                yield one


_PLAIN = (Text, Const, Unknown)


def either(values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    found: dict[object, Value] = {}
    for value in values:
        for one in value.options if isinstance(value, Either) else (value,):
            if type(one) is Unknown:
                key: object = (one.origins, one.given)
            else:
                key = one.text if isinstance(one, Text) and one.text is not None else one
            found.setdefault(key, one)
    kept = tuple(found.values())
    # Strings and numbers become an unknown, which is a blind spot wherever it names something.
    if len(kept) > caps.OPTIONS.most and (
        all(type(one) in _PLAIN for one in kept) or not caps.OPTIONS.allows(len(kept))
    ):
        return derived(kept)
    return Either(kept) if len(kept) > 1 else kept[0] if kept else NOTHING


def joined(parts: Iterable[Value], at: Place) -> Value:
    """Values as one string. A choice among a few strings gives a choice of results."""
    results: list[tuple[Piece | Value, ...]] = [()]
    for part in parts:
        choices = part.options if isinstance(part, Either) else (part,)
        if len(choices) > 1 and (len(choices) > 8 or not all(isinstance(one, Text) for one in choices)):
            choices = (part,)
        if len(choices) > 1 and (len(choices) * len(results) > 8 or _is_prose(results[0])):
            # In a statement it is enough to see each clause once, and a clause that is left out adds nothing.
            choices = tuple(one for one in choices if text_of(one) != "") or choices
            count = max(len(results), len(choices))
            results = [(*results[n % len(results)], *_pieces(choices[n % len(choices)], at)) for n in range(count)]
        else:
            results = [(*result, *_pieces(choice, at)) for result in results for choice in choices]
    if any(len(result) > 2000 for result in results):
        return NOTHING
    made = [Text(result) for result in results]
    return NOTHING if any(len(one.text or "") > 1_000_000 for one in made) else either(made)


def _is_prose(parts: tuple[Piece | Value, ...]) -> bool:
    return any(isinstance(part, Piece) and len(part.text) > 20 and " " in part.text for part in parts)


def _pieces(value: Value, at: Place) -> tuple[Piece | Value, ...]:
    if isinstance(value, Text):
        return value.parts
    return (Piece(str(value.value), at),) if isinstance(value, Const) and type(value.value) is int else (value,)


def distinct(origins: list[Origin]) -> tuple[Origin, ...]:
    return tuple(origins) if len(origins) < 2 else tuple(caps.ORIGINS.cut(tuple(dict.fromkeys(origins))))


def derived(values: Sequence[Value], label: str = "", op: str = "", kind: Type = UNKNOWN) -> Unknown:
    """Something computed from `values`. `op` is given for arithmetic, which changes what a field means."""
    origins: list[Origin] = []
    given, form = 0, ""
    for value in values:
        if value.origins:
            origins += [replace(one, copies=False) if one.copies else one for one in value.origins]
        given = given or (value.given and DERIVED)
        if op:
            form += f" {value.value}" if isinstance(value, Const) else f" {value.form or '_'}"
        elif value.form:
            form += value.form
    result = Unknown(distinct(origins), given, label, (f"({op}{form})" if op else form)[:200], kind)
    result.behind = values
    return result


def retyped(value: Value, kind: Type, given: int | None = None) -> Unknown:
    """The same value, once it is converted or declared."""
    result = Unknown(value.origins, value.given if given is None else given, value.label, value.form, kind)
    result.behind = value.behind
    return result
