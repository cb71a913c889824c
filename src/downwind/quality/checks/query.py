"""Questions about one table. All the aggregates that are known beforehand are asked in one pass over it."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from downwind.engines.connect import Denied, OverTime, QueryError
from downwind.engines.table import Engine, Table
from downwind.model.errors import DownwindError

ROWS = "count(*)"
_NAMES = count()
_BOUND = re.compile(r"\b_dw_v\d+\b")
# PostgreSQL has room for 1,664 columns in a row.
_MOST_AGGREGATES = 1000


class Blind(Exception):
    """A check cannot be run. The message says why, and follows "cannot be checked:"."""


class Query:
    def __init__(self, engine: Engine, table: Table) -> None:
        self.engine, self.table, self.sql = engine, table, engine.sql
        #: Conditions on the rows that count.
        self.filters: list[str] = []
        self._names: dict[str, str] = {}
        #: For each name: its expression, the names that it needs, and how many layers lie below it.
        self._bound: dict[str, tuple[str, set[str], int]] = {}
        self._totals: dict[str, Any] = {}

    def bind(self, expression: str) -> str:
        """A name for it, so that it is computed once for each row. It costs nothing where it is not used."""
        if re.fullmatch(r'\w+|"[^"]*"|`[^`]*`', expression):
            return expression
        if expression not in self._names:
            needs = self._needs([expression])
            name = self._names[expression] = f"_dw_v{next(_NAMES)}"
            self._bound[name] = (expression, needs, max((self._bound[one][2] + 1 for one in needs), default=0))
        return self._names[expression]

    def _needs(self, expressions: Iterable[str]) -> set[str]:
        named = {name for one in expressions for name in _BOUND.findall(one) if name in self._bound}
        return named.union(*(self._bound[name][1] for name in named))

    def select(self, columns: Sequence[str], where: str = "", *, placed: bool = False, filtered: bool = True) -> str:
        conditions = [*(self.filters if filtered else ()), *filter(None, [where])]
        layers: dict[int, list[str]] = {}
        for name in sorted(self._needs([*columns, *conditions])):
            expression, _, depth = self._bound[name]
            layers.setdefault(depth, []).append(f"{expression} as {name}")
        source = (placed and self.table.placed) or self.table.source
        for depth in sorted(layers):
            source = f"(select *, {', '.join(layers[depth])} from {source} as _dw_rows)"
        kept = " where " + " and ".join(f"({one})" for one in conditions) if conditions else ""
        return f"select {', '.join(columns)} from {source} as _dw_rows{kept}"

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """Raises Blind if the engine refuses it."""
        try:
            return self.engine.select(sql)
        except OverTime as error:
            raise DownwindError(f"{error} Raise `--time-limit`, or read less with `--since`.") from None
        except QueryError as error:
            raise Blind(f"{self.sql.name} says: {error.reason}") from error

    def gather(self, aggregates: Iterable[str]) -> None:
        for column in () if self.filters else self.table.columns:
            if column.nulls is not None:
                self._totals[self.sql.count(f"{column.sql} is null")] = column.nulls
        wanted = [one for one in dict.fromkeys((ROWS, *aggregates)) if one not in self._totals]
        for start in range(0, len(wanted), _MOST_AGGREGATES):
            self._ask(wanted[start : start + _MOST_AGGREGATES])

    def _ask(self, aggregates: list[str]) -> None:
        """One that the engine refuses does not stop the others."""
        try:
            self._totals.update(zip(aggregates, self.fetch(self.select(aggregates))[0], strict=True))
        except Blind as refusal:
            if aggregates == [ROWS]:
                raise DownwindError(f"{self.table.name} cannot be read. {refusal}.") from None
            if len(aggregates) == 1:
                self._totals[aggregates[0]] = refusal
                return
            half = 1 if aggregates[0] == ROWS else len(aggregates) // 2
            if aggregates[0] == ROWS:
                self._require_readable()
            self._ask(aggregates[:half])
            self._ask(aggregates[half:])

    def _require_readable(self) -> None:
        """Damaged data is no blind spot of one check."""
        counts = [f"count({one.sql})" for one in self.table.columns] or [ROWS]
        try:
            self.fetch(self.select(counts[:_MOST_AGGREGATES]))
        except Blind as refusal:
            if not isinstance(refusal.__cause__, Denied):
                raise DownwindError(f"{self.table.name} cannot be read. {refusal}.") from None

    def __getitem__(self, aggregate: str) -> Any:
        if aggregate not in self._totals:
            self._ask([aggregate])
        if isinstance(found := self._totals[aggregate], Blind):
            raise found
        return found

    @property
    def rows(self) -> int:
        return int(self[ROWS])

    def count(self, condition: str) -> int:
        return int(self[self.sql.count(condition)])

    def forget(self) -> None:
        """For when the filters have changed."""
        self._totals.clear()
