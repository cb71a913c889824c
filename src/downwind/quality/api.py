"""The function that `downwind` exports as `test`."""

from pathlib import Path
from typing import Any

from downwind.model.findings import Report
from downwind.quality import run
from downwind.workspace.storage import open_store


def test(
    contract: str | Path,
    data: Any = None,
    *,
    server: str | None = None,
    object: str | None = None,
    since: str | None = None,
    partition: dict[str, str] | None = None,
    spark: Any = None,
    strict: bool = False,
    store: str | None = None,
) -> Report:
    """Test data against the contract in a file and record the run, as `downwind test` does.

    `data` is a path, a URL, a DataFrame of pandas, Polars, Arrow or Spark, or a dict of DataFrames by their objects'
    names. `spark` is a session that should read a path or a table. Raises DownwindError if it cannot run.
    """
    wanted = {name: str(value) for name, value in (partition or {}).items()}
    result = run.test_file(contract, run.Source(data, server, spark, object, since, wanted), strict=strict)
    with open_store(".", store) as opened:
        return run.record(opened, result).report


# pytest would take it for a test wherever it is imported.
test.__test__ = False  # type: ignore[attr-defined]
