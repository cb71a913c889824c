"""Asks git. Nothing here writes to a repository: not its index, its stash or its working tree."""

import os
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from downwind.model.errors import DownwindError

# A repository can carry a bare one as plain files, and with it a config that names programs to run.
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")
# git maps packs a gigabyte at a time, and inherits the limit on memory of a template that asks for a file.
_FRUGAL = ("-c", "core.packedGitWindowSize=32m", "-c", "core.packedGitLimit=128m")


def git(
    root: Path, *args: str, stdin: bytes | None = None, timeout: float | None = None
) -> "subprocess.CompletedProcess[bytes]":
    command = [*_GIT, "-C", str(root), *args]
    try:
        return subprocess.run(
            command, input=stdin or b"", capture_output=True, check=False, timeout=timeout, env=_environment()
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, b"", b"it took too long")
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, b"", b"git is not installed")


def _environment() -> dict[str, str]:
    """A git hook names its own repository and index in the environment, and we ask about others too."""
    own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
    return {name: value for name, value in os.environ.items() if name not in own} | {"GIT_TERMINAL_PROMPT": "0"}


def ask(root: Path, *args: str) -> str | None:
    """What a command prints, or None if it fails."""
    done = git(root, *args)
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None


def require(root: Path, *args: str, stdin: bytes | None = None) -> bytes:
    done = git(root, *args, stdin=stdin)
    if done.returncode:
        raise DownwindError(f"`git {args[0]}` failed in {root}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout


def blobs(root: Path, names: Sequence[str], most: int) -> list[bytes | None]:
    """The first `most` bytes of each object, or None for one that the clone lacks. The rest is never held."""
    found: list[bytes | None] = []
    if not names:
        return found
    command, pipe = [*_GIT, *_FRUGAL, "-C", str(root), "cat-file", "--batch", "--buffer"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment()) as process:
        request, output = process.stdin, process.stdout
        assert request and output

        def send() -> None:
            with suppress(OSError), request:
                request.write(os.fsencode("".join(f"{name}\n" for name in names)))

        # git answers before it has read all, so both pipes must move at once.
        sender = threading.Thread(target=send)
        sender.start()
        try:
            while header := output.readline().split():
                size = int(header[-1]) if header[-1].isdigit() else -1
                found.append(output.read(min(size, most)) if size >= 0 else None)
                left = size + 1 - min(max(size, 0), most)
                while left and (piece := output.read(min(left, 1 << 20))):
                    left -= len(piece)
                if left:  # git died in the middle of it
                    found[-1] = None
        finally:
            process.kill()
            sender.join()
    return found + [None] * (len(names) - len(found))


def top_level(directory: Path) -> Path | None:
    """The repository that `directory` is part of. A folder that it ignores is not."""
    for folder in (directory, *directory.parents):
        if os.path.lexists(folder / ".git"):
            break
        if (folder / "HEAD").is_file() and any((folder / name).exists() for name in ("objects", "commondir")):
            return None  # git before 2.38 would take this for a repository, whatever it is told
    done = git(directory, "rev-parse", "--show-toplevel")
    if b"dubious ownership" in done.stderr:
        raise DownwindError(
            f"git does not trust {directory}, which another user owns. Allow it with "
            f"`git config --global --add safe.directory {directory}`."
        )
    if done.returncode:
        return None
    top = Path(os.fsdecode(done.stdout).rstrip("\r\n")).resolve()
    return top if top == directory or git(directory, "check-ignore", "-q", ".").returncode else None


def repository_name(root: Path) -> str:
    """The name of `origin`, so that ids do not depend on the folder that a clone was put in."""
    if url := hosted_origin(root):
        return name_in(url)
    shared = _shared_folder(root)
    return root.name if shared is None else shared.parent.name if shared.name[0] == "." else shared.stem


def name_in(url: str) -> str:
    """What a repository is called in its URL or path."""
    return url.rstrip("/").removesuffix(".git").rstrip("/").replace(":", "/").rpartition("/")[2]


def _shared_folder(root: Path) -> Path | None:
    """For a linked worktree, the git folder of the repository that it belongs to."""
    with suppress(OSError, ValueError):
        if (root / ".git").is_file():
            own = root / os.fsdecode((root / ".git").read_bytes()[:4096]).removeprefix("gitdir: ").strip()
            return Path(os.path.normpath(own)).parents[1] if own.parent.name == "worktrees" else None
    return None


def is_worktree_of(root: Path, folder: str) -> bool:
    """Whether a folder inside a repository is another checkout of that same repository."""
    return _shared_folder(root / folder) == (_shared_folder(root) or root / ".git")


def head(root: Path) -> str | None:
    """None before the first commit, and outside git."""
    return ask(root, "rev-parse", "--verify", "--quiet", "HEAD")


def commit_of(root: Path, ref: str) -> str | None:
    return ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def origin(root: Path) -> str:
    return ask(root, "config", "--get", "remote.origin.url") or ""


def is_hosted(url: str) -> bool:
    return ("://" in url or "@" in url) and not url.startswith("file:")


def hosted_origin(root: Path) -> str:
    return url if is_hosted(url := origin(root)) else ""
