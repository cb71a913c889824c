"""Applies `downwind-waivers.yaml` to findings, and reports the waivers that do not hold."""

from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from functools import partial

from msgspec.structs import replace

from downwind.contracts import WAIVERS
from downwind.contracts.waivers import LONGEST, Waiver, is_ending, read_waivers, repos_behind
from downwind.gate.change import Change
from downwind.gate.policy.levels import levelled
from downwind.gate.rules import all_rules
from downwind.model.assets import asset_name
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Finding, Level
from downwind.model.place import Place
from downwind.repo import clock
from downwind.repo.tree import Tree, Unavailable

# These take the name of the asset that they describe, and do not make it ambiguous.
_NAMESAKES = ("contract:", "consumer:", "schema:")
_FORM = (
    "A waiver has a `rule`, an `asset`, perhaps a `field` and a `repo`, a `reason`, who it is `by`, "
    f"and `expires` within {LONGEST} days. `downwind waive` writes one."
)


def waivers_in(tree: Tree) -> list[Waiver]:
    try:
        return read_waivers(tree.text(WAIVERS)) if WAIVERS in tree else []
    except Unavailable as error:
        raise DownwindError(f"{WAIVERS} is not read, because {error}.") from None


def with_waivers(change: Change, findings: list[Finding]) -> list[Finding]:
    waivers = waivers_in(change.sources.head)
    ids = {*change.before.asset_ids, *change.after.asset_ids, *(finding.asset for finding in findings)}
    findings, unused = waived(findings, waivers, ids)
    reports = list(judge_waivers(waivers, change.repo, ids, partial(_is_new, change)))
    # Where a rule judges no change, a check cannot tell whether its waiver is still needed.
    for waiver in (one for one in unused if all_rules()[one.rule].judge):
        fresh, message = _is_new(change, waiver), f"the waiver of {waiver.subject} is unused"
        advice = "Check its rule, asset and field." if fresh else "If what it let through has merged, remove it."
        reports.append(_finding("waiver-stale", "warning" if fresh else "note", waiver, change.repo, message, advice))
    return [*findings, *levelled(change.config, reports)]


def waived(
    findings: Iterable[Finding], waivers: list[Waiver], ids: Collection[str]
) -> tuple[list[Finding], list[Waiver]]:
    """The findings with their waivers applied, and the waivers in force that are for none of them."""
    today, used, result = clock.today(), set[Waiver](), []
    valid = {waiver: _meant(waiver, ids) for waiver in waivers if not _fault_of(waiver, today, ids)}
    for one in findings:
        is_namesake = one.asset.startswith(_NAMESAKES) or one.asset not in ids
        own = [waiver for waiver in valid if waiver.is_for(one) and (is_namesake or one.asset in valid[waiver])]
        used.update(own)
        result.append(_waive(one, own, today))
    return result, [one for one in valid if one not in used and not one.has_expired(today)]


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


def _fault_of(waiver: Waiver, today: date, asset_ids: Collection[str]) -> str:
    if fault := waiver.fault(today):
        return fault
    if waiver.rule not in all_rules():
        return f"names a rule that does not exist. {did_you_mean(waiver.rule, all_rules()).strip()}".rstrip(". ")
    if not all_rules()[waiver.rule].waivable:
        return "is for a rule that cannot be waived"
    meant = _meant(waiver, asset_ids)
    return f"could be for {' or '.join(f'`{one}`' for one in meant[:3])}" if meant[1:] else ""


def _waive(finding: Finding, waivers: list[Waiver], today: date) -> Finding:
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
    return replace(waiver.let_through(finding), help=f"The waiver is at {WAIVERS}:{waiver.line}.")


def _finding(rule: str, level: Level, waiver: Waiver, repo: str, message: str, advice: str) -> Finding:
    at = Place(repo, WAIVERS, waiver.line)
    return Finding(rule, level, message, advice, f"{repo}:{WAIVERS}", at, waiver.subject.replace("`", ""))


def judge_waivers(
    waivers: list[Waiver], repo: str, ids: Collection[str], is_new: Callable[[Waiver], bool] = lambda _waiver: True
) -> Iterator[Finding]:
    """Those that are written wrongly, which blocks if they are new, and those that have expired."""
    today = clock.today()
    for waiver in waivers:
        if fault := _fault_of(waiver, today, ids):
            subject = f"of {waiver.subject} " if waiver.rule and waiver.asset else ""
            message = f"the waiver {subject}does not count: it {fault}"
            yield _finding("waiver-invalid", "error" if is_new(waiver) else "warning", waiver, repo, message, _FORM)
        elif waiver.has_expired(today):
            message = f"the waiver of {waiver.subject} expired on {waiver.expires}"
            advice = f"If it was temporary, ask {waiver.by} to undo what it allowed. Then remove it."
            yield _finding("waiver-stale", "warning", waiver, repo, message, advice)
