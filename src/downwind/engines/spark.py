"""Spark 4, in a session or through Spark Connect. The session's settings are left alone, and change no verdict."""

import os
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import Any

from downwind.engines.connect import Connection, OverTime, QueryError, Rows
from downwind.engines.dialect import Bind, Dialect, JsonKind
from downwind.engines.paths import FORMATS, by_name, filled
from downwind.engines.table import CELL, JSON, Column, Engine, Listed, Spot, Stored, Table, Wanted, extra
from downwind.model.errors import DownwindError
from downwind.model.types import sql_type
from downwind.store.postgres import reason, redacted

_NUMBERS = count()
_STARTS = {"string": "STRING", "boolean": "BOOLEAN", "array": "ARRAY", "object": "OBJECT", "null": "VOID"}
# Calls of Java, the environment, names that are computed, and files that are queried by their path.
_REACHES_OUT = re.compile(
    r"\b(?:(?:try_)?reflect|java_method|identifier|transform(?=[^;]*\busing\b))`?\s*[(/-]|\$\{"
    r"|\b(?:csv|json|text|parquet|orc|avro|xml|binaryfile|delta|iceberg)[`\"]?\s*(?:\.\s*[`\"/-]|/\*|--)",
    re.IGNORECASE,
)
_TIMES = {"date": "date", "timestamp": "timestamp_ntz", "timestamptz": "timestamp_ltz"}
_SPELT = {
    "as_text": "cast({0} as string)",
    "search": "({0} rlike {1})",
    "moment": "timestampdiff(microsecond, timestamp_ntz '1970-01-01 00:00:00', cast({0} as timestamp_ntz))",
    "moment_of_timestamptz": "unix_micros({0})",
    "size": "array_size({0})",
    "any_of": "exists({0}, {1} -> {2})",
    "first_of": "get(transform(filter({0}, {1} -> {2}), {1} -> {3}), 0)",
    "has_repeats": "(array_size(array_distinct(array_compact({0}))) < array_size(array_compact({0})))",
    "each_item": "select explode(_dw_items) as {1} from ({0}) as _dw_rows",
    "map_get": "try_element_at({0}, {1})",
    "to_json": "try_parse_json({0})",
    "json_string": "try_cast({0} as string)",
    "json_text": "to_json({0})",
    "json_items": "try_cast({0} as array<variant>)",
    "json_keys": "map_keys(try_cast({0} as map<string, variant>))",
    "json_values": "map_values(try_cast({0} as map<string, variant>))",
}


class SparkSql(Dialect):
    name = "Spark"
    flavour = "java"
    double_type, float_type = "double", "float"
    spelt = _SPELT

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def text(self, value: str) -> str:
        """Bytes mean the same whatever the session does with backslashes and `${variables}`."""
        return f"'{value}'" if re.fullmatch(r"[\w :+/.-]*", value) else f"cast(x'{value.encode().hex()}' as string)"

    def moment_literal(self, moment: datetime, kind: str) -> str:
        return super().moment_literal(moment, kind).replace(kind, _TIMES[kind], 1)

    def shown(self, value: str, kind: str) -> str:
        if kind == "timestamptz":
            return f"cast({self.from_moment(self.moment(value, kind), 'timestamp')} as string) || '+00'"
        return f"to_json({value})" if kind in ("array", "struct", "map", "json") else self.as_text(value)

    def is_whole(self, value: str) -> str:
        return f"{value} % 1 = 0"

    def in_zone(self, timestamp: str, zone: str) -> str:
        return f"timestamp_micros({self.moment(f'convert_timezone({self.text(zone)}, {_UTC}, {timestamp})', '')})"

    def to_time(self, text: str, kind: str) -> str:
        if kind == "timestamptz":  # It takes an offset only after seconds.
            text = f"regexp_replace({text}, {self.text('([T ][0-9]+:[0-9]+)([Z+-])')}, {self.text('$1:00$2')})"
        return f"try_cast({text} as {_TIMES[kind]})"

    def from_moment(self, moment: str, kind: str) -> str:
        if kind == "timestamptz":
            return f"timestamp_micros({moment})"
        return f"cast(timestampadd(microsecond, {moment}, timestamp_ntz '1970-01-01 00:00:00') as {_TIMES[kind]})"

    def comparable(self, items: str, kind: str) -> str:
        return f"transform({items}, _dw_one -> to_json(_dw_one))" if kind == "json" else items

    def json_is(self, value: str, kind: JsonKind) -> str:
        schema = f"schema_of_variant({value})"
        return f"({schema} rlike '^({_STARTS.get(kind, 'BIGINT|DECIMAL|DOUBLE|FLOAT')})')"

    def json_members(self, value: str, names: Sequence[str], bind: Bind | None) -> list[str]:
        pairs = (bind or str)(f"try_cast({value} as map<string, variant>)")
        return [self.map_get(pairs, name) for name in names]

    def distinct(self, keys: Sequence[str]) -> str:
        return f"count(distinct {', '.join(keys)})"


