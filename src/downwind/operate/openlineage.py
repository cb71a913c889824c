"""Our lineage, schemas, owners and test results as OpenLineage events."""

import os
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from downwind.contracts.model import Contract
from downwind.estate.workspace import Workspace
from downwind.link.questions.implied import spell_out
from downwind.model.assets import Asset, Edge, Field, asset_name
from downwind.model.errors import DownwindError
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.version import __version__
from downwind.operate.estate import Estate, is_lasting, open_estate
from downwind.operate.troubles import Tested, tested
from downwind.repo import clock
from downwind.repo.config import System
from downwind.repo.http import NotSent, host_of, post

Json = dict[str, Any]
_SPEC = "https://openlineage.io/spec"
_PRODUCER = f"urn:downwind:{__version__}"
_FACETS = {
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "ownership": ("1-0-1", "OwnershipDatasetFacet"),
    "job ownership": ("1-0-1", "OwnershipJobFacet"),
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet"),
    "dataQualityAssertions": ("1-1-0", "DataQualityAssertionsDatasetFacet"),
}
_DATASETS = ("table", "view", "topic", "file", "dataset")
_SUBTYPES = {"filter": "FILTER", "join": "JOIN", "group": "GROUP_BY", "sort": "SORT", "window": "WINDOW"}


def _facet(kind: str, **content: object) -> Json:
    version, name = _FACETS.get(kind) or ("1-0-0", "LineageJobFacet")
    url = f"{_SPEC}/facets/{version}/{'LineageFacet' if kind == 'lineage' else name}.json#/$defs/{name}"
    return {kind.removeprefix("job "): {"_producer": _PRODUCER, "_schemaURL": url, **content}}


def _event(kind: str, at: datetime, **content: object) -> Json:
    schema = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/{kind}"
    return {"eventTime": at.isoformat().replace("+00:00", "Z"), "producer": _PRODUCER, "schemaURL": schema, **content}


def events_of(workspace: Workspace, contract: Contract | None = None) -> list[Json]:
    """Of the whole graph, or of a contract's assets."""
    estate, now = open_estate(workspace, [contract] if contract else ()), clock.now()
    with workspace.store() as store:
        objects = tested(store, estate, now)
    only = {cover.asset for cover in estate.covers if cover.contract.id == contract.id} if contract else None
    return list(_Exporter(estate, workspace.config.systems, workspace.repo).events(objects, now, only))


def send(events: Sequence[Json], url: str) -> str:
    """One at a time, as the stock client does, with OPENLINEAGE_API_KEY. Returns the host."""
    sent = 0
    try:
        host = host_of(url)
        address = url if urlsplit(url).path.strip("/") else f"{url.rstrip('/')}/api/v1/lineage"
        for event in events:
            post(address, event, os.environ.get("OPENLINEAGE_API_KEY", "").strip())
            sent += 1
    except NotSent as error:
        raise DownwindError(
            f"{sent:,} of {len(events):,} events were sent: {error}. Sending them all again does no harm."
        ) from None
    return host


