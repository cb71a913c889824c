"""The text of both sides, for showing lines and for following them through an edit."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property

from downwind.estate.workspace import Workspace
from downwind.model.place import Place
from downwind.repo.tree import Tree, Unavailable


def _or_none(get: Callable[[str], str], path: str) -> str | None:
    try:
        return get(path)
    except Unavailable:
        return None


class Sources:
    def __init__(self, base: Tree, head: Tree, workspace: Workspace) -> None:
        self._workspace = workspace
        self.base = base
        self.head = head
        self._lines = cache(lambda tree, path: tree.lines(path))
        self._edits = cache(self._compare)

    def changed(self, file: Place | str) -> bool:
        """Whether a file's text differs, line endings and encoding aside. Other repositories never do."""
        if isinstance(file, Place) and file.foreign:
            return False
        path = file if isinstance(file, str) else file.path
        if (path in self.base) != (path in self.head) or self.base.pins.get(path) != self.head.pins.get(path):
            return True
        if path not in self.head or _or_none(self.base.digest, path) == _or_none(self.head.digest, path):
            return False
        text = _or_none(self.base.text, path)
        return text is None or text != _or_none(self.head.text, path)

    @cached_property
    def edited(self) -> list[str]:
        """The files that are on both sides, and differ."""
        paths = self.head.paths
        pairs = zip(paths, self.base.digests(paths), self.head.digests(paths), strict=True)
        return [path for path, then, now in pairs if then and then != now and self.changed(path)]

    @property
    def differing(self) -> list[str]:
        """Those that were edited, added or deleted."""
        return [*self.edited, *sorted({*self.base.paths} ^ {*self.head.paths})]

    def rewrites(self) -> Iterator[tuple[str, str, str]]:
        """Each run of lines that the change replaced: its file, and its text before and after."""
        for path in self.edited:
            old, new = self._lines(self.base, path), self._lines(self.head, path)
            for tag, old_start, old_end, new_start, new_end in self._edits(path):
                if tag == "replace":
                    yield path, "\n".join(old[old_start:old_end]), "\n".join(new[new_start:new_end])

    def now(self, at: Place) -> str:
        return self._line(self.head, at)

    def then(self, at: Place) -> str:
        return self._line(self.base, at)

    def derived(self, sql: str) -> str:
        """SQL that was worked out from the source, such as a metric's formula, as it may be shown."""
        return self._workspace.citing.derived(sql)

    def _line(self, tree: Tree, at: Place) -> str:
        """As it may be shown. `Graph.source_line` has it as it is written."""
        return "" if at.foreign else self._workspace.citing.at_home(tree, at)

    def _compare(self, path: str) -> list[tuple[str, int, int, int, int]]:
        old, new = ([line.strip() for line in self._lines(tree, path)] for tree in (self.base, self.head))
        return list(SequenceMatcher(None, old, new, autojunk=len(old) > 2000).get_opcodes())

    def follow(self, at: Place) -> tuple[Place, bool]:
        """Where a line of the base is in the head, and whether any line stands in its place."""
        for tag, old_start, old_end, new_start, new_end in (
            self._edits(at.path) if at.path in self.head and self.changed(at) else ()
        ):
            if old_start < at.line <= old_end:
                line = min(new_start + at.line - old_start, max(new_end, new_start + 1))
                return at.on(min(line, len(self._lines(self.head, at.path)))), tag != "delete"
        return at, at.foreign or at.path in self.head

    def is_new(self, at: Place) -> bool:
        """Whether a line of the head is one that the change wrote."""
        edits = self._edits(at.path) if self.changed(at) else ()
        return any(tag != "equal" and start < at.line <= end for tag, _, _, start, end in edits)

    def edits_between(self, at: Place, first: int, last: int) -> bool:
        """Whether the change wrote or deleted anything among these lines of a file that it changed."""
        edits = [(start, end) for tag, _, _, start, end in self._edits(at.path) if tag != "equal"]
        return not edits or any(start < last and end >= first for start, end in edits)

    def replaced_by(self, at: Place) -> str:
        """The line of the base that a new line of the head took the place of."""
        for tag, old_start, old_end, new_start, new_end in self._edits(at.path) if self.changed(at) else ():
            if tag == "replace" and new_start < at.line <= new_end:
                return self.then(at.on(min(old_start + at.line - new_start, old_end)))
        return ""

    def first_edit(self, at: Place) -> Place:
        """The first changed line from `at` on, or `at` itself."""
        edits = self._edits(at.path) if self.changed(at) else ()
        line = next((start + 1 for tag, _, _, start, end in edits if tag != "equal" and end >= at.line - 1), at.line)
        return at.on(min(max(line, at.line), len(self._lines(self.head, at.path)) or 1))

    def edit_about(self, at: Place, word: str) -> Place:
        """The first edit of a file that spells `word`, before or after. Failing that, `at` itself."""
        old, new = self._lines(self.base, at.path), self._lines(self.head, at.path)
        spelt = re.compile(rf"\b{re.escape(word)}\b", re.IGNORECASE).search
        for tag, old_start, old_end, new_start, new_end in self._edits(at.path):
            if tag != "equal" and any(map(spelt, old[old_start:old_end] + new[new_start:new_end])):
                line = next((index for index in range(new_start, new_end) if spelt(new[index])), new_start)
                return at.on(min(line + 1, len(new)))
        return at
