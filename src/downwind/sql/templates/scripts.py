"""Plain SQL with Jinja in it, as Airflow and home-made runners take it. We know none of its variables."""

from collections.abc import Iterator, Mapping
from typing import Any

from downwind.model import facts
from downwind.model import query as q
from downwind.sql.lexing.clean import clean
from downwind.sql.reading.script import read_sql
from downwind.sql.templates import sandbox
from downwind.sql.templates.lines import Rendered
from downwind.sql.templates.unknown import Unknown


class UnknownNames(Mapping[str, Any]):
    """Every variable is unknown, and a branch that depends on one goes to `side`."""

    def __init__(self, side: bool) -> None:
        self.side = side
        self.decided = False
        self._standard = sandbox.standard_names()

    def _decide(self) -> bool:
        self.decided = True
        return self.side

    def __getitem__(self, name: str) -> Any:
        return self._standard[name] if name in self._standard else Unknown(name, self._decide)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


def read_template(source: str, dialect: str) -> tuple[facts.Statement, ...]:
    """Reads both sides of the branches that depend on a variable."""
    sides: list[tuple[facts.Statement, ...]] = []
    for side in (False, True):
        names = UnknownNames(side)
        try:
            with sandbox.limits():
                marked = sandbox.render(source, names, lines=True)
        except sandbox.TemplateFailed as error:
            sides.append((facts.Unread(error.line or 1, f"the template cannot be rendered: {error}"),))
            break
        rendered = Rendered(source, clean(marked))
        sides.append(read_sql(rendered.text, dialect, rendered.locate))
        if not names.decided:
            break
    return _merged(*sides) if len(sides) == 2 else sides[0]


def _merged(first: tuple[facts.Statement, ...], second: tuple[facts.Statement, ...]) -> tuple[facts.Statement, ...]:
    if [type(one) for one in first] != [type(one) for one in second]:
        return (*first, *(statement for statement in second if statement not in first))
    merged: list[facts.Statement] = []
    for one, other in zip(first, second, strict=True):
        if (
            one != other
            and isinstance(one, facts.Create)
            and isinstance(other, facts.Create)
            and one.query
            and other.query
        ):
            either = q.Combine(q.EITHER, (one.query, other.query), one.table.line, by_name=True)
            merged.append(facts.Create(one.table, one.kind, one.columns, either, temporary=one.temporary))
        else:
            merged += dict.fromkeys((one, other))
    return tuple(merged)
