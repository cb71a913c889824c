"""Finds SQL that computes a metric for itself: the same aggregate of the same source fields."""

import re
from collections.abc import Iterator

from msgspec import Struct

from downwind.link.graph import Graph
from downwind.link.layer import METRIC_KIND, OWN, VALUE, Layer
from downwind.link.questions import walks
from downwind.link.statements import Resolved
from downwind.metrics import terms as t
from downwind.metrics.compare import Comparison, Difference, Likeness, Target
from downwind.metrics.evaluate import Written
from downwind.metrics.expand import Expander
from downwind.metrics.terms import Term
from downwind.metrics.totals import bare, total_of
from downwind.model.assets import Ref
from downwind.model.errors import our_fault
from downwind.model.place import BlindSpot, Place
from downwind.sources.semantic.formula import TIMED, metric_formula

# Words that say that something is a number, and not which.
_FILLERS = frozenset("total num n number count cnt of sum the all value amount rate pct percent ratio".split())


class Rival(Struct, frozen=True):
    layer: Layer
    metric: str
    #: The asset that has it, and what it is called there.
    asset: str
    name: str
    at: Place
    term: Term
    differences: tuple[Difference, ...]
    #: False where it is only a part of a larger value.
    is_whole: bool


class _Metric(Struct, frozen=True):
    layer: Layer
    name: str
    target: Target
    #: The assets that it is made from, which could not use it.
    sources: frozenset[str]


