"""Answers what the evaluator asks about a repository. The cache asks the same questions again to judge its results."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from downwind.model.memo import Asked, Question, digest
from downwind.model.place import shared
from downwind.repo.tree import Unavailable
from downwind.sources.code import caps, form
from downwind.sources.code.front_ends import FrontEnd
from downwind.sources.code.imports import Finder, Sources
from downwind.sources.code.stated import Stated, settings_files
from downwind.sources.side import Side

_READABLE = (".sql", ".yaml", ".yml", ".json", ".toml", ".ini", ".cfg", ".conf", ".xml")
_TEMPLATES = (".html", ".htm", ".txt", ".xml", ".j2", ".jinja", ".jinja2", ".md", ".mjml")
_STATED = ("variable", "property", "schema", "outbox")


class CodeIndex:
    def __init__(self, side: Side, front: FrontEnd, outlines: dict[str, form.Outline]) -> None:
        self._side, self._front, self._outlines = side, front, outlines
        self._stated = Stated(side)
        self._answers: dict[Question, str] = {}
        self._answer_spelt = cache(lambda spelt: self.answer(tuple(spelt.split("\1"))))

    def answer(self, question: Question) -> str:
        if (found := self._answers.get(question)) is None:
            kind = question[0]
            ask = getattr(self._stated, kind) if kind in _STATED else getattr(self, f"_{kind}")
            found = self._answers[question] = ask(*question[1:])
        return found

    def packed(self, questions: Iterable[Question]) -> Asked:
        """Many questions as one, because a file asks hundreds and a warm run must ask them all again."""
        question = ("\0".join(sorted("\1".join(one) for one in questions)),)
        return [(question, self.answer_packed(question))]

    def answer_packed(self, question: Question) -> str:
        return digest("\0".join(map(self._answer_spelt, question[0].split("\0"))).encode(errors="replace"))

    @cached_property
    def manifests(self) -> dict[str, str]:
        """The files that decide what an import means, with their digests."""
        paths = filter(re.compile(self._front.manifests).search, settings_files(self._side))
        return {path: self._text(path) for path in paths if self._side.layout.why_skipped(path) != "vendored"}

    def form(self, key: str) -> form.Module:
        return self._side.memo.load(key, form.Module)

    def text(self, path: str) -> str:
        return "\n".join(self._side.tree.lines(path))

    def _form(self, path: str) -> str:
        return self._outlines[path].body.decode() if path in self._outlines else ""

    def _system(self, path: str) -> str:
        return self._side.layout.system(path)

    def _text(self, path: str) -> str:
        try:
            return self._side.tree.digest(path) if path in self._side.tree else ""
        except Unavailable:
            return ""

    @cached_property
    def _finder(self) -> Finder:
        return self._front.finder(Sources(self._outlines, self.manifests, self.text, self._side.layout.service))

    def _import(self, folder: str, module: str) -> str:
        return self._finder.find(folder, module)

    def _named(self, folder: str, ending: str) -> str:
        return self._finder.named(folder, ending)

    def _file(self, folder: str, ending: str) -> str:
        paths = self._readable.get(ending.rpartition("/")[2], ())
        found = [
            path for path in paths if f"/{path}".endswith(f"/{ending}") and not self._side.layout.why_skipped(path)
        ]
        return min(found, key=lambda path: (-shared(path, folder), path), default="")

    def _template(self, folder: str, name: str) -> str:
        paths = self._templates.get(name.rpartition("/")[2], ())
        found = [path for path in paths if f"/{path}".endswith(f"/{name}") and not self._side.layout.why_skipped(path)]
        return min(found, key=lambda path: (f"templates/{name}" not in path, -shared(path, folder), path), default="")

    @cached_property
    def _templates(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._side.tree.ending(_TEMPLATES):
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    @cached_property
    def _readable(self) -> dict[str, list[str]]:
        """The files that code may open, by their names."""
        found: dict[str, list[str]] = {}
        for path in self._side.tree.ending(_READABLE):
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    @cached_property
    def _mentioners(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, outline in sorted(self._outlines.items()):
            for word in outline.mentions.split():
                found.setdefault(word, []).append(path)
        return found

    @cached_property
    def _definers(self) -> dict[str | tuple[str, str], list[str]]:
        """By word, and by folder and word."""
        found: dict[str | tuple[str, str], list[str]] = {}
        for path, outline in sorted(self._outlines.items()):
            folder = path.rpartition("/")[0]
            for word in outline.defines.split():
                found.setdefault(word, []).append(path)
                found.setdefault((folder, word), []).append(path)
        return found

    def _defines(self, folder: str, word: str) -> str:
        return _nearest(self._definers.get(word, ()), folder)

    def _all(self, word: str) -> str:
        return "\n".join(self._definers.get(word, ()))

    def _beside(self, folder: str, word: str) -> str:
        return "\n".join(self._definers.get((folder, word), ()))

    def _mentions(self, folder: str, word: str) -> str:
        return _nearest(self._mentioners.get(word, ()), folder)


def _nearest(paths: Sequence[str], folder: str) -> str:
    """Of these sorted paths, those under the folder, then those under its parent, and so on.

    It gives one more than the evaluator takes, which thereby knows that there are more.
    """
    found: dict[str, None] = {}
    most = caps.CANDIDATES.most + 1
    while len(found) < min(len(paths), most):
        start = folder and f"{folder}/"
        first = bisect_left(paths, start)
        found |= dict.fromkeys(path for path in paths[first : first + 2 * most] if path.startswith(start))
        if not folder:
            break
        folder = folder.rpartition("/")[0]
    return "\n".join(list(found)[:most])
