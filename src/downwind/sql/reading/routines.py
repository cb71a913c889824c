"""Picks apart functions, procedures and triggers, so that the SQL in their bodies can be read."""

from downwind.model.facts import Create, Parameter, Run, Statement
from downwind.model.query import Name, Table, function_name
from downwind.model.types import sql_type
from downwind.sql.lexing.cursor import Cursor, Text
from downwind.sql.lexing.tokens import Token, by_commas, closing, find, outermost, tokenize
from downwind.sql.reading.columns import read_elements

_SQL_LANGUAGES = frozenset({"sql", "plpgsql"})
_BODY_STARTS = ("begin", "return", "declare", "select", "insert", "update", "delete", "merge", "set", "with")
_MODES = frozenset({"in", "out", "inout", "variadic"})


def body_of(text: Text, tokens: list[Token], kind: str) -> tuple[list[Token], str]:
    """A routine's body, or the name of its language when that is not SQL."""
    at = find(tokens, "language")
    if (
        at is not None
        and at + 1 < len(tokens)
        and (language := text.name(tokens[at + 1]).lower()) not in _SQL_LANGUAGES
    ):
        return [], language
    for index in outermost(tokens):
        token, previous = tokens[index], tokens[index - 1].key if index else ""
        if token.kind == "body":
            quote = text.sql.index("$", token.start + 1) + 1 - token.start
            return tokenize(text.sql, text.dialect.name, token.start + quote, token.end - quote), ""
        if token.kind == "string" and (previous == "as" or kind == "do"):
            return tokenize(
                text.sql, text.dialect.name, text.sql.index(text.sql[token.end - 1], token.start) + 1, token.end - 1
            ), ""
    if kind == "trigger" and text.dialect.name != "tsql":
        # The words before ON name the events, and look like statements.
        start = find(tokens, *_BODY_STARTS, "if", start=find(tokens, "on") or 0)
    elif (start := _after_as(tokens)) is None:
        start = find(tokens, *_BODY_STARTS)
    return ([] if start is None else tokens[start:]), ""


def _after_as(tokens: list[Token]) -> int | None:
    for index in outermost(tokens):
        key, previous = tokens[index].key, tokens[index - 1].key if index else ""
        if key in ("begin", "return", "do"):
            return index + (key == "do")
        if key == "as" and previous not in ("execute", "exec") and not previous.startswith("@"):
            return index + 1 + (index + 1 < len(tokens) and tokens[index + 1].key == "table")
    return None


def trigger_parts(cursor: Cursor) -> tuple[Table | None, Table | None]:
    """The table that a trigger is on, and the function that it runs."""
    tokens = cursor.rest
    on, run = find(tokens, "on"), find(tokens, "execute")
    table = None if on is None else Cursor(cursor.text, tokens[on + 1 :]).table()
    call = Cursor(cursor.text, [] if run is None else tokens[run + 1 :])
    return table, call.table() if call.take("function", "procedure") else None


def row_names(text: Text, tokens: list[Token]) -> tuple[Name, ...]:
    """The columns named as NEW.x or OLD.x."""
    return tuple(
        Name((text.name(tokens[index + 2]),), text.line(token))
        for index, token in enumerate(tokens[:-2])
        if token.key in ("new", "old") and tokens[index + 1].key == "." and tokens[index + 2].kind != "mark"
    )


def filled_names(text: Text, body: list[Token]) -> tuple[str, ...]:
    """The columns that are set, as in `NEW.x := 1`, `SET NEW.x = 1` or `SELECT 1 INTO NEW.x`."""
    starts = (";", ",", "begin", "then", "else", "loop", "set")
    return tuple(
        text.name(name)
        for before, new, dot, name, after in zip(body, body[1:], body[2:], body[3:], body[4:], strict=False)
        if (new.key, dot.key) == ("new", ".")
        and (before.key == "into" or (before.key in starts and after.key in (":", "=")))
    )


def signature(text: Text, tokens: list[Token]) -> tuple[str, ...] | None:
    """What tells a routine from its overloads, if `tokens` begin with its parameters."""
    parameters = Cursor(text, tokens).group()
    if parameters is None or text.dialect.name not in ("postgres", "redshift", "snowflake"):
        return None
    kinds = []
    for part in by_commas(parameters):
        words = part[part[0].key in _MODES : find(part, "default", "=")]
        if words and part[0].key != "out":
            # A parameter's name is optional, and a type may be several words.
            spelt = [text.of(words[start:]).replace('"', "").lower() for start in (1, 0, -1)]
            known = [kind.kind for one in spelt if (kind := sql_type(one, "postgres")).known]
            kinds.append("" if "%" in spelt[1] else known[0] if known else spelt[-1])
    return tuple(kinds)


