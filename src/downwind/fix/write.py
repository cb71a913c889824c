"""Makes edits on disk: all of them or none, and only in the repository at hand."""

import os
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from downwind.estate.workspace import Workspace
from downwind.fix.edits import Edit
from downwind.fix.patch import by_file, edited_bytes, patch
from downwind.model.errors import DownwindError
from downwind.repo.cache import make_folder
from downwind.repo.files import write_file


def write(workspace: Workspace, edits: Iterable[Edit]) -> None:
    own = by_file(one for one in edits if not one.at.foreign)
    files = {workspace.root / some[0].at.path: edited_bytes(workspace, some) for some in own}
    for path, (old, _) in files.items():
        if _on_disk(path) != old:
            raise DownwindError(f"{path} is not as it was when it was read. Nothing was written. Run it again.")
    done = []
    try:
        for path, (old, new) in files.items():
            write_file(path, new)
            done.append((path, old))
    except BaseException as error:
        for path, old in done:
            path.unlink() if old is None else write_file(path, old)
        if isinstance(error, DownwindError):
            raise DownwindError(f"{error} Nothing was written.") from None
        raise


def _on_disk(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if os.path.lexists(path) else None
    except OSError as error:
        raise DownwindError(f"{path} cannot be read: {error.strerror}. Nothing was written.") from None


def save_patches(workspace: Workspace, edits: Iterable[Edit], folder: Path | None) -> dict[str, Path]:
    """A patch file for each other repository, by its name. They go in our own folder, unless another is given."""
    saved = {}
    foreign = sorted((one for one in edits if one.at.foreign), key=lambda one: one.at)
    for repo, own in groupby(foreign, lambda one: one.at.repo):
        try:
            home = folder or make_folder(workspace.root) / "patches"
        except OSError as error:
            raise DownwindError(f"The patches cannot be saved: {error}. Give a folder with `--patches`.") from None
        saved[repo] = home / (re.sub(r"[^\w.-]", "-", repo) + ".patch")
        write_file(saved[repo], patch(workspace, own))
    return saved
