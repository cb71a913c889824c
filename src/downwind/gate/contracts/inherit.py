"""A field that is derived from a classified one has its class, unless it is counted or masked on the way."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Contract, Cover, Property
from downwind.estate.classes import Classes
from downwind.estate.workspace import Workspace
from downwind.gate.contracts import covers, reads
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.model.assets import Edge, Ref, within
from downwind.repo.config import Config, System
from downwind.repo.layout import Layout
from downwind.repo.tree import Tree
from downwind.sources.contracts.files import contract_paths
from downwind.sources.contracts.loading import load_contracts, load_published
from downwind.sources.repository import Repository

# `is` tells only whether there is a value.
_COUNTS = frozenset("count countif count_big approxdistinct uniq uniqexact hll is nunique".split())


class Carried(Struct, frozen=True):
    """`ref` holds data of the class `name`, which `cover` gave to the field at the start of the chain."""

    ref: Ref
    name: str
    cover: Cover
    edge: Edge | None = None
    before: "Carried | None" = None

    @property
    def chain(self) -> "list[Carried]":
        found = [self]
        while found[-1].before:
            found.append(found[-1].before)
        return found[::-1]


def foreign_covers(workspace: Workspace, graph: Graph) -> list[Cover]:
    """The promises of the other repositories, for what they make."""
    found: list[Cover] = []
    for other in workspace.others:
        if other.tree:
            layout = Layout(other.tree, other.config, other.name)
            paths = contract_paths(other.tree, layout, workspace.memo)
            contracts, _ = load_contracts(other.tree, paths, other.name, workspace.memo)
        elif other.contracts:
            layout = _published_layout(workspace, graph, other)
            contracts = load_published(other.contracts, other.name, workspace.memo)
        else:
            continue
        own = covers.Covered(graph, layout, [replace(one, foreign=True) for one in contracts], []).covers
        found += (cover for cover in own if not _is_need(graph, cover))
    return found


def _published_layout(workspace: Workspace, graph: Graph, other: Repository) -> Layout:
    """A service whose name was taken has its repository's in front."""
    known = {asset_id.partition(":")[0] for asset_id in graph.asset_ids}
    systems = tuple(
        System(longer if (longer := f"{other.name}/{one.system}") in known else one.system, (one.path,))
        for one in other.contracts
    )
    return Layout(Tree(workspace.root, ()), Config(systems=systems), other.name)


def _is_need(graph: Graph, cover: Cover) -> bool:
    """A contract for what another repository makes says what its own needs, and promises nothing."""
    asset = graph.asset(cover.asset)
    if asset and asset.defined and asset.system != "kafka":
        return asset.at.repo != cover.contract.repo
    writers = {write.at.repo for write in graph.writes(cover.asset)}
    return bool(writers) and cover.contract.repo not in writers


def labelled(graph: Graph, cover: Cover) -> Iterator[Carried]:
    """Each field that a contract classifies, less the objects whose keys it lists."""
    for path, one in cover.object.fields.items():
        if not one.children and (name := classification(cover.object, path)):
            yield Carried(reads.ref_of(graph, cover.asset, path), name, cover)


def spread(graph: Graph, start: Carried, classes: Classes) -> Iterator[Carried]:
    """`start` and all that its value reaches, nearest first. A mask may have lowered the class on the way."""
    pending, best = deque([start]), {start.ref: classes.rank(start.name)}
    while pending:
        current = pending.popleft()
        yield current
        # Of an asset whose fields we cannot see, we cannot say what it passes on.
        for hop in walks.steps_down(graph, current.ref) if current.ref.field else ():
            name = _after(graph, hop, current.name, classes) if hop.edge.use == "value" else ""
            if classes.rank(name) > best.get(hop.ref, 0):
                best[hop.ref] = classes.rank(name)
                pending.append(Carried(hop.ref, name, start.cover, hop.edge, current))


def _after(graph: Graph, hop: walks.Hop, name: str, classes: Classes) -> str:
    """The class of a value once it has crossed an edge."""
    return min((name, *masks_on(graph, hop, classes).values()), key=classes.rank)


