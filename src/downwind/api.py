"""The functions that `downwind` exports."""

from pathlib import Path

from downwind.gate import check as gate
from downwind.graph import naming, walks
from downwind.model.assets import Asset, Edge
from downwind.model.findings import Report
from downwind.model.place import BlindSpot
from downwind.workspace.workspace import Workspace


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
        return [one.asset for one in walks.downstream(self._graph, [naming.find(self._graph, name)])]

    def trace(self, name: str) -> list[Asset]:
        """Every asset upstream of `name`, nearest first."""
        return [one.asset for one in walks.upstream(self._graph, [naming.find(self._graph, name)])]


def scan(directory: str | Path = ".") -> Lineage:
    """Read the repository that `directory` is in. Raises DownwindError if it cannot."""
    return Lineage(directory)


def check(directory: str | Path = ".", base: str | None = None, *, strict: bool = False) -> Report:
    """Compare the working tree with `base`, as `downwind check` does. Raises DownwindError if it cannot."""
    return gate.check(Workspace(directory), base, strict=strict)
