"""DuckDB: its SQL, its own files, and frames in memory."""

from collections.abc import Sequence
from typing import Any

from downwind.engines.connect import DuckDb, duckdb_reason
from downwind.engines.dialect import Bind, Dialect, JsonKind, all_present
from downwind.engines.table import Column, Engine, Listed, Spot, Stored, Table, Wanted, pick_table, require_distinct
from downwind.model.errors import DownwindError
from downwind.model.types import sql_type

# A bit for each value in a column's span is kept by every thread.
_WIDEST_SPAN = 2**28
_LAST_COMMA = r",\s*[}\]]"
_STARTS = {"string": '"', "array": "[", "object": "{", "null": "n"}
_SPELT = {
    "moment": "epoch_us({0})",
    "from_moment": "cast(make_timestamp({0}) as {1})",
    "size": "len({0})",
    "any_of": "(len(list_filter({0}, lambda {1}: {2})) > 0)",
    "first_of": "list_transform(list_filter({0}, lambda {1}: {2}), lambda {1}: {3})[1]",
    "has_repeats": "(list_unique({0}) < list_count({0}))",
    "member": "struct_extract({0}, {2})",
    "json_string": "json_extract_string({0}, '$')",
    "json_items": "json_extract({0}, '$[*]')",
    "json_values": "json_extract({0}, '$.*')",
}


class DuckSql(Dialect):
    name = "DuckDB"
    flavour = "re2"
    keeps_json = True
    spelt = _SPELT

    def matches(self, value: str, regex: str) -> str:
        return f"regexp_full_match({value}, {self.text(regex)})"

    def ends_with(self, value: str, letter: str) -> str:
        return f"suffix({value}, {self.text(letter)})"

    def shown(self, value: str, kind: str) -> str:
        return self.as_text(f"to_json({value})" if kind in ("array", "struct", "map") else value)

    def to_integer(self, text: str, *, wide: bool) -> str:
        return f"try_cast({text} as {'hugeint' if wide else 'bigint'})"

    def plain_integer(self, text: str, otherwise: str, bind: Bind) -> str:
        cast = bind(self.to_integer(text, wide=False))
        return f"case when {self.as_text(cast)} = {text} then {cast} else {otherwise} end"

    def is_finite(self, value: str, kind: str) -> str:
        return f"isfinite({value})" if kind == "float" else ""

    def comparable(self, items: str, kind: str) -> str:
        if kind != "json":
            return items
        text = "regexp_replace(cast(_dw_one as text), '^(-?[0-9]+)[.]0$', '\\1')"
        return f"list_transform({items}, lambda _dw_one: {text})"

    # What `json_extract` gives has no space around it, so its first character tells its kind with no parsing.

    def to_json(self, text: str) -> str:
        return f"json_extract(try_cast({self.strict_json(text)} as json), '$')"

    def strict_json(self, text: str) -> str:
        """Null if a comma ends an object or an array. DuckDB's parser allows that, and few others do."""
        outside_strings = self.search(text, rf'^(?:[^"]|"(?:[^"\\]|\\.)*")*{_LAST_COMMA}')
        return f"case when not {self.search(text, _LAST_COMMA)} then {text} when not {outside_strings} then {text} end"

    def json_is(self, value: str, kind: JsonKind) -> str:
        first = f"ascii({self.as_text(value)})"
        if kind in _STARTS:
            return f"({first} = {ord(_STARTS[kind])})"
        return f"({first} in (116, 102))" if kind == "boolean" else f"({first} between 45 and 57)"

    def json_members(self, value: str, names: Sequence[str], bind: Bind | None) -> list[str]:
        paths = [self.text("/" + name.replace("~", "~0").replace("/", "~1")) for name in names]
        if bind is None or len(names) < 2:
            return [f"json_extract({value}, {path})" for path in paths]
        found = bind(f"json_extract({value}, [{', '.join(paths)}])")
        return [f"{found}[{at + 1}]" for at in range(len(names))]

    def distinct_at_least(self, keys: Sequence[str], span: tuple[int, int] | None, *, are_text: bool) -> str:
        if span and 0 < span[1] - span[0] < _WIDEST_SPAN:
            inside = f"case when {keys[0]} between {span[0]} and {span[1]} then cast({keys[0]} as bigint) end"
            return f"coalesce(bit_count(bitstring_agg({inside}, {span[0]}::bigint, {span[1]}::bigint)), 0)"
        return f"count(distinct case when {all_present(keys)} then hash({', '.join(keys)}) end)"


SQL = DuckSql()


