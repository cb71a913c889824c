"""Checks the working tree against a base."""

from msgspec.structs import replace

from downwind.estate.workspace import Workspace
from downwind.gate.change import Change
from downwind.gate.evidence import without_superseded
from downwind.gate.near import near_spots
from downwind.gate.policy.decide import decided
from downwind.gate.policy.levels import refuse_unknown_rules
from downwind.gate.rule import Existing
from downwind.gate.rules import all_rules
from downwind.gate.sides import coverage, refuse_dead_copies, refuse_empty_pass, refuse_unseen_submodules
from downwind.gate.sources import Sources
from downwind.model.errors import DownwindError
from downwind.model.findings import Finding, Report, in_order
from downwind.model.place import BlindSpot
from downwind.repo.base_commit import Base, find_base
from downwind.repo.tree import CommitTree, Tree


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
    change = Change(workspace, before, after, sources, found.commit, workspace.sides)
    change, undecided = without_superseded(change, before, after)
    outcomes = [one for rule in all_rules().values() for one in rule.outcomes(change)]
    undecided += (one for one in outcomes if isinstance(one, BlindSpot))
    existing = dict.fromkeys(one.what for one in outcomes if isinstance(one, Existing))
    old_spots = [one for one in existing if isinstance(one, BlindSpot)]
    findings = decided(change, [one for one in outcomes if isinstance(one, Finding)], strict=strict)
    if all(one.level != "error" for one in findings):
        refuse_empty_pass(found, change)
    if warn_only:
        findings = [replace(one, level="warning") if one.level == "error" else one for one in findings]
    near = near_spots(change, undecided, whole_files=strict and not warn_only)
    blocking = [spot for spot in near if sources.changed(spot.at) or spot in change.new_blind_spots]
    caused = {fault for fault in change.new_faults if fault.counts}
    return change, Report(
        in_order(findings),
        tuple(dict.fromkeys((*near, *after.blind_spots, *old_spots))),
        tuple(near),
        tuple(blocking) if strict and not warn_only else (),
        sum(summary.faults for summary in after.summaries) - len(caused) + len(existing) - len(old_spots),
        found.label,
        coverage=coverage(workspace, after),
    )
