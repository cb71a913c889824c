"""Tells migrations from scripts by their paths, and puts them in their tool's order."""

import re
from dataclasses import dataclass

_FLYWAY = re.compile(r"[VB](\d+(?:[._]\d+)*)__.*|V(\d+(?:[._]\d+)*)\.sql", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?:[a-z]*[-_]?(?=\d+\.\d)|v|m|migration[-_]?|changelog[-_]?)?(\d+(?:[._-]\d+)*)(?![a-z]{2}).*", re.IGNORECASE
)
_DOWN = re.compile(r"U\d+(?:[._]\d+)*__.*|(?:.*[._-])?(?:down|undo|rollback|revert)\.sql|.*\.down\..*", re.IGNORECASE)
_IN_OWN_FOLDER = frozenset({"migration.sql", "up.sql"})
_DOWN_FOLDERS = frozenset({"down", "undo", "rollback", "rollbacks", "revert"})
_MIGRATION_FOLDER = re.compile(r"migrat|changelog|flyway|liquibase", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Step:
    """A file's place in the migrations of `folder`."""

    folder: str
    order: tuple[tuple[int, ...], str]


def is_down(path: str) -> bool:
    """Whether a file undoes a migration."""
    folder, _, name = path.rpartition("/")
    if folder.rpartition("/")[2].lower() in _DOWN_FOLDERS:
        return True
    if not _DOWN.fullmatch(name):
        return False
    # `001_drill_down.sql` may be a query, and `V3__add_rollback.sql` goes up.
    separate = re.search(r"(?:^|\.)(?:down|undo|rollback|revert)\.", name, re.IGNORECASE)
    return bool(separate or name[0] == "U" or (_MIGRATION_FOLDER.search(folder) and not _FLYWAY.fullmatch(name)))


def migration_step(path: str, *, liquibase: bool = False) -> Step | None:
    """Where a versioned migration stands. Repeatable migrations and other scripts have no step."""
    folder, _, name = path.rpartition("/")
    if name.lower() in _IN_OWN_FOLDER:
        folder, _, name = folder.rpartition("/")
    if flyway := _FLYWAY.fullmatch(name):
        # Flyway gathers its files from all the folders under a location.
        return Step(_location(folder), (_numbers(flyway[1] or flyway[2]), path))
    if numbered := _NUMBERED.fullmatch(name):
        return Step(_location(folder), (_numbers(numbered[1]) if _location(folder) == folder else _numbers(path), path))
    return Step(_location(folder), (_numbers(path), path)) if liquibase else None


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number[:30]) for number in re.findall(r"\d+", text))


def _location(folder: str) -> str:
    """The folder without the ones at its end that only hold a year or a release."""
    return re.sub(r"(?:/(?:v|release[-_]?)?\d+(?:[._-](?:\d+|x))*)+$", "", folder, flags=re.IGNORECASE)
