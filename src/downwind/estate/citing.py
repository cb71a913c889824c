"""The lines that reports, maps and published facts show, with what `redact` must know to show them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from downwind.contracts import YAML
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.model.assets import Ref, asset_name, walk_fields
from downwind.model.formats.facts_file import ROWS_OF_DATA
from downwind.model.memo import Memo
from downwind.model.place import Place
from downwind.redact.lines import Cited
from downwind.redact.words import Words, folded, words_in
from downwind.repo.layout import Layout
from downwind.repo.tree import Tree
from downwind.sources.contracts.files import contract_paths
from downwind.sources.repository import Repository


class Citing:
    """For the graphs that are linked while one cache is open."""

    def __init__(
        self, own: Repository, others: Callable[[], list[Repository]], memo: Memo, *, is_foreign: bool
    ) -> None:
        """`is_foreign`: even its own lines are for another repository's report."""
        self._is_foreign = is_foreign
        self._own, self._others, self._memo = own, others, memo
        #: The head's, and the latest of any other side.
        self._sides: dict[bool, tuple[Graph, Tree]] = {}
        self._file = cache(lambda tree, path: Cited(path, "\n".join(tree.lines(path))))
        self._forget()

    def know(self, graph: Graph, tree: Tree) -> None:
        self._sides[tree is self._own.tree] = graph, tree
        self._forget()

    def _forget(self) -> None:
        self._words = Words(lambda: words_in(set(self._names())))
        vars(self).pop("_classified", None)

    def source(self, tree: Tree, at: Place) -> str:
        """For judging, and never for showing."""
        return self._file(tree, at.path).source(at.line)

    def at_home(self, tree: Tree, at: Place) -> str:
        if self._is_foreign:
            return self.abroad(tree, at)
        if at.path.lower().endswith(ROWS_OF_DATA) and at.line > 1:
            return ""
        return self._file(tree, at.path).at_home(at.line, self._words, lambda: self._classified)

    def derived(self, sql: str) -> str:
        return Cited(".sql", " ".join(sql.split("\n"))).at_home(1, self._words, lambda: self._classified)

    def abroad(self, tree: Tree, at: Place) -> str:
        return "" if at.path.lower().endswith(ROWS_OF_DATA) else self._file(tree, at.path).abroad(at.line, self._words)

    def reason(self, tree: Tree, at: Place, reason: str) -> str:
        """Of a blind spot, for another repository."""
        return self._file(tree, at.path).reason(at.line, reason, self._words)

    def _names(self) -> Iterator[str]:
        # A line in published facts must still show the mask that a value passes through.
        yield from self._own.config.classification.masks
        opened = set()
        for graph, _ in self._sides.values():
            yield from graph.asset_ids
            for unit in (unit for unit in graph.summaries if (unit.assets_key, unit.usage_key) not in opened):
                opened.add((unit.assets_key, unit.usage_key))
                for asset in graph.defined_by(unit).values():
                    yield from (*asset.aliases, *(field.name for _, field in walk_fields(asset.fields)))
                usage = graph.usage(unit)
                yield from (ref.field for edge in usage.edges for ref in (edge.source, edge.target))
                yield from (write.ref.field for write in usage.writes)
                yield from (fault.name for fault in usage.faults)

    @cached_property
    def _classified(self) -> set[str]:
        """The folded names of the fields that any contract classifies, and of those that are copied from them."""
        labelled = set(self._labelled(self._own, [tree for _, tree in self._sides.values()]))
        for other in self._others():
            labelled.update(self._labelled(other, [other.tree] if other.tree else []))
        names = {Ref("", path).leaf for _, path in labelled}
        for graph, _ in self._sides.values() if labelled else ():
            by_name: dict[str, list[str]] = {}
            for asset_id in graph.asset_ids:
                by_name.setdefault(_last(asset_name(asset_id)), []).append(asset_id)
            pending = [Ref(asset_id, path) for name, path in labelled for asset_id in by_name.get(name, ())]
            seen = set(pending)
            for ref in pending:
                for hop in walks.steps_down(graph, ref):
                    is_held = hop.edge.use == "value" and "count" not in hop.edge.through
                    if is_held and hop.ref.field and hop.ref not in seen:
                        seen.add(hop.ref)
                        pending.append(hop.ref)
            names.update(ref.leaf for ref in seen)
        return set(map(folded, names))

    def _labelled(self, repo: Repository, trees: Iterable[Tree]) -> Iterator[tuple[str, str]]:
        """The last part of an asset's name, and a path in it."""
        layouts = ((tree, Layout(tree, repo.config, repo.name)) for tree in trees if tree.ending(YAML))
        listed = [(tree, paths) for tree, layout in layouts if (paths := contract_paths(tree, layout, self._memo))]
        if not listed and not repo.contracts:
            return
        from downwind.contracts.evolution.promises import classification
        from downwind.sources.contracts.loading import load_contracts, load_published

        contracts = load_published(repo.contracts, repo.name, self._memo)
        contracts += (one for tree, paths in listed for one in load_contracts(tree, paths, repo.name, self._memo)[0])
        for one in (one for contract in contracts for one in contract.schema):
            for path in one.fields:
                if classification(one, path).lower() not in ("", "public"):
                    yield _last(one.asset_name.rpartition(":")[2]), path


def _last(name: str) -> str:
    return name.rpartition(".")[2].lower()
