"""A small relational form: what a query means, apart from its dialect and from any schema.

Readers lower to it, and the linker resolves it against the assets that exist. Names are already folded as their
dialect folds them, and lines count in the file as written.
"""

import re
from typing import Literal

from msgspec import Struct

from downwind.model.types import Kind, Type

#: Stands in a name for text that is only known at run time.
HOLE = "dw__hole"
#: Begins the name that a parameter has in a statement that code runs.
PARAMETER = "dw__param_"
#: A column of this name stands for all the columns of an open relation that we cannot see. Names to leave out
#: may follow, each after another REST.
REST = "dw__rest"
#: A Combine of the forms that one template can take. Only one of them runs at a time.
EITHER = "either"


def hole(label: str) -> str:
    """An identifier for text that is only known at run time. The same placeholder gives the same one."""
    return f"{HOLE}_{re.sub(r'[^a-z0-9]+', '_', label.lower()).strip('_')[:40]}_wd"


class Node(Struct, frozen=True, array_like=True, gc=False, tag=True, tag_field="node"):
    pass


class Name(Node, frozen=True):
    """A dotted name: a column, perhaps after its table and before keys inside it."""

    parts: tuple[str, ...]
    line: int
    #: A macro produced it from the upstream's own columns, so it follows a rename as a star does.
    generated: bool = False
    #: It may as well be a keyword, a variable or a string, so it is no fault if no column has this name.
    optional: bool = False
    #: It is in quotes, so it is no variable whatever it begins with.
    quoted: bool = False


class Const(Node, frozen=True):
    text: str
    kind: Kind = "unknown"


class Call(Node, frozen=True):
    """A function or operator. `op` is its name, followed after a space by any options that change its result."""

    op: str
    args: "tuple[Expr, ...]" = ()
    #: The function's name as it is written, in case some file defines it, and the arguments that are given by name.
    function: "Table | None" = None
    named: tuple[str, ...] = ()


class Cast(Node, frozen=True):
    arg: "Expr"
    type: Type
    #: A value that does not convert becomes null.
    safe: bool = False


class Key(Node, frozen=True):
    """Keys read from inside a value. Array elements are transparent, so `steps` keeps the exact route."""

    arg: "Expr"
    keys: tuple[str, ...]
    line: int
    gives: Literal["same", "json", "text"] = "same"
    steps: str = ""


class Entry(Node, frozen=True):
    name: str
    value: "Expr"
    line: int


class Build(Node, frozen=True):
    """An object or struct built from keys and values. It is `open` when some key is computed."""

    entries: "tuple[Entry | Star, ...]"
    json: bool = False
    open: bool = False


class Over(Node, frozen=True):
    """A value with expressions that steer it without flowing into it: a window, an aggregate's order or filter."""

    value: "Expr"
    by: "tuple[Expr, ...]"
    form: str = ""


class Nested(Node, frozen=True):
    query: "Query"
    mode: Literal["scalar", "exists", "array"] = "scalar"


class Lambda(Node, frozen=True):
    params: tuple[str, ...]
    body: "Expr"


class Star(Node, frozen=True):
    line: int
    of: "Expr | None" = None
    skips: tuple[Name, ...] = ()
    replaces: tuple[Entry, ...] = ()
    renames: tuple[Entry, ...] = ()
    #: A regular expression that picks the columns.
    matching: str = ""


Expr = Name | Const | Call | Cast | Key | Build | Over | Nested | Lambda | Star


class Table(Node, frozen=True):
    parts: tuple[str, ...]
    line: int


class Unnest(Node, frozen=True):
    """A row for each element of `args`. `columns` names what each row holds; `extras` are positions and such."""

    args: tuple[Expr, ...]
    columns: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    #: The element's own keys are columns too.
    spreads: bool = False


class Computed(Node, frozen=True):
    """The rows of a table function. Without `columns` we do not know what it returns."""

    args: tuple[Expr, ...]
    columns: tuple[Entry, ...] = ()
    #: Its name as an asset, in case some file defines it.
    function: "Table | None" = None


class Pivot(Node, frozen=True):
    source: "Source"
    aggregates: tuple[Expr, ...]
    on: tuple[Expr, ...]
    #: The new columns: each value is the position of its aggregate. None when the data decides.
    columns: tuple[tuple[str, int], ...] | None
    group: tuple[Expr, ...] | None
    line: int


class Unpivot(Node, frozen=True):
    source: "Source"
    label: str
    #: Each new column, with the old ones that it gathers.
    columns: tuple[tuple[str, tuple[Expr, ...]], ...]
    line: int


