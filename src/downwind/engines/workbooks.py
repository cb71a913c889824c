"""Excel and OpenDocument workbooks, as the cells of text that a person sees in them."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from downwind.engines.delimited import Sheet
from downwind.engines.layout import Layout, Record, Style, header_of
from downwind.engines.paths import Disk
from downwind.engines.table import Table, Wanted, extra, folded, one_line
from downwind.model.errors import DownwindError
from downwind.model.text import plural

# Digits with leading zeros, among literals: a postcode's 00000, or 000\-00\-0000.
_PART = r'\\.|"[^"]*"|[-() 0]'
_PADDED = re.compile(rf"(?=.*00)(?:{_PART})+")
_UNCOMPUTED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def open_workbook(disk: Disk, path: str, wanted: Wanted, table: Table) -> list[Sheet]:
    """The sheet that is named after the table, or else all whose header fits it best. `table` is told of the others."""
    calamine = extra("python_calamine", "lake", "Excel")
    with disk.open(path) as file:
        content = file.read()
    label = disk.label(path)
    try:
        book = calamine.load_workbook(io.BytesIO(content))
        every = [one.name for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet]
        named = [one for one in every if folded(one) in map(folded, wanted.names)]
        values = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False, preserve_errors=True)
            for name in (every if wanted.alone else named)
        }
    except calamine.CalamineError as error:
        reason = str(error).partition("\n")[0]
        raise DownwindError(f"{label} cannot be read as a workbook: {reason}.") from None
    if not values:
        return []
    labels = {name: label + f"[{name}]" * (len(every) > 1) for name in values}
    sheets = {name: _sheet(path, labels[name], name, content, rows, wanted) for name, rows in values.items()}
    declared = set(map(folded, wanted.kinds))
    headers = {name: {folded(one) for one in sheet.layout.names if one} for name, sheet in sheets.items()}
    fits = {name: (own & declared) if declared else own for name, own in headers.items()}
    best = fits[max(named or fits, key=lambda name: (len(fits[name]), len(values[name])))]
    read = named or [name for name in sheets if fits[name] == best]
    for name in (name for name in sheets if name not in read and headers[name]):
        if len(fits[name] & best) * 2 > len(best) and not named:
            table.blind.append(f"{labels[name]} is not tested, since its header has only some of the columns")
        else:
            table.notes.append(f"{labels[name]} is skipped, as another table")
    if count := _uncomputed(content):
        formulas = plural(count, "formula")
        table.blind.append(f"{label} has {formulas} with no saved value, read as empty. Open it and save it again")
    return [sheets[name] for name in read]


def _sheet(path: str, label: str, name: str, content: bytes, values: list[list[Any]], wanted: Wanted) -> Sheet:
    rows: list[Record] = [(line, list(map(_text, row))) for line, row in enumerate(values[:400], 1)]
    at = header_of(rows, wanted.kinds)[1]
    line, names = (0, []) if at is None else rows[at]
    layout = Layout(Style(), tuple(map(one_line, names or ())), line, titled=line > 1)
    stated = {folded(column): kind for column, kind in wanted.kinds.items()}
    kinds = [stated.get(folded(column), "") for column in layout.names]

    def records() -> Iterator[Record]:
        # Excel has one type for dates and timestamps.
        timed = [
            kind == "timestamp" or (kind != "date" and any(isinstance(row[at], datetime) for row in values[line:]))
            for at, kind in enumerate(kinds)
        ]
        formats = _padded_formats(content, name)
        for number, row in enumerate(values, 1):
            cells = list(map(_text, row, timed))
            for column, format in formats.get(number, ()):
                if kinds[column] not in ("integer", "number") and cells[column].isdigit():
                    cells[column] = _shown(cells[column], format)
            yield number, cells

    return Sheet(path, label, layout, records)


def _text(value: Any, timed: bool = False) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):  # Excel keeps fifteen digits.
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else f"{value:.15g}"
    if isinstance(value, date) and not isinstance(value, datetime) and timed:
        return str(datetime.combine(value, time()))
    return str(getattr(value, "value", value))


def _parts(content: bytes, ending: str) -> Iterator[bytes]:
    """Of an .xlsx file."""
    if zipfile.is_zipfile(file := io.BytesIO(content)):
        with zipfile.ZipFile(file) as archive:
            yield from (archive.read(one) for one in archive.namelist() if re.fullmatch(f"xl/{ending}[.]xml", one))


def _uncomputed(content: bytes) -> int:
    """A program that writes a formula does not work it out."""
    return sum(len(_UNCOMPUTED.findall(one)) for one in _parts(content, "worksheets/[^/]*") if b"<f" in one)


def _padded_formats(content: bytes, name: str) -> dict[int, list[tuple[int, str]]]:
    """By row, each column whose number is shown with leading zeros. openpyxl is slow, and alone tells a format."""
    if not any(re.search(rb'formatCode="[^".,#]*00[^".,#]*"', one) for one in _parts(content, "styles")):
        return {}
    book = extra("openpyxl", "lake", "Excel").load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    book[name].reset_dimensions()
    found: dict[int, list[tuple[int, str]]] = {}
    for cell in (cell for row in book[name].iter_rows() for cell in row):
        if cell.value is not None and cell.data_type == "n" and _PADDED.fullmatch(cell.number_format):
            found.setdefault(cell.row, []).append((cell.column - 1, cell.number_format))
    return found


def _shown(number: str, format: str) -> str:
    parts = re.findall(_PART, format)
    padded = number.zfill(parts.count("0"))
    spare = len(padded) - parts.count("0")
    digits = iter([padded[: spare + 1], *padded[spare + 1 :]])
    return "".join(next(digits, "") if one == "0" else one[1] if one[0] == "\\" else one.strip('"') for one in parts)
