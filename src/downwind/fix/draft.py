"""Edits that are gathered round after round, and the repository as it would be with them."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from msgspec.structs import replace

from downwind.estate.workspace import Workspace
from downwind.fix.edits import Edit, Left, Splice, Unsure
from downwind.fix.patch import edited_bytes, tree_of
from downwind.model.errors import our_fault
from downwind.model.place import Place, Span
from downwind.model.text import Lines
from downwind.repo.overlay import Overlay
from downwind.repo.tree import Tree, Unavailable

#: One use of a name may hide another on its line. A line that is broken after this many edits is left as it was.
_MOST_TRIES = 3


class Draft:
    """A file is known by any place in it. Offsets count in its text as it is after the edits so far."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        #: The files that are merged already. None where all are.
        self.base: Tree | None = None
        #: Placed in the texts as they were at first.
        self._splices: dict[Place, list[Splice]] = {}
        self._originals: dict[Place, str] = {}
        #: The files and the lines whose edits turned out wrong, each with why. A whole file is its line 0.
        self.refused: dict[Place, str] = {}
        #: Why each line that was looked at is left, and how often one was edited. All are as they stood at first.
        self.reasons: dict[Place, str] = {}
        self.tries: Counter[Place] = Counter()
        #: The files whose edits can still be taken back.
        self.by_rounds: set[Place] = set()
        #: What no check would name.
        self.left: set[Left] = set()
        self.notes: dict[str, None] = {}
        #: A check fails until the other repositories have taken their patches.
        self.waits_for_others = True

    def copy(self) -> "Draft":
        """What is refused in one copy is refused in all."""
        other = copy.copy(self)
        other._splices, other.left, other.notes = dict(self._splices), set(self.left), dict(self.notes)
        other.reasons, other.tries, other.by_rounds = {}, Counter(), set()
        return other

    def tree(self, at: Place) -> Tree:
        """Of the repository that a place is in, without the edits."""
        if (tree := tree_of(self.workspace, at)) is None:
            raise Unsure("it is known only from published facts or from what ran")
        return tree

    def _original(self, at: Place) -> str:
        file = at.on(1)
        if file not in self._originals:
            tree = self.tree(at)
            if (tree.root / at.path).is_symlink():
                raise Unsure("it is a symbolic link")
            try:
                self._originals[file] = tree.text(at.path) if at.path in tree else ""
            except Unavailable as error:
                raise Unsure(str(error)) from None
        return self._originals[file]

    def text(self, at: Place) -> str:
        return spliced(self._original(at), self._splices.get(at.on(1), ()))

    def splice(self, at: Place, splices: Iterable[Splice]) -> None:
        """Of two that overlap, the first is made."""
        made, text, kept = self._splices.get(at.on(1), []), self.text(at), list[Splice]()
        for one in dict.fromkeys(splices):
            if text[one.start : one.end] != one.new and all(one.end <= k.start or k.end <= one.start for k in kept):
                kept.append(one)
        for one in sorted(kept, reverse=True):
            made = _composed(made, one, text)
            text = spliced(text, [one])
        if made:
            self._splices[at.on(1)] = made

    def rewrite(self, at: Place, text: str) -> None:
        """Gives a file, which may be new, this text."""
        then, now = self.text(at).splitlines(keepends=True), text.splitlines(keepends=True)
        starts = [0, *accumulate(map(len, then))]
        runs = SequenceMatcher(None, then, now, autojunk=False).get_opcodes()
        self.splice(at, [Splice(starts[a], starts[b], "".join(now[c:d])) for tag, a, b, c, d in runs if tag != "equal"])

    def is_edited(self, at: Place) -> bool:
        return at.on(1) in self._splices

    def is_new(self, at: Place) -> bool:
        return self.is_edited(at) and not self._original(at)

    def origin(self, at: Place) -> Place:
        """Where a line stood before the edits. One that they add is laid to the place where it is added."""
        line, splices = at.line, self._splices.get(at.on(1), [])
        lines = Lines(self._original(at) if splices else "")
        for one in splices:
            first, last, added = lines.at(one.start), lines.at(one.end), one.new.count("\n")
            if line < first + added:
                return at.on(min(line, first))
            line -= added - (last - first)
        return at.on(line)

    def edits(self) -> tuple[Edit, ...]:
        found = []
        for file, splices in sorted(self._splices.items()):
            text, owners = self._original(file), self.workspace.owners_at(file)
            found += placed(file, text, splices, owners)
        return tuple(found)

    def applied(self) -> Workspace:
        """The workspace as it would be."""
        files: dict[str, dict[str, bytes]] = {}
        for file, edits in groupby(self.edits(), lambda edit: edit.at.on(1)):
            files.setdefault(file.repo, {})[file.path] = edited_bytes(self.workspace, list(edits))[1]
        own = files.pop(self.workspace.repo, None)
        others = [
            replace(one, tree=Overlay(one.tree, files[one.name])) if one.tree and one.name in files else one
            for one in self.workspace.others
        ]
        return self.workspace.with_trees(Overlay(self.workspace.head, own) if own else self.workspace.head, others)


