"""Promises that dbt projects make."""

import re
from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.reliance import edit_about
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, finding, label, rule
from downwind.link.graph import Graph
from downwind.link.results import Binding
from downwind.model.assets import Asset, Ref, walk_fields
from downwind.model.findings import Finding
from downwind.model.place import Place
from downwind.model.types import Type
from downwind.repo import clock
from downwind.sql.templates.refs import REF

_HOLDS_CONSTRAINTS = ("table", "incremental")
_NEW_VERSION = "Keep the promise, or put the change in a new version of the model."
_AGREE = "Make the model and its contract agree, or dbt will refuse to build it."


@rule(cause="break")
def dbt_contract_broken(change: Change) -> Iterator[Finding]:
    """A dbt model breaks its enforced contract.

    The model must select exactly the contract's columns, with their types. Editing the contract along with the SQL does
    not help. These changes fail even if Downwind sees no reader:

    - A promised column, or a field of a struct, is removed, gets a narrower type or loses `not_null`.
    - A constraint that the adapter enforces is removed, or a model with constraints becomes a view.
    - The contract is no longer enforced.

    Adding a column passes, and so does using a synonym for a type. A wider type passes too, except in a versioned
    model, where dbt also refuses it.

    This rule also applies to any model whose `access` or `group` no longer allows an existing `ref` to it.

    ## How to fix it

    Add a new version of the model, and keep the old one until its readers have moved. You can remove a model once its
    `deprecation_date` has come, and an old version that has no such date at any time.
    """
    # A removal that has readers is reported with them.
    said = {removal.ref for removal in removals(change) if removal.broken}
    found: dict[Ref, tuple[Place, str]] = {}
    for old, new in change.assets:
        new = new or (_heir(change, old) if old.promised else None)
        if not old.promised or (new and new.unread) or (new is None and _may_go(change, old)):
            continue
        if new is None or not new.promised:
            what = "is no longer enforced" if new else "is gone, and so is the model"
            at = change.sources.first_edit(old.promised[0].at.on(1)) if new else old.at
            found[Ref(old.id)] = at, f"the contract of {label(Ref(old.id))} {what}"
            continue
        now = dict(walk_fields(new.promised))
        for path, promise in walk_fields(old.promised):
            ref, kept = Ref(old.id, path), now.get(path)
            if "." in path and ref.parent in found:
                continue
            if kept is None:
                found[ref] = change.sources.follow(promise.at)[0], f"{label(ref)} was promised, and is gone"
            elif not kept.type.holds(promise.type) or (old.governed.versioned and _is_another(promise.type, kept.type)):
                found[ref] = kept.at, f"{label(ref)} was promised as {promise.type}, and is now {kept.type}"
            elif kept.nullable and not promise.nullable:
                found[ref] = kept.at, f"{label(ref)} was promised never to be null"
        if all(ref.asset != old.id for ref in found) and (lost := _term_lost(old, new)):
            word, what = lost
            at = edit_about(change, word, new.promised[0].at, new.at)[0]
            found[Ref(old.id)] = at, f"{label(Ref(old.id))} {what}"
    yield from _shut_out(change)
    promised = set(found)
    for fault in change.faults("contract"):
        was = change.before.field(fault.refs[0])
        at = change.sources.follow(was.at)[0] if was and not change.after.field(fault.refs[0]) else fault.at
        found.setdefault(fault.refs[0], (at, fault.detail))
    for ref, (at, message) in found.items():
        if ref not in said:
            advice = _NEW_VERSION if ref in promised else _AGREE
            yield finding(change, "dbt-contract-broken", "error", message, advice, ref, at, flows=[ref])


def _is_another(old: Type, new: Type) -> bool:
    """As dbt compares them, which is without their lengths and digits."""
    sized = old.kind in ("integer", "float")
    return old.known and new.known and (old.kind != new.kind or (sized and old.size != new.size))


def _term_lost(old: Asset, new: Asset) -> tuple[str, str] | None:
    """A word of the setting that changed, and what happened."""
    then, now = old.governed, new.governed
    if then.access == "public" != now.access:
        return "access", f"was public, and is now {now.access}"
    if old.built not in _HOLDS_CONSTRAINTS or not then.constraints:
        return None
    if new.built not in _HOLDS_CONSTRAINTS:
        return "materialized", f"is now built as {new.built}, which holds none of its constraints"
    lost = (one for one in then.constraints if one not in now.constraints and one[0] in then.enforced[1:])
    return next(((kind, f"has lost a `{kind}` constraint that it promised") for kind, _ in lost), None)


def _shut_out(change: Change) -> Iterator[Finding]:
    then, now = _barred(change, change.before), _barred(change, change.after)
    groups: dict[str, list[Broken]] = {}
    for use in (use for key, use in now.items() if key not in then):
        groups.setdefault(use.asset, []).append(Broken(use.at, use.reader))
    for asset_id, broken in groups.items():
        model = change.after.asset(asset_id)
        assert model is not None
        message = f"{label(Ref(asset_id))} is {model.governed.access}, so these may not `ref` it"
        at = edit_about(change, model.governed.access, model.at)[0]
        advice = "Widen its `access`, or move its readers to a model that they may use."
        yield finding(change, "dbt-contract-broken", "error", message, advice, Ref(asset_id, "access"), at, broken)


def _barred(change: Change, graph: Graph) -> dict[tuple[str, str], Binding]:
    """The refs that dbt refuses, among those to what the change touches."""
    found = {}
    for model in filter(None, map(graph.asset, sorted(change.touched))):
        was, now = change.before.asset(model.id), model.governed
        if now.access != "private" and not (was and was.governed.access == "public" != now.access):
            continue
        for use in graph.bindings(model.id):
            reader = graph.asset(use.reader) if any(part.lower().startswith(REF) for part in use.written) else None
            is_outside = reader and now.access == "private" and reader.built and reader.governed.group != now.group
            if reader and (is_outside or reader.system != model.system):
                found[model.id, reader.id] = use
    return found


def _versions(change: Change, model: str) -> list[Asset]:
    """The head's models of this name, in any system, oldest version first."""
    pattern = re.compile(rf"[^:]*:{re.escape(model)}(?:_v\d[\w.]*)?")
    ids = sorted(filter(pattern.fullmatch, change.after.asset_ids), key=lambda one: (len(one), one))
    return [asset for one in ids if (asset := change.after.asset(one)) and asset.built]


def _heir(change: Change, old: Asset) -> Asset | None:
    """The same model under a new id, because it has got versions or its project has moved."""
    return next((one for one in _versions(change, old.name) if not change.before.asset(one.id)), None)


def _may_go(change: Change, old: Asset) -> bool:
    notices = (one for usage in change.before.usages(old.id) for one in usage.deprecated if one.ref == Ref(old.id))
    if days := [one.remove_after for one in notices if one.remove_after]:
        return max(days) <= clock.today().isoformat()
    versioned = re.fullmatch(r"(.+)_v\d[\w.]*", old.name)
    return bool(versioned and _versions(change, versioned[1]))
