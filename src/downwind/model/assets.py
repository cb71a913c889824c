"""What the graph is made of: assets, their fields, and the edges between them."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from downwind.model.place import Place
from downwind.model.types import UNKNOWN, Type

Origin = Literal["code", "runtime", "declared"]
Effect = Literal["fails", "null"]
#: How one thing depends on another: it gets its value; it has its rows decided by it; or it only fails to build
#: without it. The strongest comes first.
How = Literal["value", "rows", "build"]
HOWS: tuple[How, ...] = ("value", "rows", "build")
#: In an edge's `through`: the value only picks a branch of a CASE.
CONDITION = "condition"
#: The systems that are another company's.
VENDORS = ("segment", "amplitude", "posthog", "vendor")
Use = Literal["value", "filter", "join", "group", "sort", "window", "named", "rows"]


class Ref(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A field, by its asset's id and its dotted path. An empty path is the whole asset."""

    asset: str
    field: str = ""

    def child(self, key: str) -> "Ref":
        return Ref(self.asset, f"{self.field}.{key}" if self.field else key)

    @property
    def leaf(self) -> str:
        return self.field.rpartition(".")[2]

    @property
    def parent(self) -> "Ref":
        return Ref(self.asset, self.field.rpartition(".")[0])


def within(path: str, outer: str) -> bool:
    """Whether `path` is `outer` or lies inside it. Everything lies inside the empty path."""
    return not outer or path == outer or path.startswith(outer + ".")


class Logic(Struct, frozen=True, array_like=True, gc=False):
    """How a value is computed, apart from spelling: a digest of the operations, and the fields put into them.

    An empty `form` is a plain copy of the one input.
    """

    form: str
    inputs: tuple[Ref, ...] = ()
    #: Where it has `coalesce(new, old)` of two fields of one row or object: the same with `new` alone.
    unguarded: "Logic | None" = None


#: The logic of a value that depends on something we could not resolve.
LOST = Logic("?")


class Traits(Struct, frozen=True, array_like=True, gc=False):
    """What an ORM says of a column's values. `infer` writes it into a contract, and an upsert may need a key."""

    #: It is the primary key, or a part of it.
    key: bool = False
    unique: bool = False
    #: Each group of columns that starts with this one, and whose values are unique together.
    unique_with: tuple[tuple[str, ...], ...] = ()
    #: What it refers to: `table.column`, or the key of the model `path:Name`.
    refers: str = ""
    description: str = ""


class Field(Struct, frozen=True, array_like=True, gc=False):
    """A column or key. `fields` are the keys inside it, or inside its elements; `open` says that there may be more."""

    name: str
    at: Place
    type: Type = UNKNOWN
    nullable: bool = True
    fields: "tuple[Field, ...]" = ()
    open: bool = True
    origin: Origin = "code"
    #: An INSERT may leave it out even if it is not nullable.
    has_default: bool = False
    logic: Logic | None = None
    #: Earlier names, from migrations that renamed it.
    was: tuple[str, ...] = ()
    #: Where its name, type or nullability was last stated, if that is not `at`.
    altered_at: Place | None = None
    #: The values that an enum type, a CHECK or an ORM's choices let it take, each with where it is listed.
    values: tuple[tuple[str, Place], ...] = ()
    traits: Traits = Traits()


def walk_fields(fields: tuple[Field, ...], prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every field at any depth with its path, parents first."""
    for field in fields:
        yield prefix + field.name, field
        if field.fields:
            yield from walk_fields(field.fields, f"{prefix}{field.name}.")


class UniqueKey(Struct, frozen=True, array_like=True, gc=False):
    """A primary key, or a unique constraint or index."""

    columns: tuple[str, ...]
    name: str = ""
    #: It covers only some of the rows.
    partial: bool = False


class Governed(Struct, frozen=True, array_like=True, gc=False):
    """Who may `ref` a dbt model, and the constraints of its contract, each as its type and what it is on."""

    access: str = "protected"
    group: str = ""
    constraints: tuple[tuple[str, str], ...] = ()
    #: The types of constraint that its adapter enforces.
    enforced: tuple[str, ...] = ()
    versioned: bool = False


class Asset(Struct, frozen=True, array_like=True, gc=False):
    """A table, view, query, topic, job or dashboard. It is `open` when it may have fields that we cannot see."""

    id: str
    kind: str
    at: Place
    fields: tuple[Field, ...] = ()
    open: bool = False
    owners: tuple[str, ...] = ()
    #: False when no file defines it, and we only know that something uses it.
    defined: bool = True
    #: Its definition could not be read, so its missing fields prove nothing.
    unread: bool = False
    #: Names that an open asset is known not to have, as after `select * except (x)`.
    lacks: tuple[str, ...] = ()
    #: Other names that it goes by, such as a dbt model's name in the warehouse.
    aliases: tuple[str, ...] = ()
    #: The conditions that decide which rows it has, and the outer joins that decide only what is in them.
    filters: tuple[Logic, ...] = ()
    joins: tuple[Logic, ...] = ()
    #: The fields that an enforced dbt contract promises.
    promised: tuple[Field, ...] = ()
    #: How dbt builds it: its materialization, or `seed` or `snapshot`. Empty for what is not dbt's.
    built: str = ""
    #: What its owners call it, where that is not its name, and where it can be seen.
    label: str = ""
    url: str = ""
    keys: tuple[UniqueKey, ...] = ()
    governed: Governed = Governed()

    @property
    def system(self) -> str:
        return self.id.partition(":")[0]

    @property
    def name(self) -> str:
        return asset_name(self.id)

    @property
    def title(self) -> str:
        return self.label or (self.id if self.system in VENDORS else self.name)


def asset_name(asset_id: str) -> str:
    return asset_id.partition(":")[2]


class Edge(Struct, frozen=True, array_like=True, gc=False):
    """`target` depends on `source`. An edge between whole assets that `copies` carries every field we cannot see."""

    source: Ref
    target: Ref
    at: Place
    use: Use = "value"
    #: The reader spells the field's name, so it breaks when the name goes. A star does not.
    named: bool = True
    #: The value arrives unchanged, so the keys inside it arrive too, all but those in `skips`.
    copies: bool = False
    skips: tuple[str, ...] = ()
    #: What the reader does when the field is missing.
    effect: Effect = "fails"
    #: The name could also belong to another table of the statement.
    guessed: bool = False
    #: The fields that stand in for it when it is null, as in COALESCE.
    beside: tuple[Ref, ...] = ()
    origin: Origin = "code"
    #: The reader looks at this field only in events of these types. Empty for all.
    events: tuple[str, ...] = ()
    #: The functions that the value passes through on every way to the target, such as `count` or `md5`.
    through: tuple[str, ...] = ()
    #: The other lines of the file that compute it on the way, as in the CTEs after `at`.
    via: tuple[int, ...] = ()

    @property
    def kind(self) -> Literal["direct", "indirect"]:
        return "direct" if self.use == "value" else "indirect"
