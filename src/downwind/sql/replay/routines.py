"""Functions, procedures and triggers in a replayed script."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from downwind.link.catalog import plain, qualify
from downwind.link.results import Binding, Filled, Relies, Signature
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Ref
from downwind.sql.reading.outline import flatten
from downwind.sql.replay.session import Script, Session, Stored
from downwind.sql.replay.tables import Entry
from downwind.sql.resolve.resolver import Resolver
from downwind.sql.resolve.scope import Bound, Scope
from downwind.sql.resolve.values import asset_rows

Replayer = Callable[[Iterable[facts.Statement]], None]

_TRIGGER_VARIABLES = ("new", "old", "tg_op", "tg_name", "tg_table_name", "tg_table_schema", "tg_argv", "sqlerrm")
_DEEPEST_CALL = 8


def define(session: Session, routine: facts.Routine) -> None:
    key = routine.table.parts[-1], routine.on.parts[-1] if routine.on else ""
    others = [
        one
        for one in session.routines.get(key, ())
        if not one.takes(routine.signature) or not one.is_in(routine.table.parts)
    ]
    session.routines[key] = [*others, Stored(routine, session.script, session.schemas)]
    note_filled(session, routine)


def existing(session: Session) -> list[Stored]:
    return [stored for overloads in session.routines.values() for stored in overloads]


def _called(session: Session, trigger: facts.Routine) -> list[Stored]:
    calls = trigger.calls
    return [one for one in session.routines.get((calls.parts[-1], ""), ()) if one.is_in(calls.parts)] if calls else []


def note_filled(session: Session, trigger: facts.Routine) -> None:
    """An INSERT may leave out a column that a trigger sets."""
    filled = {name for one in (trigger, *(one.routine for one in _called(session, trigger))) for name in one.fills}
    if filled and trigger.on and (entry := session.local(trigger.on.parts)):
        fields = (replace(one, has_default=True) if one.name in filled else one for one in entry.asset.fields)
        entry.asset = replace(entry.asset, fields=tuple(fields))


def invoke(session: Session, query: q.Query, replay: Replayer) -> None:
    """A migration may keep its DDL in a routine, and call that. Its queries are read with the routine."""
    for stored, statement in _definitions(session, query, set(), 0):
        with session.inside(replace(session.script, file=stored.script.file), stored.schemas):
            outer, session.variables = session.variables, stored.routine.variables
            replay([statement])
            session.variables = outer


def _definitions(
    session: Session, query: q.Query, seen: set[str], depth: int
) -> Iterator[tuple[Stored, facts.Statement]]:
    if not isinstance(query, q.Select) or query.sources or depth > _DEEPEST_CALL:
        return
    for call in (item.value for item in query.items if isinstance(item.value, q.Call) and item.value.op not in seen):
        seen.add(call.op)
        for stored in session.routines.get((call.op, ""), [])[-1:]:
            for statement in flatten(stored.routine.body, routines=False):
                if isinstance(statement, facts.Run):
                    yield from _definitions(session, statement.query, seen, depth + 1)
                elif _lasts(statement, stored.routine):
                    yield stored, statement


def _lasts(statement: facts.Statement, routine: facts.Routine) -> bool:
    """Whether it defines or changes something other than a table that the routine makes for its own use."""
    table = getattr(statement, "table", None)
    own = (one.table.parts for one in routine.body if isinstance(one, facts.Create) and one.temporary)
    return table is not None and not isinstance(statement, facts.Routine) and table.parts not in own


def read(session: Session, stored: Stored, replay: Replayer) -> None:
    """Judges a routine by the tables as they stand."""
    routine = stored.routine
    with session.inside(Script(stored.script.file, (), stored.script.label), stored.schemas):
        name = plain(qualify(q.function_name(routine.table).parts, session.schemas))
        session.routine = session.id(name)
        session.variables = (*routine.variables, routine.table.parts[-1], *_TRIGGER_VARIABLES)
        usage = session.usage
        if not routine.on:
            own = (*name[:-1], name[-1].removesuffix("()").lower())
            usage.routines.append(Signature(session.routine, own, session.at(routine.table.line), routine.parameters))
        before = len(usage.bindings) + len(usage.edges)
        rows = []
        if routine.on and routine.on.parts not in (("database",), ("all",)):
            table = _read_trigger(session, stored, routine.on)
            rows = [Entry(table, (alias,)) for alias in ("inserted", "deleted") if session.dialect.name == "tsql"]
        for entry in rows:
            session.add(entry)
        session.row = None if routine.on or routine.signature else _fired_by(session, stored)
        replay(routine.body)
        session.row = None
        for record in routine.records:
            source = record.sources[0].what
            if not isinstance(source, q.Table) or session.lookup(source).defined:  # else it is a type, not a table
                usage.extend(session.resolver(session.routine, routine.table.line).reads_only(record))
        for entry in rows:
            session.entries[entry.name[-1]].remove(entry)
        if len(usage.bindings) + len(usage.edges) > before and not routine.returns_rows:
            session.jobs.setdefault(session.routine, Asset(session.routine, "job", session.at(routine.table.line)))
        session.routine = ""
        session.drop_temporary_tables()


def _fired_by(session: Session, function: Stored) -> Asset | None:
    """The table whose triggers run a function, if that is only one."""
    triggers = (one.routine for one in existing(session) if one.routine.on and one.routine.calls)
    tables = {
        one.on.parts: one.on for one in triggers if one.on and any(it is function for it in _called(session, one))
    }
    return session.lookup(*tables.values()) if len(tables) == 1 else None


def _read_trigger(session: Session, trigger: Stored, on: q.Table) -> Asset:
    """Resolves NEW.x and OLD.x, in the trigger and in the function that it runs."""
    table, calls = session.lookup(on), trigger.routine.calls
    session.usage.bindings.append(Binding(on.parts, table.id, session.routine, session.at(on.line)))
    if calls and calls.parts[-1].lower() not in dict(session.renames):
        function = Ref("", ".".join(calls.parts[-2:]).lower())
        session.usage.relies.append(Relies("call", function, (), session.routine, session.at(calls.line)))
    functions = (one.routine.calls.parts[-1] for one in existing(session) if calls and one.routine.calls)
    is_shared = calls is not None and sum(name == calls.parts[-1] for name in functions) > 1
    for stored in (trigger, *_called(session, trigger.routine)[-1:]):
        resolver = Resolver(session.lookup, session.dialect, stored.script.file, session.routine)
        for node in stored.routine.row:
            resolver.name(node, Scope(sources=[Bound((), asset_rows(table, node.line))]))
        if is_shared:  # it may name each table's columns in a branch of its own
            resolver.usage.faults = [replace(fault, kind="shadowed") for fault in resolver.usage.faults]
        session.keep(resolver)
        at = stored.script.file.on(stored.routine.table.line)
        session.usage.filled += [Filled(Ref(table.id, name), at, "trigger") for name in stored.routine.fills]
    return table
