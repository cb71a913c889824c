"""Parses PHP and Blade."""

from functools import cache

import tree_sitter
import tree_sitter_php

from downwind.sources.code import form
from downwind.sources.code.php.blade import from_blade
from downwind.sources.code.php.lower_classes import PhpLowering
from downwind.sources.code.typed.lowering import outline


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_php.language_php()))


def read(path: str, text: str) -> form.Outline:
    return outline(from_blade(text) if path.endswith(".blade.php") else text, _parser(), PhpLowering, ())
