"""Lints named files, each by itself. A hook runs this on each commit, so it loads nothing of the graph."""

import os
from collections.abc import Sequence
from pathlib import Path

from downwind.contracts import ENDINGS, WAIVERS, YAML
from downwind.contracts.lint import lint_text
from downwind.contracts.waivers import read_waivers
from downwind.gate.policy.levels import levelled, refuse_unknown_rules
from downwind.model.errors import DownwindError
from downwind.model.findings import Finding, Report, in_order
from downwind.model.text import plural
from downwind.redact.lines import Cited
from downwind.repo import clock, config, git
from downwind.repo.files import read_file
from downwind.repo.owners import Owners
from downwind.repo.tree import WorkTree, walk
from downwind.sources.contracts.files import says_it_is_a_contract

_SETTINGS = (
    config.FILE,
    ".gitlab-ci.yml",
    *(f"{folder}CODEOWNERS" for folder in ("", ".github/", ".gitlab/", "docs/")),
)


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
            from downwind.gate.policy.waivers import judge_waivers

            own = list(judge_waivers(read_waivers(text), repo, ()))
        else:
            own = lint_text(text, name, repo, owners if inside else (), clock.today())
        cited = Cited(name, text)
        found += (one.showing(cited.at_home(one.at.line)) for one in own)
    return Report(in_order(levelled(settings, found)), subject=plural(len(files), "file"))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    tree = WorkTree(path, in_git=False, paths=walk(path))
    names = tree.ending(YAML)
    if found := [one for one in names if one.endswith(ENDINGS) or says_it_is_a_contract("\n".join(tree.lines(one)))]:
        return sorted(path / name for name in found)
    raise DownwindError(f"{path} has no contracts: no YAML file in it says `kind: DataContract`.")
