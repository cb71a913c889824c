"""Sums up what the functions of one file do."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from downwind.model import facts
from downwind.model import query as q
from downwind.model.memo import Memo, encode
from downwind.model.place import BlindSpot, Place
from downwind.sources.code.effects import (
    EMITTED,
    Effects,
    Expected,
    Needed,
    Parts,
    Put,
    Read,
    Sql,
)
from downwind.sources.code.languages import is_compiled
from downwind.sql.reading.outline import Piece, outline
from downwind.sql.replay.migrations import UPGRADES, step_in_code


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
    #: The systems whose models it uses.
    homes: list[str] = []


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
    stores = (*(read.origin.store for read in work.reads), *(put.store for put in work.puts))
    found.homes = sorted({one.home for one in stores if one.kind == "table"} - {"", EMITTED})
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
