"""Data frames, whatever the library: their columns, and expressions that only mean something over one of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.redact.addresses import as_name
from downwind.sources.code import caps
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, merged, poured, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Text,
    Unknown,
    Value,
    derived,
    either,
    flat,
    options,
    text,
    text_of,
)

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

#: The name of an expression that stands for many columns.
ALL = "*"


class Column(Value):
    """An expression over whichever frame it is given to."""

    def __init__(self, name: str, at: Place, compute: Callable[[Evaluator, Frame], Value]) -> None:
        self.label, self.at, self.compute = name, at, compute

    @staticmethod
    def named(name: str, at: Place, *, dotted: bool = True) -> Column:
        first, *keys = name.replace("`", "").split(".") if dotted else [name]

        def compute(ev: Evaluator, frame: Frame) -> Value:
            path = keys[1:] if first in frame.aliases and keys else keys
            home = frame.aliases[first] if first in frame.aliases and keys else frame
            start = keys[0] if first in frame.aliases and keys else first
            value = home if start == ALL else home.column(ev, start, at)
            for key in path:
                value = value if key == ALL else value.index(ev, text(key, at), at)
            return value

        return Column((keys or [first])[-1], at, compute)

    @staticmethod
    def of(name: str, at: Place, parts: Sequence[Value], op: str = "") -> Column:
        """The result of a function or operator."""
        return Column(name, at, lambda ev, frame: derived([frame.compute(ev, one) for one in parts], name, op))

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name in ("str", "dt", "list", "struct", "arr", "name"):  # a family of methods
            return self
        return self.index(ev, text(name, at), at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return Column(text_of(key) or self.label, at, lambda now, frame: self.compute(now, frame).index(now, key, at))

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("alias", "name"):
            return Column(args.text(0) or "", args.at, self.compute)
        if name in ("getField", "getItem", "field"):
            return self.index(ev, args.first, args.at)
        if name in ("cast", "astype", "asc", "desc"):
            return self
        return Column.of(self.label, self.at, [self, *flat(args.values)])

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        return Column.of(self.label, self.at, args, op if op in ("+", "-", "times", "/") else "")


class Frame(Shape):
    live = True
    #: Whether a dot in a column's name leads inside it.
    dotted = False

    def __init__(self, ev: Evaluator, at: Place, state: State, aliases: dict[str, Frame] | None = None) -> None:
        super().__init__(ev, at, state)
        self.aliases = aliases or {}

    @classmethod
    def of(cls, ev: Evaluator, rows: Value, at: Place) -> Self:
        """A frame with the keys of `rows`, or of each of them, as its columns."""
        states = [state_of(ev, one, at) for one in flat([rows])]
        return cls(ev, at, merged(states) if states else State({}, (NOTHING,)))

    def having(self, ev: Evaluator, state: State, at: Place) -> Self:
        return type(self)(ev, at, state, self.aliases)

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return Shape(ev, self.at, self.state(ev))

    def operate(self, ev: Evaluator, op: str, args: Sequence[Value]) -> Value | None:
        return NOTHING if op in ("in", "==", "|") else None

    def column(self, ev: Evaluator, name: str, at: Place) -> Value:
        state = self.state(ev)
        name = name.lower() if name not in state.slots and name.lower() in state.slots else name  # SQL folds names
        if name in state.slots or name in state.lacks:
            return state.slots[name].value if name in state.slots else NOTHING
        stores = [origin.store for one in state.rest for origin in one.origins if origin.copies]
        unseen = any(not any(origin.copies for origin in one.origins) for one in state.rest)
        found = []
        for one in state.rest:
            # After a join the name may be any side's, which only the linker can tell.
            rivals = [replace(o, rivals=_others(stores, o.store, unseen)) for o in one.origins]
            found.append(Unknown(tuple(rivals), one.given).index(ev, text(name, at), at))
        return either(found)

    def compute(self, ev: Evaluator, value: Value) -> Value:
        return either([one.compute(ev, self) if isinstance(one, Column) else one for one in options(value)])

    def expressions(self, values: Iterable[Value | None], at: Place) -> list[Column]:
        """Arguments in which a string is the name of a column."""
        found = []
        for one in flat(values):
            if isinstance(one, Text) and one.text is not None:
                one = Column.named(one.text, one.place(at), dotted=self.dotted)
            found.append(one if isinstance(one, Column) else Column(one.label, at, lambda _ev, _frame, v=one: v))  # type: ignore[misc]
        return found

    def use(self, ev: Evaluator, values: Iterable[Value | None], use: Use, at: Place) -> None:
        start = len(ev.effects.reads)
        for one in self.expressions(values, at):
            for origin in one.compute(ev, self).origins:
                ev.read(origin, use)
        ev.used_as(use, start)

    def selected(self, ev: Evaluator, columns: Iterable[Column], at: Place, onto: State | None = None) -> Self:
        state = onto or State({})
        for one in columns:
            value = one.compute(ev, self)
            if one.label == ALL:
                state = poured(state, state_of(ev, value, at))
            elif one.label and not value.given:
                state = poured(state, State({one.label: Slot(value, one.at)}))
            else:
                ev.unsettled(at, "the columns that this picks are only known at run time", value)
                state = poured(state, State({}, (derived([value, *self.state(ev).rest]),)))
        return self.having(ev, state, at)

    def renamed(self, ev: Evaluator, names: dict[str, Slot], at: Place) -> Self:
        """`names` has each old name's new one."""
        state = self.state(ev)
        moved = {text_of(new.value) or old: Slot(self.column(ev, old, new.at), new.at) for old, new in names.items()}
        kept = {name: slot for name, slot in state.slots.items() if name not in names}
        return self.having(ev, State(kept | moved, state.rest, (*state.lacks, *names)), at)

    def dropped(self, ev: Evaluator, values: Iterable[Value | None], at: Place, *, strict: bool) -> Self:
        """Where it is `strict`, a column must be there to be dropped."""
        columns = self.expressions(values, at)
        self.use(ev, columns if strict else (), "named", at)
        state, names = self.state(ev), [one.label for one in columns]
        kept = {name: slot for name, slot in state.slots.items() if name not in names}
        return self.having(ev, State(kept, state.rest, (*state.lacks, *names)), at)

    def joined(self, ev: Evaluator, other: Value, keys: tuple[Value | None, Value | None], at: Place) -> Self:
        right = other if isinstance(other, Frame) else Frame.of(ev, other, at)
        mine, theirs = self.state(ev), right.state(ev)
        names = [[one for one in flat([side]) if text_of(one)] for side in keys]
        self.use(ev, names[0], "join", at)
        right.use(ev, names[1], "join", at)
        slots = theirs.slots | mine.slots
        slots |= {one.label: Slot(one.compute(ev, self), one.at) for one in self.expressions(names[0], at)}
        result = type(self)(
            ev, at, State(slots, tuple(caps.SPREADS.cut((*mine.rest, *theirs.rest)))), self.aliases | right.aliases
        )
        result.use(ev, [one for one in flat(keys[:1]) if not text_of(one)], "join", at)
        return result

    def stacked(self, ev: Evaluator, others: Iterable[Value], at: Place) -> Self:
        return self.having(ev, merged([self.state(ev), *(state_of(ev, one, at) for one in others)]), at)

    def lost(self, ev: Evaluator, name: str, at: Place) -> Self:
        """The result of an operation whose columns we cannot tell."""
        state = self.state(ev)
        whole = derived([*(slot.value for slot in state.slots.values()), *state.rest])
        if whole.origins:
            ev.blind(at, f"the columns of this frame are not followed through `{name}`", "unfollowed")
        return self.having(ev, State({}, (whole,)), at)


