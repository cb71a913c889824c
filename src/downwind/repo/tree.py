"""The files of one side of a check: the working tree, or a commit read from git's objects."""

import hashlib
import os
import posixpath
import stat
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from io import FileIO
from itertools import compress, repeat
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.model.memo import Shelf, digest
from downwind.model.text import decode
from downwind.repo import git, lfs
from downwind.repo.globs import matches
from downwind.repo.stamps import Stamps, stamp_all

#: Larger files are data, not source. Each is a blind spot, but for a seed, of which only the start is read.
LARGEST = 16 * 2**20
_NOT_FETCHED = "it is a Git LFS pointer, and the file is not here: `git lfs pull` or `git lfs fetch --all` gets it"
_NEVER_SOURCE = frozenset({".git", ".downwind", "node_modules", "__pycache__", ".venv", ".tox"})


class Unavailable(Exception):
    """A listed file cannot be read. The message says why."""


class Tree:
    """Paths are relative to `root`, with forward slashes. A file's digest is its git blob id."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self.root = root
        self._listed = set(paths)
        self._paths = sorted(self._listed)
        self._ending: dict[tuple[tuple[str, ...], bool], list[str]] = {}
        self._digests: dict[str, str] = {}
        self._bytes: dict[str, bytes] = {}
        #: The commit of each submodule. The files of one that is at hand are among `paths`.
        self.pins: dict[str, str] = {}
        #: Folders that are repositories of their own, and whose files are not among `paths`.
        self.submodules: list[str] = []
        #: The places on disk that reading has depended on, even by their absence.
        self.looked_at: set[Path] = set()

    def __contains__(self, path: object) -> bool:
        return path in self._listed

    @property
    def paths(self) -> list[str]:
        return self._paths

    def under(self, folder: str) -> list[str]:
        """`folder` ends in a slash, or is empty."""
        return self._paths[bisect_left(self._paths, folder) : bisect_left(self._paths, folder + "\U0010ffff")]

    def ending(self, endings: str | tuple[str, ...], *, any_case: bool = False) -> list[str]:
        """With `any_case`, the endings are in lower case."""
        endings = (endings,) if isinstance(endings, str) else endings
        if (endings, any_case) not in self._ending:
            likely = self._paths
            if all("." in one for one in endings):
                kinds = {one.rpartition(".")[2].lower() for one in endings}
                likely = sorted(path for kind in kinds for path in self._by_extension.get(kind, ()))
            spelt = map(str.lower, likely) if any_case else likely
            self._ending[endings, any_case] = list(compress(likely, map(str.endswith, spelt, repeat(endings))))
        return self._ending[endings, any_case][:]

    def besides(self, extensions: tuple[str, ...]) -> list[str]:
        """The files with any other extension, or none."""
        return sorted(path for kind, paths in self._by_extension.items() if kind not in extensions for path in paths)

    @cached_property
    def _by_extension(self) -> dict[str, list[str]]:
        found: defaultdict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            found[path.rpartition(".")[2].lower()].append(path)
        return found

    def digests(self, paths: Iterable[str]) -> list[str]:
        """Empty for a file that is absent, and the reason for one that cannot be read."""
        found = []
        for path in paths:
            try:
                found.append(self.digest(path) if path in self._listed else "")
            except Unavailable as error:
                found.append(str(error))
        return found

    def fingerprint(self) -> str | None:
        """Changes with any of its files. None if one has only just been written."""
        raise NotImplementedError

    def digest(self, path: str) -> str:
        raise NotImplementedError

    def read(self, path: str) -> bytes:
        data = self._stored(path)
        if lfs.pointer(data):
            raise Unavailable(_NOT_FETCHED)
        return data

    def _stored(self, path: str) -> bytes:
        raise NotImplementedError

    def peek(self, path: str) -> bytes:
        """For telling whether a file is worth reading. It is not kept, nor held to its digest."""
        try:
            return self.read(path)
        except Unavailable:
            return b""

    def prefetch(self, paths: Iterable[str]) -> None:
        """A hint that these will be read."""

    def recall(self, shelf: Shelf) -> None:
        """From now on, a file that has not been touched since a run read it is not opened to tell its digest."""

    def remember(self, shelf: Shelf) -> None:
        """Keep what a later run's `recall` needs."""

    def text(self, path: str) -> str:
        data = self.read(path)
        if len(data) > LARGEST:
            raise Unavailable(f"the file is larger than {LARGEST >> 20} MB")
        return decode(data)

    def is_opaque(self, path: str) -> bool:
        """Whether a file's or a submodule's text is not at hand, or is too much to read."""
        try:
            return len(self.read(path)) > LARGEST if path in self else path in self.submodules
        except Unavailable:
            return True

    def lines(self, path: str) -> list[str]:
        """No lines for a file that is absent or cannot be read."""
        try:
            return self.text(path).split("\n") if path in self else []
        except Unavailable:
            return []

    def _follow(self, path: str, target: str, hops: int) -> str:
        resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if hops > 8 or resolved not in self:
            raise Unavailable("it is a symbolic link that leads to no file of the repository")
        return resolved


