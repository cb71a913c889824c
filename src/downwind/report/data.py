"""Reports and graphs as JSON. People's scripts depend on these keys: add to them, and never take one away."""

import json
from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, to_builtins

from downwind.link.graph import Graph
from downwind.link.observed import ObservedGraph
from downwind.link.questions.implied import spell_out
from downwind.link.results import Fault
from downwind.model.assets import LOST, Asset, Edge, Field, Ref
from downwind.model.findings import Affected, Finding, Reader, Report
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.inert import ANYWHERE
from downwind.model.place import BlindSpot, Place
from downwind.report.faults import describe

FORMAT = 1
Json = dict[str, Any]


def dump(value: object, *, indent: int | None = 2) -> str:
    """It is ASCII, and holds nothing that a CI runner would take for a command."""
    return ANYWHERE.sub(r"#\\u0023", json.dumps(value, indent=indent))


def place(at: Place) -> Json:
    return {"repo": at.repo, "path": at.path, "line": at.line}


def blind_spots(spots: Iterable[BlindSpot]) -> list[Json]:
    return [
        {"at": place(spot.at), "reason": spot.reason, "cause": spot.cause, "hides": list(spot.hides)} for spot in spots
    ]


def report_json(report: Report) -> Json:
    near = set(report.near_blind_spots)
    spots = zip(blind_spots(report.blind_spots), report.blind_spots, strict=True)
    return {
        "format": FORMAT,
        "ok": report.ok,
        "findings": [_finding(finding) for finding in report.findings],
        "blind_spots": [data | {"near_change": spot in near} for data, spot in spots],
        "existing_faults": report.existing_faults,
    } | ({"coverage": to_builtins(report.coverage)} if report.coverage else {})


def _finding(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "level": finding.level,
        "fingerprint": finding.fingerprint,
        "message": finding.message,
        "help": finding.help,
        "asset": finding.asset,
        "field": finding.field,
        "at": place(finding.at),
        "readers": list(map(reader, finding.readers)),
        "downstream": list(map(affected, finding.downstream)),
        **({"path": [{"name": one.name, "at": place(one.at)} for one in finding.path]} if finding.path else {}),
        **({} if finding.example is UNSET else {"example": finding.example}),
    }


def reader(one: Reader) -> Json:
    data = {"name": one.name, "at": place(one.at), "owners": list(one.owners), "effect": one.effect, "code": one.code}
    return data | {key: value for key in ("published_by", "evidence") if (value := getattr(one, key))}


def affected(one: Affected) -> Json:
    named = {"id": one.id, "name": one.name, "title": one.title, "url": one.url or None}
    return named | {"kind": one.kind, "how": one.how, "owners": list(one.owners), "at": place(one.at)}


def graph_json(graph: ObservedGraph) -> Json:
    spelt = spell_out(graph)
    # Edges that differ only in what JSON does not show are one edge there.
    edges = {(e.source, e.target, e.at, e.use, e.named): e for e in spelt.edges}.values()
    return {
        "format": FORMAT,
        "assets": [
            asset_json(asset)
            | {"fields": [_field(graph, Ref(asset.id, path), field) for path, field in spelt.fields[asset.id].items()]}
            for asset in graph.assets()
        ],
        "edges": [edge_json(edge) | _seen(graph, edge) for edge in edges],
        "blind_spots": blind_spots(graph.blind_spots),
        "faults": [_fault(fault) for fault in graph.faults()],
        "unread_languages": {name: len(files) for name, files in sorted(graph.unread.items())},
    }


def asset_json(asset: Asset) -> Json:
    return {
        "id": asset.id,
        "name": asset.name,
        "kind": asset.kind,
        "at": place(asset.at),
        "owners": list(asset.owners),
        "open": asset.open,
        "defined": asset.defined,
        "aliases": list(asset.aliases),
        "title": asset.title,
        "url": asset.url or None,
    }


def _field(graph: Graph, ref: Ref, field: Field) -> Json:
    logic = field.logic
    lineage = "stored" if logic is None else "unknown" if logic == LOST else "traced" if logic.inputs else "constant"
    return {
        "name": ref.field,
        "type": str(field.type),
        "nullable": field.nullable,
        "at": place(field.at),
        "lineage": lineage if graph.field(ref) else "implied",
    }


def ref_json(ref: Ref) -> Json:
    return {"asset": ref.asset, "field": ref.field or None}


def edge_json(edge: Edge) -> Json:
    return {
        "source": ref_json(edge.source),
        "target": ref_json(edge.target),
        "kind": edge.kind,
        "named": edge.named,
        "origin": edge.origin,
        "at": place(edge.at),
        "use": edge.use,
    }


def _seen(graph: ObservedGraph, edge: Edge) -> Json:
    seen = graph.seen.get(edge.at.path) if edge.at.repo == RUN_TIME else None
    if seen is None:
        return {}
    first, last = (one.isoformat().replace("+00:00", "Z") for one in (seen.first, seen.last))
    return {"seen": {"by": seen.who, "first": first, "last": last, "count": seen.count, "source": seen.source}}


def _fault(fault: Fault) -> Json:
    return {"at": place(fault.at), "asset": fault.reader, "message": describe(fault)}
