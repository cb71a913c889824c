"""Files, read by DuckDB: one file, a folder of them, a glob, or a folder with a table for each name."""

import os
import re
from typing import Any

from downwind.engines import scans
from downwind.engines.connect import DuckDb
from downwind.engines.delimited import open_sheet
from downwind.engines.duck import column_names
from downwind.engines.lake import lake_format, open_lake
from downwind.engines.paths import FORMATS, PLACEHOLDER, Disk, by_name, filled, is_remote, partitions, stem
from downwind.engines.scans import Scanner
from downwind.engines.table import Table, Wanted, folded, require_distinct
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.text import some_of

_PROSE = re.compile(r"(?i)(readme|licen[cs]e|notice)(\.\w+)?|.*\.(md|crc|md5|sha\d*)|thumbs\.db|desktop\.ini")


class Files(Scanner):
    def __init__(self, disk: Disk, location: str, settings: dict[str, Any]) -> None:
        """`settings` are a server's keys: `format`, `delimiter` and `encoding`."""
        super().__init__(disk, settings)
        self._location = disk.absolute(location).rstrip("/")
        self.name = disk.label(self._location)
        self._templated = bool(PLACEHOLDER.search(self._location))
        self._is_folder = not self._templated and disk.is_folder(self._location)
        self._is_folder = self._is_folder and not lake_format(disk, self._location)
        self.single = not (self._templated or self._is_folder)
        if self.single and not disk.find(self._location):
            raise DownwindError(f"There is no file {self.name}.{self._near_miss()}")
        self._children = disk.children(self._location) if self._is_folder else []
        self.connection = DuckDb()
        if is_remote(self._location):
            self.connection.raw.register_filesystem(disk.s3)
        self._opened: list[str] = []

    def _near_miss(self) -> str:
        folder, name = os.path.split(self._location)
        return did_you_mean(name, os.listdir(folder)) if os.path.isdir(folder) else ""

    def names(self) -> list[str]:
        return [stem(one) for one in self.disk.children(self._location)] if self._is_folder else [stem(self._location)]

    def confine(self) -> None:
        self.connection.confine(self._opened)
        self.confined = True

    def table(self, wanted: Wanted) -> Table | None:
        for path in self._places(wanted):
            if table := self.table_at(path, wanted):
                self.taken |= {path}
                table.blind += [
                    f"{self.disk.label(one)} is not tested, since `{table.name}` stands for the table. "
                    "Put the files of one table in a folder, or give a glob"
                    for one in self._namesakes(path)
                ]
                return table
        return None

    def _namesakes(self, path: str) -> list[str]:
        """`orders.jsonl` and `orders (2).csv`, beside `orders.csv`."""
        alike = re.compile(rf"{re.escape(stem(path))}([-_. (]+\d[-_.\d)]*)?", re.IGNORECASE)
        inside = self._children if path != self._location else []
        return [it for one in inside if alike.fullmatch(stem(one)) and (it := f"{self._location}/{one}") != path]

    def table_at(self, path: str, wanted: Wanted) -> Table | None:
        if lake := lake_format(self.disk, path):
            self.connection.raw.register(view := self.view(), rows := open_lake(self.disk, path, lake))
            require_distinct(self.disk.label(path), column_names(rows), wanted)
            table = self.numbered(self.disk.label(path), view)
            table.declared, table.format = True, lake
            table.placed, table.place, table.locate = "", (), None
            return table
        found, hidden = self.disk.survey(path)
        files, notes, blind = self._sorted_out(found, wanted)
        if files and (read := self._read(path, files, wanted)):
            read.notes += notes + [f"hidden files and markers are skipped: {self._listed(hidden)}"] * bool(hidden)
            read.blind += blind
            return read
        return None

    def _listed(self, files: list[str]) -> str:
        return some_of(list(map(self.disk.label, files)))

    def _sorted_out(self, files: list[str], wanted: Wanted) -> tuple[list[str], list[str], list[str]]:
        """The files of a table, with notes and blind spots for the others. A name does not rule one out."""
        if len(files) < 2:
            return files, [], []
        stated = FORMATS.get(str(self.settings.get("format") or "").lower())
        prose = [one for one in files if _PROSE.fullmatch(os.path.basename(one))]
        rest = [one for one in files if one not in prose]
        named = [one for one in rest if by_name(one) == stated] or [one for one in rest if by_name(one)] or rest
        others = sorted(set(rest) - set(named))
        prose += [one for one in others if self.disk.is_blank(one)]
        like = self._looks(named[0], wanted) if others else None
        unread = [one for one in others if one not in prose and (not like or self._looks(one, wanted) != like)]
        return (
            sorted(set(files) - {*prose, *unread}),
            [f"files that hold no data are skipped: {self._listed(prose)}"] * bool(prose),
            [f"{self.disk.label(one)} is not tested, since it is unlike {self.disk.label(named[0])}" for one in unread],
        )

    def _looks(self, path: str, wanted: Wanted) -> tuple[str, set[str]] | None:
        """Its format, and the header of a delimited one."""
        try:
            format = self.disk.format_of(path)
            names = open_sheet(self.disk, path, wanted, self.settings).layout.names if format == "csv" else ()
        except DownwindError:
            return None
        return format, set(map(folded, names))

    def closing_notes(self) -> list[str]:
        inside = self._children if self._location not in self.taken else []
        left = [path for one in inside if (path := f"{self._location}/{one}") not in self.taken and one[0] not in "._"]
        return [f"no object is named after {self._listed(left)}, so that is skipped"] * bool(left)

    def _places(self, wanted: Wanted) -> list[str]:
        names = [one for name in wanted.names for one in (name, name.rpartition(":")[2].rpartition(".")[2])]
        if self._templated:
            return [filled(self._location, name) for name in names]
        known = set(map(folded, names))
        if self._is_folder:
            named = [one for one in self._children if folded(stem(one)) in known]
            return [f"{self._location}/{one}" for one in named] or [self._location] * wanted.alone
        is_own = wanted.alone or folded(stem(self._location)) in known or by_name(self._location) == "excel"
        return [self._location] * is_own

    def _read(self, path: str, files: list[str], wanted: Wanted) -> Table | None:
        first = next(filter(by_name, files), files[0])
        format = self.disk.format_of(first)
        if other := next((one for one in files if by_name(one) not in ("", by_name(first))), None):
            raise DownwindError(
                f"{self.disk.label(first)} and {self.disk.label(other)} differ in format. "
                f"Name the files of one table, as in `{self.disk.label(path)}/*.{first.rpartition('.')[2]}`."
            )
        kept = [
            one
            for one in files
            if all(partitions(one).get(key, value) == value for key, value in wanted.partition.items())
        ]
        # With no file in the partition, one is still needed for its columns. The filter leaves none of its rows.
        files = kept or files[:1]
        self._opened += files
        # A folder above the one that was named is a column only if the contract says so.
        above = partitions(re.split(r"[*?[]", path)[0] + "/").keys() - {*wanted.kinds, *wanted.partition}
        keys = [key for key in partitions(files[0]) if key not in above]
        read = {"parquet": scans.parquet, "json": scans.lines, "avro": scans.lines}.get(format, scans.sheets)
        if table := read(self, scans.Scan(self.disk.label(path), files, format, keys, wanted)):
            table.format, table.parts = format, table.parts or list(map(self.disk.label, files))
            blank = [one for one in files if format in ("csv", "json") and self.disk.is_blank(one)]
            table.hollow |= len(blank) == len(files)
            if blank and not table.hollow:
                table.notes.append(f"empty files are skipped: {self._listed(blank)}")
        return table
