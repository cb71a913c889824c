"""How much a request may hold, and the checks that hold it to that."""

import zlib
from dataclasses import dataclass
from itertools import accumulate

from downwind.hub.refusal import Refusal

MB = 1 << 20
DEEPEST = 128
BODY_SECONDS = 120
SCHEMA_BYTES = MB
MOST_REFERENCES = 500
LONGEST_NAME = 255


@dataclass(frozen=True)
class Size:
    sent: int
    unzipped: int


SMALL = Size(4 * MB, 4 * MB)
LARGE = Size(32 * MB, 128 * MB)

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


def unzipped(data: bytes, most: int) -> bytes:
    """It stops at the limit, so a small body that unpacks to a huge one costs no more than that."""
    parts, left = [], most + 1
    # Logs are often gzip files that were joined end to end, but not thousands of them.
    for _ in range(1000):
        unzip = zlib.decompressobj(zlib.MAX_WBITS | 16)
        try:
            parts.append(unzip.decompress(data, left))
        except zlib.error:
            break
        left -= len(parts[-1])
        if not left:
            raise Refusal(413, f"The body unzips to more than {most // MB} MB. Send less at a time.")
        if not unzip.eof:
            break
        if not (data := unzip.unused_data):
            return b"".join(parts)
    raise Refusal(400, "The body is marked as gzip, but it is damaged, cut short or not gzip.")


def depth(data: bytes) -> int:
    """How deeply JSON is nested, found without parsing it."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    return max(accumulate(memoryview(brackets.translate(_STEPS)).cast("b")), default=0)


def is_name(text: str) -> bool:
    """Of a subject or a repository."""
    return 0 < len(text) <= LONGEST_NAME and text.isprintable() and text not in (".", "..")
