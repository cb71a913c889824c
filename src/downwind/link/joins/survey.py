"""What a first linking shows of each table: who defines it, who reads it, and which columns they name."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from msgspec import Struct

from downwind.link.catalog import DOCUMENTED, MODELLED, SCRIPTED, WRITTEN, Claim, is_stand_in
from downwind.link.graph import Graph
from downwind.link.joined import Join, ReadTable
from downwind.link.plan import Plan
from downwind.link.results import MISSING, Summary
from downwind.model.assets import Asset, Ref, walk_fields, within
from downwind.model.memo import Question, digest

_OF_THE_ENGINE = re.compile(
    r"[:.](?:information_schema|pg_catalog|performance_schema|sys|system|mysql|account_usage)\."
    r"|[:.](?:sqlite_\w+|dual|pg_(?:stat\w*|class|tables|type|index\w*|namespace|attribute|roles|locks|constraint))$"
)
# What loaders and vendors add to a table.
_ADDED = re.compile(
    r"_|context_|(?:airbyte|fivetran|dlt|dms|etl|sdc|cdc)_"
    r"|(?:(?:load|sync|ingest|extract|receiv)ed_at|sent_at|uuid_ts|original_timestamp|anonymous_id|event_text|op)$"
)
_COMMONPLACE = frozenset(
    "id uuid key name title email description status state type kind value code url data metadata createdat updatedat "
    "deletedat created updated modified createdon updatedon date timestamp active isactive firstname lastname".split()
)
_DEEPEST = 4


def bare(name: str) -> str:
    """Loaders turn `weightGrams` into `weightgrams` or `weight_grams`."""
    return name.lower().replace("_", "")


class Fit(Struct, frozen=True):
    """How the columns that are read from one table line up with those that another has."""

    matched: int
    unmatched: int
    #: The matches that not every table would have.
    telling: int

    @property
    def share(self) -> float:
        return self.matched / (self.matched + self.unmatched) if self.unmatched else 1.0


class _Use(NamedTuple):
    source: Ref
    named: bool
    sure: bool
    #: Where the value is copied to, less the keys that are hidden.
    onward: Ref | None
    hidden: tuple[str, ...]


class WatchedGraph(Graph):
    """Notes the assets that it is asked about."""

    looked_at: set[str]

    def asset(self, asset_id: str) -> Asset | None:
        self.looked_at.add(asset_id)
        return super().asset(asset_id)

    def touching(self, asset_id: str) -> list[Summary]:
        self.looked_at.add(asset_id)
        return super().touching(asset_id)


class Survey:
    """Ids come from summaries and claims. A unit is opened only for a table whose name has a likeness."""

    def __init__(self, plan: Plan, graph: WatchedGraph, observed: range) -> None:
        self.graph, graph.looked_at = graph, set()
        claims, summaries = plan.catalog.claims(), graph.summaries
        #: The best claim to each asset that something defines.
        self.made: dict[str, Claim] = {}
        #: Those that are only declared, such as dbt's sources.
        self.documented = {claim.id: claim for claim in claims if claim.rank == DOCUMENTED}
        self.written = {claim.id for claim in claims if claim.rank == WRITTEN}
        for claim in sorted(claims, key=_truth):
            shape = summaries[claim.unit].shapes.get(claim.id, MISSING) if claim.unit >= 0 else MISSING
            if claim.rank != DOCUMENTED and shape != MISSING:
                self.made.setdefault(claim.id, claim)
        shaped = {asset_id for summary in summaries for asset_id in summary.shapes}
        #: The units that read or write each asset, each with its system and its file.
        self.users: dict[str, list[tuple[str, str, Summary]]] = {}
        for index, (unit, summary) in enumerate(zip(plan.units, summaries, strict=True)):
            for asset_id in summary.touches if index not in observed else ():
                # Published facts describe the tables that they only read.
                if asset_id not in summary.shapes or (not unit.asker.path and asset_id in self.documented):
                    self.users.setdefault(asset_id, []).append((unit.asker.system, unit.asker.path, summary))
        self.undefined = sorted(
            asset_id
            for asset_id in self.users
            if asset_id not in self.made
            and (asset_id in self.documented or asset_id not in shaped)
            and not _OF_THE_ENGINE.search(asset_id)
        )
        self._used: dict[str, dict[str, list[_Use]]] = {}
        self._known_columns, self._state = cache(self._columns), cache(self._state_of)

    def decided(self, decide: Callable[[], Join], *inputs: object) -> Join:
        """A decision is kept for as long as the units around each asset that it looked at stay the same."""
        key, memo = digest("join", inputs), self.graph.memo
        if (join := memo.recall(key, Join, self._state)) is None:
            self.graph.looked_at = set()
            join = decide()
            memo.remember(key, join, [((one,), self._state((one,))) for one in sorted(self.graph.looked_at)])
        return join

    def _state_of(self, question: Question) -> str:
        users = [(system, one.usage_key) for system, _, one in self.users.get(question[0], ())]
        return digest(self.graph.state(question[0]), users)

    def columns(self, asset_id: str) -> frozenset[str]:
        self.graph.looked_at.add(asset_id)
        return self._known_columns(asset_id)

    @cached_property
    def originals(self) -> dict[str, list[Claim]]:
        """The tables and topics that may be copied, by their bare names."""
        found: dict[str, list[Claim]] = {}
        for claim in self.made.values():
            if claim.rank != MODELLED:
                name = "".join(claim.name[1:]) if claim.rank == WRITTEN else claim.name[-1]
                found.setdefault(bare(name), []).append(claim)
        return found

    def is_original(self, asset_id: str) -> bool:
        """Whether its rows begin there, and are not worked out from others."""
        asset = self.graph.asset(asset_id)
        if asset is None or asset.kind not in ("table", "topic") or asset.built or asset.aliases:
            return False
        return not any(field.logic for field in asset.fields)

    def _columns(self, asset_id: str) -> frozenset[str]:
        """Of a topic, the paths of the keys that are sent."""
        asset = self.graph.asset(asset_id)
        paths = [path for path, _ in walk_fields(asset.fields)] if asset else []
        if asset and asset.kind == "topic":
            paths += (w.ref.field for one in self.graph.usages(asset_id) for w in one.writes if w.ref.asset == asset_id)
        return frozenset(map(bare, filter(None, paths)))

    def read(self, asset_id: str, system: str = "", *, keys: bool = False) -> dict[str, bool]:
        """The columns that are named, here or past stars, and whether each is surely of this table.

        With `keys`, the keys inside them too, which takes a longer walk.
        """
        asset = self.graph.asset(asset_id)
        found = {field.name: True for field in asset.fields} if asset and not asset.defined else {}
        first = [summary for own, _, summary in self.users.get(asset_id, ()) if system in ("", own)]
        todo: dict[tuple[str, Ref], tuple[str, ...]] = {("", Ref(asset_id)): ()}
        seen = set(todo)
        while todo:
            (origin, here), skips = todo.popitem()
            for unit in first if here.asset == asset_id else self.graph.touching(here.asset):
                for source, named, sure, onward, hidden in self._uses(unit, here):
                    inner = source.field[len(here.field) :].lstrip(".")
                    path = Ref("", origin).child(inner).field.rstrip(".")
                    if inner.partition(".")[0] in skips or path.count(".") > _DEEPEST:
                        continue
                    if named and path:
                        found[path] = found.get(path) or sure
                    if onward and (keys or not named) and (path, onward) not in seen:
                        seen.add((path, onward))
                        todo[path, onward] = hidden if inner else (*skips, *hidden)
        kept: dict[str, bool] = {}
        for path, sure in found.items():
            for name in {path.partition(".")[0], *[path] * keys} if not _ADDED.match(path) else ():
                kept[bare(name)] = kept.get(bare(name)) or sure
        return kept

    def _uses(self, unit: Summary, here: Ref) -> Iterator[_Use]:
        """Published facts are one large unit, so each is gone through only once."""
        if unit.usage_key not in self._used:
            usage, uses = self.graph.usage(unit), self._used.setdefault(unit.usage_key, {})
            for edge in usage.edges:
                use = _Use(edge.source, edge.named, not edge.guessed, edge.target if edge.copies else None, edge.skips)
                uses.setdefault(edge.source.asset, []).append(use)
            for fault in usage.faults:
                for ref in fault.refs if fault.kind == "field" else ():
                    uses.setdefault(ref.asset, []).append(_Use(ref, True, len(fault.refs) == 1, None, ()))
        return (use for use in self._used[unit.usage_key].get(here.asset, ()) if within(use.source.field, here.field))

    def fit(self, read: Mapping[str, bool], asset_id: str) -> Fit:
        columns = self.columns(asset_id)
        # A vendor puts the sender's keys inside an object, among dozens of columns of its own.
        inner = {path: sure for path, sure in read.items() if path.rpartition(".")[0] in columns}
        counted = inner if columns & inner.keys() else {path: sure for path, sure in read.items() if "." not in path}
        matched = columns & counted.keys()
        unmatched = sum(sure for path, sure in counted.items() if path not in columns)
        return Fit(len(matched), unmatched, len(matched - _COMMONPLACE))

    def sources(self, copies: Sequence[str], repos: Mapping[str, str]) -> list[ReadTable]:
        """`copies` are the ids of the tables that hops make, and `repos` has the repository of each system."""
        found, copied, undefined = [], set(copies), set(self.undefined)
        # One who may mean either of two tables touches both, and is joined to neither.
        torn = {(_table(one), id(user[2])) for one in undefined if one.endswith("?") for user in self.users[one]}
        for asset_id, users in sorted(self.users.items()):
            home, claim = asset_id.partition(":")[0], self.made.get(asset_id)
            if claim and " " in claim.name[-1]:  # no table, but such as a dashboard's dataset
                continue
            joined = claim is not None or asset_id in self.written
            if joined and asset_id not in copied:
                is_model = claim is not None and claim.rank == MODELLED
                users = [
                    (system, path, summary)
                    for system, path, summary in users
                    if (repos.get(system) != repos.get(home) if is_model else system != home)
                    and (_table(asset_id), id(summary)) not in torn
                ]
            if users and (joined or asset_id in undefined):
                found.append(ReadTable(asset_id, joined, tuple(sorted({user[:2] for user in users}))))
        return found


def _truth(claim: Claim) -> tuple[bool, int, bool]:
    """Lowest for the claim that says most about an asset. A name with a space is one of our own making."""
    return " " in claim.name[-1], claim.rank, claim.rank == SCRIPTED and is_stand_in(claim.path)


def _table(asset_id: str) -> str:
    return re.split("[.:]", asset_id)[-1].rstrip("?")
