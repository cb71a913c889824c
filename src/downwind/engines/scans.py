"""The files of one table as DuckDB's SQL, with a way back from each row to its file and line."""

import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from downwind.engines.connect import QueryError
from downwind.engines.delimited import FLAW, Sheet, encoding_for, literal_path, open_sheet
from downwind.engines.duck import SQL, DuckEngine
from downwind.engines.layout import Layout
from downwind.engines.paths import Disk, partitions
from downwind.engines.table import CELL, WORKBOOK, Column, Spot, Table, Wanted, folded, require_distinct
from downwind.model.errors import DownwindError
from downwind.model.text import plural, some_of

# Up to this row, it is quicker to read a file again than to show that each row has one line.
_NEAR = 100_000


class Scan(NamedTuple):
    name: str
    files: list[str]
    format: str
    #: The columns that come from the names of folders.
    keys: list[str]
    wanted: Wanted

    def folders(self, sources: dict[str, str]) -> str:
        """More columns to select. `sources` has the original of each file that is read."""
        paths, columns = ", ".join(map(SQL.text, sources)), ""
        for at, key in enumerate(self.keys):
            values = ", ".join(
                SQL.text(one) if (one := partitions(path).get(key)) else "null" for path in sources.values()
            )
            columns += f", ([{values}]::varchar[])[list_position([{paths}], _dw_file)] as k{at}"
        return columns

    def key_columns(self, taken: Iterable[str] = ()) -> list[Column]:
        return [Column(key, f"k{at}", CELL) for at, key in enumerate(self.keys) if folded(key) not in taken]


class Scanner(DuckEngine):
    """What reading any format needs of the engine."""

    def __init__(self, disk: Disk, settings: dict[str, Any]) -> None:
        self.disk, self.settings = disk, settings
        #: Each reads some files again, more slowly and forgivingly.
        self.retries: list[Callable[[], None]] = []
        self._numbers = count()

    def scratch(self, ending: str = "") -> str:
        return os.path.join(self.connection.scratch.name, f"{next(self._numbers)}{ending}")

    def view(self) -> str:
        return f"_dw_view{next(self._numbers)}"

    def select(self, sql: str) -> list[tuple[Any, ...]]:
        import duckdb

        try:
            return super().select(sql)
        except QueryError as error:
            if not self.retries or not isinstance(error.__cause__, duckdb.InvalidInputException):
                raise
        while self.retries:
            self.retries.pop()()
        return super().select(sql)


def parquet(engine: Scanner, scan: Scan) -> Table:
    listed = f"[{', '.join(map(literal_path, scan.files))}]"
    options = f"union_by_name = {len(scan.files) > 1}, hive_partitioning = {bool(scan.keys)}"
    source = f"read_parquet({listed}, {options}{', hive_types_autocast = false' * bool(scan.keys)}"
    above = partitions(scan.files[0]).keys() - set(scan.keys) if scan.keys else ()
    columns = [one for one in engine.columns_of(source + ")") if one.name not in above]
    _require_no_twins(engine, listed)
    footers = _footers(engine, listed)
    table = Table(
        scan.name,
        source + ")",
        [one._replace(stored=CELL) if one.name in scan.keys else _with_footer(one, footers) for one in columns],
        placed=f"(select *, file_row_number as _dw_row from {source}, filename = '_dw_file'))",
        place=["_dw_file", "_dw_row"],
        locate=lambda rows: [Spot(f"{engine.disk.label(path)} row {row + 1}", row + 1) for path, row in rows],
    )
    if len(scan.files) > 1:
        table.blind += _mixed_types(engine, listed, {one.name for one in columns})
    return table


def _require_no_twins(engine: Scanner, listed: str) -> None:
    """A schema lists its groups depth first, each with the number of its children."""
    groups: list[tuple[int, list[str]]] = []
    for path, name, children in engine.select(f"select file_name, name, num_children from parquet_schema({listed})"):
        if groups:
            groups[-1][1].append(name)
        groups += [(children, [])] if children else []
        while groups and len(groups[-1][1]) == groups[-1][0]:
            require_distinct(engine.disk.label(path), groups.pop()[1], None)


