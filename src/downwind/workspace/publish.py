"""Hands this repository's facts to others."""

from pathlib import Path

import msgspec

from downwind.graph.published import as_facts
from downwind.model.errors import DownwindError
from downwind.model.facts_file import FORMAT, FactsFile
from downwind.workspace import clock, git
from downwind.workspace.files import write_file
from downwind.workspace.workspace import Workspace


def publish(workspace: Workspace, destination: str, directory: str) -> tuple[Path, FactsFile]:
    """What other repositories define is left out, so that whoever reads the facts binds them to today's."""
    if "://" in destination:
        raise DownwindError("`publish` writes a file. Give a path, and hand that file to the other repositories.")
    path = Path(directory, destination)
    if path.is_dir():
        path /= f"{workspace.repo}.facts.json"
    commit = git.ask(workspace.root, "rev-parse", "--verify", "--quiet", "HEAD") if workspace.in_git else None
    copies = [(copy.source, copy.target) for copy in workspace.config.copies]
    header = FactsFile(FORMAT, workspace.repo, commit or "", clock.now().isoformat(timespec="seconds"), copies=copies)
    facts = as_facts(workspace.scan(alone=True), header)
    write_file(path, msgspec.json.encode(facts) + b"\n")
    return path, facts
