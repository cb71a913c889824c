"""The earlier states of a few files, on the first-parent history of a commit."""

import os
from functools import lru_cache
from pathlib import Path

from downwind.model.text import decode
from downwind.repo import git
from downwind.repo.tree import LARGEST

_MOST_VERSIONS = 100


@lru_cache(maxsize=64)
def earlier_texts(
    root: Path, commit: str | None, paths: tuple[str, ...]
) -> tuple[list[tuple[str, dict[str, str]]], bool]:
    """Each commit that changed any of them but the last, newest first, with their texts. And whether that is all."""
    if commit is None:
        return [], True
    limit, literal = f"--max-count={_MOST_VERSIONS + 2}", [f":(literal){path}" for path in paths]
    commits = os.fsdecode(git.require(root, "rev-list", "--first-parent", limit, commit, "--", *literal)).split()
    whole = len(commits) <= _MOST_VERSIONS + 1 and not (commits and _is_cut(root, commits[-1]))
    wanted = [(one, path) for one in commits[1 : _MOST_VERSIONS + 1] for path in paths if "\n" not in path]
    found = git.blobs(root, [f"{one}:{path}" for one, path in wanted], LARGEST)
    versions: dict[str, dict[str, str]] = {}
    for (one, path), data in zip(wanted, found, strict=True):
        if data is not None:
            versions.setdefault(one, {})[path] = decode(data)
    return list(versions.items()), whole


def _is_cut(root: Path, commit: str) -> bool:
    """Whether a commit has a parent that this clone lacks."""
    header = (git.ask(root, "cat-file", "commit", commit) or "").partition("\n\n")[0]
    return "\nparent " in header and git.ask(root, "rev-parse", "--verify", "--quiet", f"{commit}^") is None
