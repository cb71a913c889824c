"""Reads ALTER TABLE, RENAME and DROP."""

from collections.abc import Iterator

from downwind.model.facts import AddColumn, AlterColumn, Create, Drop, DropColumn, Inherit, Keyed, Rename, Statement
from downwind.model.query import Table
from downwind.sql.lexing.cursor import Cursor, Text, Unreadable
from downwind.sql.lexing.split import ROUTINES, created_kind
from downwind.sql.lexing.tokens import Token, by_commas, find, has_phrase, tokenize
from downwind.sql.lowering.parse import parse_query
from downwind.sql.reading.columns import is_constraint, primary_key, read_column, read_type
from downwind.sql.reading.enums import checked
from downwind.sql.reading.keys import PRIMARY, keys_of
from downwind.sql.reading.routines import signature

# What may be added to or dropped from a table without touching its columns.
_NOT_COLUMNS = (
    "constraint", "primary key", "foreign key", "partition", "row access policy", "all row access", "clustering key",
    "search optimization", "period for", "system versioning", "if exists partition", "if not exists partition",
)  # fmt: skip
_HARMLESS = frozenset({
    "owner", "enable", "disable", "set", "reset", "unset", "cluster", "validate", "attach", "detach", "replica",
    "force", "no", "inherit", "comment", "engine", "auto_increment", "convert", "default", "character", "charset",
    "collate", "algorithm", "lock", "order", "row_format", "check", "nocheck", "rebuild", "switch", "partition",
    "update", "delete", "materialize", "clear", "freeze", "move", "recluster", "suspend", "resume", "refresh",
    "recover", "execute", "optimize", "truncate", "remove", "reorganize", "of", "not", "append", "sync", "settings",
})  # fmt: skip
_VERBS = _HARMLESS | {"add", "drop", "rename", "alter", "modify", "change", "swap"}


def read_alter(cursor: Cursor) -> Iterator[Statement]:
    """`cursor` stands after ALTER TABLE or ALTER VIEW."""
    cursor.take("if exists")
    cursor.take("only")
    table = cursor.table()
    cursor.take("*")
    if cursor.take("on cluster"):
        cursor.name()
    cursor.take("with check", "with nocheck")
    if cursor.take("modify query") and not cursor.done:
        yield Create(
            table, "view", query=parse_query(cursor.text, cursor.rest[0].start, cursor.rest[-1].end), amends=True
        )
        return
    verb = ""
    for tokens in by_commas(cursor.rest):
        action = Cursor(cursor.text, tokens)
        # One ADD or DROP may govern a list, whose later items begin with a column's name.
        listed = verb in ("add", "drop") and _is_listed_column(action, verb)
        if not listed and action.peek() in _VERBS:
            verb = action.name().lower()
        if verb not in _VERBS:
            raise Unreadable(f"the action `{cursor.text.of(tokens[:3])}` is not understood", tokens[0].start)
        yield from _action(verb, table, action)


def _is_listed_column(action: Cursor, verb: str) -> bool:
    if action.peek() not in _HARMLESS:
        return False
    return len(action.tokens) == 1 if verb == "drop" else read_type(action.text, action.tokens[1:])[0].known


def _action(verb: str, table: Table, cursor: Cursor) -> Iterator[Statement]:
    if verb == "add":
        yield from _add(table, cursor)
    elif verb == "drop":
        yield from _drop(table, cursor)
    elif verb == "rename":
        yield from _rename(table, cursor)
    elif verb in ("alter", "modify", "change"):
        yield from _modify(verb, table, cursor)
    elif verb == "swap" and cursor.take("with"):
        yield from swapped(table, cursor.table())
    elif verb in ("attach", "detach") and cursor.text.dialect.name == "postgres" and cursor.take("partition"):
        yield Inherit(cursor.table(), table, verb == "detach")
    elif verb == "inherit" or (verb == "no" and cursor.take("inherit")):
        yield Inherit(table, cursor.table(), verb == "no")
    elif verb == "set" and cursor.take("schema"):
        yield Rename(table, (cursor.name(), table.parts[-1]))


def swapped(table: Table, other: Table) -> tuple[Rename, ...]:
    spare = (*table.parts[:-1], "#swap")
    return Rename(table, spare), Rename(other, table.parts), Rename(Table(spare, table.line), other.parts)


def _add(table: Table, cursor: Cursor) -> Iterator[Statement]:
    text = cursor.text
    named = cursor.take("column", "columns")
    if not named and (is_constraint(text, cursor.rest) or cursor.take(*_NOT_COLUMNS, "default")):
        for name in primary_key(text, cursor.tokens):
            yield AlterColumn(table, name, cursor.line, nullable=False)
        yield from _keyed(text, table, cursor.tokens[cursor.tokens[0].key == "add" :])
        if check := checked(text, cursor.tokens):
            yield AlterColumn(table, check[0], cursor.line, values=check[1])
        if find(cursor.tokens, "default") is not None and (at := find(cursor.tokens, "for")):
            yield AlterColumn(table, Cursor(text, cursor.tokens[at + 1 :]).name(), cursor.line, has_default=True)
        return
    cursor.take("if not exists")
    group = cursor.group()
    for tokens in by_commas(group) if group else [cursor.rest]:
        after = find(tokens, "after", start=1)
        place = text.name(tokens[after + 1]) if after and after + 1 < len(tokens) else None
        yield AddColumn(table, read_column(text, tokens), "" if has_phrase(tokens[1:], "first") else place)
        yield from _keyed(text, table, tokens)


def _keyed(text: Text, table: Table, tokens: list[Token]) -> Iterator[Keyed]:
    yield from (Keyed(table, key) for key in keys_of(text, table, [tokens]))
    if has_phrase(tokens, "using index") and tokens[0].key == "constraint" and find(tokens, "(") is None:
        index = Cursor(text, tokens[(find(tokens, "index") or 0) + 1 :])
        yield Keyed(table, drops=index.name(), to=text.name(tokens[1]))


