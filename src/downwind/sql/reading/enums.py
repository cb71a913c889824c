"""Reads the lists of values that DDL allows: those of enums, and of checks such as `status IN ('new', 'paid')`."""

from downwind.model.facts import Listed
from downwind.sql.lexing.cursor import Text
from downwind.sql.lexing.tokens import Token, closing, find

# All that a plain list is spelt with, also as pg_dump does: `(status)::text = ANY (ARRAY['new'::text])`.
_IN_A_LIST = frozenset("( ) [ ] , : = in any array text varchar character varying or is null".split())


def listed(text: Text, tokens: list[Token]) -> Listed:
    strings = ((text.sql[token.start : token.end], text.line(token)) for token in tokens if token.kind == "string")
    return tuple((raw[raw.find(raw[-1]) + 1 : -1].replace("''", "'"), line) for raw, line in strings)


def checked(text: Text, tokens: list[Token]) -> tuple[str, Listed] | None:
    """The column and the values, if `tokens` have a CHECK that says no more than that."""
    at = find(tokens, "check")
    inside = tokens[at + 1 : closing(tokens, at + 1)] if at is not None else []
    is_list = any(token.key in ("in", "any") for token in inside) and all(token.kind != "string" for token in inside)
    numbers = [token for token in inside if token.key.isdigit() and is_list]
    skipped = set(numbers)
    others = [one for one in inside if one.kind != "string" and one.key not in _IN_A_LIST and one not in skipped]
    names = {text.name(token) if token.kind != "mark" else "" for token in others}
    values = listed(text, inside) or tuple((token.key, text.line(token)) for token in numbers)
    return (names.pop(), values) if len(names) == 1 and values and "" not in names else None
