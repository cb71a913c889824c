"""Reads a SQL script into statements. One that cannot be read becomes a blind spot, and the rest is read."""

from collections.abc import Iterator
from itertools import dropwhile, pairwise

from downwind.model.dialects import DIALECTS
from downwind.model.errors import our_fault
from downwind.model.facts import Create, Rename, Routine, Run, SearchPath, Statement, Unread
from downwind.model.query import HOLE, Call, Change, Const, Item, Query, Select, Table
from downwind.model.text import Lines
from downwind.sql.lexing.clean import clean
from downwind.sql.lexing.cursor import Cursor, Locate, Text, Unreadable
from downwind.sql.lexing.dumps import without_repeated_rows
from downwind.sql.lexing.split import ROUTINES, created_kind, statements
from downwind.sql.lexing.tokens import Token, by_commas, closing, find, outermost, tokenize
from downwind.sql.lowering.parse import parse_statement
from downwind.sql.reading import alter, dynamic, keys, routines, sqlmesh, user_types
from downwind.sql.reading.columns import read_elements
from downwind.sql.reading.create import created_table, read_alias, read_copy, read_create, read_load, whole_table
from downwind.sql.reading.records import records
from downwind.sql.reading.routines import body_of, row_names, variables, without_into

_QUERIES = frozenset({"select", "with", "insert", "update", "delete", "merge", "replace"})
_BARE_QUERIES = frozenset({"(", "from", "values", "pivot", "unpivot"})
# Control flow, and statements that may hold a query of their own.
_WRAPPERS = frozenset({
    "begin", "end", "if", "else", "elsif", "elseif", "while", "for", "foreach", "loop", "repeat", "until", "case",
    "when", "exception", "declare", "set", "let", "return", "open", "assert", "explain", "copy", "export", "unload",
    "prepare", "cache", "raise",
})  # fmt: skip
_HARMLESS = frozenset({
    "grant", "revoke", "deny", "comment", "commit", "rollback", "start", "savepoint", "release", "vacuum", "analyze",
    "analyse", "reindex", "cluster", "checkpoint", "pragma", "lock", "unlock", "truncate", "refresh", "reset", "show",
    "describe", "desc", "install", "load", "attach", "detach", "print", "raiserror", "throw", "close", "fetch",
    "deallocate", "notify", "listen", "optimize", "msck", "flush", "discard", "call", "exit", "continue", "leave",
    "break", "iterate", "null", "signal", "get", "put", "list", "remove", "system", "dbcc", "waitfor", "goto",
    "security", "reassign", "uncache", "summarize", "unset", "undrop", "save", "bulk", "source", "enable",
    "disable",
})  # fmt: skip
_AROUND_LITERAL = frozenset({"", "(", ")", "immediate", "sp_executesql", "sys", "."})
_BEFORE_STATEMENT = ("begin", "then", "else", "loop")
_DEEPEST_ROUTINE = 8


def read_script(sql: str, dialect: str) -> tuple[Statement, ...]:
    """Read a file as people write them, with client commands and placeholders."""
    sql = clean(without_repeated_rows(sql, dialect))
    lines = Lines(sql)
    return read_sql(sql, dialect, lambda offset, _word: (lines.at(offset), False))


def read_sql(sql: str, dialect: str, locate: Locate) -> tuple[Statement, ...]:
    text = Text(sql, DIALECTS[dialect], locate)
    tokens = tokenize(sql, dialect)
    if sqlmesh.is_model(tokens):
        try:
            return tuple(sqlmesh.read_model(text, tokens, lambda own, part: _guarded(own, part, 0)))
        except (Unreadable, IndexError):
            return (Unread(text.line(tokens[0]), "its MODEL block is not understood"),)
    return tuple(_block(text, tokens, 0))


def _block(text: Text, tokens: list[Token], depth: int) -> Iterator[Statement]:
    """`depth` counts the routines that the block lies in."""
    for statement in statements(tokens, text.sql, text.dialect.name):
        yield from _guarded(text, statement, depth)


