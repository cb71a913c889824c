"""Parses Kotlin, and hands Java to its own parser. Each grammar is loaded only when it has a file."""

import re
from functools import cache

import tree_sitter

from downwind.sources.code import form
from downwind.sources.code.kotlin.lower_classes import KotlinLowering
from downwind.sources.code.typed.lowering import outline

_RESPELLINGS = (
    # The grammar wants the last member of a class ended, and takes these words for keywords wherever they stand.
    (rb"""[\w)"?>}]( )\}""", b";"),
    (rb"^[ \t]+([gs])et\((?!\)|(?:value|v|it)\) *[{=])", b"x"),
    (rb"(?<![\w@])(?=(?:override|open|internal|private|public|data|final|const) *[=.,)])(\w)", b"x"),
    (rb"= (\[\])", b"x"),
    (rb"^[ \t]*context\([^()]*\)|(,)\s*[>\]]", b" "),
)


# It takes `f<T>(x)` for two comparisons, and `!a.b` for `(!a).b`. The lowering finds these again in the source.
_MISREAD = re.compile(rb"(?<=[\w`])(<[A-Z][\w.?<>, *]*>)\((?!\))|(?<![\w!)\]])(!)(?!i[sn]\b)[\w(]|(?:[=,] |\()(-)[a-z]")
_FUNCTION = re.compile(rb"\b[a-z]\w*$")


class _Parser:
    def __init__(self) -> None:
        import tree_sitter_kotlin

        self.bare = tree_sitter.Parser(tree_sitter.Language(tree_sitter_kotlin.language()))

    def parse(self, source: bytes, /) -> tree_sitter.Tree:
        plain = bytearray(source)
        for match in _MISREAD.finditer(source):
            start, end = match.span(match.lastindex or 0)
            if not match[1] or _FUNCTION.search(source, max(start - 80, 0), start):
                plain[start:end] = b" " * (end - start)
        return self.bare.parse(bytes(plain))


_parser = cache(_Parser)


def read(path: str, text: str) -> form.Outline:
    if path.endswith(".java"):
        from downwind.sources.code.java import parse

        return parse.read(path, text)
    return outline(text + "\n", _parser(), KotlinLowering, _RESPELLINGS)
