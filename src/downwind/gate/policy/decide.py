"""The one step after the rules. It gives each finding its last level, and says why."""

from msgspec.structs import replace

from downwind.contracts import WAIVERS
from downwind.estate.workspace import Workspace
from downwind.gate.change import Change
from downwind.gate.evidence import with_advice
from downwind.gate.policy.levels import levelled
from downwind.gate.rules import all_rules
from downwind.link.graph import Graph
from downwind.model.findings import Finding


def decided(change: Change, findings: list[Finding], *, strict: bool) -> list[Finding]:
    """Levels come before the merge, so that a rule that is switched off takes no other rule's finding with it."""
    if strict:
        findings = [replace(one, level="error") if all_rules()[one.rule].strict else one for one in findings]
    findings = list(levelled(change.config, findings))
    if change.has_contracts:
        from downwind.gate.policy.contracts import with_contracts

        findings = with_contracts(change, findings)
    if WAIVERS in change.sources.head:
        from downwind.gate.policy.waivers import with_waivers

        findings = with_waivers(change, findings)
    if change.config.repos:
        from downwind.gate.policy.publishers import with_publishers

        findings = with_publishers(change.workspace, findings)
    return [with_advice(one, change.config.evidence.days) for one in findings]


def decided_as_they_stand(workspace: Workspace, graph: Graph, findings: list[Finding]) -> list[Finding]:
    """The same for a command that has no change to judge."""
    from downwind.gate.policy.waivers import waived, waivers_in

    softened = map(Finding.in_shadow, levelled(workspace.config, findings))
    return waived(softened, waivers_in(workspace.head), graph.asset_ids)[0]
