"""The functions that `downwind` exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from downwind.estate.workspace import Workspace
from downwind.gate import check as gate
from downwind.link.questions import naming, walks
from downwind.model.assets import Asset, Edge
from downwind.model.findings import Report
from downwind.model.place import BlindSpot

if TYPE_CHECKING:
    from downwind.metrics.filters import Where
    from downwind.metrics.query import MetricTable


class Lineage:
    """A repository's graph. A name is an asset or a field, by any unambiguous ending: `orders`, `orders.user_id`."""

    def __init__(self, directory: str | Path) -> None:
        self._graph = Workspace(directory).scan()

    @property
    def assets(self) -> list[Asset]:
        return self._graph.assets()

    @property
    def edges(self) -> list[Edge]:
        return self._graph.edges()

    @property
    def blind_spots(self) -> list[BlindSpot]:
        return self._graph.blind_spots

    def impact(self, name: str) -> list[Asset]:
        """Every asset downstream of `name`, nearest first."""
        return [one.asset for one in walks.impact(self._graph, [naming.find(self._graph, name)])]

    def trace(self, name: str) -> list[Asset]:
        """Every asset upstream of `name`, nearest first."""
        return [one.asset for one in walks.upstream(self._graph, [naming.find(self._graph, name)])]


def scan(directory: str | Path = ".") -> Lineage:
    """Read the repository that `directory` is in. Raises DownwindError if it cannot."""
    return Lineage(directory)


def check(directory: str | Path = ".", base: str | None = None, *, strict: bool = False) -> Report:
    """Compare the working tree with `base`, as `downwind check` does. Raises DownwindError if it cannot."""
    return gate.check(Workspace(directory), base, strict=strict)


def query_metrics(
    metrics: str | Sequence[str],
    *,
    by: str | Sequence[str] = (),
    where: "Where" = (),
    grain: str | None = None,
    limit: int | None = None,
    data: str | Path | None = None,
    dialect: str | None = None,
    directory: str | Path = ".",
) -> "MetricTable":
    """Compute metrics as `downwind metrics query` does. It gives `sql`, and with `data` its `columns` and `rows`.

    `where` is `{"channel": "web"}`, or a list of `("amount", ">=", 20)` or `"amount >= 20"`. Raises DownwindError.
    """
    from downwind.metrics.query import Request, answer

    names, groups = ([one] if isinstance(one, str) else list(one) for one in (metrics, by))
    location = None if data is None else str(data)
    return answer(
        Workspace(directory), Request(names, groups, where, grain, limit), location, Path(), dialect, runs=True
    )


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
    """Test data against the contract in a file, or those in a folder, and record the run, as `downwind test` does.

    `data` is a path, a URL, a DataFrame of pandas, Polars, Arrow or Spark, or a dict of DataFrames by their objects'
    names. `spark` is a session that should read a path or a table. Raises DownwindError if it cannot run.
    """
    from downwind.operate.lookups import lookups
    from downwind.quality import estate, run
    from downwind.repo.storage import open_store

    wanted = {name: str(value) for name, value in (partition or {}).items()}
    source = run.DataSelection(data, server, spark, object, since, wanted)
    tested = estate.test_files([contract], source, ".", lookups("."), strict=strict)
    with open_store(".", store) as opened:
        estate.record(opened, tested)
    return tested.report


# pytest would take it for a test wherever it is imported.
test.__test__ = False  # type: ignore[attr-defined]
