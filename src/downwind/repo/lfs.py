"""Git LFS keeps a small pointer in a commit, and the file itself elsewhere."""

import hashlib
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from downwind.repo import git

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*"
)


class Pointer(NamedTuple):
    oid: str
    size: int

    def stored(self, root: Path) -> Path:
        """Where a clone keeps the file, if it was ever fetched."""
        folder = root / (git.ask(root, "rev-parse", "--git-common-dir") or ".git")
        return folder / "lfs" / "objects" / self.oid[:2] / self.oid[2:4] / self.oid

    def leads_to(self, file: Path) -> bool:
        with suppress(OSError):
            status = file.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size == self.size:
                with file.open("rb") as opened:
                    return hashlib.file_digest(opened, "sha256").hexdigest() == self.oid
        return False


def patterns(attributes: str) -> tuple[str, ...]:
    """The files that a `.gitattributes` gives to LFS."""
    lines = (line.split() for line in attributes.splitlines())
    return tuple(words[0].replace("[[:space:]]", " ") for words in lines if "filter=lfs" in words[1:])


def pointer(data: bytes) -> Pointer | None:
    found = _POINTER.fullmatch(data)
    return Pointer(found[1].decode(), int(found[2])) if found else None
