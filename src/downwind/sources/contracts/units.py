"""Puts into the graph the readers that contracts declare, and the deprecations that other repositories must see."""

import re

from msgspec.structs import replace

from downwind.contracts import deprecation
from downwind.contracts.lower import promised_type
from downwind.contracts.model import Contract, Property, SchemaObject, version_key
from downwind.link.catalog import Asker
from downwind.link.linker import Linking
from downwind.link.results import Binding, Deprecated, Fault, Linked
from downwind.link.units import Unit
from downwind.model.assets import Asset, Edge, Field, Ref
from downwind.model.place import Place
from downwind.model.types import BIGINT, Type
from downwind.sources.contracts.loading import load_contracts
from downwind.sources.side import Side

#: The systems, and the kinds, of a declared consumer and of a consumer's contract.
CONSUMER, CONTRACT = "consumer", "contract"


def plan_units(side: Side, paths: list[str]) -> None:
    contracts, unread = load_contracts(side.tree, paths, side.repo, side.memo)
    for spot in unread:
        side.blind(spot.at.path, spot.at.line, f"the contract is not read, because {spot.reason}")
    shared = side.foreign or side.published
    for contract, one in current(contracts):
        if contract.consumers or contract.consumer or shared or deprecation.announced(one):
            seen = replace(contract, foreign=side.foreign)
            asker = Asker(one.asset_name.rpartition(":")[0] or side.layout.system(contract.path), contract.path)
            position = next(index for index, other in enumerate(contract.schema) if other is one)
            side.plan.add(Unit.of(asker, _link, seen, position, shared))


def current(contracts: list[Contract]) -> list[tuple[Contract, SchemaObject]]:
    """Each schema object in force. Of files that share an id and an asset, the highest version is."""
    latest: dict[tuple[str, str], Contract] = {}
    for contract in sorted(contracts, key=lambda one: (version_key(one.version), one.path)):
        latest |= {(contract.id or contract.path, one.asset_name.lower()): contract for one in contract.schema}
    return [
        (contract, one)
        for contract in contracts
        for one in contract.schema
        if one.asset_name
        and not contract.retired
        and latest[contract.id or contract.path, one.asset_name.lower()] is contract
    ]


def _link(linking: Linking, contract: Contract, position: int, shared: bool) -> Linked:
    linked, one = Linked(), contract.schema[position]
    source = _source(contract, one, linking)
    for path, part in deprecation.announced(one).items():
        day = deprecation.due(part, contract.notice_days) or part.remove_after
        ref = Ref(source.id, spelt(source.fields, path))
        linked.usage.deprecated.append(Deprecated(ref, contract.at(part), str(day or ""), part.replaced_by))
    for consumer in contract.consumers:
        if paths := contract.needs(consumer, one):
            at = contract.at().on(consumer.line)
            reader = Asset(f"{CONSUMER}:{consumer.name}", CONSUMER, at, owners=tuple(consumer.owner.split()))
            linked.assets.append(reader)
            for path in paths:
                _read(linked, source, path, Ref(reader.id), at)
    # Another repository's contract for an asset that it does not make says what it needs of that asset.
    if contract.consumer or (shared and not (source.defined and source.at.repo == contract.repo)):
        name = re.sub(r"[.:/]", "-", f"{contract.consumer or contract.repo}-needs-{one.asset_name}")
        owners = tuple(member.username for member in contract.team if member.username)
        fields = _fields(contract, one.properties, source.system == "kafka")
        reader = Asset(f"{CONTRACT}:{name}", CONTRACT, contract.at(one), fields, owners=owners)
        linked.assets.append(reader)
        linked.usage.bindings.append(Binding((one.asset_name,), source.id, reader.id, reader.at))
        # An object that lists its keys needs those, and not the others.
        for path, field in one.fields.items():
            if not field.children:
                _read(linked, source, path, Ref(reader.id, path), contract.at(field))
    return linked


def _source(contract: Contract, one: SchemaObject, linking: Linking) -> Asset:
    at, name = contract.at(one), one.asset_name.rpartition(":")[2]
    parts = tuple(part.strip('"`[]') for part in name.split("."))
    topic = linking.find(("kafka", *parts), at, ())
    if contract.is_topic(one):
        return topic if topic.id == f"kafka:{name}" else Asset(f"kafka:{name}", "topic", at, open=True, defined=False)
    stated = (server.get("schema") or server.get("dataset") for server in contract.servers)
    schemas = tuple(dict.fromkeys(str(schema).lower() for schema in stated if schema))
    found = linking.find(parts, at, schemas)
    if not found.defined and (folded := linking.find(tuple(map(str.lower, parts)), at, schemas)).defined:
        return folded
    return topic if topic.id == f"kafka:{name}" and not found.defined and not one.physical_type else found


def _fields(contract: Contract, properties: tuple[Property, ...], on_wire: bool) -> tuple[Field, ...]:
    return tuple(
        Field(
            one.column,
            contract.at(one),
            _needed_type(one, on_wire),
            one.nullable,
            _fields(contract, one.children, True),
            origin="declared",
            values=tuple((str(value), contract.at(one)) for value in one.values),
        )
        for one in properties
    )


def _needed_type(one: Property, on_wire: bool) -> Type:
    """Published facts spell types as SQL does, where a plain `integer` has 32 bits."""
    kind = promised_type(one, on_wire=on_wire)
    return BIGINT if kind.kind == "integer" and kind.size is None else kind


def _read(linked: Linked, source: Asset, path: str, target: Ref, at: Place) -> None:
    ref, fields, is_open = Ref(source.id), source.fields, source.open
    for name in path.split(".") if path else ():
        found = named(fields, name)
        ref = ref.child(found.name if found else name)
        if found is None and (not is_open or ref.field in source.lacks):
            linked.usage.faults.append(Fault("field", target.asset, at, name, (ref,)))
            return
        fields, is_open = (found.fields, found.open) if found else ((), True)
    linked.usage.edges.append(Edge(ref, target, at, named=bool(path), origin="declared"))


def spelt(fields: tuple[Field, ...], path: str) -> str:
    """A contract's path, as the graph spells it."""
    column, dot, rest = path.partition(".")
    return found.name + dot + rest if (found := named(fields, column)) else path


def named(fields: tuple[Field, ...], name: str) -> Field | None:
    """Engines fold names, and contracts spell them either way."""
    alike = [field for field in fields if field.name.lower() == name.lower()]
    return next((field for field in alike if field.name == name), alike[0] if alike else None)