class Source(Node, frozen=True):
    """One item of a FROM clause, with the join that attaches it."""

    what: "Table | Unnest | Computed | Pivot | Unpivot | Query"
    alias: str = ""
    columns: tuple[str, ...] = ()
    join: Literal["inner", "left", "right", "full", "semi", "anti"] = "inner"
    on: Expr | None = None
    using: tuple[Name, ...] = ()
    natural: bool = False
    #: A subquery that sees the sources before it.
    lateral: bool = False


class Item(Node, frozen=True):
    """One item of a select list. `alias` is empty where the query gives none."""

    value: Expr
    alias: str
    line: int
    #: What the engine calls it where it has neither an alias nor a natural name.
    implied: str = ""


class Select(Node, frozen=True):
    items: tuple[Item, ...]
    sources: tuple[Source, ...] = ()
    where: tuple[Expr, ...] = ()
    #: HAVING and QUALIFY, which also see the select list.
    having: tuple[Expr, ...] = ()
    group: tuple[Expr, ...] = ()
    order: tuple[Expr, ...] = ()
    #: What else decides the rows: DISTINCT, LIMIT, GROUP BY ALL.
    options: tuple[str, ...] = ()
    #: Each row is one struct.
    as_struct: bool = False


class Combine(Node, frozen=True):
    """UNION, INTERSECT or EXCEPT."""

    op: str
    branches: "tuple[Query, ...]"
    line: int
    by_name: bool = False
    order: tuple[Expr, ...] = ()


class Cte(Node, frozen=True):
    name: str
    query: "Query"
    columns: tuple[str, ...] = ()


class With(Node, frozen=True):
    ctes: tuple[Cte, ...]
    body: "Query"
    recursive: bool = False
    #: ClickHouse's named expressions.
    values: tuple[Entry, ...] = ()


class Fill(Node, frozen=True):
    """Rows or values that go into a table. With no `columns`, they go in by position, or `by_name`."""

    columns: tuple[Name, ...]
    #: None for the whole source row of a MERGE.
    rows: "Query | None"
    #: New rows, so required columns must be among them.
    inserts: bool = True
    by_name: bool = False
    #: It sees every source but the target, as the INSERT of a MERGE does.
    unmatched: bool = False


class Conflict(Node, frozen=True):
    """An INSERT counts on a unique key to find the rows that it has already: one of `columns`, of a `name`, or any."""

    line: int
    columns: tuple[str, ...] = ()
    name: str = ""
    #: A key over only some of the rows will do.
    partial: bool = False


class Change(Node, frozen=True):
    """INSERT, UPDATE, DELETE or MERGE. Its fills see `sources`, among which the target may stand."""

    target: Table
    fills: tuple[Fill, ...] = ()
    sources: tuple[Source, ...] = ()
    where: tuple[Expr, ...] = ()
    returning: tuple[Item, ...] = ()
    #: An INSERT: its new rows come from a query that sees none of the sources.
    alone: bool = False
    conflict: Conflict | None = None


Query = Select | Combine | With | Change


def natural_name(value: Expr) -> str:
    """The name that a select item has when it is given none."""
    if isinstance(value, Name):
        return value.parts[-1]
    if isinstance(value, Key) and value.gives == "same" and value.keys:
        return value.keys[-1]
    if isinstance(value, Cast):
        return natural_name(value.arg)
    return HOLE if value == Const(HOLE) else ""


def names_in(value: Expr) -> list[str]:
    """The columns that an expression names outside its subqueries, without their tables."""
    if isinstance(value, Name):
        return [value.parts[-1]]
    return [name for part in _operands(value) for name in names_in(part)]


def aggregates(value: Expr) -> bool:
    """Whether an expression is computed over a group or a window."""
    if isinstance(value, Over) or (isinstance(value, Call) and "agg" in value.op.split()):
        return True
    return any(aggregates(part) for part in _operands(value))


def _operands(value: Expr) -> tuple[Expr, ...]:
    if isinstance(value, Call):
        return value.args
    if isinstance(value, Cast | Key):
        return (value.arg,)
    if isinstance(value, Build):
        return tuple(entry.value for entry in value.entries if isinstance(entry, Entry))
    return (value.value, *value.by) if isinstance(value, Over) else ()


def function_name(name: Table) -> Table:
    """A routine's name as an asset."""
    return Table((*name.parts[:-1], f"{name.parts[-1]}()"), name.line)


def changed_table(query: Query) -> Table | None:
    """The table that a statement changes, unless it is a plain query."""
    while isinstance(query, With):
        changes = [table for cte in query.ctes if (table := changed_table(cte.query))]
        if changes and not isinstance(query.body, Change):
            return changes[0]
        query = query.body
    return query.target if isinstance(query, Change) else None
