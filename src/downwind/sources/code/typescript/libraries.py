"""Tells from a file's text alone which of the libraries that matter it uses."""

import re

from downwind.sources.code.front_ends import Library
from downwind.sources.code.typescript.hooks import HOOKS

_IMPORT = re.compile(r"""(?:from|import|require)\s*\(?\s*["']([@\w][\w@/.:-]*)["']""")


def known() -> dict[str, Library]:
    return HOOKS.loaded().libraries


def libraries_in(path: str, text: str) -> list[str]:
    modules = ["prisma"] if path.endswith(".prisma") else _IMPORT.findall(text)
    # Zod alone moves no data.
    return sorted(set(filter(None, map(HOOKS.library_for, modules))) - {"zod"})
