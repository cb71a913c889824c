"""SQL inside strings: its statements, the values of its parameters, and the rows that it returns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from downwind.model import query as q
from downwind.model.facts import AddColumn, AlterColumn, Create, Drop, DropColumn, Rename, Run, Statement, Unread
from downwind.model.memo import digest
from downwind.model.place import Place
from downwind.sources.code.effects import POSITION, Datum, Origin, Sql, Store
from downwind.sources.code.evaluation import outbox
from downwind.sources.code.evaluation.sends import Writing, write
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, is_live
from downwind.sources.code.evaluation.values import (
    NOTHING,
    WHOLE,
    Outside,
    Piece,
    Text,
    Unknown,
    Value,
    either,
    flat,
    options,
)
from downwind.sources.code.libraries.placeholders import is_value, read_statements
from downwind.sources.code.literals import VERB
from downwind.sql.replay.migrations import UPGRADES

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

_START = re.compile(
    r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select\s|with\s.*\bas\b|insert\s+(?:into|or|ignore|overwrite)\s|update\s.*\bset\s"
    r"|delete\s+from\s|merge\s+into\s|replace\s+into\s|(?:create|alter|drop)\s+\w+\s"
    r"|copy\s*\(\s*select\s|copy\s+[\w.\"]++\s*(?:\([^()]*\)\s*)?(?:from|to)\s+std|begin\s*;|do\s+\$)",
    re.IGNORECASE | re.DOTALL,
)
_DEFINES = re.compile(r"\b(?:create|alter|drop)\s+(?:\w+\s+){0,3}?(?:table|view|schema)\b", re.IGNORECASE)
#: Of a migration's other statements, these say what fills a column.
_FILLS = re.compile(
    r"\s*(?:(?:create(?: or replace)?|drop)\s+(?:trigger|function)|update\s+\S+\s+set)\s[^\0]*", re.IGNORECASE
)
_NAMES_TABLE = re.compile("table|dataset|^(?:sql|query)$", re.IGNORECASE)
#: Follows the key of a query that takes columns without naming them.
STAR = "*"
_STAR = re.compile(r"(?:select|distinct|returning|[.,])\s*\*")
_LONE_HOLE = re.compile(r"\w[\s)]*\n\s*\0\s*(?:\n|$)")
_DATABASE = re.compile(r"[/_.](mysql|sqlite)3?[/_.]")
_DIRECTION = re.compile(
    r"(?:(?<![.\w])|exports\.)(?:up|upgrade|migrate|forwards?|apply|(?P<back>down|downgrade|rollback|backwards?|revert|undo)"
    r"|(?P<wipes>reset|tear_?down|destroy|wipe|uninstall|drop_?(?:all|tables|schema|database|everything)))"
    r"""(?:(?-i:[A-Z_\d])\w{0,60})?["']?\s*[:=(]""",
    re.IGNORECASE,
)


def looks_like_sql(value: Value | None) -> bool:
    return any(isinstance(one, Text) and _START.match(one.spelt(" x ")[:4000]) for one in options(value))


def dialect_at(ev: Evaluator, path: str) -> str:
    """A service that supports several databases keeps the SQL of each in a file of its name."""
    if (named := _DATABASE.search(path)) and named[1] in ev.program.settings.libraries:
        return named[1]
    return ev.program.settings.dialects.get(ev.program.ask("system", path), "postgres")


