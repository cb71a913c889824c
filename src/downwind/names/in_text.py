"""Finds the mentions of a name in a file that no front end reads, from the characters around each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import itemgetter

from downwind.model.text import Lines
from downwind.names.mentions import TOKEN, Mention, Role, names_of, sql_words, tables_in
from downwind.names.sought import spelling_in
from downwind.sources.code.words import bare

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_SLASHES, _HASH = r"(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)", r"(?<![^\s])#(?![{\[])[^\n]*"
_MARKUP = (
    r"<!--.*?(?:-->|\Z)|<[#%]--.*?(?:--%?>|\Z)|\{#[^\n]*?#\}|\{%\s*comment\b.*?(?:endcomment|\Z)|\{\{/\*.*?(?:\*/|\Z)"
    r"|\{\{--.*?(?:--\}\}|\Z)|<%\s*#[^\n]*"
)
_COMMENTS = {
    **dict.fromkeys("rb rake py r ex exs sh bash pl yml yaml toml ini cfg conf properties env tf".split(), _HASH),
    **dict.fromkeys("cs kt kts scala rs groovy swift dart c h cpp java go js jsx mjs cjs ts tsx".split(), _SLASHES),
    "php": f"{_SLASHES}|{_HASH}", "sql": r"--[^\n]*|/\*.*?(?:\*/|\Z)", "clj": r";[^\n]*", "json": "(?!)",
}  # fmt: skip
#: Where a template's own language is spoken, as opposed to its text and its scripts.
_TAG = re.compile(
    r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|<[%?].*?(?:[%?]>|\Z)|[$#*]!?\{[^{}]*+\}|<[#@][^<>]*+>|\$\$[^\n]*?\$\$|[$@][\w.]+",
    re.S,
)
_HERE_DOCUMENT = r"""<<[<~-]?\s*["']?([A-Z]+)\b.*?(?:\n\s*\1\b|\Z)"""
LITERAL = re.compile(rf'"{{3}}.*?(?:"{{3}}|\Z)|(?:@|r#)"[^"]*+"|{_HERE_DOCUMENT}|{_STRING}|`[^`]*+`', re.S)
_ELEMENT = re.compile(r"""<\w(?:[^<>"]|"[^"]*+")*+>""")
_PACKAGE = re.compile(r"^\s*(?:import|package|using|use|from|namespace)\s[^;]*$|\b(?:com|org|net|io|javax?)\.[a-z_.]+$")
_INTERPOLATED = re.compile(r"""(?:[$#*]\{|\{[{$%]|<%)[^{}"']*$""")
_QUOTED = re.compile(r"""[^"']*["'][\w. -]*""")
_COLUMN_PATH = re.compile(r"""(?:[:=>\[,]|^\s*-)\s*["']?[\w.]+\.$""")
_STEP = re.compile(r"""([\w$@]+)(?:\(\)|\[\w*\])?(?:[?&!]*\.|\??->)$""")
_KEYED = re.compile(r"""([\w$@]+)(?:\[|\.(?:get|fetch|dig|Get\w*|get\w*)\()\s*["':]$""")
_DECLARES = re.compile(
    r"(?:\b(?:va[lr]|def|fun|field|attr_\w+|attribute|pub)\s+:?|\b(?:public|private|protected)\s[\w<>?\[\], ]*\$?)$"
)
_TYPED = re.compile(
    r"""\b(?:type|class|parameterType|resultType|ofType|javaType|model|entity|table)\s*[=:]\s*["']?([\w.]+)"""
)
_BREAK = re.compile(
    r";\s*$|<(?:select|insert|update|delete|sql|query)\b[^<>]*>|</(?:select|insert|update|delete|sql)>", re.M
)
#: How many characters before and after a hit say what it is about.
_NEAR = 1500


@cache
def _comments(ending: str) -> re.Pattern[str]:
    if ending in _COMMENTS:
        return re.compile(f"{_STRING}|(?P<comment>{_COMMENTS[ending]})", re.S)
    return re.compile(f"(?P<comment>{_MARKUP})", re.S)


def without_comments(path: str, text: str) -> str:
    """Every other character keeps its offset."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", match[0]) if match["comment"] else match[0]

    return _comments(path.removesuffix(".php" * (".blade." in path)).rpartition(".")[2].lower()).sub(blank, text)


def hit_lines(text: str, stems: frozenset[str]) -> list[int]:
    rows = text.split("\n")
    likely = (number for number, line in enumerate(bare(text).split("\n"), 1) if any(stem in line for stem in stems))
    return [number for number in likely if _spells(rows[number - 1], stems)]


def _is_topic(stem: str) -> bool:
    return not stem.rstrip("?!=").isidentifier()


def _spells(row: str, stems: frozenset[str]) -> bool:
    """`username` does not spell `name`, but a query that is derived from `findByName` does."""
    is_topic = any(map(_is_topic, stems))
    return is_topic or any(spelling_in(word, stems) or "By" in word for word in TOKEN.findall(row))


def mentions_in(path: str, text: str, stems: frozenset[str], kind: str, *, remote: bool) -> Iterator[Mention]:
    """In markup, what lies outside a template's tags is text, or a script for the browser."""
    text = without_comments(path, text)
    lines, rows = Lines(text), text.split("\n")
    is_markup, is_xml = kind == "template", path.endswith(".xml")
    tags = [match.span() for match in (_TAG if is_markup else _ELEMENT).finditer(text)] if is_markup or is_xml else []
    literals = [match.span() for match in LITERAL.finditer(text)] if kind in ("source", "code") else [(0, len(text))]
    for number in hit_lines(text, stems):
        start, row = lines.start(number), rows[number - 1]
        in_sql = {} if is_markup or remote else _sql_in(text, start, len(row), literals, stems, is_xml)
        stated = _TYPED.findall(text, max(start - _NEAR, 0), start + len(row))
        around = tuple(name.rpartition(".")[2] for name in stated[-1:])
        for whole in (stem for stem in stems if _is_topic(stem)):
            spelt = (one for one in re.findall(r"[\w.-]+", row) if bare(one) == whole)
            yield from (Mention(number, one, "string", "", around, "", remote) for one in spelt)
        for match in TOKEN.finditer(row):
            word, left = spelling_in(match[0], stems), row[max(match.start() - 200, 0) : match.start()]
            if not word or left.endswith("-") or re.match(r"-\w", row[match.end() :]):
                continue
            role, receiver = _role(left, row[match.end() : match.end() + 9])
            opened = next((first for first, _ in _across(tags, start + match.start(), 1)), None)
            is_tag = opened is not None
            table, tables = in_sql.get(start + match.start(), (None, ()))
            if table is not None and (tables or role != "attribute") and (not is_tag or left.endswith('column="')):
                yield Mention(number, word, "sql", table, tables=tables)
            elif role == "attribute" and not _is_expression(
                text[opened or start : start + match.start()], kind, is_xml
            ):
                # A key of a message, a setting or a package. Only a column's own path stands alone in a setting.
                if kind == "settings" and _COLUMN_PATH.search(left) and not re.match(r"\s*[.=]", row[match.end() :]):
                    yield Mention(number, word, "string", receiver, around)
            elif not is_markup or is_tag or role in ("attribute", "key", "string"):
                yield Mention(number, word, role, receiver, around, "", remote or (is_markup and not is_tag))


def _sql_in(
    text: str, start: int, size: int, literals: list[tuple[int, int]], stems: frozenset[str], is_xml: bool
) -> dict[int, tuple[str, tuple[str, ...]]]:
    """By its offset, each hit on a line that is SQL: its table, and those of its statement."""
    found = {}
    for first, last in _across(literals, start, size):
        beside = _across(literals, first - _NEAR // 4, last - first + _NEAR // 2) if literals[1:] else []
        first, last = max(first, start - _NEAR), min(last, start + size + _NEAR)
        row_start, row_end = max(first, start), min(last, start + size)
        row = text[row_start:row_end]
        own = tables_in(_BREAK.split(text[first:row_start])[-1] + row + _BREAK.split(text[row_end:last])[0])
        # A string may be a piece of those beside it, and a fragment of a mapper is a piece of its statements.
        tables = own or (_tables_of_file(text) if is_xml else tables_in(" ".join(text[a:b] for a, b in beside)))
        for at, _, table in sql_words(row.strip("\"'"), stems, tables, whole=bool(own) or is_xml):
            found[row_start + len(row) - len(row.lstrip("\"'")) + at] = table, names_of(tables)
    return found


_tables_of_file = lru_cache(maxsize=1)(tables_in)


def _across(spans: list[tuple[int, int]], start: int, size: int) -> list[tuple[int, int]]:
    """Of spans that are in order and apart, those that reach into a stretch of the text."""
    return spans[bisect_right(spans, start, key=itemgetter(1)) : bisect_left(spans, start + size, key=itemgetter(0))]


def _is_expression(before: str, kind: str, is_xml: bool) -> bool:
    """Whether a dotted name that follows this is evaluated."""
    if _PACKAGE.search(before):
        return False
    if _INTERPOLATED.search(before):
        return True
    if kind == "settings":
        return is_xml and re.search(r"""\b(?:test|collection|value|expression)="[^"]*$""", before) is not None
    return not _QUOTED.fullmatch(re.sub(_STRING, "", before))


def _role(before: str, after: str) -> tuple[Role, str]:
    if keyed := _KEYED.search(before):
        return "key", keyed[1].lstrip("$@")
    if before.endswith((".", "->")) and not before.endswith(".."):
        steps: list[str] = []
        while step := _STEP.search(before):
            steps.insert(0, step[1].lstrip("$@"))
            before = before[: step.start()]
        return "attribute", ".".join(steps) or "?"
    if _DECLARES.search(before):
        return "declared", ""
    if before[-1:] in ('"', "'") and after[:1] == before[-1:]:
        return "entry" if re.match(r".\s*(?::|=>)", after) else "string", ""
    return "entry" if re.match(r"\s*:(?!:)", after) else "word", ""
