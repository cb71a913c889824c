"""pandas and Polars."""

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Value,
    derived,
    flat,
    is_vague,
    text_of,
    texts_of,
)
from downwind.sources.code.libraries import frames, sql_strings
from downwind.sources.code.libraries.frames import ALL, Column, Frame
from downwind.sources.code.libraries.hooks import ANY
from downwind.sources.code.python.frameworks import drivers
from downwind.sources.code.python.frameworks.sqlalchemy.queries import Statement
from downwind.sources.code.python.hooks import calls, library, methods

_FILES = "read_csv read_parquet read_json read_excel to_csv to_parquet to_json"
library("pandas", f"{_FILES} read_sql read_sql_query read_sql_table read_gbq to_sql to_gbq")
library(
    "polars", f"{_FILES} scan_csv scan_parquet read_database read_database_uri write_database write_parquet write_csv"
)
_KEEPS = frozenset(
    "copy clone head tail limit sample reset_index fillna fill_null fill_nan replace astype cast round lazy collect "
    "to_pandas sort_index convert_dtypes infer_objects ffill bfill where mask clip slice rechunk cache to_frame "
    "explode interpolate".split()
)
_BY_COLUMNS = {
    "sort_values": "sort", "sort": "sort", "set_index": "named", "dropna": "filter", "drop_nulls": "filter",
    "drop_duplicates": "group", "unique": "group", "nlargest": "sort", "nsmallest": "sort",
}  # fmt: skip
_SUMMARIES = frozenset(
    "describe info isna isnull notna sum mean min max count nunique corr plot hist to_string to_markdown to_html "
    "to_numpy memory_usage equals duplicated value_counts is_empty any all std median".split()
)
_PROPERTIES = frozenset("columns shape empty index values dtypes size height width schema T plot style ndim".split())
_FORMATS = ("csv", "parquet", "json", "ndjson", "excel", "feather", "delta", "orc", "ipc")


