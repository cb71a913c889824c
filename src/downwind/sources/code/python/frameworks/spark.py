"""PySpark: batch and streaming frames over tables, SQL, files and Kafka."""

import re

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, poured, state_of
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    flat,
    joined,
    text,
    text_of,
)
from downwind.sources.code.libraries import frames, sql_strings
from downwind.sources.code.libraries.frames import Column, Frame
from downwind.sources.code.libraries.hooks import ANY, library_of
from downwind.sources.code.python.frameworks.pandas import Groups, PandasFrame
from downwind.sources.code.python.hooks import HOOKS, calls, library

library("pyspark", "sql table load parquet csv saveAsTable insertInto save start toTable jdbc writeTo", "spark")
_KEEPS = frozenset(
    "cache persist unpersist checkpoint localCheckpoint limit distinct repartition coalesce sample fillna fill replace "
    "dropna hint exceptAll subtract intersect".split()
)
_USES = {"orderBy": "sort", "sort": "sort", "dropDuplicates": "group", "drop_duplicates": "group"}
_ENDS = frozenset("show count printSchema explain isEmpty display describe summary".split())
_FILES = frozenset({"parquet", "csv", "json", "orc", "text"})
# Only this many of their arguments are columns. The rest are formats, patterns and constants.
_COLUMN_ARGUMENTS = dict.fromkeys(
    "to_date to_timestamp date_format from_unixtime unix_timestamp regexp_replace regexp_extract split window when "
    "from_utc_timestamp to_utc_timestamp lpad rpad trunc translate array_contains lag lead decode encode instr "
    "array_join element_at substring_index".split(),
    slice(0, 1),
) | {"lit": slice(0), "concat_ws": slice(1, None), "date_trunc": slice(1, None), "format_string": slice(1, None)}