def stored_as(kind: Any) -> Stored:
    """One of DuckDB's own types."""
    text = str(kind).lower()
    if kind.id in ("list", "array"):
        return Stored("array", "array", element=stored_as(kind.children[0][1]))
    if kind.id == "struct":
        return Stored("struct", "struct", members=tuple((name, stored_as(one)) for name, one in kind.children))
    if kind.id == "map":
        return Stored("map", "map", key=stored_as(kind.children[0][1]), element=stored_as(kind.children[1][1]))
    if kind.id.startswith(("timestamp_", "time_")):
        return Stored(kind.id.partition("_")[0], text)
    if text in ('"null"', "null", "float", "bit") or kind.id == "enum":
        return {"float": Stored("float", text, 32), "bit": Stored("unknown", text)}.get(text) or (
            Stored("text", "enum") if kind.id == "enum" else Stored("null", "null")
        )
    known = sql_type(text)
    return Stored(known.kind, text, known.size)


def column_names(frame: Any) -> list[str]:
    """As a frame has them. DuckDB renames the second of two that differ only by case."""
    if hasattr(type(frame), "collect_schema"):
        return list(frame.collect_schema())
    is_pandas = type(frame).__module__.startswith("pandas")
    return list(
        map(str, getattr(frame, "columns", ()) if is_pandas else getattr(getattr(frame, "schema", 0), "names", ()))
    )


class DuckEngine(Engine):
    sql = SQL
    connection: DuckDb

    def columns_of(self, source: str) -> list[Column]:
        import duckdb

        try:
            found = self.connection.raw.sql(f"select * from {source}")
        except duckdb.Error as error:
            raise DownwindError(f"{self.name} cannot be read: {duckdb_reason(error)}.") from None
        columns = []
        for name, kind in zip(found.columns, found.types, strict=True):
            stored, sql = stored_as(kind), SQL.quote(name)
            if stored.kind == "json":
                sql = f"json_extract(cast({sql} as json), '$')"
            columns.append(Column(name, sql, stored))
        return columns

    def numbered(self, name: str, source: str, label: str = "row ") -> Table:
        """A table whose rows come in the same order each time."""
        return Table(
            name,
            source,
            self.columns_of(source),
            placed=f"(select *, row_number() over () as _dw_row from {source})",
            place=["_dw_row"],
            locate=lambda rows: [Spot(f"{label}{row}", row) for (row,) in rows],
        )

    def confine(self) -> None:
        self.connection.confine([])
        self.confined = not isinstance(self, DuckFile)


class DuckFile(DuckEngine):
    def __init__(self, path: str, schema: str = "") -> None:
        self.connection = DuckDb(path)
        self.name, self._schema = path, schema
        listed = "select table_catalog, table_schema, table_name from information_schema.tables"
        self._tables = [one for one in self.select(listed) if schema in ("", one[1])]

    def names(self) -> list[str]:
        return [one[-1] for one in self._tables]

    def listing(self) -> list[Listed]:
        found = self.select(
            "select table_schema, table_name, column_name, data_type, is_nullable = 'YES' "
            "from information_schema.columns where table_catalog = current_database() order by 1, 2, ordinal_position"
        )
        return [Listed(*one) for one in found if self._schema in ("", one[0])]

    def table(self, wanted: Wanted) -> Table | None:
        found = pick_table(wanted, self._tables, ["main"])
        if not found:
            return None
        table = self.numbered(found[-1], ".".join(map(SQL.quote, found)))
        table.declared = True
        return table


class Frames(DuckEngine):
    """pandas, Polars and Arrow, which DuckDB reads where they lie. A frame with no name stands for any table."""

    def __init__(self, frames: dict[str, Any]) -> None:
        self.connection = DuckDb()
        self.name, self._frames, self.single = "a DataFrame", frames, "" in frames
        # By default it takes the type of a column of Python objects from a few, and rounds the rest to fit.
        self.connection.raw.execute(f"set pandas_analyze_sample = {2**62}")

    def names(self) -> list[str]:
        return list(self._frames)

    def table(self, wanted: Wanted) -> Table | None:
        import duckdb

        name = "" if self.single and wanted.alone else next((one for one in wanted.names if one in self._frames), None)
        if name is None:
            return None
        frame, view = self._frames[name], f"_dw_frame{list(self._frames).index(name)}"
        if hasattr(frame, "read_all"):  # A stream can be read only once.
            frame = self._frames[name] = frame.read_all()
        elif any(getattr(getattr(frame, "index", None), "names", ())):
            frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
        require_distinct(name or self.name, column_names(frame), wanted)
        try:
            self.connection.raw.register(view, frame)
        except (duckdb.Error, ImportError) as error:
            raise DownwindError(
                f"This {type(frame).__name__} cannot be read: {duckdb_reason(error)}. "
                "Give a path, a URL, or a DataFrame of pandas, Polars, Arrow or Spark."
            ) from None
        return self.numbered(name or self.name, view)
