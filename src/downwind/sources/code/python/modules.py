"""Tells which file a Python import means."""

import posixpath
import sys
from functools import cached_property

from downwind.model.place import shared
from downwind.sources.code.imports import Sources
from downwind.sources.code.python.hooks import HOOKS

#: A module of the repository hides a library of one of these names only from the folders below its own.
_OFTEN_LOCAL = frozenset({"analytics", "segment", "amplitude", "posthog", "databases", "bigquery", "pubsub", "mysql"})
_ALWAYS_INSTALLED = sys.stdlib_module_names | {"pydantic", "attr", "attrs", "msgspec"}


class Modules:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._never_local = (_ALWAYS_INSTALLED | HOOKS.loaded().libraries.keys()) - _OFTEN_LOCAL

    @cached_property
    def _modules(self) -> dict[str, str]:
        """Each module and package by its path without an ending. A bare folder ends in a slash."""
        found: dict[str, str] = {}
        for path in self._sources.paths:
            if path.endswith(".py"):
                found[path.removesuffix(".py").removesuffix("__init__").rstrip("/")] = path
                folder = path
                while (folder := folder.rpartition("/")[0]) and folder not in found:
                    found[folder] = folder + "/"
        return found

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        """The folders that hold a module or package of each name."""
        found: dict[str, list[str]] = {}
        for stem in self._modules:
            folder, _, name = stem.rpartition("/")
            found.setdefault(name, []).append(folder)
        return found

    def find(self, folder: str, module: str) -> str:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            stem = posixpath.normpath(posixpath.join(folder, *[".."] * (dots - 1), *name.split(".")))
            return self._modules.get("" if stem == "." else stem, "")
        first = name.partition(".")[0]
        found = []
        for root in self._roots.get(first, ()) if first not in self._never_local else ():
            path = self._modules.get(posixpath.join(root, *name.split(".")))
            if not path:
                continue
            is_above, is_package = (
                f"{folder}/".startswith(f"{root}/") or not root,
                f"{root}/__init__.py" in self._sources.paths,
            )
            # Another service's top-level script, or a module deep in a package, is not on this one's path.
            is_script = self._modules[posixpath.join(root, first)] == f"{root}/{first}.py"
            is_near = self._sources.service(f"{root}/x") == self._sources.service(f"{folder}/x")
            is_shared = not is_package and (is_near or not is_script)
            if (is_above and not is_package) or (first not in _OFTEN_LOCAL and (is_above or is_shared)):
                found.append((is_package, path.endswith("/"), -shared(root, folder), not is_above, path))
        return min(found)[-1] if found else ""

    def named(self, folder: str, ending: str) -> str:
        service = self._sources.service
        stems = (posixpath.join(root, ending) for root in self._roots.get(ending.partition("/")[0], ()))
        paths = [path for stem in stems if not (path := self._modules.get(stem, "/")).endswith("/")]
        own = [path for path in paths if service(path) == service(f"{folder}/x")]
        return "\n".join(sorted(own, key=lambda path: (path.count("/"), -shared(path, folder), path)))