def _footers(engine: Scanner, listed: str) -> dict[str, tuple[Any, ...]]:
    """For each column that every row group has: its nulls if all of them say, and its least and greatest integer."""
    ends = ", ".join(f"{end}(try_cast(stats_{end}_value as bigint))" for end in ("min", "max"))
    found = engine.select(
        f"""with groups as (from parquet_metadata({listed}))
            select path_in_schema, if(count(stats_null_count) = count(*), sum(stats_null_count), null), {ends}
            from groups group by 1 having count(*) = (select count(distinct (file_name, row_group_id)) from groups)"""
    )
    return {one[0]: one[1:] for one in found}


def _with_footer(column: Column, footers: dict[str, tuple[Any, ...]]) -> Column:
    if column.name not in footers or column.stored.kind in ("json", "array", "struct", "map", "unknown", "null"):
        return column
    nulls, low, high = footers[column.name]
    has_span = column.stored.kind == "integer" and None not in (low, high)
    return column._replace(nulls=nulls, span=(low, high) if has_span else None)


def _mixed_types(engine: Scanner, listed: str, names: set[str]) -> list[str]:
    """DuckDB casts the columns of several files to one type, and these casts would hide a wrong one."""
    kinds = f"""select name, list_sort(list(distinct duckdb_type)) from parquet_schema({listed})
                where duckdb_type is not null group by name having count(*) <= count(distinct file_name)"""
    return [
        f"`{name}` is {' in some files and '.join(found).lower()} in others, and is read as one type"
        for name, found in engine.select(kinds)
        if name in names
        and len(found) > 1
        and any(one == "BOOLEAN" or one.startswith(("DATE", "TIME")) for one in found)
    ]


def sheets(engine: Scanner, scan: Scan) -> Table | None:
    table = Table(scan.name, engine.view(), malformed="broken", flaw=FLAW)
    if scan.format == "excel":
        from downwind.engines.workbooks import open_workbook

        opened = [one for path in scan.files for one in open_workbook(engine.disk, path, scan.wanted, table)]
    else:
        opened = [open_sheet(engine.disk, path, scan.wanted, engine.settings) for path in scan.files]
    if not opened:
        return None
    found = [one for one in opened if one.layout.names]
    names: dict[str, str] = {}
    table.parts, table.hollow = [one.label for one in opened], not found
    for sheet in found:
        sheet.notes = table.notes
        _check_header(sheet, scan.wanted)
        names |= {folded(name): name for name in sheet.layout.names if name and folded(name) not in names}
    marks = Counter(one.layout.decimal for one in found)
    stored = replace(CELL, decimal=".," if len(marks) > 1 else next(iter(marks), "."))
    stored = WORKBOOK if scan.format == "excel" else stored
    table.columns = [Column(name, f"t{at}", stored) for at, name in enumerate(names.values())]
    table.columns += scan.key_columns(names)
    if not found:
        # A file with no header lacks rows, and not columns.
        table.columns = [Column(name, "null::varchar", CELL) for name in scan.wanted.kinds]
        table.source = "(select false as broken limit 0)"
        return table

    def part(alike: list[Sheet]) -> str:
        own = [folded(name) for name in alike[0].layout.names]
        cells = (
            f"{f'c{own.index(name)}' if name in own else 'null::varchar'} as t{at}" for at, name in enumerate(names)
        )
        sources = {one.copy or one.path: one.path for one in alike}
        rows = alike[0].scan(list(sources))
        return f"select broken, line, _dw_file, {', '.join(cells)}{scan.folders(sources)} from {rows}"

    def define(*, careful: bool = True) -> None:
        alike: dict[tuple[str, tuple[str, ...]], list[Sheet]] = {}
        for sheet in found:
            if not sheet.copy and (careful or not sheet.options):
                sheet.tidy(engine.scratch(".csv"))
            alike.setdefault((sheet.scan([]), sheet.layout.names), []).append(sheet)
        table.gaps = sum(one.gaps for one in found)
        engine.connection.run(
            f"create or replace temporary view {table.source} as {_union(list(map(part, alike.values())))}"
        )

    def locate(places: list[tuple[Any, ...]]) -> list[Spot]:
        by_source, rows = (
            {one.copy or one.path: one for one in found},
            _rows_in_files(engine, table, places, len(found)),
        )
        lines: dict[str, dict[int, int]] = {}
        for file in {file for file, _, line in places if line is None}:
            sheet, wanted = by_source[file], [row for own, row in rows if own == file]
            plain = _has_a_line_a_row(engine, sheet.path, sheet.scan([sheet.path]), sheet.layout.line, wanted)
            lines[file] = {row: row + sheet.layout.line for row in wanted} if plain else sheet.lines_of(wanted)
        return [
            Spot(f"{by_source[file].label}:{line or lines[file].get(row, '?')}", row)
            for (file, row), (*_, line) in zip(rows, places, strict=True)
        ]

    define(careful=False)
    empty = {one.label: one.empty if one.copy else _empty_rows(engine.disk, one.path, one.layout) for one in found}
    table.notes += _passed_over(empty, "empty row")
    engine.retries += [define] * any(not one.copy for one in found)
    table.placed, table.place, table.locate = _numbered(table.source), ["_dw_file", "_dw_row", "line"], locate
    return table


