"""A forgiving lexer, for splitting scripts and reading DDL. It never fails, so one bad statement loses only itself."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Token(NamedTuple):
    #: "word", "name" (quoted), "string", "body" (dollar-quoted) or "mark".
    kind: str
    #: A word in lower case, a mark as it is, and nothing for the rest: what keywords are compared with.
    key: str
    start: int
    end: int


# By how deep they may be nested.
_BLOCK_COMMENTS = {1: r"/\*(?s:.*?)\*/", 2: r"/\*(?:[^*/]++|\*(?!/)|/(?!\*)|/\*(?s:.*?)\*/)*+\*/"}
_POSTGRES_LIKE = ("postgres", "duckdb", "tsql")
_DOLLAR_TAG = r"\$(?:[^\W\d]\w*+)?\$"


def quoted_strings(dialect: str) -> list[str]:
    """A quote after a backslash opens no string, or each of them would search the rest of the text for its end."""
    backslashes = dialect in ("mysql", "bigquery", "snowflake", "spark", "databricks", "clickhouse", "redshift")
    escaped = [r"[eE]'(?:[^'\\]++|\\[\s\S]|'')*+'"] if dialect in _POSTGRES_LIKE else []
    return [*escaped, r"(?<!\\)'(?:[^'\\]++|\\[\s\S]|'')*+'" if backslashes else r"[nN]?'(?:[^']++|'')*+'"]


@cache
def _pattern(dialect: str, nesting: int) -> re.Pattern[str]:
    comments = [r"--[^\n]*", *([_BLOCK_COMMENTS[nesting]] if nesting else [])]
    unclosed = r"|(?P<unclosed>/\*)" if nesting else ""
    strings, names = quoted_strings(dialect), [r"`[^`\n]*`"]
    if dialect in ("mysql", "bigquery", "clickhouse"):
        comments.append(r"#[^\n]*")
    if dialect == "snowflake":
        comments.append(r"(?<!:)//[^\n]*")
    if dialect == "bigquery":
        strings[:0] = [r"[rR]?'''(?s:.*?)'''", r'[rR]?"""(?s:.*?)"""']
        strings.append(r'(?<!\\)"(?:[^"\\\n]++|\\.)*+"')
    else:
        names.append(r'"(?:[^"]++|"")*+"')
    if dialect in ("tsql", "sqlite"):
        names.append(r"\[[^\]\n]{1,256}\]")
    return re.compile(
        rf"\s*+(?:(?P<comment>{'|'.join(comments)})|(?P<string>{'|'.join(strings)})|(?P<name>{'|'.join(names)})"
        rf"{unclosed}|(?P<body>{_DOLLAR_TAG})|(?P<word>[#@]{{0,2}}\w[\w$\u0300-\u036f]*)|(?P<mark>\S))"
    )


def tokenize(text: str, dialect: str, start: int = 0, end: int | None = None) -> list[Token]:
    """What is opened and never closed is read as marks, and is searched for only once."""
    tokens = []
    # Trailing space would be retried from each of its characters.
    end = start + len(text[start:end].rstrip())
    nesting = 2 if dialect in _POSTGRES_LIKE else 1
    last_tags: dict[str, int] = {}
    while True:
        for match in _pattern(dialect, nesting).finditer(text, start, end):
            kind = match.lastgroup or "mark"
            if kind in ("word", "mark"):
                tokens.append(Token(kind, match[kind].lower(), *match.span(kind)))
            elif kind in ("string", "name"):
                tokens.append(Token(kind, "", *match.span(kind)))
            elif kind != "comment":
                break
        else:
            return tokens
        start, tag = match.start(kind), match[kind]
        if kind == "unclosed":
            nesting -= 1
            continue
        tags = () if last_tags else re.compile(f"(?=({_DOLLAR_TAG}))").finditer(text, start, end)
        last_tags |= {one[1]: one.start() for one in tags}
        if last_tags[tag] >= match.end():
            tokens.append(Token("body", "", start, text.index(tag, match.end()) + len(tag)))
        else:
            tokens.append(Token("mark", "$", start, start + 1))
        start = tokens[-1].end


def closing(tokens: list[Token], opening: int) -> int:
    """The index of the parenthesis that closes the one at `opening`, or the length when none does."""
    depth = 0
    for index in range(opening, len(tokens)):
        key = tokens[index].key
        depth += (key == "(") - (key == ")")
        if depth == 0:
            return index
    return len(tokens)


def outermost(tokens: list[Token], start: int = 0) -> Iterator[int]:
    """The index of each token outside parentheses. An opening parenthesis stands for its whole group."""
    index = start
    while index < len(tokens):
        yield index
        index = (closing(tokens, index) if tokens[index].key == "(" else index) + 1


def find(tokens: list[Token], *keys: str, start: int = 0) -> int | None:
    """Where one of `keys` first stands outside parentheses."""
    return next((index for index in outermost(tokens, start) if tokens[index].key in keys), None)


def has_phrase(tokens: list[Token], phrase: str) -> bool:
    return f" {phrase} " in f" {' '.join(tokens[index].key or '?' for index in outermost(tokens))} "


def by_commas(tokens: list[Token]) -> list[list[Token]]:
    """Split at the commas that are outside every kind of bracket, including those of `struct<a int, b int>`."""
    parts: list[list[Token]] = [[]]
    depth = angles = 0
    previous = ""
    for token in tokens:
        key = token.key
        depth += (key in ("(", "[", "{")) - (key in (")", "]", "}"))
        if key == "<" and previous in ("struct", "array", "map", "range"):
            angles += 1
        elif key == ">" and angles:
            angles -= 1
        if key == "," and not depth and not angles:
            parts.append([])
        else:
            parts[-1].append(token)
        previous = key
    return [part for part in parts if part]
