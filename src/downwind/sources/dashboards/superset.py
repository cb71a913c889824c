"""Turns the YAML of Superset's exports into parts: datasets, charts and dashboards."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from downwind.model import yaml
from downwind.model.assets import Ref, Use
from downwind.model.dialects import dialect_named
from downwind.sources.dashboards.form import PART, Item, Mention, Part, Sql

SYSTEM = "superset"
_SHOWN = (
    "all_columns all_columns_x all_columns_y columns groupby groupbyColumns groupbyRows groupby_b x_axis series entity "
    "column source target"
).split()
_METRICS = (
    "metric metric_2 metrics metrics_b percent_metrics secondary_metric size x y timeseries_limit_metric "
    "timeseries_limit_metric_b series_limit_metric"
).split()
_SIMPLE_AGGREGATES = {"COUNT_DISTINCT": "count(distinct {})"}


class Asked(Struct, frozen=True, array_like=True):
    """Something that a file computes or asks for. `kind` is `column`, `metric` or `sql`."""

    kind: str
    text: str
    line: int
    label: str = ""
    filters: bool = False
    #: The uuid of the dataset or chart that it is about, in a dashboard.
    of: str = ""


class Exported(Struct, frozen=True, array_like=True):
    """One file. `kind` is `database`, `dataset`, `chart`, `dashboard`, `unread`, or empty for another tool's."""

    kind: str = ""
    uuid: str = ""
    name: str = ""
    line: int = 1
    #: The uuid of its database or dataset.
    parent: str = ""
    #: A dataset's table or query, or a database's dialect.
    table: tuple[str, ...] = ()
    sql: str = ""
    sql_line: int = 1
    uses: tuple[Asked, ...] = ()
    owners: tuple[str, ...] = ()


def read_file(text: str) -> Exported:
    if not re.search(r"^(?:table_name|slice_name|dashboard_title|database_name):", text, re.MULTILINE):
        return Exported()
    try:
        data = yaml.load(text, duplicates=True)
    except yaml.YamlError as error:
        return Exported("unread", name=f"it is not valid YAML: {error}", line=error.line)
    if not isinstance(data, yaml.Mapping) or not data.get("uuid"):
        return Exported()
    uuid, owners = str(data["uuid"]), tuple(one for one in _listed(data.get("owners")) if isinstance(one, str))
    if "slice_name" in data:
        name, line = str(data["slice_name"]), data.lines["slice_name"]
        return Exported(
            "chart", uuid, name, line, str(data.get("dataset_uuid")), uses=tuple(_chart(data)), owners=owners
        )
    if "dashboard_title" in data:
        name, line = str(data["dashboard_title"]), data.lines["dashboard_title"]
        return Exported("dashboard", uuid, name, line, uses=tuple(_dashboard(data)), owners=owners)
    if "table_name" in data:
        table = tuple(str(data[key]) for key in ("catalog", "schema", "table_name") if data.get(key))
        sql, line = str(data.get("sql") or "").strip(), data.lines["table_name"]
        sql, sql_line = _placed(sql, data.lines.get("sql", line), text) if sql else ("", line)
        return Exported(
            "dataset", uuid, table[-1] if table else uuid, line, str(data.get("database_uuid")), table, sql, sql_line,
            tuple(_dataset(data)), owners,
        )  # fmt: skip
    engine = re.split("[+:]", str(data.get("sqlalchemy_uri")))[0].removeprefix("aws").removesuffix("db")
    return Exported("database", uuid, table=(dialect_named(engine) or dialect_named(engine + "db") or "",))


def _one_line(sql: str) -> str:
    return re.sub(r"('[^']*')|--[^\n]*|\n", lambda found: (found[1] or " ").replace("\n", " "), sql)


def _placed(sql: str, line: int, text: str) -> tuple[str, int]:
    """Only a literal block has the lines of its file."""
    is_block = re.match(r"sql:\s*\|", "".join(text.split("\n")[line - 1 : line]))
    return (sql, line + 1) if is_block else (_one_line(sql), line)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _mapping(value: object, line: int) -> yaml.Mapping:
    """Older exports hold JSON in a string."""
    if isinstance(value, yaml.Mapping):
        return value
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        parsed = None
    found = yaml.Mapping(parsed if isinstance(parsed, dict) else {})
    found.line, found.lines = line, dict.fromkeys(found, line)
    return found


def _each(holder: yaml.Mapping, key: str) -> Iterator[tuple[Any, int]]:
    value = holder.get(key)
    lines = value.lines if isinstance(value, yaml.Sequence) else [holder.lines.get(key, 1)] * len(_listed(value))
    return zip(_listed(value), lines, strict=True)


