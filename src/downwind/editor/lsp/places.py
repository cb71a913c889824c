"""Between our places and an editor's: files as URIs, and columns in the units that the editor counts."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from downwind.estate.workspace import Workspace
from downwind.fix.patch import tree_of
from downwind.model.place import Place, Span
from downwind.repo.tree import WorkTree
from downwind.sources.code.words import bare, unwrapped

_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Editor:
    """What the worker must know of the editor, for one repository."""

    #: The repository's top as the editor spells it, which may be through a link.
    root: Path
    encoding: str
    #: It takes edits that name a version, and asks for the edits of an action once that is chosen.
    takes_versions: bool
    resolves: bool
    base: str | None
    #: By path, the URI and the version of each open file.
    documents: Mapping[str, tuple[str, int]]
    #: The paths of those that differ from what is on disk.
    unsaved: frozenset[str]


class Places:
    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        self.workspace, self.editor = workspace, editor
        self._units = PositionCodec(editor.encoding).client_num_units
        self._lines = cache(workspace.lines_of)

    def at(self, path: str, line: int = 1) -> Place:
        return Place(self.workspace.repo, path, line)

    def text(self, at: Place) -> str:
        return "".join(self._lines(at.on(1))[at.line - 1 : at.line])

    def uri(self, at: Place) -> str | None:
        """None for a repository that is not checked out here."""
        if not at.foreign:
            known = self.editor.documents.get(at.path)
            return known[0] if known else from_fs_path(str(self.editor.root / at.path))
        tree = tree_of(self.workspace, at)
        return from_fs_path(str(tree.root / at.path)) if isinstance(tree, WorkTree) else None

    def position(self, at: Place, offset: int) -> types.Position:
        return types.Position(max(at.line - 1, 0), self._units(self.text(at)[:offset]))

    def between(self, at: Place, start: int, end: int) -> types.Range:
        return types.Range(self.position(at, start), self.position(at, end))

    def of_span(self, at: Span) -> types.Range:
        return types.Range(self.position(at, at.column - 1), self.position(at.on(at.end_line), at.end_column - 1))

    def spellings(self, at: Place, name: str) -> list[re.Match[str]]:
        """The words of a line that are `name`, in any case or as an accessor."""
        return [word for word in _WORD.finditer(self.text(at)) if bare(name) in stems(word[0])]

    def range(self, at: Place, name: str = "") -> types.Range:
        """Where a line first spells `name`, or else all its text."""
        if name and (words := self.spellings(at, name)):
            return self.between(at, *words[0].span())
        text = self.text(at).rstrip()
        return self.between(at, len(text) - len(text.lstrip()), len(text))

    def location(self, at: Place, name: str = "") -> types.Location | None:
        uri = self.uri(at)
        return types.Location(uri, self.range(at, name)) if uri else None

    def locations(self, lines: Iterable[Place], name: str) -> list[types.Location]:
        return [found for at in lines if (found := self.location(at, name))]

    def word(self, at: Place, character: int) -> re.Match[str] | None:
        """The one that the cursor is in, or just after."""
        text = self.text(at)
        word = next((one for one in _WORD.finditer(text) if character <= self._units(text[: one.end()])), None)
        return word if word and self._units(text[: word.start()]) <= character else None


def stems(word: str) -> set[str]:
    return {bare(word), bare(unwrapped(word))}
