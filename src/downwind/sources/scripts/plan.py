"""Finds a side's plain SQL, settles its dialects and reads it."""

import re
from types import NoneType

from msgspec import Struct

from downwind.link.plan import Dump
from downwind.model.dialects import DIALECTS, dialect_named
from downwind.model.memo import encode
from downwind.sources.kinds import Kind
from downwind.sources.scripts import changelogs
from downwind.sources.side import Side
from downwind.sources.stored import stored
from downwind.sql.reading.detect import dialect_votes, vote
from downwind.sql.reading.outline import Piece, outline
from downwind.sql.replay.migrations import Step, is_down, is_superseded, migration_step, sqitch_steps
from downwind.sql.replay.units import SqlFile, plan_scripts

_ENDINGS = (".sql", ".ddl", ".psql", ".pgsql", ".hql", ".bqsql", ".sql.j2", ".sql.jinja", ".sql.jinja2")
# Files in which other tools are told the dialect.
_STATED = {
    "migration_lock.toml": re.compile(r'^provider\s*=\s*"([\w-]+)"', re.MULTILINE),
    ".sqlfluff": re.compile(r"^dialect\s*=\s*([\w-]+)", re.MULTILINE),
    "sqlc.yaml": re.compile(r"engine:\s*[\"']?(\w+)"),
    "sqlc.yml": re.compile(r"engine:\s*[\"']?(\w+)"),
}
#: Where Rails and Laravel put theirs, beside their migrations.
_DUMP = re.compile(r"((?:.*/)?db/)structure\.sql|((?:.*/)?database/)schema/[\w-]+\.sql")
_PROOF = 3


class _Survey(Struct, array_like=True):
    #: How much speaks for each dialect.
    votes: dict[str, int]
    liquibase: bool


class _Script(Struct, array_like=True):
    pieces: list[Piece]
    body: bytes


def _plan_files(side: Side) -> None:
    paths = []
    plans = side.tree.ending("sqitch.plan")
    aside = tuple(plan.removesuffix("sqitch.plan") + folder for plan in plans for folder in ("revert/", "verify/"))
    for path in side.tree.ending((*_ENDINGS, ".sqlx"), any_case=True):
        if path.endswith(".sqlx") and not side.layout.why_skipped(path):
            side.plan.unread.setdefault("Dataform", []).append(side.place(path))
        elif path.lower().endswith(_ENDINGS) and path not in side.claimed and not path.startswith(aside):
            why = side.layout.why_skipped(path) or ("down migrations" if is_down(path, side.tree) else None)
            why = why or ("earlier versions" if is_superseded(path, side.tree) else None)
            if why:
                side.plan.skip(why)
            else:
                paths.append(path)
    surveys = side.read_each(paths, _Survey, _survey, "Looking at SQL")
    steps = {path: migration_step(path, liquibase=survey.liquibase) for path, survey in surveys.items()}
    for plan in plans:
        steps |= sqitch_steps(plan, side.tree.lines(plan), surveys)
    logs = changelogs.find_changelogs(side)
    dialects = _dialects(side, surveys | dict.fromkeys(logs, _Survey({}, False)), steps | dict.fromkeys(logs))
    parts = changelogs.in_order(side, logs, list(surveys), dialects) if logs else []
    steps |= {part.path: part.step for part in parts if not part.body}
    scripts = side.read_each(
        list(surveys), _Script, lambda path, text: _read(text, dialects[path]), "Reading SQL", dialects.get
    )
    files = []
    read = [(path, script.body.decode(), script.pieces, steps[path]) for path, script in scripts.items()]
    for path, body, pieces, step in (*read, *((one.path, one.body, one.pieces, one.step) for one in parts if one.body)):
        declared = side.layout.declared(path)
        schema = declared.default_schema if declared and declared.default_schema is not None else None
        schema = DIALECTS[dialects[path]].default_schema if schema is None else DIALECTS[dialects[path]].fold(schema)
        system = side.layout.system(path)
        file = SqlFile(side.place(path), system, dialects[path], (schema,) if schema else (), body, pieces, step)
        if _ends_migrations(side, path):
            names = tuple(name for piece in pieces for name in piece.creates)
            side.plan.dumps.setdefault(system, []).append(Dump(file.file, file.dialect, body, names))
        else:
            files.append(file)
    plan_scripts(files, side.plan)


