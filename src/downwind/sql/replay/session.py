"""The state of a database while a script is replayed on paper."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import plain, qualify, same_name
from downwind.link.linker import Linking
from downwind.link.results import MISSING, Fault, Linked, Parts, Usage
from downwind.model import facts
from downwind.model.assets import Asset, Field
from downwind.model.dialects import Dialect
from downwind.model.place import BlindSpot, Place
from downwind.model.query import Table
from downwind.sql.replay.tables import Entry
from downwind.sql.resolve.resolver import Resolver


class Script(Struct, frozen=True):
    """Statements of one file. Those of a versioned migration run only `once`."""

    file: Place
    statements: tuple[facts.Statement, ...]
    #: The name of the asset that its bare queries make.
    label: str
    once: bool = False


class Stored(Struct, frozen=True):
    """A routine, with where it was defined."""

    routine: facts.Routine
    script: Script
    schemas: Parts

    def takes(self, signature: tuple[str, ...]) -> bool:
        """An empty kind is one that we cannot tell, as with `%TYPE`."""
        own = self.routine.signature
        return len(own) == len(signature) and all(a == b or not a or not b for a, b in zip(own, signature, strict=True))

    def is_in(self, parts: Parts) -> bool:
        """Whether a name can mean it, going by their schemas."""
        own = self.routine.table.parts
        return len(own) < 2 or len(parts) < 2 or own[-2] == parts[-2]


class Session:
    script: Script

    def __init__(self, linking: Linking, system: str, dialect: Dialect, schemas: Parts) -> None:
        self.linking = linking
        self.system = system
        self.dialect = dialect
        self.default_schemas = self.schemas = schemas
        self.result = Linked()
        #: What the statements that run only once did.
        self.history = Usage()
        #: By the last part of their names, dropped ones too.
        self.entries: dict[str, list[Entry]] = {}
        #: By their names and, for a trigger, its table's. Each has its overloads, and its namesakes in other schemas.
        self.routines: dict[tuple[str, str], list[Stored]] = {}
        #: The values of each enum type. A renamed type shares its list with its old name, which columns still bear.
        self.enums: dict[str, list[tuple[str, Place]]] = {}
        #: The attributes of each composite type, shared likewise.
        self.composites: dict[str, list[Field]] = {}
        #: The values, attributes and routines that were renamed, which PostgreSQL's views and triggers follow.
        self.renames: list[tuple[str, str]] = []
        #: The table whose row NEW and OLD are, while a trigger's body is read.
        self.row: Asset | None = None
        self.jobs: dict[str, Asset] = {}
        self.variables: tuple[str, ...] = ()
        #: The views that CASCADE dropped, with what they lost.
        self.cascaded: list[tuple[Entry, list[Fault]]] = []
        #: Counts changed definitions, so that a view knows when to be resolved again.
        self.changes = 0
        #: The id of the routine whose body is being read.
        self.routine = ""
        #: The last names of the tables that these migrations end by dropping or renaming.
        self.dropped_later: set[str] = set()

    @contextmanager
    def inside(self, script: Script, schemas: Parts) -> Iterator[None]:
        outer = self.script, self.schemas
        self.script, self.schemas = script, schemas
        yield
        self.script, self.schemas = outer

    def at(self, line: int) -> Place:
        return self.script.file.on(line)

    def id(self, name: Parts) -> str:
        return f"{self.system}:{'.'.join(name)}"

    @property
    def author(self) -> str:
        """The id of the routine being read, or else of the file."""
        return self.routine or self.id((self.script.label,))

    @property
    def usage(self) -> Usage:
        return self.history if self.script.once else self.result.usage

    def all(self) -> list[Entry]:
        return [entry for entries in self.entries.values() for entry in entries]

    def local(self, parts: Parts, *, dropped: bool = False) -> Entry | None:
        parts = plain(parts)
        names = [parts, *((schema, *parts) for schema in self.schemas)] if len(parts) == 1 else [parts]
        entries = [entry for entry in reversed(self.entries.get(parts[-1], ())) if entry.dropped == dropped]
        found = next((entry for name in names for entry in entries if same_name(name, entry.name)), None)
        if found or self.schemas:
            return found
        # Without a default schema, `orders` and `shop.orders` are one table.
        return next((one for one in entries if 1 in (len(parts), len(one.name)) and not one.temporary), None)

    def lookup(self, table: Table) -> Asset:
        if entry := self.local(table.parts):
            return entry.asset
        at, name = self.at(table.line), plain(table.parts)[-1]
        self._note_hole(table)
        asset = self.linking.find(table.parts, at, self.schemas)
        if asset.kind == MISSING and self.script.once and name in self.dropped_later:
            asset = replace(asset, kind="table")  # it is another engine's migrations that have dropped it already
        gone = None if asset.defined else self.local(table.parts, dropped=True)
        return replace(asset, id=gone.asset.id, kind=MISSING) if gone and gone.migrated else asset

    def _note_hole(self, table: Table) -> None:
        name = plain(table.parts)[-1]
        if name.startswith("{") and name.endswith("}"):
            reason = "the name of a table is only known at run time"
            self.result.blind_spots.append(BlindSpot(self.at(table.line), reason, "dynamic"))

    def new_entry(self, table: Table, kind: str, *, temporary: bool = False) -> Entry:
        name = plain(table.parts[-1:] if temporary else qualify(table.parts, self.schemas))
        asset_id = f"{self.author}#{name[-1].lstrip('#@')}" if temporary else self.id(name)
        return Entry(Asset(asset_id, kind, self.at(table.line)), name, temporary=temporary)

    def add(self, entry: Entry) -> None:
        entries = self.entries.setdefault(entry.name[-1], [])
        if entry not in entries:
            entries.append(entry)

    def existing(self, table: Table) -> Entry:
        """A table that is altered but made elsewhere, as under a baseline, has more columns than we see."""
        entry = self.local(table.parts)
        if entry is None:
            self._note_hole(table)
            self.add(entry := self.new_entry(table, "table"))
            entry.asset = replace(entry.asset, open=True, defined=False)
        return entry

    def drop_temporary_tables(self) -> None:
        for entry in (entry for entry in self.all() if entry.temporary):
            entry.dropped = True
            if self.script.once:
                self.entries[entry.name[-1]].remove(entry)

    def resolver(self, reader: str, line: int) -> Resolver:
        resolver = Resolver(self.lookup, self.dialect, self.at(line), reader, self.variables)
        resolver.writer, resolver.row = self.author, self.row
        return resolver

    def keep(self, resolver: Resolver) -> None:
        self.usage.extend(resolver.finish())
        self.result.blind_spots += resolver.blind_spots
