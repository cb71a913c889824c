"""What must be known of a language before its evaluator is loaded."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from downwind.repo.tree import Tree
from downwind.sources.side import Side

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
class FrontEnd:
    """A language's folder has one as `FRONT_END`, and the modules `libraries`, `parse`, `modules` and `language`."""

    package: str
    title: str
    endings: tuple[str, ...]
    #: Files that are built from others.
    built: str
    #: The other files that decide what an import means.
    manifests: str = "(?!)"
    #: The methods that a model gets for each attribute. `{}` is its name, and `{Name}` that in Pascal case.
    generated: tuple[str, ...] = ()
    #: Without them, a class is known by its name everywhere.
    has_imports: bool = True
    #: A class has only the members that it declares, and a compiler holds all code to them, old migrations too.
    is_compiled: bool = False
    #: Its class in `language`, where that is not its title.
    class_name: str = ""
    #: The endings of the files whose code takes its name from theirs.
    self_named: tuple[str, ...] = ()

    def spellings(self, attribute: str) -> list[str]:
        pascal = "".join(word[:1].upper() + word[1:] for word in attribute.split("_"))
        return [one.format(attribute, Name=pascal) for one in self.generated]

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

    def outlines(self, side: Side, paths: Sequence[str], tree: Tree | None = None) -> "dict[str, Outline]":
        from downwind.sources.code.form import Outline

        what = f"Reading {self.title}"
        return side.read_each(paths, Outline, self.read, what, self._kind, tree)

    def _kind(self, path: str) -> str:
        """What decides how a text is read, as `.blade.php` does."""
        name = path.rpartition("/")[2]
        return name if name.endswith(self.self_named) else name.partition(".")[2]

    def finder(self, sources: "Sources") -> "Finder":
        finder: Finder = self._part("modules", "Modules")(sources)
        return finder

    def language(self) -> "Language":
        make: Callable[[], Language] = self._part("language", self.class_name or self.title)
        return make()
