"""Decides which asset a table's name means."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec import Struct

from downwind.link.results import Parts
from downwind.model.query import HOLE

_HOLE = re.compile(HOLE + r"(?:_(\w*?)_wd)?", re.IGNORECASE)

# The distance of a bare name from a table in a schema that is not on its search path.
_LOOSE = 50
# So few claims to a name are quicker to go through than to index.
_FEW = 4

_STAND_IN = re.compile(
    r"(?:^|[/._-])(?:docker|compose|initdb|(?:dev|test)?containers?|local(?:dev|stack)?|dev|sandbox|mocks?|stubs?)[/._-]"
)

# Among claims to one id, the lowest rank is the truth.
MODELLED, RERUN, MIGRATED, SCRIPTED, WRITTEN, DOCUMENTED = range(6)


class Claim(Struct, frozen=True, gc=False):
    """A unit may define the asset `id`, which goes by `name`. Linking the unit tells whether it does."""

    id: str
    name: Parts
    unit: int
    path: str
    rank: int = SCRIPTED
    #: A bare name in another system may mean it.
    in_default_schema: bool = True
    #: Another system that takes it for its own, as a module of models does with the tables of its application.
    guest: str = ""

    def is_of(self, system: str) -> bool:
        return self.guest == system if self.guest else self.id.startswith(system + ":")

    @property
    def weak(self) -> bool:
        return self.rank >= WRITTEN


class Asker(Struct, frozen=True, gc=False):
    system: str
    path: str
    #: Where its bare names are looked for.
    schemas: Parts = ()
    #: It names tables that dbt does not make, so a model whose schema we do not know is not what it means.
    is_source: bool = False


def plain(parts: Parts) -> Parts:
    """A name with each placeholder shown as `{name}`."""
    if HOLE not in "".join(parts):
        return parts
    return tuple(_HOLE.sub(lambda hole: f"{{{hole[1] or ''}}}", part) if HOLE in part else part for part in parts)


def is_stand_in(path: str) -> bool:
    """Whether a file looks like the set-up of a database for someone's own machine."""
    return _STAND_IN.search(path.lower()) is not None


def qualify(parts: Parts, schemas: Parts) -> Parts:
    return (schemas[0], *parts) if len(parts) == 1 and schemas else parts


def is_in_default_schema(parts: Parts, schemas: Parts) -> bool:
    return len(parts) == 1 or parts[-2:-1] == schemas[:1]


def same_name(one: Parts, other: Parts) -> bool:
    """Whether one name is the other, perhaps with its database in front."""
    shared = min(len(one), len(other))
    return one == other or (shared > 1 and one[-shared:] == other[-shared:])


class Catalog:
    """A name that every service has must not cost each of them a look at all the others, hence the indexes."""

    def __init__(self, claims: Iterable[Claim] = ()) -> None:
        self._by_name: dict[str, list[Claim]] = {}
        self._indexes: dict[str, _Index] = {}
        #: What is meant in the place of an asset, by the system that asks for it (empty for any) and its id.
        self.instead: dict[tuple[str, str], Claim] = {}
        for claim in claims:
            self.add(claim)

    def add(self, claim: Claim) -> None:
        word = claim.name[-1].lower()
        self._by_name.setdefault(word, []).append(claim)
        self._indexes.pop(word, None)

    def claims(self) -> list[Claim]:
        return [claim for claims in self._by_name.values() for claim in claims]

    def candidates(self, parts: Parts, asker: Asker) -> list[list[Claim]]:
        """Groups of claims that the name could mean equally well, the likeliest group first."""
        return list(self.likeliest(parts, asker))

    def likeliest(self, parts: Parts, asker: Asker) -> Iterable[list[Claim]]:
        """The candidates, one group at a time, for those who stop at the first that fits."""
        if parts[-1].endswith("*"):
            parts = self._latest_shard(parts, asker) or parts
        word = parts[-1].lower()
        claims = self._by_name.get(word, [])
        if len(claims) == 1 and claims[0].name == parts and (len(parts) > 1 or claims[0].in_default_schema):
            return (claims,)
        return self._in_turn(word, claims, parts, asker)

    def _latest_shard(self, parts: Parts, asker: Asker) -> Parts | None:
        """BigQuery gives `events_*` the columns of the newest table that it matches, which is the last by name."""
        start = parts[-1][:-1].lower()
        for word in sorted((word for word in self._by_name if word.startswith(start)), reverse=True):
            for claim in self._by_name[word] if parts[1:] and "*" not in word else ():
                if not claim.weak and _distance(shard := (*parts[:-1], claim.name[-1]), claim, asker) == 0:
                    return shard
        return None

    def _in_turn(self, word: str, claims: list[Claim], parts: Parts, asker: Asker) -> Iterator[list[Claim]]:
        first: list[list[Claim]] = []
        if len(claims) > _FEW:
            index = self._indexes.get(word) or self._indexes.setdefault(word, _indexed(claims))
            own = (claims[position] for position in index.by_system.get(asker.system, ()))
            best = [one for one in own if not one.weak and (len(parts) == 1 or _distance(parts, one, asker) == 0)]
            yield from (first := _grouped(best, parts, asker))
            if len(parts) > 1 and "{" not in parts[-2]:
                near = {*index.by_schema.get(parts[-2], ()), *index.by_system.get(parts[-2], ()), *index.loose}
                claims = [claims[position] for position in sorted(near)]
        yield from _grouped(claims, parts, asker)[len(first) :]


