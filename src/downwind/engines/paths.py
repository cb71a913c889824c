"""Finds the files that a path, a folder, a glob or an s3:// URL means, and opens them."""

import glob
import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import unquote

from downwind.engines.table import extra
from downwind.model.errors import DownwindError

PLACEHOLDER = re.compile(r"\$?\{(?:model|object|table)\}")
FORMATS = {
    **dict.fromkeys(("csv", "tsv", "tab", "psv", "txt"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson", "jsonlines"), "json"),
    **dict.fromkeys(("parquet", "pq", "parq"), "parquet"),
    **dict.fromkeys(("excel", "xlsx", "xlsm", "xlsb", "xls", "ods"), "excel"),
    **dict.fromkeys(("duckdb", "ddb"), "duckdb"),
    **{name: name for name in ("avro", "delta", "iceberg")},
}
_MAGIC = {b"PAR1": "parquet", b"Obj\x01": "avro", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_HIDDEN = re.compile(r"/[._][^/=]*/|/(?:[._]|~[$])[^/]*$")
_GZIP = b"\x1f\x8b"
_OTHER_PACKING = (b"\x28\xb5\x2f\xfd", b"BZh91AY", b"\xfd7zXZ", b"ORC\n", b"ARROW1", b"SQLite format")


def filled(template: str, name: str) -> str:
    """A path with an object's name in place of `{object}`. The name cannot lead elsewhere."""
    if PLACEHOLDER.search(template) and re.search(r"(^|[/\\])\.|[{}]", name):
        raise DownwindError(f"`{name}` cannot stand for `{{object}}` in a path. Give the object another name.")
    return PLACEHOLDER.sub(lambda _: name, template)


def is_remote(path: str) -> bool:
    return path.startswith("s3://")


class Disk:
    """This machine's files, and S3's. Keys come from the environment, as for any AWS client."""

    def __init__(self, directory: str, endpoint: str, admit: Callable[[str], None]) -> None:
        """`admit` raises for a file of this machine that may not be read."""
        self.directory, self.endpoint, self.admit = os.path.abspath(directory), endpoint, admit
        self._s3: Any = None

    @property
    def s3(self) -> Any:
        if self._s3 is None:
            self._s3 = extra("s3fs", "lake", "S3").S3FileSystem(
                endpoint_url=self.endpoint or None, skip_instance_cache=True
            )
        return self._s3

    def absolute(self, path: str) -> str:
        path = re.sub("^s3[an]://", "s3://", path.removeprefix("file://"))
        return path if is_remote(path) else os.path.normpath(os.path.join(self.directory, os.path.expanduser(path)))

    def label(self, path: str) -> str:
        return path.removeprefix(self.directory + os.sep)

    def is_folder(self, path: str) -> bool:
        with self._explained(path):
            return bool(self.s3.isdir(path) if is_remote(path) and not glob.has_magic(path) else os.path.isdir(path))

    def children(self, folder: str) -> list[str]:
        with self._explained(folder):
            found = self.s3.ls(folder) if is_remote(folder) else os.listdir(folder)
        return sorted(name.rstrip("/").rpartition("/")[2] for name in found)

    def find(self, path: str) -> list[str]:
        return self.survey(path)[0]

    def survey(self, path: str) -> tuple[list[str], list[str]]:
        """Its files, and apart from them the hidden ones and markers such as `_SUCCESS`, which are not data."""
        with self._explained(path):
            if is_remote(path):
                found = [f"s3://{one}" for one in self.s3.glob(path)] if glob.has_magic(path) else [path]
                found = [one for one in found if self.s3.exists(one)]
            else:
                found = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
            files: dict[str, bool] = {}
            for each in found:
                if self.is_folder(each):
                    files |= {one: bool(_HIDDEN.search(one[len(each) :])) for one in self._inside(each)}
                else:
                    files[each] = each != path and bool(_HIDDEN.search("/" + os.path.basename(each)))
        kept = sorted(one for one, is_hidden in files.items() if not is_hidden)
        for one in () if is_remote(path) else kept:
            self.admit(one)
        return kept, sorted(files.keys() - set(kept))

    def _inside(self, folder: str) -> list[str]:
        if is_remote(folder):
            return [f"s3://{one}" for one in self.s3.find(folder) if not one.endswith("/")]

        def fail(error: OSError) -> None:
            raise error

        found, seen = [], set()
        for top, folders, names in os.walk(folder, onerror=fail, followlinks=True):
            seen.add(os.path.realpath(top))
            if os.path.islink(top):
                self.admit(top)
            folders[:] = [one for one in folders if os.path.realpath(os.path.join(top, one)) not in seen]
            found += [os.path.join(top, name) for name in names]
        return found

    @contextmanager
    def open(self, path: str, *, unpack: bool = True) -> Iterator[IO[bytes]]:
        with self._explained(path), self.s3.open(path, "rb") if is_remote(path) else open(path, "rb") as file:
            packed = unpack and file.read(2) == _GZIP
            file.seek(0)
            yield gzip.GzipFile(fileobj=file) if packed else file  # type: ignore[misc]

    def is_packed(self, path: str) -> bool:
        with self.open(path, unpack=False) as file:
            return file.read(2) == _GZIP

    def head(self, path: str, size: int) -> bytes:
        with self.open(path) as file:
            return file.read(size)

    def is_blank(self, path: str) -> bool:
        head = self.head(path, 4096)
        return len(head) < 4096 and not head.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")

    def tail(self, path: str, size: int) -> bytes:
        with self.open(path) as file:
            if not isinstance(file, gzip.GzipFile):
                file.seek(max(0, file.seek(0, io.SEEK_END) - size))
            last = b""
            while chunk := file.read(1 << 20):
                last = (last + chunk)[-size:]
            return last

    def format_of(self, path: str) -> str:
        """By what it starts with, or else by its name. A CSV file may be called `.xls`, as some programs export it."""
        head = self.head(path, 512)
        if head[8:12] == b"DUCK":
            return "duckdb"
        if head.startswith(_OTHER_PACKING) or (head[:2] == b"PK" and path.lower().endswith(".zip")):
            raise DownwindError(
                f"{self.label(path)} is in a format that is not read. Give CSV or JSON, plain or in gzip, "
                "or Parquet, Avro or Excel."
            )
        named = by_name(path)
        guessed = "json" if re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"', head) else "csv"
        return _MAGIC.get(head[:4]) or (named if named not in ("", "excel") and not path.endswith(".txt") else guessed)

    @contextmanager
    def _explained(self, path: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, OSError | EOFError | zlib.error) and "botocore" not in type(error).__module__:
                raise
            reason = (getattr(error, "strerror", "") or str(error) or type(error).__name__).rstrip(".")
            advice = " Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL." * is_remote(path)
            raise DownwindError(f"{self.label(path)} cannot be read: {reason}.{advice}") from None


def by_name(path: str) -> str:
    return FORMATS.get(path.lower().removesuffix(".gz").rpartition(".")[2], "")


def stem(path: str) -> str:
    name = os.path.basename(path.rstrip("/")).removesuffix(".gz")
    return name.rpartition(".")[0] if by_name(name) and "." in name else name


def partitions(path: str) -> dict[str, str | None]:
    """The values that Hive's folders, such as `day=2030-01-01`, give to every row of a file."""
    found = re.findall(r"(?<=/)([^/=]+)=([^/]*)(?=/)", path)
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in found}