def _guarded(text: Text, tokens: list[Token], depth: int) -> list[Statement]:
    try:
        return list(_statement(text, tokens, depth))
    except Unreadable as error:
        line = text.line(tokens[0]) if error.offset is None else text.locate(error.offset, "")[0]
        return [_unread(text, tokens, line, str(error))]
    except Exception as error:
        return [_unread(text, tokens, text.line(tokens[0]), our_fault(error))]


def _statement(text: Text, tokens: list[Token], depth: int) -> Iterator[Statement]:
    cursor = Cursor(text, tokens)
    first = cursor.peek()
    if cursor.take("update statistics", "alter default privileges"):
        return
    if first in _QUERIES or first in _BARE_QUERIES or first == "perform":
        yield _query(text, tokens, depth)
    elif first.startswith(HOLE):
        yield Unread(cursor.line, "a placeholder stands for SQL that is only known at run time")
        rest = list(dropwhile(lambda token: token.key.startswith(HOLE), tokens))
        yield from _guarded(text, rest, depth) if rest else ()
    elif keys.is_about_index(tokens):
        yield from keys.read_index(text, tokens)
    elif first in ("create", "alter") and cursor.peek(1) in ("type", "domain"):
        yield from user_types.read_type_change(text, tokens, 1)
    elif first in ("create", "alter"):
        yield from _definition(text, tokens, depth)
    elif first == "copy" and cursor.peek(1) != "(" and cursor.peek(2)[:1] != "@":
        yield from read_copy(text, tokens)
        yield from _embedded(text, tokens, depth)
    elif cursor.take("load data", "bulk insert"):
        yield from read_load(cursor)
    elif cursor.take("table", "refresh materialized view concurrently", "refresh materialized view"):
        table = cursor.table()
        yield whole_table(table) if first == "table" else Run(Change(table), table.line)
    elif first in ("set", "prepare") and text.dialect.name == "mysql" and dynamic.quoted_ddl(text, tokens):
        yield from _prepared(text, tokens, depth)
    elif first == "drop":
        yield from alter.read_drop(text, tokens)
    elif cursor.take("exchange tables"):
        table, _ = cursor.table(), cursor.take("and")
        yield from alter.swapped(table, cursor.table())
    elif cursor.take("rename table"):
        yield from alter.read_rename(cursor)
    elif any(token.key == "sp_rename" for token in tokens[:6]):
        yield from alter.read_sp_rename(text, tokens)
    elif cursor.take("set search_path", "set local search_path", "set session search_path", "set schema", "use"):
        yield from _search_path(cursor)
    elif first == "call":
        yield from _call(Cursor(text, tokens[1:]))
    elif first in ("do", "execute", "exec"):
        yield from _execute(text, tokens, depth)
    elif first == "declare" and cursor.peek(1).startswith("@") and cursor.peek(2) == "table":
        columns = read_elements(text, Cursor(text, tokens[3:]).group() or [])[0]
        yield Create(Table((cursor.peek(1),), cursor.line), columns=columns, temporary=True)
    elif first == "declare" and not depth and text.dialect.name != "tsql":
        yield Routine(Table((), cursor.line), tuple(_embedded(text, tokens, depth)), variables(text, [], tokens))
    elif first in _WRAPPERS or (depth and first not in _HARMLESS) or cursor.peek(1) == ":":
        yield from _embedded(text, tokens, depth)
    elif first not in _HARMLESS:
        raise Unreadable(f"a statement that begins with `{text.of(tokens[:1])[:30]}` is not understood")


def _query(text: Text, tokens: list[Token], depth: int) -> Statement:
    if depth and text.dialect.name != "tsql":
        text = without_into(text, tokens)
    if tokens[0].key in ("update", "delete", "insert") and [token.key for token in tokens[1:3]] == ["top", "("]:
        text = text.blanked(tokens[1].start, tokens[min(closing(tokens, 2), len(tokens) - 1)].end)
    if [token.key for token in tokens[-4:-1]] == ["where", "current", "of"]:
        tokens = tokens[:-4]
    if text.dialect.name == "tsql":
        if tokens[0].key == "merge" and (hint := find(tokens, "with", "using")) and tokens[hint].key == "with":
            text = text.blanked(tokens[hint].start, tokens[min(closing(tokens, hint + 1), len(tokens) - 1)].end)
        for sign, equals in pairwise(tokens):
            if equals.key == "=" and sign.key in ("+", "-", "*", "/", "|", "&") and sign.end == equals.start:
                text = text.blanked(sign.start, sign.end)
    return parse_statement(text, tokens[0].start, _useful_end(tokens))


