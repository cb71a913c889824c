"""Tells code from literals, for each character of a file. What cannot be told is `UNKNOWN`, and is taken for text."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

CODE, STRING, VALUE, UNKNOWN = "csv?"
Span = tuple[int, int, str]

_SCRIPT = (
    "[(string) (template_string)] @s (template_substitution) @c "
    "[(number) (regex) (comment) (html_comment) (hash_bang_line){}] @v"
)
#: By a file's endings: its grammar's module and function, and a query that captures each kind.
_GRAMMARS = {
    (".py",): (
        "python",
        "language",
        "(string) @s (interpolation) @c [(integer) (float) (comment) (format_specifier)] @v",
    ),
    (".ts", ".mts", ".cts"): ("typescript", "language_typescript", _SCRIPT.format("")),
    (".tsx", ".js", ".jsx", ".mjs", ".cjs"): ("typescript", "language_tsx", _SCRIPT.format(" (jsx_text)")),
    (".go",): (
        "go",
        "language",
        "[(interpreted_string_literal) (raw_string_literal)] @s "
        "[(int_literal) (float_literal) (imaginary_literal) (rune_literal) (comment)] @v",
    ),
    (".java",): (
        "java",
        "language",
        "(string_literal) @s [(decimal_integer_literal) (hex_integer_literal) (octal_integer_literal) "
        "(binary_integer_literal) (decimal_floating_point_literal) (hex_floating_point_literal) (character_literal) "
        "(line_comment) (block_comment)] @v",
    ),
}
_SHARED = r"--.*|/\*(?s:.*?)(?:\*/|\Z)|\{#(?s:.*?)(?:#\}|\Z)|(?<![\w$])\d[\w.]*"
#: Dialects differ in how a string or a comment ends. These two readings lie at the extremes.
_SQL = (
    rf"(?P<v>{_SHARED})|(?P<quote>['\"`]|(?<![\w$])\$(?:[^\W\d]\w*)?\$)(?P<s>(?s:.*?))(?:(?P=quote)|\Z)",
    rf"(?P<v>{_SHARED}|#(?!>).*|//.*|\b[nN]?[qQ]'\S(?s:.*?)(?:[^\w\s]'|\Z))"
    r"|(?P<quote>'''|\"\"\"|['\"`])(?P<s>(?s:\\.|.)*?)(?:(?P=quote)|\Z)",
)
#: Rows of data follow the first, and the second opens a comment inside a comment.
_NOT_ONLY_SQL = r"(?i)\bfrom\s+stdin\b|/\*(?:[^*/]|\*(?!/)|/(?!\*))*+/\*"


def kinds_of(path: str, text: str) -> str:
    """One letter for each character of `text`."""
    path = path.lower()
    if path.endswith(".sql") and not re.search(_NOT_ONLY_SQL, text):
        one, other = (_painted(len(text), _sql_spans(pattern, text)) for pattern in _SQL)
        return one if one == other else "".join(a if a == b else UNKNOWN for a, b in zip(one, other, strict=True))
    grammar = next((one for endings, one in _GRAMMARS.items() if path.endswith(endings)), None)
    spans = _parsed_spans(grammar, text) if grammar else None
    return UNKNOWN * len(text) if spans is None else _painted(len(text), iter(spans))


def _painted(size: int, spans: Iterator[Span]) -> str:
    """A later span lies over an earlier one."""
    kinds = bytearray(CODE.encode() * size)
    for start, end, kind in spans:
        kinds[start:end] = kind.encode() * (end - start)
    return kinds.decode()


def _sql_spans(pattern: str, text: str) -> Iterator[Span]:
    for found in re.finditer(pattern, text):
        yield (*found.span("v"), VALUE) if found["v"] else (*found.span("s"), STRING)


@cache
def _compiled(module: str, function: str, query: str) -> tuple[Any, Any]:
    import tree_sitter

    language = tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function)())
    return tree_sitter.Parser(language), tree_sitter.Query(language, query)


def _parsed_spans(grammar: tuple[str, str, str], text: str) -> list[Span] | None:
    """None after a syntax error, since one quote too many turns every string that follows inside out."""
    from tree_sitter import QueryCursor

    parser, query = _compiled(*grammar)
    # One byte for each character, so that offsets agree.
    root = parser.parse(re.sub(r"[^\x00-\x7f]", "x", text).encode()).root_node
    if root.has_error:
        return None
    spans = [
        (node.children[0].end_byte, node.children[-1].start_byte, kind)
        if kind == STRING
        else (node.start_byte, node.end_byte, kind)
        for kind, nodes in QueryCursor(query).captures(root).items()
        for node in nodes
    ]
    return sorted(spans, key=lambda span: (span[0], -span[1], span[2] != STRING))
