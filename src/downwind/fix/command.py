"""What `downwind fix` does."""

from downwind.estate.workspace import Workspace
from downwind.fix.draft import Draft
from downwind.fix.edits import Edit, Fix
from downwind.fix.mend import move_readers, suggestions
from downwind.fix.rounds import settle
from downwind.fix.shim import keep_old_names, unshimmed
from downwind.gate.check import compare, sides_of
from downwind.model.findings import Report


def fix(workspace: Workspace, base: str | None = None, *, shim: bool = False) -> Fix:
    """The edits that move each sure reader, or with `shim` that give them the old name back. Nothing is written."""
    found, tree = sides_of(workspace, base)
    if shim:
        return workspace.with_cache(lambda: settle(Draft(workspace), found, tree, keep_old_names, unshimmed))
    return workspace.with_cache(lambda: settle(Draft(workspace), found, tree, move_readers))


def check_and_suggest(
    workspace: Workspace, base: str | None, *, strict: bool, warn_only: bool
) -> tuple[Report, dict[str, tuple[Edit, ...]]]:
    """A check, with the edits to the readers of each finding by its fingerprint."""
    found, tree = sides_of(workspace, base)

    def work() -> tuple[Report, dict[str, tuple[Edit, ...]]]:
        change, report = compare(workspace, found, tree, strict=strict, warn_only=warn_only)
        return report, suggestions(workspace, change, report)

    return workspace.with_cache(work)
