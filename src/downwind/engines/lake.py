"""Delta and Iceberg tables, through their own libraries, as Arrow that DuckDB streams."""

import re
from collections.abc import Callable
from typing import Any

from downwind.engines.paths import Disk, is_remote
from downwind.engines.table import extra
from downwind.model.errors import DownwindError
from downwind.store.postgres import redacted


def lake_format(disk: Disk, path: str) -> str:
    if path.endswith(".metadata.json"):
        return "iceberg"
    inside = disk.children(path) if disk.is_folder(path) else []
    if "_delta_log" in inside:
        return "delta"
    return "iceberg" if "metadata" in inside and _newest_metadata(disk, path) else ""


def _newest_metadata(disk: Disk, path: str) -> str:
    names = disk.children(f"{path}/metadata") if disk.is_folder(f"{path}/metadata") else []
    numbered = [(int(found[1]), name) for name in names if (found := re.match(r"v?(\d+).*\.metadata\.json$", name))]
    return f"{path}/metadata/{max(numbered)[1]}" if numbered else ""


class _Stream:
    """Starts a new stream each time that DuckDB asks, since a stream can be read only once."""

    def __init__(self, start: Callable[[], Any], schema: Any) -> None:
        self._start, self.schema = start, schema

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._start().__arrow_c_stream__(requested_schema)


def open_lake(disk: Disk, path: str, format: str) -> Any:
    """The newest snapshot, with its deletes applied."""
    extra("pyarrow", "lake", format.title())
    library = extra("deltalake" if format == "delta" else "pyiceberg.table", "lake", format.title())
    if not is_remote(path):
        disk.admit(path)
    try:
        if format == "iceberg":
            start = _iceberg(disk, path if path.endswith(".json") else _newest_metadata(disk, path))
            return _Stream(start, start().schema)
        options = {"AWS_ENDPOINT_URL": disk.endpoint} if disk.endpoint and is_remote(path) else None
        table = library.DeltaTable(path, storage_options=options)
        protocol = table.protocol()
        if protocol.min_reader_version != 2 and set(protocol.reader_features or ()) <= {"timestampNtz"}:
            return table.to_pyarrow_dataset()
        # A dataset knows neither deletion vectors nor renamed columns.
        query = library.QueryBuilder().register("t", table)
        return _Stream(lambda: query.execute("select * from t"), query.execute("select * from t limit 0").schema)
    except DownwindError:
        raise
    except Exception as error:  # Each library has errors of its own, and passes on those of others.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise DownwindError(f"{disk.label(path)} cannot be read as {format.title()}: {reason}.") from None


def _iceberg(disk: Disk, location: str) -> Callable[[], Any]:
    """A table's metadata could name another host, endpoint or Python class, so its properties are not applied."""
    from pyiceberg.catalog.noop import NoopCatalog
    from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
    from pyiceberg.serializers import FromInputFile
    from pyiceberg.table import StaticTable

    class OwnFiles(PyArrowFileIO):
        def new_input(self, location: str) -> PyArrowFile:
            path = disk.absolute(re.sub("^file:(?=/[^/])", "", location))
            if is_remote(path) != on_s3 or not re.match(r"(file:)?/(?!/)|file:///|s3[an]?://[\w.-]+/|\w:", location):
                raise DownwindError(f"The Iceberg table has a file at {redacted(location)}, away from its metadata.")
            if not on_s3:
                disk.admit(path)
            return super().new_input(location)

    on_s3, files = is_remote(location), OwnFiles({"s3.endpoint": disk.endpoint} if disk.endpoint else {})
    metadata = FromInputFile.table_metadata(files.new_input(location))
    table = StaticTable(("downwind", location), metadata, location, files, NoopCatalog("downwind"))
    return table.scan().to_arrow_batch_reader