def run(ev: Evaluator, sql: Value, params: Value | None, at: Place, dialect: str = "") -> Value:
    """Record the statements in a string. Returns one row of their result."""
    rows = []
    for one in options(sql):
        if isinstance(one, Outside) and one.args:  # no caller could tell what a library builds
            ev.blind(at, "the SQL that this runs is only known at run time")
        elif not isinstance(one, Text) or not any(isinstance(part, Piece) and part.text.strip() for part in one.parts):
            # SQL that is still being computed this many calls down is looked up or generated, and no caller has it.
            open_to_callers = [one] if one.given == WHOLE or len(ev.callers) < 3 else []
            ev.unsettled(ev.outermost or at, "the SQL that this runs is only known at run time", *open_to_callers)
        elif looks_like_sql(one) and (not ev.migrating or _lasts(one)):
            # Each client that a value may be runs the same statement.
            key = (one, dialect, params if params and is_live(ev, [params]) else None)
            if key not in ev.statements or ev.migrating or outbox.is_outbox(one.spelt()):
                ev.statements[key] = _record(ev, one, params or NOTHING, at, dialect or dialect_at(ev, at.path))
            rows.append(ev.statements[key])
    return either(rows)


def _lasts(sql: Text) -> bool:
    return bool(_DEFINES.search(sql.spelt()) or _FILLS.fullmatch(sql.spelt("\0")))


def _record(ev: Evaluator, sql: Text, params: Value, at: Place, dialect: str) -> Value:
    home = _home([part for part in sql.parts if isinstance(part, Piece) and part.text.strip()])
    found: dict[str, Value] = {}
    holes = [part for part in sql.parts if isinstance(part, Value)]
    first, last = ev.span
    is_own = home.path == first.path and first.line <= home.line <= last.line
    # A clause is asked of the direct callers alone, or every screen that has a filter would be followed down to here.
    passed = [one for one in _passed(sql) if is_own or _NAMES_TABLE.search(one.label)]
    # A hole may stand for a whole clause, which is better left out than guessed. One on a line of its own does.
    blank = bool(holes) and _LONE_HOLE.search(sql.spelt("\0")) is not None
    statements = read_statements(ev, sql, params, home, dialect, found, blank=blank)
    if holes and _unread(statements):
        retry = read_statements(ev, sql, params, home, dialect, found, blank=not blank)
        statements, blank = (statements, False) if _unread(retry) else (retry, not blank)
    if dialect == "postgres" and _unread(statements):  # which is also what is assumed where nothing tells
        retry = read_statements(ev, sql, params, home, "mysql", found, blank=blank)
        statements, dialect = (statements, dialect) if _unread(retry) else (retry, "mysql")
    if blank:
        reason = "a part of this SQL is only known at run time, and is not read"
        if passed:
            ev.unsettled(home, reason, *passed)
        else:
            ev.blind(home, reason)
    lowered = sql.spelt().lower()
    ev.steps += len(lowered) // 4
    found |= {name: view for name, view in ev.views.items() if name in lowered}
    writing = Writing(ev)
    data: dict[str, Datum] = {name: writing.datum(value, at) for name, value in found.items()}
    kept = tuple((name, one) for name, one in data.items() if one.origins or one.keys or name in ev.views)
    writes = not lowered.lstrip().startswith("select")
    is_handed = (writing.wraps or params.given) and not all(one.type.known for one in found.values() if one.given)
    ev.effects.wraps |= bool(passed or (writes and is_handed))
    statements = _unless_undoing(ev, statements, home)
    key = digest(home, statements, kept)
    ev.effects.sql.append(Sql(key, home, statements, kept, dialect, bool(passed), _starts(sql)))
    origin = Origin(Store("query", (key, STAR) if _STAR.search(lowered) else (key,)), (), at, named=False)
    names = _result_names(statements)
    return NamedRow(origin, {name: home.on(line) for name, line in names}) if names else Unknown((origin,))


def note(ev: Evaluator, sql: Value | None) -> None:
    """A string is understood, though not as a statement of its own."""
    for starts in filter(None, (_starts(one) for one in options(sql) if isinstance(one, Text))):
        ev.effects.sql.append(Sql(digest(starts), starts[0], (), starts=starts))


def load(ev: Evaluator, tables: list[tuple[str, ...]], columns: Value | None, at: Place) -> None:
    """A driver's own way to COPY rows into these columns."""
    names = (one for one in flat([columns]) if isinstance(one, Text) and one.text)
    row = State({one.spelt(): Slot(NOTHING, one.place(at)) for one in names})
    for name in tables:
        write(ev, Store("table", name), row, at)
    if not tables:
        ev.blind(at, "the table that this writes is only known at run time")


