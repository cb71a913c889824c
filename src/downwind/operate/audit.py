"""Where a figure came from, as the code of one commit says."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts.model import Cover
from downwind.estate.classes import Classes
from downwind.estate.expressions import Expressions
from downwind.estate.workspace import Workspace
from downwind.gate.contracts.covers import has_say
from downwind.gate.contracts.inherit import inherited
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.link.questions.cycles import Cycles
from downwind.model.assets import CONDITION, LOST, Asset, Edge, How, Ref, asset_name
from downwind.model.errors import DownwindError
from downwind.model.place import BlindSpot, Place
from downwind.operate.estate import open_estate
from downwind.repo import clock, git


class Step(Struct, frozen=True):
    """How one field gets its value, or, where `ref` is a whole asset, how that gets its rows."""

    ref: Ref
    depth: int
    edges: list[Edge]
    lines: list[tuple[Place, str]]
    #: How far each line is indented.
    indents: list[int]
    #: Its value flows into the figure. If not, it only decides which rows count, or which branch of a CASE.
    flows: bool


class Origin(Struct, frozen=True):
    """A field that nothing we can see feeds."""

    ref: Ref
    asset: Asset
    lines: list[tuple[Place, str]]
    flows: bool


class Audit(Struct, frozen=True):
    start: Ref
    asset: Asset
    repo: str
    #: Empty outside git.
    commit: str
    committed_at: str
    #: The working tree was read, and it differs from the commit.
    modified: bool
    made_at: datetime
    classification: str
    origins: list[Origin]
    steps: list[Step]
    contracts: list[tuple[Cover, list[str]]]
    dependents: list[tuple[Asset, How]]
    blind_spots: list[BlindSpot]
    #: Those of the repository that are not on the way. Each could hide another writer or reader.
    other_blind_spots: int


def audit(workspace: Workspace, name: str, ref: str | None = None) -> Audit:
    """At `ref`, the code, contracts, owners and config are all that commit's."""
    if ref is not None and not workspace.in_git:
        raise DownwindError(f"{workspace.root} is not in a git repository, so it has no `{ref}`. Leave `--at` out.")
    commit = git.ask(workspace.root, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref or 'HEAD'}^{{commit}}")
    commit = commit if workspace.in_git else None
    if ref is not None:
        if commit is None:
            raise DownwindError(f"`{ref}` is not in this repository. Name a branch, tag or commit that this clone has.")
        workspace.go_to(commit)
    estate = open_estate(workspace)
    graph = estate.graph
    start = naming.find(graph, name)
    asset = graph.asset(start.asset)
    assert asset is not None
    steps, origins = _provenance(graph, Expressions(workspace.lines_of), start)
    on_the_way = [*(step.ref for step in steps), *(origin.ref for origin in origins)]
    crossed = [
        (cover, sorted({one.field for one in on_the_way if one.field and has_say(cover, one)}))
        for cover in estate.covers
    ]
    whole = {one.asset for one in on_the_way if not one.field}
    dependents = [(estate.owned(one.asset), one.how) for one, _ in estate.impact([start])]
    assets = {one.asset for one in on_the_way}
    spots = {*_doubts(graph, steps, origins), *_near(graph, assets, steps), *graph.blind_spots_around([start.asset])}
    if ref is not None:
        reason = "it is read as it is today, and not as it was at that commit"
        spots |= {
            BlindSpot(Place(e.at.repo, e.at.path, 1, True), reason) for s in steps for e in s.edges if e.at.foreign
        }
    label = inherited(graph, estate.covers, Classes(workspace.config, workspace.others)).get(start)
    return Audit(
        start,
        asset,
        workspace.repo,
        commit or "",
        (commit and git.ask(workspace.root, "show", "-s", "--no-show-signature", "--format=%cI", commit)) or "",
        ref is None and workspace.in_git and bool(git.ask(workspace.root, "status", "--porcelain")),
        clock.now(),
        label.name if label else "",
        origins,
        steps,
        [(cover, fields) for cover, fields in crossed if fields or cover.asset in whole],
        dependents,
        sorted(spots),
        len(set(graph.blind_spots) - spots),
    )


