"""Keeps results between runs in one SQLite file. It is only a shortcut: any trouble with it means doing without."""

import contextlib
import os
import re
import sqlite3
import sys
import zlib
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from downwind.model.memo import decode, digest, encode
from downwind.repo import trust

FOLDER, STORE = ".downwind", "store.sqlite"
# Entries are never evicted one by one, because each may be pointed to. A cache that grows past this starts afresh.
_LARGEST = 1 << 30
_PACK, _SMALL, _WORTH_PACKING = "pack", 2048, 200
_MOST_PACKED = 100_000
_LIBRARY = re.compile(r"(?:sqlglot|jinja2|pyyaml|msgspec|tree_sitter)\w*-.*\.dist-info", re.IGNORECASE)


@cache
def code_version() -> str:
    """Changes with our own source and with the releases of the libraries whose output we store.

    It goes by content and not by time, so that a cache restored in CI suits a fresh install.
    """
    package = Path(__file__).parent.parent
    checksum = 0
    for folder in "model repo link sql sources estate schemas contracts names redact gate".split():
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
    """Writes are held back until `close`, and then made in one transaction, so that two runs at once are safe.

    A large repository asks for tens of thousands of entries, and a query for each would be most of a warm run. So
    those that a run asked for are also kept together in one row, the pack. Later rows override it.
    """

    def __init__(self, root: Path | None) -> None:
        self._new: dict[str, bytes] = {}
        self._new_bulk: dict[str, bytes] = {}
        #: The entries that this run asked for, and how many entries it has read that the pack lacked.
        self._used: dict[str, bytes] = {}
        self._unpacked = 0
        #: The keys of the pack itself, without those of the rows after it.
        self._packed: Collection[str] = ()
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

    def __getstate__(self) -> dict[str, object]:
        """For a worker that starts afresh. It reads what is on disk, and what this run has stored."""
        return vars(Cache(None)) | {"_path": self._db and self._path, "_new_bulk": self._new_bulk}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._db = sqlite3.connect(self._path, timeout=10) if self._path else None

    def get(self, key: str) -> bytes | None:
        value = self._new.get(key) or self._pack.get(key)
        if value is None and (value := self._rows("entries where key = ?", key).get(key)):
            self._unpacked += len(value) < _SMALL
        if value is not None:
            self._used[key] = value
        return value

    def put(self, key: str, value: bytes) -> None:
        self._new[key] = value

    def get_bulk(self, key: str) -> bytes | None:
        return self._new_bulk.get(key) or self._rows("bulk where key = ?", key).get(key)

    def put_bulk(self, key: str, value: bytes) -> None:
        self._new_bulk[key] = value

    @cached_property
    def _pack(self) -> dict[str, bytes]:
        rows = self._rows("entries where rowid >= (select rowid from entries where key = ?)", _PACK)
        packed = rows.pop(_PACK, None)
        self._unpacked += sum(len(value) < _SMALL for value in rows.values())
        self._packed = found = decode(packed, dict[str, bytes]) if packed else {}
        return found | rows

    def _rows(self, source: str, key: str) -> dict[str, bytes]:
        """Those that are sound."""
        try:
            rows = self._db.execute(f"select * from {source}", (key,)).fetchall() if self._db else []
        except sqlite3.Error as error:
            if not _is_busy(error):
                self.discard()
            return {}
        typed = (row for row in rows if isinstance(row[0], str) and isinstance(row[1], bytes))
        return {name: value for name, value, checksum in typed if _checksum(name, value) == checksum}

    def discard(self) -> None:
        """Forget what is on disk."""
        if self._db is not None:
            self._db.close()
            self._db = None
        if self._path:
            with contextlib.suppress(OSError):
                self._path.unlink()

    def close(self) -> None:
        if self._unpacked + len(self._new) > max(len(self._used) // 20, _WORTH_PACKING):
            # The next edit may be in another language. But what only an earlier keystroke needed is left out.
            pack = self._pack
            kept = {key: pack[key] for key in self._packed} if len(pack) < _MOST_PACKED else {}
            wanted = (kept | self._used | self._new).items()
            self._new[_PACK] = encode({key: value for key, value in wanted if len(value) < _SMALL})
        if self._db is not None:
            self._db.close()
            self._db = None
        if self._path is None or not (self._new or self._new_bulk):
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
            db.execute("pragma cache_size = -64000")
            for table, new in (("bulk", self._new_bulk), ("entries", self._new)):
                db.execute(f"create table if not exists {table} (key text primary key, value blob, checksum integer)")
                rows = ((key, value, _checksum(key, value)) for key, value in new.items())
                db.executemany(f"insert or replace into {table} values (?, ?, ?)", rows)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


def _is_busy(error: sqlite3.Error) -> bool:
    """Another run is writing, or has only just made the file."""
    is_locked = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
    return is_locked or "no such table" in str(error)
