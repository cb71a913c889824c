"""Tells migrations from scripts by their paths, and puts them in their tool's order."""

import posixpath
import re
from collections.abc import Container
from itertools import chain

from msgspec import Struct

_FLYWAY = re.compile(r"[VB](\d+(?:[._]\d+)*)__.*|V(\d+(?:[._]\d+)*)\.sql", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?:[a-z]*[-_]?(?=\d+\.\d)|v|m|(?:[a-z]+[-_])?(?:migration|migrate|changelog|version|upgrade|patch)[-_]?v?)?"
    r"(\d+(?:[._-]\d+)*)(?![a-z]{2}).*",
    re.IGNORECASE,
)
_DOWN = re.compile(r"U\d+(?:[._]\d+)*__.*|(?i:(?:.*\.)?(?:down|undo|rollback|revert)\..*)")
_DOWN_ENDING = re.compile(r"[_-]+(?:down|undo|rollback|revert)\.sql$", re.IGNORECASE)
UPGRADES = re.compile("migrat|upgrade", re.IGNORECASE)
_IN_UPGRADES = re.compile(r"((?:.*/)?(?:migrations?|upgrades?))/(.+)", re.IGNORECASE)
#: A script of a PostgreSQL extension: `name--1.0.sql` installs a version, and `name--1.0--1.1.sql` upgrades to one.
_EXTENSION = re.compile(r"(\w+)--(?:(\w[\w.]*)--)?(\d[\w.]*)\.sql")
_VERSION = re.compile(r"(?<![a-z\d])v?\d", re.IGNORECASE)
_ENGINES = frozenset(
    "mysql mariadb postgres postgresql pgsql sqlite sqlite3 mssql sqlserver oracle h2 cockroach".split()
)
_IN_OWN_FOLDER = frozenset({"migration.sql", "up.sql"})
_DOWN_FOLDERS = frozenset({"down", "undo", "rollback", "rollbacks", "revert"})


class Step(Struct, frozen=True):
    """A file's place in the migrations of `folder`."""

    folder: str
    order: tuple[tuple[int, ...], str]


def is_down(path: str, others: Container[str]) -> bool:
    """Whether a file undoes a migration. `003_drill_down.sql` does only if the one that it undoes is among `others`."""
    folder, _, name = path.rpartition("/")
    if folder.rpartition("/")[2].lower() in _DOWN_FOLDERS or _DOWN.fullmatch(name):
        return True
    if (script := _EXTENSION.fullmatch(name)) and script[2]:
        return _numbers(script[2]) > _numbers(script[3])
    stem = _DOWN_ENDING.sub("", path)
    return stem != path and any(stem + ending in others for ending in (".sql", "_up.sql", "-up.sql"))


def is_superseded(path: str, others: Container[str]) -> bool:
    """Rails's Scenic and F(x) keep each version of a view or function, as `db/views/totals_v01.sql`."""
    match = re.fullmatch(r"((?:.*/)?db/(?:views|functions|triggers)/\w+_v)(\d{1,4})\.sql", path)
    return match is not None and f"{match[1]}{int(match[2]) + 1:02}.sql" in others


def migration_step(path: str, *, liquibase: bool = False) -> Step | None:
    """Where a versioned migration stands. Repeatable migrations and other scripts have no step."""
    folder, _, name = path.rpartition("/")
    if name.lower() in _IN_OWN_FOLDER:
        folder, _, name = folder.rpartition("/")
    if script := _EXTENSION.fullmatch(name):
        return Step(f"{script[1]} (extension)", (_numbers(script[3]), "" if script[2] else path))
    if flyway := _FLYWAY.fullmatch(name):
        # Flyway gathers its files from all the folders under a location, which is on the class path.
        folder = re.sub(r"(\bsrc/\w+/)(?:java|kotlin)/", r"\1resources/", folder)
        return Step(_location(folder), (_numbers(flyway[1] or flyway[2]), path))
    if numbered := _NUMBERED.fullmatch(name):
        return Step(_location(folder), (_numbers(numbered[1]) if _location(folder) == folder else _numbers(path), path))
    # In a folder of upgrades, a version may stand anywhere: `upgrade/1.3/mysql/tables.sql`, `upgrades/to_12.sql`.
    if (inside := _IN_UPGRADES.fullmatch(path)) and not name.startswith("R__") and _VERSION.search(inside[2]):
        rest = [part for part in inside[2].split("/")[:-1] if not _VERSION.search(part)]
        return Step("/".join((inside[1], *rest)), (_numbers(inside[2]), path))
    return Step(_location(folder), (_numbers(path), path)) if liquibase else None


def is_flyway(path: str) -> bool:
    return _FLYWAY.fullmatch(path.rpartition("/")[2]) is not None


def engine_in_name(path: str) -> str:
    """The engine that a file says it is for, as `2_add.mysql.sql` does beside `2_add.postgres.sql`."""
    words = re.split(r"[._-]", path.rpartition("/")[2].lower())
    return next((word for word in reversed(words) if word in _ENGINES), "")


def step_in_code(path: str) -> Step | None:
    """Where a home-made migration stands: a numbered file of code in a folder that is named for them."""
    folder, _, name = path.rpartition("/")
    return migration_step(path) if UPGRADES.search(folder) and _NUMBERED.fullmatch(name) else None


def sqitch_steps(plan: str, lines: list[str], paths: Container[str]) -> dict[str, Step]:
    """The deploy scripts of a `sqitch.plan`. A change that was reworked has its earlier script under a later tag."""
    folder = posixpath.join(posixpath.dirname(plan), "deploy")
    names = [words[0].removeprefix("+") for line in lines if (words := line.split()) and words[0][0] not in "%#-"]
    steps: dict[str, Step] = {}
    tags: list[str] = []
    for index, name in reversed(list(enumerate(names))):
        if name.startswith("@"):
            tags.append(name)
            continue
        scripts = (f"{folder}/{name}{tag}.sql" for tag in chain([""], reversed(tags)))
        if path := next((path for path in scripts if path in paths and path not in steps), None):
            steps[path] = Step(folder, ((index,), path))
    return steps


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number[:30]) for number in re.findall(r"\d+", text))


def _location(folder: str) -> str:
    """The folder without the ones at its end that only hold a year or a release."""
    return re.sub(r"(?:/(?:v|release[-_]?)?\d+(?:[._-](?:\d+|x))*)+$", "", folder, flags=re.IGNORECASE)
