"""Takes the literals and comments out of a logged query, and keeps the names.

The key in `payload->>'user_id'` is a name, and so is the position in `group by 1`.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from downwind.model.query import hole

#: Stands where a value was.
VALUE = "$0"
#: Longer statements are not cached, so that memory stays bounded.
LONGEST_REMEMBERED = 4000
_KEY = re.compile(
    r"""(['"])(?:\$\.?|\{)?(?:[A-Za-z_][A-Za-z_-]*+\d{0,3}[A-Za-z_]*+(?:\[[\d*]{1,2}\])?(?:[.,:] ?|\}?(?=\1)))*\1"""
)
_KEY_READERS = (
    r"json\w*_(?:extract|value|query|path)\w*|get_json_object|get_path|get|get_ignore_case|json_?extract\w*|variant_get"
)
_BEFORE_KEY = re.compile(
    rf"(?:->>?|#>>?|[\w)\]\"]\[(?<!array\[)|\b(?:{_KEY_READERS}) ?\((?:[^()]|\([^()]*\))*,) ?$", re.I
)
_NEEDS_TEXT = re.compile(
    r"\b(?:interval|date|time|timestamp|timestamptz|datetime|zone|escape|numeric|json|uuid) ?$", re.I
)
_LIST = re.compile(
    r"\$0(?: ?, ?\$0){3,}(?= ?\])|(?<=\bin \()\$0(?: ?, ?\$0)+|(?<=\bin\()\$0(?: ?, ?\$0)+", re.IGNORECASE
)
_ROWS = re.compile(r"(\((?:[^()]|\([^()]*\))*\))(?: ?, ?\1)+")
_HAS_ROWS = re.compile(r"\) ?, ?\(").search


def _tokens(dialect: str) -> tuple[str, str, str]:
    """Comments, quoted names and strings. What is cut off, as a log cuts a long query, runs to the end."""
    escapes = r"'(?:[^'\\]++|\\[\s\S]?|'')*+'?"
    if dialect in ("postgres", "duckdb"):
        comments = r"--.*|/\*(?:[^*/]++|\*(?!/)|/(?!\*)|/\*(?s:.*?)(?:\*/|\Z))*+(?:\*/)?"
        strings = rf"(?<=[eE])(?<!\w\w){escapes}|'(?:[^']++|'')*+'?"
    else:
        comments = r"--.*|/\*(?s:.*?)(?:\*/|\Z)" + {"snowflake": "|//.*", "bigquery": "|#.*", "mysql": "|#.*"}.get(
            dialect, ""
        )
        strings = escapes
    names = r'"(?:[^"]++|"")*+"|`[^`]*+`'
    if dialect in ("bigquery", "mysql", "spark", "databricks"):
        triple = r"'''(?s:.*?)(?:'''|\Z)|" + r'"""(?s:.*?)(?:"""|\Z)|' if dialect == "bigquery" else ""
        strings, names = triple + escapes + r'|"(?:[^"\\]++|\\[\s\S]?)*+"?', r"`[^`]*+`"
    return comments, names, strings


@cache
def _pieces(dialect: str) -> re.Pattern[str]:
    comments, names, strings = _tokens(dialect)
    # BigQuery's projects have hyphens and digits in their names.
    project = r"(?!(?<=\w-)\d+[\w-]*\.[A-Za-z_`])" if dialect == "bigquery" else ""
    return re.compile(
        rf"""(?=[-/#'"`$.\d])(?:(?P<comment>{comments})|(?P<name>{names})"""
        rf"|(?P<text>{strings}|(?<![\w$])\$(?P<tag>[^\W\d]\w*|)\$(?s:.*?)(?:\$(?P=tag)\$|\Z))"
        + (r"|(?P<parameter>(?<![\w$])\$\d+)" if dialect != "snowflake" else "")
        + rf"|(?P<number>(?<![\w$]){project}(?:0[xX][\da-fA-F]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?!\w)))"
    )


_PREFIX = re.compile(r"(?<![\w$])(?:[eEnNbBxXrR]|[rR][bB]|[bB][rR]|[uU]&)$")
_POSITION = re.compile(r"\b(?:group|order)\s+by\s+(?:[\w.\"`\s]++,)*+\s*$", re.IGNORECASE)
_SIZE = re.compile(
    r"\b(?:numeric|decimal|number|n?(?:var)?char|varying|string|timestamp\w*|time|bit|float) ?\((?:\d+, ?)?$", re.I
)


@cache
def _between_values(dialect: str) -> Callable[[str], list[str]]:
    """Finds the text between the values that follow `=`. It stops looking at a `$`, which may open a string."""
    comments, names, strings = _tokens(dialect)
    value = rf"= ?(?>{strings}|\d+(?:\.\d+)?)(?=[\s,);])"
    other = rf"""[^-/#'"`$=]++|{comments}|{names}|{strings}|\$(?s:.*)|(?!{value})(?s:.)"""
    return re.compile(rf"((?:{other})*+)(?:{value}|\Z)").findall


def without_literals(sql: str, dialect: str) -> str:
    """One line, the same for every run of a statement, whatever its values."""
    if len(sql) > LONGEST_REMEMBERED:
        return _without_literals(sql, dialect)
    # Most runs of a statement differ only in what follows `=`, which one pass takes out.
    return _remembered(f"= {VALUE}".join(_between_values(dialect)(sql + " ")[:-1]), dialect)


def _without_literals(sql: str, dialect: str) -> str:
    text, done = "", 0
    for piece in _pieces(dialect).finditer(sql):
        text += sql[done : piece.start()]
        done, kind = piece.end(), piece.lastgroup
        if kind == "name":
            text += piece[0]
        elif kind == "comment":
            text += " "
        elif (before := text[-200:].rstrip())[-1:] == "=":
            text += " " + VALUE
        elif kind == "number":
            is_short = len(piece[0]) <= 2 and before[-1:] in ",(yY"
            text += piece[0] if is_short and (_POSITION.search(before + " ") or _SIZE.search(before[-24:])) else VALUE
        elif (
            kind == "text"
            and before[-1:] in ">[,"
            and _KEY.fullmatch(piece[0])
            and _BEFORE_KEY.search(" ".join(before.split()))
        ):
            text += piece[0]
        else:
            if kind == "text" and (prefix := _PREFIX.search(text[-3:])):
                text = text[: -len(prefix[0])]
            text += "''" if _NEEDS_TEXT.search(before[-14:]) else VALUE
    text = " ".join((text + sql[done:]).split()).rstrip("; ")
    if text.count(VALUE) > 1:
        text = _LIST.sub(VALUE, text)
        text = _ROWS.sub(r"\1", text) if _HAS_ROWS(text) and "values" in text.lower() else text
    return text


_remembered = lru_cache(maxsize=4096)(_without_literals)


def parsable(sql: str) -> str:
    """With something of no known type for each value."""
    sql = re.sub(r"(?i)\bextract ?\( ?\$0", "extract(day", sql)
    return sql.replace(VALUE, hole("value"))