def define(ev: Evaluator, statements: tuple[Statement, ...], at: Place, *, deliberate: bool = False) -> None:
    """DDL that a library's calls stand for. Calls that are only made to migrate are `deliberate`."""
    if not statements:
        ev.blind(at, "what this operation changes is only known at run time")
    statements = _unless_undoing(ev, statements, at)
    ev.effects.sql.append(
        Sql(digest(at, statements), at, statements, (), dialect_at(ev, at.path), deliberate=deliberate)
    )


def _unless_undoing(ev: Evaluator, statements: tuple[Statement, ...], at: Place) -> tuple[Statement, ...]:
    """Home-made migrations keep the way back beside the way forward, and only the word before each tells which."""
    changes = (Rename, AddColumn, DropColumn, AlterColumn, Drop, *([Create] if UPGRADES.search(at.path) else []))
    if ev.migrating or not any(isinstance(one, changes) for one in statements) or not ev.program.ask("text", at.path):
        return statements
    above = ev.program.world.text(at.path).split("\n")[max(at.line - 300, 0) : at.line]
    mark = next((found for line in reversed(above) if (found := _DIRECTION.search(line[:300]))), None)
    idle = changes if mark and mark["back"] else (Drop,) if mark and mark["wipes"] else ()
    return tuple(one for one in statements if not isinstance(one, idle))


def _starts(sql: Text) -> tuple[Place, ...]:
    pieces = (part for part in sql.parts if isinstance(part, Piece))
    lines = ((piece, row, line) for piece in pieces for row, line in enumerate(piece.text.split("\n")))
    return tuple(
        {piece.at.on(piece.at.line + row * (not piece.flat)): 0 for piece, row, line in lines if VERB.search(line)}
    )


def _passed(sql: Text) -> Iterator[Value]:
    """The holes that a caller may fill with a name or a clause, as it passes them."""
    before = ""
    for part in sql.parts:
        if isinstance(part, Piece):
            before += part.text
        elif part.type.kind in ("unknown", "text") and (part.given == WHOLE or _NAMES_TABLE.search(part.label)):
            is_plain = before.strip() and is_value(before) and not before.rstrip().endswith("(")
            yield from [part] if part.given and not is_plain else []


def _home(pieces: list[Piece]) -> Place:
    """Where the statement is written. A helper in another file may put a count or a page around it."""
    for piece, after in pairwise(pieces):
        if not (piece.at.path != after.at.path and _START.match(after.text + " ")):
            return piece.at
    return pieces[-1].at


class NamedRow(Unknown):
    """A row of a query that lists its columns, so that they are its keys wherever it goes."""

    def __init__(self, origin: Origin, columns: dict[str, Place]) -> None:
        super().__init__((origin,))
        self.columns = columns

    def plain(self, ev: Evaluator, at: Place) -> Value:
        store = self.origins[0].store
        slots = {
            name: Slot(Unknown((Origin(store, (f"{POSITION}{position}",), place),)), place)
            for position, (name, place) in enumerate(self.columns.items())
        }
        return Shape(ev, at, State(slots))


def _result_names(statements: tuple[Statement, ...]) -> list[tuple[str, int]]:
    query = statements[-1].query if statements and isinstance(statements[-1], Run) else None
    while isinstance(query, q.With | q.Combine):
        query = query.body if isinstance(query, q.With) else query.branches[0]
    items = query.items if isinstance(query, q.Select) else ()
    names = [(item.alias or q.natural_name(item.value), item.line) for item in items]
    is_whole = len({name for name, _ in names if name and q.HOLE not in name}) == len(names)
    return names if is_whole else []


def _unread(statements: tuple[Statement, ...]) -> bool:
    return any(isinstance(one, Unread) for one in statements)
