"""Keeps results between runs in one SQLite file. It is only a shortcut: any trouble with it means doing without."""

import contextlib
import os
import re
import sqlite3
import sys
import zlib
from pathlib import Path
from typing import Any

from downwind.model.memo import digest
from downwind.workspace import trust

FOLDER, STORE = ".downwind", "store.sqlite"
# Entries are never evicted one by one, because each may be pointed to. A cache that grows past this starts afresh.
_LARGEST = 1 << 30
_SMALL, _MOST_SMALL = 2048, 100_000
_LIBRARY = re.compile(r"(?:sqlglot|jinja2|pyyaml|msgspec|tree_sitter)\w*-.*\.dist-info", re.IGNORECASE)


def code_version() -> str:
    """Changes with our own source and with the releases of the libraries whose output we store.

    It goes by content and not by time, so that a cache restored in CI suits a fresh install.
    """
    package = Path(__file__).parent.parent
    checksum = 0
    for folder in ("model", "readers", "graph", "workspace", "schemas", "contracts"):
        for directory, folders, files in os.walk(package / folder):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            for name in sorted(files):
                with open(os.path.join(directory, name), "rb", buffering=0) as file:
                    checksum = zlib.crc32(file.read(), checksum)
    installed = (name for path in sys.path if os.path.isdir(path) for name in os.listdir(path))
    return digest(sys.version_info[:2], checksum, sorted(filter(_LIBRARY.match, installed)))


def is_committed(root: Path, start: str) -> bool:
    """Whether our folder, or a name in it with this start, came with the repository. It could then say anything."""
    if not os.path.lexists(root / FOLDER):
        return False
    names = (path.partition("/")[2].lower() for path in trust.tracked(root, FOLDER))
    return any(not name or name.startswith(start) for name in names)


def is_own_store(root: Path) -> bool:
    return not ((root / FOLDER).is_symlink() or (root / FOLDER / STORE).is_symlink() or is_committed(root, STORE))


def make_folder(root: Path) -> Path:
    """Our folder in a repository, which ignores itself. Raises OSError."""
    folder = root / FOLDER
    if folder.is_symlink():
        raise OSError(f"{folder} is a symbolic link")
    folder.mkdir(exist_ok=True)
    ignore = folder / ".gitignore"
    # A full disk leaves it empty.
    if not ignore.is_symlink() and (not ignore.exists() or not ignore.stat().st_size):
        ignore.write_text("*\n")
    return folder


class Cache:
    """Writes are held back until `close`, and then made in one transaction, so that two runs at once are safe."""

    def __init__(self, root: Path | None) -> None:
        self._new: dict[str, bytes] = {}
        self._small: dict[str, Any] | None = None
        self._path: Path | None = None
        self._db: sqlite3.Connection | None = None
        if root is None or (root / FOLDER).is_symlink() or is_committed(root, "cache-"):
            return
        self._path = root / FOLDER / f"cache-{code_version()}.sqlite"
        with contextlib.suppress(OSError):
            if self._path.is_symlink() or self._path.stat().st_size > _LARGEST:
                self.discard()
            else:
                self._db = sqlite3.connect(self._path, timeout=10)

    def get(self, key: str) -> bytes | None:
        if key in self._new:
            return self._new[key]
        if self._small is None:
            # One query costs as much as a few dozen rows, and a run wants most of the small ones.
            rows = self._rows("length(value) < ? limit ?", _SMALL, _MOST_SMALL)
            self._small = {row[0]: row for row in rows}
        row = self._small.get(key) or next(iter(self._rows("key = ?", key)), None)
        sound = row is not None and isinstance(row[1], bytes) and _checksum(key, row[1]) == row[2]
        return row[1] if row and sound else None

    def _rows(self, condition: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(f"select * from entries where {condition}", values).fetchall() if self._db else []
        except sqlite3.Error as error:
            if not _is_busy(error):
                self.discard()
            return []

    def put(self, key: str, value: bytes) -> None:
        self._new[key] = value

    def discard(self) -> None:
        """Forget what is on disk."""
        if self._db is not None:
            self._db.close()
            self._db = None
        if self._path:
            with contextlib.suppress(OSError):
                self._path.unlink()

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None
        if self._path is None or not self._new:
            return
        try:
            self._write(self._path)
        except OSError:
            return
        except sqlite3.Error as error:
            if not _is_busy(error):
                self.discard()

    def _write(self, path: Path) -> None:
        make_folder(path.parent.parent)
        if not path.exists():
            for old in path.parent.glob("cache-*.sqlite*"):
                if not old.name.startswith(path.name):
                    old.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(path, timeout=10)) as db, db:
            # A torn write is caught by the checksums, so it need not wait for the disk.
            db.execute("pragma synchronous = off")
            db.execute("create table if not exists entries (key text primary key, value blob, checksum integer)")
            rows = ((key, value, _checksum(key, value)) for key, value in self._new.items())
            db.executemany("insert or replace into entries values (?, ?, ?)", rows)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


def _is_busy(error: sqlite3.Error) -> bool:
    """Another run is writing, or has only just made the file."""
    return "locked" in str(error) or "no such table" in str(error)
