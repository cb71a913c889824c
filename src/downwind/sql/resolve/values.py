"""What the resolver knows about a value or a set of rows, while it works through one statement."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.assets import LOST, Asset, Effect, Field, Logic, Ref, Use
from downwind.model.query import HOLE
from downwind.model.types import STRUCT, UNKNOWN, Type

#: Begins a form whose inputs may come in any order.
UNORDERED = "~"
#: Begins the form of an object that is built from keys.
OBJECT = "{"
_COMMUTATIVE = frozenset({"and", "or", "add", "mul", "eq", "neq", "union", "greatest", "least"})


class Input(Struct, frozen=True, gc=False):
    """A field that a value comes from. It becomes an edge."""

    ref: Ref
    line: int
    #: What its asset says about it. None when we only assume that an open asset has it.
    field: Field | None = None
    named: bool = False
    copies: bool = True
    use: Use = "value"
    effect: Effect = "fails"
    guessed: bool = False
    skips: tuple[str, ...] = ()
    beside: tuple[Ref, ...] = ()
    through: tuple[str, ...] = ()
    #: The lines of the select items that have computed with it.
    via: tuple[int, ...] = ()

    @property
    def carried(self) -> bool:
        """Only stars have brought it this far."""
        return self.copies and not self.named and self.ref.field != ""

    @property
    def open(self) -> bool:
        return self.field is None or self.field.open


class Value(Struct, frozen=True):
    inputs: tuple[Input, ...] = ()
    logic: Logic = LOST
    type: Type = UNKNOWN
    nullable: bool = True
    #: The keys that this statement builds. Their inputs are not repeated in `inputs`.
    keys: "dict[str, Value] | None" = None
    #: It may have keys that neither `keys` nor its inputs account for.
    open: bool = True
    #: Where this statement last spelt its name, or else the first star that carried it.
    line: int = 0
    #: The text of a literal.
    literal: str | None = None
    #: For a whole row: the assets whose columns are its keys.
    origins: tuple[Ref, ...] = ()
    #: The literals that it is one of, unless it is null. Empty if it may be anything else.
    among: tuple[str, ...] = ()

    @property
    def copied(self) -> tuple[Ref, ...]:
        """The fields that it may be, unchanged."""
        return tuple(one.ref for one in self.inputs if one.copies and one.use == "value" and one.ref.field)

    def all_inputs(self) -> Iterator[Input]:
        yield from self.inputs
        for child in self.keys.values() if self.keys else ():
            yield from child.all_inputs()


class Rows(Struct):
    """A relation. `rest` is where its unseen columns come from, if it is `open`."""

    columns: list[tuple[str, Value]]
    open: bool = False
    rest: tuple[Input, ...] = ()
    #: Whole assets or structs whose columns reach it through stars, and so where a missing name was expected.
    origins: tuple[Ref, ...] = ()
    lacks: tuple[str, ...] = ()
    filters: tuple[Logic, ...] = ()
    joins: tuple[Logic, ...] = ()
    _index: dict[str, list[Value]] | None = None

    def named(self, name: str) -> list[Value]:
        if self._index is None:
            self._index = {}
            for key, value in self.columns:
                self._index.setdefault(key, []).append(value)
        return self._index.get(name, [])

    def with_columns(self, columns: list[tuple[str, Value]]) -> "Rows":
        return replace(self, columns=columns, _index=None)

    def may_have(self, name: str) -> bool:
        return self.open and name not in self.lacks


def field_value(ref: Ref, field: Field, line: int) -> Value:
    return Value((Input(ref, line, field),), Logic("", (ref,)), field.type, field.nullable, None, False)


def asset_rows(asset: Asset, line: int) -> Rows:
    whole = Ref(asset.id)
    columns = [(field.name, field_value(Ref(asset.id, field.name), field, line)) for field in asset.fields]
    rest = (Input(whole, line, skips=asset.lacks),) if asset.open else ()
    return Rows(columns, asset.open, rest, (whole,), asset.lacks)


def row_value(rows: Rows) -> Value:
    """A whole row as one struct."""
    keys = dict(reversed(rows.columns))
    keys = {name: keys[name] for name, _ in rows.columns}
    rest = tuple(replace(one, skips=(*one.skips, *keys)) for one in rows.rest)
    logic = Logic("row", rows.origins) if rows.origins else combine("row", [value.logic for value in keys.values()])
    return Value(rest, logic, STRUCT, False, keys, rows.open and not rest, origins=rows.origins)


def constant(text: str, kind: Type = UNKNOWN) -> Value:
    among = (text,) if kind.kind in ("text", "integer") and HOLE not in text else ()
    is_null = text == "null" and not kind.known
    return Value((), Logic(f"={text}"), kind, is_null, None, text != "null", 0, text, among=among)


def computed(op: str, args: Sequence[Value], kind: Type = UNKNOWN) -> Value:
    """The result of an operation, which copies none of its arguments."""
    inputs = [replace(one, copies=False) if one.copies else one for arg in args for one in arg.all_inputs()]
    return Value(distinct(inputs), combine(op, [arg.logic for arg in args]), kind)


def passed_through(op: str, value: Value) -> Value:
    """Notes the function on each input, so that it can be told later whether it was counted or masked."""
    inputs = [one if op in one.through else replace(one, through=(*one.through, op)) for one in value.inputs]
    return replace(value, inputs=tuple(inputs))


def computed_at(value: Value, line: int) -> Value:
    """Notes the line of a select item on each input, so that all of a formula can be shown."""
    inputs = [
        one if line == one.line or line in one.via else replace(one, via=(*one.via, line)) for one in value.inputs
    ]
    return replace(value, inputs=tuple(inputs), line=line)


def one_of(op: str, options: Sequence[Value], kind: Type) -> Value:
    """A value that is one of `options`, unchanged: the keys of each are its keys."""
    logics = list(dict.fromkeys(option.logic for option in options))
    names = dict.fromkeys(name for option in options for name in option.keys or ())
    keys = {}
    for name in names:
        having = [option.keys[name] for option in options if option.keys and name in option.keys]
        keys[name] = having[0] if len(having) == 1 else one_of(op, having, having[0].type)
    lists = [option.among for option in options if option.among or option.literal != "null"]
    return Value(
        distinct([one for option in options for one in option.inputs]),
        logics[0] if len(logics) == 1 else combine(op, logics),
        kind,
        any(option.nullable for option in options),
        keys if any(option.keys is not None for option in options) else None,
        any(option.open for option in options),
        options[0].line,
        origins=tuple(origin for option in options for origin in option.origins),
        among=tuple(dict.fromkeys(one for listed in lists for one in listed)) if all(lists) else (),
    )


def steered(value: Value, op: str, by: Sequence[Value], use: Use) -> Value:
    """`value`, decided in part by values that do not flow into it."""
    steering = [replace(one, copies=False, use=use) for other in by for one in other.all_inputs()]
    logic = combine(op, [value.logic, *(other.logic for other in by)])
    return replace(value, inputs=distinct([*value.inputs, *steering]), logic=logic, literal=None)


def distinct(inputs: list[Input]) -> tuple[Input, ...]:
    """One input for each field and use. One that is named outranks one that is only carried."""
    if len(inputs) < 2:
        return tuple(inputs)
    kept: dict[tuple[Ref, str], Input] = {}
    for one in inputs:
        other = kept.setdefault((one.ref, one.use), one)
        if other is one:
            continue
        if (one.named, not one.beside, one.copies) > (other.named, not other.beside, other.copies):
            kept[one.ref, one.use] = replace(one, copies=one.copies or other.copies)
        if one.through != other.through:
            shared = tuple(op for op in one.through if op in other.through)
            kept[one.ref, one.use] = replace(kept[one.ref, one.use], through=shared)
        if one.via != other.via or one.line != other.line:
            best = kept[one.ref, one.use]
            lines = {*one.via, *other.via, *(each.line for each in (one, other) if each.named)} - {best.line}
            kept[one.ref, one.use] = replace(best, via=tuple(sorted(lines)))
    return tuple(kept.values())


def combine(op: str, parts: list[Logic]) -> Logic:
    """The logic of an operation. The form says where each input goes but not what it is called."""
    commutative = op in _COMMUTATIVE
    if commutative:
        parts = sorted(parts, key=lambda part: (part.form, [ref.asset for ref in part.inputs]))
    places: dict[Ref, int] = {}
    text = [op]
    for part in parts:
        if part is LOST or part.form == LOST.form:
            return LOST
        text.append(f"{part.form}{[places.setdefault(ref, len(places)) for ref in part.inputs]}")
    form = hashlib.blake2b("\0".join(text).encode(errors="replace"), digest_size=6).hexdigest()
    unordered = commutative and len({part.form for part in parts if part.inputs}) == 1 and len(places) <= len(parts)
    return Logic(UNORDERED + form if unordered else form, tuple(places), _unguarded(op, parts))


def _unguarded(op: str, parts: list[Logic]) -> Logic | None:
    copied = [part.inputs[0] for part in parts[:2] if not part.form and part.inputs] if op == "coalesce" else ()
    if len(copied) == 2 and copied[0].parent == copied[1].parent:
        return combine(op, [parts[0], *parts[2:]]) if parts[2:] else parts[0]
    return combine(op, [part.unguarded or part for part in parts]) if any(part.unguarded for part in parts) else None


def unique(logics: Iterable[Logic]) -> tuple[Logic, ...]:
    return tuple(dict.fromkeys(logics))


def refs_of(values: Iterable[Value]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(one.ref for value in values for one in value.all_inputs() if one.use == "value"))
