"""Writes semantic models and metrics as queries, so that they are resolved and compared as any SQL is."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.definitions import DIMENSION, METRIC, Element, Input, Metric, SemanticModel, Sql
from downwind.link.layer import (
    METRIC_TIME,
    OWN,
    SEMANTIC_KIND,
    VALUE,
    Layer,
    Problem,
    measure_field,
    rewritten,
    time_of,
)
from downwind.model import query as q
from downwind.model.dialects import DIALECTS
from downwind.model.errors import did_you_mean
from downwind.model.place import Place
from downwind.model.settings import as_list, mapping

#: The form of the window that places an aggregate in time.
TIMED = "timed"
_AGGREGATIONS = {"sum_boolean": "sum", "average": "avg", "count_distinct_approx": "approxdistinct"}
_KNOWN = ("sum", "min", "max", "count", "count_distinct", "sum_boolean", "average", "percentile", "median")
# Metrics that each use the one before twice would double in size with every step.
_MOST_PARTS = 400
_DEEPEST = 40
_DEFAULTS = {"period_agg": "first", "calculation": "conversion_rate"}
_NO_PART_OF_THE_VALUE = ("implied", "time_granularity")


class Formula(Struct):
    """A metric or a saved query."""

    items: list[q.Item] = []
    #: Its own, and those of the metrics that it is made from.
    problems: list[Problem] = []
    inherited: list[Problem] = []
    #: Each measure in it with its model, and each metric in it with the line that names it, if this one does.
    measures: list[tuple[str, Element]] = []
    metrics: dict[str, int] = {}
    #: The models that it reads, joined ones too.
    models: list[str] = []

    @property
    def query(self) -> q.Select:
        return q.Select(tuple(self.items))


def model_query(layer: Layer, model: SemanticModel) -> q.Select:
    """A column for each entity, dimension and measure. A measure's is the value that it aggregates."""
    columns = {one.name: one.sql for one in (*model.entities, *model.dimensions)}
    columns |= {measure_field(model, one): one.sql for one in model.measures}
    source = model.source or q.Table((q.hole(model.name),), model.line)
    builtins = DIALECTS[layer.dialect].builtins

    def qualified(node: Any) -> Any:
        """A name is a column of the table, and never an element that comes before."""
        if isinstance(node, q.Name) and len(node.parts) == 1 and node.parts[0] not in builtins:
            return replace(node, parts=(model.name, *node.parts))
        return node if isinstance(node, q.Nested | q.Lambda) else None

    items = tuple(q.Item(rewritten(sql.value, qualified), name, sql.line) for name, sql in columns.items())
    return q.Select(items, (q.Source(source, model.name), *layer.joined.get(model.name, ())))


def model_table(name: str, line: int) -> q.Table:
    return q.Table((OWN, f"{SEMANTIC_KIND}.{name}"), line)


def metric_formula(layer: Layer, name: str) -> Formula:
    defined = layer.metrics[name]
    writer = _Writer(layer, defined.at)
    value = writer.metric(defined.what, (), (name,), 0)
    writer.formula.items.append(q.Item(value, VALUE, defined.at.line))
    writer.formula.problems += layer.problems.get(name, ())
    return writer.formula


def query_formula(layer: Layer, at: Place, metrics: list[Input], filters: tuple[Sql, ...]) -> Formula:
    writer = _Writer(layer, at)
    for one in metrics:
        value = writer.input(replace(one, filters=filters), (), ("",), 0)
        writer.formula.items.append(q.Item(value, one.name.replace(".", "_"), one.line))
    return writer.formula


class _Filter(Struct, frozen=True):
    sql: Sql
    #: The metrics that led to it, the last of which has it. `line` is as for `_Writer.metric`.
    path: tuple[str, ...]
    line: int


