"""Functions and procedures, and those who call them."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.reliance import let_down
from downwind.gate.rule import label, rule
from downwind.link.graph import Graph
from downwind.link.results import Relies, Signature, Usage
from downwind.model.assets import Ref
from downwind.model.findings import Finding
from downwind.model.types import Type, sql_type

# What PostgreSQL converts an argument to by itself.
_WIDENS = {
    "integer": ("decimal", "float"), "decimal": ("float",),
    "date": ("timestamp", "timestamptz"), "timestamp": ("timestamptz",),
}  # fmt: skip


@rule()
def routine_changed(change: Change) -> Iterator[Finding]:
    """A function or procedure is removed, is renamed or changes its arguments while something still calls it.

    Downwind checks the number and names of a call's arguments, and in PostgreSQL also their types. Adding a parameter
    with a default passes, and so does adding an overload beside the old one.

    ## How to fix it

    Change the callers in the same pull request, or keep the old name and arguments until they have moved.
    """
    said = {fault.at for fault in change.faults("asset")}
    differing = {(one.name, one.parameters, one.gone) for one in change.old.routines}
    differing ^= {(one.name, one.parameters, one.gone) for one in change.new.routines}
    drops = [one for one in change.new.routines if one.gone and change.sources.is_new(one.at)]
    retyped = _retyped(change)
    names = {name[-1] for name, _, _ in differing} | {one.name[-1] for one in drops}
    for name in sorted(names | {call.ref.leaf for call in retyped}):
        then, now = (_standing(_usages(graph, name), name) for graph in (change.before, change.after))
        dropped = [one for one in drops if one.name[-1] == name]
        # A schema file that the change leaves alone does not bring back what a migration drops.
        now = [one for one in now if one in change.new.routines or not any(_drops(drop, one) for drop in dropped)]
        groups: dict[Signature, list[Relies]] = {}
        for usage in _usages(change.after, name):
            for call in (one for one in usage.relies if one.need == "call" and one.ref.leaf == name):
                meant = [one for one in _meant(then, call, usage) if _takes(one, retyped.get(call, call))]
                others = [one for one in now if one not in then or any(_system(one.id) == _system(m.id) for m in meant)]
                if meant and call.at not in said and not any(_takes(one, call) for one in others):
                    groups.setdefault(meant[0], []).append(call)
        for old, calls in groups.items():
            if change.newly_blind(old.at.path) and not dropped:
                continue
            kept = [one for one in now if one.id == old.id]
            edits = [one.at for one in (*kept, *dropped) if change.sources.is_new(one.at)]
            at = edits[0] if edits else change.sources.follow(old.at)[0]
            how = (
                "takes other arguments, but is still called with the old ones"
                if kept
                else "is gone but is still called"
            )
            if old in now:
                how = "does not take the type that an argument now has"
                at = calls[0].at
            advice = "Change its callers in this pull request, or keep the old form until they have moved."
            was = change.sources.then(old.at) if change.sources.changed(old.at) else ""
            ref = Ref(old.id)
            yield let_down(change, "routine-changed", "error", (f"{label(ref)} {how}", advice), ref, calls, at, was)


def _retyped(change: Change) -> dict[Relies, Relies]:
    """The calls that stand as they were written and now pass other types, each with what it was."""
    then: dict[object, list[Relies]] = {}
    for one in (one for one in change.old.relies if one.need == "call"):
        then.setdefault((one.reader, one.ref, change.sources.follow(one.at)[0]), []).append(one)
    calls = (one for one in change.new.relies if one.need == "call" and not change.sources.is_new(one.at))
    pairs = ((now, then.get((now.reader, now.ref, now.at), [])) for now in calls)
    return {now: olds[0] for now, olds in pairs if olds and all(one.what != now.what for one in olds)}


def _drops(statement: Signature, routine: Signature) -> bool:
    stated, own = statement.parameters, routine.parameters
    is_named = statement.id.lower() == routine.id.lower()
    return is_named and (stated is None or own is None or [one.kind for one in stated] == [one.kind for one in own])


def _usages(graph: Graph, name: str) -> list[Usage]:
    return [graph.usage(unit) for unit in graph.summaries if name in unit.routines]


def _standing(usages: list[Usage], name: str) -> list[Signature]:
    return [one for usage in usages for one in usage.routines if one.name[-1] == name and not one.gone]


def _system(asset_id: str) -> str:
    return asset_id.partition(":")[0]


def _meant(routines: list[Signature], call: Relies, usage: Usage) -> list[Signature]:
    """Those of the caller's own system, or else of one whose tables it uses."""
    reached = {_system(use.asset) for use in usage.bindings}
    own = [one for one in routines if _system(one.id) == _system(call.reader)]
    return own or [one for one in routines if not reached or _system(one.id) in reached]


def _takes(routine: Signature, call: Relies) -> bool:
    schema, parameters = call.ref.parent.field, routine.parameters
    if schema and routine.name[1:] and schema != routine.name[-2].lower() and "dw__" not in schema + routine.name[-2]:
        return False
    if parameters is None or any(one.many for one in parameters):
        return True
    given = [one.rpartition("=") for one in call.what]
    names = [one.name.lower() for one in parameters]
    kinds = {name.lower() or index: kind for index, (name, _, kind) in enumerate(given)}
    if len(given) > len(parameters) or any(isinstance(key, str) and key not in names for key in kinds):
        return False
    passed = ((one, kinds.get(index, kinds.get(names[index]))) for index, one in enumerate(parameters))
    return all(one.optional if kind is None else _converts(kind, sql_type(one.kind)) for one, kind in passed)


def _converts(kind: str, parameter: Type) -> bool:
    return kind in ("", "unknown", parameter.kind) or not parameter.known or parameter.kind in _WIDENS.get(kind, ())
