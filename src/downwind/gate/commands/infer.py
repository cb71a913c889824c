"""Writes a first contract from the graph: a producer's for what is read, or a consumer's for its own reads."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from downwind.contracts.model import LOGICAL, Contract, Member, Property, Quality, SchemaObject
from downwind.contracts.values import BOUNDS
from downwind.convert.imports.common import keyed
from downwind.gate.commands.stated import stated_of
from downwind.gate.contracts import conformance, covers
from downwind.gate.contracts.conformance import Expected
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.link.questions.implied import spell_out
from downwind.model.assets import Asset, Edge, Field, Ref, within
from downwind.model.errors import DownwindError
from downwind.model.place import Place
from downwind.model.types import UNKNOWN, Type
from downwind.repo.tree import Tree
from downwind.sources.contracts.units import CONSUMER, CONTRACT

#: Assets of any other kind are what people look at.
PLUMBING = ("table", "view", "query", "topic", "file")


def typed(kind: Type, *, physical: bool) -> Property:
    items = typed(kind.element, physical=False) if kind.element and kind.element.known else None
    return Property(logical_type=LOGICAL.get(kind.kind, ""), physical_type=kind.text if physical else "", items=items)


def producer_contract(graph: Graph, name: str, root: Path | None = None, tree: Tree | None = None) -> Contract:
    """Narrowed to its keys, its value sets and the fields that are read, if any is. `tree` is the files at `root`."""
    asset, fields = _asset(graph, name), spell_out(graph).fields
    read = _reads(graph, asset, fields[asset.id], lambda _edge: True)
    stated = list(stated_of(graph, asset, root, tree))
    spelt = {path.lower(): path for path in fields[asset.id]}
    said = [
        replace(one, name=spelt[one.name.lower()])
        for it in stated
        for one in it.schema[0].properties
        if one.name.lower() in spelt
    ]
    key = next(
        filter(None, ([one.name.lower() for one in it.schema[0].properties if one.primary_key] for it in stated)), []
    )
    paths = {path for some in read.values() for path in some} or set(fields[asset.id])
    paths |= {one.name for one in said if one.primary_key or one.unique or one.enum}
    paths |= {one.name for one in asset.fields if one.values}
    own = _object(graph, asset, fields[asset.id], paths, promises=True)
    properties = [reduce(_merged, (it for it in said if it.name == one.name), one) for one in own.properties]
    key = [spelt[one] for one in key] if all(one in spelt for one in key) else []
    names = {one.name for one in properties}
    rules = (rule for it in stated for rule in it.schema[0].quality if rule.metric == "duplicateValues")
    own = replace(
        own,
        description=next(filter(None, (it.schema[0].description for it in stated)), ""),
        properties=keyed((_with_known_targets(graph, one) for one in properties), key),
        quality=tuple(rule for rule in rules if names.issuperset(rule.arguments["properties"])),
    )
    places = [write.at for write in graph.writes(asset.id)]
    owners = (
        asset.owners if asset.defined and asset.system != "kafka" else [o for at in places for o in graph.owners_at(at)]
    )
    return Contract(
        _slug(asset.name if asset.system == "kafka" else f"{asset.system}-{asset.name.removeprefix('public.')}"),
        name=asset.name.removeprefix("public."),
        description={"purpose": own.description} if own.description else {},
        schema=(own,),
        slas=tuple(
            replace(sla, element=f"{own.name}.{column}")
            for it in stated
            for sla in it.slas
            if (column := sla.element.rpartition(".")[2]) in names
        ),
        team=_team(owners),
        custom={"compatibility": "FULL_TRANSITIVE"},
    )


def _merged(own: Property, said: Property) -> Property:
    """With what a model, DDL or dbt says of it. Nulls that the graph cannot rule out are left to a data test."""
    if not own.logical_type and (said.logical_type or said.enum):
        own = replace(own, logical_type=said.logical_type or "string" * all(isinstance(one, str) for one in said.enum))
    bounds = {
        key: value for key, value in said.options.items() if key in BOUNDS and said.logical_type == own.logical_type
    }
    tested = [Quality("library", "nullValues", operator="mustBe", threshold=0)] * (
        said.required and not own.required and not said.physical_type and not said.primary_key
    )
    return replace(
        own,
        description=own.description or said.description,
        classification=own.classification or said.classification,
        unique=own.unique or said.unique,
        enum=own.enum or (said.enum if not own.physical_type or not said.physical_type else ()),
        options=(bounds if not said.physical_type else {}) | own.options,
        quality=own.quality or tuple(tested),
        extra={key: value for key, value in said.extra.items() if key in ("relationships", "tags")} | own.extra,
    )


def _with_known_targets(graph: Graph, one: Property) -> Property:
    """A table may have been dropped or renamed since the reference to it was made."""
    tables = (
        {asset_id.partition(":")[2].rpartition(".")[2].lower() for asset_id in graph.asset_ids} if one.extra else set()
    )
    kept = [it for it in one.extra.get("relationships", ()) if it["to"].split(".")[-2].lower() in tables]
    extra = {key: value for key, value in (one.extra | {"relationships": kept}).items() if value}
    return replace(one, extra=extra)


def consumer_contract(graph: Graph, name: str | None, repo: str, folder: str) -> Contract:
    """For the code in `folder` of this repository. With no `name`, of all that it reads and does not make."""

    def is_own(at: Place) -> bool:
        return not at.foreign and at.path.startswith(folder)

    def counts(edge: Edge) -> bool:
        return is_own(edge.at) and not edge.target.asset.startswith((f"{CONSUMER}:", f"{CONTRACT}:"))

    def makes(asset: Asset) -> bool:
        places = [asset.at] if asset.defined and asset.system != "kafka" else []
        return any(is_own(at) for at in places or [write.at for write in graph.writes(asset.id)])

    fields = spell_out(graph).fields
    assets = (
        [_asset(graph, name)] if name else [one for one in graph.assets() if one.kind in PLUMBING and not makes(one)]
    )
    objects, readers = [], []
    for asset in assets:
        if read := _reads(graph, asset, fields[asset.id], counts):
            paths = {path for some in read.values() for path in some}
            objects.append(_object(graph, asset, fields[asset.id], paths, promises=False))
            readers += [reader for reader_id in read if (reader := graph.asset(reader_id))]
    if not objects:
        what = f"`{assets[0].name}`" if name else "an asset that is made elsewhere"
        raise DownwindError(f"No code in {folder or 'this repository'} names a field of {what}, so it needs nothing.")
    systems = {reader.system for reader in readers}
    who = folder.rstrip("/").rpartition("/")[2] or (systems.pop() if len(systems) == 1 else repo)
    return Contract(
        _slug(f"{who}-needs-{objects[0].name}" if name else f"{who}-needs"),
        schema=tuple(objects),
        team=_team(owner for reader in readers for owner in reader.owners),
        custom={"consumer": who},
    )


def _asset(graph: Graph, name: str) -> Asset:
    ref = naming.find(graph, name)
    asset = graph.asset(ref.asset)
    assert asset is not None
    if ref.field or asset.kind not in PLUMBING:
        what = (
            f"a field. Give its asset, `{asset.name}`" if ref.field else f"a {asset.kind}. Give a table, view or topic"
        )
        raise DownwindError(f"`{name}` is {what}.")
    return asset


def _reads(
    graph: Graph, asset: Asset, fields: dict[str, Field], counts: Callable[[Edge], bool]
) -> dict[str, list[str]]:
    """For each reader, the paths that it names, or may use because it takes a whole asset."""
    found: dict[str, dict[str, None]] = {}
    for path in fields:
        for place in walks.carried(graph, Ref(asset.id, path)):
            for edge in graph.edges_from(place.asset):
                takes_all = not edge.source.field and edge.origin == "declared" and "." not in path
                # An object that is only passed on is not read for its own sake.
                names = edge.named and edge.source.field == place.field
                if (names or takes_all) and edge.target.asset != asset.id and counts(edge):
                    found.setdefault(edge.target.asset, {})[path] = None
    return {reader: list(paths) for reader, paths in found.items()}


def _object(
    graph: Graph, asset: Asset, fields: dict[str, Field], paths: Collection[str], *, promises: bool
) -> SchemaObject:
    topic = asset.system == "kafka"
    kept = [path for path in fields if any(within(one, path) for one in paths)]
    # It claims only what the check would find to hold.
    outcome = conformance.conform(graph, asset.id, [Expected(p, fields[p].type, True) for p in sorted(kept)])
    doubted = {(one.kind, one.path) for one in outcome.violations}

    def properties(parent: str) -> tuple[Property, ...]:
        found = []
        for path in (path for path in kept if path.rpartition(".")[0] == parent):
            kind = UNKNOWN if ("type", path) in doubted else fields[path].type
            one = typed(kind, physical=promises and not topic and not parent and kind.known)
            if promises and (values := tuple(dict.fromkeys(value for value, _ in fields[path].values))):
                one = replace(one, logical_type="string", enum=values) if kind.kind in ("text", "unknown") else one
                if kind.kind == "integer" and all(re.fullmatch("-?[0-9]+", value) for value in values):
                    one = replace(one, enum=tuple(map(int, values)))
            if promises and kind.kind == "text" and kind.size:
                one = replace(one, options={"maxLength": kind.size})
            # `"x" in text` reads like a key. Text holds JSON only where something is seen to write its keys.
            is_plain = kind.kind == "text" and not any(it != path and within(it, path) for it in outcome.seen)
            if not is_plain and (inner := properties(path)):
                one = replace(one, options={})
                items = Property(logical_type="object", properties=inner)
                one = (
                    replace(one, items=items)
                    if kind.kind == "array"
                    else replace(one, logical_type="object", properties=inner)
                )
            required = promises and path in outcome.seen and not doubted & {("null", path), ("missing", path)}
            found.append(replace(one, name=path.rpartition(".")[2], required=required))
        return tuple(found)

    short = asset.name if topic else asset.name.rpartition(".")[2]
    twins = [one for one in graph.asset_ids if one != asset.id and one.partition(":")[2] == asset.name and not topic]
    physical = asset.id if promises and any(covers.is_produced(graph, one) for one in twins) else asset.name
    kind = "topic" if topic else asset.kind if asset.defined and asset.kind in ("table", "view") else ""
    return SchemaObject(short, "" if physical == short else physical, kind, properties=properties(""))


def _team(owners: Iterable[str]) -> tuple[Member, ...]:
    return tuple(Member(owner, "technical owner") for owner in dict.fromkeys(owners))


def _slug(name: str) -> str:
    return re.sub(r"[^\w]+", "-", name).strip("-")
