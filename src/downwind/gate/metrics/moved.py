"""The metrics whose numbers a change moves."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from downwind.gate.change import Change
from downwind.gate.logic import logic_changes
from downwind.gate.metrics.faults import broken
from downwind.gate.removals import removals
from downwind.gate.rule import affected
from downwind.link.definitions import Metric
from downwind.link.graph import Graph
from downwind.link.layer import METRIC_KIND, Defined, Layer, meta
from downwind.link.questions import walks
from downwind.metrics.drift import Drift
from downwind.metrics.moves import Move, Sides
from downwind.model.assets import Ref, asset_name
from downwind.model.findings import WAIVE, Affected, Finding, Level
from downwind.model.place import BlindSpot, Place
from downwind.sources.semantic.formula import metric_formula

_MOST_SAID = 3
_TELL = "If the meaning is new, give it a new name. If not, tell its users that their numbers will move."
_TIER_1 = f"It is tier 1: raise `version` under its `meta`, give the new meaning a new name, or run {WAIVE}."


def moved_metrics(change: Change) -> Iterator[Finding | BlindSpot]:
    judge = _Judge(change)
    yield from judge.findings()
    yield from judge.blind_spots


def _metrics(graph: Graph) -> dict[str, tuple[Layer, Defined[Metric]]]:
    return {layer.metric_id(name): (layer, one) for layer in graph.layers for name, one in layer.metrics.items()}


def _is_tier_1(metric: Metric) -> bool:
    return re.fullmatch(r"(?:t(?:ier)?[ _-]?)?1(?:\.0)?", meta(metric, "tier").lower()) is not None


def _version(metric: Metric) -> list[int]:
    """A metric without one is at version 1."""
    numbers = [int(part[:18]) for part in re.findall(r"\d+", meta(metric, "version") or "1")]
    return numbers + [0] * (4 - len(numbers))


class _Judge:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.blind_spots: list[BlindSpot] = []
        self.old, self.new = _metrics(change.before), _metrics(change.after)
        self.sides = Sides(change.before, change.after, lambda ref: removals(change).renamed(ref))

    def findings(self) -> Iterator[Finding]:
        moves = {one: move for one in self.old if one in self.new and (move := self._redefined(one))}
        drifting: dict[tuple[Drift, bool], dict[str, bool]] = {}
        for own, (layer, was) in self.old.items():
            if was.at.foreign and own not in self.new:
                continue
            if own not in self.new:
                yield from self._removed(own, layer, was)
                continue
            layer, now = self.new[own]
            is_guarded = _is_tier_1(was.what) or _is_tier_1(now.what)
            if move := moves.get(own):
                follows = any(layer.metric_id(name) in moves for name in metric_formula(layer, now.what.name).metrics)
                if is_guarded or not follows or _own_terms(was.what) != _own_terms(now.what):
                    yield self._moved(own, move, is_guarded)
            elif is_guarded and (cause := self._cause(own)):
                message = f"the metric `{now.what.name}` moves, because {cause.message}"
                yield self._judged(own, replace(cause, message=message), is_guarded)
            elif own in self._below_edits and (found := self.sides.drifted(own)):
                drifting.setdefault(found[0], {})[own] = is_guarded and found[0][0].is_sure
            elif _is_tier_1(was.what) and not _is_tier_1(now.what):
                message = f"the metric `{now.what.name}` is no longer tier 1, so a change to it will not block"
                yield Finding("metric-changed", "warning", message, "Have its owners agree.", own, now.at, "tier")
        for (drift, has_come), guards in drifting.items():
            # One cause is one finding, but each guarded metric needs a version or a waiver of its own.
            guarded, rest = ([one for one in guards if guards[one] is wanted] for wanted in (True, False))
            for metrics in ([*guarded[:1], *rest], *([one] for one in guarded[1:])):
                yield self._drifted(metrics, drift, has_come, is_guarded=bool(guarded))

    def _redefined(self, own: str) -> Move | None:
        layer, now = self.new[own]
        formula, name = metric_formula(layer, now.what.name), now.what.name
        parts = {own, *map(layer.model_id, formula.models)}
        before = metric_formula(self.old[own][0], name)
        if layer.incomplete and formula.inherited and not before.inherited:
            self._unjudged(now.at, f"`{name}` {formula.inherited[0].detail}{formula.inherited[0].hint}")
        # A broken metric is reported as that, and one that is mended had no number.
        if parts.isdisjoint(self._defined_anew) or any(f.problems or f.inherited for f in (formula, before)):
            return None
        faulty = {(fault.reader, fault.at.line) for fault in self.change.new_faults if fault.counts}
        if any((layer.model_id(model), measure.sql.line) in faulty for model, measure in formula.measures):
            return None
        return self.sides.redefined(own)

    def _unjudged(self, at: Place, what: str) -> None:
        self.blind_spots.append(BlindSpot(at, f"{what} It may be in a file that could not be read"))

    @cached_property
    def _defined_anew(self) -> set[str]:
        """A unit's result holds no logic here, so its inputs say whether it may have changed."""
        before = self.change.before.unit_keys()
        return {one for key, unit in self.change.after.unit_keys().items() if key not in before for one in unit.shapes}

    def _removed(self, own: str, layer: Layer, was: Defined[Metric]) -> Iterator[Finding]:
        is_unread = any(one.incomplete for one in self.change.after.layers if one.system == layer.system)
        is_said = any(fault.name == asset_name(own) for fault in self.change.faults("asset"))
        is_said |= any(one.field == was.what.name for one in broken(self.change.after))
        is_guarded = _is_tier_1(was.what)
        moved = any(one.what.name == was.what.name for key, (_, one) in self.new.items() if key not in self.old)
        if is_unread and not self.change.newly_blind(was.at.path):
            self._unjudged(was.at, f"The metric `{was.what.name}` is gone.")
        if not (is_unread or moved or was.what.hidden or (is_said and not is_guarded)):
            advice = "Notebooks and tools may still query it. Ask its owners" + f", and run {WAIVE}" * is_guarded
            sources = self.change.sources
            yield Finding(
                "metric-changed", "error" if is_guarded else "warning", f"the metric `{was.what.name}` was removed",
                f"{advice}.", own, sources.follow(was.at)[0], was=sources.then(was.at),
            )  # fmt: skip

    def _moved(self, own: str, move: Move, is_guarded: bool) -> Finding:
        more = len(move.differences) - _MOST_SAID
        how = ", and ".join(move.differences[:_MOST_SAID]) + f", and {more} more" * (more > 0)
        how = re.sub(r"(?<=`)[^`]*'[^`]*(?=`)", lambda sql: self.change.sources.derived(sql[0]), how)
        message = f"the metric `{self.new[own][1].what.name}` is computed differently" + f": it {how}" * bool(how)
        old, new = map(self.change.sources.derived, (move.was, move.now))
        finding = Finding("", "warning", message, "", own, self._edited_line(own), was=old, code=new)
        return self._judged(own, finding, is_guarded)

    @cached_property
    def _below_edits(self) -> set[str]:
        """The assets that are made from one that has changed."""
        edited = self._defined_anew | {old.id for old, new in self.change.assets if new}
        return {one.asset.id for one in walks.downstream(self.change.after, map(Ref, sorted(edited)))}

    def _drifted(self, metrics: list[str], drift: Drift, has_come: bool, *, is_guarded: bool) -> Finding:
        sources, own, at = self.change.sources, metrics[0], drift.at
        # Where a macro or a column's type has changed, the file has not.
        at = sources.first_edit(at) if sources.changed(at) and not (has_come and sources.is_new(at)) else at
        others = f" and {len(metrics) - 1} more" * bool(metrics[1:])
        verb = "may move" if not drift.is_sure else "move" if others else "moves"
        message = (
            f"the metric `{self.new[own][1].what.name}`{others} {verb}, because "
            f"`{asset_name(drift.asset)}` {'now' if has_come else 'no longer'} {drift.what}"
        )
        was = sources.replaced_by(at) if sources.is_new(at) else sources.now(at)
        finding = self._judged(
            own, Finding("", "warning", message, "", own, at, was=was, code=sources.now(at)), is_guarded
        )
        rest = (self.change.after.asset(one) for one in metrics[1:])
        also = [Affected.of(one) for one in rest if one]
        return replace(finding, downstream=tuple(dict.fromkeys((*also, *affected(self.change, map(Ref, metrics))))))

    def _edited_line(self, own: str) -> Place:
        reached = [one for one in walks.upstream(self.change.after, [Ref(own)]) if one.depth <= 2]
        places = [hop.edge.at for one in reached for hop in one.hops if hop.edge.named and one.depth == 1]
        places += [hop.edge.at for one in reached for hop in one.hops if hop.edge.target.asset != own]
        return next(filter(self.change.sources.is_new, places), self.new[own][1].at)

    def _judged(self, own: str, finding: Finding, is_guarded: bool) -> Finding:
        was, now = self.old[own][1].what, self.new[own][1].what
        level: Level = "error" if is_guarded else "warning"
        message, advice = finding.message, _TIER_1 if is_guarded else _TELL
        if _version(now) > _version(was):
            level, message = "note", f"{message} (as version {meta(now, 'version')})"
            advice = "Tell its users that their numbers will move."
        downstream = affected(self.change, [Ref(own)])
        at, old, new = finding.at, finding.was, finding.code
        return Finding("metric-changed", level, message, advice, own, at, None, (), downstream, old, new)

    def _cause(self, own: str) -> Finding | None:
        """The change of logic upstream that moves a metric."""
        graph = self.change.after
        at = self.new[own][1].at
        for cause in logic_changes(self.change):
            if any(one.kind == METRIC_KIND and (one.name, one.at) == (asset_name(own), at) for one in cause.downstream):
                above = {one.asset.id for one in walks.upstream(graph, [Ref(own)])}
                between = {cause.asset, *(one.asset.id for one in walks.downstream(graph, [Ref(cause.asset)]))} & above
                # Edges only say that it may move. Where plain queries lead there, the formulas say whether it does.
                if not all(side.is_plain(one) for side in self.sides.deep for one in between if side.graph.asset(one)):
                    return cause
                if not self.sides.is_same(own):
                    return cause
        return None


def _own_terms(metric: Metric) -> object:
    """What a metric itself says, apart from the metrics that it uses."""
    inputs = [(one.name, one.alias, one.params, [sql.text for sql in one.filters]) for one in metric.inputs]
    return metric.type, inputs, metric.params, [sql.text for sql in (metric.expr, *metric.filters) if sql]
