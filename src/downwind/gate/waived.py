"""Applies `downwind-waivers.yaml` to findings, and reports the waivers that do not hold."""

from collections.abc import Callable, Collection, Iterator
from datetime import date

from msgspec.structs import replace

from downwind.contracts import WAIVERS
from downwind.contracts.waivers import LONGEST, Waiver, is_ending, read_waivers, repos_behind
from downwind.gate.change import Change
from downwind.gate.rules import all_rules
from downwind.gate.rules.data import DATA_RULES
from downwind.model.assets import asset_name
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Finding, Level
from downwind.model.place import Place
from downwind.repo import clock
from downwind.repo.tree import Tree, Unavailable

#: These show a reviewer that the gate itself is being loosened.
NEVER = ("config-narrowed", "waiver-invalid", "waiver-stale")
# These take the name of the asset that they describe, and do not make it ambiguous.
_NAMESAKES = ("contract:", "consumer:", "schema:")


def waivers_in(tree: Tree) -> list[Waiver]:
    try:
        return read_waivers(tree.text(WAIVERS)) if WAIVERS in tree else []
    except Unavailable as error:
        raise DownwindError(f"{WAIVERS} is not read, because {error}.") from None


def with_waivers(
    change: Change, findings: list[Finding], levelled: Callable[[Finding], Finding | None]
) -> list[Finding]:
    today, waivers = clock.today(), waivers_in(change.sources.head)
    ids = {*change.before.asset_ids, *change.after.asset_ids, *(finding.asset for finding in findings)}
    valid = {waiver: _meant(waiver, ids) for waiver in waivers if not fault_of(waiver, today, ids)}
    own = [
        [
            waiver
            for waiver in valid
            if waiver.is_for(one) and (one.asset in valid[waiver] or one.asset.startswith(_NAMESAKES))
        ]
        for one in findings
    ]
    used = {waiver for some in own for waiver in some}
    reports = []
    for waiver in waivers:
        at = Place(change.repo, WAIVERS, waiver.line)
        if waiver not in valid:
            level: Level = "error" if _is_new(change, waiver) else "warning"
            reports.append(invalid(waiver, fault_of(waiver, today, ids), at, level))
        elif waiver.has_expired(today):
            reports.append(expired(waiver, at))
        elif waiver not in used and waiver.rule not in DATA_RULES:
            fresh, message = _is_new(change, waiver), f"the waiver of {waiver.subject} is unused"
            advice = "Check its rule, asset and field." if fresh else "If what it let through has merged, remove it."
            reports.append(_finding("waiver-stale", "warning" if fresh else "note", waiver, at, message, advice))
    return [
        *(waive(one, some, today) for one, some in zip(findings, own, strict=True)),
        *filter(None, map(levelled, reports)),
    ]


def _meant(waiver: Waiver, asset_ids: Collection[str]) -> list[str]:
    """A whole id or name comes before an ending."""
    endings = sorted(one for one in asset_ids if is_ending(waiver.asset, one) and not one.startswith(_NAMESAKES))
    whole = [one for one in endings if one == waiver.asset]
    return whole or [one for one in endings if asset_name(one).lower() == waiver.asset.lower()] or endings


def _is_new(change: Change, waiver: Waiver) -> bool:
    if not change.sources.changed(WAIVERS):
        return False
    try:
        earlier = waivers_in(change.sources.base)
    except DownwindError:
        return True
    return all((one.subject, one.expires, one.flaw) != (waiver.subject, waiver.expires, waiver.flaw) for one in earlier)


def fault_of(waiver: Waiver, today: date, asset_ids: Collection[str]) -> str:
    if fault := waiver.fault(today):
        return fault
    if waiver.rule in NEVER:
        return "is for a rule that cannot be waived"
    if waiver.rule not in all_rules():
        return f"names no rule that there is. {did_you_mean(waiver.rule, all_rules()).strip()}".rstrip(". ")
    meant = _meant(waiver, asset_ids)
    return f"could be for {' or '.join(f'`{one}`' for one in meant[:3])}" if meant[1:] else ""


def waive(finding: Finding, waivers: list[Waiver], today: date) -> Finding:
    # Waivers for single repositories count only once they cover every reader.
    covered = {one.repo for one in waivers if not one.has_expired(today)}
    if "" not in covered and covered and (left := repos_behind(finding) - covered):
        readers = tuple(one for one in finding.readers if (one.at.repo if one.at.foreign else "") in left)
        waived = ", ".join(f"`{repo}`" for repo in sorted(covered))
        return replace(finding, message=f"{finding.message} (waived only for {waived})", readers=readers)
    if not waivers:
        return finding
    waiver = max(waivers, key=lambda one: one.expires or date.min)
    if waiver.has_expired(today):
        return replace(finding, message=f"{finding.message} (its waiver expired on {waiver.expires})")
    if not finding.waivable and finding.level == "error":
        return replace(finding, message=f"{finding.message} (its waiver only counts with a new major version)")
    message = f"{finding.message} (waived by {waiver.by} until {waiver.expires}: {waiver.reason})"
    level = "warning" if finding.level == "error" else finding.level
    return replace(finding, level=level, message=message, help=f"The waiver is at {WAIVERS}:{waiver.line}.")


def invalid(waiver: Waiver, fault: str, at: Place, level: Level) -> Finding:
    advice = (
        f"A waiver has a `rule`, an `asset`, perhaps a `field` and a `repo`, a `reason`, who it is `by`, "
        f"and `expires` within {LONGEST} days. `downwind waive` writes one."
    )
    subject = f"of {waiver.subject} " if waiver.rule and waiver.asset else ""
    return _finding("waiver-invalid", level, waiver, at, f"the waiver {subject}does not count: it {fault}", advice)


def expired(waiver: Waiver, at: Place) -> Finding:
    message = f"the waiver of {waiver.subject} expired on {waiver.expires}"
    advice = f"If it was for a while only, have {waiver.by} put back what it let go. Then remove it."
    return _finding("waiver-stale", "warning", waiver, at, message, advice)


def _finding(rule: str, level: Level, waiver: Waiver, at: Place, message: str, advice: str) -> Finding:
    return Finding(rule, level, message, advice, f"{at.repo}:{WAIVERS}", at, waiver.subject.replace("`", ""))


def judge_waivers(waivers: list[Waiver], repo: str, asset_ids: Collection[str]) -> Iterator[Finding]:
    """What can be said of them with no change at hand."""
    today = clock.today()
    for waiver in waivers:
        at = Place(repo, WAIVERS, waiver.line)
        if fault := fault_of(waiver, today, asset_ids):
            yield invalid(waiver, fault, at, "error")
        elif waiver.has_expired(today):
            yield expired(waiver, at)