class _Exporter:
    def __init__(self, estate: Estate, systems: Sequence[System], repo: str) -> None:
        self._estate, self._graph, self._repo = estate, estate.graph, repo
        self._namespaces = {one.name: one.namespace for one in systems if one.namespace}

    def _name(self, asset_id: str) -> Json:
        """As the standard names it, where the config or a contract's server says where it is."""
        system, asset = asset_id.partition(":")[0], self._graph.asset(asset_id)
        name = (
            asset.aliases[-1] if asset and asset.kind in ("table", "view") and asset.aliases else asset_name(asset_id)
        )
        name = ".".join(part for part in name.split(".") if "{" not in part) or name
        if system == "file":
            scheme, found, rest = name.partition("://")
            bucket, _, key = rest.partition("/")
            return (
                {"namespace": f"{scheme}://{bucket}", "name": key or "/"}
                if found
                else {"namespace": "file", "name": name}
            )
        stated = self._namespaces.get(system)
        for server in (server for cover in self._estate.covers_of(asset_id) for server in cover.contract.servers):
            kind, host = str(server.get("type")).replace("postgresql", "postgres"), str(server.get("host") or "$")
            if (
                not stated
                and "$" not in host
                and kind in ("postgres", "kafka")
                and (kind == "kafka") == (system == "kafka")
            ):
                stated = (
                    f"kafka://{host.split(',')[0]}"
                    if kind == "kafka"
                    else f"postgres://{host}:{server.get('port') or 5432}"
                )
                name = f"{server['database']}.{name}" if server.get("database") and name.count(".") == 1 else name
        return {"namespace": stated or ("kafka://kafka" if system == "kafka" else f"downwind://{system}"), "name": name}

    def _owners(self, asset_id: str, kind: str) -> Json:
        owners = self._estate.owners(asset_id)
        return _facet(kind, owners=[{"name": owner} for owner in owners]) if owners else {}

    def _input(self, edge: Edge) -> Json:
        if edge.use == "value":
            counted = "count" in edge.through
            step = {
                "type": "DIRECT",
                "subtype": "IDENTITY" if edge.copies else "AGGREGATION" if counted else "TRANSFORMATION",
            }
        else:
            step = {"type": "INDIRECT", **({"subtype": _SUBTYPES[edge.use]} if edge.use in _SUBTYPES else {})}
        field = {"field": edge.source.field} if edge.source.field else {}
        masking = {"masking": True} if "count" in edge.through else {}
        return self._name(edge.source.asset) | field | {"transformations": [step | masking]}

    def events(self, objects: Sequence[Tested], now: datetime, only: set[str] | None = None) -> Iterator[Json]:
        """What was taken in from others is not sent back. `only` are the assets to tell of."""
        spelt = spell_out(self._graph)
        feeding: dict[str, list[Edge]] = {}
        for edge in spelt.edges:
            if edge.origin != "runtime" and edge.source.asset != edge.target.asset:
                feeding.setdefault(edge.target.asset, []).append(edge)
        for asset in self._graph.assets():
            if asset.at.repo == RUN_TIME or not is_lasting(asset.id) or (only is not None and asset.id not in only):
                continue
            facets = _facet("schema", fields=_fields(spelt.fields[asset.id], "")) | self._owners(asset.id, "ownership")
            if asset.kind in _DATASETS:
                yield _event("DatasetEvent", now, dataset=self._name(asset.id) | {"facets": facets})
            if edges := list(self._lasting(feeding.get(asset.id, []), feeding, (asset.id,))):
                yield _event("JobEvent", now, **self._job(asset, edges, facets))
        for one in objects:
            yield from self._test(one) if one.runs and (only is None or one.asset in only) else ()

    def _lasting(self, edges: list[Edge], feeding: dict[str, list[Edge]], seen: tuple[str, ...]) -> Iterator[Edge]:
        """What feeds a temporary table, or a reader that is no dataset, stands in its place."""
        for edge in edges:
            asset = self._graph.asset(edge.source.asset)
            if asset and asset.kind in _DATASETS and is_lasting(asset.id):
                yield edge
            elif edge.source.asset not in seen:
                earlier = [
                    e
                    for e in feeding.get(edge.source.asset, [])
                    if not edge.source.field or e.target.field in ("", edge.source.field)
                ]
                for one in self._lasting(earlier, feeding, (*seen, edge.source.asset)):
                    use = one.use if edge.use == "value" else edge.use
                    yield replace(one, target=edge.target, use=use, copies=one.copies and edge.copies)

    def _job(self, asset: Asset, edges: list[Edge], facets: Json) -> Json:
        job: Json = {"namespace": self._repo, "name": asset.id, "facets": self._owners(asset.id, "job ownership")}
        inputs = [self._name(source) for source in sorted({edge.source.asset for edge in edges})]
        grouped: dict[str, dict[str, Json]] = {}
        for edge in edges:
            if edge.source.field or asset.kind not in _DATASETS:
                one = self._input(edge)
                grouped.setdefault(edge.target.field if asset.kind in _DATASETS else "", {})[str(one)] = one
        whole = list(grouped.pop("", {}).values())
        if asset.kind not in _DATASETS:
            job["facets"] |= _facet(
                "lineage", entries=[{"type": "JOB", "inputs": [one | {"type": "DATASET"} for one in whole]}]
            )
            return {"job": job, "inputs": inputs, "outputs": []}
        fields = {name: {"inputFields": list(own.values())} for name, own in grouped.items()}
        lineage = _facet("columnLineage", fields=fields, dataset=whole) if fields or whole else {}
        return {"job": job, "inputs": inputs, "outputs": [self._name(asset.id) | {"facets": facets | lineage}]}

    def _test(self, one: Tested) -> Iterator[Json]:
        """The last run. Its id is the same each time that it is exported."""
        run = one.runs[0]
        assertions = [
            {"assertion": outcome.check, "success": outcome.verdict == "passed"}
            | {"severity": "error" if run.blocking and outcome.verdict != "warned" else "warn"}
            | ({"column": outcome.field} if outcome.field else {})
            | ({"description": outcome.message} if outcome.message else {})
            for outcome in run.outcomes
            if outcome.verdict != "blind"
        ]
        run_id = uuid.uuid5(
            uuid.NAMESPACE_URL, f"urn:downwind:{run.contract}:{run.object}:{run.at.isoformat()}:{run.id}"
        )
        job = {"namespace": self._repo, "name": f"test:{run.contract}:{run.object}"}
        dataset = self._name(one.asset) | {"inputFacets": _facet("dataQualityAssertions", assertions=assertions)}
        for kind, inputs in (("START", []), ("COMPLETE" if run.ok else "FAIL", [dataset])):
            yield _event(
                "RunEvent", run.at, eventType=kind, run={"runId": str(run_id)}, job=job, inputs=inputs, outputs=[]
            )


def _fields(fields: dict[str, Field], parent: str) -> list[Json]:
    own = [(path, field) for path, field in fields.items() if path.rpartition(".")[0] == parent]
    parents = {path.rpartition(".")[0] for path in fields}
    return [
        {"name": path.rpartition(".")[2], "ordinal_position": position}
        | ({"type": str(field.type)} if field.type.text else {})
        | ({"fields": _fields(fields, path)} if path in parents and path else {})
        for position, (path, field) in enumerate(own, 1)
    ]
