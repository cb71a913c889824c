"""Hands a layer's definitions to MetricFlow, which plans the joins and writes the SQL."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import sqlglot

from downwind.link.definitions import Element, Input, Metric, SemanticModel, Spine, Sql
from downwind.link.layer import Layer
from downwind.model.errors import DownwindError
from downwind.sources.semantic.reading import TEMPLATE

#: For each dialect: MetricFlow's name for the engine, and where its renderer is.
ENGINES = {
    "duckdb": ("DUCKDB", "duckdb_renderer", "DuckDb"),
    "postgres": ("POSTGRES", "postgres", "PostgresSQL"),
    "snowflake": ("SNOWFLAKE", "snowflake", "Snowflake"),
    "bigquery": ("BIGQUERY", "big_query", "BigQuery"),
    "redshift": ("REDSHIFT", "redshift", "Redshift"),
    "databricks": ("DATABRICKS", "databricks", "Databricks"),
    "spark": ("DATABRICKS", "databricks", "Databricks"),
    "trino": ("TRINO", "trino", "Trino"),
}
#: The schema under which MetricFlow is told of every table. The real names are put in afterwards.
TABLES = "dw__table"
_MOST_SAID = 400

Json = dict[str, Any]


class MissingExtra(DownwindError):
    pass


class Manifest:
    def __init__(self, layer: Layer, dialect: str) -> None:
        self.layer = layer
        self.dialect = dialect

    def _sql(self, sql: Sql) -> str:
        """An expression for the engine at hand, which need not be the project's own."""
        if self.dialect == self.layer.dialect:
            return sql.text + "\n" * ("--" in sql.text)
        calls: list[str] = []

        def hide(call: re.Match[str]) -> str:
            calls.append(call[0])
            return f"dw__call_{len(calls) - 1}"

        try:
            text = sqlglot.transpile(TEMPLATE.sub(hide, sql.text), self.layer.dialect, self.dialect, comments=False)[0]
        except sqlglot.errors.SqlglotError:
            return sql.text
        return re.sub(r"dw__call_(\d+)", lambda call: calls[int(call[1])], text)

    def _filter(self, filters: Sequence[Sql]) -> Json:
        templates = [{"where_sql_template": self._sql(one)} for one in filters]
        return {"filter": {"where_filters": templates}} if filters else {}

    def _element(self, element: Element, kind: str) -> Json:
        params = {key: _lowered(value) for key, value in element.params.items()}
        if element.type == "time":
            params["type_params"] = {"time_granularity": "day"} | (params.get("type_params") or {})
        return {"name": element.name, kind: element.type, "expr": self._sql(element.sql)} | params

    def model(self, model: SemanticModel, index: int, measures: set[str]) -> Json:
        return {
            "name": model.name,
            "node_relation": {"alias": f"t{index}", "schema_name": TABLES},
            "defaults": {"agg_time_dimension": model.time or None},
            "primary_entity": model.primary_entity or None,
            "entities": [self._element(one, "type") for one in model.entities],
            "dimensions": [self._element(one, "type") for one in model.dimensions],
            "measures": [self._element(one, "agg") for one in model.measures if one.name in measures],
        }

    def _input(self, one: Input) -> Json:
        return {"name": one.name, "alias": one.alias or None, **_lowered(one.params), **self._filter(one.filters)}

    def metric(self, metric: Metric) -> Json:
        inputs = list(map(self._input, metric.inputs))
        kinds = ["measure" if one.is_measure else "metric" for one in metric.inputs]
        terms = {key: _lowered(value) for key, value in metric.params.items() if key != "implied"}
        grain = terms.pop("time_granularity", None)
        params: Json
        if metric.type == "ratio":
            params = {"numerator": inputs[0], "denominator": inputs[1]}
        elif metric.expr:
            params = {"expr": self._sql(metric.expr), "metrics": inputs}
        elif metric.type == "conversion":
            params = {
                "conversion_type_params": terms | {f"base_{kinds[0]}": inputs[0], f"conversion_{kinds[1]}": inputs[1]}
            }
        elif kinds[0] == "metric":
            params = {"cumulative_type_params": terms | {"metric": inputs[0]}}
        else:
            params = {"measure": inputs[0]} | ({"cumulative_type_params": terms} if metric.type == "cumulative" else {})
        return {"name": metric.name, "type": metric.type, "type_params": params, "time_granularity": grain} | (
            self._filter(metric.filters)
        )

    def whole(self, metrics: Sequence[str], models: Sequence[str], spines: Sequence[Spine]) -> Json:
        """Only what a query needs, so that a fault elsewhere does not stop it. Spines are numbered after models."""
        chosen = [self.layer.metrics[name].what for name in metrics]
        measures = {one.name for metric in chosen for one in metric.inputs if one.is_measure}
        return {
            "semantic_models": [self.model(self.layer.models[n].what, i, measures) for i, n in enumerate(models)],
            "metrics": list(map(self.metric, chosen)),
            "project_configuration": {"time_spines": [_spine(one, i) for i, one in enumerate(spines, len(models))]},
        }


def _spine(spine: Spine, index: int) -> Json:
    return {
        "node_relation": {"alias": f"t{index}", "schema_name": TABLES},
        "primary_column": {"name": spine.column, "time_granularity": spine.grain},
        "custom_granularities": [{"name": name, "column_name": column} for name, column in spine.custom.items()],
    }


def _lowered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _lowered(item) for key, item in value.items()}
    return list(map(_lowered, value)) if isinstance(value, list) else value.lower() if isinstance(value, str) else value


def compiled(manifest: Json, dialect: str, **request: Any) -> str:
    """The SQL for a request, whose keys are those of MetricFlow's own."""
    if dialect not in ENGINES:
        raise DownwindError(
            f"MetricFlow writes no SQL for {dialect}. Choose one of {', '.join(ENGINES)} with --dialect."
        )
    for name in ("metricflow", "metricflow_semantics", "metricflow_semantic_interfaces"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
        from metricflow.protocols.sql_client import SqlEngine
        from metricflow_semantics.model.dbt_manifest_parser import parse_manifest_from_dbt_generated_manifest
        from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup
    except ImportError:
        raise MissingExtra("To query metrics, install MetricFlow: pip install 'downwind[metrics]'.") from None
    engine, module, kind = ENGINES[dialect]
    renderer: Callable[[], object] = getattr(import_module(f"metricflow.sql.render.{module}"), f"{kind}SqlPlanRenderer")
    client: Any = SimpleNamespace(sql_engine_type=SqlEngine[engine], sql_plan_renderer=renderer())
    try:
        lookup = SemanticManifestLookup(parse_manifest_from_dbt_generated_manifest(json.dumps(manifest)))
        explained = MetricFlowEngine(lookup, client).explain(MetricFlowQueryRequest.create(**request))
        return str(explained.sql_statement.without_descriptions.sql)
    except Exception as error:  # it refuses with many kinds of error, assertions among them
        raise DownwindError(f"MetricFlow refuses this query: {_reason(error)}.") from error


def _reason(error: Exception) -> str:
    message = re.search(r"Message:\s*(.*?)\s*(?:Query Input:|Suggestions:|Issue Location:|$)", str(error), re.DOTALL)
    words = " ".join((message[1] if message else str(error) or type(error).__name__).split()).rstrip(".")
    return words if len(words) <= _MOST_SAID else words[:_MOST_SAID] + "..."
