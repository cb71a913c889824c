"""Finds a side's application code, and evaluates what has changed in it."""

import sys
from functools import cache, partial

from msgspec import Struct

from downwind.model.dialects import DIALECTS
from downwind.readers.code.python.libraries import DRIVERS, TRIGGERS, libraries_in
from downwind.workspace.side import Side

# The evaluator recurses as deeply as the code that it reads.
_STACK = 20_000


class _Glance(Struct, array_like=True):
    libraries: list[str]


def plan_code(side: Side) -> None:
    paths = [path for path in side.tree.paths if path.endswith((".py", ".ipynb")) and ".ipynb_checkpoints" not in path]
    skipped = {path: side.layout.why_skipped(path) for path in paths}
    paths = [path for path in paths if not skipped[path]]
    glances = side.read_each(paths, _Glance, lambda path, text: _Glance(libraries_in(path, text)), "Looking at Python")
    if not side.config.emitters and not any(glance.libraries for glance in glances.values()):
        return
    for why in filter(None, skipped.values()):
        side.plan.skip(why)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _STACK))
    try:
        _plan(side, {path: glance.libraries for path, glance in glances.items()})
    finally:
        sys.setrecursionlimit(limit)


def _plan(side: Side, imports: dict[str, list[str]]) -> None:
    from downwind.graph.code.flows import Service
    from downwind.graph.code.units import plan_units
    from downwind.readers.code.form import Outline
    from downwind.readers.code.program import Emitter, Settings
    from downwind.readers.code.python.django_state import replay_django
    from downwind.readers.code.python.parse import read_python
    from downwind.workspace.code_rounds import Rounds

    outlines = side.read_each(list(imports), Outline, read_python, "Reading Python", lambda path: path[-3:])
    by_system: dict[str, set[str]] = {}
    examples: dict[str, str] = {}
    for path, outline in outlines.items():
        by_system.setdefault(side.layout.system(path), set()).update(imports[path])
        examples.setdefault(side.layout.system(path), path)
        for line, reason in outline.lost:
            side.blind(path, line, reason)
    dialects = {system: _dialect(side, examples[system], used) for system, used in sorted(by_system.items())}
    libraries = frozenset(name for used in by_system.values() for name in used)
    emitters = tuple(Emitter(one.call, one.payload, one.asset, one.asset_from) for one in side.config.emitters)
    triggers = {name for library in libraries for name in TRIGGERS[library].split()}
    triggers |= {one.call.rpartition(".")[2] for one in emitters}
    rounds = Rounds(side, outlines, Settings(side.place(""), frozenset(triggers), libraries, emitters, dialects))

    @cache
    def service(system: str, folder: str, schema: str | None) -> Service:
        dialect = DIALECTS[dialects[system]]
        schema = dialect.default_schema if schema is None else dialect.fold(schema)
        return Service(system, dialect.name, (schema,) if schema else (), folder)

    def service_of(path: str) -> Service:
        declared = side.layout.declared(path) if side.config.systems else None
        folder = "" if declared else side.layout.service(path)
        return service(side.layout.system(path), folder, declared.default_schema if declared else None)

    tools = {"django": replay_django, "alembic": partial(map, lambda one: (one.at, one.operations[0].statements))}
    plan_units(rounds.run(), service_of, side.plan, side.memo, tools)  # type: ignore[arg-type]


def _dialect(side: Side, path: str, libraries: set[str]) -> str:
    """The config decides; then the service's SQL files; then its drivers."""
    declared, system = side.layout.declared(path), side.layout.system(path)
    if f"code {system}" not in side.guesses:
        folders = {key[8:]: value for key, value in side.guesses.items() if key.startswith("dialect ")}
        stated = [dialect for folder, dialect in folders.items() if side.layout.system(f"{folder}/x") == system]
        driven = [dialect for library, dialect in DRIVERS.items() if library in libraries]
        side.guesses[f"code {system}"] = next(
            (one for one in driven if one in stated), [*stated, *driven, "postgres"][0]
        )
    return (declared and declared.dialect) or side.config.dialect or side.guesses[f"code {system}"]