def _others(stores: list[Store], own: Store, unseen: bool) -> tuple[Store, ...]:
    return (*(one for one in stores if one != own), *([Store("file", ("",))] if unseen else []))


def stores_of(ev: Evaluator, kind: str, name: Value | None, at: Place, schema: str | None = None) -> list[Store]:
    """The tables or files that a name may be."""
    names, whole = sends.names_of(ev, name)
    if not whole or (kind == "table" and any("{}" in one.rpartition(".")[2] for one in names)):
        ev.unsettled(ev.outermost or at, f"the name of this {kind} is only known at run time", *flat([name]))
    ev.effects.wraps |= any(one.given for one in flat([name]))
    if kind == "file":
        return [Store("file", (f"file:{as_name(one).removeprefix('{}').lstrip('./').rstrip('/*')}",)) for one in names]
    spelt = [one.replace("`", "").replace('"', "").lower() for one in names if "{}" not in one.rpartition(".")[2]]
    return [Store("table", (*([schema] if schema else []), *one.split("."))) for one in spelt]


def rows_of(ev: Evaluator, stores: list[Store], at: Place) -> Value:
    ev.deepen()
    origins = tuple(Origin(store, (), at, named=False) for store in stores)
    for origin in origins:
        ev.read(origin, "rows")
    return Unknown(origins)


