"""Enums and composite types in a replayed script."""

from msgspec.structs import replace

from downwind.model import facts
from downwind.model.assets import Field
from downwind.sql.replay import tables
from downwind.sql.replay.session import Session

_DEEPEST = 6


def define(session: Session, statement: facts.EnumType) -> None:
    file, drops = session.script.file, statement.drops
    values = session.enums[statement.name] = session.enums.get(statement.extends, [])
    fields = session.composites[statement.name] = session.composites.get(statement.extends, [])
    is_known = bool(values) or not statement.extends  # one added value says nothing of the others
    kept = {value: at for value, at in values if not drops or value != drops}
    values[:] = (kept | dict(tables.placed(statement.values, file))).items() if is_known else ()
    given = [tables.declared(one, file) for one in statement.attributes]
    old = next((one for one in fields if one.name == drops), None)
    if old and statement.renames:
        given = [replace(old, name=one.name, at=one.at, was=(*old.was, old.name)) for one in given]
    if fields or not statement.extends:
        fields[:] = {one.name: one for one in (*fields, *given) if one is not old}.values()
    if statement.renames:
        session.renames.append((drops, statement.values[0][0] if statement.values else statement.attributes[0].name))


def apply(session: Session) -> None:
    """Gives each column of such a type its values or attributes, as they stand at the end."""
    for entry in session.all() if session.enums else ():
        if not entry.view:
            entry.asset = replace(entry.asset, fields=tuple(_typed(session, one, 0) for one in entry.asset.fields))
            session.changes += 1


def _typed(session: Session, field: Field, depth: int) -> Field:
    name = (field.type.element or field.type).text.rpartition(".")[2].strip('"').lower()
    if field.logic or depth > _DEEPEST:
        return field
    if attributes := session.composites.get(name):
        return replace(field, fields=tuple(_typed(session, one, depth + 1) for one in attributes), open=False)
    return replace(field, values=tuple(values)) if (values := session.enums.get(name)) else field
