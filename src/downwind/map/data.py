"""The page's data, in packs that the browser opens one at a time. `static/data.js` reads them.

`catalog` has what the first screen needs, `names` is for search, and each numbered pack has some assets in full.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from downwind.estate.expressions import Expressions
from downwind.estate.links import Links
from downwind.estate.workspace import Workspace
from downwind.link.questions import walks
from downwind.link.questions.cycles import Cycles
from downwind.map import health
from downwind.map.comparison import Comparison, Marks, merge
from downwind.map.contracts import Json, contract_json, histories
from downwind.map.lineage import PRODUCER, Lineage, add_unbound, lineage_of
from downwind.map.places import Places
from downwind.model import audience
from downwind.model.assets import Asset, Edge, Ref
from downwind.model.findings import Finding
from downwind.model.formats.hub import Version
from downwind.model.place import BlindSpot
from downwind.operate.estate import Estate
from downwind.operate.log import log
from downwind.operate.rank import rank
from downwind.operate.status import Status, status
from downwind.redact.addresses import as_link
from downwind.repo import clock
from downwind.report import summary
from downwind.report.faults import describe
from downwind.store.database import Store

#: Fields and edges. A pack of this size opens in a few milliseconds, so no click waits long on one.
_PACK_SIZE = 8000


def packs(
    estate: Estate,
    store: Store | None,
    workspace: Workspace,
    links: Links,
    comparison: Comparison | None,
    title: str,
    is_hub: bool,
) -> Iterator[tuple[str, object]]:
    lineage = lineage_of(estate.graph)
    marks = merge(lineage, comparison) if comparison else Marks()
    add_unbound(lineage, estate.covers)
    found = status(store, estate, clock.now()) if store else Status(clock.now(), [], [])
    data = _Data(estate, store, workspace, links, comparison, lineage, marks, found)
    yield "catalog", {"title": title, "hub": is_hub, **data.catalog()}
    yield "names", ["\0".join(lineage.fields[asset_id]) for asset_id in data.numbers]
    for number, ids in enumerate(data.groups):
        place = data.places()
        yield str(number), {"assets": [data.detail(asset_id, place) for asset_id in ids], **place.tables()}


def _sparse(members: Json) -> Json:
    return {key: value for key, value in members.items() if value}


@dataclass
class _Data:
    estate: Estate
    store: Store | None
    workspace: Workspace
    links: Links
    comparison: Comparison | None
    lineage: Lineage
    marks: Marks
    status: Status

    def places(self) -> Places:
        return Places(self.estate.graph, self.comparison.before if self.comparison else None, self.links)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {asset_id: number for number, asset_id in enumerate(sorted(self.lineage.assets))}

    @cached_property
    def groups(self) -> list[list[str]]:
        groups: list[list[str]] = []
        size = _PACK_SIZE
        for asset_id in self.numbers:
            if size >= _PACK_SIZE:
                groups.append([])
                size = 0
            groups[-1].append(asset_id)
            size += 1 + len(self.lineage.fields[asset_id]) + len(self.lineage.edges[asset_id])
        return groups

    @cached_property
    def _spots(self) -> dict[BlindSpot, int]:
        near = self.comparison.report.near_blind_spots if self.comparison else ()
        spots = dict.fromkeys((*near, *self.estate.graph.blind_spots, *self.estate.unread))
        return {spot: number for number, spot in enumerate(spots)}

    @cached_property
    def _spots_in(self) -> dict[tuple[str, str], list[BlindSpot]]:
        found: dict[tuple[str, str], list[BlindSpot]] = {}
        for spot in self._spots:
            found.setdefault((spot.at.repo, spot.at.path), []).append(spot)
        return found

    @cached_property
    def _versions(self) -> dict[int, tuple[Version, ...]]:
        """By the identity of each cover."""
        workspace, covers = self.workspace, self.estate.covers
        if not covers:
            return {}
        return dict(zip(map(id, covers), workspace.with_cache(lambda: histories(workspace, covers)), strict=True))

    @cached_property
    def _cycles(self) -> Cycles:
        return Cycles(self.estate.graph)

    @cached_property
    def _expressions(self) -> Expressions:
        return Expressions(self.workspace.lines_of)

    @cached_property
    def _field_marks(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for ref, mark in self.marks.refs.items():
            if ref.field:
                found.setdefault(ref.asset, []).append((ref.field, mark))
        return found

    def catalog(self) -> Json:
        place, numbers, graph = self.places(), self.numbers, self.estate.graph
        ranked, states = {one.asset.id: one for one in rank(self.estate)}, self.status.states()
        assets = []
        for asset_id in numbers:
            own = ranked.get(asset_id)
            more: Json = {"score": own and own.score, "reach": own and own.fan_out}
            more |= health.states_json(self.status, asset_id, states.get(asset_id, {}))
            assets.append(_sparse(self._summary(self.lineage.assets[asset_id]) | more))
        entries = log(self.workspace, self.estate, self.store, clock.today())
        return {
            "made": self.status.at.isoformat(timespec="seconds"),
            "assets": assets,
            "packs": [len(ids) for ids in self.groups],
            "tested": any(one.tested.runs for one in self.status.health),
            "causes": [health.cause_json(cause, numbers) for cause in self.status.causes],
            "doubts": health.doubts_json(self.status, numbers),
            "faults": [
                {"asset": numbers.get(fault.reader), "message": describe(fault), "at": place(fault.at)}
                for fault in graph.faults()
            ],
            "log": [health.entry_json(entry, numbers, place) for entry in entries],
            "spots": [{"at": place(spot.at), "reason": spot.reason} for spot in self._spots],
            "change": self._change(self.comparison, place) if self.comparison else None,
            **place.tables(),
        }

    def _summary(self, asset: Asset) -> Json:
        estate, graph = self.estate, self.estate.graph
        own = self._spots_in.get((asset.at.repo, asset.at.path), []) if asset.defined else []
        around = {*graph.blind_spots_around([asset.id]), *(own if asset.at.path.endswith(".sql") else ())}
        covers = estate.covers_of(asset.id)
        return {
            "id": asset.id,
            "kind": asset.kind,
            "owners": (asset.kind != PRODUCER and estate.owners(asset.id)) or asset.owners,
            "title": asset.title != asset.name and asset.title,
            "url": as_link(asset.url) if asset.url else "",
            "group": audience.GROUPS.index(audience.group(asset)),
            "role": audience.role(asset) != asset.kind and audience.role(asset),
            "own": self._cycles.has_own_rows(asset.id),
            "fieldMarks": self._field_marks.get(asset.id),
            "aliases": asset.aliases,
            "built": asset.built,
            "open": asset.open,
            "outside": not asset.defined and asset.kind != "topic",
            "width": len(self.lineage.fields[asset.id]),
            "weight": estate.criticality(asset).weight,
            "contract": covers and ("blocking" if any(one.contract.blocking for one in covers) else "shadow"),
            "sources": sorted({self.numbers[edge.source.asset] for edge in self.lineage.edges[asset.id]}),
            "spots": sorted(self._spots[spot] for spot in around if spot in self._spots),
            "mark": self.marks.refs.get(Ref(asset.id)),
        }

    def _change(self, comparison: Comparison, place: Places) -> Json:
        report = comparison.report
        return {
            "base": report.base,
            "ok": report.ok,
            "verdict": summary.verdict(report),
            "findings": [self._finding(one, place) for one in report.findings],
            "spots": [self._spots[spot] for spot in report.near_blind_spots],
        }

    def _finding(self, one: Finding, place: Places) -> Json:
        def number(asset_id: str | None) -> int | None:
            return self.numbers.get(asset_id or "")

        known = self.marks.readers
        return {
            **{name: getattr(one, name) for name in ("rule", "level", "message", "help", "field", "was", "code")},
            "asset": number(one.asset),
            "at": place(one.at),
            "readers": [
                {
                    "name": reader.name,
                    "asset": number(known.get(reader)),
                    "at": place(reader.at),
                    "effect": reader.effect,
                    "owners": reader.owners,
                }
                for reader in one.readers
            ],
            "downstream": [(number(beyond.id), beyond.how) for beyond in one.downstream if beyond.id in self.numbers],
        }

    def detail(self, asset_id: str, place: Places) -> Json:
        marks, today = self.marks, clock.today()
        fields = []
        for path, field in self.lineage.fields[asset_id].items():
            ref = Ref(asset_id, path)
            at = place(field.at, ref in marks.at_base)
            flags = "!" * (not field.nullable) + "?" * (ref not in self.lineage.stated and ref not in marks.at_base)
            fields.append((path, field.type.text, at, flags, marks.refs.get(ref, "")))
        covers = self.estate.covers_of(asset_id)
        return {
            "at": place(self.lineage.assets[asset_id].at, Ref(asset_id) in marks.at_base),
            "fields": fields,
            "edges": [self._edge(edge, place) for edge in self.lineage.edges[asset_id]],
            "contracts": [contract_json(one, self._versions.get(id(one), ()), place, today) for one in covers],
            "tests": [health.progress_json(one) for one in self.status.health if one.tested.asset == asset_id],
        }

    def _edge(self, edge: Edge, place: Places) -> tuple[object, ...]:
        """What most edges lack is in a last member, which they leave out."""
        at_base = bool(self.comparison) and edge in self.marks.at_base
        at = place(edge.at, at_base)
        lines = self._expressions.of(edge) if edge.named and not at_base else []
        rare: Json = {
            "lines": list(zip(map(place, lines), self._expressions.indents(lines), strict=True)) if lines[1:] else None,
            "unnamed": not edge.named,
            "taken": edge.use == "named" and walks.flows(self.estate.graph, edge),
            "back": self._cycles.writes_back(edge),
            "skips": edge.skips,
            "through": edge.through,
            "guessed": edge.guessed,
            "silent": edge.effect == "null",
            "origin": edge.origin != "code" and edge.origin,
            "mark": self.comparison and self.marks.edges.get(edge),
        }
        usual = self.numbers[edge.source.asset], edge.source.field, edge.target.field, edge.use, int(edge.copies), at
        return (*usual, more) if (more := _sparse(rare)) else usual
