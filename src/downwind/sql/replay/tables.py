"""The tables and views that exist at one point of a script, and what DDL does to their columns."""

from collections.abc import Callable

from msgspec import Struct, field
from msgspec.structs import replace

from downwind.link.results import Parts, Usage
from downwind.model import facts
from downwind.model.assets import Asset, Edge, Field, Ref
from downwind.model.place import BlindSpot, Place
from downwind.model.query import HOLE
from downwind.sql.resolve.values import Input, Rows, field_value

Fields = tuple[Field, ...]


class Entry(Struct, eq=False):
    """A table or view. It stays the same object through renames."""

    asset: Asset
    name: Parts
    #: An identity for each column, which it also keeps through renames.
    columns: dict[str, object] = {}
    view: "View | None" = None
    temporary: bool = False
    dropped: bool = False
    #: A migration dropped it, so it is known not to exist.
    migrated: bool = False
    #: Its partitions, and the tables that inherit from it.
    heirs: "list[Entry]" = []
    #: For each generated column, those that it is computed from, all by their identities.
    generated: dict[object, list[object]] = {}

    def note_generated(self, columns: tuple[facts.Column, ...]) -> None:
        for one in (one for one in columns if one.made_from and one.name in self.columns):
            self.generated[self.columns[one.name]] = [self.columns[n] for n in one.made_from if n in self.columns]

    def made_from(self, name: str) -> list[str]:
        """The generated columns that need this one."""
        return [own for own, one in self.columns.items() if self.columns.get(name) in self.generated.get(one, ())]

    def become(self, asset: Asset) -> None:
        self.asset = asset
        self.columns = {column.name: self.columns.get(column.name) or object() for column in asset.fields}


class Pin(Struct, frozen=True):
    """A table as a view saw it when the view was made."""

    entry: Entry
    columns: dict[str, object]
    lacks: tuple[str, ...]

    def rows(self, line: int) -> Rows:
        """Today's columns, under the names that they had then."""
        asset = self.entry.asset
        today = {id(self.entry.columns[column.name]): column for column in asset.fields}
        kept = [(name, today[id(identity)]) for name, identity in self.columns.items() if id(identity) in today]
        columns = [(name, field_value(Ref(asset.id, column.name), column, line)) for name, column in kept]
        rest = (Input(Ref(asset.id), line, skips=self.lacks),) if asset.open else ()
        return Rows(columns, asset.open, rest, (Ref(asset.id),), self.lacks)

    def lost(self) -> list[str]:
        today = {id(identity) for identity in self.entry.columns.values()}
        return [name for name, identity in self.columns.items() if id(identity) not in today]

    def renamed(self) -> dict[str, str]:
        today = {id(identity): name for name, identity in self.entry.columns.items()}
        return {name: today.get(id(identity), name) for name, identity in self.columns.items()}


class View(Struct):
    """What is needed to resolve a view again, once the statements after it have run."""

    create: facts.Create
    file: Place
    schemas: Parts
    pins: dict[Parts, Pin] = {}
    usage: Usage = field(default_factory=Usage)
    blind_spots: list[BlindSpot] = []
    #: The edges that its stars made when it was first resolved.
    starred: list[Edge] = []
    #: How many definitions had changed when it was last resolved.
    resolved_at: int = -1
    #: How many of the session's `renames` came before it.
    since: int = 0


def declared(column: facts.Column, file: Place) -> Field:
    inner = tuple(declared(child, file) for child in column.fields)
    at = file.on(column.line)
    field = Field(column.name, at, column.type, column.nullable, inner, not inner, "code", column.has_default)
    return replace(field, values=placed(column.values, file)) if column.values else field


def without_holes(statement: facts.Statement) -> tuple[facts.Statement, ...]:
    """DDL with a placeholder for the name of a column, or for a new name, leaves its table open."""
    reason = "a name in this statement is only known at run time"
    if isinstance(statement, facts.Create) and not statement.query:
        known = tuple(one for one in statement.columns if HOLE not in one.name)
        if len(known) < len(statement.columns):
            return replace(statement, columns=known, open=True), facts.Unread(statement.table.line, reason)
    elif isinstance(statement, facts.AddColumn | facts.DropColumn | facts.AlterColumn | facts.Rename):
        if isinstance(statement, facts.Rename):
            names = statement.to[-1] if HOLE not in statement.table.parts[-1] else ""
        elif isinstance(statement, facts.AddColumn):
            names = statement.column.name
        else:
            names = statement.name + (getattr(statement, "new_name", None) or "")
        if HOLE in names:
            return (facts.Unread(statement.table.line, reason, statement.table),)
    return (statement,)