class WorkTree(Tree):
    """Tracked and untracked files, less those that git ignores. Outside git, every file."""

    def __init__(self, root: Path, *, in_git: bool, paths: Iterable[str] | None = None) -> None:
        submodules: list[str] = []
        pins: dict[str, str] = {}
        #: The blobs of the files that a sparse checkout may leave out, and the links that may be checked out as text.
        self._sparse: dict[str, str] = {}
        self._links: set[str] = set()
        if paths is None and in_git:
            present, deleted = [], set()
            for path, entry in _work_entries(root):
                tag = entry[0]
                if tag == "R":
                    deleted.add(path)
                elif tag != "?" and entry[2:8] == "160000":
                    pins[_shown(path)] = entry.split(" ")[2]
                    submodules += [] if _is_checked_out(root, path) else [_shown(path)]
                elif path.endswith("/"):
                    submodules += [] if git.is_worktree_of(root, path) else [_shown(path.rstrip("/"))]
                else:
                    present.append(path)
                    if tag == "S" and not os.path.lexists(root / path):
                        self._sparse[_shown(path)] = entry.split(" ")[2]
                    if tag != "?" and entry[2:8] == "120000":
                        self._links.add(_shown(path))
            paths = (path for path in present if path not in deleted)
        paths = list(walk(root) if paths is None else paths)
        self._on_disk = {_shown(path): path for path in paths if not path.isascii()}
        super().__init__(root, [*filter(str.isascii, paths), *self._on_disk])
        self._unpacked: dict[str, bytes | None] = {}
        self.submodules, self.pins = submodules, pins
        #: The ids of the files of which only the start is read.
        self._large: dict[str, str] = {}
        self._prefix = f"{root}{os.sep}"
        # A folder that git ignores is a tree of its own with the same root.
        self._stamps = Stamps(self._prefix, "" if in_git else "".join(self.paths[:1]))

    def fingerprint(self) -> str | None:
        files = stamp_all((self._prefix + self._on_disk.get(path, path) for path in self.paths), self._stamps.since)
        return files and digest(files, self.paths, self.submodules, self._sparse, sorted(self._links))

    def recall(self, shelf: Shelf) -> None:
        self._stamps.recall(shelf)

    def remember(self, shelf: Shelf) -> None:
        self._stamps.remember(shelf, self._digests, self)

    def digest(self, path: str) -> str:
        if path not in self._digests:
            listed = None if path in self._links else self._sparse.get(path)
            known = listed or (path not in self._bytes and self._stamps.digest(path))
            self._digests[path] = known or self._id(path, self._stored(path))
        return self._digests[path]

    def _id(self, path: str, data: bytes) -> str:
        return self._large.get(path) or blob_id(data)

    def prefetch(self, paths: Iterable[str]) -> None:
        wanted = [path for path in paths if path in self._sparse and path not in self._unpacked] if self._sparse else []
        self._unpacked.update(
            zip(wanted, git.blobs(self.root, [self._sparse[p] for p in wanted], LARGEST + 1), strict=True)
        )

    def peek(self, path: str) -> bytes:
        if path not in self._bytes and path not in self._links and (size := self._stamps.size(path)) is not None:
            with suppress(OSError), open(self._prefix + path, "rb", buffering=0) as file:
                return file.read(min(size, LARGEST + 1))
        return super().peek(path)

    def _from_index(self, path: str, hops: int) -> bytes:
        self.prefetch([path])
        if (data := self._unpacked[path]) is None:
            raise Unavailable("a sparse checkout leaves it out, and the clone lacks it")
        return self._through(path, data, hops) if path in self._links else data

    def _through(self, link: str, target: bytes, hops: int) -> bytes:
        return self._stored(self._follow(link, os.fsdecode(target), hops), hops + 1)

    def _stored(self, path: str, hops: int = 0) -> bytes:
        """Each file is read once, so that its digest and its text agree even while someone edits it."""
        if path in self._sparse:
            return self._from_index(path, hops)
        if path not in self._bytes:
            full = self._prefix + self._on_disk.get(path, path)
            try:
                status = os.lstat(full)
                if stat.S_ISLNK(status.st_mode):
                    return self._through(path, os.readlink(os.fsencode(full)), hops)
                if not stat.S_ISREG(status.st_mode):
                    raise Unavailable("it is not a regular file")
                with open(full, "rb", buffering=0) as file:
                    data = file.read(min(status.st_size, LARGEST + 1))
                    if len(data) > LARGEST:
                        self._large[path] = _whole_id(file, status.st_size)
            except FileNotFoundError:
                raise Unavailable("it is not in the working tree") from None
            except OSError as error:
                raise Unavailable(f"it cannot be read: {error.strerror}") from None
            if path in self._links and b"\n" not in data:  # with `core.symlinks` off, as on Windows
                return self._through(path, data, hops)
            if path in self._digests and self._digests[path] != self._id(path, data):
                raise DownwindError(f"{path} was changed while Downwind was reading it. Run it again.")
            self._bytes[path] = data
            self._stamps.note(path, status)
        return self._bytes[path]