class _Index(Struct):
    """Positions among the claims to one name. Those that are `loose` have no schema, or one that is partly unknown."""

    by_system: dict[str, list[int]] = {}
    by_schema: dict[str, list[int]] = {}
    loose: list[int] = []


def _indexed(claims: list[Claim]) -> _Index:
    index = _Index()
    for position, claim in enumerate(claims):
        index.by_system.setdefault(claim.guest or claim.id.partition(":")[0], []).append(position)
        if len(claim.name) == 1 or "{" in claim.name[-2]:
            index.loose.append(position)
        else:
            index.by_schema.setdefault(claim.name[-2], []).append(position)
    return index


def _grouped(claims: list[Claim], parts: Parts, asker: Asker) -> list[list[Claim]]:
    groups: dict[tuple[int, ...], list[Claim]] = {}
    for claim in claims:
        distance = _distance(parts, claim, asker)
        if distance is not None:
            foreign = not claim.is_of(asker.system)
            order = (claim.weak, foreign, distance) if len(parts) == 1 else (distance, claim.weak, foreign)
            # A service may keep one schema for each engine that it supports, each in a folder of its own.
            near = _nearness(claim.path, asker.path) if distance >= _LOOSE and not foreign else 0
            groups.setdefault(
                (*order, claim.name[-1] != parts[-1], len(parts) > 1 and claim.name != parts, -near), []
            ).append(claim)
    for group in groups.values():
        if len({claim.rank for claim in group}) < len(group):
            group.sort(
                key=lambda claim: (claim.rank, -_nearness(claim.path, asker.path), is_stand_in(claim.path), claim.path)
            )
        elif group[1:]:
            group.sort(key=attrgetter("rank"))
    return [groups[key] for key in sorted(groups)]


def _nearness(one: str, other: str) -> int:
    """How many leading parts two paths share."""
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(one))


def _distance(parts: Parts, claim: Claim, asker: Asker) -> int | None:
    """0 for the very name, more for a looser match, and None for another asset."""
    name = claim.name
    if len(parts) == 1:
        if len(name) > 1 and name[-2] in asker.schemas:
            return asker.schemas.index(name[-2])
        if len(name) == 1 and not asker.schemas:
            return 0
        return _LOOSE if claim.in_default_schema or not asker.schemas else None
    if len(name) == 1:  # where a database has no schemas, its own name stands in front
        return 1 if claim.is_of(parts[-2]) else 2
    if same_name(parts, name):
        # A source in a database that it names is not a model of its own project whose database we do not know.
        own_model = asker.is_source and claim.rank == MODELLED and claim.id.startswith(asker.system + ":")
        return None if own_model and len(parts) > len(name) else 0
    schema, claimed = parts[-2], name[-2]
    if schema == claimed:
        return 1 if "{" in parts[0] + name[0] else None
    # A service's default schema is often replicated, or attached, under the service's name.
    if claim.in_default_schema and claim.rank != MODELLED and claim.is_of(schema):
        return 2
    if "{" in schema or "{" not in claimed:
        return 3 if "{" in schema and "{" not in claimed and not asker.is_source else None
    if ending := claimed.rpartition("}")[2].lstrip("_"):  # dbt's custom schemas end in a part that we know
        return 1 if schema == ending or schema.endswith("_" + ending) else None
    return None if asker.is_source and claim.rank == MODELLED else 3
