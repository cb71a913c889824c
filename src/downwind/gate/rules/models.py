"""ORM models and their migrations, when a change moves one without the other."""

from collections.abc import Iterator

from downwind.gate.accounting import accounts
from downwind.gate.change import Change
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, affected, label, readers, rule
from downwind.gate.successors import by_trigger
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import NOT_MIGRATED, NOT_MODELLED, OTHER_NULLS
from downwind.model.assets import Asset, Field, Ref, within
from downwind.model.findings import Finding
from downwind.sources.code.languages import front_end_for

_PROBLEMS = {
    NOT_MIGRATED: "is in {holder}, but its migrations do not leave it in the database",
    NOT_MODELLED: "is in the database, but {not_now} in its model",
    OTHER_NULLS: "allows null in only one of its model and its migrations",
}


@rule
def migration_missing(change: Change) -> Iterator[Finding]:
    """A change leaves an ORM model and its migrations apart.

    One of them has a table or column that the other lacks, or they disagree on whether it may be null. A gap that was
    there at the base is not reported. A full schema that is kept beside SQL migrations counts as a model.

    A column that either of them loses is as good as gone: the database drops it, or the application stops filling it.
    If something still reads it, that is `field-removed`, and blocks.

    ## The way out

    Generate the migration (`manage.py makemigrations`, `alembic revision --autogenerate`), or change the model.
    """
    yield from _unmodelled_tables(change)
    yield from _unstated(change)
    yield from _lost_relations(change)
    known = {(fault.refs, fault.detail) for fault in change.old.faults if fault.kind == "drift"}
    gaps = [f for f in dict.fromkeys(change.new.faults) if f.kind == "drift" and (f.refs, f.detail) not in known]
    for fault in gaps:
        ref = fault.refs[0]
        if fault.detail == NOT_MODELLED and by_trigger(change.after, ref):
            continue  # the database fills it, so the model need not
        old = _edited_field(change, ref) or change.before.field(ref)
        statement = change.statements.get(ref)
        at, replaced = change.sources.follow(old.at) if old and fault.detail == NOT_MODELLED else (fault.at, True)
        at = statement.at if statement else at
        was = change.sources.then(old.at) if old and fault.detail == NOT_MODELLED else ""
        code = change.sources.now(at) if replaced else ""
        broken = _readers(change, ref) if old and fault.detail != OTHER_NULLS else []
        for account in accounts(change, "attribute") if fault.detail == NOT_MODELLED else ():
            places = {one.at for one in broken}
            broken += [one for one in account.broken if account.loss.sought.ref == ref and one.at not in places]
        if statement and not ref.field and (users := _users(change, ref.asset)) and _is_defined(change, ref):
            yield Finding(
                "asset-removed", "error", f"{label(ref)} was removed from the database but is still used",
                "Move its readers first, and remove its model.", ref.asset, at, None,
                readers(change, users), affected(change, [], users), code=code,
            )  # fmt: skip
        elif broken:
            loser = "its model" if fault.detail == NOT_MODELLED else "the database"
            yield Finding(
                "field-removed", "error", f"{label(ref)} was removed from {loser} but is still read",
                f"Keep `{ref.leaf}` until its readers have moved, or change them in this pull request.",
                ref.asset, at, ref.field, readers(change, broken), affected(change, [ref], broken), was, code,
            )  # fmt: skip
        else:
            holder = "its model" if _is_code(fault.at.path) or fault.detail != NOT_MIGRATED else "the full schema"
            problem = _PROBLEMS[fault.detail].format(holder=holder, not_now="no longer" if old else "not")
            yield Finding(
                "migration-missing", "warning", f"{label(ref)} {problem}",
                "Generate the migration, or change the model to match.", ref.asset, at, ref.field or None,
                was=was, code=code,
            )  # fmt: skip


def _unmodelled_tables(change: Change) -> Iterator[Finding]:
    """A deleted model leaves no fault behind, so it shows only in that its table has one definition less."""
    drifting = {fault.refs[0].asset for fault in change.new.faults if fault.kind == "drift"}
    for asset_id in sorted({one for unit in change.old_units for one in unit.shapes} - drifting):
        then, now = (_definitions(graph, asset_id) for graph in (change.before, change.after))
        gone = [one for one in then if _is_code(one.at.path) and all(one.at.path != other.at.path for other in now)]
        if gone and len(now) < len(then) and any(one.kind == "table" and one.defined for one in now):
            ref, at = Ref(asset_id), change.sources.follow(gone[0].at)[0]
            broken = _users(change, asset_id)
            yield Finding(
                "asset-removed" if broken else "migration-missing", "error" if broken else "warning",
                f"{label(ref)} has lost its model, " + ("but is still used" if broken else "and no migration drops it"),
                "Move its readers first, and generate the migration that drops it.", asset_id, at, None,
                readers(change, broken), affected(change, [], broken), change.sources.then(gone[0].at),
            )  # fmt: skip


