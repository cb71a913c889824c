"""Tells from a file's text alone which of the libraries that matter it uses."""

import re

from downwind.sources.code.front_ends import Library
from downwind.sources.code.kotlin.hooks import HOOKS

_IMPORT = re.compile(r"^import[ \t]+(?:static[ \t]+)?([a-z][\w.]*?)\.[A-Z*]", re.MULTILINE)


def known() -> dict[str, Library]:
    return HOOKS.loaded().libraries


def libraries_in(path: str, text: str) -> list[str]:
    return sorted(set(filter(None, map(HOOKS.library_for, _IMPORT.findall(text)))))