def _call(cursor: Cursor) -> Iterator[Statement]:
    """CALL and EXEC are as `SELECT f()`, which runs a routine's DDL where the routine is in sight."""
    if not cursor.done and cursor.rest[0].kind in ("word", "name"):
        name = cursor.table()
        given = by_commas(group) if (group := cursor.group()) is not None else by_commas(cursor.rest)
        named = tuple(cursor.text.name(one[0]) for one in given if one[1:] and one[1].key in ("=", ":"))
        call = Call(name.parts[-1].lower(), (Const(HOLE),) * len(given), name, named)
        yield Run(Select((Item(call, "", name.line),)), name.line)


def _prepared(text: Text, tokens: list[Token], depth: int) -> Iterator[Statement]:
    """MySQL has no IF NOT EXISTS for a column, so its migrations pick a string with IF() and run that."""
    if any(token.key in ("concat", "concat_ws") for token in tokens):
        yield dynamic.built_at_run_time(text, tokens)
        return
    for token in dynamic.quoted_ddl(text, tokens):
        yield from _block(text, tokenize(text.sql, "mysql", token.start + 1, token.end - 1), depth)


def _useful_end(tokens: list[Token]) -> int:
    """Where to stop parsing. The first rows of a long VALUES list say all that the rest would."""
    start = find(tokens, "values") if len(tokens) > 2000 and tokens[0].key == "insert" else None
    if start is not None and tokens[-1].key == ")":
        commas = [index for index in outermost(tokens, start) if tokens[index].key == ","]
        if len(commas) > 20 and find(tokens, "on", "returning", start=start) is None:
            return tokens[commas[20]].start
    return tokens[-1].end


def _embedded(text: Text, tokens: list[Token], depth: int) -> Iterator[Statement]:
    """The statements inside control flow, such as IF (SELECT ...) THEN UPDATE ..."""
    index = 1
    while index < len(tokens):
        key = tokens[index].key
        ahead = tokens[index + 1].key if index + 1 < len(tokens) else ""
        if depth and (found := _expression(text, tokens, index)):
            index, statement = found
            yield statement
        elif key == "(" and ahead in ("select", "with"):
            end = closing(tokens, index)
            yield from _guarded(text, tokens[index + 1 : end], depth)
            index = end
        elif _starts_statement(tokens, index):
            end = find(tokens, "loop", start=index) or len(tokens)
            yield from _guarded(text, tokens[index:end], depth)
            index = end
        index += 1


def _expression(text: Text, tokens: list[Token], index: int) -> tuple[int, Statement] | None:
    """In PL/pgSQL an expression is a SELECT without that word, as in `n := count(*) FROM t`. Returns its end too."""
    before = [token.key for token in tokens[max(index - 2, 0) : index]]
    is_test = before[-1] in ("if", "elsif", "while") and before[:-1] != ["end"]
    is_assigned = before[-1] == "=" and (before[0] == ":" or index == 2 or tokens[index - 3].key in _BEFORE_STATEMENT)
    if text.dialect.name not in ("postgres", "redshift") or not (is_test or is_assigned or before[-1] == "return"):
        return None
    end = (find(tokens, "then", "loop", start=index) if is_test else None) or len(tokens)
    own = tokens[index:end]
    reads = any(own[at].key == "from" and own[at - 1].key != "distinct" for at in outermost(own, 1))
    only_calls = all(one.key != "select" for one in own) and any(
        a.kind == "word" and b.key == "(" for a, b in pairwise(own)
    )
    if not (reads or only_calls) or own[0].key in ("query", "next", "select", "with"):
        return None
    start = own[0].start
    select = Text(
        "select " + text.sql[start : own[-1].end],
        text.dialect,
        lambda at, word: text.locate(start + max(at - 7, 0), word),
    )
    try:
        return end - 1, parse_statement(select, 0, len(select.sql))
    except Unreadable as error:
        return (end - 1, _unread(text, own, text.line(own[0]), str(error))) if reads else None