def _check_header(sheet: Sheet, wanted: Wanted) -> None:
    layout = sheet.layout
    require_distinct(f"{sheet.label}:{layout.line}", layout.names, wanted)
    if layout.titled:
        sheet.notes.append(f"{sheet.label}:{layout.line}: this is the header, and what is above it is skipped")


def _empty_rows(disk: Disk, path: str, layout: Layout | None) -> int:
    """Those that DuckDB passes over without a word, in a delimited file or, with no layout, in JSON Lines."""
    filler = re.escape(layout.style.delimiter.encode()) if layout else b" \t"
    # The test of one byte in front rules out nearly every line quickly.
    empty = re.compile(rb'\n(?=[%s"\r\n])(?:(?:"")?[%s])*(?:"")?\r?(?=\n)' % (filler, filler))
    count = quotes = 0
    with disk.open(path) as file:
        for _ in range(layout.line if layout else 0):
            file.readline()
        while chunk := file.read(1 << 17):
            chunk, start = b"\n" + chunk + file.readline(), 0
            has_quotes = layout is not None and b'"' in chunk
            for found in empty.finditer(chunk):
                # After an odd number of quotes, it is a line inside a cell.
                quotes, start = quotes + (has_quotes and chunk.count(b'"', start, found.start())), found.start()
                count += quotes % 2 == 0
            quotes += has_quotes and chunk.count(b'"', start)
    return count


def _passed_over(counts: dict[str, int], what: str) -> list[str]:
    labels, total = [label for label, count in counts.items() if count], sum(counts.values())
    return [f"{some_of(labels)}: {plural(total, what)} {'is' if total == 1 else 'are'} skipped"] * bool(total)


def _numbered(source: str) -> str:
    return f"(select *, row_number() over () as _dw_row from {source})"


def _rows_in_files(engine: Scanner, table: Table, places: list[tuple[Any, ...]], files: int) -> list[tuple[str, int]]:
    """Rows are numbered through all files, and people count from the top of each."""
    firsts = dict(engine.select(f"select _dw_file, min(_dw_row) from {table.placed} group by 1") if files > 1 else ())
    return [(file, row - firsts.get(file, 1) + 1) for file, row, *_ in places]


def _union(parts: list[str]) -> str:
    half = len(parts) // 2
    return f"({_union(parts[:half])}) union all ({_union(parts[half:])})" if half else parts[0]


def _has_a_line_a_row(engine: Scanner, path: str, source: str, above: int, rows: list[int]) -> bool:
    if max(rows) < _NEAR:
        return False
    lines, last = 0, b"\n"
    with engine.disk.open(path) as file:
        while chunk := file.read(1 << 22):
            lines, last = lines + chunk.count(b"\n"), chunk[-1:]
    return bool(engine.select(f"select count(*) from {source}")[0][0] == lines + (last != b"\n") - above)


class _Document(NamedTuple):
    path: str
    #: What DuckDB reads: the file, or a copy in UTF-8.
    source: str
    options: str

    @property
    def has_lines(self) -> bool:
        return "newline_delimited" in self.options


