"""Compiles a query of metrics, and runs it. It takes declared names and plain values, and never SQL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import exp

from downwind.estate.workspace import Workspace
from downwind.link.definitions import GRAINS, Spine
from downwind.link.graph import Graph
from downwind.link.layer import METRIC_TIME, Layer, time_of
from downwind.metrics.cube_query import Cut, cube_select
from downwind.metrics.data import Data, as_table, opened_data, physical
from downwind.metrics.filters import Filter, Unquoted, Where, literal, read_filters
from downwind.metrics.manifest import TABLES, Manifest, compiled
from downwind.metrics.printer import CannotRun, NoTable, generated
from downwind.metrics.vocabulary import Dimension, dimensions_of, find_dimension, find_metric, problem_of
from downwind.model import query as q
from downwind.model.assets import Ref, asset_name
from downwind.model.errors import DownwindError, did_you_mean
from downwind.sources.semantic.formula import metric_formula

_STAND_IN = re.compile(rf"{TABLES}\.t(\d+)|dw__value_(\d+)")
_USUAL_SPINE = Spine(q.Table(("metricflow_time_spine",), 1), "date_day")
_DAYS = """(select cast(first_day + interval '1 day' * days.n as date) as date_day
from (select cast(min(moment) as date) as first_day, cast(max(moment) as date) as last_day from ({}) as moments) as span
cross join lateral generate_series(0, last_day - first_day) as days(n))"""


@dataclass(frozen=True, slots=True)
class MetricTable:
    """The answer to a query of metrics. Without data it has only its `sql`."""

    sql: str
    columns: list[str]
    rows: list[tuple[Any, ...]]
    #: What was passed over in the data's files.
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Request:
    metrics: Sequence[str]
    by: Sequence[str] = ()
    where: Where = ()
    grain: str | None = None
    limit: int | None = None


def answer(
    workspace: Workspace, request: Request, location: str | None, directory: Path, dialect: str | None, *, runs: bool
) -> MetricTable:
    """The SQL is for the data at `location`, or else in `dialect`, or else in the project's own."""
    graph = workspace.scan()
    found = [find_metric(graph, name) for name in request.metrics]
    if not found:
        raise DownwindError("No metric was given. `downwind metrics list` shows them.")
    layer = found[0][0]
    if other := next((name for own, name in found if own is not layer), None):
        raise DownwindError(f"`{found[0][1]}` and `{other}` are in different projects. Query each separately.")
    query = Query(graph, layer, [name for _, name in found], request)
    try:
        if location is None:
            return MetricTable(query.sql(dialect or layer.dialect, None), [], [])
        with opened_data(location, directory) as connection:
            data = Data(graph, connection)
            return query.run(data) if runs else MetricTable(query.sql(connection.dialect, data), [], [])
    except CannotRun as error:
        advice = " Build the models, or give other data." * isinstance(error, NoTable)
        raise DownwindError(f"The query cannot run{' on this data' * bool(location)}: {error}.{advice}") from None