def _work_entries(root: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each path with git's line about it, down through the submodules that are checked out."""
    options = ("-z", "-t", "--stage", "--deleted", "--others", "--exclude-standard")
    for entry in os.fsdecode(git.require(root / prefix, "ls-files", *options)).split("\0")[:-1]:
        path = prefix + (entry[2:] if entry[0] == "?" else entry.partition("\t")[2])
        yield path, entry
        if entry[2:8] == "160000" and entry[0] != "?" and _is_checked_out(root, path):
            yield from _work_entries(root, path + "/")


def _is_checked_out(root: Path, folder: str) -> bool:
    return os.path.lexists(root / folder / ".git") and (root / folder).resolve() == root.resolve() / folder


def _shown(path: str) -> str:
    """A name that is not UTF-8 could be neither stored nor printed."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _whole_id(file: FileIO, size: int) -> str:
    file.seek(0)
    return hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)).hexdigest()


class CommitTree(Tree):
    def __init__(self, root: Path, commit: str | None) -> None:
        self.commit = commit
        digests: dict[str, str] = {}
        pins: dict[str, str] = {}
        self._links: set[str] = set()
        #: The listing of each repository that is read, by its folder with a slash. This one's is empty.
        self._listings: dict[str, str] = {}
        todo = [("", commit)] if commit else []
        for prefix, pinned in todo:
            listing = git.require(root / prefix, "ls-tree", "-r", "-z", pinned).decode(errors="backslashreplace")
            self._listings[prefix] = listing
            for entry in listing.split("\0")[:-1]:
                details, _, path = entry.partition("\t")
                path = prefix + path
                if details.startswith("160000"):
                    pins[path] = details[14:]
                    if _is_checked_out(root, path) and git.commit_of(root / path, pins[path]):
                        todo.append((path + "/", pins[path]))
                    continue
                digests[path] = details[12:]
                if details.startswith("120000"):
                    self._links.add(path)
        super().__init__(root, digests)
        self._digests, self.pins = digests, pins
        self.submodules = [folder for folder in pins if folder + "/" not in self._listings]
        self._sought: set[str] = set()

    def fingerprint(self) -> str:
        return digest(self._listings)

    def digest(self, path: str) -> str:
        return self._digests[self._smudged(self._target(path))]

    def _stored(self, path: str) -> bytes:
        return self._blob(self._smudged(self._target(path)))

    @cached_property
    def _in_lfs(self) -> dict[str, tuple[str, ...]]:
        """The patterns of the files in Git LFS, by the folder that they hold for."""
        files = (path for path in self.ending(".gitattributes") if path not in self._links)
        found = {path.removesuffix(".gitattributes"): lfs.patterns(decode(self._blob(path))) for path in files}
        return {folder: globs for folder, globs in found.items() if globs}

    def _smudged(self, path: str) -> str:
        """Puts the file that a pointer stands for in its place, if the working tree or the clone has that file."""
        folders = (folder for folder in self._in_lfs if path.startswith(folder) and path not in self._sought)
        if any(matches(path.removeprefix(folder), self._in_lfs[folder]) for folder in folders):
            self._sought.add(path)
            if pointer := lfs.pointer(self._blob(path)):
                places = self.root / path, pointer.stored(self.root / self._home(path))
                self.looked_at.update(places)
                if found := next(filter(pointer.leads_to, places), None):
                    with open(found, "rb", buffering=0) as file:
                        self._bytes[path] = file.read(min(pointer.size, LARGEST + 1))
                        self._digests[path] = _whole_id(file, pointer.size)
        return path

    def _home(self, path: str) -> str:
        return next(prefix for prefix in reversed(self._listings) if path.startswith(prefix))

    def _target(self, path: str, hops: int = 0) -> str:
        if path not in self._links:
            return path
        return self._target(self._follow(path, os.fsdecode(self._blob(path)), hops), hops + 1)

    def _blob(self, path: str) -> bytes:
        if path not in self._bytes:
            self.prefetch([path])
        return self._bytes[path]

    def prefetch(self, paths: Iterable[str]) -> None:
        homes: dict[str, list[str]] = {}
        for path in (path for path in paths if path not in self._bytes):
            homes.setdefault(self._home(path), []).append(path)
        for home, wanted in homes.items():
            found = git.blobs(self.root / home, [self._digests[path] for path in wanted], LARGEST + 1)
            for path, data in zip(wanted, found, strict=True):
                if data is None:
                    raise DownwindError(
                        f"The base's `{path}` is missing from this clone. Fetch it with `git fetch --refetch`."
                    )
                self._bytes[path] = data


def walk(root: Path, under: str = "") -> list[str]:
    """Every file below a folder, without following links to folders."""
    found = []
    for folder, folders, files in os.walk(root / under):
        folders[:] = [name for name in folders if name not in _NEVER_SOURCE]
        prefix = Path(folder).relative_to(root).as_posix()
        found += files if prefix == "." else [f"{prefix}/{name}" for name in files]
    return found


def stamp_places(places: tuple[str, ...], since: float) -> str | None:
    """Each is a file or a folder, or is not there. One that a link leads to counts by what it leads to as well."""
    real = dict.fromkeys((*places, *map(os.path.realpath, places)))
    paths = (path for place in real for path in (place, *(f"{place}/{one}" for one in walk(Path(place)))))
    return stamp_all(paths, since)
