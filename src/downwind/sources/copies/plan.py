"""Plans the hops that `[[copies]]` and Debezium's connector files declare."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from downwind.link.catalog import MIGRATED, SCRIPTED, Claim, is_stand_in
from downwind.link.joined import Declared
from downwind.link.joins.copies import Hop, matching, plan_hop
from downwind.link.plan import Plan
from downwind.model.errors import PastLimit
from downwind.model.limits import time_limit
from downwind.model.place import BlindSpot, Place
from downwind.repo import config
from downwind.sources.copies.debezium import Connector, read_connectors
from downwind.sources.kinds import Kind
from downwind.sources.repository import Repository
from downwind.sources.side import Side, Sides

_SETTINGS = (".json", ".yml", ".yaml", ".properties")
# Maven's `resources` holds the word `source`, and dbt's sources are no connectors either.
_CONNECTOR_FILE = re.compile(r"connect|debezium|register|cdc|dbz|outbox|source(?<!resource)(?!s)")

_BROKERS = ("kafka", "sqs", "sns", "kinesis", "pubsub", "nats", "segment", "amplitude", "posthog", "file")
_PATTERN_SECONDS = 5


def _join(sides: Sides) -> None:
    if sides.home.published:
        return
    plan = sides.home.plan
    for side in sides.all:
        paths = side.tree.ending(_SETTINGS)
        paths = [path for path in paths if _CONNECTOR_FILE.search(path.lower()) and not side.layout.why_skipped(path)]
        files = side.read_each(paths, list[Connector], lambda _, text: read_connectors(text), "Reading connectors")
        for path, connectors in files.items():
            for connector in connectors:
                for hop in _captured(side, connector, side.place(path, connector.line)):
                    plan_hop(plan, hop)
    done: set[tuple[str, str]] = set()
    for author, copy, at in _stated(sides.all, sides.others):
        plan.declared.append(_plan_copy(plan, author, copy, at, done, sides.home.repo))


def repositories(sides: list[Side], others: list[Repository]) -> dict[str, str]:
    """The repository of each system."""
    found: dict[str, str] = {}
    for side in sides:
        found = dict.fromkeys((*side.layout.systems, *(one.name for one in side.config.systems)), side.repo) | found
    for other in others:
        for system in (other.facts.file.repo, *other.services) if other.facts else ():
            found.setdefault(
                f"{other.name}/{system}" if found.get(system, other.name) != other.name else system, other.name
            )
    return found


@dataclass(frozen=True, slots=True)
class _Author:
    """A repository that declares copies. Its names for itself and for others need not be ours."""

    repo: str
    #: The repository of each system, by our names.
    repos: dict[str, str]
    #: Our name for each system that it is known to call otherwise.
    renamed: dict[str, str]
    #: The names that it gives to other repositories, or may.
    listed: set[str]

    def repo_of(self, asset_id: str) -> str | None:
        return self.repos.get(asset_id.partition(":")[0])


def _stated(sides: list[Side], others: list[Repository]) -> Iterator[tuple[_Author, config.Copy, Place]]:
    repos, by_name = repositories(sides, others), {other.name: other for other in others}
    published = {other.name: other.facts.file.repo for other in others if other.facts}

    def author(repo: str, renamed: dict[str, str], listed: set[str]) -> _Author:
        own = {system.removeprefix(f"{repo}/"): system for system, home in repos.items() if home == repo}
        return _Author(repo, repos, published | own | renamed, listed)

    for side in (one for one in sides if one.config.copies):
        ours = dict.fromkeys(by_name[side.repo].calls_us if side.foreign else (), sides[0].repo)
        who = author(side.repo, ours, {one.name for one in side.config.repos})
        yield from ((who, copy, _place(side, copy)) for copy in side.config.copies)
    for other in (one for one in others if one.copies):
        who = author(other.name, {}, {copy.source.rpartition(":")[0] for copy in other.copies} - {""})
        yield from ((who, copy, Place(other.name, config.FILE, 1, foreign=True)) for copy in other.copies)


def _plan_copy(
    plan: Plan, author: _Author, copy: config.Copy, at: Place, done: set[tuple[str, str]], home: str
) -> Declared:
    claims = plan.catalog.claims()
    systems = {*author.repos, *(claim.id.partition(":")[0] for claim in claims)}
    (source, is_known), (target, _) = (_in_our_names(one, author, systems) for one in (copy.source, copy.target))
    originals = matching(source, claims)
    if not originals and ":" not in source and source.count(".") > 1:  # `shop.public.*` may begin with a system too
        originals, is_known = matching(source.partition(".")[2], claims), False
    # Where both patterns fit the same names, what is defined is the original, and the rest are its copies.
    originals = [one for one in originals if not one[0].weak] or originals
    rivals: dict[str, list[Claim]] = {}
    for claim, text in originals:
        rivals.setdefault(text.lower(), []).append(claim)
    targets: dict[str, list[Claim]] = {}
    for claim, text in matching(target, claims):
        targets.setdefault(text.lower(), []).append(claim)
    made, choices = [], {}
    ours = [one for one in claims if at.foreign and not one.weak and author.repo_of(one.id) == home]
    is_elsewhere = copy.source.rpartition(":")[0] in author.listed and not is_known
    for claim, text in originals:
        real = [one for one in rivals[text.lower()] if not is_stand_in(one.path)] or rivals[text.lower()]
        own = [one for one in real if author.repo_of(one.id) == author.repo and not is_elsewhere]
        known = [one for one in targets.get(text.lower(), ()) if one.id != claim.id]
        likeliest = own or real
        if claim not in likeliest:
            continue
        if (likeliest[1:] or not (own or is_known)) and not claim.weak and all(one.weak for one in known):
            choices[text.lower()] = tuple(one.id for one in likeliest)
            continue
        system, _, name = target.replace("*", text).rpartition(":")
        hops = [Hop(claim, one.id, one.name, at, exists=not one.weak) for one in known]
        for hop in hops or [Hop(claim, f"{system or at.repo}:{name}", tuple(name.lower().split(".")), at)]:
            # A third repository's word does not take another's readers away from a table of ours.
            is_theirs = (
                author.repo_of(claim.id) == home or author.repo_of(hop.target) in (author.repo, home) or hop.exists
            )
            diverts = not is_theirs and any(one.name[-len(hop.name) :] == hop.name for one in ours)
            if hop.target != claim.id and not diverts:
                made.append((claim.id, hop.target))
                if made[-1] not in done:
                    done.add(made[-1])
                    plan_hop(plan, hop)
    may_be_absent = is_elsewhere and len(author.listed) > 1
    return Declared(at, copy.source, target.rpartition(":")[2], tuple(made), choices, may_be_absent)


def _in_our_names(pattern: str, author: _Author, systems: set[str]) -> tuple[str, bool]:
    """With whether it names no system, or one that is here. Any other is left out."""
    system, colon, rest = pattern.partition(":")
    if not colon or "*" in system or system in _BROKERS:
        return pattern, True
    ours = author.renamed.get(system, system)
    return (f"{ours}:{rest}", True) if ours.lower() in map(str.lower, systems) else (rest, False)


def _place(side: Side, copy: config.Copy) -> Place:
    # The base may have no config, and both sides must agree on the place.
    key = f"copy {copy.source} {copy.target}"
    if key not in side.guesses:
        side.guesses[key] = str(config.line_of("\n".join(side.tree.lines(config.FILE)), copy.source))
    return side.place(config.FILE, int(side.guesses[key]))


def _captured(side: Side, connector: Connector, at: Place) -> list[Hop]:
    problem = connector.problem
    if not problem:
        try:
            with time_limit(_PATTERN_SECONDS):
                return list(_matching(side, connector, at))
        except PastLimit:
            problem = f"its patterns take more than {_PATTERN_SECONDS} seconds to match"
    side.plan.blind_spots.append(BlindSpot(at, f"this connector is not followed, because {problem}"))
    return []


def _matching(side: Side, connector: Connector, at: Place) -> Iterator[Hop]:
    tables = {claim.id: claim for claim in side.plan.catalog.claims() if claim.rank in (MIGRATED, SCRIPTED)}
    for claim in tables.values():
        # MySQL's DDL does not say which database it is for, but the connector may.
        listed = (name.replace("\\", "").rpartition(".")[0] for name in connector.tables)
        schemas = claim.name[-2:-1] or [
            one for one in dict.fromkeys((*connector.schemas, *listed)) if one.isidentifier()
        ]
        for schema in schemas:
            name = f"{schema}.{claim.name[-1]}"
            included = _any(connector.tables or [".*"], name) and _any(connector.schemas or [".*"], schema)
            if included and not _any(connector.not_tables, name):
                columns = (column.replace("\\", "").rpartition(".") for column in connector.not_columns)
                skips = tuple(column for table, _, column in columns if _any([table], name))
                topic = f"{connector.prefix}.{name}"
                yield Hop(claim, f"kafka:{topic}", (topic,), at, kind="topic", under=connector.under, skips=skips)


def _any(patterns: list[str], name: str) -> bool:
    try:
        return any(re.fullmatch(one, name, re.IGNORECASE) for one in patterns)
    except (re.error, RecursionError, OverflowError):
        return False


KIND = Kind(join=_join, after=("dbt", "published"))
