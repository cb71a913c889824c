"""Tells which folder a Go import means, by each `go.mod`."""

import posixpath
import re
from functools import cached_property

from downwind.model.place import shared
from downwind.sources.code.imports import Sources

_MODULE = re.compile(r'^[ \t]*+module[ \t]++"?([^\s"]+)', re.MULTILINE)
_REPLACE = re.compile(
    r"^[ \t]*+(?:replace[ \t]++)?([^\s=]++)(?:[ \t]++v[^\s=]++)?[ \t]*+=>[ \t]*+(\.\S*)", re.MULTILINE
)


class Modules:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    @cached_property
    def _folders(self) -> set[str]:
        return {path.rpartition("/")[0] for path in self._sources.paths}

    @cached_property
    def _roots(self) -> list[tuple[str, str]]:
        """Each module's path, with its folder."""
        found = []
        for path in self._sources.manifests:
            folder, text = path.rpartition("/")[0], self._sources.text(path)
            found += [(name, folder) for name in _MODULE.findall(text)]
            found += [(name, posixpath.join(folder, target)) for name, target in _REPLACE.findall(text)]
        return found

    def find(self, folder: str, module: str) -> str:
        found = []
        for name, root in self._roots:
            if f"{module}/".startswith(f"{name}/"):
                target = posixpath.normpath(posixpath.join(root, module[len(name) + 1 :])).removeprefix(".")
                found += [(-len(name), -shared(root, folder), target)] if target in self._folders else []
        if not self._roots and "/" in module:  # as under GOPATH
            found = [(-len(one), 0, one) for one in self._folders if one and module.endswith(f"/{one}")]
        return min(found)[-1] + "/" if found else ""

    def named(self, folder: str, ending: str) -> str:
        return ""
