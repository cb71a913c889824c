"""Drops the rows of a dump that tell nothing which earlier rows did not. Lines keep their place."""

import re
from collections import defaultdict

from downwind.sql.lexing.tokens import quoted_strings

#: A smaller file is read whole.
_DUMP = 200_000
#: A column with more different strings than this holds data, and not the values of an enum.
_VALUES = 300
_NAME = r"""(?:[\w$.]++|"[^"\n]*+"|`[^`\n]*+`|\[[^\]\n]*+\])++"""
_INSERT = re.compile(
    rf"^[ \t]*+insert\s++(?:(?:ignore\s++)?into\s++)?({_NAME}\s*+(?:\([^()']*+\)\s*+)?)values\s*+", re.I | re.M
)
_BETWEEN = re.compile(r"(?:\s++|--.*+|go\b)*+", re.I)


def without_repeated_rows(sql: str, dialect: str) -> str:
    """Only rows of constants go, and only from an INSERT that has nothing else."""
    if len(sql) < _DUMP:
        return sql
    string = rf"(?:_\w++\s?|[bxBX])?(?:{'|'.join(quoted_strings(dialect))})"
    cell = re.compile(rf"{string}(?:::[\w .\[\]\"]++)?|[-+]?\d[\w.+-]*+|(?i:null|true|false|default)\b")
    row = re.compile(rf"\(\s*+(?:{cell.pattern})(?:\s*+,\s*+(?:{cell.pattern}))*+\s*+\)\s*+([,;])(?:(?<=,)\s*+)?")
    seen: defaultdict[tuple[str, int, int], set[str]] = defaultdict(set)
    kept, done, position = [], 0, 0
    while insert := _INSERT.search(sql, position):
        if not _BETWEEN.fullmatch(sql, position, insert.start()):  # another routine, or a table that has changed
            seen.clear()
        rows, position = list[re.Match[str]](), insert.end()
        while (not rows or rows[-1][1] == ",") and (found := row.match(sql, position)):
            rows.append(found)
            position = found.end()
        if not rows or rows[-1][1] != ";":
            continue
        new = [one for one in rows if _is_new(insert[1], cell.findall(one[0]), seen)]
        if len(new) < len(rows):
            kept += [sql[done : insert.start()], _with_only(sql, insert, new, position)]
            done = position
    return "".join([*kept, sql[done:]])


def _is_new(target: str, cells: list[str], seen: defaultdict[tuple[str, int, int], set[str]]) -> bool:
    is_new = False
    for index, cell in enumerate(cells):
        known = seen[target, len(cells), index]
        if "'" in cell:
            cell = cell if len(known) < _VALUES else "'"
        elif not cell[0].isalpha():
            cell = "0.0" if "." in cell else "0"
        if cell not in known:
            known.add(cell)
            is_new = True
    return is_new


def _with_only(sql: str, insert: re.Match[str], rows: list[re.Match[str]], end: int) -> str:
    parts, position = ([insert[0]], insert.end()) if rows else ([], insert.start())
    for one in rows:
        parts += [
            "\n" * sql.count("\n", position, one.start()),
            sql[one.start() : one.start(1)],
            ";" if one is rows[-1] else ",",
        ]
        position = one.end(1)
    return "".join([*parts, "\n" * sql.count("\n", position, end)])
