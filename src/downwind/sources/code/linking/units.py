"""Groups what code does into units: one for each file, each table, each topic and each history of migrations."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import MIGRATED, RERUN, WRITTEN, Asker
from downwind.link.linker import Linking
from downwind.link.plan import Dump, Plan
from downwind.link.results import Linked, Mapped
from downwind.link.units import Unit
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Ref
from downwind.model.dialects import DIALECTS
from downwind.model.memo import Memo, digest, encode
from downwind.model.place import BlindSpot, Place
from downwind.sources.code.effects import (
    AMONG_SQL,
    Datum,
    Effects,
    Expected,
    Migration,
    Model,
    Needed,
    Parts,
    Put,
    Read,
    Sql,
    Store,
)
from downwind.sources.code.languages import front_end_for, is_compiled
from downwind.sources.code.linking.flows import Flows, Service
from downwind.sources.code.linking.schemas import History, in_order, link_model, link_reflected
from downwind.sql.reading.outline import Piece, outline
from downwind.sql.replay.migrations import UPGRADES, is_flyway, migration_step, step_in_code
from downwind.sql.replay.units import SqlFile, plan_scripts, weave


class Work(Struct, array_like=True):
    """What one unit links."""

    reads: list[Read] = []
    puts: list[Put] = []
    sql: list[Sql] = []
    expected: list[Expected] = []
    needed: list[Needed] = []


class Found(Struct, array_like=True):
    """What a file does. The bulk of it is stored apart, and only opened by a unit that must be linked again."""

    work: str = ""
    #: For each model: its table, whether it makes that, its key, and whether it only mirrors DDL.
    models: list[tuple[Parts, bool, str, bool]] = []
    migrations: list[tuple[str, str]] = []
    #: The files whose DDL its migrations run.
    helpers: list[str] = []
    #: The topics and files that it writes, and those that it only reads.
    sent: list[tuple[str, str, Place]] = []
    taken: list[str] = []
    tables: list[Parts] = []
    #: DDL in strings: its file, dialect, stored statements and their outline.
    scripts: list[tuple[Place, str, str, list[Piece]]] = []
    blind_spots: list[BlindSpot] = []
    #: The lines, in any file, of the statements that it runs.
    ran: list[Place] = []
    #: The templates and mappers that it runs, each with the line of the function or class that leads there.
    consults: list[tuple[str, int]] = []
    #: The files of the migrations that it is or runs. Those name columns as they once were.
    past: list[str] = []
    steps: list[tuple[Place, int]] = []


def gather(effects: list[Effects], memo: Memo) -> Found:
    """Sum up the functions of one file."""
    found = Found(blind_spots=list(dict.fromkeys(spot for one in effects for spot in one.blind_spots)))
    every = list({sql.key: sql for one in effects for sql in one.sql}.values())
    found.ran = sorted({at for one in effects for sql in one.sql for at in sql.starts})
    histories = set()
    for home, dialect in dict.fromkeys((sql.at.on(1), sql.dialect) for sql in every):
        own = sorted((sql for sql in every if sql.at.path == home.path), key=lambda sql: sql.at)
        ddl = tuple(dict.fromkeys(one for sql in own for one in sql.statements if _defines(one, sql)))
        found.scripts += [(home, dialect, memo.store(encode(ddl)), outline(ddl))] if ddl else []
        migrates = UPGRADES.search(home.path) or any(sql.deliberate for sql in own)
        if migrates and any(not isinstance(one, facts.Create) for one in ddl):
            histories.add(home.path)
    live = [_without_migrations(one, histories) for one in effects]
    work = Work(
        list(dict.fromkeys(read for one in live for read in one.reads)),
        list(dict.fromkeys(put for one in live for put in one.puts)),
        list({sql.key: sql for one in live for sql in one.sql}.values()),
        list(dict.fromkeys(expected for one in live for expected in one.expected)),
        list(dict.fromkeys(needed for one in live for needed in one.needed)),
    )
    found.work = memo.store(encode(work)) if work.reads or work.puts or work.sql or work.expected else ""
    for model in dict.fromkeys(model for one in effects for model in one.models):
        found.models.append((model.name, model.managed, memo.store(encode(model)), model.mirrors))
    found.migrations = [(step.tool, memo.store(encode(step))) for one in effects for step in one.migrations]
    steps = (step for one in effects for migration in one.migrations for step in migration.operations)
    found.helpers = sorted({step.path for step in steps if step.path})
    found.sent = [(put.store.kind, put.store.name[0], put.at) for put in work.puts if put.store.kind != "table"]
    found.taken = list({read.origin.store.name[0]: None for read in work.reads if read.origin.store.kind in _STREAMS})
    found.tables = [put.store.name for put in work.puts if put.store.kind == "table" and not put.store.home]
    numbered = {sql.at.path for sql in every if step_in_code(sql.at.path) and not is_compiled(sql.at.path)}
    found.past = sorted({step.at.path for one in effects for step in one.migrations} | numbered | histories)
    found.steps = sorted({step for one in effects for step in one.steps})
    found.consults = sorted({pair for one in effects for pair in one.consults})
    for sql in work.sql:
        runs = (one.query for one in sql.statements if isinstance(one, facts.Run))
        found.tables += [table.parts for query in runs if (table := q.changed_table(query))]
    return found


def _without_migrations(effects: Effects, histories: set[str]) -> Effects:
    """A home-made migration has had its day, so it reads and writes nothing. What could not be read of it is kept.

    It is a numbered file, a step in a list of them, or in one of the `histories`, a function that does more there
    than select.
    """
    changing = (sql for sql in effects.sql if any(not _selects(one) for one in sql.statements))
    past = histories & {sql.at.path for sql in changing}
    paths = {one.at.path for one in effects.sql} | {one.at.path for one in effects.puts}
    paths |= {one.origin.at.path for one in effects.reads}
    past |= set(filter(step_in_code, paths))
    if not past and not effects.steps:
        return effects

    def is_past(at: Place) -> bool:
        return at.path in past or any(
            at.path == own.path and own.line <= at.line <= last for own, last in effects.steps
        )

    return replace(
        effects,
        reads=[one for one in effects.reads if not is_past(one.origin.at)],
        needed=[one for one in effects.needed if not is_past(one.origin.at)],
        puts=[one for one in effects.puts if not is_past(one.at)],
        sql=[
            replace(sql, statements=tuple(one for one in sql.statements if isinstance(one, facts.Unread)))
            if is_past(sql.at)
            else sql
            for sql in effects.sql
        ],
    )


def _selects(statement: facts.Statement) -> bool:
    return isinstance(statement, facts.Run) and q.changed_table(statement.query) is None


_STREAMS = ("topic", "file")


def _defines(statement: facts.Statement, sql: Sql) -> bool:
    """Outside migrations, code that drops a table does so to make it again, or only when it is asked to.

    Other changes also count in a file that is named for the schema. Elsewhere they are steps of a load, such as a swap.
    """
    upgrades = UPGRADES.search(sql.at.path) is not None
    migrates = upgrades or sql.deliberate or "schema" in sql.at.path.lower()
    if isinstance(statement, facts.Drop):
        return upgrades and statement.what == "relation" and q.HOLE not in statement.table.parts[-1]
    if isinstance(statement, facts.Keyed):
        return q.HOLE not in statement.table.parts[-1] and (migrates or statement.adds is not None)
    if isinstance(statement, facts.Create):
        return q.HOLE not in statement.table.parts[-1] and not statement.temporary
    if isinstance(statement, facts.AddColumn | facts.DropColumn | facts.AlterColumn | facts.Rename):
        is_named = q.HOLE not in statement.table.parts[-1]
        return is_named if isinstance(statement, facts.AddColumn) else upgrades or (migrates and is_named)
    return False


def unrun(statements: dict[Place, list[int]], files: dict[Place, Found]) -> Iterator[BlindSpot]:
    """For each file, the strings of SQL that nothing is seen to run. A migration's have had their day."""
    ran = {(at.path, at.line) for found in files.values() for at in found.ran}
    for file, lines in statements.items():
        left = [line for line in lines if (file.path, line) not in ran]
        if left and "migrat" not in file.path.lower() and not (file in files and files[file].migrations):
            others = f", nor {len(left) - 1} more in this file" if left[1:] else ""
            yield BlindSpot(
                file.on(left[0]), f"this SQL is not read{others}, because no known library is seen to run it"
            )


