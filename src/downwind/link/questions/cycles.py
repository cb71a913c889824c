"""Where a cycle of assets begins, so that a job which writes warehouse rows back does not tie all things together."""

from functools import partial

from downwind.link.graph import Graph
from downwind.link.questions import order
from downwind.model.assets import Edge


def _fed_share(graph: Graph, asset_id: str) -> float | None:
    """The share of a stored asset's fields that come from other assets. None for what is computed or copied."""
    asset = graph.asset(asset_id)
    edges = [edge for edge in graph.edges_to(asset_id) if edge.source.asset != asset_id]
    if not asset or asset.kind not in ("table", "topic", "file") or asset.built:
        return None
    if any(field.logic for field in asset.fields) or any(edge.origin == "declared" for edge in edges):
        return None
    fed = {edge.target.field.partition(".")[0] for edge in edges}
    return sum(field.name in fed for field in asset.fields) / len(asset.fields) if asset.fields else 1


class Cycles:
    """It opens only the assets that it is asked about, and those that follow from them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._shares: dict[str, float | None] = {}
        #: For each asset that has been looked at: the sources whose writes into it close a cycle.
        self._back: dict[str, set[str]] = {}

    def _share(self, asset_id: str) -> float | None:
        if asset_id not in self._shares:
            self._shares[asset_id] = _fed_share(self._graph, asset_id)
        return self._shares[asset_id]

    def has_own_rows(self, asset_id: str) -> bool:
        """Most of it comes from no other asset, as an application's table does. A feeder decides only its part."""
        share = self._share(asset_id)
        return share is not None and share < 0.5

    def writes_back(self, edge: Edge) -> bool:
        source, target = edge.source.asset, edge.target.asset
        if source == target or self._share(target) is None:
            return False
        if target not in self._back:
            self._break_up(target)
        return source in self._back[target]

    def _break_up(self, start: str) -> None:
        """A cycle begins at the stored asset that has most data of its own, or else where it is entered."""
        graph = self._graph

        def onward(among: set[str] | None, asset_id: str) -> list[str]:
            readers = order.readers_of(graph, asset_id)
            if among is None:
                return [one for one in readers if one not in self._back]
            return [one for one in readers if one in among and asset_id not in self._back[one]]

        groups = order.components([start], partial(onward, None))
        self._back |= {asset_id: set() for group in groups for asset_id in group}
        for group in groups:
            members = set(group)
            stored = [
                (share, members.issuperset(edge.source.asset for edge in graph.edges_to(one)), one)
                for one in (group if group[1:] else ())
                if (share := self._share(one)) is not None
            ]
            if stored:
                self._back[min(stored)[2]] |= members
                groups += order.components(group, partial(onward, members))
