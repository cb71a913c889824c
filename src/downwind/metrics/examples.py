"""Runs a metric's tests on DuckDB: these rows go in, and this number must come out."""

import json
import math
import re
from datetime import date
from decimal import Decimal
from typing import Any

from sqlglot import exp

from downwind.engines.connect import DuckDb, duckdb_reason
from downwind.link.graph import Graph
from downwind.link.layer import Layer
from downwind.link.questions import walks
from downwind.metrics.data import Data, as_table, physical
from downwind.metrics.manifest import MissingExtra
from downwind.metrics.numbers import metric_number, shown
from downwind.metrics.printer import CannotRun
from downwind.metrics.query import Query, Request
from downwind.model.assets import Asset, Ref
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.settings import as_list
from downwind.model.text import plural

_KEYS = ("name", "description", "given", "expect", "by", "where", "grain", "within")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?")
_TYPES = {"integer": "bigint", "decimal": "double", "float": "double", "text": "varchar"}


def failure(graph: Graph, layer: Layer, name: str, spec: dict[str, Any]) -> str:
    """What went wrong, after the test's name. Empty if it passes."""
    if odd := next((key for key in spec if key not in _KEYS), None):
        return f"has the key `{odd}`, which a test does not take.{did_you_mean(odd, _KEYS)}".rstrip(".")
    given, within = spec.get("given"), spec.get("within", 0)
    if not isinstance(given, dict) or "expect" not in spec or not isinstance(within, int | float):
        return "needs `given`, with a list of rows for each table, and `expect`; `within` is a number"
    try:
        with DuckDb() as database:
            database.confine([])  # An `expr` is the repository's SQL.
            data = Data(graph, database, builds=True)
            for index, (table, rows) in enumerate(given.items()):
                asset = _meant(graph, layer, name, table)
                _load(database, f"given_{index}", _columns(graph, asset, rows or []), rows or [])
                data.given[asset.id] = (f"given_{index}",)
            if not spec.keys() & {"by", "where", "grain"} and not isinstance(spec["expect"], list):
                return _compared(metric_number(data, layer, name), spec["expect"], within)
            where = spec.get("where") or ()
            request = Request([name], as_list(spec.get("by")), where, spec.get("grain") and str(spec["grain"]))
            table = Query(graph, layer, [name], request).run(data)
            return _rows_compared(table.columns, table.rows, spec["expect"], within)
    except MissingExtra:
        raise
    except (CannotRun, DownwindError) as error:
        return f"cannot run: {str(error).rstrip('.')}"


def _meant(graph: Graph, layer: Layer, metric: str, name: str) -> Asset:
    """The nearest table of this name that the metric is made from. A semantic model's name means its table."""
    reached = walks.upstream(graph, [Ref(layer.metric_id(metric))])
    sources = {one.asset.id: one.asset for one in reached if one.asset.kind in ("table", "view")}
    wanted = re.sub(r"^(?:ref|source)\(|[\"'\s)]", "", name.lower()).replace(",", ".")
    # A filter or a group of the test may join a model that the metric itself does not.
    tables = {
        model: asset
        for model in layer.models
        for edge in graph.edges_to(layer.model_id(model))[:1]
        if (asset := graph.asset(edge.source.asset))
    }
    for asset in (*sources.values(), *tables.values()):
        if any(f".{spelt.lower()}".endswith(f".{wanted}") for spelt in (asset.name, *asset.aliases)):
            return asset
    if wanted in tables:
        return tables[wanted]
    known = [physical(graph, one)[-1] for one in sources]
    raise CannotRun(f"`{name}` is not a table that the metric is made from.{did_you_mean(wanted, known)}")


