"""Compares two versions of a contract: structure, promises, deprecations and terms."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime

from downwind.contracts import deprecation
from downwind.contracts.evolution import access, structure
from downwind.contracts.evolution.promises import compare_promises
from downwind.contracts.evolution.terms import compare_terms
from downwind.contracts.model import Contract, Cover
from downwind.model.assets import within
from downwind.model.findings import Finding, in_order
from downwind.model.place import Place


def compare_contracts(
    old: Contract, new: Contract, *, mode: str | None = None, inclusion: bool = False, today: date | None = None
) -> list[Finding]:
    """All that two files show by themselves. With no `mode`, the old contract's own holds."""
    today = today or datetime.now(UTC).date()
    found = list(compare_terms(old, new, {one.name: f"contract:{one.asset_name}" for one in old.schema}, today))
    for one in old.schema:
        then = Cover(old, one, f"contract:{one.asset_name}")
        same = [other for other in new.schema if other.asset_name.lower() == one.asset_name.lower()]
        if same:
            now = Cover(new, next((other for other in same if other.name == one.name), same[0]), then.asset)
            found += compare_covers(then, now, (), today, mode=mode, inclusion=inclusion)
        elif mode != "NONE" or one.deprecated:
            found += uncovered(then, new.at(None, "schema"), today)
    return list(in_order(found))


def compare_covers(
    old: Cover,
    new: Cover,
    earlier: Sequence[Cover],
    today: date,
    *,
    mode: str | None = None,
    inclusion: bool = False,
    written_on: date | None = None,
) -> Iterator[Finding]:
    """`earlier` are the versions before `old`, newest first. With no `written_on`, no date counts as backdated."""
    mode = mode or old.contract.mode
    promises = list(compare_promises(old, new, today))
    broken = list(structure.compare_structure(old, new, earlier, mode, today, inclusion=inclusion))
    yield from broken
    # A list of valid values is structure and quality at once.
    said = {one.field for one in broken}
    yield from (one for one in promises if not (one.field in said and one.cause == "valid values"))
    yield from access.lost_relationships(old, new)
    yield from structure.reused_names(old, new, earlier, mode)
    yield from deprecation.compare_dates(old, new, written_on or date.min)
    gone = [path for path in deprecation.announced(old.object) if path and path not in new.object.fields]
    for path in gone:
        inside = any(within(path, outer) for outer in gone if outer != path)
        if not inside and (finding := deprecation.removed_early(old, new, path, today)):
            yield finding


def removed_paths(old: Cover, new: Cover) -> list[str]:
    """Without those inside them."""
    now = new.object.fields
    return [
        path for path in old.object.fields if path not in now and ("." not in path or path.rpartition(".")[0] in now)
    ]


def uncovered(old: Cover, at: Place, today: date, how: str = "is no longer under contract") -> Iterator[Finding]:
    """The finding for a schema object that is gone, unless its deprecation has run its course."""
    if why := deprecation.unfinished(old, "", today):
        message, advice = f"{old.label()} is removed {why}", "Keep it until its removal date."
        yield Finding("deprecation-unfinished", "error", message, advice, old.asset, at)
    elif not deprecation.is_finished(old, "", today):
        message = f"{old.label()} {how}, which ends every promise that `{old.contract.title}` made of it"
        advice = f"Keep it, and give notice with `downwind deprecate {old.object.asset_name}`."
        yield Finding("contract-removed", "error", message, advice, old.asset, at)
