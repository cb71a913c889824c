"""Finds the store that a command should use."""

import os
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.store.database import Store
from downwind.workspace import git
from downwind.workspace.cache import make_folder

VARIABLE = "DOWNWIND_STORE"
FILE = "store.sqlite"


def root_of(directory: str | Path) -> Path:
    """The top of the repository that `directory` is in, or that folder itself outside git."""
    start = Path(directory).resolve()
    if not start.is_dir():
        raise DownwindError(f"{directory} is not a folder. Give the repository's folder with `-C DIR`.")
    return git.top_level(start) or start


def open_store(directory: str | Path = ".", location: str | None = None) -> Store:
    """`location`, else DOWNWIND_STORE, else a file in the repository's `.downwind/`. A path starts at `directory`."""
    location = location or os.environ.get(VARIABLE, "").strip()
    if location:
        return Store(location if "://" in location else Path(directory, os.path.expanduser(location)).resolve())
    try:
        return Store(make_folder(root_of(directory)) / FILE)
    except OSError as error:
        raise DownwindError(f"The store cannot be made: {error}. Name another place with `--store`.") from None
