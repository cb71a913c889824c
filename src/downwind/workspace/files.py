"""Reads and writes the files that people keep. A write happens whole or not at all."""

import codecs
import contextlib
import os
import re
import stat
from collections.abc import Callable
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.model.text import decode

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def read_file(path: Path) -> str:
    return decode(_read(path))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DownwindError(f"{path} cannot be read: {error.strerror}.") from None


def write_file(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8. A file that is there keeps its permissions, and a link stays a link."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(scratch, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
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


def edit_file(path: Path, edit: Callable[[str], str]) -> None:
    """Keeps the file's encoding and line endings. A file that is not there starts out empty."""
    data = _read(path) if path.exists() else b""
    mark, encoding = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", "utf-8"))
    if not mark and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        old = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError:
        encoding, old = "cp1252", data[len(mark) :].decode("cp1252", errors="replace")
    ending = re.search(r"\r\n?|\n", old)
    text = edit(decode(data)).replace("\n", ending[0] if ending else "\n")
    try:
        write_file(path, mark + text.encode(encoding))
    except UnicodeEncodeError:
        write_file(path, text)
