"""What every engine gives: tables as SQL that it can run, with the types that their columns have."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from downwind.engines.connect import Connection
from downwind.engines.dialect import Dialect
from downwind.model.errors import DownwindError


@dataclass(frozen=True, slots=True)
class Stored:
    """How an engine holds a value. `kind` is one of the type system's, `null`, `cell` or `opaque`.

    A cell is text that has no type. Of an opaque value, we see only whether it is null.
    """

    kind: str
    text: str = ""
    #: The bits of an integer or a float.
    size: int | None = None
    members: "tuple[tuple[str, Stored], ...]" = ()
    #: Of an array, or the values of a map.
    element: "Stored | None" = None
    key: "Stored | None" = None
    #: Of a cell: the marks that may start a number's fraction.
    decimal: str = "."

    @property
    def is_unsigned(self) -> bool:
        return self.text.startswith("u") or "unsigned" in self.text


CELL, JSON, TEXT = Stored("cell", "text"), Stored("json", "json"), Stored("text", "text")
WORKBOOK = Stored("cell", "a cell")


class Column(NamedTuple):
    name: str
    sql: str
    stored: Stored
    #: The least and the greatest integer in it, if that is known without reading it.
    span: tuple[int, int] | None = None
    #: How many nulls it has, if that is.
    nulls: int | None = None


class Listed(NamedTuple):
    """A column, as a database's catalog has it."""

    schema: str
    table: str
    column: str
    type: str
    nullable: bool


class Spot(NamedTuple):
    place: str
    row: int | None = None


@dataclass(slots=True)
class Table:
    #: As it is printed.
    name: str
    #: What follows FROM.
    source: str
    columns: Sequence[Column] = ()
    #: Where each row is one JSON value, that value. Its keys then stand beside `columns`.
    record: str = ""
    #: True for a row that could not be read, and what is wrong with such a row.
    malformed: str = ""
    flaw: str = ""
    #: A slower source that also has the columns of `place`, which `locate` turns into spots.
    placed: str = ""
    place: Sequence[str] = ()
    locate: Callable[[list[tuple[Any, ...]]], list[Spot]] | None = None
    #: Of its files.
    format: str = ""
    #: Someone declared its types, so they count even where there are no values.
    declared: bool = False
    #: Only some of the rows were taken, and why.
    partial: str = ""
    #: What was passed over or assumed. More may be added until the first query has run.
    notes: list[str] = field(default_factory=list)
    #: What cannot be seen in it.
    blind: list[str] = field(default_factory=list)
    #: The files or sheets that it is made of.
    parts: list[str] = field(default_factory=list)
    #: Its files hold nothing, not even a header.
    hollow: bool = False
    #: The empty rows that were passed over between others.
    gaps: int = 0


@dataclass(frozen=True, slots=True)
class Wanted:
    """A table that a contract describes."""

    #: Its physical name, and then its others. None at all for the only table that there is.
    names: tuple[str, ...] = ()
    #: Each column's logical type.
    kinds: dict[str, str] = field(default_factory=dict)
    #: It is the only one being tested, so a file need not be named after it.
    alone: bool = True
    #: Files in a folder `NAME=OTHER` need not be opened.
    partition: dict[str, str] = field(default_factory=dict)


class Engine:
    """To add one, write a Connection, a Dialect and this, and name it in `choose`."""

    connection: Connection
    sql: Dialect
    #: Where the data is, without secrets.
    name: str
    #: It is one file or frame, so it says nothing about a contract's other tables.
    single: bool = False
    #: It is paid for by what a query scans.
    billed: bool = False
    #: A table that the user has no right to looks like one that is not there.
    hides_tables: bool = False
    #: After `confine`, it can open no more tables.
    confined: bool = False
    #: The files and folders that have been asked for.
    taken: frozenset[str] = frozenset()

    def table(self, wanted: Wanted) -> Table | None:
        raise NotImplementedError

    def names(self) -> list[str]:
        """The tables that there are, for a near miss."""
        return []

    def listing(self) -> list[Listed]:
        """Every column of every table."""
        raise DownwindError(f"{self.name} is not a database, so it has no catalog.")

    def closing_notes(self) -> list[str]:
        """Notes for the end of a run, such as on files that nobody asked for."""
        return []

    def select(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.select(sql).rows

    def confine(self) -> None:
        """From now on, SQL may come from a contract. It may read the open tables and nothing else on this machine."""

    def refusal(self, query: str) -> str:
        """Why a contract's query may not run, where `confine` cannot stop what it does."""
        return ""

    def close(self) -> None:
        self.connection.close()


def folded(name: str) -> str:
    """A name without its case or the space around it."""
    return one_line(name.strip().strip("\ufeff\u200b")).casefold()


def one_line(name: str) -> str:
    """A header's cell may be wrapped."""
    return " ".join(name.split())


def require_distinct(place: str, names: Iterable[str], wanted: Wanted | None) -> None:
    """Where case is ignored, one of two columns would be tested for the other. With no `wanted`, any two count."""
    declared = set(map(folded, wanted.kinds)) if wanted else set()
    for name, times in Counter(map(folded, names)).items():
        if times > 1 and name and (name in declared or not declared):
            raise DownwindError(f"{place}: {times} columns are called `{name}`. Rename all but one.")


def pick_table(wanted: Wanted, found: Sequence[Sequence[str]], preferred: Sequence[str]) -> Sequence[str] | None:
    """The table that a name ends, out of `found`, each of which is its name's parts. `preferred` are schemas."""
    if not wanted.names and len(found) == 1:
        return found[0]
    for name in wanted.names:
        parts = [part.strip('"`') for part in name.rpartition(":")[2].split(".")]
        for same in (str, folded):
            fitting = [
                one for one in found if list(map(same, one[-len(parts) :])) == list(map(same, parts[-len(one) :]))
            ]
            fitting = next(filter(None, ([one for one in fitting if one[-2] == it] for it in preferred)), fitting)
            if len(fitting) > 1:
                listed = " or ".join(f"`{'.'.join(one[-2:])}`" for one in fitting[:5])
                raise DownwindError(f"`{name}` could be {listed}. Give its schema too, as the `physicalName`.")
            if fitting:
                return fitting[0]
    return None


def extra(module: str, name: str, what: str) -> Any:
    """A module that comes with one of our extras."""
    try:
        return import_module(module)
    except ImportError:
        raise DownwindError(f"{what} needs an extra: pip install 'downwind[{name}]'.") from None
