"""A schema file beside migrations: their baseline, or their end state, as for new installs or in a dump.

An end state is wound back by what the migrations do, so that each of them meets the columns that it met when it ran.
"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from downwind.link.results import NOT_MIGRATED, Fault
from downwind.model import facts
from downwind.model.assets import Asset, Field, Ref
from downwind.sql.reading.outline import flatten
from downwind.sql.replay.session import Script, Session
from downwind.sql.replay.tables import Entry

_Steps = dict[str, list[facts.Statement]]


def steps_by_table(scripts: Iterable[Script]) -> _Steps:
    """What the scripts do to each table, by the last part of its name."""
    found: _Steps = {}
    for one in (one for script in scripts for one in flatten(script.statements, routines=False)):
        if isinstance(one, facts.Create | facts.AddColumn | facts.DropColumn | facts.AlterColumn | facts.Drop):
            found.setdefault(one.table.parts[-1], []).append(one)
        elif isinstance(one, facts.Rename):
            found.setdefault(one.table.parts[-1], []).append(one)
            found.setdefault(one.to[-1], []).append(facts.Create(replace(one.table, parts=one.to)))
    return found


def wound_back(table: Entry, steps: _Steps) -> Asset | None:
    """The table before the migrations. None if they make it. A baseline's table stays as it is."""
    asset, own = table.asset, steps.get(table.name[-1], [])
    fields, seen = {one.name: one for one in asset.fields}, set[str]()
    if own and isinstance(own[0], facts.Create):
        return None
    for step in own:
        if isinstance(step, facts.AddColumn):
            names = [step.column.name]
            if step.column.name not in seen:
                fields.pop(step.column.name, None)
        elif isinstance(step, facts.DropColumn | facts.AlterColumn):
            new_name = step.new_name if isinstance(step, facts.AlterColumn) else None
            names = [step.name, new_name or step.name]
            later = fields.pop(new_name, None) if new_name and new_name not in (*seen, step.name) else None
            if step.name not in seen and "." not in step.name:
                fields.setdefault(step.name, replace(later, name=step.name) if later else Field(step.name, asset.at))
        else:  # a table that is built anew may have had any columns before
            is_remade = any(isinstance(one, facts.Create) for one in own)
            return replace(asset, fields=tuple(fields.values()), open=asset.open or is_remade)
        seen.update(names)
    return replace(asset, fields=tuple(fields.values()))


def settle(session: Session, tables: Sequence[Entry], scripts: Iterable[Script]) -> None:
    """A column or key that the migrations never had is there on the schema's word. One that they took away is not."""
    gone = {one.ref for one in session.result.usage.gone}
    steps = (one for script in scripts for one in flatten(script.statements, routines=False))
    dropped = {one.drops.lower() for one in steps if isinstance(one, facts.Keyed) and one.drops}
    for table in tables:
        if (entry := session.local(table.name)) is None:
            continue
        asset = entry.asset
        had = {field.name for one in session.entries[entry.name[-1]] for field in one.asset.fields}
        more = [one for one in table.asset.fields if one.name not in had and Ref(asset.id, one.name) not in gone]
        if not asset.defined:
            asset = replace(asset, defined=True, open=table.asset.open)
        elif not asset.open:
            session.result.usage.faults += [
                Fault("drift", asset.id, one.at, one.name, (Ref(asset.id, one.name),), NOT_MIGRATED) for one in more
            ]
        fields, keyed = (*asset.fields, *more), {key.columns for key in asset.keys}
        keys = [key for key in table.asset.keys if key.columns not in keyed and key.name.lower() not in dropped]
        keys = [key for key in keys if {one.name for one in fields}.issuperset(key.columns)]
        entry.become(replace(asset, fields=fields, keys=(*asset.keys, *keys)))


def rest_of(script: Script, session: Session) -> Iterator[facts.Statement]:
    """What an end state holds beside its tables, less what the migrations have made or dropped themselves."""
    for one in script.statements:
        if isinstance(one, facts.Create) and (one.query or one.temporary):
            if not (session.local(one.table.parts) or session.local(one.table.parts, dropped=True)):
                yield one
        elif isinstance(one, facts.Routine):
            if one.table.parts and all(name != one.table.parts[-1] for name, _ in session.routines):
                yield one
        elif isinstance(one, facts.Run | facts.SearchPath):
            yield one