def _columns(graph: Graph, asset: Asset, rows: Any) -> dict[str, str]:
    """The type of each column. One that no row gives is null."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise CannotRun(f"the rows of `{asset.name}` must be a list of mappings, as in `- {{id: 1}}`")
    kinds = {field.name.lower(): field.type.kind for field in asset.fields}
    read = [edge.source.field.partition(".")[0].lower() for edge in graph.edges_from(asset.id) if edge.source.field]
    given = [key.lower() for row in rows for key in row]
    if not asset.open and (odd := next((key for key in given if key not in kinds), None)):
        raise CannotRun(f"`{asset.name}` has no column `{odd}`.{did_you_mean(odd, kinds)}")
    return {
        name: _type(
            kinds.get(name, ""), [v for row in rows for k, v in row.items() if k.lower() == name and v is not None]
        )
        for name in dict.fromkeys((*kinds, *read, *given))
    }


def _type(kind: str, values: list[Any]) -> str:
    if kind in ("text", "boolean", "date", "timestamp", "json") or (not values and kind in _TYPES):
        return _TYPES.get(kind, kind)
    kinds = set(map(type, values))
    if kinds <= {str} and values:
        is_day, is_moment = (all(map(form.fullmatch, values)) for form in (_DAY, _MOMENT))
        # A cast to a timestamp would drop an offset.
        moment = "timestamptz" if any(re.search(r":.*[Z+-]", one) for one in values) else "timestamp"
        return "date" if is_day else moment if is_moment else "varchar"
    options = (({bool}, "boolean"), ({int}, "bigint"), ({int, float}, "double"), ({dict, list}, "json"))
    return next((name for types, name in options if kinds <= types), "varchar") if values else ""


def _load(database: DuckDb, name: str, columns: dict[str, str], rows: list[dict[str, Any]]) -> None:
    import duckdb

    def cell(value: Any, kind: str) -> str:
        text = json.dumps(value) if isinstance(value, dict | list | bool) else str(value)
        literal = "null" if value is None else exp.Literal.string(text).sql("duckdb")
        return f"cast({literal} as {kind})"

    def quoted(column: str) -> str:
        return exp.to_identifier(column, quoted=True).sql("duckdb")

    typed = {column: kind for column, kind in columns.items() if kind} or {"dw__row": "bigint"}
    lowered = [{key.lower(): value for key, value in row.items()} for row in rows]
    values = ", ".join(f"({', '.join(cell(row.get(c), kind) for c, kind in typed.items())})" for row in lowered or [{}])
    untyped = "".join(f", null as {quoted(column)}" for column in columns if column not in typed)
    table, names = as_table((f"{name}_rows",)).sql("duckdb"), ", ".join(map(quoted, typed))
    try:
        database.raw.execute(f"create table {table} as from (values {values}) as given({names}) limit {len(rows)}")
        database.raw.execute(f"create view {name} as select *{untyped} from {table}")
    except duckdb.Error as error:
        raise CannotRun(duckdb_reason(error)) from None


def _agree(found: Any, expected: Any, within: float) -> bool:
    if isinstance(found, int | float | Decimal) and isinstance(expected, int | float):
        return math.isclose(found, expected, rel_tol=1e-9, abs_tol=within)
    if isinstance(found, date):
        return str(found).removesuffix("+00:00").removesuffix(" 00:00:00") == str(expected).replace("T", " ")
    return bool(found == expected) or (found is not None and expected is not None and str(found) == str(expected))


def _compared(found: Any, expected: Any, within: float) -> str:
    return "" if _agree(found, expected, within) else f"expects {shown(expected)}, and gets {shown(found)}"


def _rows_compared(columns: list[str], rows: list[tuple[Any, ...]], expected: Any, within: float) -> str:
    if not isinstance(expected, list):
        is_one = len(rows) == 1
        return _compared(rows[0][-1], expected, within) if is_one else f"expects one number, and gets {len(rows)} rows"
    left = list(rows)
    for wanted in expected:
        if not isinstance(wanted, dict):
            return "expects rows, so each must be a mapping from a column to its value"
        places = {key: _position(key, columns) for key in wanted}
        match = next((r for r in left if all(_agree(r[at], wanted[key], within) for key, at in places.items())), None)
        if match is None:
            got = "; ".join(", ".join(map(shown, row)) for row in left[:5]) or "none"
            return f"expects the row {', '.join(map(shown, wanted.values()))}, and the rows left are: {got}"
        left.remove(match)
    return f"gets {plural(len(left), 'more row')}, such as {', '.join(map(shown, left[0]))}" if left else ""


def _position(key: str, columns: list[str]) -> int:
    """A column goes by its whole name, or by a part of it between double underscores or dots."""
    found = [at for at, column in enumerate(columns) if column == key.lower()]
    found = found or [
        at for at, column in enumerate(columns) if f"__{key.lower()}__" in f"__{column}__".replace(".", "__")
    ]
    if len(found) != 1:
        raise CannotRun(f"`{key}` is not one of its columns, which are {', '.join(columns)}")
    return found[0]
