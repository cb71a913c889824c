"""Groups what code does into units: one for each file, each table, each topic and each history of migrations."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from downwind.link.catalog import MIGRATED, RERUN, WRITTEN, Asker, Claim, is_in_default_schema
from downwind.link.linker import Linking
from downwind.link.plan import Dump, Notes, Plan
from downwind.link.results import Linked, Mapped
from downwind.link.units import Unit
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Ref, asset_name
from downwind.model.dialects import DIALECTS
from downwind.model.memo import Memo, digest, encode
from downwind.model.place import Place
from downwind.sources.code.effects import (
    AMONG_SQL,
    Datum,
    Migration,
    Model,
    Parts,
    Put,
    Store,
)
from downwind.sources.code.languages import front_end_for
from downwind.sources.code.linking.flows import Flows, Service
from downwind.sources.code.linking.found import Found, Work
from downwind.sources.code.linking.schemas import History, in_order, link_model, link_reflected, read_from_host
from downwind.sql.reading.outline import Piece, outline
from downwind.sql.replay.migrations import UPGRADES, is_flyway, migration_step, step_in_code
from downwind.sql.replay.units import SqlFile, plan_scripts, weave


def plan_units(files: dict[Place, Found], service_of: Callable[[str], Service], plan: Plan, memo: Memo) -> None:
    histories: dict[tuple[Service, str], list[tuple[Place, str]]] = {}
    topics: dict[str, tuple[str, Place]] = {}
    scripts = {}
    helpers = {path for found in files.values() for path in found.helpers}
    migrated = {claim.id for claim in plan.catalog.claims() if claim.rank == MIGRATED}
    for file, found in files.items():
        service = service_of(file.path)
        plan.blind_spots += found.blind_spots
        for tool, key in found.migrations:
            histories.setdefault((service, tool), []).append((file, key))
        for kind, asset_id, at in found.sent:
            topics[asset_id] = min(topics.get(asset_id, (kind, at)), (kind, at))
        for asset_id in found.taken:
            _claim(plan, -1, asset_id, WRITTEN)
        for name in dict.fromkeys(found.tables):
            _claim(plan, -1, service.table_id(name), WRITTEN, service)
        for home, dialect, body, pieces in found.scripts:
            if home.path not in helpers:
                step = step_in_code(home.path)
                # Code may hold a copy of what migrations in SQL make, without all that they do to it afterwards.
                own = [one for one in pieces if UPGRADES.search(home.path) or not _is_copy(one, service, migrated)]
                scripts[body] = SqlFile(home, service.system, dialect, service.schemas, body, own, step, True)
    # A model is the first word on its table, so these units come after those of the models, which need their names.
    later = Plan()
    for (service, tool), steps in histories.items():
        if tool != AMONG_SQL or not weave(list(_as_scripts(service, steps, memo)), plan):
            _plan_history(service, steps, plan.dumps.get(service.system, []), later, memo)
    woven = weave([one for one in scripts.values() if is_flyway(one.file.path)], plan)
    made = {claim.id for one in (plan, later) for claim in one.catalog.claims() if not claim.weak}
    _plan_models(files, service_of, {service for service, _ in histories}, made, plan)
    plan.take(later.units, later.catalog.claims(), {}, Notes())
    plan_scripts([one for one in scripts.values() if one.file.path not in woven], plan)
    for asset_id, (kind, at) in topics.items():
        _claim(plan, plan.add(Unit.of(Asker("", at.path), _link_topic, asset_id, kind, at)), asset_id, WRITTEN)
    for file, found in files.items():
        if found.work:
            service = service_of(file.path)
            plan.add(Unit.of(_asker(service, file), _link_work, service, found.work))


def _plan_models(
    files: dict[Place, Found], service_of: Callable[[str], Service], migrating: set[Service], made: set[str], plan: Plan
) -> None:
    """A unit for each table. It belongs to the model's own service, unless a module beside that has its DDL."""
    with_ddl, beside = {one.partition(":")[0] for one in made}, _modules(files, service_of, migrating)

    def in_ddl(service: Service, name: Parts) -> list[tuple[Service, str]]:
        folded = tuple(DIALECTS[service.dialect].fold(part, quoted=True) for part in name)
        return [(service, one) for one in map(service.table_id, (folded, name)) if one in made][:1]

    def in_modules(service: Service, name: Parts) -> list[tuple[Service, str]]:
        homes = [one for other in beside[service.system] for one in in_ddl(other, name)]
        return [] if homes[1:] else homes

    models: dict[tuple[Service, str], list[tuple[Place, Service, Parts, bool, str]]] = {}
    for file, found in files.items():
        for name, managed, key, mirrors in found.models:
            own = service_of(file.path)
            if not (mirrors and (own.system in with_ddl or own.codeless)):
                homes = in_ddl(own, name) or in_modules(own, name)
                home = homes[0] if homes else (own, own.table_id(name))
                models.setdefault(home, []).append((file, own, name, managed, key))
    for (service, table_id), group in models.items():
        keys = list(dict.fromkeys(key for *_, key in group))
        host = "".join(one.system for one, _ in in_modules(service, group[0][2]))
        index = plan.add(Unit.of(_asker(service, group[0][0]), _link_model, service, keys, service in migrating, host))
        if any(managed for *_, managed, _ in group):
            _claim(plan, index, table_id, RERUN, service)
        for file, own, name, *_ in (one for one in group if one[1].system != service.system):
            parts = tuple(asset_name(own.table_id(name)).split("."))
            plan.catalog.add(Claim(table_id, parts, index, file.path, RERUN, len(name) == 1, own.system))


