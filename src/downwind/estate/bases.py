"""Keeps a commit's whole linked graph, because a base stays the same through many checks.

Beside the commit, a base depends on what the head settled (the config and the guesses), on other repositories, on
run-time evidence, and on files that git ignores. The first three are in its key, and the last are its questions.
"""

import time
from collections.abc import Iterable
from pathlib import Path

from downwind.link.graph import Linkage
from downwind.model.memo import Memo, encode
from downwind.repo.tree import stamp_places


def recall_base(memo: Memo, key: str) -> Linkage | None:
    stored = memo.recall(key, str, lambda question: stamp_places(question, time.time()) or "")
    return memo.held(stored, lambda: memo.load(stored, Linkage)) if stored else None


def remember_base(memo: Memo, key: str, linkage: Linkage, looked_at: Iterable[Path], since: float) -> None:
    """`since` is a time before any of these places was looked at."""
    question = tuple(sorted(map(str, looked_at)))
    if "".join(question).isprintable() and (answer := stamp_places(question, since)):
        memo.remember(key, memo.store(encode(linkage)), [(question, answer)])
