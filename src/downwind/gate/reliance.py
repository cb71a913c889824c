"""Finds the uses that rely on something, in a field and in all its copies."""

from collections.abc import Iterable, Iterator

from downwind.gate.change import Change
from downwind.gate.rule import Broken, finding
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Need, Relies
from downwind.model.assets import Ref
from downwind.model.findings import Finding, Level
from downwind.model.place import Place


def copies(graph: Graph, ref: Ref) -> list[Ref]:
    """`ref`, and each field that its values reach unchanged."""
    found = [ref]
    for current in found:
        for hop in walks.steps_down(graph, current):
            is_whole = len(hop.edge.source.field) <= len(current.field)
            if hop.edge.copies and is_whole and hop.ref.field and hop.ref not in found:
                found.append(hop.ref)
    return found


def relying(graph: Graph, refs: Iterable[Ref], *needs: Need) -> Iterator[Relies]:
    for ref in refs:
        for usage in graph.usages(ref.asset):
            yield from (one for one in usage.relies if one.ref == ref and one.need in needs)


def let_down(
    change: Change,
    rule: str,
    level: Level,
    words: tuple[str, str],
    ref: Ref,
    uses: list[Relies],
    at: Place,
    was: str = "",
) -> Finding:
    """The finding about uses whose reliance no longer holds. `words` are the message and the way out."""
    code = change.sources.now(at) if not was or change.sources.is_new(at) else ""
    return finding(change, rule, level, *words, ref, at, list(map(Broken.by, uses)), was=was, code=code)


def edit_about(change: Change, word: str, *near: Place) -> tuple[Place, str]:
    """The changed line that spells a word, with the line that it replaced. Files that hold `near` come first."""
    sources = change.sources
    others = [*sources.edited, *(path for path in sources.head.paths if path not in sources.base)]
    ending = near[0].path.rpartition(".")[2]
    paths = [at.path for at in near if sources.changed(at)]
    paths += sorted(others, key=lambda path: not path.endswith(ending))
    for path in (path for path in paths if path in sources.head):
        nowhere = Place(change.repo, path, 0)
        if (at := sources.edit_about(nowhere, word)) != nowhere:
            return at, sources.replaced_by(at)
    at = near[0]
    if paths and paths[0] in sources.head:
        at = sources.first_edit(at if at.path == paths[0] else Place(change.repo, paths[0], 1))
    return at, sources.replaced_by(at)
