"""Picks the engine for a path, a URL, a DataFrame, or one of a contract's servers."""

import os
import re
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any
from urllib.parse import quote

from downwind.engines.connect import Limits
from downwind.engines.paths import Disk, is_remote
from downwind.engines.table import Engine
from downwind.engines.warehouses.address import KINDS as WAREHOUSES
from downwind.engines.warehouses.address import Address, is_warehouse, parse_address, variable
from downwind.model.errors import DownwindError
from downwind.store.postgres import is_postgres, redacted

KINDS = "a file, a folder, a glob, or a URL of " + ", ".join(
    f"{one}://" for one in ("postgresql", *WAREHOUSES, "kafka", "s3", "dbt")
)


def open_engine(
    data: Any,
    directory: str,
    server: dict[str, Any],
    *,
    spark: Any = None,
    limits: Limits,
    admit: Callable[[str], None],
) -> Engine:
    """`server` has the keys that a location does not say, such as `schema` or `delimiter`.

    `admit` raises for a file of this machine that may not be read.
    """
    time_limit = limits.seconds
    if isinstance(data, Address) or (isinstance(data, str) and is_warehouse(data)):
        return _warehouse(data if isinstance(data, Address) else parse_address(data), limits)
    if not isinstance(data, str | os.PathLike):
        return _frames(dict(data) if isinstance(data, Mapping) else {"": data}, time_limit)
    location, schema = os.fspath(data), str(server.get("schema") or "")
    disk = Disk(directory, str(server.get("endpointUrl") or ""), admit)
    if spark is not None:
        from downwind.engines.spark import SparkEngine

        is_local = location and "://" not in location and ("/" in location or disk.find(disk.absolute(location)))
        if is_local:  # Spark opens the files itself, so they are admitted here.
            disk.find(re.sub(r"\$?\{.*\}", "*", location := disk.absolute(location)))
        return SparkEngine(spark, location, server, time_limit)
    if is_postgres(location):
        from downwind.engines.postgres import PostgresEngine

        return PostgresEngine(location, time_limit, schema)
    if location.startswith("kafka://"):
        from downwind.engines.kafka import Kafka

        return Kafka(location, directory, time_limit, str(server.get("format") or ""))
    path = disk.absolute(re.sub("^duckdb:(//)?", "", location))
    if not location or ("://" in location and not is_remote(path) and not location.startswith(("file:", "duckdb:"))):
        raise DownwindError(f"`{redacted(location)}` cannot be read. Give {KINDS}.")
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise DownwindError(f"{location} can be read only once. Save it to a file, and give that.")
    if os.path.isfile(path) and disk.find(path) and disk.format_of(path) == "duckdb":
        from downwind.engines.duck import DuckFile

        return DuckFile(path, schema)
    from downwind.engines.files import Files

    return Files(disk, path, server)


def _warehouse(address: Address, limits: Limits) -> Engine:
    if address.kind == "databricks":
        return _databricks(address, limits.seconds)
    name = "MySql" if address.kind in ("mysql", "mariadb") else WAREHOUSES[address.kind].title
    engine: Engine = getattr(import_module(f"downwind.engines.warehouses.{name.lower()}"), name)(address, limits)
    return engine


def _databricks(address: Address, time_limit: float) -> Engine:
    """A cluster serves Spark Connect."""
    from downwind.engines.spark import SparkEngine

    host = address.host or variable("DATABRICKS_HOST").removeprefix("https://").rstrip("/")
    token = address.secrets.get("token") or variable("DATABRICKS_TOKEN")
    cluster = address.options.get("cluster") or variable("DATABRICKS_CLUSTER_ID")
    if not (host and token and cluster):
        raise DownwindError(f"{address} needs a host, DATABRICKS_TOKEN, and DATABRICKS_CLUSTER_ID or `?cluster=ID`.")
    url = f"sc://{host}:{address.port or 443}/;x-databricks-cluster-id={quote(cluster)};token={quote(token)}"
    engine = SparkEngine(url, "", {"catalog": address.catalog, "schema": address.schema}, time_limit)
    engine.name, engine.hides_tables = str(address), True
    return engine


def _frames(frames: dict[str, Any], time_limit: float) -> Engine:
    first = next(iter(frames.values()), None)
    if type(first).__module__.startswith("pyspark"):
        from downwind.engines.spark import SparkEngine

        frames = {name: one.to_spark() if "pandas" in type(one).__module__ else one for name, one in frames.items()}
        return SparkEngine(next(iter(frames.values())).sparkSession, frames, {}, time_limit)
    from downwind.engines.duck import Frames

    return Frames(frames)
