"""Plans the hops that `[[copies]]` and Debezium's connector files declare."""

import re
from collections.abc import Iterator

from downwind.graph.catalog import MIGRATED, SCRIPTED, Claim
from downwind.graph.copies import Hop, matching, plan_hop
from downwind.model.errors import PastLimit
from downwind.model.limits import time_limit
from downwind.model.place import BlindSpot, Place
from downwind.readers.debezium import Connector, read_connectors
from downwind.workspace import config
from downwind.workspace.side import Side

_SETTINGS = (".json", ".yml", ".yaml", ".properties")
# Maven's `resources` holds the word `source`, and dbt's sources are no connectors either.
_CONNECTOR_FILE = re.compile(r"connect|debezium|register|cdc|dbz|outbox|source(?<!resource)(?!s)")

_PATTERN_SECONDS = 5


def plan_copies(sides: list[Side], published: list[tuple[config.Copy, Place]]) -> None:
    plan = sides[0].plan
    for side in sides:
        paths = [path for path in side.tree.paths if path.endswith(_SETTINGS)]
        paths = [path for path in paths if _CONNECTOR_FILE.search(path.lower()) and not side.layout.why_skipped(path)]
        files = side.read_each(paths, list[Connector], lambda _, text: read_connectors(text), "Reading connectors")
        for path, connectors in files.items():
            for connector in connectors:
                for hop in _captured(side, connector, side.place(path, connector.line)):
                    plan_hop(plan, hop)
    stated = [(copy, _place(side, copy)) for side in sides for copy in side.config.copies]
    done = set()
    for copy, at in (*stated, *published):
        hops = [hop for hop in _hops(copy, at, plan.catalog.claims()) if hop.source.id != hop.target]
        if not hops and not at.foreign:
            plan.blind_spots.append(
                BlindSpot(at, f"no asset's name ends in `{copy.source}`, so this copy joins nothing")
            )
        for hop in hops:
            if (hop.source.id, hop.target) not in done:
                done.add((hop.source.id, hop.target))
                plan_hop(plan, hop)


def _place(side: Side, copy: config.Copy) -> Place:
    # The base may have no config, and both sides must agree on the place.
    key = f"copy {copy.source} {copy.target}"
    if key not in side.guesses:
        side.guesses[key] = str(config.line_of("\n".join(side.tree.lines(config.FILE)), copy.source))
    return side.place(config.FILE, int(side.guesses[key]))


def _hops(copy: config.Copy, at: Place, claims: list[Claim]) -> Iterator[Hop]:
    targets: dict[str, list[Claim]] = {}
    for claim, text in matching(copy.target, claims):
        targets.setdefault(text.lower(), []).append(claim)
    sources = matching(copy.source, claims)
    # Where both patterns fit the same names, what the repository defines is the source, and the rest are its copies.
    for source, text in [one for one in sources if not one[0].weak] or sources:
        known = [claim for claim in targets.get(text.lower(), ()) if claim.id != source.id]
        for target in known:
            yield Hop(source, target.id, target.name, at, exists=not target.weak)
        if not known:
            system, _, name = copy.target.replace("*", text).rpartition(":")
            yield Hop(source, f"{system or at.repo}:{name}", tuple(name.lower().split(".")), at)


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
