"""Reads a SQLMesh model: the `MODEL (...)` block, the query after it, and what its grain and audits name."""

import re
from collections.abc import Callable, Iterable, Iterator

from downwind.model.dialects import DIALECTS, dialect_named
from downwind.model.facts import Column, Create, Run, Statement, Unread
from downwind.model.query import Item, Name, Select, Source, Table, hole
from downwind.sql.lexing.cursor import Cursor, Text, Unreadable
from downwind.sql.lexing.split import statements
from downwind.sql.lexing.tokens import Token, by_commas, closing, tokenize
from downwind.sql.reading.columns import read_elements

Reader = Callable[[Text, list[Token]], list[Statement]]

# The properties of a model, or of its kind, that are lists of its own columns or of expressions over them.
_NAMING = frozenset({
    "grain", "grains", "references", "partitioned_by", "clustered_by", "time_column", "unique_key", "updated_at_name",
    "columns",
})  # fmt: skip
_THIS = re.compile(r"@this_model\b", re.IGNORECASE)


def is_model(tokens: list[Token]) -> bool:
    return [token.key for token in tokens[:2]] == ["model", "("]


def read_model(text: Text, tokens: list[Token], read: Reader) -> Iterator[Statement]:
    own = _properties(Cursor(text, tokens[1:]).group() or [])
    if not own.get("name"):
        raise Unreadable("the model has no `name`")
    if dialect := dialect_named(text.of(own.get("dialect", [])).strip("'\"")):
        text = Text(text.sql, DIALECTS[dialect], text.locate)
    table = Cursor(text, own["name"]).table()
    table = Table(tuple(".".join(table.parts).split(".")), table.line)
    kind = own["kind"][0].key if own.get("kind") else "view"
    settings = _properties(Cursor(text, own.get("kind", [])[1:]).group() or [])
    columns = read_elements(text, Cursor(text, own.pop("columns", [])).group() or [])[0]
    body = tokenize(text.sql, text.dialect.name, tokens[closing(tokens, 1)].end)
    parts = [part for part in statements(body, text.sql, text.dialect.name) if part]
    audits = [index for index, part in enumerate(parts) if part[0].key == "audit"]
    queries = [
        part
        for index, part in enumerate(parts)
        if part[0].key in ("select", "with", "(", "from") and index - 1 not in audits
    ]
    made = "view" if kind in ("view", "embedded") else "table"
    found = list(_read(text, queries[0], table, read)) if queries else []
    query = next((one.query for one in found if isinstance(one, Run)), None)
    unread = [one for one in found if isinstance(one, Unread)]
    if query is None and kind not in ("seed", "external"):
        yield (
            Unread(unread[-1].line, unread[-1].reason, table, made, unread[-1].uses)
            if unread
            else Unread(table.line, "it holds no query that can be read", table, made)
        )
        return
    yield from unread
    added: Iterable[str] = ()
    if kind.startswith("scd_type_2"):
        added = (
            text.name(settings[f"{one}_name"][0]) if settings.get(f"{one}_name") else one
            for one in ("valid_from", "valid_to")
        )
    beside = tuple(Column(name, table.line) for name in added)
    yield Create(table, made, () if query else columns, query, open=not (query or columns), beside=beside)
    named = [one for key, value in (*own.items(), *settings.items()) if key in _NAMING for one in _names(text, value)]
    named += _audited(text, own.get("audits", []))
    if named:
        yield Run(Select(tuple(Item(one, "", one.line) for one in dict.fromkeys(named)), (Source(table),)), table.line)
    for index, part in enumerate(parts):
        if index - 1 in audits or part[0].key in ("insert", "update", "delete", "merge"):
            yield from _read(text, part, table, read)


def _properties(tokens: list[Token]) -> dict[str, list[Token]]:
    return {part[0].key: part[1:] for part in by_commas(tokens)}


def _names(text: Text, tokens: list[Token], *, optional: bool = False) -> Iterator[Name]:
    for index, token in enumerate(tokens):
        before, ahead = tokens[index - 1].key if index else "", tokens[index + 1].key if tokens[index + 1 :] else ""
        is_word = token.kind == "name" or (token.kind == "word" and (token.key[0].isalpha() or token.key[0] == "_"))
        if is_word and ahead != "(" and "as" not in (before, token.key):
            yield Name(
                (text.name(token),), text.line(token), optional=optional or "(" in (one.key for one in tokens[1:])
            )


def _audited(text: Text, tokens: list[Token]) -> Iterator[Name]:
    """The columns that are handed to audits, as in `not_null(columns := (id, day))`."""
    for index, token in enumerate(tokens):
        if token.key in ("column", "columns", "criteria") and [one.key for one in tokens[index + 1 : index + 3]] == [
            ":",
            "=",
        ]:
            end = (
                closing(tokens, index + 3)
                if tokens[index + 3 : index + 4] and tokens[index + 3].key == "("
                else index + 3
            )
            if end < len(tokens) and tokens[end].key == "[":
                end = next((at for at in range(end, len(tokens)) if tokens[at].key == "]"), end)
            yield from _names(text, tokens[index + 3 : end + 1], optional=token.key == "criteria")


def _read(text: Text, tokens: list[Token], table: Table, read: Reader) -> Iterator[Statement]:
    """With each macro that is called left out, and the model's name for `@this_model`. Lines keep their place."""
    sql, done, pieces = text.sql, tokens[0].start, list[str]()
    for index, token in enumerate(tokens[:-1]):
        if (
            token.start >= done
            and token.key[:1] == "@"
            and tokens[index + 1].key == "("
            and tokens[index + 1].start == token.end
        ):
            end = tokens[min(closing(tokens, index + 1), len(tokens) - 1)].end
            pieces += (sql[done : token.start], hole(token.key), "\n" * sql.count("\n", token.start, end))
            done = end
            yield Unread(text.line(token), f"the macro `{token.key}` is only expanded at run time")
    own = _THIS.sub(lambda _: ".".join(table.parts), "".join((*pieces, sql[done : tokens[-1].end])))
    own, first = re.sub(r"@(?=dw__hole)", "", own), text.line(tokens[0])
    moved = Text(own, text.dialect, lambda offset, _word: (first + own.count("\n", 0, offset), False))
    yield from read(moved, tokenize(own, text.dialect.name))
