"""What a repository's contracts add to the findings of a check, beyond their own rules."""

from functools import partial

from msgspec.structs import replace

from downwind.contracts.model import Cover
from downwind.gate.change import Change
from downwind.gate.contracts import covers
from downwind.gate.contracts.inherit import foreign_covers
from downwind.gate.policy.merge import merged
from downwind.model.assets import asset_name
from downwind.model.findings import WAIVE, Affected, Finding


def with_contracts(change: Change, findings: list[Finding]) -> list[Finding]:
    base, head = covers.both_sides(change)
    findings = [_with_command(one).in_shadow() for one in merged(findings, partial(_governed, base))]
    if not any(one.downstream for one in findings):
        return findings
    promised = [*head.covers, *foreign_covers(change.workspace, change.after)]
    return [replace(one, downstream=tuple(_owned(end, promised) for end in one.downstream)) for one in findings]


def _governed(base: covers.Covered, finding: Finding) -> Finding:
    """Shadow softens only a contract's own clauses, so it has a say in a break only where it declares every reader."""
    own = {contract.path: contract for contract in base.contracts}
    over = [own[one.at.path] for one in finding.readers if one.at.path in own and not one.at.foreign]
    if finding.contract or not over or len(over) < len(finding.readers):
        return finding
    return max(over, key=lambda contract: contract.blocking).governing(finding)


def _owned(one: Affected, promised: list[Cover]) -> Affected:
    return replace(one, owners=covers.owners([cover for cover in promised if cover.asset == one.id], one.owners))


def _with_command(finding: Finding) -> Finding:
    name = asset_name(finding.asset) + (f".{finding.field}" if finding.field else "")
    return replace(finding, help=finding.help.replace(WAIVE, f"`downwind waive {finding.rule} {name}`"))