def parameters(text: Text, tokens: list[Token], kind: str) -> tuple[Parameter, ...] | None:
    """What a call must give, if `tokens` begin with a routine's parameters."""
    listed = Cursor(text, tokens).group()
    if listed is None and text.dialect.name == "tsql":  # a procedure's need no parentheses
        listed = tokens[: max((_after_as(tokens) or 1) - 1, 0)] if kind in ("procedure", "proc") else None
        listed = listed and listed[: find(listed, "with")]
    if listed is None:
        return None
    kinds, found = iter(signature(text, tokens) or ()), []
    for part in by_commas(listed):
        is_out, words = part[0].key == "out", part[part[0].key in _MODES :] or part
        own = "" if is_out else next(kinds, "")
        if not is_out or kind == "procedure":
            name = text.name(words[0]) if words[0].kind != "mark" else ""
            is_optional, many = find(part, "default", "=") is not None, part[0].key == "variadic"
            found.append(
                Parameter(name, own if text.dialect.name == "postgres" and not many else "", is_optional, many)
            )
    return tuple(found)


def returned_rows(
    text: Text, name: Table, tokens: list[Token], body: tuple[Statement, ...], parameters: tuple[str, ...]
) -> Create | None:
    """What a function is to those who select from it. Declared columns leave it open, for it may have overloads."""
    table, at = function_name(name), find(tokens, "returns")
    cursor = Cursor(text, tokens[at + 1 :] if at is not None else [])
    if cursor.peek().startswith("@"):
        cursor.name()
    if cursor.take("setof"):
        like = cursor.table()
        return (
            Create(table, "job", like=(like,), open=True, inherits=True) if not sql_type(like.parts[-1]).known else None
        )
    if cursor.take("table") and (columns := cursor.group()):
        return Create(table, "job", read_elements(text, columns)[0], open=True)
    is_inline = text.dialect.name in ("tsql", "duckdb", "bigquery") and find(tokens, "table") is not None
    if is_inline and len(body) == 1 and isinstance(body[0], Run):
        return Create(table, "job", query=body[0].query, variables=parameters)
    return None


def variables(text: Text, header: list[Token], body: list[Token]) -> tuple[str, ...]:
    """Parameters, declared variables and loop variables."""
    found = []
    for index in outermost(header):
        if header[index].key == "(" and (not index or header[index - 1].key == "table"):
            for part in by_commas(header[index + 1 : closing(header, index)]):
                found.append(part[1] if part[0].key in _MODES and len(part) > 1 else part[0])
    declaring = False
    for index, token in enumerate(body[:-1]):
        key = token.key
        # A DECLARE section lists one variable in each statement, until BEGIN.
        sections = text.dialect.name in ("postgres", "redshift", "snowflake")
        declaring = (declaring or (key == "declare" and sections)) and key != "begin"
        if key in ("declare", "for", "foreach", "let") or (declaring and key == ";"):
            found.append(body[index + 1])
            while index + 3 < len(body) and body[index + 2].key == ",":
                index += 2
                found.append(body[index + 1])
    return tuple(sorted({text.name(token) for token in found if token.kind in ("word", "name")}))


def without_into(text: Text, tokens: list[Token]) -> Text:
    """In a routine, INTO fills variables and PERFORM is SELECT."""
    if tokens[0].key == "perform":
        text = text.blanked(tokens[0].start, tokens[0].end, "select")
    for index in outermost(tokens, 1):
        if tokens[index].key == "into" and tokens[index - 1].key not in ("insert", "merge", "ignore", "replace"):
            end = index + 1 + (index + 2 < len(tokens) and tokens[index + 1].key == "strict")
            end += end < len(tokens) and tokens[end].key == ":"
            while end + 2 < len(tokens) and tokens[end + 1].key in (",", "."):
                end += 2 + (tokens[end + 2].key == ":")
            text = text.blanked(tokens[index].start, tokens[min(end, len(tokens) - 1)].end)
    return text
