"""Writes one scalar as one type and reads it back as another, as the wire format does."""

import struct

#: The wire type of each scalar that is no varint, and for those of fixed size the layout.
_FIXED = {"fixed32": "<I", "sfixed32": "<i", "float": "<f", "fixed64": "<Q", "sfixed64": "<q", "double": "<d"}
Scalar = bool | int | float | str | bytes


def edge_values(scalar: str) -> list[Scalar]:
    """Values that between them show every way in which another type could misread this one."""
    if scalar in ("bool", "float", "double", "string", "bytes"):
        others: dict[str, list[Scalar]] = {"bool": [True], "string": ["a", "é"], "bytes": [b"\xff"]}
        return others.get(scalar, [1.5])
    bits = int(scalar[-2:])
    if scalar.startswith(("u", "f")):
        return [1, 2, 2 ** (bits - 1), 2**bits - 1]
    return [1, 2, -1, 2 ** (bits - 1) - 1, -(2 ** (bits - 1))]


def reread(value: Scalar, written: str, read: str) -> Scalar | None:
    """None when the reader skips it or fails."""
    if written in ("string", "bytes") or read in ("string", "bytes"):
        if not isinstance(value, str | bytes) or read not in ("string", "bytes"):
            return None
        data = value.encode() if isinstance(value, str) else value
        try:
            # Bytes that are the text's own UTF-8 have kept its value.
            return data.decode() if read == "string" else value
        except UnicodeDecodeError:
            return None
    if written in _FIXED or read in _FIXED:
        if (
            written not in _FIXED
            or read not in _FIXED
            or len({struct.calcsize(_FIXED[t]) for t in (written, read)}) > 1
        ):
            return None
        result: Scalar = struct.unpack(_FIXED[read], struct.pack(_FIXED[written], value))[0]
        return result
    number = int(value)
    varint: int = ((number << 1) ^ (number >> 63) if written.startswith("sint") else number) % 2**64
    if read == "bool":
        return varint != 0
    bits = int(read[-2:])
    varint %= 1 << bits
    if read.startswith("sint"):
        return (varint >> 1) ^ -(varint & 1)
    return varint - (1 << bits) if read.startswith("int") and varint >> (bits - 1) else varint
