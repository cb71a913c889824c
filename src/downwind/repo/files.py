"""Reads and writes the files that people keep. A write happens whole or not at all."""

import codecs
import contextlib
import os
import re
import stat
from collections.abc import Callable
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.model.text import decode, encoding_of
from downwind.repo.trust import real_path

#: For a file that is named on the command line, and read whole.
LARGEST_NAMED = 256 << 20


def read_file(path: Path) -> str:
    return decode(_read(path))


def _read(path: Path) -> bytes:
    real_path(path)
    data = bytearray()
    try:
        with open(path, "rb") as file:
            # A pipe has no size to ask for.
            too_large = os.fstat(file.fileno()).st_size > LARGEST_NAMED
            while not too_large and (piece := file.read(1 << 20)):
                data += piece
                too_large = len(data) > LARGEST_NAMED
    except OSError as error:
        raise DownwindError(f"{path} cannot be read: {error.strerror}.") from None
    if too_large:
        raise DownwindError(f"{path} is larger than {LARGEST_NAMED >> 20} MB. Is it the right file?")
    return bytes(data)


def write_file(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8. A file that is there keeps its permissions, and a link stays a link."""
    target = real_path(path)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    scratch = target.parent / f".downwind-{os.urandom(8).hex()}.tmp"
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(scratch, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            scratch.chmod(stat.S_IMODE(target.stat().st_mode))
        os.replace(scratch, target)
    except OSError as error:
        raise DownwindError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def saved_as(data: bytes) -> tuple[bytes, str]:
    """A file's byte order mark, and the encoding of what follows it, so that it can be written as it was."""
    encoding = encoding_of(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    mark = codecs.BOM_UTF8 if encoding == "cp1252" else "\ufeff".encode(encoding)
    return mark * data.startswith(mark), encoding


def edit_file(path: Path, edit: Callable[[str], str]) -> None:
    """Keeps the file's encoding and line endings. A file that is not there starts out empty."""
    data = _read(path) if path.exists() else b""
    mark, encoding = saved_as(data)
    ending = re.search(r"\r\n?|\n", data[len(mark) :].decode(encoding, errors="replace"))
    text = edit(decode(data)).replace("\n", ending[0] if ending else "\n")
    try:
        write_file(path, mark + text.encode(encoding))
    except UnicodeEncodeError:
        write_file(path, text)