def _ends_migrations(side: Side, path: str) -> bool:
    if not (match := _DUMP.fullmatch(path)):
        return False
    folder, ending = (f"{match[1]}migrate/", ".rb") if match[1] else (f"{match[2]}migrations/", ".php")
    return any(one.startswith(folder) and not side.layout.why_skipped(one) for one in side.tree.ending(ending))


def _survey(_path: str, text: str) -> _Survey:
    return _Survey(dialect_votes(text), bool(re.match(r"\s*--\s*liquibase formatted sql", text, re.IGNORECASE)))


def _read(text: str, dialect: str) -> _Script:
    from downwind.sql.reading.script import read_script

    if "{%" in text or "{#" in text:
        from downwind.sql.templates.scripts import read_template

        statements = read_template(text, dialect)
    else:
        statements = read_script(text, dialect)
    return _Script(outline(statements), encode(statements))


def _dialects(side: Side, surveys: dict[str, _Survey], steps: dict[str, Step | None]) -> dict[str, str]:
    """The config decides; then folder names and other tools' files; then the SQL of a folder, a service, or all."""
    stated = _stated(side)
    folders = {path: step.folder if (step := steps[path]) else path.rpartition("/")[0] for path in surveys}
    groups: dict[str, list[dict[str, int]]] = {}
    for path, survey in surveys.items():
        for group in (f"folder {folders[path]}", f"service {side.layout.service(path)}", "repository"):
            groups.setdefault(group, []).append(survey.votes)

    def guess(path: str) -> str:
        folder, service = folders[path], side.layout.service(path)
        named = next((name for part in reversed(re.split(r"[/_.-]", folder)) if (name := _folder_dialect(part))), None)
        above = next((stated[one] for one in sorted(stated, key=len, reverse=True) if path.startswith(one)), None)
        own = vote(groups[f"folder {folder}"], _PROOF)
        wider = side.guesses.get(f"dbt {service}") or vote(groups[f"service {service}"])
        # A stray vote in one folder must not part it from the rest of its service.
        if (
            own
            and wider
            and sum(one.get(own, 0) for one in groups[f"folder {folder}"])
            <= 2 * sum(one.get(wider, 0) for one in groups[f"folder {folder}"])
        ):
            own = wider
        return named or above or own or wider or vote(groups["repository"]) or side.guesses.get("dbt") or "postgres"

    dialects = {}
    for path in surveys:
        declared = side.layout.declared(path)
        key = f"dialect {folders[path]}"
        if key not in side.guesses:
            side.guesses[key] = guess(path)
        dialects[path] = (declared and declared.dialect) or side.config.dialect or side.guesses[key]
    return dialects


def _folder_dialect(word: str) -> str | None:
    # These are as often a subject of the data as the engine that holds it.
    return None if word.lower() in ("fabric", "glue", "hive", "synapse", "materialize", "pg") else dialect_named(word)


def _stated(side: Side) -> dict[str, str]:
    """The dialects that other tools' files state, by the folder that they hold for."""
    found = {}
    for path in side.tree.ending(tuple(_STATED)):
        name = path[path.rfind("/") + 1 :]
        match = name in _STATED and _STATED[name].search("\n".join(side.tree.lines(path)))
        if match and (dialect := dialect_named(match[1])):
            found[path.removesuffix(name)] = dialect
    return found


def _plan(side: Side) -> None:
    stored(side, "scripts", NoneType, _plan_files)


KIND = Kind(_plan, after=("dbt",))
