"""Accounts for every remaining use of what a change removes, wherever following the code forwards lost track of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from msgspec.structs import replace

from downwind.gate.change import Change, derived
from downwind.gate.losses import Loss, losses
from downwind.gate.rule import Broken
from downwind.model.place import BlindSpot, Place
from downwind.names.evidence import Evidence
from downwind.names.mentions import TOKEN, Mention
from downwind.names.resolve import Hit, Resolver
from downwind.names.search import File, Search
from downwind.names.sought import Sought, spelling_in
from downwind.names.verdicts import verdicts
from downwind.sources.code.words import bare, unwrapped
from downwind.sources.side import Side

_COPIES = ("from_attributes", "orm_mode", "copyProperties", "ModelMapper", "org.mapstruct")
_USE = re.compile(r"(\w+)[?!]?\.(\w+)")


@dataclass(slots=True)
class Account:
    loss: Loss
    broken: set[Broken] = field(default_factory=set)
    #: The lines that may read it, the likeliest first.
    doubtful: list[Broken] = field(default_factory=list)
    #: Every mention in each repository, from which `fix` tells the words of a line apart.
    evidence: list[Evidence] = field(default_factory=list)
    blind_spots: list[BlindSpot] = field(default_factory=list)


class Accountant:
    def __init__(self, change: Change) -> None:
        self.change = change
        self._tools = cache(self._tools_for)
        self._claimed: dict[tuple[str, str], set[Place]] = {}

    def account(self, loss: Loss) -> Account:
        account, odds = Account(loss), dict[Place, tuple[int, Broken]]()
        for index in range(len(self.change.sides)):
            search, resolver = self._tools(index)
            sought = loss.sought
            hits: list[Hit] = [(file, mention) for file in search.files(sought) for mention in file.mentions]
            account.blind_spots += search.blind_spots
            search.blind_spots.clear()
            if not hits:
                continue
            rivals, namesakes = loss.rivals()
            sought = replace(sought, rivals=rivals, namesakes=namesakes)
            copies = partial(self._copies_by_name, index)
            known = Evidence(sought, hits, resolver, partial(self._is_moved, sought), self._rewritten(sought), copies)
            account.evidence.append(known)
            # Where a table is kept for several engines, each line is laid to the first.
            settled = loss.known | self._claimed.setdefault((sought.table, sought.name), set())
            left = [hit for hit in hits if hit[0].at.on(hit[1].line) not in settled]
            for (file, mention), verdict in zip(left, verdicts(known, left), strict=True):
                at = file.at.on(mention.line)
                if verdict.kind == "other":
                    continue
                is_silent = file.kind == "template" or mention.remote
                line = Broken(at, _job(search.side, file), "null" if is_silent else "fails", verdict.evidence)
                if verdict.kind == "this":
                    account.broken.add(line)
                else:
                    odds[at] = max(odds.get(at, (-1, line)), (verdict.odds, line))
        sure = {one.at for one in account.broken}
        ranked = sorted(odds.values(), key=lambda pair: (-pair[0], pair[1]))
        account.doubtful = [line for _, line in ranked if line.at not in sure]
        self._claimed.setdefault((loss.sought.table, loss.sought.name), set()).update(sure, odds, loss.known)
        return account

    def _tools_for(self, index: int) -> tuple[Search, Resolver]:
        side = self.change.sides[index]
        unread = (spot.at.path for spot in self.change.after.blind_spots if spot.at.repo == side.repo)
        return Search(side, (path for path in unread if path.endswith(".sql"))), Resolver(side)

    def _is_moved(self, sought: Sought, file: File, mention: Mention) -> bool:
        """Whether the line has the new name too, as a shim or a fallback does."""
        line = self.change.after.source_line(file.at.on(mention.line))
        new = frozenset(map(bare, sought.successors))
        return any(stem in bare(line) for stem in new) and any(spelling_in(one, new) for one in TOKEN.findall(line))

    def _copies_by_name(self, index: int) -> bool:
        return bool(self._tools(index)[0].naming(_COPIES))

    def _rewritten(self, sought: Sought) -> dict[str, list[str]]:
        new, found = set(map(bare, sought.successors)), dict[str, list[str]]()
        for path, receiver, then, now in self._rewrites:
            if spelling_in(then, sought.stems) and not {bare(now), bare(unwrapped(now))}.isdisjoint(new):
                found.setdefault(receiver.lower(), []).append(path)
        return found

    @cached_property
    def _rewrites(self) -> list[tuple[str, str, str, str]]:
        """Each use that the change gave another name after the same receiver: file, receiver, old and new name."""
        found = []
        for path, old, new in self.change.sources.rewrites():
            then, now = set(_USE.findall(old)), set(_USE.findall(new))
            added: dict[str, list[str]] = {}
            for receiver, name in now - then:
                added.setdefault(receiver, []).append(name)
            found += [(path, receiver, name, one) for receiver, name in then - now for one in added.get(receiver, ())]
        return found


def _job(side: Side, file: File) -> str:
    """The id that the file's code has, or would have, in the graph."""
    name = file.at.path.removeprefix(side.layout.service(file.at.path) + "/")
    return f"{file.system}:{name.rpartition('.')[0] if '/' in name else name}"


@derived
def _accounts(change: Change) -> list[Account]:
    accountant = Accountant(change)
    return [accountant.account(loss) for loss in losses(change)]


def accounts(change: Change, *kinds: str) -> Iterator[Account]:
    return (one for one in _accounts(change) if one.loss.sought.kind in kinds)
