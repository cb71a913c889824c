"""Keeps a commit's whole linked graph, because a base stays the same through many checks.

Beside the commit, a base depends on what the head settled (the config and the guesses), on other repositories, on
run-time evidence, and on files that git ignores. The first three are in its key, and the last are its questions.
"""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from downwind.link.graph import Linkage
from downwind.model.memo import Memo, Question, encode
from downwind.repo.stamps import stamp_all
from downwind.repo.tree import walk


def recall_base(memo: Memo, key: str) -> Linkage | None:
    stored = memo.recall(key, str, lambda question: _on_disk(question, time.time()) or "")
    return memo.load(stored, Linkage) if stored else None


def remember_base(memo: Memo, key: str, linkage: Linkage, looked_at: Iterable[Path], since: float) -> None:
    """`since` is a time before any of these places was looked at."""
    question = tuple(sorted(map(str, looked_at)))
    if "".join(question).isprintable() and (answer := _on_disk(question, since)):
        memo.remember(key, memo.store(encode(linkage)), [(question, answer)])


def _on_disk(places: Question, since: float) -> str | None:
    """Each is a file or a folder, or is not there. One that a link leads to counts by what it leads to as well."""
    real = dict.fromkeys((*places, *map(os.path.realpath, places)))
    paths = (path for place in real for path in (place, *(f"{place}/{one}" for one in walk(Path(place)))))
    return stamp_all(paths, since)