class PandasFrame(Frame):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name in ("loc", "iloc", "at"):
            return _Locator(self, at, by_name=name != "iloc")
        return NOTHING if name in _PROPERTIES or name.startswith("_") else self.column(ev, name, at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        if names := texts_of(key):
            found = [self.column(ev, name, at) for name in names]
            return found[0] if len(found) == 1 else derived(found)
        if isinstance(key, Items):
            return self.selected(ev, self.expressions([key], at), at)
        if key.origins:
            self.use(ev, [key], "filter", at)
        elif key.given:
            ev.unsettled(at, "the columns that this picks are only known at run time", key)
        return self if key.origins or key.label == ":" or key is NOTHING else self.lost(ev, "[]", at)

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        if text_of(key) == "columns":
            ev.heap[self] = self._relabelled(ev, value, at)
        for one in flat([key]) if text_of(key) != "columns" else ():
            super().put(ev, one, value, at)

    def _relabelled(self, ev: Evaluator, names: Value, at: Place) -> State:
        state, words = self.state(ev), [text_of(one) for one in flat([names])]
        if None in words:  # most often the same names, tidied
            return state
        values = [slot.value for slot in state.slots.values()]
        if state.rest:
            values = [derived([one.index(ev, Const(n), at) for one in state.rest]) for n in range(len(words))]
        return State({word or "": Slot(value, at) for word, value in zip(words, values, strict=False)})

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        result = self._method(ev, name, args)
        if args.flag("inplace") and isinstance(result, Frame):
            ev.heap[self] = result.state(ev)
        return result

    def _method(self, ev: Evaluator, name: str, args: Args) -> Value:
        at, state = args.at, self.state(ev)
        if name in _BY_COLUMNS:
            listed = args.get(1 if name[0] == "n" else 0, "by", "subset", "keys", "columns")
            self.use(ev, [listed], _BY_COLUMNS[name], at)  # type: ignore[arg-type]
        if name in _KEEPS or name in _BY_COLUMNS:
            return self.having(ev, state, at)
        if name == "rename":
            mapping = state_of(ev, args.get(0, "columns", "mapping") or NONE, at)
            return self.renamed(ev, mapping.slots, at)
        if name == "drop":
            by_column = "columns" in args.named or "axis" in args.named or all(map(text_of, flat(args.plain)))
            listed = args.named.get("columns") or Items(args.plain)
            return self.dropped(ev, [listed], at, strict="errors" not in args.named) if by_column else self
        if name in ("select", "with_columns", "assign"):
            return self._assigned(ev, args, State({}) if name == "select" else state)
        if name in ("filter", "query"):
            if "items" in args.named or isinstance(args.first, Items):
                return self.index(ev, args.first, at)
            tests = [frames.from_sql(ev, one, at) if isinstance(one, Text) else one for one in args.plain]
            self.use(ev, tests, "filter", at)
            return self
        if name in ("merge", "join"):
            return _merge(ev, self, args)
        if name in ("groupby", "group_by"):
            return Groups(self, ev, Items(args.plain) if args.plain else args.first, at)
        if name in ("pipe", "apply"):
            first = self if name == "pipe" else self.plain(ev, at)
            return args.first.call(ev, Args(at, [first, *args.plain[1:]], args.named if name == "pipe" else {}))
        if name in ("iterrows", "itertuples", "to_dict", "to_dicts", "iter_rows", "rows"):
            row = self.plain(ev, at)
            return Items([Items([NOTHING, row]) if name == "iterrows" else row], False)
        if name in ("get", "pop", "get_column"):
            return self.index(ev, args.first, at)
        if name in ("append", "vstack"):
            return self.stacked(ev, [args.first], at)
        return self._write(ev, name, args) or (NOTHING if name in _SUMMARIES else self.lost(ev, name, at))

    def _assigned(self, ev: Evaluator, args: Args, onto: State) -> Value:
        result = self.selected(ev, self.expressions(args.plain, args.at), args.at, onto)
        for name, value in args.named.items():
            value = value.call(ev, Args(args.at, [result])) if isinstance(value, Function) else self.compute(ev, value)
            result.set(ev, name, Slot(value, args.place(name)))
        return result

    def _write(self, ev: Evaluator, name: str, args: Args) -> Value | None:
        at = args.at
        if name in ("to_sql", "write_database", "to_gbq"):
            table = args.get(0, "name", "table_name", "destination_table")
            return frames.save(ev, self, frames.stores_of(ev, "table", table, at, args.text(None, "schema")), at)
        if name.partition("_")[0] in ("to", "write", "sink") and name.endswith(_FORMATS):
            path = args.get(0, "path", "path_or_buf", "file")
            return self.plain(ev, at) if path is None else frames.save(ev, self, _files(ev, path, at), at)
        return None


def _files(ev: Evaluator, path: Value, at: Place) -> list[Store]:
    """A path that is not spelt out is most often a buffer, an upload or the user's own, which is no asset."""
    ev.effects.wraps |= bool(path.given)
    return frames.stores_of(ev, "file", path, at) if any(isinstance(one, Text) for one in flat([path])) else []


class _Locator(Value):
    def __init__(self, frame: PandasFrame, at: Place, by_name: bool) -> None:
        self.frame, self.by_name = frame, by_name

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        rows, columns = key.items if isinstance(key, Items) and len(key.items) == 2 else (key, None)
        self.frame.use(ev, [rows] if rows.origins else [], "filter", at)
        return self.frame.index(ev, columns, at) if columns and self.by_name else self.frame

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        for name in texts_of(key.items[-1]) if isinstance(key, Items) and key.items else ():
            self.frame.set(ev, name, Slot(value, at, sure=False))


class Groups(Value):
    live = True

    def __init__(self, frame: Frame, ev: Evaluator, keys: Value, at: Place) -> None:
        self.frame = frame
        frame.use(ev, [keys], "group", at)
        self.keys = frame.selected(ev, frame.expressions([keys], at), at).state(ev)
        self.picked: Value | None = None

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        picked = Groups(self.frame, ev, Items([]), at)
        picked.keys, picked.picked = self.keys, key
        return picked

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self.index(ev, Column.named(name, at), at)

    def each(self, ev: Evaluator, at: Place) -> Value:
        return Items([NOTHING, self.frame])

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        frame, at = self.frame, args.at
        picked = frame.expressions([self.picked], at)
        if name in ("transform", "cumsum", "shift", "rank", "cumcount", "diff"):
            return derived([one.compute(ev, frame) for one in picked])
        columns = [Column.of(one.label, one.at, [one], name) for one in picked if not args.named]
        if name in ("agg", "aggregate"):
            columns += [one for one in flat(args.plain) if isinstance(one, Column)]
            slots = args.first.state(ev).slots if isinstance(args.first, Shape) else {}
            columns += [Column.of(key, slot.at, [Column.named(key, slot.at)], name) for key, slot in slots.items()]
            for key, value in args.named.items():
                inner = value.args.first if isinstance(value, Outside) and value.args else value
                source = picked or frame.expressions(inner.items[:1] if isinstance(inner, Items) else [inner], at)
                columns.append(Column.of(key, args.place(key), source, name))
        elif name in ("size", "len", "count") and not picked:
            columns.append(Column.of(name, at, []))
        elif not picked and frame.dotted:
            columns += [Column.of(f"{name}({c.label})", at, [c], name) for c in frame.expressions(args.plain, at)]
        elif not picked:
            return frame.lost(ev, name, at) if name in ("apply", "pivot") else frame
        return frame.selected(ev, columns, at, self.keys)


def _merge(ev: Evaluator, left: Frame, args: Args) -> Value:
    shared = args.get(2 if args.text(1) in ("left", "right", "inner", "outer") else 1, "on")
    keys = args.named.get("left_on", shared), args.named.get("right_on", shared)
    return left.joined(ev, args.get(0, "right", "other") or NOTHING, keys, args.at)


@calls("pandas polars", "read_sql read_sql_query read_sql_table read_gbq read_database read_database_uri")
def _read_sql(ev: Evaluator, callee: Outside, args: Args) -> Value:
    source, at = args.get(0, "sql", "query", "table_name") or NOTHING, args.at
    if isinstance(source, Statement):
        row = source.result(ev, at)
        rows = row.value.entity.whole(ev, at) if isinstance(row.value, Row) else row.row
    elif callee.label == "read_sql_table" or (texts_of(source) and not sql_strings.looks_like_sql(source)):
        rows = frames.rows_of(ev, frames.stores_of(ev, "table", source, at, args.text(None, "schema")), at)
    elif callee.label == "read_gbq":
        rows = sql_strings.run(ev, source, None, at, "bigquery")
    else:
        rows = drivers.run(ev, args.get(1, "con", "connection") or NOTHING, source, args.named.get("params"), at)
    return _picked(ev, PandasFrame.of(ev, rows, at), args)


def _picked(ev: Evaluator, frame: PandasFrame, args: Args) -> Value:
    columns = args.get(None, "columns", "usecols")
    return frame.index(ev, columns, args.at) if isinstance(columns, Items) else frame


@calls("pandas polars", " ".join(f"{verb}_{kind}" for verb in ("read", "scan") for kind in _FORMATS))
def _read_file(ev: Evaluator, callee: Outside, args: Args) -> Value:
    rows = frames.rows_of(ev, _files(ev, args.first, args.at), args.at)
    return _picked(ev, PandasFrame.of(ev, rows, args.at), args)


@calls("pandas polars", "DataFrame LazyFrame json_normalize from_records from_dict from_dicts from_pandas concat")
def _frame(ev: Evaluator, callee: Outside, args: Args) -> Value:
    data = args.get(0, "data", "objs") or Shape(ev, args.at)
    data = data.row if isinstance(data, drivers.Result) else data.plain(ev, args.at)
    frame = PandasFrame.of(ev, data, args.at)
    if isinstance(names := args.named.get("columns"), Items):
        row = data.each(ev, args.at)
        if frame.state(ev).slots and not isinstance(row, sql_strings.NamedRow):
            return frame.index(ev, names, args.at)
        words = enumerate(frame.expressions([names], args.at))
        return frame.having(ev, State({c.label: Slot(row.index(ev, Const(n), c.at), c.at) for n, c in words}), args.at)
    return frame


@methods("to_sql write_database to_gbq")
def _write_unknown(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A frame that we did not see made still fills its table."""
    return PandasFrame.of(ev, receiver, args.at).method(ev, name, args) if args.values and is_vague(receiver) else None


@calls("pandas", "merge merge_asof")
def _merge_function(ev: Evaluator, callee: Outside, args: Args) -> Value:
    left = PandasFrame.of(ev, args.get(0, "left") or NOTHING, args.at)
    return _merge(ev, left, Args(args.at, args.plain[1:], args.named))


@calls("polars", ANY)
def _polars(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """A function of columns, in which a string names one."""
    name, at = callee.label, args.at
    columns = [
        Column.named(one.text, one.place(at), dotted=False)
        if isinstance(one, Text) and one.text and name != "lit"
        else one
        for one in flat(args.plain)
    ]
    if name == "all" and not columns:
        return Column.named(ALL, at)
    if name == "col":
        return columns[0] if len(columns) == 1 else Items(columns)
    if name == "struct":
        return frames.struct(columns, at)
    return Column.of(columns[0].label if columns and name != "lit" else name, at, columns) if name.islower() else None


@methods(" ".join(drivers.TO_FRAME))
def _result_as_frame(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return PandasFrame.of(ev, receiver.row, args.at) if isinstance(receiver, drivers.Result) else None
