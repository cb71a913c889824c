"""Finds the store that a command should use."""

import os
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.repo import git, trust
from downwind.repo.cache import FOLDER, STORE, is_own_store, make_folder
from downwind.store.database import Store

VARIABLE = "DOWNWIND_STORE"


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
        return Store(location if "://" in location else trust.real_path(Path(directory, os.path.expanduser(location))))
    root = root_of(directory)
    if not is_own_store(root):
        raise DownwindError(
            f"{FOLDER}/{STORE} is committed or is a link, so it cannot be trusted. Remove it with "
            f"`git rm -r {FOLDER}`, or name the store with `--store`."
        )
    try:
        return Store(make_folder(root) / STORE)
    except OSError as error:
        why = error.strerror or error
        raise DownwindError(f"The store cannot be made in {root}: {why}. Name another place with `--store`.") from None