def _dataset(data: yaml.Mapping) -> Iterator[Asked]:
    for kind in ("column", "metric"):
        for one in (_mapping(*found) for found in _each(data, kind + "s")):
            name, sql = str(one.get(f"{kind}_name") or ""), str(one.get("expression") or "").strip()
            if name:
                yield Asked(kind, _one_line(sql), one.lines.get("expression", one.line), name)


def _chart(data: yaml.Mapping) -> Iterator[Asked]:
    """A chart keeps the settings of what it once was, so only those of its present mode count."""
    params = _mapping(data.get("params"), data.lines.get("params", 1))
    mode = params.get("query_mode")
    shown = ["all_columns"] if mode == "raw" else [key for key in _SHOWN if not (mode and key == "all_columns")]
    for key in (*shown, *(() if mode == "raw" else _METRICS)):
        for value, line in _each(params, key):
            kind = "metric" if key in _METRICS else "column"
            yield from [Asked(kind, value, line, value)] if isinstance(value, str) else _adhoc(_mapping(value, line))
    for value, line in _each(params, "order_by_cols") if mode == "raw" else ():
        if name := re.match(r'\["([^"\\]+)"', str(value)):  # JSON of the column and the direction
            yield Asked("column", name[1], line, filters=True)
    if isinstance(params.get("granularity_sqla"), str) and not params.get("x_axis"):
        yield Asked("column", params["granularity_sqla"], params.lines["granularity_sqla"], filters=True)
    for one in (_mapping(*found) for key in ("adhoc_filters", "adhoc_filters_b") for found in _each(params, key)):
        if one.get("expressionType") == "SQL" and one.get("sqlExpression"):
            yield Asked("sql", _one_line(str(one["sqlExpression"])), one.lines["sqlExpression"], filters=True)
        elif isinstance(one.get("subject"), str) and one.get("clause") != "HAVING" and (test := _test(one)):
            yield Asked("sql", f"\0{one['subject']}\0 {test}", one.lines["subject"], filters=True)
        elif isinstance(one.get("subject"), str) and one.get("comparator") != "No filter":
            yield Asked(
                "metric" if one.get("clause") == "HAVING" else "column",
                one["subject"],
                one.lines["subject"],
                filters=True,
            )


def _test(one: yaml.Mapping) -> str:
    """What a simple filter asks of its column. Empty for a range of time."""
    operator, given = str(one.get("operator")).upper().replace("==", "="), one.get("comparator")
    if operator in ("IS NULL", "IS NOT NULL", "IS TRUE", "IS FALSE"):
        return operator
    values = [
        "'" + re.sub("[\0\n{\\\\]", " ", value).replace("'", "''") + "'" if isinstance(value, str) else str(value)
        for value in (given if isinstance(given, list) else [given])
        if isinstance(value, str | int | float)
    ]
    if values and operator in ("IN", "NOT IN"):
        return f"{operator} ({', '.join(values)})"
    return (
        f"{operator} {values[0]}" if values and operator in ("=", "!=", "<", "<=", ">", ">=", "LIKE", "ILIKE") else ""
    )


def _adhoc(one: yaml.Mapping) -> Iterator[Asked]:
    label, column = str(one.get("label") or ""), _mapping(one.get("column"), one.line)
    if one.get("expressionType") == "SIMPLE" and column.get("column_name"):
        how = _SIMPLE_AGGREGATES.get(aggregate := str(one.get("aggregate")), re.sub(r"\W", "", aggregate) + "({})")
        yield Asked("sql", how.format(f"\0{column['column_name']}\0"), column.lines["column_name"], label)
    elif one.get("sqlExpression"):
        yield Asked("sql", _one_line(str(one["sqlExpression"])), one.lines["sqlExpression"], label)


def _dashboard(data: yaml.Mapping) -> Iterator[Asked]:
    position = _mapping(data.get("position"), data.lines.get("position", 1))
    for key, value in position.items():
        meta = _mapping(_mapping(value, position.lines[key]).get("meta"), position.lines[key])
        if key.startswith("CHART") and meta.get("uuid"):
            yield Asked("chart", "", meta.lines["uuid"], of=str(meta["uuid"]))
    metadata = _mapping(data.get("metadata"), data.lines.get("metadata", 1))
    for one in (_mapping(*found) for found in _each(metadata, "native_filter_configuration")):
        for target in (_mapping(*found) for found in _each(one, "targets")):
            column = _mapping(target.get("column"), target.line)
            if column.get("name") and target.get("datasetUuid"):
                yield Asked("column", str(column["name"]), column.lines["name"], "", True, str(target["datasetUuid"]))