def _starts_statement(tokens: list[Token], index: int) -> bool:
    key, previous = tokens[index].key, tokens[index - 1].key
    if key in ("select", "perform"):
        return previous != "."
    if key == "with":
        return (
            previous in ("query", "in", "for", "as", "begin", "then", "else", "loop", "do") and tokens[0].key != "copy"
        )
    starts = ("insert", "update", "delete", "merge", "create", "alter", "drop", "execute", "call")
    return key in starts and previous in ("begin", "then", "else", "loop", "do", "as", "atomic", "query", "in", "for")


def _definition(text: Text, tokens: list[Token], depth: int) -> Iterator[Statement]:
    kind, index = created_kind(tokens)
    redefines = tokens[0].key == "create" or _restates(tokens, index)
    if kind in ("table", "view"):
        if redefines:
            yield read_create(text, tokens, kind, index)
        else:
            yield from alter.read_alter(Cursor(text, tokens[index + 1 :]))
    elif kind in ROUTINES and (tokens[0].key == "create" or text.dialect.name == "tsql"):
        yield from _routine(text, tokens, kind, index, depth)
    elif kind == "type":
        yield from user_types.read_type_change(text, tokens, index)
    elif kind in ("synonym", "stream") and redefines:
        yield from read_alias(text, tokens, index)
    elif kind == "pipe" and redefines and (at := find(tokens, "copy")):
        yield from _statement(text, tokens[at:], depth)
    elif kind in ROUTINES and (at := find(tokens, "rename")) and at + 2 < len(tokens):
        name, what = created_table(text, tokens, index)[0], "trigger" if kind == "trigger" else "routine"
        yield Rename(name, (text.name(tokens[at + 2]),), what)
    elif not kind and any(token.key == "select" for token in tokens) and tokens[1].key != "policy":
        raise Unreadable(f"`{text.of(tokens[: 4 if tokens[1].key == 'or' else 2])}` holds a query that is not read")
    elif kind == "schema" and not redefines:
        cursor = Cursor(text, tokens[index + 1 :])
        schema = cursor.table()
        if cursor.take("transfer"):
            moved = cursor.table()
            yield Rename(moved, (schema.parts[-1], moved.parts[-1]))
        elif cursor.take("rename to"):
            yield Rename(Table((*schema.parts, "*"), schema.line), (cursor.name(), "*"))


def _restates(tokens: list[Token], index: int) -> bool:
    """ALTER VIEW ... AS SELECT is a new definition."""
    at = find(tokens, "as", start=index)
    return tokens[index].key == "view" and at is not None and at + 1 < len(tokens) and tokens[at - 1].key != "rename"


def _routine(text: Text, tokens: list[Token], kind: str, index: int, depth: int) -> Iterator[Statement]:
    if depth >= _DEEPEST_ROUTINE:
        raise Unreadable("routines are nested too deeply")
    name, _, cursor = created_table(text, tokens, index)
    on, calls = routines.trigger_parts(cursor) if kind == "trigger" else (None, None)
    body, language = body_of(text, cursor.rest, kind)
    statements: tuple[Statement, ...]
    if language:
        # Only a procedure can run SQL from another language; a function gets values and returns one.
        reason = f"the body of `{name.parts[-1]}` is in {language}, which is not read"
        runs_sql = kind == "procedure" or language.startswith("pl")
        statements = (Unread(name.line, reason),) if runs_sql else ()
    elif body and body[0].key not in _QUERIES | _WRAPPERS | _HARMLESS and kind in ("function", "macro"):
        statements = tuple(_embedded(text, [tokens[0], *body], depth + 1))
    else:
        statements = tuple(_block(text, body, depth + 1))
    names = tuple(dict.fromkeys(row_names(text, tokens) + row_names(text, body)))
    own = variables(text, cursor.rest, body)
    rows = routines.returned_rows(text, name, tokens, statements, own) if kind in ("function", "macro") else None
    yield from [rows] if rows else []
    yield Routine(
        name, () if rows and rows.query else statements, own, names, on, calls,
        routines.signature(text, cursor.rest) or (), routines.filled_names(text, body),
        _records(text, cursor.rest + body, own), bool(rows), routines.parameters(text, cursor.rest, kind),
    )  # fmt: skip


