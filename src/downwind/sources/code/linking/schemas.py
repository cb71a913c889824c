"""Links the tables that code defines: its migrations in order, and its models beside them."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.linker import Linking
from downwind.link.results import MISSING, NOT_MIGRATED, NOT_MODELLED, OTHER_NULLS, Binding, Fault, Linked, Mapped
from downwind.model.assets import Asset, Edge, Field, Ref
from downwind.model.dialects import DIALECTS
from downwind.model.facts import Statement
from downwind.model.place import BlindSpot, Place
from downwind.sources.code.effects import Migration, Model
from downwind.sources.code.linking.flows import Service


class History(Struct, array_like=True):
    files: list[tuple[Place, tuple[Statement, ...]]]
    #: The files that state where those end.
    full: list[tuple[Place, tuple[Statement, ...]]] = []


def in_order(migrations: Sequence[Migration]) -> list[Migration]:
    """Each after those that it depends on. One that squashes others stands in for them."""
    squashed = {old: one.name for one in migrations for old in one.replaces if old != one.name}
    by_name = {one.name: one for one in sorted(migrations, key=lambda one: one.at) if one.name not in squashed}
    ordered: dict[str, Migration] = {}
    seen: set[str] = set()
    stack = [(name, False) for name in reversed(by_name)]
    while stack:
        name, ready = stack.pop()
        if ready:
            ordered[name] = by_name[name]
        elif name not in seen and name in by_name:
            seen.add(name)
            stack += [(name, True), *((squashed.get(one, one), False) for one in reversed(by_name[name].after))]
    return list(ordered.values())


def link_model(linking: Linking, service: Service, models: Sequence[Model], migrates: bool) -> Linked:
    """The table of one or more models. Where DDL defines it too, it has the columns of both, and each gap is noted."""
    first, result = max(models, key=lambda model: model.selects), Linked()
    other = linking.find(first.name, first.at)
    # Where the engine ignores case, a name is spelt as the DDL's are.
    fold = partial(DIALECTS[service.dialect].fold, quoted=True) if other.defined else str
    own_id = service.table_id(tuple(map(fold, first.name)))
    own_id = own_id if own_id == other.id else service.table_id(first.name)
    stated = {fold(one.name): replace(one, name=fold(one.name)) for model in reversed(models) for one in model.fields}
    stated = {fold(one.name): stated[fold(one.name)] for model in models for one in model.fields}
    is_open, managed = any(model.open for model in models), any(model.managed for model in models)
    first = replace(first, idle=tuple(map(fold, first.idle)))
    is_foreign = migrates and first.apart and other.kind != MISSING and not (other.defined and other.id == own_id)
    is_foreign |= other.defined and other.system in service.codeless and not migrates
    if other.kind == MISSING and all(model.assumed for model in models):
        result.usage.faults.append(Fault("drift", own_id, first.at, "", (Ref(other.id),), NOT_MIGRATED))
        return result
    if other.kind == MISSING and first.selects:
        result = _reader(service, first, other, [])
        result.usage.faults.append(Fault("asset", result.assets[0].id, first.at, other.name, (Ref(other.id),)))
        return result
    if is_foreign or not managed or (other.defined and other.id == own_id and other.kind != "table"):
        return _reader(service, first, other, list(stated.values()))

    result.usage.relations += [(Ref(own_id, name), at) for model in models for name, at in model.relations]

    def drift(name: str, at: Place, detail: str) -> None:
        result.usage.faults.append(Fault("drift", own_id, at, name, (Ref(own_id, name),), detail))

    if other.id != own_id or not (other.defined or other.fields or other.lacks):
        linking.blind_spots.clear()  # which other table has its name is of no matter
        if migrates or other.kind == MISSING:
            drift("", first.at, NOT_MIGRATED)
        result.assets.append(Asset(own_id, "table", first.at, tuple(stated.values()), is_open))
        return result
    made = {one.name: one for one in other.fields}
    fields = []
    for name, one in stated.items():
        column = made.get(name) or made.get(name.lower())
        if column is None and (not other.open or name in other.lacks):
            drift(name, one.at, NOT_MIGRATED)
            if first.selects and name not in first.idle:
                job = _job(service, one.at)
                result.assets.append(job)
                result.usage.edges.append(Edge(Ref(own_id, name), Ref(job.id), one.at, "named"))
        elif column and column.nullable != one.nullable and first.nulls:
            drift(name, one.at, OTHER_NULLS)
        kind = column.type if column and column.type.known else one.type
        own = column and replace(column, values=column.values or one.values, traits=one.traits)
        fields.append(replace(own, at=one.at, type=kind, altered_at=None) if own else one)
    for name in (name for name in made if all(one.name != name for one in fields)):
        fields.append(replace(made[name], at=first.at, altered_at=None))
        if not is_open:
            drift(name, first.at, NOT_MODELLED)
    result.assets.append(
        Asset(own_id, "table", first.at, tuple(fields), other.open, aliases=other.aliases, keys=other.keys)
    )
    return result


def read_from_host(linking: Linking, service: Service, models: Sequence[Model], host: str, result: Linked) -> None:
    """A module's own migrations may only add to a table that the module `host` makes. Its models read both parts."""
    first = models[0]
    if (
        not linking.find(first.name, first.at).defined
        and (table := linking.find((host, *first.name), first.at)).defined
    ):
        read = _reader(service, first, table, [one for model in models for one in model.fields])
        read.usage.faults = [replace(one, kind="shadowed") for one in read.usage.faults]
        result.assets += read.assets
        result.usage.extend(read.usage)