def masks_on(graph: Graph, hop: walks.Hop, classes: Classes) -> dict[str, str]:
    """What hides a value as it crosses an edge, each with the class of its result."""
    edge = hop.edge
    if edge.copies:
        return {}
    if counts := _COUNTS.intersection(edge.through):
        return {"null test" if counts == {"is"} else "count": ""}
    masks = classes.masks_in(edge.at.repo)
    found = {mask: result for mask, result in masks.items() if not _spellings(mask).isdisjoint(edge.through)}
    # Only SQL records its functions. For a macro or for code, the line that reads or writes the value shows them.
    is_code = not edge.at.path.endswith(".sql")
    written = [one.at for one in graph.writes(edge.target.asset) if one.ref == edge.target] if is_code else []
    for line in map(graph.source_line, (edge.at, *(at for at in written if at.path == edge.at.path))):
        if is_code and _only_inside(line, edge.source.leaf, ("count", "nunique", "len")):
            return {"count": ""}
        if is_code or "{{" in line:
            found |= {mask: to for mask, to in masks.items() if _only_inside(line, edge.source.leaf, (mask,))}
    return found


@cache
def _spellings(function: str) -> frozenset[str]:
    """What the SQL reader calls a function: `sha256` is `sha2` there."""
    from sqlglot import exp, parse_one

    name = function.rpartition(".")[2]
    found = {name}
    for dialect in ("postgres", "bigquery", "snowflake", "duckdb", "spark"):
        for arguments in ("x", "x, 1", "x, 1, 1"):
            try:
                tree = parse_one(f"{name}({arguments})", read=dialect)
            except Exception:  # sqlglot raises plain errors for a wrong number of arguments
                continue
            found |= set() if isinstance(tree, exp.Anonymous) else {tree.key}
    return frozenset(found)


def _only_inside(line: str, word: str, functions: Iterable[str]) -> bool:
    """Whether a line uses `word` only as an argument of these functions, or to call one on it."""
    names = "|".join(re.escape(name.rpartition(".")[2]) for name in functions)
    spelt = rf"\b{re.escape(word)}\b"
    nested = r"[^()]*+"
    for _ in range(3):
        nested = rf"(?:[^()]|\({nested}\))*+"
    rest = re.sub(rf"\b(?:{names})\s*\({nested}\)(?<!\(\))|{spelt}\W{{0,3}}\.(?:{names})\(\)", "\0", line, flags=re.I)
    # The result may be given the same name, as a key, a keyword or an alias.
    rest = re.sub(rf"{spelt}[\"'\]]*\s*[:=](?!=)|\bas\s+{spelt}", "", rest, flags=re.I)
    used = re.compile(spelt, re.IGNORECASE)
    return "\0" in rest and bool(used.search(line)) and not used.search(rest)


def inherited(graph: Graph, given: Iterable[Cover], classes: Classes) -> dict[Ref, Carried]:
    """The highest class that reaches each field."""
    found: dict[Ref, Carried] = {}
    for start in (one for cover in given for one in labelled(graph, cover) if classes.rank(one.name)):
        for one in spread(graph, start, classes):
            if one.ref not in found or classes.rank(one.name) > classes.rank(found[one.ref].name):
                found[one.ref] = one
    return found


def with_inherited(workspace: Workspace, contract: Contract) -> Contract:
    """The contract, with each property raised to the class that reaches it from the repository's other contracts."""
    classes = Classes(workspace.config, workspace.others)

    def work() -> Contract:
        graph = workspace.graph(workspace.head)
        head = covers.read_side(workspace, workspace.head, graph)
        reached = inherited(graph, [*head.covers, *foreign_covers(workspace, graph)], classes)
        bound = {id(one.object): one for one in covers.Covered(graph, head.layout, [contract], []).covers}

        def raised(cover: Cover, properties: tuple[Property, ...], prefix: str) -> Iterator[Property]:
            for one in properties:
                path = prefix + one.column
                if one.properties:
                    yield replace(one, properties=tuple(raised(cover, one.properties, path + ".")))
                    continue
                own = classification(cover.object, path)
                names = [c.name for ref, c in reached.items() if ref.asset == cover.asset and _overlaps(ref, path)]
                highest = max((own, *names), key=classes.rank)
                yield one if highest == own else replace(one, classification=highest)

        objects = (
            replace(one, properties=tuple(raised(bound[id(one)], one.properties, ""))) if id(one) in bound else one
            for one in contract.schema
        )
        return replace(contract, schema=tuple(objects))

    return workspace.with_cache(work)


def _overlaps(ref: Ref, path: str) -> bool:
    one, other = ref.field.lower(), path.lower()
    return bool(one) and (within(one, other) or within(other, one))
