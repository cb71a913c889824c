"""Avro, which DuckDB cannot read by itself, as JSON Lines."""

import base64
import json
import re
import secrets
from datetime import date, time
from decimal import Decimal
from typing import Any

from downwind.engines.paths import Disk
from downwind.engines.table import extra
from downwind.model.errors import DownwindError

# The encoder writes no number but an int or a float, so a decimal passes through it as marked text.
_MARK = secrets.token_hex(8)
_MARKED = re.compile(f'"{_MARK}([^"]*)"')


def as_json(record: Any) -> bytes:
    """What fastavro gives, as the JSON that would say the same. NaN stays NaN, so that it is found."""
    return _MARKED.sub(r"\1", json.dumps(record, default=_plain, separators=(",", ":"))).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        written = f"{value:f}"
        return _MARK + written + ".0" * ("." not in written and abs(value) >= 2**63)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def avro_to_lines(disk: Disk, path: str, target: str) -> None:
    fastavro = extra("fastavro", "lake", "Avro")
    with disk.open(path) as file, open(target, "wb") as lines:
        try:
            lines.writelines(as_json(record) + b"\n" for record in fastavro.reader(file))
        except OSError:
            raise
        except Exception as error:  # It raises whatever its decoder trips over.
            raise DownwindError(f"{disk.label(path)} cannot be read as Avro: {error or 'it is cut short'}.") from None