def _records(text: Text, tokens: list[Token], own: tuple[str, ...]) -> tuple[Select, ...]:
    def parse(part: list[Token]) -> Query | None:
        return next((one.query for one in _guarded(text, part, 1) if isinstance(one, Run)), None)

    return tuple(records(text, tokens, own, parse)) if text.dialect.name in ("postgres", "redshift") else ()


def _execute(text: Text, tokens: list[Token], depth: int) -> Iterator[Statement]:
    """DO blocks and EXECUTE run at once, as part of the script."""
    keys = [token.key for token in tokens]
    quoted = [token for token in tokens if token.kind in ("body", "string")]
    is_literal = len(quoted) == 1 and _AROUND_LITERAL.issuperset(keys[1:]) and keys.count("") == 1
    if keys[0] == "do" or is_literal:
        body, language = body_of(text, quoted if is_literal else tokens, "do")
        if language or depth >= _DEEPEST_ROUTINE:
            raise Unreadable(f"the block is in {language or 'too many others'}, which is not read")
        yield Routine(Table((), text.line(tokens[0])), tuple(_block(text, body, depth + 1)), variables(text, [], body))
    elif (depth and text.dialect.name != "tsql") or {"immediate", "sp_executesql"} & {*keys[:4]} or keys[1:2] == ["("]:
        yield dynamic.built_at_run_time(text, tokens)
    elif text.dialect.name == "tsql":
        yield from _call(Cursor(text, tokens[1:]))


def _search_path(cursor: Cursor) -> Iterator[Statement]:
    is_use = cursor.tokens[0].key == "use"
    cursor.take("to", "=")
    # Where USE picks a database that holds schemas, bare names still mean the default schema.
    by_database = cursor.text.dialect.name in ("tsql", "snowflake", "duckdb", "trino")
    named = cursor.take("schema", "database", "role", "warehouse", "catalog")
    names = [Cursor(cursor.text, part).dotted() for part in by_commas(cursor.rest)]
    if is_use and named != "schema" and (named in ("role", "warehouse", "catalog") or by_database):
        names = [name for name in names if len(name) > 1]
        if not names:
            return
    schemas = (part.strip() for name in names for part in name[-1].split(","))
    yield SearchPath(tuple(name for name in schemas if name not in ("", "$user", "pg_catalog", "default")))


def _unread(text: Text, tokens: list[Token], line: int, reason: str) -> Unread:
    """Say what the statement seems to be about, so that its absence is not taken for a removal."""
    table, kind = None, ""
    try:
        if tokens[0].key in ("create", "alter"):
            made, index = created_kind(tokens)
            if made in ("table", "view"):
                cursor = Cursor(text, tokens[index + 1 :])
                cursor.take("if not exists", "if exists")
                cursor.take("only")
                table, kind = cursor.table(), made if tokens[0].key == "create" else ""
    except Unreadable:
        table = None
    return Unread(line, reason, table, kind, used_tables(text, tokens))


def used_tables(text: Text, tokens: list[Token]) -> tuple[Table, ...]:
    """The names that follow FROM and JOIN, less those that look like CTEs."""
    ctes = {
        tokens[at - 1].key for at in range(1, len(tokens) - 1) if (tokens[at].key, tokens[at + 1].key) == ("as", "(")
    }
    found: dict[tuple[str, ...], Table] = {}
    for index, token in enumerate(tokens[:-1]):
        if token.key in ("from", "join", "into", "update") and tokens[index + 1].kind in ("word", "name"):
            try:
                table = Cursor(text, tokens[index + 1 : index + 16]).table()
            except Unreadable:
                continue
            if table.parts[0] not in ctes:
                found.setdefault(table.parts, table)
    return tuple(found.values())
