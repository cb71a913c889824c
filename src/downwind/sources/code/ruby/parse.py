"""Parses Ruby, and the templates that hold it."""

from functools import cache

import tree_sitter
import tree_sitter_ruby

from downwind.sources.code import form
from downwind.sources.code.ruby import markup
from downwind.sources.code.ruby.lower_classes import RubyLowering
from downwind.sources.code.typed.lowering import outline

# A block that is passed on without a name, on a line of its own.
_RESPELLINGS = ((rb"(?<!&)(&)\s*\n\s*(?:\)|end\b)", b"x"),)


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_ruby.language()))


def read(path: str, text: str) -> form.Outline:
    if path.endswith(".erb"):
        text = markup.from_erb(text)
    elif path.endswith((".haml", ".slim")):
        text = markup.from_indented(text, slim=path.endswith(".slim"))
    return outline(text, _parser(), RubyLowering, _RESPELLINGS)