class Query:
    def __init__(self, graph: Graph, layer: Layer, metrics: list[str], request: Request) -> None:
        self.graph, self.layer, self.limit = graph, layer, request.limit
        self.metrics = list(dict.fromkeys(metrics))
        if problem := next(filter(None, (problem_of(layer, name) for name in metrics)), None):
            raise DownwindError(problem)
        if request.limit is not None and (type(request.limit) is not int or request.limit < 1):
            raise DownwindError(f"The limit {request.limit!r} is not a number of rows. Give a whole number from 1 up.")
        self.formulas = [metric_formula(layer, name) for name in self.metrics]
        self.models = dict.fromkeys(model for formula in self.formulas for model in formula.models)
        self.by = self._groups(request)
        self.where = list(map(self._filter, read_filters(request.where)))

    def _dimension(self, written: str) -> tuple[Dimension, str]:
        dimension, grain = find_dimension(self.layer, self.metrics, str(written))
        self.models |= dict.fromkeys(model for reach in dimension.reaches for _, model in reach.hops)
        return dimension, grain

    def _groups(self, request: Request) -> list[Cut]:
        chosen = [self._dimension(name) for name in request.by]
        wanted = (request.grain or "").strip().lower()
        grains = [*GRAINS, *(name for spine in self.layer.spines for name in spine.custom)]
        if wanted and wanted not in grains:
            raise DownwindError(f"`{wanted}` is no grain.{did_you_mean(wanted, grains) or ' Give day, month or such.'}")
        if wanted and not any(dimension.grain and not grain for dimension, grain in chosen):
            chosen.insert(0, self._dimension(self._own_time()))
        for dimension, grain in ((dimension, grain or wanted) for dimension, grain in chosen if dimension.grain):
            if self.layer.tool != "cube" and grain in GRAINS and GRAINS.index(grain) < GRAINS.index(dimension.grain):
                raise DownwindError(
                    f"`{dimension.name}` is kept by {dimension.grain}, so it cannot be split by {grain}."
                )
        self._require_time(chosen)
        cuts = ((one, grain or wanted if one.grain else "") for one, grain in chosen)
        return list({(one.name, grain): (one, grain) for one, grain in cuts}.values())

    def _own_time(self) -> str:
        """What `--grain` cuts when no time is named. Cube has no `metric_time`."""
        if self.layer.tool != "cube":
            return METRIC_TIME
        times = [one for one in dimensions_of(self.layer, self.metrics).values() if one.grain]
        own = [one for one in times if not one.reaches[0].hops] or times
        if len(own) != 1:
            choices = " or ".join(f"`{one.name}`" for one in own[:6]) or "and these measures share none"
            raise DownwindError(f"`--grain` needs a time in `--by`: {choices}.")
        return own[0].name

    def _require_time(self, chosen: list[tuple[Dimension, str]]) -> None:
        for name, formula in zip(self.metrics, self.formulas, strict=True):
            parts = [self.layer.metrics[one].what for one in (name, *formula.metrics)]
            settings = {key for one in parts if one.type != "conversion" for key in one.params}
            settings |= {key for one in parts for used in one.inputs for key in used.params}
            looks_back = settings & {"offset_window", "offset_to_grain", "window", "grain_to_date"}
            if looks_back and not any(dimension.grain for dimension, _ in chosen):
                raise DownwindError(f"`{name}` compares periods, so it needs a grain. Add one, as in `--grain month`.")

    def _filter(self, test: Filter) -> tuple[Cut, Filter]:
        """With the values in the dimension's type."""
        dimension, grain = self._dimension(test.dimension)
        reach = dimension.reaches[0] if dimension.reaches else None
        field = reach and self.graph.field(Ref(self.layer.model_id(reach.model), reach.element.name))
        is_text = bool(dimension.grain) or bool(field and field.type.kind == "text") or test.operator.endswith("like")
        values = tuple(one.typed() if isinstance(one, Unquoted) and not is_text else one for one in test.values)
        return (dimension, grain), Filter(test.dimension, test.operator, values)

    def run(self, data: Data) -> MetricTable:
        sql = self.sql(data.connection.dialect, data)
        return MetricTable(sql, *data.connection.select(sql), data.notes)

    def sql(self, dialect: str, data: Data | None) -> str:
        return self._cube_sql(dialect, data) if self.layer.tool == "cube" else self._metricflow_sql(dialect, data)

    def _cube_sql(self, dialect: str, data: Data | None) -> str:
        readers = set(map(self.layer.model_id, self.layer.models))
        uses = (use for one in sorted(readers) for usage in self.graph.usages(one) for use in usage.bindings)
        tables = {use.written: use.asset for use in uses if use.reader in readers}

        def table(written: q.Table) -> exp.Expr:
            if written.parts not in tables:
                raise CannotRun("the table of a cube is only known at run time")
            asset_id = tables[written.parts]
            return data.relation(asset_id) if data else as_table(physical(self.graph, asset_id), quoted=None)

        select = cube_select(self.layer, self.metrics, self.by, self.where, table)
        for name in select.find_all(exp.Identifier) if dialect == "snowflake" else ():
            # Names are kept in lower case, and Snowflake keeps an unquoted one in capitals.
            name.set("quoted", not re.fullmatch(r"[a-z_]\w*", name.name))
        return generated(select.limit(self.limit) if self.limit else select, dialect, pretty=True)

    def _metricflow_sql(self, dialect: str, data: Data | None) -> str:
        """MetricFlow renders a filter as a template, so its values are put in only after that."""
        models, spines = list(self.models), self.layer.spines or [_USUAL_SPINE]
        needed = dict.fromkeys((*self.metrics, *(name for formula in self.formulas for name in formula.metrics)))
        manifest = Manifest(self.layer, dialect).whole(list(needed), models, spines)
        by = ["__".join(filter(None, (dimension.name, grain))) for dimension, grain in self.by]
        values: list[Any] = []
        where = [_template(cut, test, values) for cut, test in self.where]
        request = {"group_by_names": by, "order_by_names": by, "where_constraints": where}
        sql = compiled(manifest, dialect, metric_names=self.metrics, limit=self.limit, **request)

        def filled(match: re.Match[str]) -> str:
            if match[2]:
                return literal(values[int(match[2])]).sql(dialect)
            if (index := int(match[1])) < len(models):
                return self._table(self._source(models[index]), dialect, data)
            return self._spine(spines[index - len(models)], dialect, data)

        return _STAND_IN.sub(filled, sql)

    def _source(self, model: str) -> str:
        own = self.layer.model_id(model)
        source = self.layer.models[model].what.source
        uses = (use for usage in self.graph.usages(own) for use in usage.bindings if use.reader == own)
        found = next((use.asset for use in uses if isinstance(source, q.Table) and use.written == source.parts), None)
        if found is None or self.graph.asset(found) is None or any(f.reader == own for f in self._missing(own)):
            raise DownwindError(f"The table of `{model}` is not known. Correct it at {self.layer.models[model].at}.")
        return found

    def _missing(self, asset_id: str) -> list[Any]:
        return [fault for usage in self.graph.usages(asset_id) for fault in usage.faults if fault.kind == "asset"]

    def _table(self, asset_id: str, dialect: str, data: Data | None) -> str:
        if data is None:
            return generated(as_table(physical(self.graph, asset_id), quoted=None), dialect)
        relation = data.relation(asset_id)
        return generated(exp.Subquery(this=relation) if isinstance(relation, exp.Query) else relation, dialect)

    def _spine(self, spine: Spine, dialect: str, data: Data | None) -> str:
        """The project's own table of days, or else the days from the first row to the last."""
        name = spine.table.parts[-1]
        own = f"{self.layer.system}:{name}"
        asset_id = own if self.graph.asset(own) or len(spine.table.parts) < 2 else f":{'.'.join(spine.table.parts)}"
        if data.find(asset_id) if data else self.graph.asset(own) or self.layer.spines:
            return self._table(asset_id, dialect, data)
        if spine.grain != "day" or any(grain in spine.custom for _, grain in self.by):
            raise NoTable(asset_name(asset_id))
        if dialect not in ("duckdb", "postgres") or METRIC_TIME not in dimensions_of(self.layer, self.metrics):
            raise DownwindError("This query needs a table with a row for each day. Declare a `time_spine` on a model.")
        moments: dict[str, None] = {}
        for name, measure in (pair for formula in self.formulas for pair in formula.measures):
            model = self.layer.models[name].what
            for one in (one for one in model.dimensions if one.name == time_of(model, measure)):
                time = sqlglot.transpile(one.sql.text, self.layer.dialect, dialect)[0]
                moments[f"select {time} as moment from {self._table(self._source(name), dialect, data)} as own"] = None
        column = exp.to_identifier(spine.column).sql(dialect)
        return _DAYS.replace("date_day", column).format(" union all ".join(moments))


def _template(cut: Cut, test: Filter, values: list[Any]) -> str:
    """A filter as MetricFlow takes it. Its own values are added to `values`, and it has their places there."""
    dimension, grain = cut
    if dimension.grain:
        subject = f"TimeDimension('{dimension.name}', '{grain or dimension.grain}')"
    else:
        subject = f"{'Entity' if dimension.type == 'entity' else 'Dimension'}('{dimension.name}')"
    names = ", ".join(f"dw__value_{len(values) + index}" for index in range(len(test.values)))
    values += test.values
    return f"{{{{ {subject} }}}} {test.operator} {f'({names})' if test.operator.endswith('in') else names}"
