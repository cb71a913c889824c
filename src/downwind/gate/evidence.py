"""Evidence is of the code as it ran. Where this change rewrites that very code, the evidence is out of date."""

import dataclasses
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from downwind.gate.change import Change
from downwind.link.graph import Graph
from downwind.link.observed import ObservedGraph
from downwind.link.results import Summary, Usage
from downwind.model.assets import Field, Ref
from downwind.model.findings import Finding
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.place import BlindSpot, Place
from downwind.sources.code.languages import front_end_for

#: What is used, by whom and where.
_Use = tuple[Place, str, Ref]
# Lines this close together are taken for one statement.
_GAP = 2
# Anyone may name all the columns of a narrower table.
_FEWEST_COLUMNS = 3


def _uses(usage: Usage) -> list[_Use]:
    named = [(edge.at, edge.target.asset, edge.source) for edge in usage.edges if edge.named and edge.source.field]
    return named + [(use.at, use.reader, Ref(use.asset)) for use in usage.bindings]


def _statements(uses: list[_Use]) -> Iterator[tuple[Place, set[Ref]]]:
    """Each way to group the uses of one file: all of it, by reader, by line, and by runs of lines."""
    yield uses[0][0], {ref for _, _, ref in uses}
    groups: dict[object, tuple[Place, set[Ref]]] = {}
    start = previous = uses[0][0].line
    for at, reader, ref in uses:
        start, previous = at.line if at.line - previous > _GAP else start, at.line
        # One line of a SQL file is only part of a statement.
        for key in (reader, (start,), *[at.line] * (not at.path.endswith(".sql"))):
            groups.setdefault(key, (at, set()))[1].add(ref)
    yield from groups.values()


def _is_code(at: Place) -> bool:
    return front_end_for(at.path) is not None


def _columns(graph: Graph, units: list[Summary]) -> dict[str, list[Field]]:
    """By table, those that an ORM model states."""
    found: dict[str, list[Field]] = {}
    for asset in (asset for unit in units for asset in graph.defined_by(unit).values() if asset.kind == "table"):
        found.setdefault(asset.id, []).extend(field for field in asset.fields if _is_code(field.at))
    return found


def _edited_models(change: Change) -> dict[str, tuple[Place, set[Ref]]]:
    """The tables whose model gains, loses or alters a column, each with its place and its columns at the base."""
    now, found = _columns(change.after, change.new_units), {}
    for table, fields in _columns(change.before, change.old_units).items():
        edited = [field.at for field in fields if change.sources.changed(field.at)]
        shapes = ({(one.name, one.type, one.nullable) for one in side} for side in (fields, now.get(table, ())))
        if edited and next(shapes) != next(shapes):
            found[table] = edited[0], {Ref(table, field.name) for field in fields}
    return found


def _writers(graph: ObservedGraph, queries: list[Summary]) -> dict[str, set[str]]:
    """By table, the roles that were seen to change its rows."""
    found: dict[str, set[str]] = {}
    for use in (use for query in queries for use in graph.usage(query).bindings):
        seen = graph.seen[use.at.path]
        if use.written[-1].lower() == seen.writes:
            found.setdefault(use.asset, set()).add(seen.who.lower())
    return found


def without_superseded(change: Change, before: ObservedGraph, after: ObservedGraph) -> tuple[Change, list[BlindSpot]]:
    """Leaves out each query and run that the repository's own code accounts for, and that the change has updated."""
    pairs = [
        (before.summaries[old], after.summaries[new]) for old, new in zip(before.observed, after.observed, strict=True)
    ]
    near = [index for index, (old, _) in enumerate(pairs) if not change.touched.isdisjoint(old.touches)]
    if not near:
        return change, []
    edited = sorted(use for use in _uses(change.old) if change.sources.changed(use[0]))
    files = {path: list(own) for path, own in groupby(edited, lambda use: use[0].path)}
    code = [statement for own in files.values() for statement in _statements(own)]
    kept = {(at.path, ref) for at, _, ref in _uses(change.new) if not at.foreign}
    services = {asset_id.partition(":")[0] for _, asset_id, _ in edited}
    models, writers = _edited_models(change), _writers(before, [pairs[index][0] for index in near])
    # The role of an application writes the tables that its code does.
    written = {
        write.ref.asset for write in change.old.writes if _is_code(write.at) and change.sources.changed(write.at)
    }
    own_roles = services | {who for table in (*written, *models) for who in writers.get(table, ())}
    dropped, spots = set(), dict[str, BlindSpot]()
    for index in near:
        old, new = pairs[index]
        usage = before.usage(old)
        uses = _uses(usage)
        if not uses:  # it built a dbt model, whose code speaks for it even when that is deleted
            dropped |= {index} if old != new else set()
            continue
        at, refs = uses[0][0], {ref for _, _, ref in uses}
        made = {edge.target.asset for edge in usage.edges}
        same_work = [(use[0], {use[2]}) for use in edited if use[1] in made and use[2] in refs]
        twins = [(place, used) for place, used in code if used == refs] + same_work
        who = before.seen[at.path].who
        if who.lower() in own_roles:
            twins += [(place, used & refs) for place, used in code]
        moved = [place for place, used in twins if any((place.path, ref) not in kept for ref in used)]
        # A mapper names each column of its model, where no line of the code does.
        moved += [
            place
            for table, (place, columns) in models.items()
            if Ref(table) in refs
            and (who.lower() in writers.get(table, ()) or (len(columns) >= _FEWEST_COLUMNS and columns <= refs))
        ]
        if twin := next(iter(moved or [place for place, used in twins if used == refs and old != new]), None):
            dropped.add(index)
            reason = (
                f"what `{who}` ran is taken to be {twin.path}, which this change updates. If it is not, it may break"
            )
            spots.setdefault(reason, BlindSpot(at, reason))
    if not dropped:
        return change, []
    sides = (graph.without({graph.observed[index] for index in dropped}) for graph in (before, after))
    return dataclasses.replace(change, before=next(sides), after=next(sides)), list(spots.values())


def with_advice(finding: Finding, days: int) -> Finding:
    """No pull request can change a reader that no repository shows."""
    if all(reader.at.repo != RUN_TIME for reader in finding.readers):
        return finding
    advice = (
        f"A logged reader is forgotten after {days} days of logs without it. "
        "If its code is here, list it in `ignore` under [evidence] in downwind.toml."
    )
    return replace(finding, help=f"{finding.help} {advice}")
