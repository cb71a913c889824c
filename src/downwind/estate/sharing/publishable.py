"""Whether a checkout may stand for its repository in a hub, and where its commit lies in that repository's history."""

import os
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from downwind.contracts import WAIVERS
from downwind.model.errors import DownwindError
from downwind.model.formats.hub import SHORT, History
from downwind.repo import config, git
from downwind.repo.ci_event import current_event

#: An older commit than these is told by its time.
_ANCESTORS = 1000
_SECONDS = 30
_SETTINGS = (config.FILE, WAIVERS, "CODEOWNERS")


class Checkout:
    def __init__(self, root: Path, branch: str | None) -> None:
        """`branch` is the one to publish from, where that is not the default branch."""
        self._root, self._stated, self.commit = root, branch, git.head(root) or ""

    def refuse_edits(self, read: Collection[str]) -> None:
        """A job leaves files of its own about, so an untracked one counts only if it was `read`."""
        status = git.require(self._root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        entries = [(entry[:2], entry[3:]) for entry in os.fsdecode(status).split("\0") if entry]
        edited = [path for state, path in entries if state != "??" or path in read or path.endswith(_SETTINGS)]
        if edited:
            more = f" and {len(edited) - 3} more" * (len(edited) > 3)
            raise DownwindError(
                f"The working tree has changes that are not committed ({', '.join(edited[:3])}{more}), and other "
                "repositories' checks would rely on them. Commit or stash them, or publish to a file."
            )

    def refuse_another_branch(self) -> None:
        event = current_event()
        fix = "Publish only from the default branch, after a merge. If you deploy another, give `--branch NAME`."
        if event.kind in ("pull request", "merge queue"):
            raise DownwindError(f"This job is for a {event.kind}, whose code is not merged. {fix}")
        on = git.ask(self._root, "symbolic-ref", "--quiet", "--short", "HEAD")
        on = on or (event.branch if event.head in ("", self.commit) and not event.branch.startswith("refs/") else "")
        stated = self._stated or event.default_branch
        wanted = stated or self._usual_branch()
        # A clone may have only the branch that it was made for, or a `main` that is no longer the default.
        if not stated and not (wanted and self._is_on(wanted, on)):
            wanted = self._origins[0] or wanted
        if wanted and not self._is_on(wanted, on) and (on or self.origins_commit != self.commit):
            where = f"on the branch `{on}`" if on else f"at {self.commit[:7]}"
            raise DownwindError(f"This checkout is {where}, and not on `{wanted}`. {fix}")

    def _usual_branch(self) -> str:
        named = git.ask(self._root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
        # In a clone of a folder, origin/HEAD is only what that folder had checked out.
        names = [named.removeprefix("refs/remotes/origin/")] * bool(named and git.hosted_origin(self._root))
        return next((name for name in (*names, "main", "master", "trunk") if self._tips(name)), "")

    def _tips(self, branch: str) -> list[str]:
        refs = (f"refs/remotes/origin/{branch}", f"refs/heads/{branch}")
        return [commit for ref in refs if (commit := git.commit_of(self._root, ref))]

    def _is_on(self, branch: str, on: str) -> bool:
        return on == branch if on else any(map(self.comes_before, self._tips(branch)))

    def comes_before(self, commit: str) -> bool:
        """As far as this clone can tell."""
        asked = "merge-base", "--is-ancestor", "--end-of-options", self.commit, commit
        return git.git(self._root, *asked).returncode == 0

    @cached_property
    def _origins(self) -> tuple[str, str]:
        """The branch to publish from and its commit, as `origin` has them now. Empty if it does not answer."""
        if not git.origin(self._root):
            return "", ""
        ref = f"refs/heads/{self._stated}" if self._stated else "HEAD"
        listed = os.fsdecode(git.git(self._root, "ls-remote", "--symref", "origin", ref, timeout=_SECONDS).stdout)
        found = [value for value, _, name in (line.partition("\t") for line in listed.splitlines()) if name == ref]
        names = [one.removeprefix("ref: refs/heads/") for one in found if one.startswith("ref: ")]
        return "".join(names), "".join(one for one in found if not one.startswith("ref: "))

    @property
    def origins_commit(self) -> str:
        return self._origins[1]

    @cached_property
    def history(self) -> History:
        # The commit itself names its parents, even where a shallow clone hides them.
        header = git.require(self._root, "cat-file", "commit", self.commit).partition(b"\n\n")[0]
        lines = [line.split() for line in header.decode(errors="replace").split("\n")]
        parents = [words[1] for words in lines if words[:1] == ["parent"]]
        listed = git.ask(self._root, "rev-list", "--timestamp", f"--max-count={_ANCESTORS}", self.commit, "--") or "0"
        seconds, *rest = listed.split()
        ancestors = dict.fromkeys(one[:SHORT] for one in (*parents, *rest[2::2]))
        return History(datetime.fromtimestamp(int(seconds), UTC), tuple(ancestors))