class Export:
    """All the files of one repository. Of two with one uuid, the first counts."""

    def __init__(self, files: dict[str, Exported], dialect: str) -> None:
        self._dialect = dialect
        self._files = {one.uuid: (path, one) for path, one in sorted(files.items(), reverse=True) if one.uuid}
        slugs = {uuid: re.sub(r"\W+", "_", one.name).strip("_").lower() for uuid, (_, one) in self._files.items()}
        slugs = {uuid: slug + " (chart)" * (self._files[uuid][1].kind == "chart") for uuid, slug in slugs.items()}
        counts = Counter(slugs.values())
        self._ids = {
            uuid: f"{SYSTEM}:{slug}" + f" {uuid[:8]}" * (counts[slug] > 1 or not slug) for uuid, slug in slugs.items()
        }

    def _get(self, uuid: str, kind: str) -> Exported | None:
        return found[1] if (found := self._files.get(uuid)) and found[1].kind == kind else None

    def _dialect_of(self, dataset: Exported | None) -> str:
        database = self._get(dataset.parent, "database") if dataset else None
        return (database.table[0] if database else "") or self._dialect

    def parts(self) -> Iterator[Part]:
        for path, one in sorted(self._files.values(), key=lambda found: found[0]):
            if one.kind == "dataset":
                yield self._dataset(path, one)
            elif one.kind == "chart":
                yield self._chart(path, one)
            elif one.kind == "dashboard":
                yield self._dashboard(path, one)

    def _dataset(self, path: str, one: Exported) -> Part:
        """Superset lists a table's columns by itself, so a column is only named where something uses it."""
        dialect = self._dialect_of(one)
        query = one.sql or f"select * from {'.'.join(_quoted(part, dialect) for part in one.table)}"
        items = (
            Item(self._metric(one, use.label) if use.kind == "metric" else use.label, Sql((use.text,), use.line))
            for use in one.uses
            if use.text
        )
        return Part(
            self._ids[one.uuid], "dataset", path, one.line, Sql((query,), one.sql_line), False, True, tuple(items),
            key=_key(one.uuid), dialect=dialect, owners=one.owners, label=one.name,
        )  # fmt: skip

    def _metric(self, dataset: Exported, name: str) -> str:
        is_column = any(use.kind == "column" and use.label.lower() == name.lower() for use in dataset.uses)
        return f"{name} (metric)" if is_column else name

    def _sql(self, use: Asked, dataset: Exported | None) -> Sql:
        dialect = self._dialect_of(dataset)
        if use.kind == "sql":
            return Sql((re.sub("\0(.*)\0", lambda found: _quoted(found[1], dialect), use.text),), use.line)
        return Sql(
            (_quoted(self._metric(dataset, use.text) if dataset and use.kind == "metric" else use.text, dialect),),
            use.line,
        )

    def _chart(self, path: str, one: Exported) -> Part:
        dataset = self._get(one.parent, "dataset")
        items = (
            Item(
                "" if use.filters else re.sub(r"\W+", "_", use.label or use.text).strip("_").lower(),
                self._sql(use, dataset),
                "filter" if use.filters else "value",
            )
            for use in one.uses
        )
        return Part(
            self._ids[one.uuid], "chart", path, one.line, Sql((f"select * from {PART}.{_key(one.parent)}",), one.line),
            items=tuple(items), dialect=self._dialect_of(dataset), owners=one.owners, aliases=(one.name,),
            gaps=() if dataset else ((one.line, "the dataset of this chart is not in the export"),),
        )  # fmt: skip

    def _dashboard(self, path: str, one: Exported) -> Part:
        charts = [use for use in one.uses if use.kind == "chart"]
        uses: list[tuple[Mention, Use]] = [
            (Mention(Ref(self._ids[c.of]), c.line), "value") for c in charts if c.of in self._ids
        ]
        items = []
        for use in one.uses:
            if use.kind == "column" and (dataset := self._get(use.of, "dataset")):
                column = self._sql(use, dataset).forms[0].replace("`", '"')
                items.append(Item("", Sql((f"(select {column} from {PART}.{_key(use.of)})",), use.line), "filter"))
        gaps = ((c.line, "a chart of this dashboard is not in the export") for c in charts if c.of not in self._ids)
        return Part(
            self._ids[one.uuid], "dashboard", path, one.line, items=tuple(items), uses=tuple(uses), dialect="duckdb",
            owners=one.owners, aliases=(one.name,), gaps=tuple(gaps),
        )  # fmt: skip


def _key(uuid: str) -> str:
    return "superset__" + re.sub(r"\W", "", uuid.lower())


def _quoted(name: str, dialect: str) -> str:
    """As SQLAlchemy does, a name in lower case stands for whatever the engine folds it to."""
    if dialect in ("bigquery", "mysql", "spark", "databricks"):
        return f"`{name.replace('`', '')}`"
    name = name.upper() if dialect == "snowflake" and name.islower() else name
    return '"' + name.replace('"', '""') + '"'