def _unstated(change: Change) -> Iterator[Finding]:
    """What a full schema loses is gone from new installs, though no migration takes it from the others."""
    then, now = ({(ref, at.path): at for ref, at in usage.stated} for usage in (change.old, change.new))
    files, moved = {path for _, path in now}, {ref for ref, _ in now.keys() - then.keys()}
    lost = {ref: at for (ref, path), at in then.items() if (ref, path) not in now and path in files}
    for ref, was_at in lost.items():
        table = change.after.asset(ref.asset)
        stands = table and table.defined and (not ref.field or change.after.field(ref))
        if not stands or ref in moved or (ref.field and ref.parent in lost) or not _is_migrated(change, ref.asset):
            continue
        broken = _readers(change, ref) if ref.field else _users(change, ref.asset)
        yield Finding(
            ("field-removed" if ref.field else "asset-removed") if broken else "migration-missing",
            "error" if broken else "warning",
            f"{label(ref)} was removed from the full schema, "
            + ("but is still used" if broken else "and no migration drops it"),
            "Move its readers first, and add the migration that drops it.", ref.asset,
            change.sources.follow(was_at)[0], ref.field or None, readers(change, broken),
            affected(change, [ref] if ref.field else [], broken), change.sources.then(was_at),
        )  # fmt: skip


def _lost_relations(change: Change) -> Iterator[Finding]:
    """A relation has no column of its own, so only its model shows that it has gone."""
    kept = {ref for ref, _ in change.new.relations}
    for ref, was_at in dict(change.old.relations).items():
        if ref in kept or change.after.field(ref) or not change.after.asset(ref.asset):
            continue
        faults = (one for usage in change.after.usages(ref.asset) for one in usage.faults)
        strays = [one for one in faults if one.kind == "shadowed" and one.refs[:1] == (ref,)]
        if broken := [Broken.by(one) for one in strays if one not in removals(change).explained]:
            yield Finding(
                "field-removed", "error", f"the relation {label(ref)} was removed from its model but is still used",
                f"Keep `{ref.leaf}` until its readers have moved, or change them in this pull request.",
                ref.asset, change.sources.follow(was_at)[0], ref.field, readers(change, broken),
                affected(change, [], broken), change.sources.then(was_at),
            )  # fmt: skip


def _is_migrated(change: Change, asset_id: str) -> bool:
    """A table that the migrations no longer touch is the schema file's own again."""
    return any(asset_id in unit.shapes and change.after.usage(unit).stated for unit in change.after.touching(asset_id))


def _is_defined(change: Change, ref: Ref) -> bool:
    """Its model keeps a table in the graph, so that nothing else tells that it has gone."""
    table = change.after.asset(ref.asset)
    return table is not None and table.defined


def _users(change: Change, asset_id: str) -> list[Broken]:
    uses = (use for usage in change.after.usages(asset_id) for use in usage.bindings)
    return [Broken(use.at, use.reader) for use in uses if use.asset == asset_id]


def _is_code(path: str) -> bool:
    return front_end_for(path) is not None


def _definitions(graph: Graph, asset_id: str) -> list[Asset]:
    return [graph.defined_by(unit)[asset_id] for unit in graph.touching(asset_id) if asset_id in unit.shapes]


def _edited_field(change: Change, ref: Ref) -> Field | None:
    """The column as a file that the change edits had it. The model and the migrations each state it."""
    fields = (one for asset in _definitions(change.before, ref.asset) for one in asset.fields if one.name == ref.field)
    return next((field for field in fields if change.sources.changed(field.at)), None)


def _readers(change: Change, ref: Ref) -> list[Broken]:
    """Code that still gives the column a value fails as well as code that reads it."""
    writes = (write for usage in change.after.usages(ref.asset) for write in usage.writes)
    return [Broken(write.at, write.writer) for write in writes if write.ref == ref and _is_code(write.at.path)] + [
        Broken(edge.at, edge.target.asset, edge.effect)
        for place in walks.carried(change.after, ref)
        for edge in change.after.edges_from(place.asset)
        if edge.named and edge.source.field and within(edge.source.field, place.field)
    ]
