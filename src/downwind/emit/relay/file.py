"""Appends events to a JSON Lines file. They count as delivered once they are on the disk."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from downwind.emit.relay.rows import Outcome, Row, Stop
from downwind.model.errors import DownwindError

_START = b'{"format":1,"id":'


class _Line(msgspec.Struct, gc=False):
    format: int
    id: str
    subject: str
    version: str
    key: str | None
    time: str
    headers: dict[str, str]
    payload: msgspec.Raw


def lines(rows: Sequence[Row]) -> bytes:
    # In JSON a line break can only be white space between tokens.
    bodies = (row.payload.replace("\n", " ").replace("\r", " ").encode(errors="replace") for row in rows)
    return msgspec.json.Encoder().encode_lines(
        [
            _Line(1, row.id, row.subject, row.version, row.key, row.time, row.headers or {}, msgspec.Raw(body))
            for row, body in zip(rows, bodies, strict=True)
        ]
    )


class FileSink:
    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path
        if path.exists() and not path.is_file():
            raise DownwindError(f"{path} is not a regular file. Give `--to` the path of a JSON Lines file.")
        try:
            with path.open("a+b") as file:
                file.seek(0)
                start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        except OSError as error:
            raise DownwindError(f"{path} cannot be written: {error.strerror}. Give `--to` another path.") from None
        if start and not start.startswith(b"{"):
            raise DownwindError(f"{path} holds something other than JSON Lines in UTF-8. Give `--to` another path.")

    def send(self, rows: Sequence[Row], stop: Stop, *, thorough: bool = False) -> Outcome:
        try:
            # Opened for each batch, so that the file can be rotated.
            with self._path.open("a+b") as file:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX)
                fresh = _mend(file) == 0
                file.write(lines(rows))
                file.flush()
                os.fsync(file.fileno())
            if fresh and sys.platform != "win32":
                folder = os.open(self._path.parent, os.O_RDONLY)
                try:
                    os.fsync(folder)
                finally:
                    os.close(folder)
        except OSError as error:
            return Outcome(down=f"{self.name} cannot be written: {error.strerror}.")
        return Outcome({row.seq for row in rows})

    def close(self) -> None:
        """Nothing stays open."""


def _mend(file: BinaryIO) -> int:
    """Drops the half line of a relay that was killed, whose rows are still in the outbox. Returns the size."""
    size = start = file.seek(0, os.SEEK_END)
    tail = b""
    while start and b"\n" not in tail:
        start = max(0, start - max(len(tail), 1))
        file.seek(start)
        tail = file.read()
    tail = tail.rpartition(b"\n")[2]
    if not tail:
        return size
    try:
        msgspec.json.decode(tail, type=msgspec.Raw)
    except (ValueError, RecursionError):
        if _START.startswith(tail[: len(_START)]):
            return file.truncate(size - len(tail))
    return size + file.write(b"\n")
