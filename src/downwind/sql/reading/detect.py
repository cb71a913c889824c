"""Guesses a dialect from the SQL itself, for repositories that state none."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

# Each marker is matched in lower-case code, with no comments or strings. A weight of 3 is proof; 1 is only a hint.
_MARKERS: dict[str, list[tuple[int, str]]] = {
    "postgres": [
        (3, r"plpgsql|jsonb|create extension|bigserial|\bserial\b(?= *(?:primary|not|,))|pg_catalog|\bbytea\b"),
        (2, r"timestamptz|::|\$1\b|character varying|on conflict|gen_random_uuid|\bilike\b"),
    ],
    "mysql": [
        (3, r"auto_increment|engine ?= ?(?:innodb|myisam)|utf8mb4|on duplicate key|\ndelimiter "),
        (2, r"\b(?:change|modify) column\b|\btinyint\(|int unsigned|\b(?:long|medium)text\b"),
        (2, r"`\w+`"),
    ],
    "sqlite": [
        (3, r"primary key autoincrement|\bpragma \w|without rowid|sqlite_|datetime\('now'|using fts\d"),
        (3, r"collate nocase"),
    ],
    "duckdb": [(3, r"read_(?:parquet|csv|json)|\bhugeint\b|\bstruct_pack\b|\blist_transform\b|\bubigint\b")],
    "snowflake": [
        (3, r"flatten ?\( ?input|lateral flatten|timestamp_[nl]tz|object_construct|\bvariant\b|transient table"),
        (3, r"\biff ?\(|\w:[a-z_][\w.]*::|\bnumber ?\(\d"),
        (1, r"\bqualify\b"),
    ],
    "bigquery": [
        (3, r"`[\w{}$ -]+\.[\w{}$ -]+\.[\w{}$* -]+`|\bsafe_(?:cast|divide)\b|_table_suffix|\[(?:safe_)?offset ?\("),
        (3, r"`\w+\.\w+`|\bint64\b|\bfloat64\b|\bcountif\b|select as struct"),
        (1, r"\bstruct ?[<(]|\bjson_value ?\(|\* except ?\("),
    ],
    "spark": [
        (3, r"lateral view|using (?:delta|parquet|iceberg)|insert overwrite|tblproperties"),
        (3, r"get_json_object|named_struct"),
    ],
    "trino": [(3, r"\bwith ?\( ?(?:format|external_location|partitioned_by) ?=|approx_distinct|from_iso8601")],
    "redshift": [(4, r"\b(?:distkey|sortkey|diststyle)\b|encode (?:zstd|az64|lzo)|no schema binding")],
    "clickhouse": [
        (6, r"mergetree|lowcardinality|\barray join\b|\bprewhere\b|jsonextract|\btostartof|\bnullable\("),
    ],
    "tsql": [
        (3, r"\ngo[ \t]*(?:\n|$)|\[dbo\]|\bdbo\.|sp_rename|\bnolock\b|uniqueidentifier|\bdatetime2\b|declare @"),
        (2, r"\bnvarchar\b|\b(?:cross|outer) apply\b|select top \(?\d|\bidentity ?\(\d|(?:from|join|table) \[\w"),
    ],
}
# The dialect is not known yet, so a backslash escapes a quote unless that quote plainly ends the string.
_QUOTED_OR_COMMENT = re.compile(
    r"""'(?:[^'\\]++|\\(?='(?:[,;)]|[ \r]*\n| (?:as|and|or)\b))|\\[\s\S]|'')*+(?:'|\Z)|"[^"\n]*"|`[^`\n]*`"""
    r"|\$(?P<tag>[a-z_]\w*|)\$(?P<body>(?s:.*?))(?:\$(?P=tag)\$|\Z)|;(?<=from stdin;)(?s:.*?)(?:\n\\\.|\Z)"
    r"|--.*|\n[ \t]*+(?:#[ #]|//).*|/\*(?s:.*?)(?:\*/|\Z)|\{#(?s:.*?)(?:#\}|\Z)"
)
_BEFORE_A_BODY = re.compile(r"\b(?:as|do)\s*\Z")
_ENOUGH = 60_000
# An escape, a class or a group in a marker. Groups do not nest there.
_ATOM = r"\\.|\[(?:\\.|[^\]])+\]|\((?:\\.|[^()])*\)"


def dialect_votes(sql: str) -> dict[str, int]:
    """How strongly the text points to each dialect."""
    text = _code("\n" + sql[:_ENOUGH].lower())
    scores = {
        name: sum(weight for weight, marker in markers if _is_in(marker, text)) for name, markers in _MARKERS.items()
    }
    return {name: score for name, score in scores.items() if score}


def _code(text: str, *, outer: bool = True) -> str:
    def kept(found: re.Match[str]) -> str:
        if found[0][0] == "`" or found[0] == "'now'":
            return found[0]
        if outer and found["body"] and _BEFORE_A_BODY.search(text, max(found.start() - 20, 0), found.start()):
            return _code(found["body"], outer=False)
        return found[0][0] * 2 if found[0][0] in "'\"" else " "

    return _QUOTED_OR_COMMENT.sub(kept, text)


def _is_in(marker: str, text: str) -> bool:
    """A pattern with many starts is tried at every character. Looking first for a word that it needs is far quicker."""
    return any(needed in text and re.search(one, text) for needed, one in _alternatives(marker))


@cache
def _alternatives(marker: str) -> list[tuple[str, str]]:
    """Each with the longest run of characters that all its matches hold."""
    found = re.findall(rf"(?:{_ATOM}|[^|])+", marker)
    return [(max(re.split(rf"(?:{_ATOM})[?*]?|.[?*]|[+.$^]", one), key=len), one) for one in found]


def vote(votes: Iterable[dict[str, int]], least: int = 2) -> str | None:
    """The dialect that a group of files points to, if it has at least `least` points."""
    total: Counter[str] = Counter()
    for one in votes:
        total.update(one)
    best = max(_MARKERS, key=lambda name: total[name])
    return best if total[best] >= least else None
