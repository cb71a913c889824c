"""Picks the engine for a path, a URL, a DataFrame, or one of a contract's servers."""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from downwind.engines.connect import TIME_LIMIT
from downwind.engines.paths import Disk, is_remote
from downwind.engines.table import Engine
from downwind.model.errors import DownwindError
from downwind.store.postgres import is_postgres, redacted

_VARIABLE = re.compile(r"\$\{(?!model\}|object\}|table\})([A-Za-z_]\w*)(?::-([^}]*))?\}")
_KINDS = "a file, a folder, a glob, or a URL of postgresql://, kafka:// or s3://"


def open_engine(
    data: Any, directory: str, server: dict[str, Any], *, spark: Any = None, time_limit: float = TIME_LIMIT
) -> Engine:
    """`server` has the keys that a location does not say, such as `schema` or `delimiter`."""
    if not isinstance(data, str | os.PathLike):
        return _frames(dict(data) if isinstance(data, Mapping) else {"": data})
    location, schema = os.fspath(data), str(server.get("schema") or "")
    disk = Disk(directory, str(server.get("endpointUrl") or ""))
    if spark is not None:
        from downwind.engines.spark import SparkEngine

        is_local = location and "://" not in location and ("/" in location or disk.find(disk.absolute(location)))
        return SparkEngine(spark, disk.absolute(location) if is_local else location, server)
    if is_postgres(location):
        from downwind.engines.postgres import PostgresEngine

        return PostgresEngine(location, time_limit, schema)
    if location.startswith("kafka://"):
        from downwind.engines.kafka import Kafka

        return Kafka(location, directory, time_limit, str(server.get("format") or ""))
    path = disk.absolute(re.sub("^duckdb:(//)?", "", location))
    if not location or ("://" in location and not is_remote(path) and not location.startswith(("file:", "duckdb:"))):
        raise DownwindError(f"`{redacted(location)}` cannot be read. Give {_KINDS}.")
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise DownwindError(f"{location} can be read only once. Save it to a file, and give that.")
    if os.path.isfile(path) and disk.format_of(path) == "duckdb":
        from downwind.engines.duck import DuckFile

        return DuckFile(path, schema)
    from downwind.engines.files import Files

    return Files(disk, path, server)


def _frames(frames: dict[str, Any]) -> Engine:
    first = next(iter(frames.values()), None)
    if type(first).__module__.startswith("pyspark"):
        from downwind.engines.spark import SparkEngine

        frames = {name: one.to_spark() if "pandas" in type(one).__module__ else one for name, one in frames.items()}
        return SparkEngine(next(iter(frames.values())).sparkSession, frames, {})
    from downwind.engines.duck import Frames

    return Frames(frames)


def filled_in(server: dict[str, Any]) -> dict[str, Any]:
    """With each `${NAME}` and `${NAME:-default}` taken from the environment."""

    def value(found: re.Match[str]) -> str:
        if (known := os.environ.get(found[1]) or found[2]) is None:
            raise DownwindError(f"The server `{server.get('server')}` needs the variable {found[1]}. Set it.")
        return known

    return {key: _VARIABLE.sub(value, one) if isinstance(one, str) else one for key, one in server.items()}


def location_of(server: dict[str, Any], folders: list[str], *, on_spark: bool) -> str:
    """A relative path starts at the first of `folders` that has it."""
    kind = str(server.get("type")).lower()
    host, database = str(server.get("host") or ""), str(server.get("database") or "")
    if kind in ("postgres", "postgresql"):
        address = f"[{host}]" if host.count(":") > 1 else quote(host, safe=":")
        return f"postgresql://{address}{':' + str(server['port']) if server.get('port') else ''}/{quote(database)}"
    if kind == "kafka":
        return f"kafka://{host}"
    path = str(server.get("path") or server.get("location") or (database if kind == "duckdb" else ""))
    if "://" in path or (on_spark and not path):
        return path
    if not path:
        raise DownwindError(
            f"The server `{server.get('server')}` is of type {kind}, which cannot be tested. Give `--data` {_KINDS}."
        )
    start = re.split(r"[*?[{$]", path)[0]
    start = start if start == path else os.path.dirname(start)
    return os.path.join(next((one for one in folders if os.path.exists(os.path.join(one, start))), folders[0]), path)
