"""Groups SQL files into units: folders of migrations, and the pieces of other scripts."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from msgspec import Struct, field
from msgspec.structs import replace

from downwind.link.catalog import MIGRATED, RERUN, SCRIPTED, WRITTEN, Asker, is_in_default_schema, plain, qualify
from downwind.link.linker import Linking
from downwind.link.plan import Plan
from downwind.link.results import Linked, Parts
from downwind.link.units import Unit
from downwind.model.dialects import DIALECTS
from downwind.model.facts import Statement
from downwind.model.memo import Memo, decode
from downwind.model.place import Place, shared
from downwind.sql.reading.outline import Piece
from downwind.sql.replay.migrations import Step, engine_in_name, migration_step

_NAMED_AS_MIGRATIONS = re.compile(r"migrat|changelog|(?:^|/)V\d[\d._]*__|\w--\d[\w.]*\.sql$", re.IGNORECASE)
_NAMED_AS_DUMP = re.compile(r"(?:schema|structure|dump)\.\w+$", re.IGNORECASE)
_NAMED_AS_FULL = re.compile(r"(?:schema|structure|dump|latest|current|full|install|baseline)[^/]*$", re.IGNORECASE)
#: A piece as a unit has it: its file, its stored statements, which of them, its label, and whether it runs only once.
_Part = tuple[Place, str, tuple[int, ...] | None, str, bool]


class SqlFile(Struct, frozen=True):
    file: Place
    system: str
    dialect: str
    schemas: Parts
    #: Where its statements are stored.
    body: str
    pieces: list[Piece]
    step: Step | None = None
    #: Its statements are strings in code, of which we may have seen only some.
    in_code: bool = False

    def names(self, parts: list[Parts]) -> set[Parts]:
        return {plain(qualify(name, self.schemas)) for name in parts}


class _Group(Struct, eq=False):
    """Pieces that are replayed together: each with its file, its statements, and whether it runs only once."""

    parts: list[tuple[SqlFile, tuple[int, ...] | None, bool]] = []
    #: The pieces of schema files that state the tables of these migrations.
    full: list[tuple[SqlFile, tuple[int, ...] | None, bool]] = []
    tables: set[Parts] = field(default_factory=set)
    derived: set[Parts] = field(default_factory=set)
    alters: set[Parts] = field(default_factory=set)
    drops: set[Parts] = field(default_factory=set)
    writes: set[Parts] = field(default_factory=set)
    #: The shared pieces of other files, which are replayed before and after its own.
    around: list[tuple[SqlFile, tuple[int, ...]]] = []
    #: The engine that its migrations are for, where their folder holds those of several.
    engine: str = ""

    def note(self, file: SqlFile, piece: Piece) -> None:
        for kind in ("tables", "derived", "alters", "drops", "writes"):
            if names := getattr(piece, kind):
                getattr(self, kind).update(file.names(names))

    @property
    def home(self) -> SqlFile:
        return self.parts[0][0]

    @property
    def migrates(self) -> bool:
        return any(once for _, _, once in self.parts)

    @property
    def creates(self) -> set[Parts]:
        return self.tables | self.derived


def plan_scripts(files: list[SqlFile], plan: Plan) -> None:
    common: dict[tuple[str, str], list[tuple[SqlFile, tuple[int, ...]]]] = {}
    for file in sorted((one for one in files if one.pieces and one.pieces[-1].shared), key=_order):
        common.setdefault((file.system, file.dialect), []).append((file, tuple(file.pieces[-1].statements)))
    files = [replace(one, pieces=one.pieces[:-1]) if one.pieces and one.pieces[-1].shared else one for one in files]
    sequences, scripts = _sequences(files)
    migrated = {(group.home.system, name) for group in sequences for name in group.creates}
    groups, beside = list(sequences), []
    for file in scripts:
        # What only repeats the migrations says nothing new, and may lag behind.
        system, its = _dumped(file, sequences, migrated), _stated_by(file, sequences)
        touched, stated = {name for one in its for name in one.tables | one.alters | one.drops}, []
        for piece in file.pieces:
            group = _Group([(file, tuple(piece.statements), False)])
            group.note(file, piece)
            if group.tables & touched:
                stated.append(piece)
            elif not (system and group.creates and all((system, name) in migrated for name in group.creates)):
                groups.append(group)
        beside += [(sequence, file, stated) for sequence in its if stated]
    for sequence, file, pieces in sorted(beside, key=lambda one: -_nearness(one[0], one[1])):
        sequence.full.append((file, tuple(sorted({index for piece in pieces for index in piece.statements})), False))
        for piece in pieces:
            sequence.note(file, piece)
    groups = _with_amendments(groups)
    labels = _labels(files, groups)
    for group in groups:
        if group.tables and (others := common.get((group.home.system, group.home.dialect))):
            own, migrates = {file.file for file, _, _ in (*group.parts, *group.full)}, group.migrates
            group.around = [one for one in others if one[0].file not in own and not (migrates and one[0].step)]
        _add(group, labels, plan)


def weave(files: list[SqlFile], plan: Plan) -> set[str]:
    """Puts migrations in code among those in SQL of the same folder, which were planned before them.

    Gives the paths of those that have such a folder.
    """
    if not files:
        return set()
    claims = (one for one in plan.catalog.claims() if one.rank == MIGRATED and one.path.endswith(".sql"))
    homes = {(one.id.partition(":")[0], one.path): one.unit for one in claims}
    units = {(system, step.folder): unit for (system, path), unit in homes.items() if (step := migration_step(path))}
    beside: dict[int, list[tuple[Step, SqlFile]]] = {}
    for file in files:
        if file.step and (index := units.get((file.system, file.step.folder))) is not None:
            beside.setdefault(index, []).append((file.step, file))
    for index, own in beside.items():
        given = plan.units[index].link.arguments
        asker, dialect, parts, first, full = decode(given, tuple[Asker, str, list[_Part], int, int])
        steps = [migration_step(part[0].path) for part in parts]
        for step, file in sorted(own, key=lambda one: one[0].order)[::-1]:
            later = (at for at, other in enumerate(steps) if at >= full and other and other.order > step.order)
            parts.insert(next(later, len(steps)), (file.file, file.body, None, file.file.path.rpartition("/")[2], True))
        plan.units[index] = Unit.of(asker, _link, asker, dialect, parts, first, full)
        names = (name for _, file in own for piece in file.pieces for name in piece.creates)
        for name in sorted({plain(qualify(name, asker.schemas)) for name in names}):
            by_default = is_in_default_schema(name, asker.schemas)
            plan.claim(index, f"{asker.system}:{'.'.join(name)}", name, MIGRATED, in_default_schema=by_default)
    return {file.file.path for own in beside.values() for _, file in own}


def _stated_by(file: SqlFile, sequences: list[_Group]) -> list[_Group]:
    """The nearest migrations of its own engine whose tables a schema file states."""
    tables = {name for piece in file.pieces for name in file.names(piece.tables)}
    is_full = _NAMED_AS_FULL.search(file.file.path)
    found = [
        one
        for one in (sequences if tables else ())
        if (one.home.system, one.home.dialect) == (file.system, file.dialect)
        and (not one.engine or engine_in_name(file.file.path) in ("", one.engine))
        and (tables & (one.alters | one.drops) - one.tables or (is_full and tables & one.tables))
    ]
    nearest = max(found, key=lambda one: _nearness(one, file), default=None)
    return [one for one in found if one is nearest or (one.engine and nearest and nearest.engine)]


def _nearness(group: _Group, file: SqlFile) -> int:
    return shared(group.home.file.path, file.file.path)


def _dumped(file: SqlFile, sequences: list[_Group], migrated: set[tuple[str, Parts]]) -> str | None:
    """The system whose migrations make this file's tables. A dump outside any service may be of any."""
    tables = {name for piece in file.pieces for name in file.names(piece.tables)}
    if any((file.system, name) in migrated for name in tables):
        return file.system
    others = (group.home.system for group in sequences if 2 * len(tables & group.tables) > len(tables))
    return next(others, None) if file.system == file.file.repo and _NAMED_AS_DUMP.search(file.file.path) else None


