"""Finds a side's application code, and evaluates what has changed in it."""

from functools import cache, partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.dialects import DIALECTS
from downwind.model.limits import deep_stack
from downwind.model.memo import digest
from downwind.model.place import Place
from downwind.sources.code.front_ends import FrontEnd, Library
from downwind.sources.code.languages import FRONT_ENDS, UNREAD
from downwind.sources.code.literals import statement_lines
from downwind.sources.kinds import Kind
from downwind.sources.side import Side
from downwind.sources.stored import stored

if TYPE_CHECKING:
    from downwind.sources.code.linking.flows import Service


class _Survey(Struct, array_like=True):
    libraries: list[str]
    #: The lines on which a string of SQL begins.
    statements: list[int]


class _Used(Struct, array_like=True):
    """A language in which something touches data."""

    #: For each system: one of its files, and the libraries that they import.
    systems: dict[str, tuple[str, list[str]]]
    paths: list[str]
    statements: dict[str, list[int]]


def _plan_code(side: Side) -> None:
    _note_unread(side)
    plain = replace(side, guesses={})  # nothing that was guessed bears on these steps
    fronts = (front for front in FRONT_ENDS if side.tree.ending(front.endings))
    found = {one: stored(plain, f"survey {one.package}", list[_Used], partial(_survey, one))[0] for one in fronts}
    used = {front: one[0] for front, one in found.items() if one}
    if used or side.config.emitters:
        with deep_stack():
            _plan(side, plain, used)


def _note_unread(side: Side) -> None:
    for path in side.tree.ending(tuple(UNREAD)):
        if not side.layout.why_skipped(path):
            side.plan.unread.setdefault(UNREAD[path[path.rfind(".") :]], []).append(side.place(path))


def _note_unread_libraries(side: Side, imports: dict[str, _Survey], known: dict[str, Library]) -> None:
    users: dict[tuple[str, str], list[str]] = {}
    for path, survey in imports.items():
        for name in (name for name in survey.libraries if known[name].unread):
            users.setdefault((name, side.layout.system(path)), []).append(path)
    for (name, _), paths in users.items():
        others = f", here and in {len(paths) - 1} more of this service's files" if paths[1:] else ""
        side.blind(paths[0], 1, f"what goes through {name} is not read{others}")


def _survey(front: FrontEnd, side: Side) -> list[_Used]:
    """Empty for a language in which nothing touches data."""
    found = filter(front.reads, side.unclaimed(side.tree.ending(front.endings)))
    skipped = {path: side.layout.why_skipped(path) for path in found}
    paths = [path for path, why in skipped.items() if not why]

    def look(path: str, text: str) -> _Survey:
        return _Survey(front.libraries_in(path, text), statement_lines(text))

    surveys = side.read_each(paths, _Survey, look, f"Looking at {front.title}", _ending)
    if not side.config.emitters and not any(survey.libraries or survey.statements for survey in surveys.values()):
        return []
    for why in filter(None, skipped.values()):
        side.plan.skip(why)
    _note_unread_libraries(side, surveys, _libraries(side, front))
    systems: dict[str, tuple[str, list[str]]] = {}
    for path, survey in surveys.items():
        libraries = systems.setdefault(side.layout.system(path), (path, []))[1]
        libraries += [name for name in survey.libraries if name not in libraries]
    statements = {path: one.statements for path, one in surveys.items() if one.statements}
    return [_Used(systems, list(surveys), statements)] if surveys else []


def _libraries(side: Side, front: FrontEnd) -> dict[str, Library]:
    return side.memo.once(digest("libraries", front.package), dict[str, Library], front.libraries)


def _ending(path: str) -> str:
    return path.rpartition(".")[2]


