"""Finds the columns that PL/pgSQL names through variables: `r.total`, where `r` holds a row, and `t.c%type`."""

from collections.abc import Callable, Iterator
from itertools import groupby

from downwind.model.query import Item, Name, Query, Select, Source, Table
from downwind.sql.lexing.cursor import Cursor, Text
from downwind.sql.lexing.tokens import Token, find, outermost

_BEFORE_DECLARED = frozenset({"(", ",", ";", "declare", "in", "out", "inout"})
_QUERY_STARTS = ("select", "with", "insert", "update", "delete")
#: Reads the query that some tokens hold, if it can.
Parse = Callable[[list[Token]], Query | None]


def records(text: Text, tokens: list[Token], variables: tuple[str, ...], parse: Parse) -> Iterator[Select]:
    """`tokens` are a routine's header and body."""
    mentions: dict[str, list[tuple[int, Name]]] = {}
    types: dict[str, Table] = {}
    for index, token in enumerate(tokens[1:-2], 1):
        before, after, last = tokens[index - 1].key, tokens[index + 1], tokens[index + 2]
        if (after.key, last.key) == ("%", "type") and before == "." and token.kind != "mark":
            start = index - 4 if index > 4 and tokens[index - 3].key == "." else index - 2
            table = Table(tuple(text.name(part) for part in tokens[start:index:2]), text.line(token))
            yield _select([Name((text.name(token),), table.line)], table)
        elif token.key not in variables or before == ".":
            continue
        elif after.key == "." and last.kind in ("word", "name"):
            mentions.setdefault(token.key, []).append((token.start, Name((text.name(last),), text.line(last))))
        elif before in _BEFORE_DECLARED and after.kind in ("word", "name") and token.key not in types:
            size = 3 if last.key == "." and index + 3 < len(tokens) and tokens[index + 3].kind != "mark" else 1
            types[token.key] = Cursor(text, tokens[index + 1 : index + 1 + size]).table()
    untyped = {name for name in mentions if name not in types or types[name].parts == ("record",)}
    for name in sorted(mentions.keys() - untyped):
        yield _select([mention for _, mention in mentions[name]], types[name])
    # A record has the shape of whatever was last put in it.
    for name, offset, source in reversed(list(_assignments(tokens)) if untyped else []):
        later = []
        while name in untyped and mentions[name] and mentions[name][-1][0] > offset:
            later.append(mentions[name].pop()[1])
        if later and source and (query := parse(source)):
            yield _select(later[::-1], query)


def _select(names: list[Name], rows: Table | Query) -> Select:
    return Select(tuple(Item(name, "", name.line) for name in names), (Source(rows, "#row"),))


def _assignments(tokens: list[Token]) -> Iterator[tuple[str, int, list[Token]]]:
    """Each variable that is given a row, where that ends, and the query that gives it if it is in sight."""
    for is_end, group in groupby(tokens, lambda token: token.key in (";", "loop")):
        part = [] if is_end else list(group)
        for at in outermost(part[:-1]):
            key, name, following = part[at].key, part[at + 1].key, [token.key for token in part[at + 2 : at + 4]]
            if key == "for" and following[:1] == ["in"]:
                yield name, part[-1].end, part[at + 3 :] if following[-1] in (*_QUERY_STARTS, "(") else []
            elif key == "into" and part[at - 1].key != "insert":
                start = find(part, *_QUERY_STARTS)
                name = following[0] if name == "strict" and following else name
                yield name, part[-1].end, [] if start is None or start > at else part[start:]
