"""What was seen at run time: queries, lineage events, builds and deploys. These are stored, so only add to them."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from downwind.model.assets import Use

#: The repository of a place that is evidence, and no line of any file.
RUN_TIME = "run-time"
#: The systems of those who were seen to read.
ROLE, JOB = "role", "job"


class Logged(Struct, frozen=True, omit_defaults=True):
    """A statement that a role ran, without its literals and comments."""

    who: str
    sql: str
    dialect: str
    database: str = ""
    schema: str = ""
    #: The dbt node that it builds or tests, by its unique id, and the table that this makes.
    node: str = ""
    makes: tuple[str, ...] = ()


class Sighting(Struct, frozen=True):
    """Who ran a query or a job, and when. `recent` counts the last 30 days."""

    who: str
    first: datetime
    last: datetime
    count: int
    recent: int
    #: The file and line that it came from.
    source: str = ""
    #: The last part of the name of the table whose rows the query changes.
    writes: str = ""


class Node(Struct, frozen=True, order=True, array_like=True):
    """A dataset or a job, as OpenLineage names it."""

    namespace: str
    name: str
    is_job: bool = False


class Link(Struct, frozen=True, array_like=True):
    source: Node
    field: str
    target: Node
    target_field: str
    use: Use = "value"
    copies: bool = False
    #: `count` or `masked`, where the event says so.
    through: tuple[str, ...] = ()


class Facet(Struct, frozen=True, omit_defaults=True):
    """The part of a facet that we keep. One that is sent again replaces it whole."""

    about: Node
    kind: Literal["schema", "symlinks", "ownership", "columnLineage", "lineage", "sql"]
    #: Paths with their types; or owners, or a query and its dialect; or other names; or lineage.
    columns: tuple[tuple[str, str], ...] = ()
    words: tuple[str, ...] = ()
    nodes: tuple[Node, ...] = ()
    links: tuple[Link, ...] = ()
    deleted: bool = False


class Told(Struct, frozen=True, omit_defaults=True):
    """What an event, or all the events of one run, say about lineage."""

    inputs: tuple[Node, ...] = ()
    outputs: tuple[Node, ...] = ()
    facets: tuple[Facet, ...] = ()


class Result(Struct, frozen=True, omit_defaults=True):
    """How another tool's build, test or freshness check of an asset ended."""

    #: A dataset. In the namespace `dbt`, a node's unique id; in `table`, a name in SQL.
    about: Node
    kind: Literal["build", "test", "freshness"]
    name: str
    at: datetime
    ok: bool
    detail: str = ""
    field: str = ""
    #: The time of the newest row, where it was measured.
    newest: datetime | None = None


class Event(Struct, frozen=True):
    """An event with no run says how things stand, and one with no job has its dataset there."""

    job: Node
    run: str
    type: str
    at: datetime
    told: Told
    #: Each dataset that a check of this event is about, with the check's name, column and verdict.
    assertions: tuple[tuple[Node, str, str, bool], ...] = ()


class Deploy(Struct, frozen=True):
    commit: str
    at: datetime
    name: str = ""


class BadLine(Struct, frozen=True):
    line: int
    reason: str


class SeenTable(Struct, frozen=True, array_like=True):
    schema: str
    name: str
    #: Each with its type as the database spells it, and whether it may be null.
    columns: tuple[tuple[str, str, bool], ...]


class Catalog(Struct, frozen=True):
    """The tables of a database at one time."""

    #: Its URL, without secrets.
    source: str
    dialect: str
    at: datetime
    tables: tuple[SeenTable, ...]
    #: The only schema that was read, if not all were.
    schema: str = ""

    @property
    def has_schemas(self) -> bool:
        """Where a schema is a database, code seldom names it."""
        return self.dialect not in ("mysql", "clickhouse")