def lines(engine: Scanner, scan: Scan) -> Table:
    """JSON Lines, a JSON array, JSON values one after another, or Avro."""
    found = {one.source: one for one in (_document(engine, path, scan.format) for path in scan.files)}

    def locate(places: list[tuple[Any, ...]]) -> list[Spot]:
        rows, known = _rows_in_files(engine, table, places, len(found)), {}
        for file in {file for file, _ in rows if found[file].has_lines and scan.format == "json"}:
            wanted = [row for own, row in rows if own == file]
            plain = _has_a_line_a_row(engine, file, json_scan([file], found[file].options), 0, wanted)
            known[file] = {row: row for row in wanted} if plain else _lines_of(engine.disk, file, wanted)
        return [
            Spot(
                engine.disk.label(found[file].path)
                + (f":{known[file].get(row)}" if file in known else f" record {row}"),
                row,
            )
            for file, row in rows
        ]

    alike: dict[str, dict[str, str]] = {}
    for one in found.values():
        alike.setdefault(one.options, {})[one.source] = one.path
    parts = [f"select *{scan.folders(some)} from {json_scan(list(some), options)}" for options, some in alike.items()]
    table = json_table(scan.name, f"({_union(parts)})", locate)
    table.columns = scan.key_columns()
    lined = [one for one in found.values() if one.has_lines and scan.format == "json"]
    table.notes += _passed_over(
        {engine.disk.label(one.path): _empty_rows(engine.disk, one.source, None) for one in lined}, "empty line"
    )
    return table


LINES = "format = 'newline_delimited', ignore_errors = true"


def json_scan(paths: Sequence[str], options: str) -> str:
    listed = ", ".join(map(literal_path, paths))
    rows = f"read_json_objects([{listed}], hive_partitioning = false, filename = '_dw_file', {options})"
    return f"(select {SQL.strict_json('json')} as json, _dw_file from {rows})"


def json_table(name: str, source: str, locate: Callable[[list[tuple[Any, ...]]], list[Spot]]) -> Table:
    table = Table(name, source, record="json", placed=_numbered(source), place=["_dw_file", "_dw_row"], locate=locate)
    table.malformed = f"not coalesce({SQL.json_is('json', 'object')}, false)"
    table.flaw = "something other than a JSON object"
    return table


def _document(engine: Scanner, path: str, format: str) -> _Document:
    if format == "avro":
        from downwind.engines.records import avro_to_lines

        avro_to_lines(engine.disk, path, copy := engine.scratch(".jsonl"))
        return _Document(path, copy, LINES)
    source, head = path, engine.disk.head(path, 1 << 20)
    encoding = encoding_for(head, engine.settings)
    if encoding != "utf-8-sig" or head.startswith(b"\xef\xbb\xbf") or (b"\r" in head and b"\n" not in head):
        source = engine.scratch(".json")
        with engine.disk.open(path) as file, open(source, "w", encoding="utf-8") as plain:
            plain.writelines(line.lstrip("\ufeff") for line in io.TextIOWrapper(file, encoding, "replace"))
    first = [line.strip() for line in head.decode(encoding, "replace").lstrip("\ufeff").strip().splitlines()[:2]]
    options = LINES
    if first and first[0][0] == "[" and not (first[1:] and _is_whole(first[0])):
        options = "format = 'array'"
        if re.search(rb",\s*\]\s*$", engine.disk.tail(source, 4096)):
            raise DownwindError(f"{engine.disk.label(path)} is not JSON: a comma follows its last record. Remove it.")
    elif first and first[0][0] == "{" and not path.lower().endswith(("jsonl", "ndjson", "jsonl.gz", "ndjson.gz")):
        options = LINES if any(one[:1] == "{" and _is_whole(one) for one in first) else "format = 'unstructured'"
    packing = "gzip" if engine.disk.is_packed(source) else "uncompressed"
    return _Document(path, source, f"{options}, compression = '{packing}'")


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _lines_of(disk: Disk, path: str, rows: list[int]) -> dict[int, int]:
    found, row, wanted = {}, 0, set(rows)
    with disk.open(path) as file:
        for line, text in enumerate(file, 1):
            if not text.isspace() and (row := row + 1) in wanted:
                found[row] = line
                if len(found) == len(wanted):
                    break
    return found