class Round:
    """The edits that one look at the repository calls for. They are made together, since each moves the others."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._splices: dict[Place, list[Splice]] = {}

    @property
    def has_any(self) -> bool:
        return bool(self._splices)

    def is_open(self, at: Place) -> bool:
        """Whether a line is worth another try."""
        first = self.draft.origin(at)
        return first not in self.draft.refused and self.draft.tries[first] < _MOST_TRIES

    def add(self, file: Place, splices: Iterable[Splice], mends: Iterable[Place] = ()) -> bool:
        """Whether there were any. `mends` are the broken lines that they are for."""
        if found := list(splices):
            if why := self.draft.refused.get(file.on(0)):
                raise Unsure(why)
            self._splices.setdefault(file.on(1), []).extend(found)
            self.draft.tries.update(set(map(self.draft.origin, mends)))
        return bool(found)

    @contextmanager
    def leaving(self, *lines: Place) -> Iterator[None]:
        """Where no edit is sure, these lines are left with the reason."""
        try:
            yield
        except (Unsure, RecursionError) as error:
            why = str(error) if isinstance(error, Unsure) else our_fault(error)
            self.draft.reasons |= dict.fromkeys(map(self.draft.origin, lines), why)

    def finish(self) -> bool:
        """Whether anything was edited."""
        before = self.draft.edits()
        for file, splices in self._splices.items():
            self.draft.splice(file, splices)
            self.draft.by_rounds.add(file)
        return self.draft.edits() != before


def placed(file: Place, text: str, splices: Iterable[Splice], owners: tuple[str, ...] = ()) -> list[Edit]:
    lines, found = Lines(text), []
    for start, end, new in splices:
        first, last = lines.at(start), lines.at(end)
        columns = start - lines.start(first) + 1, last, end - lines.start(last) + 1
        found.append(Edit(Span(file.repo, file.path, first, file.foreign, *columns), text[start:end], new, owners))
    return found


def spliced(text: str, splices: Iterable[Splice]) -> str:
    parts, position = [], 0
    for start, end, new in sorted(splices):
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]


def _composed(made: list[Splice], later: Splice, text: str) -> list[Splice]:
    """`later` is placed in `text`, which is what those that were `made` have left. Any that it touches join it."""
    before, after, shift_before, shift, (start, end, _) = [], [], 0, 0, later
    for one in made:
        first, last = one.start + shift, one.start + shift + len(one.new)
        if first > later.end:
            after.append(one)
            continue
        shift += len(one.new) - (one.end - one.start)
        if last < later.start:
            before.append(one)
            shift_before = shift
        else:
            start, end = min(start, first), max(end, last)
    new = text[start : later.start] + later.new + text[later.end : end]
    return [*before, Splice(start - shift_before, end - shift, new), *after]
