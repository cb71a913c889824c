"""Tells from a file's text alone which of the libraries that matter it uses."""

import re

from downwind.sources.code.csharp.hooks import HOOKS
from downwind.sources.code.front_ends import Library

_USING = re.compile(r"using ([A-Z][\w.]*);")
# A project file may hold the `using`, and a database's provider needs none.
_MARKERS = {
    "DbSet<": "DbSet", "DbContext": "DbContext",
    **{form.format(name): name for name in ("Npgsql", "SqlServer", "Sqlite", "MySql") for form in ("Use{}(", '"{}:')},
}  # fmt: skip


def known() -> dict[str, Library]:
    return HOOKS.loaded().libraries


def libraries_in(path: str, text: str) -> list[str]:
    markers = (name for marker, name in _MARKERS.items() if marker in text)
    return sorted(set(filter(None, map(HOOKS.library_for, (*_USING.findall(text), *markers)))))