def link_reflected(linking: Linking, service: Service, models: Sequence[Model], migrates: bool) -> Linked:
    """Models that declare no columns have those of their table, and add only the values of their enums to it."""
    table, result = linking.find(models[0].name, models[0].at), Linked()
    linking.blind_spots.clear()  # its queries say so where the name is unclear
    if migrates and not table.defined and table.kind != MISSING:
        reason = f"no migration makes `{models[0].name[-1]}`, the table of this model, so its columns are not known"
        result.blind_spots.append(BlindSpot(models[0].at, reason, hides=(table.id,)))
    names = [one.name for one in table.fields]
    for model in models:
        attributes = {name: column for name, _, column in model.attributes}
        attributes |= {name: name for name in names if name not in model.idle and attributes.get(name) != ""}
        result.usage.mapped += [
            Mapped(Ref(table.id, c), name, model.at, model.classes) for name, c in attributes.items()
        ]
        result.usage.relations += [(Ref(table.id, name), at) for name, at in model.relations]
    listed = {one.name: one.values for model in models for one in model.fields}
    if listed and table.defined and table.id == service.table_id(models[0].name):
        fields = tuple(replace(one, values=one.values or listed.get(one.name, ())) for one in table.fields)
        result.assets.append(replace(table, fields=fields))
    return result


def _job(service: Service, at: Place) -> Asset:
    return Asset(f"{service.system}:{at.path.removeprefix(service.folder + '/').rpartition('.')[0]}", "job", at.on(1))


def _reader(service: Service, model: Model, table: Asset, fields: list[Field]) -> Linked:
    """A model of a table that something else makes selects every column that it declares."""
    result = Linked()
    result.assets.append(_job(service, model.at))
    job = result.assets[0].id
    result.usage.bindings.append(Binding(model.name, table.id, job, model.at))
    names = {one.name for one in table.fields}
    for one in (one for one in fields if one.name not in model.idle):
        spellings = (one.name, one.name.lower())  # the engine may fold names
        if name := next((word for word in spellings if word in names), one.name * table.open):
            result.usage.edges.append(Edge(Ref(table.id, name), Ref(job), one.at, "named"))
        else:
            refs = tuple(Ref(table.id, word) for word in dict.fromkeys(spellings))
            result.usage.faults.append(Fault("field", job, one.at, one.name, refs))
    return result
