"""The mentions on each line that breaks, and which of them are the field. The gate only says which lines."""

from collections.abc import Collection, Iterator
from functools import cache

from msgspec.structs import replace

from downwind.fix.readers.code import Use
from downwind.gate.accounting import Account
from downwind.model.place import Place
from downwind.model.walk import walk
from downwind.names import by_words
from downwind.names.evidence import Evidence
from downwind.names.mentions import Mention
from downwind.names.resolve import Hit
from downwind.names.search import File, Search
from downwind.names.verdicts import verdicts
from downwind.sources.code import form
from downwind.sources.code.languages import front_end_for
from downwind.sources.side import Side

_IDLE = ("parameter", "word")
_LOOSE = ("key", "keyword", "entry", "string")


class Uses:
    def __init__(self, account: Account, sides: Collection[Side], broken: Collection[Place]) -> None:
        self._sides = {side.repo: side for side in sides}
        self.search = cache(lambda repo: Search(self._sides[repo], ()))
        self.evidence = account.evidence
        #: Every mention, by its line.
        self.mentions: dict[Place, list[Mention]] = {}
        self._uses: dict[Place, list[Use]] = {}
        found = {one.at for one in account.broken}
        for known in account.evidence:
            for file, mention in known.hits:
                self.mentions.setdefault(file.at.on(mention.line), []).append(mention)
            lines: dict[Place, list[Hit]] = {}
            for hit in (hit for hit in known.hits if hit[0].at.on(hit[1].line) in broken):
                lines.setdefault(hit[0].at.on(hit[1].line), []).append(hit)
            known.resolver.settle([hit for hits in lines.values() if hits[1:] for hit in hits])
            for at, hits in lines.items():
                sure = _sure(known, hits, is_linked=at not in found)
                self._uses[at] = [Use(mention, mention in sure) for _, mention in hits]

    def on(self, at: Place) -> list[Use]:
        return self._uses.get(at, [])

    def only(self, at: Place, mention: Mention) -> list[Use]:
        """The uses on a line where this one is known to be the field, though the gate does not count it."""
        return [Use(one, one == mention) for one in self.mentions[at]]

    def beside(self, at: Place, first: int, last: int) -> Iterator[tuple[Place, Mention]]:
        """Those on some lines of a file."""
        lines = (one for one in self.mentions if one.on(1) == at.on(1) and first <= one.line <= last)
        return ((line, mention) for line in lines for mention in self.mentions[line])

    def nodes(self, at: Place) -> Iterator[object]:
        """Of a file of code."""
        front = front_end_for(at.path)
        return walk(self.search(at.repo).form_of(at.path, front).body if front else ())

    def function(self, at: Place) -> tuple[int, int] | None:
        """The first and last line of the outermost one around a line."""
        spans = ((one.line, one.last_line) for one in self.nodes(at) if isinstance(one, form.Function))
        return min((span for span in spans if span[0] <= at.line <= span[1]), default=None)


def _sure(known: Evidence, hits: list[Hit], *, is_linked: bool) -> list[Mention]:
    """Of the mentions on one broken line. One in doubt waits, and is sure if the line breaks without the rest."""
    idle = (*_IDLE, "entry") if known.sought.kind == "key" else _IDLE
    if any(mention.role == "attribute" for _, mention in hits):  # as in `{"name": row.name}`, which no call is given
        hits = [hit for hit in hits if hit[1].role != "entry" or hit[1].receiver] if is_linked else hits
    able = hits if len(hits) == 1 else [hit for hit in hits if hit[1].role not in idle]
    if len(able) == 1 and (is_linked or len(hits) == 1):
        return [able[0][1]]
    found = []
    for (file, mention), verdict in zip(hits, verdicts(known, hits), strict=True):
        # A row of a table that the code has no model of is taken to have any name.
        holders = (replace(one, has=one.has and bool(one.classes)) for one in known.resolver.holders(file, mention))
        is_seen = any(known.is_ours(file, mention, one) for one in holders)
        if verdict.kind == "this" or (is_linked and (mention.role == "sql" or (is_seen and (file, mention) in able))):
            found.append(mention)
    # The evaluator tells attributes apart by their receivers. What it sees of any other use, it lays to the whole line.
    exact = [one for one in found if one.role not in _LOOSE]
    loose = [one for one in found if one.role in _LOOSE]
    calls = [one for one in loose if one.role != "key" and known.is_about([*one.around[1:], one.receiver])] or loose
    outer = [one for one in calls if _depth(one) == min(map(_depth, calls))]
    is_one_call = len(set(map(_root, calls))) == 1 and all(one.role in _IDLE for one in exact)
    return exact + [one for one in loose if (is_one_call and one in outer) or _is_telling(known, hits[0][0], one)]


def _depth(mention: Mention) -> int:
    """0 for what is handed to a call itself. What lies inside an argument may be mere data, the deeper the likelier."""
    return 0 if mention.role == "keyword" or mention.around[-1:] == (mention.receiver,) else len(mention.around)


def _root(mention: Mention) -> str:
    """What the chain of calls around it begins with."""
    calls = [one for one in mention.around if "." in one and mention.role != "key"]
    return [*calls, mention.receiver][0].partition(".")[0]


def _is_telling(known: Evidence, file: File, mention: Mention) -> bool:
    """Whether its own words tie it to the model."""
    if known.sought.kind == "key":
        return False
    models, steps = {one.rpartition(":")[2] for one in known.sought.holders}, mention.receiver.split(".")
    if mention.role != "key" and not _depth(mention) and not models.isdisjoint((steps[0], steps[-1])):
        return True
    return by_words.unresolved(known, file, mention, set()).kind == "this"
