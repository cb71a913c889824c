"""What a contract promises as a whole: service levels, owners, and the policy that guards the rest."""

from collections.abc import Iterator
from datetime import date

from downwind.contracts import ownership, service_levels
from downwind.contracts.evolution import access
from downwind.contracts.evolution.promises import RESTORE
from downwind.contracts.model import Contract, Sla, version_key, words
from downwind.model.findings import WAIVE, Finding, Level

_FOR_A_WHILE = f"Put it back. If the readers agree to relax it for a while, run {WAIVE}."


def compare_terms(old: Contract, new: Contract, assets: dict[str, str], today: date) -> Iterator[Finding]:
    """`assets` has an id for each old object's name. A finding's field is an ODCS key, so that a waiver can name it."""
    asset = next(iter(assets.values()), f"contract:{new.id}")
    for sla in old.slas:
        about = (assets.get(one.name) for name in words(sla.element) for one, _ in old.locate(name))
        yield from _service_level(old, new, next(about, None) or asset, sla)
    for key, lost in _lost_owners(old, new, today):
        advice = f"Name whoever takes over under `{key}`."
        yield Finding(
            "promise-weakened", "error", f"`{new.title}` no longer has {lost}", advice, asset, new.at(None, key), key
        )
    for key, what in access.lost_access(old, new):
        advice = "Make sure that whoever connects that way has been told."
        yield Finding("promise-weakened", "warning", f"`{new.title}` {what}", advice, asset, new.at(None, key), key)
    for key, what in _weaker_policy(old, new):
        advice = (
            "This change is still judged by the old policy. Make sure that the readers' owners agree to the new one."
        )
        yield Finding("policy-weakened", "warning", f"`{new.title}` {what}", advice, asset, new.at(None, key), key)


def _elements(contract: Contract, sla: Sla) -> set[str]:
    names = words(sla.element)
    found = {name: contract.locate(name) for name in names}
    return {f"{one[0][0].name}.{one[0][1]}" if one else name.lower() for name, one in found.items()}


def _may_become(old: Contract, new: Contract, sla: Sla) -> set[str] | None:
    """Its elements, with the fields that replace them. None if they have left the contract, which is judged apart."""
    targets = [target for name in words(sla.element) for target in old.locate(name)[:1]]
    heirs = {
        f"{one.name}.{heir}"
        for name in words(sla.element)
        for contract in (old, new)
        for one, path in contract.locate(name)[:1]
        if (heir := one.heir(path))
    }
    if targets and not any(
        other.name == one.name or other.asset_name == one.asset_name for one, _ in targets for other in new.schema
    ):
        return None
    return heirs


def _service_level(old: Contract, new: Contract, asset: str, sla: Sla) -> Iterator[Finding]:
    heirs, elements = _may_become(old, new, sla), _elements(old, sla)
    if heirs is None:
        return
    alike = [other for other in new.slas if service_levels.kind(other) == service_levels.kind(sla)]
    # An element that named nothing may be put right.
    loose = not all(old.locate(name) for name in words(sla.element))
    same = [one for one in alike if loose or elements <= _elements(new, one) or heirs & _elements(new, one)]
    same += [one for one in alike if one.element == sla.element]
    shortfalls = [(one, _shortfall(sla, one)) for one in same]
    if any(how is None for _, how in shortfalls):
        return
    written = [(one.element, service_levels.describe(one)) for one in old.slas if one.property == sla.property]
    moved = [one for one in alike if (one.element, service_levels.describe(one)) not in written]
    level: Level = "error"
    if shortfalls:
        edited, how = next((pair for pair in shortfalls if pair[0] in moved), shortfalls[0])
        at, advice = new.at(edited, "value"), _FOR_A_WHILE
        if service_levels.compare(sla, edited) == "unknown" and not service_levels.is_standard(sla):
            level, advice = "warning", "Reviewer: check that it is not weaker."
    elif moved:
        how = f"is now measured on `{moved[0].element or 'nothing'}`, not on `{sla.element}`"
        at, advice = new.at(moved[0], "element"), RESTORE
    else:
        how, at, advice = f"of {service_levels.describe(sla)} is removed", new.at(None, "slaProperties"), RESTORE
    message = (
        f"the {sla.property} SLA {how}"
        if not shortfalls and not moved
        else f"the {sla.property} SLA of `{new.title}` {how}"
    )
    yield Finding("promise-weakened", level, message, advice, asset, at, f"slaProperties.{sla.property}")


