"""dbt's cross-database macros. They yield SQL with the same inputs and type as the real ones, in any dialect."""

from collections.abc import Callable
from typing import Any


def _function(name: str, kind: str, *parameters: str, units: tuple[str, ...] = ()) -> Callable[..., str]:
    """A macro whose result is a `kind` computed from its arguments. `units` are those that are not SQL."""

    def macro(*args: Any, **kwargs: Any) -> str:
        given = dict(zip(parameters, args, strict=False)) | kwargs
        values = [
            f"'{str(value).strip(chr(39))}'" if key in units else str(value)
            for key, value in given.items()
            if value is not None
        ]
        call = f"dbt_{name}({', '.join(values)}\n)"
        return f"cast({call} as {kind})" if kind else call

    return macro


def _listagg(measure: Any, delimiter_text: Any = "','", order_by_clause: Any = None, limit_num: Any = None) -> str:
    return f"cast(dbt_listagg(array_agg({measure} {order_by_clause or ''}\n), {delimiter_text}) as varchar)"


def _date_spine(datepart: Any, start_date: Any, end_date: Any) -> str:
    return f"select dbt_date_spine('{datepart}', {start_date}\n, {end_date}\n) as date_{datepart}"


def _constant(text: str) -> Callable[..., str]:
    return lambda *_args, **_kwargs: text


def builtin_macros(dialect: str) -> dict[str, Callable[..., Any]]:
    text = {"bigquery": "string", "spark": "string", "databricks": "string", "postgres": "text"}.get(dialect, "varchar")
    types = {
        "string": text, "timestamp": "timestamp", "float": "float", "numeric": "numeric(28, 6)", "bigint": "bigint",
        "int": "integer", "boolean": "boolean",
    }  # fmt: skip
    return {
        **{f"type_{name}": _constant(spelling) for name, spelling in types.items()},
        **{
            f"current_timestamp{end}": _constant("current_timestamp")
            for end in ("", "_backcompat", "_in_utc_backcompat", "_in_utc")
        },
        "snapshot_get_time": _constant("current_timestamp"),
        "except": _constant("except distinct" if dialect == "bigquery" else "except"),
        "intersect": _constant("intersect distinct" if dialect == "bigquery" else "intersect"),
        "any_value": lambda expression: f"any_value({expression})",
        "bool_or": lambda expression: f"bool_or({expression})",
        "cast": lambda field, type: f"cast({field} as {type})",
        "safe_cast": lambda field, type: f"try_cast({field} as {type})",
        "cast_bool_to_text": lambda field: f"cast({field} as {text})",
        "concat": lambda fields: f"concat({', '.join(map(str, fields))})",
        "string_literal": lambda value: f"'{value}'",
        "escape_single_quotes": lambda expression: str(expression).replace(
            "'", "\\'" if dialect == "bigquery" else "''"
        ),
        "equals": lambda expr1, expr2: f"({expr1} is not distinct from {expr2})",
        "date": lambda year, month, day: f"cast('{year}-{month}-{day}' as date)",
        "array_construct": lambda inputs=(), data_type=None: f"dbt_array({', '.join(map(str, inputs))})",
        "generate_series": lambda upper_bound: f"select dbt_series({upper_bound}) as generated_number",
        "listagg": _listagg,
        "date_spine": _date_spine,
        "dateadd": _function("dateadd", "", "datepart", "interval", "from_date_or_timestamp", units=("datepart",)),
        "datediff": _function("datediff", "bigint", "first_date", "second_date", "datepart", units=("datepart",)),
        "date_trunc": lambda datepart, date: (
            f"date_trunc({date}, {datepart})" if dialect == "bigquery" else f"date_trunc('{datepart}', {date})"
        ),
        "last_day": _function("last_day", "date", "date", "datepart", units=("datepart",)),
        "hash": _function("hash", text, "field"),
        "length": _function("length", "bigint", "expression"),
        "position": _function("position", "bigint", "substring_text", "string_text"),
        "replace": _function("replace", text, "field", "old_chars", "new_chars"),
        "right": _function("right", text, "string_text", "length_expression"),
        "split_part": _function("split_part", text, "string_text", "delimiter_text", "part_number"),
        "array_append": _function("array_append", "", "array", "new_element"),
        "array_concat": _function("array_concat", "", "array_1", "array_2"),
    }


def expression_macros(text: str) -> dict[str, Callable[..., Any]]:
    """The macros of dbt_utils that are one expression."""

    def key(field_list: Any, *more: Any) -> str:
        fields = [field_list, *more] if isinstance(field_list, str) else field_list
        return f"cast(dbt_surrogate_key({', '.join(map(str, fields))}) as {text})"

    return {
        "generate_surrogate_key": key,
        "surrogate_key": key,
        "safe_add": lambda field_list: " + ".join(f"coalesce({field}, 0)" for field in field_list),
        "safe_subtract": lambda field_list: " - ".join(f"coalesce({field}, 0)" for field in field_list),
        "safe_divide": lambda numerator, denominator: f"({numerator}) / nullif(({denominator}), 0)",
        "group_by": lambda n: "group by " + ",".join(str(position) for position in range(1, min(int(n), 10_000) + 1)),
        "width_bucket": _function("width_bucket", "bigint", "expr", "min_value", "max_value", "num_buckets"),
        "haversine_distance": _function("distance", "float", "lat1", "lon1", "lat2", "lon2", "unit", units=("unit",)),
        "get_url_host": _function("url_host", text, "field"),
        "get_url_path": _function("url_path", text, "field"),
        "get_url_parameter": _function("url_parameter", text, "field", "url_parameter", units=("url_parameter",)),
        **dict.fromkeys(
            ("log_info", "pretty_time", "pretty_log_format", "_is_relation", "_is_ephemeral"), _constant("")
        ),
    }
