"""What a semantic layer declares, in one form for every tool and layout."""

from typing import Any

from msgspec import Struct

from downwind.model import query as q

#: In a filter, `DIMENSION.name` is a dimension or entity, and `METRIC.name.entity` a metric for each entity.
DIMENSION = "dw__dimension"
METRIC = "dw__metric"
#: In Cube's SQL, `CUBE.name` is a cube's table, and `MEMBER.name` or `MEMBER.cube.name` one of its members.
CUBE = "dw__cube"
MEMBER = "dw__member"
GRAINS = "nanosecond microsecond millisecond second minute hour day week month quarter year".split()


class Sql(Struct, frozen=True, array_like=True):
    text: str
    line: int
    value: q.Expr


class Element(Struct, frozen=True, array_like=True):
    """An entity, dimension, measure or join. `type` is, for a measure, its aggregation."""

    name: str
    type: str
    sql: Sql
    description: str = ""
    #: What else the tool needs, under MetricFlow's keys.
    params: dict[str, Any] = {}


class SemanticModel(Struct, frozen=True, array_like=True):
    name: str
    line: int
    #: Its rows. None where they could not be read, or come from the cube that it extends.
    source: q.Table | q.Query | None
    entities: tuple[Element, ...] = ()
    dimensions: tuple[Element, ...] = ()
    measures: tuple[Element, ...] = ()
    #: The dimension that places a measure in time, unless the measure names another.
    time: str = ""
    primary_entity: str = ""
    config: dict[str, Any] = {}
    #: Cube's.
    joins: tuple[Element, ...] = ()
    extends: str = ""


class Input(Struct, frozen=True, array_like=True):
    """A measure or metric that a metric is made from."""

    name: str
    line: int
    is_measure: bool = False
    alias: str = ""
    filters: tuple[Sql, ...] = ()
    #: Offsets, and how gaps are filled.
    params: dict[str, Any] = {}


class MetricTest(Struct, frozen=True, array_like=True):
    line: int
    #: As written. It is checked when it is run.
    spec: Any


class Metric(Struct, frozen=True, array_like=True):
    name: str
    line: int
    #: simple, ratio, derived, cumulative or conversion.
    type: str
    inputs: tuple[Input, ...] = ()
    expr: Sql | None = None
    filters: tuple[Sql, ...] = ()
    #: Windows, and the terms of a conversion.
    params: dict[str, Any] = {}
    description: str = ""
    label: str = ""
    #: `meta`, `group` and `enabled`.
    config: dict[str, Any] = {}
    tests: tuple[MetricTest, ...] = ()
    #: Only other metrics use it.
    hidden: bool = False
    #: What is wrong with the way that it is written.
    flaw: str = ""


class SavedQuery(Struct, frozen=True, array_like=True):
    """A saved query of MetricFlow, or a view of Cube."""

    name: str
    line: int
    #: For a view these are any members, and `cube.*` is all of a cube's but the `excludes`.
    metrics: tuple[Input, ...]
    filters: tuple[Sql, ...] = ()
    excludes: tuple[str, ...] = ()
    config: dict[str, Any] = {}


class Spine(Struct, frozen=True, array_like=True):
    """A table with a row for each day, or each other `grain`."""

    table: q.Table
    column: str
    grain: str = "day"
    #: Each custom grain, with its column.
    custom: dict[str, str] = {}


class Definitions(Struct, array_like=True):
    """One file."""

    #: "metricflow" or "cube". Empty for a file that defines nothing.
    tool: str = ""
    models: list[SemanticModel] = []
    metrics: list[Metric] = []
    queries: list[SavedQuery] = []
    spines: list[Spine] = []
    #: Lines that could not be read, and why.
    gaps: list[tuple[int, str]] = []
    #: The whole file could not be read, so it may define anything.
    unread: bool = False
