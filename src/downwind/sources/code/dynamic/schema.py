"""Records what a migration does to tables, with its columns named as a dump of the database would name them."""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from downwind.model import facts
from downwind.model.dialects import DIALECTS
from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.libraries import sql_strings


def define(ev: Evaluator, statements: Iterable[facts.Statement], at: Place) -> None:
    fold = partial(DIALECTS[sql_strings.dialect_at(ev, at.path)].fold, quoted=True)
    if made := tuple(_folded(one, fold) for one in statements):
        sql_strings.define(ev, made, at)


def _folded(one: facts.Statement, fold: Callable[[str], str]) -> facts.Statement:
    if isinstance(one, facts.Create):
        return replace(one, columns=tuple(replace(column, name=fold(column.name)) for column in one.columns))
    if isinstance(one, facts.AddColumn):
        return replace(one, column=replace(one.column, name=fold(one.column.name)))
    if isinstance(one, facts.AlterColumn):
        return replace(one, name=fold(one.name), new_name=one.new_name and fold(one.new_name))
    if isinstance(one, facts.Keyed) and one.adds:
        return replace(one, adds=replace(one.adds, columns=tuple(map(fold, one.adds.columns))))
    return replace(one, name=fold(one.name)) if isinstance(one, facts.DropColumn) else one