def _provenance(graph: Graph, expressions: Expressions, start: Ref) -> tuple[list[Step], list[Origin]]:
    """First along the value, and then along all that decides the rows."""
    steps: list[Step] = []
    origins: list[Origin] = []
    later: list[Ref] = []
    depths, rows_told, cycles = {start: 0}, set(), Cycles(graph)
    # What is written back into an application brings its values, and not all that decided its rows.
    written_back: set[Ref] = set()
    for flows in (True, False):
        pending: list[Ref] = [start] if flows else later
        for ref in pending:
            hops = [hop for hop in walks.steps_up(graph, ref) if hop.edge.use != "named"]
            # An order may pick the rows, as under DISTINCT ON or LIMIT.
            hops += [walks.Hop(ref, e.source, e) for e in graph.edges_to(ref.asset) if e.use == "sort" and ref.field]
            hops = [hop for hop in hops if hop.edge.use == "value" or ref not in written_back]
            written_back |= {
                h.ref for h in hops if h.ref not in depths and (ref in written_back or cycles.writes_back(h.edge))
            }
            own = [hop for hop in hops if _feeds_a_field(hop)]
            rows = [] if ref.asset in rows_told else [hop for hop in hops if not _feeds_a_field(hop)]
            rows_told |= {ref.asset} if rows else set()
            field, asset = graph.field(ref), graph.asset(ref.asset)
            if own or (field and field.logic):
                steps.append(_step(graph, expressions, ref, depths[ref], own, flows))
            elif asset and (ref.field or not rows):
                written = [write.at for write in graph.writes(ref.asset) if write.ref == ref]
                places = sorted({*written, *([field.at] if field else [])}) or [asset.at]
                origins.append(Origin(ref, asset, [(at, graph.cited(at)) for at in places], flows))
            steps += [_step(graph, expressions, Ref(ref.asset), depths[ref], rows, False)] if rows else []
            for hop in sorted(own + rows, key=lambda hop: hop.edge.use != "value"):
                carries = flows and hop.edge.use == "value" and CONDITION not in hop.edge.through
                if carries and hop.ref in later:
                    later.remove(hop.ref)
                    pending.append(hop.ref)
                elif hop.ref not in depths:
                    depths[hop.ref] = depths[ref] + 1
                    (pending if carries or not flows else later).append(hop.ref)
    return steps, origins


def _feeds_a_field(hop: walks.Hop) -> bool:
    return bool(hop.edge.target.field) or hop.edge.use == "value"


def _step(graph: Graph, expressions: Expressions, ref: Ref, depth: int, hops: list[walks.Hop], flows: bool) -> Step:
    edges = list(dict.fromkeys(replace(hop.edge, source=hop.ref) for hop in hops))
    field = graph.field(ref)
    written = [write.at for write in graph.writes(ref.asset) if write.ref == ref] if ref.field else []
    stated = (
        line for at in (*written, *([field.at] if field and field.logic else [])) for line in expressions.around(at)
    )
    places = sorted({*(at for edge in edges for at in expressions.of(edge)), *stated})
    lines = [(at, text) for at in places if (text := graph.cited(at))]
    return Step(ref, depth, edges, lines, expressions.indents([at for at, _ in lines]), flows)


def _doubts(graph: Graph, steps: list[Step], origins: list[Origin]) -> Iterator[BlindSpot]:
    for step in steps:
        name = f"{asset_name(step.ref.asset)}.{step.ref.field}".rstrip(".")
        field, asset = graph.field(step.ref), graph.asset(step.ref.asset)
        # A measure's logic is kept by the semantic layer, and not on its field.
        if field and field.logic == LOST and asset and asset.kind not in ("semantic", "metric"):
            yield BlindSpot(field.at, f"part of what feeds `{name}` could not be followed")
        for edge in step.edges:
            source = asset_name(edge.source.asset)
            if edge.guessed:
                yield BlindSpot(edge.at, f"`{edge.source.field}` may belong to `{source}`, or to another table here")
            elif step.ref.field and edge.use == "value" and not edge.source.field:
                yield BlindSpot(edge.at, f"which fields of `{source}` feed `{name}` is not known")
            elif edge.origin == "declared" and edge.copies:
                yield BlindSpot(edge.at, "a copy on the way is declared, and no code shows it")
    for origin in origins:
        asset = origin.asset
        if asset.unread:
            yield BlindSpot(asset.at, f"the definition of `{asset.name}` could not be read")
        elif not asset.defined and not graph.writes(asset.id):
            yield BlindSpot(asset.at, f"no code that Downwind reads produces `{asset.name}`, so the trail ends there")


def _near(graph: Graph, assets: set[str], steps: list[Step]) -> Iterator[BlindSpot]:
    """Those in the files on the way, and in whatever else defines or writes its assets."""
    files = {(edge.at.repo, edge.at.path) for step in steps for edge in step.edges}
    yield from (spot for spot in graph.blind_spots if (spot.at.repo, spot.at.path) in files)
    for asset_id in assets:
        for unit in graph.touching(asset_id):
            if unit.blind_spots and (
                asset_id in unit.shapes or any(w.ref.asset == asset_id for w in graph.usage(unit).writes)
            ):
                yield from unit.blind_spots