class Hunt:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.expander = Expander(graph)
        self.blind_spots: list[BlindSpot] = []
        self._unique = frozenset(
            key.key for layer in graph.layers for name in layer.models for key in self._keys(layer, name)
        )
        self._by_table: dict[str, list[_Metric]] = {}

    def rivals(self) -> list[Rival]:
        starts: set[str] = set()
        metrics = (self._metric(layer, name) for layer in self.graph.layers for name in layer.metrics)
        for metric in filter(None, metrics):
            starts |= metric.sources
            for table in _tables(metric.target.formula):
                self._by_table.setdefault(table, []).append(metric)
        # Only what shares a source with a metric can copy it.
        readers = {*starts, *(one.asset.id for one in walks.downstream(self.graph, map(Ref, sorted(starts))))}
        found: dict[tuple[str, str, Place, str], Rival] = {}
        for statement in dict.fromkeys(one for asset_id in sorted(readers) for one in self.graph.statements(asset_id)):
            try:
                own = list(self._in(statement)) if self._stands(statement) else []
                # Whoever has the metric right in the same statement means something else by the others.
                exact = {rival.metric for rival in own if not rival.differences}
                for rival in own:
                    if rival.metric not in exact or all(one.kind == "scale" for one in rival.differences):
                        found.setdefault((rival.metric, rival.asset, rival.at, rival.name), rival)
            except Exception as error:
                self.blind_spots.append(
                    BlindSpot(statement.file, f"it was not searched for rivals: {our_fault(error)}")
                )
        self.blind_spots += self.graph.blind_spots_around(readers)
        return list(found.values())

    def _keys(self, layer: Layer, name: str) -> list[Term]:
        model, rows = layer.models[name].what, self.expander.relation(layer.model_id(name))
        names = [one.name for one in model.entities if one.type in ("primary", "unique")]
        primary = [one.name for one in model.dimensions if one.params.get("primary_key")]
        return [term for one in (*names, *primary[: len(primary) == 1]) if (term := rows.get(one))]

    def _metric(self, layer: Layer, name: str) -> _Metric | None:
        formula, own = metric_formula(layer, name), layer.metric_id(name)
        term = None if formula.problems or formula.inherited else self.expander.relation(own).get(VALUE)
        if term is None or not term.total:
            return None
        models = [model for model, _ in formula.measures]
        relations = [self.expander.relation(layer.model_id(model)) for model in formula.models]
        given = [test.key for rows in relations for test in rows.tests]
        given += [test.key for rows in relations for join in rows.optional for test in join.tests]
        times = [part.args[1] for part in t.walk(term) if part.op == TIMED]
        for model in models if layer.tool == "cube" else ():
            rows = self.expander.relation(layer.model_id(model))
            times += filter(
                None, (rows.get(one.name) for one in layer.models[model].what.dimensions if one.type == "time")
            )
        keys = tuple(key for model in dict.fromkeys(models) for key in self._keys(layer, model))
        target = Target(
            bare(term), frozenset(given), keys, frozenset(column for one in times for column in one.columns)
        )
        sources = frozenset(one.asset.id for one in walks.upstream(self.graph, [Ref(own)]))
        return _Metric(layer, name, target, sources)

    def _stands(self, statement: Resolved) -> bool:
        """A migration that has run, or a view that was made again, computes nothing any more."""
        reader, path = statement.reader, statement.file.path
        uses = (
            use for table in statement.tables.values() for usage in self.graph.usages(table) for use in usage.bindings
        )
        asset = self.graph.asset(reader)
        is_replaced = asset is not None and asset.kind == "view" and self.expander.definition(reader) is not statement
        return not is_replaced and any(use.reader == reader and use.at.path == path for use in uses)

    def _in(self, statement: Resolved) -> Iterator[Rival]:
        """The largest formulas that match. A ratio that copies a metric is not reported for its parts too."""
        asset = self.graph.asset(statement.reader)
        # Saved queries and Cube's views are made of metrics.
        if any(name[0] == OWN for name in statement.tables) and not (asset and asset.kind == METRIC_KIND):
            return
        covered: set[object] = set()
        items = self.expander.written(statement)[::-1]  # the outermost first
        for written in sorted(items, key=lambda one: -sum(1 for _ in _parts(bare(one.term)))):
            pending = [written.term]
            for term in pending:
                formula = bare(term)
                origins = {part.origin for part in _parts(formula) if part.origin}
                # What was read as a column is judged where it is written.
                if origins <= covered or any(bare(part).key == formula.key for part in _read(term)):
                    continue
                if rival := self._best(statement, written, formula, is_whole=term is written.term):
                    covered |= origins
                    yield rival
                elif not term.origin and not (asset and asset.kind == METRIC_KIND):
                    pending += [arg for arg in term.args if arg.total and not arg.at]
            if asset and asset.kind == METRIC_KIND:
                return

    def _best(self, statement: Resolved, written: Written, formula: Term, *, is_whole: bool) -> Rival | None:
        reader = statement.reader
        own = next((at for at, layer in enumerate(self.graph.layers) if reader.startswith(layer.metric_id(""))), None)
        name = written.name if own is None else reader.rpartition(".")[2]
        options: list[tuple[tuple[bool, bool, int, str], _Metric, Likeness]] = []
        for metric in {id(one): one for table in _tables(formula) for one in self._by_table.get(table, ())}.values():
            # A layer may build its metrics from one another. Of two layers, the later one has the copy.
            if reader in metric.sources or (own is not None and self.graph.layers.index(metric.layer) >= own):
                continue
            alike = is_whole and _words(name) == _words(metric.name.rpartition(".")[2]) != set()
            if likeness := Comparison(metric.target, self._unique, alike=alike).of(formula):
                count = len(likeness.differences)
                options.append(((count > 0, not alike, count, metric.name), metric, likeness))
        if not options:
            return None
        _, metric, likeness = min(options, key=lambda one: one[0])
        shown = name if own is None else ""
        return Rival(metric.layer, metric.name, reader, shown, written.at, formula, likeness.differences, is_whole)


def _parts(formula: Term) -> Iterator[Term]:
    """A formula's arithmetic, down to its totals."""
    yield formula
    for arg in () if total_of(formula) else formula.args:
        yield from _parts(arg) if arg.total else ()


def _read(term: Term) -> Iterator[Term]:
    """The columns that bring totals into a value."""
    for arg in () if term.origin else term.args:
        yield from () if not arg.total else (arg,) if arg.at else _read(arg)


def _tables(formula: Term) -> set[str]:
    """The tables that its totals are over, and those that their groups were made from."""
    found: set[str] = set()
    for total in filter(None, map(total_of, _parts(formula))):
        found.update(total.tables)
        for inner in filter(None, (total.groups, bare(total.value))):
            found |= _tables(inner) if inner.total else set()
    return found


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z0-9]+", name.lower()) if word not in _FILLERS}
