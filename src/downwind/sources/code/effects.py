"""What evaluating code finds, in terms that no language owns. The linker turns it into assets and edges."""

from typing import Literal

from msgspec import Struct

from downwind.model.assets import Effect, Field, Traits, Use
from downwind.model.facts import Statement
from downwind.model.place import BlindSpot, Place
from downwind.model.types import UNKNOWN, Type

Parts = tuple[str, ...]
#: Why a name is no attribute of its model: "missing" when that maps the column under another name, "unmapped" when
#: it can be nothing but a column, and "perhaps" when it may be no field at all.
Doubt = Literal["", "missing", "unmapped", "perhaps"]
#: Begins a step of a path that is a column's position in a query's result.
POSITION = "#"
#: In how a value is computed, it goes before the names that the value is made from, where those are no fields.
BEHIND = " <- "
#: The home of a store that the config names, which may be a table or a topic.
EMITTED = "<emitted>"


class Store(Struct, frozen=True, array_like=True, gc=False):
    """Where data lives. A topic or file is named by its asset's id, a query by its key, a table as code spells it."""

    kind: Literal["topic", "file", "table", "query"]
    name: Parts
    #: The system of the file that declares it, where that is not the reader's.
    home: str = ""
    #: The dialect of its database, where the client tells that.
    dialect: str = ""
    #: Its model takes its columns from the database, so a name that is asked of it may be none of them.
    reflected: bool = False


class Origin(Struct, frozen=True, array_like=True, gc=False):
    """A field that a value comes from, and the line that named it."""

    store: Store
    path: Parts
    at: Place
    #: The value is that field unchanged.
    copies: bool = True
    effect: Effect = "fails"
    #: Other stores that the name may belong to instead, as after a join.
    rivals: tuple[Store, ...] = ()
    named: bool = True


class Read(Struct, frozen=True, array_like=True, gc=False):
    origin: Origin
    use: Use = "named"
    #: The fields that stand in for it when it is missing.
    beside: tuple[Origin, ...] = ()
    #: It only happens for events of these types.
    events: tuple[str, ...] = ()
    doubt: Doubt = ""


class Expected(Struct, frozen=True, array_like=True, gc=False):
    """A decoder fails unless a key holds one of the kinds that it `takes`, or may if it is one that it `converts`."""

    origin: Origin
    spelt: str
    takes: tuple[str, ...]
    converts: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


class Needed(Struct, frozen=True, array_like=True, gc=False):
    """Code compares a field with the value in `what`, uses it as one of those families, or upserts on those columns."""

    need: Literal["value", "kind", "partial key"]
    origin: Origin
    what: tuple[str, ...]


class Datum(Struct, frozen=True, array_like=True, gc=False):
    """A value as it is written. `keys` is None unless it is an object whose keys we see, all of them unless `open`."""

    at: Place
    origins: tuple[Origin, ...] = ()
    keys: "tuple[tuple[str, Datum], ...] | None" = None
    open: bool = False
    sure: bool = True
    type: Type = UNKNOWN
    #: How it is computed. Empty for a plain copy.
    form: str = ""
    #: The keys of its origins that do not come along.
    skips: tuple[str, ...] = ()
    #: The constants that it may be.
    constants: tuple[str | int | float, ...] = ()


class Put(Struct, frozen=True, array_like=True, gc=False):
    """A message is sent, or rows are written."""

    store: Store
    value: Datum
    at: Place
    event: str = ""
    #: Tells its writer from the service's others, where `event` does not.
    shape: str = ""
    #: It writes whole messages or rows, so a key that it lacks is not sent.
    whole: bool = True
    #: An Emitter checks it against its contract.
    checked: bool = False


class Sql(Struct, frozen=True, array_like=True):
    """Statements from a string in the file of `at`, with the values of their parameters and temporary views."""

    key: str
    at: Place
    statements: tuple[Statement, ...]
    params: tuple[tuple[str, Datum], ...] = ()
    dialect: str = ""
    #: Part of its text is up to the callers of its function.
    waits: bool = False
    #: The lines on which a string that went into it has a statement's first word.
    starts: tuple[Place, ...] = ()
    #: Its changes to columns are a migration's, whatever its file is called.
    deliberate: bool = False


