"""What a file states, in order: the statements that the linker replays.

Facts hold lines but no path, so that they can be cached by a file's content alone.
"""

from msgspec import Struct

from downwind.model.assets import UniqueKey
from downwind.model.query import Name, Node, Query, Select, Table
from downwind.model.types import UNKNOWN, Type

#: The values of an enum or of a CHECK, each with its line.
Listed = tuple[tuple[str, int], ...]


class Column(Struct, frozen=True, array_like=True, gc=False):
    name: str
    line: int
    type: Type = UNKNOWN
    nullable: bool = True
    has_default: bool = False
    fields: "tuple[Column, ...]" = ()
    values: Listed = ()
    #: For a generated column: the words of its expression.
    made_from: tuple[str, ...] = ()


class Create(Node, frozen=True):
    """A table or view, from `columns`, from a `query`, or from both."""

    table: Table
    kind: str = "table"
    columns: tuple[Column, ...] = ()
    query: Query | None = None
    #: Tables whose columns it takes first: LIKE, INHERITS, PARTITION OF, CLONE.
    like: tuple[Table, ...] = ()
    open: bool = False
    temporary: bool = False
    if_missing: bool = False
    #: Later changes to the columns of those that it is `like` reach it too.
    inherits: bool = False
    #: For the rows that a function returns: its parameters.
    variables: tuple[str, ...] = ()
    keys: tuple[UniqueKey, ...] = ()
    #: The table that a ClickHouse view writes its rows to.
    into: Table | None = None
    #: Columns that it has beside those of its query, as a SQLMesh model's history has.
    beside: tuple[Column, ...] = ()
    #: It only gives a view a new query.
    amends: bool = False


class Keyed(Node, frozen=True):
    """A table gains the key `adds`, loses the one named `drops`, or with `to` renames that. It is `*` for any table."""

    table: Table
    adds: UniqueKey | None = None
    drops: str = ""
    to: str = ""


class AddColumn(Node, frozen=True):
    table: Table
    column: Column
    #: The column that it follows: empty for the first place, None for the last.
    after: str | None = None


class DropColumn(Node, frozen=True):
    table: Table
    name: str
    line: int
    cascade: bool = False


class AlterColumn(Node, frozen=True):
    """Changes what is not None."""

    table: Table
    name: str
    line: int
    new_name: str | None = None
    type: Type | None = None
    nullable: bool | None = None
    has_default: bool | None = None
    values: Listed | None = None
    #: Its values are multiplied or divided on the way to a new type.
    rescales: bool = False


class Rename(Node, frozen=True):
    """A bare `to` keeps the schema. `what` is as for Drop."""

    table: Table
    to: tuple[str, ...]
    what: str = "relation"


class Inherit(Node, frozen=True):
    """A table becomes a partition or an heir of `parent`, or `ends` being one."""

    table: Table
    parent: Table
    ends: bool = False


class Drop(Node, frozen=True):
    """`what` is a relation, a schema, a routine or a trigger."""

    table: Table
    what: str = "relation"
    cascade: bool = False
    #: Which of a routine's overloads, where it says.
    signature: tuple[str, ...] | None = None


class Run(Node, frozen=True):
    """A query, or a change to rows."""

    query: Query
    line: int


class Parameter(Struct, frozen=True, array_like=True, gc=False):
    name: str
    #: The kind of its type, where the engine refuses an argument of another.
    kind: str = ""
    optional: bool = False
    #: It takes any number of arguments.
    many: bool = False


class Routine(Node, frozen=True):
    """A function, procedure or trigger, or without a name a block that runs at once.

    `variables` are the names in its body that are not columns.
    """

    table: Table
    body: "tuple[Statement, ...]"
    variables: tuple[str, ...] = ()
    #: The columns that it names on the row of a trigger, and the trigger's table.
    row: tuple[Name, ...] = ()
    on: Table | None = None
    #: The routine that a trigger runs.
    calls: Table | None = None
    #: The kinds of its parameters, where the engine tells overloads apart by them.
    signature: tuple[str, ...] = ()
    #: The columns that it sets on the row of a trigger.
    fills: tuple[str, ...] = ()
    #: What it names on variables that hold a row, each as a query over where that row comes from.
    records: tuple[Select, ...] = ()
    #: It returns rows, and a Create beside it defines its asset.
    returns_rows: bool = False
    #: None where they could not be told.
    parameters: tuple[Parameter, ...] | None = None


class Unread(Node, frozen=True):
    """A statement that could not be read, with what it seems to define or alter, and to use."""

    line: int
    reason: str
    table: Table | None = None
    #: The kind of asset that it defines; empty when it only alters `table`, which is `*` for any.
    kind: str = ""
    uses: tuple[Table, ...] = ()


class SearchPath(Node, frozen=True):
    """Sets where bare names are looked for."""

    schemas: tuple[str, ...]


class EnumType(Node, frozen=True):
    """Gives a type these values or attributes, with those of the type that it `extends`, less the one it `drops`."""

    name: str
    values: Listed = ()
    extends: str = ""
    drops: str = ""
    attributes: tuple[Column, ...] = ()
    #: What is given is the new name of what it drops.
    renames: bool = False


Statement = (
    EnumType
    | Keyed
    | Create
    | AddColumn
    | DropColumn
    | AlterColumn
    | Rename
    | Inherit
    | Drop
    | Run
    | Routine
    | Unread
    | SearchPath
)