def _drop(table: Table, cursor: Cursor) -> Iterator[Statement]:
    if not cursor.take("column", "columns"):
        is_index = len(cursor.rest) > 1 and cursor.peek(1) not in ("cascade", "restrict")
        others = ("index", "key", "check", "projection", "unique") if is_index else ()
        if what := cursor.take(*_NOT_COLUMNS, *others):
            cursor.take("if exists")
            if what in ("constraint", "index", "key", "primary key"):
                yield Keyed(table, drops=PRIMARY if what == "primary key" else cursor.name())
            cursor.index = len(cursor.tokens)
            return
    cursor.take("if exists")
    group = cursor.group()
    for tokens in by_commas(group) if group else [cursor.rest]:
        name = ".".join(Cursor(cursor.text, tokens).dotted())
        yield DropColumn(table, name, cursor.text.line(tokens[0]), has_phrase(tokens[1:], "cascade"))


def _rename(table: Table, cursor: Cursor) -> Iterator[Statement]:
    if cursor.take("to", "as") or (cursor.peek() != "column" and find(cursor.rest, "to") is None):
        yield Rename(table, cursor.dotted())
    elif cursor.peek(1) != "to" and cursor.take("constraint", "index", "key"):
        name, _ = cursor.name(), cursor.take("to")
        yield Keyed(table, drops=name, to=cursor.name())
    elif cursor.peek(1) == "to" or not cursor.take("partition"):
        cursor.take("column")
        cursor.take("if exists")
        line, name = cursor.line, ".".join(cursor.dotted())
        cursor.take("to")
        yield AlterColumn(table, name, line, new_name=cursor.name())


def _modify(verb: str, table: Table, cursor: Cursor) -> Iterator[Statement]:
    text = cursor.text
    others = ("constraint", "index", "check", "ttl", "setting", "order by", "query", "sample by", "sortkey", "dist")
    if not cursor.take("column") and (cursor.take(*others) or cursor.peek().startswith("dist")):
        return
    cursor.take("if exists")
    if group := cursor.group():
        for tokens in by_commas(group):
            yield from _modify(verb, table, Cursor(text, tokens))
        return
    line, definition = cursor.line, cursor.rest
    name = ".".join(cursor.dotted())
    if cursor.take("set data type", "set type", "type"):
        using = {token.key for token in cursor.rest[find(cursor.rest, "using") or len(cursor.rest) :]}
        rescales = name.lower() in using and not using.isdisjoint("*/") and "to_timestamp" not in using
        yield AlterColumn(table, name, line, type=read_type(text, cursor.rest)[0], rescales=rescales)
    elif phrase := cursor.take("set not null", "drop not null"):
        yield AlterColumn(table, name, line, nullable=phrase.startswith("drop"))
    elif phrase := cursor.take("set default", "add generated", "drop default", "drop identity"):
        yield AlterColumn(table, name, line, has_default=not phrase.startswith("drop") and cursor.peek() != "null")
    elif not cursor.take("set", "drop", "add", "reset", "unset", "restart", "comment", "remove", "encode", "options"):
        column = read_column(text, cursor.rest if verb == "change" else definition)
        restated = column.type.text and text.dialect.name in ("mysql", "tsql", "clickhouse")
        yield AlterColumn(
            table,
            name,
            line,
            new_name=column.name if column.name != name else None,
            type=column.type if column.type.text else None,
            nullable=column.nullable if restated or not column.nullable else None,
            has_default=column.has_default if text.dialect.name == "mysql" else None,
            values=column.values or None,
        )


def read_rename(cursor: Cursor) -> Iterator[Statement]:
    """`cursor` stands after RENAME TABLE."""
    for tokens in by_commas(cursor.rest):
        pair = Cursor(cursor.text, tokens)
        table = pair.table()
        pair.take("to")
        yield Rename(table, pair.dotted())


def read_sp_rename(text: Text, tokens: list[Token]) -> Iterator[Statement]:
    """SQL Server renames through a procedure, whose arguments are strings."""
    strings = [token for token in tokens if token.kind == "string"]
    if len(strings) < 2:
        raise Unreadable("`sp_rename` is given names that are only known at run time")

    def parts(token: Token) -> tuple[str, ...]:
        start = text.sql.index("'", token.start) + 1
        return Cursor(text, tokenize(text.sql, "tsql", start, token.end - 1)).dotted()

    old, new, line = parts(strings[0]), parts(strings[1]), text.line(tokens[0])
    kind = parts(strings[2])[0] if len(strings) > 2 else ""
    if kind == "column" and len(old) < 2:
        raise Unreadable("`sp_rename` is given a column without its table")
    if kind == "column" or (not kind and (len(old) == 3 or (len(old) == 2 and old[0] != "dbo"))):
        yield AlterColumn(Table(old[:-1], line), old[-1], line, new_name=new[-1])
    if kind == "object" or (not kind and len(old) < 3):
        yield Rename(Table(old, line), new[-1:])


def read_drop(text: Text, tokens: list[Token]) -> Iterator[Statement]:
    kind, index = created_kind(tokens)
    is_relation = kind in ("table", "view", "synonym", "stream")
    what = "relation" if is_relation else kind if kind in ("schema", "trigger") else ""
    if not what and kind not in ROUTINES:
        return
    cursor = Cursor(text, tokens[index + 1 :])
    cursor.take("if exists")
    for part in by_commas(cursor.rest):
        one = Cursor(text, part)
        yield Drop(one.table(), what or "routine", has_phrase(tokens, "cascade"), signature(text, one.rest))
