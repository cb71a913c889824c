"""What linking one unit yields."""

import zlib
from typing import Literal

from msgspec import Struct, field

from downwind.model.assets import Asset, Edge, Effect, Logic, Ref
from downwind.model.facts import Parameter
from downwind.model.place import BlindSpot, Place
from downwind.model.types import UNKNOWN, Type

Parts = tuple[str, ...]
#: The kind of an asset that was dropped, or of a dbt model that does not exist.
MISSING = "missing"
#: What a drift fault says is wrong with its column or table.
NOT_MIGRATED, NOT_MODELLED, OTHER_NULLS = "not migrated", "not modelled", "other nulls"
FaultKind = Literal["field", "shadowed", "asset", "ambiguous", "count", "required", "type", "contract", "drift"]


class Fault(Struct, frozen=True, array_like=True, gc=False):
    """A use that does not hold.

    `shadowed` is no fault by itself: the name is missing from `refs` but something else takes it, which is only
    a break if `refs` had it before.
    """

    kind: FaultKind
    #: The id of the asset that the statement makes or changes.
    reader: str
    at: Place
    name: str
    #: The fields that may be meant, or that are involved.
    refs: tuple[Ref, ...] = ()
    detail: str = ""
    effect: Effect = "fails"
    beside: tuple[Ref, ...] = ()
    #: In a migration that runs only once, so that it matters only to the change that adds it.
    once: bool = False
    #: For a clash of types: the engine converts, so whether it fails depends on the values.
    coerced: bool = False
    #: In a view that CASCADE dropped, which an old migration may have made.
    cascaded: bool = False

    @property
    def is_write(self) -> bool:
        """Of a clash of types: a value does not fit the column `name`. No other clash has a name."""
        return bool(self.name)

    @property
    def counts(self) -> bool:
        """Whether it is wrong by itself. A type clash is only believed when a change of type brings it about."""
        return self.kind not in ("shadowed", "type", "drift") and not self.once


class Write(Struct, frozen=True, array_like=True, gc=False):
    """`writer` puts a value in a field. Each key of a built object is a write of its own."""

    ref: Ref
    writer: str
    at: Place
    logic: Logic | None = None
    type: Type = UNKNOWN
    nullable: bool = True
    #: The value is built here from keys that we see, so a key that is not among them is not sent.
    built: bool = False
    #: It is built, but from parts that we cannot all see.
    open: bool = False
    #: The type of event that it belongs to, where a topic carries several.
    event: str = ""
    #: It is a whole message, which an Emitter checks against its contract.
    checked: bool = False
    #: The constants that it may be.
    constants: tuple[str | int | float, ...] = ()


class Expects(Struct, frozen=True, array_like=True, gc=False):
    """A decoder fails unless a key holds one of the kinds that it `takes`, or may if it is one that it `converts`."""

    ref: Ref
    reader: str
    at: Place
    #: The type as the reader spells it.
    spelt: str
    takes: tuple[str, ...]
    converts: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


Need = Literal[
    "value", "cases", "key", "partial key", "named key", "any key", "join", "natural", "filled", "kind", "call"
]


class Relies(Struct, frozen=True, array_like=True, gc=False):
    """What a use counts on, beside names and types. Rules ask whether that held at the base, and whether it still does.

    - `value`: the field can take the value in `what`. `cases`: it takes no others. Both hold a `mark` of each value.
    - `key` and `partial key`: the columns in `what` are a unique key. `named key`: a key has this name.
    - `any key`: the keys among these columns stand. `join`: they find one row at most.
    - `natural`: they are all that a NATURAL JOIN matches. `filled`: the field is never null.
    - `kind`: its type is of one of these families. It is noted where the reader cannot see the type.
    - `call`: the routine that `ref.field` names takes arguments of these kinds, each perhaps after its name and `=`.
    """

    need: Need
    ref: Ref
    what: tuple[str, ...]
    reader: str
    at: Place
    effect: Effect = "fails"
    #: Other fields that the compared value may come from, or the other side of a NATURAL JOIN.
    beside: tuple[Ref, ...] = ()


def mark(value: object) -> str:
    """Stands for a literal. It tells a field's few values apart, and is too short to give a secret away."""
    return f"{zlib.crc32(str(value).encode(errors='replace')) & 0xFFFFFF:06x}"


class Signature(Struct, frozen=True, array_like=True, gc=False):
    """A routine that stands, or a statement by which one is `gone`."""

    id: str
    name: Parts
    at: Place
    parameters: tuple[Parameter, ...] | None = None
    gone: bool = False


class Binding(Struct, frozen=True, array_like=True, gc=False):
    """A table's name as it is written, and the asset that it was taken to mean."""

    written: Parts
    asset: str
    reader: str
    at: Place


class Pairing(Struct, frozen=True, array_like=True, gc=False):
    """Columns that are matched by position, in an INSERT or a UNION."""

    reader: str
    at: Place
    left: tuple[str, ...]
    right: tuple[str, ...]
    #: The assets whose column order decides it.
    assets: tuple[str, ...]


class Gone(Struct, frozen=True, array_like=True, gc=False):
    """A statement dropped or renamed a field or an asset."""

    ref: Ref
    at: Place
    now: str = ""


class Deprecated(Struct, frozen=True, array_like=True, gc=False):
    """A contract announces that a field, or a whole asset, will go."""

    ref: Ref
    at: Place
    remove_after: str = ""
    replaced_by: str = ""


class Filled(Struct, frozen=True, array_like=True, gc=False):
    """A trigger sets a column, or a migration has set it in the rows that were there, from these `sources`."""

    ref: Ref
    at: Place
    by: Literal["trigger", "backfill"]
    sources: tuple[Ref, ...] = ()


class Mapped(Struct, frozen=True, array_like=True, gc=False):
    """Code knows a column as an attribute of a model."""

    ref: Ref
    attribute: str
    at: Place
    #: The model's class and those above it, each as `path:Name`. None where the model is no class.
    classes: tuple[str, ...] = ()


class Usage(Struct, array_like=True):
    """Everything but the assets, which other units load without the rest."""

    edges: list[Edge] = []
    faults: list[Fault] = []
    writes: list[Write] = []
    bindings: list[Binding] = []
    pairings: list[Pairing] = []
    gone: list[Gone] = []
    deprecated: list[Deprecated] = []
    expects: list[Expects] = []
    #: The columns whose stored values a migration multiplies or divides.
    rescaled: list[tuple[Ref, Place]] = []
    #: The tables and columns that a full schema beside migrations states.
    stated: list[tuple[Ref, Place]] = []
    #: The attributes of models that lead to other rows, each as if it were a field of its table.
    relations: list[tuple[Ref, Place]] = []
    mapped: list[Mapped] = []
    relies: list[Relies] = []
    routines: list[Signature] = []
    filled: list[Filled] = []

    def extend(self, other: "Usage") -> None:
        for name in self.__struct_fields__:
            getattr(self, name).extend(getattr(other, name))


class Linked(Struct):
    assets: list[Asset] = []
    usage: Usage = field(default_factory=Usage)
    blind_spots: list[BlindSpot] = []


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """All that is needed of a linked unit until someone looks inside it."""

    #: For each asset that it defines, a digest of what its readers can tell about it.
    shapes: dict[str, str]
    #: The assets that it defines, reads or writes, or might have meant.
    touches: tuple[str, ...]
    assets_key: str
    usage_key: str
    faults: int
    blind_spots: tuple[BlindSpot, ...]
    #: The last names of the routines that it defines or calls.
    routines: tuple[str, ...] = ()
