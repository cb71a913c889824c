"""Spells out what statements compute in terms of source fields, through every model and view on the way."""

import math
from collections.abc import Callable
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from downwind.link.graph import Graph
from downwind.link.statements import Resolved
from downwind.metrics import terms as t
from downwind.metrics.evaluate import Evaluation, Written
from downwind.metrics.totals import Relation
from downwind.model.assets import Asset, Ref
from downwind.model.types import Type


class _Expanded(Struct):
    rows: Relation = field(default_factory=Relation)
    written: list[Written] = []


class Expander:
    def __init__(
        self,
        graph: Graph,
        opens: Callable[[str], bool] = lambda _asset: True,
        renamed: Callable[[Ref], Ref] = lambda ref: ref,
        evaluation: type[Evaluation] = Evaluation,
    ) -> None:
        """An asset that it `opens` stands for its query. The fields of any other are sources, `renamed` if they are."""
        self.graph = graph
        self._opens = opens
        self._renamed = renamed
        self._evaluation = evaluation
        self._relations: dict[str, Relation] = {}
        self._statements: dict[Resolved, _Expanded] = {}

    def definition(self, asset_id: str) -> Resolved | None:
        """The statement whose rows are the asset's. Of several, as in migrations, the last stands."""
        own = self.graph.statements(asset_id)
        return next((one for one in reversed(own) if one.defines), None)

    def is_plain(self, asset_id: str) -> bool:
        """Whether one query says all that there is to an asset."""
        own = self.graph.statements(asset_id)
        is_one = bool(own) and all(one.defines and len(one.queries) == 1 for one in own)
        return is_one and self.relation(asset_id).tables != (asset_id,)

    def relation(self, asset_id: str) -> Relation:
        # What an asset reads comes first, by a stack of our own, so that no chain of models is too long.
        pending, entered = [asset_id], set()
        while pending:
            current = pending[-1]
            statement = self.definition(current) if current not in self._relations and self._opens(current) else None
            if statement and current not in entered:
                entered.add(current)
                # On a cycle, it is a source to those that it reads.
                self._relations[current] = self._source(current)
                pending += [other for other in statement.tables.values() if other not in self._relations]
                continue
            if current in entered and (statement := self.definition(current)):
                entered.remove(current)
                self._relations[current] = self._defined(current, statement)
            elif current not in self._relations:
                self._relations[current] = self._source(current)
            pending.pop()
        return self._relations[asset_id]

    def _defined(self, asset_id: str, statement: Resolved) -> Relation:
        asset, rows = self.graph.asset(asset_id), self._expanded(statement).rows
        # A snapshot has more columns than its query, and other rows.
        if asset is None or asset.unread or not all(rows.get(one.name) for one in asset.fields):
            return self._source(asset_id)
        return _keyed(rows, asset)

    def _source(self, asset_id: str) -> Relation:
        asset = self.graph.asset(asset_id)
        found = partial(self._column, asset_id)
        rest = (found,) if asset is None or asset.open else ()
        columns = {one.name: replace(found(one.name), scale=_scale(one.type)) for one in asset.fields} if asset else {}
        return _keyed(Relation((self._renamed(Ref(asset_id)).asset,), columns=columns, rest=rest), asset)

    def _column(self, asset_id: str, name: str) -> t.Term:
        now = self._renamed(Ref(asset_id, name))
        return replace(t.column(now.asset, now.field), label=name)

    def _expanded(self, statement: Resolved) -> _Expanded:
        if statement not in self._statements:
            self._statements[statement] = _Expanded()
            evaluation = self._evaluation(statement, self.relation)
            rows = [evaluation.run(query) for query in statement.queries]
            self._statements[statement] = _Expanded(rows[0] if rows else Relation(), evaluation.written)
        return self._statements[statement]

    def written(self, statement: Resolved) -> list[Written]:
        """Each value in a statement that is made from aggregates."""
        return self._expanded(statement).written


def _keyed(rows: Relation, asset: Asset | None) -> Relation:
    named = ([rows.get(name) for name in key.columns] for key in (asset.keys if asset else ()) if not key.partial)
    return replace(rows, keys=(*rows.keys, *(tuple(filter(None, key)) for key in named if all(key))))


def _scale(own: Type) -> float | None:
    if own.kind in ("decimal", "float"):
        return math.inf if own.scale is None else own.scale
    return t.INTEGER if own.kind == "integer" else 0 if own.known else None
