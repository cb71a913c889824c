"""Parses C#, and Razor as the C# that it holds."""

import re
from functools import cache

import tree_sitter
import tree_sitter_c_sharp

from downwind.sources.code import form
from downwind.sources.code.csharp import razor
from downwind.sources.code.csharp.lower_classes import CSharpLowering
from downwind.sources.code.typed.lowering import outline

# The grammar takes all of `a && b` for what `?.` is asked of, and it passes over the code after an `#else`.
_NULL_CHECK = re.compile(rb"\?(?=\.[A-Za-z_@])|(?<=[\w)\]])\?(?=\[)")
_DIRECTIVE = re.compile(rb"^[ \t]*#(?:if|elif|else|endif)\b[^\n]*", re.MULTILINE)


class _Parser:
    def __init__(self) -> None:
        self.bare = tree_sitter.Parser(tree_sitter.Language(tree_sitter_c_sharp.language()))

    def parse(self, source: bytes, /) -> tree_sitter.Tree:
        """No byte moves. Both arms of an `#if` are read where they make sense one after the other."""
        source = _NULL_CHECK.sub(b" ", source)
        if b"#else" not in source and b"#elif" not in source:
            return self.bare.parse(source)
        both = self.bare.parse(_DIRECTIVE.sub(lambda match: b" " * len(match[0]), source))
        return self.bare.parse(source) if both.root_node.has_error else both


_parser = cache(_Parser)


def read(path: str, text: str) -> form.Outline:
    return outline(text if path.endswith(".cs") else razor.code_in(path, text), _parser(), CSharpLowering, ())