def placed(values: facts.Listed, file: Place) -> tuple[tuple[str, Place], ...]:
    return tuple((value, file.on(line)) for value, line in values)


def with_column(asset: Asset, column: Field, after: str | None) -> Asset:
    path, _, leaf = column.name.rpartition(".")
    if path and _is_struct(asset, path):
        inner = replace(column, name=leaf)
        return replace(asset, fields=_inside(asset.fields, path, lambda fields: _added(fields, inner, after)))
    lacks = tuple(name for name in asset.lacks if name != column.name)
    return replace(asset, fields=_added(asset.fields, column, after), lacks=lacks)


def _added(fields: Fields, column: Field, after: str | None) -> Fields:
    names = [one.name for one in fields]
    at = 0 if after == "" else names.index(after) + 1 if after in names else len(fields)
    return fields if column.name in names else (*fields[:at], column, *fields[at:])


def without_column(asset: Asset, name: str) -> Asset:
    path, _, leaf = name.rpartition(".") if _is_struct(asset, name) else ("", "", name)
    fields = _inside(asset.fields, path, lambda fields: tuple(one for one in fields if one.name != leaf))
    keys = tuple(key for key in asset.keys if name not in key.columns)
    return replace(asset, fields=fields, lacks=(*asset.lacks, name) if asset.open else (), keys=keys)


def with_key(asset: Asset, change: facts.Keyed) -> Asset:
    if change.adds:
        is_there = any(key.name == change.adds.name and key.columns == change.adds.columns for key in asset.keys)
        return asset if is_there else replace(asset, keys=(*asset.keys, change.adds))
    named = [key for key in asset.keys if key.name.lower() == change.drops.lower()]
    kept = (
        replace(key, name=change.to) if key in named else key for key in asset.keys if change.to or key not in named
    )
    return replace(asset, keys=tuple(kept)) if named else asset


def _is_struct(asset: Asset, path: str) -> bool:
    """Whether a path begins with a column that has fields. A name may also just have a dot in it."""
    return any(one.fields and one.name == path.partition(".")[0] for one in asset.fields)


def _inside(fields: Fields, path: str, edit: Callable[[Fields], Fields]) -> Fields:
    """With an edit made to the fields of the struct at `path`, or with no path to these themselves."""
    if not path:
        return edit(fields)
    outer, _, inner = path.partition(".")
    # Spark spells out the step into an array.
    if outer == "element" and all(one.name != outer for one in fields):
        return _inside(fields, inner, edit)
    return tuple(replace(one, fields=_inside(one.fields, inner, edit)) if one.name == outer else one for one in fields)


def _changed(column: Field, change: facts.AlterColumn, at: Place) -> Field:
    return replace(
        column,
        name=change.new_name or column.name,
        was=(*column.was, column.name) if change.new_name else column.was,
        type=change.type or column.type,
        nullable=column.nullable if change.nullable is None else change.nullable,
        has_default=column.has_default if change.has_default is None else change.has_default,
        at=at if change.new_name else column.at,
        altered_at=at if change.values is None or change.type else column.altered_at,
        values=column.values if change.values is None else placed(change.values, at),
    )


def altered(entry: Entry, change: facts.AlterColumn, at: Place) -> None:
    asset = entry.asset
    path, _, leaf = change.name.rpartition(".") if _is_struct(asset, change.name) else ("", "", change.name)
    if not path and change.name not in entry.columns:
        if not asset.open or change.name in asset.lacks:
            return
        entry.become(asset := with_column(asset, Field(change.name, at), None))
    taken = change.new_name if change.new_name != leaf else None
    fields = _inside(
        asset.fields,
        path,
        lambda own: tuple(_changed(f, change, at) if f.name == leaf else f for f in own if f.name != taken),
    )
    lacks = asset.lacks
    if change.new_name and not path:
        names = {change.name: change.new_name}
        keys = (replace(key, columns=tuple(names.get(one, one) for one in key.columns)) for key in asset.keys)
        asset = replace(asset, keys=tuple(keys))
        entry.columns[change.new_name] = entry.columns.pop(change.name)
        lacks = (*(name for name in lacks if name != change.new_name), change.name) if asset.open else ()
    entry.become(replace(asset, fields=fields, lacks=lacks))
