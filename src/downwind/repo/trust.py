"""What came with a repository is not trusted: its links, and files that pose as our own."""

import os
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.repo import git

# What Linux allows in one path.
_MOST_LINKS = 40


def checkout_of(path: Path) -> Path | None:
    """The nearest folder with a `.git`, which is a name that no commit can hold. git is not asked."""
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def is_loopback(host: str) -> bool:
    from ipaddress import ip_address

    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def tracked(top: Path, pattern: str) -> list[str]:
    """Case is ignored, as it is by the disks of macOS and Windows."""
    return os.fsdecode(git.git(top, "ls-files", "-z", "--", f":(icase,literal){pattern}").stdout).split("\0")[:-1]


def is_within(path: Path, root: Path) -> bool:
    """For paths with no links left in them. git's own folder is not part of a repository: it may hold a token."""
    return path.is_relative_to(root) and ".git" not in (part.lower() for part in path.relative_to(root).parts)


def real_path(path: Path) -> Path:
    """Where `path` leads. A link that someone made on this machine may lead anywhere, and a committed one may not."""
    target = Path(os.path.realpath(path))
    for link in _links_in(path):
        top = checkout_of(link.parent)
        if top is None:
            continue
        strays = not is_within(target, top) or (
            target.exists() and git.git(top, "check-ignore", "-q", "--", str(target)).returncode == 0
        )
        if strays and tracked(top, link.relative_to(top).as_posix()):
            raise DownwindError(
                f"{link} is a committed symbolic link that leads away from the repository's files, and is not "
                "followed. Replace it with what it stands for."
            )
    return target


def _links_in(path: Path) -> list[Path]:
    """Each link that is passed on the way to `path`."""
    links: list[Path] = []
    here, todo = Path(), list(reversed(path.absolute().parts))
    while todo and len(links) < _MOST_LINKS:
        part = todo.pop()
        here = here.parent if part == ".." else here / part
        if os.path.islink(here):
            links.append(here)
            todo += reversed(here.readlink().parts)
            here = here.parent
    return links


def read_built(root: Path, path: Path, largest: int) -> bytes:
    """A file that a tool left in a repository, and that git ignores. Raises OSError."""
    plain = Path(os.path.normpath(path))
    if not is_within(plain, root) or Path(os.path.realpath(path)) != plain or not plain.is_file():
        raise OSError(f"{path} is not a plain file of the repository")
    if plain.stat().st_size > largest:
        raise OSError(f"{path} is too large")
    return plain.read_bytes()
