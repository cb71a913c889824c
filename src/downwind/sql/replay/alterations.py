"""ALTER, RENAME and DROP in a replayed script."""

from msgspec.structs import replace

from downwind.link.catalog import plain, qualify
from downwind.link.results import Gone, Parts, Signature
from downwind.model import facts
from downwind.model.assets import Edge, Ref
from downwind.model.query import Table, function_name
from downwind.sql.replay import tables
from downwind.sql.replay.session import Session, Stored
from downwind.sql.replay.tables import Entry
from downwind.sql.replay.views import cascade

Alteration = (
    facts.AddColumn | facts.DropColumn | facts.AlterColumn | facts.Keyed | facts.Rename | facts.Inherit | facts.Drop
)


def alter(session: Session, statement: Alteration) -> None:
    session.changes += 1
    table = statement.table
    if isinstance(statement, facts.Drop):
        _drop(session, statement)
    elif isinstance(statement, facts.Keyed):
        for one in session.all() if table.parts == ("*",) else filter(None, [session.local(table.parts)]):
            one.asset = tables.with_key(one.asset, statement)
    elif isinstance(statement, facts.Inherit):
        heir, parent = session.local(table.parts), session.local(statement.parent.parts)
        if heir and parent:
            parent.heirs = [one for one in parent.heirs if one is not heir] + [heir] * (not statement.ends)
    elif isinstance(statement, facts.Rename) and statement.what != "relation":
        session.renames.append((table.parts[-1].lower(), statement.to[-1].lower()))
        for (_, on), stored in _taken_routines(session, statement):
            name = Table((*table.parts[:-1], *statement.to), stored.routine.table.line)
            session.routines.setdefault((statement.to[-1], on), []).append(
                replace(stored, routine=replace(stored.routine, table=name))
            )
        if entry := session.local(function_name(table).parts):
            _rename(session, entry, (*entry.name[:-1], f"{statement.to[-1]}()"), table.line)
    elif isinstance(statement, facts.Rename) and table.parts[-1] == "*":
        for entry in _in_schema(session, table.parts[-2]):
            _rename(session, entry, (statement.to[0], entry.name[-1]), table.line)
    elif isinstance(statement, facts.Rename):
        if session.local(statement.to) and not session.local(table.parts):
            return  # it is for databases that still have the old name, and would fail on this one
        entry, to = session.existing(table), statement.to
        _rename(session, entry, (*entry.name[:-1], *to) if len(to) == 1 else to, table.line)
    else:
        family = [session.existing(table)]
        for entry in family:
            family += [heir for heir in entry.heirs if not heir.dropped and heir not in family]
            _alter_column(session, entry, statement)
    if isinstance(statement, facts.Drop | facts.DropColumn) and statement.cascade:
        cascade(session)


def _alter_column(
    session: Session, entry: Entry, statement: facts.AddColumn | facts.DropColumn | facts.AlterColumn
) -> None:
    gone = session.result.usage.gone
    if isinstance(statement, facts.AddColumn):
        column = tables.declared(statement.column, session.script.file)
        entry.become(tables.with_column(entry.asset, column, statement.after))
        entry.note_generated((statement.column,))
    elif isinstance(statement, facts.DropColumn):
        for name in entry.made_from(statement.name) if session.dialect.name == "postgres" else ():
            _alter_column(session, entry, replace(statement, name=name))
        entry.become(tables.without_column(entry.asset, statement.name))
        gone.append(Gone(Ref(entry.asset.id, statement.name), session.at(statement.line)))
    else:
        at = session.at(statement.line)
        tables.altered(entry, statement, at)
        if statement.rescales:
            session.result.usage.rescaled.append((Ref(entry.asset.id, statement.name), at))
        if statement.new_name:
            gone.append(Gone(Ref(entry.asset.id, statement.name), at, statement.new_name))
        if statement.new_name and entry.view:
            names = tuple(facts.Column(field.name, statement.table.line) for field in entry.asset.fields)
            entry.view.create = replace(entry.view.create, columns=names)


def _is_step(session: Session, entry: Entry) -> bool:
    """A table that a script fills from a query, and then drops or renames, is a step that lineage runs through."""
    derived = entry.asset.kind == "table" and any(field.logic for field in entry.asset.fields)
    return entry.temporary or (derived and not session.script.once)


def _rename(session: Session, entry: Entry, name: Parts, line: int) -> None:
    at, name = session.at(line), plain(name)
    old = Entry(entry.asset, entry.name, temporary=_is_step(session, entry), dropped=True, migrated=session.script.once)
    siblings = session.entries[entry.name[-1]]
    siblings[siblings.index(entry)] = old
    entry.name, entry.temporary = name, False
    entry.asset = replace(entry.asset, id=session.id(name), at=at)
    session.add(entry)
    usage = session.result.usage
    usage.gone.append(Gone(Ref(old.asset.id), at, entry.asset.id))
    for field in entry.asset.fields if old.temporary else ():
        usage.edges.append(
            Edge(Ref(old.asset.id, field.name), Ref(entry.asset.id, field.name), at, named=False, copies=True)
        )


def _in_schema(session: Session, schema: str) -> list[Entry]:
    return [entry for entry in session.all() if not entry.dropped and entry.name[-2:-1] == (schema,)]


def _taken_routines(session: Session, statement: facts.Rename | facts.Drop) -> list[tuple[tuple[str, str], Stored]]:
    """Takes out those that a statement is about. Types may be spelt otherwise, so their number may have to do."""
    parts, signature = statement.table.parts, getattr(statement, "signature", None)
    keys = [key for key in session.routines if key[0] == parts[-1] and bool(key[1]) == (statement.what == "trigger")]
    named = [(key, one) for key in keys for one in session.routines[key] if one.is_in(parts)]
    if signature is not None:
        alike = [(key, one) for key, one in named if len(one.routine.signature) == len(signature)]
        named = [(key, one) for key, one in alike if one.takes(signature)] or alike
    for key, one in named:
        session.routines[key].remove(one)
    if statement.what == "routine" and session.script.once:
        name = qualify(tuple(part.lower() for part in parts), session.schemas)
        kinds = None if signature is None else tuple(facts.Parameter("", kind) for kind in signature)
        gone = Signature(session.id(name) + "()", name, session.at(statement.table.line), kinds, gone=True)
        session.result.usage.routines.append(gone)
    return named


def _runs(trigger: facts.Routine, function: Table) -> bool:
    return trigger.calls is not None and trigger.calls.parts[-1] == function.parts[-1]


def _drop(session: Session, statement: facts.Drop) -> None:
    table, routines = statement.table, session.routines
    if statement.what in ("routine", "trigger"):
        gone = _taken_routines(session, statement) and not routines.get((table.parts[-1], ""))
        for key in [key for key in routines if key[1]] if gone and statement.cascade else ():
            routines[key] = [one for one in routines[key] if not _runs(one.routine, table)]
        entries = [entry] if gone and (entry := session.local(function_name(table).parts)) else []
    elif statement.what == "schema":
        entries = _in_schema(session, table.parts[-1])
    else:  # a script that drops what it did not make is only clearing the way
        entries = [session.existing(table)] if session.script.once or session.local(table.parts) else []
    for entry in entries:
        entry.dropped, entry.temporary = True, _is_step(session, entry)
        entry.migrated = session.script.once and not entry.temporary
        session.result.usage.gone.append(Gone(Ref(entry.asset.id), session.at(table.line)))
        for key in [key for key in routines if key[1] == entry.name[-1]]:
            del routines[key]
