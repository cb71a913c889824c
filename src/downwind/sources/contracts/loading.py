"""Reads the contracts of a tree, and their earlier versions from git."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from downwind.contracts import ENDINGS
from downwind.contracts.model import Contract
from downwind.model.memo import Memo, digest
from downwind.model.place import BlindSpot, Place
from downwind.model.text import decode
from downwind.repo import git
from downwind.repo.layout import Layout
from downwind.repo.tree import LARGEST, Tree, Unavailable

if TYPE_CHECKING:
    from downwind.model.formats.hub import ContractFile

_PATHS = tuple(f":(top)*{ending}" for ending in ENDINGS)


class _Read(Struct, array_like=True):
    contract: Contract | None
    line: int = 1
    reason: str = ""


def _read(text: str, path: str, repo: str) -> _Read:
    from downwind.contracts.read import ContractError, read_contract

    try:
        return _Read(read_contract(text, path, repo))
    except ContractError as error:
        return _Read(None, error.line, error.reason)


def load_contracts(tree: Tree, paths: Sequence[str], repo: str, memo: Memo) -> tuple[list[Contract], list[BlindSpot]]:
    """Those that can be read, and the reason for each that cannot."""
    contracts, unread = [], []
    for path in paths:
        try:
            key = digest("contract", tree.digest(path), path, repo)
            found = memo.recall(key, _Read)
            if found is None:
                tree.prefetch(paths)
                memo.remember(key, found := _read(tree.text(path), path, repo))
        except Unavailable as error:
            found = _Read(None, 1, str(error))
        if found.contract:
            contracts.append(found.contract)
        else:
            unread.append(BlindSpot(Place(repo, path, found.line), found.reason))
    return contracts, unread


def load_published(files: "Iterable[ContractFile]", repo: str, memo: Memo) -> list[Contract]:
    """One that cannot be read is among the blind spots of the facts that it came with."""
    found = (
        memo.once(digest("contract", one.text, one.path, repo), _Read, partial(_read, one.text, one.path, repo))
        for one in files
    )
    return [one.contract for one in found if one.contract]


@dataclass(frozen=True, slots=True)
class _State:
    commit: str
    path: str
    blob: str


def _literal(path: str) -> str:
    return f":(top,literal){path}"


class History:
    """The states of every contract on a commit's first-parent history. Git is asked only when they are needed."""

    def __init__(self, root: Path, commit: str | None, layout: Layout, memo: Memo) -> None:
        self._root, self._commit, self._layout, self._memo = root, commit, layout, memo
        self._logs: dict[tuple[str, ...], tuple[list[_State], dict[str, bytes]]] = {}

    def _states(self, path: str) -> tuple[list[_State], dict[str, bytes]]:
        """Those that may be of the contract at `path`, with their blobs. A partial clone may lack some."""
        if self._commit is None:
            return [], {}
        paths = _PATHS
        if not path.endswith(ENDINGS):  # every YAML file's history would be too much to read
            follow = ("--first-parent", "--follow", "--name-only", "--no-show-signature", "--format=", "-z")
            names = os.fsdecode(git.git(self._root, "log", *follow, self._commit, "--", _literal(path)).stdout)
            paths += tuple(map(_literal, sorted({path, *names.split("\0")} - {""})))
        if paths not in self._logs:
            states = self._log(self._commit, paths)
            blobs = list({state.blob for state in states})
            found = zip(blobs, git.blobs(self._root, blobs, LARGEST), strict=True)
            self._logs[paths] = states, {name: data for name, data in found if data is not None}
        return self._logs[paths]

    def _log(self, start: str, paths: tuple[str, ...]) -> list[_State]:
        options = ("--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature")
        listing = git.require(self._root, "log", *options, "-z", "--format=%H", start, "--", *paths)
        words = iter(os.fsdecode(listing).split("\0"))
        states, commit = [], ""
        for word in map(str.strip, words):
            if word.startswith(":"):
                _, mode, _, blob, _ = word.split()
                path = next(words)
                if mode.startswith("100") and not self._layout.why_skipped(path):
                    states.append(_State(commit, path, blob))
            else:
                commit = word
        return states

    @cached_property
    def _cut_at(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        listing = self._root / (git.ask(self._root, "rev-parse", "--git-path", "shallow") or "")
        return set(listing.read_text().split()) if listing.is_file() else set()

    def versions(self, contract: Contract) -> Iterator[Contract | str]:
        """Newest first, through moves and changes of id. A text says why a version could not be had."""
        return (version for _, version in self.committed(contract))

    def committed(self, contract: Contract) -> Iterator[tuple[str, Contract | str]]:
        """Each of the versions with its commit."""
        ids, paths = {contract.id} - {""}, {contract.path}
        states, blobs = self._states(contract.path)
        for state in states:
            if state.blob not in blobs:
                if state.path in paths:
                    lack = f"this clone lacks its version at {state.commit[:7]}. Fetch it with `git fetch --refetch`"
                    yield state.commit, lack
                continue
            text = decode(blobs[state.blob])
            if state.path not in paths and not any(name in text for name in ids):
                continue
            key = digest("contract", state.blob, state.path, contract.repo)
            found = self._memo.once(key, _Read, partial(_read, text, state.path, contract.repo)).contract
            # A state that was never readable was never a promise.
            if found and (found.id in ids or state.path in paths):
                ids |= {found.id} - {""}
                paths.add(state.path)
                yield state.commit, found
                if state.commit in self._cut_at:
                    fix = "Fetch the rest with `git fetch --unshallow`, or set `fetch-depth: 0`"
                    yield state.commit, f"this clone is shallow. {fix}"
