"""Reads MetricFlow's definitions.

There are four layouts: `semantic_models` with measures (dbt 1.6), metrics under `models` (dbt 1.12), MetricFlow's own
documents, and the metrics of dbt before 1.6.
"""

import re
from typing import Any

from downwind.link.definitions import DIMENSION, Element, Input, Metric, SavedQuery, SemanticModel, Spine, Sql
from downwind.model import query as q
from downwind.model.settings import as_list, entries, is_true, mapping, merged
from downwind.sources.semantic.reading import Reading, line_of, listed, picked, prose, tests_of, word
from downwind.sql.templates import refs

_TYPES = ("simple", "ratio", "derived", "cumulative", "conversion")
_MARKS = ("type_params", "calculation_method", "numerator", "input_metrics", "input_metric", "base_metric")
_FILLS = ("join_to_timespine", "fill_nulls_with")
_OLD_METRIC = re.compile(r"""\{\{\s*metric\(\s*["'](\w+)["']\s*\)\s*\}\}""")


class MetricFlow(Reading):
    def document(self, data: Any, *, in_dbt: bool) -> None:
        self._in_dbt = in_dbt
        for entry in self.named(data, "semantic_models") + self.named(data, "semantic_model"):
            self._model(entry)
        for entry in entries(data.get("models")):
            if entry.get("name") is not None:
                self._dbt_model(entry)
        for key in ("metrics", "metric"):
            # Many other tools have a key of this name.
            if in_dbt or any(mark in entry for entry in entries(as_list(data.get(key))) for mark in _MARKS):
                for entry in self.named(data, key):
                    self._metric(entry)
        for entry in entries(as_list(data.get("saved_queries") or data.get("saved_query"))):
            if "name" in entry and isinstance(entry.get("query_params"), dict):
                self._saved_query(entry, entry["query_params"])
        self._configuration(mapping(data.get("project_configuration")))

    def _source(self, entry: Any) -> q.Table | None:
        if relation := mapping(entry.get("node_relation")):
            parts = (relation.get(key) for key in ("database", "schema_name", "alias"))
            name = str(relation.get("relation_name") or ".".join(str(part) for part in parts if part))
            # MetricFlow's own files may leave a `$schema` to be filled in.
            return self.table(re.sub(r"\$\{?(\w+)\}?", lambda m: q.hole(m[1]), name), line_of(entry, "node_relation"))
        text, line = str(entry.get("model") or ""), line_of(entry, "model")
        if not text:
            self.gap(line, f"`{entry.get('name')}` has no `model`")
            return None
        found = refs.mentioned(text)
        return self._own(found[0].parts, line) if found else self.table(text, line)

    def _own(self, parts: tuple[str, ...], line: int) -> q.Table:
        """Outside a dbt project, a `ref` is the table of that name."""
        return q.Table(parts if self._in_dbt else parts[-1:], line)

    def _element(self, entry: Any, kind: str, *keys: str) -> Element:
        description = prose(entry.get("description"))
        return Element(word(entry["name"]), word(entry.get(kind)), self.expr(entry), description, picked(entry, *keys))

    def _model(self, entry: Any) -> None:
        measures = self.named(entry, "measures")
        keys = ("agg_params", "non_additive_dimension", "agg_time_dimension")
        model = SemanticModel(
            word(entry["name"]),
            entry.line,
            self._source(entry),
            tuple(self._element(one, "type") for one in self.named(entry, "entities")),
            tuple(self._element(one, "type", "type_params", "is_partition") for one in self.named(entry, "dimensions")),
            tuple(self._element(one, "agg", *keys) for one in measures),
            word(mapping(entry.get("defaults")).get("agg_time_dimension")),
            word(entry.get("primary_entity")),
            self.config(entry),
        )
        self.found.models.append(model)
        for one in measures:
            if is_true(one.get("create_metric")):
                inputs = (Input(word(one["name"]), one.line, is_measure=True),)
                self._add(one, "simple", inputs, params={"implied": True}, outer=model.config)

    def _dbt_model(self, entry: Any) -> None:
        table = self._own(refs.ref_name(str(entry["name"])), entry.line)
        columns = [column for column in entries(entry.get("columns")) if column.get("name") is not None]
        if spine := mapping(entry.get("time_spine")):
            name = str(spine.get("standard_granularity_column"))
            grain = next((word(one.get("granularity")) for one in columns if one["name"] == name), "")
            self.found.spines.append(Spine(table, name, grain or "day", _custom_grains(spine)))
        switch = entry.get("semantic_model")
        if not isinstance(switch, dict) and not is_true(switch):
            return
        derived = entry.get("derived_semantics") if mapping(entry.get("derived_semantics")) else None
        found: dict[str, list[Element]] = {"entity": [], "dimension": []}
        for kind, key in (("entity", "entities"), ("dimension", "dimensions")):
            for column in (column for column in columns if column.get(kind)):
                own = mapping(column[kind]) or {"type": column[kind]}
                sql = self.column(str(column["name"]), line_of(column, "name"))
                found[kind].append(_of_column(picked(column, "name", "description", "granularity") | own, sql))
            found[kind] += [_of_column(one, self.expr(one)) for one in self.named(derived, key)] if derived else []
        own_config = {key: value for key, value in self.config(entry).items() if key != "enabled"}
        config = merged(own_config, self.config(mapping(switch)))
        metrics = self.named(entry, "metrics")
        self.found.models.append(
            SemanticModel(
                word(mapping(switch).get("name") or entry["name"]),
                line_of(entry, "semantic_model"),
                table,
                tuple(found["entity"]),
                tuple(found["dimension"]),
                tuple(self._inline_measure(one) for one in metrics if one.get("agg")),
                word(entry.get("agg_time_dimension")),
                word(entry.get("primary_entity")),
                config,
            )
        )
        for one in metrics:
            self._metric(one, config)

    def _inline_measure(self, entry: Any) -> Element:
        params = picked(entry, "agg_time_dimension")
        if entry.get("percentile") is not None:
            discrete = word(entry.get("percentile_type")) == "discrete"
            params["agg_params"] = picked(entry, "percentile") | {"use_discrete_percentile": discrete}
        if window := picked(mapping(entry.get("non_additive_dimension")), "name", "window_agg", "group_by"):
            params["non_additive_dimension"] = {
                "name": window.get("name"),
                "window_choice": window.get("window_agg", "min"),
                "window_groupings": window.get("group_by", []),
            }
        return Element(word(entry["name"]), word(entry["agg"]), self.expr(entry), params=params)

    def _inputs(self, holder: Any, *keys: str) -> tuple[Input, ...]:
        found = []
        for key in (key for key in keys if key in holder):
            for item, line in listed(holder, key):
                own = mapping(item)
                params = picked(own, "offset_window", "offset_to_grain", *_FILLS)
                name, filters = word(own.get("name") if own else item), self.filters(own) if own else ()
                found.append(Input(name, line, key.endswith("measure"), word(own.get("alias")), filters, params))
        return tuple(found)

    def _metric(self, entry: Any, outer: dict[str, Any] | None = None) -> None:
        if "calculation_method" in entry or ("type_params" not in entry and ("model" in entry or "sql" in entry)):
            return self._old_metric(entry)
        kind = word(entry.get("type")) or "simple"
        given = entry["type_params"] if mapping(entry.get("type_params")) else entry
        terms = mapping(given.get(f"{kind}_type_params")) or given
        params: dict[str, Any] = {}
        expr, wanted = None, 1
        if kind == "simple" and outer is not None and entry.get("agg"):
            inputs: tuple[Input, ...] = (Input(word(entry["name"]), entry.line, True, params=picked(entry, *_FILLS)),)
        elif kind == "ratio":
            inputs, wanted = self._inputs(given, "numerator", "denominator"), 2
        elif kind == "derived":
            inputs = self._inputs(given, "metrics", "input_metrics")
            expr, wanted = self.expr(given) if given.get("expr") is not None else None, len(inputs) or 1
        elif kind == "conversion":
            inputs = self._inputs(terms, "base_measure", "base_metric", "conversion_measure", "conversion_metric")
            params, wanted = picked(terms, "entity", "calculation", "window", "constant_properties"), 2
        else:
            inputs = self._inputs(given, "measure", "input_metric") or self._inputs(terms, "metric")
            if kind == "cumulative":
                keys = ("window", "grain_to_date", "period_agg")
                params = picked(given, *keys) | picked(terms, *keys)
        flaw = ""
        if kind not in _TYPES:
            flaw = f"has the type `{kind}`, which is none of {', '.join(_TYPES)}"
        elif len(inputs) != wanted or (kind == "derived" and expr is None):
            flaw = f"lacks what a {kind} metric needs: {_NEEDS[kind]}"
        return self._add(entry, kind, inputs, expr, params, outer, flaw)

    def _add(
        self,
        entry: Any,
        kind: str,
        inputs: tuple[Input, ...],
        expr: Sql | None = None,
        params: dict[str, Any] | None = None,
        outer: dict[str, Any] | None = None,
        flaw: str = "",
        filters: tuple[Sql, ...] = (),
    ) -> None:
        self.found.metrics.append(
            Metric(
                word(entry["name"]),
                entry.line,
                kind,
                inputs,
                expr,
                filters or self.filters(entry),
                (params or {}) | picked(entry, "time_granularity"),
                prose(entry.get("description")),
                prose(entry.get("label")),
                merged(outer or {}, self.config(entry)),
                tests_of(entry),
                is_true(entry.get("hidden")),
                flaw,
            )
        )

    def _old_metric(self, entry: Any) -> None:
        """It names a model and its columns, so it gets a semantic model of its own."""
        name, method = word(entry["name"]), word(entry.get("calculation_method") or entry.get("type"))
        key = "expression" if "expression" in entry else "sql"
        text, line = str(entry.get(key)), line_of(entry, key)
        if method in ("derived", "expression"):
            inputs = tuple(Input(word(one), line) for one in dict.fromkeys(_OLD_METRIC.findall(text)))
            return self._add(entry, "derived", inputs, self.sql(_OLD_METRIC.sub(r"\1", text), line))
        columns = {word(one): at for one, at in listed(entry, "dimensions")}
        filters = []
        for one in entries(entry.get("filters")):
            column, test = word(one.get("field")), f"{one.get('operator')} {self.render(str(one.get('value')))}"
            columns.setdefault(column, one.line)
            template = f"{{{{ Dimension('{name}_row__{column}') }}}} {test}"
            filters.append(self.sql(template, one.line, f"{DIMENSION}.{name}_row__{column} {test}"))
        time = word(entry.get("timestamp"))
        dimensions = [Element(one, "categorical", self.column(one, at)) for one, at in columns.items() if one != time]
        dimensions += [Element(time, "time", self.column(time, line_of(entry, "timestamp")))] if time else []
        measure = Element(name, method, self.sql("1", line) if text == "*" else self.expr(entry, key))
        source, config = self._source(entry), self.config(entry)
        self.found.models.append(
            SemanticModel(
                f"{name}_rows", entry.line, source, (), tuple(dimensions), (measure,), time, f"{name}_row", config
            )
        )
        window = mapping(entry.get("window"))
        params = {"window": f"{window.get('count')} {window.get('period')}"} if window else {}
        inputs = (Input(name, line, is_measure=True),)
        return self._add(entry, "cumulative" if window else "simple", inputs, params=params, filters=tuple(filters))

    def _saved_query(self, entry: Any, params: Any) -> None:
        groups = tuple(self.group_by(str(text), line) for text, line in listed(params, "group_by"))
        metrics, filters = self._inputs(params, "metrics"), groups + self.filters(params, "where")
        self.found.queries.append(SavedQuery(word(entry["name"]), entry.line, metrics, filters, (), self.config(entry)))

    def _configuration(self, entry: Any) -> None:
        for one in entries(entry.get("time_spines")):
            column = mapping(one.get("primary_column"))
            if table := self._source(one):
                grain = word(column.get("time_granularity")) or "day"
                self.found.spines.append(Spine(table, str(column.get("name")), grain, _custom_grains(one)))
        for one in entries(entry.get("time_spine_table_configurations")):
            if "$" not in str(one.get("location")) and (table := self.table(str(one.get("location")), one.line)):
                self.found.spines.append(Spine(table, str(one.get("column_name")), word(one.get("grain")) or "day"))


_NEEDS = {
    "simple": "a `measure`, or an `agg` under a model",
    "ratio": "a `numerator` and a `denominator`",
    "derived": "an `expr` and the metrics in it",
    "cumulative": "a `measure` or an `input_metric`",
    "conversion": "a base and a conversion measure or metric",
}


def _of_column(entry: dict[str, Any], sql: Sql) -> Element:
    params = picked(entry, "is_partition")
    if grain := word(entry.get("granularity")):
        params["type_params"] = {"time_granularity": grain} | picked(entry, "validity_params")
    return Element(word(entry["name"]), word(entry.get("type")), sql, prose(entry.get("description")), params)


def _custom_grains(spine: Any) -> dict[str, str]:
    grains = entries(spine.get("custom_granularities"))
    return {word(one.get("name")): str(one.get("column_name") or one.get("name")) for one in grains}