def plan_units(files: dict[Place, Found], service_of: Callable[[str], Service], plan: Plan, memo: Memo) -> None:
    models: dict[tuple[Service, str], list[tuple[Place, Parts, bool, str]]] = {}
    histories: dict[tuple[Service, str], list[tuple[Place, str]]] = {}
    topics: dict[str, tuple[str, Place]] = {}
    scripts = {}
    helpers = {path for found in files.values() for path in found.helpers}
    made = {claim.id for claim in plan.catalog.claims() if not claim.weak}
    migrated = {claim.id for claim in plan.catalog.claims() if claim.rank == MIGRATED}
    with_ddl = {one.partition(":")[0] for one in made}
    for file, found in files.items():
        service = service_of(file.path)
        plan.blind_spots += found.blind_spots
        for name, managed, key, mirrors in found.models:
            if mirrors and (service.system in with_ddl or service.codeless):
                continue
            folded = _folded(service, name)
            table_id = folded if folded in made else service.table_id(name)
            models.setdefault((service, table_id), []).append((file, name, managed, key))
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
    migrating = {service for service, _ in histories}
    for (service, table_id), group in models.items():
        migrates = service in migrating
        keys = list(dict.fromkeys(key for _, _, _, key in group))
        index = plan.add(Unit.of(_asker(service, group[0][0]), _link_model, service, keys, migrates))
        if any(managed for _, _, managed, _ in group):
            # Where the engine ignores case, it takes the spelling of its migrations, which are planned below.
            for spelt in dict.fromkeys((table_id, *[_folded(service, group[0][1])] * migrates)):
                _claim(plan, index, spelt, RERUN, service)
    for (service, tool), steps in histories.items():
        if tool != AMONG_SQL or not weave(list(_as_scripts(service, steps, memo)), plan):
            _plan_history(service, steps, plan, memo)
    woven = weave([one for one in scripts.values() if is_flyway(one.file.path)], plan)
    plan_scripts([one for one in scripts.values() if one.file.path not in woven], plan)
    for asset_id, (kind, at) in topics.items():
        _claim(plan, plan.add(Unit.of(Asker("", at.path), _link_topic, asset_id, kind, at)), asset_id, WRITTEN)
    for file, found in files.items():
        if found.work:
            service = service_of(file.path)
            plan.add(Unit.of(_asker(service, file), _link_work, service, found.work))