class Model(Struct, frozen=True, array_like=True, gc=False):
    """A table as an ORM declares it. One that is not `managed` is made by someone else."""

    name: Parts
    at: Place
    fields: tuple[Field, ...]
    open: bool = False
    managed: bool = True
    #: It stands apart from the ORM's other models, so it may only describe a table of another database.
    apart: bool = False
    #: The ORM names every column in its own statements.
    selects: bool = False
    #: Its class only looks like a model, and no query is seen here to use it as one.
    assumed: bool = False
    #: The columns that it declares and never names.
    idle: tuple[str, ...] = ()
    #: Its attributes that lead to other rows.
    relations: tuple[tuple[str, Place], ...] = ()
    #: Its fields say whether they may be null.
    nulls: bool = True
    #: It was generated from the DDL, and only stands in for that.
    mirrors: bool = False
    #: The class that maps it and those above that, each as `path:Name`.
    classes: tuple[str, ...] = ()
    #: Each attribute of that class, with its table and column.
    attributes: tuple[tuple[str, Parts, str], ...] = ()
    #: It has an attribute for each column that is not `idle`. Its fields only list the values of enums.
    reflects: bool = False


class Operation(Struct, frozen=True, array_like=True):
    """A step of a migration that only means something beside the steps before it. Its tool's module reads `args`."""

    kind: str
    line: int
    args: tuple[str, ...] = ()
    members: "tuple[Member, ...]" = ()
    statements: tuple[Statement, ...] = ()
    #: Whether it changes the database, and the tool's own picture of it.
    database: bool = True
    state: bool = True
    #: The file that its statements are in, which may be a helper's.
    path: str = ""


class Member(Struct, frozen=True, array_like=True, gc=False):
    """A model's attribute: a column, a reference to the model `target`, or `many` of those through a table."""

    name: str
    at: Place
    column: str = ""
    type: Type = UNKNOWN
    nullable: bool = False
    has_default: bool = False
    primary: bool = False
    target: str = ""
    many: bool = False
    #: The table behind `many`: its name if one is given, or "-" when it is a model of its own.
    through: str = ""
    #: The names by which the target leads back, between spaces, and whether that is to a single row.
    back: str = ""
    single: bool = False
    #: Its column's name is stated, and so outlives the attribute's.
    pinned: bool = False
    values: tuple[tuple[str, Place], ...] = ()
    traits: Traits = Traits()


#: A tool that runs the numbered files of one folder, whether they are code or SQL.
AMONG_SQL = "among sql"


class Migration(Struct, frozen=True, array_like=True):
    tool: str
    at: Place
    name: str
    after: tuple[str, ...]
    operations: tuple[Operation, ...]
    replaces: tuple[str, ...] = ()
    #: It is no step, but the whole schema as the steps leave it.
    full: bool = False


class Effects(Struct, array_like=True):
    """What one function, or the top level of one file, does."""

    reads: list[Read] = []
    puts: list[Put] = []
    sql: list[Sql] = []
    models: list[Model] = []
    migrations: list[Migration] = []
    blind_spots: list[BlindSpot] = []
    #: What only holds if no caller settles it: sends with what is known of them, and why they are not known.
    open_puts: list[Put] = []
    open_spots: list[BlindSpot] = []
    #: Its callers know more than it does.
    wraps: bool = False
    #: The wrappers that it called and that were followed.
    followed: list[str] = []
    expected: list[Expected] = []
    needed: list[Needed] = []
    #: The templates and mappers that it runs, each with the line of the function or class that leads there.
    consults: list[tuple[str, int]] = []
    #: The first and last line of each function that is a step of a migration.
    steps: list[tuple[Place, int]] = []

    def extend(self, other: "Effects") -> None:
        self.wraps |= other.wraps
        for name in self.__struct_fields__:
            if name != "wraps":
                getattr(self, name).extend(getattr(other, name))

    def __bool__(self) -> bool:
        return any(getattr(self, name) for name in self.__struct_fields__)
