"""A folder of files as tables. They are read as `downwind test` reads them, with the types that `infer` would give."""

from collections.abc import Sequence

from downwind.engines.connect import Connection, Rows
from downwind.engines.duck import SQL
from downwind.engines.files import Files
from downwind.engines.paths import Disk, by_name, stem
from downwind.engines.table import Wanted
from downwind.model.assets import Field
from downwind.model.errors import DownwindError
from downwind.model.text import plural
from downwind.quality.checks.query import Blind, Query
from downwind.quality.checks.reading import Reader
from downwind.quality.inference.profile import Node, profile
from downwind.quality.servers import guard

_EMPTY = {"integer": "bigint", "decimal": "double", "float": "double", "text": "varchar"}
_EMPTY |= {kind: kind for kind in ("boolean", "date", "timestamp", "timestamptz")}


class Folder(Connection):
    dialect = "duckdb"

    def __init__(self, path: str, directory: str) -> None:
        """`path` is one file, or a folder with a file or a folder for each table."""
        disk = Disk(directory, "", guard(None))
        self._files = Files(disk, path, {})
        self.name = self._files.name
        #: What was passed over in the files that have been read.
        self.notes: list[str] = []
        self.tables = list(dict.fromkeys(self._files.names()))
        self._loaded: set[str] = set()
        found = [one for one in disk.find(disk.absolute(path)) if by_name(one)]
        if not found:
            self.close()
            raise DownwindError(f"{path} has no CSV, Parquet, JSON or Excel files. Give one for each table.")
        #: Seeds are often kept in folders of their own.
        self._deeper = {stem(one): one for one in found if stem(one) not in self.tables}
        self.tables += self._deeper
        self._files.connection.confine(found)

    def load(self, name: str, fields: Sequence[Field]) -> None:
        """Makes it a table in the database. `fields` are the columns that the repository gives it, if any."""
        if name in self._loaded:
            return
        declared: dict[str, str] = {one.name.lower(): one.type.kind for one in fields}
        wanted = Wanted((name,), declared, alone=name in self._deeper)
        table = self._files.table_at(self._deeper[name], wanted) if wanted.alone else self._files.table(wanted)
        if table is None:
            raise DownwindError(f"`{name}` in {self.name} holds no table.")
        query = Query(self._files, table)
        try:
            if table.malformed and (count := query.count(table.malformed)):
                raise DownwindError(f"{table.name} has {table.flaw} in {plural(count, 'row')}. Fix it.")
            is_text = bool(table.malformed)
            nodes = profile(query, deep=False) if is_text else []
        except Blind as reason:
            raise DownwindError(f"{table.name} cannot be read. {reason}.") from None
        columns = [f"{_typed(one, declared.get(one.name.lower(), ''))} as {SQL.quote(one.name)}" for one in nodes]
        # Text is parsed once, however many queries follow.
        made = f"{'table' if is_text else 'view'} {SQL.quote(name)} as {query.select(columns or ['*'])}"
        self._files.connection.run(f"create {made}")
        self._loaded.add(name)
        self.notes += table.notes

    def select(self, sql: str) -> Rows:
        return self._files.connection.select(sql)

    def close(self) -> None:
        self._files.close()


def _typed(node: Node, declared: str) -> str:
    if not node.filled:
        return f"cast(null as {_EMPTY[declared]})" if declared in _EMPTY else "null"
    if node.stored.kind == "cell" and declared == "text":
        return node.raw
    # `007` and `t` could be text, but not where the repository says what they are.
    kind = {"integer": "integer", "decimal": "number", "float": "number", "boolean": "boolean"}.get(declared)
    found = node.read(kind) if kind and node.kind == "string" else None
    if found is None or node.query.count(found.wrong):
        found = node.found
    assert found is not None
    value = Reader(SQL, node.query.bind).native(found)
    return f"cast({value} as timestamp)" if found.kind == "timestamp" and not node.options["timezone"] else value
