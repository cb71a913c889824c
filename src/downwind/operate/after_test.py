"""What `downwind test` needs the graph for. A plain test does not read it."""

from pathlib import Path

from downwind.contracts.model import Contract
from downwind.gate.contracts.inherit import with_inherited
from downwind.operate.alerts import Sent, notify
from downwind.operate.estate import open_estate
from downwind.operate.status import status
from downwind.store.database import Store
from downwind.workspace import clock
from downwind.workspace.workspace import Workspace


def classified(directory: str | Path, contract: Contract) -> Contract:
    return with_inherited(Workspace(directory, evidence=False), contract)


def names_by_id(directory: str | Path, contract: Contract) -> dict[str, str]:
    covers = open_estate(Workspace(directory, evidence=False), contract).covers
    return {one.asset: one.object.asset_name for one in covers if one.contract.id == contract.id}


def alert(directory: str | Path, location: str | None, store: Store, contract: Contract) -> list[Sent]:
    workspace = Workspace(directory, store=location)
    estate = open_estate(workspace, contract)
    return notify(store, estate, status(store, estate, clock.now()), workspace.config.alerts, workspace.repo)
