"""Checks the working tree against a base."""

from functools import partial

from msgspec.structs import replace

from downwind.contracts import WAIVERS
from downwind.estate.workspace import Workspace
from downwind.gate.change import Change
from downwind.gate.evidence import with_advice, without_superseded
from downwind.gate.levels import levelled, refuse_unknown_rules
from downwind.gate.near import near_spots
from downwind.gate.rules import all_rules
from downwind.gate.rules.joins import JOIN_LOST
from downwind.gate.sides import (
    coverage,
    refuse_dead_copies,
    refuse_empty_pass,
    refuse_unseen_submodules,
)
from downwind.gate.sources import Sources
from downwind.model.errors import DownwindError
from downwind.model.findings import MAYBE_READ, Finding, Report, in_order
from downwind.repo.base_commit import Base, find_base
from downwind.repo.config import FILE
from downwind.repo.layout import Layout
from downwind.repo.tree import CommitTree, Tree
from downwind.sources.contracts.files import contract_paths


def check(workspace: Workspace, base: str | None = None, *, strict: bool = False, warn_only: bool = False) -> Report:
    found, tree = sides_of(workspace, base)
    return workspace.with_cache(lambda: compare(workspace, found, tree, strict=strict, warn_only=warn_only)[1])


def sides_of(workspace: Workspace, base: str | None) -> tuple[Base, Tree]:
    """What the working tree is compared with, and its files."""
    if not workspace.in_git:
        raise DownwindError(
            f"{workspace.root} is not in a git repository, so there is no base to compare with. "
            "Run `git init` and commit, or use `downwind scan`, which needs no git."
        )
    refuse_unknown_rules(workspace.config, workspace.head)
    found = find_base(workspace.root, base)
    return found, CommitTree(workspace.root, found.commit)


def compare(
    workspace: Workspace, found: Base, base: Tree, *, strict: bool = False, warn_only: bool = False
) -> tuple[Change, Report]:
    """The workspace's cache must be open, also for as long as the change is asked anything."""
    sources = Sources(base, workspace.head, workspace)
    refuse_unseen_submodules(workspace, sources)
    before, after = workspace.before_and_after(sources.base, sources.head)
    refuse_dead_copies(before, after)
    change = Change(workspace.repo, before, after, sources, workspace.config, found.commit, workspace.sides)
    change = without_superseded(change, before, after)
    change.sources_at_base = workspace.sources_as_configured(sources.base) if sources.changed(FILE) else None
    days = workspace.config.evidence.days
    findings = [with_advice(one, days) for one in _findings(workspace, change, strict)]
    if all(one.level != "error" for one in findings):
        refuse_empty_pass(found, change)
    if warn_only:
        findings = [replace(one, level="warning") if one.level == "error" else one for one in findings]
    near = near_spots(change, whole_files=strict and not warn_only)
    blocking = [spot for spot in near if sources.changed(spot.at) or spot in change.new_blind_spots]
    caused = {fault for fault in change.new_faults if fault.counts}
    return change, Report(
        in_order(findings),
        tuple(dict.fromkeys((*near, *after.blind_spots, *change.old_blind_spots))),
        tuple(near),
        tuple(blocking) if strict and not warn_only else (),
        sum(summary.faults for summary in after.summaries) - len(caused) + change.old_violations,
        found.label,
        coverage=coverage(workspace, after),
    )


def _findings(workspace: Workspace, change: Change, strict: bool) -> list[Finding]:
    """The rules' findings, with the say of the config, then of contracts, then of waivers."""
    judged = (finding for rule in all_rules().values() for finding in rule.judge(change))
    judged = (replace(one, level="error") if strict and one.rule in (JOIN_LOST, MAYBE_READ) else one for one in judged)
    findings = [kept for finding in judged if (kept := levelled(workspace.config, finding))]
    trees, layout = (change.sources.head, change.sources.base), Layout(workspace.head, workspace.config, workspace.repo)
    if workspace.config.repos or any(contract_paths(tree, layout, workspace.memo) for tree in trees):
        from downwind.gate.contracts.judge import with_contracts

        findings = with_contracts(workspace, change, findings, partial(levelled, workspace.config))
    if WAIVERS in change.sources.head:
        from downwind.gate.waived import with_waivers

        findings = with_waivers(change, findings, partial(levelled, workspace.config))
    if workspace.config.repos:
        from downwind.gate.publishers import with_publishers

        findings = with_publishers(workspace, findings)
    return findings
