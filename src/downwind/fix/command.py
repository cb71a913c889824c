"""What `downwind fix` does."""

from downwind.estate.workspace import Workspace
from downwind.fix.draft import Draft
from downwind.fix.edits import Fix
from downwind.fix.mend import move_readers
from downwind.fix.rounds import settle
from downwind.fix.shim import keep_old_names
from downwind.gate.check import sides_of


def fix(workspace: Workspace, base: str | None = None, *, shim: bool = False) -> Fix:
    """The edits that move each sure reader, or with `shim` that give them the old name back. Nothing is written."""
    found, tree = sides_of(workspace, base)
    return workspace.with_cache(lambda: settle(Draft(workspace), found, tree, keep_old_names if shim else move_readers))