def _folded(service: Service, name: Parts) -> str:
    return service.table_id(tuple(DIALECTS[service.dialect].fold(part, quoted=True) for part in name))


def _is_copy(piece: Piece, service: Service, migrated: set[str]) -> bool:
    return bool(piece.tables) and all(service.table_id(name) in migrated for name in piece.tables)


def _asker(service: Service, file: Place) -> Asker:
    return Asker(service.system, file.path, service.schemas)


def _claim(plan: Plan, unit: int, asset_id: str, rank: int, service: Service | None = None) -> None:
    """A topic goes by its system too, and no bare name of a table means it."""
    system, _, name = asset_id.partition(":")
    parts = tuple(name.split(".")) if service else (system, *name.split("."))
    by_default = service is not None and (len(parts) == 1 or parts[-2:-1] == service.schemas[:1])
    if q.HOLE not in name:
        plan.claim(unit, asset_id, parts, rank, in_default_schema=by_default)


def _link_topic(linking: Linking, asset_id: str, kind: str, at: Place) -> Linked:
    return Linked([Asset(asset_id, kind, at, open=True)])


def _link_model(linking: Linking, service: Service, keys: list[str], migrates: bool) -> Linked:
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


def _plan_history(service: Service, steps: list[tuple[Place, str]], plan: Plan, memo: Memo) -> None:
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
    dumps = sorted(plan.dumps.get(service.system, []), key=lambda one: one.dialect != service.dialect)[:1]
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
