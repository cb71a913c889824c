"""Asks the evaluator what each mention is asked of, with no more work than it takes to tell."""

from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import astuple

from downwind.graph.code.units import Work
from downwind.model import facts
from downwind.model import query as q
from downwind.model.walk import walk
from downwind.names.mentions import Mention
from downwind.names.search import File
from downwind.readers.code.effects import Sql
from downwind.readers.code.probes import Probe
from downwind.readers.code.watch import Holder
from downwind.workspace.code_rounds import Rounds
from downwind.workspace.side import Side

Hit = tuple[File, Mention]
UNDECIDED = ("unknown", "given")
_ASKED = ("attribute", "key", "keyword", "entry", "string", "word")


class Resolver:
    def __init__(self, side: Side) -> None:
        self.side = side
        self._seen: dict[tuple[str, int, str, str], set[Holder]] = {}
        self._work = cache(self._work_in)

    def holders(self, file: File, mention: Mention) -> set[Holder]:
        """What a closer look decides stands in for what a quicker one left open."""
        receiver = mention.receiver if mention.role == "attribute" else ""
        seen = self._seen.get((file.at.path, mention.line, mention.word, receiver), set())
        return {one for one in seen if one.kind not in UNDECIDED} or seen

    def settle(self, hits: list[Hit]) -> None:
        """First with the calls that are seen to fetch rows, then with all calls, and then from each caller."""
        hits = [hit for hit in hits if hit[1].role in _ASKED and not hit[1].remote]
        for rounds in self.side.code:
            self._run(rounds, self._around(rounds, hits, deep=False))
            self._run(rounds, self._around(rounds, self._open(hits), deep=True))
            self._run(rounds, self._callers(rounds, self._open(hits)))

    def _open(self, hits: list[Hit]) -> list[Hit]:
        return [hit for hit in hits if all(one.kind in UNDECIDED for one in self.holders(*hit))]

    def _run(self, rounds: Rounds, probes: Iterable[Probe]) -> None:
        for one in rounds.probe(list(probes)):
            self._seen.setdefault((one.at.path, one.at.line, one.name, one.receiver), set()).add(one.holder)

    def _around(self, rounds: Rounds, hits: list[Hit], *, deep: bool) -> Iterator[Probe]:
        """A template is evaluated by the functions that render it."""
        wanted: dict[str, tuple[set[str], set[int]]] = {}
        for file, mention in hits:
            path = file.at.path
            for home, line in [(path, mention.line)] if path in rounds.outlines else rounds.consulters.get(path, ()):
                names, lines = wanted.setdefault(home, (set(), set()))
                names.add(mention.word)
                lines.add(line)
        for path, (names, lines) in wanted.items():
            yield Probe(path, tuple(sorted(names)), tuple(sorted(lines)), (), deep)

    def _callers(self, rounds: Rounds, hits: list[Hit]) -> Iterator[Probe]:
        wanted: dict[str, tuple[set[str], set[str]]] = {}
        for file, mention in hits:
            is_passed = any(one.kind == "given" for one in self.holders(file, mention))
            is_returned = mention.role in ("entry", "string")
            if file.at.path in rounds.outlines and mention.function and (is_passed or is_returned):
                for path in rounds.callers(file.at.path, mention.function.partition(":")[2]):
                    names, callees = wanted.setdefault(path, (set(), set()))
                    names.add(mention.word)
                    callees.add(f"{file.at.path}:{mention.function}")
        for path, (names, callees) in wanted.items():
            yield Probe(path, tuple(sorted(names)), (), tuple(sorted(callees)), True)

    def is_linked(self, file: File, mention: Mention, table: str = "") -> bool:
        """Whether the linker was given this very use. One that was only noted as a stray of `table` is still open."""
        word = mention.word.lower()
        for work in self._work(file.at.path):
            reads = (
                one for one in work.reads if not one.doubt or (table and one.origin.store.name[-1].lower() != table)
            )
            for origin in (one.origin for one in reads):
                if (origin.at.path, origin.at.line) == (file.at.path, mention.line) and mention.word in origin.path:
                    return True
            spelt = word if mention.role == "sql" else ""
            if mention.role in ("sql", "string") and any(_spells(sql, file, mention.line, spelt) for sql in work.sql):
                return True
        return False

    def _work_in(self, path: str) -> list[Work]:
        """That of the file, and of those that run its SQL."""
        found = (
            one
            for rounds in self.side.code
            for home, one in rounds.found.items()
            if home == path or any(at.path == path for at in one.ran) or any(other == path for other, _ in one.consults)
        )
        return [self.side.memo.load(one.work, Work) for one in found if one.work]


def _spells(sql: Sql, file: File, line: int, word: str) -> bool:
    """Whether a statement that was read in full has a word on a line. With no word, whether it takes in the line."""
    if sql.at.path != file.at.path:
        return False
    nodes = list(walk(sql.statements))
    if any(isinstance(one, facts.Unread) or (isinstance(one, q.Table) and q.HOLE in one.parts[-1]) for one in nodes):
        return False
    lines = [sql.at.line, *(one.line for one in nodes if getattr(one, "line", 0))]  # type: ignore[attr-defined]
    if any(isinstance(one, q.Name) and one.line == line and word in map(str.lower, one.parts) for one in nodes):
        return True
    nodes = [one for one in nodes if not isinstance(one, q.Name)]
    parts = (part for node in nodes for value in astuple(node) for part in (value if type(value) is tuple else [value]))
    spelt = any(isinstance(part, str) and part.lower() == word for part in parts)
    # Constraints and defaults leave nothing behind once they are read.
    defines = any(not isinstance(one, facts.Run) for one in sql.statements)
    return (spelt or defines or not word) and min(lines) <= line <= max(lines) + (_DDL_LINES if defines else bool(word))


_DDL_LINES = 30