def _modules(
    files: dict[Place, Found], service_of: Callable[[str], Service], migrating: set[Service]
) -> defaultdict[str, list[Service]]:
    """For each system, those that share its database: one uses the other's models or SQL, or only migrates."""
    services: dict[str, Service] = {}
    pairs: set[tuple[str, str]] = set()
    for file, found in files.items():
        if found.work or found.models:
            own = service_of(file.path)
            services.setdefault(own.system, own)
            used = (*found.homes, *(service_of(path).system for path in {at.path for at in found.ran}))
            pairs.update(pair for other in used for pair in ((own.system, other), (other, own.system)))
    idle = sorted((one for one in migrating if one.system not in services), key=lambda one: one.system)
    beside = defaultdict[str, list[Service]](idle.copy)
    for one, other in sorted(pairs):
        beside[one] += [services[other]] if other != one and other in services else []
    return beside


def _is_copy(piece: Piece, service: Service, migrated: set[str]) -> bool:
    return bool(piece.tables) and all(service.table_id(name) in migrated for name in piece.tables)


def _asker(service: Service, file: Place) -> Asker:
    return Asker(service.system, file.path, service.schemas)


def _claim(plan: Plan, unit: int, asset_id: str, rank: int, service: Service | None = None) -> None:
    """A topic goes by its system too, and no bare name of a table means it."""
    system, _, name = asset_id.partition(":")
    parts = tuple(name.split(".")) if service else (system, *name.split("."))
    by_default = service is not None and is_in_default_schema(parts, service.schemas)
    if q.HOLE not in name:
        plan.claim(unit, asset_id, parts, rank, in_default_schema=by_default)


def _link_topic(linking: Linking, asset_id: str, kind: str, at: Place) -> Linked:
    return Linked([Asset(asset_id, kind, at, open=True)])


def _link_model(linking: Linking, service: Service, keys: list[str], migrates: bool, host: str) -> Linked:
    models = [linking.memo.load(key, Model) for key in keys]
    if all(one.reflects for one in models):
        return link_reflected(linking, service, models, migrates)
    models = [one for one in models if not one.reflects]
    linked = link_model(linking, service, models, migrates)
    bound = {one.name: asset.id for one in models for asset in linked.assets if asset.kind == "table"}
    bound |= {use.written: use.asset for use in linked.usage.bindings}
    names = {one.name for asset in linked.assets for one in asset.fields}
    names |= {edge.source.field for edge in linked.usage.edges}
    for model in models:
        places = {one.name: one.at for one in model.fields}
        for attribute, table, column in model.attributes:
            ref = Ref(bound.get(table) or service.table_id(table), column)
            if column not in names and column.lower() in names:  # the engine folds names
                ref = Ref(ref.asset, column.lower())
            linked.usage.mapped.append(Mapped(ref, attribute, places.get(column, model.at), model.classes))
    if host:
        read_from_host(linking, service, models, host, linked)
    return linked


