"""Takes a repository that is gone off the first screen."""

from msgspec.structs import replace

from downwind.hub.routes import Call
from downwind.hub.world import World
from downwind.operate.troubles import assets_of
from downwind.repo import clock
from downwind.store import evidence, incidents
from downwind.store import hub as kept


def retire(call: Call, linked: World, repo: str) -> None:
    """`linked` still has its facts. Its runs and incidents stay on record, and what others make is left alone."""
    store, graph = call.store, linked.estate.graph

    def was_its_own(asset_id: str) -> bool:
        return linked.makers(asset_id) == {repo}

    contracts = {one.contract.id or one.contract.path for one in linked.estate.covers if one.contract.repo == repo}
    kept.retire_contracts(store, repo, contracts)
    senders = kept.incident_senders(store)
    for one in incidents.incidents(store, only_open=True):
        if was_its_own(one.asset) or (senders.get(one.id) == repo and not linked.makers(one.asset)):
            closing = f"`{repo}` was removed from the hub"
            incidents.save(store, replace(one, closed_at=clock.now(), closed_by=call.who.name, closing=closing))
    for last in (history[-1] for history in evidence.results(store)):
        if not last.ok and (about := assets_of(graph, last.about)) and all(map(was_its_own, about)):
            evidence.forget_results(store, last)
    for job in kept.jobs_of(store, repo):
        evidence.forget_job(store, job)
        kept.release_job(store, job)