_UTC = "'UTC'"


class Session(Connection):
    dialect = "spark"

    def __init__(self, spark: Any, time_limit: float) -> None:
        """A SparkSession, or a master or an sc:// URL for a new one."""
        self._time_limit = time_limit
        self._url = spark if isinstance(spark, str) else ""
        self.name = redacted(self._url) or "Spark"
        self._owned = False
        self.raw = self._start(spark) if isinstance(spark, str) else spark
        if int(self.raw.version.partition(".")[0]) < 4:
            raise DownwindError(f"This is Spark {self.raw.version}, and Downwind needs Spark 4 or later.")

    def _start(self, url: str) -> Any:
        sessions = extra("pyspark.sql", "spark", "Spark").SparkSession
        try:
            if url.startswith("sc://"):
                self._owned = True
                spark = sessions.builder.remote(url).create()
                # By default it tries for ten minutes.
                spark.client.set_retry_policies([extra(_RETRIES, "spark", "Spark").DefaultPolicy(max_retries=4)])
            else:
                self._owned = sessions.getActiveSession() is None
                quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
                if url.startswith("local"):
                    quiet |= {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
                spark = sessions.getActiveSession() or sessions.builder.master(url).config(map=quiet).getOrCreate()
            spark.version  # noqa: B018
        except Exception as error:  # It may come from gRPC, Py4J or the JVM.
            raise DownwindError(
                f"Spark cannot be reached at {self.name}: {self.reason(error)}. "
                "`--spark` takes sc://HOST:PORT, or a master such as local[*], which needs Java 17."
            ) from None
        return spark

    def reason(self, error: Exception) -> str:
        return re.sub(r"^\[[A-Z_.]+\] | SQLSTATE.*", "", reason(error, self._url))[:400].rstrip(". ")

    def select(self, sql: str) -> Rows:
        tag = f"downwind-{os.getpid()}-{next(_NUMBERS)}"
        if ".connect." in type(self.raw).__module__:
            add, cancel, remove = self.raw.addTag, self.raw.interruptTag, self.raw.removeTag
        else:  # A plain session's own tags are known only to the thread that added them.
            context = self.raw.sparkContext
            add, cancel, remove = context.addJobTag, context.cancelJobsWithTag, context.removeJobTag
        deadline, done = time.monotonic() + self._time_limit, threading.Event()

        def watch() -> None:
            # Only a job that has started can be stopped, so it tries again.
            while not done.wait(max(deadline - time.monotonic(), 0.5)):
                cancel(tag)

        add(tag)
        threading.Thread(target=watch, daemon=True).start()
        try:
            frame = self.raw.sql(sql)
            return Rows(frame.columns, [tuple(row) for row in frame.collect()])
        except Exception as error:
            if not type(error).__module__.startswith(("pyspark", "py4j")):
                raise
            if time.monotonic() >= deadline:
                raise OverTime("Spark", self._time_limit) from None
            raise QueryError("Spark", self.reason(error)) from error
        finally:
            done.set()
            remove(tag)

    def close(self) -> None:
        if self._owned:
            self.raw.stop()


_RETRIES = "pyspark.sql.connect.client.retries"


class SparkEngine(Engine):
    sql = SparkSql()
    connection: Session

    def __init__(self, spark: Any, data: str | dict[str, Any], settings: dict[str, Any], time_limit: float) -> None:
        """`data` is a path, a table's name, nothing for the contract's own names, or DataFrames by name."""
        self.connection = Session(spark, time_limit)
        self._data, self._settings = data, settings
        self._views: list[str] = []
        self.name = (redacted(data) if isinstance(data, str) else "a DataFrame") or self.connection.name
        self.single = "" in data if isinstance(data, dict) else bool(data) and "{" not in data

    def table(self, wanted: Wanted) -> Table | None:
        data, spark = self._data, self.connection.raw
        if self.single and not wanted.alone:
            return None
        if isinstance(data, dict):
            name = next((one for one in (*wanted.names, "") if one in data), None)
            return None if name is None else self._typed(name or self.name, data[name])
        try:
            if "/" in data:
                return self._files(filled(data, next(iter(wanted.names), "")), wanted)
            inside = [str(self._settings[key]) for key in ("catalog", "schema") if self._settings.get(key)]
            for name in [data] if data else wanted.names:
                parts = name.rpartition(":")[2].split(".")
                quoted = ".".join(self.sql.quote(part) for part in (parts if parts[1:] else inside + parts))
                if spark.catalog.tableExists(quoted):
                    return self._typed(name, spark.table(quoted))
        except Exception as error:
            if not type(error).__module__.startswith(("pyspark", "py4j")):
                raise
            raise DownwindError(f"Spark cannot read {self.name}: {self.connection.reason(error)}.") from None
        return None

    def listing(self) -> list[Listed]:
        catalog, schema = (str(self._settings.get(key) or "") for key in ("catalog", "schema"))
        view = f"{self.sql.quote(catalog)}." * bool(catalog) + "information_schema.columns"
        where = f"table_schema = {self.sql.text(schema.lower())}" if schema else "table_schema <> 'information_schema'"
        wanted = "table_schema, table_name, column_name, full_data_type, is_nullable = 'YES'"
        return [
            Listed(*one)
            for one in self.select(f"select {wanted} from {view} where {where} order by 1, 2, ordinal_position")
        ]

    def refusal(self, query: str) -> str:
        found = _REACHES_OUT.search(query)
        return f"in Spark, `{found[0].strip()}` could reach beyond the tables, so it is not run" if found else ""

    def _view(self, frame: Any) -> str:
        self._views.append(f"_dw_view{next(_NUMBERS)}")
        frame.createOrReplaceTempView(self._views[-1])
        return self._views[-1]

    def _typed(self, name: str, frame: Any, *, in_files: bool = False) -> Table:
        columns = [Column(one.name, self.sql.quote(one.name), _stored(one.dataType)) for one in frame.schema.fields]
        file = "input_file_name()" if in_files else "''"
        placed = self._view(frame.selectExpr("*", f"{file} as _dw_file", "monotonically_increasing_id() as _dw_row"))
        table = Table(name, self._view(frame), columns, placed=placed, declared=not in_files)
        table.place, table.locate = ["_dw_file", "_dw_row"], lambda rows: [_spot(*row) for row in rows]
        return table

    def _files(self, path: str, wanted: Wanted) -> Table:
        reader, stated = self.connection.raw.read, str(self._settings.get("format") or "").lower()
        format = FORMATS.get(stated, stated) or by_name(path) or "parquet"
        if format == "csv":
            return self._delimited(path, wanted)
        if format not in ("json", "parquet", "avro", "orc", "delta", "iceberg"):
            raise DownwindError(f"Spark is not given files in {format}. Test them without `--spark`.")
        if format != "json":
            return self._typed(path, reader.format(format).option("mergeSchema", True).load(path), in_files=True)
        lines = reader.text(path).where("trim(value) <> ''")
        first = lines.take(1)
        if any(row[0].strip()[:1] == "[" or row[0].strip() == "{" for row in first):
            raise DownwindError(f"{path} is one JSON document, and Spark reads JSON Lines. Test it without `--spark`.")
        parsed = lines.selectExpr("try_parse_json(value) as _dw_json", "*").drop("value")
        table = self._typed(path, parsed, in_files=True)
        table.columns, table.record = table.columns[1:], "_dw_json"
        table.malformed = f"not coalesce({self.sql.json_is('_dw_json', 'object')}, false)"
        table.flaw, table.hollow = "something other than a JSON object", not first
        return table

    def _delimited(self, path: str, wanted: Wanted) -> Table:
        from downwind.engines.delimited import FLAW
        from downwind.engines.layout import layout_of

        spark = self.connection.raw
        head = "\n".join(row[0] for row in spark.read.text(path).take(400)).lstrip("\ufeff")
        layout = layout_of(head, wanted.kinds, str(self._settings.get("delimiter") or ""))
        if layout.line > 1 or "\0" in head or ("\ufffd" in head and not self._settings.get("encoding")):
            raise DownwindError(
                f"{path} is not UTF-8 with its header on the first line, which Spark needs. Test it without `--spark`."
            )
        names = layout.names or tuple(wanted.kinds)
        options = {"sep": layout.style.delimiter, "escape": "\\" if layout.style.backslash else '"', "header": True}
        options |= {"enforceSchema": False, "multiLine": head.count('"') > 0 and "\n" in head and _has_breaks(head)}
        options |= {"encoding": self._settings.get("encoding") or "UTF-8", "columnNameOfCorruptRecord": "_dw_broken"}
        options |= {"ignoreLeadingWhiteSpace": layout.style.spaced, "columnPruning": False}
        options |= {"quote": ""} if layout.style.unquoted else {}
        raw = spark.read.options(**options).csv(path).columns[: len(names)] or names
        schema = ", ".join(f"{self.sql.quote(name)} string" for name in (*raw, "_dw_broken"))
        cells = [self.sql.quote(name) for name in raw]
        # Spark sees that a row is ragged only if every cell of it is asked for.
        frame = (
            spark.read.options(**options)
            .schema(schema)
            .csv(path)
            .where(f"coalesce({', '.join(cells)}, null) is not null")
        )
        table = self._typed(path, frame, in_files=True)
        stored = replace(CELL, decimal=layout.decimal)
        own = [
            Column(name, f"case when _dw_broken is null then nullif({cell}, '') end", stored)
            for name, cell in zip(names, cells, strict=False)
        ]
        table.columns = [*own, *table.columns[len(raw) + 1 :]]
        table.malformed, table.flaw, table.hollow = "(_dw_broken is not null)", FLAW, not layout.names
        return table

    def close(self) -> None:
        for view in self._views:
            self.connection.raw.catalog.dropTempView(view)
        super().close()


def _has_breaks(head: str) -> bool:
    """Whether a cell holds a line break. A file that is read so cannot be split among tasks."""
    return any(line.count('"') % 2 for line in head.split("\n"))


def _spot(file: str, number: int) -> Spot:
    """The high bits of a row's id are its partition, and the low ones its place there."""
    partition, row = divmod(number, 2**33)
    place = f"partition {partition} row {row + 1}" if partition else f"row {row + 1}"
    return Spot(f"{file.rpartition('/')[2]} {place}".strip(), None if partition else row + 1)


def _stored(kind: Any) -> Stored:
    name, text = kind.typeName(), kind.simpleString()
    if name == "array":
        return Stored("array", name, element=_stored(kind.elementType))
    if name == "map":
        return Stored("map", name, key=_stored(kind.keyType), element=_stored(kind.valueType))
    if name == "struct":
        return Stored("struct", name, members=tuple((one.name, _stored(one.dataType)) for one in kind.fields))
    known = sql_type(text, "spark")
    special = {"variant": JSON, "void": Stored("null", "null"), "float": Stored("float", text, 32)}
    return special.get(name) or Stored(known.kind, text, known.size)
