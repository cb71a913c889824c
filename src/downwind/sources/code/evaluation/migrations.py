"""Migrations that are code: how each tool's are replayed, and how one that only runs statements is recorded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.model.facts import Statement
from downwind.model.place import Place
from downwind.sources.code.effects import Effects, Migration, Operation

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

Replayed = Iterator[tuple[Place, tuple[Statement, ...]]]
Replayer = Callable[[list[Migration]], Replayed]
_REPLAYERS: dict[str, Replayer] = {}
#: A tool that orders migrations by the numbers that their names begin with, whichever folders they are in.
DATED = "dated"


def record(
    ev: Evaluator, tool: str, name: str, upgrade: Callable[[], object], after: Sequence[str] = (), *, full: bool = False
) -> None:
    """Runs `upgrade` on paper, and keeps the statements that it makes as one migration."""
    ev.migrating, at = True, ev.here.on(1)
    attempt(ev, upgrade)
    migration = Migration(tool, at, name, tuple(after), tuple(steps_so_far(ev)), full=full)
    ev.effects = Effects(migrations=[migration], blind_spots=ev.effects.blind_spots)


def attempt(ev: Evaluator, upgrade: Callable[[], object]) -> None:
    from downwind.sources.code.evaluation.machine import Exhausted

    try:
        upgrade()
    except Exhausted:
        ev.blind(ev.here, "there is too much code in this migration to follow it to its end", "limit")
    ev.effects.blind_spots += ev.effects.open_spots  # it has no callers that could settle them


def steps_so_far(ev: Evaluator) -> list[Operation]:
    """Takes the statements that have been made, file by file, because a migration's helpers may lie in others."""
    made, ev.effects.sql = ev.effects.sql, []
    return [
        Operation("SQL", 1, statements=tuple(one for sql in run for one in sql.statements), path=path)
        for path, run in groupby(made, key=lambda sql: sql.at.path)
    ]


def unresolved(ev: Evaluator, name: str, at: Place, tables: Sequence[str]) -> None:
    """`tables` are those that the call seems to be about."""
    what = " or ".join(f"`{table}`" for table in tables) or "the tables"
    ev.blind(
        at,
        f"what {f'`{name}`' if name else 'this call'} does to {what} in this migration is not known",
        "unfollowed",
        tables,
    )


def replays(tool: str) -> Callable[[Replayer], Replayer]:
    """For a tool whose operations only mean something after the earlier ones. Other tools record statements."""
    return lambda replayer: _REPLAYERS.setdefault(tool, replayer)


def _date(migration: Migration) -> tuple[list[int], str]:
    name = migration.name.rpartition("/")[2]
    return [int(number[:30]) for number in re.findall(r"\d+", re.split(r"[^\d_]", name)[0])], name


def replayed(migrations: list[Migration]) -> Replayed:
    """The statements of one tool's migrations, which are in order. Its language must be loaded."""
    if replayer := _REPLAYERS.get(migrations[0].tool):
        return replayer(migrations)
    if migrations[0].tool == DATED:
        migrations = sorted(migrations, key=_date)
    return ((replace(one.at, path=step.path), step.statements) for one in migrations for step in one.operations)