def _plan(side: Side, plain: Side, used: dict[FrontEnd, _Used]) -> None:
    from downwind.sources.code.evaluation.program import Emitter, Settings
    from downwind.sources.code.linking.found import Found, unrun
    from downwind.sources.code.linking.units import plan_units
    from downwind.sources.code.rounds import Rounds, check_emitters

    known = {front: _libraries(side, front) for front in used}
    dialects = _dialects(side, used, known)
    emitters = tuple(Emitter(one.call, one.payload, one.asset, one.asset_from) for one in side.config.emitters)
    files: dict[Place, Found] = {}
    followed = []
    for front, imports in used.items():
        libraries = frozenset(name for _, names in imports.systems.values() for name in names)
        triggers = {name for library in libraries for name in known[front][library].triggers.split()}
        triggers |= {one.call.rpartition(".")[2] for one in emitters}
        own = {system: dialects[system] for system in sorted(imports.systems)}
        settings = Settings(side.place(""), frozenset(triggers), libraries, emitters, own)
        rounds = Rounds.planned(plain, front, imports.paths, settings)
        side.kept(Rounds).append(rounds)
        found = {side.place(path): one for path, one in rounds.found.items()}
        files |= found
        followed += rounds.followed
        statements = {side.place(path): lines for path, lines in imports.statements.items()}
        side.plan.blind_spots += unrun(statements, found)
    check_emitters(side, followed)
    service = cache(partial(_service, dialects, *_neighbours(side, dialects)))

    def service_of(path: str) -> "Service":
        declared = side.layout.declared(path) if side.config.systems else None
        folder = "" if declared else side.layout.service(path)
        return service(side.layout.system(path), folder, declared.default_schema if declared else None)

    plan_units(files, service_of, side.plan, side.memo)


def _neighbours(side: Side, dialects: dict[str, str]) -> tuple[list[tuple[str, str]], tuple[str, ...]]:
    """The schemas that DDL makes, each after its dialect, and the systems that hold DDL and no code."""
    from downwind.link.catalog import MODELLED

    unread = {
        side.layout.system(at.path) for files in side.plan.unread.values() for at in files if at.repo == side.repo
    }
    codeless = side.layout.systems - dialects.keys() - unread
    claims = [claim for claim in side.plan.catalog.claims() if not claim.weak]
    schemas = set()
    for path, schema in {(claim.path, claim.name[-2]) for claim in claims if len(claim.name) > 1}:
        declared = side.layout.declared(path) if side.config.systems else None
        if spoken := (declared and declared.dialect) or side.guesses.get(f"dialect {path.rpartition('/')[0]}"):
            schemas.add((spoken, schema))
    owners = {claim.id.partition(":")[0] for claim in claims if claim.rank != MODELLED}
    return sorted(schemas), tuple(sorted(owners & codeless))


def _service(
    dialects: dict[str, str],
    schemas: list[tuple[str, str]],
    codeless: tuple[str, ...],
    system: str,
    folder: str,
    schema: str | None,
) -> "Service":
    from downwind.sources.code.linking.flows import Service

    dialect = DIALECTS[dialects[system]]
    schema = dialect.default_schema if schema is None else dialect.fold(schema)
    elsewhere = tuple(pair for pair in schemas if pair[0] != dialect.name)
    return Service(system, dialect.name, (schema,) if schema else (), folder, elsewhere, codeless)


def _dialects(side: Side, used: dict[FrontEnd, _Used], known: dict[FrontEnd, dict[str, Library]]) -> dict[str, str]:
    """For each system with code: the config decides; then the service's SQL files; then its drivers and settings."""
    from downwind.sources.code.stated import Stated

    examples: dict[str, str] = {}
    driven: dict[str, list[str]] = {}
    for front, imports in used.items():
        for system, (path, libraries) in imports.systems.items():
            examples.setdefault(system, path)
            spoken = (one.dialect for name, one in known[front].items() if name in libraries and one.dialect)
            driven.setdefault(system, []).extend(spoken)
    in_sql: dict[str, list[str]] = {}
    for key, dialect in side.guesses.items():
        if key.startswith("dialect "):
            in_sql.setdefault(side.layout.system(f"{key[8:]}/x"), []).append(dialect)
    dialects, settings = {}, Stated(side)
    # A service that says nothing is taken to use the one database that the repository has SQL for.
    elsewhere = {one for spoken in in_sql.values() for one in spoken} & {"postgres", "mysql", "tsql", "sqlite"}
    for system, path in sorted(examples.items()):
        if f"code {system}" not in side.guesses:
            stated = in_sql.get(system, [])
            # ClickHouse is most often kept beside another database.
            both = [one for one in driven[system] if one in stated]
            ranked = sorted([*both, *stated, *driven[system]], key=lambda one: one == "clickhouse")
            named = set(ranked[:1]) or settings.dialects(system) or elsewhere
            side.guesses[f"code {system}"] = min(named) if len(named) == 1 else "postgres"
        declared = side.layout.declared(path)
        dialects[system] = (declared and declared.dialect) or side.config.dialect or side.guesses[f"code {system}"]
    return dialects


KIND = Kind(_plan_code, after=("dbt", "scripts", "semantic"))