class SparkFrame(Frame):
    dotted = True

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name in ("write", "writeStream"):
            return Channel(self, {})
        if name in ("na", "columns", "schema", "dtypes", "rdd", "isStreaming", "sparkSession"):
            return self if name == "na" else NOTHING
        return self.index(ev, text(name, at), at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        if (name := text_of(key)) is None:
            return self.method(ev, "select" if isinstance(key, Items) else "filter", Args(at, [key]))
        column = Column.named(name, at)
        return Column(column.label, at, lambda now, _frame: column.compute(now, self))

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        at, state = args.at, self.state(ev)
        if name in _USES or name == "withWatermark":
            self.use(ev, args.plain[: 1 if name == "withWatermark" else None], _USES.get(name, "filter"), at)  # type: ignore[arg-type]
        elif name in ("filter", "where"):
            self.use(
                ev,
                [frames.from_sql(ev, one, at) if isinstance(one, Text) else one for one in args.values],
                "filter",
                at,
            )
        elif name in ("select", "selectExpr", "agg"):
            listed = [frames.from_sql(ev, one, at) for one in flat(args.plain)] if name == "selectExpr" else args.plain
            return self.selected(ev, self.expressions(listed, at), at)
        elif name in ("withColumn", "withColumns"):
            added = state_of(ev, args.first, at).slots if name == "withColumns" else {}
            added = added or {args.text(0, "colName") or "": Slot(args.get(1, "col") or NOTHING, at)}
            columns = [
                Column(key, s.at, self.expressions([s.value, NOTHING], at)[0].compute) for key, s in added.items()
            ]
            return self.selected(ev, columns, at, state)
        elif name == "withColumnRenamed" and (old := args.text(0, "existing")):
            return self.renamed(ev, {old: Slot(args.get(1, "new") or NOTHING, at)}, at)
        elif name == "withColumnsRenamed":
            return self.renamed(ev, state_of(ev, args.first, at).slots, at)
        elif name == "drop":
            return self.dropped(ev, args.plain, at, strict=False)
        elif name in ("join", "crossJoin"):
            result = self.joined(ev, args.first, (args.get(1, "on"),) * 2, at)
            return self if re.search("semi|anti", args.text(2, "how") or "") else result
        elif name.startswith("union"):
            return self.stacked(ev, [args.first], at)
        elif name in ("groupBy", "groupby", "rollup", "cube"):
            return Groups(self, ev, Items(args.plain), at)
        elif name == "alias":
            return SparkFrame(ev, at, state, {args.text(0) or "": self})
        elif name == "transform":
            return args.first.call(ev, Args(at, [self, *args.plain[1:]], args.named))
        elif "TempView" in name or name == "registerTempTable":
            ev.views[(args.text(0, "name") or "?").lower()] = self
        elif name in ("collect", "take", "toLocalIterator", "first", "head"):
            return self.plain(ev, at) if name in ("first", "head") else frames.rows(self, ev, at)
        elif name == "toPandas":
            return PandasFrame(ev, at, state)
        elif name == "writeTo":
            return Channel(self, {"table": args.first})
        elif name not in _KEEPS:
            return NOTHING if name in _ENDS else self.lost(ev, name, at)
        return self


class Channel(Value):
    """A reader, or the writer of `frame`, with the options that it has been given so far."""

    def __init__(self, frame: SparkFrame | None, options: dict[str, Value]) -> None:
        self.frame, self.options, self.live = frame, options, frame is not None

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        at, options = args.at, {**self.options, **{key.lower(): value for key, value in args.named.items()}}
        if name == "option" and (key := args.text(0)):
            options[key.lower()] = args.get(1) or NOTHING
        elif name in ("format", "schema"):
            options[name] = args.first
        elif name == "partitionBy" and self.frame:
            self.frame.use(ev, args.plain, "named", at)
        elif name in ("foreachBatch", "foreach") and self.frame:
            args.first.call(ev, Args(at, [self.frame, NOTHING] if "Batch" in name else [self.frame.plain(ev, at)]))
            return NOTHING
        elif name in ("table", "saveAsTable", "insertInto", "toTable", "jdbc"):
            return self._finish(ev, options | {"table": args.get(int(name == "jdbc"), "table") or args.first}, at)
        elif name in _FILES or name in ("load", "save", "start"):
            return self._finish(ev, options | ({"path": args.plain[0]} if args.plain else {}), at)
        elif "table" in options and name in ("append", "create", "createOrReplace", "replace", "overwritePartitions"):
            return self._finish(ev, options, at)
        return Channel(self.frame, options)

    def _finish(self, ev: Evaluator, options: dict[str, Value], at: Place) -> Value:
        kind, frame = text_of(options.get("format")) or "", self.frame
        if kind == "kafka":
            return self._kafka(ev, options, at)
        table = options.get("table") or options.get("dbtable") or options.get("query")
        if frame is None and table and sql_strings.looks_like_sql(table):
            inner = table if "query" in options else joined([text("select * from ", at), table], at)
            return SparkFrame.of(ev, sql_strings.run(ev, inner, None, at), at)
        if frame is None and (view := ev.views.get((text_of(table) or "").lower())):
            return view
        if table:
            stores = frames.stores_of(ev, "table", table, at, text_of(options.get("keyspace")))
        else:
            is_kept = kind not in ("console", "memory", "noop", "rate", "socket")
            stores = frames.stores_of(ev, "file", options.get("path"), at) if is_kept else []
        if frame:
            return frames.save(ev, frame, stores, at)
        rows = frames.rows_of(ev, stores, at)
        return SparkFrame.of(ev, _parsed(ev, rows, options["schema"], at) if "schema" in options else rows, at)

    def _kafka(self, ev: Evaluator, options: dict[str, Value], at: Place) -> Value:
        if self.frame:
            sends.send(
                ev,
                "kafka",
                options.get("topic") or self.frame.column(ev, "topic", at),
                self.frame.column(ev, "value", at),
                at,
            )
            return NOTHING
        topics = options.get("subscribe", NOTHING)
        if word := text_of(topics):
            topics = Items([text(one.strip(), at) for one in word.split(",")])
        slots = dict.fromkeys(("key", "topic", "partition", "offset", "timestamp"), Slot(NOTHING, at))
        return SparkFrame(ev, at, State(slots | {"value": Slot(sends.receive(ev, "kafka", topics, at), at)}))


class Schema(Shape):
    """A StructType: each field with its type."""

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name != "add":
            return NOTHING
        field = args.first if isinstance(args.first, Schema) else _field(ev, args)
        self.pour(ev, field, args.at)
        return self


def _field(ev: Evaluator, args: Args) -> Schema:
    name, kind = args.get(0, "name"), args.get(1, "dataType") or NOTHING
    if not isinstance(name, Text) or name.text is None:
        return Schema(ev, args.at, State({}, (NOTHING,)))
    return Schema(ev, args.at, State({name.text: Slot(kind, name.place(args.at))}))


def _parsed(ev: Evaluator, data: Value, schema: Value, at: Place) -> Value:
    """Each field of the schema is read from the data, and is null where that lacks it."""
    if isinstance(schema, Text) and schema.text:
        at, outer = schema.place(at), re.sub(r"^\s*struct<(.*)>\s*$", r"\1", schema.text, flags=re.I | re.S)
        found = 1
        while found:
            outer, found = re.subn(r"<[^<>]*>|\([^()]*\)", "", outer)
        names = re.findall(r"(?:^|,)\s*`?(\w+)", outer)
        schema = Schema(ev, at, State(dict.fromkeys(names, Slot(NOTHING, at))))
    if not isinstance(schema, Schema) or schema.state(ev).rest:
        return data  # its fields are named where they are used
    slots = {}
    for name, slot in schema.state(ev).slots.items():
        value = data.index(ev, text(name, slot.at), slot.at, "null")
        slots[name] = Slot(_parsed(ev, value, slot.value, at) if isinstance(slot.value, Schema) else value, slot.at)
    return Shape(ev, at, State(slots))


def session_attr(value: Outside) -> Value | None:
    return Channel(None, {}) if value.library == "pyspark" and value.label in ("read", "readStream") else None


def is_session(ev: Evaluator, value: Value) -> bool:
    return library_of(ev, value) == "pyspark" or (type(value) is Unknown and "spark" in value.label.lower())


def _session(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not is_session(ev, receiver):
        return None
    if name == "sql":
        return SparkFrame.of(ev, sql_strings.run(ev, args.first, args.get(1, "args"), args.at, "spark"), args.at)
    if name == "table":
        return Channel(None, {}).method(ev, name, args)
    return SparkFrame.of(ev, args.first, args.at)


for _name in ("sql", "table", "createDataFrame"):
    HOOKS.on_method.setdefault(_name, []).insert(0, _session)


@calls("pyspark", ANY)
def _function(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    name, at = callee.label, args.at
    if name == "StructField":
        return _field(ev, args)
    if name == "StructType":
        state = State({})
        for one in flat(args.values):
            state = poured(state, state_of(ev, one, at))
        return Schema(ev, at, state)
    if name in ("ArrayType", "broadcast"):
        return args.first
    if name in ("partitionBy", "orderBy") and "Window" in callee.name:
        return Column.of("window", at, _columns(args.plain, at))
    if ".functions." not in callee.name or (name.endswith("udf") and callee.args is None):
        return None
    if name == "expr":
        return frames.from_sql(ev, args.first, at)
    plain = list(flat(args.plain))
    columns = [
        *_columns(plain[_COLUMN_ARGUMENTS.get(name, slice(None))], at),
        *(o for o in plain if isinstance(o, Column)),
    ]
    first = (
        columns[0] if columns and isinstance(columns[0], Column) else Column("", at, lambda _ev, _frame: derived(plain))
    )
    if name in ("col", "column", "to_json", "explode", "explode_outer", "asc", "desc"):
        return first
    if name == "struct":
        return frames.struct(args.plain, at)
    if name == "from_json":
        schema = args.get(1, "schema") or NONE
        return Column("from_json", at, lambda now, frame: _parsed(now, first.compute(now, frame), schema, at))
    if name == "get_json_object":
        value: Value = first
        for key in re.findall(r"\.(\w+)", args.text(1, "path") or ""):
            value = value.index(ev, text(key, at), at)
        return value
    return Column.of(name, at, list(dict.fromkeys(columns)))


def _columns(values: list[Value], at: Place) -> list[Value]:
    return [
        Column.named(one.text, one.place(at)) if isinstance(one, Text) and one.text else one for one in flat(values)
    ]
