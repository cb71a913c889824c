"""GORM's Migrator, whose calls drop and rename what AutoMigrate only ever adds to."""

from collections.abc import Iterator
from itertools import pairwise

from downwind.model import facts
from downwind.model.query import Table
from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import NOTHING, Args, Value, flat, text_of, texts_of
from downwind.sources.code.go.frameworks.gorm_models import column_name, entity_of
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.typed.records import Record


class Migrator(Value):
    def __init__(self, store: Store | None) -> None:
        #: The table that its handle was set to, which outranks a model's own.
        self.store = store

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("DropColumn", "RenameColumn", "DropTable", "RenameTable"):
            sql_strings.define(ev, tuple(self._statements(ev, name, args)), args.at, deliberate=True)
        return NOTHING

    def _statements(self, ev: Evaluator, kind: str, args: Args) -> Iterator[facts.Statement]:
        line = args.at.line
        tables = [self._table(ev, one, line) for one in flat(args.plain if "Table" in kind else args.plain[:1])]
        if kind == "DropTable":
            yield from map(facts.Drop, filter(None, tables))
        elif kind == "RenameTable":
            yield from [facts.Rename(old, new.parts) for old, new in pairwise(tables) if old and new]
        elif tables and (table := tables[0]):
            entity = _entity(ev, args.first)
            old_ones, new_ones = ([_column(entity, word) for word in texts_of(args.get(at))] for at in (1, 2))
            if kind == "DropColumn":
                yield from (facts.DropColumn(table, old, line) for old in old_ones)
            elif len(old_ones) == len(new_ones) == 1:
                yield facts.AlterColumn(table, old_ones[0], line, new_ones[0])

    def _table(self, ev: Evaluator, value: Value, line: int) -> Table | None:
        if name := text_of(value):
            return Table(tuple(name.split(".")), line)
        store = self.store or (entity.store if (entity := _entity(ev, value)) else None)
        return Table(store.name, line) if store else None


def _entity(ev: Evaluator, value: Value) -> Entity | None:
    return entity_of(ev, value.cls) if isinstance(value, Record) else None


def _column(entity: Entity | None, name: str) -> str:
    """It may be given as a field."""
    return entity.columns[name][1] if entity and name in entity.columns else column_name(name)