class _Writer:
    def __init__(self, layer: Layer, at: Place) -> None:
        self.layer = layer
        self.at = at
        self.formula = Formula()

    def _problem(
        self, path: tuple[str, ...], line: int, name: str, detail: str, hint: str = "", *, unknown: bool = True
    ) -> q.Expr:
        if len(path) > 1:
            at = self.layer.metrics[path[-1]].at.on(line)
            self.formula.inherited.append(Problem(at, name, f"is made from `{path[-1]}`, which {detail}", hint))
        elif unknown and self.layer.incomplete:
            self.formula.inherited.append(Problem(self.at.on(line), name, detail, hint))
        else:
            self.formula.problems.append(Problem(self.at.on(line), name, detail, hint))
        return q.Call(f"{q.HOLE} {name}")

    def metric(self, metric: Metric, filters: tuple[_Filter, ...], path: tuple[str, ...], line: int) -> q.Expr:
        """What comes from another metric is put on the `line` that names it, which is 0 for the first."""
        if metric.flaw:
            return self._problem(path, metric.line, "", f"{metric.flaw}.", unknown=False)
        self.formula.inherited += self.layer.problems.get(metric.name, ()) if len(path) > 1 else ()
        filters = (*filters, *(_Filter(sql, path, line) for sql in metric.filters))
        parts = [
            # A conversion's filters pick only the rows that it starts from.
            self.input(one, () if index and keys else filters, path, line, keys)
            for index, one in enumerate(metric.inputs)
            for keys in [self._conversion_keys(metric, index)]
        ]
        params = {key: value for key, value in metric.params.items() if key not in _NO_PART_OF_THE_VALUE}
        if metric.expr:
            value = self._derived(metric, metric.expr, parts, path, line)
        elif metric.type in ("cumulative", "conversion"):
            return q.Call(_spelt(metric.type, params), tuple(parts))
        else:
            value = q.Call("div", tuple(parts)) if metric.type == "ratio" else parts[0]
        return q.Call(_spelt("staged", params), (value,)) if params else value

    def _conversion_keys(self, metric: Metric, index: int) -> tuple[str, ...]:
        if metric.type != "conversion":
            return ()
        key = ("base_property", "conversion_property")[index]
        constants = (mapping(one).get(key) for one in as_list(metric.params.get("constant_properties")))
        return tuple(str(name).lower() for name in (metric.params.get("entity"), *constants))

    def _derived(self, metric: Metric, sql: Sql, parts: list[q.Expr], path: tuple[str, ...], line: int) -> q.Expr:
        known = {one.alias or one.name: part for one, part in zip(metric.inputs, parts, strict=True)}

        def rewrite(node: Any) -> Any:
            if not isinstance(node, q.Name) or node.optional:
                return None
            if (name := node.parts[-1].lower()) in known:
                return known[name]
            detail = f"has `{name}` in its `expr`, which is none of its inputs."
            return self._problem(path, sql.line, name, detail, did_you_mean(name, known), unknown=False)

        value: q.Expr = rewritten(sql.value, rewrite)
        return value

    def input(
        self, one: Input, filters: tuple[_Filter, ...], path: tuple[str, ...], line: int, keys: tuple[str, ...] = ()
    ) -> q.Expr:
        filters = (*filters, *(_Filter(sql, path, line) for sql in one.filters))
        known = self.layer.measures if one.is_measure else self.layer.metrics
        if one.name not in known:
            kind = "measure" if one.is_measure else "metric"
            detail = f"uses the {kind} `{one.name}`, which does not exist."
            return self._problem(path, one.line, one.name, detail, did_you_mean(one.name, known))
        if one.is_measure:
            value = self._measure(one, filters, path, line or one.line, keys)
        else:
            value = self._other(one.name, filters, path, line, one.line)
            measures = self.layer.metrics[one.name].what.inputs[:1]
            if keys and measures and measures[0].is_measure and measures[0].name in self.layer.measures:
                keyed = self._measure(replace(measures[0], line=one.line), (), path, line or one.line, keys)
                value = q.Call("matched", (value, keyed))
        return q.Call(_spelt("shifted", one.params), (value,)) if one.params else value

    def _other(self, name: str, filters: tuple[_Filter, ...], path: tuple[str, ...], line: int, own: int) -> q.Expr:
        self.formula.metrics[name] = self.formula.metrics.get(name) or (0 if line else own)
        if name in path:
            cycle = " -> ".join(f"`{one}`" for one in (*path[path.index(name) :], name))
            # Each metric on the cycle has this problem as its own.
            where = (path[:1], line or own) if name == path[0] else (path, own)
            return self._problem(*where, "cycle", f"is made from itself: {cycle}.", unknown=False)
        if len(self.formula.measures) > _MOST_PARTS or len(path) > _DEEPEST:
            return q.Call(f"{q.HOLE} {name}")
        return self.metric(self.layer.metrics[name].what, filters, (*path, name), line or own)

    def _measure(
        self, one: Input, filters: tuple[_Filter, ...], path: tuple[str, ...], line: int, keys: tuple[str, ...]
    ) -> q.Expr:
        name, measure = self.layer.measures[one.name]
        model = self.layer.models[name].what
        self.formula.measures.append((name, measure))
        self.formula.models.append(name)
        if self.layer.tool != "cube" and measure.type not in _KNOWN:
            said = f"uses `{one.name}`, whose `agg` is not known.", did_you_mean(measure.type, _KNOWN)
            self._problem(path, one.line, measure.type, *said, unknown=False)

        def own(element: str) -> q.Expr:
            if all(other.name != element for other in (*model.entities, *model.dimensions)):
                hint = did_you_mean(element, (other.name for other in (*model.entities, *model.dimensions)))
                return self._problem(path, one.line, element, f"needs `{element}`, which `{name}` lacks.", hint)
            return q.Name(("m", element), line)

        value = _aggregate(measure, q.Name(("m", measure_field(model, measure)), line))
        if window := mapping(measure.params.get("non_additive_dimension")):
            by = (window.get("name"), *as_list(window.get("window_groupings")))
            choice = str(window.get("window_choice") or "min").lower()
            value = q.Call(f"snapshot {choice}", (value, *(own(str(element).lower()) for element in by)))
        if keys:
            value = q.Call("matched", (value, *map(own, keys)))
        time = time_of(model, measure)
        value = q.Over(value, (own(time),), TIMED) if time else value
        sources = {"m": q.Source(model_table(name, line), "m")}
        where = tuple(self._filter(test, name, time, sources) for test in filters)
        return q.Nested(q.Select((q.Item(value, VALUE, line),), tuple(sources.values()), where))

    def _filter(self, test: _Filter, model: str, time: str, sources: dict[str, q.Source]) -> q.Expr:
        line = test.line or test.sql.line

        def column(written: str) -> q.Expr:
            name, grain = self.layer.split_grain(written)
            reachable = self.layer.reachable(model)
            alias, element = "m", time
            if name in reachable:
                element = reachable[name].element.name
                for entity, other in reachable[name].hops:
                    near, alias = alias, f"{alias}__{entity}__{other}"
                    on = q.Call("eq", (q.Name((near, entity), line), q.Name((alias, entity), line)))
                    sources.setdefault(alias, q.Source(model_table(other, line), alias, join="left", on=on))
                    self.formula.models.append(other)
            elif name != METRIC_TIME or not time:
                why, hint = unreachable(self.layer, name, model)
                return self._problem(test.path, test.sql.line, name, f"uses {why}", hint)
            value = q.Name((alias, element), line)
            return q.Call(f"timestamptrunc {grain}", (value,)) if grain else value

        def rewrite(node: Any) -> Any:
            if isinstance(node, q.Table):
                return replace(node, line=line)
            if not isinstance(node, q.Name):
                return None
            if node.parts[0] == DIMENSION:
                return column(node.parts[1])
            if node.parts[0] == METRIC and len(node.parts) > 2:
                each = self.input(Input(node.parts[1], test.sql.line), (), test.path, test.line)
                return q.Call("each", (each, column(node.parts[2])))
            # MetricFlow passes other names on to the engine, where a dimension is a column under its long name.
            known = self.layer.split_grain(node.parts[-1])[0] in (*self.layer.reachable(model), METRIC_TIME)
            return column(node.parts[-1]) if known else replace(node, line=line, optional=True)

        value: q.Expr = rewritten(test.sql.value, rewrite)
        return value


