"""The classes that jOOQ generates from a database. They are seldom committed, so they are known by their names."""

import re

from downwind.model.place import Place
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.shapes import Slot, State
from downwind.sources.code.evaluation.values import NOTHING, Args, Container, Unknown, Value, text_of
from downwind.sources.code.java.imports import has_import
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.groups import many
from downwind.sources.code.typed.hints import Kind
from downwind.sources.code.words import snake

_PACKAGE = re.compile(r"\.(Tables|tables(?:\.(?:references|records|pojos))?)(?:\.[A-Z]\w*)?$")
_ACCESSOR = re.compile(r"(get|set)([A-Z]\w*)")


class Table(Kind):
    """A table, and its class too, whose one instance is spelt like the table. Its other constants are columns."""

    def __init__(self, name: str, *, is_class: bool = False) -> None:
        self.store, self.is_class = Store("table", (name.lower(),)), is_class
        self.entity = Entity(self.store, None)

    def column(self, ev: Evaluator, name: str, at: Place) -> Value:
        """A strategy may have spelt it otherwise, so it is only a fault if a change took the column away."""
        origin = Origin(self.store, (name,), at)
        ev.read(origin, "named", "perhaps")
        return Unknown((origin,), 0, name.upper())

    def example(self, ev: Evaluator, like: Value) -> Value:
        return Table(self.store.name[0])

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if self.is_class:
            return Table(name) if name.isupper() else self
        return self.column(ev, name.lower(), at) if name.isupper() else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name == "field" and (word := text_of(args.first)):
            return self.column(ev, word.lower(), args.at)
        return self if name == "as" else NOTHING


class Row(Kind):
    """A record or a plain object with a property for each column, and its class."""

    def __init__(self, table: Table) -> None:
        self.table, self.entity = table, table.entity

    def example(self, ev: Evaluator, like: Value) -> Value:
        return self

    def call(self, ev: Evaluator, args: Args) -> Value:
        for name, value in args.named.items():
            self._write(ev, name, value, args.place(name))
        return self

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self.table.column(ev, snake(name), at)

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        if name := text_of(key):
            self._write(ev, name, value, at)

    def _write(self, ev: Evaluator, name: str, value: Value, at: Place) -> None:
        write(ev, self.attr(ev, name, at), value, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        found = _ACCESSOR.fullmatch(name)
        if not found or len(args.plain) != (found[1] == "set"):
            return ev.language.method(ev, self, name, args)
        if found[1] == "get":
            return self.attr(ev, found[2], args.at)
        self._write(ev, found[2], args.first, args.at)
        return self


class Query(Value):
    """One whose result is whole rows. Querydsl's are built and fetched in the same words."""

    def __init__(self, row: Value) -> None:
        self.row = row

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self.row

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if not name.startswith("fetch"):
            return ev.language.method(ev, many(self.row), name, args) if name in ("map", "forEach", "stream") else self
        return fetched(name, self.row) if not args.plain else ev.language.method(ev, NOTHING, name, args)


class _Tables(Container):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return Table(name)


def fetched(method: str, row: Value) -> Value:
    return row if re.search("One|First|Single|Any|Optional|^newRecord|^into", method) else many(row)


def is_column(value: Value) -> bool:
    """As a constant names it, and not an entity's property that holds its value."""
    return value.label.isupper() and bool(value.origins)


def write(ev: Evaluator, column: Value, value: Value, at: Place) -> None:
    for one in (one for one in column.origins if one.copies and one.store.kind == "table" and one.path):
        sends.write(ev, one.store, State({one.path[0]: Slot(value, at)}), at)


def generated(ev: Evaluator, package: str, name: str) -> Value | None:
    """What a name means that is imported from a package, or from a class, which the repository lacks."""
    found = _PACKAGE.search(f"{package}.{name}" if name == "Tables" else package)
    if not found or not name[:1].isupper() or not imports(ev, "jooq"):
        return None
    if name == "Tables" or name.isupper():
        return _Tables() if name == "Tables" else Table(name)
    if found[1].endswith(("records", "pojos")):
        return Row(Table(snake(name.removesuffix("Record" * found[1].endswith("records")))))
    return Table(snake(name), is_class=True) if found[0] == ".tables" else None


def is_used_in(ev: Evaluator, scope: Scope) -> bool:
    return imports(ev, "jooq") and has_import(ev, scope, _PACKAGE)