def save(ev: Evaluator, frame: Value, stores: list[Store], at: Place) -> Value:
    for store in stores:
        sends.put(ev, store, frame, at)
    return NOTHING


def from_sql(ev: Evaluator, value: Value, at: Place) -> Column:
    """An expression in SQL, as in `selectExpr`."""
    from downwind.sql.reading.script import read_sql

    at = value.place(at) if isinstance(value, Text) else at
    spelt = value.spelt("0") if isinstance(value, Text) else ""
    statements = read_sql(f"select {spelt}", "spark", lambda _offset, _word: (at.line, False))
    query = statements[0].query if statements and isinstance(statements[0], facts.Run) else None
    if not isinstance(query, q.Select) or not query.items:
        return Column("", at, lambda _ev, _frame: derived([value]))
    item = query.items[0]
    column = _lowered(ev, item.value, spelt, at)
    return Column(_as_written(item.alias, spelt) or column.label, at, column.compute)


def _as_written(name: str, spelt: str) -> str:
    start = spelt.lower().rfind(name)
    return spelt[start : start + len(name)] if start >= 0 else name


def _lowered(ev: Evaluator, node: q.Expr, spelt: str, at: Place) -> Column:
    if isinstance(node, q.Name):
        return Column.named(_as_written(".".join(node.parts), spelt), at)
    if isinstance(node, q.Star):
        return Column(ALL, at, _lowered(ev, node.of, spelt, at).compute) if node.of else Column.named(ALL, at)
    if isinstance(node, q.Cast):
        return _lowered(ev, node.arg, spelt, at)
    if isinstance(node, q.Key):
        column: Value = _lowered(ev, node.arg, spelt, at)
        for key in node.keys:
            column = column.index(ev, text(key, at), at)
        assert isinstance(column, Column)
        return column
    if isinstance(node, q.Build):
        parts = [
            _lowered(ev, one, spelt, at) if isinstance(one, q.Star)
            else Column(one.name, at, _lowered(ev, one.value, spelt, at).compute)
            for one in node.entries
        ]  # fmt: skip
        return struct(parts, at)
    if isinstance(node, q.Call) and len(node.args) == 1 and node.op.startswith(("to_json", "jsonformat")):
        return _lowered(ev, node.args[0], spelt, at)
    return Column.of(spelt, at, [Column.named(_as_written(name, spelt), at) for name in q.names_in(node)])


def struct(parts: Sequence[Value], at: Place) -> Column:
    return Column("struct", at, lambda ev, frame: frame.selected(ev, frame.expressions(parts, at), at).plain(ev, at))


def rows(frame: Frame, ev: Evaluator, at: Place) -> Items:
    return Items([frame.plain(ev, at)], False)
