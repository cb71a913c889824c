"""Tells which file an import means: by its path, by `tsconfig.json`'s aliases, or as a package of the workspace."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from downwind.model.place import shared
from downwind.sources.code.imports import Sources

_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_NOISE = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)(?:/(?:esm|cjs|types|src))?/")


class Modules:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._json, self._options = cache(self._read), cache(self._read_options)

    def find(self, folder: str, module: str) -> str:
        return next((found for stem in self._stems(folder, module) if (found := self._file(stem))), "")

    def named(self, folder: str, ending: str) -> str:
        return ""

    def _stems(self, folder: str, module: str) -> Iterator[str]:
        if module.startswith("."):
            yield _join(folder, module)
            return
        for config in self._configs(folder):
            base, aliases = self._options(config)
            for pattern, targets in sorted(aliases.items(), key=lambda alias: -len(alias[0])):
                yield from _matched(pattern, module, targets)
            yield from [_join(base, module)] if base is not None else []
        steps = module.split("/")
        name = "/".join(steps[: 1 + module.startswith("@")])
        for root in sorted(self._packages.get(name, ()), key=lambda root: -shared(root, folder)):
            yield from self._exported(root, "." + module[len(name) :])
        if module.startswith(("@/", "~/", "#", "$lib/")):  # as bundlers have it, with no tsconfig to say so
            root, rest = self._sources.service(f"{folder}/x"), module.replace("$lib", "$/lib").partition("/")[2]
            yield from self._exported(root, module, "imports")
            yield from (_join(root, "src", rest), _join(root, rest))

    def _file(self, stem: str) -> str:
        paths, bare = self._sources.paths, re.sub(r"(?:\.d)?\.[cm]?[jt]sx?$", "", stem)
        options = (*(bare + ending for ending in _ENDINGS), *(_join(stem, "index" + ending) for ending in _ENDINGS))
        return next((one for one in options if one in paths), "")

    def _read(self, path: str) -> dict[str, Any]:
        text = self._sources.text(path) if path in self._sources.manifests else ""
        for pattern in (_NOISE, _LAST_COMMA):
            text = pattern.sub(lambda match: match[1] or "", text)
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            return {}
        return found if isinstance(found, dict) else {}

    def _configs(self, folder: str) -> Iterator[str]:
        while True:
            names = ("tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json")
            yield from (path for name in names if (path := _join(folder, name)) in self._sources.manifests)
            if not folder:
                return
            folder = folder.rpartition("/")[0]

    def _read_options(self, path: str, depth: int = 0) -> tuple[str | None, dict[str, list[str]]]:
        """Its `baseUrl` and `paths`, from the repository's root."""
        folder, config = path.rpartition("/")[0], self._json(path)
        base, aliases = None, dict[str, list[str]]()
        for parent in _strings(config.get("extends")) if depth < 8 else ():
            if parent.startswith("."):
                above, theirs = self._options(_join(folder, parent.removesuffix(".json") + ".json"), depth + 1)
                base, aliases = base if above is None else above, theirs or aliases
        options = config.get("compilerOptions")
        options = options if isinstance(options, dict) else {}
        base = next((_join(folder, one) for one in _strings(options.get("baseUrl"))), base)
        if isinstance(own := options.get("paths"), dict):
            start = folder if base is None else base
            aliases = {pattern: [_join(start, one) for one in _strings(targets)] for pattern, targets in own.items()}
        return base, aliases

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._sources.manifests:
            if path.endswith("package.json") and isinstance(name := self._json(path).get("name"), str):
                found.setdefault(name, []).append(path.rpartition("/")[0])
        return found

    def _exported(self, root: str, subpath: str, key: str = "exports") -> Iterator[str]:
        """A package names what it builds, and the source of that is most often under `src`."""
        package = self._json(_join(root, "package.json"))
        table = package.get(key)
        table = table if isinstance(table, dict) and any(one[:1] in ".#" for one in table) else {".": table}
        targets = [one for pattern, value in table.items() for one in _matched(pattern, subpath, list(_strings(value)))]
        targets += _strings([package.get(word) for word in ("source", "types", "main")]) if subpath == "." else ()
        for target in targets:
            yield from (_join(root, one) for one in (_BUILT.sub("src/", target), _BUILT.sub("", target), target))
        yield from (_join(root, "src", subpath), _join(root, subpath))


def _join(*parts: str) -> str:
    path = posixpath.normpath("/".join(filter(None, parts)) or ".")
    return "" if path == "." else path


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _strings(inner)


def _matched(pattern: str, module: str, targets: list[str]) -> list[str]:
    start, star, end = pattern.partition("*")
    if not star:
        return targets if pattern == module else []
    fits = module.startswith(start) and module.endswith(end)
    return [one.replace("*", module[len(start) : len(module) - len(end)]) for one in targets] if fits else []
