"""CSV and its kin. Every cell is read as text, and nothing is sniffed from a sample of values.

DuckDB reads a tidy file where it lies. Any other is first copied into a tidy one, which keeps each row's line.
"""

import codecs
import csv
import glob
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from downwind.engines.duck import SQL
from downwind.engines.layout import FOOTER, Layout, Record, footer_start, is_empty, layout_of
from downwind.engines.paths import Disk
from downwind.engines.table import Wanted
from downwind.model.errors import DownwindError
from downwind.model.text import encoding_of, plural

_HEAD = 1 << 16
FLAW = "more or fewer cells than the header, or quotes that do not pair up"


@dataclass(slots=True)
class Sheet:
    """One file, or one sheet of a workbook."""

    path: str
    label: str
    layout: Layout
    #: Its records from the top. It may raise UnicodeDecodeError once, and then knows better.
    records: Callable[[], Iterator[Record]]
    #: How DuckDB reads it in place. Empty if it must be copied.
    options: str = ""
    copy: str = ""
    longest: int = 0
    #: Once it is copied: its empty rows, and those of them that another row follows.
    empty: int = 0
    gaps: int = 0
    notes: list[str] = field(default_factory=list)

    def scan(self, paths: Sequence[str]) -> str:
        """With the columns `line`, `broken`, `_dw_file`, and `c0` onwards. `paths` are alike."""
        cells = [f"c{at}" for at in range(len(self.layout.names))]
        columns = ", ".join(f"{one}: 'varchar'" for one in cells)
        usual = "auto_detect = false, hive_partitioning = false, quote = '\"', escape = '\"', strict_mode = true"
        usual += ", filename = '_dw_file'"
        listed = f"[{', '.join(map(literal_path, paths))}]"
        if self.copy:
            size = max(self.longest * 8 + 1024, 1 << 21)
            columns = f"line: 'bigint', broken: 'boolean', {columns}"
            return (
                f"read_csv({listed}, {usual}, header = true, delim = ',', "
                f"max_line_size = {size}, buffer_size = {size * 16}, columns = {{{columns}}})"
            )
        return (
            f"(select *, null::bigint as line, false as broken from read_csv({listed}, {usual}, {self.options}, "
            f"columns = {{{columns}}}) where {' or '.join(f'{one} is not null' for one in cells)})"
        )

    def tidy(self, target: str) -> None:
        try:
            self._write(target)
        except UnicodeDecodeError:
            self._write(target)
        self.copy = target

    def _write(self, target: str) -> None:
        width = len(self.layout.names)
        with open(target, "w", encoding="utf-8", errors="replace", newline="") as file:
            write = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
            # DuckDB takes the first line break that it sees for the file's, even inside quotes.
            write(range(width + 2))
            for line, cells in self._data(self.records()):
                if cells is None or len(cells) < width or any(cells[width:]):
                    write([line, 1, *[""] * width])
                else:
                    self.longest = max(self.longest, write([line, 0, *cells[:width]]))

    def _data(self, records: Iterable[Record]) -> Iterator[Record]:
        last: deque[Record] = deque()
        self.empty = self.gaps = 0
        for record in records:
            if record[0] <= self.layout.line:
                continue
            self.empty += (is_gap := is_empty(record[1]))
            self.gaps = self.gaps if is_gap else self.empty
            if is_gap and last and is_empty(last[-1][1]):
                continue
            last.append(record)
            if len(last) > FOOTER and not is_empty((record := last.popleft())[1]):
                yield record
        ending = list(last)
        start = footer_start(ending, len(self.layout.names))
        yield from (record for record in ending[:start] if not is_empty(record[1]))
        if footer := [line for line, cells in ending[start:] if not is_empty(cells)]:
            self.notes.append(f"{self.label}:{footer[0]}: a footer of {plural(len(footer), 'row')} is skipped")

    def lines_of(self, rows: Iterable[int]) -> dict[int, int]:
        """The line on which each of these rows starts."""
        wanted, found, row = set(rows), {}, 0
        for line, cells in self.records():
            if line > self.layout.line and not is_empty(cells):
                row += 1
                if row in wanted:
                    found[row] = line
                    if len(found) == len(wanted):
                        break
        return found


def open_sheet(disk: Disk, path: str, wanted: Wanted, settings: dict[str, Any]) -> Sheet:
    label, head = disk.label(path), disk.head(path, _HEAD)
    if head.count(b"\n") < 3 and len(head) == _HEAD:
        head = disk.head(path, _HEAD << 6)
    encodings = [encoding_for(head, settings)]
    text = head.decode(encodings[0], errors="replace").lstrip("\ufeff")
    if text[:200].count("\0") > 2:
        raise DownwindError(f"{label} is not text. Give CSV, JSON, Parquet, Avro or Excel.")
    stated = str(settings.get("delimiter") or "").replace("\\t", "\t")
    layout = layout_of(text, wanted.kinds, stated if len(stated) == 1 else "")

    def records() -> Iterator[Record]:
        with disk.open(path) as file:
            errors = "strict" if encodings[0] == "utf-8-sig" else "replace"
            try:
                yield from layout.style.records(io.TextIOWrapper(file, encodings[0], errors, newline=""))
            except UnicodeDecodeError:
                encodings[0] = "cp1252"
                raise

    sheet = Sheet(path, label, layout, records)
    style, width = layout.style, len(layout.names)
    above = "".join(text.splitlines(keepends=True)[: layout.line - 1])
    # DuckDB takes an empty line of a file with one column for a row.
    if (
        encodings[0] == "utf-8-sig"
        and width > 1
        and not (style.backslash or style.spaced or style.unquoted or '"' in above)
    ):
        ending = disk.tail(path, 4096).decode(errors="replace").splitlines()[1:][-FOOTER:]
        last = list(style.records(ending))
        if footer_start(last, width) == len(last):
            packing = "gzip" if disk.is_packed(path) else "none"
            delimiter = SQL.text(style.delimiter)
            sheet.options = f"header = true, skip = {layout.line - 1}, delim = {delimiter}, compression = '{packing}'"
    return sheet


def encoding_for(head: bytes, settings: dict[str, Any]) -> str:
    """What a server states counts only where the bytes leave a doubt."""
    found, stated = encoding_of(head, whole=False), str(settings.get("encoding") or "utf-8")
    try:
        name = codecs.lookup(stated).name if found in ("utf-8-sig", "cp1252") else found
    except LookupError:
        raise DownwindError(f"The server's encoding `{stated}` is not known. Give one such as utf-8.") from None
    return found if name == "utf-8" else name


def literal_path(path: str) -> str:
    """DuckDB takes every path for a glob."""
    return SQL.text(glob.escape(path))
