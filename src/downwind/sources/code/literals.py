"""Finds the strings that are SQL, from a file's text alone. One that nothing is seen to run is a blind spot."""

import re
from collections.abc import Iterator

_NAME = r"""[\w.`"\[\]{}$%]{1,100}"""
#: The first word of a statement.
VERB = re.compile(r"\b(?:select|insert|update|delete|with)\b", re.IGNORECASE)
_OPENING = re.compile(r"""["'`](?:\s|\\n|\(){0,80}+(?=[sSiIuUdDwW])(?i:(select|insert|update|delete|with))\s""")
# Prose may begin alike, so a statement must be in capitals or have SQL's own punctuation.
_STATEMENT = re.compile(
    rf"""SELECT\s[^;]{{0,2000}}?\bFROM\s|DELETE\s+FROM\s|(?i:insert\s+into\s+{_NAME}\s*(?:\(|values|select)"""
    rf"""|update\s+{_NAME}\s+set\s+{_NAME}\s*=|delete\s+from\s+{_NAME}\s+where\s+{_NAME}\s*[=<>]"""
    rf"""|with\s+\w+\s+as\s*\(\s*select\s|select\s+(?:\*|{_NAME}\s*,[^"'`;]{{0,2000}}?)\s+from\s+\w"""
    rf"""|select\s[^"'`;]{{0,2000}}?\sfrom\s+{_NAME}\s+where\s+{_NAME}\s*[=<>])"""
)
_IDLE = re.compile(r"\s*(?:#|//|/?\*|>>>)|.*(?:\b(?:log\w*\.\w+|print\w*|raise \w+)\(|Error|help(?:_text)?=)")


def statement_lines(text: str) -> list[int]:
    return list(dict.fromkeys(_lines(text)))


def _lines(text: str) -> Iterator[int]:
    line, counted = 1, 0
    for match in _OPENING.finditer(text):
        before = text[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2]
        if _STATEMENT.match(text, match.start(1)) and not _IDLE.match(before):
            line, counted = line + text.count("\n", counted, match.start(1)), match.start(1)
            yield line