def unreachable(layer: Layer, name: str, model: str) -> tuple[str, str]:
    """Why a name is no dimension for a model, beginning with the name, and a hint at the one that was meant."""
    last, reachable = name.rpartition("__")[2], layer.reachable(model)
    if spellings := [one for one in reachable if one.rpartition("__")[2] == last]:
        return f"`{name}`, which from `{model}` is called `{spellings[0]}`.", ""
    for other in layer.models.values():
        if any(one.name == last for one in (*other.what.dimensions, *other.what.entities)):
            return (
                f"`{name}`, which cannot be reached from `{model}`: it is in `{other.what.name}`, and no entity leads "
                "there in two joins without repeating rows."
            ), ""
    shorter = {one.rpartition("__")[2]: one for one in reversed(reachable)}
    hint = did_you_mean(name, (*reachable, METRIC_TIME)) or did_you_mean(last, shorter)
    return f"`{name}`, which is not a dimension.", hint


def _aggregate(measure: Element, value: q.Expr) -> q.Expr:
    kind = _AGGREGATIONS.get(measure.type, measure.type)
    if kind.endswith("_distinct"):
        kind, value = kind.removesuffix("_distinct"), q.Call("distinct", (value,))
    if measure.type == "sum_boolean":
        return q.Call("countif agg", (value,))
    if kind == "percentile":
        params = mapping(measure.params.get("agg_params"))
        kind += "disc" if params.get("use_discrete_percentile") else "cont"
        kind = f"approx{kind}" if params.get("use_approximate_percentile") else kind
        return q.Call(f"{kind} agg", (value, q.Const(str(params.get("percentile")), "decimal")))
    return q.Call(f"{kind} agg", (value,))


def _spelt(name: str, params: dict[str, Any]) -> str:
    """An operation with its settings. `7 days` and `7 day` are one window, and a default is as good as none."""
    settings = {key: str(value).lower() for key, value in sorted(params.items())}
    said = (f"{k}={v.removesuffix('s') if 'window' in k else v}" for k, v in settings.items() if _DEFAULTS.get(k) != v)
    return " ".join((name, *said))
