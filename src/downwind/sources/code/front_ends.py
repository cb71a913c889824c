"""The languages that are read, and what must be known of each before its evaluator is loaded."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec import Struct

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.program import Language
    from downwind.sources.code.form import Outline
    from downwind.sources.code.imports import Finder, Sources


_pattern = cache(re.compile)


class Library(Struct, frozen=True, array_like=True):
    #: A pattern for the start of the modules that it is imported by.
    modules: str
    #: The names whose calls may send or read data, between spaces.
    triggers: str = ""
    dialect: str = ""
    #: It carries data, in a way that is not read.
    unread: bool = False


@dataclass(frozen=True, slots=True)
class Front:
    """Its package has the modules `libraries`, `parse`, `modules` and `language`."""

    package: str
    title: str
    endings: tuple[str, ...]
    #: Files that are built from others.
    built: str
    #: The other files that decide what an import means.
    manifests: str = "(?!)"

    def reads(self, path: str) -> bool:
        return path.endswith(self.endings) and not _pattern(self.built).search(path)

    def _part(self, module: str, name: str) -> Any:
        return getattr(import_module(f"downwind.sources.code.{self.package}.{module}"), name)

    def libraries(self) -> dict[str, Library]:
        known: dict[str, Library] = self._part("libraries", "known")()
        return known

    def libraries_in(self, path: str, text: str) -> list[str]:
        found: list[str] = self._part("libraries", "libraries_in")(path, text)
        return found

    def read(self, path: str, text: str) -> "Outline":
        outline: Outline = self._part("parse", "read")(path, text)
        return outline

    def finder(self, sources: "Sources") -> "Finder":
        finder: Finder = self._part("modules", "Modules")(sources)
        return finder

    def language(self) -> "Language":
        make: Callable[[], Language] = self._part("language", self.title)
        return make()


FRONTS = (
    Front("python", "Python", (".py", ".ipynb"), r"\.ipynb_checkpoints"),
    Front(
        "typescript",
        "TypeScript",
        (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".prisma"),
        r"[.-](?:min|bundle|chunk|stories)\.\w+$|(?:^|/)(?:dist|\.next|\.yarn|bower_components)/|generated/prisma/"
        r"|(?:^|/)(?:build|public|static|assets|wwwroot|resources)/.*\.js$",
        r"(?:^|/)(?:[tj]sconfig[\w.-]*|package)\.json$",
    ),
    Front("go", "Go", (".go",), r"_grpc\.pb\.go$|\.pb\.(?:gw|validate)\.go$", r"(?:^|/)go\.mod$"),
    Front(
        "java", "Java", (".java",), r"(?:^|/)(?:target|build)/generated|(?:package|module)-info\.java$|(?:^|/)\.mvn/"
    ),
)
#: Source that may well read or write data, and that nothing here reads.
UNREAD = {
    ".cs": "C#", ".kt": "Kotlin", ".rb": "Ruby", ".php": "PHP", ".scala": "Scala", ".rs": "Rust", ".ex": "Elixir",
    ".clj": "Clojure", ".groovy": "Groovy", ".swift": "Swift", ".dart": "Dart", ".cpp": "C++", ".R": "R",
    ".vue": "Vue", ".svelte": "Svelte",
}  # fmt: skip
