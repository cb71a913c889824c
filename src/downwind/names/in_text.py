"""Finds the mentions of a name in a file that no front end reads, from the characters around each."""

import re
from collections.abc import Iterator
from functools import cache

from downwind.model.text import Lines
from downwind.names.mentions import TOKEN, Mention, Role, names_of, sql_words, tables_in
from downwind.names.sought import spelling_in
from downwind.readers.code.words import bare

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_SLASHES, _HASH = r"(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)", r"(?<![^\s])#(?![{\[])[^\n]*"
_MARKUP = (
    r"<!--.*?(?:-->|\Z)|<[#%]--.*?(?:--%?>|\Z)|\{#[^\n]*?#\}|\{%\s*comment\b.*?(?:endcomment|\Z)|\{\{/\*.*?(?:\*/|\Z)"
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
_LITERAL = re.compile(rf'"{{3}}.*?(?:"{{3}}|\Z)|(?:@|r#)"[^"]*+"|{_HERE_DOCUMENT}|{_STRING}|`[^`]*+`', re.S)
_ELEMENT = re.compile(r"""<\w(?:[^<>"]|"[^"]*+")*+>""")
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

    return _comments(path.rpartition(".")[2].lower()).sub(blank, text)


def hit_lines(text: str, stems: frozenset[str]) -> list[int]:
    rows = text.split("\n")
    likely = (number for number, line in enumerate(bare(text).split("\n"), 1) if any(stem in line for stem in stems))
    return [number for number in likely if _spells(rows[number - 1], stems)]


def _spells(row: str, stems: frozenset[str]) -> bool:
    """`username` does not spell `name`, but a query that is derived from `findByName` does."""
    is_topic = not all(map(str.isidentifier, stems))
    return is_topic or any(spelling_in(word, stems) or "By" in word for word in TOKEN.findall(row))


def mentions_in(path: str, text: str, stems: frozenset[str], kind: str, *, remote: bool) -> Iterator[Mention]:
    """In markup, what lies outside a template's tags is text, or a script for the browser."""
    text = without_comments(path, text)
    lines, rows = Lines(text), text.split("\n")
    is_markup, is_xml = kind == "template", path.endswith(".xml")
    tags = [match.span() for match in (_TAG if is_markup else _ELEMENT).finditer(text)] if is_markup or is_xml else []
    literals = [match.span() for match in _LITERAL.finditer(text)] if kind in ("source", "code") else [(0, len(text))]
    for number in hit_lines(text, stems):
        start, row = lines.start(number), rows[number - 1]
        in_sql = {} if is_markup or remote else _sql_in(text, start, len(row), literals, stems, is_xml)
        stated = _TYPED.findall(text, max(start - _NEAR, 0), start + len(row))
        around = tuple(name.rpartition(".")[2] for name in stated[-1:])
        for whole in (stem for stem in stems if not stem.isidentifier()):  # a topic
            spelt = (one for one in re.findall(r"[\w.-]+", row) if bare(one) == whole)
            yield from (Mention(number, one, "string", "", around, "", remote) for one in spelt)
        for match in TOKEN.finditer(row):
            word, left = spelling_in(match[0], stems), row[max(match.start() - 200, 0) : match.start()]
            if not word or left.endswith("-") or re.match(r"-\w", row[match.end() :]):
                continue
            role, receiver = _role(left, row[match.end() : match.end() + 9])
            if (
                role == "attribute"
                and is_markup
                and re.search(r"""['"][\w.]+$""", left)
                and row[match.end() :][:1] == "'"
            ):
                continue  # the key of a translation
            is_tag = any(first <= start + match.start() < last for first, last in tags)
            table, tables = in_sql.get(start + match.start(), (None, ()))
            if table is not None and (tables or role != "attribute") and (not is_tag or left.endswith('column="')):
                yield Mention(number, word, "sql", table, tables=tables)
            elif not is_markup or is_tag or role in ("attribute", "key", "string"):
                yield Mention(number, word, role, receiver, around, "", remote or (is_markup and not is_tag))


def _sql_in(
    text: str, start: int, size: int, literals: list[tuple[int, int]], stems: frozenset[str], is_xml: bool
) -> dict[int, tuple[str, tuple[str, ...]]]:
    """By its offset, each hit on a line that is SQL: its table, and those of its statement."""
    found = {}
    for first, last in (span for span in literals if span[0] < start + size and span[1] > start):
        near = [text[a:b] for a, b in literals if a < last + _NEAR // 4 and b > first - _NEAR // 4]
        first, last = max(first, start - _NEAR), min(last, start + size + _NEAR)
        row_start, row_end = max(first, start), min(last, start + size)
        row = text[row_start:row_end]
        own = tables_in(_BREAK.split(text[first:row_start])[-1] + row + _BREAK.split(text[row_end:last])[0])
        # A string may be a piece of those beside it, and a fragment of a mapper is a piece of its statements.
        tables = own or tables_in(" ".join(near) if is_xml or literals[1:] else "")
        for at, _, table in sql_words(row.strip("\"'"), stems, tables, whole=bool(own) or is_xml):
            found[row_start + len(row) - len(row.lstrip("\"'")) + at] = table, names_of(tables)
    return found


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