def _shortfall(old: Sla, new: Sla) -> str | None:
    values = f"from {service_levels.describe(old)} to {service_levels.describe(new)}"
    verdict = service_levels.compare(old, new)
    if verdict != "kept":
        return f"is relaxed {values}" if verdict == "weaker" else f"changed {values}, which may be weaker"
    if (arrival := old.custom.get("arrivedAt")) != new.custom.get("arrivedAt"):
        return f"is now measured by {_clock(new.custom.get('arrivedAt'))}, not by {_clock(arrival)}"
    then, now = service_levels.percentile(old), service_levels.percentile(new)
    return f"is relaxed from percentile {then:g} to {now:g}" if now < then else None


def _clock(column: object) -> str:
    return f"`{column}`" if column else "the newest row"


def _lost_owners(old: Contract, new: Contract, today: date) -> Iterator[tuple[str, str]]:
    """One person may hand over to another. A place that falls empty is a loss."""
    lost = ownership.present(old, today) - ownership.present(new, today)
    roles = [one.role.lower() for one in ownership.members(new, today)]
    gone = [one for one in ownership.owners(old, today) if one.role.lower() not in roles]
    if kinds := sorted(lost - {ownership.ON_CALL}):
        yield "team", " or ".join(kinds)
    elif not roles and (gone or (_named_owner(old) and not _named_owner(new))):
        yield "team", "an owner"
    elif (owning := [one for one in gone if "owner" in one.role.lower()]) and len(ownership.owners(old, today)) > sum(
        "owner" in role for role in roles
    ):
        yield "team", f"its {owning[0].role}, {owning[0].username}"
    if ownership.ON_CALL in lost or ownership.has_pager(old, today) > ownership.has_pager(new, today):
        yield "support", ownership.ON_CALL


def _named_owner(contract: Contract) -> object:
    return contract.team_name or contract.custom.get("owner")


def directions(mode: str) -> set[str]:
    found = set(mode.split("_")) - {"NONE"}
    return found - {"FULL"} | {"BACKWARD", "FORWARD"} if "FULL" in found else found


def _weaker_policy(old: Contract, new: Contract) -> Iterator[tuple[str, str]]:
    if not directions(old.mode) <= directions(new.mode):
        yield "compatibility", f"lowers its compatibility from {old.mode} to {new.mode}"
    if old.blocking and not new.blocking:
        yield "enforcement", "goes from blocking to shadow"
    if new.notice_days < old.notice_days:
        yield "noticeDays", f"shortens its notice from {old.notice_days} days to {new.notice_days}"
    if new.tier > old.tier:
        yield "tier", f"drops from tier {old.tier} to tier {new.tier}"
    if old.closed and not new.closed:
        yield "closed", "now allows fields that it does not declare"
    if freed := [name for name in old.reserved if name not in new.reserved]:
        yield "reserved", f"no longer reserves {', '.join(f'`{name}`' for name in freed)}"
    if old.regions and not (new.regions and set(new.regions) <= set(old.regions)):
        yield "regions", f"now lets its classified fields go to {', '.join(new.regions) or 'any region'}"
    if dropped := [one.name for one in old.consumers if all(one.name != other.name for other in new.consumers)]:
        yield "consumers", f"no longer lists {', '.join(f'`{name}`' for name in dropped)} among its consumers"
    starts = [
        {
            (one.name, path): str(it.custom.get("holdsFrom") or "")
            for one in side.schema
            for path, it in one.fields.items()
        }
        for side in (old, new)
    ]
    if later := [start for key, start in starts[1].items() if start > starts[0].get(key, "")]:
        yield "holdsFrom", f"no longer holds for rows before {max(later)}"
    if version_key(new.version) < version_key(old.version):
        yield "version", f"goes back from version {old.version} to {new.version}"