def _sequences(files: list[SqlFile]) -> tuple[list[_Group], list[SqlFile]]:
    folders: dict[tuple[str, str], list[SqlFile]] = {}
    scripts = []
    for file in files:
        declared = bool(_NAMED_AS_MIGRATIONS.search(file.file.path))
        only_queries = bool(file.pieces) and all(piece.queries and not piece.creates for piece in file.pieces)
        if file.step and (declared or not only_queries):
            folders.setdefault((file.system, file.step.folder), []).append(file)
        else:
            scripts.append(file)
    sequences = []
    for engine, steps in (one for listed in folders.values() for one in _by_engine(listed)):
        group = _Group(engine=engine)
        made: Counter[Parts] = Counter()
        for file in steps:
            for piece in file.pieces:
                group.note(file, piece)
                made.update(file.names(piece.creates))
        evolves = bool(group.tables or group.alters)
        declared = any(_NAMED_AS_MIGRATIONS.search(file.file.path) for file in steps)
        routines = any(piece.routines for file in steps for piece in file.pieces)
        if evolves or (declared and (routines or group.drops or group.writes or max(made.values(), default=0) > 1)):
            group.parts = [(file, None, True) for file in steps]
            sequences.append(group)
        else:
            scripts += steps
    return sequences, list({id(file): file for file in scripts}.values())


def _by_engine(files: list[SqlFile]) -> Iterator[tuple[str, list[SqlFile]]]:
    """A folder's migrations in order: for each engine that their names tell apart, its own and those for all."""
    named = [(engine_in_name(file.file.path), file) for file in sorted(files, key=_order)]
    engines = sorted({engine for engine, _ in named if engine})
    for engine in engines if engines[1:] else [""]:
        yield engine, [file for own, file in named if not engine or own in ("", engine)]


