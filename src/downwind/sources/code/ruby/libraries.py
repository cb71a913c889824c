"""Tells from a file's text alone which of the libraries that matter it uses. None needs an import."""

import re
from functools import cache

from downwind.sources.code.front_ends import Library
from downwind.sources.code.ruby.hooks import HOOKS


def known() -> dict[str, Library]:
    return HOOKS.loaded().libraries


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(one)) for name, library in known().items() for one in library.modules.split("|")]


def libraries_in(path: str, text: str) -> list[str]:
    return sorted({name for name, pattern in _patterns() if pattern.search(text)})
