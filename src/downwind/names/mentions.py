"""A place where a name is spelt, with what the words around it tell."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from downwind.names.sought import spelling_in

#: `x.name`, `x["name"]`, `f(name=1)`, `{"name": 1}`, `"name"`, a word of SQL, a member, a parameter, a bare word.
Role = Literal["attribute", "key", "keyword", "entry", "string", "sql", "declared", "parameter", "word"]
TOKEN = re.compile(r"[^\W\d]\w*")

_QUOTED = r"""[`"\[]?(\w+)[`"\]]?"""
_TABLE = re.compile(
    rf"""\b(?:from|join|into|update|table)\s+(?:[`"\[]?\w+[`"\]]?\.){{0,2}}{_QUOTED}(?=\s+(?:as\s+)?{_QUOTED}|)""", re.I
)
_STATEMENT = re.compile(
    r"\b(?:select\s.*\sfrom|insert\s+into|update\s+\S+\s+(?:(?:as\s+)?\w+\s+)?set|delete\s+from)\s"
    r"|\A\s*from\s+\w+\s+\w+\s+(?:where|join|left|order)\s",  # an ORM's query needs no SELECT
    re.I | re.S,
)
_CLAUSE = re.compile(r"\b(?:SELECT|WHERE|JOIN|SET|ORDER BY|GROUP BY|AND|OR)\s|\b(?:order|group) by\s|^[A-Z_]{3,}\(")
_OPERAND = re.compile(
    r"""[`"\]]?\s*(?:(?:[<>!]?=|<>?|>)\s*(?:[?$:@#%{]|'[^']|\d|true|false)|(?:not )?i?(?:like|in)\s*[(?$:%']"""
    r"""|is (?:not )?null|(?:asc|desc)\b|(?:@@|@>|<@|\?[|&])\s|->>?\s*')""",
    re.I,
)
_LISTED = re.compile(r"""(?:[\s,()]*+[\w.`"]++(?:\s+as\s+\w+)?\s*+(?:[,()]|\Z))++\s*""", re.I)
_QUALIFIER = re.compile(r"""(\w+)[`"\]]?\.[`"\[]?$""")
_BEFORE_TABLE = re.compile(r"""\b(?:from|join|into|update|table)\s+(?:[`"\[]?\w+[`"\]]?\.){0,2}[`"\[]?$""", re.I)
_NO_COLUMN = re.compile(r"(?:\bas\s+[`\"\[]?|[:@$'<]|</|[#$%][{(][\w.]*)$", re.I)
#: A call with one of these words in its name builds a query.
QUERIES = re.compile(
    r"(?:^|_)(?:where|(?:order|sort|group|find)_by|select|pluck|having|joins?|raw)(?:_|$)|^(?:(?:re)?order|group|on|sql)$"
)
#: Stands for the receiver of a word that is itself a table's name.
TABLE = "<table>"


class Mention(Struct, frozen=True, order=True, array_like=True, gc=False):
    line: int
    word: str
    role: Role
    #: What it is asked of or handed to, as names between dots. In SQL, the table that qualifies it.
    receiver: str = ""
    #: The names of what it stands in, the outermost first: class, function, calls and keys.
    around: tuple[str, ...] = ()
    #: The function that holds it, as `Class:name`.
    function: str = ""
    #: It runs in a browser, so that its value can only have come through an API.
    remote: bool = False
    #: The tables that the SQL in or beside it names.
    tables: tuple[str, ...] = ()
    #: A key is looked up by a method, or a member is one.
    is_call: bool = False
    #: Where the receiver's variable was filled from, as names between dots.
    source: str = ""


def tables_in(sql: str) -> dict[str, str]:
    """By their names and aliases. An alias that stands for several stands for none."""
    found: dict[str, str] = {}
    for table, alias in _TABLE.findall(sql.lower()) if _STATEMENT.search(sql) else ():
        found[table] = table
        if alias:
            found[alias] = table if found.get(alias, table) == table else ""
    return found


def sql_words(
    text: str, stems: frozenset[str], tables: dict[str, str], *, whole: bool = False, queried: bool = False
) -> Iterator[tuple[int, str, str]]:
    """The offset, spelling and table of each hit that reads as SQL. `tables` are those of the SQL around the text.

    A string beside SQL may be a message, so it must look like SQL itself, unless it is known to be so as a `whole`,
    or is `queried` by a call.
    """
    for match in TOKEN.finditer(text):
        if spelling_in(match[0], stems) != match[0]:
            continue
        before = text[max(match.start() - 200, 0) : match.start()]
        is_sql = queried or bool(_CLAUSE.search(text) or _OPERAND.match(text, match.end()))
        is_sql = is_sql or bool(tables and (whole or _STATEMENT.search(text) or _LISTED.fullmatch(text)))
        if is_sql and not _NO_COLUMN.search(before):
            qualifier = found[1].lower() if (found := _QUALIFIER.search(before)) else ""
            yield match.start(), match[0], TABLE if _BEFORE_TABLE.search(before) else tables.get(qualifier, qualifier)


def names_of(tables: dict[str, str]) -> tuple[str, ...]:
    return tuple(sorted(set(filter(None, tables.values()))))
