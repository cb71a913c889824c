"""Adds what contracts say to the findings of a check."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from downwind.contracts.model import Contract, Cover
from downwind.estate.workspace import Workspace
from downwind.gate.change import Change
from downwind.gate.contracts import covers, producers, reads
from downwind.gate.contracts.covers import Covered
from downwind.gate.contracts.exposure import judge_exposure
from downwind.gate.contracts.inherit import foreign_covers
from downwind.gate.contracts.logic import judge_logic, recomputed_keys
from downwind.model.assets import asset_name
from downwind.model.findings import Affected, Finding
from downwind.sources.contracts.loading import History

_BREAKS = ("field-removed", "asset-removed", "type-changed", "dbt-contract-broken")
#: A finding, and the contract whose policy says whether it blocks.
Ruled = tuple[Finding, Contract | None]


def with_contracts(
    workspace: Workspace, change: Change, findings: list[Finding], levelled: Callable[[Finding], Finding | None]
) -> list[Finding]:
    """`findings` are those of the graph's rules, and `levelled` gives a finding the level that the config asks for."""
    base = covers.read_side(workspace, change.sources.base, change.before)
    head = covers.read_side(workspace, change.sources.head, change.after, base)
    findings = [*findings, *filter(None, map(levelled, recomputed_keys(change, base)))]
    ruled = [(one, _sole_reader(base, one)) for one in judge_logic(change, base, findings)]
    for finding, contract in _judge(workspace, change, base, head):
        if kept := levelled(finding):
            ruled = _merged(ruled, (kept, contract))
    shown = [producers.shadowed(_with_command(finding), contract) for finding, contract in ruled]
    if not any(one.downstream for one in shown):
        return shown
    promised = [*head.covers, *foreign_covers(workspace, change.after)]
    return [replace(one, downstream=tuple(_owned(end, promised) for end in one.downstream)) for one in shown]


def _owned(one: Affected, promised: list[Cover]) -> Affected:
    return replace(one, owners=covers.owners([cover for cover in promised if cover.asset == one.id], one.owners))


def _with_command(finding: Finding) -> Finding:
    name = asset_name(finding.asset) + (f".{finding.field}" if finding.field else "")
    return replace(finding, help=finding.help.replace("`downwind waive`", f"`downwind waive {finding.rule} {name}`"))


def _judge(workspace: Workspace, change: Change, base: Covered, head: Covered) -> Iterator[Ruled]:
    sources, unread = change.sources, {spot.at.path for spot in head.unread}
    history = History(workspace.root, change.base, head.layout, workspace.memo)
    #: For each edited contract, by its old and new paths: its objects on both sides.
    pairs: dict[tuple[str, str], list[tuple[Cover, Cover]]] = {}
    for old, new in covers.pair(base.covers, head.covers):
        found = [*producers.judge_producer(change, head, old, new), *reads.deprecated_reads(change, new)] if new else []
        if _has_news(change, head, old, new) and not (old and (old.contract.path in unread or base.is_need(old))):
            from downwind.gate.contracts.history import judge_versions

            found += judge_versions(change, history, base.contracts, head.contracts, old, new)
            if old and new:
                pairs.setdefault((old.contract.path, new.contract.path), []).append((old, new))
        yield from ((finding, governs.contract if (governs := old or new) else None) for finding in found)
    for some in pairs.values():
        from downwind.gate.contracts.history import judge_terms

        yield from ((finding, some[0][0].contract) for finding in judge_terms(change, some))
    yield from ((finding, _sole_reader(base, finding)) for finding in producers.judge_consumers(change))
    yield from judge_exposure(workspace, change, base, head)
    if change.config.repos:
        yield from ((finding, None) for finding in reads.foreign_deprecated_reads(change))
    if edited := [path for path in (*unread, *(one.path for one in head.contracts)) if sources.changed(path)]:
        yield from _written_wrongly(change, base, head, edited)


def _has_news(change: Change, head: Covered, old: Cover | None, new: Cover | None) -> bool:
    """Whether the change touches a file that holds a version of this contract."""
    if old is None or new is None or old.contract.path != new.contract.path:
        return True
    return any(change.sources.changed(one.path) for one in head.contracts if one.id == new.contract.id)


def _written_wrongly(change: Change, base: Covered, head: Covered, paths: list[str]) -> Iterator[Ruled]:
    """A contract that cannot be read blocks. One that can is judged as it was read, and its new slips are warnings."""
    from downwind.contracts import lint
    from downwind.contracts.read import parse

    earlier = {one.path: one for one in base.contracts}
    for spot in head.unread:
        if spot.at.path in paths:
            finding = lint.unreadable(spot.at, spot.reason)
            was_unread = any(_is_same_file(change, one.at.path, spot.at.path) for one in base.unread)
            level = "warning" if was_unread else finding.level
            yield replace(finding, level=level, code=change.sources.now(spot.at)), earlier.get(spot.at.path)
    for new in (one for one in head.contracts if one.path in paths):
        old = earlier.get(new.path) or next((one for one in base.contracts if one.id == new.id), None)
        known = (
            {(one.field, one.message) for one in lint.mistakes(parse(change.sources.base.text(old.path)), old)}
            if old
            else set()
        )
        for finding in lint.mistakes(parse(change.sources.head.text(new.path)), new):
            # A field that a consumer loses is told by the rules about that.
            lost = (finding.field or "").startswith("consumers.") and finding.message.endswith("does not have")
            if finding.level == "error" and not lost and (finding.field, finding.message) not in known:
                yield replace(finding, level="warning", code=change.sources.now(finding.at)), None


def _is_same_file(change: Change, then: str, now: str) -> bool:
    base, head = change.sources.base, change.sources.head
    return then == now or (then not in head and base.lines(then) == head.lines(now))


def _sole_reader(base: Covered, finding: Finding) -> Contract | None:
    """Shadow softens only a contract's own clauses, so it has a say in a break only where it declares every reader."""
    own = {contract.path: contract for contract in base.contracts}
    over = [own.get(reader.at.path) if not reader.at.foreign else None for reader in finding.readers]
    return max(filter(None, over), key=lambda contract: contract.blocking, default=None) if all(over) else None


def _merged(ruled: list[Ruled], new: Ruled) -> list[Ruled]:
    """One cause is one finding: a break that readers already show takes in what the contract adds to it."""
    finding, contract = new
    for index, (other, policy) in enumerate(ruled):
        if other.rule not in _BREAKS or (other.asset, (other.field or "").lower()) != (
            finding.asset,
            (finding.field or "").lower(),
        ):
            continue
        rest = ruled[:index] + ruled[index + 1 :]
        if other.level != "error":
            if finding.rule == "contract-violated" and finding.level == "error":
                return [*rest, new]
        elif contract and contract.blocking and policy and not policy.blocking:
            continue
        elif finding.rule == "contract-violated":
            promised = f", and the contract `{contract.title}` promises it" if contract else ""
            keep = other.message if promised in other.message else other.message + promised
            advice = finding.help if contract and finding.level == "error" else other.help
            lines = tuple(
                dict.fromkeys(
                    (*other.readers, *(r for r in finding.readers if all(r.at != o.at for o in other.readers)))
                )
            )
            return [*rest, (replace(other, message=keep, help=advice, readers=lines, promised=True), policy)]
        elif finding.message.endswith("but is still read") and {r.name for r in finding.readers} <= {
            r.name for r in other.readers
        }:
            return ruled
        elif finding.readers:
            lines = tuple(one for one in finding.readers if all(one.name != other.name for other in other.readers))
            return [*ruled, (replace(finding, readers=lines, downstream=()), contract)]
    return [*ruled, new]
