"""DDL that a script keeps in strings, to run it only where it is needed or on one table after another."""

import re

from downwind.model.facts import Unread
from downwind.model.query import Table
from downwind.sql.lexing.cursor import Text
from downwind.sql.lexing.tokens import Token

_DDL = re.compile(r"""["']\s*(?:alter|create|drop|rename)\s+(?:or\s+replace\s+)?(?:table|view)\b""", re.IGNORECASE)
_ADDS_COLUMN = re.compile(
    r"\balter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?(?:(\w+(?:\.\w+)?)\s|.{1,200}?)\s*\badd\s+column\b",
    re.IGNORECASE | re.DOTALL,
)


def quoted_ddl(text: Text, tokens: list[Token]) -> list[Token]:
    """The strings among `tokens` that begin a definition."""
    return [token for token in tokens if token.kind in ("string", "name") and _DDL.match(text.sql, token.start)]


def built_at_run_time(text: Text, tokens: list[Token]) -> Unread:
    """Where it adds a column, the table has more than we can see. So may any, if its name is computed too."""
    line, adds = text.line(tokens[0]), _ADDS_COLUMN.search(text.of(tokens))
    table = Table(tuple(map(text.dialect.fold, (adds[1] or "*").split("."))), line) if adds else None
    return Unread(line, "it runs SQL that is built at run time", table)
