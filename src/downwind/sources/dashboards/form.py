"""What every dashboard tool comes down to: assets that compute fields from one source, and from each other's."""

from msgspec import Struct

from downwind.model.assets import Ref, Use

#: In SQL: the source's alias, the schema under which another part is read, and the start of a `Mention`'s name.
TABLE, PART, MENTION = "dw__table", "dw__part", "dw__field_"


class Sql(Struct, frozen=True):
    """`forms` are its texts, one for each way through its template."""

    forms: tuple[str, ...]
    line: int


class Mention(Struct, frozen=True):
    """A field of a part, or a whole part, that is known without linking."""

    ref: Ref
    line: int
    #: The part is fully known, and has no such field.
    missing: bool = False


class Item(Struct, frozen=True):
    """A field. With no name, or with another `use`, it is a condition or a choice of what to show."""

    name: str
    sql: Sql
    use: Use = "value"
    #: What is done to the value, such as a measure's `sum`.
    function: str = ""


class Part(Struct, frozen=True):
    id: str
    kind: str
    path: str
    line: int
    #: A query. Or, if it `unnests`, an array.
    source: Sql | None = None
    unnests: bool = False
    #: It has every column of its source, beside its items.
    passes_on: bool = False
    items: tuple[Item, ...] = ()
    #: `MENTION` and a position here stands for each in the SQL.
    mentions: tuple[Mention, ...] = ()
    #: The parts that it takes whole, and how.
    uses: tuple[tuple[Mention, Use], ...] = ()
    #: Other names by which its items call the source.
    table_names: tuple[str, ...] = ()
    #: What other parts call it under the schema `PART`.
    key: str = ""
    dialect: str = ""
    owners: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    #: What its owners call it, where that is not its first alias.
    label: str = ""
    open: bool = False
    gaps: tuple[tuple[int, str], ...] = ()