def _link_work(linking: Linking, service: Service, key: str) -> Linked:
    work = linking.memo.load(key, Work)
    return Flows(linking, service, {sql.key: sql for sql in work.sql}).run(
        work.reads, _distinct(work.puts), work.expected, work.needed
    )


def _distinct(puts: list[Put]) -> list[Put]:
    """One message that several calls lead to is sent once, with the origins of them all."""
    kept: dict[tuple[Store, str, object], Put] = {}
    for put in puts:
        key = put.store, put.event, _layout(put.value)
        other = kept.get(key)
        kept[key] = replace(put, value=_joined(other.value, put.value), at=other.at) if other else put
    return list(kept.values())


def _layout(datum: Datum) -> object:
    return datum.at, datum.keys is None, tuple((name, _layout(inner)) for name, inner in datum.keys or ())


def _joined(one: Datum, other: Datum) -> Datum:
    pairs = zip(one.keys or (), other.keys or (), strict=True)
    keys = one.keys and tuple((name, _joined(mine, theirs)) for (name, mine), (_, theirs) in pairs)
    origins, form = tuple(dict.fromkeys(one.origins + other.origins)), (one if one.origins else other).form
    constants = tuple(dict.fromkeys(one.constants + other.constants))
    is_open, sure = one.open or other.open, one.sure and other.sure
    return Datum(one.at, origins, keys, is_open, sure, one.type, form, one.skips, constants)


def _as_scripts(service: Service, steps: list[tuple[Place, str]], memo: Memo) -> Iterator[SqlFile]:
    def outlined(key: str) -> list[tuple[str, str, list[Piece]]]:
        made = memo.load(key, Migration).operations
        return [(one.path, memo.store(encode(one.statements)), outline(one.statements)) for one in made]

    for file, key in steps:
        step, kinds = migration_step(file.path), list[tuple[str, str, list[Piece]]]
        for path, body, pieces in memo.once(digest("outlined", key), kinds, partial(outlined, key)):
            home = replace(file, path=path)
            yield SqlFile(home, service.system, service.dialect, service.schemas, body, pieces, step)


def _plan_history(service: Service, steps: list[tuple[Place, str]], dumps: list[Dump], plan: Plan, memo: Memo) -> None:
    def replay() -> tuple[str, list[Parts]]:
        from downwind.sources.code.evaluation.migrations import replayed

        if front_end := front_end_for(steps[0][0].path):
            front_end.language()
        every = in_order([memo.load(key, Migration) for _, key in steps])
        parts = ([one for one in every if one.full == full] for full in (False, True))
        history = History(*(list(replayed(part)) if part else [] for part in parts))
        names = []
        for one in (statement for _, statements in (*history.files, *history.full) for statement in statements):
            if isinstance(table := getattr(one, "table", None), q.Table) and not isinstance(
                one, facts.Routine | facts.Keyed
            ):
                names.append(table.parts)
            if isinstance(one, facts.Rename):
                names.append(one.table.parts[:-1] + one.to if len(one.to) == 1 else one.to)
        return memo.store(encode(history)), list(dict.fromkeys(name for name in names if name))

    body, names = memo.once(digest("history", [key for _, key in steps]), tuple[str, list[Parts]], replay)
    # An application may keep one for each engine.
    dumps = sorted(dumps, key=lambda one: one.dialect != service.dialect)[:1]
    index = plan.add(Unit.of(_asker(service, steps[0][0]), _link_history, service, body, dumps))
    for name in dict.fromkeys((*names, *(name for one in dumps for name in one.names))):
        _claim(plan, index, service.table_id(name), MIGRATED, service)


def _link_history(linking: Linking, service: Service, body: str, dumps: list[Dump]) -> Linked:
    from downwind.sql.replay.run import Replay, Script

    memo = linking.memo
    history = memo.load(body, History)
    scripts = [Script(at, made, at.path.rpartition("/")[2], once=True) for at, made in history.files if made]
    stated = [*history.full, *((one.at, memo.load(one.body, tuple[facts.Statement, ...])) for one in dumps)]
    full = [Script(at, made, at.path.rpartition("/")[2]) for at, made in stated]
    return Replay(linking, service.system, DIALECTS[service.dialect], service.schemas).run(scripts, full)
