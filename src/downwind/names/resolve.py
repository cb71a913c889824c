"""Asks the evaluator what each mention is asked of, with no more work than it takes to tell."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from msgspec.structs import astuple

from downwind.model import facts
from downwind.model import query as q
from downwind.model.walk import walk
from downwind.names.mentions import Mention
from downwind.names.search import File
from downwind.sources.code.effects import Read, Sql
from downwind.sources.code.evaluation.probes import Probe
from downwind.sources.code.evaluation.watch import Holder
from downwind.sources.code.linking.found import Work
from downwind.sources.code.rounds import Rounds
from downwind.sources.side import Side

Hit = tuple[File, Mention]
UNDECIDED = ("unknown", "given")
_ASKED = ("attribute", "key", "keyword", "entry", "string", "word")
#: A name such as `id` has hits everywhere. So many functions are evaluated for one name, and so many for one template.
_MOST_SKIMMED, _MOST_FOLLOWED, _MOST_RENDERERS = 60, 24, 4
#: How far a table's definition may run on past its last column.
_DDL_LINES = 30


class Resolver:
    def __init__(self, side: Side) -> None:
        self.side = side
        self._seen: dict[tuple[str, int, str, str], set[Holder]] = {}
        self._work, self._reads = cache(self._work_in), cache(self._reads_in)
        self._load = cache(lambda key: side.memo.load(key, Work))

    def holders(self, file: File, mention: Mention) -> set[Holder]:
        """What a closer look decides stands in for what a quicker one left open."""
        seen = self._seen.get(_key(file, mention), set())
        return {one for one in seen if one.kind not in UNDECIDED} or seen

    def settle(self, hits: list[Hit]) -> None:
        """First with the calls that are seen to fetch rows, then with all calls, and then from each caller."""
        hits = [hit for hit in hits if hit[1].role in _ASKED and not hit[1].remote]
        lines = Counter((file.at.path, mention.line) for file, mention in hits)
        for file, mention in hits:
            if lines[file.at.path, mention.line] == 1 and (holders := self._read_as(file, mention)):
                self._seen[_key(file, mention)] = holders
        for rounds in self.side.kept(Rounds):
            self._run(rounds, self._around(rounds, self._worth(hits, _MOST_SKIMMED), deep=False))
            self._run(rounds, self._around(rounds, self._worth(hits, _MOST_FOLLOWED), deep=True))
            self._run(rounds, self._callers(rounds, self._worth(hits, _MOST_FOLLOWED // 2)))

    def _read_as(self, file: File, mention: Mention) -> set[Holder]:
        """What was seen when the code was followed forwards, if that was a row that may well have the name."""
        reads = self._reads(file.at.path).get((mention.line, mention.word), [])
        is_sure = all(not one.doubt and one.origin.store.kind == "table" for one in reads)
        is_known = is_sure or all(one.origin.store.reflected for one in reads)
        return {Holder("row", one.origin.store.name[-1:], (), is_sure) for one in reads} if is_known else set()

    def _reads_in(self, path: str) -> dict[tuple[int, str], list[Read]]:
        found: dict[tuple[int, str], list[Read]] = {}
        for read in (one for work in self._work(path) for one in work.reads if one.origin.at.path == path):
            for word in read.origin.path:
                found.setdefault((read.origin.at.line, word), []).append(read)
        return found

    def _worth(self, hits: list[Hit], most: int) -> list[Hit]:
        """The open hits of the likeliest functions. The others are judged by their words, and listed if in doubt."""
        left = [hit for hit in hits if all(one.kind in UNDECIDED for one in self.holders(*hit))]
        left.sort(key=lambda hit: (not hit[0].is_about, hit[1].role != "attribute"))
        chosen = set(list(dict.fromkeys((file.at.path, mention.function) for file, mention in left))[:most])
        return [(file, mention) for file, mention in left if (file.at.path, mention.function) in chosen]

    def _run(self, rounds: Rounds, probes: Iterable[Probe]) -> None:
        for one in rounds.probe(list(probes)):
            self._seen.setdefault((one.at.path, one.at.line, one.name, one.receiver), set()).add(one.holder)

    def _around(self, rounds: Rounds, hits: list[Hit], *, deep: bool) -> Iterator[Probe]:
        """A template is evaluated by the functions that render it."""
        wanted: dict[str, tuple[set[str], set[int], set[str]]] = {}
        for file, mention in hits:
            path = file.at.path
            homes = [(path, mention.line)] if path in rounds.paths else rounds.consulters.get(path, [])
            for home, line in homes[:_MOST_RENDERERS]:
                names, lines, paths = wanted.setdefault(home, (set(), set(), set()))
                names.add(mention.word)
                lines.add(line)
                paths.add(path)
        for path, (names, lines, paths) in wanted.items():
            yield Probe(path, tuple(sorted(names)), tuple(sorted(lines)), (), deep, tuple(sorted(paths)))

    def _callers(self, rounds: Rounds, hits: list[Hit]) -> Iterator[Probe]:
        wanted: dict[str, tuple[set[str], set[str]]] = {}
        for file, mention in hits:
            is_passed = any(one.kind == "given" for one in self.holders(file, mention))
            is_returned = mention.role in ("entry", "string")
            if file.at.path in rounds.paths and mention.function and (is_passed or is_returned):
                for path in rounds.callers(file.at.path, mention.function.partition(":")[2]):
                    names, callees = wanted.setdefault(path, (set(), set()))
                    names.add(mention.word)
                    callees.add(f"{file.at.path}:{mention.function}")
        for path, (names, callees) in wanted.items():
            yield Probe(path, tuple(sorted(names)), (), tuple(sorted(callees)), True)

    def is_linked(self, file: File, mention: Mention, table: str = "", rivals: frozenset[str] = frozenset()) -> bool:
        """Whether the linker was given this very use. One that was only noted as a stray of `table` is still open.

        So is one that was laid to a table which declares no columns, unless that is among the `rivals` with the name.
        """
        word = mention.word.lower()
        reads = self._reads(file.at.path).get((mention.line, mention.word), [])
        strays = {
            one.origin.store.name[-1].lower()
            for one in reads
            if table and (not one.origin.store.reflected or one.origin.store.name[-1] in rivals)
        }
        if strays - {table} or any(not one.doubt for one in reads):
            return True
        statements = (sql for work in self._work(file.at.path) for sql in work.sql if mention.role in ("sql", "string"))
        return any(_spells(sql, file, mention.line, word if mention.role == "sql" else "") for sql in statements)

    def _work_in(self, path: str) -> list[Work]:
        return [self._load(key) for key in self._workers.get(path, ())]

    @cached_property
    def _workers(self) -> dict[str, dict[str, None]]:
        """For each file, the keys of its own work and of that of the files that run its SQL or render it."""
        found: dict[str, dict[str, None]] = {}
        for home, one in (pair for rounds in self.side.kept(Rounds) for pair in rounds.found.items() if pair[1].work):
            for path in (home, *(at.path for at in one.ran), *(other for other, _ in one.consults)):
                found.setdefault(path, {})[one.work] = None
        return found


def _key(file: File, mention: Mention) -> tuple[str, int, str, str]:
    return file.at.path, mention.line, mention.word, mention.receiver if mention.role == "attribute" else ""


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
