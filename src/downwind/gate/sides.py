"""Holds `check` to having compared two sides that differ, that could both be read, and that are joined as declared."""

from collections.abc import Iterator

from downwind.estate.workspace import Workspace
from downwind.gate.change import Change
from downwind.gate.sources import Sources
from downwind.link.graph import Graph
from downwind.model.errors import DownwindError
from downwind.model.findings import Coverage
from downwind.model.place import BlindSpot
from downwind.repo.base_commit import Base
from downwind.repo.layout import Layout

_SETTINGS = (".yaml", ".yml", ".toml")


def refuse_empty_pass(base: Base, change: Change) -> None:
    if base.doubt and not (base.edits_will_do and _has_edits(change)):
        raise DownwindError(base.doubt)


def _has_edits(change: Change) -> bool:
    """A report or a log that the job has left in the tree is no edit."""
    sources = change.sources
    paths = (*sources.base.paths, *sources.head.ending(_SETTINGS))
    return bool(change.old_units or change.new_units) or any(map(sources.changed, paths))


def refuse_unseen_submodules(workspace: Workspace, sources: Sources) -> None:
    base, head = sources.base, sources.head
    for folder in sorted(base.pins.keys() & head.pins.keys()):
        lacks_base, lacks_head = folder in base.submodules, folder in head.submodules
        if not lacks_base or (lacks_head and not sources.changed(folder)):
            continue
        layout = Layout(head, workspace.config, workspace.repo)
        if layout.why_skipped(folder + "/") and folder not in layout.listed:
            continue
        lack, fix = (
            ("is not checked out", "Run `git submodule update --init --recursive`")
            if lacks_head
            else ("lacks the base's commit", f"Run `git -C {folder} fetch origin {base.pins[folder]}`")
        )
        raise DownwindError(
            f"The submodule `{folder}` has moved, but it {lack}, so the two sides cannot be compared. {fix}, "
            "or add it to `exclude` in downwind.toml."
        )


def refuse_dead_copies(before: Graph, after: Graph) -> None:
    """One that only this change brings to life, or only it kills, is judged with the change."""
    for spot in (one for one in after.joins.dead if any(one.at == other.at for other in before.joins.dead)):
        raise DownwindError(
            f"{spot.at}: {spot.reason}. Correct it or remove it, or list the repository at its other end under "
            "[[repos]]: `downwind connect PATH_OR_URL` finds the copies."
        )


def coverage(workspace: Workspace, graph: Graph) -> Coverage:
    others, sources = (one.name for one in workspace.others if one.tree or one.facts), graph.joins.sources
    return Coverage((workspace.repo, *others), len(sources), sum(one.joined for one in sources))


def unread_at_base(change: Change) -> Iterator[BlindSpot]:
    """What a changed file has lost cannot be told where the base's version is not there to be read."""
    sources = change.sources
    for spot in change.before.blind_spots:
        path = spot.at.path
        if sources.changed(spot.at) and sources.base.is_opaque(path) and not sources.head.is_opaque(path):
            yield BlindSpot(spot.at, f"at the base, {spot.reason}")
