"""Finds what is wrong as things stand, with no base to compare with."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from downwind.contracts import ENDINGS, WAIVERS
from downwind.contracts.lint import lint_text, unreadable
from downwind.contracts.waivers import read_waivers
from downwind.gate import waived
from downwind.gate.check import levelled, refuse_unknown_rules
from downwind.gate.contracts import conformance, covers, producers
from downwind.gate.contracts.exposure import standing_exposure
from downwind.gate.metrics.standing import broken, duplicated
from downwind.gate.sources import Sources
from downwind.graph.results import Fault
from downwind.model.errors import DownwindError
from downwind.model.findings import Finding, Report, in_order
from downwind.model.place import BlindSpot
from downwind.model.text import plural
from downwind.workspace import clock, config, git
from downwind.workspace.files import read_file
from downwind.workspace.owners import Owners
from downwind.workspace.tree import WorkTree, walk
from downwind.workspace.workspace import Workspace

_SETTINGS = (
    config.FILE,
    ".gitlab-ci.yml",
    *(f"{folder}CODEOWNERS" for folder in ("", ".github/", ".gitlab/", "docs/")),
)
_FAULT_RULES = {
    "field": "field-unknown",
    "asset": "asset-unknown",
    "ambiguous": "name-ambiguous",
    "count": "position-shifted",
    "required": "required-omitted",
    "contract": "dbt-contract-broken",
}


def lint_files(directory: Path, paths: Sequence[Path]) -> Report:
    """Contracts, folders of them, or a file of waivers, each by itself."""
    top = git.top_level(directory)
    root, repo = top or directory, git.repository_name(top) if top else directory.name
    # Listing every file would take long in a large folder, and only these are read.
    tree = WorkTree(root, in_git=False, paths=[name for name in _SETTINGS if (root / name).is_file()])
    settings, owners = config.read_config(tree), Owners(tree).names()
    refuse_unknown_rules(settings, tree)
    files = list(dict.fromkeys(file for path in paths for file in _files(Path(os.path.normpath(directory / path)))))
    found: list[Finding] = []
    for file in files:
        text, inside = read_file(file), file.is_relative_to(root)
        name = file.relative_to(root).as_posix() if inside else str(file)
        if file.name == WAIVERS:
            own = list(waived.judge_waivers(read_waivers(text), repo, ()))
        else:
            own = lint_text(text, name, repo, owners if inside else (), clock.today())
        lines = text.split("\n")
        found += (replace(one, code="".join(lines[one.at.line - 1 : one.at.line]).strip()[:200]) for one in own)
    return Report(_levelled(settings, _as_shown(found)), subject=plural(len(files), "file"))


def _as_shown(findings: Iterable[Finding]) -> Iterator[Finding]:
    """With no change at hand, a line is as it was."""
    return (replace(one, was=one.code) for one in findings)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(path / name for name in walk(path) if name.endswith(ENDINGS)):
        return found
    raise DownwindError(f"{path} has no contracts. Their names end in `{ENDINGS[0]}`; give any other by its name.")


def lint_repository(workspace: Workspace, describe: Callable[[Fault], str]) -> Report:
    """Every contract and waiver, each producer against its contract, and the faults of the graph."""
    refuse_unknown_rules(workspace.config, workspace.head)
    sources, today = Sources(workspace.head, workspace.head), clock.today()

    def work() -> Report:
        graph = workspace.graph(workspace.head)
        head = covers.read_side(workspace, workspace.head, graph)
        found = [unreadable(spot.at, spot.reason) for spot in head.unread]
        for contract in head.contracts:
            text = workspace.head.text(contract.path)
            found += lint_text(text, contract.path, workspace.repo, workspace.owners.names(), today)
        spots = [
            spot
            for spot in graph.blind_spots
            if not spot.at.foreign and all(spot.at != other.at for other in head.unread)
        ]
        found += [
            *_violations(head, spots),
            *standing_exposure(workspace, head),
            *graph_faults(graph.faults(), describe),
        ]
        found += (one for one in (*broken(graph), *duplicated(graph)) if not one.at.foreign)
        waivers = waived.waivers_in(workspace.head)
        valid = [waiver for waiver in waivers if not waived.fault_of(waiver, today, graph.asset_ids)]
        found = [
            waived.waive(one, [waiver for waiver in valid if waiver.is_for(one)], today)
            for one in _levelled(workspace.config, found)
        ]
        found += _levelled(workspace.config, list(waived.judge_waivers(waivers, workspace.repo, graph.asset_ids)))
        shown = in_order(_as_shown(replace(one, code=sources.now(one.at)) for one in found))
        subject = (
            f"{plural(len(head.contracts) + len(head.unread), 'contract')} and {plural(len(graph.asset_ids), 'asset')}"
        )
        return Report(shown, tuple(sorted(spots)), tuple(sorted(spots)), subject=subject)

    return workspace.with_cache(work)


def _levelled(settings: config.Config, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return in_order(kept for finding in findings if (kept := levelled(settings, finding)))


def _violations(head: covers.Covered, spots: list[BlindSpot]) -> Iterator[Finding]:
    for cover in head.covers:
        if spot := head.why_unchecked(cover):
            spots.append(spot)
            continue
        outcome = conformance.against_contract(head.graph, cover, cover.asset)
        spots += [producers.unseen(cover, outcome.unseen)] if outcome.unseen else []
        for one in outcome.violations:
            if not one.doubtful:
                yield producers.shadowed(producers.as_finding(cover, one), cover.contract)


def graph_faults(faults: Iterable[Fault], describe: Callable[[Fault], str]) -> Iterator[Finding]:
    for fault in faults:
        if not fault.at.foreign:
            rule = _FAULT_RULES.get(fault.kind, "field-unknown")
            advice = f"`downwind explain {rule}` shows the way out. It does not fail `check`, where only new faults do."
            yield Finding(rule, "error", describe(fault), advice, fault.reader, fault.at, fault.name)
