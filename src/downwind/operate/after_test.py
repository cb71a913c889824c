"""What `downwind test` needs the graph for. A plain test does not read it."""

from functools import cached_property
from pathlib import Path

from downwind.contracts.model import Contract, Cover
from downwind.estate.workspace import Workspace
from downwind.gate.contracts.covers import Covered, read_side
from downwind.gate.contracts.inherit import with_inherited
from downwind.link.joins.copies import ending
from downwind.operate.alerts import Sent, notify
from downwind.operate.estate import open_estate
from downwind.operate.status import status
from downwind.repo import clock
from downwind.store.database import Store


class Answers:
    def __init__(self, directory: str | Path) -> None:
        self._workspace = Workspace(directory, evidence=False)

    @cached_property
    def _side(self) -> Covered:
        def work() -> Covered:
            graph = self._workspace.graph(self._workspace.head)
            graph.load()
            return read_side(self._workspace, self._workspace.head, graph)

        return self._workspace.with_cache(work)

    def _covers(self, contract: Contract) -> list[Cover]:
        return Covered(self._side.graph, self._side.layout, [contract], []).covers

    def classified(self, contract: Contract) -> Contract:
        return with_inherited(self._workspace, contract)

    def names_by_id(self, contract: Contract) -> dict[str, str]:
        return {one.asset: one.object.asset_name for one in self._covers(contract)}

    def copies(self, contract: Contract) -> dict[str, list[str]]:
        return {one.object.name: self._copied(one.asset) or self._stated(one) for one in self._covers(contract)}

    def _copied(self, asset_id: str) -> list[str]:
        """Nearest first. A copy that wraps each row, as an envelope does, is only passed through."""
        graph, reached, names = self._side.graph, [asset_id], []
        for source in reached:
            for edge in graph.edges_from(source):
                target = graph.asset(edge.target.asset) if edge.copies and edge.origin == "declared" else None
                if target and target.id not in reached and edge.source.field.lower() == edge.target.field.lower():
                    reached.append(target.id)
                    # dbt's first alias for a source is its own word for it, and the last is the warehouse's.
                    names += [*target.aliases[-1:], target.name]
        return list(dict.fromkeys(names))

    def _stated(self, cover: Cover) -> list[str]:
        """Where the producer's code is out of reach, the config's patterns are put to the contract's own name."""
        name = cover.object.asset_name
        schemas = [str(one["schema"]) for one in cover.contract.servers if one.get("schema")]
        return [
            copy.target.replace("*", "".join(found.groups()))
            for copy in self._workspace.config.copies
            for spelling in [name, *(f"{schema}.{name}" for schema in (*schemas, "public") if "." not in name)]
            if (found := ending(copy.source).fullmatch(spelling))
        ]


def alert(directory: str | Path, location: str | None, store: Store, contracts: list[Contract]) -> list[Sent]:
    workspace = Workspace(directory, store=location)
    estate = open_estate(workspace, contracts)
    return notify(store, estate, status(store, estate, clock.now()), workspace.config.alerts, workspace.repo)
