"""The statements behind a graph's edges, for questions that edges cannot answer.

Few runs need them, so a unit is linked again while someone listens, and they come from every reader alike.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

from downwind.link.results import Parts
from downwind.model.place import Place
from downwind.model.query import Query


class Resolved(Struct, frozen=True, eq=False):
    """A statement that makes, changes or is the asset `reader`."""

    reader: str
    file: Place
    dialect: str
    #: More than one where a template takes several forms.
    queries: tuple[Query, ...]
    #: The id of the asset that each table's name was taken to mean.
    tables: dict[Parts, str]
    #: The rows of its query are the rows of `reader`.
    defines: bool


heard: ContextVar[list[Resolved] | None] = ContextVar("heard", default=None)


@contextmanager
def listening() -> Iterator[list[Resolved]]:
    statements: list[Resolved] = []
    token = heard.set(statements)
    try:
        yield statements
    finally:
        heard.reset(token)