def _order(file: SqlFile) -> tuple[tuple[int, ...], str]:
    return file.step.order if file.step else ((), file.file.path)


def _with_amendments(groups: list[_Group]) -> list[_Group]:
    """What alters a table that something else creates is replayed after that."""
    makers: dict[tuple[str, str, Parts], _Group] = {}
    for group in groups:
        for name in group.creates:
            makers.setdefault((group.home.system, group.home.dialect, name), group)
    merged: dict[_Group, _Group] = {}
    for group in groups:
        changed = (group.alters | group.drops if group.migrates else group.alters) - group.creates
        for name in sorted(changed):
            maker = makers.get((group.home.system, group.home.dialect, name))
            while maker in merged:
                maker = merged[maker]
            own = group
            while own in merged:
                own = merged[own]
            # A script makes its view again after the migration that drops it.
            is_apart = maker and maker.engine and own.engine and maker.engine != own.engine
            if (
                maker
                and maker is not own
                and not is_apart
                and (maker.migrates or name in group.alters or name not in maker.derived)
            ):
                # A baseline first, then the migrations in their order, then loose amendments.
                maker.parts = sorted(maker.parts + own.parts, key=partial(_position, first=maker.parts))
                maker.full += own.full
                for kind in ("tables", "derived", "alters", "drops", "writes"):
                    getattr(maker, kind).update(getattr(own, kind))
                merged[own] = maker
    return [group for group in groups if group not in merged]


def _position(
    part: tuple[SqlFile, tuple[int, ...] | None, bool], first: list[tuple[SqlFile, tuple[int, ...] | None, bool]]
) -> tuple[int, object]:
    file, positions, once = part
    if once:
        return 1, _order(file)
    creates = any(
        (piece.tables and not piece.alters) or piece.derived
        for piece in file.pieces
        if tuple(piece.statements) == positions
    )
    return 0 if creates or (part is first[0]) else 2, (file.file.path, positions)


def _labels(files: list[SqlFile], groups: list[_Group]) -> dict[str, str]:
    """A file's queries go by its stem, with as many folders in front as it takes to tell it from others."""
    taken = {
        (group.home.system, name[0]) for group in groups for name in group.creates | group.writes if len(name) == 1
    }
    labels: dict[str, str] = {}
    pending, depth = [file for file in files if not file.step or any(piece.queries for piece in file.pieces)], 1
    while pending:
        names = ["/".join(file.file.path.rpartition(".")[0].split("/")[-depth:]) for file in pending]
        counts = Counter(zip((file.system for file in pending), names, strict=True))
        later = []
        for file, name in zip(pending, names, strict=True):
            if counts[file.system, name] > 1 and depth <= file.file.path.count("/"):
                later.append(file)
            else:
                labels[file.file.path] = f"{name}.sql" if (file.system, name.lower()) in taken else name
        pending, depth = later, depth + 1
    return labels


def _add(group: _Group, labels: dict[str, str], plan: Plan) -> None:
    home = group.home
    before = [(file, positions, False) for file, positions in group.around if not file.step]
    after = [(file, positions, True) for file, positions in group.around if file.step]
    parts = [
        (file.file, file.body, positions, labels.get(file.file.path) or file.file.path.rpartition("/")[2], once)
        for file, positions, once in (*before, *group.full, *group.parts, *after)
    ]
    first, full = len(before), len(before) + len(group.full)

    asker = Asker(home.system, home.file.path, home.schemas)
    index = plan.add(Unit.of(asker, _link, asker, home.dialect, parts, first, full))
    names = group.creates | group.alters | (group.drops if group.migrates else set())
    for name in sorted(names | (set() if group.migrates else group.writes)):
        # A view that is made again by a script replaces the one from a migration.
        rank = MIGRATED if group.migrates and not home.in_code else RERUN if name in group.derived else SCRIPTED
        by_default = is_in_default_schema(name, home.schemas)
        unit = index if name in names else -1
        plan.claim(
            unit,
            f"{home.system}:{'.'.join(name)}",
            name,
            rank if name in names else WRITTEN,
            in_default_schema=by_default,
        )


def _link(
    linking: Linking,
    asker: Asker,
    dialect: str,
    parts: list[_Part],
    first: int,
    full: int,
) -> Linked:
    from downwind.sql.replay.run import Replay
    from downwind.sql.replay.session import Script

    scripts, load = [], cache(partial(_statements, linking.memo))
    for file, body, positions, label, once in parts:
        statements = load(body)
        own = statements if positions is None else tuple(statements[index] for index in positions)
        scripts.append(Script(file, own, label, once))
    replay = Replay(linking, asker.system, DIALECTS[dialect], asker.schemas)
    return replay.run(scripts[full:], scripts[first:full], scripts[:first])


# A dump has a unit for each view, and they follow each other. Each would decode the whole file.
@lru_cache(maxsize=4)
def _statements(memo: Memo, body: str) -> tuple[Statement, ...]:
    return memo.load(body, tuple[Statement, ...])
